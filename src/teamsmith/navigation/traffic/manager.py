"""Decides who is planned when, who waits for whom, and when a trip is given up.

Trips are planned first come, first served, each among the plans that stand. A robot that is in the way is planned first
if it has a trip, waited for if it is at work or on its way, and otherwise moved aside.
"""

import heapq
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto

from teamsmith.model.scenario import instant
from teamsmith.navigation.traffic.clearing import Clearing
from teamsmith.navigation.traffic.journeys import Journey
from teamsmith.navigation.traffic.layout import NOBODY
from teamsmith.navigation.traffic.schedule import Pose, Schedule
from teamsmith.navigation.traffic.shunting import shunt
from teamsmith.navigation.traffic.ways import Blocker, Way, Wayfinder

# What a way through a robot counts as, in seconds. Nobody knows how long one that is on its way will stay at its goal.
_IDLE_TOLL, _WAITING_TOLL, _ARRIVING_TOLL = 4.0, 6.0, 15.0
_SOON, _LONGEST_PAUSE = 0.5, 16.0  # s until a trip is tried again
_WORTH_OVERTAKING = 5.0  # s
_SHUNTING_AFTER, _MOST_SHUNTED = (2, 6, 9), 6  # failures in a row; and robots
_STAYS_REMEMBERED, _LONGEST_STAY = 16, 60.0  # s; no plan counts on the end of a longer one
_GETTING_AWAY = 4.0  # s
# Plans count on robots leaving their goals in time, as long as fewer than one in so many has failed to.
_TRUST_LOST, _MOST_TRUST = 20, 50
_STANDSTILL = 1e-6  # m/s
_MOST_NESTED = 100  # robots that are planned first for each other


class Outcome(Enum):
    ARRIVED = auto()
    BESIDE = auto()  # a robot that does not leave is on its goal
    NO_ROUTE = auto()
    STUCK = auto()


class TrafficManager:
    def __init__(
        self,
        schedule: Schedule,
        finder: Wayfinder,
        ranks: Sequence[int],
        patience: Sequence[float],
        pose_of: Callable[[int], Pose],
    ) -> None:
        """Ties go by the `ranks`."""
        self.journeys: dict[int, Journey] = {}
        self.outcomes: list[tuple[int, Outcome]] = []
        self._schedule, self._finder, self._ranks, self._patience, self._pose_of = (
            schedule,
            finder,
            ranks,
            patience,
            pose_of,
        )
        self._tolls, self._untils, self._gone_by, self._speeds = (
            schedule.movers[name].data for name in ("toll", "until", "gone_by", "speed")
        )
        self._overdue: set[int] = set()  # others may have counted on their leaving sooner
        self._work_ends: list[tuple[float, int]] = []  # a heap
        self._busy_until = [0.0 for _ in ranks]
        self._strays: set[int] = set()  # it has no say over these
        self._void: set[int] = set()  # whose plans no longer hold
        self._pending: set[int] = set()  # to be planned at this instant
        self._served: set[int] = set()  # at this instant
        self._waiters: dict[int, set[int]] = defaultdict(set)
        self._alarms: list[tuple[float, int, int]] = []  # a heap, of which only those count that are in the next
        self._alarm_of: dict[int, float] = {}
        self._trust = _MOST_TRUST
        self._nested = 0
        self._arrived_at = [0.0 for _ in ranks]
        self._stays = deque([0.0], _STAYS_REMEMBERED)  # how long robots have lately worked where they had arrived
        schedule.movers["toll"] = _IDLE_TOLL

    @property
    def next_time(self) -> float:
        """At which there is something to do."""
        if self._pending or self._void or self._overdue:
            return self._schedule.now
        while self._alarms and self._alarm_of.get(self._alarms[0][2]) != self._alarms[0][0]:
            heapq.heappop(self._alarms)
        return min(
            self._alarms[0][0] if self._alarms else math.inf, self._work_ends[0][0] if self._work_ends else math.inf
        )

    def begin(self, journey: Journey, speed: float, not_before: float) -> None:
        self.cancel(journey.robot)
        self._stays.append(
            max(0.0, min(self._busy_until[journey.robot], self._schedule.now) - self._arrived_at[journey.robot])
        )
        self.journeys[journey.robot], self._speeds[journey.robot] = journey, speed
        self._reprice(journey.robot)
        if not_before > self._schedule.now:
            self._set_alarm(journey.robot, not_before)
        else:
            self._pending.add(journey.robot)

    def cancel(self, robot: int) -> None:
        """It brakes, unless it is only making way."""
        if robot in self.journeys:
            self.disturb(robot)
            self._forget(robot)

    def disturb(self, robot: int) -> None:
        """It cannot keep to its plan."""
        if self._schedule.is_moving(robot):
            self._void.add(robot)

    def set_speed(self, robot: int, speed: float) -> None:
        if speed < self._speeds[robot] or robot in self.journeys:
            self.disturb(robot)
        self._speeds[robot] = speed
        self._reprice(robot)

    def stay(self, robot: int, until: float) -> None:
        """It cannot be moved before then. That is never, if it is out of action."""
        if until != self._busy_until[robot]:
            self._busy_until[robot] = until
            self._reprice(robot)
            self._wake(robot)
            if until > self._schedule.now:
                self._stays.append(until - self._arrived_at[robot])
            if until == math.inf:
                self.disturb(robot)

    def place_stray(self, robot: int, pose: Pose, is_aloft: bool) -> None:
        """Where one is that keeps to no plan."""
        self._strays.add(robot)
        self._void.discard(robot)
        self._schedule.brake(robot, (*pose[:3], 0.0))
        self._schedule.movers["absent"][robot] = is_aloft
        is_leaving = pose[3] or self._schedule.now < self._busy_until[robot] < math.inf
        self._tolls[robot] = _WAITING_TOLL if is_leaving else math.inf

    def adopt(self, robot: int) -> None:
        """A stray has come to rest."""
        self._strays.discard(robot)
        self._reprice(robot)
        self._void.add(robot)

    def obstruct(self, robot: int) -> None:
        """It has had to stop dead. Its trip rests a moment, in which the other may go."""
        if journey := self.journeys.get(robot):
            self._pending.discard(robot)
            self._unplan(journey)
            self._set_alarm(robot, self._schedule.now + _SOON)
        self._brake(robot)
        self._void.update(self._schedule.victims(robot))

    def ring(self) -> None:
        """The alarms that are due: trips end, or are to be tried again."""
        while self._alarms and self._alarms[0][0] <= self._schedule.now:
            time, _, robot = heapq.heappop(self._alarms)
            if self._alarm_of.get(robot) == time:
                del self._alarm_of[robot]
                if (journey := self.journeys[robot]).arrives < math.inf:
                    self._end(
                        robot,
                        Outcome.BESIDE if journey.beside else Outcome.ARRIVED if journey.is_whole else Outcome.NO_ROUTE,
                    )
                else:
                    self._pending.add(robot)

    def plan(self) -> None:
        """All that this instant has brought."""
        self._served.clear()
        while self._work_ends and self._work_ends[0][0] <= self._schedule.now:
            self._reprice(heapq.heappop(self._work_ends)[1])
        while self._void or self._pending or self._overdue:
            if self._void:
                self._mend()
            for robot in sorted(self._pending, key=self._seniority):
                if robot in self._served and robot in self._pending:
                    self._pending.discard(robot)
                    self._set_alarm(robot, min(self._alarm_of.get(robot, math.inf), self._schedule.now + _SOON))
                elif robot in self._pending:
                    self._serve(self.journeys[robot])
            while self._overdue:
                victims = self._schedule.victims(self._overdue.pop())
                self._void.update(victims)
                self._trust = max(self._trust - _TRUST_LOST * bool(victims), -_MOST_TRUST)

    def _seniority(self, robot: int) -> tuple[float, int]:
        journey = self.journeys.get(robot)
        return journey.began if journey and not journey.has_turn else -1.0, self._ranks[robot]

    def _mend(self) -> None:
        """Each whose plan is void gets a new one, or brakes. That voids the plans of those who would run into it."""
        replanned, stopped = set[int](), set[int]()
        while self._void:
            self._void.remove(robot := min(self._void, key=self._seniority))
            journey = self.journeys.get(robot)
            if journey and robot not in replanned and self._can_drive(robot):
                replanned.add(robot)
                self._unplan(journey)
                if (way := journey.find(pose := self._pose_of(robot))) and self._take(journey, way, pose):
                    continue
            self._brake(robot)
            stopped.add(robot)
            if journey:
                self._unplan(journey)
                self._pending.add(robot)
                if robot in replanned and (way := journey.find()) and not way.blockers and not journey.stops_short:
                    self._reserve(journey, way)
                    stopped.remove(robot)
            self._void.update(other for other in self._schedule.victims(robot) if other not in stopped)
            if robot not in stopped:
                replanned.add(robot)

    def _take(self, journey: Journey, way: Way, pose: Pose) -> bool:
        """A plan from now on: all of that way if it is free, and otherwise to where it can wait."""
        if not way.blockers and not journey.stops_short:
            self._reserve(journey, way)
        elif self._approach(journey, way, pose):
            self._pending.add(journey.robot)
        else:
            return False
        return True

    def _brake(self, robot: int) -> None:
        pose = self._pose_of(robot)
        if robot in self.journeys:
            self.journeys[robot].brakes(pose)
        self._schedule.brake(robot, pose)
        self._gone_by[robot] = math.inf
        self._wake(robot)

    def _serve(self, journey: Journey) -> None:
        robot, schedule = journey.robot, self._schedule
        self._pending.discard(robot)
        self._served.add(robot)
        if not self._can_drive(robot):
            return self._wait(journey, NOBODY)
        pose, way = self._find(journey)
        if way and way.blockers and self._send_ahead(way):
            pose, way = self._find(journey)
        if self._finder.is_walled_in and not way:
            return self._end(robot, Outcome.NO_ROUTE)
        if way and way.holder != NOBODY and not journey.beside and self._will_not_leave(way.holder, journey, way):
            journey.settle_beside(way.holder)
            pose, way = self._find(journey)
        if not way:
            return self._wait(journey, NOBODY)
        journey.course = complex(*way.legs[0].item()[2:4])
        if (
            journey.early
            and way.holder != NOBODY
            and self._is_on(way.holder, way)
            and all(each.robot != way.holder for each in way.blockers)
        ):
            way.blockers.append(
                Blocker(way.length - self._finder.spacing(robot, way.holder), way.holder, journey.course)
            )
        if journey.stops_short or (journey.early and self._is_taken(way)):
            journey.is_queued = True
            self._approach(journey, way, pose)
            return self._arrive(journey, max(schedule.ends[robot], schedule.now))
        if way.holder in self.journeys and self._overtake(journey, way, pose):
            return None
        return self._get_past(journey, way, pose) if way.blockers else self._reserve(journey, way)

    def _find(self, journey: Journey) -> tuple[Pose | None, Way | None]:
        if self._schedule.is_moving(journey.robot) and (way := journey.find(pose := self._pose_of(journey.robot))):
            return pose, way
        return None, journey.find()

    def _send_ahead(self, way: Way) -> bool:
        """Plans those of its blockers that are yet to be. Returns whether there were any."""
        ahead, self._nested = [], self._nested + 1
        for blocker in way.blockers if self._nested < _MOST_NESTED else ():
            if blocker.robot in self._pending and blocker.robot not in self._served:
                ahead.append(blocker)
                self._serve(self.journeys[blocker.robot])
        self._nested -= 1
        return bool(ahead)

    def _is_taken(self, way: Way) -> bool:
        """Its goal is, by one who works there or whose turn it is."""
        other = self.journeys.get(way.holder)
        is_served = other.has_turn if other else self._schedule.now < self._busy_until[way.holder] < math.inf
        return is_served and any(blocker.robot == way.holder for blocker in way.blockers)

    def _will_not_leave(self, holder: int, journey: Journey, way: Way) -> bool:
        stays = self._busy_until[holder] if self._tolls[holder] < math.inf else math.inf
        is_too_long = stays == math.inf or (not journey.insists and stays > way.ends + self._patience[journey.robot])
        return (
            is_too_long
            and self._is_on(holder, way)
            and way.end.distance_to(journey.goal) < 2 * self._finder.spacing(holder, journey.robot)
        )

    def _is_on(self, robot: int, way: Way) -> bool:
        """Its plan ends on the goal of that way."""
        return self._schedule.end_of(robot).distance_to(way.end) < self._finder.spacing(robot, way.robot) - 1e-6

    def _overtake(self, journey: Journey, way: Way, pose: Pose | None) -> bool:
        """It would wait long for one who only gets to its goal later. So it goes first, if the other loses less."""
        schedule, other = self._schedule, self.journeys[way.holder]
        is_rival = any(blocker.robot == other.robot for blocker in way.blockers)
        late = other.arrives if is_rival else way.free_at
        soonest = schedule.now + way.length / self._speeds[journey.robot] + _WORTH_OVERTAKING
        if (
            other.was_overtaken
            or other.has_turn
            or (not is_rival and way.ends > late + _WORTH_OVERTAKING)
            or not soonest < late < math.inf
            or not schedule.is_moving(other.robot)
        ):
            return False
        mark, absent = schedule.mark(), schedule.movers["absent"]
        absent[other.robot] = True
        first = journey.find(pose)
        absent[other.robot] = False
        if first and not first.blockers and (gain := late - first.ends) > _WORTH_OVERTAKING:
            schedule.reserve(journey.robot, first.legs, first.ends, from_now=first.from_now)
            self._tolls[journey.robot] = _ARRIVING_TOLL
            second = other.find(there := self._pose_of(other.robot))
            if (
                second
                and (is_rival or (not second.blockers and second.ends - other.arrives < gain))
                and self._take(other, second, there)
            ):
                other.was_overtaken = True
                if second.blockers:
                    self._unplan(other)
                self._accept(journey, first)
                return True
            schedule.take_back(mark)
            self._reprice(journey.robot)
        if journey.keeps_to_path:
            journey.find(pose)  # as it accepts the way that it has last found
        return False

    def _get_past(self, journey: Journey, way: Way, pose: Pose | None) -> None:
        first = way.blockers[0]
        fixed = next((each for each in way.blockers if not self._is_movable(each.robot)), None)
        if fixed and not (journey.keeps_to_path and fixed is not first and self._tolls[fixed.robot] == math.inf):
            self._approach(journey, way, pose)
            if self._tolls[first.robot] == math.inf and (round_it := self._detour(journey)):
                return self._reserve(journey, round_it)
            return self._wait(journey, fixed.robot)
        if self._is_ahead(first) and (self._approach(journey, way, pose) or self._is_hopeful(first.robot)):
            return self._wait(journey, first.robot)
        clearing, mark = Clearing(self._schedule, self._finder, self._is_movable, journey.robot), self._schedule.mark()
        start = journey.find() if pose else way
        cleared = start and clearing.clear(start, journey.find, journey.retime)
        if not cleared and clearing.awaited == NOBODY and journey.failures in _SHUNTING_AFTER:
            cleared = self._shunt(journey, first.robot)
        if not cleared:
            return self._wait(journey, clearing.awaited)
        self._reserve(journey, cleared)
        for moved in self._schedule.changed_since(mark):
            self._wake(moved)
            if moved in self.journeys and self.journeys[moved].arrives == math.inf and moved != journey.robot:
                self._pending.add(moved)
        return None

    def _shunt(self, journey: Journey, blocker: int) -> Way | None:
        schedule, mark = self._schedule, self._schedule.mark()
        centre, others = schedule.end_of(blocker), (each for each in range(len(self._ranks)) if each != journey.robot)
        by_distance = ((round(centre.distance_to(schedule.end_of(each)), 6), self._ranks[each], each) for each in filter(self._is_movable, others))
        robots = [journey.robot, *(robot for _, _, robot in heapq.nsmallest(_MOST_SHUNTED - 1, by_distance))]
        way = journey.find() if shunt(schedule, self._finder, robots, journey.find) else None
        if way and not (way := journey.retime(way) if way.blockers else way):
            schedule.take_back(mark)
        return way

    def _detour(self, journey: Journey) -> Way | None:
        way = journey.find() if journey.keeps_to_path else None
        return (
            journey.detour(way.blockers[0])
            if way and way.blockers and self._tolls[way.blockers[0].robot] == math.inf
            else None
        )

    def _is_ahead(self, blocker: Blocker) -> bool:
        """On the same rails, and bound the same way."""
        other = self.journeys.get(blocker.robot)
        return bool(
            other and (other.keeps_to_path or self._finder.has_lanes) and (other.course / blocker.course).real > 0
        )

    def _approach(self, journey: Journey, way: Way, pose: Pose | None) -> bool:
        """Returns whether it has a new plan, to near the first blocker."""
        far = way.length - journey.early * (journey.is_queued or journey.stops_short)
        if way.blockers:
            far = min(far, way.blockers[0].far - 0.5 * self._finder.spacing(journey.robot, way.blockers[0].robot))
        if not (nearer := journey.approach(way, far, pose)):
            return False
        self._schedule.reserve(journey.robot, nearer.legs, nearer.ends, from_now=nearer.from_now)
        journey.accept(nearer)
        self._wake(journey.robot)
        return True

    def _reserve(self, journey: Journey, way: Way) -> None:
        self._schedule.reserve(journey.robot, way.legs, way.ends, from_now=way.from_now)
        self._accept(journey, way)

    def _accept(self, journey: Journey, way: Way) -> None:
        robot = journey.robot
        journey.hopeless_since, journey.failures, journey.awaited = math.inf, 0, NOBODY
        self._pending.discard(robot)
        if journey.accept(way):
            self._arrive(journey, way.ends)
            self._overdue.discard(robot)  # it has been planned round them
        else:  # the rest is planned before it would begin to brake
            braking = self._speeds[robot] * float(self._schedule.movers["fall"][robot])
            self._set_alarm(robot, max(way.ends - braking - 0.01, self._schedule.now + 0.01))
            self._wake(robot)

    def _arrive(self, journey: Journey, time: float) -> None:
        journey.arrives = time
        self._set_alarm(journey.robot, time)
        self._reprice(journey.robot)
        self._wake(journey.robot)

    def _unplan(self, journey: Journey) -> None:
        journey.arrives, journey.is_queued = math.inf, False
        self._alarm_of.pop(journey.robot, None)
        self._reprice(journey.robot)

    def _wait(self, journey: Journey, awaited: int) -> None:
        """Until that robot does something, or for a while. Patience runs only while nothing is to be hoped for."""
        robot, now, journey.awaited = journey.robot, self._schedule.now, awaited
        again = now + min(_SOON * 2**journey.failures, _LONGEST_PAUSE)
        if awaited != NOBODY and self._is_hopeful(awaited):
            journey.hopeless_since = math.inf
            free = max(self._busy_until[awaited], self._schedule.ends[awaited])
            again = free + 1e-3 if now < free < math.inf else now + _LONGEST_PAUSE
        else:
            journey.hopeless_since = min(journey.hopeless_since, max(now, self._schedule.ends[robot]))
            journey.failures = min(journey.failures + 1, 10)
            if now >= (gives_up := journey.hopeless_since + self._patience[robot]) - 1e-6:
                self.disturb(robot)
                return self._end(robot, Outcome.STUCK)
            again = min(now + 2 * _SOON if awaited in self._strays else again, gives_up)
        self._waiters[awaited].add(robot)
        return self._set_alarm(robot, again)

    def _is_hopeful(self, robot: int) -> bool:
        """It will move or finish its work, or waits for one who will."""
        seen, now = set[int](), self._schedule.now
        while robot != NOBODY and robot not in seen and self._tolls[robot] < math.inf:
            journey = self.journeys.get(robot)
            if (
                self._busy_until[robot] > now
                or self._schedule.is_moving(robot)
                or (journey and journey.arrives < math.inf)
            ):
                return True
            seen.add(robot)
            robot = journey.awaited if journey else NOBODY
        return False

    def _can_drive(self, robot: int) -> bool:
        return self._speeds[robot] > _STANDSTILL and robot not in self._strays and self._busy_until[robot] < math.inf

    def _is_movable(self, robot: int) -> bool:
        return self._can_drive(robot) and self._untils[robot] <= self._schedule.now

    def _reprice(self, robot: int) -> None:
        journey = self.journeys.get(robot)
        toll = _IDLE_TOLL if not journey else _WAITING_TOLL if journey.arrives == math.inf else _ARRIVING_TOLL
        until = (
            journey.arrives + max(self._stays) + _SOON
            if journey and journey.arrives < math.inf and not journey.is_queued
            else self._busy_until[robot]
        )
        self._tolls[robot], self._untils[robot] = (toll, until) if self._can_drive(robot) else (math.inf, 0.0)
        since = journey.arrives if journey and journey.arrives < math.inf else self._schedule.now
        gone_by = (
            until + _GETTING_AWAY
            if since < self._untils[robot] < since + _LONGEST_STAY
            and (self._trust > 0 or self._gone_by[robot] < math.inf)
            else math.inf
        )
        if gone_by > self._gone_by[robot]:
            self._overdue.add(robot)
        if gone_by < math.inf and not journey:
            heapq.heappush(self._work_ends, (until, robot))
        self._gone_by[robot] = gone_by

    def _wake(self, robot: int) -> None:
        for waiter in self._waiters.pop(robot, ()):
            if (journey := self.journeys.get(waiter)) and journey.awaited == robot and journey.arrives == math.inf:
                self._pending.add(waiter)

    def _set_alarm(self, robot: int, time: float) -> None:
        self._alarm_of[robot] = time = instant(time)
        heapq.heappush(self._alarms, (time, self._ranks[robot], robot))

    def _end(self, robot: int, outcome: Outcome) -> None:
        self.outcomes.append((robot, outcome))
        self._arrived_at[robot], self._trust = self._schedule.now, min(self._trust + 1, _MOST_TRUST)
        self._forget(robot)

    def _forget(self, robot: int) -> None:
        del self.journeys[robot]
        self._alarm_of.pop(robot, None)
        self._pending.discard(robot)
        self._reprice(robot)
        self._wake(robot)
