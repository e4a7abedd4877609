"""Orders that only drive."""

import math
from collections.abc import Sequence
from typing import Any

from teamsmith.algorithm.arguments import as_place, as_point, as_speed, site_at
from teamsmith.algorithm.declared import Place
from teamsmith.algorithm.events import Arrival
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.context import SAME_INSTANT, Drive, OrderContext, Steps
from teamsmith.algorithm.robot import Robot
from teamsmith.model.geometry import Point
from teamsmith.model.world import Site


class GoTo(Order):
    """Drive to a site or a point."""

    needs = ("drive",)
    place: Place
    speed: float | None = None

    def __post_init__(self) -> None:
        self._settle(place=as_place(self.place), speed=as_speed(self.speed))

    @property
    def site(self) -> Site | None:
        return site_at(self.place)

    def run(self, context: OrderContext) -> Steps:
        return trip(context, Drive((_point(self.place),), self.speed, self.site))


class GoHome(Order):
    """Drive to where it started."""

    needs = ("drive",)
    speed: float | None = None

    def as_sent_to(self, robot: Robot) -> Order:
        return GoTo(robot.home, self.speed)


class Follow(Order):
    """Drive through these places."""

    needs = ("drive",)
    route: Sequence[Place]
    speed: float | None = None
    repeat: bool = False

    def __post_init__(self) -> None:
        if not (places := list(self.route)):
            raise ValueError("a route needs at least one place")
        route = (*map(as_point, places[:-1]), as_place(places[-1]))
        self._settle(route=route, speed=as_speed(self.speed), repeat=bool(self.repeat))

    @property
    def site(self) -> Site | None:
        return site_at(self.route[-1])

    def run(self, context: OrderContext) -> Steps:
        points: Any = (*self.route[:-1], _point(self.route[-1]))
        lap = Drive(points, self.speed, self.site, not self.repeat)
        yield from trip(context, lap)
        while self.repeat and _leads_anywhere(points, context):
            context.count("laps")
            yield SAME_INSTANT
            yield from trip(context, lap)


def trip(context: OrderContext, drive: Drive) -> Steps:
    """A drive whose end is announced."""
    yield drive
    context.announce(Arrival(context.robot, drive.route[-1], drive.site))


def _leads_anywhere(points: Sequence[Point], context: OrderContext) -> bool:
    """If not, each step would end another lap."""
    here, tolerance = context.robot.position, context.spec.drive.tolerance if context.spec.drive else 0.0
    return any(math.dist(here, point) > tolerance + 1e-9 for point in points)


def _point(place: Any) -> Point:
    """Of a place that has been checked."""
    return place if isinstance(place, Point) else place.position
