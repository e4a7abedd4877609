"""Shell completion, in a real bash."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from teamsmith.api import generating
from teamsmith.cli.completion import STRATEGIES, TARGETS
from teamsmith.explorer.strategies import BUILT_IN

SCRIPT = """
eval "$(_TEAMSMITH_COMPLETE=source_bash teamsmith)"
COMP_WORDS=(teamsmith "$@") COMP_CWORD=$#
_teamsmith_completion teamsmith
echo "${COMPREPLY[*]}"
"""


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("fo", "format"),
        ("check he", "healthcare hello.mission here/"),
        ("format hello.mission uu", "uuv_detection"),
        ("check here/", ""),  # so bash completes the path
        ("explore healthcare --strategy a", "anneal auto"),
        ("generate healthcare --target ro", "ros ros2"),
        ("run healthcare --simulator g", "gazebo"),
    ],
)
def test_bash_offers(tmp_path, line, offers):
    Path("here").mkdir()
    Path("hello.mission").touch()
    Path("help.txt").touch()
    environment = {"HOME": str(tmp_path), "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "--norc", "-c", SCRIPT, "bash", *line.split()]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert sorted(result.stdout.split()) == offers.split() and "Traceback" not in result.stderr


def test_the_listed_names_are_those_that_exist():
    assert set(STRATEGIES) == {"auto", *BUILT_IN}
    assert set(TARGETS) == {*generating.BESIDE_THE_MODEL, *generating._FOR_A_DESIGN, "templates"}
