"""Checks where elements are: positions, headings, walls and shapes."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from teamsmith.dsl.checks.properties import check_value, one_value, possible_values
from teamsmith.dsl.expressions.compiler import SETTINGS, Compiler
from teamsmith.dsl.expressions.names import find_symbol
from teamsmith.dsl.expressions.scope import Draft, Scope, Typed, of_kind
from teamsmith.dsl.syntax.nodes import Phrase, Statement, Word
from teamsmith.dsl.syntax.problems import AlreadyReportedError, MistakeError
from teamsmith.dsl.syntax.source import Span
from teamsmith.dsl.syntax.vocabulary import EXAMPLES, LINES, SETTABLE, a
from teamsmith.model.design import kind_of, name_order
from teamsmith.model.expressions import call
from teamsmith.model.properties import Property
from teamsmith.support.errors import counted

PLACE = Property("Position", "m", form="point")
HEADING = Property("Heading", "deg", least=-math.inf)


def check_placement(scope: Scope, statement: Statement, draft: Draft) -> None:
    """Add what the statement's clauses and value say to the draft's properties."""
    if any(_site_name(scope, clause) for clause in statement.clauses):
        scope.at_sites.append((draft, statement))
    else:
        _place(scope, statement, draft)


def place_at_sites(scope: Scope) -> None:
    """Those that name a site in place of a point. Robots that name one group get a site each, by their names."""
    turns = Counter[str]()
    for draft, statement in sorted(
        scope.at_sites, key=lambda each: (each[0].kind == "robot", name_order(each[0].name))
    ):
        with scope.problems.caught():
            named = {}
            for word in filter(None, (_site_name(scope, clause) for clause in statement.clauses)):
                places = _places(scope, word, may_be_many=draft.kind == "robot")
                if len(places) > 1 or draft.name != kind_of(draft.name):
                    turns[word.text] += 1
                if turns[word.text] > len(places):
                    message = (
                        f"{word.text} has {counted(len(places), 'place')}, and none is left for {kind_of(draft.name)}"
                    )
                    raise MistakeError(word.span, message, "Allow fewer robots, or start them 'in' a region.")
                named[word.span] = places[turns[word.text] - 1 if draft.kind == "robot" else 0]
            _place(scope, statement, draft, named)


def _site_name(scope: Scope, clause: Phrase) -> Word | None:
    node = clause.values[0] if clause.word.text in ("at", "from", "to") and len(clause.values) == 1 else None
    is_value = isinstance(node, Word) and getattr(scope.symbols.get(node.text), "kind", "") in SETTABLE
    return node if isinstance(node, Word) and not is_value else None


def _places(scope: Scope, word: Word, *, may_be_many: bool) -> list[Typed]:
    members = find_symbol(scope, word, word.text).members
    places = of_kind(members, "site") or of_kind(members, "charger") or of_kind(members, "supply")
    if not places or (places[1:] and not may_be_many):
        raise MistakeError(word.span, f"'{word.text}' is not a point or a site", "Write a point like this: (1, 2) m")
    if any("position" not in place.properties for place in places):
        if scope.problems.errors:
            raise AlreadyReportedError
        raise MistakeError(word.span, f"'{word.text}' is itself placed by a name", "Name the site that that stands at.")
    return [place.properties["position"] for place in places]


def _place(scope: Scope, statement: Statement, draft: Draft, named: Mapping[Span, Typed] = {}) -> None:
    points: list[Typed | None] = []
    for clause in statement.clauses:
        word = clause.word.text
        if word == "in":
            draft.spans["home"] = clause.values[0].span
            scope.unplaced.append((draft, clause))
            continue
        typed = None
        with scope.problems.caught():
            node = one_value(clause)
            typed = named.get(node.span) or check_value(scope, word, node, HEADING if word == "facing" else PLACE)
        if draft.kind in LINES:
            points.append(typed)
        elif typed:
            name = "heading" if word == "facing" else "home" if draft.kind == "robot" else "position"
            draft.properties[name], draft.spans[name] = typed, clause.values[0].span
    if points and all(points):
        draft.properties["outline"] = Typed((call("line", *(p.expression for p in points if p)),), "shape")
        for value, when in (
            possible_values(scope, draft.properties["outline"].expression, statement.span)
            if draft.kind != "wall"
            else ()
        ):
            if len(set(value.corners)) < 2:
                raise MistakeError(statement.span, f"this {draft.kind} has no length{when}", "Check its points.")
        if draft.kind == "door" and len(points) > 2:
            raise MistakeError(statement.span, "a door goes from one post to the other", "Give it two points.")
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
