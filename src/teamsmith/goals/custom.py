"""Goal actions that users write."""

from collections.abc import Sequence
from typing import Any

from pydantic import ConfigDict

from teamsmith.algorithm import Robot, events
from teamsmith.algorithm.settings import with_settings
from teamsmith.goals.monitor import COMMON_RESULTS, GoalContext, Monitor
from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.scenario import Goal
from teamsmith.model.track import Paths, Track
from teamsmith.model.world import HiddenObject, Site


class GoalAction:
    """Override the hooks that you need. They are called from the goal's start to its deadline, for its participants.

    Settings and results written in the model arrive as attributes. Faults in messages never touch what it is told.
    """

    robots: Sequence[Robot]
    sites: Sequence[Site]
    objects: Sequence[HiddenObject]
    regions: Sequence[Shape]
    _teamsmith_monitor: Monitor

    @property
    def time(self) -> float:
        return self._teamsmith_monitor.context.time

    def complete(self, detail: str = "", *, time: float | None = None) -> None:
        """The first of `complete` and `violate` settles the goal. With neither, it is missed."""
        self._teamsmith_monitor.change("completed", str(detail), None if time is None else float(time))

    def violate(self, detail: str = "", *, time: float | None = None) -> None:
        self._teamsmith_monitor.change("violated", str(detail), None if time is None else float(time))

    def single_out(self, robot: Robot, place: Sequence[float] | None = None) -> None:
        """Add to what later goals get from `GOAL.robots` and `around(GOAL, ...)`."""
        self._teamsmith_monitor.single_out(robot.name, robot.position if place is None else Point(*place))

    def on_start(self) -> None:
        """The goal has started."""

    def on_track(self, track: Track) -> None:
        """The next stretch of the robots' paths, which may come some time after it was driven."""

    def on_arrival(self, event: events.Arrival) -> None:
        """A robot has reached the end of a trip."""

    def on_task_done(self, event: events.TaskDone) -> None:
        """A robot has finished a task."""

    def on_detection(self, event: events.Detection) -> None:
        """A sensor has detected an object."""

    def on_message(self, event: events.Message) -> None:
        """A robot has sent a report."""

    def on_variable(self, event: events.VariableChange) -> None:
        """The algorithm has set a variable."""

    def on_deadline(self) -> None:
        """The goal's time is up."""


class _AnyOptions(Frozen):
    model_config = ConfigDict(extra="allow")


class CustomMonitor(Monitor):
    target_kind = "any"
    Options = _AnyOptions

    def __init__(self, goal: Goal, context: GoalContext, action: type[GoalAction]) -> None:
        super().__init__(goal, context)
        self.follows_track = action.on_track is not GoalAction.on_track
        self._action = with_settings(action, {**goal.options, **goal.results})
        self._action._teamsmith_monitor = self

    def result(self, name: str) -> Any:
        return super().result(name) if name in COMMON_RESULTS else getattr(self._action, name)

    def on_start(self) -> None:
        action = self._action
        action.robots = [self.context.robots[name] for name in self.participants]
        action.sites, action.objects, action.regions = self.sites, self.objects, self.regions
        action.__init__()  # type: ignore[misc]
        action.on_start()

    def on_event(self, event: Any) -> None:
        if isinstance(event, events.Event) and hasattr(GoalAction, f"on_{event.kind}"):
            event.deliver_to(self._action)

    def on_paths(self, paths: Paths) -> None:
        from teamsmith.goals.sampling import tracks

        for track in tracks(paths, self.context.scenario.clock.time_step):
            self._action.on_track(track)

    def on_deadline(self) -> None:
        self._action.on_deadline()
        super().on_deadline()
