"""Works out a study's ranking from its stored runs."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from heapq import nsmallest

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
from teamsmith.explorer.ranking import Contender, Entries, Place, Ranking
from teamsmith.explorer.score import Score
from teamsmith.explorer.store import Includes, Store
from teamsmith.explorer.verdicts import Terms
from teamsmith.model.criteria import Criteria
from teamsmith.model.units import from_si

_RIVALS_TRIED = 16  # the search for ties ends after this many that are none
_MOST_CONTENDERS = 20  # that get a forecast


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
    places = {id: Place(rank, id in front, behind.get(id)) for id, rank in ranks.items()}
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
