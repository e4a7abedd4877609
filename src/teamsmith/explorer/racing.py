"""Chooses the runs that decide a noisy study's answer. The choice follows from the stored runs alone, so it resumes."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from teamsmith.explorer.finals import Finals
from teamsmith.explorer.judging import Judge, Judgement, Score
from teamsmith.explorer.ordering import Comparer, Fetch, Standing, dominates, most_tested, reigning
from teamsmith.explorer.sequential import clean_runs
from teamsmith.explorer.uncertainty import variance
from teamsmith.explorer.verdicts import Terms
from teamsmith.model.criteria import COST
from teamsmith.model.expressions import references

_PILOT_DESIGNS, _PILOT_SEEDS = 6, 4  # to learn how large the noise is
_WIDEST = 64  # designs in one step
_RIVAL_SEEDS, _DEEPLY_RACED = 32, 8  # so many rivals get that many seeds, twice as many get half, and so on
_DOUBT = 2.3  # standard errors by which a design may trail and stay in the race
_POOLED_WEIGHT = 4  # how many of its own seeds the others' noise is worth to a design
_DEPTHS = (1 / 8, 1 / 4, 1 / 2, 1)  # of a design's allowance: easy questions are settled before hard ones
_BENEFIT = 1 / 4  # of a depth, which a design gets however it looks


class Allowance(NamedTuple):
    """Of seeds, for one command."""

    each: int
    in_all: int
    for_the_best: int  # fresh ones, in this command and earlier ones together


class Step(NamedTuple):
    purpose: Literal["screen", "race", "final"]
    seeds: dict[str, int]  # by design


class Race:
    """It goes down the designs in the order of their objectives, and works on the first that may be the answer."""

    def __init__(
        self,
        judge: Judge,
        standings: Iterable[Standing],
        fetch: Fetch,
        terms: Callable[[str], Terms],
        finals: Finals,
        allowance: Allowance,
        race_seeds: range,
    ) -> None:
        self.standings = {each.id: each for each in standings}
        self.left_out: set[str] = set()  # of this race, though they may hold stakes
        self._judge, self._fetch, self._terms, self._finals = judge, fetch, terms, finals
        self._allowance, self._race_seeds = allowance, race_seeds
        self._comparer = Comparer(judge, fetch)
        self._judgements: dict[str, Judgement] = {}
        self._forecasts: dict[tuple[str, float | None], int] = {}
        read = (references(each.expression) for each in judge.criteria.objectives)
        self._measured = [any(each.source == "metric" and each.name != COST for each in own) for own in read]

    def update(self, ids: Iterable[str]) -> None:
        """These have new runs."""
        for id in ids:
            self._judgements.pop(id, None)
            self._forecasts = {key: seeds for key, seeds in self._forecasts.items() if key[0] != id}
            self.standings[id] = Standing.of(id, self._judgement(id))

    def next_stake(self) -> float:
        return self._finals.next_stake(e.id for e in self.standings.values() if e.fresh_seeds and e.verdict != "met")

    def forecast(self, standing: Standing) -> int:
        key = standing.id, None if standing.fresh_seeds or standing.score[0] else self.next_stake()
        if key not in self._forecasts:
            self._forecasts[key] = self._judgement(standing.id).seeds_to_decide(key[1])
        return self._forecasts[key]

    def winner(self) -> Standing | None:
        return next((each for each in self._field()[0] if each.verdict == "met"), None)

    def next_step(self) -> Step | None:
        """First for the best design, and then for the rest of the Pareto front."""
        field, scores = self._field()
        depths = [math.ceil(share * self._allowance.each) for share in _DEPTHS]
        for whole_front in (False, True)[: 1 + (len(self._judge.objectives) > 1)]:
            for depth in depths if self._left() > 0 else ():
                if step := self._step(field, scores, depth, whole_front):
                    return step
            if not whole_front and (step := self._measure_the_best(field)):
                return step
        return None

    def is_spent(self) -> bool:
        """Whether the allowance has run out, for all designs or for one that is still undecided."""
        undecided = (each for each in self.standings.values() if each.verdict == "undecided")
        return self._left() <= 0 or any(self._spent(each) >= self._allowance.each for each in undecided)

    def _field(self) -> tuple[list[Standing], dict[str, Score]]:
        """The designs that are not missed, by their objectives alone."""
        field = [
            each
            for each in self.standings.values()
            if each.verdict != "missed" and not each.has_failed and each.id not in self.left_out
        ]
        if not field:
            return [], {}
        scores = self._comparer.scores(field, most_tested(field))
        field.sort(key=lambda e: (scores[e.id][2:], e.verdict != "met", e.score[0], -len(e.seeds), e.id))
        leader = reigning(self._finals.leaders, (each for each in field if each.verdict == "met"))
        return self._comparer.with_leader_first(field, leader) if leader else field, scores

    def _step(
        self, field: Sequence[Standing], scores: Mapping[str, Score], depth: int, whole_front: bool
    ) -> Step | None:
        front: list[Score] = []
        doubtful: list[Standing] = []
        finalists = [each for each in field if each.fresh_seeds and self._is_promising(each, depth)]
        for standing in field:
            if any(dominates(other, scores[standing.id]) for other in reversed(front)):
                continue
            if self._is_promising(standing, depth):
                further = (each for each in finalists if each.fresh_seeds > standing.fresh_seeds)
                if standing.verdict != "met" and any(self._comparer.is_as_good(each, standing) for each in further):
                    continue
                step = (
                    self._pilot(standing) or (None if front else self._race(standing, field)) or self._final(standing)
                )
                # The first pass comes before doubts about others, so that there is an answer if the runs give out.
                if step and not (front and doubtful):
                    return step
                if step or not whole_front:
                    break
                front.append(scores[standing.id])
            elif self._deserves_more(standing, depth):
                doubtful.append(standing)
        nearest = sorted(doubtful, key=lambda each: each.score[:2])[:_WIDEST]
        return self._within_allowance("screen", {each.id: self._next_seeds(each) for each in nearest})

    def _is_promising(self, standing: Standing, depth: int) -> bool:
        if standing.score[0]:
            return False
        if standing.verdict == "met" or len(standing.seeds) < _PILOT_SEEDS or self._judgement(standing.id).is_clean:
            return True
        return self._spent(standing) + self.forecast(standing) <= depth

    def _deserves_more(self, standing: Standing, depth: int) -> bool:
        spent = self._spent(standing)
        return spent < _BENEFIT * depth or spent + self.forecast(standing) <= depth

    def _next_seeds(self, standing: Standing) -> int:
        """At most twice as many as so far, so that a design is dropped soon after its runs turn against it."""
        seeds = len(standing.seeds)
        least = 1 if self._judgement(standing.id).is_clean else 1 + seeds // 10
        return min(max(self.forecast(standing), least), max(seeds, _PILOT_SEEDS - 1))

    def _pilot(self, standing: Standing) -> Step | None:
        wanted = _PILOT_SEEDS - len(standing.seeds) if standing.noisy else 0
        return self._within_allowance("screen", {standing.id: wanted})

    def _final(self, standing: Standing) -> Step | None:
        if standing.verdict == "met":
            return None
        return self._within_allowance("final", {standing.id: self._next_seeds(standing)})

    def _measure_the_best(self, field: Sequence[Standing]) -> Step | None:
        """On fresh seeds, since the ones that it was chosen by flatter it."""
        met = (each for each in field if each.verdict == "met")
        best = next(met, None) or next((each for each in field if not each.score[0]), None)
        if not best or not best.noisy or self._left() <= -self._allowance.for_the_best:
            return None
        wanted, criteria = self._allowance.for_the_best, self._judge.criteria
        timed = (each for each in criteria.objectives if each.name in criteria.timed_objectives)
        if not all(map(criteria.tolerates_misses, timed)):  # it wins by always finishing, which must be shown too
            wanted = max(wanted, min(clean_runs(1 - criteria.confidence), self._allowance.each))
        lacking = min(wanted - best.fresh_seeds, max(len(best.seeds), _RIVAL_SEEDS))
        return Step("final", {best.id: lacking}) if lacking > 0 else None

    def _race(self, leader: Standing, field: Sequence[Standing]) -> Step | None:
        """Those that may beat the leader meet more of its seeds."""
        if not any(self._measured):
            return None
        others = [each for each in field[: _WIDEST + 1] if each is not leader and (each.noisy or leader.noisy)]
        others = [each for each in others if not each.score[0] or field.index(each) > field.index(leader)]
        gaps = [self._comparer.paired(each, leader) for each in others]
        noise = [_pooled(column) for column in zip(*gaps, strict=True)]
        rivals = [
            each
            for place, (each, paired) in enumerate(zip(others, gaps, strict=True))
            if self._may_beat(each, leader, paired, noise, is_near=place < _PILOT_DESIGNS - 1)
        ]
        deepest, wanted = max(_RIVAL_SEEDS, self._allowance.for_the_best), dict[str, int]()
        for place, rival in enumerate(rivals):
            shared = len(rival.seeds & leader.seeds)
            more = min(max(shared, _PILOT_SEEDS - shared), (deepest >> (place // _DEEPLY_RACED).bit_length()) - shared)
            both = more + min(map(self._raced, (rival, leader)))
            if more > 0 and all(both - self._raced(each) <= self._room(each) for each in (rival, leader)):
                wanted |= {each.id: max(both - self._raced(each), wanted.get(each.id, 0)) for each in (leader, rival)}
        return self._within_allowance("race", wanted)

    def _may_beat(
        self,
        rival: Standing,
        leader: Standing,
        gaps: Sequence[Sequence[float]],
        noise: Sequence[float],
        *,
        is_near: bool,
    ) -> bool:
        """By the first objective in which they can differ."""
        if rival.penalties != leader.penalties:
            return False
        for index, (formula, paired) in enumerate(zip(self._judge.objectives, gaps, strict=True)):
            if not paired or (self._measured[index] and is_near and len(paired) < _PILOT_SEEDS):
                return True
            if not formula.is_a_mean and any(paired):
                return is_near or ((gap := self._comparer.gap(rival, leader)) is not None and gap.size < 0)
            if any(paired) or (noise[index] and len(paired) < _PILOT_SEEDS):
                return fmean(paired) <= _DOUBT * _standard_error(paired, noise[index]) and self._measured[index]
        # Twins agree on values that vary. Agreeing on a few counts or truths says little.
        varied = max(len(set(values.values())) for values in self._comparer.by_seed(leader))
        return is_near and varied < _PILOT_SEEDS

    def _within_allowance(self, purpose: Literal["screen", "race", "final"], wanted: Mapping[str, int]) -> Step | None:
        seeds, left = {}, self._left()
        for id, count in wanted.items():
            if (granted := min(count, self._room(self.standings[id]), left)) > 0:
                seeds[id], left = granted, left - granted
        return Step(purpose, seeds) if seeds else None

    def _judgement(self, id: str) -> Judgement:
        if id not in self._judgements:
            ((design, trials),) = self._fetch([id])
            self._judgements[id] = Judgement(self._judge, design.parameters, trials, self._terms(id))
        return self._judgements[id]

    def _raced(self, standing: Standing) -> int:
        return sum(seed in self._race_seeds for seed in standing.seeds)

    def _spent(self, standing: Standing) -> int:
        return self._finals.spent.get(standing.id, 0)

    def _room(self, standing: Standing) -> int:
        return self._allowance.each - self._spent(standing)

    def _left(self) -> int:
        return self._allowance.in_all - sum(self._finals.spent.values())


def _pooled(samples: Iterable[Sequence[float]]) -> float:
    """The variance of those that vary at all: others are twins, or differ by something fixed such as price."""
    varying = [values for values in samples if len(values) > 1 and not math.isclose(min(values), max(values))]
    freedom = sum(len(values) - 1 for values in varying)
    return sum(variance(values) * (len(values) - 1) for values in varying) / freedom if varying else 0.0


def _standard_error(values: Sequence[float], pooled: float) -> float:
    own = variance(values) * (len(values) - 1) if len(values) > 1 else 0.0
    return math.sqrt((own + _POOLED_WEIGHT * pooled) / (len(values) - 1 + _POOLED_WEIGHT) / len(values))
