"""Decides when a state is worth sending."""

import math

import numpy as np
from numpy.typing import ArrayLike

from teamsmith.algorithm.toolbox.batches import Array, compiled


class Trigger:
    """A state is due at first, when it is more than `threshold` from the one last sent, and after `heartbeat` seconds.

    With no threshold it is always due, so that sharing is periodic.
    """

    def __init__(self, threshold: float | None = None, heartbeat: float = math.inf) -> None:
        if not ((threshold is None or threshold >= 0) and heartbeat > 0):
            raise ValueError(
                f"the threshold must be at least 0 and the heartbeat above 0, not {threshold!r} and {heartbeat!r}"
            )
        self._squared, self._heartbeat = -1.0 if threshold is None else float(threshold) ** 2, float(heartbeat)
        self._sent: Array = np.empty((0, 0))
        self._times = np.empty(0)

    def due(self, states: ArrayLike, time: float = 0.0) -> Array:
        """For one state or for [robot, component]. Those that are due count as sent."""
        rows = np.ascontiguousarray(states, float)
        if rows.ndim != 2:
            alone: Array = self.due(rows.reshape(1, -1), time)[0]
            return alone
        if rows.shape != self._sent.shape:
            self._sent, self._times = np.full(rows.shape, np.inf), np.full(len(rows), -np.inf)
        return _due(rows, self._sent, self._times, time + 0.0, self._squared, self._heartbeat)


@compiled
def _due(states: Array, sent: Array, times: Array, now: float, squared_threshold: float, heartbeat: float) -> Array:
    due = np.zeros(len(states), np.bool_)
    for robot in range(len(states)):
        squared = 0.0
        for axis in range(states.shape[1]):
            squared += (states[robot, axis] - sent[robot, axis]) ** 2
        if squared > squared_threshold or now - times[robot] >= heartbeat - 1e-9:
            due[robot], times[robot] = True, now
            for axis in range(states.shape[1]):
                sent[robot, axis] = states[robot, axis]
    return due
