"""The goal that measures an error signal which the algorithm publishes."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from teamsmith.algorithm import VariableChange
from teamsmith.goals.monitor import Monitor
from teamsmith.model.frozen import Frozen
from teamsmith.model.properties import Property


class TrackErrorOptions(Frozen):
    signal: Annotated[str, Property("The variable that holds the error", form="names")]


class TrackError(Monitor):
    """The error is the size of the variable's value, added up over the robots, and holds until it is set again."""

    region = "refused"
    Options = TrackErrorOptions
    results: ClassVar[Mapping[str, str]] = {"iae": "s", "itae": "s^2", "last": "", "peak": ""}

    def prepare(self) -> None:
        from teamsmith.algorithm.toolbox import ErrorIntegrals

        self._integrals, self._sizes = ErrorIntegrals(), dict[object, float]()
        self._since = 0.0

    def result(self, name: str) -> Any:
        return getattr(self._integrals, name) if name in self.results else super().result(name)

    def on_start(self) -> None:
        self._since = self.stage.time

    def on_event(self, event: Any) -> None:
        if isinstance(event, VariableChange) and event.name in self.settings.signal.split():
            import numpy as np

            if self.stage.time > self._since:
                self._hold()
            try:
                size = float(np.linalg.norm(np.array(event.value, float)))
            except (TypeError, ValueError):
                size = np.nan
            if not np.isfinite(size):
                raise ValueError(f"the error in '{event.name}' must be finite numbers, not {event.value}")
            self._sizes[event.name, event.robot] = size

    def on_deadline(self) -> None:
        if not self._sizes:
            raise ValueError(f"the goal {self.name} has no error to measure: '{self.settings.signal}' was never set")
        self._hold()
        self.change("completed")

    def _hold(self) -> None:
        self._integrals.add((self._since, self.stage.time), [sum(self._sizes.values())] * 2)
        self._since = self.stage.time
