"""The goal that data outlives the robots that made it."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import compress, islice
from typing import Annotated, Any, ClassVar

from teamsmith.algorithm.items import Item
from teamsmith.goals.monitor import Monitor
from teamsmith.model import limits
from teamsmith.model.frozen import Frozen
from teamsmith.model.properties import Property
from teamsmith.model.values import Distribution, Noisy, mean_of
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
        self.achieved = 0.0
        self._items: list[Item] = []
        self._forgone = 0  # by robots that had run flat; they count as lost

    def on_start(self) -> None:
        import numpy as np

        context, every = self.context, self.settings.every
        end, names = self.deadline, self.participants
        expected = (end - context.time) / mean_of(every)
        if expected * len(names) > limits.DATA_ITEMS:
            raise TooLargeError(f"the goal {self.name} would make more than {limits.DATA_ITEMS:,} items")
        self._numbers = [context.number_of[name] for name in names]
        own = [self._times(name, end, expected).round(9) for name in names]
        rows, times = np.repeat(np.arange(len(names)), list(map(len, own))), np.concatenate([*own, []])
        radios = (context.scenario.robots[number].radio for number in self._numbers)
        polls = np.array([(radio and radio.poll) or 0.0 for radio in radios])[rows]
        due = np.where(polls, np.ceil((times - 1e-9) / np.maximum(polls, 1e-9)) * polls, times)
        order = np.lexsort((times, due))[: np.count_nonzero(due < end - 1e-9)]
        turns, counts = np.unique(due[order], return_counts=True)
        self._turns: Iterator[tuple[float, int]] = zip(turns.tolist(), counts.tolist(), strict=True)
        self._plan = zip(rows[order].tolist(), times[order].tolist(), strict=True)
        self._await_turn()

    def on_deadline(self) -> None:
        mine, self._items = set(self._items), []
        held = [mine.intersection(store) for store in compress(self.context.stores, self.context.working)]
        self.made, self.survived, self.copies = len(mine), len(set[Item]().union(*held)), sum(map(len, held))
        self.achieved = self.survived / (len(mine) + self._forgone) if mine else 0.0
        enough = mine and self.achieved >= self.settings.survivability - 1e-12
        detail = f"{self.survived:,} of {self.made:,} items survived" if mine else "no item was made"
        unmade = f", and empty batteries left {self._forgone:,} unmade" if self._forgone else ""
        self.change("completed" if enough else "missed", detail + unmade)

    def _times(self, robot: str, end: float, expected: float) -> Any:
        import numpy as np

        every, start = self.settings.every, self.context.time
        if not isinstance(every, Distribution):
            return start + every * np.arange(1, math.ceil(expected) + 1)
        rng, times = self.context.generator("items", self.name, robot), np.array([start])
        while times[-1] < end:
            times = np.append(times, times[-1] + every.draws(rng, math.ceil(1.1 * expected) + 8).cumsum())
        return times[1:]

    def _await_turn(self) -> None:
        if turn := next(self._turns, None):
            self.context.at(turn[0], partial(self._make, turn[1]))

    def _make(self, count: int) -> None:
        context, names, numbers, items = self.context, self.participants, self._numbers, self._items
        working, stores, hooks = context.working, context.stores, context.item_hooks
        goal, requirement, size = self.name, self.settings.survivability, self.settings.size
        for row, time in islice(self._plan, count):
            if working[number := numbers[row]]:
                items.append(item := Item(goal, requirement, size, names[row], time))
                store = stores[number]
                store[item] = len(store)
                if hook := hooks[number]:
                    hook(item)
            elif not context.is_lost(names[row]):
                self._forgone += 1
        self._await_turn()
