"""Checks the commands that a robot is given, and turns them into orders."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from teamsmith.algorithm.arguments import as_amount, as_point, as_velocity
from teamsmith.algorithm.events import Message, Packet
from teamsmith.algorithm.payloads import plain_copy
from teamsmith.algorithm.robot import Place, Robot
from teamsmith.model import limits
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.world import Charger, Site


@dataclass(frozen=True, eq=False)
class Trip:
    route: tuple[Point, ...]
    speed: float
    site: Site | None
    has_task: bool = False
    repeat: bool = False
    charge_until: float | None = None
    quiet: bool = False  # a leg of a `Roam`, of which the algorithm is not told


@dataclass(frozen=True, eq=False)
class Roam:
    region: Shape
    speed: float
    slowest: float
    pause: float
    end_to_end: bool


@dataclass(frozen=True, eq=False)
class Recharge:
    charger: Charger | None
    until: float


@dataclass(frozen=True, eq=False)
class Pause:
    seconds: float


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class Cruise:
    velocity: tuple[float, ...]  # east, north and perhaps up


@dataclass(frozen=True)
class Climb:
    altitude: float


Order: TypeAlias = Trip | Roam | Recharge | Pause | Message  # these queue up
Command: TypeAlias = Order | Stop | Cruise | Climb | Packet


class CheckedRobot(Robot):
    """A mistake is raised in the algorithm's own process, wherever its orders are carried out."""

    _has_chargers: bool

    def go_to(self, place: Place, *, speed: float | None = None) -> None:
        self.follow([place], speed=speed)

    def follow(self, route: Iterable[Place], *, speed: float | None = None, repeat: bool = False) -> None:
        places = list(route)
        if not places:
            raise ValueError("a route needs at least one place")
        site = places[-1] if isinstance(places[-1], Site) else None
        self._send(Trip(tuple(map(as_point, places)), self._allowed(speed), site, repeat=bool(repeat)))

    def visit(self, site: Site, *, speed: float | None = None) -> None:
        if not isinstance(site, Site):
            raise TypeError(f"visit() takes one site, such as self.sites[0], not {site!r}")
        self._send(Trip((site.position,), self._allowed(speed), site, has_task=True))

    def roam(
        self, region: Shape, *, speed: float | None = None, slowest: float | None = None, pause: float = 0
    ) -> None:
        self._send(self._roaming(region, speed, slowest, pause, end_to_end=False))

    def patrol(
        self, region: Shape, *, speed: float | None = None, slowest: float | None = None, pause: float = 0
    ) -> None:
        self._send(self._roaming(region, speed, slowest, pause, end_to_end=True))

    def charge(self, charger: Charger | None = None, *, until: float | None = None) -> None:
        if not isinstance(charger, Charger | None):
            raise TypeError(f"charge() takes a charger, such as self.chargers[0], not {charger!r}")
        if not self._has_chargers or self.capacity == math.inf:
            raise ValueError(f"{self.name} cannot charge: that needs a battery, and a charger in this design")
        self._send(Recharge(charger, self.capacity if until is None else as_amount(until, "the energy level")))

    def wait(self, seconds: float) -> None:
        self._send(Pause(as_amount(seconds, "the time to wait")))

    def report(self, topic: str, data: Any = None) -> None:
        self._send(Message(sender=self, topic=topic, data=data))

    def set_velocity(self, velocity: Sequence[float]) -> None:
        self._send(Cruise(as_velocity(velocity)))

    def set_altitude(self, altitude: float) -> None:
        if not self.top_climb:
            raise ValueError(f"{self.name} cannot fly. Give its drive a climb in the model: climb 1 m/s")
        if (altitude := as_amount(altitude, "the altitude")) > limits.COORDINATE_METRES:
            raise ValueError(f"{altitude:g} m is not an altitude within {limits.COORDINATE_METRES:,.0f} m")
        self._send(Climb(altitude))

    def tell(self, topic: str, data: Any = None) -> None:
        self._send(Packet(sender=None, topic=topic, data=plain_copy(data)))

    def stop(self) -> None:
        self._send(Stop())

    def alert_below(self, energy: float) -> None:
        self._add_alert(as_amount(energy, "the energy level"))

    def _roaming(
        self, region: Shape, speed: float | None, slowest: float | None, pause: float, *, end_to_end: bool
    ) -> Roam:
        if not isinstance(region, Shape) or not region.area > 0:
            raise TypeError(f"this takes a region's shape, such as self.regions['yard'], not {region!r}")
        if not self.top_speed:
            raise ValueError(f"{self.name} cannot move: it has no drive, or its top speed is 0")
        fastest = self._allowed(speed)
        slowest = fastest if slowest is None else min(self._allowed(slowest), fastest)
        return Roam(region, fastest, slowest, as_amount(pause, "the pause"), end_to_end)

    def _allowed(self, speed: float | None) -> float:
        return self.top_speed if speed is None else min(as_amount(speed, "the speed", positive=True), self.top_speed)

    @abstractmethod
    def _send(self, order: Command) -> None: ...

    @abstractmethod
    def _add_alert(self, energy: float) -> None: ...
