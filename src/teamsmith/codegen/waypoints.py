"""Turns a route into the few waypoints that an autopilot needs."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from teamsmith.codegen.routes import Route, corners, steps
from teamsmith.model.hardware import Robot
from teamsmith.model.track import Floats, Numbers
from teamsmith.model.world import World

HOP_HEIGHT = 2.0  # m, for a flyer that never leaves the ground
_LEEWAY, _LEEWAY_AT_A_WALL = 0.5, 0.05  # m
_SHORTEST_STOP, _SHORTEST_CRUISE = 2.0, 2.0  # s
_SHORTEST_LEG = 0.05  # m
_SAME_SPEED = 0.03  # as a share


class Waypoint(NamedTuple):
    x: float
    y: float
    height: float
    speed: float  # over the ground, on the way there
    hold: float  # s


class Surroundings:
    """What a short cut must not come near."""

    def __init__(self, world: World) -> None:
        edges = list(world.bounds_of_travel())
        self._edges = shapely.STRtree([shapely.LineString((edge.start, edge.end)) for edge in edges])
        self._half_width = max((edge.half_width for edge in edges), default=0.0)

    def leeways(self, route: Route, robot: Robot) -> Floats:
        """How far the line may stray from each point: no farther than the moves to and from it have room."""
        ground, size = route.points[:, :2], robot.radius + (robot.drive.clearance if robot.drive else 0.0)
        moves = np.asarray(shapely.linestrings(np.stack((ground[:-1], ground[1:]), axis=1)))
        gaps, size = np.full(len(moves) + 2, math.inf), size + self._half_width
        (near, _), distances = self._edges.query_nearest(moves, max_distance=size + _LEEWAY, return_distance=True)
        gaps[near + 1] = distances
        room: Floats = np.minimum(gaps[:-1], gaps[1:]) - size
        return room.clip(min(_LEEWAY_AT_A_WALL, robot.radius / 4), _LEEWAY)


def is_down(route: Route, robot: Robot) -> NDArray[np.bool_]:
    """By point. Orders take a flyer to have landed when it is this low."""
    return route.points[:, 2] <= 0.01 * robot.radius + 1e-9


def taxis(route: Route, robot: Robot) -> bool:
    down = is_down(route, robot)
    return bool(steps(route.points[:, :2])[down[:-1] & down[1:]].sum() > _SHORTEST_LEG)


def outings(route: Route, robot: Robot) -> Iterator[Route]:
    """A flyer's flights, each up to a landing, or another robot's whole route. None if it gets nowhere."""
    down = is_down(route, robot)
    landings = np.flatnonzero(down[1:] & ~down[:-1]) + 1
    for first, last in pairwise(sorted({0, *landings.tolist(), len(down) - 1})):
        if np.ptp(route.points[first : last + 1], axis=0).max() > max(_SHORTEST_LEG, 0.02 * robot.radius):
            yield route.between(first, last)


def waypoints(route: Route, robot: Robot, surroundings: Surroundings) -> list[Waypoint]:
    """From where it starts. A flyer's are all in the air, so it takes off to the first and lands from the last."""
    holds = route.departures - route.arrivals
    holds[[0, -1]] = 0.0
    holds[(holds < _SHORTEST_STOP) | (is_down(route, robot) & robot.flies)] = 0.0
    lengths = steps(route.points[:, :2])
    seconds = np.maximum(route.arrivals[1:] - route.departures[:-1], 1e-9)
    is_cruising = _cruising(lengths / seconds, seconds, robot)
    kept = corners(route.points, surroundings.leeways(route, robot), np.flatnonzero(holds))
    if robot.flies and not robot.flow:  # in gusts, its speed changes all the time
        kept = np.union1d(kept, _changes_of_speed(lengths / seconds, is_cruising, kept))
        kept = corners(route.points, surroundings.leeways(route, robot), kept)
    speeds = [0.0]
    for leg in (slice(*ends) for ends in pairwise(kept)):
        if (steady := is_cruising[leg]).any():
            speed = lengths[leg][steady].sum() / seconds[leg][steady].sum()
        else:
            speed = max(speeds[-1], (lengths[leg] / seconds[leg]).max() if lengths[leg].sum() > _SHORTEST_LEG else 0)
        speeds.append(speeds[-1] if math.isclose(speed, speeds[-1], rel_tol=_SAME_SPEED) else float(speed))
    heights = _in_the_air(route.points[kept, 2], is_down(route, robot)[kept]) if robot.flies else np.zeros(len(kept))
    found: list[Waypoint] = []
    for point in map(Waypoint._make, np.column_stack((route.points[kept, :2], heights, speeds, holds[kept])).tolist()):
        if found and math.dist(point[:3], found[-1][:3]) < min(_SHORTEST_LEG, robot.radius / 4):
            found[-1] = found[-1]._replace(hold=found[-1].hold + point.hold)
        else:
            found.append(point)
    return found


def _cruising(speeds: Floats, seconds: Floats, robot: Robot) -> NDArray[np.bool_]:
    """By move, whether it is part of a stretch at one speed that lasts longer than speeding up or braking can."""
    drive = robot.drive
    rates = [rate for rate in (drive.acceleration, drive.deceleration) if rate] if drive else []
    ramp = drive.speed / min(rates) if drive and rates else 0.0
    stretches = np.append(0, np.cumsum(~np.isclose(speeds[1:], speeds[:-1], rtol=1e-3)))
    lasts = np.bincount(stretches, seconds).astype(np.float64)[stretches]
    return np.asarray((lasts > ramp + _SHORTEST_CRUISE) & (speeds > 1e-3))


def _changes_of_speed(speeds: Floats, is_cruising: NDArray[np.bool_], kept: Numbers) -> Numbers:
    """The points within legs from which it cruises at another speed."""
    moves = np.flatnonzero(is_cruising)
    is_same_leg = np.diff(np.searchsorted(kept, moves, side="right")) == 0
    is_same_speed = np.isclose(speeds[moves[1:]], speeds[moves[:-1]], rtol=_SAME_SPEED)
    return moves[1:].compress(is_same_leg & ~is_same_speed)


def _in_the_air(heights: Floats, down: NDArray[np.bool_]) -> Floats:
    """An autopilot leaves and meets the ground straight up and down, so points on it get the nearest height flown."""
    if down.all():
        return np.full(len(heights), HOP_HEIGHT)
    return np.interp(np.arange(len(heights)), np.flatnonzero(~down), heights[~down])
