"""After a search: retries what failed, finds out whether chance plays a part, and carries out the race."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from teamsmith.explorer.finals import FINALS, POT, Batch
from teamsmith.explorer.judging import Judge
from teamsmith.explorer.ordering import Standing, dominates, judge_all
from teamsmith.explorer.racing import Allowance, Race, Step
from teamsmith.explorer.runner import Runner
from teamsmith.explorer.sequential import clean_runs
from teamsmith.explorer.verdicts import Terms
from teamsmith.explorer.wording import percent
from teamsmith.model.cases import cases
from teamsmith.model.describing import describe
from teamsmith.model.design import Design
from teamsmith.support.errors import counted

_log = logging.getLogger("teamsmith")
_SEED_BLOCK = 1_000_000
_GROWTH = 10  # a winner keeps its verdict if the study later has this many times the designs
_MOST_ANNOUNCED = 8
_SECONDS_FOR_THE_FIRST, _SECONDS_FOR_OTHERS = 2.0, 0.1  # of probing, since rare chance takes many runs to show
_MOST_PROBED = 4  # of the Pareto front, and of the misses


@dataclass(kw_only=True)
class Settling:
    runner: Runner
    allowance: Allowance
    seed: int
    may_run: Callable[[Design], bool]  # whether it has what was picked and set
    narrowed: bool
    most_designs: float  # in the whole space
    seconds_left: Callable[[], float]
    progress: Callable[[int, int], None]

    def __post_init__(self) -> None:
        self._store, self._criteria = self.runner.store, self.runner.evaluator.mission.criteria
        self._judge = Judge(self._criteria)
        self._finals = finals = self._store[FINALS]
        finals.first_seed = self.seed if finals.first_seed is None else finals.first_seed
        start = _SEED_BLOCK * (1 + 2 * (finals.first_seed % 2**31))  # far from other studies' seeds
        self._fresh_seeds, self._race_seeds = (range(s, s + _SEED_BLOCK) for s in (start, start + _SEED_BLOCK))
        in_all = self._store.ranked_design_count()
        self._designs = int(max(1, in_all, min(_GROWTH * in_all, self.most_designs)))
        finals.pot = POT if self._designs > 1 else finals.pot
        finals.contest(self._criteria)
        self._unseeded, self._announced = False, 0

    def carry_out(self) -> None:
        finals, runner = self._finals, self.runner
        before, runner.on_progress = runner.simulated, lambda: None
        self._run([batch for batch in finals.pending if self.may_run(self._design(batch.design))])
        standings = self._standings()
        if self._retry(standings):
            standings = self._standings()
        if not self._unseeded and self._finds_unseeded_chance(standings):
            standings = self._standings()
        leaders = finals.leaders if self.narrowed else ()  # only a search of the whole space may reorder a tie
        race = Race(
            self._judge, standings, self._store.fetch, self._terms, finals, self.allowance, self._race_seeds, leaders
        )
        self._count_stakes(standings)
        out_of_time = False
        while any(each.noisy for each in standings) and (step := race.next_step()):
            if out_of_time := not (batches := self._batches(race, step)):
                break
            self._announce(race, step)
            self._enter(race, batches)
            self._run(batches)
            race.update(step.seeds)
        if (winner := race.winner()) and winner.fresh_seeds:
            finals.crown(winner.id, race.standings)
        if runner.simulated > before:
            ending = " The time budget is spent." if out_of_time else " The cap is reached." if race.is_spent() else ""
            _log.info(f"Settling took {counted(runner.simulated - before, 'more run')}.{ending}")
        self._store[FINALS] = finals

    def _terms(self, id: str) -> Terms:
        return self._finals.terms(id, self._designs)._replace(unseeded=self._unseeded)

    def _standings(self) -> list[Standing]:
        designs = partial(self._store.trials_by_design, self.may_run)
        standings, self._unseeded = judge_all(self._judge, designs, self._terms)
        return standings

    def _count_stakes(self, standings: Sequence[Standing]) -> None:
        """A stake is back if its design is met now, or if the model has outgrown the runs that it was for."""
        finalists = self._store.finalists()
        self._finals.holding = [id for id in self._finals.holding if id in finalists]
        for standing in (each for each in standings if each.fresh_seeds):
            self._finals.note_verdict(standing.id, standing.verdict)

    def _design(self, id: str) -> Design:
        return self._store.designs(id)[0]

    def _retry(self, standings: Sequence[Standing]) -> bool:
        """The cause of a failed run may lie outside the model. The search has already retried its own."""
        before = self.runner.simulated
        for design, trials in self._store.fetch([each.id for each in standings if each.has_failed]):
            if self.seconds_left() > 0:
                list(self.runner.measure([(design, sorted({trial.seed for trial in trials if trial.error}))]))
        return self.runner.simulated > before

    def _finds_unseeded_chance(self, standings: Sequence[Standing]) -> bool:
        """Finds out by running whether designs that drew nothing from their seeds vary all the same."""
        evaluator, seeds = self.runner.evaluator, self._race_seeds[: clean_runs(1 - self._criteria.confidence)]
        for place, design in enumerate(self._worth_probing(standings)):
            identity = evaluator.identity(design, cases(evaluator.mission, design)[0])
            if identity in self._finals.probed or (place and self.seconds_left() <= 0):
                continue
            if self.runner.varies(design, seeds, _SECONDS_FOR_OTHERS if place else _SECONDS_FOR_THE_FIRST):
                return True
            self._finals.probed.append(identity)
        return False

    def _worth_probing(self, standings: Sequence[Standing]) -> list[Design]:
        """The best with each algorithm, the front, and the nearest misses that would have been better."""
        quiet = sorted((e for e in standings if not e.noisy and not e.has_failed), key=lambda e: (e.score, e.id))
        best: dict[str | None, Design] = {}
        front: list[Standing] = []
        algorithms = len(self.runner.evaluator.mission.of_kind("algorithm"))
        for standing in quiet:
            if len(best) < algorithms:
                design = self._design(standing.id)
                best.setdefault(design.algorithm, design)
            has_room = len(front) < _MOST_PROBED and standing.verdict == "met"
            if has_room and not any(dominates(other.score, standing.score) for other in front):
                front.append(standing)
        misses = (each for each in quiet if not each.passes and (not front or each.objectives < front[0].objectives))
        return [*best.values(), *(self._design(each.id) for each in (*front, *islice(misses, _MOST_PROBED)))]

    def _batches(self, race: Race, step: Step) -> list[Batch]:
        """As much of the step as there is time for."""
        batches, left = [], self.seconds_left()
        for id, count in step.seeds.items():
            standing = race.standings[id]
            each = self.runner.seconds_for(self._cases(id))
            count = count if left == math.inf or (left > 0 and not each) else min(count, int(left / (each or 1)))
            fresh = step.purpose in ("final", "relax") or (step.purpose == "screen" and bool(standing.fresh_seeds))
            if count > 0:
                batches.append(Batch(id, list(islice(self._unmet_seeds(standing, fresh), count)), fresh))
                left -= count * each
        return batches

    def _unmet_seeds(self, standing: Standing, fresh: bool) -> Iterator[int]:
        return (seed for seed in (self._fresh_seeds if fresh else self._race_seeds) if seed not in standing.seeds)

    def _cases(self, id: str) -> int:
        return len(cases(self.runner.evaluator.mission, self._design(id)))

    def _enter(self, race: Race, batches: list[Batch]) -> None:
        """A finalist's stake is set down before any of its fresh runs is seen."""
        for batch in batches:
            if batch.fresh and not race.standings[batch.design].fresh_seeds:
                self._finals.enter(batch.design)
        self._finals.spend(batches)
        self._store[FINALS] = self._finals

    def _run(self, batches: Sequence[Batch]) -> None:
        for fresh in (False, True):
            wanted = [(self._design(id), seeds) for id, seeds, is_fresh in batches if is_fresh == fresh]
            list(self.runner.measure(wanted, final=fresh))

    def _announce(self, race: Race, step: Step) -> None:
        first = race.standings[next(iter(step.seeds))]
        cases, confidence = self._cases(first.id), percent(self._criteria.confidence)
        if not self._announced:
            self._announced, runner, done = 1, self.runner, self.runner.simulated + self.runner.reused
            seeds = self.allowance.in_all - sum(self._finals.spent.values())
            most = max(0, min(seeds, self.allowance.each * len(race.standings))) * cases
            each = self.allowance.each * cases
            cap = counted(most, "more run") + (f", and {each:,} for one design" if each < most else "")
            question = f"which design passes at {confidence} confidence" if self._criteria.requirements else "the order"
            _log.info(f"Chance plays a part. Settling {question}, with up to about {cap}.")
            runner.on_progress = lambda: self.progress(now := runner.simulated + runner.reused - done, max(now, most))
        if step.purpose == "relax" and not first.fresh_seeds:
            name = describe(self._design(first.id), self._criteria.shown_units)
            _log.info(f"  None passes. Fresh seeds for {name}, to tell how far a limit would have to give way.")
        if step.purpose == "final" and not first.fresh_seeds and self._announced <= _MOST_ANNOUNCED:
            self._announced += 1
            needs = f": about {counted(race.forecast(first) * cases, 'run')}" if first.verdict != "met" else ""
            _log.info(f"  Fresh seeds for {describe(self._design(first.id), self._criteria.shown_units)}{needs}.")
