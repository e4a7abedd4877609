"""Checked expressions and their evaluation."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, TypeAlias

from teamsmith.model.censoring import Censored, censored, limit_of
from teamsmith.model.frozen import Frozen
from teamsmith.model.geography import point_at
from teamsmith.model.geometry import Point, Shape, as_solid
from teamsmith.model.secrets import masked
from teamsmith.model.values import Distribution, Listing, Value

Source: TypeAlias = Literal["chosen", "variable", "metric", "goal", "robot", "code", "machine"]


class Constant(Frozen):
    value: Value


class Reference(Frozen):
    """A value that is not known until there is a design (chosen, variable) or a run (the rest)."""

    source: Source
    name: str
    field: str = ""


class Call(Frozen):
    function: str
    arguments: tuple["Constant | Reference | Call", ...]


Expression: TypeAlias = Constant | Reference | Call
Lookup: TypeAlias = Callable[[Reference], Any]
COMPASS = ("north", "north_east", "east", "south_east", "south", "south_west", "west", "north_west")
_LARGEST_EXACT = 2**53


def nearly_equal(left: Any, right: Any) -> bool:
    if isinstance(left, str) or isinstance(right, str):
        return bool(left == right) or (type(left) is type(right) and masked(left) == masked(right))
    if abs(left) < _LARGEST_EXACT and left % 1 == 0 == right % 1:  # whole numbers have no rounding error
        return bool(left == right)
    return math.isclose(left, right, rel_tol=1e-9, abs_tol=1e-12)


def _total(function: Callable[..., float]) -> Callable[..., float]:
    """It gives NaN where it has no value, and infinity where that is too large."""

    def apply(*values: float) -> float:
        try:
            return float(function(*values))
        except (ValueError, ZeroDivisionError):
            return math.nan
        except OverflowError:
            return math.inf

    return apply


def _whole(rounding: Callable[[float], int]) -> Callable[..., float]:
    """A number that is whole but for its rounding error, such as 0.3 / 0.1, counts as whole."""
    return _total(lambda value: round(value) if math.isclose(value, round(value), rel_tol=1e-13) else rounding(value))


def _distribution(law: Literal["normal", "uniform", "exponential"], first: float, second: float = 0) -> Distribution:
    if law == "normal" and second < 0:
        raise ValueError("a standard deviation cannot be negative")
    if law == "uniform" and second < first:
        raise ValueError("the upper end of uniform(...) is below its lower end")
    return Distribution(law=law, first=first, second=second)


def _course(direction: str | float, is_where_it_comes_from: bool) -> float:
    """Anticlockwise from east, of a point of the compass or a bearing."""
    if isinstance(direction, str) and direction not in COMPASS:
        raise ValueError(f"'{direction}' is not a point of the compass, such as west or north_east")
    bearing = COMPASS.index(direction) * math.pi / 4 if isinstance(direction, str) else direction
    return math.remainder(math.pi / 2 - bearing + math.pi * is_where_it_comes_from, math.tau)


def _percentile(sample: Sequence[float], share: float) -> float:
    """Between the two nearest values, as spreadsheets and NumPy have it."""
    ordered, (below, beyond) = sorted(sample), divmod(share * (len(sample) - 1), 1)
    low, *high = ordered[int(below) : int(below) + 2]
    return low + beyond * (high[0] - low) if high else low


def _of_sample(function: Callable[..., float]) -> Callable[..., float]:
    """With no job, nothing has waited."""
    return lambda sample, *more: function(sample, *more) if sample else 0.0


# Of a result that has a value for each job.
SUMMARIES: dict[str, Callable[..., float]] = {
    "sum": math.fsum,
    "mean": lambda sample: math.fsum(sample) / len(sample),
    "min": min,
    "max": max,
    "percentile": _percentile,
}
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": nearly_equal,
    "!=": lambda a, b: not nearly_equal(a, b),
    "<=": lambda a, b: a <= b or nearly_equal(a, b),
    ">=": lambda a, b: a >= b or nearly_equal(a, b),
    "<": lambda a, b: a < b and not nearly_equal(a, b),
    ">": lambda a, b: a > b and not nearly_equal(a, b),
}
LOGIC: dict[str, Callable[..., bool]] = {
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
    "implies": lambda a, b: not a or b,
    "iff": lambda a, b: bool(a) == bool(b),
    "not": operator.not_,
}
_FROM_MATH = "sqrt cbrt exp log log2 log10 sin cos tan asin acos atan atan2 hypot"
OPERATIONS: dict[str, Callable[..., Any]] = {
    **COMPARISONS,
    **LOGIC,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else math.nan,
    "negate": operator.neg,
    "abs": abs,
    "round": lambda a: float(math.floor(a + 0.5 + 1e-9)) if math.isfinite(a) else a,
    "if": lambda condition, then, otherwise: then if condition else otherwise,
    "^": _total(math.pow),
    "mod": _total(operator.mod),
    "ceil": _whole(math.ceil),
    "floor": _whole(math.floor),
    "ln": _total(math.log),
    **{name: _total(getattr(math, name)) for name in _FROM_MATH.split()},
    "point": Point,
    "latlon": point_at,
    "degrees": lambda angle: round(math.degrees(angle), 12),  # as they were typed
    "rectangle": Shape.rectangle,
    "circle": Shape.circle,
    "polygon": Shape.polygon,
    "line": lambda *corners: Shape(corners=corners),
    "border": lambda shape: Shape(corners=(*shape.corners, shape.corners[0])),
    "course": _course,
    "listing": lambda *items: Listing(items=items),
    **{f"{name}_of_sample": _of_sample(function) for name, function in SUMMARIES.items()},
    "solid": as_solid,
    "normal": lambda *values: _distribution("normal", *values),
    "uniform": lambda *values: _distribution("uniform", *values),
    "exponential": lambda mean: _distribution("exponential", mean),
    "shift": lambda law, by: law.model_copy(update={"offset": law.offset + by}),
}
# These skip absent values, such as the energy of a robot that is not in the team.
AGGREGATES: dict[str, Callable[[Sequence[Any]], Any]] = {
    "sum": sum,
    "mean": lambda values: sum(values) / len(values) if values else None,
    "min": lambda values: min(values, default=None),
    "max": lambda values: max(values, default=None),
    "count": lambda values: sum(map(bool, values)),
    "all": all,
    "any": any,
}


def call(function: str, *arguments: Expression) -> Expression:
    """Build a call, or its value if that is known already."""
    values = [argument.value for argument in arguments if type(argument) is Constant]
    if len(values) == len(arguments):
        value = (values[1] if values[0] else None) if function == "when" else apply(function, values)
        if value is not None:
            return Constant(value=value)
    return Call(function=function, arguments=arguments)


def evaluate(expression: Expression, lookup: Lookup) -> Any:
    """The expression's value, or None where something that it needs is absent."""
    if isinstance(expression, Constant):
        return expression.value
    if isinstance(expression, Reference):
        return lookup(expression)
    if expression.function == "when":
        present, value = expression.arguments
        return evaluate(value, lookup) if evaluate(present, lookup) else None
    return apply(expression.function, [evaluate(argument, lookup) for argument in expression.arguments])


def apply(function: str, values: Sequence[Any]) -> Any:
    if function == "python":  # the user's own function, then its arguments
        return values[0](*values[1:])
    if function == "list":
        return [value for value in values if value is not None]
    if Censored in map(type, values):
        return _apply_to_censored(function, values)
    if function in AGGREGATES:
        present = [value for value in values if value is not None]
        if any(map(operator.ne, present, present)):
            return math.nan
        return AGGREGATES[function](present)
    if None in values:
        return None
    for value in values:
        if value != value:
            return math.nan  # a comparison must not turn an undefined value into a verdict
    return OPERATIONS[function](*values)


def _apply_to_censored(function: str, values: Sequence[Any]) -> Any:
    """A comparison sees the endless time, so a goal that was never met is within no bound, nor within another such."""
    limits = list(map(limit_of, values))
    shown = apply(function, [float(value) if type(value) is Censored else value for value in values])
    if shown is None or shown != shown:
        return shown
    if function in COMPARISONS:
        return not all(map(math.isinf, limits)) and apply(function, limits)
    return censored(shown, apply(function, limits))


def references(expression: Expression) -> Iterator[Reference]:
    waiting = [expression]
    while waiting:
        if type(expression := waiting.pop()) is Reference:
            yield expression
        elif type(expression) is Call:
            waiting += expression.arguments[::-1]


def paths_to(part: Expression, expression: Expression) -> Iterator[tuple[int, ...]]:
    """Each is the places of the arguments that lead to it."""
    if part == expression:
        yield ()
    for place, argument in enumerate(expression.arguments if isinstance(expression, Call) else ()):
        yield from ((place, *path) for path in paths_to(part, argument))


def as_function(expression: Expression) -> Callable[[Lookup], Any]:
    """Does what `evaluate` does, several times faster, for an expression that is needed again and again."""
    if isinstance(expression, Constant):
        value = expression.value
        return lambda lookup: value
    if isinstance(expression, Reference):
        return lambda lookup: lookup(expression)
    function, parts = expression.function, [as_function(argument) for argument in expression.arguments]
    if function == "when":
        present, if_present = parts
        return lambda lookup: if_present(lookup) if present(lookup) else None
    return lambda lookup: apply(function, [part(lookup) for part in parts])
