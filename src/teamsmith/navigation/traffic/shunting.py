"""Puts a few robots in another order, where they cannot pass each other and there is hardly a spare place.

It searches over moves in which one robot goes as far as it can down one branch, as wagons are shunted into sidings.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.navigation.layout import Array
from teamsmith.navigation.traffic.schedule import Schedule
from teamsmith.navigation.traffic.ways import Way, Wayfinder

_MOST_LAYOUTS, _MOST_BRANCHES = 250, 4
_SAME_PLACE = 0.6  # times the spacing

Move = tuple[int, list[Point]]  # a robot and its route


def shunt(schedule: Schedule, finder: Wayfinder, robots: Sequence[int], find: Callable[[], Way | None]) -> bool:
    """Reserves moves of these robots after which `find` has no blockers, if there are any."""
    mark = schedule.mark()
    moves = _search(schedule, finder, robots, find)
    schedule.take_back(mark)
    for robot, route in moves or ():
        if not (way := finder.to_the_end_of(robot, route)):
            schedule.take_back(mark)
            return False
        schedule.reserve(robot, way.legs, way.ends, from_now=False)
    return moves is not None


def _search(schedule: Schedule, finder: Wayfinder, robots: Sequence[int], find: Callable[[], Way | None]) -> list[Move] | None:
    places, order, mark = list[Point](), count(), schedule.mark()
    near = _SAME_PLACE * min(finder.spacing(robot, robot) for robot in robots)

    def named(point: Point) -> int:
        if (number := next((n for n, place in enumerate(places) if place.distance_to(point) < near), None)) is None:
            places.append(point)
        return len(places) - 1 if number is None else number

    start = {robot: schedule.end_of(robot) for robot in robots}
    queue, seen = [(0, next(order), start, list[Move]())], {tuple(map(named, start.values()))}
    for _ in range(_MOST_LAYOUTS):
        if not queue:
            break
        _, _, layout, moves = heapq.heappop(queue)
        schedule.take_back(mark)
        for robot, place in layout.items():
            schedule.put(robot, place)
        if (way := find()) and not way.blockers:
            return moves
        blockers = len(way.blockers) if way else len(robots)
        for robot in (robot for robot in robots if not moves or robot != moves[-1][0]):
            for route in _branches(finder.reach(robot), finder.spacing(robot, robot)):
                after = layout | {robot: route[-1]}
                if (key := tuple(map(named, after.values()))) not in seen:
                    seen.add(key)
                    heapq.heappush(queue, (len(moves) + 2 * blockers, next(order), after, [*moves, (robot, route)]))
    return None


def _branches(states: Array, spacing: float) -> Iterator[list[Point]]:
    """The routes to the farthest states, each well off those before it."""
    points, gaps = states["x"] + 1j * states["y"], np.full(len(states), math.inf)
    parents, lengths = states["parent"].tolist(), [0.0]
    for number in range(1, len(states)):
        lengths.append(lengths[parents[number]] + abs(points[number] - points[parents[number]]))
    scores = np.array(lengths)
    for _ in range(_MOST_BRANCHES):
        if (scores := np.where(gaps > _SAME_PLACE * spacing, scores, 0.0)).max() < 0.3 * spacing:
            return
        route = [int(scores.round(6).argmax())]
        while route[-1]:
            route.append(parents[route[-1]])
        corners = points[route[::-1]]
        yield [Point(corner.real, corner.imag) for corner in corners.tolist()]
        along = ((points[:, None] - corners[:-1]) / np.diff(corners)).real.clip(0, 1)
        gaps = np.minimum(gaps, abs(points[:, None] - corners[:-1] - along * np.diff(corners)).min(axis=1))
