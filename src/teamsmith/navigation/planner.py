"""The thin face of the compiled searches."""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import pairwise, starmap

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.navigation import routes
from teamsmith.navigation.layout import Terrain, column_of
from teamsmith.navigation.rays import CACHE
from teamsmith.support.compiling import bare, compile_notice


class Planner(ABC):
    """For robots of one size. It minds walls, and no other robot."""

    @abstractmethod
    def route(self, start: Point, goal: Point) -> list[Point]:
        """From the start, by each corner, to where the robot fits nearest to the goal. Empty if there is no way."""

    def route_with_limits(self, start: Point, goal: Point) -> tuple[list[Point], list[float]]:
        """With the speed limit of each of its legs."""
        return (route := self.route(start, goal)), [math.inf] * (len(route) - 1)

    @abstractmethod
    def first_reachable(self, start: Point, first: Point, last: Point) -> Point | None:
        """Of the points on the line from `first` to `last`."""

    def cost(self, start: Point, goal: Point) -> float:
        """The length of that route, which is infinite if there is none."""
        return sum(starmap(math.dist, pairwise(route))) if (route := self.route(start, goal)) else math.inf


_loaded: list[Callable[..., tuple[int, float, float]]] = []


class RoadmapPlanner(Planner):
    def __init__(self, terrain: Terrain, size: int) -> None:
        """`size` is a row of the terrain's sizes."""
        self._terrain, self._size = terrain, size
        self._corners = np.empty(len(terrain.roadmap.nodes), np.int64)
        self._xs, self._ys = (column_of(terrain.roadmap.nodes, name) for name in "xy")
        if not _loaded:
            with compile_notice("the planner", CACHE, logging.getLogger("teamsmith").info):
                _loaded.append(bare(routes.plan, terrain, size, 0.0, 0.0, 0.0, 0.0, self._corners))
        self._plan = _loaded[0]

    def route(self, start: Point, goal: Point) -> list[Point]:
        count, x, y = self._plan(self._terrain, self._size, *start, *goal, self._corners)
        if count == routes.NO_WAY:
            return []
        xs, ys = self._xs, self._ys
        return [start, *[Point(xs[node], ys[node]) for node in self._corners.data[:count]], Point(x, y)]

    def first_reachable(self, start: Point, first: Point, last: Point) -> Point | None:
        end, total = 0.0, first.distance_to(last)
        while end < total:
            along_x, along_y = (last.x - first.x) / total, (last.y - first.y) / total
            far, end = routes.clear_stretch(self._terrain, self._size, *first, along_x, along_y, end, total)
            if far < total and self.route(start, point := Point(first.x + far * along_x, first.y + far * along_y)):
                return point
        return None
