"""Works out a mission's metrics for one design, before or after a run."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from teamsmith.algorithm import Goal, Robot
from teamsmith.model.censoring import Censored
from teamsmith.model.criteria import Metric
from teamsmith.model.expressions import Lookup, Reference, as_function
from teamsmith.model.hardware import FAILING_PARTS
from teamsmith.model.run import LogEntry
from teamsmith.model.units import from_si

RADIO_RESULTS = {
    "packets_sent": "",
    "bytes_sent": "B",
    "packets_received": "",
    "bytes_received": "B",
    "radio_energy": "J",
}
# What a run tells about each robot, with units. Energy is charge where the model's batteries are.
ROBOT_RESULTS = {
    "energy": "J",
    "energy_used": "J",
    "distance": "m",
    "distance_from_home": "m",
    "traffic_wait": "s",
    "queue_wait": "s",
    "laps": "",
    "detections": "",
    "swaps": "",
    "availability": "",
    "breakdowns": "",
    **RADIO_RESULTS,
}


def part_results(kind: str) -> tuple[str, ...]:
    """What a run tells about a part, as in ada.mix.used."""
    if kind == "tank":
        return "level", "used", "refills"
    return ("availability", "breakdowns") if kind in FAILING_PARTS else ()


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """A run at its end, as a metric written in Python is given it."""

    duration: float
    robots: Sequence[Robot]
    goals: Mapping[str, Goal]
    log: Sequence[LogEntry]


class Meter:
    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._declared = [metric.name for metric in metrics if metric.declared]
        self._metrics = [(metric.name, metric.unit, as_function(metric.expression)) for metric in metrics]

    def measure(self, lookup: Lookup) -> dict[str, Any]:
        """Each metric's value in its own unit. None where it has none."""
        in_si: dict[str, Any] = {}
        shown: dict[str, Any] = {}

        def read(reference: Reference) -> Any:
            return in_si[reference.name] if reference.source == "metric" else lookup(reference)

        for name, unit, function in self._metrics:
            value = in_si[name] = function(read)
            shown[name] = from_si(value, unit) if unit and value is not None else value
            if type(value) is Censored:
                shown[name] = Censored(shown[name], from_si(value.limit, unit))
        return shown

    def follow(self, lookup: Lookup) -> dict[str, Any]:
        """The declared metrics in the middle of a run. Those in Python have no value until its end."""
        values = self.measure(lambda reference: _no_value if reference.source == "code" else lookup(reference))
        return {name: values[name] for name in self._declared}


def _no_value(*arguments: Any) -> None:
    return None


def repeatable(metrics: Iterable[Metric]) -> list[Metric]:
    """All but those that read the machine."""
    return [each for each in metrics if getattr(each.expression, "source", None) != "machine"]


def undefined(values: Mapping[str, Any]) -> dict[str, str]:
    """The metrics that nothing can be ranked by, each with what is wrong."""
    return {
        name: "missing, as it reads something that this design lacks"
        if value is None
        else "NaN"
        if math.isnan(value)
        else "infinite"
        for name, value in values.items()
        if value is None or not math.isfinite(value)
    }
