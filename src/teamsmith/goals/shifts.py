"""A goal whose window repeats."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from teamsmith.goals.monitor import Monitor
from teamsmith.model import limits
from teamsmith.model.censoring import Censored
from teamsmith.model.scenario import Goal, instant
from teamsmith.support.errors import TooLargeError


def _each_site(values: Sequence[Sequence[float]], weights: Sequence[float]) -> list[float]:
    return [math.fsum(a * b for a, b in zip(own, weights, strict=True)) for own in zip(*values, strict=False)]


# How each result follows from those of the windows. Actions with any other result cannot repeat.
OVER_WINDOWS: dict[str, Callable[[list[Any]], Any]] = {
    **dict.fromkeys(("completed", "total", "missing", "violations", "used"), sum),
    **dict.fromkeys(("covered", "laps", "closest", "lowest"), min),
    **dict.fromkeys(("longest_gap", "longest", "furthest"), max),
    **dict.fromkeys(("lapses", "up_to_date"), lambda values: _each_site(values, [1.0] * len(values))),
}


class Shifts:
    """Each window has a monitor of its own. This stands in for the present one, but its results are of them all."""

    def __init__(self, goal: Goal, monitor_for: Callable[[Goal], Monitor]) -> None:
        self._first, self._monitor_for = goal, monitor_for
        self._now, self._over = monitor_for(goal), list[Monitor]()
        self._period, self._end = goal.period or math.inf, instant(self._now.context.scenario.clock.duration)
        if (self._end - goal.earliest) / self._period > limits.WINDOWS:
            raise TooLargeError(f"the goal {goal.name} has more than {limits.WINDOWS:,} windows")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._now, name)

    @property
    def met(self) -> bool:
        """For the goals that wait for it: in its latest window."""
        is_between = self._over and self._now.state == "pending" and self.context.time < self.goal.earliest
        return (self._over[-1] if is_between else self._now).met

    def go_on(self) -> bool:
        """To the next window, for which it waits even if the mission ends first. Returns whether it does not."""
        self._over.append(self._now)
        earliest, latest = (
            instant(t + len(self._over) * self._period) for t in (self._first.earliest, self._first.latest)
        )
        earliest = earliest if earliest < self._end else math.inf
        self._now = self._monitor_for(self._first.model_copy(update={"earliest": earliest, "latest": latest}))
        self._now.is_excused = latest > self._end
        return earliest < math.inf

    def result(self, name: str) -> Any:
        windows = self._windows()
        if name == "met":
            return all(each.met for each in windows)
        if name == "time":  # of the slowest, from when its window opened
            times = (each.time - each.goal.earliest for each in windows)
            return instant(max(times)) if self.result("met") else Censored(self._end)
        values = [each.result(name) for each in windows]
        if name == "up_to_date" and (lasted := sum(each.lasted for each in windows)):
            return _each_site(values, [each.lasted / lasted for each in windows])
        return OVER_WINDOWS[name](values)

    def progress(self) -> float:
        return math.fsum(1.0 if each.met else each.progress() for each in self._windows()) / len(self._windows())

    def _windows(self) -> list[Monitor]:
        """The present one counts once it is decided."""
        return (
            [*self._over, self._now] if not self._over or self._now.state not in ("pending", "started") else self._over
        )


def windows_of(goal: "Monitor | Shifts") -> list[Monitor]:
    """Those that have opened, or else the first. A goal that does not repeat is its own."""
    if not isinstance(goal, Shifts):
        return [goal]
    return goal._over if goal._over and goal._now.state == "pending" else [*goal._over, goal._now]
