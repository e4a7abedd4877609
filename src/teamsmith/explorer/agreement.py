"""How far two simulators agree about the same designs under the same seeds."""

import math
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median
from typing import Any

from teamsmith.explorer.judging import Judge, Score, Verdict
from teamsmith.explorer.store import CONFIRMING, Store
from teamsmith.explorer.trial import Trial
from teamsmith.model.criteria import Criteria
from teamsmith.model.design import Design


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One design. Its ranks are among those compared, and designs that failed have none."""

    design: Design
    first: Verdict
    second: Verdict
    first_rank: int | None
    second_rank: int | None

    @property
    def differences(self) -> dict[str, float]:
        """Of each metric: the second simulator's value less the first's."""
        first, second = self.first.metrics, self.second.metrics
        return {name: second[name] - value for name, value in first.items() if name in second}

    def to_json(self) -> dict[str, Any]:
        sides = {
            side: {
                "rank": rank,
                "feasible": verdict.feasible,
                "runs": verdict.runs,
                "metrics": verdict.metrics,
                "missed": [name for name, margin in verdict.requirements.items() if not margin.met],
                **({} if verdict.error is None else {"error": verdict.error}),
            }
            for side, verdict, rank in (
                ("first", self.first, self.first_rank),
                ("second", self.second, self.second_rank),
            )
        }
        return {**self.design.to_json(), **sides, "differences": self.differences}


@dataclass(frozen=True, kw_only=True)
class Confirmation:
    """A study's best designs, in its order, on its own simulator (the first) and on another."""

    simulators: tuple[str, str]
    criteria: Criteria
    designs: tuple[Comparison, ...]

    @property
    def compared(self) -> list[Comparison]:
        return [each for each in self.designs if each.first_rank and each.second_rank]

    @property
    def rank_agreement(self) -> float | None:
        """Kendall's tau-b, from -1 to 1. None if either simulator tells no two designs apart."""
        orders = [
            (_order(a.first.score, b.first.score), _order(a.second.score, b.second.score))
            for a, b in combinations(self.compared, 2)
        ]
        told_apart = sum(first != 0 for first, _ in orders) * sum(second != 0 for _, second in orders)
        return sum(first * second for first, second in orders) / math.sqrt(told_apart) if told_apart else None

    @property
    def same_best(self) -> bool:
        return any(each.first_rank == each.second_rank == 1 for each in self.designs)

    @property
    def same_verdicts(self) -> int:
        """Designs that meet the requirements on both, or on neither."""
        return sum(each.first.feasible == each.second.feasible for each in self.compared)

    @property
    def median_differences(self) -> dict[str, float]:
        """Of each metric, over the designs: the gap as a share of the larger value."""
        shares: dict[str, list[float]] = {}
        for each in self.compared:
            for name, gap in each.differences.items():
                larger = max(abs(each.first.metrics[name]), abs(each.second.metrics[name]))
                shares.setdefault(name, []).append(abs(gap) / larger if larger else 0.0)
        return {name: median(values) for name, values in shares.items()}

    def to_json(self) -> dict[str, Any]:
        return {
            "simulators": list(self.simulators),
            "rank_agreement": self.rank_agreement,
            "same_best": self.same_best,
            "same_verdicts": self.same_verdicts,
            "compared": len(self.compared),
            "median_differences": self.median_differences,
            "units": {name: unit for name, unit in self.criteria.units.items() if unit},
            "designs": [each.to_json() for each in self.designs],
        }


def compare(simulators: tuple[str, str], criteria: Criteria, pairs: Sequence[tuple[Verdict, Verdict]]) -> Confirmation:
    sound = [pair for pair in pairs if all(verdict.error is None for verdict in pair)]

    def rank(pair: tuple[Verdict, Verdict], side: int) -> int | None:
        return 1 + sum(other[side].score < pair[side].score for other in sound) if pair in sound else None

    designs = (
        Comparison(design=p[0].design, first=p[0], second=p[1], first_rank=rank(p, 0), second_rank=rank(p, 1))
        for p in pairs
    )
    return Confirmation(simulators=simulators, criteria=criteria, designs=tuple(designs))


def on_seeds(trials: Sequence[Trial], seeds: Container[int]) -> list[Trial]:
    """Under the same seed both simulators meet the same luck, so a difference is theirs."""
    return [trial._replace(final=False) for trial in trials if trial.seed in seeds]


def stored_confirmations(store: Store, criteria: Criteria, order: Sequence[str]) -> list[Confirmation]:
    """What `confirm` has stored, for each other simulator. `order` is the ranking's."""
    reruns: dict[str, dict[str, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for run in store.runs(CONFIRMING):
        reruns[run.simulator][run.design.id].append(Trial.of(dict(run)))
    judge, found = Judge(criteria), []
    for simulator, by_design in reruns.items():
        pairs = []
        for design, trials in store.fetch([id for id in order if id in by_design]):
            again = by_design[design.id]
            if seeds := {trial.seed for trial in trials} & {trial.seed for trial in again}:
                pairs.append(
                    (judge.verdict(design, on_seeds(trials, seeds)), judge.verdict(design, on_seeds(again, seeds)))
                )
        found += [compare((next(store.runs()).simulator, simulator), criteria, pairs)] if pairs else []
    return found


def _order(one: Score, other: Score) -> int:
    return (one > other) - (one < other)
