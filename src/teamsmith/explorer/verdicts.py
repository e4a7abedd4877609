"""Whether a design's runs show that a requirement is met or missed, and how many more would."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, Literal, NamedTuple, TypeAlias

from teamsmith.explorer.formulas import SEED, Formula, Sample, Statistic, by_case
from teamsmith.explorer.ranges import ANY, Range, range_of
from teamsmith.explorer.sequential import Bounds, clean_runs
from teamsmith.model.censoring import limit_of
from teamsmith.model.expressions import Expression, nearly_equal

Verdict: TypeAlias = Literal["met", "missed", "undecided"]

LONGEST_FORECAST = 100_000  # seeds
_FORECASTS = sorted({0, *(round(LONGEST_FORECAST * 0.95**step) for step in range(230))})
_FEWEST_TO_MISS_A_MEAN = 8


class Terms(NamedTuple):
    """What a design is judged on. Its shares are of the study's one risk of calling a design met that is not."""

    share: float = 1.0  # for all of its runs together
    stake: float = 0.0  # for its fresh runs alone
    unsettled: bool = False  # runs that pass so far count as enough
    unseeded: bool = False  # the code uses chance that runs do not report
    all_cases: bool = True  # or else its runs leave some out


ALONE = Terms()  # of a design that shares the risk with no other


class _Case:
    """The runs under one set of conditions, with the statistics' estimates added."""

    def __init__(self, samples: list[Sample], *, noisy: bool) -> None:
        self.samples, self.noisy = samples, noisy
        self._ordered: dict[str, list[Any]] = {}

    def range(self, name: str, statistic: Statistic, bounds: Bounds) -> Range:
        estimate = limit_of(self.samples[0][name])
        if statistic.is_extreme and bounds.seeds < clean_runs(bounds.risk):
            return (estimate, ANY[1]) if statistic.function == "max" else (ANY[0], estimate)
        if statistic.is_extreme or not self.noisy:
            return estimate, estimate
        if name not in self._ordered:
            self._ordered[name] = sorted(limit_of(statistic.read(sample)) for sample in self.samples)
        values = self._ordered[name]
        if statistic.function == "percentile":
            return bounds.of_a_percentile(values, statistic.share)
        # No number of runs could show `probability(x) >= 100 %`, so it counts as the plain `x`.
        is_at_a_limit = values[0] == values[-1] and any(nearly_equal(estimate, each) for each in statistic.limits)
        if is_at_a_limit and bounds.seeds >= clean_runs(bounds.risk):
            return estimate, estimate
        return bounds.of_a_share(sum(values), len(values)) if isinstance(values[0], bool) else bounds.of_a_mean(values)


class Evidence:
    """One design's runs, as they bear on one requirement."""

    def __init__(
        self,
        formula: Formula,
        samples: Sequence[Sample],
        fresh: Sequence[bool],  # by sample
        noisy_cases: frozenset[Hashable],
        *,
        holds: bool,
    ) -> None:
        self._formula, self._samples, self._fresh, self._noisy_cases = formula, samples, fresh, noisy_cases
        self._holds, self._is_plain = holds, not formula.statistics

    def verdict(self, terms: Terms, risk: float, risk_of_a_miss: float, more_seeds: int = 0) -> Verdict:
        """With `more_seeds`, what it would be after so many fresh ones that go like those so far."""
        if not self._holds:
            is_shown = self._is_plain or self._is_shown_missed(risk_of_a_miss, more_seeds)
            return "missed" if is_shown else "undecided"
        if not terms.all_cases:
            return "undecided"
        if terms.unsettled or not self._noisy_cases:
            return "met"
        is_shown = any(self._is_shown_met(*way) for way in self._ways_to_be_met(terms, risk, more_seeds))
        return "met" if is_shown else "undecided"

    def ranges(self, part: Expression, terms: Terms, risk: float, risk_of_a_miss: float) -> Iterator[list[Range]]:
        """What a part of the outer formula is worth in the runs, and can be worth in each test of a verdict."""
        yield [range_of(part, _known_in(sample).__getitem__) for sample in self._completed]
        if self._noisy_cases and not self._is_plain:
            yield list(self._ranges(part, self._cases, self._bounds_to_miss(risk_of_a_miss, 0)))
            for cases, seeds, own_risk in self._ways_to_be_met(terms, risk, 0):
                yield list(self._ranges(part, cases, self._bounds_to_meet(seeds, own_risk)))

    def seeds_to_decide(self, terms: Terms, risk: float, risk_of_a_miss: float) -> int:
        """If further runs go like those so far. It errs on the low side."""
        place = bisect_left(
            _FORECASTS, True, key=lambda more: self.verdict(terms, risk, risk_of_a_miss, more) != "undecided"
        )
        return _FORECASTS[place - 1] + 1 if place else 0

    @cached_property
    def _completed(self) -> Sequence[Sample]:
        return self._formula.completed(self._samples)

    @cached_property
    def _cases(self) -> list[_Case]:
        return self._by_case(self._completed)

    @cached_property
    def _fresh_cases(self) -> list[_Case]:
        return self._by_case(sample for sample, fresh in zip(self._completed, self._fresh, strict=True) if fresh)

    def _by_case(self, samples: Iterable[Sample]) -> list[_Case]:
        return [_Case(alike, noisy=case in self._noisy_cases) for case, alike in by_case(samples).items()]

    def _ways_to_be_met(self, terms: Terms, risk: float, more_seeds: int) -> list[tuple[list[_Case], int, float]]:
        """By the fresh runs alone, or by all. Each way has its cases, seeds and risk."""
        seeds, fresh_seeds = (_seeds_in(cases) for cases in (self._cases, self._fresh_cases))
        like_fresh = self._fresh_cases if 2 * fresh_seeds >= seeds or not more_seeds else self._cases
        ways = ((like_fresh, fresh_seeds + more_seeds, terms.stake), (self._cases, seeds + more_seeds, terms.share))
        return [(cases, count, share * risk) for cases, count, share in ways if share and count]

    def _is_shown_met(self, cases: Sequence[_Case], seeds: int, risk: float) -> bool:
        """A design that misses does so in one case at least, so the cases need not share the risk."""
        if (self._is_plain or self._formula.reads_single_runs) and seeds < clean_runs(risk):
            return False
        if self._is_plain:
            return True
        truths = self._ranges(self._formula.outer, cases, self._bounds_to_meet(seeds, risk))
        return all(truth == (True, True) for truth in truths)

    def _is_shown_missed(self, risk: float, more_seeds: int) -> bool:
        if not self._noisy_cases:
            return True
        return (False, False) in self._ranges(self._formula.outer, self._cases, self._bounds_to_miss(risk, more_seeds))

    def _bounds_to_meet(self, seeds: int, risk: float) -> Bounds:
        return Bounds(risk / len(self._formula.outer_statistics), seeds, clean_runs(risk))

    def _bounds_to_miss(self, risk: float, more_seeds: int) -> Bounds:
        tests = len(self._noisy_cases) * len(self._formula.outer_statistics)
        return Bounds(risk / tests, _seeds_in(self._cases) + more_seeds, _FEWEST_TO_MISS_A_MEAN)

    def _ranges(self, part: Expression, cases: Sequence[_Case], bounds: Bounds) -> Iterable[Range]:
        """What it can be worth in each case, or in each run if the requirement reads single runs too."""
        statistics = self._formula.outer_statistics
        pooled = {name: _overall_range(cases, name, each, bounds) for name, each in statistics.items() if each.overall}
        for case in cases:
            ranges = {name: pooled.get(name) or case.range(name, each, bounds) for name, each in statistics.items()}
            for sample in case.samples if self._formula.reads_single_runs else case.samples[:1]:
                yield range_of(part, (_known_in(sample) | ranges).__getitem__)


def _known_in(sample: Sample) -> dict[str, Range]:
    return {name: (limit_of(value),) * 2 for name, value in sample.items()}


def _overall_range(cases: Sequence[_Case], name: str, statistic: Statistic, bounds: Bounds) -> Range:
    """The runs of one seed share their luck, so their mean counts as one run."""
    by_seed = defaultdict(list)
    for sample in (sample for case in cases for sample in case.samples):
        by_seed[sample[SEED]].append(sample)
    means: list[Sample] = [{name: alike[0][name], "mean": statistic.estimate(alike)} for alike in by_seed.values()]
    together = _Case(means, noisy=any(case.noisy for case in cases))
    return together.range(name, statistic._replace(read=itemgetter("mean")), bounds)


def _seeds_in(cases: Sequence[_Case]) -> int:
    return min((len(case.samples) for case in cases), default=0)
