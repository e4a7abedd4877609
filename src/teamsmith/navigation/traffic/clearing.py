"""Moves robots out of a way, so that another can take it.

Each that stands on the way goes to the nearest spot off it, and first has its own way cleared. In a dead end the robot
that asked has to back out for that. All of this is done on the schedule,
and taken back unless it succeeds.
"""

from collections.abc import Callable, Sequence

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.navigation.layout import BARRIER, Array
from teamsmith.navigation.traffic.layout import NOBODY
from teamsmith.navigation.traffic.schedule import Schedule, gap_to
from teamsmith.navigation.traffic.ways import Way, Wayfinder

_MOST_SEARCHES = 60
_OWN_TOLL = 60.0  # s; the others would rather go on than have it back out
_MOST_RETREATS, _MOST_DOUBLINGS = 12, 6


class Clearing:
    """One attempt for one robot."""

    def __init__(self, schedule: Schedule, finder: Wayfinder, is_movable: Callable[[int], bool], robot: int) -> None:
        self.awaited = NOBODY  # one that was in the way, and cannot be moved now
        self._schedule, self._finder, self._is_movable, self._robot = schedule, finder, is_movable, robot
        self._searches, self._tolls = _MOST_SEARCHES, schedule.movers["toll"]
        self._retreats: list[Array] = []

    def clear(self, way: Way, find: Callable[[], Way | None], retime: Callable[[Way], Way | None]) -> Way | None:
        """A way without blockers, which is not reserved yet. `find` seeks a new one, and `retime` keeps to one."""
        mark, toll = self._schedule.mark(), float(self._tolls[self._robot])
        self._tolls[self._robot] = _OWN_TOLL
        if not (cleared := self._until_clear(way, find, retime)):
            self._schedule.take_back(mark)
        self._tolls[self._robot] = toll
        return cleared

    def vacate(self, other: int, place: Point) -> None:
        """The other leaves that place to this robot, if it can."""
        mark, radius = self._schedule.mark(), self._schedule.movers["radius"][self._robot]
        spot = np.array([(*place, 1.0, 0.0, 0.0, radius, self._schedule.movers["separation"][self._robot])], BARRIER)
        if not self._move_aside(other, [], [spot], ()):
            self._schedule.take_back(mark)

    def _until_clear(
        self, way: Way | None, find: Callable[[], Way | None], retime: Callable[[Way], Way | None]
    ) -> Way | None:
        self._searches -= 1
        while way and way.blockers and self._searches > 0 and self._are_movable(way):
            start, swept = self._schedule.end_of(self._robot), self._finder.swept(way)
            for blocker in way.blockers:
                if not self._make_room(blocker.robot, swept):
                    return None
                if self._schedule.end_of(self._robot) != start:
                    break
            else:
                if cleared := retime(way):
                    return cleared
            way, self._searches = find(), self._searches - 1
        return way if way and not way.blockers else None

    def _are_movable(self, way: Way) -> bool:
        fixed = [blocker.robot for blocker in way.blockers if not self._is_movable(blocker.robot)]
        self.awaited = fixed[0] if fixed else self.awaited
        return not fixed

    def _make_room(self, blocker: int, swept: Array) -> bool:
        """If the robot has to back out, the blocker must end off the way by which it comes back too."""
        mark, retreats, farther = self._schedule.mark(), list[Array](), list[Array]()
        for attempt in range(_MOST_RETREATS):
            self._retreats = []
            if not self._move_aside(blocker, [], [swept, *retreats, *farther], ()):
                return False
            if not any(self._stands_on(blocker, retreat) for retreat in self._retreats):
                return True
            self._schedule.take_back(mark)
            retreats += self._retreats
            # Or a long corridor would be tried a robot's length at a time.
            if attempt < _MOST_DOUBLINGS and (
                far := self._finder.aside(self._robot, np.concatenate((swept, self._around(self._robot, 3 << attempt))))
            ):
                farther = [self._finder.swept(far)]
        return False

    def _move_aside(
        self, robot: int, ways: Sequence[Array], own_ways: Sequence[Array], waiting: tuple[int, ...]
    ) -> bool:
        """Off the ways of those that are waiting for this, and off those of the robot that all this is for."""
        self._searches -= 1
        tolls = self._tolls[list(waiting)].copy()
        self._tolls[list(waiting)] = np.inf
        way = self._finder.aside(robot, np.concatenate((*ways, *(() if robot == self._robot and ways else own_ways))))
        self._tolls[list(waiting)] = tolls
        if way and len(way.legs) > 1 and way.blockers:
            swept = self._finder.swept(way)
            if self._searches <= 0 or not self._are_movable(way):
                return False
            if not all(
                self._move_aside(each.robot, (*ways, swept), own_ways, (*waiting, robot)) for each in way.blockers
            ):
                return False
        if way and len(way.legs) > 1 and (way := self._finder.again(way)):
            self._schedule.reserve(robot, way.legs, way.ends, from_now=False)
            if robot == self._robot:
                self._retreats.append(self._finder.swept(way))
        return way is not None

    def _around(self, robot: int, spacings: float) -> Array:
        width = spacings * self._finder.spacing(robot, robot)
        return np.array([(*self._schedule.end_of(robot), 1.0, 0.0, 0.0, width, 0.0)], BARRIER)

    def _stands_on(self, robot: int, swept: Array) -> bool:
        return gap_to(swept, self._schedule.end_of(robot)) < self._finder.spacing(robot, self._robot)
