"""What an order can see and do while it is under way. Whatever takes time is a step: plain data, which it yields."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from teamsmith.algorithm.arguments import as_amount, as_point, as_speed
from teamsmith.algorithm.declared import Place
from teamsmith.algorithm.events import Event, Message
from teamsmith.algorithm.goal import Goal
from teamsmith.algorithm.robot import Robot
from teamsmith.model import hardware
from teamsmith.model.geometry import Point
from teamsmith.model.scenario import Scenario
from teamsmith.model.world import Site


class Drive(NamedTuple):
    route: Sequence[Point]
    speed: float | None
    site: Site | None = None  # at its end
    brakes: bool = True


class Wait(NamedTuple):
    seconds: float
    as_long_as: Callable[[], object] | None = None  # asked again after each failure of a part


class WaitForGoals(NamedTuple):
    """Until any goal changes its state."""


class Acquire(NamedTuple):
    resource: str
    capacity: int | None


SAME_INSTANT = Wait(0.0)  # after all that is already due, such as hearing of its arrival
Step: TypeAlias = Drive | Wait | WaitForGoals | Acquire
Steps: TypeAlias = Iterator[Step]


class BlockedError(Exception):
    """Raised at a drive that the robot gives up, with the reason. If the order lets it pass, `on_blocked` is called."""


class Interrupt(Exception):  # noqa: N818
    """Raised at a wait when the robot is put out of action. If the order lets it pass, it later begins afresh."""


class Task(NamedTuple):
    goal: Goal | None
    seconds: float
    energy: float
    is_possible: Callable[[], object] | None


class OrderContext(ABC):
    robot: Robot
    spec: hardware.Robot
    scenario: Scenario

    def drive(self, *places: Place, speed: float | None = None) -> Drive:
        """Yield it to drive through these places. A failure only holds it up."""
        if not places:
            raise ValueError("a route needs at least one place")
        return Drive(tuple(map(as_point, places)), as_speed(speed), site_at(places[-1]))

    def wait(self, seconds: float) -> Wait:
        """Yield it to stand still."""
        return Wait(as_amount(seconds, "the time to wait"))

    def acquire(self, resource: str, capacity: int | None = None) -> Acquire:
        """Yield it to queue for one of a resource's places, and to hold that until `release` or the order's end."""
        if capacity is not None and as_amount(capacity, "the capacity", positive=True) % 1:
            raise ValueError(f"the capacity must be a whole number, not {capacity!r}")
        return Acquire(str(resource), capacity and int(capacity))

    def report(self, topic: str, data: Any = None) -> None:
        self.announce(Message(self.robot, topic, data))

    @property
    @abstractmethod
    def time(self) -> float: ...

    @abstractmethod
    def release(self, resource: str) -> None: ...

    @abstractmethod
    def announce(self, event: Event) -> None:
        """It is told once the order has got to its next step, or has left the queue."""

    @abstractmethod
    def log(self, event: str, detail: str = "") -> None: ...

    @abstractmethod
    def spend(self, energy: float) -> None: ...

    @abstractmethod
    def supply(self, power: float) -> float:
        """Charge at this rate until the order ends or is interrupted. Returns what is left of it for the batteries."""

    @abstractmethod
    def count(self, result: str) -> None:
        """Add one to a result that formulas can read of the robot."""

    @abstractmethod
    def random(self, purpose: str) -> random.Random:
        """Chance that follows the run's seed, and is this robot's own."""

    @abstractmethod
    def task_at(self, site: Site) -> Task | None:
        """None while the only goals that could have one have not started."""


def site_at(place: Place) -> Site | None:
    return None if isinstance(place, tuple) or not isinstance(place, Site) else place  # the first test is much quicker
