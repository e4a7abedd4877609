"""Passes motion on to the physics, as far as failures and speed limits allow."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from teamsmith.algorithm.orders.context import BlockedError, Drive
from teamsmith.model import hardware
from teamsmith.model.geometry import Point
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.core.state import State
from teamsmith.simulators.embedded.kernel.interface import Trip


class Drivetrain:
    def __init__(self, spec: hardware.Robot, state: State, streams: RandomStreams) -> None:
        self.velocity: Sequence[float] | None = None  # that it has been told to keep
        self.speed_limits: list[float] = []
        self._name, self._number, self._drive = spec.name, state.number_of[spec.name], spec.drive
        self._peak_flow = spec.peak_flow
        self._state, self._physics, self._streams = state, state.physics, streams
        self._trip_speed: float | None = None  # while it drives
        self._altitude: float | None = spec.altitude  # that it holds, or goes back to after a failure
        self._is_down = self.is_docked = False

    @property
    def is_driving(self) -> bool:
        return self._trip_speed is not None

    @property
    def is_broken(self) -> bool:
        """For now."""
        return bool(self._drive and self._state.failures[self._name, self._drive.name])

    @property
    def cruising_limit(self) -> float:
        """The most speed that a velocity command gets now."""
        if not self._drive or not self._state.working[self._number] or self.is_broken:
            return 0.0
        speed = min(self._drive.speed, *self.speed_limits) if self.speed_limits else self._drive.speed
        return speed and speed + self._peak_flow  # the simulator cuts it further, by its direction

    @property
    def climbing_limit(self) -> float:
        """It is slowed by the same share as the speed."""
        if not (drive := self._drive) or not self.speed_limits or not drive.speed:
            return drive.climb if drive else 0.0
        return drive.climb * min(drive.speed, *self.speed_limits) / drive.speed

    def begin(self, step: Drive) -> bool:
        """False if it has nothing to drive with."""
        if not (drive := self._drive) or not drive.speed:
            return False
        pace = 1.0
        if drive.speed_noise:
            spread = min(2.0, max(-2.0, self._streams.stream("speed", self._name).gauss()))
            pace = max(0.05, 1.0 + drive.speed_noise * spread)
        self._trip_speed = min(min(step.speed or drive.speed, drive.speed) * pace, drive.speed)
        speed = min((self._trip_speed, *self.speed_limits))
        self._physics.drive(
            self._number, Trip(step.route, speed, step.brakes, step.early, step.insists, step.keeps_to_path)
        )
        return True

    def step_aside(self, find_spot: Callable[[], Point | None]) -> bool:
        """Returns whether it is on its way. No order waits for this drive, and any other takes its place."""
        speed = self._drive.speed if self._drive and self._state.can_be_pushed(self._name) else self.cruising_limit
        if speed and not self._physics.is_driving(self._number) and (spot := find_spot()):
            self._physics.drive(self._number, Trip((spot,), speed))
        return self._physics.is_driving(self._number)

    def end(self) -> bool:
        """The physics has ended a drive. False if that had been withdrawn meanwhile."""
        was_driving, self._trip_speed = self._trip_speed is not None, None
        return was_driving

    def rest_of(self, step: Drive) -> Drive:
        return step._replace(route=step.route[-self._physics.waypoints_left(self._number) :])

    def blocked(self, step: Drive, reason: str) -> BlockedError:
        left = min(self._physics.waypoints_left(self._number), len(step.route)) - 1
        return BlockedError(reason, Drive((step.route[-1 - left],), None) if left else step, left)

    def stay(self, until: float, shares: bool) -> None:
        """It is at work until then."""
        can_move = (self._state.working[self._number] or self._state.can_be_pushed(self._name)) and not self.is_broken
        self._physics.stay(self._number, until if can_move else math.inf, shares)

    def halt(self) -> None:
        self._trip_speed = None
        self._physics.halt(self._number)

    def cruise(self) -> None:
        if self.velocity and (limit := self.cruising_limit):
            east, north, *up = self.velocity
            share, most = limit / max(math.hypot(east, north), limit), self.climbing_limit
            allowed = east * share, north * share, *(min(max(each, -most), most) for each in up)
            self._physics.set_velocities(np.array([self._number]), np.array([allowed]))

    def hold(self, altitude: float | None) -> None:
        self._altitude = altitude
        if self._drive and self._drive.climb:
            is_grounded = self._is_down or self.is_docked
            self._physics.set_altitude(self._number, 0.0 if is_grounded else altitude, falling=self._is_down)

    def dock(self, is_docked: bool) -> None:
        if is_docked and self._altitude is None:
            self._altitude = self._physics.state(self._number).z
        self.is_docked = is_docked
        self.hold(self._altitude)

    def land_or_rise(self) -> None:
        """A flyer lands while it is out of action."""
        if self._is_down != (self.is_broken or not self._state.working[self._number]):
            self._is_down = not self._is_down
            self.hold(self._altitude)

    def apply_speed_limits(self) -> None:
        self._state.revision += 1
        if self._drive and self._drive.climb:
            self._physics.set_climb(self._number, self.climbing_limit)
        self._physics.set_top_speed(self._number, min((self._drive.speed if self._drive else 0.0, *self.speed_limits)))
        self.cruise()
        for listener in self._state.speed_listeners:
            listener()
        if self._trip_speed is not None:
            self._physics.set_speed(self._number, min((self._trip_speed, *self.speed_limits)))
        elif self._physics.is_driving(self._number):  # it is stepping aside
            self._physics.set_speed(self._number, self.cruising_limit)
