"""Chooses the runs that decide a noisy study. Each choice follows from what is stored, so a race resumes alike.

The verdicts hold whatever is chosen here. The choices only decide how good an answer the runs buy.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from heapq import nsmallest
from itertools import chain, takewhile
from typing import Literal, NamedTuple, TypeAlias

from teamsmith.explorer.finals import Finals
from teamsmith.explorer.judging import Judge, Judgement
from teamsmith.explorer.ordering import Comparer, Fetch, Front, Group, Standing, most_tested, reigning
from teamsmith.explorer.relaxing import Relaxer
from teamsmith.explorer.rivals import PILOT_SEEDS, WIDEST, Rivals
from teamsmith.explorer.score import Score
from teamsmith.explorer.sequential import clean_runs
from teamsmith.explorer.verdicts import Terms

Purpose: TypeAlias = Literal["screen", "race", "final", "relax"]

_INVESTED = 16  # seeds, from which a design is seen through before another is begun
_WASTE_PER_LEAP = 128  # seeds spent in vain, with which the leap to the next design doubles
_BENEFIT = 0.25  # a design may be this much better than it looks, times its noise; that is about one standard error
_ROUNDS = ((0.5, _BENEFIT), (1.0, _BENEFIT), (1.0, 2 * _BENEFIT))  # each with a share of a design's allowance
_SOONER_MISSED = 0.7  # a miss takes about half the seeds of a pass that is as far from the limit
_LAST_LOOK = 1 / 8  # of its allowance, which any design that could be the answer gets in the end
_EARLY = 0.25  # of all seeds; after that, a crowd of unlucky designs waits until there is an answer
_MOST_RELAXED = 2  # stakes that may be out, since each leaves less for a later winner
_KEPT_TO_CLEAR_UP = 0.2  # of all seeds, first for designs that are soon shown to miss


class Allowance(NamedTuple):
    """Of seeds, for one command."""

    each: int
    in_all: int
    for_the_best: int  # fresh ones, in this command and earlier ones together


class Step(NamedTuple):
    purpose: Purpose
    seeds: dict[str, int]  # by design


class Race:
    """It goes down the designs in the order of their objectives, and works on the first that may yet be met."""

    def __init__(
        self,
        judge: Judge,
        standings: Iterable[Standing],
        fetch: Fetch,
        terms: Callable[[str], Terms],
        finals: Finals,
        allowance: Allowance,
        race_seeds: range,
        leaders: Sequence[str] = (),  # earlier winners that keep their places in a tie
    ) -> None:
        self.standings = {each.id: each for each in standings}
        self._judge, self._fetch, self._terms, self._finals = judge, fetch, terms, finals
        self._allowance, self._race_seeds, self._leaders = allowance, race_seeds, leaders
        self._left = allowance.in_all
        self._last_look = _LAST_LOOK * allowance.each
        self._comparer = Comparer(judge, fetch)
        self._rivals = Rivals(judge, self._comparer, allowance.for_the_best)
        self._judgements: dict[str, Judgement] = {}
        self._forecasts: dict[str, dict[float | None, int]] = {}  # by stake

    def update(self, ids: Iterable[str]) -> None:
        """These have new runs."""
        for id in ids:
            self._judgements.pop(id, None)
            self.standings[id] = standing = Standing.of(id, self._judgement(id))
            self._forecasts.pop(id, None)
            if standing.fresh_seeds:
                self._finals.note_verdict(id, standing.verdict)

    def forecast(self, standing: Standing) -> int:
        """The seeds that would decide it, with the stake that it has or would get."""
        stake = None if standing.fresh_seeds or not standing.passes else self._finals.next_stake
        if stake not in (known := self._forecasts.setdefault(standing.id, {})):
            known[stake] = self._judgement(standing.id).seeds_to_decide(stake)
        return known[stake]

    def winner(self) -> Standing | None:
        return next((each for each in self._field()[0] if each.verdict == "met"), None)

    def next_step(self) -> Step | None:
        """First for the best design, then for the rest of the Pareto front, and last to clear up."""
        self._left = self._allowance.in_all - sum(self._finals.spent.values())
        field, scores = self._field()
        ahead = list(takewhile(lambda each: not self._holds_its_place(each), field))
        leader = field[len(ahead)] if len(ahead) < len(field) else None
        step = leader and (self._pilot(leader) or self._race(leader, field))
        if leader and not step and self._left < _KEPT_TO_CLEAR_UP * self._allowance.in_all:
            short = (each for each in ahead if not each.passes)
            step = self._screen(each for each in short if self._spent(each) + self.forecast(each) <= self._last_look)
        if step := step or self._advance(ahead, field, for_the_best=True) or self._measure(leader):
            return step
        undominated = self._undominated(field, scores) if len(self._judge.objectives) > 1 else []
        step = self._advance(undominated, field, for_the_best=False) or self._clear_up([*ahead, *undominated])
        return step or self._measure_the_nearest_miss()

    def is_spent(self) -> bool:
        """Whether the allowance has run out, for all designs or for one that is still undecided."""
        return self._left <= 0 or any(e.verdict == "undecided" and not self._room(e) for e in self.standings.values())

    def _field(self) -> tuple[list[Standing], dict[str, Score]]:
        """The designs that are not missed, by their objectives alone."""
        field = [each for each in self.standings.values() if each.group < Group.MISSED]
        if not field:
            return [], {}
        scores = self._sort(field, reference := most_tested(field))
        if (first := next((each for each in field if each.verdict == "met"), reference)) is not reference:
            scores = self._sort(field, first)  # as the ranking will
        leader = reigning(self._leaders, (each for each in field if each.verdict == "met"))
        return self._comparer.with_leader_first(field, leader) if leader else field, scores

    def _sort(self, field: list[Standing], reference: Standing) -> dict[str, Score]:
        scores = self._comparer.scores(field, reference)
        field.sort(key=lambda e: (scores[e.id].objectives, e.group, not e.passes, -len(e.seeds), e.id))
        return scores

    def _holds_its_place(self, standing: Standing) -> bool:
        """Whether worse designs need no runs: it is met, or has passed every run that it may have."""
        return standing.verdict == "met" or (not self._room(standing) and self._judgement(standing.id).is_clean)

    def _undominated(self, field: Sequence[Standing], scores: Mapping[str, Score]) -> list[Standing]:
        front, found = Front(), []
        for standing in field:
            if not front.dominates(scores[standing.id]):
                if self._holds_its_place(standing):
                    front.add(scores[standing.id])
                else:
                    found.append(standing)
        return found

    def _advance(self, candidates: Sequence[Standing], field: Sequence[Standing], *, for_the_best: bool) -> Step | None:
        for share, benefit in _ROUNDS if candidates and self._left > 0 else ():
            is_hopeful = partial(self._is_hopeful, depth=math.ceil(share * self._allowance.each), benefit=benefit)
            if not (chosen := self._choose(candidates, is_hopeful)):
                continue
            before = takewhile(lambda each: each is not chosen, candidates)
            unlucky = [each for each in before if not each.passes and len(each.seeds) < PILOT_SEEDS]
            has_time_for_them = len(unlucky) <= WIDEST or self._left > (1 - _EARLY) * self._allowance.in_all
            step = self._screen(unlucky) if has_time_for_them else None
            step = step or self._pilot(chosen) or (self._race(chosen, field) if for_the_best else None)
            purpose: Purpose = "final" if self._deserves_a_stake(chosen) else "screen"
            return step or self._step(purpose, {chosen.id: self._next_seeds(chosen)})
        return None

    def _deserves_a_stake(self, standing: Standing) -> bool:
        """Each stake that has not come back makes the next one wait for more seeds."""
        if not standing.passes or len(standing.seeds) < PILOT_SEEDS << min(len(self._finals.holding), 3):
            return False
        return self._is_clean(standing) or self.forecast(standing) <= self._room(standing)

    def _choose(self, candidates: Sequence[Standing], is_hopeful: Callable[[Standing], bool]) -> Standing | None:
        """The first, unless seeds were wasted on others. Neighbours are often alike, so then it leaps further on."""
        tried = [self.standings[id] for id in self._finals.spent if id in self.standings]
        alive = [each for each in self._finalists() if each.verdict == "met" or is_hopeful(each)]
        hopeful = list(filter(is_hopeful, candidates))
        begun = (each for each in hopeful if len(each.seeds) >= _INVESTED and self._spent(each))
        failed = [
            each
            for each in tried
            if not each.has_failed and each.objectives <= candidates[-1].objectives
            if each.verdict == "missed" or (each.verdict == "undecided" and not is_hopeful(each))
        ]
        leap = 2 ** min(sum(map(self._spent, failed)) // _WASTE_PER_LEAP, 30) // 2
        furthest = max((each.objectives for each in failed), default=()) if leap else ()
        beyond = [each for each in hopeful if each.objectives >= furthest]
        leap = min(leap, len(beyond) // 2)
        in_turn = chain(begun, beyond[leap:], reversed(beyond[:leap]), hopeful)
        return next((each for each in in_turn if not self._is_outdone(each, alive)), None)

    def _finalists(self) -> list[Standing]:
        known = (self.standings[id] for id in self._finals.stakes if id in self.standings)
        return [each for each in known if each.fresh_seeds and each.group < Group.MISSED]

    def _is_outdone(self, standing: Standing, finalists: Iterable[Standing]) -> bool:
        """By one that has come further. Without this, twins would be tested in turn."""
        further = (each for each in finalists if each.fresh_seeds > standing.fresh_seeds and each.passes)
        return any(self._comparer.is_as_good(each, standing) for each in further)

    def _is_hopeful(self, standing: Standing, depth: int, benefit: float) -> bool:
        """Whether it could be met within this depth, were it better than it looks."""
        if len(standing.seeds) < PILOT_SEEDS or self._is_clean(standing):
            return standing.passes and self._room(standing) > 0
        room = min(depth - self._spent(standing), self._left)
        return self._is_within_reach(standing, room, benefit, -_SOONER_MISSED if not standing.passes else 1)

    def _is_within_reach(self, standing: Standing, room: int, benefit: float, side: float = 1) -> bool:
        """The seeds that a verdict takes go as one over the square of the distance from the limit.

        So a forecast tells that distance. `side` makes it negative where only a pass counts, and it falls short.
        """
        seeds = len(standing.seeds)
        distance = side / math.sqrt(seeds + self.forecast(standing))
        return room > 0 and distance + benefit / math.sqrt(seeds) >= 1 / math.sqrt(seeds + room)

    def _is_clean(self, standing: Standing) -> bool:
        return standing.passes and self._judgement(standing.id).is_clean

    def _clear_up(self, candidates: Sequence[Standing]) -> Step | None:
        """Shows that the designs which were passed over do miss, where that is within reach."""
        if self._left <= 0:
            return None
        met = [each for each in self._finalists() if each.verdict == "met"]
        return self._screen(
            each
            for each in {each.id: each for each in candidates}.values()
            if self._spent(each) < self._last_look or self._is_within_reach(each, self._room(each), _BENEFIT)
            if not self._is_outdone(each, met)
        )

    def _screen(self, standings: Iterable[Standing]) -> Step | None:
        """Those with the fewest seeds first, and of those the nearest to passing."""
        waiting = sorted((each for each in standings if self._room(each)), key=lambda e: (len(e.seeds), e.score))
        even = [each for each in waiting[:WIDEST] if len(each.seeds) <= 2 * len(waiting[0].seeds)]
        return self._step("screen", {each.id: self._next_seeds(each) for each in even})

    def _next_seeds(self, standing: Standing) -> int:
        """At most as many again, so that a design is dropped soon after its runs turn against it."""
        seeds, clean = len(standing.seeds), self._is_clean(standing)
        most = max(seeds if clean or seeds < _INVESTED else seeds // 2, PILOT_SEEDS - 1)
        return min(max(self.forecast(standing), 1 if clean else 1 + seeds // 8), most)

    def _pilot(self, standing: Standing) -> Step | None:
        return self._step("screen", {standing.id: PILOT_SEEDS - len(standing.seeds)}) if standing.noisy else None

    def _measure(self, best: Standing | None) -> Step | None:
        """On fresh seeds, since the ones that it was chosen by flatter it."""
        if not best or not best.noisy or self._left <= -self._allowance.for_the_best:
            return None
        wanted, criteria = self._allowance.for_the_best, self._judge.criteria
        timed = (each for each in criteria.objectives if each.name in criteria.timed_objectives)
        if not all(map(criteria.tolerates_misses, timed)):  # it wins by always finishing, which must be shown too
            wanted = max(wanted, min(clean_runs(1 - criteria.confidence), self._allowance.each))
        lacking = min(wanted - best.fresh_seeds, max(len(best.seeds), _INVESTED))
        return Step("final", {best.id: lacking}) if lacking > 0 else None

    def _measure_the_nearest_miss(self) -> Step | None:
        """If none passes, one design meets as many seeds as a winner would. They show how far a limit must give way."""
        standings = self.standings.values()
        if any(each.passes for each in standings):
            return None
        nearest = nsmallest(WIDEST, standings, key=lambda each: (each.score, each.id))
        relaxer = Relaxer(self._judge.criteria, self._judgement)
        # One that has been a finalist is seen through, since more runs always make a design's worst one look worse.
        least = relaxer.so_far(each.id for each in standings if each.fresh_seeds)
        if not least and len(self._finals.holding) < _MOST_RELAXED:
            least = relaxer.so_far(each.id for each in nearest)
        if not least:
            return None
        chosen = self.standings[least.design]
        stake = self._finals.stakes[chosen.id] if chosen.fresh_seeds else self._finals.next_stake
        if not chosen.noisy or not (share := stake or self._terms(chosen.id).share):
            return None
        lacking = clean_runs(share * (1 - self._judge.criteria.confidence)) - chosen.fresh_seeds
        return self._step("relax", {chosen.id: min(lacking, max(len(chosen.seeds), _INVESTED))})

    def _race(self, leader: Standing, field: Sequence[Standing]) -> Step | None:
        """Those that may beat the leader on the objectives meet more of its seeds."""
        wanted: dict[str, int] = {}
        for rival, more in self._rivals.of(leader, field):
            both = more + min(map(self._raced, (rival, leader)))
            if all(both - self._raced(each) <= self._room(each) for each in (rival, leader)):
                wanted |= {each.id: max(both - self._raced(each), wanted.get(each.id, 0)) for each in (leader, rival)}
        return self._step("race", wanted)

    def _step(self, purpose: Purpose, wanted: Mapping[str, int]) -> Step | None:
        """As much of it as is allowed."""
        seeds, left = {}, self._left
        for id, count in wanted.items():
            if (granted := min(count, self._room(self.standings[id]), left)) > 0:
                seeds[id], left = granted, left - granted
        return Step(purpose, seeds) if seeds else None

    def _judgement(self, id: str) -> Judgement:
        if id not in self._judgements:
            ((design, trials),) = self._fetch([id])
            self._judgements[id] = Judgement(self._judge, design.parameters, trials, self._terms(id))
        return self._judgements[id]

    def _raced(self, standing: Standing) -> int:
        return sum(seed in self._race_seeds for seed in standing.seeds)

    def _spent(self, standing: Standing) -> int:
        return self._finals.spent.get(standing.id, 0)

    def _room(self, standing: Standing) -> int:
        return max(0, self._allowance.each - self._spent(standing))
