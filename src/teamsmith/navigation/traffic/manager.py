"""Takes trips and mishaps as they come, and keeps a schedule in which no two robots touch."""

import math
from collections.abc import Callable, Sequence

from teamsmith.navigation.traffic.agenda import SOON, Agenda
from teamsmith.navigation.traffic.journeys import Journey
from teamsmith.navigation.traffic.schedule import Pose, Schedule
from teamsmith.navigation.traffic.serving import Server
from teamsmith.navigation.traffic.ways import Wayfinder


class TrafficManager:
    """Whatever it is told at an instant, it plans for in `plan`. The oldest trip goes first."""

    def __init__(
        self, schedule: Schedule, finder: Wayfinder, ranks: Sequence[int], pose_of: Callable[[int], Pose]
    ) -> None:
        self.agenda = Agenda(schedule, ranks)
        self.journeys, self._outlook = self.agenda.journeys, self.agenda.outlook
        self._schedule, self._pose_of = schedule, pose_of
        self._server = Server(schedule, finder, self.agenda, pose_of)
        self.set_down = self._server.set_down

    def begin(self, journey: Journey, speed: float, not_before: float) -> None:
        robot, outlook = journey.robot, self._outlook
        self.cancel(robot)
        outlook.note_stay(robot, min(outlook.busy_until[robot], self._schedule.now))
        self.journeys[robot], outlook.speeds[robot] = journey, speed
        outlook.update(robot)
        if not_before > self._schedule.now:
            self.agenda.set_alarm(robot, not_before)
        else:
            self.agenda.pending.add(robot)

    def cancel(self, robot: int) -> None:
        """It brakes, unless it is only making way."""
        if robot in self.journeys:
            self.agenda.disturb(robot)
            self.agenda.forget(robot)

    def set_speed(self, robot: int, speed: float) -> None:
        if speed != (before := self._outlook.speeds[robot]):
            self._outlook.speeds[robot] = speed
            self.agenda.changed(robot)
            if speed < before or robot in self.journeys:
                self.agenda.disturb(robot)

    def stay(self, robot: int, until: float, shares: bool) -> None:
        """It cannot be moved before then. That is never, if it is out of action."""
        (self._outlook.sharing.add if shares else self._outlook.sharing.discard)(robot)
        if until != self._outlook.busy_until[robot]:
            self._outlook.busy_until[robot] = until
            self.agenda.changed(robot)
            if until == math.inf:
                self.agenda.disturb(robot)
            elif until > self._schedule.now:
                self._outlook.note_stay(robot, until)

    def place_stray(self, robot: int, pose: Pose, is_aloft: bool) -> None:
        """Where one is that keeps to no plan."""
        self.agenda.void.discard(robot)
        self._schedule.brake(robot, (*pose[:3], 0.0))
        self._schedule.movers["absent"][robot] = is_aloft
        self._outlook.note_stray(robot, pose[3] > 0)

    def adopt(self, robot: int) -> None:
        """A stray has come to rest."""
        self._outlook.strays.discard(robot)
        self._outlook.update(robot)
        self.agenda.void.update(self._schedule.victims(robot))

    def obstruct(self, robot: int) -> None:
        """It has had to stop dead. Its trip rests a moment, in which the other may go."""
        self._brake(robot)
        if robot in self.journeys:
            self.agenda.pending.discard(robot)
            self.agenda.set_alarm(robot, self._schedule.now + SOON)
        self.agenda.void.update(self._schedule.victims(robot))

    def plan(self) -> None:
        agenda, server = self.agenda, self._server
        server.served.clear()
        self._outlook.end_work()
        while agenda.void or agenda.pending or self._outlook.overdue:
            if agenda.void:
                self._mend()
            for robot in sorted(agenda.pending, key=agenda.seniority):
                if robot in agenda.pending and robot in server.served:
                    agenda.put_off(robot)
                elif robot in agenda.pending:
                    server.serve(self.journeys[robot])
            if self._outlook.overdue:
                agenda.void |= self._outlook.let_down()
        agenda.pending.clear()  # a set that once held the whole team stays that slow to go through

    def _mend(self) -> None:
        """Each whose plan is void gets a new one, or brakes. That voids the plans of those who would run into it."""
        agenda, replanned, stopped = self.agenda, set[int](), set[int]()
        while agenda.void:
            agenda.void.remove(robot := min(agenda.void, key=agenda.seniority))
            if (journey := self.journeys.get(robot)) and robot not in replanned and self._outlook.can_drive(robot):
                agenda.unplan(journey)
                (replanned if self._server.replan(journey, self._brake) else stopped).add(robot)
            else:
                self._brake(robot)
                stopped.add(robot)
            # All who brake keep clear of each other, so none of them is a victim again.
            agenda.void.update(other for other in self._schedule.victims(robot) if other not in stopped)

    def _brake(self, robot: int) -> None:
        pose = self._pose_of(robot)
        if journey := self.journeys.get(robot):
            journey.brakes(pose)
            self.agenda.unplan(journey)
            self.agenda.pending.add(robot)
        self._schedule.brake(robot, pose)
        self.agenda.changed(robot)
