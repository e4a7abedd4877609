"""What judging needs of a run. It is light, because a ranking reads every run in a study."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from teamsmith.model.run import USAGE_PREFIX
from teamsmith.model.values import Scalar


class Trial(NamedTuple):
    seed: int
    conditions: dict[str, Scalar]
    error: str | None
    metrics: dict[str, Any]
    readings: dict[str, Any]
    noisy: bool = False
    final: bool = False  # a finalist's, on a seed that had no part in choosing it

    @classmethod
    def of(cls, run: Mapping[str, Any], final: bool = False) -> "Trial":
        readings = run["readings"]
        if usage := run.get("usage"):
            readings = readings | {USAGE_PREFIX + name: value for name, value in usage.items()}
        return cls(run["seed"], run["conditions"], run["error"], run["metrics"], readings, run["noisy"], final)
