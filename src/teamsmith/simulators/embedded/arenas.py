"""Builds the arrays that a run of the kernel starts from."""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from teamsmith.model.design import name_order
from teamsmith.model.hardware import Drive, Robot
from teamsmith.model.randomness import stream_seed
from teamsmith.model.scenario import Scenario, once_per_scenario
from teamsmith.model.world import World
from teamsmith.navigation.graphs import Size
from teamsmith.navigation.layout import LEG, Array, Terrain
from teamsmith.navigation.terrain import build_terrain
from teamsmith.simulators.embedded.kernel import layout
from teamsmith.simulators.embedded.kernel.crowd import PERSONAL_SPACE
from teamsmith.simulators.embedded.kernel.deadlock import LUCK_MODULUS
from teamsmith.simulators.embedded.kernel.layout import Arena

_FEW = 24  # robots; up to here it is quicker to try them all than to file them in cells
_MOST_BEATS = 5  # between two decisions of a robot whose steering lags; a tenth of that lag is often enough
_FIRST_WAYPOINTS = 4  # room for more is made when it is needed
_WAITS_PER_ROBOT, _MOST_WAITS = 256, 1 << 16  # squares
_BLANK = dict.fromkeys(layout.ROBOT.names or (), 0)
_as_record = itemgetter(*_BLANK)
# These go into a robot's record as they are.
_FROM_DRIVE = "clearance separation climb velocity_lag steering_lag lead slip turn_rate turn_speed tolerance patience"
_NO_DRIVE = Drive(name="", speed=0)


def arena_for(scenario: Scenario, seed: int, *, is_plain: bool) -> Arena:
    terrain, frame, robots, by_name = _shared_by_seeds(scenario)
    arena = _arena(terrain, _copy(frame), _copy(robots), by_name)
    seeds = (stream_seed(seed, "deadlock", robot.name) for robot in scenario.robots)
    arena.robots["luck"] = [1 + each % (LUCK_MODULUS - 1) for each in seeds]
    arena.frame["plain"], arena.frame["has_cells"] = is_plain, len(robots) > _FEW and not is_plain
    return arena


def _copy(records: Array) -> Array:
    """NumPy would copy them field by field."""
    return records.view(np.uint8).copy().view(records.dtype)


@once_per_scenario
def _shared_by_seeds(scenario: Scenario) -> tuple[Terrain, Array, Array, list[int]]:
    sizes = sorted(set(map(size_of, scenario.robots)))
    rows = [_robot_row(robot, sizes) for robot in scenario.robots]
    by_name = sorted(range(len(rows)), key=lambda number: name_order(scenario.robots[number].name))
    for rank, number in enumerate(by_name):
        rows[number]["block"] = rank // layout.BLOCK
    frame = np.zeros(1, layout.FRAME)
    spaces = (row["sight"] + (PERSONAL_SPACE * row["radius"] + row["separation"]) for row in rows)
    frame["horizon"], frame["neighbourhood"] = 2 * scenario.clock.duration + 1, 2 * max(spaces, default=0.0)
    frame["fastest"] = max((max(row["cruise"] + row["peak_flow"], row["climb"]) for row in rows), default=0.0)
    frame["widest"] = max((row["radius"] for row in rows), default=0.0)
    frame["longest_beat"] = max((row["beat"] for row in rows), default=0.0)
    robots = np.array([_as_record(_BLANK | row) for row in rows], layout.ROBOT)
    return build_terrain(scenario.world, tuple(sizes)), frame, robots, by_name


def empty_arena() -> Arena:
    return _arena(build_terrain(World(), ()), np.zeros(1, layout.FRAME), np.zeros(0, layout.ROBOT), [])


def _arena(terrain: Terrain, frame: Array, robots: Array, by_name: Sequence[int]) -> Arena:
    count = len(robots)
    return Arena(
        terrain=terrain,
        frame=frame,
        robots=robots,
        by_name=np.array(by_name, np.int64),
        schedule=np.zeros((math.ceil(count / layout.BLOCK), 2)),
        waypoints=np.zeros((count, _FIRST_WAYPOINTS, 2)),
        planned=np.zeros((count, layout.PLANNED_CORNERS), np.int64),
        legs=np.zeros((0, 0), LEG),
        waits=np.zeros(min(_WAITS_PER_ROBOT * count + 1, _MOST_WAITS), layout.WAIT),
        watches=np.zeros(0, layout.WATCH),
        signals=room_for_signals(count, 0),
        knots=np.zeros((0, 0)),
        buckets=np.full(1 << (2 * count).bit_length(), layout.NOBODY, np.int64),
        neighbours=np.zeros(count, np.int64),
    )


def room_for_signals(robots: int, watches: int) -> Array:
    return np.empty((1 + 2 * robots + 2 * watches, 3), np.int64)


def size_of(robot: Robot) -> Size:
    return Size(robot.radius, (robot.drive or _NO_DRIVE).clearance)


def _robot_row(robot: Robot, sizes: Sequence[Size]) -> dict[str, Any]:
    drive = robot.drive or _NO_DRIVE
    deceleration = drive.deceleration or drive.acceleration or math.inf
    fastest = drive.speed + robot.peak_flow
    seconds_ahead = max(2.0, 2 * drive.steering_lag, fastest / deceleration)
    return {
        **{name: getattr(drive, name) for name in _FROM_DRIVE.split()},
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
        # So that a level which is met exactly does not hang on how the moves were summed.
        "rounding": 1e-11 * robot.capacity if robot.capacity < math.inf else 0.0,
        "berth": size_of(robot).berth,
        **dict.fromkeys(("cruise", "asked", "top_speed"), drive.speed),
        "hover_power": robot.hover_power,
        "ascent_energy": robot.power.ascent,
        **dict(zip(("flow_x", "flow_y"), robot.flow.velocity if robot.flow else (0.0, 0.0), strict=True)),
        "peak_flow": robot.peak_flow,
        "in_flow": bool(robot.flow),
        "gusty": bool(robot.flow and (robot.flow.gust or 0.0) > robot.flow.speed),
        "holonomic": drive.holonomic or robot.flies,
        "inert": bool(drive.acceleration or drive.deceleration),
        "acceleration": drive.acceleration or math.inf,
        "deceleration": deceleration,
        "sight": max(5 * robot.radius, fastest * seconds_ahead, drive.lookahead),
        "size_row": sizes.index(size_of(robot)),
        "beat": layout.BEAT * min(max(1, math.floor(drive.steering_lag)), _MOST_BEATS),
        "logged_energy": robot.start_energy,
        "ended_at": -1.0,
    }
