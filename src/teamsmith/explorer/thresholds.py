"""How a design stands to one threshold of a requirement, and what its verdict would be if that were moved."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Generic, NamedTuple, TypeVar

from teamsmith.explorer.formulas import CASE, Formula
from teamsmith.explorer.judging import Judgement
from teamsmith.explorer.uncertainty import Interval, half_width, share_interval
from teamsmith.model.censoring import limit_of
from teamsmith.model.criteria import STATISTICS, Criteria, Threshold
from teamsmith.model.expressions import Call, Constant, Expression, apply, nearly_equal
from teamsmith.model.units import from_si

Answer = TypeVar("Answer")

_MIRRORED = str.maketrans("<>", "><")


class Steps(NamedTuple, Generic[Answer]):
    """An answer for each value of a threshold: below the first point, at it, up to the next, and so on."""

    points: list[float]
    answers: list[Answer]

    def at(self, value: float) -> Answer:
        place = bisect_left(self.points, value)
        near = (each for each in (place - 1, place) if 0 <= each < len(self.points))
        return self.answers[next((2 * each + 1 for each in near if nearly_equal(self.points[each], value)), 2 * place)]

    def turns(self) -> "Steps[Answer]":
        """Without the points at which nothing changes."""
        places = [each for each in range(len(self.points)) if len(set(self.answers[2 * each : 2 * each + 3])) > 1]
        later = (answer for each in places for answer in self.answers[2 * each + 1 : 2 * each + 3])
        return Steps([self.points[each] for each in places], [self.answers[0], *later])


class Limit:
    """A threshold, ready to be held against runs. Its values are in SI units."""

    def __init__(self, criteria: Criteria, index: int, threshold: Threshold) -> None:
        self.index, self.requirement = index, criteria.requirements[index]
        self.figure, self.unit, self.written = threshold.figure, threshold.unit, threshold.written
        *around, comparison = _along(self.requirement.expression, threshold.path)
        self.is_necessary = all(each.function == "and" for each in around)  # or else the requirement can hold without
        self.is_in_a_statistic = any(each.function in STATISTICS for each in around)
        side = int(isinstance(comparison.arguments[0], Constant))
        constant = comparison.arguments[1 - side]
        assert isinstance(constant, Constant) and isinstance(constant.value, float | int)
        self.value, self._path, self._side = float(constant.value), threshold.path, side
        self.sign = comparison.function.translate(_MIRRORED) if side else comparison.function
        self.loosens = ("<" in self.sign) - (">" in self.sign)  # upwards, downwards, or not at all for `==`
        self.formula = Formula(comparison.arguments[side], in_each_case=True)

    def text(self, value: float | None = None) -> str:
        shown = from_si(self.value if value is None else value, self.unit)
        return f"{self.figure} {self.sign} {shown:.10g} {self.unit}".rstrip()

    def reading(self, judgement: Judgement) -> float:
        """In the run or case that comes off worst. It is censored if it rests on a goal that was never met."""
        return min(self.formula.values(judgement.samples), key=self.room)

    def room(self, reading: float) -> float:
        gap = 0.0 if nearly_equal(limit_of(reading), self.value) else self.value - limit_of(reading)
        return self.loosens * gap if self.loosens else -abs(gap)

    def allows(self, reading: float) -> bool:
        return bool(apply(self.sign, (reading, self.value)))

    def spread(self, judgement: Judgement) -> Interval:
        """Of a mean or a probability, the 95 % interval in its worst case. Otherwise the range of the single runs."""
        by_case, samples = defaultdict(list), judgement.samples
        for sample in samples:
            by_case[sample[CASE]].append(float(self.formula.values([sample])[0]))
        if self.formula.reads_single_runs or not self.formula.is_a_mean:
            return min(map(min, by_case.values())), max(map(max, by_case.values()))
        reading, case = min(zip(self.formula.values(samples), samples, strict=True), key=lambda e: self.room(e[0]))
        if any(each.overall for each in self.formula.statistics.values()):
            values = list(map(fmean, zip(*by_case.values(), strict=False)))
        else:
            values = by_case[case[CASE]]
        if judgement.noisy_cases and set(values) <= {0.0, 1.0} and self.figure.startswith("probability("):
            return share_interval(round(sum(values)), len(values))
        half = half_width(values) if len(values) > 1 else 0.0
        return reading - half, reading + half

    def steps(
        self, judgement: Judgement, ask: Callable[[int, Formula], Answer], within: Expression | None = None
    ) -> Steps[Answer]:
        """`ask` is a method of the judgement, which is tried with the threshold edited on all sides of its turns."""
        points = sorted(filter(math.isfinite, self._possible_turns(judgement, within))) or [self.value]
        fenced = [points[0] - 2 * (1 + abs(points[0])), *points, points[-1] + 2 * (1 + abs(points[-1]))]
        probes = [value for low, high in pairwise(fenced) for value in ((low + high) / 2, high)][:-1]

        def answer(value: float) -> Answer:
            return ask(self.index, Formula(self.moved(value, within), in_each_case=True))

        # A statistic that sits exactly on its threshold is judged apart, so only nested ones are sure to be monotonic.
        return Steps(points, list(map(answer, probes)) if self.is_necessary else _by_halving(answer, probes)).turns()

    def moved(self, value: float, within: Expression | None = None) -> Expression:
        rebuilt: Expression = Constant(value=value)
        calls, path = _along(within or self.requirement.expression, self._path), (*self._path, 1 - self._side)
        for call, place in zip(reversed(calls), reversed(path), strict=True):
            arguments = (*call.arguments[:place], rebuilt, *call.arguments[place + 1 :])
            rebuilt = Call(function=call.function, arguments=arguments)
        return rebuilt

    def _possible_turns(self, judgement: Judgement, within: Expression | None) -> set[float]:
        if self.is_in_a_statistic:
            return set(map(limit_of, self.formula.values(judgement.samples)))
        # A constant that a statistic is compared with can change its range, so that is taken without one.
        unbounded = Formula(self.moved(math.inf, within), in_each_case=True)
        ranges = judgement.ranges(self.index, unbounded, _along(unbounded.outer, self._path)[-1].arguments[self._side])
        ends = (end for each in ranges for end in zip(*each, strict=True))
        if self.is_necessary:
            return {float((max if self.loosens > 0 else min)(end)) for end in ends}
        return {float(value) for end in ends for value in end}


def limits_of(criteria: Criteria) -> list[Limit]:
    return [
        Limit(criteria, index, threshold)
        for index, requirement in enumerate(criteria.requirements)
        for threshold in requirement.thresholds
    ]


def _along(expression: Expression, path: Sequence[int]) -> list[Call]:
    """The calls on the way."""
    assert isinstance(expression, Call)
    return [expression, *(_along(expression.arguments[path[0]], path[1:]) if path else ())]


def _by_halving(answer: Callable[[float], Answer], values: Sequence[float]) -> list[Answer]:
    """For answers that never come back once they have changed."""

    def between(low: int, high: int, first: Answer, last: Answer) -> list[Answer]:
        if first == last or high - low == 1:
            return [first] * (high - low)
        own = answer(values[middle := (low + high) // 2])
        return between(low, middle, first, own) + between(middle, high, own, last)

    last = answer(values[-1])
    return [*between(0, len(values) - 1, answer(values[0]), last), last]
