"""Finds Gazebo, and the Python that has its bindings."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

SETTING = "TEAMSMITH_GAZEBO"
ADVICE = (
    "Install it with `micromamba create -p FOLDER -c conda-forge python=3.11 gz-sim=10 gz-sim-python gz-math-python "
    "sdformat-python`, "
    f"and set {SETTING}=FOLDER or put FOLDER/bin on PATH."
)
_HAS_BINDINGS = (
    "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, ('gz.sim', 'gz.math', 'sdformat'))))"
)


class Installation(NamedTuple):
    prefix: Path
    python: Path
    version: str


def find_gazebo() -> Installation | str:
    """Or what is lacking."""
    if prefix := os.environ.get(SETTING):
        return _look_in(Path(prefix).expanduser().absolute())
    if command := shutil.which("gz"):
        return _look_in(Path(command).resolve().parent.parent)
    return f"`gz` is not on PATH, and {SETTING} is not set"


@cache
def _look_in(prefix: Path) -> Installation | str:
    python = prefix / "bin" / "python3"
    libraries = sorted(path for folder in ("lib*", "lib/*") for path in prefix.glob(f"{folder}/libgz-sim.so.*.*.*"))
    if not libraries:
        return f"{prefix} has no Gazebo of version 10 or later"
    if not os.access(python, os.X_OK) or subprocess.run([python, "-c", _HAS_BINDINGS], capture_output=True).returncode:
        return f"{python} cannot import Gazebo's bindings: gz.sim, gz.math and sdformat"
    return Installation(prefix, python, libraries[-1].name.partition(".so.")[2])
