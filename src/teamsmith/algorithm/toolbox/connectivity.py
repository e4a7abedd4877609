"""Links between robots, and how well they hold the team together."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from teamsmith.algorithm.toolbox.batches import Array, as_graphs, as_points, compiled, for_each_robot
from teamsmith.algorithm.toolbox.spectrum import EQUAL, second_modes

_SMALL = 16  # robots; for more it pays to use that links are sparse


def link_weights(
    positions: ArrayLike, range: ArrayLike, *, width: float | None = None, present: ArrayLike | None = None
) -> Array:
    """[..., i, j]: 0 unless each is in the other's range. Then 1, or with a width exp(-distance² / (2 width²))."""
    points, shape = as_points(positions, (2, 3))
    if width is not None and not width > 0:
        raise ValueError(f"the width must be above 0, not {width!r}")
    ranges, there = for_each_robot(range, shape, float), for_each_robot(present, shape, bool)
    weights = np.empty((*there.shape, shape[-1]))
    _weigh(weights, points, np.where(there & (ranges > 0), ranges**2, -1.0), 0.5 / width**2 if width else 0.0)
    return weights.reshape(*shape, shape[-1])


def algebraic_connectivity(weights: ArrayLike, present: ArrayLike | None = None) -> Any:
    """λ₂, the second smallest eigenvalue of the Laplacian: 0 if the team is split, or has fewer than two robots."""
    graphs, shape = as_graphs(weights)
    there = for_each_robot(present, shape, bool)
    if shape[-1] <= _SMALL:
        return _dense_values(graphs, there).reshape(shape[:-1])[()]
    second = second_modes(graphs, there, False)[0]
    if (left := np.isnan(second)).any():
        with _threads().limit(limits=1):
            second[left] = _dense_values(graphs[left], there[left])
    return second.reshape(shape[:-1])[()]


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
    if shape[-1] <= _SMALL:
        second, gradients = _dense_gradients(points, graphs, there)
    else:
        second, vectors = second_modes(graphs, there, True)
        gradients = _gradients(points, graphs, there, vectors[:, None], (second > 0).astype(np.intp))
        if (left := np.isnan(second)).any():
            with _threads().limit(limits=1):
                second[left], gradients[left] = _dense_gradients(points[left], graphs[left], there[left])
    return second.reshape(shape[:-1])[()], gradients.reshape(*shape, points.shape[2]) / width**2


def _dense_values(graphs: Array, there: Array) -> Array:
    return _second(np.linalg.eigvalsh(_laplacians(graphs, there)), there)[0]


def _dense_gradients(points: Array, graphs: Array, there: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(_laplacians(graphs, there))
    second, repeats = _second(values, there)
    return second, _gradients(points, graphs, there, vectors.swapaxes(1, 2)[:, 1:].copy(), repeats)


@cache
def _threads() -> Any:
    """They only get in each other's way on matrices of this size."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@compiled
def _weigh(weights: Array, points: Array, squared_ranges: Array, falloff: float) -> None:
    teams, count, axes = points.shape
    places, squares, linked = np.zeros((3, count)), np.empty(count), np.empty(count, np.uintp)
    for team in range(teams):
        graph, limits = weights[team], squared_ranges[team]
        for i in range(count):
            for axis in range(axes):
                places[axis, i] = points[team, i, axis]
            x, y, z, links = places[0, i], places[1, i], places[2, i], 0
            for j in range(count):
                graph[i, j] = 0.0
            for j in range(i):
                squares[j] = (x - places[0, j]) ** 2 + (y - places[1, j]) ** 2 + (z - places[2, j]) ** 2
            for j in range(i):  # with no branch, which would be hard to predict
                linked[links] = j
                links += squares[j] <= min(limits[i], limits[j])
            for j in linked[:links]:
                graph[i, j] = graph[j, i] = math.exp(-falloff * squares[j])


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
def _second(values: Array, there: Array) -> tuple[Array, Array]:
    """λ₂, and how often it is there; never, if it is 0."""
    second, repeats = np.zeros(len(values)), np.zeros(len(values), np.intp)
    for team in range(len(values)):
        if there[team].sum() > 1 and values[team, 1] > EQUAL:
            second[team] = values[team, 1]
            for value in values[team, 1:]:
                repeats[team] += value - second[team] < EQUAL
    return second, repeats


@compiled
def _gradients(points: Array, graphs: Array, there: Array, vectors: Array, repeats: Array) -> Array:
    """Of the mean eigenvalue of that many of the vectors, which are [team, vector, robot]."""
    teams, count, axes = points.shape
    gradients, pulls, places = np.empty(points.shape), np.empty(count), np.empty((axes, count))
    for team in range(teams):
        sums = np.zeros((axes, count))
        for i in range(count):
            for axis in range(axes):
                places[axis, i] = points[team, i, axis]
        for vector in vectors[team, : repeats[team]]:
            for j in range(count):
                share, own = there[team, j] / repeats[team], vector[j]
                for i in range(count):
                    pulls[i] = graphs[team, j, i] * (vector[i] - own) ** 2 * share
                for axis in range(axes):
                    towards = places[axis, j]
                    for i in range(count):
                        sums[axis, i] += pulls[i] * (towards - places[axis, i])
        for i in range(count):
            for axis in range(axes):
                gradients[team, i, axis] = sums[axis, i] if there[team, i] else 0.0
    return gradients
