"""Links between robots, and how well they hold the team together."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from teamsmith.algorithm.toolbox.batches import Array, as_graphs, as_points, compiled, for_each_robot

_SMALL = 16  # robots; for more it pays to find only the modes that are needed
_EQUAL = 1e-9  # eigenvalues that are nearer than this are one, and one that is smaller is 0


def link_weights(
    positions: ArrayLike, range: ArrayLike, *, width: float | None = None, present: ArrayLike | None = None
) -> Array:
    """[..., i, j]: 0 unless each is in the other's range. Then 1, or with a width exp(-distance² / (2 width²))."""
    points, shape = as_points(positions, (2, 3))
    if width is not None and not width > 0:
        raise ValueError(f"the width must be above 0, not {width!r}")
    ranges, there = for_each_robot(range, shape, float), for_each_robot(present, shape, bool)
    return _weights(points, ranges, there, 0.5 / width**2 if width else 0.0).reshape(*shape, shape[-1])


def algebraic_connectivity(weights: ArrayLike, present: ArrayLike | None = None) -> Any:
    """λ₂, the second smallest eigenvalue of the Laplacian: 0 if the team is split, or has fewer than two robots."""
    graphs, shape = as_graphs(weights)
    there = for_each_robot(present, shape, bool)
    laplacians = _laplacians(graphs, there)
    values = np.linalg.eigvalsh(laplacians) if shape[-1] <= _SMALL else _lowest_modes(laplacians, False)[0]
    return _second(values, there).reshape(shape[:-1])[()]


def connectivity_gradient(
    positions: ArrayLike, weights: ArrayLike, width: float, present: ArrayLike | None = None
) -> tuple[Any, Array]:
    """λ₂ and its gradient, as [..., robot, axis], for weights from `link_weights` with that width.

    Where λ₂ is 0 the gradient is 0. Where it is a repeated eigenvalue, this is the gradient of their mean.
    """
    (points, shape), (graphs, other_shape) = as_points(positions, (2, 3)), as_graphs(weights)
    if shape != other_shape or not (width or 0) > 0:
        raise ValueError("the weights must be those that link_weights gives for these positions and a width above 0")
    there = for_each_robot(present, shape, bool)
    laplacians = _laplacians(graphs, there)
    values, vectors = np.linalg.eigh(laplacians) if shape[-1] <= _SMALL else _lowest_modes(laplacians, True)
    second = _second(values, there)
    gradients = _gradients(points, graphs, there, second, values, np.ascontiguousarray(vectors)) / width**2
    return second.reshape(shape[:-1])[()], gradients.reshape(*shape, points.shape[2])


def _lowest_modes(laplacians: Array, with_vectors: bool) -> tuple[Array, Array]:
    """The first eigenvalues and their vectors, as far as the second is repeated. The others are infinite."""
    from scipy.linalg.lapack import dsyevr

    teams, count, _ = laplacians.shape
    values, vectors = np.full((teams, count), np.inf), np.zeros((teams, count, count if with_vectors else 0))
    with _threads().limit(limits=1):  # threads only get in each other's way on matrices of this size
        for team, laplacian in enumerate(laplacians):
            for wanted in (3, count):
                own, modes, found, _, failure = dsyevr(laplacian.T, compute_v=with_vectors, range="I", iu=wanted)
                if not failure and (not with_vectors or own[1] <= _EQUAL or own[2] - own[1] >= _EQUAL):
                    break
            values[team, :found] = own[:found]
            if with_vectors:
                vectors[team, :, :found] = modes[:, :found]
    return values, vectors


@cache
def _threads() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@compiled
def _weights(points: Array, ranges: Array, there: Array, falloff: float) -> Array:
    teams, count = there.shape
    weights = np.zeros((teams, count, count))
    for team in range(teams):
        for i in range(count):
            for j in range(i if there[team, i] else 0):
                by_x, by_y = points[team, i, 0] - points[team, j, 0], points[team, i, 1] - points[team, j, 1]
                squared, reach = by_x * by_x + by_y * by_y, min(ranges[team, i], ranges[team, j])
                if points.shape[2] > 2:
                    squared += (points[team, i, 2] - points[team, j, 2]) ** 2
                if there[team, j] and reach > 0 and squared <= reach * reach:
                    weights[team, i, j] = weights[team, j, i] = math.exp(-falloff * squared)
    return weights


@compiled
def _laplacians(graphs: Array, there: Array) -> Array:
    """An absent robot gets an eigenvalue above all the others'."""
    teams, count = there.shape
    laplacians = np.zeros((teams, count, count))
    for team in range(teams):
        busiest = 0.0
        for i in range(count):
            for j in range(count):
                if i != j and there[team, i] and there[team, j]:
                    laplacians[team, i, j] = -graphs[team, i, j]
                    laplacians[team, i, i] += graphs[team, i, j]
            busiest = max(busiest, laplacians[team, i, i])
        for i in range(count):
            if not there[team, i]:
                laplacians[team, i, i] = 2 * busiest + 1
    return laplacians


@compiled
def _second(values: Array, there: Array) -> Array:
    second = np.zeros(len(values))
    for team in range(len(values)):
        if there[team].sum() > 1 and values[team, 1] > _EQUAL:
            second[team] = values[team, 1]
    return second


@compiled
def _gradients(points: Array, graphs: Array, there: Array, second: Array, values: Array, vectors: Array) -> Array:
    teams, count = there.shape
    gradients = np.zeros(points.shape)
    for team in range(teams):
        last = 1
        while last < count and second[team] > 0 and values[team, last] - second[team] < _EQUAL:
            last += 1
        for mode in range(1, last):
            for i in range(count):
                for j in range(count):
                    if there[team, i] and there[team, j]:
                        pull = graphs[team, i, j] * (vectors[team, i, mode] - vectors[team, j, mode]) ** 2 / (last - 1)
                        for axis in range(points.shape[2]):
                            gradients[team, i, axis] += pull * (points[team, j, axis] - points[team, i, axis])
    return gradients
