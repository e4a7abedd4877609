"""What a run needs of something that follows it."""

from collections.abc import Callable, Mapping
from typing import Any

from teamsmith.model.run import LogEntry
from teamsmith.runtime.core.events import EventQueue
from teamsmith.runtime.core.goals import Goals
from teamsmith.runtime.core.state import State


class Observer:
    """It only looks, so the run is the same as without it."""

    def __init__(self) -> None:
        self.measure: Callable[[], Mapping[str, Any]] = dict  # the metrics as they stand
        self.log: list[LogEntry] = []  # the whole of it, once the run is over

    def start(self, state: State, events: EventQueue, goals: Goals, variables: Mapping[tuple[str, Any], Any]) -> None:
        """Before anything has moved."""

    def hear(self, entry: LogEntry) -> None:
        """Of what has just happened to a robot."""

    def stop(self) -> None:
        """However the run has ended, but before its simulator is closed."""
