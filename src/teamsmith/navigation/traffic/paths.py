"""A path that a robot keeps to, and how far along it the robot has got."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from teamsmith.model.geometry import Point
from teamsmith.navigation.layout import Array
from teamsmith.navigation.planner import Planner
from teamsmith.navigation.traffic.schedule import start_of

_ON_IT = 1e-5  # m
_MOST_CORNERS = 200  # that are planned at a time


class Path:
    """Through waypoints, and round the walls between them. It ends before the first to which there is no way."""

    def __init__(self, planner: Planner, start: Point, waypoints: Sequence[Point], tolerance: float) -> None:
        self.start = start
        self._planner, self._points, self._limits, lasts = planner, [start], list[float](), []
        for waypoint in waypoints:
            route, limits = planner.route_with_limits(self._points[-1], waypoint)
            if not route:
                break
            if tolerance and (last := math.dist(*route[-2:]) if route[1:] else 0.0):
                route[-1] = _between(route[-2], route[-1], max(0.0, 1 - tolerance / last))
            self._points += route[1:]
            self._limits += limits
            lasts.append(len(self._limits))
        self._far = [0.0, *accumulate(map(math.dist, self._points, self._points[1:]))]
        self._waypoints_at = [self._far[last] for last in lasts]
        self.is_whole, self.length = len(lasts) == len(waypoints), self._far[-1]
        self.planned, self._planned_until = 0.0, 0.0  # how far the robot's plan takes it, and by when
        self._rejoined_at = 0.0

    def progress(self, legs: Array, now: float, place: Point) -> float:
        """By its plan, and the place that it is at now."""
        ends = legs["arrives"].tolist()
        first, last = bisect_right(ends, now), bisect_right(ends, self._planned_until + 1e-9)
        if first >= last:
            return self.planned
        left = sum(legs["length"][first:last].tolist()) - place.distance_to(start_of(legs[first]))
        return max(self._rejoined_at, self.planned - float(left))

    def plan_to(self, far: float, until: float, since: float | None = None) -> None:
        self._rejoined_at = self._rejoined_at if since is None else since
        self.planned, self._planned_until = far, until

    def waypoints_passed(self, far: float) -> int:
        return bisect_right(self._waypoints_at, far + _ON_IT)

    def at(self, far: float) -> Point:
        index = min(bisect_right(self._far, far), len(self._limits))
        if not index or far >= self.length:
            return self._points[-1]
        whole = self._far[index] - self._far[index - 1]
        return _between(self._points[index - 1], self._points[index], (far - self._far[index - 1]) / whole)

    def horizon(self, far: float, reach: float) -> float:
        """How far to plan from there: to the last corner within reach, if there is one."""
        first = bisect_right(self._far, far + _ON_IT)
        last = min(bisect_right(self._far, far + reach) - 1, first + _MOST_CORNERS)
        is_too_near = self._far[last] < far + reach / 4 and last < first + _MOST_CORNERS
        return min(self.length, far + reach) if is_too_near else self._far[last]

    def piece(self, start: Point, near: float, far: float) -> tuple[list[Point], list[float], float]:
        """Its points and limits, after the way back to it from that start. The last is the length of that way."""
        points, limits = [start], list[float]()
        if start.distance_to(self.at(near)) > _ON_IT:
            points, limits = self._planner.route_with_limits(start, self.at(near))
        back = sum(map(math.dist, points, points[1:]))
        first, last = bisect_right(self._far, near + _ON_IT), bisect_left(self._far, far - _ON_IT)
        if points and first <= last:
            points = [*points, *self._points[first:last], self.at(far)]
            limits = [*limits, *self._limits[first - 1 : last]]
        return points, limits, back


def _between(start: Point, end: Point, share: float) -> Point:
    return Point(start.x + share * (end.x - start.x), start.y + share * (end.y - start.y))
