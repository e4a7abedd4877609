"""The class that algorithms extend."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from teamsmith.algorithm import events
from teamsmith.algorithm.goal import Goal
from teamsmith.algorithm.hosted import Hooked, TimerContext
from teamsmith.algorithm.robot import Robot


@dataclass(kw_only=True, slots=True)
class Behaviour:
    """Set `active` to switch it. A variable is silent while all the behaviours that use it are off."""

    name: str
    type: str
    variables: tuple[str, ...]
    active: bool


class AlgorithmContext(TimerContext, Protocol):
    def get_variable(self, name: str, robot: Robot | None) -> Any: ...
    def set_variable(self, name: str, value: Any, robot: Robot | None) -> None: ...


class Algorithm(Hooked):
    """The class that a central algorithm extends. It commands the whole team. Override the hooks that you need."""

    robots: Sequence[Robot]
    """The robots of this design, in the order in which the model has them."""
    behaviours: Mapping[str, Behaviour]
    """The model's behaviours, by name."""
    goals: Mapping[str, Goal]
    """The mission's goals, by name."""
    _teamsmith_context: AlgorithmContext

    def get_variable(self, name: str, robot: Robot | None = None) -> Any:
        """The value of a variable that the model declares, or None if it has none yet."""
        return self._teamsmith_context.get_variable(name, robot)

    def set_variable(self, name: str, value: Any, robot: Robot | None = None) -> None:
        """Set a variable that the model declares. One that is `per_robot` needs the robot."""
        self._teamsmith_context.set_variable(name, value, robot)

    def on_job(self, event: events.NewJob) -> None:
        """A `deliver` goal has released a job."""

    def on_message(self, event: events.Message) -> None:
        """A robot has sent a report."""

    def on_variable(self, event: events.VariableChange) -> None:
        """A variable marked `to_algorithm` has a new value."""

    def on_goal(self, event: events.GoalChange) -> None:
        """A goal has changed its state."""


def has_own_hook(algorithm: Algorithm, hook: str) -> bool:
    return getattr(getattr(algorithm, hook), "__func__", None) is not getattr(Algorithm, hook)
