"""Checks where elements are: positions, headings, walls and shapes."""

import math
from dataclasses import replace

from teamsmith.dsl.checks.properties import check_value, one_value, possible_values
from teamsmith.dsl.expressions.compiler import SETTINGS, Compiler
from teamsmith.dsl.expressions.scope import Draft, Scope, Typed
from teamsmith.dsl.syntax.nodes import Statement
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.vocabulary import EXAMPLES, LINES, a
from teamsmith.model.expressions import call
from teamsmith.model.properties import Property

PLACE = Property("Position", "m", form="point")
HEADING = Property("Heading", "deg", least=-math.inf)


def check_placement(scope: Scope, statement: Statement, draft: Draft) -> None:
    """Add what the statement's clauses and value say to the draft's properties."""
    points: list[Typed | None] = []
    for clause in statement.clauses:
        word = clause.word.text
        if word == "in":
            draft.spans["home"] = clause.values[0].span
            scope.unplaced.append((draft, clause))
            continue
        typed = None
        with scope.problems.caught():
            typed = check_value(scope, word, one_value(clause), HEADING if word == "facing" else PLACE)
        if draft.kind in LINES:
            points.append(typed)
        elif typed:
            name = "heading" if word == "facing" else "home" if draft.kind == "robot" else "position"
            draft.properties[name], draft.spans[name] = typed, clause.values[0].span
    if points and all(points):
        draft.properties["outline"] = Typed((call("line", *(p.expression for p in points if p)),), "shape")
        for value, when in (
            possible_values(scope, draft.properties["outline"].expression, statement.span)
            if draft.kind == "lane"
            else ()
        ):
            if len(set(value.corners)) < 2:
                raise MistakeError(statement.span, f"this lane has no length{when}", "Check its points.")
    if statement.value:
        with scope.problems.caught():
            rule = f"{a(draft.kind)} is a rectangle, circle or polygon"
            shape = Compiler(scope, SETTINGS).check_sort(statement.value, ["shape"], rule, EXAMPLES[draft.kind])
            for value, when in possible_values(scope, shape.expression, statement.value.span):
                if not value.area > 0:
                    raise MistakeError(statement.value.span, f"this shape has no area{when}", "Check its corners.")
            if draft.kind == "obstacle":
                shape = replace(shape, expressions=(call("solid", shape.expression),))
            draft.properties["shape"] = shape
