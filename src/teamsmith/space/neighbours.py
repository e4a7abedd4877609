"""Valid designs that differ from a given one by a few changes."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import compress, product

from teamsmith.model.design import Design, kind_of, place_of
from teamsmith.model.mission import Group, Range
from teamsmith.model.values import Scalar
from teamsmith.space.decisions import Decision
from teamsmith.space.space import DesignSpace

_STEP = 0.1  # of a continuous parameter's range
_ALL_VALUES_UP_TO = 6


class Neighbours:
    def __init__(self, space: DesignSpace) -> None:
        self._space = space
        mission = space.mission
        self._parameters = [each for each in mission.parameters if len(each.values) > 1]
        self._copy_choices = space.encoding.choices_of
        self._groups_under: dict[str, list[Group]] = defaultdict(list)
        # The same group in each robot that has one like it.
        self._alike: dict[tuple[str, ...], list[Group]] = defaultdict(list)
        # Only one for all the copies of a robot, so that many copies do not crowd out the rest.
        self._groups: list[Group] = []
        for group in mission.groups:
            self._groups_under[group.gate].append(group)
            if group.minimum < len(group.members) and group.maximum > 0:
                self._alike[_parts(group)].append(group)
                owner = mission.by_path[group.members[0]].owner
                if owner not in self._copy_choices or owner.endswith("[1]"):
                    self._groups.append(group)
        self._fleets = [group for group in self._groups if group.members[0] in self._copy_choices]

    def near(self, design: Design, rng: random.Random, changes: int = 1) -> Design | None:
        """None if the changes that were drawn lead to no other valid design."""
        chosen, values = {"", design.algorithm or "", *design.selected}, dict(design.parameters)
        changed: Decision | None = None
        for _ in range(changes):
            options: list[Group | Range] = [*(each for each in self._groups if each.gate in chosen), *self._parameters]
            if not options:
                return None
            subject = rng.choice(options)
            changed = (
                self._vary(subject, values, rng) if isinstance(subject, Range) else self._change(subject, chosen, rng)
            )
        found = self.settle(chosen, values)
        if found == design and changed:  # a constraint undid the change, so let the other side give way
            found = self.settle(chosen, values, changed)
        return None if found == design else found

    def crossed(self, design: Design, other: Design, rng: random.Random) -> Design | None:
        """The first design with some of its groups and parameters taken from the other."""
        chosen, theirs = {"", design.algorithm or "", *design.selected}, {"", other.algorithm or "", *other.selected}
        share = rng.uniform(0.1, 0.5)
        for group in self._groups:
            if group.gate in chosen and group.gate in theirs and rng.random() < share:
                owner = self._space.mission.by_path[group.members[0]].owner
                for each in self._copies_of(group, chosen) if owner in self._copy_choices else [group]:
                    self._make_like(each, each if each.gate in theirs else group, chosen, theirs, rng)
        values = {name: (other if rng.random() < share else design).parameters[name] for name in design.parameters}
        return self.settle(chosen, values)

    def thinned(self, design: Design, rng: random.Random) -> Design | None:
        """With one copy fewer, if it has one to spare."""
        chosen = {"", design.algorithm or "", *design.selected}
        fleets = [[copy for copy in group.members if copy in chosen] for group in self._fleets]
        spare = [
            copy for group, own in zip(self._fleets, fleets, strict=True) if len(own) > group.minimum for copy in own
        ]
        if not spare:
            return None
        self._drop(rng.choice(spare), chosen)
        return self.settle(chosen, design.parameters)

    def with_like_copies(self, design: Design, rng: random.Random) -> Design | None:
        """The same numbers of copies, each robot's all made like one of them."""
        chosen = {"", design.algorithm or "", *design.selected}
        for fleet in self._space.mission.fleets:
            present = [copy for copy in fleet.copies if self._space.mission.by_path[copy].gate in chosen]
            make = [path in chosen for path in self._copy_choices[rng.choice(present or fleet.copies)]]
            for row in map(self._copy_choices.__getitem__, present):
                chosen = chosen.difference(row).union(compress(row, make))
        return self.settle(chosen, design.parameters)

    def settle(
        self, chosen: set[str], values: Mapping[str, Scalar], insisting: Decision | None = None
    ) -> Design | None:
        """The nearest valid design, whatever the order of the copies."""
        for fleet in self._space.mission.fleets:
            rows = [self._copy_choices[copy] for copy in fleet.copies]
            makes = sorted(([path in chosen for path in row] for row in rows), reverse=True)
            chosen = chosen.difference(*rows)
            chosen.update(*map(compress, rows, makes))
        return self._space.nearest(chosen, values, insisting)

    def family(self, member: str, within: set[str] | None) -> list[str]:
        """It and its parts: those among `within`, or else the default ones."""
        family = [member]
        for holder in family:
            for group in self._groups_under[holder]:
                family += group.defaults if within is None else within.intersection(group.members)
        return family

    def _vary(self, parameter: Range, values: dict[str, Scalar], rng: random.Random) -> Decision | None:
        now = values[parameter.name]
        if parameter.continuous:
            share = parameter.share_of(now) + rng.gauss(0, 10 ** rng.uniform(-2, -0.3))
            values[parameter.name] = parameter.value_at(min(1.0, max(0.0, share)))
            return None
        others = [(index, value) for index, value in enumerate(parameter.values) if value != now]
        here = parameter.values.index(now)
        weights = [1 / abs(index - here) if isinstance(now, float) else 1 for index, _ in others]
        values[parameter.name] = rng.choices(others, weights)[0][1]
        return parameter.name, values[parameter.name]

    def _change(self, group: Group, chosen: set[str], rng: random.Random) -> str | None:
        if group.members[0] in self._copy_choices:
            self._resize(group, chosen, rng)
            return None
        is_copy = self._space.mission.by_path[group.members[0]].owner in self._copy_choices
        twins = (
            self._copies_of(group, chosen) if is_copy else [g for g in self._alike[_parts(group)] if g.gate in chosen]
        )
        group = rng.choice(twins) if is_copy else group
        changed = self._change_one(group, chosen, rng)
        if len(twins) > 1 and rng.random() < (0.6 if is_copy else 0.2):  # what helps one robot may help its like
            for twin in rng.sample(twins, rng.choice((len(twins), rng.randint(1, len(twins))))):
                self._make_like(twin, group, chosen, chosen, rng)
        return None if is_copy else changed

    def _copies_of(self, group: Group, chosen: set[str]) -> list[Group]:
        """The same group in each copy of its robot that is there."""
        kind = kind_of(group.members[0])
        return [each for each in self._alike[_parts(group)] if each.gate in chosen and kind_of(each.members[0]) == kind]

    def _change_one(self, group: Group, chosen: set[str], rng: random.Random) -> str:
        present = [member for member in group.members if member in chosen]
        absent = [member for member in group.members if member not in chosen]
        moves = {(1, 1): present and absent, (1, 0): len(present) < group.maximum, (0, 1): len(present) > group.minimum}
        add, remove = rng.choice([move for move, is_possible in moves.items() if is_possible])
        if remove:
            self._drop(changed := rng.choice(present), chosen)
        if add:
            self._take(changed := rng.choice(absent), chosen, rng)
        return changed

    def _resize(self, fleet: Group, chosen: set[str], rng: random.Random) -> None:
        present = [copy for copy in fleet.members if copy in chosen]
        room_up, room_down = fleet.maximum - len(present), len(present) - fleet.minimum
        grows = rng.random() < 0.5 if room_up and room_down else bool(room_up)
        room = room_up if grows else room_down
        count = rng.choices(range(1, room + 1), [step**-1.7 for step in range(1, room + 1)])[0]
        if not grows:
            for copy in rng.sample(present, count):
                self._drop(copy, chosen)
            return
        for copy in [each for each in fleet.members if each not in chosen][:count]:
            if present and rng.random() < 0.85:
                pairs = zip(self._copy_choices[copy], self._copy_choices[rng.choice(present)], strict=True)
                chosen.update([mine for mine, theirs in pairs if theirs in chosen])
            else:
                self._take(copy, chosen, rng)
                present.append(copy)

    def _make_like(self, group: Group, model: Group, chosen: set[str], source: set[str], rng: random.Random) -> None:
        """As `model` is in `source`. The same member comes with the parts that it has there, another with any."""
        for mine, theirs in zip(group.members, model.members, strict=True):
            if theirs not in source:
                self._drop(mine, chosen)
            elif mine not in chosen and mine == theirs:
                chosen.update(self.family(mine, source))
            elif mine not in chosen:
                self._take(mine, chosen, rng)

    def _take(self, member: str, chosen: set[str], rng: random.Random) -> None:
        chosen.add(member)
        for group in self._groups_under[member]:
            for inner in rng.sample(group.members, rng.randint(group.minimum, group.maximum)):
                self._take(inner, chosen, rng)

    def _drop(self, member: str, chosen: set[str]) -> None:
        if member in chosen:
            chosen.difference_update(self.family(member, chosen))


def single_changes(space: DesignSpace, design: Design) -> list[Design]:
    """Every valid design that is one change away.

    A member that is added has its default parts, and a copy is like one that is there.
    Where a constraint forbids a change, the nearest valid design stands in for it, which may differ by more.
    """
    neighbours, mission = Neighbours(space), space.mission
    settle, family = neighbours.settle, neighbours.family
    chosen = {"", design.algorithm or "", *design.selected}
    found = [
        settle(chosen, design.parameters | {each.name: value}, None if each.continuous else (each.name, value))
        for each in mission.parameters
        for value in _other_values(each, design.parameters[each.name])
    ]
    for group in (each for each in mission.groups if each.gate in chosen):
        if group.members[0] not in space.encoding.choices_of:
            for gone, new in _moves(group, chosen):
                kept = chosen.difference(family(gone, chosen) if gone else ())
                found.append(settle(kept.union(family(new, None) if new else ()), design.parameters))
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


def _parts(group: Group) -> tuple[str, ...]:
    """What a group has in common with the same group in another robot."""
    return (
        f"{group.minimum}..{group.maximum}",
        *(member.partition(".")[2] or f".{member}" for member in group.members),
    )
