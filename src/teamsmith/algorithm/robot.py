"""A robot as algorithms see and command it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from teamsmith.algorithm.arguments import as_point, as_speed
from teamsmith.algorithm.declared import Declared, Place
from teamsmith.model import hardware
from teamsmith.model.design import kind_of
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.jobs import Job
from teamsmith.model.world import Charger, Site, Supply
from teamsmith.navigation.timing import TripEstimate

ORDERS: dict[str, Any] = {}  # the classes, by kind


class Robot(ABC):
    """A robot, as an algorithm sees and commands it.

    Its orders queue up and are carried out one after another. A trip takes a `speed`, up to the robot's top speed.
    """

    _has_chargers: bool
    _supplied: set[str]  # the tanks that a supply fills

    def __init__(self, spec: hardware.Robot) -> None:
        self.name: str = spec.name
        self.kind: str = kind_of(spec.name)
        """The name that it shares with its copies, such as `scout` for `scout[3]`."""
        self.home: Point = spec.home
        """Where it starts."""
        self.region: str = spec.region
        """The name of the region in which it starts."""
        self.radius: float = spec.radius
        self.top_speed: float = spec.drive.speed if spec.drive else 0.0
        self.top_climb: float = spec.drive.climb if spec.drive else 0.0
        self.capacity: float = spec.capacity
        """The energy that its batteries hold when they are full."""
        self.idle_power: float = spec.idle_power
        self.travel_energy: float = spec.travel_energy
        """The energy that it uses for each metre."""
        self.hover_power: float = spec.hover_power
        self.flow: Point = spec.flow.velocity if spec.flow else Point(0.0, 0.0)
        """The steady wind or current in which it moves, as (east, north)."""
        self.max_jobs: int = spec.max_jobs
        self.max_load: float = math.inf if spec.max_load is None else spec.max_load
        self.drive: hardware.Drive | None = spec.drive
        self.power: hardware.Power = spec.power
        self.sensors: Sequence[hardware.Sensor] = spec.sensors
        self.actuators: Sequence[hardware.Actuator] = spec.actuators
        self.tanks: Mapping[str, hardware.Tank] = {tank.name: tank for tank in spec.tanks}
        """Its tanks by name, each with its `capacity`."""
        self.parts: Sequence[str] = tuple(part.name for part in spec.parts)
        """The names of all its parts."""
        self.properties: Mapping[str, Any] = dict(spec.properties)
        """The values that `property` statements give it and its parts."""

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
        """The way that it faces, in radians anticlockwise from east."""

    @property
    @abstractmethod
    def energy(self) -> float:
        """What is left in its batteries. It is infinite if the robot has none in any design."""

    @property
    @abstractmethod
    def levels(self) -> Mapping[str, float]:
        """What is left in each of its tanks: cubic metres, or kilograms if that is measured by mass."""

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

    @property
    @abstractmethod
    def carried(self) -> list[Job]:
        """The jobs that it has loaded, in that order."""

    def go_to(self, place: Place, *, speed: float | None = None) -> None:
        """Drive to a site or an (x, y) point by the shortest way around walls, as far as the traffic allows."""
        self.give(ORDERS["go_to"](place, speed))

    def follow(self, route: Iterable[Place], *, speed: float | None = None, repeat: bool = False) -> None:
        """Drive through these places, and keep to that path.

        Each place that it cannot reach gets an `on_blocked`. The rest is still driven, with the open parts of the legs
        to and from that place. With `repeat`, it arrives after each lap and starts again, unless it is already at all
        of the places.
        """
        self.give(ORDERS["follow"](route, speed, repeat))

    def visit(self, site: Site, *, speed: float | None = None) -> None:
        """Drive to a site, wait for its turn there, and do a goal's task.

        It waits if that goal has not started. Of several goals, the one that is due first gets the task.
        """
        self.give(ORDERS["visit"](site, speed))

    def load_job(self, job: Job, *, speed: float | None = None) -> None:
        """Drive to the job's pickup, wait for its turn there, and load the job."""
        self.give(ORDERS["load_job"](job, speed))

    def unload_job(self, job: Job, *, speed: float | None = None) -> None:
        """Drive to the job's dropoff, wait for its turn there, and unload the job."""
        self.give(ORDERS["unload_job"](job, speed))

    def roam(
        self, region: Shape, *, speed: float | None = None, slowest: float | None = None, pause: float = 0
    ) -> None:
        """Drive to one random point of the region after another, without end and without events.

        The speed of each leg is drawn between `slowest` and `speed`, and it stands for `pause` seconds after each.
        """
        self.give(ORDERS["roam"](region, speed, slowest, pause))

    def patrol(
        self, region: Shape, *, speed: float | None = None, slowest: float | None = None, pause: float = 0
    ) -> None:
        """Like `roam`, but from end to end of the region, along its longest side."""
        self.give(ORDERS["patrol"](region, speed, slowest, pause))

    def charge(self, charger: Charger | None = None, *, until: float | None = None) -> None:
        """Drive to a charger, wait for its turn there, and charge up to the energy `until` or until it is full.

        By default it takes the charger that is nearest by then. That goes by travel time if there are levels, keep-out
        zones, a wind or a current, and otherwise by the straight line. A flyer lands on the charger. A robot that stays
        on it afterwards keeps its energy.
        """
        self.give(ORDERS["charge"](charger, until))

    def refill(self, supply: Supply | None = None) -> None:
        """Drive to a supply, by default the nearest for its emptiest tank, and fill that tank up."""
        self.give(ORDERS["refill"](supply))

    def switch(self, tool: str, on: bool = True) -> None:
        """Switch a tool on or off, once the earlier orders are done. `charge`, `refill` and `stop` switch all off."""
        self.give(ORDERS["switch"](tool, on))

    def work(
        self, tool: str, route: Iterable[Place], *, transit: Iterable[int] = (), speed: float | None = None
    ) -> None:
        """Drive through these places with a tool on.

        The tool is off on the way to the first place, on the way to those whose numbers from 0 are in `transit`, and
        afterwards. A place that it cannot reach ends the order.
        """
        self.give(ORDERS["work"](tool, route, transit, speed))

    def climb_to(self, altitude: float) -> None:
        """Climb or sink to this height before the next order begins. So it takes off, and with 0 it lands."""
        self.give(ORDERS["climb_to"](altitude))

    def wait(self, seconds: float) -> None:
        """Stand still."""
        self.give(ORDERS["wait"](seconds))

    def report(self, topic: str, data: Any = None) -> None:
        """Send a message to the algorithm, once the orders before this one are done."""
        self.give(ORDERS["report"](topic, data))

    def set_velocity(self, velocity: Sequence[float]) -> None:
        """Forget all orders, and keep to (east, north) or (east, north, up) until the next order.

        It goes no faster than its top speed. It dodges nothing, and slides along whatever it meets.
        """
        self.give(ORDERS["set_velocity"](velocity))

    def set_altitude(self, altitude: float) -> None:
        """Start at once to climb or sink to this height and hold it, while the other orders go on."""
        self.give(ORDERS["set_altitude"](altitude))

    def tell(self, topic: str, data: Any = None) -> None:
        """Send a packet to the code on board, ahead of any orders."""
        self.give(ORDERS["tell"](topic, data))

    def stop(self) -> None:
        """Forget all orders at once, switch its tools off, and brake. A task that is under way is lost."""
        self.give(ORDERS["stop"]())

    def alert_below(self, energy: float) -> None:
        """Call `on_energy` once, when its energy falls below this level."""
        self.give(ORDERS["alert_below"](energy))

    def give(self, order: "Sendable") -> None:
        """Give it an `Order` of your own. A mistake is raised here, in whichever process the order is carried out."""
        if not isinstance(order, Sendable):
            raise TypeError(f"give() takes an instance of a class that extends teamsmith.extend.Order, not {order!r}")
        order.check(self)
        self._send(order.as_sent_to(self))

    def estimate_trip(self, place: Place, *, start: Place | None = None, speed: float | None = None) -> TripEstimate:
        """Tell how far and how long the trip to a place is, from `start` or from where the robot is.

        The time counts turns, acceleration, speed limits, doors, lifts and a steady wind or current. It does not count
        other robots, faults, `speed_noise` or `steering_lag`. A robot that turns in arcs drives a little further than
        its route.
        """
        speed = min(as_speed(speed) or self.top_speed, self.top_speed)
        return self._estimate(as_point(place), None if start is None else as_point(start), speed)

    def go_home(self, *, speed: float | None = None) -> None:
        """Drive to where it started."""
        self.go_to(self.home, speed=speed)

    def distance_to(self, place: Place) -> float:
        """The distance to a place in a straight line."""
        return self.position.distance_to(place.position if isinstance(place, Site) else place)

    @abstractmethod
    def _send(self, order: Any) -> None: ...

    @abstractmethod
    def _estimate(self, goal: Point, start: Point | None, speed: float) -> TripEstimate: ...


class Sendable(Declared):
    """The side of an `Order` that a robot needs. Its behaviour needs robots and events, so it comes after them."""

    def check(self, robot: Robot) -> None:
        """Raise an error if this robot cannot be given it."""

    def as_sent_to(self, robot: Robot) -> "Sendable":
        return self
