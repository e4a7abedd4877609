"""No worker, nor anything that it has started, outlives its command, and nothing that it raises spoils another run."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import descendants, eventually, load, write

from teamsmith.programs.supervisor import is_alive

pytestmark = pytest.mark.slow

# It starts a program that ignores SIGTERM, and then never lets go of the interpreter.
STUCK = """
    def on_start(self):
        import re, subprocess
        program = subprocess.Popen(["sh", "-c", "trap '' TERM; exec sleep 600"], start_new_session=APART)
        os.symlink(f"{os.getppid()} {os.getpid()} {program.pid}", "ids")
        re.match(r"(a+)+$", "a" * 60 + "b")
"""


def stuck_family():
    """The supervisor, the worker and its program."""
    eventually(Path("ids").is_symlink)
    return [psutil.Process(int(id)) for id in str(Path("ids").readlink()).split()]


@pytest.mark.parametrize("command", ["explore", "run"])
@pytest.mark.parametrize(
    ("victim", "number"),
    [
        *(("command", each) for each in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT)),
        *((each, signal.SIGKILL) for each in ("group", "supervisor", "worker")),
    ],
)
def test_nothing_is_left_however_it_ends(command, victim, number):
    write("", STUCK.replace("APART", str(victim != "supervisor")))
    arguments = [sys.executable, "-m", "teamsmith", command, "m.mission"]
    with subprocess.Popen(arguments, start_new_session=True, stderr=subprocess.PIPE, text=True) as process:
        family = stuck_family()
        ids = {"command": process.pid, "group": -process.pid, "supervisor": family[0].pid, "worker": family[1].pid}
        os.kill(ids[victim], number)
        assert "Traceback" not in process.communicate()[1]
    eventually(lambda: not any(map(is_alive, family)))


@pytest.mark.parametrize("ending", ["while True: pass", "pass"])
def test_a_program_that_an_algorithm_starts_is_gone_when_explore_returns(ending):
    code = STUCK.replace("APART", "True").replace("os.symlink(", "open('ids', 'w').write(").replace(', "ids")', ")")
    before = descendants()
    load("", code.replace('re.match(r"(a+)+$", "a" * 60 + "b")', ending)).explore(timeout=2, final_repeats=0)
    assert not any(map(psutil.pid_exists, map(int, Path("ids").read_text().split()))) and descendants() <= before


@pytest.mark.parametrize(("line", "cause"), [("while True: pass", "stopped after 1 s"), ("os._exit(4)", "exit code 4")])
def test_the_timeout_covers_import(cli, line, cause):
    write("", line)
    result = cli("explore", "m.mission", "--timeout", "1s")
    assert result.code == 2 and "logic.py cannot be imported" in result.err and cause in result.err
    assert not Path("m.study").exists()
    result = cli("run", "m.mission", "--timeout", "1s")
    assert result.code == 1 and cause in result.err


def test_whatever_an_algorithm_raises_costs_that_run_alone(cli):
    code = """
        def on_start(self):
            import teamsmith
            class Mute(Exception):
                def __str__(self): raise self
            bad = b"caf\\xe9".decode(errors="surrogateescape")
            errors = [ValueError(bad), KeyboardInterrupt(), GeneratorExit(), BaseException(), SystemExit(0), Mute()]
            errors += [teamsmith.InputError("no"), ValueError("x" * 10**7), EOFError(), BrokenPipeError()]
            os.chdir("/")
            with __import__("sys").stdout as out: out.write("")
            if self.parameters["p"] < len(errors): raise errors[self.parameters["p"]]
    """
    write("param p in 0..10", code)
    assert cli("explore", "m.mission", "--workers", 1).code == 0
    runs = cli("export", "m.study", "--json").json
    assert [run["status"] for run in runs] == ["failed"] * 10 + ["ok"]
    assert runs[0]["error"].startswith("ValueError: caf\\udce9\n  logic.py:") and len(runs[7]["error"]) < 11_000
    assert cli("report", "m.study").code == 0


def test_run_leaves_standard_input_to_a_debugger():
    write("", "def on_start(self): answer = 6 * 7; breakpoint()")
    command = [sys.executable, "-m", "teamsmith", "run", "m.mission"]
    done = subprocess.run(command, input="p answer\nc\n", capture_output=True, text=True)
    assert done.returncode == 0 and "42" in done.stdout + done.stderr
