"""Gives trips to the IvP helm, which steers, and avoids vehicles and obstacles, by its own behaviours."""

import math
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from teamsmith.codegen.moos import beyond_the_helm, communities_of, mission_files
from teamsmith.codegen.rendering import Templates
from teamsmith.codegen.target import omission
from teamsmith.model.geometry import Point
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats, Numbers
from teamsmith.programs.network import can_isolate, free_ports
from teamsmith.programs.program import Program
from teamsmith.simulators.contract import Signal, SignalKind
from teamsmith.simulators.embedded.kernel import layout
from teamsmith.simulators.moos import MoosOptions
from teamsmith.simulators.outside.physics import OutsidePhysics
from teamsmith.support.errors import RefusedError

_SAME_VELOCITY = 0.05
_FAR = 1e6  # m


@dataclass
class _Trip:
    number: int
    route: Sequence[Point]
    headway_at: float
    velocity: Point | None = None  # if it stands for a velocity command
    waypoint: int = 0
    nearest: float = math.inf


class MoosPhysics(OutsidePhysics):
    """Each trip is a waypoint behaviour of its own, so that late word of one is never taken for the next."""

    def __init__(self, scenario: Scenario, seed: int, options: MoosOptions) -> None:
        self._linked = [each for each in scenario.variables if each.topic and each.tag == "generic"]
        misnamed = (each.name for each in self._linked if not re.fullmatch(r"\w+", each.topic, re.ASCII))
        if refusals := (*beyond_the_helm(scenario), *omission("variable", misnamed, "its topic is no MOOS variable")):
            raise RefusedError(f"MOOS-IvP cannot honour {'; '.join(refusals)}")
        super().__init__("MOOS-IvP", scenario, seed, options)
        self._warp = options.warp
        self._communities = communities_of(scenario, free_ports(2 * len(scenario.robots) + 2))
        self._files = mission_files(
            scenario, Templates(options.templates), self._communities, warp=options.warp, logs=bool(options.keep)
        )
        self._trips: dict[int, _Trip] = {}
        self._trip_numbers = count(1)
        self._orders: list[tuple[int, str]] = []

    def drive(self, robot: int, route: Sequence[Point], speed: float, *, brakes: bool) -> None:
        super().drive(robot, route, speed, brakes=brakes)
        self._withdraw(robot)
        if self._robots[robot]["mode"] == layout.DRIVING:
            trip = self._trips[robot] = _Trip(next(self._trip_numbers), route, self._clock.time_of(self._step))
            points = ":".join(f"{x:.3f},{y:.3f}" for x, y in route)
            flags = f"endflag=TRIP_DONE={trip.number} # wptflag=TRIP_PASSED={trip.number}:$[NI]"
            on_the_line = " # lead_to_start=true" * bool(self._robots[robot]["again"])
            self._order(robot, trip, f"speed={speed:.4f} # points={points} # {flags}{on_the_line}")

    def set_velocities(self, robots: Numbers, velocities: Floats) -> None:
        """A velocity is a trip to a far point, which is renewed only when it has changed enough to matter."""
        super().set_velocities(robots, velocities)
        for robot, velocity in zip(robots.tolist(), map(Point._make, velocities[:, :2].tolist()), strict=True):
            speed, before = math.hypot(*velocity), self._trips.get(robot)
            if not (before and before.velocity and before.velocity.distance_to(velocity) < _SAME_VELOCITY * speed):
                self._withdraw(robot)
                if speed and self._robots[robot]["mode"] == layout.CRUISING:
                    x, y = self.poses()[robot, :2] + np.array(velocity) * _FAR / speed
                    trip = self._trips[robot] = _Trip(next(self._trip_numbers), [Point(x, y)], math.inf, velocity)
                    self._order(robot, trip, f"speed={speed:.4f} # points={x:.3f},{y:.3f}")

    def waypoints_left(self, robot: int) -> int:
        trip = self._trips.get(robot)
        return len(trip.route) - trip.waypoint if trip else 1

    def set_speed(self, robot: int, speed: float) -> None:
        if trip := self._trips.get(robot):
            self._order(robot, trip, f"speed={speed:.4f}")

    def halt(self, robot: int) -> None:
        super().halt(robot)
        self._withdraw(robot)

    def used_seed(self) -> bool:
        return True  # it follows the wall clock, and never repeats

    def _withdraw(self, robot: int) -> None:
        if trip := self._trips.pop(robot, None):
            self._order(robot, trip, "duration=0.001")

    def _order(self, robot: int, trip: _Trip, settings: str) -> None:
        self._orders.append((robot, f"name={trip.number} # {settings}"))

    def _start(self, driver: Program) -> Mapping[str, Any]:
        for name, text in self._files.items():
            (driver.folder / name).write_text(text, encoding="utf-8")
        driver.start([sys.executable, "-P", "-m", f"{__package__}.driver"], isolated=can_isolate())
        return {
            "communities": [[each.name, each.port] for each in self._communities],
            "variables": [[each.name, each.topic, each.per_robot] for each in self._linked],
            "warp": self._warp,
            "patience": self._options.patience,
            "keeps_traffic": bool(self._options.keep),
        }

    def _request(self, seconds: float) -> Mapping[str, Any]:
        orders, self._orders = self._orders, []
        return {"trips": orders}

    def _trip_ends(self, answer: Mapping[str, Any]) -> list[Signal]:
        ends, now = [], self._clock.time_of(self._step)
        for robot, number, waypoint in answer["passed"]:
            if (trip := self._trips.get(robot)) and trip.number == number and waypoint > trip.waypoint:
                trip.waypoint, trip.nearest = waypoint, math.inf
        for robot, trip in [each for each in self._trips.items() if not each[1].velocity]:
            record, distance = self._robots[robot], trip.route[trip.waypoint].distance_to(answer["poses"][robot])
            if distance < trip.nearest - record["radius"] / 2:
                trip.nearest, trip.headway_at = distance, now
            if [robot, trip.number] in answer["done"] and record["mode"] == layout.DRIVING:
                del self._trips[robot]
                record["mode"], record["arrived"] = layout.STANDING, 1
                record["goal_x"], record["goal_y"] = trip.route[-1]
                ends.append(Signal(SignalKind.ARRIVED, robot, 0))
            elif now - trip.headway_at > record["patience"]:
                self.halt(robot)
                ends.append(Signal(SignalKind.STUCK, robot, 0))
        return ends
