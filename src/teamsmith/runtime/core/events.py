"""The clock of a run, and what is due at each step."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from teamsmith.model.scenario import Clock


@dataclass(slots=True)
class Scheduled:
    action: Callable[[], None] | None

    def cancel(self) -> None:
        self.action = None


class EventQueue:
    """What is due in the same step happens in the order in which it was scheduled."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.step, self.time = 0, 0.0
        self._heap: list[tuple[int, int, Scheduled]] = []
        self._order = count()

    def move_to(self, step: int) -> None:
        self.step, self.time = step, self.clock.time_of(step)

    def add(self, step: int, scheduled: Scheduled) -> Scheduled:
        heapq.heappush(self._heap, (step, next(self._order), scheduled))
        return scheduled

    def at(self, time: float, action: Callable[[], None]) -> Scheduled:
        return self.add(max(self.step, self.clock.step_at(time)), Scheduled(action))

    def soon(self, action: Callable[[], None], steps: int = 0) -> Scheduled:
        """In this step, or that many later, after what is already due."""
        return self.add(self.step + steps, Scheduled(action))

    def next_step(self, latest: int) -> int:
        while self._heap and self._heap[0][2].action is None:
            heapq.heappop(self._heap)
        return min(self._heap[0][0], latest) if self._heap else latest

    def pop_due(self) -> Callable[[], None] | None:
        while self._heap and self._heap[0][0] <= self.step:
            if action := heapq.heappop(self._heap)[2].action:
                return action
        return None
