"""Brings the toolbox's arguments into the one shape and type that its compiled loops take."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from teamsmith.support.compiling import compiled_into
from teamsmith.support.files import cache_folder

Array: TypeAlias = NDArray[Any]

compiled = compiled_into(cache_folder("toolbox"))
_BITS_OF_INFINITY = np.float64(math.inf).view(np.uint64)


def as_points(positions: ArrayLike, axes: tuple[int, ...] = (2,)) -> tuple[Array, tuple[int, ...]]:
    """As [team, robot, axis], with the shape [..., robot] that they came in."""
    points = np.ascontiguousarray(positions, float)
    if points.ndim < 2 or points.shape[-1] not in axes:
        wanted = "x or y or z" if 3 in axes else "x or y"
        raise ValueError(f"positions are an array of [..., robot, {wanted}], not of the shape {points.shape}")
    if not np.isfinite(points).all():
        raise ValueError("the positions must be finite")
    return _teams(points), points.shape[:-1]


def as_graphs(weights: ArrayLike) -> tuple[Array, tuple[int, ...]]:
    """As [team, robot, robot], likewise."""
    graphs = np.ascontiguousarray(weights, float)
    if graphs.ndim < 2 or graphs.shape[-1] != graphs.shape[-2]:
        raise ValueError(f"links are an array of [..., robot, robot], not of the shape {graphs.shape}")
    teams = _teams(graphs)
    if not _is_plainly_sound(teams.view(np.uint64)):
        if not np.isfinite(teams).all():
            raise ValueError("the links must be finite")
        if not np.allclose(teams, teams.swapaxes(1, 2), rtol=1e-9, atol=0):
            raise ValueError("links go both ways, so [i, j] must equal [j, i]")
    return teams, graphs.shape[:-1]


def for_each_robot(values: ArrayLike | None, shape: tuple[int, ...], kind: type) -> Array:
    """As [team, robot]. None is true for all."""
    filled: Array = np.empty(shape, kind)
    filled[...] = True if values is None else values
    return filled.reshape(_count(shape), shape[-1])


def _teams(values: Array) -> Array:
    teams = values.reshape(_count(values.shape[:-1]), *values.shape[-2:])
    return teams if teams.flags.writeable else teams.copy()  # or numba would compile a second version


def _count(shape: tuple[int, ...]) -> int:
    return math.prod(shape[:-1])


@compiled
def _is_plainly_sound(graphs: Array) -> bool:
    """Finite, not negative, and symmetric to the bit. It compares checksums, as columns are slow to read."""
    teams, count, _ = graphs.shape
    keys, differences, highest = np.empty(count, np.uint64), np.zeros(count, np.uint64), np.uint64(0)
    for i in range(count):
        keys[i] = np.uint64(2**62 * (1 + math.sin((i + 1.0) ** 2))) | np.uint64(1)
    for team in range(teams):
        for i in range(count):
            row_sum, key = np.uint64(0), keys[i]
            for j in range(count):
                bits = graphs[team, i, j]
                highest, mixed = max(highest, bits), bits ^ (bits >> np.uint64(32))
                row_sum += mixed * keys[j]
                differences[j] -= mixed * key
            differences[i] += row_sum
        if differences.any():
            return False
    return bool(highest < _BITS_OF_INFINITY)


def as_links(links: ArrayLike) -> Array:
    """As [link, end], each a robot's row."""
    pairs = np.array(links)
    if not pairs.size:
        return np.empty((0, 2), np.intp)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu" or pairs.min() < 0:
        raise ValueError("links are pairs of robots' rows, such as [(0, 1), (1, 2)]")
    low, high = np.sort(pairs.astype(np.intp), axis=1).T
    if (low == high).any() or len(np.unique(low * (high.max() + 1) + high)) < len(pairs):
        raise ValueError("a link is between two different robots, and is listed once")
    return np.ascontiguousarray(pairs, np.intp)


def as_rows(positions: ArrayLike) -> Array:
    """One team, as [robot, axis]."""
    own = np.ascontiguousarray(positions, float)
    if own.ndim != 2:
        raise ValueError(f"positions are an array of [robot, axis], not of the shape {own.shape}")
    return own


def as_sightings(positions: ArrayLike, links: Array, heard: ArrayLike | None) -> tuple[Array, Array]:
    """[robot, axis], and [link, end, axis] for where each end believes the other to be."""
    own = as_rows(positions)
    others = np.ascontiguousarray(own[links[:, ::-1]] if heard is None else heard, float)
    if others.shape != (len(links), 2, own.shape[1]):
        raise ValueError(f"what is heard needs the shape {(len(links), 2, own.shape[1])}, not {others.shape}")
    return own, others
