"""Finds the constants that can be varied, and checks how uncertain they are said to be."""

from collections.abc import Sequence

from teamsmith.dsl.checks.properties import one_value
from teamsmith.dsl.expressions.compiler import NOTHING, Compiler
from teamsmith.dsl.expressions.scope import Scope, Typed
from teamsmith.dsl.syntax.nodes import Application, Node, Number, Operation, Statement, range_ends
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.model.figures import Figure
from teamsmith.model.units import parse_unit, si_symbol
from teamsmith.model.values import Distribution

_FORMS = "Write a share such as 20 %, a range such as 1 m .. 3 m, or a distribution such as normal(2 m, 0.5 m)."


def check_figures(scope: Scope, constants: Sequence[Statement]) -> dict[str, Figure | str]:
    """Each constant, or else why it cannot be varied."""
    figures: dict[str, Figure | str] = {}
    for statement in constants:
        symbol = scope.symbols.get(statement.label)
        if symbol and symbol.value and statement.value:
            figure = figures[statement.label] = _figure(statement.label, symbol.value, statement.value)
            if clause := statement.clause("uncertain"):
                with scope.problems.caught():
                    if isinstance(figure, str):
                        raise MistakeError(clause.word.span, f"this cannot be uncertain, as {figure}")
                    doubt = _doubt(scope, one_value(clause), figure, symbol.value)
                    figures[figure.name] = figure.model_copy(update={"doubt": doubt})
    return figures


def _figure(name: str, typed: Typed, written: Node) -> Figure | str:
    value, unit = getattr(typed.expression, "value", None), si_symbol(typed.dimension)
    if typed.sort not in ("number", "random"):
        return f"it is {typed.description}"
    if not isinstance(value, float | Distribution):
        return "it depends on a parameter or a condition"
    law, own = value if isinstance(value, Distribution) else None, _first_unit(written)
    own = own if own and parse_unit(own).dimension == typed.dimension else unit
    return Figure(name=name, value=law.mean if law else value, unit=unit, written_unit=own, law=law)


def _first_unit(node: Node) -> str:
    if isinstance(node, Number):
        return node.unit.text if node.unit else ""
    inner = node.operands if isinstance(node, Operation) else node.arguments if isinstance(node, Application) else ()
    return next(filter(None, map(_first_unit, inner)), "")


def _doubt(scope: Scope, node: Node, figure: Figure, like: Typed) -> Distribution:
    checked = [Compiler(scope, NOTHING).check_single(each) for each in range_ends(node) or (node,)]
    low, *high = (getattr(each.expression, "value", None) for each in checked)
    if isinstance(node, Number) and _first_unit(node) == "%" and figure.written_unit != "%" and isinstance(low, float):
        low, high = figure.value - abs(figure.value) * low, [figure.value + abs(figure.value) * low]
    elif any(each.dimension != like.dimension for each in checked):
        raise MistakeError(
            node.span, f"this is {checked[0].description}, but '{figure.name}' is {like.description}", _FORMS
        )
    if isinstance(low, Distribution) and not high:
        return low
    if not (high and isinstance(low, float) and isinstance(high[0], float) and low < high[0]):
        hint = "Of a share, give a range such as 70 % .. 90 %." if figure.written_unit == "%" else _FORMS
        raise MistakeError(node.span, f"this does not say what '{figure.name}' may be", hint)
    return Distribution(law="uniform", first=low, second=high[0])
