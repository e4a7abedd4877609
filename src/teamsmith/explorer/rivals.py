"""Which designs may yet beat a leader on the objectives, so that they should meet more of its seeds."""

import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from teamsmith.explorer.judging import Judge
from teamsmith.explorer.ordering import Comparer, Standing
from teamsmith.explorer.uncertainty import variance

PILOT_SEEDS = 4  # to learn how large the noise is
WIDEST = 64  # designs in one step of a race
_NEAREST = 5  # rivals that get the pilot's seeds however far they trail
_MOST_SEEDS, _DEEPLY_RACED = 32, 8  # so many rivals get that many seeds, twice as many get half, and so on
_DISPUTED = 4  # times as many
_DOUBT = 2.3  # standard errors by which a design may trail and stay in the race
_POOLED_WEIGHT = 4  # how many of its own seeds the others' noise is worth to a design


class Rivals:
    def __init__(self, judge: Judge, comparer: Comparer, most_seeds: int) -> None:
        self._judge, self._comparer, self._most_seeds = judge, comparer, max(_MOST_SEEDS, most_seeds)
        self._measured = list(map(judge.criteria.is_measured, judge.criteria.objectives))

    def of(self, leader: Standing, field: Sequence[Standing]) -> Iterator[tuple[Standing, int]]:
        """Each with the further seeds that the two should share. Those ahead of it wait for their verdicts first."""
        if not any(self._measured):
            return
        place = field.index(leader)
        others = [each for each in field[:place] if each.passes][-WIDEST:] + list(field[place + 1 :][:WIDEST])
        others = [each for each in others if each.noisy or leader.noisy]
        gaps = [self._comparer.paired(each, leader) for each in others]
        noise = [_pooled(column) for column in zip(*gaps, strict=True)]
        rivals = (
            each
            for order, (each, paired) in enumerate(zip(others, gaps, strict=True))
            if self._may_beat(each, leader, paired, noise, is_near=order < _NEAREST)
        )
        for order, rival in enumerate(rivals):
            shared, most = len(rival.seeds & leader.seeds), self._most_seeds >> (order // _DEEPLY_RACED).bit_length()
            if order < _NEAREST and self._is_in_dispute(rival, leader):
                most *= _DISPUTED
            if shared < most:
                yield rival, min(max(shared, PILOT_SEEDS - shared), most - shared)

    def _is_in_dispute(self, rival: Standing, leader: Standing) -> bool:
        """Whether the shared seeds cannot tell them apart, and all their seeds put them the other way round."""
        gap = self._comparer.gap(rival, leader)
        return gap is not None and gap.size <= gap.doubt and rival.objectives < leader.objectives

    def _may_beat(
        self, rival: Standing, leader: Standing, gaps: Sequence[list[float]], noise: Sequence[float], *, is_near: bool
    ) -> bool:
        """By the first objective in which they can differ."""
        if rival.penalties != leader.penalties:
            return False
        for index, (formula, paired) in enumerate(zip(self._judge.objectives, gaps, strict=True)):
            if not paired or (self._measured[index] and is_near and len(paired) < PILOT_SEEDS):
                return True
            # The leader's other seeds may have shown a rare bad run, which the few shared ones lack.
            if self._measured[index] and rival.objectives[index] < leader.objectives[index]:
                return True
            if not formula.is_a_mean and any(paired):
                return is_near or ((gap := self._comparer.gap(rival, leader)) is not None and gap.size < 0)
            if any(paired) or (noise[index] and len(paired) < PILOT_SEEDS):
                return self._measured[index] and fmean(paired) <= _DOUBT * _standard_error(paired, noise[index])
        # Twins agree on values that vary. Agreeing on a few counts or truths says little.
        return is_near and max(len(set(each.values())) for each in self._comparer.by_seed(leader)) < PILOT_SEEDS


def _pooled(samples: Iterable[Sequence[float]]) -> float:
    """The variance of those that vary at all: others are twins, or differ by something fixed such as price."""
    varying = [values for values in samples if len(values) > 1 and not math.isclose(min(values), max(values))]
    freedom = sum(len(values) - 1 for values in varying)
    return sum(variance(values) * (len(values) - 1) for values in varying) / freedom if varying else 0.0


def _standard_error(values: Sequence[float], pooled: float) -> float:
    own = variance(values) * (len(values) - 1) if len(values) > 1 else 0.0
    return math.sqrt((own + _POOLED_WEIGHT * pooled) / (len(values) - 1 + _POOLED_WEIGHT) / len(values))
