"""Refuses a total that decides between designs while a price, a mass or a property of the user's own is left out."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from teamsmith.dsl.expressions.names import TOTALS
from teamsmith.dsl.expressions.scope import Draft, Reading, Scope
from teamsmith.dsl.syntax.nodes import Application, Brackets, Node, Operation, Statement, Word
from teamsmith.dsl.syntax.source import Span
from teamsmith.dsl.syntax.vocabulary import PROPERTIES
from teamsmith.model.design import place_of
from teamsmith.model.mission import SETTLED_TYPES
from teamsmith.model.units import si_symbol
from teamsmith.support.errors import closest

_WHOLES = ("robot", "computer", "charger", "supply")  # which are bought as one
_MEMBERS = (*_WHOLES, "site", "object")
_LIKENESS = 0.8  # of a name to one that it may misspell
_MOST_GAPS_TOLD = 5


def check_omitted_values(scope: Scope, deciding: Iterable[Statement], types: Iterable[Statement]) -> None:
    """`deciding` are the constraints, requirements and objectives, and the metrics that these read."""
    decisive = {word.span for statement in deciding for word in _words(statement.value)}
    read = {reading.field for reading in scope.readings.values()}
    type_of = {inner.span: each.label for each in types for inner in _nested(each) if inner.kind == "property"}
    firsts: dict[tuple[str, ...], Span] = {}
    for span in sorted(scope.readings, key=lambda span: span not in decisive):
        field, members = scope.readings[span]
        firsts.setdefault((field, *(member.path for member in members)), span)
    for span in firsts.values():
        reading = scope.readings[span]
        drafts = {draft.path: draft for member in reading.members for draft in member.family}
        if any(_has_number(draft, reading.field) for draft in drafts.values()):
            misspelt = _refuse_misspellings(scope, reading.field, drafts.values(), read, type_of)
            if span in decisive:
                _refuse_gaps(scope, span, drafts, misspelt)
        elif span in decisive and reading.field in TOTALS:
            noun, zero = ("price", "cost 0") if reading.field == "cost" else ("mass", "mass 0 kg")
            for draft in without_a_value(scope, reading):
                message = f"{_name(draft)} has no {noun}, so it would count as 0 in {_formula(span, draft)}"
                scope.problems.error(draft.span, message, f"Give it a {reading.field}. If 0 is meant, write: {zero}")


def without_a_value(scope: Scope, reading: Reading) -> list[Draft]:
    """What would get into a design for no cost, or with no mass. An owner's figure includes parts without one."""
    field, members = reading.field, reading.members
    drafts = [draft for member in members for draft in member.family] if members else scope.drafts
    stating = {draft.kind for draft in drafts if field in draft.spans}
    compared = {member.path for member in members} if stating else set()

    def states(draft: Draft) -> bool:
        return field in draft.spans and _takes(draft, field)

    def comes_with(part: Draft, whole: Draft) -> bool:
        """It, or else a rival of it."""
        group = scope.groups.get(part.gate)
        return part.gate == whole.gate or bool(group and group.minimum and group.gate == whole.gate)

    def is_lacking(draft: Draft) -> bool:
        owners = list(_ancestors(scope, draft))
        if draft.kind in _WHOLES:
            parts = (each for each in draft.family if comes_with(each, draft))
            is_bundled = any(states(each) and each.gate == draft.gate for each in owners)
            is_itemised = draft.kind not in stating and any(map(states, parts))
            is_singled_out = bool(members) and (draft.kind in stating or not any(map(states, draft.family)))
            return bool(draft.gate or is_singled_out) and not is_bundled and not is_itemised
        if not draft.gate or any(map(states, owners)):
            return draft.path in compared and not any(map(states, draft.family))
        if draft.kind == "option":  # what it holds answers for itself, and a bare one may be only a switch
            return not draft.children and draft.gate == draft.path and "option" in stating
        chosen, owner = (scope.symbols[path].members[0] for path in (draft.gate, draft.owner or draft.path))
        return owner.gate != draft.gate and not any(map(states, chosen.family))

    lacking = [draft for draft in drafts if _takes(draft, field) and not states(draft) and is_lacking(draft)]
    owners = {draft.path for draft in lacking}  # an owner's figure would do for its parts
    return [draft for draft in lacking if draft.owner not in owners]


def _refuse_misspellings(
    scope: Scope, field: str, drafts: Collection[Draft], read: set[str], type_of: Mapping[Span, str]
) -> set[str]:
    """Gives the paths of those that have one, and of their owners."""
    unread = {name for draft in drafts for name in draft.own_properties} - read
    alike = {name for name in unread if closest(field, [name], cutoff=_LIKENESS)}
    misspelt = set()
    for draft in drafts:
        for name in sorted(alike & draft.own_properties.keys()):
            # Written beside the property, it is another one. Written over a type's, it was meant to override that.
            inherited, span = type_of.get(draft.spans.get(field, draft.span)), draft.spans.get(name, draft.span)
            if field not in draft.own_properties or inherited not in (None, type_of.get(span)):
                message = f"{_name(draft)} has '{name}', which no formula reads, and no '{field}' of its own"
                hint = f"Did you mean '{field}'? If it is another property, give it a name that is less alike."
                scope.problems.error(span, message, hint)
                misspelt |= {draft.path, draft.owner}
    return misspelt


def _refuse_gaps(scope: Scope, span: Span, drafts: Mapping[str, Draft], told: set[str]) -> None:
    """Members that have the property nowhere, and rivals of a part that has it, unless their owner has it too."""
    field, members = scope.readings[span]
    stating = {path: draft.own_properties[field] for path, draft in drafts.items() if _has_number(draft, field)}

    def has(draft: Draft) -> bool:
        return any(each.path in stating or field in each.properties for each in draft.family)

    lacking: list[Draft] = []
    for member in (member for member in members if member.path not in stating):
        wholes = [draft for draft in member.family if draft.kind in _MEMBERS] or [member]
        lacking += (draft for draft in wholes if draft.kind in SETTLED_TYPES and not has(draft))
    parts = [each for each in drafts.values() if each.path in scope.groups and each.kind not in _MEMBERS]
    rivalled = {(scope.groups[part.path].members[0], part.kind) for part in parts if has(part)}
    parts = [part for part in parts if part.owner and part.owner not in stating and not has(part)]
    lacking += (part for part in parts if (scope.groups[part.path].members[0], part.kind) in rivalled)
    zero = f"0 {si_symbol(next(iter(stating.values())).dimension)}".strip()
    for draft in [draft for draft in lacking if draft.path not in told][:_MOST_GAPS_TOLD]:
        message = f"{_name(draft)} has no number for '{field}', so it would be left out of {_formula(span, draft)}"
        how = "put 0 in its cell" if draft.span.text.startswith('"') else f"write: property {field} = {zero}"
        scope.problems.error(draft.span, message, f"Give it one. If 0 is meant, {how}")


def _words(node: Node | None) -> Iterator[Word]:
    match node:
        case Word():
            yield node
        case Operation(operands=inner) | Application(arguments=inner) | Brackets(items=inner):
            yield from (word for each in inner for word in _words(each))


def _has_number(draft: Draft, name: str) -> bool:
    typed = draft.own_properties.get(name)
    return typed is not None and typed.sort == "number" and draft.kind in SETTLED_TYPES


def _takes(draft: Draft, name: str) -> bool:
    return name in PROPERTIES.get(draft.kind, ())


def _ancestors(scope: Scope, draft: Draft) -> Iterator[Draft]:
    while draft.parent:
        yield (draft := scope.symbols[draft.parent].members[0])


def _nested(statement: Statement) -> Iterator[Statement]:
    for inner in statement.statements:
        yield inner
        yield from _nested(inner)


def _name(draft: Draft) -> str:
    """The same for every robot that has it from one line, so that it is told once."""
    return place_of(draft.name) if draft.kind in _MEMBERS else f"the {draft.kind} '{draft.name}'"


def _formula(span: Span, draft: Draft) -> str:
    return f"'{span.text}' on {span.place_seen_from(draft.span)}"
