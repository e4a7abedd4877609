"""Designs and values in words, the same in the terminal and in a report."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

from teamsmith.model.design import Design, kind_of
from teamsmith.model.units import UnknownUnitError, format_quantity, from_si, parse_unit
from teamsmith.model.values import Scalar


def members(design: Design, units: Mapping[str, str]) -> str:
    """A robot is not listed apart from its parts, and like copies are counted: 3*scout(camera,large)."""
    owners = {path.rpartition(".")[0] for path in design.selected}
    copies: dict[str, list[str]] = defaultdict(list)
    for robot, _, part in (path.partition(".") for path in design.selected if "[" in path):
        copies[robot] += [part] if part else []
    makes = Counter(kind_of(robot) + (f"({','.join(parts)})" if parts else "") for robot, parts in copies.items())
    named = (path for path in design.selected if path not in owners and "[" not in path)
    return " ".join(
        [*named, *(f"{count}*{make}" for make, count in makes.items()), *as_settings(design.parameters, units)]
    )


def describe(design: Design, units: Mapping[str, str]) -> str:
    return ": ".join(filter(None, (design.algorithm, members(design, units))))


def as_settings(values: Mapping[str, float | bool | str], units: Mapping[str, str]) -> list[str]:
    """As `--set` would take them."""
    return [f"{name}={_exactly(value, units.get(name, ''))}" for name, value in values.items()]


def in_unit(value: Scalar, unit: str) -> str:
    """A parameter's or condition's value, which is in SI units."""
    return format_quantity(from_si(value, unit) if isinstance(value, float) else value, unit)


def _exactly(value: Scalar, unit: str) -> str:
    return f"{from_si(value, unit):.10g}{unit}" if isinstance(value, float) else format_quantity(value)


def with_doubt(value: float, half_width: float, unit: str) -> str:
    doubt = f" ±{float(f'{half_width:.2g}'):,g}" if half_width > 1e-9 * abs(value) else ""
    return f"{format_quantity(value)}{doubt} {unit}".rstrip()


def written_as(text: str, values: Iterable[Scalar], unit: str) -> Scalar | None:
    """The one of these that the text stands for, with a unit like theirs or as a number in SI."""
    number = math.nan
    if parts := re.fullmatch(r"\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*(.*)", text):
        with suppress(ValueError, UnknownUnitError):
            if not parts[2] or parse_unit(parts[2]).dimension == parse_unit(unit).dimension:
                number = float(parts[1]) * float(parse_unit(parts[2]).factor)
    for value in values:
        if (
            format_quantity(value) in (text, text.lower())
            if isinstance(value, str | bool)
            else math.isclose(value, number)
        ):
            return value
    return None
