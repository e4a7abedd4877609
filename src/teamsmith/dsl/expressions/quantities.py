"""Numbers with their units."""

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

from teamsmith.dsl.expressions.scope import Typed
from teamsmith.dsl.syntax.nodes import Brackets, Node, Number, Word
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.model import limits
from teamsmith.model.expressions import Constant
from teamsmith.model.geometry import Point
from teamsmith.model.units import LENGTH, SPELLED_OUT, UNITS, Unit, UnknownUnitError, parse_unit
from teamsmith.support.errors import closest


def read_unit(word: Word | None) -> Unit:
    try:
        return parse_unit(word.text if word else "")
    except UnknownUnitError as error:
        assert word
        symbol = error.args[0]
        meant = SPELLED_OUT.get(symbol.lower().removesuffix("s")) or closest(symbol, UNITS)
        hint = "If it starts something new, put it on its own line. Around / and * in arithmetic, leave spaces."
        hint = f"Did you mean '{meant}'?" if meant else hint
        raise MistakeError(word.span, f"'{symbol}' is not a unit", hint) from None


def read_number(node: Number) -> Typed:
    unit, rough = read_unit(node.unit), float(node.digits)
    value = float(Decimal(node.digits) * unit.factor) if rough and math.isfinite(rough) else rough
    if not abs(value) < 1e100:
        raise MistakeError(node.span, "this number is too large", "Check its exponent.")
    return Typed((Constant(value=value),), "number", unit.dimension)


def plain_point(node: Brackets) -> Typed | None:
    """A short cut for `(1, 2) m`, of which long models mostly consist."""
    unit = read_unit(node.unit)
    values = [float(item.digits) for item in node.items if isinstance(item, Number) and not item.unit]
    if len(values) != 2 or unit.dimension != LENGTH or not abs(values[0]) + abs(values[1]) <= limits.COORDINATE_METRES:
        return None
    factor = float(unit.factor)
    return Typed((Constant(value=Point(values[0] * factor, values[1] * factor)),), "point", LENGTH)


def refuse_decimal_commas(items: Sequence[Node], most: int | None = None) -> None:
    """`1,5` between items is a slip if there are too many items, or if other commas have a space after them."""
    if len(items) <= (most or 2):
        return
    tight = [
        (left, right)
        for left, right in pairwise(items)
        if isinstance(right, Number) and right.span.start == left.span.end + 1 and right.digits[0].isdigit()
        if left.span.source.text[left.span.end - 1].isdigit() and not left.span.text[0].isalpha()
    ]
    if tight and (len(items) > most if most else len(tight) < len(items) - 1):
        left, right = tight[0]
        span = left.span._replace(end=right.span.start + len(right.digits))
        hint = f"Write {span.text.replace(',', '.')}, or put a space after a comma that separates values."
        if len(right.digits) == 3:
            hint = f"Write {span.text.replace(',', '')} if it marks thousands, or {span.text.replace(',', '.')}."
        raise MistakeError(span, "a comma is not a decimal point here", hint)
