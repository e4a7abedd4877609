"""Orders that only drive."""

import math
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import Any

from teamsmith.algorithm.arguments import as_place, as_point, as_speed, site_at
from teamsmith.algorithm.declared import Place
from teamsmith.algorithm.events import Arrival
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.context import (
    SAME_INSTANT,
    WALLED_IN,
    BlockedError,
    Drive,
    OrderContext,
    Step,
    Steps,
)
from teamsmith.algorithm.orders.turns import take_turn
from teamsmith.algorithm.robot import Robot
from teamsmith.model.geometry import Point
from teamsmith.model.world import Site

_ROUNDING = 1e-6  # m; no less than the simulator allows an arrival
_AT_A_TIME = 200  # places of a route with gaps, or each gap would copy all the rest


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
        if (site := self.site) and context.is_managed:
            yield from take_turn(context, site, self.speed, may_stand_beside=True)
            context.keep(site)  # for whatever it is told to do there
        else:
            yield Drive((_point(self.place),), self.speed, site)
        context.announce(Arrival(context.robot, _point(self.place), site))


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
        lap = Drive(points, self.speed, self.site, not self.repeat, keeps_to_path=True)
        while True:
            before = context.odometer
            is_whole = yield from _drive_what_it_can(context, lap)
            if not (self.repeat and _leads_anywhere(points, context) and (is_whole or context.odometer > before)):
                return
            if is_whole:
                context.count("laps")
            yield SAME_INSTANT


def _drive_what_it_can(context: OrderContext, lap: Drive) -> Generator[Step, None, bool]:
    """Each place that it cannot reach is announced and left out. Returns whether there was none."""
    route, first, end, rejoin = lap.route, 0, len(lap.route), tuple[Point, ...]()
    while first < len(route):
        ending: dict[str, Any] = {} if end == len(route) else {"site": None, "brakes": False}
        try:
            yield lap._replace(route=(*rejoin, *route[first:end]), **ending)
        except BlockedError as blocked:
            missed, rejoin = end - 1 - blocked.left, ()
            if missed >= first:
                is_walled_in = str(blocked) == WALLED_IN
                if is_walled_in and missed and (last := context.first_reachable(route[missed], route[missed - 1])):
                    with suppress(BlockedError):
                        yield Drive((last,), lap.speed)
                if missed + 1 == len(route) and lap.brakes:
                    raise
                context.give_up(blocked)
                if is_walled_in and missed + 1 < len(route):
                    rejoin = tuple(filter(None, [context.first_reachable(route[missed], route[missed + 1])]))
                first = missed + 1
        else:
            if end == len(route):
                context.announce(Arrival(context.robot, route[-1], lap.site))
                return first == 0
            first, rejoin = end, ()
        end = min(len(route), first + _AT_A_TIME)
    return False


def _leads_anywhere(points: Sequence[Point], context: OrderContext) -> bool:
    """If not, it would end lap after lap without moving."""
    here, tolerance = context.robot.position, context.spec.drive.tolerance if context.spec.drive else 0.0
    return any(math.dist(here, point) > tolerance + _ROUNDING for point in points)


def _point(place: Any) -> Point:
    """Of a place that has been checked."""
    return place if isinstance(place, Point) else place.position
