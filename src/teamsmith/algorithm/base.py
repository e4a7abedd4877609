"""The class that algorithms extend."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from teamsmith.algorithm import events
from teamsmith.algorithm.goal import Goal
from teamsmith.algorithm.robot import Robot
from teamsmith.model.geometry import Shape
from teamsmith.model.world import Charger, Site

if TYPE_CHECKING:
    from numpy.random import Generator


@dataclass(kw_only=True, slots=True)
class Behaviour:
    """Set `active` to switch it. A variable is silent while all the behaviours that use it are off."""

    name: str
    type: str
    variables: tuple[str, ...]
    active: bool


class AlgorithmContext(Protocol):
    """What the runtime does for an algorithm."""

    @property
    def time(self) -> float: ...
    def set_timer(self, name: str, delay: float, repeat: bool, data: Any) -> None: ...
    def cancel_timer(self, name: str) -> None: ...
    def get_variable(self, name: str, robot: Robot | None) -> Any: ...
    def set_variable(self, name: str, value: Any, robot: Robot | None) -> None: ...


class Algorithm:
    """Override the hooks that you need. Settings written in the model arrive as attributes.

    The attributes below are there from `__init__` on. Hooks take no simulated time.
    """

    robots: Sequence[Robot]
    sites: Sequence[Site]
    chargers: Sequence[Charger]
    behaviours: Mapping[str, Behaviour]
    regions: Mapping[str, Shape]
    goals: Mapping[str, Goal]
    parameters: Mapping[str, Any]
    duration: float
    rng: "Generator"
    _teamsmith_host: AlgorithmContext

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return self._teamsmith_host.time

    def set_timer(self, name: str, delay: float, *, repeat: bool = False, data: Any = None) -> None:
        """Call `on_timer` after `delay` seconds. This replaces a timer of the same name."""
        self._teamsmith_host.set_timer(name, delay, repeat, data)

    def cancel_timer(self, name: str) -> None:
        self._teamsmith_host.cancel_timer(name)

    def get_variable(self, name: str, robot: Robot | None = None) -> Any:
        """The value of a variable that the model declares, or None if it has none yet."""
        return self._teamsmith_host.get_variable(name, robot)

    def set_variable(self, name: str, value: Any, robot: Robot | None = None) -> None:
        self._teamsmith_host.set_variable(name, value, robot)

    def on_start(self) -> None:
        """The mission begins."""

    def on_arrival(self, event: events.Arrival) -> None:
        """A robot has reached the end of a `go_to`, `follow`, `visit` or `go_home`."""

    def on_blocked(self, event: events.Blocked) -> None:
        """A robot has given up a trip, and goes on to its next order."""

    def on_task_done(self, event: events.TaskDone) -> None:
        """A robot has finished its task at a site."""

    def on_energy(self, event: events.EnergyLevel) -> None:
        """A robot's energy has fallen below a level given to `alert_below`, or has run out."""

    def on_charged(self, event: events.Charged) -> None:
        """A robot has finished a `charge`."""

    def on_failure(self, event: events.Failure) -> None:
        """A fault has put a robot, or one of its parts, out of action."""

    def on_recovery(self, event: events.Recovery) -> None:
        """A failure is over."""

    def on_detection(self, event: events.Detection) -> None:
        """A sensor has detected an object."""

    def on_message(self, event: events.Message) -> None:
        """A robot has sent a report."""

    def on_timer(self, event: events.Timer) -> None:
        """A timer is due."""

    def on_variable(self, event: events.VariableChange) -> None:
        """A variable marked `to_algorithm` has a new value."""

    def on_goal(self, event: events.GoalChange) -> None:
        """A goal has changed its state."""


def has_own_hook(algorithm: Algorithm, hook: str) -> bool:
    return getattr(getattr(algorithm, hook), "__func__", None) is not getattr(Algorithm, hook)
