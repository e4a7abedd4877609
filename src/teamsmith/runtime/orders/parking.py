"""Where robots stand around a site or charger: the bays in which they work, and spots at which they are in no way."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.runtime.core.state import State

# In radii of the widest robot.
_BAY, _PASSAGE = 2.7, 3.0  # the width of a bay, and that which is left free beside a parked robot
_PITCH = 2 + _PASSAGE
_MOST_RINGS, _COMPARED = 40, 8
_BAY_RINGS = 9  # the last is about twice as wide as the first, which suits a place at a wall

StepAside = Callable[[Callable[[], Point | None]], bool]


class Parking:
    def __init__(self, state: State) -> None:
        self.steppers: dict[int, StepAside] = {}  # by robot
        self._scenario, self._physics = state.scenario, state.physics
        self._bays: dict[tuple[Point, int], list[Point]] = {}
        self._held: dict[int, Point] = {}  # by robot: its bay, or the spot that it is on its way to

    @cached_property
    def _radii(self) -> np.ndarray:
        return np.array([robot.radius for robot in self._scenario.robots])

    @cached_property
    def _are_all_managed(self) -> bool:
        return all(map(self._physics.is_managed, range(len(self._scenario.robots))))

    @cached_property
    def _widest(self) -> float:
        return max(robot.radius + (robot.drive.separation / 2 if robot.drive else 0) for robot in self._scenario.robots)

    @cached_property
    def _gap(self) -> Callable[[float, float], float]:
        """To the walls."""
        from teamsmith.navigation.rays import gap_to_walls
        from teamsmith.navigation.terrain import walls_for

        return partial(gap_to_walls, walls_for(self._scenario.world, self.pitch))

    @cached_property
    def pitch(self) -> float:
        return _PITCH * self._widest

    def bays(self, robot: int, place: Point, capacity: int) -> Sequence[Point]:
        if (count := min(capacity, len(self._scenario.robots))) == 1:
            return (place,)
        if (place, count) not in self._bays:
            self._bays[place, count] = self._ring_of_bays(robot, place, count)
        return self._bays[place, count]

    def take_bay(self, robot: int, place: Point, capacity: int) -> Point:
        """The nearest that is free."""
        here, held = self._physics.position(robot), set(self._held.values())
        bays = self.bays(robot, place, capacity)
        bay = self._held[robot] = min(bays, key=lambda each: (each in held, round(each.distance_to(here), 6)))
        return bay

    def has_bay(self, robot: int) -> bool:
        return robot in self._held

    def leave_bay(self, robot: int) -> None:
        self._held.pop(robot, None)

    def make_way(self, robot: int, place: Point, rings: int) -> bool:
        """Those that are that many robots deep around the place move off, if they can. Returns whether any does."""
        if self._are_all_managed:
            return False
        is_managed = self._physics.is_managed
        points, touching = self._physics.points(), self._radii + self._radii[robot]
        is_near = np.hypot(*(points[:, :2] - place).T) < 1.3 * rings * touching
        near = set(np.flatnonzero(is_near & (points[:, 2] < points[robot, 2] + touching)).tolist()) - {robot}
        near = {other for other in near if not (is_managed(robot) and is_managed(other))}
        far = (1.3 * rings + 1) * touching.max()
        in_order = (other for other in self._physics.by_name if other in near) if near else ()
        return sum(self.steppers[other](partial(self.spot, other, place, far)) for other in in_order) > 0

    def spot(self, robot: int, place: Point, least: float) -> Point | None:
        """At least that far from the place, and with room to pass on all sides if there is such a spot."""
        physics, planner = self._physics, self._physics.planner(robot)
        here, self._held = physics.position(robot), {n: at for n, at in self._held.items() if n != robot}
        others = np.array([*np.delete(physics.poses()[:, :2], robot, axis=0), *self._held.values(), place])
        for passage in (_PASSAGE, 0.0):
            roomy = (
                spot
                for spot in self._around(place, least, self._bearing(place, here, physics.state(robot).heading), here)
                if np.hypot(*(others - spot).T).min() > (2.3 + 0.8 * passage) * self._widest
                and self._gap(*spot) > (1.1 + 0.8 * passage) * self._widest
            )
            ways = ((planner.cost(here, spot) + planner.cost(spot, place), spot) for spot in roomy)
            if found := list(islice((way for way in islice(ways, 8 * _COMPARED) if way[0] < math.inf), _COMPARED)):
                self._held[robot] = min(found, key=lambda way: round(way[0], 6))[1]
                return self._held[robot]
        return None

    def _around(self, place: Point, least: float, bearing: float, here: Point) -> Iterator[Point]:
        """Outwards, and in each ring from that bearing to both sides."""
        if here.distance_to(place) >= least - 1e-6:
            yield here
        for ring in range(_MOST_RINGS):
            radius = least + ring * self.pitch / 2
            count = math.ceil(math.pi * radius / self._widest / 2 - 1e-6)
            for turn in sorted(range(1 - count, count + 1), key=abs):
                yield _beside(place, radius, bearing + math.pi * turn / count)

    def _ring_of_bays(self, robot: int, place: Point, count: int) -> list[Point]:
        """The smallest that has them all, so that each can be reached from outside. Walls may leave room for fewer."""
        first, planner = self._scenario.robots[self._physics.by_name[0]], self._physics.planner(robot)
        bearing, width = self._bearing(place, first.home, first.heading), _BAY * self._widest
        rings: dict[int, list[Point]] = defaultdict(list)
        for ring in range(_BAY_RINGS):
            radius, bays = width / 2 / math.sin(math.pi / count) * 1.1**ring, rings[ring]
            for spot in (
                _beside(place, radius, bearing + math.tau * turn / (12 * count)) for turn in range(12 * count)
            ):
                is_apart = all(spot.distance_to(other) > width - 1e-6 for other in (*bays[:1], *bays[-1:]))
                if is_apart and self._gap(*spot) > 1.1 * self._widest and planner.cost(spot, place) < 1.01 * radius:
                    bays.append(spot)
            if len(bays) >= count:
                break
        return bays if len(bays := max(rings.values(), key=len)[:count]) > 1 else [place]

    @staticmethod
    def _bearing(place: Point, other: Point, otherwise: float) -> float:
        """Nothing here goes by the compass, so that turning the world changes nothing."""
        return math.atan2(other.y - place.y, other.x - place.x) if other.distance_to(place) > 1e-3 else otherwise


def _beside(place: Point, distance: float, bearing: float) -> Point:
    return Point(place.x + distance * math.cos(bearing), place.y + distance * math.sin(bearing))
