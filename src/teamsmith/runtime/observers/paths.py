"""Keeps the robots' exact paths over a whole run."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from teamsmith.model.track import TIME, Floats, Numbers, Paths, X, Y, Z
from teamsmith.runtime.core.events import EventQueue
from teamsmith.runtime.core.goals import Goals
from teamsmith.runtime.core.state import State
from teamsmith.runtime.observers.observer import Observer

_LEAP = 1e-3  # m


class PathRecorder(Observer):
    def start(self, state: State, events: EventQueue, goals: Goals, variables: Mapping[tuple[str, Any], Any]) -> None:
        self.scenario = state.scenario  # with its layouts made
        self._knots: list[Floats] = []
        self._owners: list[Numbers] = []
        goals.share_paths(self._keep)

    def knots(self) -> list[list[Floats]]:
        """By robot, rows of time, x, y and z. Each ride in a lift begins a new array."""
        knots, owners = np.concatenate(self._knots), np.concatenate(self._owners)
        ends = np.cumsum(np.bincount(owners))
        return [_cut_at_leaps(own) for own in np.split(knots[np.argsort(owners, kind="stable")], ends)[:-1]]

    def _keep(self, paths: Paths) -> None:
        self._knots.append(paths.knots[:, : Z + 1].copy())
        self._owners.append(np.repeat(np.arange(len(paths)), np.diff(paths.firsts)))


def _cut_at_leaps(knots: Floats) -> list[Floats]:
    changes = np.diff(knots, axis=0)
    is_leap = (changes[:, TIME] == 0) & (np.hypot(changes[:, X], changes[:, Y]) > _LEAP)
    return np.split(knots, np.flatnonzero(is_leap) + 1)
