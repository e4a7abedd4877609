"""What every simulator provides, and what the explorer needs of them.

Frames: SI units, x east, y north, z up from the ground, heading anticlockwise from east.
Clock: time moves in whole steps. A command takes effect in the step that follows it.
Order: within a step, signals come in the order in which the scenario lists the robots.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple, Protocol

from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Footprint
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats, Numbers, Track
from teamsmith.programs.status import Status


class SignalKind(IntEnum):
    ARRIVED = 0
    NO_ROUTE = 1
    STUCK = 2
    ENERGY_LOW = 3
    ENERGY_GONE = 4
    ENTERED = 5
    LEFT = 6
    TRACK_FULL = 7
    NEWS = 8


class Signal(NamedTuple):
    kind: int
    robot: int
    watch: int  # for ENTERED and LEFT


class Watch(NamedTuple):
    """Asks for signals when a point enters or leaves a footprint around a robot."""

    robot: int
    point: Point
    footprint: Footprint


class News(NamedTuple):
    """A generic variable has a new value in an outside simulator."""

    variable: str
    robot: int | None
    value: Any


class RobotState(NamedTuple):
    x: float
    y: float
    heading: float
    speed: float
    energy: float
    z: float
    energy_used: float
    distance: float
    along_x: float  # the way that it moves, which is not its heading if it is holonomic
    along_y: float


class Carried(NamedTuple):
    sent: Floats  # the packets that have gone on the air
    receptions: Floats  # [(packet's number, receiver, time, size)], those of one packet together
    finished: Floats  # the numbers of the packets of which nothing more will be heard


class Air(Protocol):
    """Carries packets between radios. A packet is a row: (number, sender, receiver or -1, size, time when ready)."""

    takes_time: Sequence[bool]  # by sender
    contends: Sequence[bool]  # by sender: its packets can collide, so it matters when in a step they start
    used_seed: bool

    def carry(self, packets: Floats, ranges: Floats, until: float | None) -> Carried:
        """Add these to what is waiting, and go on to that time. Without one, the packets take no time.

        A range is negative for a radio that is out of action.
        """


class Physics(Protocol):
    """One running world. Robots are numbered as in the scenario."""

    has_outside_air: bool  # another program carries its packets, so no radio traffic may go round `open_air`
    is_paced: bool  # to the wall clock

    def advance(self, until_step: int) -> tuple[int, list[Signal]]:
        """Run towards that step, and no further than the first that has signals. Returns the step reached."""

    def state(self, robot: int) -> RobotState: ...

    def poses(self) -> Floats:
        """[robot, (x, y, heading)], good until the next `advance`."""

    def points(self) -> Floats:
        """[robot, (x, y, z)], in a new array."""

    def watch(self, watches: Sequence[Watch]) -> None:
        """Add watches. They are numbered from 0 in the order added."""

    def keep_track(self) -> None:
        """Record from now on. After TRACK_FULL, the track must be taken before the next `advance`."""

    def take_track(self) -> Track:
        """All since it was last taken."""

    def drive(self, robot: int, route: Sequence[Point], speed: float, *, brakes: bool) -> None:
        """Follow the route around robots and walls. It ends in ARRIVED, NO_ROUTE or STUCK."""

    def set_velocities(self, robots: Numbers, velocities: Floats) -> None:
        """Each keeps to its (east, north), which is within its top speed, until it is halted or given a route.

        With a third column, for up, it forgets the altitude that it was to hold.
        """

    def set_altitude(self, robot: int, altitude: float | None) -> None:
        """A flyer climbs or sinks to it, whatever else it does. With None it holds none."""

    def let_fall(self, robot: int) -> None:
        """A flyer sinks to the ground without using energy, until it is given an altitude or None."""

    def set_climb(self, robot: int, speed: float) -> None:
        """A flyer's top speed up and down, which is above 0 and at most its drive's."""

    def waypoints_left(self, robot: int) -> int:
        """Of the trip under way, with the one that it is heading for."""

    def set_speed(self, robot: int, speed: float) -> None:
        """For the rest of the trip under way."""

    def set_supply(self, robot: int, power: float) -> None:
        """Charge its batteries at this rate, as far as they hold."""

    def used_seed(self) -> bool:
        """Whether another seed, or another try, might have moved the robots differently."""

    def halt(self, robot: int) -> None: ...

    def spend(self, robot: int, energy: float) -> None: ...

    def set_alarm(self, robot: int, energy: float) -> None:
        """Signal ENERGY_LOW once, when the energy is below this."""

    def open_air(self) -> Air:
        """Called once at most."""

    def publish(self, variable: str, robot: int | None, value: Any) -> None:
        """The algorithm has set a generic variable that has a `topic`."""

    def take_news(self) -> list[News]:
        """After the signal NEWS."""

    def close(self) -> None:
        """Stop the robots, and end whatever was started. It is called however the run ends."""


class Simulator(Protocol):
    """Registered under the entry point group `teamsmith.simulators`, and made from its `Options`. It can be pickled."""

    name: str
    Options: ClassVar[type[Frozen]]
    most_workers: int | None  # runs that can go on at a time, if not one for each core

    @property
    def version(self) -> str:
        """Runs on another are not reused. Raises `InputError` if the simulator is missing."""

    @property
    def settings(self) -> Any:
        """What else its results depend on, as JSON."""

    def status(self) -> Status: ...

    def usual_timeout(self, duration: float, robots: int) -> float:
        """The wall time after which a run of this many simulated seconds and robots has surely gone wrong."""

    def warm_up(self, notify: Callable[[str], None]) -> None:
        """Do the slow set-up that all runs share, and tell the user if it takes long."""

    def open(self, scenario: Scenario, seed: int) -> Physics:
        """Raises `RefusedError`, naming the element, for a scenario that it cannot honour."""
