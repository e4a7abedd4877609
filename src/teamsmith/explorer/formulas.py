"""Requirements and objectives as functions of a design's runs."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import permutations
from typing import Any, NamedTuple, TypeAlias

from teamsmith.model.censoring import Censored, censored, limit_of
from teamsmith.model.criteria import STATISTICS
from teamsmith.model.expressions import (
    COMPARISONS,
    LOGIC,
    Call,
    Constant,
    Expression,
    Reference,
    apply,
    as_function,
    nearly_equal,
    references,
)

# One run's metrics, readings, parameters and conditions, in SI units; also its seed, and its conditions as one key.
Sample: TypeAlias = Mapping[str, Any]
SEED, CASE = "#seed", "#case"


class Outcome(NamedTuple):
    holds: bool
    relative: float
    margin: float
    yes_or_no: bool = False
    never: bool = False  # it fails because a goal was never met


class Statistic(NamedTuple):
    function: str  # mean, which is also a probability; percentile; min; or max
    read: Callable[[Sample], Any]
    share: float  # of a percentile
    overall: bool  # it is a mean over all cases together
    limits: list[Any]  # the constants that it is compared with

    @property
    def is_extreme(self) -> bool:
        return self.function in ("min", "max")

    def estimate(self, samples: Sequence[Sample]) -> Any:
        values = list(map(self.read, samples))
        if self.function != "percentile":
            return apply(self.function, values)
        if any(value != value for value in values):
            return math.nan
        place = math.ceil(self.share * len(values) - 1e-9) - 1  # the least value that this share of runs stays within
        return censored(float(sorted(values)[place]), sorted(map(limit_of, values))[place])


class Formula:
    def __init__(self, expression: Expression, *, in_each_case: bool = False) -> None:
        """With `in_each_case`, a mean, probability or percentile is taken over the seeds of one case at a time."""
        self.statistics: dict[str, Statistic] = {}  # inner ones first
        self._events: list[Callable[[Sample], Outcome]] = []  # whose probabilities it reads
        self.outer = self._without_statistics(expression)
        read = {each.name for each in references(self.outer) if each.source != "variable"}
        self.outer_statistics = {name: each for name, each in self.statistics.items() if name in read}
        self.reads_single_runs = bool(read - self.statistics.keys())
        self.is_a_mean = all(each.function == "mean" for each in self.statistics.values())
        self.reads_only_means = self.is_a_mean and not (self.reads_single_runs or self._events)
        self._in_each_case = in_each_case
        self._value, self._outcome = _reader(self.outer), _tester(self.outer)

    def values(self, samples: Sequence[Sample]) -> list[float]:
        return list(map(self._value, self.completed(samples)))

    def mean(self, samples: Sequence[Sample]) -> float:
        values = self.values(samples)
        return apply("mean", values) if Censored in map(type, values) else sum(map(float, values)) / len(values)

    def outcomes(self, samples: Sequence[Sample]) -> list[Outcome]:
        completed = self.completed(samples)
        if self.reads_single_runs:
            return list(map(self._outcome, completed))
        in_case = {case: self._outcome(alike[0]) for case, alike in by_case(completed).items()}
        return [in_case[sample[CASE]] for sample in completed]

    def way_to_a_change(self, samples: Sequence[Sample]) -> float:
        """Of a probability whose event is alike in all runs: how far they are from the other outcome, from 0 to 1."""
        for event in self._events:
            outcomes = list(map(event, self.completed(samples)))
            if len({each.holds for each in outcomes}) == 1:
                return sum(abs(each.relative) for each in outcomes) / len(outcomes)
        return 0.0

    def has_estimates(self, samples: Sequence[Sample]) -> bool:
        """Whether it has statistics, and each of them has a value."""
        estimates = [sample[name] for sample in self.completed(samples) for name in self.statistics]
        return bool(estimates) and not any(map(math.isnan, estimates))

    def completed(self, samples: Sequence[Sample]) -> Sequence[Sample]:
        """With the statistics' estimates added."""
        for name, statistic in self.statistics.items():
            if self._in_each_case and not (statistic.is_extreme or statistic.overall):
                in_case = {case: statistic.estimate(alike) for case, alike in by_case(samples).items()}
                samples = [{**sample, name: in_case[sample[CASE]]} for sample in samples]
            else:
                value = statistic.estimate(samples)
                samples = [{**sample, name: value} for sample in samples]
        return samples

    def _without_statistics(self, expression: Expression) -> Expression:
        if not isinstance(expression, Call):
            return expression
        arguments = tuple(map(self._without_statistics, expression.arguments))
        for one, other in permutations(arguments) if expression.function in COMPARISONS else ():
            if isinstance(one, Reference) and one.name in self.statistics and isinstance(other, Constant):
                self.statistics[one.name].limits.append(other.value)
        if expression.function not in STATISTICS:
            return Call(function=expression.function, arguments=arguments)
        if isinstance(arguments[0], Call) and arguments[0].function in COMPARISONS | LOGIC:
            self._events.append(_tester(arguments[0]))
        name, last = f"#{len(self.statistics)}", arguments[-1]
        share = last.value if isinstance(last, Constant) and isinstance(last.value, float) else 0.0
        overall = (function := expression.function.removesuffix("_of_runs")) == "overall"
        self.statistics[name] = Statistic("mean" if overall else function, _reader(arguments[0]), share, overall, [])
        return Reference(source="metric", name=name)


def by_case(samples: Iterable[Sample]) -> dict[Hashable, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample[CASE]].append(sample)
    return groups


def worst(outcomes: Sequence[Outcome]) -> Outcome:
    if len(outcomes) == 1:
        return outcomes[0]
    return min(outcomes, key=lambda each: (not math.isnan(each.margin), each.holds, not each.never, each.margin))


def _reader(expression: Expression) -> Callable[[Sample], Any]:
    function = as_function(expression)

    def read(sample: Sample) -> Any:
        value = function(lambda reference: sample.get(reference.name))
        return math.nan if value is None else value

    return read


def _tester(expression: Expression) -> Callable[[Sample], Outcome]:
    function, arguments = (expression.function, expression.arguments) if isinstance(expression, Call) else ("", ())
    if function in ("and", "or", "implies", "not"):
        testers = list(map(_tester, arguments))
        return lambda sample: _joined(function, [test(sample) for test in testers])
    if function in COMPARISONS:
        left, right = map(_reader, arguments)
        return lambda sample: _compared(function, left(sample), right(sample))
    holds = _reader(expression)
    return lambda sample: _compared("==", holds(sample), True)


def _joined(function: str, sides: list[Outcome]) -> Outcome:
    """Sides may differ in unit, so a compound requirement's margin is relative."""
    if function in ("implies", "not"):
        sides[0] = Outcome(not sides[0].holds, -sides[0].relative, -sides[0].margin)
    deciding = min(sides) if function == "and" else max(sides)
    is_undefined = any(math.isnan(side.margin) for side in sides)
    return deciding._replace(margin=math.nan if is_undefined else deciding.relative, yes_or_no=True)


def _compared(function: str, left: Any, right: Any) -> Outcome:
    if left != left or right != right:
        return Outcome(False, -1.0, math.nan)
    is_censored = type(left) is Censored or type(right) is Censored
    holds = bool(apply(function, (left, right)) if is_censored else COMPARISONS[function](left, right))
    if isinstance(left, bool | str) or is_censored:
        return Outcome(holds, 1.0 if holds else -1.0, 1.0 if holds else -1.0, True, is_censored and not holds)
    gap = 0.0 if nearly_equal(left, right) else left - right
    margin = -abs(gap) if function == "==" else abs(gap) if function == "!=" else gap if ">" in function else -gap
    return Outcome(holds, margin / (abs(left) + abs(right)) if margin else 0.0, margin)
