"""The goal that data outlives the robots that made it."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from teamsmith.algorithm.items import Item
from teamsmith.goals.monitor import Monitor
from teamsmith.model import limits
from teamsmith.model.frozen import Frozen
from teamsmith.model.properties import Property
from teamsmith.model.values import Distribution, Noisy
from teamsmith.support.errors import TooLargeError


class PreserveOptions(Frozen):
    every: Annotated[Noisy, Property("Time from one of a robot's items to its next", "s", noisy=True, positive=True)]
    size: Annotated[float, Property("Size of an item", "B", positive=True)]
    survivability: Annotated[float, Property("Share of the items that must survive", most=1)] = 1.0


class Preserve(Monitor):
    """Each participant makes data items. Enough of them must be on a working robot at the deadline."""

    region = "refused"
    Options = PreserveOptions
    results: ClassVar[Mapping[str, str]] = dict.fromkeys(("made", "survived", "achieved", "copies"), "")

    def prepare(self) -> None:
        self.made = self.survived = self.copies = 0
        self.achieved = 1.0
        self._items: list[Item] = []

    def on_start(self) -> None:
        import numpy as np

        context, clock, every = self.context, self.context.scenario.clock, self.settings.every
        end, names = min(self.goal.latest, clock.duration), self.participants
        expected = (end - context.time) / (every.mean if isinstance(every, Distribution) else every)
        if expected * len(names) > limits.DATA_ITEMS:
            raise TooLargeError(f"the goal {self.name} would make more than {limits.DATA_ITEMS:,} items")
        steps = [np.ceil(self._times(name, end, expected) / clock.time_step - 1e-7) for name in names]
        makers = np.repeat(np.arange(len(names)), list(map(len, steps)))
        all_steps = np.concatenate([*steps, []]).astype(int)
        order = all_steps.argsort(kind="stable")
        due, firsts = np.unique(all_steps[order], return_index=True)
        batches = zip(due.tolist(), np.split(makers[order], firsts[1:]), strict=False)
        self._batches = ((step, batch) for step, batch in batches if step < clock.step_at(end))
        self._makers = [(name, context.number_of[name]) for name in names]
        self._plan_next()

    def on_deadline(self) -> None:
        mine, alive = set(self._items), set[Item]()
        for store, working in zip(self.context.stores, self.context.working, strict=True):
            held = mine.intersection(store) if working else set()
            self.copies += len(held)
            alive |= held
        self.made, self.survived = len(mine), len(alive)
        self.achieved = len(alive) / len(mine) if mine else 1.0
        enough = self.achieved >= self.settings.survivability - 1e-12
        self.change("completed" if enough else "missed", f"{self.survived:,} of {self.made:,} items survived")

    def _times(self, robot: str, end: float, expected: float) -> Any:
        import numpy as np

        every, start = self.settings.every, self.context.time
        if not isinstance(every, Distribution):
            return start + every * np.arange(1, math.ceil(expected) + 1)
        rng, times = self.context.generator("items", self.name, robot), np.array([start])
        while times[-1] < end:
            times = np.append(times, times[-1] + every.draws(rng, math.ceil(1.1 * expected) + 8).cumsum())
        return times[1:]

    def _plan_next(self) -> None:
        if batch := next(self._batches, None):
            self.context.at(self.context.scenario.clock.time_of(batch[0]), lambda: self._make(batch[1].tolist()))

    def _make(self, batch: list[int]) -> None:
        context, keep = self.context, self._items.append
        working, stores, hooks, now = context.working, context.stores, context.item_hooks, context.time
        goal, requirement, size = self.name, self.settings.survivability, self.settings.size
        for name, number in map(self._makers.__getitem__, batch):
            if working[number]:
                keep(item := Item(goal, requirement, size, name, now))
                store = stores[number]
                store[item] = len(store)
                if hook := hooks[number]:
                    hook(item)
        self._plan_next()
