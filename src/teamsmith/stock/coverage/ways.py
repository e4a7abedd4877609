"""How a robot gets from one pass to the next without leaving the field."""

import heapq
from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry as Geometry

from teamsmith.stock.coverage.field import Field, drawn, points_of, polygons_of
from teamsmith.stock.coverage.route import Line
from teamsmith.stock.coverage.turns import Pose, dubins_paths

_ON_THE_EDGE = 1e-4  # m


class Ways:
    def __init__(self, field: Field, turning_radius: float) -> None:
        self._radius, self._solid = turning_radius, field.solid.buffer(-_ON_THE_EDGE)
        self._parts = [(part.buffer(_ON_THE_EDGE, join_style="mitre"), part) for part in polygons_of(field.free)]
        shapely.prepare([self._solid, *(part for part, _ in self._parts)])

    def between(self, start: Pose, end: Pose) -> list[complex]:
        """With both ends. Where no turn of its radius fits, the robot has to slow down."""
        for path in dubins_paths(start, end, self._radius) if self._radius else ():
            if self.is_clear(path):
                return path
        return [start.place, *self.corners(start.place, end.place), end.place]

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
    queue: list[tuple[float, int, int, float]] = []

    def reach(number: int, way: list[complex], length: float) -> None:
        ways[number], legs = way, places - places[number]
        here, there = (
            (sides * np.conj(legs)[:, None]).imag.prod(axis=1) for sides in (corners[number, 1:], corners[:, 1:])
        )
        for target in np.flatnonzero(np.minimum(here, there) > -_ON_THE_EDGE * abs(legs)).tolist():
            further = length + abs(legs[target])
            heapq.heappush(queue, (round(further + abs(places[target] - end), 6), target, number, further))

    reach(len(places) - 1, [], 0.0)
    while queue:
        _, target, source, length = heapq.heappop(queue)
        if target not in ways and room.covers(drawn(places[[source, target]])):
            if target == len(places) - 2:
                return ways[source]
            reach(target, [*ways[source], complex(places[target])], length)
    return []
