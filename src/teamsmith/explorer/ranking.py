"""The one snapshot of a study: every design's verdict, and their order. All that is shown of a study reads it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from heapq import nsmallest
from typing import Any, NamedTuple, overload

from teamsmith.explorer.assessment import Assessment, Margin, assess
from teamsmith.explorer.finals import FINALS
from teamsmith.explorer.history import HISTORY
from teamsmith.explorer.judging import Judge, Judgement, rounded
from teamsmith.explorer.ordering import (
    FEWEST_SEEDS_FOR_A_TIE,
    Comparer,
    Fetch,
    Front,
    Group,
    Standing,
    judge_all,
    most_tested,
    reigning,
)
from teamsmith.explorer.score import Score
from teamsmith.explorer.store import Fact, Includes, Store
from teamsmith.explorer.verdicts import Terms
from teamsmith.model.criteria import Criteria
from teamsmith.model.design import Design
from teamsmith.model.frozen import Frozen, digest
from teamsmith.model.units import from_si
from teamsmith.model.values import tidy
from teamsmith.support.errors import whole_in_json

_PAGE = 1_000
_RIVALS_TRIED = 16  # the search for ties ends after this many that are none
_MOST_CONTENDERS = 20  # that get a forecast


class RankedDesign(Assessment):
    rank: int
    pareto: bool  # it is met, and no other that is met is as good on every objective and better on one
    behind: float | None  # the first design, in the first objective and on shared seeds; None if it is out

    def to_json(self) -> dict[str, Any]:
        return {
            "rank": self.rank,
            **self.design.to_json(),
            "verdict": self.verdict,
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
            "behind": self.behind,
            "intervals": {name: list(interval) for name, interval in self.intervals.items()},
            "censored": list(self.censored),
            "flags": [
                {**dict(flag), "seed": whole_in_json(flag.seed), "conditions": tidy(flag.conditions)}
                for flag in self.flags
            ],
        }


class Miss(Frozen):
    """A design with the requirements that its runs fall short of, the worst first."""

    design: Design
    missed: dict[str, Margin]

    @classmethod
    def of(cls, design: Design, margins: Mapping[str, Margin]) -> "Miss":
        missed = [(name, each) for name, each in margins.items() if not each.holds]
        return cls(design=design, missed=dict(sorted(missed, key=lambda each: -each[1].shortfall)))


class RuledOut(Frozen):
    """Designs that miss a requirement which needs no simulation."""

    count: int = 0
    nearest: Miss | None = None


RULED_OUT = Fact("ruled_out", RuledOut)


class Contender(NamedTuple):
    """An undecided design that would be the best if it were met."""

    design: Design
    passes_so_far: bool
    seeds: int  # about so many more would decide it
    runs: int  # which those seeds take

    def to_json(self) -> dict[str, Any]:
        return {**self.design.to_json(), "passes_so_far": self.passes_so_far, "runs_to_decide": self.runs}


class _Place(NamedTuple):
    rank: int
    pareto: bool
    behind: float | None


class Entries(Sequence[RankedDesign]):
    """Past the first thousand they are read from the study when asked for, so that a large one needs little memory."""

    def __init__(self, places: dict[str, _Place], judge: Judge, terms: Callable[[str], Terms], fetch: Fetch) -> None:
        self.ids, self.terms = list(places), terms
        self._places, self._judge, self._fetch = places, judge, fetch
        self._first = self._read(range(min(_PAGE, len(places))))

    def __len__(self) -> int:
        return len(self.ids)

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

    def at(self, places: Sequence[int]) -> list[RankedDesign]:
        return [self._first[place] for place in places] if max(places, default=0) < _PAGE else self._read(places)

    def _read(self, places: Sequence[int]) -> list[RankedDesign]:
        found = self._fetch([self.ids[place] for place in places])
        assessed = (assess(self._judge, design, trials, self.terms(design.id)) for design, trials in found)
        return [RankedDesign(**dict(each), **self._places[each.design.id]._asdict()) for each in assessed]


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """Every simulated design, best first: those that are met, undecided and missed, then those with a failed run."""

    criteria: Criteria
    entries: Entries
    feasible_count: int
    undecided_count: int
    failed_count: int
    winner_count: int  # those that share the first rank
    front_places: Sequence[int]  # of the Pareto front in `entries`
    tie_gaps: dict[str, float]  # by objective: the winner could not be told from a rival that is this much worse
    contenders: Sequence[Contender]  # the likeliest of them
    contender_count: int
    timed_out: Sequence[Design]  # the first few that are undecided for that reason
    settled: bool  # or else designs whose runs pass so far count as met
    unseeded: bool  # the code uses chance that does not follow the seed
    ruled_out: RuledOut = field(default_factory=RuledOut)
    settings: dict[str, str] = field(default_factory=dict)
    stale: bool = False  # something that the runs have read has changed, or teamsmith's results have
    notice: str = ""  # why, or else that the model is not there to tell
    refutations: dict[str, Miss] = field(default_factory=dict)  # what the best design misses, by simulator

    @property
    def best(self) -> RankedDesign | None:
        """None if no design is shown to meet the requirements."""
        return self.entries[0] if self.feasible_count else None

    @property
    def basis(self) -> str:
        """A hash that changes with the criteria, the designs, and the figures of the first."""
        first = [(each.runs, each.metrics, each.objectives) for each in self.entries[:1]]
        return digest(self.criteria.model_dump_json(), self.settings, self.entries.ids, first)

    @property
    def nearest_miss(self) -> Miss | None:
        """Only if no design passes, even so far."""
        if not self.entries:
            return self.ruled_out.nearest
        first = self.entries[0]
        return None if first.error or first.passes_so_far else Miss.of(first.design, first.requirements)

    def to_json(self) -> dict[str, Any]:
        return {"ranking": [entry.to_json() for entry in self.entries], **self.summary_json()}

    def summary_json(self) -> dict[str, Any]:
        miss = self.nearest_miss
        return {
            "best": self.best and self.best.design.id,
            "confidence": self.criteria.confidence,
            "settled": self.settled,
            "stale": self.stale,
            "notice": self.notice or None,
            "refuted_by": list(self.refutations),
            "contenders": [each.to_json() for each in self.contenders],
            "timed_out": [design.id for design in self.timed_out],
            "units": {name: unit for name, unit in self.criteria.units.items() if unit},
            "tie_gaps": self.tie_gaps,
            "set": self.settings,
            "ruled_out": self.ruled_out.count,
            "nearest_miss": miss and {**miss.design.to_json(), "requirements": _margins_json(miss.missed)},
        }


class Contest:
    """A study's designs in order. All that it has share its risk, even if only some are included here."""

    def __init__(
        self, store: Store, criteria: Criteria, fetch: Fetch, includes: Includes | None, settled: bool | None
    ) -> None:
        """By default it is settled if the study's searches were."""
        self.judge, self.fetch, self.finals = Judge(criteria), fetch, store[FINALS]
        self.settled = store[HISTORY].settles if settled is None else settled
        self._in_all, self.unseeded = store.ranked_design_count(), False
        standings, self.unseeded = judge_all(self.judge, partial(store.trials_by_design, includes), self.terms)
        self.comparer = Comparer(self.judge, fetch)
        self.standings, self.scores = _in_order(standings, self.comparer, self.finals.leaders_by(criteria))

    def terms(self, id: str) -> Terms:
        return self.finals.terms(id, self._in_all)._replace(unsettled=not self.settled, unseeded=self.unseeded)


def rank(contest: Contest) -> Ranking:
    judge, fetch, standings, scores = contest.judge, contest.fetch, contest.standings, contest.scores
    criteria = judge.criteria
    met = [each for each in standings if each.verdict == "met"]
    front, (ranks, gaps) = _front(met, scores), _ranks(standings, scores, contest.comparer)
    contending = [
        each
        for each in standings
        if each.verdict == "undecided" and not each.has_failed
        if not met or scores[each.id].objectives < scores[met[0].id].objectives
    ]
    likeliest = nsmallest(_MOST_CONTENDERS, contending, key=lambda each: scores[each.id])
    stalled = [each.id for each in standings if each.has_failed and each.verdict == "undecided"]
    behind = _behind(criteria, standings, scores)
    places = {id: _Place(rank, id in front, behind.get(id)) for id, rank in ranks.items()}
    return Ranking(
        criteria=criteria,
        entries=Entries(places, judge, contest.terms, fetch),
        feasible_count=len(met),
        undecided_count=sum(each.verdict == "undecided" for each in standings),
        failed_count=sum(each.has_failed for each in standings),
        winner_count=Counter(ranks.values())[1],
        front_places=[place for place, id in enumerate(ranks) if id in front],
        tie_gaps={(each := criteria.objectives[index]).name: from_si(gap, each.unit) for index, gap in gaps.items()},
        contenders=_forecast(contest, likeliest),
        contender_count=len(contending),
        timed_out=[design for design, _ in fetch(stalled[:_MOST_CONTENDERS])],
        settled=contest.settled,
        unseeded=contest.unseeded,
    )


def _in_order(
    standings: list[Standing], comparer: Comparer, leaders: Sequence[str]
) -> tuple[list[Standing], dict[str, Score]]:
    """With the scores that they are sorted by."""
    scores, leader = {each.id: each.score for each in standings}, None
    if still_open := [each for each in standings if each.group < Group.MISSED]:
        ahead = [each for each in still_open if each.verdict == "met"] or still_open
        leader = reigning(leaders, (each for each in ahead if each.passes))
        scores |= comparer.scores(still_open, leader or most_tested(ahead))
    ordered = sorted(standings, key=lambda each: (each.group, scores[each.id], each.id))
    return comparer.with_leader_first(ordered, leader) if leader else ordered, scores


def _ranks(
    ordered: Sequence[Standing], scores: Mapping[str, Score], comparer: Comparer
) -> tuple[dict[str, int], dict[int, float]]:
    """Each design that is left leads a tie of all those that cannot be told from it, and these move up beside it."""
    ranks: dict[str, int] = {}
    gaps: dict[int, float] = {}
    for first, leader in enumerate(ordered):
        if leader.id in ranks:
            continue
        ranks[leader.id] = rank = len(ranks) + 1
        may_tie, apart = leader.passes and len(leader.seeds) >= FEWEST_SEEDS_FOR_A_TIE, 0
        for rival in (ordered[place] for place in range(first + 1, len(ordered)) if ordered[place].id not in ranks):
            if (rival.group, rival.passes) != (leader.group, leader.passes):
                break
            is_tied = scores[rival.id] == scores[leader.id]
            if not is_tied and may_tie and len(rival.seeds & leader.seeds) >= FEWEST_SEEDS_FOR_A_TIE:
                gap = comparer.gap(rival, leader)
                is_tied = gap is None or abs(gap.size) <= gap.doubt
                if gap and gap.doubt and rank == 1 and (is_tied or not apart):
                    gaps[gap.objective] = max(gap.doubt, gaps.get(gap.objective, 0.0))
            if is_tied:
                ranks[rival.id] = rank
            elif (apart := apart + 1) >= (_RIVALS_TRIED if may_tie else 1):
                break
    return ranks, gaps


def _behind(criteria: Criteria, ordered: Sequence[Standing], scores: Mapping[str, Score]) -> dict[str, float]:
    racing = [each.id for each in ordered if each.group < Group.MISSED and not each.penalties]
    if not criteria.objectives or not racing or racing[0] != ordered[0].id:
        return {}
    first, unit = scores[racing[0]].objectives[0], criteria.objectives[0].unit
    return {id: from_si(rounded(scores[id].objectives[0] - first), unit) for id in racing}


def _front(met: Iterable[Standing], scores: Mapping[str, Score]) -> set[str]:
    """Only an earlier design can put a later one off the front, so a winner that has kept its place is on it."""
    front, ids = Front(), set()
    for standing in met:
        if (score := scores[standing.id]) in front or not front.dominates(score):
            front.add(score)
            ids.add(standing.id)
    return ids


def _forecast(contest: Contest, standings: Sequence[Standing]) -> list[Contender]:
    """Those that pass so far come first, the soonest decided first."""
    found = []
    for standing, (design, trials) in zip(standings, contest.fetch([each.id for each in standings]), strict=True):
        judgement = Judgement(contest.judge, design.parameters, trials, contest.terms(design.id))
        seeds = judgement.seeds_to_decide(None if standing.fresh_seeds else contest.finals.next_stake)
        found.append(Contender(design, standing.passes, seeds, seeds * len(trials) // len(standing.seeds)))
    return sorted(found, key=lambda each: (not each.passes_so_far, each.seeds if each.passes_so_far else 0))


def _margins_json(margins: Mapping[str, Margin]) -> dict[str, Any]:
    shown = {"verdict", "met", "margin", "unit", "probability", "interval"}
    return {name: margin.model_dump(mode="json", include=shown) for name, margin in margins.items()}
