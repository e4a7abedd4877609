"""Checks what `total_cost` is made of: the time of ownership, and expenses."""

from collections.abc import Mapping

from teamsmith.dsl.expressions.compiler import EVERYTHING, Compiler, dependencies
from teamsmith.dsl.expressions.names import ADD_AN_OWNERSHIP, RATE
from teamsmith.dsl.expressions.scope import Scope, Typed
from teamsmith.dsl.syntax.nodes import Statement
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Span
from teamsmith.dsl.syntax.vocabulary import EXAMPLES
from teamsmith.model.expressions import Constant, Expression, call
from teamsmith.model.units import PLAIN, UNITS


def check_ownership(scope: Scope, time: Expression | None, rate: Expression | None, spans: Mapping[str, Span]) -> None:
    """With a discount, costs count as paid at the end of each year, as a spreadsheet's PV has them."""
    if rate and "ownership" not in spans:
        scope.problems.error(spans["discount"], "a discount needs an 'ownership'", ADD_AN_OWNERSHIP)
    scope.ownership = time
    zero, one, year = (Constant(value=float(each)) for each in (0, 1, UNITS["year"].factor))
    if time and rate:
        left = call("^", call("+", one, rate), call("negate", call("/", time, year)))
        divisor = call("max", rate, Constant(value=1e-99))
        time = call("if", call("==", rate, zero), time, call("*", year, call("/", call("-", one, left), divisor)))
    scope.years_owned = time or (zero if "ownership" in spans else None)


def check_expense(scope: Scope, statement: Statement) -> Typed:
    assert statement.value
    if not scope.years_owned:
        message = "an expense is a part of total_cost, which needs an 'ownership'"
        raise MistakeError(statement.span, message, ADD_AN_OWNERSHIP)
    typed, span = Compiler(scope, EVERYTHING).check_single(statement.value), statement.value.span
    if typed.sort != "number" or typed.dimension not in (PLAIN, RATE):
        message = f"an expense is a price, or a price for each time, but this is {typed.description}"
        raise MistakeError(span, message, f"Write it like this: {EXAMPLES['expense']}")
    if typed.dimension == PLAIN and "run" in dependencies(scope, typed.expression):
        hint = "Say how often the mission is done, as in: ... * 250 /year"
        raise MistakeError(span, "this is what one mission costs, and would be counted only once", hint)
    return typed
