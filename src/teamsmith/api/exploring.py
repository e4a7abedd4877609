"""Checks the options of a search, and puts its parts together."""

import logging
import math
import platform
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy

import teamsmith
from teamsmith.api.checking import as_seconds, check_number
from teamsmith.api.replaying import keep_trace
from teamsmith.api.simulating import Machines, simulating
from teamsmith.api.source_model import MODEL, ModelLink, name_of_model, outdated_inputs, why_not_comparable
from teamsmith.api.study import contest_in
from teamsmith.dsl.loader import CheckedModel
from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.finals import FINALS
from teamsmith.explorer.history import HISTORY, History, PastSearch, note_search
from teamsmith.explorer.racing import Allowance
from teamsmith.explorer.ranking import RULED_OUT, RuledOut
from teamsmith.explorer.runner import Runner
from teamsmith.explorer.search import Budget, Search
from teamsmith.explorer.settling import Settling
from teamsmith.explorer.store import CRITERIA, MENU, MISSION, SETTINGS, Store
from teamsmith.explorer.strategies import BUILT_IN, find_strategy
from teamsmith.explorer.strategies.contract import SearchOptions
from teamsmith.model import limits
from teamsmith.model.cases import cases
from teamsmith.model.design import Design
from teamsmith.model.menu import Menu
from teamsmith.model.run import RESULTS_VERSION
from teamsmith.model.secrets import masked
from teamsmith.model.values import Scalar
from teamsmith.runtime.evaluator import MissionEvaluator
from teamsmith.space.space import DesignSpace
from teamsmith.support.errors import InputError, counted, suggest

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
    return tuple(word for flag, value in given for word in (f"--{flag}", masked(value)))


@dataclass(frozen=True, kw_only=True)
class Exploration:
    model: CheckedModel
    space: DesignSpace  # with picks
    unset_space: Callable[[], DesignSpace | None]  # without them, and with no parameter set
    includes: Callable[[Design], bool] | None  # which of the study's designs have what was picked and set
    overrides: Mapping[str, str]
    evaluator: MissionEvaluator
    machines: Machines
    progress: Callable[[int, int], None]
    arguments: tuple[str, ...]  # of the command that would do the same

    def carry_out(self, path: Path, strategy_name: str, options: SearchOptions, budget: Budget) -> None:
        candidates = Candidates(self.space, self.evaluator, deadline=budget.started + budget.seconds)
        strategy = find_strategy(strategy_name)(candidates, options)
        with simulating(path, self.evaluator, self.machines, self.space.one_per_algorithm()) as runner:
            store = runner.store
            past = PastSearch(strategy=strategy_name, arguments=self.arguments, narrowed=bool(self.includes))
            with store.transaction():
                self._take_on(store, path)
                self._note(store, past, path)
            search = Search(runner, candidates, budget, self.progress)
            search.explore(strategy, trusted=strategy_name in BUILT_IN)
            store[RULED_OUT] = candidates.ruled_out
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
            runner.executor.close()
            self._keep_traces(store, settled=bool(budget.settling))
            with store.transaction():
                ending = {"finished": True, "exhausted": self._is_exhausted(search, candidates)}
                note_search(store, past.model_copy(update=ending))
                if budget.settling:
                    store[FINALS] = store[FINALS].closed()

    def _keep_traces(self, store: Store, *, settled: bool) -> None:
        """Of the first design in the whole study, and of the first among those that were picked."""
        contest_of = partial(contest_in, store, self.model.mission.criteria, store.fetch)
        for contest in (contest_of(None, None), *([contest_of(self.includes, settled)] if self.includes else ())):
            for first in contest.standings[:1]:
                keep_trace(store, self.evaluator, store.designs(first.id)[0], self.machines.timeout)

    def _take_on(self, store: Store, path: Path) -> None:
        mission, evaluator, older = self.model.mission, self.evaluator, why_not_comparable(store)
        outdated = outdated_inputs(store, mission.folder)
        if count := store.take_on(
            evaluator.version(), evaluator.simulator_hash, self._is_current, outdated, self._case_count
        ):
            cause = older or "The model, a file that it reads, the simulator or a --set value has changed"
            _log.warning(f"{cause}: {counted(count, 'stored run')} kept, but no longer ranked.")
            store[FINALS] = store[FINALS].model_copy(update={"probed": []})  # edited code may draw on chance
        parameters = {each.name for each in mission.parameters}
        store[SETTINGS] = {name: value for name, value in self.overrides.items() if name not in parameters}
        store[MISSION], store[CRITERIA], store[MENU] = mission.name, mission.criteria, Menu.of(mission)
        store[MODEL], store[RULED_OUT] = ModelLink.to(self.model, evaluator.code, self.overrides, path), RuledOut()

    @property
    def _widest_space(self) -> DesignSpace:
        return (self.unset_space() if self.includes else None) or self.model.space

    def _case_count(self, design: Design) -> int:
        return len(cases(self.space.mission, design))

    def _may_run(self, design: Design) -> bool:
        return (not self.includes or self.includes(design)) and design in self.space

    def _note(self, store: Store, search: PastSearch, path: Path) -> None:
        if not store.first_run():
            store[HISTORY] = History()
        whole = self._widest_space
        versions = {
            "teamsmith": teamsmith.__version__,
            "results version": str(RESULTS_VERSION),
            f"simulator {self.evaluator.simulator_name}": self.evaluator.simulator_version,
            "Python": platform.python_version(),
            "NumPy": numpy.__version__,
            "hash of the model and its code": self.evaluator.version()[:12],
        }
        size = "" if whole.continuous else f"{Decimal(whole.size):f}"
        note_search(
            store,
            search,
            designs=size,
            exact=whole.exact,
            versions=versions,
            model=name_of_model(self.model.path, path),
        )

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
        if alike not in self.model.space and not (
            fixed and (space := self.unset_space()) is not None and design in space
        ):
            return False
        try:
            return conditions in cases(mission, design) and self.evaluator.identity(design, conditions) == identity
        except InputError:  # an algorithm that was not picked need not work
            return False
