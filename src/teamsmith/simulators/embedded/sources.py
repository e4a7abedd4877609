"""A hash of the source that the embedded simulator's compiled code depends on."""

from functools import cache
from pathlib import Path

from teamsmith.model.frozen import digest

_SIMULATORS = Path(__file__).parent.parent


@cache
def kernel_hash() -> str:
    kernel = sorted((_SIMULATORS / "embedded" / "kernel").rglob("*.py"))
    files = [_SIMULATORS / "contract.py", _SIMULATORS.parent / "support" / "compiling.py", *kernel]
    return digest([path.read_text(encoding="utf-8") for path in files])[:12]
