"""Recordings, and metrics worked out again from them."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from support import ROOT, load

import teamsmith
from teamsmith.simulators.embedded import EmbeddedSimulator

WORLD = """
world { sites rooms { r1 at (4, 0) m   r2 at (8, 0) m }   objects things { can at (6, 1) m }
        region yard = rectangle((-1, -4) m, (9, 2) m) }
robot a : Rover at (0, 0) m { sensor eye { range 2 m } }   robot b : Rover at (0, -3) m
variable note   behaviour quiet { uses note }
goal work = visit(rooms) { dwell normal(2 s, 0.5 s) }
metric done = work.completed
"""
GOALS = """
goal round = patrol(rooms)   goal seen = discover(things)   goal sure = verify(things)
goal all_over = cover(a) in yard
goal home = return_home(a) after work   goal clear = avoid_obstacles(a)
goal apart = keep_apart(a, b) { clearance 4 m }
goal inside = stay_in(a) in yard   goal driven = track_distances(a, b)   goal spent = track_energy(a)
goal never = cover(b) in yard after sure
metric total = driven.total   metric closest = apart.closest
"""
WORK = """
def on_start(self):
    for site in self.sites:
        self.robots[0].visit(site)
    for number in range(6):
        self.robots[1].go_to((0, -3 - 0.01 * (number % 2)))
    self.robots[0].alert_below(5)
    self.set_timer("t", 20, data=self.robots[0])
    self.set_variable("note", 1)
    self.behaviours["quiet"].active = False

def on_timer(self, event):
    event.data.go_home()
"""
PARAMETER = "param gain in {1, 2}   metric x = gain * a.distance"
METRICS = """
def odd(outcome, distances):
    a, work = outcome.robots[0], outcome.goals["work"]
    counts = len(outcome.log) + len(work.sites) + len(work.remaining) + len(work.regions) + (work.state == "completed")
    return counts + a.position.x + a.sensors[0].range + max(distances) + outcome.duration + work.options["dwell"]
"""


def recorded(mission, folder="kept", **options):
    run = mission.run(record=folder, **options)
    (path,) = Path(folder).iterdir()
    return run, path


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def never_simulate(monkeypatch):
    monkeypatch.setattr(EmbeddedSimulator, "open", lambda *arguments: pytest.fail("it simulated"))


@pytest.mark.parametrize("name", ["healthcare", "uuv_detection", "bo_alpha", "search_rescue"])
def test_a_bundled_run_is_unchanged_and_can_be_had_again(name, monkeypatch, caplog):
    mission = teamsmith.load(name)
    run, path = recorded(mission, seed=4)
    assert run == mission.run(seed=4) and run.status == "ok"
    never_simulate(monkeypatch)
    assert mission.rescore(path) == run and "has changed" not in caplog.text


@pytest.mark.slow
def test_it_holds_messages_goal_events_and_results_wherever_the_algorithm_runs():
    mission = load(WORLD + GOALS, WORK)
    run, path = recorded(mission)
    assert run == mission.run() and run.status == "ok"
    assert recorded(mission, "outside", middleware="stdio")[1].read_text() == path.read_text()
    header, *between, results = lines(path)
    assert (header["mission"], results["metrics"]) == ("m", run.metrics)
    changes = [line for line in between if line["type"] == "goal_result" and line["goal"] == "work"]
    assert [(line["state"], line["results"]["completed"]) for line in changes] == [("started", 0), ("completed", 2)]
    one_of_each = {line["type"]: line for line in between if line["type"] != "goal_result"}
    assert set(one_of_each) == {
        *("start", "visit", "go_to", "alert_below", "set_timer", "set_variable", "set_behaviour"),
        *("arrival", "task_done", "detection", "timer", "goal", "end"),
    }
    schema = Draft202012Validator(json.loads((ROOT / "generated/middleware/schema.json").read_text()))
    assert [kind for kind, line in one_of_each.items() if not schema.is_valid(line)] == []


def test_new_metrics_are_those_of_a_new_run(cli, monkeypatch):
    code = WORK + "    for number in range(600): event.data.visit(Site(name='own', position=Point(0, 0)))"
    Path("more.py").write_text(METRICS)
    more = 'metric pace = a.distance / work.time   metric odd = "more.py:odd"(team.distance)   require a.detections > 0'
    body = WORLD.replace("robot a", "choose 2 as team { robot a").replace("(0, -3) m", "(0, -3) m }")
    first, path = recorded(load(body, code, "200 s"), "team")
    mission = load(body + more, code, "200 s")
    fresh = mission.run()
    never_simulate(monkeypatch)
    result = cli("rescore", mission.path, path, "--json")
    assert result.json == fresh.to_json() and not result.err
    assert set(fresh.metrics) - set(first.metrics) == {"pace", "odd"} and fresh.metrics["odd"] > 800


def test_a_failed_run_is_recorded(cli):
    mission = load(WORLD, WORK + "    1 / 0")
    run, path = recorded(mission)
    assert [line["type"] for line in lines(path)[-3:]] == ["timer", "go_to", "results"]
    result = cli("rescore", mission.path, path, "--json")
    assert result.code == 1 and result.json == run.to_json() and "ZeroDivisionError" in result.err


def test_a_run_that_failed_only_in_a_metric_can_be_mended():
    mission = load(WORLD + "metric pace = done / b.detections", WORK)
    run, path = recorded(mission)
    assert "metric pace is NaN" in run.error and mission.rescore(path) == run
    assert load(WORLD, WORK).rescore(path).status == "ok"


@pytest.mark.slow
def test_a_search_records_each_run(cli):
    mission = load(WORLD + "condition wind in {1, 2}", WORK)
    cli("explore", mission.path, "--record", "kept", "--repeats", 2, "--final-repeats", 0, "--workers", 1)
    runs = list(teamsmith.open_study("m.study").runs())
    again = [mission.rescore(path) for path in Path("kept").iterdir()]
    assert len(again) == len(runs) == 4 and all(run in runs for run in again)


@pytest.mark.slow
def test_a_changed_model(cli):
    _, path = recorded(load(WORLD, WORK))
    result = cli("rescore", load(WORLD, WORK, "70 s").path, path)
    assert result.code == 0 and "has changed since this run" in result.err
    for new, named in [("goal new = patrol(rooms)   metric x = new.laps", "new.laps"), (PARAMETER, "'gain'")]:
        result = cli("rescore", load(WORLD + new, WORK).path, path)
        assert result.code == 2 and f"reads {named}, which the recorded run did not have" in result.err
    assert "of mission m, not of healthcare" in cli("rescore", "healthcare", path).err


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda text: text[: len(text) // 2], "ends before its results"),
        (lambda text: text[:-20], "ends before its results"),
        (lambda text: text + text, "more than one run"),
        (lambda text: text.replace(b'{"type":"visit"', b"oops", 1), "this line is not a message"),
        (lambda text: text.replace(b'"finished":true', b'"finished":"x"'), "damaged at 'finished'"),
        (lambda text: text.replace(b'"type":"start"', b'"type":"other"'), "do not belong to a 'start'"),
        (lambda text: text.replace(b'"protocol":1', b'"protocol":2', 1), "is in protocol 2"),
        (lambda text: b'{"ranking": []}', "is not a recording"),
        (lambda text: b"", "is not a recording"),
        (lambda text: text.decode().encode("utf-16"), "not text in UTF-8"),
    ],
)
def test_a_spoilt_recording(spoil, said, cli):
    mission = load(WORLD, "def on_start(self): self.robots[0].visit(self.sites[0])")
    _, path = recorded(mission)
    path.write_bytes(spoil(path.read_bytes()))
    result = cli("rescore", mission.path, path)
    assert result.code == 2 and said in result.err


def test_a_recording_that_has_been_through_windows():
    mission = load(WORLD, "")
    run, path = recorded(mission)
    path.write_text(path.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert mission.rescore(path) == run


def test_a_place_that_cannot_be_written(cli):
    mission = load(WORLD, "")
    assert "not a folder" in cli("run", mission.path, "--record", mission.path).err
    assert "cannot record in" in cli("run", mission.path, "--record", f"{mission.path}/below").err


def test_a_full_disk_is_not_blamed_on_the_design(cli):
    mission = load(WORLD, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))")
    result = cli("run", mission.path, "--record", "kept")
    assert result.code == 1 and "cannot write" in result.err and "the run failed" not in result.err
