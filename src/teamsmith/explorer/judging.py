"""Judges one design by its runs: margins, objectives, and a score to sort by."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

from teamsmith.explorer.formulas import Formula, Outcome, Sample, worst
from teamsmith.explorer.trial import Trial
from teamsmith.explorer.uncertainty import Interval, half_width, outliers, share_interval
from teamsmith.model.criteria import Criteria
from teamsmith.model.design import Design
from teamsmith.model.frozen import Frozen
from teamsmith.model.units import format_quantity, from_si, parse_unit
from teamsmith.model.values import Scalar

# Lower is better: 0 if it meets the requirements, 1 if not, 2 if a run failed; how far it falls short; each objective.
Score: TypeAlias = tuple[float, ...]
BySeed: TypeAlias = dict[int, float]

_UNDEFINED = (2.0, 2.0)
_MOST_FLAGS = 3  # for each requirement and objective


class Margin(Frozen):
    """How much room a design has on a requirement in its worst run. Negative is a miss."""

    met: bool
    margin: float
    unit: str
    yes_or_no: bool  # it is not one comparison, so the margin is a plain number from -1 to 1
    shortfall: float  # from 0 to 1, relative to the sizes compared, so that different requirements can be added
    probability: float  # the share of seeds on which it holds
    interval: Interval  # of the probability

    def __str__(self) -> str:
        amount = format_quantity(abs(self.margin), self.unit)
        if self.yes_or_no or not self.margin:
            return "met" if self.met else "missed"
        return f"met +{amount}" if self.met else f"missed -{amount}"


class Flag(Frozen):
    """A seed worth a look: the design fails there but not always, or its result is far from its usual one."""

    kind: Literal["unstable", "outlier"]
    seed: int
    conditions: dict[str, Scalar]
    detail: str


class Verdict(Frozen):
    """A finalist's figures are those of its fresh seeds. Any run can show that it fails or misses a requirement."""

    design: Design
    runs: int
    seeds: int
    finalist: bool
    noisy: bool
    failed_runs: int
    error: str | None  # of the first failed run
    metrics: dict[str, float]  # means over the runs
    requirements: dict[str, Margin]
    objectives: dict[str, float]
    intervals: dict[str, Interval]  # 95 %, of metrics and objectives
    flags: tuple[Flag, ...]
    score: tuple[float, ...]

    @property
    def feasible(self) -> bool:
        return self.error is None and all(margin.met for margin in self.requirements.values())


class _Assessment(NamedTuple):
    score: Score
    error: str | None
    requirements: list[tuple[Outcome, float]]  # each with its shortfall
    objectives: list[float]


class Judge:
    def __init__(self, criteria: Criteria) -> None:
        self.criteria = criteria
        self._factors = {name: float(parse_unit(unit).factor) for name, unit in criteria.units.items()}
        self._factors = {name: factor for name, factor in self._factors.items() if factor != 1}
        self.requirements = [Formula(each.expression) for each in criteria.requirements]
        self.objectives = [Formula(each.expression) for each in criteria.objectives]
        self._signs = [1 if each.sense == "minimize" else -1 for each in criteria.objectives]

    def score(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> Score:
        return self._assess(parameters, trials).score

    def objectives_by_seed(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> list[BySeed]:
        """In SI units, and with the sign that makes lower better."""
        groups = self._by_seed(parameters, _reported(trials))
        return [
            {seed: sign * formula.mean(samples) for seed, samples in groups.items()}
            for formula, sign in zip(self.objectives, self._signs, strict=True)
        ]

    def objective_in(self, text: str, parameters: Mapping[str, Scalar], trial: Trial) -> float:
        """The objective that is written like this, in one run and in its own unit."""
        objective, formula = next(
            pair for pair in zip(self.criteria.objectives, self.objectives, strict=True) if pair[0].text == text
        )
        return from_si(formula.mean(self._samples(parameters, [trial])), objective.unit)

    def margins_by_seed(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> list[BySeed]:
        groups = self._by_seed(parameters, _reported(trials))
        return [
            {seed: worst(f.outcomes(samples)).margin for seed, samples in groups.items()} for f in self.requirements
        ]

    def margins(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> dict[str, Margin]:
        groups, margins = self._by_seed(parameters, _reported(trials)), {}
        for requirement, formula in zip(self.criteria.requirements, self.requirements, strict=True):
            outcome, shortfall = self._test(formula, parameters, trials)
            passes = sum(worst(formula.outcomes(samples)).met for samples in groups.values())
            certain = not requirement.needs_run or (len(groups) == 1 and not _is_noisy(trials))
            margins[requirement.name] = Margin(
                met=outcome.met,
                margin=from_si(outcome.margin, requirement.unit) + 0.0,
                unit=requirement.unit,
                yes_or_no=outcome.yes_or_no,
                shortfall=shortfall,
                probability=passes / len(groups),
                interval=(passes / len(groups),) * 2 if certain else share_interval(passes, len(groups)),
            )
        return margins

    def verdict(self, design: Design, trials: Sequence[Trial], *, flags: bool = True) -> Verdict:
        assessment, reported = self._assess(design.parameters, trials), _reported(trials)
        measured = bool(reported) and assessment.score != _UNDEFINED
        error = assessment.error
        if assessment.score == _UNDEFINED:
            error = f"in design {design.id}, {error}"
        metrics, intervals = {}, {}
        for name in reported[0].metrics if reported else ():
            by_seed = defaultdict(list)
            for trial in reported:
                by_seed[trial.seed].append(trial.metrics[name])
            metrics[name] = math.fsum(trial.metrics[name] for trial in reported) / len(reported)
            intervals[name] = _interval(metrics[name], list(map(fmean, by_seed.values())))
        objectives = {}
        for objective, formula, value, each_seed in zip(
            self.criteria.objectives,
            self.objectives,
            assessment.objectives,
            self.objectives_by_seed(design.parameters, trials) if measured else (),
            strict=False,
        ):
            objectives[objective.name] = shown = from_si(value, objective.unit)
            if formula.is_a_mean:
                intervals[objective.name] = _interval(shown, [from_si(v, objective.unit) for v in each_seed.values()])
        return Verdict(
            design=design,
            runs=len(_counted(trials)),
            seeds=len({trial.seed for trial in _counted(trials)}),
            finalist=all(trial.final for trial in _counted(trials)),
            noisy=_is_noisy(trials),
            failed_runs=sum(trial.error is not None for trial in trials),
            error=error,
            metrics=metrics,
            requirements=self.margins(design.parameters, trials) if measured else {},
            objectives=objectives,
            intervals={name: interval for name, interval in intervals.items() if interval},
            flags=tuple(self._flags(design.parameters, trials)) if measured and flags else (),
            score=assessment.score,
        )

    def _samples(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> list[Sample]:
        samples: list[Sample] = []
        for trial in trials:
            sample = {**parameters, **trial.conditions, **trial.metrics, **trial.readings}
            for name, factor in self._factors.items():
                if (value := trial.metrics.get(name)) is not None:
                    sample[name] = value * factor
            samples.append(sample)
        return samples

    def _by_seed(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> dict[int, list[Sample]]:
        groups = defaultdict(list)
        for trial, sample in zip(trials, self._samples(parameters, trials), strict=True):
            groups[trial.seed].append(sample)
        return groups

    def _test(
        self, formula: Formula, parameters: Mapping[str, Scalar], trials: Sequence[Trial]
    ) -> tuple[Outcome, float]:
        """The shortfall is a mean over the seeds, so that a rare miss is nearer than a usual one."""
        trials = _reported(trials) if formula.has_statistics else [trial for trial in trials if trial.error is None]
        outcomes = formula.outcomes(self._samples(parameters, trials))
        shortfalls = dict.fromkeys((trial.seed for trial in trials), 0.0)
        for trial, outcome in zip(trials, outcomes, strict=True):
            if not outcome.met:
                shortfalls[trial.seed] = max(shortfalls[trial.seed], -outcome.relative, 1e-9)
        return worst(outcomes), sum(shortfalls.values()) / len(shortfalls)

    def _assess(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> _Assessment:
        errors, reported = [trial.error for trial in trials if trial.error is not None], _reported(trials)
        if not reported:
            return _Assessment((2.0, len(errors) / len(trials)), errors[0], [], [])
        samples = self._samples(parameters, reported)
        requirements = [self._test(formula, parameters, trials) for formula in self.requirements]
        objectives = [formula.mean(samples) for formula in self.objectives]
        values = [outcome.margin for outcome, _ in requirements] + objectives
        if not all(map(math.isfinite, values)):
            names = [each.name for each in self.criteria.requirements] + [
                each.name for each in self.criteria.objectives
            ]
            name = next(name for name, value in zip(names, values, strict=True) if not math.isfinite(value))
            return _Assessment(_UNDEFINED, f"{name} has no value; look for a division by zero", [], [])
        if errors:
            return _Assessment((2.0, len(errors) / len(trials)), errors[0], requirements, objectives)
        shortfall = sum(shortfall for _, shortfall in requirements)
        signed = (value * sign for value, sign in zip(objectives, self._signs, strict=True))
        score = tuple([float(f"{value:.10g}") for value in (shortfall > 0, shortfall, *signed)])  # equals must tie
        return _Assessment(score, None, requirements, objectives)

    def _flags(self, parameters: Mapping[str, Scalar], trials: Sequence[Trial]) -> Iterator[Flag]:
        sound, seeds = [trial for trial in trials if trial.error is None], {trial.seed for trial in trials}
        if len(seeds) == 1:
            return
        samples = self._samples(parameters, sound)
        failures = {"a run failed": [trial for trial in trials if trial.error is not None]}
        for requirement, formula in zip(self.criteria.requirements, self.requirements, strict=True):
            met = (formula.outcomes([sample])[0].met for sample in samples)
            failures[f"it misses {requirement.name}"] = [t for t, holds in zip(sound, met, strict=True) if not holds]
        for detail, failed in failures.items():
            by_seed = {trial.seed: trial for trial in reversed(failed)}
            for seed in sorted(by_seed)[:_MOST_FLAGS] if len(by_seed) < len(seeds) else ():
                yield Flag(kind="unstable", seed=seed, conditions=by_seed[seed].conditions, detail=detail)
        for objective, formula in zip(self.criteria.objectives, self.objectives, strict=True):
            by_case: dict[tuple[tuple[str, Scalar], ...], BySeed] = defaultdict(dict)
            for trial, sample in zip(sound, samples, strict=True):
                by_case[tuple(trial.conditions.items())][trial.seed] = from_si(formula.mean([sample]), objective.unit)
            far = [(case, seed, values[seed]) for case, values in by_case.items() for seed in outliers(values)]
            for case, seed, value in far[:_MOST_FLAGS]:
                detail = f"{objective.text} is {format_quantity(value, objective.unit)}"
                yield Flag(kind="outlier", seed=seed, conditions=dict(case), detail=detail)


def _counted(trials: Sequence[Trial]) -> Sequence[Trial]:
    """The fresh seeds alone, unless the others outweigh them."""
    final = [trial for trial in trials if trial.final]
    return final if 2 * len(final) >= len(trials) else trials


def _reported(trials: Sequence[Trial]) -> Sequence[Trial]:
    return [trial for trial in _counted(trials) if trial.error is None]


def _is_noisy(trials: Sequence[Trial]) -> bool:
    return any(trial.noisy for trial in trials)


def _interval(middle: float, values: Sequence[float]) -> Interval | None:
    return (middle - (half := half_width(values)), middle + half) if len(values) > 1 else None
