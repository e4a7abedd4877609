"""Passes motion on to the physics, as far as failures and speed limits allow."""

import math
from collections.abc import Sequence

import numpy as np

from teamsmith.algorithm.orders.context import Drive
from teamsmith.model import hardware
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.core.state import State


class Drivetrain:
    def __init__(self, spec: hardware.Robot, state: State, streams: RandomStreams) -> None:
        self.velocity: Sequence[float] | None = None  # that it has been told to keep
        self.speed_limits: list[float] = []
        self._name, self._number, self._drive = spec.name, state.number_of[spec.name], spec.drive
        self._state, self._physics, self._streams = state, state.physics, streams
        self._trip_speed: float | None = None  # while it drives
        self._pace = 1.0
        self._altitude: float | None = spec.altitude  # that it holds, or goes back to after a failure
        self._grounded = False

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
        return min(self._drive.speed, *self.speed_limits) if self.speed_limits else self._drive.speed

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
        if drive.speed_noise:
            spread = min(2.0, max(-2.0, self._streams.stream("speed", self._name).gauss()))
            self._pace = max(0.05, 1.0 + drive.speed_noise * spread)
        self._trip_speed = speed = min(step.speed or drive.speed, drive.speed)
        self._physics.drive(self._number, step.route, min((speed, *self.speed_limits)) * self._pace, brakes=step.brakes)
        return True

    def end(self) -> bool:
        """The physics has ended a drive. False if that had been withdrawn meanwhile."""
        was_driving, self._trip_speed = self._trip_speed is not None, None
        return was_driving

    def rest_of(self, step: Drive) -> Drive:
        return step._replace(route=step.route[-self._physics.waypoints_left(self._number) :])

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
            self._physics.set_altitude(self._number, 0.0 if self._grounded else altitude, falling=self._grounded)

    def land_or_rise(self) -> None:
        """A flyer lands while it is out of action."""
        if self._grounded != (self.is_broken or not self._state.working[self._number]):
            self._grounded = not self._grounded
            self.hold(self._altitude)

    def apply_speed_limits(self) -> None:
        self._state.revision += 1
        if self._drive and self._drive.climb:
            self._physics.set_climb(self._number, self.climbing_limit)
        self.cruise()
        if self._trip_speed is not None:
            self._physics.set_speed(self._number, min((self._trip_speed, *self.speed_limits)) * self._pace)
