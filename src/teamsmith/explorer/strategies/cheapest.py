"""Seeks the cheapest design that passes. Prices are known, so the surrogate learns only how much room a design has."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.formulas import Formula
from teamsmith.explorer.score import Feedback, Score
from teamsmith.explorer.strategies.contract import SearchOptions
from teamsmith.explorer.strategies.guided import Guided
from teamsmith.explorer.strategies.sizes import SmallerIsWorse
from teamsmith.explorer.strategies.surrogate import Floats, Points
from teamsmith.model.design import Design

# Step by step in turn, the surrogate's doubts by which it gives a design the benefit.
_BENEFITS = (0.0, 0.7, 0.0, 1.5, 0.3)
# Under noise, the room that it aims at, in deviations of a run. Settling needs such a ladder to climb.
_ROOM_FOR_A_MEAN = (0.3, 0.1, 0.5, 0.2, 0.8, 0.0, 0.4, 1.3, 0.3)
_ROOM_FOR_EACH_RUN = (2.5, 1.5, 3.0, 2.0, 1.0, 3.5, 2.2, 4.5, 2.8)
_SURELY = 3.0  # deviations
_WIDEST_GAP = 1 / 8  # of the cheaper designs, that may go untried between two that are


class Cheapest(Guided):
    def __init__(self, candidates: Candidates, options: SearchOptions) -> None:
        super().__init__(candidates, options)
        self._price, self._sizes = cache(candidates.price), SmallerIsWorse(candidates)
        self._rooms: dict[Design, float] = {}
        self._is_noisy, self._zero = False, 0.0  # no room, on the surrogate's scale
        self._ceiling = math.inf  # the lowest price of a design that can be relied on to pass
        self._newly_fitted: Sequence[Design] | None = None  # from which that is yet to be worked out
        self._has_doubt = False  # about a design below that
        self._by_price = sorted(self.listed or (), key=self._price)
        measured = (each for each in candidates.space.mission.criteria.requirements if each.needs_run)
        is_of_means = all(Formula(each.expression).reads_only_means for each in measured)
        self._ladder = _ROOM_FOR_A_MEAN if is_of_means else _ROOM_FOR_EACH_RUN

    def ask(self, most: int) -> list[Design]:
        asked = super().ask(most)
        if asked and self.options.may_stop and self._is_sure:  # those in flight may yet raise a doubt
            self.take_back(asked)
            return []
        return asked

    def propose(self, count: int) -> Sequence[Design]:
        if not self.scores:  # the dearest tells whether any may pass
            offered = self._by_price or sorted(self._strangers, key=self._price)
            return list(
                dict.fromkeys(offered[round(share * (len(offered) - 1))] for share in (1, 0.5, 0.25, 0.75) if offered)
            )
        self._has_doubt = False
        proposed = super().propose(count)
        if self._is_sure and (check := self._spot_check()):
            self._has_doubt = True
            return [check]
        return proposed

    def tell(self, design: Design, score: Score) -> None:
        super().tell(design, score)
        if isinstance(score, Feedback):
            self._rooms[design], self._is_noisy = score.room, self._is_noisy or score.is_noisy
        else:
            self._rooms[design] = 1.0 if score.passes else -score.shortfall
        self._sizes.learn(design, self._rooms[design], passes=score.passes)

    def outcomes(self, known: Sequence[Design], keys: Mapping[Design, Any]) -> Floats:
        rooms = np.array([self._rooms[design] for design in known])
        spread = rooms.std() or 1.0
        self._zero, self._newly_fitted = -rooms.mean() / spread, known
        standardised: Floats = rooms / spread + self._zero
        return standardised

    def gains(self, designs: Sequence[Design], points: Points) -> Iterator[tuple[int, float]]:
        """First the cheapest that is hoped to pass, then the cheaper ones by their chance, and last the others."""
        noise = self._surrogate.noise if self._is_noisy else 0.0
        if self._newly_fitted is not None:
            self._ceiling, self._newly_fitted = self._lowest_safe_price(self._newly_fitted, noise), None
        aim = self._zero + noise * self._ladder[self._steps % len(self._ladder)]
        benefit = _BENEFITS[self._steps % len(_BENEFITS)] * (0.5 if self._is_noisy else 1)
        for design, mean, doubt in zip(designs, *map(np.ndarray.tolist, self._surrogate.predict(points)), strict=True):
            price, chance = self._price(design), (mean - aim) / doubt
            if not price < self._ceiling:
                yield 0, -price
            elif not self._is_noisy and self._sizes.rules_out(design):
                yield 1, chance
            else:
                if not self._is_noisy or mean + _SURELY * doubt >= self._zero:
                    self._has_doubt = True
                yield (3, -price) if chance >= -benefit else (2, chance)

    def _lowest_safe_price(self, known: Sequence[Design], noise: float) -> float:
        passing = [design for design in known if self.scores[design].passes]
        if passing and noise:
            means = self._surrogate.predict(self._points(passing, keep=True))[0]
            safe = self._zero + max(self._ladder) * noise
            passing = [design for design, mean in zip(passing, means, strict=True) if mean >= safe]
        return min(map(self._price, passing), default=math.inf)

    def _spot_check(self) -> Design | None:
        """Of the belief that no cheaper design passes: the middle of the widest stretch that is untried."""
        cheaper = self._by_price[: bisect_left(self._by_price, self._ceiling, key=self._price)]
        tried = [-1, *(place for place, design in enumerate(cheaper) if design in self.proposed), len(cheaper)]
        low, high = max(pairwise(tried), key=lambda ends: ends[1] - ends[0])
        return cheaper[(low + high) // 2] if high - low - 1 > _WIDEST_GAP * len(cheaper) else None

    @property
    def _is_sure(self) -> bool:
        """Only in a space that is listed whole can it be sure that no cheaper design is in doubt."""
        return self.listed is not None and self._ceiling < math.inf and not self._has_doubt
