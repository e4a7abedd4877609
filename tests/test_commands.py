import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import load, write

import teamsmith


@pytest.mark.slow
def test_a_new_mission_works_at_once_and_is_not_overwritten(cli):
    assert cli("new", "my yard").code == 0
    assert cli("check", "my yard").out == "my_yard: no errors; 52 designs.\n"
    assert "inspected" in cli("run", "my yard").out
    explored = cli("explore", "my yard")
    assert explored.code == 0 and explored.out.startswith("Best: ")
    Path("my yard/algorithms.py").write_text("mine")
    assert cli("new", "my yard").code == 2 and Path("my yard/algorithms.py").read_text() == "mine"


@pytest.mark.slow
def test_json_has_the_promised_shapes(cli):
    assert cli("space", "healthcare", "--json").json == {"configurations": 60, "designs": 120, "exact": True}
    run = cli("run", "healthcare", "--pick", "tb3_0.high", "--json").json
    assert run.items() >= {
        "algorithm": "standard",
        "selected": ["g1", "g2", "tb3_0", "tb3_0.high", "tb3_1", "tb3_1.standard"],
        "parameters": {}, "conditions": {}, "seed": 0, "simulator": "embedded", "simulated_seconds": 335.0,
        "status": "ok",
    }.items()  # fmt: skip
    assert (run["metrics"]["rooms_completed"], run["units"]["total_energy_left"]) == (9, "J")
    assert cli("run", "healthcare", "--design", run["design"], "--json").json == run
    ranking = cli("explore", "healthcare", "--pick", "tb3_0.high,g1,g2,standard", "--json").json["ranking"]
    assert ranking[0].keys() >= {"rank", "design", "algorithm", "selected", "parameters", "feasible", "runs", "metrics"}
    assert run in cli("export", "healthcare.study", "--format", "json", "--json").json


@pytest.mark.slow
def test_what_an_algorithm_prints_stays_out_of_the_json(cli):
    write("param p in 1..40", "def on_start(self): print('hello')")
    result = cli("explore", "m.mission", "--workers", 2, "--json")
    assert len(result.json["ranking"]) == 40 and "hello" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "helthcare"], "Did you mean 'healthcare'"),
        (["check", "."], "holds no"),
        (["check", "x" * 5000], "is not a file"),
        (["run", "healthcare", "--design", "zz"], "no design has the id"),
        (["run", "healthcare", "--set", "reserve"], "NAME=VALUE"),
        (["space", "healthcare", "--sample", "-1"], "the size of a sample"),
        (["generate", "healthcare", "--target", "pyhton"], "Did you mean 'python'"),
        (["explore", "healthcare", "--study", "no/folder.study"], "there is no folder"),
        (["frobnicate"], "No such command"),
    ],
    ids=range(9),
)
def test_bad_usage_exits_with_2(cli, arguments, message):
    result = cli(*arguments)
    assert result.code == 2 and message in result.err and not result.out


def test_help_imports_nothing_heavy():
    code = "import sys, teamsmith.cli; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "numba", "textx", "networkx", "jinja2", "teamsmith.dsl"} & set(imported)


@pytest.mark.slow
def test_ctrl_c_exits_with_130_keeps_the_runs_and_leaves_no_worker():
    code = """
        def on_start(self):
            if self.parameters["p"] > 10:
                open(f"busy-{os.getpid()}", "w").close()
                while True: pass
    """
    write("param p in 1..20", code)
    command = [sys.executable, "-m", "teamsmith", "explore", "m.mission", "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            give_up = time.monotonic() + 120
            while len(list(Path().glob("busy-*"))) < 2 or len(list(teamsmith.open_study("m.study").runs())) < 10:
                assert process.poll() is None and time.monotonic() < give_up
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130 and "Traceback" not in process.stderr.read()
        finally:
            process.kill()
    assert len(list(teamsmith.open_study("m.study").runs())) == 10
    for marker in Path().glob("busy-*"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(marker.name.removeprefix("busy-")), 0)


STUBBED = """
    robot a : Rover at (0, 0) m
    world { sites jobs { p at (5, 0) m } }
    goal work = visit(jobs)
    algorithm first = "stub.py:First" { reserve 1 J   pause normal(1 s, 1 s) }
    metric done = work.completed
"""


@pytest.mark.slow
def test_a_stub_has_the_hooks_that_the_model_calls_for_and_runs():
    load(STUBBED).generate("python")
    plain = Path("stub.py").read_text()
    assert "def on_task_done(self, event: TaskDone) -> None:" in plain and "reserve: float" in plain
    assert not any(hook in plain for hook in ("on_energy", "on_detection", "on_variable"))
    richer = """
        robot b at (3, 3) m { battery { capacity 1 J }   sensor { range 1 m } }
        world { object o at (1, 1) m }
        variable v { to_algorithm }
    """
    assert load(STUBBED + richer).generate("python").files == {Path("stub.py"): "written"}
    assert all(hook in Path("stub.py").read_text() for hook in ("on_energy", "on_detection", "on_variable"))
    assert load(STUBBED).run().metrics == {"done": 1}
    checked = subprocess.run([sys.executable, "-m", "mypy", "--strict", "stub.py"], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


def test_an_edited_stub_is_never_overwritten(cli):
    write(STUBBED)
    cli("generate", "m.mission", "--target", "python")
    assert "up to date" in cli("generate", "m.mission", "--target", "python").out
    edited = Path("stub.py").read_text() + "# mine\n"
    Path("stub.py").write_text(edited)
    assert "Kept stub.py" in cli("generate", "m.mission", "--target", "python").out
    assert Path("stub.py").read_text() == edited


def test_a_stub_cannot_leave_the_output_folder():
    assert list(load('algorithm a = "../../up.py:Up"').generate("python", "out").files) == [Path("out/up.py")]
