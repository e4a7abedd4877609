"""Asks the compiled search for ways: to a goal, along a path, or aside. It reserves nothing."""

import math
import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import sub
from typing import NamedTuple

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.navigation.graphs import Graph, Size, subdivided
from teamsmith.navigation.lanes import LanePlanner
from teamsmith.navigation.layout import BARRIER, Array, Roadmap, Terrain, column_of
from teamsmith.navigation.planner import Planner
from teamsmith.navigation.roadmaps import roadmap_of, with_sidings
from teamsmith.navigation.traffic import search
from teamsmith.navigation.traffic.layout import ALL, MARGIN, MOVABLE, NOBODY, NONE, QUERY
from teamsmith.navigation.traffic.schedule import MOST_TRIES, Pose, Schedule, copy_of, course_of, start_of

_USUAL, THOROUGH, BRIEF = (1500, 3), (MOST_TRIES, 99), (300, 3)  # the most tries, and the most side steps in a row
_SIDING = 1.1  # times the spacing
_MOST_NODES = 400  # on a path, besides its own corners
_AT_THE_END = (0.0, 0.0, 0.0, 0.0)
_pack_query = struct.Struct("".join(QUERY[name].char for name in QUERY.names or ())).pack


class Blocker(NamedTuple):
    far: float  # along the way
    robot: int
    course: complex  # of the way there


class Way(NamedTuple):
    """Without blockers, it can be reserved as long as the schedule has not changed."""

    robot: int
    legs: Array
    ends: float
    end: Point
    course: complex  # in which it sets off
    from_now: bool
    blockers: list[Blocker]  # that stand on it, in order
    holder: int  # who is the last to pass its goal, or will stand on it
    free_at: float  # when the last has passed
    stretch: tuple[float, float, float] = (
        0.0,
        0.0,
        0.0,
    )  # of a path: from how far, to how far, and the way to get on it

    @property
    def waiting(self) -> float:
        """The time that it stands or turns."""
        legs = self.legs[:-1]
        return sum(max(each, 0.0) for each in map(sub, legs["departs"].tolist(), legs["since"].tolist()))

    @property
    def length(self) -> float:
        return math.fsum(self.legs["length"].tolist())  # `sum` rounds differently from Python 3.12 on


@lru_cache(128)  # laps and seeds come back to the same paths
def _rails(
    points: tuple[tuple[float, ...], ...], limits: tuple[float, ...], radius: float
) -> tuple[Graph, Roadmap, int]:
    """A path as a graph and as a roadmap, and the node at which it ends."""
    places = np.array(points, float)
    is_kept = np.hypot(*np.diff(places, axis=0).T) > 1e-8
    places, speeds = places[np.append(True, is_kept)], np.column_stack((limits, np.zeros(len(limits))))[is_kept]
    links = np.add.outer(np.arange(len(speeds)), (0, 1))
    graph = subdivided(Graph(Size(radius, 0.0), places, links, limits=speeds), 1.05 * radius, _MOST_NODES)
    return graph, roadmap_of([graph]), len(speeds)


class Wayfinder:
    def __init__(
        self, schedule: Schedule, terrain: Terrain, planner_of: Callable[[int], Planner], has_lanes: bool
    ) -> None:
        self.is_walled_in = False  # the last search found no route, even with nobody about
        self.holder = NOBODY  # of the last search's goal
        self.planner_of, self.has_lanes = planner_of, has_lanes
        self._schedule, self._terrain, self._query = schedule, terrain, schedule.table.work.query
        self._query_bytes = self._query.view(np.uint8).data
        self._radii, self._gaps, self._reaches, self._absent = (
            column_of(schedule.movers, name) for name in ("radius", "separation", "reach", "absent")
        )

    def to(
        self,
        robot: int,
        goal: Point,
        pose: Pose | None = None,
        short: float = 0.0,
        passes: int = MOVABLE,
        effort: tuple[int, int] = _USUAL,
    ) -> Way | None:
        """From that pose now, or else from the end of its plan."""
        if not self.has_lanes:
            return self._search(robot, pose, goal, short, None, passes, effort)
        rails = self._lanes(robot).rails(self.start(robot, pose), goal)
        self.is_walled_in = not rails
        return rails and self._search(robot, pose, goal, short, rails, passes, effort)

    def along(
        self,
        robot: int,
        points: Sequence[Sequence[float]],
        limits: Sequence[float],
        pose: Pose | None = None,
        short: float = 0.0,
        passes: int = ALL,
        may_step_aside: bool = False,
    ) -> Way | None:
        """Only its timing is left to find. If nobody stands on it, that succeeds from the end of its plan."""
        movers, walls = self._schedule.movers, self._terrain.walls
        graph, roadmap, last = _rails(tuple(map(tuple, points)), tuple(limits), self._radii[robot])
        if may_step_aside:
            width = _SIDING * self.spacing(robot, int(movers["radius"].argmax()))
            berth = self._terrain.roadmap.sizes["berth"][movers["size_row"][robot]]
            roadmap = roadmap_of([with_sidings(graph, width, walls, berth)])
        return self._search(robot, pose, Point(0.0, 0.0), short, (Terrain(walls, roadmap), 0, last), passes, THOROUGH)

    def again(self, way: Way) -> Way | None:
        """To the same end, once its blockers have gone."""
        return self.to_the_end_of(way.robot, np.column_stack((way.legs["x"], way.legs["y"])).tolist())

    def to_the_end_of(self, robot: int, route: Sequence[Sequence[float]]) -> Way | None:
        """From the end of its plan, where the route begins. Nobody stands on the route, so it will do if need be."""
        way = self.to(robot, Point(*route[-1]), None, 0.0, NONE, THOROUGH if self.has_lanes else BRIEF)
        return way if way or self.has_lanes else self.along(robot, route, [math.inf] * (len(route) - 1), passes=NONE)

    def reach(self, robot: int) -> Array:
        """The states that it can get to from the end of its plan, with all others at the ends of theirs."""
        everywhere = np.array([(0.0, 0.0, 1.0, 0.0, 0.0, math.inf, 0.0)], BARRIER)
        self.aside(robot, everywhere, NONE)
        return self._schedule.table.work.states[: self._query[0]["states"]]

    def aside(self, robot: int, keep_off: Array, passes: int = MOVABLE) -> Way | None:
        """From the end of its plan to the nearest spot that is clear of these barriers. It is yet to be timed."""
        start, rails = self._schedule.end_of(robot), None
        if self.has_lanes and not (rails := self._lanes(robot).rails(start, start)):
            return None
        return self._search(robot, None, start, 0.0, rails, passes, (1500, 99), keep_off)

    def waiting_place(self, way: Way, goal: Point, far: float) -> Point | None:
        """At most that far along a way to that goal."""
        if self.has_lanes:
            start = start_of(way.legs[0])
            return self._lanes(way.robot).waiting_place(start, goal, far, 1.1 * self.spacing(way.robot, way.robot))
        x, y = self._schedule.compiled.find_lay_by(self._schedule.table, self._terrain, way.robot, way.legs, far)
        return Point(x, y) if x < math.inf else None

    def is_held(self, way: Way) -> bool:
        """Another's plan ends on its end."""
        if way.holder == NOBODY or self._absent[way.holder]:
            return False
        return bool(self._schedule.end_of(way.holder).distance_to(way.end) < self._reaches[way.holder] - 1e-6)

    def swept(self, way: Way) -> Array:
        """As barriers, whose `top` is the gap that its robot keeps."""
        barriers, mover = np.zeros(len(way.legs), BARRIER), self._schedule.movers[way.robot]
        for name in ("x", "y", "along_x", "along_y", "length"):
            barriers[name] = way.legs[name]
        barriers["half_width"], barriers["top"] = mover["radius"], mover["separation"]
        return barriers

    def spacing(self, robot: int, other: int) -> float:
        return float((self._radii[robot] + self._radii[other]) * MARGIN + max(self._gaps[robot], self._gaps[other]))

    def start(self, robot: int, pose: Pose | None) -> Point:
        return Point(pose[0], pose[1]) if pose else self._schedule.end_of(robot)

    def _lanes(self, robot: int) -> LanePlanner:
        planner = self.planner_of(robot)
        assert isinstance(planner, LanePlanner)
        return planner

    def _search(
        self,
        robot: int,
        pose: Pose | None,
        goal: Point,
        short: float,
        rails: tuple[Terrain, int, int] | None,
        passes: int,
        effort: tuple[int, int],
        keep_off: Array | None = None,
    ) -> Way | None:
        schedule, table = self._schedule, self._schedule.table
        terrain, start_node, goal_node = rails or (self._terrain, 0, 0)
        if keep_off is not None:
            table = table._replace(keep_off=keep_off)
        self._query_bytes[:] = _pack_query(
            *(schedule.now, *(pose or _AT_THE_END), *goal, short, 0.0, 0.0),
            *(robot, bool(pose), bool(rails), start_node, goal_node, len(table.keep_off), passes, *effort),
            *(keep_off is not None, 0, 0, 0, 0, 0, 0, 0),
        )
        outcome, count, clashes, self.holder, *found = schedule.compiled.search(table, terrain)
        self.is_walled_in = outcome == search.WALLED_IN
        if outcome != search.FOUND:
            return None
        legs, blockers = copy_of(table.work.found[:count]), dict[int, Blocker]()
        for _, _, far, _, other, _, leg in (
            sorted(table.work.clashes[:clashes].tolist(), key=_in_order) if clashes else ()
        ):
            blockers.setdefault(other, Blocker(far, other, course_of(legs[leg])))
        (free_at, ends, x, y, east, north), holder = found, self.holder
        way = Way(
            robot, legs, ends, Point(x, y), complex(east, north), bool(pose), [*blockers.values()], holder, free_at
        )
        # Nobody counts on the holder leaving, as the robot might wait in its only way out.
        if passes != NONE and holder not in blockers and self.is_held(way):
            way.blockers.append(Blocker(way.length - self.spacing(robot, holder), holder, course_of(legs[-1])))
        return way


def _in_order(clash: tuple[float, ...]) -> tuple[float, float]:
    return round(clash[2], 6), round(clash[3], 6)
