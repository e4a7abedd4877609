"""Judges one design by its runs: its verdict, and a score to sort by."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import NamedTuple, TypeAlias

from teamsmith.explorer.formulas import CASE, SEED, Formula, Outcome, Sample, worst
from teamsmith.explorer.ranges import Range
from teamsmith.explorer.score import Feedback, Score
from teamsmith.explorer.sequential import clean_runs
from teamsmith.explorer.trial import Trial
from teamsmith.explorer.verdicts import ALONE, Evidence, Terms, Verdict
from teamsmith.model.censoring import Censored
from teamsmith.model.criteria import Criteria
from teamsmith.model.expressions import Expression
from teamsmith.model.units import from_si, parse_unit
from teamsmith.model.values import Scalar

BySeed: TypeAlias = dict[int, float]

_TIE_BREAK = 1e-3  # among designs that all have a probability of 0
_UNFINISHED = 1e12  # added to an objective that holds the time of a goal that was never met


class Judge:
    def __init__(self, criteria: Criteria) -> None:
        self.criteria = criteria
        factors = {name: float(parse_unit(unit).factor) for name, unit in criteria.units.items()}
        self._factors = {name: factor for name, factor in factors.items() if factor != 1}
        self.requirements = [Formula(each.expression, in_each_case=True) for each in criteria.requirements]
        self.objectives = [Formula(each.expression) for each in criteria.objectives]
        self.signs = [1 if each.sense == "minimize" else -1 for each in criteria.objectives]

    def score(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> Score:
        return Judgement(self, parameters, trials).score

    def values(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> list[float]:
        """Of the objectives, in SI units, and with the sign that makes lower better."""
        samples = self.samples(parameters, trials)
        return [sign * formula.mean(samples) for formula, sign in zip(self.objectives, self.signs, strict=True)]

    def values_by_seed(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> list[BySeed]:
        groups = defaultdict(list)
        for trial in trials:
            groups[trial.seed].append(trial)
        values = {seed: self.values(parameters, alike) for seed, alike in groups.items()}
        return [{seed: each[index] for seed, each in values.items()} for index in range(len(self.objectives))]

    def objective_in(self, text: str, parameters: Mapping[str, Scalar], trial: Trial) -> float:
        """The objective that is written like this, in one run and in its own unit."""
        formulas = zip(self.criteria.objectives, self.objectives, strict=True)
        objective, formula = next(pair for pair in formulas if pair[0].text == text)
        return from_si(formula.mean(self.samples(parameters, [trial])), objective.unit)

    def samples(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> list[Sample]:
        samples: list[Sample] = []
        for trial in trials:
            sample = {**parameters, **trial.conditions, **trial.metrics, **trial.readings}
            sample[SEED], sample[CASE] = trial.seed, trial.case
            for name, factor in self._factors.items():
                if (value := trial.metrics.get(name)) is not None:
                    sample[name] = value * factor
            for name, limit in trial.censored.items():
                sample[name] = Censored(sample[name], limit * self._factors.get(name, 1.0))
            samples.append(sample)
        return samples


class Test(NamedTuple):
    """One requirement, over all of a design's runs."""

    outcome: Outcome  # the worst
    shortfall: float


class Judgement:
    """All that follows from one design's runs. The tests and values are of those that ran to their end."""

    def __init__(
        self, judge: Judge, parameters: Mapping[str, Scalar], trials: Sequence[Trial], terms: Terms = ALONE
    ) -> None:
        self._judge, self.terms = judge, terms
        self.sound = [trial for trial in trials if trial.error is None]
        self.failed = [trial for trial in trials if trial.error is not None]
        self.samples = judge.samples(parameters, self.sound)
        self.tests: list[Test] = []
        self.values: list[float] = []  # of the objectives, in SI units
        self.undefined: str | None = None  # the requirement or objective that has no value
        if self.sound:
            self._evaluate()

    @property
    def is_measured(self) -> bool:
        return bool(self.sound) and not self.undefined

    @cached_property
    def score(self) -> Score:
        if self.undefined or self.failed:
            return Score((2.0, 2.0 if self.undefined else len(self.failed) / (len(self.failed) + len(self.sound))))
        shortfall = sum(test.shortfall for test in self.tests)
        signed = (sign * value for sign, value in zip(self._judge.signs, self.values, strict=True))
        objectives = (rounded(value) + penalty for value, penalty in zip(signed, self.penalties, strict=True))
        return Score((float(shortfall > 0), rounded(shortfall), *objectives))

    @property
    def feedback(self) -> Feedback:
        feedback, rooms = Feedback(self.score), []
        for requirement, formula, test in zip(
            self._judge.criteria.requirements, self._judge.requirements, self.tests, strict=False
        ):
            if requirement.needs_run:
                way = formula.way_to_a_change(self.samples)  # a probability says little, from a few runs
                rooms.append((way or test.outcome.relative) if test.outcome.holds else -(way or test.shortfall))
        feedback.room, feedback.is_noisy = (
            -1.0 if self.score.has_failed else min(rooms, default=1.0),
            bool(self.noisy_cases),
        )
        return feedback

    @cached_property
    def penalties(self) -> tuple[float, ...]:
        """For each objective. They put a design that does not always finish behind all that do."""
        criteria, penalties = self._judge.criteria, []
        for objective, formula, value in zip(criteria.objectives, self._judge.objectives, self.values, strict=False):
            if type(value) is not Censored or criteria.tolerates_misses(objective):
                penalties.append(0.0)
                continue
            never = fmean(type(formula.mean([sample])) is Censored for sample in self.samples)
            left = fmean(_left_undone(trial, criteria.goals.get(objective.name, ())) for trial in self.sound)
            penalties.append(_UNFINISHED * round(1 + never + left / 100, 5))
        return tuple(penalties)

    @cached_property
    def is_unseeded(self) -> bool:
        """Whether runs that drew nothing from their seeds differ all the same."""
        first: dict[Hashable, Trial] = {}
        return any(not each.repeats(first.setdefault(each.case, each)) for each in self.sound if not each.noisy)

    @cached_property
    def noisy_cases(self) -> frozenset[Hashable]:
        everywhere = self.terms.unseeded or self.is_unseeded
        return frozenset(trial.case for trial in (*self.sound, *self.failed) if trial.noisy or everywhere)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Of each requirement."""
        return [evidence.verdict(self.terms, *self._risks) for evidence in self._evidence]

    @cached_property
    def verdict(self) -> Verdict:
        if (own := self.verdict_by_failures) == "missed" or "missed" in self.verdicts:
            return "missed"
        return "undecided" if "undecided" in self.verdicts else own

    @property
    def verdict_by_failures(self) -> Verdict:
        """If all requirements were met. A crash counts against the design. A timeout may be the machine's doing."""
        if self.undefined or not all(trial.timed_out for trial in self.failed):
            return "missed"
        return "undecided" if self.failed or not self.terms.all_cases else "met"

    def holds_if(self, formula: Formula) -> bool:
        return worst(formula.outcomes(self.samples)).holds

    def verdict_if(self, requirement: int, formula: Formula) -> Verdict:
        """Of that requirement, if this were its formula."""
        return self._evidence_for(requirement, formula, self.holds_if(formula)).verdict(self.terms, *self._risks)

    def ranges(self, requirement: int, formula: Formula, part: Expression) -> Iterator[list[Range]]:
        return self._evidence_for(requirement, formula, True).ranges(part, self.terms, *self._risks)

    def alone(self, requirement: int) -> Iterator[bool]:
        """Whether each run, taken by itself, would pass."""
        formula = self._judge.requirements[requirement]
        return (formula.outcomes([sample])[0].holds for sample in self.samples)

    @cached_property
    def is_clean(self) -> bool:
        """Whether every run passes by itself."""
        statistical = (index for index, formula in enumerate(self._judge.requirements) if formula.statistics)
        return self.score.passes and all(all(self.alone(index)) for index in statistical)

    def seeds_to_decide(self, stake: float | None = None) -> int:
        """About how many more it takes for all requirements to be met, or for one that fails so far to be missed."""
        terms = self.terms if stake is None else self.terms._replace(stake=stake)
        tested = zip(self._evidence, self.tests, strict=True)
        deciding = (evidence for evidence, test in tested if test.shortfall or self.score.passes)
        forecasts = [evidence.seeds_to_decide(terms, *self._risks) for evidence in deciding]
        return (max if self.score.passes else min)(forecasts, default=0)

    @cached_property
    def _risks(self) -> tuple[float, float]:
        """To be met, a design must pass every test. Any one of them can make it miss, so there they share the risk."""
        risk = 1 - self._judge.criteria.confidence
        return risk, risk / max(1, len(self.tests))

    @cached_property
    def _evidence(self) -> list[Evidence]:
        tested = enumerate(zip(self._judge.requirements, self.tests, strict=False))
        return [self._evidence_for(index, formula, test.outcome.holds) for index, (formula, test) in tested]

    def _evidence_for(self, requirement: int, formula: Formula, holds: bool) -> Evidence:
        noisy = self.noisy_cases if self._judge.criteria.requirements[requirement].needs_run else frozenset()
        return Evidence(formula, self.samples, [trial.final for trial in self.sound], noisy, holds=holds)

    def _evaluate(self) -> None:
        criteria, judge = self._judge.criteria, self._judge
        named = zip(criteria.requirements, judge.requirements, strict=True)
        tests = [self._test(formula, criteria.goals.get(each.name, ())) for each, formula in named]
        values = [formula.mean(self.samples) for formula in judge.objectives]
        figures = [test.outcome.margin for test in tests] + values
        if all(map(math.isfinite, figures)):
            self.tests, self.values = tests, values
        else:
            names = [each.name for each in criteria.requirements] + [each.name for each in criteria.objectives]
            self.undefined = next(name for name, value in zip(names, figures, strict=True) if not math.isfinite(value))

    def _may_yet_have_a_value(self, formula: Formula, seeds: int) -> bool:
        """As when it divides by a probability that is 0 so far."""
        is_early = bool(self.noisy_cases) and seeds < clean_runs(1 - self._judge.criteria.confidence)
        return is_early and formula.has_estimates(self.samples)

    def _test(self, formula: Formula, goals: Sequence[str]) -> Test:
        """The shortfall is a mean over the seeds, so that a rare miss is nearer than a usual one."""
        outcomes = formula.outcomes(self.samples)
        shortfalls = dict.fromkeys((trial.seed for trial in self.sound), 0.0)
        deciding = worst(outcomes)
        if math.isnan(deciding.margin) and self._may_yet_have_a_value(formula, len(shortfalls)):
            deciding = Outcome(False, -1.0, -1.0, yes_or_no=True)
            outcomes = [deciding] * len(outcomes)
        tie_break = 0.0 if deciding.holds else _TIE_BREAK * formula.way_to_a_change(self.samples)
        for trial, outcome in zip(self.sound, outcomes, strict=True):
            if not outcome.holds:
                shortfall = max(-outcome.relative, 1e-9) + _left_undone(trial, goals) + tie_break
                shortfalls[trial.seed] = max(shortfalls[trial.seed], shortfall)
        return Test(deciding, sum(shortfalls.values()) / len(shortfalls))


def rounded(value: float) -> float:
    """So that equals tie."""
    return float(f"{value:.10g}")


def _left_undone(trial: Trial, goals: Sequence[str]) -> float:
    return fmean(1 - trial.progress.get(goal, 1.0) for goal in goals) if goals else 0.0
