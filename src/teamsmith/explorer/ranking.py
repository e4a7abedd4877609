"""Puts judged designs in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from operator import le
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias, overload

from teamsmith.explorer.judging import BySeed, Judge, Margin, Score, Verdict
from teamsmith.explorer.trial import Trial
from teamsmith.explorer.uncertainty import differences, least_telling_gap
from teamsmith.model.criteria import Criteria
from teamsmith.model.design import Design
from teamsmith.model.frozen import Frozen
from teamsmith.model.units import from_si
from teamsmith.model.values import Scalar, tidy

Fetch: TypeAlias = Callable[[Sequence[str]], Iterable[tuple[Design, list[Trial]]]]

FEWEST_SEEDS_FOR_A_TIE = 10  # with fewer, designs that are far apart would tie
_PAGE = 1_000
_RIVALS_TRIED = 16  # the search for ties ends after this many that are none


class RankedDesign(Verdict):
    rank: int
    pareto: bool  # it meets the requirements, and no other that does is as good on every objective and better on one

    def to_json(self) -> dict[str, Any]:
        return {
            "rank": self.rank,
            **self.design.to_json(),
            "feasible": self.feasible,
            "pareto": self.pareto,
            "finalist": self.finalist,
            "runs": self.runs,
            "seeds": self.seeds,
            "failed_runs": self.failed_runs,
            **({} if self.error is None else {"error": self.error}),
            "metrics": self.metrics,
            "requirements": _margins_json(self.requirements),
            "objectives": self.objectives,
            "intervals": {name: list(interval) for name, interval in self.intervals.items()},
            "flags": [{**dict(flag), "conditions": tidy(flag.conditions)} for flag in self.flags],
        }


class Miss(Frozen):
    """A design with the requirements that it misses, the worst first."""

    design: Design
    missed: dict[str, Margin]

    @classmethod
    def of(cls, design: Design, margins: dict[str, Margin]) -> "Miss":
        missed = sorted(((name, each) for name, each in margins.items() if not each.met), key=lambda m: -m[1].shortfall)
        return cls(design=design, missed=dict(missed))


class RuledOut(Frozen):
    """Designs that miss a requirement which needs no simulation."""

    count: int = 0
    nearest: Miss | None = None


class _Standing(NamedTuple):
    """In the order of the ranking."""

    group: int  # 0 for those that meet the requirements and have not lost to a finalist, 1 for all others
    score: Score
    id: str


class Entries(Sequence[RankedDesign]):
    """Past the first thousand they are read from the study when asked for, so that a large one needs little memory."""

    def __init__(self, ids: Sequence[str], ranks: Sequence[int], front: set[str], judge: Judge, fetch: Fetch) -> None:
        self._ids, self._ranks, self._front, self._judge, self._fetch = ids, ranks, front, judge, fetch
        self._first = self._read(range(min(_PAGE, len(ids))))

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, index: int) -> RankedDesign: ...
    @overload
    def __getitem__(self, index: slice) -> list[RankedDesign]: ...
    def __getitem__(self, index: int | slice) -> RankedDesign | list[RankedDesign]:
        places = range(len(self))[index]
        return self.at(places) if isinstance(places, range) else self.at([places])[0]

    def __iter__(self) -> Iterator[RankedDesign]:
        for start in range(0, len(self), _PAGE):
            yield from self[start : start + _PAGE]

    def standings(self) -> dict[str, tuple[int, bool]]:
        """By id, best first: the rank, and whether it is on the front. No run is read."""
        return {id: (rank, id in self._front) for id, rank in zip(self._ids, self._ranks, strict=True)}

    def at(self, places: Sequence[int]) -> list[RankedDesign]:
        return [self._first[place] for place in places] if max(places, default=0) < _PAGE else self._read(places)

    def _read(self, places: Sequence[int]) -> list[RankedDesign]:
        verdicts = (self._judge.verdict(*found) for found in self._fetch([self._ids[place] for place in places]))
        return [
            RankedDesign(**dict(verdict), rank=self._ranks[place], pareto=self._ids[place] in self._front)
            for place, verdict in zip(places, verdicts, strict=True)
        ]


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """Every simulated design, best first: those that meet the requirements, near misses, then those that failed."""

    criteria: Criteria
    entries: Entries
    feasible_count: int
    failed_count: int
    winner_count: int  # those that share the first rank
    front_places: Sequence[int]  # of the Pareto front in `entries`
    tie_gaps: dict[str, float]  # by objective: the winner could not be told from a rival that is this much worse
    ruled_out: RuledOut
    settings: dict[str, str]

    @property
    def best(self) -> RankedDesign | None:
        """None if no design meets the requirements."""
        return self.entries[0] if self.feasible_count else None

    @property
    def nearest_miss(self) -> Miss | None:
        """Only if no design meets the requirements."""
        if self.best:
            return None
        if self.entries and self.entries[0].error is None:
            return Miss.of(self.entries[0].design, self.entries[0].requirements)
        return None if self.entries else self.ruled_out.nearest

    def to_json(self) -> dict[str, Any]:
        return {"ranking": [entry.to_json() for entry in self.entries], **self.summary_json()}

    def summary_json(self) -> dict[str, Any]:
        miss = self.nearest_miss
        return {
            "units": {name: unit for name, unit in self.criteria.units.items() if unit},
            "tie_gaps": self.tie_gaps,
            "set": self.settings,
            "ruled_out": self.ruled_out.count,
            "nearest_miss": miss and {**miss.design.to_json(), "requirements": _margins_json(miss.missed)},
        }


def rank(
    criteria: Criteria,
    designs: Iterable[tuple[str, dict[str, Scalar], list[Trial]]],
    finalists: Sequence[tuple[Design, list[Trial]]],
    fetch: Fetch,
    ruled_out: RuledOut,
    settings: dict[str, str],
) -> Ranking:
    judge, standings, by_seed = Judge(criteria), [], {}
    fresh: set[str] = set()
    final_ids = {design.id for design, _ in finalists}
    passing = [
        (design.parameters, trials) for design, trials in finalists if not judge.score(design.parameters, trials)[0]
    ]

    @cache
    def score_to_beat(seeds: frozenset[int]) -> Score:
        """A design that beats every finalist on its own seeds never lost to them: another search found it."""
        scores = []
        for parameters, trials in passing:
            alike = [trial for trial in trials if trial.seed in seeds]
            scores.append(
                judge.score(parameters, alike if len({trial.seed for trial in alike}) == len(seeds) else trials)
            )
        return min(scores, default=())

    for id, parameters, trials in designs:
        score = judge.score(parameters, trials)
        unbeaten = not score[0] and (
            id in final_ids or score < score_to_beat(frozenset(trial.seed for trial in trials))
        )
        standings.append(_Standing(0 if unbeaten else 1, score, id))
        if not score[0] and len(trials) >= FEWEST_SEEDS_FOR_A_TIE:
            by_seed[id] = judge.objectives_by_seed(parameters, trials)
            fresh |= {id} if any(trial.final for trial in trials) else set()
    standings.sort()
    front = _front(standings)
    ranks, gaps = _ranks(standings, _Evidence(judge, by_seed, fresh))
    return Ranking(
        criteria=criteria,
        entries=Entries([standing.id for standing in standings], ranks, front, judge, fetch),
        feasible_count=sum(standing.score[0] == 0 for standing in standings),
        failed_count=sum(standing.score[0] == 2 for standing in standings),
        winner_count=ranks.count(1),
        front_places=[place for place, standing in enumerate(standings) if standing.id in front],
        tie_gaps={(each := criteria.objectives[index]).name: from_si(gap, each.unit) for index, gap in gaps.items()},
        ruled_out=ruled_out,
        settings=settings,
    )


class _Evidence(NamedTuple):
    judge: Judge
    by_seed: dict[str, list[BySeed]]  # the objectives of designs that have met enough seeds
    fresh: set[str]  # those whose seeds had no part in choosing them

    def compare(self, leader: _Standing, rival: _Standing) -> tuple[int, float, bool]:
        """The first objective in which they differ at all, the gap that chance explains there, and whether they tie."""
        for objective, (own, leading) in enumerate(zip(self.by_seed[rival.id], self.by_seed[leader.id], strict=True)):
            paired = differences(own, leading)
            is_paired = len(paired) >= FEWEST_SEEDS_FOR_A_TIE
            if rival.score[2 + objective] == leader.score[2 + objective] and not any(paired):
                continue
            both_fresh = {leader.id, rival.id} <= self.fresh and min(len(own), len(leading)) >= FEWEST_SEEDS_FOR_A_TIE
            if not self.judge.objectives[objective].is_a_mean or not (is_paired or both_fresh):
                break
            samples = [paired] if is_paired else [list(own.values()), list(leading.values())]
            gap = least_telling_gap(*samples)
            return objective, gap, fmean(samples[0]) - (0 if is_paired else fmean(samples[1])) <= gap
        return 0, 0.0, False


def _ranks(standings: list[_Standing], evidence: _Evidence) -> tuple[list[int], dict[int, float]]:
    """Each design that is left leads a tie of all those that cannot be told from it, and these move up beside it."""
    ranks: list[int] = []
    gaps: dict[int, float] = {}
    while (first := len(ranks)) < len(standings):
        leader, end = standings[first], first + 1
        while end < len(standings) and standings[end][:2] == leader[:2]:
            end += 1
        place, apart = end, 0
        while leader.id in evidence.by_seed and place < len(standings) and apart < _RIVALS_TRIED:
            rival = standings[place]
            objective, gap, is_tied = (
                evidence.compare(leader, rival) if rival.id in evidence.by_seed else (0, 0.0, False)
            )
            if gap and first == 0 and (is_tied or not apart):
                gaps[objective] = max(gap, gaps.get(objective, 0.0))
            if is_tied:
                standings.insert(end, standings.pop(place))
            place, end, apart = place + 1, end + is_tied, apart + (not is_tied)
        ranks += [first + 1] * (end - first)
    return ranks, gaps


def _front(standings: Iterable[_Standing]) -> set[str]:
    """In this order, only an earlier design can dominate a later one."""
    front: dict[Score, list[str]] = {}
    finalists: list[Score] = []
    for standing in standings:
        score = standing.score
        if score[0]:
            break
        if standing.group and any(other[2:3] > score[2:3] for other in finalists[:1]):
            continue  # it lost the race, and only seems better because it met other seeds
        finalists += [score] * (not standing.group)
        if score in front or not any(all(map(le, other, score)) for other in reversed(front)):
            front.setdefault(score, []).append(standing.id)
    return {id for ids in front.values() for id in ids}


def _margins_json(margins: dict[str, Margin]) -> dict[str, Any]:
    shown = {"met", "margin", "unit", "probability", "interval"}
    return {name: margin.model_dump(mode="json", include=shown) for name, margin in margins.items()}
