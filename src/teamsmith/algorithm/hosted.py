"""What the classes that users extend have in common, wherever their code runs."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from teamsmith.algorithm import events
from teamsmith.model.geometry import Shape
from teamsmith.model.world import Charger, Site, Supply

if TYPE_CHECKING:
    from numpy.random import Generator


class Context(Protocol):
    """What the runtime does for such code."""

    @property
    def time(self) -> float: ...


class TimerContext(Context, Protocol):
    def set_timer(self, name: str, delay: float, repeat: bool, data: Any) -> None: ...
    def cancel_timer(self, name: str) -> None: ...


class Hosted:
    """Settings written in the model arrive as attributes. All attributes are there from `__init__` on."""

    regions: Mapping[str, Shape]
    """The world's regions, by name."""
    parameters: Mapping[str, Any]
    """The design's parameter values, by name. A condition is known only if the model passes it as a setting."""
    duration: float
    """The length of the mission, in simulated seconds."""
    rng: "Generator"
    """A NumPy generator that follows the run's seed."""
    _teamsmith_context: Context

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return self._teamsmith_context.time

    def on_start(self) -> None:
        """The mission begins."""


class Hooked(Hosted):
    """It has timers, and hears what happens to the robots that it commands. Hooks take no simulated time."""

    sites: Sequence[Site]
    """The sites of this design, in the order in which the model has them."""
    chargers: Sequence[Charger]
    supplies: Sequence[Supply]
    _teamsmith_context: TimerContext

    def set_timer(self, name: str, delay: float, *, repeat: bool = False, data: Any = None) -> None:
        """Call `on_timer` after `delay` seconds. This replaces a timer of the same name."""
        self._teamsmith_context.set_timer(name, delay, repeat, data)

    def cancel_timer(self, name: str) -> None:
        """Stop the timer of that name."""
        self._teamsmith_context.cancel_timer(name)

    def on_arrival(self, event: events.Arrival) -> None:
        """A robot has reached the end of a `go_to`, `follow`, `visit` or `go_home`."""

    def on_blocked(self, event: events.Blocked) -> None:
        """A robot has given up a trip, and goes on to its next order."""

    def on_task_done(self, event: events.TaskDone) -> None:
        """A robot has finished its task at a site."""

    def on_job_loaded(self, event: events.JobLoaded) -> None:
        """A robot has loaded a job."""

    def on_job_done(self, event: events.JobDone) -> None:
        """A robot has unloaded a job."""

    def on_energy(self, event: events.EnergyLevel) -> None:
        """A robot's energy has fallen below a level given to `alert_below`, or has run out."""

    def on_charged(self, event: events.Charged) -> None:
        """A robot has finished a `charge`."""

    def on_refilled(self, event: events.Refilled) -> None:
        """A robot has finished a `refill`."""

    def on_tank_empty(self, event: events.TankEmpty) -> None:
        """A tool has used up a tank, and does no work until that is refilled."""

    def on_failure(self, event: events.Failure) -> None:
        """A fault or a breakdown has put a robot, or one of its parts, out of action."""

    def on_recovery(self, event: events.Recovery) -> None:
        """A failure is over."""

    def on_detection(self, event: events.Detection) -> None:
        """A sensor has detected an object."""

    def on_timer(self, event: events.Timer) -> None:
        """A timer is due."""
