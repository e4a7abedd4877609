"""How a robot gets from one pass to the next without leaving the field."""

import heapq
from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry as Geometry

from teamsmith.stock.coverage.field import Field, drawn, points_of, polygons_of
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
def _reflex_corners(part: Geometry) -> list[complex]:
    """Only those can be on a shortest way."""
    found: list[complex] = []
    for ring in shapely.get_rings(shapely.orient_polygons(part)):
        corners = points_of(ring)[:-1]
        turns = ((np.roll(corners, -1) - corners) * np.conj(corners - np.roll(corners, 1))).imag
        found += corners[turns < 0].tolist()
    return found


def _shortest(room: Geometry, corners: list[complex], start: complex, end: complex) -> list[complex]:
    """A*, in which a leg is looked at only when its turn comes."""
    places = np.array([*corners, end])
    to_end, ways = abs(places - end), dict[int, list[complex]]()
    queue: list[tuple[float, int, int]] = []  # for each place that has been reached, its best leg not yet tried
    legs = {}

    def reach(number: int, way: list[complex], length: float) -> None:
        ways[number], lengths = way, length + abs(places - way[-1])
        totals = (lengths + to_end).round(6)
        legs[number] = lengths, totals, (order := np.argsort(totals, kind="stable").tolist())
        heapq.heappush(queue, (totals[order[0]], number, 0))

    reach(-1, [start], 0.0)
    while queue:
        _, source, rank = heapq.heappop(queue)
        lengths, totals, order = legs[source]
        if rank + 1 < len(order):
            heapq.heappush(queue, (totals[order[rank + 1]], source, rank + 1))
        if (target := order[rank]) not in ways and room.covers(drawn([ways[source][-1], places[target]])):
            if target == len(corners):
                return ways[source][1:]
            reach(target, [*ways[source], corners[target]], lengths[target])
    return []
