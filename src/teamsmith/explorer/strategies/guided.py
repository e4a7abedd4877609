"""The annealer, with its candidates screened by a surrogate; and the same for several objectives at once."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import ndtri
from threadpoolctl import ThreadpoolController

from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.strategies.anneal import Anneal
from teamsmith.explorer.strategies.contract import SearchOptions
from teamsmith.explorer.strategies.surrogate import Floats, Points, Surrogate
from teamsmith.model.design import Design
from teamsmith.space.measures import Measures
from teamsmith.space.similarity import Signatures

_FIRST_SAMPLE = 5
_STRANGERS = 100  # random designs that set the scale of the measures, and stay on offer
_PARENTS = 4
_GENERATED = (50, 30, 30)  # from the annealer's reference and the best so far; then twice from the most promising
_CHANGES = (1, 1, 2, 2, 3, 4, 6, 9)  # drawn for each neighbour
_CROSSINGS = 30
_REMEMBERED = 160
_REFIT_EVERY = 3


class Guided(Anneal):
    ahead = 2

    def __init__(self, candidates: Candidates, options: SearchOptions) -> None:
        super().__init__(candidates, options)
        self._measures = Measures(candidates.space.mission)
        self._threads = ThreadpoolController()
        mixed = self.fresh(_STRANGERS)
        # A team of mixed makes is near the average. One of like copies shows what a make is worth.
        drawn = islice(candidates.space.shuffled(self.rng), _STRANGERS if candidates.space.mission.fleets else 0)
        alike = (candidates.trimmed(candidates.neighbours.with_like_copies(each, self.rng), self.rng) for each in drawn)
        self._strangers = list(dict.fromkeys([*filter(None, alike), *mixed]))
        rows = np.array([self._measures.of(design) for design in self._strangers] or [np.zeros(1)])
        self._middle, self._scale = rows.mean(axis=0), np.where(rows.std(axis=0) > 1e-9, rows.std(axis=0), 0.3)
        self._surrogate = Surrogate(len(self._scale))
        self._kept: dict[Design, tuple[Floats, Signatures]] = {}
        self._steps = 0

    def propose(self, count: int) -> Sequence[Design]:
        if not self.scores:
            return self._strangers[: max(count, _FIRST_SAMPLE)]
        keys = self.sort_keys()
        best_first = sorted(keys, key=keys.__getitem__)
        latest = [design for design in list(keys)[-_REMEMBERED:] if design not in best_first[: _REMEMBERED // 2]]
        known = best_first[: _REMEMBERED // 2] + latest[-_REMEMBERED // 2 :] if len(keys) > _REMEMBERED else best_first
        gains: dict[Design, Any] = {}
        # The matrices are small, and the other cores belong to the simulations.
        with self._threads.limit(limits=1):
            refit = self._steps % _REFIT_EVERY == 0 and len(keys) > 1
            self._surrogate.learn(self._points(known, keep=True), self.outcomes(known, keys), refit=refit)
            if pending := sorted(self.proposed.difference(self.scores), key=lambda each: each.id):
                self._surrogate.suppose(self._points(pending, keep=True))
            self._steps += 1
            self._screen(self._strangers if self.listed is None else self.listed, gains, keep=True)
            parents = [*self.own_parents(), *best_first[:_PARENTS]]
            self._screen(self._crossings(best_first) if self.listed is None else (), gains)
            for tries in _GENERATED if self.listed is None else ():
                changes = self.rng.choices(_CHANGES, k=max(tries, 4 * count))
                self._screen((self.candidates.near(self.rng.choice(parents), self.rng, n) for n in changes), gains)
                parents = sorted(gains, key=gains.__getitem__, reverse=True)[:_PARENTS] or parents
        return sorted(gains, key=gains.__getitem__, reverse=True)[:count]

    def sort_keys(self) -> dict[Design, Any]:
        """Lower is better."""
        return self.scores

    def outcomes(self, known: Sequence[Design], keys: Mapping[Design, Any]) -> Floats:
        """What the surrogate learns."""
        return _normal_scores([keys[design] for design in known])

    def gains(self, designs: Sequence[Design], points: Points) -> Iterable[Any]:
        """Higher is better."""
        return map(float, self._surrogate.expected_improvement(points))

    def own_parents(self) -> list[Design]:
        return [self.reference] if self.reference else []

    def _crossings(self, best_first: Sequence[Design]) -> Iterator[Design | None]:
        good = best_first[: max(_PARENTS, min(len(best_first) // 4, 3 * _PARENTS))]
        for _ in range(_CROSSINGS):
            child = self.candidates.neighbours.crossed(self.rng.choice(good[:2]), self.rng.choice(good), self.rng)
            yield self.candidates.trimmed(child, self.rng)

    def _screen(self, designs: Iterable[Design | None], gains: dict[Design, Any], *, keep: bool = False) -> None:
        new = {each: None for each in designs if each and each not in self.proposed and each not in gains}
        if new:
            points = self._points(list(new), keep=keep)
            gains.update(zip(new, self.gains(list(new), points), strict=True))

    def _points(self, designs: Sequence[Design], *, keep: bool) -> Points:
        rows = [
            self._kept.get(design)
            or ((self._measures.of(design) - self._middle) / self._scale, self.hasher.signature(design))
            for design in designs
        ]
        if keep:
            self._kept.update(zip(designs, rows, strict=True))
        return Points(*map(np.array, zip(*rows, strict=True)))


class Pareto(Guided):
    """Each step aims at another part of the front, with random weights for the objectives, as in Knowles's ParEGO."""

    def sort_keys(self) -> dict[Design, Any]:
        feasible = {design: score.objectives for design, score in self.scores.items() if score.passes}
        keys: dict[Design, Any] = dict(self.scores)
        if not feasible or len(next(iter(feasible.values()))) < 2:
            return keys
        values = np.array(list(feasible.values()))
        spans = np.quantile(values, 0.75, axis=0) - values.min(axis=0)
        weights = np.array([self.rng.expovariate(1.0) for _ in spans])
        weighted = weights * (values - values.min(axis=0)) / np.where(spans > 0, spans, np.ptp(values, axis=0) + 1e-300)
        blends = weighted.max(axis=1) + 0.05 * weighted.sum(axis=1)
        return keys | {design: (0.0, 0.0, blend) for design, blend in zip(feasible, blends.tolist(), strict=True)}

    def own_parents(self) -> list[Design]:
        return []  # the annealer follows the first objective only


def _normal_scores(keys: Sequence[Any]) -> Floats:
    """Only the order counts, so that any mission's scores, and any failure, have the same scale."""
    ordered = sorted(keys)
    places = np.array([bisect_left(ordered, key) + bisect_right(ordered, key) for key in keys])
    scores: Floats = ndtri(places / (2 * len(keys)))
    return scores
