"""The trips under way: which are to be planned now, which wait for whom, and when each ends or is given up."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto

from teamsmith.model.scenario import instant
from teamsmith.navigation.traffic.journeys import Journey
from teamsmith.navigation.traffic.layout import NOBODY
from teamsmith.navigation.traffic.outlook import Outlook
from teamsmith.navigation.traffic.schedule import Schedule

SOON, _LONGEST_PAUSE = 0.5, 16.0  # s until a trip is tried again


class Outcome(Enum):
    ARRIVED = auto()
    NO_ROUTE = auto()
    STUCK = auto()


class Agenda:
    def __init__(self, schedule: Schedule, ranks: Sequence[int]) -> None:
        """Ties go by the `ranks`."""
        self.journeys: dict[int, Journey] = {}
        self.outlook, self.ranks = Outlook(schedule, self.journeys), ranks
        self.outcomes: list[tuple[int, Outcome]] = []
        self.pending: set[int] = set()  # to be planned at this instant
        self.void: set[int] = set()  # whose plans no longer hold
        self._schedule = schedule
        self._waiters: dict[int, set[int]] = defaultdict(set)
        self._alarms: list[tuple[float, int, int]] = []  # a heap, of which only those count that are in the next
        self._alarm_of: dict[int, float] = {}

    @property
    def next_time(self) -> float:
        """At which there is something to do."""
        if self.pending or self.void:
            return self._schedule.now
        while self._alarms and self._alarm_of.get(self._alarms[0][2]) != self._alarms[0][0]:
            heapq.heappop(self._alarms)
        return min(self._alarms[0][0] if self._alarms else math.inf, self.outlook.next_time)

    def seniority(self, robot: int) -> tuple[float, int]:
        journey = self.journeys.get(robot)
        return journey.began if journey and not journey.has_turn else -1.0, self.ranks[robot]

    def ring(self) -> None:
        """The alarms that are due: trips end, or are to be tried again."""
        while self._alarms and self._alarms[0][0] <= self._schedule.now:
            time, _, robot = heapq.heappop(self._alarms)
            if self._alarm_of.get(robot) == time:
                del self._alarm_of[robot]
                if (journey := self.journeys[robot]).arrives < math.inf:
                    self.end(robot, Outcome.ARRIVED if journey.is_whole else Outcome.NO_ROUTE)
                else:
                    self.pending.add(robot)

    def set_alarm(self, robot: int, time: float) -> None:
        self._alarm_of[robot] = time = instant(time)
        heapq.heappush(self._alarms, (time, self.ranks[robot], robot))

    def put_off(self, robot: int) -> None:
        self.pending.discard(robot)
        self.set_alarm(robot, min(self._alarm_of.get(robot, math.inf), self._schedule.now + SOON))

    def disturb(self, robot: int) -> None:
        """It cannot keep to its plan."""
        if self._schedule.is_moving(robot):
            self.void.add(robot)

    def arrive(self, journey: Journey, time: float) -> None:
        """Its plan ends its trip then."""
        journey.arrives = time
        self.set_alarm(journey.robot, time)
        self.changed(journey.robot)

    def unplan(self, journey: Journey) -> None:
        journey.arrives, journey.is_queued = math.inf, False
        self._alarm_of.pop(journey.robot, None)
        self.outlook.update(journey.robot)

    def wait(self, journey: Journey, awaited: int) -> None:
        """Until that robot does something, or for a while. Patience runs only while nothing is to be hoped for."""
        robot, now, journey.awaited = journey.robot, self._schedule.now, awaited
        if self.is_hopeful(awaited):
            journey.hopeless_since = math.inf
            free = max(self.outlook.busy_until[awaited], self._schedule.ends[awaited])
            again = free + 1e-3 if now < free < math.inf else now + _LONGEST_PAUSE
        else:
            journey.hopeless_since = min(journey.hopeless_since, max(now, self._schedule.ends[robot]))
            if now >= (gives_up := journey.hopeless_since + journey.patience) - 1e-6:
                self.disturb(robot)
                self.end(robot, Outcome.STUCK)
                return
            pause = 2 * SOON if awaited in self.outlook.strays else SOON * 2 ** min(journey.failures, 10)
            again, journey.failures = min(now + min(pause, _LONGEST_PAUSE), gives_up), journey.failures + 1
        self._waiters[awaited].add(robot)
        self.set_alarm(robot, again)

    def is_hopeful(self, robot: int) -> bool:
        """It will move or finish its work, or waits for one who will."""
        seen = set[int]()
        while robot != NOBODY and robot not in seen and not self.outlook.is_fixed(robot):
            journey = self.journeys.get(robot)
            is_arriving = journey and journey.arrives < math.inf
            if is_arriving or self.outlook.is_at_work(robot) or self._schedule.is_moving(robot):
                return True
            seen.add(robot)
            robot = journey.awaited if journey else NOBODY
        return False

    def changed(self, robot: int) -> None:
        """Something has, for this robot. Those who wait for it try again."""
        self.outlook.update(robot)
        for waiter in self._waiters.pop(robot, ()):
            if (journey := self.journeys.get(waiter)) and journey.awaited == robot and journey.arrives == math.inf:
                self.pending.add(waiter)

    def end(self, robot: int, outcome: Outcome) -> None:
        self.outcomes.append((robot, outcome))
        self.outlook.note_arrival(robot)
        self.forget(robot)

    def forget(self, robot: int) -> None:
        del self.journeys[robot]
        self._alarm_of.pop(robot, None)
        self.pending.discard(robot)
        self.changed(robot)
