"""The types and units of operators and functions."""

import math
from collections.abc import Sequence

from teamsmith.dsl.expressions.scope import Sort, Typed
from teamsmith.dsl.syntax.nodes import Word
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Span
from teamsmith.model.expressions import AGGREGATES, COMPARISONS, LOGIC, SUMMARIES, Constant, call
from teamsmith.model.geography import LatLon
from teamsmith.model.geometry import Point
from teamsmith.model.units import ANGLE, LENGTH, PLAIN, Dimension, describe, si_symbol
from teamsmith.support.errors import suggest

_SLIPS = {"=": "Compare with '=='.", "&&": "Write 'and'.", "||": "Write 'or'.", "..": "Give one value."}
_SLIPS |= {"of": "For a share, multiply.", "except": "It is for a goal's robots and a fault's victims."}
RANDOM = ("normal", "uniform", "exponential")
# The dimension that each takes, or None for any. Then the one that it gives, or a power of the one that it was given.
SIGNATURES: dict[str, tuple[Dimension | None, Dimension | float]] = {
    **dict.fromkeys(("abs", "hypot", "mod", *RANDOM), (None, 1)),
    **dict.fromkeys(("round", "ceil", "floor", "exp", "ln", "log", "log2", "log10"), (PLAIN, PLAIN)),
    **dict.fromkeys(("sin", "cos", "tan"), (ANGLE, PLAIN)),
    **dict.fromkeys(("asin", "acos", "atan"), (PLAIN, ANGLE)),
    "atan2": (None, ANGLE),
    "sqrt": (None, 1 / 2),
    "cbrt": (None, 1 / 3),
}
_OF_TWO = ("hypot", "mod", "atan2", "normal", "uniform")
_SHAPES = {
    "rectangle": "two opposite corners: rectangle((0, 0) m, (4, 3) m)",
    "circle": "a centre and a radius: circle((0, 0) m, 2 m)",
    "polygon": "three or more corners: polygon((0, 0) m, (4, 0) m, (2, 3) m)",
}
FUNCTIONS = (*AGGREGATES, *SIGNATURES, "if", *_SHAPES, "latlon")
OVER_RUNS = ("probability", "percentile", "overall", "worst")


def apply_operator(operator: Word, operands: Sequence[Typed], span: Span) -> Typed:
    symbol, first, last = operator.text, operands[0], operands[-1]
    if symbol in _SLIPS:
        raise MistakeError(operator.span, f"'{symbol}' cannot be used here", _SLIPS[symbol])
    if symbol in LOGIC:
        _all_are("flag", symbol, operands, operator.span)
        return each(symbol, operands, "flag", PLAIN, span)
    if symbol in ("==", "!=") and first.sort == last.sort and first.sort in ("flag", "text"):
        return each(symbol, operands, "flag", PLAIN, span)
    if symbol == "+" and {first.sort, last.sort} == {"number", "random"}:
        shifted = sorted(operands, key=lambda operand: operand.sort != "random")
        return each("shift", shifted, "random", _shared_dimension("combine", operands, span), span)
    _all_are("number", "-" if symbol == "negate" else symbol, operands, operator.span)
    if symbol == "^":
        return _power(first, last, span)
    if symbol in ("*", "/"):
        return each(symbol, operands, "number", first.dimension.times(last.dimension, 1 if symbol == "*" else -1), span)
    dimension = _shared_dimension("compare" if symbol in COMPARISONS else "combine", operands, span)
    if symbol in COMPARISONS:
        return each(symbol, operands, "flag", PLAIN, span)
    return each(symbol, operands, "number", dimension, span)


def apply_function(function: Word, arguments: Sequence[Typed], span: Span) -> Typed:
    name = function.text
    if name == "percentile" or (name in SUMMARIES and arguments and arguments[0].sort == "sample"):
        return _summary(name, arguments, span)
    if name not in FUNCTIONS:
        raise MistakeError(function.span, f"there is no function '{name}'", suggest(name, FUNCTIONS))
    if name in _SHAPES:
        return _shape(name, arguments, span)
    if name == "if":
        return _choice(arguments, span)
    wanted = 2 if name in _OF_TWO else 1
    if not arguments or (name not in AGGREGATES and len(arguments) != wanted):
        raise MistakeError(span, f"{name}(...) takes {'two values' if wanted == 2 else 'a value'}")
    _all_are("flag" if name in ("count", "all", "any") else "number", name, arguments, span)
    dimension = _shared_dimension("combine", arguments, span)
    if name in AGGREGATES:
        flat = [Typed((expression,), "number") for argument in arguments for expression in argument.expressions]
        return each(name, flat, "flag" if name in ("all", "any") else "number", dimension, span)
    takes, gives = SIGNATURES[name]
    if takes not in (None, dimension):
        hint = "Give it in deg or rad." if takes == ANGLE else "Divide it by a unit first, as in: x / (1 m)"
        raise MistakeError(span, f"{name}(...) takes {describe(takes or PLAIN)}, not {describe(dimension)}", hint)
    dimension = gives if isinstance(gives, Dimension) else _raised(dimension, gives, span)
    return each(name, arguments, "random" if name in RANDOM else "number", dimension, span)


def place_on_earth(arguments: Sequence[Typed], origin: LatLon | None, span: Span) -> Typed:
    degrees = in_degrees(arguments, span)
    if origin is None:  # it is still being looked for
        return Typed((Constant(value=Point(0.0, 0.0)),), "point", LENGTH)
    return each("latlon", [*degrees, *map(_plain, origin)], "point", LENGTH, span)


def in_degrees(arguments: Sequence[Typed], span: Span) -> list[Typed]:
    """Those of latlon(...), where a plain number is in degrees already."""
    if len(arguments) != 2 or any(a.sort != "number" or a.many or a.dimension not in (ANGLE, PLAIN) for a in arguments):
        hint = "Write it like this: latlon(40.9302 deg, -24.409 deg)"
        raise MistakeError(span, "latlon(...) takes a latitude and a longitude, in degrees", hint)
    return [each("degrees", [a], "number", PLAIN, span) if a.dimension == ANGLE else a for a in arguments]


def _plain(number: float) -> Typed:
    return Typed((Constant(value=number),), "number")


def _summary(name: str, arguments: Sequence[Typed], span: Span) -> Typed:
    wanted = ["sample", "number"] if name == "percentile" else ["sample"]
    if [argument.sort for argument in arguments] != wanted:
        more = ", and a share" * (name == "percentile")
        hint = "For example: percentile(moves.waits, 95 %). Over a design's runs, use it in a requirement or objective."
        raise MistakeError(span, f"here {name}(...) takes a result with a value for each job{more}", hint)
    for share in arguments[1:]:
        amount = None if share.many else getattr(share.expression, "value", None)
        if share.dimension != PLAIN or amount is None or not 0 <= amount <= 1:
            raise MistakeError(span, "a percentile's share lies between 0 % and 100 %", "For example: 95 %")
    return each(f"{name}_of_sample", arguments, "number", arguments[0].dimension, span)


def _power(base: Typed, exponent: Typed, span: Span) -> Typed:
    if exponent.dimension != PLAIN:
        raise MistakeError(span, f"an exponent is a plain number, but this is {exponent.description}")
    power = 1.0 if base.dimension == PLAIN else getattr(None if exponent.many else exponent.expression, "value", None)
    if power is None:
        raise MistakeError(span, f"the exponent of {base.description} cannot vary, as its unit would")
    return each("^", (base, exponent), "number", _raised(base.dimension, power, span), span)


def _raised(dimension: Dimension, power: float, span: Span) -> Dimension:
    if any(abs(each * power - round(each * power)) > 1e-9 or abs(each * power) > 9 for each in dimension):
        what = "the square root of {}" if power == 0.5 else f"{{}} to the power of {power:g}"
        raise MistakeError(span, f"{what.format(describe(dimension))} has no unit")
    return Dimension(*(round(each * power) for each in dimension))


def each(function: str, operands: Sequence[Typed], sort: Sort, dimension: Dimension, span: Span) -> Typed:
    """Apply a function once, or once for each member where operands are groups."""
    sizes = {len(operand.expressions) for operand in operands if operand.many}
    if len(sizes) > 1:
        raise MistakeError(span, "these groups differ in size, so they cannot be paired up")
    rows = ([o.expressions[row if o.many else 0] for o in operands] for row in range(max(sizes, default=1)))
    try:
        results = tuple(call(function, *row) for row in rows)
    except ValueError as error:
        raise MistakeError(span, str(error)) from None
    for result in results:
        if isinstance(result, Constant) and isinstance(result.value, float) and not abs(result.value) < 1e100:
            problem = "has no value" if math.isnan(result.value) else "is too large"
            raise MistakeError(span, f"this {problem}", "Look for a division by zero or the root of a negative number.")
    return Typed(results, sort, dimension, bool(sizes))


def _choice(arguments: Sequence[Typed], span: Span) -> Typed:
    if len(arguments) != 3 or arguments[0].sort != "flag" or arguments[1].sort != arguments[2].sort:
        raise MistakeError(span, "if(...) takes a test and two values of one kind", "Write: if(wet, 1 m/s, 2 m/s)")
    return each("if", arguments, arguments[1].sort, _shared_dimension("choose between", arguments[1:], span), span)


def _shape(name: str, arguments: Sequence[Typed], span: Span) -> Typed:
    sorts = [argument.sort for argument in arguments]
    wanted = {"rectangle": ["point"] * 2, "circle": ["point", "number"], "polygon": ["point"] * max(3, len(sorts))}
    if sorts != wanted[name] or arguments[-1].dimension != LENGTH:
        raise MistakeError(span, f"a {name} needs {_SHAPES[name]}")
    return each(name, arguments, "shape", LENGTH, span)


def _all_are(sort: Sort, name: str, operands: Sequence[Typed], span: Span) -> None:
    for operand in operands:
        if operand.sort != sort:
            hint = "count(...) turns true and false into a number." if operand.sort == "flag" else ""
            wanted = "true or false" if sort == "flag" else "numbers"
            hint = "Compare it with something, as in x > 0." if operand.sort == "number" else hint
            hint = "Make it one value with mean, max or percentile(..., 95 %)." if operand.sort == "sample" else hint
            raise MistakeError(span, f"'{name}' works on {wanted}, but was given {operand.description}", hint)


def _shared_dimension(verb: str, operands: Sequence[Typed], span: Span) -> Dimension:
    first = operands[0]
    for other in operands[1:]:
        if other.dimension != first.dimension:
            hint = "Both sides need the same kind of unit."
            if PLAIN in (first.dimension, other.dimension):
                hint = f"Give the plain number a unit, such as {si_symbol(first.dimension.times(other.dimension))}."
            raise MistakeError(span, f"cannot {verb} {first.description} with {other.description}", hint)
    return first.dimension
