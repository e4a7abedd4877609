"""Takes a robot's drives by lift where they lead to another level. An order does not notice."""

import math
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from functools import partial

from teamsmith.algorithm.orders.context import (
    CROWDED,
    Acquire,
    BlockedError,
    Drive,
    OrderContext,
    Step,
    Steps,
    Wait,
    despite_failures,
)
from teamsmith.algorithm.orders.turns import get_onto
from teamsmith.model.geometry import Point
from teamsmith.model.world import Lift
from teamsmith.navigation.itineraries import Itineraries, Ride, Stop, stops_of, travel_time
from teamsmith.runtime.core.state import State
from teamsmith.runtime.resources import Resource, Resources

_RETRY_SECONDS = 1.0
_OUT_OF_ORDER = 1e6  # s; a lift with a dead robot in it is tried only if there is no other
_CAR_DEPTH = 3.0  # radii that a robot drives before the doors can close behind it


@dataclass(slots=True)
class _Car:
    resource: Resource
    stops: list[Stop]
    at: Stop
    shut_at: float = 0.0  # when it can next move

    def round_trip(self, lift: Lift) -> float:
        """Roughly, what each robot ahead in the queue takes."""
        return 4 * lift.opening + 2 * max(travel_time(lift, self.stops[0], stop) for stop in self.stops)


class Lifts:
    """The cars of one run."""

    def __init__(self, state: State, resources: Resources, leaping: Callable[[], AbstractContextManager[None]]) -> None:
        self._state, self._leaping, world = state, leaping, state.scenario.world
        self.cars = {
            lift.name: _Car(resources.named(resource_of(lift), 1), stops, stops[0])
            for lift in world.lifts
            if (stops := stops_of(lift, world))
        }

    def delays(self) -> dict[str, float]:
        """By lift, for one that asks now."""
        state, delays = self._state, {}
        dead = [
            robot
            for robot in state.robots.values()
            if not state.part_works(robot.name, getattr(robot.drive, "name", ""))
        ]
        for lift in (each for each in state.scenario.world.lifts if each.name in self.cars):
            car = self.cars[lift.name]
            is_blocked = any(each.distance_to(stop.place) < 4 * each.radius for each in dead for stop in car.stops)
            delays[lift.name] = car.resource.demand * car.round_trip(lift) + _OUT_OF_ORDER * is_blocked
        return delays

    def set_down(self, robot: str, place: Point) -> bool:
        with self._leaping():
            return self._state.physics.set_down(self._state.number_of[robot], place)


class Rider:
    def __init__(self, context: OrderContext, itineraries: Itineraries, lifts: Lifts) -> None:
        self._context, self._itineraries, self._lifts = context, itineraries, lifts
        self.is_in_a_car = False

    def with_lifts(self, steps: Generator[Step, None, None]) -> Steps:
        """These steps, with each drive in as many parts as it needs."""
        error: Exception | None = None
        with closing(steps):
            while True:
                try:
                    step = steps.throw(error) if error else next(steps)
                except StopIteration:
                    return
                try:
                    self._context.expect_yield_of(step)
                    error = None
                    yield from self._drive(step) if isinstance(step, Drive) else (step,)
                except Exception as raised:
                    error = raised

    def _drive(self, step: Drive) -> Steps:
        level_at, route, first = self._context.scenario.world.level_at, step.route, 0
        ends = [index for index in range(1, len(route)) if level_at(route[index]) is not level_at(route[index - 1])]
        for end in (*ends, len(route)):
            part = step if end == len(route) else Drive(route, step.speed, keeps_to_path=step.keeps_to_path)
            try:
                yield from despite_failures(partial(self._ride_to, route[first], step.speed))
            except BlockedError as blocked:
                missed = step if first + 1 == len(route) else Drive((route[first],), None)
                raise BlockedError(str(blocked), missed, len(route) - first - 1) from None
            try:
                yield part._replace(route=route[first:end])
            except BlockedError as blocked:
                blocked.left += len(route) - end
                raise
            first = end

    def _ride_to(self, goal: Point, speed: float | None) -> Steps:
        """To the level on which it can drive there."""
        robot = self._context.robot
        pace = min(speed or math.inf, robot.top_speed)
        while ride := self._itineraries.first_ride(robot.position, goal, pace, self._lifts.delays):
            try:
                yield from self._ride(ride, speed, pace)
            finally:
                self.is_in_a_car = False
                self._context.release(resource_of(ride.lift))

    def _ride(self, ride: Ride, speed: float | None, pace: float) -> Steps:
        context, robot, lift, car = self._context, self._context.robot, ride.lift, self._lifts.cars[ride.lift.name]
        way, lobby = Drive((ride.first.place,), speed), context.bays(ride.first.place, 1)[1]
        context.expect(resource_of(lift), 1)
        if robot.distance_to(ride.first.place) > lobby:
            yield way._replace(early=lobby)
        yield Acquire(resource_of(lift), 1, ride.first.place, lobby)
        is_open_at = max(context.time, car.shut_at) + travel_time(lift, car.at, ride.first) + lift.opening
        car.at, boarding = ride.first, _CAR_DEPTH * robot.radius / pace
        to_its_doors = max(0.0, robot.estimate_trip(ride.first.place, speed=speed).time - boarding)
        yield Wait(max(0.0, is_open_at - context.time - to_its_doors), is_queueing=True)
        patience = robot.drive.patience if robot.drive else 0.0
        yield from get_onto(context, way._replace(insists=True), patience, may_stand_beside=False)
        self.is_in_a_car = True
        context.log("rode", f"{lift.name} from {ride.first.level.name} to {ride.last.level.name}")
        yield Wait(ride.seconds)
        gives_up_at = context.time + patience
        while not self._lifts.set_down(robot.name, ride.last.place):
            if context.time >= gives_up_at:
                raise BlockedError(CROWDED)
            yield Wait(_RETRY_SECONDS)
        car.at, car.shut_at = ride.last, context.time + boarding + lift.opening


def resource_of(lift: Lift) -> str:
    return f"lift {lift.name}"
