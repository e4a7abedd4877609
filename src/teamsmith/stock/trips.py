"""Travel times between sites."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from teamsmith.algorithm import Point, Robot, Site

_REMEMBERED = 200_000


def _estimate(robot: Robot, east: int, north: int, end: Point) -> tuple[float, float]:
    """From so many micrometres, so that a robot that stands on a site shares its estimates."""
    trip = robot.estimate_trip(end, start=(east / 1e6, north / 1e6))
    return trip.distance, trip.time


def _bound(robot: Robot, is_flat: bool) -> tuple[float, float]:
    """No trip beats a straight line that is so many metres shorter, at so many seconds a metre. A lift does."""
    slack = robot.radius + (robot.drive.tolerance + robot.drive.clearance if robot.drive else 0.0)
    return slack, is_flat / (robot.top_speed + math.hypot(*robot.flow) or math.inf)


class Trips:
    """Robots that are built alike share their estimates."""

    def __init__(self, robots: Iterable[Robot], sites: Iterable[Site]) -> None:
        builds: dict[tuple[float, str], Robot] = {}
        self.like = {
            robot: builds.setdefault((robot.radius, repr((robot.drive, robot.flow))), robot) for robot in robots
        }
        is_flat = len({site.level for site in sites}) < 2
        self.bounds = {robot: _bound(robot, is_flat) for robot in self.like}
        self._estimate = lru_cache(_REMEMBERED)(_estimate)

    def measure(self, robot: Robot, start: Point, end: Point) -> tuple[float, float]:
        """The distance and the time, which are infinite if there is no way."""
        return self._estimate(self.like[robot], round(1e6 * start.x), round(1e6 * start.y), end)

    def time(self, robot: Robot, *places: Point) -> float:
        time = 0.0
        for start, end in pairwise(places):
            time += self.measure(robot, start, end)[1]
        return time

    def at_least(self, robot: Robot, starts: object, ends: object) -> NDArray[np.float64]:
        """Times that no trip beats, for arrays of points. They spare most estimates."""
        offsets, (slack, pace) = np.subtract(np.asarray(ends), np.asarray(starts)), self.bounds[robot]
        return np.asarray(np.maximum(np.hypot(offsets[..., 0], offsets[..., 1]) - slack, 0.0) * pace)

    def nearest(self, robot: Robot, start: Point, places: NDArray[np.float64] | Sequence[Point]) -> tuple[float, int]:
        """The time to the nearest, and its index. Of two that are as near, the first."""

        def trip_to(index: int) -> tuple[float, int]:
            return round(self.measure(robot, start, Point(*map(float, places[index])))[1], 6), index

        if len(places) < 2:
            return trip_to(0) if len(places) else (math.inf, 0)
        least = self.at_least(robot, start, places)
        best = min((math.inf, 0), trip_to(int(least.argmin())))
        rivals = np.flatnonzero(least <= best[0])
        for index in rivals[np.argsort(least[rivals], kind="stable")].tolist():
            if least[index] > best[0]:
                break
            best = min(best, trip_to(index))
        return best
