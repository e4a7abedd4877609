"""How a field of a model type is written in a mission file: its unit, range and meaning."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel

from teamsmith.model.units import format_quantity, from_si
from teamsmith.model.values import Distribution


@dataclass(frozen=True)
class Property:
    """Marks a field, through `Annotated`, as a property that users write."""

    meaning: str
    unit: str = ""
    form: Literal["number", "whole", "text", "flag", "point", "points", "names"] = "number"
    least: float = 0.0
    most: float = math.inf
    below: float = math.inf
    positive: bool = False
    noisy: bool = False  # may be a distribution
    many: bool = False  # may be several, with commas between them
    energy: bool = False  # may be given as charge instead
    choices: tuple[str, ...] = ()
    other_units: tuple[str, ...] = ()  # of other kinds, which it may be given in too
    takes_of: bool = False  # `of` and a name may follow, which the field NAME_of then holds
    is_a_name: bool = False  # text that needs no quotes

    def objection(self, value: object) -> str | None:
        """Why the value is out of range, if it is."""
        if self.choices and value not in self.choices:
            return f"must be one of {', '.join(self.choices)}"
        if isinstance(value, Distribution):
            value = value.mean if self.positive else value.first + value.offset
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        if not math.isfinite(value):
            return "is not a finite number"
        if self.form == "whole" and value != int(value):
            return "must be a whole number"
        if self.positive and value <= 0:
            return f"must be above {format_quantity(0, self.unit)}"
        if value < self.least:
            return f"cannot be below {format_quantity(self.least, self.unit)}"
        if self.positive and value < 1e-100:  # dividing by it would overflow
            return "is too small to calculate with"
        if value > self.most:
            return f"cannot be above {format_quantity(self.most, self.unit)}"
        if value > self.below or math.isclose(value, self.below):
            shown = (
                f"{math.degrees(self.below):g} deg" if self.unit == "rad" else format_quantity(self.below, self.unit)
            )
            return f"must be below {shown}"
        return None


@dataclass(frozen=True)
class Slot:
    rule: Property
    required: bool
    default: Any

    @property
    def default_text(self) -> str:
        if self.required or not isinstance(self.default, int | float | str) or self.default in ("", math.inf):
            return "required" if self.required else "none"
        if isinstance(self.default, bool | str):
            return format_quantity(self.default)
        unit = self.rule.unit.replace("rad", "deg")
        return format_quantity(from_si(self.default, unit), unit)


@cache
def slots(holder: type[BaseModel]) -> dict[str, Slot]:
    """The properties that users may write for this type."""
    return {
        name: Slot(rule, field.is_required(), field.default)
        for name, field in holder.model_fields.items()
        for rule in field.metadata
        if isinstance(rule, Property)
    }
