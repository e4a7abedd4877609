"""Checks the numbers that callers pass."""

import math
import re

from teamsmith.model.units import TIME, UNITS
from teamsmith.support.errors import InputError


def check_number(name: str, value: object, least: float, most: float = math.inf, *, whole: bool = True) -> None:
    if isinstance(value, bool) or not isinstance(value, int if whole else int | float) or not least <= value <= most:
        upper = f" to {most:,}" if most < 1e9 else " upwards"
        raise InputError(f"{name} must be a {'whole ' if whole else ''}number from {least:,}{upper}, not {value!r}")


def as_seconds(name: str, value: float | str) -> float:
    """A number of seconds, or text such as "10min"."""
    match = re.fullmatch(r"\s*([0-9]+\.?[0-9]*(?:e[-+]?[0-9]+)?|\.[0-9]+|inf)\s*([a-z]*)\s*", str(value))
    unit = UNITS.get(match[2] or "s") if match else None
    if not match or not unit or unit.dimension != TIME or not float(match[1]):
        raise InputError(f"{name} must be a time above 0, such as 90s, 10min or 2h, not {value!r}")
    return float(match[1]) * float(unit.factor)
