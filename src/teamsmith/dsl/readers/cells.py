"""Reads the names, units and numbers that people write in a spreadsheet's cells."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Span
from teamsmith.model.units import PLAIN, SPELLED_OUT, Dimension, Unit, UnknownUnitError, describe, parse_unit

NO_VALUE = {"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none"}
_ANY_CASE_UNITS = {
    symbol.lower(): symbol for symbol in ("m", "mm", "cm", "km", "ft", "s", "min", "h", "kg", "deg", "kJ", "Wh", "kWh")
}
_MINUS_SIGNS = str.maketrans("\u2212\u2010\u2011\u2012\u2013\u2019", "-----'")
_QUANTITY = re.compile(r"'?([+-]?) ?([.,]?[0-9](?:[0-9.,' ]*[0-9])?[.]?)([eE][+-]?[0-9]{1,3})? ?(.*)")
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_WITH_DECIMAL_MARK = {
    mark: re.compile(rf"(?:[0-9]*|[1-9][0-9]{{0,2}}([{other}' ])[0-9]{{3}}(?:\1[0-9]{{3}})*)(?:[{mark}][0-9]*)?")
    for mark, other in (".,", ",.")
}


class Cell(NamedTuple):
    text: str
    span: Span


class Quantity(NamedTuple):
    sign: str
    digits: str
    exponent: str
    unit: Unit | None
    marks: str  # the decimal marks with which the digits make sense


def joined_words(text: str) -> str:
    kept = (letter if f"_{letter}".isidentifier() else " " for letter in unicodedata.normalize("NFKC", text))
    return "_".join("".join(kept).split())


def is_summary(text: str) -> bool:
    return joined_words(text).lower() in ("total", "totals", "grand_total", "subtotal", "sum", "average")


@lru_cache(maxsize=512)
def unit_named(text: str) -> Unit | None:
    word = text.lower()
    symbol = _ANY_CASE_UNITS.get(word) or SPELLED_OUT.get(word.removesuffix("s")) or text
    if prefixed := re.fullmatch("(milli|centi|kilo)met(?:er|re)s?", word):
        symbol = f"{prefixed[1][0]}m"
    try:
        return parse_unit(symbol) if symbol else None
    except UnknownUnitError:
        return None


def quantity_in(text: str) -> Quantity | None:
    match = _QUANTITY.fullmatch(text.translate(_MINUS_SIGNS))
    if not match:
        return None
    unit = unit_named(match[4])
    marks = "".join(mark for mark, form in _WITH_DECIMAL_MARK.items() if form.fullmatch(match[2]))
    return Quantity(match[1], match[2], match[3] or "", unit, marks) if marks and (unit or not match[4]) else None


def decimal_marks(cells: Iterable[Cell]) -> str:
    """The marks that these cells prove to be in use."""
    return "".join({found.marks for cell in cells if (found := quantity_in(cell.text)) and len(found.marks) == 1})


class Numbers:
    """Reads a column's numbers, whose units and decimal marks are settled by all of them together."""

    def __init__(
        self, name: str, cells: Iterable[Cell], unit: Unit | None, marks: str, dimension: Dimension | None = None
    ) -> None:
        """`unit` is the heading's, and `marks` are the decimal marks of the rest of the file."""
        self.name = name
        self.quantities = {cell.text: found for cell in cells if (found := quantity_in(cell.text))}
        units = [found.unit for found in self.quantities.values() if found.unit]
        self.has_unit = bool(unit or units)
        self.dimension = dimension or next((each.dimension for each in (unit, *units) if each), PLAIN)
        # A bare number among cells in other units could be in either.
        plain = Unit(Decimal(1), self.dimension)
        self.bare = unit or (
            plain if all(each == plain for each in units if each.dimension == self.dimension) else None
        )
        own = "".join({found.marks for found in self.quantities.values() if len(found.marks) == 1})
        self._marks = "".join({*marks, *own})
        self._is_settled = self._marks == own and len(own) == 1  # by this very column

    def in_si(self, cell: Cell, hint: str = "", largest: float = math.inf, range_hint: str = "") -> float:
        (text, span), quantity = cell, self.quantities.get(cell.text)
        if not quantity:
            raise MistakeError(span, f"{self.name} is '{text}', which is not a number with a known unit or none", hint)
        unit = quantity.unit or self.bare
        if not unit:
            raise MistakeError(span, f"'{text}' has no unit, though others in its column have", "Add its unit.")
        if unit.dimension != self.dimension:
            message = f"{self.name} must be {describe(self.dimension)}, but '{text}' is {describe(unit.dimension)}"
            raise MistakeError(span, message, hint)
        mark, digits = quantity.marks[0], quantity.digits
        if _EITHER_WAY.fullmatch(digits):
            mark = self._marks if self._is_settled and not quantity.exponent else digits[-4]
            if self._marks != mark and not quantity.exponent:
                hint = f"Write {digits.replace(mark, '')} for thousands, or {digits}0 for a decimal."
                raise MistakeError(span, f"'{text}' is ambiguous: '{mark}' may mark thousands or decimals", hint)
        number = re.sub(f"[^0-9{mark}]", "", digits).replace(mark, ".")
        value = (
            float(Decimal(quantity.sign + number + quantity.exponent) * unit.factor) if len(number) < 400 else math.inf
        )
        if not math.isfinite(value) or abs(value) > largest:
            raise MistakeError(span, f"'{text}' is too large", range_hint)
        return value
