"""Cuts a closed tour into a stretch for each robot, so that all are done at about the same time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from teamsmith.stock.coverage.route import Route

_EVEN_TRIES = 12
_ADJUSTMENTS = 4


def shared(tour: Route, places: Sequence[complex], speeds: Sequence[float]) -> list[Route | None]:
    """For robots at those places. One that is far from its stretch gets a shorter one."""

    twice = Route(np.append(tour.points, tour.points[1:]), np.tile(tour.works, 2))
    transits = np.argsort(np.diff(tour.marks).round(6) * tour.works - np.diff(tour.marks).round(6), kind="stable")[:4]
    offsets = [tour.mark_of(places[0]), *tour.marks[transits], *np.arange(_EVEN_TRIES) * tour.length / _EVEN_TRIES]
    options = (_cut(twice, offset, np.array(places), np.array(speeds)) for offset in offsets)
    _, stretches = min(options, key=lambda option: round(option[0], 6))
    parts = [(twice.part(min(start, end), max(start, end)), end < start) for start, end in stretches]
    return [part.backwards if part and is_turned else part for part, is_turned in parts]


def _cut(
    twice: Route, offset: float, places: NDArray[np.complex128], speeds: NDArray[np.float64]
) -> tuple[float, NDArray[np.float64]]:
    """A time to compare by, and each robot's first and last mark."""
    whole, order, lengths = twice.length / 2, np.arange(len(places)), speeds.copy()
    for adjustment in range(_ADJUSTMENTS):
        cuts = offset + np.append(0.0, lengths[order].cumsum()) * whole / lengths.sum()
        marks = np.stack(twice.trimmed(cuts[:-1], cuts[1:]), axis=1)  # [stretch, end]
        gaps = abs(np.interp(marks, twice.marks, twice.points)[:, None] - places[:, None])  # [stretch, robot, end]
        if not adjustment:
            order = linear_sum_assignment((gaps.min(axis=2) / speeds).round(6) ** 2)[1]
        own = gaps[np.arange(len(order)), order].round(6)
        work = np.maximum(marks[:, 1] - marks[:, 0], 0.0)
        extra = np.empty(len(order))
        extra[order] = own.min(axis=1) + work - np.diff(cuts)
        lengths = np.maximum(speeds * (whole + extra.sum()) / speeds.sum() - extra, 1e-9)
    marks[:, 1] = marks[:, 0] + work
    stretches = np.empty_like(marks)
    stretches[order] = np.where((own[:, 1] < own[:, 0])[:, None], marks[:, ::-1], marks)
    return ((own.min(axis=1) + work) / speeds[order]).max() + (own.max(axis=1) / speeds[order]).mean(), stretches
