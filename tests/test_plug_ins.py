"""Simulators that others write, and the examples of an order and a simulator."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support import ROOT, load, printed

import teamsmith
from teamsmith.simulators.registry import installed_simulators

EXAMPLES = ROOT / "examples"
ROVER = "robot a : Rover at (0, 0) m\nmetric driven = a.distance"
GO = "def on_start(self): self.robots[0].go_to((5, 0))"
STILL = """
from teamsmith.extend import *
class Own(Simulator):
    def open(self, scenario, seed): return Still()
class Still(Driver):
    def step(self, move): return Feedback(move.poses)
"""


@pytest.fixture
def install(monkeypatch):
    """As pip would."""

    def install(entry_points, source):
        Path("site/own-1.dist-info").mkdir(parents=True, exist_ok=True)
        Path("site/own-1.dist-info/METADATA").write_text("Name: own\nVersion: 1\n")
        lines = [f"{name} = {target}" for name, target in entry_points.items()]
        Path("site/own-1.dist-info/entry_points.txt").write_text("\n".join(["[teamsmith.simulators]", *lines]))
        module = lines[0].split()[-1].partition(":")[0]
        Path(f"site/{module}.py").write_text(source)
        monkeypatch.syspath_prepend(Path("site").resolve())
        sys.modules.pop(module, None)
        installed_simulators.cache_clear()

    yield install
    installed_simulators.cache_clear()


@pytest.fixture
def slippery(install):
    project = tomllib.loads((EXAMPLES / "slippery/pyproject.toml").read_text())["project"]
    install(project["entry-points"]["teamsmith.simulators"], (EXAMPLES / "slippery/slippery.py").read_text())


def suite(file):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--rootdir", ".", "-c", os.devnull, file]
    path = os.pathsep.join(filter(None, ["site", os.environ.get("PYTHONPATH")]))
    return subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, capture_output=True, text=True).stdout


@pytest.mark.parametrize("file", ["lift/lift.py", "slippery/slippery.py"])
def test_an_example_is_short_and_uses_only_public_names(file):
    lines = (EXAMPLES / file).read_text().splitlines()
    modules = {line.split()[1] for line in lines if line.startswith(("from ", "import "))}
    assert len(lines) < 80 and modules <= {"math", "teamsmith.algorithm", "teamsmith.extend"}


@pytest.mark.slow
def test_the_example_simulator_passes_the_suite(slippery):
    assert "8 passed, 1 skipped" in suite(EXAMPLES / "slippery/test_slippery.py")


@pytest.mark.slow
def test_the_suite_fails_a_simulator_that_moves_nothing_or_does_not_repeat(install):
    source = STILL.replace(
        "move.poses)", "[Pose(*pose[:1], pose.y + random.SystemRandom().random() / 99, 0, 0) for pose in move.poses])"
    )
    install({"own": "own:Own"}, f"import random\n{source}    repeatable = True")
    Path("test_own.py").write_text("import teamsmith.testing as t\nclass TestOwn(t.SimulatorSuite): simulator = 'own'")
    said = suite("test_own.py")
    assert "7 failed, 1 passed, 1 skipped" in said and "its driver is not repeatable" in said


@pytest.mark.slow
def test_the_example_order_chooses_a_team_that_a_slippery_floor_refutes(slippery, cli):
    best = teamsmith.load(EXAMPLES / "lift").explore(workers=1).rank().best
    assert best.design.parameters == {"seats": 2} and {"porter[1]", "porter[2]"} == {
        name for name in best.design.selected if name.startswith("porter") and "." not in name
    }
    assert cli("confirm", "lift.study", "--simulator", "slippery", "--top", 1).code == 3
    assert cli("confirm", "lift.study", "--simulator", "slippery", "--top", 1, "--option", "share=1").code == 0


@pytest.mark.slow
def test_an_edit_to_a_simulator_makes_new_runs(install):
    for shift in (0, 0.5):
        install({"own": "own:Own"}, STILL.replace("move.poses", f"[Pose({shift}, 0, 0, 0)]") + "    repeatable = True")
        (run,) = load(ROVER, GO, "2 s").explore(simulator="own", workers=1).runs()
        assert run.metrics["driven"] == shift and not run.noisy


@pytest.mark.slow
def test_an_edit_to_a_simulator_under_development_makes_its_study_stale(install, monkeypatch):
    install({"own": "own:Own"}, "")
    Path("site/own.py").unlink()  # an editable install leaves the source where it is
    Path("source").mkdir()
    Path("source/own.py").write_text(STILL + "    repeatable = True")
    monkeypatch.syspath_prepend(Path("source").resolve())
    study = load(ROVER, GO, "2 s").explore(simulator="own", workers=1)
    assert not study.rank().stale
    Path("source/own.py").write_text(STILL.replace("move.poses", "[Pose(1, 0, 0, 0)]"))
    assert study.rank().stale


def test_variables_go_out_and_come_back(install, capfd):
    echo = """    heard = ()
    def publish(self, variable, robot, value): self.heard = [(variable, robot, value + 1)]
    def step(self, move):
        news, self.heard = self.heard, ()
        return Feedback(move.poses, news=news)"""
    install({"own": "own:Own"}, STILL + echo)
    code = """
    def on_start(self): self.set_variable("ping", 1, self.robots[0])
    def on_variable(self, event): print(self.time, event.robot.name, event.value)
    """
    result = load(f'{ROVER}\nvariable ping {{ topic "P"   per_robot   to_algorithm }}', code, "1 s").run(
        simulator="own"
    )
    assert printed(capfd) == ["0.0 a 1", "0.1 a 2"] and result.noisy


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("robot a at (0, 0) m { drive { speed 1 m/s   climb 1 m/s } }", "the flight of a"),
        ("robot a at (0, 0) m { drive { speed 1 m/s   holonomic } }", "the holonomic drive of a"),
        (f'{ROVER}\nvariable ping {{ topic "P" }}', "variable ping"),
    ],
)
def test_what_a_driver_does_not_claim_is_refused(install, body, said):
    install({"own": "own:Own"}, STILL)
    with pytest.raises(teamsmith.InputError, match=f"cannot honour {said}"):
        load(body, "").run(simulator="own")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("Feedback(move.poses)", "1 / 0", "own.py:6, in step"),
        ("Feedback(move.poses)", "move.poses", "a Feedback of 1 pose"),
        ("move.poses", "[]", "a Feedback of 1 pose"),
        ("move.poses", "[Pose(float('nan'), 0, 0, 0)]", "gave a a pose that is not a number"),
        ("move.poses", "move.poses, news=[('pong', None, 1)]", "no variable 'pong'"),
        ("Still()", "Still", "must return an instance of a Driver"),
        ("class Own(Simulator)", "class Own", "must extend Simulator"),
        ("class Own(", "class Other(", "cannot be loaded"),
    ],
)
def test_a_mistake_in_a_simulator_is_named(install, cli, old, new, said):
    install({"own": "own:Own"}, STILL.replace(old, new))
    load(ROVER, GO)
    result = cli("run", "m.mission", "--simulator", "own")
    assert result.code in (1, 2) and said in result.out + result.err


@pytest.mark.slow
def test_a_study_with_options_can_be_varied_changed_and_replayed(slippery, cli):
    body = f"{ROVER}   const least = 1 m   param spare in 1..3   require driven > least   minimize spare"
    load(body, GO, "9 s").explore(simulator="slippery", options={"share": 1}, budget=1, final_repeats=0, workers=1)
    study, option = "m-slippery.study", ("--option", "share=1")
    assert cli("sensitivity", study).code == 2 and cli("sensitivity", study, *option).code == 0
    assert cli("explain", study, "--try-changes", *option, "--json").json["untried_changes"] == 0
    replayed = cli("replay", study, "--simulator", "slippery", *option, "--json")
    assert replayed.json["run"]["metrics"]["driven"] == pytest.approx(5, abs=0.1) and "differs" not in replayed.err
