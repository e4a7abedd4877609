"""One robot's ways through a building: which lifts it takes, and how long a trip is with those and with the doors."""

import heapq
import math
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import count, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Robot
from teamsmith.model.world import Level, Lift, World
from teamsmith.navigation.timing import TripEstimate, estimate, time_for_a_stop

if TYPE_CHECKING:
    from teamsmith.navigation.planner import Planner


class Stop(NamedTuple):
    place: Point
    level: Level


class Ride(NamedTuple):
    lift: Lift
    first: Stop
    last: Stop

    @property
    def seconds(self) -> float:
        """From when the robot is in the car until the doors are open again."""
        return 2 * self.lift.opening + travel_time(self.lift, self.first, self.last)


def stops_of(lift: Lift, world: World) -> list[Stop]:
    return [Stop(place, level) for place in lift.outline.corners if (level := world.level_at(place))]


def travel_time(lift: Lift, first: Stop, last: Stop) -> float:
    return abs(first.level.elevation - last.level.elevation) / lift.speed


class Itineraries:
    def __init__(self, world: World, robot: Robot, planner: Callable[[], "Planner"], is_managed: bool) -> None:
        """Only a traffic manager sees to doors and lifts."""
        self.rides_lifts, self._minds_doors = is_managed and bool(world.lifts), is_managed and bool(world.doors)
        self._world, self._drive, self._find_planner = world, robot.drive, planner
        self._flow = robot.flow.velocity if robot.flow else Point(0.0, 0.0)
        self._between_stops: dict[tuple[Point, Point, float], float] = {}

    def estimate(self, start: Point, goal: Point, speed: float, heading: float | None) -> TripEstimate:
        """Each lift is taken to be waiting, with its doors shut."""
        if (direct := self._on_one_level(start, goal, speed, heading)).route or not self.rides_lifts:
            return direct
        if not (rides := self._rides(start, goal, speed, {})):
            return direct
        ends = [start, *(stop.place for ride in rides for stop in ride[1:]), goal]
        trips = [
            self._on_one_level(first, last, speed, None) for first, last in zip(ends[::2], ends[1::2], strict=True)
        ]
        time = sum(trip.time for trip in trips) + sum(ride.lift.opening + ride.seconds for ride in rides)
        return TripEstimate([point for trip in trips for point in trip.route], sum(t.distance for t in trips), time)

    def first_ride(
        self, start: Point, goal: Point, speed: float, delays: Callable[[], Mapping[str, float]]
    ) -> Ride | None:
        """None if it needs no lift, or none helps. `delays` gives the queue for each lift, in seconds."""
        is_level = self._world.level_at(start) is self._world.level_at(goal)
        if is_level and self._planner.route(start, goal):
            return None
        return next(iter(self._rides(start, goal, speed, delays())), None)

    @cached_property
    def _planner(self) -> "Planner":
        return self._find_planner()

    @cached_property
    def _stops(self) -> list[tuple[Lift, list[Stop]]]:
        return [(lift, stops_of(lift, self._world)) for lift in sorted(self._world.lifts, key=lambda each: each.name)]

    @cached_property
    def _doors(self) -> Any:
        import shapely

        return shapely.STRtree([shapely.LineString(door.outline.corners) for door in self._world.doors])

    def _on_one_level(self, start: Point, goal: Point, speed: float, heading: float | None) -> TripEstimate:
        trip = estimate(*self._planner.route_with_limits(start, goal), self._drive, speed, heading, self._flow)
        if not (self._minds_doors and self._drive and trip.distance and trip.route):
            return trip
        import shapely

        passed = self._doors.query(shapely.linestrings(list(pairwise(trip.route))), "intersects")[1]
        delays = (self._world.doors[door].opening for door in set(passed.tolist()))
        return trip._replace(time=trip.time + sum(d + time_for_a_stop(self._drive, speed) for d in delays if d))

    def _rides(self, start: Point, goal: Point, speed: float, delays: Mapping[str, float]) -> tuple[Ride, ...]:
        """Of the quickest way, by Dijkstra's search over the lifts' stops."""
        order, seen, last_level = count(), set[Point](), self._world.level_at(goal)
        heap: list[tuple[float, int, Point | None, tuple[Ride, ...]]] = [(0.0, -1, start, ())]
        while heap and heap[0][0] < math.inf:
            time, _, here, rides = heapq.heappop(heap)
            if here is None:
                return rides
            if here in seen:
                continue
            seen.add(here)
            level = rides[-1].last.level if rides else self._world.level_at(start)
            if rides and level is last_level:
                heapq.heappush(
                    heap, (time + self._on_one_level(here, goal, speed, None).time, next(order), None, rides)
                )
            for lift, stops in self._stops:
                for first in (stop for stop in stops if stop.level is level):
                    boards = time + self._time(here, first.place, speed, is_stop=bool(rides)) + lift.opening
                    for ride in (Ride(lift, first, last) for last in stops if last is not first):
                        arrives = round(boards + delays.get(lift.name, 0.0) + ride.seconds, 6)
                        heapq.heappush(heap, (arrives, next(order), ride.last.place, (*rides, ride)))
        return ()

    def _time(self, start: Point, stop: Point, speed: float, *, is_stop: bool) -> float:
        if (time := self._between_stops.get((start, stop, speed))) is None:
            time = self._on_one_level(start, stop, speed, None).time
            if is_stop:
                self._between_stops[start, stop, speed] = time
        return time
