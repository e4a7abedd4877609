"""Drives a strategy within a budget."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.judging import Judge, Judgement
from teamsmith.explorer.racing import Allowance
from teamsmith.explorer.runner import Runner
from teamsmith.explorer.strategies.contract import Strategy
from teamsmith.model.cases import cases
from teamsmith.model.design import Design
from teamsmith.support.errors import TeamsmithError, counted

_log = logging.getLogger("teamsmith")
_RUNS_PER_BATCH = 1024
_RUNS_BEFORE_FORECAST = 5
_SHARE_FOR_SEARCH = 0.75  # of a time budget, where there is noise to settle afterwards


@dataclass(frozen=True, kw_only=True)
class Budget:
    designs: int
    seconds: float
    seeds: range
    settling: Allowance | None
    started: float = field(default_factory=time.monotonic)

    def seconds_left(self) -> float:
        return self.started + self.seconds - time.monotonic()


class Search:
    """Tells results in the order asked. To resume, it starts again and finds its earlier runs in the study."""

    def __init__(
        self, runner: Runner, candidates: Candidates, budget: Budget, progress: Callable[[int, int], None]
    ) -> None:
        self.tried: set[str] = set()
        self.out_of_time = False
        self._runner = runner
        self._candidates = candidates
        self._budget = budget
        self._progress = progress
        self._judge = Judge(runner.evaluator.mission.criteria)
        sample = candidates.space.one_per_algorithm()[0]
        self._runs_per_design = len(budget.seeds) * len(cases(runner.evaluator.mission, sample))
        self._planned = budget.designs * self._runs_per_design
        self._forecast_due = True
        self._choosing: float | None = None  # seconds for each design; a first batch is no guide to it
        self._at_a_time = math.inf
        runner.on_progress = self._show_progress

    def explore(self, strategy: Strategy, *, trusted: bool) -> None:
        """A built-in strategy may be asked while some of its designs are in flight, however many workers there are."""
        ahead = getattr(strategy, "ahead", 0) if trusted else 0
        self._at_a_time = getattr(strategy, "batch", math.inf) + ahead
        while wanted := self._ask(strategy, trusted):
            for told, trials in enumerate(self._runner.measure(wanted), 1):
                design = wanted[told - 1][0]
                strategy.tell(design, Judgement(self._judge, design.parameters, trials).feedback)
                while ahead and len(wanted) - told <= ahead and (more := self._ask(strategy, trusted)):
                    wanted += more

    @property
    def ended_early(self) -> bool:
        return len(self.tried) < self._budget.designs

    def _ask(self, strategy: Strategy, trusted: bool) -> list[tuple[Design, range]]:
        if not (most := self._next_batch_size()):
            return []
        asked_at = time.monotonic()
        designs = list(strategy.ask(most))
        self._choosing = (time.monotonic() - asked_at) / max(1, len(designs)) if self.tried else None
        for design in designs:
            self._admit(design, len(designs) <= most, trusted)
        return [(design, self._budget.seeds) for design in designs]

    def _admit(self, design: Design, fits_batch: bool, trusted: bool) -> None:
        if not trusted and not (isinstance(design, Design) and design in self._candidates.space):
            raise TeamsmithError(f"the strategy proposed {design!r}, which is not a valid design")
        if design.id in self.tried or not fits_batch:
            mistake = f"design {design.id} twice" if fits_batch else "too many designs"
            raise TeamsmithError(f"the strategy proposed {mistake}")
        self.tried.add(design.id)

    def _next_batch_size(self) -> int:
        most = min(self._budget.designs - len(self.tried), max(1, _RUNS_PER_BATCH // self._runs_per_design))
        if self._budget.seconds == math.inf or not most:
            return most
        share = _SHARE_FOR_SEARCH if self._runner.noisy and self._budget.settling else 1.0
        left = share * self._budget.seconds - (time.monotonic() - self._budget.started)
        each = self._runner.seconds_for(1)
        self.out_of_time = left <= 0 and bool(self.tried)
        fitting = int(left / 2 / (each * self._runs_per_design)) if each else 0
        return 0 if self.out_of_time else min(most, max(fitting, self._runner.executor.workers))

    def _show_progress(self) -> None:
        runner = self._runner
        done = runner.simulated + runner.reused
        is_choosing_timed = self._choosing is not None or self._at_a_time == math.inf
        timed = runner.simulated >= _RUNS_BEFORE_FORECAST and is_choosing_timed
        settled = runner.simulated > 2 * runner.executor.workers  # a worker's first run may have compiled something
        if self._forecast_due and (timed or (settled and runner.seconds_for(1) > 0.1)):
            self._forecast_due = False
            seconds = runner.seconds_for(max(0, self._planned - done), self._at_a_time * self._runs_per_design)
            seconds += (self._choosing or 0.0) * (self._budget.designs - len(self.tried))
            if seconds > self._budget.seconds:
                _log.info(f"Expected time: {_duration(self._budget.seconds)}, the time budget.")
            else:
                _log.info(f"Expected time: {_duration(seconds)} for {counted(self._budget.designs, 'design')}.")
        self._progress(done, max(done, self._planned))


def _duration(seconds: float) -> str:
    if seconds < 1:
        return "under 1 s"
    unit, size = ("s", 1) if seconds < 100 else ("min", 60) if seconds < 6000 else ("h", 3600)
    return f"about {seconds / size:,.0f} {unit}"
