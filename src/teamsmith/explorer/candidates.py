"""The designs worth simulating: the valid ones, less those that a requirement rules out without a run."""

import math
import random
import time
from collections.abc import Iterable, Iterator
from functools import cached_property

from teamsmith.explorer.assessment import assess
from teamsmith.explorer.jobs import Evaluator
from teamsmith.explorer.judging import Judge
from teamsmith.explorer.ranking import Miss, RuledOut
from teamsmith.explorer.trial import Trial
from teamsmith.model import limits
from teamsmith.model.cases import cases
from teamsmith.model.design import Design
from teamsmith.space.neighbours import Neighbours
from teamsmith.space.space import DesignSpace

_REMEMBERED = 100_000


class Candidates:
    """What a strategy can choose from. Users' strategies may rely only on the contract's part of it."""

    def __init__(self, space: DesignSpace, evaluator: Evaluator, *, deadline: float = math.inf) -> None:
        self._deadline = deadline
        self.space = space
        self.gave_up = False
        self._evaluator = evaluator
        self._judge = Judge(space.mission.criteria.without_runs())
        self._shortfalls: dict[str, float] = {}
        self._count = 0
        self._nearest: tuple[float, Design] | None = None

    def in_order(self) -> Iterator[Design]:
        return self._admitted(iter(self.space))

    def shuffled(self, rng: random.Random) -> Iterator[Design]:
        return self._admitted(self.space.shuffled(rng))

    def near(self, design: Design, rng: random.Random, changes: int = 1) -> Design | None:
        found = self.trimmed(self.neighbours.near(design, rng, changes), rng)
        return None if found == design else found

    def trimmed(self, design: Design | None, rng: random.Random) -> Design | None:
        """The design, less as many copies as a price cap or the like demands. None if that does not help."""
        before = math.inf
        while design and (shortfall := self.shortfall(design)):
            design, before = self.neighbours.thinned(design, rng) if shortfall < before else None, shortfall
        return design

    def admits(self, design: Design) -> bool:
        return not self.shortfall(design)

    def shortfall(self, design: Design) -> float:
        """0 unless it is ruled out. A requirement with no value is left to the run, which then fails and says why."""
        if not self._judge.requirements:
            return 0.0
        if (known := self._shortfalls.get(design.id)) is not None:
            return known
        tier, shortfall = self._judge.score(design.parameters, self._without_run(design))
        if tier != 1:
            return 0.0
        self._count += 1
        if len(self._shortfalls) < _REMEMBERED:
            self._shortfalls[design.id] = shortfall
        if shortfall < (self._nearest[0] if self._nearest else math.inf):
            self._nearest = shortfall, design
        return shortfall

    def price(self, design: Design) -> float:
        """Its first objective, which must be known without a run. Lower is better."""
        return self._pricer.values(design.parameters, self._without_run(design))[0]

    @cached_property
    def _pricer(self) -> Judge:
        criteria = self.space.mission.criteria
        return Judge(criteria.model_copy(update={"objectives": criteria.objectives[:1]}))

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.space)

    @property
    def ruled_out(self) -> RuledOut:
        if self._nearest is None:
            return RuledOut()
        design = self._nearest[1]
        margins = assess(self._judge, design, self._without_run(design)).requirements
        return RuledOut(count=self._count, nearest=Miss.of(design, margins))

    def _admitted(self, designs: Iterable[Design]) -> Iterator[Design]:
        in_a_row, patience = 0, limits.RULED_OUT_IN_A_ROW
        if self.space.most <= limits.LISTED_DESIGNS and not self.space.continuous:
            patience = self.space.most + 1
        for design in designs:
            if self.admits(design):
                in_a_row = 0
                yield design
            elif (in_a_row := in_a_row + 1) >= patience or time.monotonic() > self._deadline:
                self.gave_up = True
                return

    def _without_run(self, design: Design) -> list[Trial]:
        known = self._evaluator.known_without_run
        return [Trial(0, case, None, known(design, case), {}) for case in cases(self.space.mission, design)]
