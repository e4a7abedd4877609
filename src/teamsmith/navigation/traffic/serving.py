"""Plans one trip among the plans that stand.

A robot that is in its way is planned first if it has a trip too, waited for if it is at work or on its way, and
otherwise moved aside.
"""

import heapq
import math
from collections.abc import Callable

from teamsmith.model.geometry import Point
from teamsmith.navigation.traffic.agenda import Agenda, Outcome
from teamsmith.navigation.traffic.clearing import Clearing
from teamsmith.navigation.traffic.journeys import Journey
from teamsmith.navigation.traffic.layout import NOBODY
from teamsmith.navigation.traffic.schedule import Pose, Schedule, course_of, gap_to
from teamsmith.navigation.traffic.shunting import Shunter
from teamsmith.navigation.traffic.ways import Blocker, Way, Wayfinder

_WORTH_OVERTAKING = 5.0  # s
_LIGHT = 0.4  # the share of its plan that another may spend waiting, if it is to find a new one that is as good
_MOST_NESTED = 50  # robots that are planned first for each other
_MOST_SHUNTED = 6


class Server:
    def __init__(self, schedule: Schedule, finder: Wayfinder, agenda: Agenda, pose_of: Callable[[int], Pose]) -> None:
        self.served: set[int] = set()  # at this instant
        self._schedule, self._finder, self._pose_of = schedule, finder, pose_of
        self._agenda, self._outlook, self._journeys = agenda, agenda.outlook, agenda.journeys
        self._shunter, self._nested = Shunter(schedule, finder), 0

    def serve(self, journey: Journey) -> None:
        agenda, robot = self._agenda, journey.robot
        agenda.pending.discard(robot)
        self.served.add(robot)
        if not self._outlook.can_drive(robot):
            return agenda.wait(journey, NOBODY)
        pose, way = self._find(journey)
        if way and way.blockers and (ahead := self._send_ahead(journey, way)):
            pose, way = self._find(journey)
            journey.let_go_in_vain |= ahead.intersection(each.robot for each in way.blockers) if way else set()
        if not way and self._finder.is_walled_in:
            return agenda.end(robot, Outcome.NO_ROUTE)
        if way and not journey.beside and self._stays_taken(journey, way):
            journey.settle_beside(way.holder)
            pose, way = self._find(journey)
        if not way:
            return agenda.wait(journey, NOBODY)
        journey.course = journey.course if pose and journey.course else way.course
        if journey.stops_short or self._has_to_queue(journey, way):
            journey.is_queued = True
            self._approach(journey, way, pose)
            return agenda.arrive(journey, max(self._schedule.ends[robot], self._schedule.now))
        if way.holder in self._journeys and self._overtake(journey, way, pose):
            return None
        return self._get_past(journey, way, pose) if way.blockers else self.reserve(journey, way)

    def replan(self, journey: Journey, brake: Callable[[int], None]) -> bool:
        """All the way if that is free, or else to where it can wait. False if it could only brake."""
        way = journey.find(pose := self._pose_of(journey.robot))
        if way and self._take(journey, way, pose):
            return True
        brake(journey.robot)
        if way or not pose[3] or not (way := journey.find()) or way.blockers or journey.stops_short:
            return False
        self.reserve(journey, way)
        return True

    def set_down(self, robot: int, place: Point) -> bool:
        """It stands there from now on, if nobody does or will. Otherwise those who stand there are moved off."""
        schedule, mark, is_free = self._schedule, self._schedule.mark(), not self._schedule.is_moving(robot)
        for other in sorted(set(range(len(schedule.ends))) - {robot}, key=self._agenda.seniority):
            legs = schedule.legs(other)
            if gap_to(legs[legs["arrives"] > schedule.now], place) < self._finder.spacing(robot, other):
                is_free = False
                if self._outlook.is_movable(other) and not schedule.is_moving(other):
                    Clearing(schedule, self._finder, self._outlook.is_movable, robot).vacate(other, place)
        if is_free:
            schedule.put(robot, place)
        self._note_moves(mark, robot)
        return is_free

    def reserve(self, journey: Journey, way: Way) -> None:
        self._schedule.reserve(journey.robot, way.legs, way.ends, from_now=way.from_now)
        self._accept(journey, way)

    def _accept(self, journey: Journey, way: Way) -> None:
        agenda, robot = self._agenda, journey.robot
        journey.hopeless_since, journey.failures, journey.awaited = math.inf, 0, NOBODY
        agenda.pending.discard(robot)
        if journey.accept(way):
            agenda.arrive(journey, way.ends)
        else:  # the rest is planned before it would begin to brake
            braking = self._outlook.speeds[robot] * float(self._schedule.movers["fall"][robot])
            agenda.set_alarm(robot, max(way.ends - braking - 0.01, self._schedule.now + 0.01))
            agenda.changed(robot)
        self._outlook.overdue.discard(robot)  # it has been planned round those who counted on it

    def _take(self, journey: Journey, way: Way, pose: Pose) -> bool:
        if not way.blockers and not journey.stops_short:
            self.reserve(journey, way)
            return True
        if is_nearer := self._approach(journey, way, pose):
            self._agenda.unplan(journey)
            self._agenda.pending.add(journey.robot)
        return is_nearer

    def _find(self, journey: Journey) -> tuple[Pose | None, Way | None]:
        if self._schedule.is_moving(journey.robot) and (way := journey.find(pose := self._pose_of(journey.robot))):
            return pose, way
        return None, journey.find()

    def _send_ahead(self, journey: Journey, way: Way) -> set[int]:
        """Plans those of its blockers that are yet to be, and returns them. One that comes back goes first once."""
        ahead, self._nested = set(), self._nested + 1
        for blocker in way.blockers if self._nested < _MOST_NESTED else ():
            robot, may_go = blocker.robot, blocker.robot not in journey.let_go_in_vain or self._is_ahead(blocker)
            if may_go and robot in self._agenda.pending and robot not in self.served:
                ahead.add(robot)
                self.serve(self._journeys[robot])
        self._nested -= 1
        return ahead

    def _stays_taken(self, journey: Journey, way: Way) -> bool:
        """Its goal does, for longer than it will wait."""
        if not self._finder.is_held(way) or not journey.ends_with(way):
            return False
        is_too_long = self._outlook.busy_until[way.holder] > way.ends + journey.patience
        is_shared = way.holder in self._outlook.sharing and self._outlook.is_at_work(way.holder)
        return ((is_too_long or is_shared) and not journey.insists) or self._outlook.is_fixed(way.holder)

    def _has_to_queue(self, journey: Journey, way: Way) -> bool:
        """Another works on its site, or has the next turn."""
        # On lanes, their order on the lane is the queue, and any other would send them round again.
        if not journey.early or journey.beside or self._finder.has_lanes or not self._finder.is_held(way):
            return False
        other = self._journeys.get(way.holder)
        return other.has_turn if other else self._outlook.is_at_work(way.holder)

    def _overtake(self, journey: Journey, way: Way, pose: Pose | None) -> bool:
        """It would wait long for one who only gets to its goal later. So it goes first, if the other loses less."""
        schedule, other = self._schedule, self._journeys[way.holder]
        is_rival = any(blocker.robot == other.robot for blocker in way.blockers)
        late = other.arrives if is_rival else way.free_at
        soonest = schedule.now + way.length / self._outlook.speeds[journey.robot] + _WORTH_OVERTAKING
        is_only_cause = is_rival or (
            way.ends < late + _WORTH_OVERTAKING and schedule.waiting_share(other.robot) < _LIGHT
        )
        if other.was_overtaken or other.has_turn or not (is_only_cause and soonest < late < math.inf):
            return False
        mark, absent = schedule.mark(), schedule.movers["absent"]
        absent[other.robot] = True
        first = journey.find(pose)
        absent[other.robot] = False
        if (
            first
            and not first.blockers
            and (gain := late - first.ends) > _WORTH_OVERTAKING
            and schedule.is_moving(other.robot)
        ):
            schedule.reserve(journey.robot, first.legs, first.ends, from_now=first.from_now)
            journey.arrives = first.ends
            self._outlook.update(journey.robot)
            second = other.find(there := self._pose_of(other.robot))
            is_fair = second and (is_rival or (not second.blockers and second.ends - other.arrives < gain))
            if second and is_fair and self._take(other, second, there):
                other.was_overtaken, journey.arrives = True, math.inf
                self._accept(journey, first)
                return True
            schedule.take_back(mark)
            self._agenda.unplan(journey)
        return False

    def _get_past(self, journey: Journey, way: Way, pose: Pose | None) -> None:
        agenda, outlook, first = self._agenda, self._outlook, way.blockers[0]
        fixed = next((each.robot for each in way.blockers if not outlook.is_movable(each.robot)), None)
        if fixed is not None and outlook.is_fixed(fixed) and journey.keeps_to_path:
            return self._go_round(journey, fixed)
        if fixed is not None:
            self._approach(journey, way, pose)
            return agenda.wait(journey, fixed)
        if self._is_ahead(first) and (self._approach(journey, way, pose) or agenda.is_hopeful(first.robot)):
            return agenda.wait(journey, first.robot)
        mark = self._schedule.mark()
        clearing = Clearing(self._schedule, self._finder, outlook.is_movable, journey.robot)
        start = journey.find() if pose else way
        cleared = start and clearing.clear(start, journey.find, journey.retime)
        if not cleared and clearing.awaited == NOBODY and self._shunter.is_worth_trying(journey.failures):
            cleared = self._shunter.shunt(self._movable_near(first.robot, journey.robot), journey)
        if not cleared:
            return agenda.wait(journey, clearing.awaited)
        self.reserve(journey, cleared)
        return self._note_moves(mark, journey.robot)

    def _note_moves(self, mark: int, robot: int) -> None:
        """Those that have made way for this one plan their trips anew."""
        for moved in self._schedule.changed_since(mark):
            self._agenda.changed(moved)
            if moved != robot and moved in self._journeys and self._journeys[moved].arrives == math.inf:
                self._agenda.pending.add(moved)

    def _go_round(self, journey: Journey, fixed: int) -> None:
        """Its path leads through a robot that cannot move. It drives up to that one, and swerves if there is room."""
        way = journey.find()
        blocker = next((each for each in way.blockers if each.robot == fixed), None) if way else None
        if blocker and journey.stop_before(blocker):
            self.served.discard(journey.robot)
            self._agenda.pending.add(journey.robot)
        elif blocker and (detour := journey.detour(blocker)):
            self.reserve(journey, detour)
        else:
            self._agenda.wait(journey, fixed)

    def _movable_near(self, blocker: int, robot: int) -> list[int]:
        end_of, ranks = self._schedule.end_of, self._agenda.ranks
        others = (each for each in range(len(ranks)) if each != robot and self._outlook.is_movable(each))
        by_distance = ((round(end_of(blocker).distance_to(end_of(each)), 6), ranks[each], each) for each in others)
        return [robot, *(each for _, _, each in heapq.nsmallest(_MOST_SHUNTED - 1, by_distance))]

    def _is_ahead(self, blocker: Blocker) -> bool:
        """On the same rails, and not coming the other way."""
        other = self._journeys.get(blocker.robot)
        is_on_rails = other and (other.keeps_to_path or self._finder.has_lanes)
        return bool(other and is_on_rails and other.course and (other.course / blocker.course).real > -0.5)

    def _approach(self, journey: Journey, way: Way, pose: Pose | None) -> bool:
        """Returns whether it has a new plan, to near the first blocker."""
        far = way.length - journey.early * (journey.is_queued or journey.stops_short)
        if way.blockers:
            far = min(far, way.blockers[0].far - 0.5 * self._finder.spacing(journey.robot, way.blockers[0].robot))
        if not (nearer := journey.approach(way, far, pose)):
            return False
        self._schedule.reserve(journey.robot, nearer.legs, nearer.ends, from_now=nearer.from_now)
        journey.accept(nearer)
        journey.course = course_of(nearer.legs[-1]) if len(nearer.legs) > 1 else journey.course
        self._agenda.changed(journey.robot)
        return True
