"""How a robot gets from one pass to the next without leaving the field."""

import heapq
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry as Geometry

from teamsmith.stock.coverage.field import Field, drawn, points_of, polygons_of
from teamsmith.stock.coverage.route import A_POINT, Line, Route
from teamsmith.stock.coverage.turns import Pose, dubins_paths

_ON_THE_EDGE = 1e-4  # m
_SHARP = 0.3  # rad, a little more than a step of a Dubins path


class Ways:
    def __init__(self, field: Field, turning_radius: float) -> None:
        self._radius, self._solid = turning_radius, field.solid.buffer(-_ON_THE_EDGE)
        self._parts = [(part.buffer(_ON_THE_EDGE, join_style="mitre"), part) for part in polygons_of(field.free)]
        shapely.prepare([self._solid, *(part for part, _ in self._parts)])

    def between(self, start: Pose, end: Pose) -> list[complex]:
        """With both ends. Where no turn of its radius fits, it has corners."""
        for path in dubins_paths(start, end, self._radius) if self._radius else ():
            if self.is_clear(path):
                return path
        return [start.place, *self.corners(start.place, end.place), end.place]

    def rounded(self, route: Route) -> Route:
        """Each sharp bend gives way to a turn of its radius, where one fits. It would swing out there otherwise."""
        if not self._radius:
            return route
        pieces, done = [], 0.0
        for corner in np.flatnonzero(route.bends > _SHARP) + 1:
            mark, fillet = route.marks[corner], min(1.001 * math.tan(route.bends[corner - 1] / 2), 2.0)
            spans = [(fillet, fillet), (0, 3), (3, 0), (2, 3), (4, 4)] if mark > done else []
            for before, after in self._radius * np.array(spans):
                start, end = max(mark - before, done), min(mark + after, route.length)
                paths = dubins_paths(route.pose_at(start, "left"), route.pose_at(end, "right"), self._radius)
                if path := next(filter(self.is_clear, paths), None):
                    pieces += [
                        *route.legs(done, start),
                        (np.array(path), bool(route.works[corner - 1 : corner + 1].any())),
                    ]
                    done = end
                    break
        return Route.through([*pieces, *route.legs(done, route.length)])

    def steered(self, start: Pose, places: Sequence[complex]) -> list[complex]:
        """The way from that pose through these places, with both ends."""
        if not self._radius:
            return [start.place, *places]
        line = np.array([start.place - start.ahead * A_POINT, start.place, *places])
        return [start.place, *self.rounded(Route.through([(line, False)])).points[1:].tolist()]

    def is_clear(self, path: list[complex]) -> bool:
        return not self._solid.intersects(drawn(path))

    def corners(self, start: complex, end: complex) -> list[complex]:
        """None unless both are in one part. The robot then finds its own way round walls."""
        for roomy, part in self._parts:
            if shapely.contains_xy(roomy, start.real, start.imag) and shapely.contains_xy(roomy, end.real, end.imag):
                return [] if roomy.covers(drawn([start, end])) else _shortest(roomy, _reflex_corners(part), start, end)
        return []


ways_in = lru_cache(maxsize=32)(Ways)


@lru_cache(maxsize=32)
def _reflex_corners(part: Geometry) -> Line:
    """Only those can be on a shortest way. Each row has one, and the directions to its two neighbours."""
    rows = []
    for ring in shapely.get_rings(shapely.orient_polygons(shapely.remove_repeated_points(part))):
        corners = points_of(ring)[:-1]
        back, on = np.roll(corners, 1) - corners, np.roll(corners, -1) - corners
        rows.append(np.column_stack((corners, back / abs(back), on / abs(on)))[(on * np.conj(back)).imag > 0])
    return np.concatenate(rows)


def _shortest(room: Geometry, corners: Line, start: complex, end: complex) -> list[complex]:
    """A* over the legs that graze corners. Whether a leg is free is looked at only when its turn comes."""
    corners = np.vstack((corners, [end, 0, 0], [start, 0, 0]))
    places, ways = corners[:, 0], dict[int, list[complex]]()
    queue: list[tuple[float, int, int, float, Iterator[tuple[float, int, float]]]] = []

    def offer(source: int, legs: Iterator[tuple[float, int, float]]) -> None:
        """Only the best leg from each corner waits in the queue."""
        if leg := next((each for each in legs if each[1] not in ways), None):
            heapq.heappush(queue, (leg[0], leg[1], source, leg[2], legs))

    def reach(number: int, way: list[complex], length: float) -> None:
        ways[number], legs = way, places - places[number]
        here, there = (
            (sides * np.conj(legs)[:, None]).imag.prod(axis=1) for sides in (corners[number, 1:], corners[:, 1:])
        )
        is_open[number] = False
        targets = np.flatnonzero(is_open & (np.minimum(here, there) > -_ON_THE_EDGE * abs(legs)))
        further = length + abs(legs[targets])
        order = (bounds := (further + abs(places[targets] - end)).round(6)).argsort(kind="stable")
        offer(number, zip(*(each[order].tolist() for each in (bounds, targets, further)), strict=True))

    is_open = np.ones(len(places), bool)
    reach(len(places) - 1, [], 0.0)
    while queue:
        _, target, source, length, others = heapq.heappop(queue)
        if target not in ways and room.covers(drawn(places[[source, target]])):
            if target == len(places) - 2:
                return ways[source]
            reach(target, [*ways[source], complex(places[target])], length)
        offer(source, others)
    return []
