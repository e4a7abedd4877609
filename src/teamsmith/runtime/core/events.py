"""Things that are due at a later step."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count


@dataclass(slots=True)
class Appointment:
    action: Callable[[], None] | None

    def cancel(self) -> None:
        self.action = None


class Agenda:
    """Appointments at the same step are kept in the order in which they were made."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, Appointment]] = []
        self._order = count()

    def add(self, step: int, action: Callable[[], None]) -> Appointment:
        appointment = Appointment(action)
        heapq.heappush(self._heap, (step, next(self._order), appointment))
        return appointment

    def next_step(self, latest: int) -> int:
        while self._heap and self._heap[0][2].action is None:
            heapq.heappop(self._heap)
        return min(self._heap[0][0], latest) if self._heap else latest

    def pop_due(self, step: int) -> Callable[[], None] | None:
        while self._heap and self._heap[0][0] <= step:
            if action := heapq.heappop(self._heap)[2].action:
                return action
        return None
