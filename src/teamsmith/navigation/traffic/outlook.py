"""What is to be expected of each robot at the end of its plan: whether it can be moved, and when it will leave."""

import heapq
import math
from collections import deque

from teamsmith.navigation.layout import column_of
from teamsmith.navigation.traffic.journeys import Journey
from teamsmith.navigation.traffic.schedule import Schedule

# What a way through a robot counts as, in seconds.
_IDLE_TOLL, _WAITING_TOLL, _ARRIVING_TOLL = 4.0, 6.0, 15.0
_STAYS_REMEMBERED, _LONGEST_STAY = 16, 60.0  # s; no plan counts on the end of a longer one
_LEAST_STAY, _GETTING_AWAY = 0.5, 4.0  # s
# Plans count on robots leaving their goals in time, as long as fewer than one in so many has failed to.
_TRUST_LOST, _MOST_TRUST = 20, 50
_STANDSTILL = 1e-6  # m/s


class Outlook:
    def __init__(self, schedule: Schedule, journeys: dict[int, Journey]) -> None:
        movers = schedule.movers
        movers["toll"] = _IDLE_TOLL
        self.speeds = column_of(movers, "speed")
        self.busy_until = [0.0 for _ in movers]
        self.strays: set[int] = set()  # that keep to no plan
        self.sharing: set[int] = set()  # others may arrive beside these while they work
        self.overdue: set[int] = set()  # others may have counted on their leaving sooner
        self._schedule, self._journeys = schedule, journeys
        self._tolls, self._untils, self._gone_by = (column_of(movers, name) for name in ("toll", "until", "gone_by"))
        self._arrived_at = [0.0 for _ in movers]
        self._stays = deque([0.0], _STAYS_REMEMBERED)  # how long robots have lately worked where they had arrived
        self._work_ends: list[tuple[float, int]] = []  # a heap
        self._trust = _MOST_TRUST

    @property
    def next_time(self) -> float:
        """At which it has to be looked over."""
        return self._schedule.now if self.overdue else self._work_ends[0][0] if self._work_ends else math.inf

    def can_drive(self, robot: int) -> bool:
        return self.speeds[robot] > _STANDSTILL and robot not in self.strays and self.busy_until[robot] < math.inf

    def is_movable(self, robot: int) -> bool:
        return self.can_drive(robot) and self._untils[robot] <= self._schedule.now

    def is_fixed(self, robot: int) -> bool:
        """Nothing says that it will ever leave."""
        return math.isinf(self._tolls[robot])

    def is_at_work(self, robot: int) -> bool:
        return self._schedule.now < self.busy_until[robot] < math.inf

    def note_arrival(self, robot: int) -> None:
        self._arrived_at[robot], self._trust = self._schedule.now, min(self._trust + 1, _MOST_TRUST)

    def note_stay(self, robot: int, until: float) -> None:
        """It has worked until then, or will."""
        self._stays.append(max(0.0, until - self._arrived_at[robot]))

    def note_stray(self, robot: int, is_moving: bool) -> None:
        self.strays.add(robot)
        self._tolls[robot] = _WAITING_TOLL if is_moving or self.is_at_work(robot) else math.inf
        self._gone_by[robot] = math.inf

    def update(self, robot: int) -> None:
        """After any change to its trip, its work or its speed."""
        journey, since, until = self._journeys.get(robot), self._schedule.now, self.busy_until[robot]
        toll = _WAITING_TOLL if journey else _IDLE_TOLL
        if journey and journey.arrives < math.inf and not journey.is_queued:
            toll, since, until = _ARRIVING_TOLL, journey.arrives, journey.arrives + max(self._stays) + _LEAST_STAY
        if not self.can_drive(robot):
            toll, until = math.inf, 0.0
        is_trusted = self._trust > 0 or self._gone_by[robot] < math.inf
        gone_by = until + _GETTING_AWAY if is_trusted and since < until < since + _LONGEST_STAY else math.inf
        if gone_by > self._gone_by[robot]:
            self.overdue.add(robot)
        if gone_by < math.inf and not journey:
            heapq.heappush(self._work_ends, (until, robot))
        self._tolls[robot], self._untils[robot], self._gone_by[robot] = toll, until, gone_by

    def end_work(self) -> None:
        """All that is over by now."""
        while self._work_ends and self._work_ends[0][0] <= self._schedule.now:
            self.update(heapq.heappop(self._work_ends)[1])

    def let_down(self) -> set[int]:
        """Those who had counted on a robot that is overdue."""
        victims = set[int]()
        while self.overdue:
            if own := self._schedule.victims(self.overdue.pop()):
                victims.update(own)
                self._trust = max(self._trust - _TRUST_LOST, -_MOST_TRUST)
        return victims
