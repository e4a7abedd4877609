"""What a simulator provides: it moves the robots, and teamsmith does the rest.

All is in SI units, with x east, y north, z up, and headings anticlockwise from east. Robots go by their number in the
scenario.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from functools import cache
from math import inf
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from teamsmith.model.frozen import Frozen, digest
from teamsmith.model.geometry import Point
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats
from teamsmith.programs.status import Status
from teamsmith.simulators.radio import RadioChannel
from teamsmith.support.errors import InputError


class Pose(NamedTuple):
    x: float
    y: float
    heading: float
    speed: float
    z: float = 0.0


class Twist(NamedTuple):
    """Velocities in the robot's own frame."""

    ahead: float
    turn: float
    left: float
    up: float


class Route(NamedTuple):
    number: int  # a route that comes again with the same one has only a new speed
    points: Sequence[Point]
    speed: float
    is_next_lap: bool = False  # it goes on from its own last point
    is_velocity: bool = False  # it stands for a velocity command, so its one point is never reached


class Move(NamedTuple):
    start: float
    until: float
    twists: Sequence[Twist]  # for each robot that the driver moves, unless it navigates
    poses: Sequence[Pose]  # of all robots, at the start


class Feedback(NamedTuple):
    poses: Sequence[Sequence[float]]  # a Pose for each robot that the driver moves
    arrived: Collection[int] = ()  # the numbers of routes that have been driven to their ends
    passed: Collection[tuple[int, int]] = ()  # the number of a route, and how many of its points lie behind
    news: Sequence[tuple[str, int | None, Any]] = ()  # a variable, its robot if it has one, and its new value
    given_up: Collection[int] = ()  # the numbers of routes that it has abandoned


class Driver(ABC):
    """One run in a simulator. It starts nothing before `start`."""

    title = "The simulator"  # in messages
    flies = holonomic = False  # it honours a twist's `up`, and a ground robot's `left`
    repeatable = False  # the same orders always give the same motion, whatever the seed
    response = 0.0  # the least time in which steering may make good an error; a slow link needs more
    grip = inf  # the most acceleration that wheels can take
    has_velocity_lag = False  # of its own, so teamsmith adds none
    is_paced = False  # to the wall clock
    virtual: Collection[int] = ()  # the robots that it leaves to teamsmith

    def start(self) -> None:  # noqa: B027
        """Put the robots in their places."""

    @abstractmethod
    def step(self, move: Move) -> Feedback:
        """Simulate from `move.start` to `move.until`."""

    def set_route(self, robot: int, route: Route | None) -> None:
        """Follow this route instead of any other, or halt. A driver with this method navigates, and gets no twists."""
        raise NotImplementedError

    def publish(self, variable: str, robot: int | None, value: Any) -> None:
        """A variable that has a `topic` has been set. A driver without this method is refused such variables."""
        raise NotImplementedError

    def close(self) -> None:  # noqa: B027
        """Stop the robots, and end whatever was started. It is called however the run ends."""

    def has(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Driver, method)


class SimulatorOptions(Frozen):
    """Extend it with typed fields that have defaults. Users set them with `--option`."""


class Simulator(ABC):
    """Registered under the entry point group `teamsmith.simulators`. It can be pickled."""

    name: str  # that of its entry point
    Options: ClassVar[type[SimulatorOptions]] = SimulatorOptions
    most_workers: int | None = None  # runs that can go on at a time, if not one for each core
    has_driver, has_radio = True, False  # whatever it lacks is teamsmith's own

    def __init__(self, options: Any) -> None:
        self.options = options

    @abstractmethod
    def open(self, scenario: Scenario, seed: int) -> Driver | None:
        """Raises `RefusedError`, naming the element, for what it cannot honour."""

    def open_radio(self, scenario: Scenario, seed: int, points: Callable[[], Floats]) -> RadioChannel:
        """For the run's first packet, if it `has_radio`."""
        raise NotImplementedError

    def status(self) -> Status:
        """Whether it can be used here, and its version. By default, any edit to its file makes a new version."""
        return Status(self.name, True, f"source {_hash_of_source(type(self))}")

    @property
    def version(self) -> str:
        """Runs on another are not reused."""
        if not (status := self.status()).usable:
            raise InputError(f"the simulator '{self.name}' cannot be used: {status.detail}. {status.advice}".strip())
        return status.detail

    @property
    def settings(self) -> Any:
        """What else its results depend on, as JSON."""
        return self.options.model_dump(mode="json")

    def usual_timeout(self, duration: float, robots: int) -> float:
        """The wall time after which a run of this many simulated seconds and robots has surely gone wrong."""
        return 120.0 + 3 * duration

    def check_reach(self) -> None:  # noqa: B027
        """Refuse to run here at all, before any study is changed."""

    def remark(self) -> str:
        """What users should know before its first run."""
        return ""


@cache  # or a later edit would give a new version to the code that was imported before it
def _hash_of_source(kind: type) -> str:
    return digest(Path(inspect.getfile(kind)).read_bytes().hex())[:8]
