"""Puts a few robots in another order, where they cannot pass each other and there is hardly a spare place.

It searches over moves in which one robot goes as far as it can down one branch, as wagons are shunted into sidings.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.navigation.layout import Array
from teamsmith.navigation.traffic.journeys import Journey
from teamsmith.navigation.traffic.schedule import Schedule
from teamsmith.navigation.traffic.ways import Way, Wayfinder

# Effort is counted in places looked at, and by the failures in a row after which it is spent.
_EFFORTS, _LEAST_EFFORT, _EFFORT_IN_VAIN, _EFFORT_OF_A_LOOK = {2: 30_000, 5: 150_000, 8: 600_000}, 5_000, 2_000_000, 20
_MOST_BRANCHES = 4
_SAME_PLACE = 0.6  # times the spacing

Move = tuple[int, list[Point]]  # a robot and its route


class Shunter:
    def __init__(self, schedule: Schedule, finder: Wayfinder) -> None:
        self._schedule, self._finder = schedule, finder
        self._spare, self._effort = _EFFORT_IN_VAIN, 0

    def is_worth_trying(self, failures: int) -> bool:
        """After so many in a row. Each try goes further, until too much has been spent in vain."""
        self._effort = min(_EFFORTS.get(failures, 0), max(self._spare, _LEAST_EFFORT * (failures == min(_EFFORTS))))
        return self._effort > 0

    def shunt(self, robots: Sequence[int], journey: Journey) -> Way | None:
        """Reserves moves of these robots, and returns the way that is then free for the journey."""
        schedule, mark, effort = self._schedule, self._schedule.mark(), self._effort
        moves = self._search(robots, journey)
        schedule.take_back(mark)
        way = journey.find() if moves is not None and all(self._reserve(*move) for move in moves) else None
        if way and (cleared := journey.retime(way) if way.blockers else way):
            return cleared
        schedule.take_back(mark)
        self._spare -= effort - self._effort
        return None

    def _reserve(self, robot: int, route: list[Point]) -> bool:
        if way := self._finder.to_the_end_of(robot, route):
            self._schedule.reserve(robot, way.legs, way.ends, from_now=False)
        return way is not None

    def _search(self, robots: Sequence[int], journey: Journey) -> list[Move] | None:
        schedule, finder = self._schedule, self._finder
        places, order, mark = list[Point](), count(), schedule.mark()
        near = _SAME_PLACE * min(finder.spacing(robot, robot) for robot in robots)

        def numbered(point: Point) -> int:
            if (number := next((n for n, place in enumerate(places) if place.distance_to(point) < near), None)) is None:
                places.append(point)
            return len(places) - 1 if number is None else number

        start = {robot: schedule.end_of(robot) for robot in robots}
        queue, seen = [(0, next(order), start, list[Move]())], {tuple(map(numbered, start.values()))}
        while queue and self._effort > 0:
            _, _, layout, moves = heapq.heappop(queue)
            schedule.take_back(mark)
            for robot, place in layout.items():
                schedule.put(robot, place)
            if (way := journey.find()) and not way.blockers:
                return moves
            blockers = len(way.blockers) if way else len(robots)
            for robot in (robot for robot in robots if not moves or robot != moves[-1][0]):
                states = finder.reach(robot)
                self._effort -= len(states) + _EFFORT_OF_A_LOOK
                for route in _branches(states, finder.spacing(robot, robot)):
                    after = layout | {robot: route[-1]}
                    if (key := tuple(map(numbered, after.values()))) not in seen:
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
