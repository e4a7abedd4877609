"""Brings the toolbox's arguments into the one shape and type that its compiled loops take."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from teamsmith.model.compiling import Function, cache_folder, compile_into

Array: TypeAlias = NDArray[Any]


def compiled(function: Function) -> Function:
    """It may call only functions in its own file, as numba's cache misses edits elsewhere."""
    return compile_into(cache_folder("toolbox"), function, error_model="numpy")


def as_points(positions: ArrayLike) -> tuple[Array, tuple[int, ...]]:
    """As [team, robot, x or y], with the shape [..., robot] that they came in."""
    points = np.ascontiguousarray(positions, float)
    if points.ndim < 2 or points.shape[-1] != 2:
        raise ValueError(f"positions are an array of [..., robot, x or y], not of the shape {points.shape}")
    return _teams(points, "positions"), points.shape[:-1]


def as_graphs(weights: ArrayLike) -> tuple[Array, tuple[int, ...]]:
    """As [team, robot, robot], likewise."""
    graphs = np.ascontiguousarray(weights, float)
    if graphs.ndim < 2 or graphs.shape[-1] != graphs.shape[-2]:
        raise ValueError(f"links are an array of [..., robot, robot], not of the shape {graphs.shape}")
    teams = _teams(graphs, "links")
    if not _is_symmetric(teams):
        raise ValueError("links go both ways, so [i, j] must equal [j, i]")
    return teams, graphs.shape[:-1]


def for_each_robot(values: ArrayLike | None, shape: tuple[int, ...], kind: type) -> Array:
    """As [team, robot]. None is true for all."""
    filled: Array = np.empty(shape, kind)
    filled[...] = True if values is None else values
    return filled.reshape(_count(shape), shape[-1])


def _teams(values: Array, what: str) -> Array:
    if not np.isfinite(values).all():
        raise ValueError(f"the {what} must be finite")
    teams = values.reshape(_count(values.shape[:-1]), *values.shape[-2:])
    return teams if teams.flags.writeable else teams.copy()  # or numba would compile a second version


def _count(shape: tuple[int, ...]) -> int:
    return math.prod(shape[:-1])


@compiled
def _is_symmetric(graphs: Array) -> bool:
    for graph in graphs:
        for i in range(len(graph)):
            for j in range(i):
                if abs(graph[i, j] - graph[j, i]) > 1e-9 * abs(graph[i, j]):
                    return False
    return True
