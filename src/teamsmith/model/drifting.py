"""Where an object is at any time: on its route, or adrift."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from teamsmith.model.geometry import Point, distance_to_segment
from teamsmith.model.track import Floats
from teamsmith.model.world import Barrier, HiddenObject, Obstacle, Wall, World

_SHORT_OF_IT = 1e-3  # m; what lies right on a wall would show from both of its sides


class Course(NamedTuple):
    corners: tuple[Point, ...]
    speed: float
    loops: bool = False

    def at(self, time: float) -> Point:
        return Point(*Courses([self]).at(time)[0].tolist())


class Courses:
    """They lie end to end along one axis, so that one interpolation places all objects."""

    def __init__(self, courses: Sequence[Course]) -> None:
        self._corners = np.array([complex(*corner) for course in courses for corner in course.corners])
        self._along = np.append(0.0, np.cumsum(np.abs(np.diff(self._corners))))
        lasts = np.cumsum([len(course.corners) for course in courses]) - 1
        self._starts = self._along[np.append(0, lasts[:-1] + 1)]
        self._lengths, self._speeds = self._along[lasts] - self._starts, np.array([each.speed for each in courses])
        self._laps = np.where([course.loops for course in courses], self._lengths, math.inf)
        self.at_rest_from = math.inf if any(each.loops for each in courses) else max(self._lengths / self._speeds)

    def at(self, time: float) -> Floats:
        """[course, (x, y)]"""
        along = self._starts + np.minimum(self._speeds * time % self._laps, self._lengths)
        return np.asarray(np.interp(along, self._along, self._corners)).view(float).reshape(-1, 2)


def courses_in(world: World, duration: float) -> dict[str, Course]:
    """By name, of the objects that move."""
    courses = {each.name: _course(each, world, duration) for each in world.objects if each.adrift or each.route}
    return {name: course for name, course in courses.items() if course.speed and len(set(course.corners)) > 1}


def _course(hidden: HiddenObject, world: World, duration: float) -> Course:
    start = hidden.position
    if hidden.route:
        return Course((start, *hidden.route.corners, *[start] * hidden.loop), hidden.speed or 0.0, hidden.loop)
    shares = [*((current, 1.0) for current in world.currents), *((wind, hidden.leeway) for wind in world.winds)]
    velocity = sum((share * complex(*flow.velocity) for flow, share in shares), 0j)
    if not (speed := abs(velocity)):
        return Course((start,), 0.0)
    way = velocity / speed
    end = complex(*start) + way * _room_to_drift(world, start, way, speed * duration)
    return Course((start, Point(end.real, end.imag)), speed)


def _room_to_drift(world: World, start: Point, way: complex, most: float) -> float:
    if not (world.walls or world.obstacles):
        return most
    import shapely

    def ahead(far: float) -> Point:
        return Point(start.x + far * way.real, start.y + far * way.imag)

    def leaves(barrier: Barrier) -> bool:
        """It may start on a wall, and drift off or along that."""
        here, next_to = (distance_to_segment(ahead(far), *barrier[:2]) for far in (0.0, 1e-6))
        return next_to > here - 1e-12

    (barriers, bodies), path = _solids(world.walls, world.obstacles), shapely.LineString([start, ahead(most)])
    met = [number for number in bodies.query(path, "intersects") if not leaves(barriers[number])]
    stretches = shapely.intersection(bodies.geometries[met], path)
    return float(np.nanmin([most, *shapely.distance(shapely.Point(start), stretches)]))


@lru_cache(maxsize=4)
def _solids(walls: tuple[Wall, ...], obstacles: tuple[Obstacle, ...]) -> tuple[list[Barrier], Any]:
    import shapely

    barriers = list(World(walls=walls, obstacles=obstacles).barriers())
    lines = shapely.linestrings([barrier[:2] for barrier in barriers])
    return barriers, shapely.STRtree(shapely.buffer(lines, [each.half_width + _SHORT_OF_IT for each in barriers]))
