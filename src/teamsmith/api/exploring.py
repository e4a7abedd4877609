"""Puts the parts of a search together, and keeps the study up to date with it."""

import logging
import math
import platform
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from pathlib import Path

import numpy

from teamsmith.api.evaluators import SimulatorSetup
from teamsmith.api.search_request import SearchPlan
from teamsmith.api.simulating import Machines, simulating
from teamsmith.api.source_model import MODEL, ModelLink, name_of_model, outdated_inputs, why_not_comparable
from teamsmith.api.tracing import keep_trace
from teamsmith.dsl.loader import CheckedModel, load_model
from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.contest import Contest
from teamsmith.explorer.finals import FINALS
from teamsmith.explorer.history import HISTORY, History, PastSearch, note_search
from teamsmith.explorer.ranking import RULED_OUT, RuledOut
from teamsmith.explorer.runner import Runner
from teamsmith.explorer.search import Search
from teamsmith.explorer.settling import Settling
from teamsmith.explorer.store import CHOICE_TREE, CRITERIA, MISSION, PRICE_LISTS, SETTINGS, Includes, Store
from teamsmith.explorer.strategies import BUILT_IN, find_strategy
from teamsmith.model.cases import cases
from teamsmith.model.choice_tree import ChoiceTree
from teamsmith.model.design import Design
from teamsmith.model.purchase import PriceList
from teamsmith.model.run import RESULTS_VERSION
from teamsmith.model.secrets import masked
from teamsmith.model.values import Scalar
from teamsmith.runtime.evaluator import MissionEvaluator
from teamsmith.space.space import DesignSpace
from teamsmith.support.errors import InputError, counted
from teamsmith.support.version import VERSION

_log = logging.getLogger("teamsmith")


@dataclass(frozen=True, kw_only=True)
class Exploration:
    model: CheckedModel
    space: DesignSpace  # with picks
    picks: Sequence[str]
    overrides: Mapping[str, str]
    evaluator: MissionEvaluator
    machines: Machines
    progress: Callable[[int, int], None]

    @cached_property
    def includes(self) -> Includes | None:
        """Which of the study's designs have what was picked and set."""
        is_set = any(each.name in self.overrides for each in self.model.mission.parameters)
        return self.space.agrees_with if self.picks or is_set else None

    def carry_out(self, path: Path, plan: SearchPlan, setup: SimulatorSetup) -> None:
        budget, timeout = plan.budget, self.machines.seconds_for_a_run(self.evaluator, self.space.default())
        deadline = budget.started + budget.seconds
        candidates = Candidates(self.space, self.evaluator, deadline=deadline)
        strategy = find_strategy(plan.strategy)(candidates, plan.options)
        machines, arguments = self.machines._replace(timeout=timeout, deadline=deadline), self._arguments(plan, setup)
        with simulating(path, self.evaluator, machines, self.space.one_per_algorithm()) as runner:
            store = runner.store
            past = PastSearch(strategy=plan.strategy, arguments=arguments, narrowed=bool(self.includes))
            with store.transaction():
                self._take_on(store, path)
                self._note(store, past, path)
            search = Search(runner, candidates, budget, self.progress)
            search.explore(strategy, trusted=plan.strategy in BUILT_IN)
            store[RULED_OUT] = candidates.ruled_out
            self._sum_up(plan.strategy, search, runner, candidates, path)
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
            self._keep_traces(store, timeout, settled=bool(budget.settling))
            with store.transaction():
                ending = {"finished": True, "exhausted": self._is_exhausted(search, candidates)}
                note_search(store, past.model_copy(update=ending))
                if budget.settling:
                    store[FINALS] = store[FINALS].closed()

    def _arguments(self, plan: SearchPlan, setup: SimulatorSetup) -> tuple[str, ...]:
        """Of the command that would do the same."""
        simulator = None if setup.simulator == "embedded" else setup.simulator
        flags = {**plan.flags, "timeout": self.machines.timeout, "pick": ",".join(self.picks), "simulator": simulator}
        flags["middleware"] = setup.middleware
        given = [(flag, str(value)) for flag, value in (flags | plan.anneal).items() if value not in (None, "")]
        given += [("set", f"{name}={value}") for name, value in self.overrides.items()]
        given += [("option", f"{name}={value}") for name, value in (setup.options or {}).items()]
        return tuple(word for flag, value in given for word in (f"--{flag}", masked(value)))

    def _keep_traces(self, store: Store, timeout: float, *, settled: bool) -> None:
        """Of the first design in the whole study, and of the first among those that were picked."""
        contest_of = partial(Contest, store, self.model.mission.criteria, store.fetch)
        for contest in (contest_of(None, None), *([contest_of(self.includes, settled)] if self.includes else ())):
            for first in contest.standings[:1]:
                keep_trace(store, self.evaluator, store.designs(first.id)[0], timeout)

    def _take_on(self, store: Store, path: Path) -> None:
        mission, evaluator, older = self.model.mission, self.evaluator, why_not_comparable(store)
        outdated = outdated_inputs(store, mission.folder)
        if count := store.take_on(
            evaluator.version(), evaluator.simulator_hash, self._is_current, outdated, self._case_count
        ):
            cause = older or "The model, a file that it reads, the simulator or a --set value has changed"
            _log.warning(f"{cause}: {counted(count, 'stored run')} kept, but no longer ranked.")
            store[FINALS] = store[FINALS].model_copy(update={"probed": []})  # edited code may draw on chance
        spaces = (self.model.space, self._widest_space) if self.includes else (self.model.space,)
        store[SETTINGS], store[PRICE_LISTS] = self._settings, [PriceList.of(each.mission) for each in spaces]
        store[MISSION], store[CRITERIA], store[CHOICE_TREE] = mission.name, mission.criteria, ChoiceTree.of(mission)
        store[MODEL], store[RULED_OUT] = ModelLink.to(self.model, evaluator.code, self.overrides, path), RuledOut()

    @cached_property
    def _unset_space(self) -> DesignSpace | None:
        """Without picks, and with no parameter set."""
        with suppress(InputError):
            return load_model(self.model.path, self._settings).space
        return None

    @property
    def _settings(self) -> dict[str, str]:
        """What was set, other than parameters."""
        parameters = {each.name for each in self.model.mission.parameters}
        return {name: value for name, value in self.overrides.items() if name not in parameters}

    @property
    def _widest_space(self) -> DesignSpace:
        return (self._unset_space if self.includes else None) or self.model.space

    def _case_count(self, design: Design) -> int:
        return len(cases(self.space.mission, design))

    def _may_run(self, design: Design) -> bool:
        return (not self.includes or self.includes(design)) and design in self.space

    def _note(self, store: Store, search: PastSearch, path: Path) -> None:
        if not store.first_run():
            store[HISTORY] = History()
        whole = self._widest_space
        versions = {
            "teamsmith": VERSION,
            "results version": str(RESULTS_VERSION),
            f"simulator {self.evaluator.simulator_name}": self.evaluator.simulator_version,
            "Python": platform.python_version(),
            "NumPy": numpy.__version__,
            "hash of the model and its code": self.evaluator.version()[:12],
        }
        size = "" if whole.continuous else f"{Decimal(whole.size):f}"
        model = name_of_model(self.model.path, path)
        note_search(store, search, designs=size, exact=whole.exact, versions=versions, model=model)

    def _is_exhausted(self, search: Search, candidates: Candidates) -> bool:
        return not self.space.continuous and len(search.tried) + candidates.ruled_out.count >= self.space.most

    def _sum_up(self, strategy: str, search: Search, runner: Runner, candidates: Candidates, path: Path) -> None:
        space, tried = self.space, len(search.tried)
        of_all = f"{tried:,} of {'' if space.exact else 'about '}{counted(space.size, 'design')}"
        designs = counted(tried, "design") if space.continuous else of_all
        _log.info(f"{strategy}: {designs}, {runner.tally}. Study: {path}")
        if candidates.gave_up:
            _log.warning("Gave up looking for designs that are not ruled out without a run. There may be more.")
        elif self._is_exhausted(search, candidates):
            _log.info("The space is exhausted: there is no other design to try.")
        elif search.out_of_time:
            _log.info("The time budget is spent. The same command goes on from here.")
        elif search.ended_early and strategy == "cheapest":
            _log.info(
                "The search has stopped, as the cheaper designs that it tried all missed. "
                "It may have passed over a lone one that passes; --strategy exhaustive tries them all."
            )

    def _is_current(self, design: Design, conditions: dict[str, Scalar], identity: str) -> bool:
        mission = self.space.mission
        # Fixing a parameter narrows this search. It does not outdate runs with other values.
        fixed = {each.name: each.default for each in mission.parameters if each.name in self.overrides}
        alike = Design(algorithm=design.algorithm, selected=design.selected, parameters=design.parameters | fixed)
        if design.parameters.keys() != alike.parameters.keys():
            return False
        if alike not in self.model.space and not (
            fixed and (space := self._unset_space) is not None and design in space
        ):
            return False
        try:
            return conditions in cases(mission, design) and self.evaluator.identity(design, conditions) == identity
        except InputError:  # an algorithm that was not picked need not work
            return False
