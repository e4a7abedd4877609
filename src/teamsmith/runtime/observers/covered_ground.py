"""Follows what `cover` goals have covered, on a grid that is coarse enough to draw."""

import math
from typing import TYPE_CHECKING, cast

import numpy as np

from teamsmith.goals.covering import Cover
from teamsmith.goals.shifts import windows_of
from teamsmith.model.trace import CoveredGround
from teamsmith.model.track import Floats
from teamsmith.runtime.core.goals import Goals

if TYPE_CHECKING:
    from teamsmith.goals.sweeping import Coverage

_MOST_CELLS = 200  # along a side
_POINTS_ACROSS_A_CELL = 2
_REACHED = 0.75  # a cell is drawn as covered once less than this is missed


class GroundRecorder:
    def __init__(self, goals: Goals) -> None:
        self._goals = [goal for goal in goals.monitors.values() if goal.action == "cover"]
        self._open: dict[Cover, _Grid] = {}
        self._worst: dict[str, CoveredGround] = {}  # of each goal's windows

    def look(self, time: float) -> None:
        for cover in (cast(Cover, windows_of(goal)[-1]) for goal in self._goals):
            if cover.coverage and cover not in self._open:
                self._open[cover] = _Grid(cover.coverage)
        for cover, grid in list(self._open.items()):
            grid.update(time)
            if not cover.coverage:
                self._close(cover)

    def grounds(self) -> list[CoveredGround]:
        """Of a goal that repeats, the window that has covered the least."""
        for cover in list(self._open):
            self._close(cover)
        return list(self._worst.values())

    def _close(self, cover: Cover) -> None:
        ground, worst = self._open.pop(cover).ground(cover.name), self._worst.get(cover.name)
        if not worst or (ground.share < worst.share and not cover.is_excused):
            self._worst[cover.name] = ground


class _Grid:
    def __init__(self, coverage: "Coverage") -> None:
        self._coverage, ground, self._share = coverage, coverage.ground, 0.0
        self._on_ground = ground.weights > 0
        points = ground.points[self._on_ground]
        self._corner, spacing = points.min(axis=0), math.sqrt(ground.area / len(points))
        self._size = float(max(np.ptp(points, axis=0).max() / _MOST_CELLS, _POINTS_ACROSS_A_CELL * spacing))
        columns, rows = ((points - self._corner) // self._size).astype(np.intp).T
        self._shape = rows.max() + 1, columns.max() + 1
        self._cells = np.ravel_multi_index((rows, columns), self._shape)
        self._weights, self._reached = self._summed(ground.weights), np.full(self._shape, math.inf)

    def update(self, time: float) -> None:
        if self._share != self._coverage.share:
            self._share = self._coverage.share
            self._reached[(self._missed() < _REACHED) & np.isinf(self._reached)] = time

    def ground(self, goal: str) -> CoveredGround:
        west, south = self._corner.tolist()
        return CoveredGround(goal, self._coverage.share, west, south, self._size, self._reached, self._missed())

    def _missed(self) -> Floats:
        unknown = np.full(self._shape, math.nan)
        shares: Floats = np.divide(self._summed(self._coverage.missed), self._weights, unknown, where=self._weights > 0)
        return shares

    def _summed(self, by_point: Floats) -> Floats:
        sums = np.bincount(self._cells, by_point[self._on_ground], math.prod(self._shape))
        return sums.astype(float).reshape(self._shape)
