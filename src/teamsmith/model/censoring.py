"""Values that rest on the time of a goal that was never met."""

import math
from typing import Any, Self


class Censored(float):
    """It shows as if the goal had been met as the mission ended. `limit` is its value if that time is endless."""

    __slots__ = ("limit",)
    limit: float

    def __new__(cls, shown: float, limit: float = math.inf) -> Self:
        value = super().__new__(cls, shown)
        value.limit = math.inf if math.isnan(limit) else limit  # as in one endless time less another
        return value


def limit_of(value: Any) -> Any:
    return value.limit if type(value) is Censored else value


def censored(shown: Any, limit: Any) -> Any:
    """A plain value where the endless time makes no difference."""
    return shown if shown == limit or shown != shown else Censored(shown, limit)
