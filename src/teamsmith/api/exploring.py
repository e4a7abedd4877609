"""Checks the options of a search, and puts its parts together."""

import logging
import math
import platform
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy

import teamsmith
from teamsmith.api.checking import as_seconds, check_number
from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.executor import LocalExecutor, available_cores
from teamsmith.explorer.history import PastSearch, note_search
from teamsmith.explorer.jobs import Executor
from teamsmith.explorer.racing import Allowance
from teamsmith.explorer.runner import Runner
from teamsmith.explorer.search import Budget, Search
from teamsmith.explorer.settling import Settling
from teamsmith.explorer.store import Store, write_store
from teamsmith.explorer.strategies import BUILT_IN, find_strategy
from teamsmith.explorer.strategies.contract import SearchOptions
from teamsmith.model import limits
from teamsmith.model.cases import cases, default_case
from teamsmith.model.design import Design
from teamsmith.model.errors import InputError, counted, suggest
from teamsmith.model.expressions import evaluate
from teamsmith.model.mission import Mission
from teamsmith.model.resolve import Choices
from teamsmith.model.values import Scalar
from teamsmith.simulators.contract import Simulator, Testbed
from teamsmith.simulators.runtime.testbed import MissionTestbed
from teamsmith.space.space import DesignSpace

_log = logging.getLogger("teamsmith")
_EXHAUSTIVE_UP_TO = 1_000
_DEFAULT_BUDGET = 100
_SETTLING = Allowance(each=1_000, in_all=5_000, for_the_best=20)
_ANNEALING_LIMITS = {"temperature": 1e100, "cooling": 1, "neighbourhood": 1e100}


def plan_search(space: DesignSpace, strategy: str, budget: int | None, *, timed: bool) -> tuple[str, int]:
    """The strategy that `auto` stands for, and the most designs that it can try."""
    size = math.inf if space.continuous else space.most
    if budget is None:
        everything = strategy == "exhaustive" or (strategy == "auto" and size <= _EXHAUSTIVE_UP_TO and not timed)
        if everything and not timed and limits.LISTED_DESIGNS < size < math.inf:
            raise InputError(
                f"{space.size:,} designs are too many to simulate them all. Give a --budget, or --pick some."
            )
        budget = limits.LISTED_DESIGNS if everything or timed else _DEFAULT_BUDGET
    check_number("the budget", budget, 1)
    if strategy == "auto":
        strategy = "exhaustive" if budget >= size and not timed else "guided"
    return strategy, min(budget, space.most) if size < math.inf else budget


def search_options(strategy: str, seed: int, batch: int, anneal: Mapping[str, float]) -> SearchOptions:
    check_number("the seed", seed, 0, limits.SEED)
    check_number("the batch", batch, 1, limits.WORKERS)
    for name, value in anneal.items():
        if name not in _ANNEALING_LIMITS:
            raise InputError(f"annealing has no option '{name}'. {suggest(name, _ANNEALING_LIMITS)}")
        check_number(f"the {name}", value, 0, _ANNEALING_LIMITS[name], whole=False)
        if strategy in BUILT_IN and strategy != "anneal" and (strategy != "guided" or name == "neighbourhood"):
            _log.warning(f"The {name} option has no effect on the strategy '{strategy}'.")
    return SearchOptions(seed=seed, batch=batch, **anneal)


def plan_budget(designs: int, time: float | str | None, seed: int, repeats: int, final_repeats: int | None) -> Budget:
    check_number("repeats", repeats, 1, limits.REPEATS)
    if final_repeats is None:
        settling = _SETTLING._replace(for_the_best=min(max(_SETTLING.for_the_best, repeats), _SETTLING.each))
    else:
        check_number("final repeats", final_repeats, 0, limits.FINAL_REPEATS)
        settling = Allowance(final_repeats, max(_SETTLING.in_all, 5 * final_repeats), final_repeats)
    return Budget(
        designs=designs,
        seconds=math.inf if time is None else as_seconds("the time budget", time),
        seeds=range(seed, seed + repeats),
        settling=settling if settling.each else None,
    )


def as_arguments(flags: Mapping[str, object], pairs: Mapping[str, Mapping[str, object]]) -> tuple[str, ...]:
    """Flags with no value are left out. `pairs` are for flags that take NAME=VALUE."""
    given = [(flag, str(value)) for flag, value in flags.items() if value not in (None, "")]
    given += [(flag, f"{name}={value}") for flag, values in pairs.items() for name, value in values.items()]
    return tuple(word for flag, value in given for word in (f"--{flag}", value))


def plan_timeout(timeout: float | str | None, simulator: Simulator, mission: Mission, design: Design) -> float:
    if timeout is not None:
        return as_seconds("the timeout", timeout)
    duration = evaluate(mission.clock["duration"], Choices(design, default_case(mission, design)))
    return simulator.usual_timeout(duration, len(mission.of_kind("robot")))


def find_executor(
    testbed: MissionTestbed, workers: int | None, timeout: float, scheduler: str | None = None
) -> Executor:
    most = testbed.simulator.most_workers
    if most and (scheduler is not None or (isinstance(workers, int) and workers > most)):
        raise InputError(
            f"the simulator '{testbed.simulator_name}' takes at most {counted(most, 'run')} at a time here"
        )
    if scheduler is not None:
        if workers is not None:
            raise InputError("--workers does not go with --scheduler: a search uses every thread of the Dask workers")
        from teamsmith.explorer.cluster.executor import DaskExecutor

        return DaskExecutor(testbed, scheduler, timeout, _log.warning)
    check_number("workers", 1 if workers is None else workers, 1, limits.WORKERS)
    return LocalExecutor(testbed, workers or most or available_cores(), timeout, _log.warning)


@dataclass(frozen=True, kw_only=True)
class Exploration:
    space: DesignSpace
    whole_space: DesignSpace  # without picks
    unset_space: Callable[[], DesignSpace | None]  # and with no parameter set
    includes: Callable[[Design], bool] | None  # which of the study's designs have what was picked and set
    overrides: Mapping[str, str]
    testbed: Testbed
    executor: Executor
    progress: Callable[[int, int], None]
    facts: Mapping[str, Any]
    arguments: tuple[str, ...]  # of the command that would do the same
    model: str  # as that command would name it

    def carry_out(self, path: Path, strategy_name: str, options: SearchOptions, budget: Budget) -> None:
        mission = self.space.mission
        with closing(self.executor):
            for design in self.space.one_per_algorithm():  # bad code is refused before the study is touched
                self.testbed.identity(design, cases(mission, design)[0])
            candidates = Candidates(self.space, self.testbed, deadline=budget.started + budget.seconds)
            strategy = find_strategy(strategy_name)(candidates, options)
            with write_store(path, mission.name) as store:
                if superseded := store.take_on(
                    self.testbed.version(), self._is_current, self._case_count, **self.facts, ruled_out={}
                ):
                    kept = counted(superseded, "stored run")
                    _log.warning(f"The model or a --set value has changed: {kept} kept, but no longer ranked.")
                past = PastSearch(strategy=strategy_name, arguments=self.arguments, narrowed=bool(self.includes))
                self._note(store, past, afresh=not store.has_ranked_runs())
                runner = Runner(mission, self.testbed, store, self.executor)
                search = Search(runner, candidates, budget, self.progress)
                search.explore(strategy, trusted=strategy_name in BUILT_IN)
                store.note(ruled_out=candidates.ruled_out.model_dump(mode="json"))
                self._sum_up(strategy_name, search, runner, candidates, path)
                if budget.settling:
                    Settling(
                        runner=runner,
                        allowance=budget.settling,
                        seed=budget.seeds.start,
                        may_run=self._may_run,
                        narrowed=bool(self.includes),
                        most_designs=math.inf if self._widest_space.continuous else self._widest_space.most,
                        seconds_left=budget.seconds_left,
                        progress=self.progress,
                    ).carry_out()
                ending = {"finished": True, "exhausted": self._is_exhausted(search, candidates)}
                note_search(store, past.model_copy(update=ending))

    @property
    def _widest_space(self) -> DesignSpace:
        return (self.unset_space() if self.includes else None) or self.whole_space

    def _case_count(self, design: Design) -> int:
        return len(cases(self.space.mission, design))

    def _may_run(self, design: Design) -> bool:
        return (not self.includes or self.includes(design)) and design in self.space

    def _note(self, store: Store, search: PastSearch, *, afresh: bool) -> None:
        if afresh:
            store.note(history={})
        whole = self._widest_space
        versions = {
            "teamsmith": teamsmith.__version__,
            f"simulator {self.testbed.simulator_name}": self.testbed.simulator_version,
            "Python": platform.python_version(),
            "NumPy": numpy.__version__,
            "hash of the model and its code": self.testbed.version()[:12],
        }
        size = "" if whole.continuous else f"{Decimal(whole.size):f}"
        note_search(store, search, designs=size, exact=whole.exact, versions=versions, model=self.model)

    def _is_exhausted(self, search: Search, candidates: Candidates) -> bool:
        return not self.space.continuous and len(search.tried) + candidates.ruled_out.count >= self.space.most

    def _sum_up(self, strategy: str, search: Search, runner: Runner, candidates: Candidates, path: Path) -> None:
        space, tried = self.space, len(search.tried)
        of_all = f"{tried:,} of {'about ' * (not space.exact)}{counted(space.size, 'design')}"
        runs = counted(runner.simulated, "new run") + (f", {runner.reused:,} reused" if runner.reused else "")
        _log.info(f"{strategy}: {counted(tried, 'design') if space.continuous else of_all}, {runs}. Study: {path}")
        if candidates.gave_up:
            _log.warning("Gave up looking for designs that are not ruled out without a run. There may be more.")
        elif self._is_exhausted(search, candidates):
            _log.info("The space is exhausted: there is no other design to try.")
        elif search.out_of_time:
            _log.info("The time budget is spent. The same command goes on from here.")

    def _is_current(self, design: Design, conditions: dict[str, Scalar], identity: str) -> bool:
        mission = self.space.mission
        # Fixing a parameter narrows this search. It does not outdate runs with other values.
        fixed = {each.name: each.default for each in mission.parameters if each.name in self.overrides}
        alike = Design(algorithm=design.algorithm, selected=design.selected, parameters=design.parameters | fixed)
        if design.parameters.keys() != alike.parameters.keys():
            return False
        if alike not in self.whole_space and not (
            fixed and (space := self.unset_space()) is not None and design in space
        ):
            return False
        try:
            return conditions in cases(mission, design) and self.testbed.identity(design, conditions) == identity
        except InputError:  # an algorithm that was not picked need not work
            return False
