"""Checks the options of a search, and fills in their defaults."""

import logging
import math
from collections.abc import Mapping
from typing import NamedTuple

from teamsmith.api.checking import as_seconds, check_number
from teamsmith.explorer.racing import Allowance
from teamsmith.explorer.search import Budget
from teamsmith.explorer.strategies import BUILT_IN
from teamsmith.explorer.strategies.contract import SearchOptions
from teamsmith.model import limits
from teamsmith.space.space import DesignSpace
from teamsmith.support.errors import InputError, suggest

_log = logging.getLogger("teamsmith")
_EXHAUSTIVE_UP_TO = 1_000
_LARGE_FLEET = 40  # sizes; it is searched even in a small space
_DEFAULT_BUDGET = 100
_SETTLING = Allowance(each=1_000, in_all=5_000, for_the_best=20)
_ON_THE_ANNEALER = ("guided", "cheapest")  # they draw their own neighbours of its design
_ANNEALING_LIMITS = {"temperature": 1e100, "cooling": 1, "neighbourhood": 1e100}


class SearchPlan(NamedTuple):
    strategy: str
    options: SearchOptions
    budget: Budget
    flags: dict[str, object]  # of the command that would do the same
    anneal: dict[str, object]


class SearchRequest(NamedTuple):
    """The keywords of `explore` that say what to search, and for how long."""

    strategy: str
    budget: int | None
    time: float | str | None
    repeats: int
    final_repeats: int | None
    seed: int
    batch: int
    anneal: Mapping[str, float]

    def plan(self, space: DesignSpace) -> SearchPlan:
        strategy, designs = self._strategy_and_designs(space)
        flags: dict[str, object] = {
            "strategy": strategy,
            "budget": designs if self.time is None and not self._may_stop(strategy) else self.budget,
            "time": self.time,
            "repeats": self.repeats,
            "final-repeats": self.final_repeats,
            "seed": self.seed,
            "batch": None if self.batch == 1 else self.batch,
        }
        return SearchPlan(strategy, self._options(strategy), self._budget(designs), flags, dict(self.anneal))

    def _strategy_and_designs(self, space: DesignSpace) -> tuple[str, int]:
        """The strategy that `auto` stands for, and the most designs that it can try."""
        strategy, budget, timed = self.strategy, self.budget, self.time is not None
        size = math.inf if space.continuous else space.most
        if budget is None:
            everything = strategy == "exhaustive" or (
                strategy in ("auto", "cheapest") and size <= _EXHAUSTIVE_UP_TO and not timed
            )
            if everything and not timed and limits.LISTED_DESIGNS < size < math.inf:
                raise InputError(
                    f"{space.size:,} designs are too many to simulate them all. Give a --budget, or --pick some."
                )
            budget = limits.LISTED_DESIGNS if everything or timed else _DEFAULT_BUDGET
        check_number("the budget", budget, 1)
        mission = space.mission
        if strategy == "cheapest" and not mission.seeks_the_cheapest:
            raise InputError(
                "the strategy 'cheapest' needs one objective that is known without a run, such as the cost, "
                "and a requirement that needs one"
            )
        if strategy == "auto":
            sizes = (group.maximum - group.minimum for group in mission.groups if group.members[0].endswith("]"))
            is_worth_a_search = (
                self.budget is None and mission.seeks_the_cheapest and max(sizes, default=0) >= _LARGE_FLEET
            )
            searching = "cheapest" if mission.seeks_the_cheapest else "guided"
            strategy = "exhaustive" if budget >= size and not (timed or is_worth_a_search) else searching
        return strategy, min(budget, space.most) if size < math.inf else budget

    def _options(self, strategy: str) -> SearchOptions:
        check_number("the seed", self.seed, 0, limits.SEED)
        check_number("the batch", self.batch, 1, limits.WORKERS)
        for name, value in self.anneal.items():
            if name not in _ANNEALING_LIMITS:
                raise InputError(f"annealing has no option '{name}'. {suggest(name, _ANNEALING_LIMITS)}")
            check_number(f"the {name}", value, 0, _ANNEALING_LIMITS[name], whole=False)
            is_used = strategy == "anneal" or (strategy in _ON_THE_ANNEALER and name != "neighbourhood")
            if strategy in BUILT_IN and not is_used:
                _log.warning(f"The {name} option has no effect on the strategy '{strategy}'.")
        return SearchOptions(seed=self.seed, batch=self.batch, may_stop=self._may_stop(strategy), **self.anneal)

    def _may_stop(self, strategy: str) -> bool:
        return strategy == "cheapest" and self.budget is None

    def _budget(self, designs: int) -> Budget:
        check_number("repeats", self.repeats, 1, limits.REPEATS)
        if (final := self.final_repeats) is None:
            settling = _SETTLING._replace(for_the_best=min(max(_SETTLING.for_the_best, self.repeats), _SETTLING.each))
        else:
            check_number("final repeats", final, 0, limits.FINAL_REPEATS)
            settling = Allowance(final, max(_SETTLING.in_all, 5 * final), final)
        seconds = math.inf if self.time is None else as_seconds("the time budget", self.time)
        seeds = range(self.seed, self.seed + self.repeats)
        return Budget(designs=designs, seconds=seconds, seeds=seeds, settling=settling if settling.each else None)
