"""Checks a wind or a current, and objects that move."""

import math

from teamsmith.dsl.checks.properties import check_properties, check_value, one_value, possible_values
from teamsmith.dsl.expressions.compiler import SETTINGS, Compiler
from teamsmith.dsl.expressions.scope import Draft, Scope, Typed
from teamsmith.dsl.syntax.nodes import Node, Statement, Word
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.vocabulary import EXAMPLES, FLOWS, PROPERTIES, check_form
from teamsmith.model.expressions import COMPASS, Constant, Expression, call
from teamsmith.model.properties import Property
from teamsmith.model.units import ANGLE
from teamsmith.support.errors import suggest

_SPEED = Property("Speed", "m/s", most=1e3)
_ROUTE = ("route", "route (10, 0) m, (10, 5) m")
_NEEDS = {"route": ("speed", "speed 1 m/s"), "speed": _ROUTE, "loop": _ROUTE, "leeway": ("adrift", "adrift")}


def check_flow(scope: Scope, statement: Statement, draft: Draft) -> None:
    assert statement.value
    draft.properties, draft.spans = check_properties(scope, statement, PROPERTIES[draft.kind])
    for inner in statement.statements:
        check_form(inner, draft.kind)
    if len(statement.clauses) != 1:
        raise MistakeError(
            statement.span, f"a {draft.kind} has one direction", f"Write it like this: {EXAMPLES[draft.kind]}"
        )
    node, comes_from = one_value(statement.clauses[0]), Constant(value=statement.clauses[0].word.text == "from")
    try:
        course = call("course", _direction(scope, node), comes_from)
    except ValueError as error:
        raise MistakeError(node.span, str(error)) from None
    list(possible_values(scope, course, node.span))
    draft.properties["course"] = Typed((course,), "number", ANGLE)
    if speed := check_value(scope, draft.kind, statement.value, _SPEED):
        draft.properties["speed"] = speed
        gust = draft.properties["gust"].expression if "gust" in draft.properties else Constant(value=math.inf)
        for is_lower, when in possible_values(scope, call("<", gust, speed.expression), statement.span):
            if is_lower:
                raise MistakeError(draft.spans["gust"], f"a gust cannot be slower than its {draft.kind}{when}")


def check_motion(scope: Scope, thing: Draft) -> None:
    given = _given(thing)
    for name, (needed, example) in _NEEDS.items():
        if name in given and needed not in given:
            scope.problems.error(thing.spans[name], f"'{name}' needs '{needed}'", f"Add it, like this: {example}")
    if {"adrift", "route"} <= given:
        scope.problems.error(thing.spans["adrift"], "an object that is adrift cannot follow a route", "Remove one.")


def check_drift(scope: Scope) -> None:
    """Once all elements are known."""
    adrift = [thing for thing in scope.drafts_of("object") if "adrift" in _given(thing)]
    if adrift and not scope.problems.errors and not any(map(scope.drafts_of, FLOWS)):
        hint = f"Add one to the world, like this: {EXAMPLES['current']}"
        span = adrift[0].spans.get("adrift", adrift[0].span)
        scope.problems.error(span, "there is no wind or current to carry what is adrift", hint)


def _given(thing: Draft) -> set[str]:
    """A flag that is false and a leeway of 0 say nothing."""
    idle = (name for name, typed in thing.properties.items() if not getattr(typed.expression, "value", True))
    return {*thing.spans, *thing.properties}.difference(idle)


def _direction(scope: Scope, node: Node) -> Expression:
    """A point of the compass, even if a site has that name too."""
    is_value = isinstance(node, Word) and node.text in scope.symbols and scope.symbols[node.text].value
    if isinstance(node, Word) and not is_value:
        if node.text not in COMPASS:
            raise MistakeError(node.span, f"'{node.text}' is not a point of the compass", suggest(node.text, COMPASS))
        return Constant(value=node.text)
    typed = Compiler(scope, SETTINGS).check_single(node)
    if typed.sort != "text" and (typed.sort, typed.dimension) != ("number", ANGLE):
        message = f"a direction is a point of the compass or a bearing, but this is {typed.description}"
        raise MistakeError(node.span, message, "Write west, or 270 deg.")
    return typed.expression
