"""Short routes through many sites: from each to the nearest that is left, and then untangled."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from teamsmith.algorithm import Point, Robot, Site
from teamsmith.stock.trips import Trips

_NEIGHBOURS = 32


class Pool:
    """Some of these places, by their numbers. A look at those near a point costs no more if there are many."""

    def __init__(self, places: Sequence[Point], numbers: Iterable[int]) -> None:
        self._points, self._left = places, set(numbers)
        self._tree: Any = None
        self._file()

    def __len__(self) -> int:
        return len(self._left)

    def discard(self, number: int) -> None:
        self._left.discard(number)
        if 2 * len(self._left) < len(self._filed):
            self._file()

    def around(self, point: Point, count: int) -> tuple[list[int], float]:
        """At most so many, in the order of their numbers, and a distance within which there are no others."""
        if count >= len(self._filed):
            return sorted(self._left), math.inf
        if self._tree is None:
            from scipy.spatial import KDTree

            self._tree = KDTree([self._points[each] for each in self._filed.tolist()])
        distances, found = self._tree.query(point, count)
        return sorted(self._left.intersection(self._filed[found].tolist())), float(distances[-1])

    def nearest(self, trips: Trips, robot: Robot, start: Point) -> tuple[float, int]:
        """The time to it, and its number. Of two that are as near, the first."""
        count = _NEIGHBOURS
        while True:
            near, reach = self.around(start, count)
            time, index = trips.nearest(robot, start, [self._points[each] for each in near])
            if reach == math.inf or time + 1e-6 < trips.at_least(robot, reach):
                return time, near[index] if near else -1
            count *= 4

    def _file(self) -> None:
        self._filed = np.array(sorted(self._left), int)
        self._tree = None


def untangled(trips: Trips, robot: Robot, start: Point, sites: Sequence[Site], end: Point) -> list[Site]:
    """By 2-opt: a stretch of the route is turned round for as long as that saves time."""
    if len(sites) < 2:
        return list(sites)
    route = _Route(trips, robot, [start, *(site.position for site in sites), end])
    queue = deque(range(len(sites) + 2))
    queued = set(queue)
    while queue:
        queued.remove(stop := queue.popleft())
        queue.extend(changed := [each for each in route.turn_at(stop) if each not in queued])
        queued.update(changed)
    return [sites[stop - 1] for stop in route.order[1:-1]]


class _Route:
    def __init__(self, trips: Trips, robot: Robot, stops: list[Point]) -> None:
        self._stops, self._time, self._at_least = stops, partial(trips.time, robot), partial(trips.at_least, robot)
        self.order, self._turns = np.arange(len(stops)), np.arange(len(stops))  # each is the other's inverse
        self._pool = Pool(stops, range(len(stops)))
        self._forth = np.array([self._time(*leg) for leg in pairwise(stops)])
        self._back = np.full(len(stops) - 1, math.nan)  # found when needed: one-way lanes may make a leg longer so

    def turn_at(self, stop: int) -> list[int]:
        """Turns a stretch next to that stop, if that pays. Returns the stops that then have other neighbours."""
        forth, back = self._forth, self._back
        for first, last in self._stretches(stop):
            ends: list[int] = self.order[[first - 1, last, first, last + 1]].tolist()
            a, b, c, d = (self._stops[each] for each in ends)
            if self._at_least(math.dist(a, b)) + self._at_least(math.dist(c, d)) >= (
                old := forth[first - 1] + forth[last]
            ):
                continue
            if sum(new := (self._time(a, b), self._time(c, d))) < old - 1e-6:
                for leg in (first + np.flatnonzero(np.isnan(back[first:last]))).tolist():
                    back[leg] = self._time(self._stops[self.order[leg + 1]], self._stops[self.order[leg]])
                if sum(new) + back[first:last].sum() < old + forth[first:last].sum() - 1e-6:
                    self._turn(first, last, new)
                    return ends
        return []

    def _stretches(self, stop: int) -> Iterator[tuple[int, int]]:
        """Turning one joins the stop to one of the nearest few, in place of a leg that may be longer."""
        here, turn, legs = self._stops[stop], int(self._turns[stop]), len(self._forth)
        near = self._pool.around(here, _NEIGHBOURS)[0]
        by_distance = sorted((round(math.dist(here, self._stops[each]), 6), each) for each in near)
        for behind in (0, 1):
            for distance, other in by_distance if 0 <= turn - behind < legs else ():
                if self._at_least(distance) >= self._forth[turn - behind]:
                    break
                before, last = sorted((turn - behind, int(self._turns[other]) - behind))
                if 0 <= before < last - 1 and last < legs:
                    yield before + 1, last

    def _turn(self, first: int, last: int, new_legs: tuple[float, float]) -> None:
        self.order[first : last + 1] = turned = self.order[first : last + 1][::-1].copy()
        self._turns[turned] = np.arange(first, last + 1)
        forth, back = self._forth, self._back
        forth[first:last], back[first:last] = back[first:last][::-1].copy(), forth[first:last][::-1].copy()
        forth[[first - 1, last]], back[[first - 1, last]] = new_legs, math.nan
