"""Checks the copies of a region, and that they fit."""

from teamsmith.dsl.checks.properties import check_count, check_properties, one_value, possible_values
from teamsmith.dsl.expressions.scope import Scope, Typed
from teamsmith.dsl.syntax.nodes import Statement
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.model import limits
from teamsmith.model.expressions import Call, Constant
from teamsmith.model.plots import check_fit
from teamsmith.model.properties import slots
from teamsmith.model.world import Plots
from teamsmith.support.errors import suggest


def check_plots(scope: Scope, statement: Statement, gate: str) -> tuple[tuple[str, ...], dict[str, Typed]]:
    """Their names and their properties. There are none after a mistake."""
    clause, errors = statement.clause("in"), scope.problems.errors
    assert statement.copies and clause
    count, within = check_count(scope, statement.copies), one_value(clause).span
    properties, spans = check_properties(scope, statement, slots(Plots))
    if count is not None and not 1 <= count <= limits.ROBOTS:
        raise MistakeError(statement.copies.span, f"a region can have from 1 to {limits.ROBOTS:,} copies")
    if "columns" not in spans and not {"width", "length"} <= spans.keys():
        raise MistakeError(statement.span, "these regions need a width and a length, or else columns")
    if within.text in scope.symbols and scope.symbols[within.text].broken:
        return (), {}
    grounds = {each.name: each for each in scope.drafts if each.kind == "region" and "shape" in each.properties}
    if within.text not in grounds or grounds[within.text].gate not in ("", gate):
        message = f"no region '{within.text}' with a shape of its own is always there, and written above this"
        raise MistakeError(within, message, suggest(within.text, grounds.keys() - {within.text}))
    if count is None or scope.problems.errors > errors:
        return (), {}
    names = tuple(f"{statement.label}[{number}]" for number in range(1, count + 1))
    inputs = (grounds[within.text].properties["shape"], *properties.values())
    together = Call(function="list", arguments=tuple(each.expression for each in inputs))
    for (ground, *values), when in possible_values(scope, together, statement.span):
        try:
            check_fit(Plots(names=names, within=within.text, **dict(zip(properties, values, strict=True))), ground)
        except ValueError as error:
            raise MistakeError(
                statement.span, f"{error}{when}", "Enlarge it, or ask for fewer or smaller ones."
            ) from None
    return names, {**properties, "within": Typed((Constant(value=within.text),), "text")}
