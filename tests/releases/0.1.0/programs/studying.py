"""The Python API, with every keyword of `explore`."""

import json
from pathlib import Path

import teamsmith


def has_its_json(thing, *names):
    assert all(hasattr(thing, name) and name in thing.to_json() for name in names)


def refuses(call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except teamsmith.InputError as error:
        assert isinstance(error, teamsmith.TeamsmithError)
        return error
    raise AssertionError("it was not refused")


mission = teamsmith.load("../sample.mission", pick="in_turn", set={"reach": "3 m"})
assert isinstance(mission, teamsmith.Mission) and (mission.design_count, mission.configuration_count) == (10, 10)
assert mission.exact and not mission.continuous and not mission.warnings and mission.units["took"] == "min"
(design,) = mission.sample(1)
assert isinstance(design, teamsmith.Design) and design in mission.designs() and mission.design(design.id) == design
has_its_json(design, "algorithm", "selected", "parameters")
run = mission.run(design, seed=1, simulator="embedded", options={}, usage=True)
assert isinstance(run, teamsmith.Run) and run.error is None and mission.judge([run]).metrics == run.metrics
has_its_json(run, "design", "conditions", "seed", "simulator", "simulated_seconds", "status", "noisy", "final")
has_its_json(run, "metrics", "readings", "units", "usage", "log")
generated = mission.generate("gazebo", "world")
assert Path("world/world.sdf") in generated.files and generated.omissions

study = mission.explore(
    "ward.study",
    strategy="anneal",
    budget=10,
    time="10min",
    repeats=2,
    final_repeats=0,
    seed=1,
    workers=1,
    scheduler=None,
    batch=2,
    timeout="1min",
    simulator="embedded",
    options={},
    middleware=None,
    record="kept",
    anneal={"temperature": 0.1, "cooling": 0.8, "neighbourhood": 10},
    progress=lambda done, planned: Path("progress").write_text(f"{done} of {planned}"),
)
assert Path("progress").read_text() == "40 of 40" and len(list(Path("kept").iterdir())) == 40
assert isinstance(study, teamsmith.Study) and len(study.designs()) == 10 and len(list(study.runs())) == 40
ranking = teamsmith.open_study("ward.study").rank()
best = ranking.best
assert isinstance(ranking, teamsmith.Ranking) and best == ranking.entries[0] and ranking.feasible_count
assert ranking.nearest_miss is None and best.objectives["cost"] == 780 and best.requirements["done"].met
has_its_json(ranking, "tie_gaps", "ruled_out", "nearest_miss")
has_its_json(best, "rank", "feasible", "pareto", "finalist", "runs", "seeds", "failed_runs", "intervals", "flags")
assert "embedded" in str(refuses(study.confirm, "embedded", top=1))

study.export("runs.txt", format="json")
assert json.loads(Path("runs.txt").read_text()) == [each.to_json() for each in study.runs()]
has_its_json(study.explain(), "causes", "subject", "changes", "untried_changes", "algorithms", "failures", "sample")
study.report("report.html")
assert study.frame().attrs["units"]["took"] == "min" and len(study.frame("designs")) == 10
assert study.plot("front", "took", against="cost").data and study.plot("spread", designs=[best.design.id]).data
assert study.plot("trend", "took", against="pause", where={"luck": "bad"}).data
replay = study.replay(design=best.design.id, seed=3, conditions={"luck": "bad"})
assert replay.run.seed == 3 and replay.plot("energy").data and "took" in replay.frame("metrics")
replay.save("run.html")

teamsmith.new("fresh")
teamsmith.import_model("cart.uvl", "cart.mission", fixed=False)
assert teamsmith.load("fresh").design_count and teamsmith.load("cart.mission").configuration_count == 4
Path("bad.mission").write_text("mission bad { duration 1 kg }")
error = refuses(teamsmith.load, "bad.mission")
assert isinstance(error, teamsmith.ModelError) and error.diagnostics[0].line == 1
