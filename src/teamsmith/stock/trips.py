"""Travel times between sites, and short routes through many."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from teamsmith.algorithm import Point, Robot, Site

_REMEMBERED = 200_000
_MOST_PASSES = 8


def _estimate(robot: Robot, start: Point, end: Point) -> tuple[float, float]:
    trip = robot.estimate_trip(end, start=start)
    return trip.distance, trip.time


class Trips:
    """Robots that are built alike share their estimates."""

    def __init__(self, robots: Iterable[Robot], sites: Iterable[Site]) -> None:
        builds: dict[tuple[float, str], Robot] = {}
        self.like = {
            robot: builds.setdefault((robot.radius, repr((robot.drive, robot.flow))), robot) for robot in robots
        }
        self._is_flat = len({site.level for site in sites}) < 2
        self._estimate = lru_cache(_REMEMBERED)(_estimate)

    def measure(self, robot: Robot, start: Point, end: Point) -> tuple[float, float]:
        """The distance and the time, which are infinite if there is no way."""
        return self._estimate(self.like[robot], Point(round(start.x, 6), round(start.y, 6)), end)

    def time(self, robot: Robot, *places: Point) -> float:
        return sum(self.measure(robot, start, end)[1] for start, end in pairwise(places))

    def at_least(self, robot: Robot, starts: object, ends: object) -> NDArray[np.float64]:
        """Times that no trip beats, for arrays of points. They spare most estimates. A lift beats a straight line."""
        offsets = np.subtract(np.asarray(ends), np.asarray(starts))
        slack = robot.radius + (robot.drive.tolerance + robot.drive.clearance if robot.drive else 0.0)
        far = np.maximum(np.hypot(offsets[..., 0], offsets[..., 1]) - slack, 0.0)
        return np.asarray(far * self._is_flat / (robot.top_speed + math.hypot(*robot.flow) or math.inf))

    def nearest(self, robot: Robot, start: Point, places: NDArray[np.float64] | Sequence[Point]) -> tuple[float, int]:
        """The time to the nearest, and its index. Of two that are as near, the first."""
        if len(places) == 1:
            return round(self.time(robot, start, Point(*map(float, places[0]))), 6), 0
        best, least = (math.inf, 0), self.at_least(robot, start, places) if len(places) else np.empty(0)
        for index in map(int, np.argsort(least, kind="stable")):
            if least[index] > best[0]:
                break
            best = min(best, (round(self.time(robot, start, Point(*map(float, places[index]))), 6), index))
        return best

    def untangled(self, robot: Robot, start: Point, sites: Sequence[Site], end: Point) -> list[Site]:
        """By 2-opt: a stretch of the route is turned round for as long as that saves time."""
        order, stops = list(sites), [start, *(site.position for site in sites), end]
        for _ in range(_MOST_PASSES):
            before = list(order)
            places = np.array(stops)
            for first in range(1, len(stops) - 2):
                if last := self._stretch_to_turn(robot, stops, places, first):
                    places[first : last + 1] = places[first : last + 1][::-1].copy()
                    stops[first : last + 1] = stops[first : last + 1][::-1]
                    order[first - 1 : last] = order[first - 1 : last][::-1]
            if order == before:
                break
        return order

    def _stretch_to_turn(
        self, robot: Robot, stops: list[Point], places: NDArray[np.float64], first: int, tries: int = 30
    ) -> int:
        """The end of one that begins there, or 0. Its new first leg is tried only to the nearest few places."""
        saved = self.time(robot, stops[first - 1], stops[first])
        least = self.at_least(robot, stops[first - 1], places[first + 1 : -1])
        for last in (first + 1 + np.argsort(least, kind="stable")[:tries]).tolist():
            old = saved + self.time(robot, stops[last], stops[last + 1])
            new = self.time(robot, stops[first - 1], stops[last]) + self.time(robot, stops[first], stops[last + 1])
            if new < old - 1e-6:
                stretch = stops[first : last + 1]  # one-way lanes may make it longer backwards
                if new + self.time(robot, *stretch[::-1]) < old + self.time(robot, *stretch) - 1e-6:
                    return int(last)
        return 0
