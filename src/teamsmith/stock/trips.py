"""Travel times between sites, and short routes through many."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from teamsmith.algorithm import Point, Robot, Site

_REMEMBERED = 200_000
_MOST_PASSES = 8
_TRIES = 30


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

        def trip_to(index: int) -> tuple[float, int]:
            return round(self.time(robot, start, Point(*map(float, places[index]))), 6), index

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

    def untangled(self, robot: Robot, start: Point, sites: Sequence[Site], end: Point) -> list[Site]:
        """By 2-opt: a stretch of the route is turned round for as long as that saves time."""
        route = _Route(self, robot, [start, *(site.position for site in sites), end])
        for _ in range(_MOST_PASSES):
            if not sum(map(route.turn_from, range(1, len(sites)))):
                break
        return [sites[stop - 1] for stop in route.order[1:-1]]


class _Route:
    def __init__(self, trips: Trips, robot: Robot, stops: list[Point]) -> None:
        self._stops, self._time, self._at_least = stops, partial(trips.time, robot), partial(trips.at_least, robot)
        self.order, self._places = np.arange(len(stops)), np.array(stops)
        self._forth = np.array([self._time(*leg) for leg in pairwise(stops)])
        self._back = np.full(len(stops) - 1, math.nan)  # found when needed: one-way lanes may make a leg longer so

    def turn_from(self, first: int) -> bool:
        """Turns a stretch that begins there, if that pays. Its new first leg goes to one of the nearest few places."""
        places, forth, back = self._places, self._forth, self._back
        least = self._at_least(places[first - 1], places[first + 1 : -1])
        near = np.flatnonzero(least <= np.partition(least, tries := min(_TRIES, len(least)) - 1)[tries])
        near = near[np.argsort(least[near], kind="stable")[:_TRIES]]
        lasts = first + 1 + near
        olds = forth[first - 1] + forth[lasts]
        may_pay = least[near] + self._at_least(places[first], places[lasts + 1]) < olds
        for last, old in zip(lasts[may_pay].tolist(), olds[may_pay].tolist(), strict=True):
            new = self._leg(first - 1, last), self._leg(first, last + 1)
            if sum(new) < old - 1e-6:
                for leg in (first + np.flatnonzero(np.isnan(back[first:last]))).tolist():
                    back[leg] = self._leg(leg + 1, leg)
                if sum(new) + back[first:last].sum() < old + forth[first:last].sum() - 1e-6:
                    self._turn(first, last, new)
                    return True
        return False

    def _turn(self, first: int, last: int, new_legs: tuple[float, float]) -> None:
        for each in (self.order, self._places):
            each[first : last + 1] = each[first : last + 1][::-1].copy()
        forth, back = self._forth, self._back
        forth[first:last], back[first:last] = back[first:last][::-1].copy(), forth[first:last][::-1].copy()
        forth[[first - 1, last]], back[[first - 1, last]] = new_legs, math.nan

    def _leg(self, start: int, end: int) -> float:
        return self._time(self._stops[self.order[start]], self._stops[self.order[end]])
