"""Checks copies: those of a robot whose number follows from a parameter, and those of a region, which must fit."""

from typing import NamedTuple

from teamsmith.dsl.checks.properties import check_count, check_properties, one_value, possible_values
from teamsmith.dsl.expressions.compiler import SETTINGS, Compiler
from teamsmith.dsl.expressions.scope import Scope, Typed
from teamsmith.dsl.syntax.nodes import Node, Statement
from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.model import limits
from teamsmith.model.expressions import Call, Constant, Expression, evaluate, references
from teamsmith.model.plots import check_fit
from teamsmith.model.properties import slots
from teamsmith.model.units import PLAIN
from teamsmith.model.world import Plots
from teamsmith.support.errors import suggest


class VaryingCount(NamedTuple):
    expression: Expression
    default: int
    bounds: tuple[int, int]


def varying_count(scope: Scope, node: Node) -> VaryingCount | None:
    """None for anything but a formula of parameters or conditions."""
    typed = Compiler(Scope(Problems(), scope.symbols), SETTINGS).single(node)
    names = sorted({reference.name for reference in references(typed.expression)}) if typed else []
    if not typed or not names:
        return None
    if any(scope.symbols[name].kind != "param" for name in names):
        raise MistakeError(node.span, "a condition cannot decide the number of copies", "Make it a param.")
    if len(names) > 1:
        raise MistakeError(node.span, f"the number of copies can follow one parameter, not {' and '.join(names)}")
    counts = [evaluate(typed.expression, lambda _, value=value: value) for value in scope.listed[names[0]]]  # type: ignore[misc]
    wrong = [each for each in counts if not (type(each) is float and each >= 0 and each.is_integer())]
    if scope.ranges[names[0]].continuous or typed.dimension != PLAIN or wrong:
        hint = f"{f'It can be {wrong[0]}. ' if wrong else ''}Use whole numbers, 0 or more."
        raise MistakeError(node.span, f"not every value of '{node.span.text}' is a count", hint)
    # A listed value that is set leaves the copies as they were, so that its designs keep their ids and runs.
    *listed, chosen = map(int, counts)
    bounds = (chosen, chosen) if chosen > max(listed) else (min(chosen, *listed), max(listed))
    return VaryingCount(typed.expression, chosen, bounds)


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
            hint = "Enlarge it, or ask for fewer or smaller ones."
            raise MistakeError(statement.span, f"{error}{when}", hint) from None
    return names, {**properties, "within": Typed((Constant(value=within.text),), "text")}
