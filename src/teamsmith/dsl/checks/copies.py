"""Checks a number of copies that follows from a parameter."""

from typing import NamedTuple

from teamsmith.dsl.expressions.compiler import SETTINGS, Compiler
from teamsmith.dsl.expressions.scope import Scope
from teamsmith.dsl.syntax.nodes import Node
from teamsmith.dsl.syntax.problems import MistakeError, Problems
from teamsmith.model.expressions import Expression, evaluate, references
from teamsmith.model.units import PLAIN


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
