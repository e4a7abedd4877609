"""The control law: its three terms, and the score of a triple of gains. Arrays may hold a batch of pictures."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teamsmith.algorithm import toolbox

Array = NDArray[Any]

# None of these is published. IOTA is a calibration.
EPSILON = 0.05  # the connectivity that the law keeps above
STEEPEST = 1e6  # the barrier's slope at and below it
ALPHA = 0.02  # m/s
DELTA = 0.7  # m
IOTA = 0.004  # m^2/s

AIMS: dict[str, Callable[[Array, Array], Array]] = {
    "product": lambda lambda2, area: lambda2 * area,
    "sum": lambda lambda2, area: lambda2 + area,
    "normalised_sum": lambda lambda2, area: lambda2 / 2 + area / 5,
}


def connectivity(positions: Array, weights: Array, width: float, known: Array | None = None) -> Array:
    """Minus the gradient of coth(λ₂ - ε)."""
    lambda2, gradient = toolbox.connectivity_gradient(positions, weights, width, known)
    margin = np.minimum(np.maximum(lambda2 - EPSILON, STEEPEST**-0.5), 300.0)
    term: Array = gradient / (np.sinh(margin) ** 2)[..., None, None]
    return term


def resilience(positions: Array, weights: Array, draws: Array) -> Array:
    """Towards the middle of its weak neighbours, as often as it is vulnerable."""
    weak = toolbox.weak_neighbours(weights).astype(float)
    towards = weak @ positions - weak @ np.ones_like(positions) * positions
    speeds = ALPHA * (toolbox.vulnerability(weights) > draws)
    term: Array = towards * (speeds / np.maximum(np.hypot(towards[..., 0], towards[..., 1]), 1e-12))[..., None]
    return term


def coverage(positions: Array, weights: Array, iota: float = IOTA, delta: float = DELTA) -> Array:
    """Minus the gradient of iota ((delta/d)^4 - 2 (delta/d)^2) over its neighbours, which the paper misprints."""
    places, count = (positions[..., 0] + 1j * positions[..., 1]).ravel(), weights.shape[-1]
    links = np.flatnonzero(weights > 0)  # few of all pairs, in a large team
    robots = links // count  # numbered through all pictures, as are their neighbours
    apart = places[robots] - places[links // count**2 * count + links - robots * count]
    inverse = 1 / np.maximum(apart.real**2 + apart.imag**2, 1e-6)
    ratio = delta**2 * inverse
    forces = np.zeros(weights.size, complex)
    forces[links] = 4 * iota * ratio * (ratio - 1) * inverse * apart
    term: Array = forces.reshape(-1, count).sum(axis=1).view(float).reshape(positions.shape)
    return term


def scores(
    triples: Array,
    positions: Array,
    terms: Array,
    stride: float,
    step: float,
    ranges: Array,
    width: float,
    cover: float,
    aim: str,
) -> Array:
    """The aim one step from now, if all robots in one picture took each triple. `terms` is [term, robot, x or y]."""
    moves = (triples @ terms.reshape(3, -1) * step).reshape(len(triples), -1, 2)
    lengths = np.sqrt(moves[..., :1] ** 2 + moves[..., 1:] ** 2)
    ahead = positions + moves * (stride / np.maximum(lengths, stride))
    lambda2 = toolbox.algebraic_connectivity(toolbox.link_weights(ahead, ranges, width=width))
    return AIMS[aim](lambda2, toolbox.covered_area(ahead, cover))
