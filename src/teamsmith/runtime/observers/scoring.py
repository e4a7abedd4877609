"""What a run and its recording share: the stored log, and the step from values to a result."""

import sys
from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np

from teamsmith.goals.metrics import undefined
from teamsmith.model import limits
from teamsmith.model.censoring import Censored
from teamsmith.model.design import Design
from teamsmith.model.mission import Mission
from teamsmith.model.run import LogEntry
from teamsmith.support.errors import InputError

_THINNED = "loads, unloads and lift rides are not listed from here on"
_CUT = f"only goals and the next {limits.LOGGED_MISHAPS} mishaps are listed from here on"


def stored_log(entries: Sequence[LogEntry], goals: Container[str]) -> tuple[LogEntry, ...]:
    """Past the limit, only the changes of goals and the first mishaps."""
    if surplus := [entry for entry in entries if entry.is_routine][limits.LOGGED_ROUTINE :]:
        mark, left_out = LogEntry(surplus[0].time, "log", "thinned", _THINNED), set(map(id, surplus[1:]))
        entries = [mark if entry is surplus[0] else entry for entry in entries if id(entry) not in left_out]
    kept, rest = entries[: limits.LOGGED_EVENTS], entries[limits.LOGGED_EVENTS :]
    cut = [LogEntry(rest[0].time, "log", "full", _CUT)] if rest else []
    mishaps = {id(entry) for entry in [each for each in rest if each.is_a_mishap][: limits.LOGGED_MISHAPS]}
    return (*kept, *cut, *(entry for entry in rest if entry.subject in goals or id(entry) in mishaps))


def as_number(value: Any, what: str) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, int | float | None):
        raise InputError(f"{what} must be a number, not {value!r}")
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise InputError(f"{what} is too large")
    return value


def scored(mission: Mission, design: Design, values: Mapping[str, Any], error: str | None) -> dict[str, Any]:
    """The fields of a `Run` that follow from its metrics' values."""
    if problems := undefined(values):
        error = f"in design {design.id}, " + "; ".join(f"metric {n} is {what}" for n, what in problems.items())
    measured = [metric for metric in mission.metrics if metric.name in values and metric.name not in problems]
    return {
        "status": "ok" if error is None else "failed",
        "error": error,
        "metrics": {metric.name: values[metric.name] for metric in measured if metric.declared},
        "readings": {metric.name: values[metric.name] for metric in measured if not metric.declared},
        "units": mission.range_units | {metric.name: metric.unit for metric in measured if metric.unit},
        "censored": {name: value.limit for name, value in values.items() if type(value) is Censored},
    }
