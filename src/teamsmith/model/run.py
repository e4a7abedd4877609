"""A run: one design, simulated under one set of conditions with one seed."""

import math
from typing import Any, Literal, NamedTuple, TypeAlias

from teamsmith.model.design import Design
from teamsmith.model.frozen import Frozen
from teamsmith.model.values import Scalar, tidy
from teamsmith.support.errors import whole_in_json

# Raised by hand whenever a change to teamsmith changes results. Runs of different versions are never ranked together.
RESULTS_VERSION = 5
# What a run can take of the machine, with units. Formulas read each with the prefix.
USAGE = {"wall_time": "s", "cpu_time": "s", "memory": "B", "real_time_factor": ""}
USAGE_PREFIX = "machine."
GROWING_BACKLOG = "the backlog grows without end"  # so begins the entry of a goal that is missed for that
BECAUSE = ", as "  # what follows it in the entry of a missed goal is the cause
_MISHAPS = ("empty", "blocked", "failed", "slowed", "weakened", "drained", "began", "violated", "missed")

Term: TypeAlias = bool | int | float | tuple[float, float] | None  # a pair is censored: as shown, and its limit


class LogEntry(NamedTuple):
    time: float
    subject: str  # a robot or a goal
    event: str
    detail: str = ""

    @property
    def is_a_mishap(self) -> bool:
        return self.event in _MISHAPS

    @property
    def is_routine(self) -> bool:
        """There can be so many that they would crowd out the rest."""
        return self.event in ("loaded", "unloaded", "rode")

    @property
    def text(self) -> str:
        return f"{self.subject} {self.event}: {self.detail}" if self.detail else f"{self.subject} {self.event}"


class Wait(NamedTuple):
    """How long robots have waited for traffic in the square metre round this point."""

    x: float
    y: float
    seconds: float


class Run(Frozen):
    """One design, simulated under one set of conditions with one seed. Its `design` is a `Design`."""

    design: Design
    conditions: dict[str, Scalar]
    seed: int
    simulator: str
    results_version: int = RESULTS_VERSION
    simulated_seconds: float
    status: Literal["ok", "failed", "timeout"]
    error: str | None = None
    earlier_error: str | None = None  # of an attempt at the very same run that failed
    noisy: bool = False  # chance played a part, so another seed may give another result
    final: bool = False  # a finalist's, on a fresh seed
    metrics: dict[str, bool | int | float]
    readings: dict[str, bool | int | float]  # what requirements and objectives read besides metrics
    units: dict[str, str]  # of parameters and conditions too
    # Metrics and readings that hold the time of a goal that was never met, with their values if that time is endless.
    censored: dict[str, float] = {}  # noqa: RUF012
    progress: dict[str, float] = {}  # noqa: RUF012 - of the goals that were not met, from 0 to 1
    terms: dict[str, Term] = {}  # noqa: RUF012 - what it measured within metrics, so that a price can change
    usage: dict[str, float] = {}  # noqa: RUF012 - empty unless it was asked for, as it never repeats
    log: tuple[LogEntry, ...] = ()
    waits: tuple[Wait, ...] = ()  # the longest first

    def differences(self, again: "Run") -> list[str]:
        """The metrics and readings in which a repeat differs by more than rounding."""
        repeated = again.metrics | again.readings
        return [
            name
            for name, value in (self.metrics | self.readings).items()
            if not math.isclose(value, repeated.get(name, math.nan), rel_tol=1e-6, abs_tol=1e-9)
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            **self.design.to_json(),
            "conditions": tidy(self.conditions),
            "seed": whole_in_json(self.seed),
            "simulator": self.simulator,
            "results_version": self.results_version,
            "simulated_seconds": self.simulated_seconds,
            "status": self.status,
            **({} if self.error is None else {"error": self.error}),
            "noisy": self.noisy,
            "final": self.final,
            "metrics": self.metrics,
            "readings": self.readings,
            "units": self.units | {name: USAGE[name] for name in self.usage if USAGE[name]},
            "censored": list(self.censored),
            **({"usage": self.usage} if self.usage else {}),
            "log": [entry._asdict() for entry in self.log],
            **({"waits": [wait._asdict() for wait in self.waits]} if self.waits else {}),
        }
