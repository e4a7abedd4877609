"""What macOS and Windows do differently, as far as it can be tried on any system."""

import ast
import json
import platform
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import ROOT

import teamsmith
from teamsmith.programs import pipes, program
from teamsmith.support.errors import ProgramError

SPAWNING_SCRIPT = """
import json, teamsmith, teamsmith.programs.worker
teamsmith.programs.worker._FORKS = False
open("starts", "a").write("once ")
mission = teamsmith.load("healthcare")
mission.explore("spawned.study", budget=6, final_repeats=0, workers=2).export("spawned.json")
print(json.dumps(mission.run(timeout=100).metrics))
"""
POSIX_ONLY = {"fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"}


@pytest.mark.slow
def test_a_script_needs_no_main_guard_where_workers_are_spawned():
    Path("script.py").write_text(SPAWNING_SCRIPT)
    printed = subprocess.run([sys.executable, "script.py"], stdout=subprocess.PIPE, check=True).stdout
    mission = teamsmith.load("healthcare")
    mission.explore("forked.study", budget=6, final_repeats=0).export("forked.json")
    assert Path("starts").read_text() == "once " and json.loads(printed) == mission.run().metrics
    assert Path("spawned.json").read_text() == Path("forked.json").read_text()


def test_no_module_begins_by_importing_what_windows_lacks():
    heads = [node for path in ROOT.glob("src/**/*.py") for node in ast.parse(path.read_bytes()).body]
    names = {alias.name for node in heads if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in heads if isinstance(node, ast.ImportFrom)}
    assert "os" in names and not names & POSIX_ONLY


@pytest.mark.parametrize(
    ("code", "said"), [("print(len(input()))", None), ("time.sleep(99)", "not answered for 2 s"), ("exit(3)", "code 3")]
)
def test_a_program_can_be_talked_to_without_polling(monkeypatch, code, said):
    monkeypatch.setattr(program, "Pipes", pipes.ThreadedPipes)
    with closing(program.Program("it", 2 if said and "answered" in said else 60)) as other:
        other.start([sys.executable, "-c", f"import time; {code}"])
        if said:
            with pytest.raises(ProgramError, match=said):
                other.send_line(3_000_000 * b"x")
                other.receive()
        else:
            other.send_line(3_000_000 * b"x")
            assert other.receive() == 3_000_000


@pytest.mark.parametrize("name", ["gazebo", "moos", "ns2", "ros"])
def test_windows_refuses_an_outside_simulator_and_the_doctor_says_so(name, cli, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    result = cli("run", "healthcare", "--simulator", name)
    found = {each["name"]: each for each in cli("doctor", "--json").json["simulators"]}
    assert result.code == 2 and "not run on Windows" in result.err and "not run on Windows" in found[name]["detail"]
    assert found["embedded"]["usable"] and not found[name]["usable"]
