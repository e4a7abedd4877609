"""A hash of the source that the embedded simulator's results and compiled code depend on."""

from functools import cache
from pathlib import Path

from teamsmith.model.frozen import digest

_SIMULATORS = Path(__file__).parent.parent
_KERNEL = _SIMULATORS / "embedded" / "kernel"


def hash_of(*folders: Path) -> str:
    sources = (path for folder in folders for path in sorted(folder.rglob("*")) if path.suffix in (".py", ".tcl"))
    files = [_SIMULATORS / "contract.py", _SIMULATORS.parent / "model" / "compiling.py", *sources]
    return digest([path.read_text(encoding="utf-8") for path in files])[:12]


@cache
def kernel_hash() -> str:
    return hash_of(_KERNEL)


@cache
def source_hash() -> str:
    package = _SIMULATORS.parent
    return hash_of(_KERNEL.parent, _SIMULATORS / "runtime", package / "goals", package / "algorithm", package / "model")
