"""Physics in which a driver takes routes, and finds its own way along them."""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats, Numbers
from teamsmith.simulators.contract import Driver, Feedback, Route, Twist
from teamsmith.simulators.embedded.driven import DrivenPhysics
from teamsmith.simulators.embedded.kernel import layout
from teamsmith.simulators.embedded.kernel.interface import Signal, SignalKind, Trip

_SAME_VELOCITY = 0.05
_FAR = 1e6  # m


@dataclass
class _Trip:
    route: Route
    headway_at: float
    velocity: Point | None = None  # if it stands for a velocity command
    nearest: float = math.inf


class RoutedPhysics(DrivenPhysics):
    """Each route has a number of its own, so that late word of one is never taken for the next."""

    def __init__(self, scenario: Scenario, seed: int, driver: Driver) -> None:
        if driver.virtual or driver.flies:
            raise TypeError("a driver that navigates moves all robots, and on the ground")
        super().__init__(scenario, seed, driver)
        if not driver.response:  # live robots are watched as closely as steered ones
            self._longest_move = self._clock.time_step
        self._trips: dict[int, _Trip] = {}
        self._numbers = count(1)

    def drive(self, robot: int, trip: Trip) -> None:
        super().drive(robot, trip)
        if (record := self._robots[robot])["mode"] == layout.DRIVING:
            numbered = Route(next(self._numbers), trip.route, trip.speed, is_next_lap=bool(record["again"]))
            self._begin(robot, _Trip(numbered, self._time))

    def set_velocities(self, robots: Numbers, velocities: Floats) -> None:
        """A velocity is a trip to a far point, which is renewed only when it has changed enough to matter."""
        super().set_velocities(robots, velocities)
        for robot, velocity in zip(robots.tolist(), map(Point._make, velocities[:, :2].tolist()), strict=True):
            speed, before = math.hypot(*velocity), self._trips.get(robot)
            if not (speed and self._robots[robot]["mode"] == layout.CRUISING):
                self._withdraw(robot)
            elif not (before and before.velocity and before.velocity.distance_to(velocity) < _SAME_VELOCITY * speed):
                far = Point(*(self.poses()[robot, :2] + np.array(velocity) * _FAR / speed).tolist())
                self._begin(robot, _Trip(Route(next(self._numbers), [far], speed, is_velocity=True), 0.0, velocity))

    def set_speed(self, robot: int, speed: float) -> None:
        if trip := self._trips.get(robot):
            self._driver.set_route(robot, trip.route._replace(speed=speed))

    def halt(self, robot: int) -> None:
        super().halt(robot)
        self._withdraw(robot)

    def _begin(self, robot: int, trip: _Trip) -> None:
        self._trips[robot] = trip
        self._driver.set_route(robot, trip.route)

    def _withdraw(self, robot: int) -> None:
        if self._trips.pop(robot, None):
            self._driver.set_route(robot, None)

    def _twists(self, seconds: float) -> tuple[list[Twist], list[Signal]]:
        return [], []

    def _trip_ends(self, feedback: Feedback) -> list[Signal]:
        ends, now = [], self._time
        for robot, trip in [each for each in self._trips.items() if not each[1].velocity]:
            record, (number, points, *_) = self._robots[robot], trip.route
            passed = max((behind for route, behind in feedback.passed if route == number), default=0)
            if record["waypoint"] < passed < len(points):
                record["waypoint"], trip.nearest = passed, math.inf
            distance = points[record["waypoint"]].distance_to(feedback.poses[robot])
            if distance < trip.nearest - record["radius"] / 2:
                trip.nearest, trip.headway_at = distance, now
            is_early = distance < record["early"]
            if (is_early or number in feedback.arrived) and record["mode"] == layout.DRIVING:
                if is_early:
                    self._driver.set_route(robot, None)
                del self._trips[robot]
                record["mode"], record["arrived"], (record["goal_x"], record["goal_y"]) = layout.STANDING, 1, points[-1]
                ends.append(Signal(SignalKind.ARRIVED, robot, 0))
            elif number in feedback.given_up or now - trip.headway_at > record["patience"]:
                self.halt(robot)
                ends.append(Signal(SignalKind.STUCK, robot, 0))
        return sorted(ends, key=lambda signal: self.by_name.index(signal.robot))
