"""Travel times between sites."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise, repeat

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

    def at_least(self, robot: Robot, distance: float) -> float:
        """A time that no trip beats whose ends are that far apart. It spares most estimates."""
        slack, pace = self.bounds[robot]
        return (distance - slack) * pace if distance > slack else 0.0

    def nearest(self, robot: Robot, start: Point, places: Sequence[Point]) -> tuple[float, int]:
        """The time to the nearest, and its index. Of two that are as near, the first."""
        best, distances = (math.inf, 0), list(map(math.dist, repeat(start), places))
        for index in sorted(range(len(places)), key=distances.__getitem__):
            if self.at_least(robot, distances[index]) > best[0]:
                break
            best = min(best, (round(self.measure(robot, start, places[index])[1], 6), index))
        return best
