"""The valid designs of a mission, narrowed to those with the members that the user picked."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Context
from functools import cached_property, reduce
from itertools import islice
from operator import and_, or_

from oxidd.bdd import BDDFunction

from teamsmith.model import limits
from teamsmith.model.design import Design, only_design
from teamsmith.model.expressions import as_function
from teamsmith.model.randomness import stream
from teamsmith.model.resolve import Choices
from teamsmith.model.values import Scalar
from teamsmith.space.decisions import Decision
from teamsmith.space.diagram import CountedDiagram, Strata
from teamsmith.space.encoding import Encoding
from teamsmith.support.errors import InputError, suggest

_ENOUGH_HITS = 1_000  # for an estimate within about 6 %


class DesignSpace:
    """Counts leave continuous parameters out of account. Unless `exact`, they are estimates from a sample."""

    def __init__(self, encoding: Encoding, picks: Sequence[str] = ()) -> None:
        self.mission = encoding.mission
        self.encoding = encoding
        self.exact = not encoding.deferred
        self.continuous = encoding.continuous
        self._algorithms = {element.path: element for element in self.mission.of_kind("algorithm")}
        self._fixed_algorithm = next((path for path, each in self._algorithms.items() if not each.is_choice), None)
        self._deferred = [as_function(self.mission.constraints[index]) for index in sorted(encoding.deferred)]
        self.picked, self.rivals, self.picked_for_copies = self._read_picks(picks)
        self._valid = self._with(picks)
        if not self._valid.satisfiable():
            clash = next(n for n in range(len(picks) + 1) if not self._with(picks[:n]).satisfiable())
            others = f" together with {', '.join(picks[: clash - 1])}" if clash > 1 else ""
            raise InputError(f"no valid design has {picks[clash - 1]}{others}")
        self.most: int = self._valid.sat_count(len(encoding.decisions))  # before the deferred constraints
        self.draws = min(limits.ESTIMATE_SAMPLES, limits.ESTIMATE_CHOICES // max(1, len(encoding.decisions)))

    @cached_property
    def size(self) -> int:
        return self._estimate(self.most)

    @cached_property
    def configurations(self) -> int:
        """The number of designs if the algorithm is left out of account."""
        flags = [self.encoding.taken(path) for path, algorithm in self._algorithms.items() if algorithm.is_choice]
        without = self._valid.exists(reduce(lambda cube, flag: cube & flag, flags, self.encoding.always))
        return self._estimate(without.sat_count(len(self.encoding.decisions)) >> len(flags))

    def __iter__(self) -> Iterator[Design]:
        if self.continuous:
            name = self.continuous[0].name
            raise InputError(f"'{name}' is continuous, so the designs cannot be listed. Give it a step, or --set it.")
        return self._passing(self._design(self._diagram.solution(index), {}) for index in range(self.most))

    def __contains__(self, design: Design) -> bool:
        values = {each.name: design.parameters.get(each.name) for each in self.continuous}
        if not all(each.allows(values[each.name]) for each in self.continuous):
            return False
        return self.nearest({design.algorithm or "", *design.selected}, design.parameters) == design

    def agrees_with(self, design: Design) -> bool:
        """Whether a design that is valid in the whole model has what was picked and set."""
        has_values = all(each.allows(design.parameters.get(each.name)) for each in self.mission.parameters)
        has_values &= not self.rivals or design.algorithm in self.rivals
        chosen = {design.algorithm, *design.selected}
        has_values &= all(gates <= chosen for copy, gates in self.picked_for_copies if copy in chosen)
        return has_values and self.picked <= chosen

    def nearest(
        self, members: Collection[str], parameters: Mapping[str, Scalar], insisting: Decision | None = None
    ) -> Design | None:
        """The valid design that keeps to these choices as far as it can. None if a deferred constraint forbids that."""
        level = self.encoding.level
        wanted = {level[decision] for decision in (*members, *parameters.items()) if decision in level}
        levels = self._diagram.closest(wanted, None if insisting is None else level[insisting])
        design = self._design(levels, {each.name: parameters[each.name] for each in self.continuous})
        return design if self._passes(design) else None

    def shuffled(self, rng: random.Random) -> Iterator[Design]:
        """Every design once, in a random order in which each team size is as likely as any other."""
        return self._passing(self._endless(rng) if self.continuous else self._each_once(rng))

    def default(self) -> Design:
        """The default design, in which picked members take the places of the last defaults in their group."""
        wanted: list[str] = []
        for group in self.mission.groups:
            picked = [member for member in group.members if member in self.picked]
            others = [member for member in group.defaults if member not in self.picked]
            wanted += picked + others[: max(0, len(group.defaults) - len(picked))]
        design = self.nearest(wanted, {each.name: each.default for each in self.mission.parameters})
        if not design and not self._sample[0]:
            raise InputError(f"none of {self.draws:,} random designs with what was picked is valid")
        return design or min(self._sample[0], key=lambda each: len(set(wanted).symmetric_difference(each.selected)))

    def one_per_algorithm(self) -> list[Design]:
        """They may break a deferred constraint."""
        defaults = {each.name: each.default for each in self.continuous}
        levels = [self.encoding.level.get(name) for name in self.rivals or self._algorithms] or [None]
        return list({self._design(self._diagram.closest({level or 0}, level), defaults): None for level in levels})

    def find(self, id_start: str, known: Iterable[Design] = ()) -> Design:
        """A large space is not searched: its design must be among the `known`."""
        small = self.most <= limits.SEARCHED_FOR_AN_ID and not self.continuous
        matches = set()
        for design in (each for each in (self if small else known) if each.id.startswith(id_start.lower())):
            matches |= {design} if small or design in self else set()
            if matches and design.id == id_start.lower():
                break
        if not matches:
            hint = (
                "`teamsmith space MODEL --list` shows the ids." if small else "Name the study that has it with --study."
            )
            raise InputError(f"{'no design has' if small else 'found no design with'} the id '{id_start}'. {hint}")
        return only_design(list(matches), id_start)

    @cached_property
    def _diagram(self) -> CountedDiagram:
        """Slow to build for a large diagram, and counting does without it."""
        return CountedDiagram(self._valid, len(self.encoding.decisions))

    @cached_property
    def _strata(self) -> Strata:
        robots = Counter(robot.gate for robot in self.mission.of_kind("robot"))
        return Strata(self._diagram, [robots[each] if isinstance(each, str) else 0 for each in self.encoding.decisions])

    @cached_property
    def _sample(self) -> tuple[list[Design], int]:
        """The valid designs among uniform draws, and the number drawn."""
        rng, valid = stream(0, "estimate"), list[Design]()
        for drawn in range(1, self.draws + 1):
            design = self._design(self._diagram.solution(rng.randrange(self.most)), self._drawn_values(rng))
            if self._passes(design):
                valid.append(design)
            if len(valid) == _ENOUGH_HITS:
                return valid, drawn
        return valid, self.draws

    def _estimate(self, most: int) -> int:
        if self.exact:
            return most
        valid, drawn = self._sample
        return max(bool(valid), int(Context(prec=2).divide(most * len(valid), drawn)))

    def _each_once(self, rng: random.Random) -> Iterator[Design]:
        """A Fisher-Yates shuffle of each stratum that remembers only what it has moved."""
        left, moved = dict(self._strata.sizes), dict[tuple[int, int], int]()
        while left:
            size = rng.choice(list(left))
            drawn = rng.randrange(left[size])
            left[size] -= 1
            yield self._design(self._strata.solution(size, moved.get((size, drawn), drawn)), {})
            moved[size, drawn] = moved.get((size, left[size]), left[size])
            if not left[size]:
                del left[size]

    def _endless(self, rng: random.Random) -> Iterator[Design]:
        sizes, seen = self._strata.sizes, set()
        for _ in range(limits.LISTED_DESIGNS):
            size = rng.choice(list(sizes))
            design = self._design(self._strata.solution(size, rng.randrange(sizes[size])), self._drawn_values(rng))
            if design.id not in seen:
                seen.add(design.id)
                yield design

    def _drawn_values(self, rng: random.Random) -> dict[str, Scalar]:
        return {each.name: each.value_at(rng.random()) for each in self.continuous}

    def _passes(self, design: Design) -> bool:
        """A rule about something absent has nothing to forbid."""
        choices = Choices(design, {}) if self._deferred else None
        return not choices or all(rule(choices) in (True, None) for rule in self._deferred)

    def _passing(self, designs: Iterator[Design]) -> Iterator[Design]:
        while design := next(filter(self._passes, islice(designs, limits.LISTED_DESIGNS)), None):
            yield design

    def _read_picks(self, picks: Sequence[str]) -> tuple[set[str], list[str], list[tuple[str, set[str]]]]:
        """A design has one algorithm, so of several that are picked, any will do.

        `scout.large` holds for each copy that is there. Those that may be left out come last, each with its choices.
        """
        rivals = [name for name in self._algorithms if name in picks]
        rivals = rivals if len(rivals) > 1 else []
        fleets, elements = {fleet.name: fleet.copies for fleet in self.mission.fleets}, self.mission.by_path
        names, for_copies = [], []
        for name in (name for name in picks if name not in rivals):
            fleet, dot, part = name.partition(".")
            if not (dot and fleet in fleets and f"{fleets[fleet][0]}.{part}" in elements):
                names.append(name)
                continue
            names += [
                f"{copy}.{part}" if not elements[copy].is_choice else elements[copy].parent for copy in fleets[fleet]
            ]
            for_copies += [
                (copy, self._gates_of([f"{copy}.{part}"])) for copy in fleets[fleet] if elements[copy].is_choice
            ]
        return self._gates_of(filter(None, names)), rivals, for_copies

    def _with(self, picks: Sequence[str]) -> BDDFunction:
        gates, rivals, for_copies = self._read_picks(picks)
        options = [gates | self._gates_of([name]) for name in rivals] or [gates]
        rules = (self.encoding.taken(copy).imp(self.encoding.taken(gate)) for copy, own in for_copies for gate in own)
        return reduce(and_, rules, reduce(or_, map(self.encoding.with_all, options)))

    def _gates_of(self, picks: Iterable[str]) -> set[str]:
        """The choices that must be made for these elements to be there."""
        elements, gates = self.mission.by_path, set()
        for name in picks:
            if name not in elements:
                choices = [path for path, element in elements.items() if element.is_choice]
                parts = [path for path in choices if path.endswith(f".{name}")]
                hint = f"Did you mean '{parts[0]}'?" if parts else suggest(name, choices)
                if (fleet := name.partition(".")[0]) in (each.name for each in self.mission.fleets):
                    own = [path.replace("[1]", "", 1) for path in choices if path.startswith(f"{fleet}[1].")]
                    hint = suggest(name, own) or f"Copies have numbers, as in '{fleet}[2]'."
                raise InputError(f"there is no member or algorithm called '{name}' to pick. {hint}".strip())
            while name:
                gates.add(elements[name].gate)
                name = elements[name].parent
        return gates - {""}

    def _design(self, levels: Iterable[int], continuous: Mapping[str, Scalar]) -> Design:
        decisions = [self.encoding.decisions[level] for level in levels]
        paths = [decision for decision in decisions if isinstance(decision, str)]
        values = dict(decision for decision in decisions if not isinstance(decision, str))
        return Design(
            algorithm=next((path for path in paths if path in self._algorithms), self._fixed_algorithm),
            selected=tuple(sorted(path for path in paths if path not in self._algorithms)),
            parameters={**{each.name: values[each.name] for each in self.encoding.stepped}, **continuous},
        )
