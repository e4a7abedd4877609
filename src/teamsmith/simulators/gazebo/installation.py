"""Finds Gazebo, and the Python that has its bindings."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

from teamsmith.support.errors import listed

SETTING = "TEAMSMITH_GAZEBO"
ADVICE = (
    "Install it with `micromamba create -p FOLDER -c conda-forge python=3.11 gz-sim=10 gz-sim-python gz-math-python "
    "sdformat-python`, "
    f"and set {SETTING}=FOLDER or put FOLDER/bin on PATH."
)
_HAS_BINDINGS = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
# Until version 10, each library had its own version in its name.
_NUMBERED_BINDINGS = {8: ("gz.sim8", "gz.math7", "sdformat14"), 9: ("gz.sim9", "gz.math8", "sdformat15")}
_BINDINGS = ("gz.sim", "gz.math", "sdformat")


class Installation(NamedTuple):
    prefix: Path
    python: Path
    version: str
    bindings: tuple[str, ...]


def find_gazebo() -> Installation | str:
    """Or what is lacking."""
    if prefix := os.environ.get(SETTING):
        return _look_in(Path(prefix).expanduser().absolute())
    if command := shutil.which("gz"):
        return _look_in(Path(command).resolve().parent.parent)
    return f"`gz` is not on PATH, and {SETTING} is not set"


@cache
def _look_in(prefix: Path) -> Installation | str:
    """Of several versions, the newest that has its bindings."""
    python, lack = prefix / "bin" / "python3", f"{prefix} has no Gazebo of version {min(_NUMBERED_BINDINGS)} or later"
    names = (path.name for folder in ("lib*", "lib/*") for path in prefix.glob(f"{folder}/libgz-sim*.so.*"))
    found = filter(None, (re.fullmatch(r"libgz-sim\d*\.so\.(\d+)\.(\d+)\.(\d+)", name) for name in names))
    for version in sorted({tuple(map(int, each.groups())) for each in found}, reverse=True):
        if version[0] >= min(_NUMBERED_BINDINGS):
            bindings = _NUMBERED_BINDINGS.get(version[0], _BINDINGS)
            look = [str(python), "-c", _HAS_BINDINGS, *bindings]
            if os.access(python, os.X_OK) and not subprocess.run(look, capture_output=True).returncode:
                return Installation(prefix, python, ".".join(map(str, version)), bindings)
            lack = f"{python} cannot import the bindings of Gazebo {version[0]}: {listed(bindings)}"
    return lack
