"""How long a drive takes over a route."""

import math
from collections.abc import Sequence
from itertools import pairwise
from operator import truediv
from typing import NamedTuple

from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Drive

SLIGHT_BEND = math.radians(2)  # which even a robot that turns on the spot takes without stopping
LEAST_HEADWAY = 0.01  # of its speed through the air or water
_CALM = Point(0.0, 0.0)


def wind_triangle(speed: float, flow_x: float, flow_y: float, along_x: float, along_y: float) -> float:
    """The speed over the ground along a unit vector, at that speed through the flow. 0 if it cannot go that way."""
    behind, across = flow_x * along_x + flow_y * along_y, flow_x * along_y - flow_y * along_x
    return max(0.0, behind + math.sqrt(speed * speed - across * across)) if abs(across) <= speed else 0.0


class TripEstimate(NamedTuple):
    """How far and how long a trip is. If there is no way, the route is empty and the rest is infinite."""

    route: list[Point]
    """The start, each corner, and the end."""
    distance: float
    time: float


def estimate(
    route: Sequence[Point],
    limits: Sequence[float],
    drive: Drive | None,
    speed: float,
    heading: float | None,
    flow: Point = _CALM,
) -> TripEstimate:
    """From rest to rest, with nobody in the way. Without a heading, the robot already faces its first leg."""
    lengths, courses, speeds = [], [], []
    for (a, b), limit in zip(pairwise(route), limits, strict=True):
        if a != b:
            lengths.append(math.dist(a, b))
            courses.append(math.atan2(b.y - a.y, b.x - a.x))
            speeds.append(min(speed, limit))
    distance = math.fsum(lengths) if route else math.inf
    if not (lengths and drive and speed):
        return TripEstimate(list(route), distance, math.inf if distance else 0.0)
    lengths[-1] = max(0.0, lengths[-1] - drive.tolerance)
    turn_speed, ramps, turning, driving = drive.turn_speed, _ramps(drive), 0.0, 0.0
    for before, after in pairwise(courses if heading is None else [heading, *courses]):
        angle = abs(math.remainder(after - before, math.tau))
        turning += angle - turn_speed * math.sin(angle)
    if flow != _CALM:
        speeds = [
            wind_triangle(top, *flow, math.cos(way), math.sin(way)) for top, way in zip(speeds, courses, strict=True)
        ]
        if min(speeds) <= LEAST_HEADWAY * speed:
            return TripEstimate(list(route), distance, math.inf)
        speed = sum(lengths) / sum(map(truediv, lengths, speeds)) if any(lengths) else speed
    for far, top in [(sum(lengths), speed)] if turn_speed else zip(lengths, speeds, strict=True):
        # From stop to stop the speed rises, holds and falls again. On a short way it never gets to the top.
        driving += math.sqrt(2 * far * ramps) if far < top * top * ramps / 2 else far / top + top * ramps / 2
    return TripEstimate(list(route), distance, turning / drive.turn_rate + driving)


def time_for_a_stop(drive: Drive, speed: float) -> float:
    """That braking and setting off again add to a long way."""
    return speed * _ramps(drive) / 2


def _ramps(drive: Drive) -> float:
    """Seconds to gain 1 m/s and to lose it again."""
    return 1 / (drive.acceleration or math.inf) + 1 / (drive.deceleration or drive.acceleration or math.inf)
