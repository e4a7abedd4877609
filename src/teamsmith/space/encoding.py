"""Writes a mission's choices and rules as a binary decision diagram."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from itertools import pairwise, product
from math import prod
from operator import add, and_
from typing import Any, TypeAlias

from oxidd.bdd import BDDFunction, BDDManager
from oxidd.util import DDMemoryError

from teamsmith.model import limits
from teamsmith.model.expressions import AGGREGATES, Constant, Expression, Reference, apply, nearly_equal, references
from teamsmith.model.mission import Group, Mission
from teamsmith.space.decisions import Decision, decisions_in_order
from teamsmith.support.errors import InputError

# By default each diagram reserves 1 GB of stack, which counts against a cluster's memory limit.
os.environ.setdefault("OXIDD_STACK_SIZE", str(64 << 20))

_BATCH_NODES = 200

# Each value that an expression can have, with the designs in which it has it.
Outcomes: TypeAlias = dict[Any, BDDFunction]


class TooIntricateError(InputError):
    def __init__(self) -> None:
        super().__init__(f"the choices are too entangled to count within {2 * limits.DIAGRAM_NODES:,} decision nodes")


class Encoding:
    """`valid` holds the valid designs. If there are none, `impossible` is the constraint that ended them.

    It leaves out continuous parameters, and the `deferred` constraints, which must be tested design by design.
    """

    def __init__(self, mission: Mission) -> None:
        self.mission = mission
        self.stepped = [each for each in mission.parameters if not each.continuous]
        self.continuous = [each for each in mission.parameters if each.continuous]
        self.decisions = decisions_in_order(mission)
        self.level = {decision: level for level, decision in enumerate(self.decisions)}
        cache = 1 << (20 if len(mission.constraints) > 16 else 16)  # a large one takes time to set up
        self._manager = BDDManager(2 * limits.DIAGRAM_NODES, cache, 1)
        self._manager.add_vars(len(self.decisions))
        self.always, self.never = self._manager.true(), self._manager.false()
        self.impossible: int | None = None
        self.deferred: set[int] = set()
        self._work = 0
        self.structure = self.valid = self._structure()
        # From the bottom up, a rule leaves the nodes of those before it alone, which is several times faster.
        numbered = list(enumerate(mission.constraints))
        self._constrain(sorted(numbered, key=lambda item: -self._top_level(item[1])), _BATCH_NODES)
        if self.impossible is not None:  # the blame goes by the order of writing
            self._constrain(numbered, 0)

    def taken(self, decision: Decision) -> BDDFunction:
        return self._manager.var(self.level[decision]) if decision else self.always

    def with_all(self, decisions: Iterable[Decision]) -> BDDFunction:
        return reduce(lambda designs, decision: designs & self.taken(decision), decisions, self.valid)

    def between(self, minimum: int, maximum: int, flags: Sequence[BDDFunction]) -> BDDFunction:
        """The designs in which that many of the flags hold."""
        top = maximum + 1 if maximum < len(flags) else minimum  # counting past this changes nothing
        if top * len(flags) > limits.DIAGRAM_NODES:
            raise TooIntricateError
        given_count = [self.always if minimum <= count <= maximum else self.never for count in range(top + 1)]
        for flag in reversed(flags):
            given_count = [flag.ite(given_count[min(count + 1, top)], given_count[count]) for count in range(top + 1)]
        return given_count[0]

    def allowed_by(self, constraint: Expression) -> BDDFunction:
        self._work = 0
        outcomes = self._outcomes(constraint)
        # A rule about something absent has nothing to forbid.
        return outcomes.get(True, self.never) | outcomes.get(None, self.never)

    @cached_property
    def choices_of(self) -> dict[str, list[str]]:
        """For each copy of a robot, the choices among itself and its parts, in the order of the levels."""
        found: dict[str, list[str]] = {copy: [] for fleet in self.mission.fleets for copy in fleet.copies}
        for element in self.mission.elements:
            if element.is_choice and (robot := element.owner or element.path) in found:
                found[robot].append(element.path)
        return found

    def _structure(self) -> BDDFunction:
        try:
            rules: dict[Decision, BDDFunction] = {}  # by the first decision that each is about
            for group in self.mission.groups:
                rules[group.members[0]] = self._group_rule(group)
            for each in self.stepped:
                rules[each.name, each.values[0]] = self.between(1, 1, [self.taken((each.name, v)) for v in each.values])
            orders = []
            for copies in (fleet.copies for fleet in self.mission.fleets if self.choices_of[fleet.copies[0]]):
                for first, second in pairwise(map(self.choices_of.__getitem__, copies)):
                    own = (
                        rules[path]
                        for path in reversed(first + second)
                        if path in rules and path not in self.choices_of
                    )
                    orders.append((first[0], self._in_order(first, second, reduce(and_, own, self.always))))
            # From the bottom up, each step only adds nodes above those that exist.
            ordered = sorted((*rules.items(), *orders), key=lambda rule: -self.level[rule[0]])
            return reduce(and_, (rule for _, rule in ordered), self.always)
        except DDMemoryError:
            raise TooIntricateError from None

    def _group_rule(self, group: Group) -> BDDFunction:
        flags = [self.taken(member) for member in group.members]
        if group.members[0] in self.choices_of:  # copies are in order, so one of them tells that there are enough
            enough = flags[group.minimum - 1] if group.minimum else self.always
        else:
            enough = self.between(group.minimum, group.maximum, flags)
        return self.taken(group.gate).ite(enough, self.between(0, 0, flags))

    def _in_order(self, first: Sequence[str], second: Sequence[str], sound: BDDFunction) -> BDDFunction:
        """Of all the orders of the same copies, this keeps the one in which each comes no later than the next."""
        earlier, same = self.never, sound
        for mine, theirs in zip(map(self.taken, first), map(self.taken, second), strict=True):
            earlier |= same & mine & ~theirs
            same &= mine.equiv(theirs)
        return earlier | same

    def _top_level(self, constraint: Expression) -> int:
        """Parameters count as coming after all members."""
        last = len(self.decisions)
        return min((self.level.get(reference.name, last) for reference in references(constraint)), default=last)

    def _constrain(self, constraints: Sequence[tuple[int, Expression]], batch_nodes: int) -> None:
        """Each change to `valid` builds all of it above the rule anew, so small rules go in together."""
        self.valid, self.impossible = self.structure, None
        batch, applied = self.always, 0
        try:
            for count, (index, constraint) in enumerate(constraints, 1):
                try:
                    batch &= self.always if index in self.deferred else self.allowed_by(constraint)
                except TooIntricateError:
                    self.deferred.add(index)
                if count == len(constraints) or batch.node_count() > batch_nodes:
                    self.valid, batch, applied = self.valid & batch, self.always, count
                    if not self.valid.satisfiable():
                        self.impossible = index
                        return
        except DDMemoryError:
            self.deferred.update(index for index, _ in constraints[applied:])
            del batch
            self._manager.gc()

    def _outcomes(self, expression: Expression) -> Outcomes:
        if isinstance(expression, Constant):
            return {expression.value: self.always}
        if isinstance(expression, Reference):
            if expression.source == "chosen":
                return {True: self.taken(expression.name), False: ~self.taken(expression.name)}
            values = next((each.values for each in self.stepped if each.name == expression.name), None)
            if values is None:
                raise TooIntricateError  # it is continuous
            return {value: self.taken((expression.name, value)) for value in values}
        if expression.function == "count":
            return self._count(expression.arguments)
        function, parts = expression.function, [self._outcomes(argument) for argument in expression.arguments]
        if function == "==" and all(isinstance(each, float | int) and each == each for part in parts for each in part):
            return self._equality(*parts)
        if function == "when":
            return self._combine(lambda present, value: value if present else None, *parts)
        if function == "mean":
            present = [self._combine(lambda value: value is not None, part) for part in parts]
            total, count = self._aggregate("sum", parts), self._aggregate("count", present)
            return self._combine(lambda a, b: a / b if b else None, total, count)
        if function in AGGREGATES:
            return self._aggregate(function, parts)
        return self._combine(lambda *values: apply(function, values), *parts)

    def _count(self, flags: Sequence[Expression]) -> Outcomes:
        """Copies are in order, so the last that is there tells their number."""
        others, parts = list(flags), []
        for fleet in self.mission.fleets:
            copies = {Reference(source="chosen", name=copy) for copy in fleet.copies}
            rest = [each for each in others if not (isinstance(each, Reference) and each in copies)]
            if len(others) - len(rest) == len(copies) == len(copies.intersection(others)):
                others, counts, none_further = rest, {}, self.always
                for count, copy in reversed(list(enumerate(map(self.taken, fleet.copies), 1))):
                    counts[count], none_further = copy & none_further, ~copy & none_further
                parts.append(counts | {0: none_further})
        parts += [self._aggregate("count", list(map(self._outcomes, others)))] if others or not parts else []
        return reduce(lambda total, part: self._combine(add, part, total), reversed(parts))

    def _equality(self, left: Outcomes, right: Outcomes) -> Outcomes:
        """Without trying every pair of values."""
        values, equal = sorted(right), self.never
        for value in sorted(left, reverse=True):
            place = bisect_left(values, value)
            for other in (each for each in values[max(0, place - 1) : place + 1] if nearly_equal(value, each)):
                equal |= left[value] & right[other]
        return {True: equal, False: ~equal}

    def _aggregate(self, function: str, parts: Sequence[Outcomes]) -> Outcomes:
        def include(value: Any, rest: Any) -> Any:
            return rest + bool(value) if function == "count" else apply(function, (value, rest))

        result: Outcomes = {apply(function, ()): self.always}
        for part in reversed(parts):
            result = self._combine(include, part, result)
        return result

    def _combine(self, operation: Callable[..., Any], *parts: Outcomes) -> Outcomes:
        self._work += prod(len(part) for part in parts)
        if self._work > limits.CONSTRAINT_TOTALS:
            raise TooIntricateError
        result: Outcomes = {}
        for case in product(*(part.items() for part in parts)):
            designs = reduce(lambda so_far, item: so_far & item[1], case, self.always)
            if designs.satisfiable():
                value = operation(*(value for value, _ in case))
                value = float(f"{value:.12g}") if isinstance(value, float) else value  # equal sums must meet
                result[value] = result[value] | designs if value in result else designs
        return result
