"""What judging needs of a run. It is light, because a ranking reads every run in a study."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from teamsmith.model.run import USAGE_PREFIX
from teamsmith.model.values import Scalar

_NONE: Mapping[str, float] = MappingProxyType({})


class Trial(NamedTuple):
    seed: int
    conditions: dict[str, Scalar]
    error: str | None
    metrics: dict[str, Any]
    readings: dict[str, Any]
    noisy: bool = False
    final: bool = False  # a finalist's, on a seed that had no part in choosing it
    timed_out: bool = False
    censored: Mapping[str, float] = _NONE
    progress: Mapping[str, float] = _NONE
    earlier_error: str | None = None

    @classmethod
    def of(cls, run: Mapping[str, Any], final: bool = False) -> "Trial":
        readings = run["readings"]
        if usage := run.get("usage"):
            readings = readings | {USAGE_PREFIX + name: value for name, value in usage.items()}
        return cls(
            run["seed"],
            run["conditions"],
            run["error"],
            run["metrics"],
            readings,
            run["noisy"],
            final,
            run["status"] == "timeout",
            run["censored"] or _NONE,
            run["progress"] or _NONE,
            run.get("earlier_error"),
        )

    @property
    def case(self) -> tuple[tuple[str, Scalar], ...]:
        return tuple(self.conditions.items())

    def repeats(self, other: "Trial") -> bool:
        return (self.metrics, self.readings) == (other.metrics, other.readings)
