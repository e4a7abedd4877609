"""Distances along tracks, for whole stretches at a time. Imported late, so that `check` needs no NumPy."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from teamsmith.model.geometry import Shape, is_a_box
from teamsmith.model.track import Floats, Numbers
from teamsmith.model.world import Barrier
from teamsmith.support.compiling import lean_into
from teamsmith.support.files import cache_folder

_PIECE_STEPS, _PIECE_DISTANCES = 10_000, 1 << 18
_compiled = lean_into(cache_folder("goals"))


def inside(shapes: Sequence[Shape], points: Floats) -> NDArray[np.bool_]:
    """For each point, whether it is in or on any of the shapes."""
    x, y = points[..., 0], points[..., 1]
    in_any = np.zeros(x.shape, bool)
    for shape in shapes:
        west, south, east, north = shape.bounds
        within = (x >= west - 1e-9) & (x <= east + 1e-9) & (y >= south - 1e-9) & (y <= north + 1e-9)
        if not is_a_box(shape):
            odd = np.zeros(x.shape, bool)
            for a, b in (edge for edge in shape.edges() if edge[0].y != edge[1].y):
                odd ^= ((a.y > y) != (b.y > y)) & (x < a.x + (y - a.y) * (b.x - a.x) / (b.y - a.y))
            doubtful = within & ~odd
            for ends in np.array(list(shape.edges())) if doubtful.any() else ():
                odd[doubtful] |= _from_origin(*(ends[:, None] - points[doubtful][:, :2])) <= 1e-9
            within &= odd
        in_any |= within
    return in_any


def _dot(first: Floats, second: Floats) -> Floats:
    products: Floats = np.einsum("...i,...i", first, second)
    return products


def _from_origin(start: Floats, end: Floats) -> Floats:
    """The least distance of each segment from the origin."""
    way = end - start
    nearest = start + np.clip(-_dot(start, way) / np.maximum(_dot(way, way), 1e-30), 0.0, 1.0)[..., None] * way
    return np.sqrt(_dot(nearest, nearest))


def _between_boxes(low: Floats, high: Floats, other_low: Floats, other_high: Floats) -> Floats:
    gaps = np.maximum(0.0, np.maximum(low - other_high, other_low - high))
    return np.sqrt(_dot(gaps, gaps))


def some_distance(points: Floats) -> float:
    """That of two of these points which are near each other, and so no less than the least."""
    steps = np.diff(points[points[:, 0].argsort()], axis=0)
    return float(np.sqrt(_dot(steps, steps).min(initial=np.inf)))


def close_pairs(points: Floats, within: Callable[[], float]) -> Iterator[tuple[int, Numbers, Floats]]:
    """For each piece of a track: its first step, the pairs that may come this near, and their distances by step."""
    pairs = _near_boxes(points, within())
    steps = max(1, min(_PIECE_STEPS, _PIECE_DISTANCES // (1 + len(pairs))))
    for first in range(0, len(points) - 1 if len(pairs) else 0, steps):
        piece = points[first : first + steps + 1]
        near = pairs if len(piece) == len(points) else _near_among(pairs, *boxes(piece), within())
        if len(near):
            _fill_distances(piece, near, distances := np.empty((len(piece) - 1, len(near))))
            yield first, near, distances


def boxes(points: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest corner of each robot's path. NumPy is slow to reduce along so short rows."""
    low, high = points[0].copy(), points[0].copy()
    _widen(points.reshape(len(points), -1), low.reshape(-1), high.reshape(-1))
    return low, high


@_compiled
def _widen(rows: Floats, low: Floats, high: Floats) -> None:
    for row in range(len(rows)):
        for column in range(len(low)):
            low[column], high[column] = min(low[column], rows[row, column]), max(high[column], rows[row, column])


@_compiled
def _fill_distances(points: Floats, pairs: Numbers, distances: Floats) -> None:
    """The least of each pair in each step, in which both go straight."""
    for step in range(len(distances)):
        for pair in range(len(pairs)):
            first, second = pairs[pair, 0], pairs[pair, 1]
            start_squared = along = way_squared = 0.0
            for axis in range(3):
                start = points[step, first, axis] - points[step, second, axis]
                way = points[step + 1, first, axis] - points[step + 1, second, axis] - start
                start_squared += start * start
                along += start * way
                way_squared += way * way
            share = min(max(-along / max(way_squared, 1e-30), 0.0), 1.0)
            distances[step, pair] = math.sqrt(max(0.0, start_squared + share * (2.0 * along + share * way_squared)))


def _near_boxes(points: Floats, within: float) -> Numbers:
    """A sweep from west to east, so that a large team does not try every pair."""
    low, high = boxes(points)
    order = low[:, 0].argsort()
    counts = low[order, 0].searchsorted(high[order, 0] + within + 1e-9, "right") - np.arange(len(order)) - 1
    firsts = np.repeat(np.arange(len(order)), counts)
    seconds = firsts + 1 + np.arange(len(firsts)) - np.repeat(counts.cumsum() - counts, counts)
    return np.sort(_near_among(np.column_stack((order[firsts], order[seconds])), low, high, within), axis=1)


def _near_among(pairs: Numbers, low: Floats, high: Floats, within: float) -> Numbers:
    ends = (corners.take(robots, axis=0) for robots in pairs.T for corners in (low, high))
    near: Numbers = pairs[_between_boxes(*ends) <= within + 1e-9]
    return near


class Walls:
    def __init__(self, barriers: Sequence[Barrier]) -> None:
        self._ends = np.array([barrier[:2] for barrier in barriers]).reshape(-1, 2, 2)
        self._half_widths = np.array([barrier.half_width for barrier in barriers])
        self._low, self._high = self._ends.min(axis=1), self._ends.max(axis=1)

    def gaps(self, path: Floats, within: float) -> Floats:
        """From each point of the path to the nearest wall. Exact up to `within`, and beyond it too large."""
        gaps, piece = np.full(len(path), np.inf), 128
        for first in range(0, len(path), piece):
            points = path[first : first + piece]
            least = _between_boxes(points.min(axis=0), points.max(axis=0), self._low, self._high) - self._half_widths
            if (near := least <= within).any():
                ends = self._ends[near] - points[:, None, None]
                found = _from_origin(ends[:, :, 0], ends[:, :, 1]) - self._half_widths[near]
                gaps[first : first + piece] = found.min(axis=1)
        return gaps
