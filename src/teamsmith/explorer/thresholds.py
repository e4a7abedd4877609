"""How a design stands to one threshold of a requirement, and what its verdict would be if that were moved."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from itertools import count, pairwise
from statistics import fmean
from typing import NamedTuple

from teamsmith.explorer.formulas import CASE, Formula
from teamsmith.explorer.judging import Judgement
from teamsmith.explorer.uncertainty import Interval, half_width, share_interval
from teamsmith.explorer.verdicts import Verdict
from teamsmith.model.censoring import limit_of
from teamsmith.model.criteria import Criteria, Threshold
from teamsmith.model.expressions import Call, Constant, Expression, apply, conjuncts, nearly_equal
from teamsmith.model.units import from_si

_MIRRORED = str.maketrans("<>", "><")


class Steps(NamedTuple):
    """A verdict for each value of a threshold: below the first point, at it, up to the next, and so on."""

    points: list[float]
    verdicts: list[Verdict]

    def at(self, value: float) -> Verdict:
        place = bisect_left(self.points, value)
        near = (each for each in (place - 1, place) if 0 <= each < len(self.points))
        return self.verdicts[next((2 * each + 1 for each in near if nearly_equal(self.points[each], value)), 2 * place)]


class Limit:
    """A threshold, ready to be held against runs. Its values are in SI units."""

    def __init__(self, criteria: Criteria, index: int, threshold: Threshold) -> None:
        self.index, self.requirement, self._place = index, criteria.requirements[index], threshold.place
        self.figure, self.unit = threshold.figure, threshold.unit
        comparison = conjuncts(self.requirement.expression)[threshold.place]
        assert isinstance(comparison, Call)
        self._side = int(isinstance(comparison.arguments[0], Constant))
        self._figure, constant = comparison.arguments[self._side], comparison.arguments[1 - self._side]
        assert isinstance(constant, Constant) and isinstance(constant.value, float | int)
        self.value = float(constant.value)
        self.sign = comparison.function.translate(_MIRRORED) if self._side else comparison.function
        self.loosens = ("<" in self.sign) - (">" in self.sign)  # upwards, downwards, or not at all for `==`
        self.formula = Formula(self._figure, in_each_case=True)

    def text(self, value: float | None = None) -> str:
        shown = from_si(self.value if value is None else value, self.unit)
        return f"{self.figure} {self.sign} {shown:.10g} {self.unit}".rstrip()

    def is_the_same_as(self, other: "Limit") -> bool:
        return (self.index, self._place) == (other.index, other._place)

    def reading(self, judgement: Judgement) -> float:
        """In the run or case that comes off worst. It is censored if it rests on a goal that was never met."""
        return min(self.formula.values(judgement.samples), key=self.room)

    def room(self, reading: float) -> float:
        gap = 0.0 if nearly_equal(limit_of(reading), self.value) else self.value - limit_of(reading)
        return self.loosens * gap if self.loosens else -abs(gap)

    def allows(self, reading: float) -> bool:
        return bool(apply(self.sign, (reading, self.value)))

    @property
    def is_a_mean(self) -> bool:
        return self.formula.is_a_mean and not self.formula.reads_single_runs

    def spread(self, judgement: Judgement) -> Interval:
        """Of a mean or a probability, the 95 % interval in its worst case. Otherwise the range of the single runs."""
        by_case, samples = defaultdict(list), judgement.samples
        for sample in samples:
            by_case[sample[CASE]].append(float(self.formula.values([sample])[0]))
        if not self.is_a_mean:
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

    def steps(self, judgement: Judgement) -> Steps:
        """The requirement's verdict, as a ranking would give it after the threshold alone has been edited."""
        # A constant that a statistic is compared with can change its range, so the turns are sought without one.
        unbounded = Formula(self.moved(math.inf), in_each_case=True)
        comparison = conjuncts(unbounded.outer)[self._place]
        assert isinstance(comparison, Call)
        ranges = judgement.ranges(self.index, unbounded, comparison.arguments[self._side])
        extreme = max if self.loosens > 0 else min
        ends = {float(extreme(end)) for each in ranges for end in zip(*each, strict=True)}
        points = sorted(filter(math.isfinite, ends)) or [self.value]
        fenced = [points[0] - 2 * (1 + abs(points[0])), *points, points[-1] + 2 * (1 + abs(points[-1]))]
        probes = [value for low, high in pairwise(fenced) for value in ((low + high) / 2, high)][:-1]
        formulas = (Formula(self.moved(probe), in_each_case=True) for probe in probes)
        return Steps(points, [judgement.verdict_if(self.index, formula) for formula in formulas])

    def moved(self, value: float, within: Expression | None = None) -> Expression:
        places = count()

        def rebuilt(expression: Expression) -> Expression:
            if isinstance(expression, Call) and expression.function == "and":
                return Call(function="and", arguments=tuple(map(rebuilt, expression.arguments)))
            if next(places) != self._place:
                return expression
            sides = (self._figure, Constant(value=value))
            assert isinstance(expression, Call)
            return Call(function=expression.function, arguments=sides[::-1] if self._side else sides)

        return rebuilt(within or self.requirement.expression)


def limits_of(criteria: Criteria) -> list[Limit]:
    return [
        Limit(criteria, index, threshold)
        for index, requirement in enumerate(criteria.requirements)
        for threshold in requirement.thresholds
    ]


def with_limits(criteria: Criteria, values: Mapping[Limit, float]) -> Criteria:
    requirements = list(criteria.requirements)
    for limit, value in values.items():
        own = requirements[limit.index]
        requirements[limit.index] = own.model_copy(update={"expression": limit.moved(value, own.expression)})
    return criteria.model_copy(update={"requirements": tuple(requirements)})
