"""Physics in which a traffic manager plans the trips of the robots that turn on the spot.

Any other that moves is a stray: it steers for itself, and so does one under a velocity command.
"""

import math

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats, Numbers
from teamsmith.navigation.lanes import Lanes, lane_planner
from teamsmith.navigation.layout import column_of
from teamsmith.navigation.planner import Planner
from teamsmith.navigation.traffic.agenda import Outcome
from teamsmith.navigation.traffic.journeys import FreeJourney, Journey, PathJourney
from teamsmith.navigation.traffic.manager import TrafficManager
from teamsmith.navigation.traffic.schedule import Pose, Schedule
from teamsmith.navigation.traffic.ways import Wayfinder
from teamsmith.simulators.embedded.arenas import size_of
from teamsmith.simulators.embedded.kernel import layout
from teamsmith.simulators.embedded.kernel.interface import Signal, SignalKind, Trip
from teamsmith.simulators.embedded.physics import Physics

_SIGNALS = {Outcome.NO_ROUTE: SignalKind.NO_ROUTE, Outcome.STUCK: SignalKind.STUCK}


class ManagedPhysics(Physics):
    def __init__(self, scenario: Scenario, seed: int) -> None:
        super().__init__(scenario, seed)
        self._specs, world = scenario.robots, scenario.world
        self._is_managed = [robot.turns_on_the_spot for robot in self._specs]
        self._ranks = np.argsort(self.by_name).tolist()
        self._top_speeds = [robot.drive.speed if robot.drive else 0.0 for robot in self._specs]
        self._stays = [(0.0, False) for _ in self._specs]
        self._guided, self._ended_at, self._not_before = (
            column_of(self._robots, name) for name in ("guided", "ended_at", "not_before")
        )
        self._world = world
        self._lanes = Lanes(world, [robot.home for robot in self._specs]) if world.lanes else None
        self._lane_planners: dict[int, Planner] = {}
        self._strays = set(range(len(self._specs)))
        self._last: dict[int, Journey] = {}  # that each robot has begun
        self._manager: TrafficManager | None = None  # until the first trip, which a swarm may never make

    def is_managed(self, robot: int) -> bool:
        return self._is_managed[robot]

    def advance(self, until: float) -> tuple[float, list[Signal]]:
        if not (manager := self._manager):
            return super().advance(until)
        agenda = manager.agenda
        while True:
            if agenda.next_time <= self._time:
                self._plan(manager)
            _, signals = super().advance(self._time if agenda.outcomes else min(until, agenda.next_time))
            self._plans.now = self._time
            agenda.ring()
            for signal in [each for each in signals if each.kind == SignalKind.OBSTRUCTED]:
                signals.remove(signal)
                manager.obstruct(signal.robot)
                self._publish()
            if agenda.outcomes:
                ends, agenda.outcomes = [self._end_trip(*each) for each in agenda.outcomes], []
                signals = sorted(ends + signals, key=lambda signal: self._ranks[signal.robot])
            if signals or self._time >= until:
                return self._time, signals

    def planner(self, robot: int) -> Planner:
        if not self._lanes or not self._is_managed[robot]:
            return super().planner(robot)
        if robot not in self._lane_planners:
            spec = self._specs[robot]
            self._lane_planners[robot] = lane_planner(
                self._lanes, size_of(spec), spec.drive.speed if spec.drive else 0.0
            )
        return self._lane_planners[robot]

    def drive(self, robot: int, trip: Trip) -> None:
        if not self._is_managed[robot]:
            return super().drive(robot, trip)
        if self._modes[robot] == layout.EMPTY:
            return None
        manager, drive, not_before = self._manager or self._start_managing(), self._specs[robot].drive, self._time
        assert drive
        if robot in self._strays:
            super().halt(robot)
            not_before += self.state(robot).speed / float(self._robots[robot]["deceleration"])
        else:
            self._kernel.begin_trip(self._robots, self._schedule, self._time, robot, 1, *trip[1:5], *trip.route[-1])
            not_before += layout.BEAT * (self._not_before[robot] < 0)
        kind = PathJourney if trip.keeps_to_path or trip.route[1:] else FreeJourney
        journey = kind(robot, drive, trip.route, self._plans, self._finder)
        journey.insists, journey.early, self._last[robot] = trip.insists, trip.early, journey
        return manager.begin(journey, trip.speed, not_before)

    def is_driving(self, robot: int) -> bool:
        return bool(self._manager and robot in self._manager.journeys) or super().is_driving(robot)

    def is_kept_off(self, robot: int) -> tuple[bool, bool]:
        if not (last := self._last.get(robot)):
            return super().is_kept_off(robot)
        return last.is_queued or bool(last.beside), bool(last.beside)

    def waypoints_left(self, robot: int) -> int:
        last = self._last.get(robot)
        return last.waypoints_left(self.position(robot)) if last else super().waypoints_left(robot)

    def set_speed(self, robot: int, speed: float) -> None:
        if self._manager and self._is_managed[robot]:
            self._manager.set_speed(robot, speed)
        else:
            super().set_speed(robot, speed)

    def set_top_speed(self, robot: int, speed: float) -> None:
        super().set_top_speed(robot, speed)
        self._top_speeds[robot] = speed
        if self._manager and self._is_managed[robot] and robot not in self._manager.journeys:
            self._manager.set_speed(robot, speed)

    def stay(self, robot: int, until: float, shares: bool) -> None:
        self._stays[robot] = until, shares
        if self._manager:
            self._manager.stay(robot, until, shares)

    def set_velocities(self, robots: Numbers, velocities: Floats) -> None:
        super().set_velocities(robots, velocities)
        if self._manager and len(self._strays) < len(self._specs) and self._robots["guided"][robots].any():
            self._robots["guided"][robots] = False
            self._strays.update(robots.tolist())
            self._mind_strays()

    def halt(self, robot: int) -> None:
        if self._manager and robot in self._manager.journeys:
            self._manager.cancel(robot)
            self._manager.set_speed(robot, self._top_speeds[robot])
        super().halt(robot)

    def set_down(self, robot: int, place: Point) -> bool:
        manager = self._manager or self._start_managing()
        if is_free := manager.set_down(robot, place):
            record = self._opened(robot)
            jump = place.distance_to(self.position(robot))
            # The short cuts of watches and neighbours go by how far robots have moved.
            record["x"], record["y"], record["rolled"] = *place, record["rolled"] + jump
            self._arena.frame["roamed"] += jump
            self._robots["clear_until"] = 0.0
        self._publish()
        return is_free

    def _start_managing(self) -> TrafficManager:
        specs, terrain = self._specs, self._arena.terrain
        self._plans = plans = Schedule(specs, self._robots["size_row"].tolist(), self._world)
        plans.now = self._time
        self._finder = Wayfinder(plans, terrain, self.planner, bool(self._lanes))
        self._manager = manager = TrafficManager(plans, self._finder, self._ranks, self._pose)
        for robot, (speed, stay) in enumerate(zip(self._top_speeds, self._stays, strict=True)):
            manager.set_speed(robot, speed)
            manager.stay(robot, *stay)
        self._place_strays(manager)
        if any(self._top_speeds[robot] for robot in self._strays):
            self._mind_strays()
        self._publish()
        return manager

    def _mind_strays(self) -> None:
        """From now on, robots look where they are going."""
        if not self._arena.frame[0]["has_strays"]:
            self._arena.frame["has_strays"] = True
            for robot in np.flatnonzero(self._robots["guided"]).tolist():
                self._opened(robot)

    def _plan(self, manager: TrafficManager) -> None:
        if self._arena.frame[0]["has_strays"]:
            self._place_strays(manager)
        manager.plan()
        self._publish()

    def _place_strays(self, manager: TrafficManager) -> None:
        widest = float(self._arena.frame[0]["widest"])
        for robot in list(self._strays):
            state = self.state(robot)
            manager.place_stray(robot, (*state[:3], state.speed), state.z >= self._specs[robot].radius + widest)
            if self._is_managed[robot] and self._modes[robot] != layout.CRUISING and state.speed < 1e-6:
                self._strays.remove(robot)
                manager.adopt(robot)
                self._guided[robot] = True
                self._modes[robot] = layout.DRIVING if robot in manager.journeys else self._modes[robot]

    def _publish(self) -> None:
        plans = self._plans
        if plans.table.legs is not self._arena.legs:
            self._arena = self._arena._replace(legs=plans.table.legs)
        for robot in plans.published():
            if self._guided[robot]:
                self._kernel.open_record(self._robots, self._schedule, self._time, robot, 0.0)

    def _pose(self, robot: int) -> Pose:
        """One that needs no time to brake is as good as at rest."""
        x, y, heading, speed, *_, vx, vy = self.state(robot)
        is_rolling = speed > 1e-6 and self._robots[robot]["inert"]
        return (x, y, math.atan2(vy, vx), speed) if is_rolling else (x, y, heading, 0.0)

    def _end_trip(self, robot: int, outcome: Outcome) -> Signal:
        assert self._manager
        super().halt(robot)
        self._manager.set_speed(robot, self._top_speeds[robot])
        self._ended_at[robot] = self._time
        return Signal(_SIGNALS.get(outcome, SignalKind.ARRIVED), robot, 0)
