"""The contract's `Physics` on top of the kernel's arrays."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Drive, Footprint, Robot
from teamsmith.model.randomness import stream_seed
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats, Numbers, Track
from teamsmith.simulators.contract import Air, News, RobotState, Signal, Watch
from teamsmith.simulators.embedded.kernel import layout
from teamsmith.simulators.embedded.kernel.commanding import begin_trip, command
from teamsmith.simulators.embedded.kernel.compiling import bare, kernel_folder
from teamsmith.simulators.embedded.kernel.crowd import PERSONAL_SPACE
from teamsmith.simulators.embedded.kernel.deadlock import LUCK_MODULUS
from teamsmith.simulators.embedded.kernel.layout import Arena, Array
from teamsmith.simulators.embedded.kernel.rays import gap_to_walls
from teamsmith.simulators.embedded.kernel.stepping import advance
from teamsmith.simulators.embedded.terrain import Roadmap, Size, build_terrain
from teamsmith.support.compiling import compile_notice

_ROBOT_STEPS_PER_CALL = 2_000_000  # compiled code cannot see Ctrl-C, so it must return now and then
_FIRST_WAYPOINTS = 4  # room for more is made when it is needed
_TRACK_SAMPLES, _TRACK_POSES = 10_000, 1 << 18
_POINT = np.array([RobotState._fields.index(axis) for axis in "xyz"])
_FACTS = slice(2, 5)  # of a robot's fields: heading, speed and energy
_BLANK = dict.fromkeys(layout.ROBOT.names or (), 0)
_as_record = itemgetter(*_BLANK)
_NO_DRIVE = Drive(name="", speed=0)


class EmbeddedPhysics:
    has_outside_air = is_paced = False
    steps_plainly = False  # without the kernel's short cuts, which a test holds to this

    def __init__(self, scenario: Scenario, seed: int) -> None:
        terrain = build_terrain(tuple(scenario.world.barriers()), tuple(sorted(set(map(_size, scenario.robots)))))
        self._clock, self._specs, self._seed = scenario.clock, scenario.robots, seed
        self._air: Air | None = None
        count, time_step = len(scenario.robots), scenario.clock.time_step
        rows = [_robot_row(robot, terrain.roadmaps[_size(robot)], time_step, seed) for robot in scenario.robots]
        self._robots = np.array([_as_record(_BLANK | row) for row in rows], layout.ROBOT)
        self._states = self._robots.view(np.float64).reshape(count, layout.ROBOT.itemsize // 8)
        self._step, self._steps_per_call = 0, 1 + _ROBOT_STEPS_PER_CALL // (count + 1)
        frame = terrain.arena.frame.copy()
        spaces = (row["sight"] + (PERSONAL_SPACE * row["radius"] + row["separation"]) for row in rows)
        for name, value in {
            "time_step": time_step,
            "duration": scenario.clock.duration,
            "indexed_step": -1,
            "plain": self.steps_plainly,
            "fastest": max((max(row["cruise"], row["climb"]) for row in rows), default=0.0),
            "widest": max((row["radius"] for row in rows), default=0.0),
            "neighbourhood": 2 * max(spaces, default=0.0),
        }.items():
            frame[name] = value
        self._arena = terrain.arena._replace(
            frame=frame,
            robots=self._robots,
            waypoints=np.zeros((count, _FIRST_WAYPOINTS, 2)),
            planned=np.zeros((count, layout.PLANNED_CORNERS), np.int64),
            signals=_room_for_signals(count, 0),
            nodes=terrain.arena.nodes.copy(),
            buckets=np.zeros(1 << (2 * count).bit_length(), np.int64),
            neighbours=np.zeros(count, np.int64),
        )

    def advance(self, until_step: int) -> tuple[int, list[Signal]]:
        self._step, count = _bare_advance()(self._arena, min(until_step, self._step + self._steps_per_call))
        return self._step, list(map(Signal._make, self._arena.signals[:count].tolist())) if count else []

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
        points, facts, steps = *np.empty((2, samples, len(self._robots), 3)), np.empty(samples, np.int64)
        points[0], facts[0], steps[0] = self.points(), self._states[:, _FACTS], self._step
        self._arena = self._arena._replace(track=points, track_facts=facts, track_steps=steps)
        self._arena.frame[0]["samples"] = 1

    def take_track(self) -> Track:
        arena, count = self._arena, self._arena.frame[0]["samples"]
        headings, speeds, energies = arena.track_facts[:count].transpose(2, 0, 1)
        energies[-1] = self._robots["energy"]  # tasks and faults take energy between steps
        times = np.minimum(arena.track_steps[:count] * self._clock.time_step, self._clock.duration).round(9)
        self.keep_track()
        return Track(times=times, points=arena.track[:count], headings=headings, speeds=speeds, energies=energies)

    def drive(self, robot: int, route: Sequence[Point], speed: float, *, brakes: bool) -> None:
        count, room = len(route), self._arena.waypoints.shape[1]
        if count > room:
            waypoints = np.zeros((len(self._robots), room + count, 2))
            waypoints[:, :room] = self._arena.waypoints
            self._arena = self._arena._replace(waypoints=waypoints)
        self._arena.waypoints[robot].reshape(-1)[: 2 * count] = [*chain.from_iterable(route)]
        _bare_begin_trip()(self._robots, robot, count, speed, brakes, *route[-1])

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


@cache
def _bare_advance() -> Callable[[Arena, int], tuple[int, int]]:
    """Without numba's look at the arguments' types, which takes as long as a step of a small team."""
    return bare(advance, build_terrain((), ()).arena, 0)


@cache
def _bare_begin_trip() -> Callable[..., None]:
    return bare(begin_trip, np.zeros(0, layout.ROBOT), 0, 0, 0.0, False, 0.0, 0.0)


def _room_for_signals(robots: int, watches: int) -> Array:
    return np.empty((1 + 2 * robots + 2 * layout.MOVES_PER_STEP * watches, 3), np.int64)


def _watch_row(watch: Watch, number: int) -> tuple[Any, ...]:
    footprint = watch.footprint
    reach = min(footprint.radius, math.hypot(footprint.half_length, footprint.half_width))
    return (*watch.point, *footprint, reach, 0.0, footprint == Footprint(footprint.radius), watch.robot, number, 0)


def _size(robot: Robot) -> Size:
    return Size(robot.radius, (robot.drive or _NO_DRIVE).clearance)


def _robot_row(robot: Robot, roadmap: Roadmap, time_step: float, seed: int) -> dict[str, Any]:
    drive = robot.drive or _NO_DRIVE
    fastest = drive.fastest
    return {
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


def load_kernel(notify: Callable[[str], None], *more: Callable[[Arena], object]) -> None:
    """`more` call the other entry points that will be needed."""
    if _bare_advance.cache_info().currsize and not more:
        return
    empty = build_terrain((), ()).arena
    with compile_notice("the simulator", kernel_folder(), notify):
        gap_to_walls(empty, 0.0, 0.0)
        command(empty.robots, np.empty(0, np.intp), np.empty((0, 2)))
        _bare_begin_trip()
        _bare_advance()
        for call in more:
            call(empty)
