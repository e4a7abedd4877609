"""A robot as algorithms see and command it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from teamsmith.algorithm.declared import Declared, Place
from teamsmith.model import hardware
from teamsmith.model.design import kind_of
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.world import Charger, Site
from teamsmith.navigation.timing import TripEstimate


class Robot(ABC):
    """Orders queue up and are carried out one after another. `stop` clears the queue."""

    _has_chargers: bool

    def __init__(self, spec: hardware.Robot) -> None:
        self.name: str = spec.name
        self.kind: str = kind_of(spec.name)
        self.home: Point = spec.home
        self.region: str = spec.region
        self.radius: float = spec.radius
        self.top_speed: float = spec.drive.speed if spec.drive else 0.0
        self.top_climb: float = spec.drive.climb if spec.drive else 0.0
        self.capacity: float = spec.capacity
        self.idle_power: float = spec.idle_power
        self.travel_energy: float = spec.travel_energy
        self.sensors: Sequence[hardware.Sensor] = spec.sensors
        self.actuators: Sequence[hardware.Actuator] = spec.actuators
        self.properties: Mapping[str, Any] = dict(spec.properties)

    def __repr__(self) -> str:
        return f"<robot {self.name}>"

    @property
    @abstractmethod
    def position(self) -> Point: ...

    @property
    @abstractmethod
    def altitude(self) -> float: ...

    @property
    @abstractmethod
    def heading(self) -> float:
        """Radians anticlockwise from east."""

    @property
    @abstractmethod
    def energy(self) -> float:
        """What is left in its batteries. Infinite if it has none."""

    @property
    @abstractmethod
    def working(self) -> bool:
        """False while it cannot take orders, because its battery is empty or it has failed."""

    @property
    @abstractmethod
    def busy(self) -> bool:
        """Whether it has any order left."""

    @property
    @abstractmethod
    def assigned(self) -> list[Site]:
        """The sites that it was told to visit and has not finished, in order."""

    @abstractmethod
    def go_to(self, place: Place, *, speed: float | None = None) -> None:
        """Drive to a site or an (x, y) point by the shortest way around walls."""

    @abstractmethod
    def follow(self, route: Iterable[Place], *, speed: float | None = None, repeat: bool = False) -> None:
        """Drive through these places. With `repeat`, start again each time it arrives at the last."""

    @abstractmethod
    def visit(self, site: Site, *, speed: float | None = None) -> None:
        """Drive to a site and do the task that a goal has there."""

    @abstractmethod
    def roam(
        self, region: Shape, *, speed: float | None = None, slowest: float | None = None, pause: float = 0
    ) -> None:
        """Drive to one random point of the region after another, each time at a speed from `slowest` to `speed`."""

    @abstractmethod
    def patrol(
        self, region: Shape, *, speed: float | None = None, slowest: float | None = None, pause: float = 0
    ) -> None:
        """Like `roam`, but from end to end of the region, along its longest side."""

    @abstractmethod
    def charge(self, charger: Charger | None = None, *, until: float | None = None) -> None:
        """Drive to a charger, by default the nearest by then, and charge up to that energy or until full."""

    @abstractmethod
    def wait(self, seconds: float) -> None:
        """Stand still."""

    @abstractmethod
    def report(self, topic: str, data: Any = None) -> None:
        """Send a message to the algorithm, once the orders before this one are done."""

    @abstractmethod
    def set_velocity(self, velocity: Sequence[float]) -> None:
        """Forget all orders, and keep to (east, north) or (east, north, up) until the next. It dodges nothing."""

    @abstractmethod
    def set_altitude(self, altitude: float) -> None:
        """Start at once to climb or sink to this height and hold it, while the other orders go on."""

    @abstractmethod
    def tell(self, topic: str, data: Any = None) -> None:
        """Send a packet to the code on board, ahead of any orders."""

    @abstractmethod
    def stop(self) -> None:
        """Halt and forget all orders. A task that is under way is lost."""

    @abstractmethod
    def alert_below(self, energy: float) -> None:
        """Call `on_energy` once, when its energy falls below this level."""

    @abstractmethod
    def give(self, order: Declared) -> None:
        """Queue an `Order` of your own."""

    @abstractmethod
    def estimate_trip(self, place: Place, *, start: Place | None = None, speed: float | None = None) -> TripEstimate:
        """The way around walls that `go_to` would take from there or from here, with nobody in it."""

    def go_home(self, *, speed: float | None = None) -> None:
        """Drive to where it started."""
        self.go_to(self.home, speed=speed)

    def distance_to(self, place: Place) -> float:
        """In a straight line."""
        return self.position.distance_to(place.position if isinstance(place, Site) else place)
