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
    """Without a way there, the route is empty and the rest is infinite."""

    route: list[Point]  # from the start, by each corner, to the end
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
    legs = [(math.dist(a, b), math.atan2(b.y - a.y, b.x - a.x)) for a, b in pairwise(route) if a != b]
    distance = sum((length for length, _ in legs), 0.0) if route else math.inf
    if not (legs and drive and speed):
        return TripEstimate(list(route), distance, math.inf if distance else 0.0)
    lengths, courses = [length for length, _ in legs], [course for _, course in legs]
    lengths[-1] = max(0.0, lengths[-1] - drive.tolerance)
    turns = (
        abs(math.remainder(b - a, math.tau)) for a, b in pairwise(courses if heading is None else [heading, *courses])
    )
    turning = sum(angle - drive.turn_speed * math.sin(angle) for angle in turns) / drive.turn_rate
    speeds = [min(speed, limit) for limit, (a, b) in zip(limits, pairwise(route), strict=True) if a != b]
    if flow != _CALM:
        speeds = [
            wind_triangle(top, *flow, math.cos(way), math.sin(way)) for top, way in zip(speeds, courses, strict=True)
        ]
        if min(speeds) <= LEAST_HEADWAY * speed:
            return TripEstimate(list(route), distance, math.inf)
        speed = sum(lengths) / sum(map(truediv, lengths, speeds)) if any(lengths) else speed
    between_stops = [(sum(lengths), speed)] if drive.turn_speed else list(zip(lengths, speeds, strict=True))
    return TripEstimate(list(route), distance, turning + sum(_driving(far, drive, top) for far, top in between_stops))


def time_for_a_stop(drive: Drive, speed: float) -> float:
    """That braking and setting off again add to a long way."""
    return speed * _ramps(drive) / 2


def _ramps(drive: Drive) -> float:
    """Seconds to gain 1 m/s and to lose it again."""
    return sum(1 / rate for rate in (drive.acceleration, drive.deceleration or drive.acceleration) if rate)


def _driving(distance: float, drive: Drive, speed: float) -> float:
    """The speed rises, holds and falls again. On a short way it never gets to the top."""
    ramps = _ramps(drive)
    if distance < speed * speed * ramps / 2:
        return math.sqrt(2 * distance * ramps)
    return distance / speed + speed * ramps / 2
