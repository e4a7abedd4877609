"""How far two simulators agree about the same designs under the same seeds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from statistics import correlation, median
from typing import Any

from teamsmith.explorer.assessment import Assessment, assess
from teamsmith.explorer.judging import Judge, Judgement
from teamsmith.explorer.ranking import Miss, Ranking
from teamsmith.explorer.schema import CONFIRMING
from teamsmith.explorer.score import Score
from teamsmith.explorer.store import Store
from teamsmith.explorer.trial import Trial
from teamsmith.model.criteria import Criteria
from teamsmith.model.design import Design


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One design. Its ranks are among those compared, and designs that failed have none."""

    design: Design
    first: Assessment  # its figures are of the seeds compared, and its verdict is the study's
    second: Assessment
    is_refuted: bool  # the study has it as met, and the second simulator does not bear that out
    first_rank: int | None
    second_rank: int | None

    @property
    def agrees(self) -> bool:
        """Whether its runs on these seeds pass on both, or on neither."""
        return self.first.passes_so_far == self.second.passes_so_far

    @property
    def differences(self) -> dict[str, float]:
        """Of each metric: the second simulator's value less the first's."""
        first, second = self.first.metrics, self.second.metrics
        return {name: second[name] - value for name, value in first.items() if name in second}

    def to_json(self) -> dict[str, Any]:
        sides = {
            side: {
                "rank": rank,
                "verdict": each.verdict,
                "feasible": each.feasible,
                "runs": each.runs,
                "metrics": each.metrics,
                "missed": [name for name, margin in each.requirements.items() if not margin.holds],
                **({} if each.error is None else {"error": each.error}),
            }
            for side, each, rank in (("first", self.first, self.first_rank), ("second", self.second, self.second_rank))
        }
        return {**self.design.to_json(), **sides, "refuted": self.is_refuted, "differences": self.differences}


@dataclass(frozen=True, kw_only=True)
class Confirmation:
    """A study's best designs, in its order, on its own simulator (the first) and on another."""

    simulators: tuple[str, str]
    criteria: Criteria
    designs: tuple[Comparison, ...]
    best: str | None  # the study's

    @property
    def refutes_best(self) -> bool:
        return any(each.is_refuted and each.design.id == self.best for each in self.designs)

    @property
    def compared(self) -> list[Comparison]:
        return [each for each in self.designs if each.first_rank and each.second_rank]

    @property
    def rank_agreement(self) -> float | None:
        """Kendall's tau-b, from -1 to 1. None if either simulator tells no two designs apart."""
        pairs = list(permutations(self.compared, 2))  # both ways round, which makes tau-b a plain correlation
        first = [_order(a.first.score, b.first.score) for a, b in pairs]
        second = [_order(a.second.score, b.second.score) for a, b in pairs]
        return correlation(first, second) if any(first) and any(second) else None

    @property
    def same_best(self) -> bool:
        return any(each.first_rank == each.second_rank == 1 for each in self.designs)

    @property
    def same_verdicts(self) -> int:
        return sum(each.agrees for each in self.compared)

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
            "best": self.best,
            "refutes_best": self.refutes_best,
            "rank_agreement": self.rank_agreement,
            "same_best": self.same_best,
            "same_verdicts": self.same_verdicts,
            "compared": len(self.compared),
            "median_differences": self.median_differences,
            "units": {name: unit for name, unit in self.criteria.units.items() if unit},
            "designs": [each.to_json() for each in self.designs],
        }


def compare(store: Store, ranking: Ranking, simulator: str, reruns: Mapping[str, Sequence[Trial]]) -> Confirmation:
    """Each design is judged on the other simulator as the study has judged it, on the seeds that were rerun."""
    judge, found = Judge(ranking.criteria), []
    for design, trials in store.fetch([id for id in ranking.entries.ids if id in reruns]):
        terms, again = ranking.entries.terms(design.id), {(each.seed, each.case): each for each in reruns[design.id]}
        lacking = {each.seed for each in trials if (each.seed, each.case) not in again}
        if own := [each for each in trials if each.seed not in lacking]:
            verdict = Judgement(judge, design.parameters, trials, terms).verdict
            first = assess(judge, design, own, terms)
            second = assess(judge, design, [again[e.seed, e.case]._replace(final=e.final) for e in own], terms)
            falls_short = second.verdict == "missed" or (first.feasible and not second.passes_so_far)
            is_refuted = verdict == "met" and falls_short and second.error is None
            found.append((first.model_copy(update={"verdict": verdict}), second, is_refuted))
    sound = [each for each in found if each[0].error is None and each[1].error is None]
    designs = tuple(
        Comparison(
            design=first.design,
            first=first,
            second=second,
            is_refuted=is_refuted,
            first_rank=None if first.error or second.error else 1 + sum(e[0].score < first.score for e in sound),
            second_rank=None if first.error or second.error else 1 + sum(e[1].score < second.score for e in sound),
        )
        for first, second, is_refuted in found
    )
    simulators, best = (next(store.runs()).simulator, simulator), ranking.best.design.id if ranking.best else None
    return Confirmation(simulators=simulators, criteria=ranking.criteria, designs=designs, best=best)


def stored_confirmations(store: Store, ranking: Ranking, only: str | None = None) -> list[Confirmation]:
    """What `confirm` has stored, for each other simulator; of all designs, or of the one with that id."""
    reruns: dict[str, dict[str, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for run in store.runs(CONFIRMING, only):
        reruns[run.simulator][run.design.id].append(Trial.of(dict(run)))
    found = (compare(store, ranking, simulator, by_design) for simulator, by_design in reruns.items())
    return [each for each in found if each.designs]


def refutations(store: Store, ranking: Ranking) -> dict[str, Miss]:
    """What the best design misses on other simulators."""
    confirmations = stored_confirmations(store, ranking, ranking.best.design.id) if ranking.best else []
    return {
        confirmation.simulators[1]: Miss.of(each.design, each.second.requirements)
        for confirmation in confirmations
        for each in confirmation.designs
        if each.is_refuted
    }


def _order(one: Score, other: Score) -> int:
    return (one > other) - (one < other)
