"""Every valid design that is one change away from a given one."""

from collections.abc import Iterator
from itertools import product

from teamsmith.model.design import Design, place_of
from teamsmith.model.mission import Group, Range
from teamsmith.model.values import Scalar
from teamsmith.space.neighbours import Neighbours
from teamsmith.space.space import DesignSpace

_STEP = 0.1  # of a continuous parameter's range
_ALL_VALUES_UP_TO = 6


def single_changes(space: DesignSpace, design: Design) -> list[Design]:
    """A member that is added has its default parts, and a copy is like one that is there.

    Where a constraint forbids a change, the nearest valid design stands in for it, which may differ by more.
    """
    neighbours, mission = Neighbours(space), space.mission
    settle = neighbours.settle
    chosen = {"", design.algorithm or "", *design.selected}

    def family(member: str, wanted: set[str] | None) -> Iterator[str]:
        yield member
        for group in neighbours.groups_under[member]:
            for inner in group.defaults if wanted is None else wanted.intersection(group.members):
                yield from family(inner, wanted)

    found = [
        settle(chosen, design.parameters | {each.name: value}, None if each.continuous else (each.name, value))
        for each in mission.parameters
        for value in _other_values(each, design.parameters[each.name])
    ]
    for group in (each for each in mission.groups if each.gate in chosen):
        if group.members[0] not in space.encoding.choices_of:
            for gone, new in _moves(group, chosen):
                members = chosen.difference(family(gone, chosen) if gone else ()).union(
                    family(new, None) if new else ()
                )
                found.append(settle(members, design.parameters))
            continue
        makes = {frozenset(map(place_of, family(copy, chosen))): copy for copy in group.members if copy in chosen}
        found += [settle(chosen.difference(family(copy, chosen)), design.parameters) for copy in makes.values()]
        if spare := next((copy for copy in group.members if copy not in chosen), None):
            alike = [{spare + path.removeprefix(copy) for path in family(copy, chosen)} for copy in makes.values()]
            found += [settle(chosen | new, design.parameters) for new in alike or [set(family(spare, None))]]
    return [each for each in dict.fromkeys(found) if each and each != design]


def _moves(group: Group, chosen: set[str]) -> Iterator[tuple[str, str]]:
    """The member that goes and the one that comes, either of which may be none."""
    present = [member for member in group.members if member in chosen]
    absent = [member for member in group.members if member not in chosen]
    yield from product(present, absent)
    yield from ((member, "") for member in present if len(present) > group.minimum)
    yield from (("", member) for member in absent if len(present) < group.maximum)


def _other_values(parameter: Range, now: Scalar) -> list[Scalar]:
    if parameter.continuous:
        return [parameter.value_at(min(1.0, max(0.0, parameter.share_of(now) + step))) for step in (-_STEP, _STEP)]
    values = parameter.values
    if isinstance(now, float) and len(values) > _ALL_VALUES_UP_TO and now in values:
        values = values[max(0, values.index(now) - 1) : values.index(now) + 2]
    return [value for value in values if value != now]
