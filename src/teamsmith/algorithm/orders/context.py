"""What an order can see and do while it is under way. Whatever takes time is a step: plain data, which it yields."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple, Protocol, TypeAlias

from teamsmith.algorithm.arguments import as_amount, as_point, as_speed, site_at
from teamsmith.algorithm.declared import Place
from teamsmith.algorithm.events import Blocked, Event, Message
from teamsmith.algorithm.goal import Goal
from teamsmith.algorithm.orders.spares import Spares
from teamsmith.algorithm.robot import Robot
from teamsmith.model import hardware
from teamsmith.model.geometry import Point
from teamsmith.model.jobs import Ticket
from teamsmith.model.scenario import Scenario
from teamsmith.model.world import Charger, Site


class Drive(NamedTuple):
    route: Sequence[Point]
    speed: float | None
    site: Site | None = None  # at its end
    brakes: bool = True
    early: float = 0.0  # it ends this far before its last place
    insists: bool = False  # a crowd round that place does not end it, but only a robot that is on it
    keeps_to_path: bool = False  # in managed traffic, even if it has only one place


class Wait(NamedTuple):
    seconds: float
    as_long_as: Callable[[], object] | None = None  # asked again after each failure of a part
    is_estimate: bool = False  # it ends early when anything fails or recovers, so that it can be worked out anew
    is_queueing: bool = False  # for a place that is taken, and not at work


class WaitForGoals(NamedTuple):
    """Until any goal changes its state."""


class Acquire(NamedTuple):
    resource: str
    capacity: int | None
    place: Point | None = None  # that it keeps clear of while it waits
    distance: float = 0.0  # by this much


NO_HEADWAY = "it cannot make headway against the wind or current"
OFF_THE_LANES = "the lanes leave no way there"
WALLED_IN, CROWDED = "walls leave no way there", "something was in the way for too long"
SAME_INSTANT = Wait(0.0)  # after all that is already due, such as hearing of its arrival
Step: TypeAlias = Drive | Wait | WaitForGoals | Acquire
Steps: TypeAlias = Iterator[Step]


class BlockedError(Exception):
    """Raised at a drive that the robot gives up, with the reason. If the order lets it pass, `on_blocked` is called."""

    def __init__(self, reason: str = "", drive: Drive | None = None, left: int = 0) -> None:
        super().__init__(reason)
        self.drive, self.left = drive, left  # it ends at the place that was given up; so many came after that


class Interrupt(Exception):  # noqa: N818
    """Raised at a wait when the robot is put out of action. If the order lets it pass, it later begins afresh."""


class Task(NamedTuple):
    goal: Goal | None
    seconds: float
    energy: float
    is_possible: Callable[[], object] | None


class Jobs(Protocol):
    """Where each job of a run is. Robots go by name."""

    def ticket(self, job: str) -> Ticket: ...

    def work_on(self, robot: str, ticket: Ticket | None) -> None:
        """From now on its time counts as used by that job's goal, or by none."""

    def refusal(self, robot: str, ticket: Ticket) -> str:
        """Why it cannot load that now, if it cannot."""

    def is_equipped(self, robot: str, ticket: Ticket) -> bool: ...

    def loading(self, robot: str, ticket: Ticket) -> AbstractContextManager[None]:
        """Meanwhile no other robot can load it. It is on board afterwards, unless this is broken off."""

    def take_back(self, ticket: Ticket) -> None:
        """If it was stranded, its carrier goes on with it."""

    def finish(self, ticket: Ticket) -> None: ...


class Toolkit(Protocol):
    """A robot's tools and tanks."""

    def switch(self, tool: str, is_on: bool) -> None: ...
    def switch_all_off(self) -> None: ...
    def fill(self, tank: str, rate: float) -> None: ...


class OrderContext(ABC):
    robot: Robot
    jobs: Jobs
    tools: Toolkit
    spec: hardware.Robot
    scenario: Scenario
    _unyielded: Step | None = None

    def drive(self, *places: Place, speed: float | None = None) -> Step:
        """Yield it to drive through these places. A failure only holds it up."""
        if not places:
            raise ValueError("a route needs at least one place")
        return self._made(Drive(tuple(map(as_point, places)), as_speed(speed), site_at(places[-1])))

    def wait(self, seconds: float) -> Step:
        """Yield it to stand still."""
        return self._made(Wait(as_amount(seconds, "the time to wait")))

    def acquire(self, resource: str, capacity: int | None = None) -> Step:
        """Yield it to queue for one of a resource's places, and to hold that until `release` or the order's end."""
        if not isinstance(resource, str):
            raise TypeError(f"a resource goes by its name, which is text, not {resource!r}")
        if capacity is not None and as_amount(capacity, "the capacity", positive=True) % 1:
            raise ValueError(f"the capacity must be a whole number, not {capacity!r}")
        return self._made(Acquire(resource, capacity and int(capacity)))

    def report(self, topic: str, data: Any = None) -> None:
        if self.robot.working:
            self.announce(Message(self.robot, topic, data))

    def give_up(self, blocked: BlockedError) -> None:
        drive = blocked.drive or Drive([self.robot.position], None)  # the order may have raised the error itself
        end, site, reason = drive.route[-1], drive.site, str(blocked)
        self.log("blocked", f"gave up on {site.name if site else f'({end.x:.4g}, {end.y:.4g}) m'}: {reason}")
        self.announce(Blocked(robot=self.robot, position=end, site=site, reason=reason))

    def expect_yield_of(self, step: object) -> None:
        """A step that is made and then forgotten would do nothing, without a word."""
        forgotten, self._unyielded = self._unyielded, None
        if forgotten is not None and forgotten is not step:
            raise TypeError(
                f"context.{type(forgotten).__name__.lower()}(...) does nothing unless it is yielded at once"
            )

    def _made(self, step: Step) -> Step:
        self.expect_yield_of(None)
        self._unyielded = step
        return step

    @property
    @abstractmethod
    def time(self) -> float: ...

    @property
    @abstractmethod
    def capacity(self) -> float:
        """Of those of its batteries that work."""

    @property
    @abstractmethod
    def odometer(self) -> float: ...

    @property
    @abstractmethod
    def is_kept_off(self) -> tuple[bool, bool]:
        """Whether others have kept it off the goal of its last drive, and whether it is beside one that is on it."""

    @property
    @abstractmethod
    def is_managed(self) -> bool:
        """Whether a traffic manager plans its trips."""

    @abstractmethod
    def keep(self, site: Site) -> None:
        """What it has acquired stays its own after the order, until it is idle or leaves this site."""

    @abstractmethod
    def expect(self, resource: str, capacity: int) -> int:
        """It is on its way to acquire that. Returns how many are, or are there."""

    @abstractmethod
    def bays(self, place: Point, capacity: int) -> tuple[int, float]:
        """How many there is room for, up to the capacity, and how far from the place their queue begins."""

    @abstractmethod
    def take_bay(self, place: Point, capacity: int) -> Point: ...

    @abstractmethod
    def make_way(self, place: Point, rings: int) -> bool:
        """Robots that are that many deep around the place move off, if they are idle. Returns whether any does."""

    @abstractmethod
    def first_reachable(self, first: Point, last: Point) -> Point | None:
        """Of the points on the line between the two."""

    @abstractmethod
    def land(self) -> None:
        """A flyer comes down, and stays there until the order ends or is interrupted."""

    @abstractmethod
    def hold(self, altitude: float) -> None:
        """A flyer climbs or sinks to it, and stays there."""

    @abstractmethod
    def spares(self, charger: Charger) -> Spares: ...

    @abstractmethod
    def set_energy(self, energy: float) -> None:
        """It has another battery."""

    @abstractmethod
    def release(self, resource: str) -> None: ...

    @abstractmethod
    def announce(self, event: Event) -> None:
        """It is told once the order has got to its next step, or has left the queue."""

    @abstractmethod
    def log(self, event: str, detail: str = "") -> None: ...

    @abstractmethod
    def spend(self, energy: float) -> None:
        """If it has less, it loses that and `Interrupt` is raised."""

    @abstractmethod
    def supply(self, power: float) -> float:
        """Charge at this rate until the order ends or is interrupted. Returns what is left of it for the batteries."""

    @abstractmethod
    def stay_plugged_in(self, charger: Charger) -> None:
        """The charger gives it what it draws, until it moves."""

    @abstractmethod
    def count(self, result: str) -> None:
        """Add one to a result that formulas can read of the robot."""

    @abstractmethod
    def random(self, purpose: str) -> random.Random:
        """Chance that follows the run's seed, and is this robot's own."""

    @abstractmethod
    def task_at(self, site: Site) -> Task | None:
        """None while the only goals that could have one have not started."""


def despite_failures(steps: Callable[[], Iterable[Step]]) -> Steps:
    """After an `Interrupt` only these steps begin again, and not the whole order."""
    while True:
        with suppress(Interrupt):
            yield from steps()
            return
