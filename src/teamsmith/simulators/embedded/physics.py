"""The contract's `Physics` on top of the kernel's arrays."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from teamsmith.model.compiling import compile_notice
from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Drive, Footprint, Robot
from teamsmith.model.randomness import stream_seed
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats, Numbers, Track
from teamsmith.simulators.contract import Air, News, RobotState, Signal, Watch
from teamsmith.simulators.embedded.kernel import layout
from teamsmith.simulators.embedded.kernel.commanding import command
from teamsmith.simulators.embedded.kernel.compiling import bare, kernel_folder
from teamsmith.simulators.embedded.kernel.crowd import PERSONAL_SPACE
from teamsmith.simulators.embedded.kernel.deadlock import LUCK_MODULUS
from teamsmith.simulators.embedded.kernel.layout import Arena, Array
from teamsmith.simulators.embedded.kernel.rays import nearest_wall
from teamsmith.simulators.embedded.kernel.stepping import advance
from teamsmith.simulators.embedded.terrain import Roadmap, Size, build_terrain

_ROBOT_STEPS_PER_CALL = 2_000_000  # compiled code cannot see Ctrl-C, so it must return now and then
_TRACK_SAMPLES, _TRACK_POSES = 4096, 1 << 18
_POINT = np.array([RobotState._fields.index(axis) for axis in "xyz"])
_TRACKED = 6  # the first fields of a robot
_NO_DRIVE = Drive(name="", speed=0)
_NEW_TRIP = {
    "mode": layout.DRIVING, "waypoint": 0, "needs_plan": 1, "arrived": 0, "escape_until": 0, "blocker": -1,
    "straight_left": 0.0, "recent_best": math.inf, "overall_best": math.inf, "nearest": math.inf,
}  # fmt: skip


class EmbeddedPhysics:
    has_outside_air = is_paced = False

    def __init__(self, scenario: Scenario, seed: int) -> None:
        terrain = build_terrain(tuple(scenario.world.barriers()), tuple(sorted(set(map(_size, scenario.robots)))))
        self._clock, self._specs, self._seed = scenario.clock, scenario.robots, seed
        self._air: Air | None = None
        count, time_step = len(scenario.robots), scenario.clock.time_step
        rows = [_robot_row(robot, terrain.roadmaps[_size(robot)], time_step, seed) for robot in scenario.robots]
        self._robots = np.array(rows, layout.ROBOT)
        self._states = self._robots.view(np.float64).reshape(count, layout.ROBOT.itemsize // 8)
        self._step, self._steps_per_call = 0, 1 + _ROBOT_STEPS_PER_CALL // (count + 1)
        frame = terrain.arena.frame.copy()
        frame["time_step"], frame["duration"], frame["indexed_step"] = time_step, scenario.clock.duration, -1
        frame["fastest"] = np.maximum(self._robots["cruise"], self._robots["climb"]).max(initial=0.0)
        frame["widest"] = self._robots["radius"].max(initial=0.0)
        space = PERSONAL_SPACE * self._robots["radius"] + self._robots["separation"]
        frame["neighbourhood"] = 2 * (self._robots["sight"] + space).max(initial=0.0)
        self._arena = terrain.arena._replace(
            frame=frame,
            robots=self._robots,
            waypoints=np.zeros((count, 1, 2)),
            planned=np.zeros((count, layout.PLANNED_CORNERS), np.int64),
            signals=_room_for_signals(count, 0),
            nodes=terrain.arena.nodes.copy(),
            buckets=np.zeros(1 << (2 * count).bit_length(), np.int64),
            neighbours=np.zeros(count, np.int64),
        )

    def advance(self, until_step: int) -> tuple[int, list[Signal]]:
        self._step, count = _bare_advance()(self._arena, min(until_step, self._step + self._steps_per_call))
        return self._step, [Signal(*row) for row in self._arena.signals[:count].tolist()] if count else []

    def state(self, robot: int) -> RobotState:
        return RobotState(*self._states[robot, : len(RobotState._fields)].tolist())

    def poses(self) -> Floats:
        return self._states[:, :3]

    def points(self) -> Floats:
        return self._states.take(_POINT, axis=1)

    def watch(self, watches: Sequence[Watch]) -> None:
        added = [_watch_row(watch, number) for number, watch in enumerate(watches, len(self._arena.watches))]
        records = np.concatenate((self._arena.watches, np.array(added, layout.WATCH)))
        counts = np.bincount(records["robot"], minlength=len(self._robots))
        self._robots["last_watch"] = np.cumsum(counts)
        self._robots["first_watch"] = self._robots["last_watch"] - counts
        self._robots["next_watch"] = 0.0
        self._arena = self._arena._replace(
            watches=records[np.argsort(records["robot"], kind="stable")],
            signals=_room_for_signals(len(self._robots), len(records)),
        )

    def keep_track(self) -> None:
        samples = max(2, min(_TRACK_SAMPLES, _TRACK_POSES // (len(self._robots) + 1)))
        track, steps = np.empty((samples, len(self._robots), _TRACKED)), np.full(samples, self._step)
        self._arena = self._arena._replace(track=track, track_steps=steps)
        self._restart_track()

    def take_track(self) -> Track:
        count = self._arena.frame[0]["samples"]
        samples = self._arena.track[:count].copy()
        samples[-1, :, 4] = self._robots["energy"]  # tasks and faults take energy between steps
        times = np.minimum(self._arena.track_steps[:count] * self._clock.time_step, self._clock.duration).round(9)
        self._restart_track()
        names = ("headings", "speeds", "energies", "altitudes")
        columns = {name: samples[:, :, column] for column, name in enumerate(names, 2)}
        return Track(times=times, positions=samples[:, :, :2], **columns)

    def drive(self, robot: int, route: Sequence[Point], speed: float, *, brakes: bool) -> None:
        record = self._robots[robot]
        if record["mode"] == layout.EMPTY:
            return
        if len(route) > self._arena.waypoints.shape[1]:
            self._arena = self._arena._replace(
                waypoints=np.pad(self._arena.waypoints, ((0, 0), (0, len(route)), (0, 0)))
            )
        self._arena.waypoints[robot, : len(route)] = route
        record["again"] = record["arrived"] and not brakes and (record["goal_x"], record["goal_y"]) == route[-1]
        for field, value in _NEW_TRIP.items():
            record[field] = value
        record["waypoints"], record["cruise"], record["brakes"] = len(route), speed, brakes

    def set_velocities(self, robots: Numbers, velocities: Floats) -> None:
        command(self._robots, robots, velocities)

    def set_altitude(self, robot: int, altitude: float | None) -> None:
        record = self._robots[robot]
        if record["mode"] != layout.EMPTY:
            record["aim_z"], record["falling"] = layout.NO_ALTITUDE if altitude is None else altitude, False

    def let_fall(self, robot: int) -> None:
        record = self._robots[robot]
        record["aim_z"], record["falling"] = 0.0, True

    def set_climb(self, robot: int, speed: float) -> None:
        self._robots[robot]["climb"] = speed

    def waypoints_left(self, robot: int) -> int:
        return int(self._robots[robot]["waypoints"] - self._robots[robot]["waypoint"])

    def set_speed(self, robot: int, speed: float) -> None:
        record = self._robots[robot]
        record["cruise"], record["straight_left"] = speed, 0.0

    def set_supply(self, robot: int, power: float) -> None:
        self._robots[robot]["supply"] = power

    def used_seed(self) -> bool:
        return bool(self._arena.frame[0]["used_luck"] or (self._air and self._air.used_seed))

    def halt(self, robot: int) -> None:
        record = self._robots[robot]
        if record["mode"] != layout.EMPTY:
            record["mode"], record["speed"] = layout.STANDING, 0.0

    def spend(self, robot: int, energy: float) -> None:
        record = self._robots[robot]
        spent = min(energy, record["energy"])
        record["energy"] -= spent
        record["energy_used"] += spent

    def set_alarm(self, robot: int, energy: float) -> None:
        self._robots[robot]["alarm"] = max(energy, 0.0)

    def open_air(self) -> Air:
        from teamsmith.simulators.embedded.air import EmbeddedAir

        self._air = EmbeddedAir(self._specs, self._seed, self.points)
        return self._air

    def publish(self, variable: str, robot: int | None, value: Any) -> None:
        pass

    def take_news(self) -> list[News]:
        return []

    def close(self) -> None:
        pass

    def _restart_track(self) -> None:
        self._arena.track[0], self._arena.track_steps[0] = self._states[:, :_TRACKED], self._step
        self._arena.frame[0]["samples"] = 1


@cache
def _bare_advance() -> Callable[[Arena, int], tuple[int, int]]:
    """Without numba's look at the arguments' types, which takes as long as a step of a small team."""
    return bare(advance, build_terrain((), ()).arena, 0)


def _room_for_signals(robots: int, watches: int) -> Array:
    return np.empty((1 + 2 * robots + 2 * layout.MOVES_PER_STEP * watches, 3), np.int64)


def _watch_row(watch: Watch, number: int) -> tuple[Any, ...]:
    footprint = watch.footprint
    reach = min(footprint.radius, math.hypot(footprint.half_length, footprint.half_width))
    return (*watch.point, *footprint, reach, 0.0, footprint == Footprint(footprint.radius), watch.robot, number, 0)


def _size(robot: Robot) -> Size:
    return Size(robot.radius, (robot.drive or _NO_DRIVE).clearance)


def _robot_row(robot: Robot, roadmap: Roadmap, time_step: float, seed: int) -> tuple[Any, ...]:
    drive = robot.drive or _NO_DRIVE
    fastest = drive.fastest
    fields = {
        "x": robot.home.x,
        "y": robot.home.y,
        "z": robot.altitude,
        "aim_z": layout.NO_ALTITUDE,
        "heading": robot.heading,
        "along_x": math.cos(robot.heading),
        "along_y": math.sin(robot.heading),
        "energy": robot.start_energy,
        "idle_power": robot.idle_power,
        "travel_energy": robot.travel_energy,
        "radius": robot.radius,
        "capacity": robot.capacity,
        "clearance": drive.clearance,
        "berth": robot.radius * layout.PLANNING_MARGIN + drive.clearance,
        "separation": drive.separation,
        "cruise": fastest,
        "holonomic": drive.holonomic or robot.flies,
        "climb": drive.climb,
        "velocity_lag": drive.velocity_lag,
        "inert": bool(drive.acceleration or drive.deceleration),
        "acceleration": drive.acceleration or math.inf,
        "deceleration": drive.deceleration or drive.acceleration or math.inf,
        "steering_lag": drive.steering_lag,
        "lead": drive.lead,
        "slip": drive.slip,
        "turn_rate": drive.turn_rate,
        "turn_speed": drive.turn_speed,
        "tolerance": drive.tolerance,
        "patience": drive.patience,
        "sight": max(5 * robot.radius, fastest * max(2.0, 2 * time_step, 2 * drive.steering_lag), drive.lookahead),
        "luck": 1 + stream_seed(seed, "deadlock", robot.name) % (LUCK_MODULUS - 1),
        **roadmap._asdict(),
    }
    return tuple(fields.get(name, 0) for name in layout.ROBOT.names or ())


def load_kernel(notify: Callable[[str], None], *more: Callable[[Arena], object]) -> None:
    """`more` call the other entry points that will be needed."""
    empty = build_terrain((), ()).arena
    with compile_notice("the simulator", kernel_folder(), notify):
        nearest_wall(empty, 0.0, 0.0)
        advance(empty, 0)
        command(empty.robots, np.empty(0, np.intp), np.empty((0, 2)))
        for call in more:
            call(empty)
