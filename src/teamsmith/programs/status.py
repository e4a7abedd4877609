"""Whether something that teamsmith can use is here."""

import os
import re
import subprocess
from functools import cache
from typing import NamedTuple


class Status(NamedTuple):
    name: str
    usable: bool
    detail: str  # its version, or what is lacking
    advice: str = ""  # how to get it, or to use it


@cache
def version_in_output(command: tuple[str, ...], pattern: str, typed: str = "") -> str | None:
    """The pattern's group, in what the command prints when that is typed in."""
    try:
        printed = subprocess.run(command, input=typed, capture_output=True, errors="replace", timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    return found[1] if (found := re.search(pattern, printed)) else None


def extra_advice(extra: str) -> str:
    return f"In a clone of teamsmith, run: pip install '.[{extra}]'"


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
