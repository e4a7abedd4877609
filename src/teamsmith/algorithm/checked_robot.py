"""Turns a robot's commands into orders."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from teamsmith.algorithm.arguments import as_point, as_speed
from teamsmith.algorithm.declared import Declared, Place
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.charge import Charge
from teamsmith.algorithm.orders.immediate import AlertBelow, SetAltitude, SetVelocity, Stop, Tell
from teamsmith.algorithm.orders.roam import Patrol, Roam
from teamsmith.algorithm.orders.trips import Follow, GoTo
from teamsmith.algorithm.orders.visit import Visit
from teamsmith.algorithm.orders.waiting import Pause, Report
from teamsmith.algorithm.robot import Robot
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.world import Charger, Site
from teamsmith.navigation.timing import TripEstimate


class CheckedRobot(Robot):
    """A mistake is raised in the algorithm's own process, wherever its orders are carried out."""

    def give(self, order: Declared) -> None:
        if not isinstance(order, Order):
            raise TypeError(f"give() takes an instance of a class that extends teamsmith.extend.Order, not {order!r}")
        order.check(self)
        self._send(order.as_sent_to(self))

    def go_to(self, place: Place, *, speed: float | None = None) -> None:
        self.give(GoTo(place, speed))

    def follow(self, route: Iterable[Place], *, speed: float | None = None, repeat: bool = False) -> None:
        self.give(Follow(list(route), speed, repeat))

    def visit(self, site: Site, *, speed: float | None = None) -> None:
        self.give(Visit(site, speed))

    def roam(
        self, region: Shape, *, speed: float | None = None, slowest: float | None = None, pause: float = 0
    ) -> None:
        self.give(Roam(region, speed, slowest, pause))

    def patrol(
        self, region: Shape, *, speed: float | None = None, slowest: float | None = None, pause: float = 0
    ) -> None:
        self.give(Patrol(region, speed, slowest, pause))

    def charge(self, charger: Charger | None = None, *, until: float | None = None) -> None:
        self.give(Charge(charger, until))

    def wait(self, seconds: float) -> None:
        self.give(Pause(seconds))

    def report(self, topic: str, data: Any = None) -> None:
        self.give(Report(topic, data))

    def set_velocity(self, velocity: Sequence[float]) -> None:
        self.give(SetVelocity(velocity))

    def set_altitude(self, altitude: float) -> None:
        self.give(SetAltitude(altitude))

    def tell(self, topic: str, data: Any = None) -> None:
        self.give(Tell(topic, data))

    def stop(self) -> None:
        self.give(Stop())

    def alert_below(self, energy: float) -> None:
        self.give(AlertBelow(energy))

    def estimate_trip(self, place: Place, *, start: Place | None = None, speed: float | None = None) -> TripEstimate:
        speed = min(as_speed(speed) or self.top_speed, self.top_speed)
        return self._estimate(as_point(place), None if start is None else as_point(start), speed)

    @abstractmethod
    def _send(self, order: Order) -> None: ...

    @abstractmethod
    def _estimate(self, goal: Point, start: Point | None, speed: float) -> TripEstimate: ...
