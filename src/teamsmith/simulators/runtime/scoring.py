"""What a run and its recording share: the stored log, and the step from values to a result."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np

from teamsmith.goals.metrics import undefined
from teamsmith.model import limits
from teamsmith.model.censoring import Censored
from teamsmith.model.criteria import Metric
from teamsmith.model.design import Design
from teamsmith.model.errors import InputError
from teamsmith.model.run import LogEntry


def stored_log(entries: Sequence[LogEntry], goals: Container[str]) -> tuple[LogEntry, ...]:
    """Past the limit, only the changes of goals."""
    kept, rest = entries[: limits.LOGGED_EVENTS], entries[limits.LOGGED_EVENTS :]
    cut = [LogEntry(rest[0].time, "log", "full", "only goals are listed from here on")] if rest else []
    return (*kept, *cut, *(entry for entry in rest if entry.subject in goals))


def as_number(value: Any, what: str) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, int | float | None):
        raise InputError(f"{what} must be a number, not {value!r}")
    return value


def scored(design: Design, metrics: Sequence[Metric], values: Mapping[str, Any], error: str | None) -> dict[str, Any]:
    """The fields of a `Run` that follow from its metrics' values."""
    if problems := undefined(values):
        error = f"in design {design.id}, " + "; ".join(f"metric {n} is {what}" for n, what in problems.items())
    measured = [metric for metric in metrics if metric.name in values and metric.name not in problems]
    return {
        "status": "ok" if error is None else "failed",
        "error": error,
        "metrics": {metric.name: values[metric.name] for metric in measured if metric.declared},
        "readings": {metric.name: values[metric.name] for metric in measured if not metric.declared},
        "units": {metric.name: metric.unit for metric in measured if metric.unit},
        "censored": {name: value.limit for name, value in values.items() if type(value) is Censored},
    }
