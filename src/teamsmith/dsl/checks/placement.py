"""Checks where elements are: positions, headings, walls and shapes."""

import math

from teamsmith.dsl.checks.properties import check_value, one_value, possible_values
from teamsmith.dsl.expressions.compiler import SETTINGS, Compiler
from teamsmith.dsl.expressions.scope import Draft, Scope, Typed
from teamsmith.dsl.syntax.nodes import Phrase, Statement
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.vocabulary import EXAMPLES, a
from teamsmith.model.expressions import call
from teamsmith.model.properties import Property

PLACE = Property("Position", "m", form="point")
HEADING = Property("Heading", "deg", least=-math.inf)


def check_placement(scope: Scope, statement: Statement, draft: Draft) -> None:
    """Add what the statement's clauses and value say to the draft's properties."""
    points: list[Typed | None] = []
    for clause in statement.clauses:
        if clause.word.text == "in":
            draft.spans["home"] = clause.values[0].span
            scope.unplaced.append((draft, clause))
            continue
        typed = _clause_value(scope, clause)
        if draft.kind == "wall":
            points.append(typed)
        elif typed:
            name = "heading" if clause.word.text == "facing" else "home" if draft.kind == "robot" else "position"
            draft.properties[name], draft.spans[name] = typed, clause.values[0].span
    if points and all(points):
        draft.properties["outline"] = Typed((call("polygon", *(p.expression for p in points if p)),), "shape")
    if statement.value and (shape := Compiler(scope, SETTINGS).single(statement.value)):
        with scope.problems.caught():
            if shape.sort != "shape":
                message = f"{a(draft.kind)} is a rectangle, circle or polygon, but this is {shape.description}"
                raise MistakeError(statement.value.span, message, f"Write it like this: {EXAMPLES[draft.kind]}")
            for value, when in possible_values(scope, shape.expression, statement.value.span):
                if not value.area > 0:
                    raise MistakeError(statement.value.span, f"this shape has no area{when}", "Check its corners.")
            draft.properties["shape"] = shape


def _clause_value(scope: Scope, clause: Phrase) -> Typed | None:
    with scope.problems.caught():
        word = clause.word.text
        return check_value(scope, word, one_value(clause), HEADING if word == "facing" else PLACE)
    return None
