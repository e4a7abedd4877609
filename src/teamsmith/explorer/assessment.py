"""One design as users see it: its verdict, margins, figures and the seeds that are worth a look."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Literal

from pydantic import InstanceOf

from teamsmith.explorer.judging import BySeed, Judge, Judgement
from teamsmith.explorer.score import Score
from teamsmith.explorer.trial import Trial
from teamsmith.explorer.uncertainty import Interval, half_width, outliers, share_interval
from teamsmith.explorer.verdicts import ALONE, Terms, Verdict
from teamsmith.model.censoring import Censored
from teamsmith.model.design import Design
from teamsmith.model.frozen import Frozen
from teamsmith.model.units import format_quantity, from_si
from teamsmith.model.values import Scalar

NEVER = "†"  # marks what rests on a goal that was never met
WORKED_ON_RETRY = "a run failed, and then worked when it was tried again"
_MOST_FLAGS = 3  # for each requirement and objective


class Margin(Frozen):
    """How a design fares on a requirement. The margin is the room that it has in its worst run or case."""

    verdict: Verdict = "missed"
    met: bool
    holds: bool = False  # in the runs so far, whether or not they are enough
    never: bool = False  # it fails because a goal was never met
    margin: float
    unit: str
    yes_or_no: bool  # it is not one comparison of two amounts, so the margin is a plain number from -1 to 1
    shortfall: float  # relative to the sizes compared, so that different requirements can be added
    probability: float  # the share of runs that pass, in the worst case
    interval: Interval  # of the probability

    @property
    def size(self) -> str:
        """The margin with its sign, where it has a size."""
        if self.yes_or_no or not self.margin:
            return ""
        return f"{'+' if self.holds else '-'}{format_quantity(abs(self.margin), self.unit)}"

    def __str__(self) -> str:
        return f"{self.verdict} {NEVER if self.never else self.size}".rstrip()


class Flag(Frozen):
    """A seed worth a look: the design fails there but not always, or its result is far from its usual one."""

    kind: Literal["unstable", "outlier"]
    seed: int
    conditions: dict[str, Scalar]
    detail: str


class Assessment(Frozen):
    """The verdict and margins rest on all runs. A finalist's figures are of its fresh seeds, where luck is no bias."""

    design: Design
    verdict: Verdict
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
    censored: tuple[str, ...]  # metrics, readings and objectives that hold the time of a goal that was never met
    flags: tuple[Flag, ...]
    score: InstanceOf[Score]

    @property
    def feasible(self) -> bool:
        return self.verdict == "met"

    @property
    def passes_so_far(self) -> bool:
        return self.score.passes


def assess(
    judge: Judge, design: Design, trials: Sequence[Trial], terms: Terms = ALONE, *, flags: bool = True
) -> Assessment:
    judgement = Judgement(judge, design.parameters, trials, terms)
    reported = reported_trials(judgement.sound)
    metrics, intervals = _metrics(reported)
    objectives, censored = {}, {name: None for trial in judgement.sound for name in trial.censored}
    if judgement.is_measured:
        samples = judge.samples(design.parameters, reported)
        by_seed = judge.values_by_seed(design.parameters, reported) if len(reported) > 1 else None
        for index, (objective, formula) in enumerate(zip(judge.criteria.objectives, judge.objectives, strict=True)):
            objectives[objective.name] = shown = from_si(formula.mean(samples), objective.unit)
            if formula.is_a_mean and by_seed:
                values = [from_si(value, objective.unit) for value in by_seed[index].values()]
                intervals[objective.name] = _interval(shown, values)
            if type(judgement.values[index]) is Censored:
                censored[objective.name] = None
    error = next((trial.error for trial in judgement.failed), None)
    if judgement.undefined:
        error = f"in design {design.id}, {judgement.undefined} has no value; look for a division by zero"
    return Assessment(
        design=design,
        verdict=judgement.verdict,
        runs=len(trials),
        seeds=len({trial.seed for trial in trials}),
        finalist=bool(reported) and all(trial.final for trial in reported),
        noisy=bool(judgement.noisy_cases),
        failed_runs=len(judgement.failed),
        error=error,
        metrics=metrics,
        requirements=_margins(judge, judgement),
        objectives=objectives,
        intervals={name: interval for name, interval in intervals.items() if interval},
        censored=tuple(censored),
        flags=tuple(_flags(judge, judgement)) if flags and judgement.is_measured else (),
        score=judgement.score,
    )


def _margins(judge: Judge, judgement: Judgement) -> dict[str, Margin]:
    found = {}
    for index, (outcome, shortfall) in enumerate(judgement.tests):
        requirement, by_case = judge.criteria.requirements[index], defaultdict(list)
        for trial, passes in zip(judgement.sound, judgement.alone(index), strict=True):
            by_case[trial.case].append(passes)
        case = min(by_case, key=lambda each: (fmean(by_case[each]), each not in judgement.noisy_cases))
        probability, unit = fmean(by_case[case]), "" if outcome.yes_or_no else requirement.unit
        is_certain = not requirement.needs_run or case not in judgement.noisy_cases
        found[requirement.name] = Margin(
            verdict=judgement.verdicts[index],
            met=judgement.verdicts[index] == "met",
            holds=outcome.holds,
            never=outcome.never,
            margin=from_si(outcome.margin, unit) + 0.0,
            unit=unit,
            yes_or_no=outcome.yes_or_no,
            shortfall=shortfall,
            probability=probability,
            interval=(probability,) * 2 if is_certain else share_interval(sum(by_case[case]), len(by_case[case])),
        )
    return found


def reported_trials(sound: Sequence[Trial]) -> Sequence[Trial]:
    """The fresh seeds alone, unless the others far outweigh them."""
    fresh = [trial for trial in sound if trial.final]
    return fresh if 3 * len(fresh) >= len(sound) else sound


def _metrics(trials: Sequence[Trial]) -> tuple[dict[str, float], dict[str, Interval | None]]:
    means, intervals = {}, {}
    for name in trials[0].metrics if trials else ():
        by_seed = defaultdict(list)
        for trial in trials:
            by_seed[trial.seed].append(trial.metrics[name])
        means[name] = math.fsum(trial.metrics[name] for trial in trials) / len(trials)
        intervals[name] = _interval(means[name], list(map(fmean, by_seed.values())))
    return means, intervals


def _interval(middle: float, values: Sequence[float]) -> Interval | None:
    return (middle - (half := half_width(values)), middle + half) if len(values) > 1 else None


def _flags(judge: Judge, judgement: Judgement) -> Iterator[Flag]:
    sound = judgement.sound
    for trial in [each for each in sound if each.earlier_error][:_MOST_FLAGS]:
        detail = f"{WORKED_ON_RETRY} ({str(trial.earlier_error).splitlines()[0]})"
        yield Flag(kind="unstable", seed=trial.seed, conditions=trial.conditions, detail=detail)
    if len(seeds := {trial.seed for trial in (*sound, *judgement.failed)}) == 1:
        return
    failures: Mapping[str, Sequence[Trial]] = {"a run failed": judgement.failed} | {
        f"a single run falls short of {each.name}": [
            trial for trial, passes in zip(sound, judgement.alone(i), strict=True) if not passes
        ]
        for i, each in enumerate(judge.criteria.requirements)
    }
    for detail, failed in failures.items():
        by_seed = {trial.seed: trial for trial in reversed(failed)}
        for seed in sorted(by_seed)[:_MOST_FLAGS] if len(by_seed) < len(seeds) else ():
            yield Flag(kind="unstable", seed=seed, conditions=by_seed[seed].conditions, detail=detail)
    for objective, formula in zip(judge.criteria.objectives, judge.objectives, strict=True):
        by_case: dict[Hashable, BySeed] = defaultdict(dict)
        for trial, sample in zip(sound, judgement.samples, strict=True):
            by_case[trial.case][trial.seed] = from_si(formula.mean([sample]), objective.unit)
        conditions: dict[Hashable, dict[str, Scalar]] = {trial.case: trial.conditions for trial in sound}
        far = [(case, seed, values[seed]) for case, values in by_case.items() for seed in outliers(values)]
        for case, seed, value in far[:_MOST_FLAGS]:
            detail = f"a single run gives {format_quantity(value, objective.unit)} for {objective.text}"
            yield Flag(kind="outlier", seed=seed, conditions=conditions[case], detail=detail)
