"""Whether fixed distances hold a team in one shape."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from teamsmith.algorithm.toolbox.batches import Array, as_links, as_points

_LOOSE = 1e-10  # a motion with less stiffness than this is free; a link has 2


def rigidity_rank(positions: ArrayLike, links: ArrayLike, guides: Sequence[ArrayLike] = ()) -> int:
    """The number of independent constraints.

    Each guide is [robot, axis]: a direction in which that robot cannot move, or zeros. The ground is (0, 0, 1).
    """
    from scipy import sparse
    from scipy.sparse.linalg import splu

    points, pairs = _one_team(positions), as_links(links)
    if pairs.max(initial=-1) >= len(points):
        raise ValueError("a link is to a robot that has no position")
    count, axes = points.shape
    columns = np.arange(points.size).reshape(count, axes)
    along = _unit(points[pairs[:, 0]] - points[pairs[:, 1]])
    blocks = [(np.hstack((along, -along)), columns[pairs].reshape(-1, 2 * axes))]
    blocks += [(guide, columns) for guide in _directions(guides, points)]
    starts = np.concatenate([[0], *(np.full(len(values), values.shape[1]) for values, _ in blocks)]).cumsum()
    values, places = (np.concatenate([block[part].ravel() for block in blocks]) for part in (0, 1))
    matrix = sparse.csr_matrix((values, places, starts), (len(starts) - 1, points.size))
    stiffness = (matrix.T @ matrix - _LOOSE * sparse.identity(points.size)).tocsc()
    # By Sylvester's law of inertia, the pivots have the signs of the eigenvalues, which would take minutes to find.
    factors = splu(stiffness, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return int((factors.U.diagonal() > 0).sum())


def flexes(positions: ArrayLike, links: ArrayLike, guides: Sequence[ArrayLike] = ()) -> int:
    """The ways in which the team can change its shape at these positions and keep every distance: 0 if it is rigid."""
    points = _one_team(positions)
    axes, centred = np.eye(points.shape[1]), points - points.mean(axis=0)
    shifts = [np.broadcast_to(axis, points.shape) for axis in axes]
    turns = [centred @ (np.outer(a, b) - np.outer(b, a)) for a, b in combinations(axes, 2)]
    whole = np.stack((*shifts, *turns), axis=2)  # [robot, axis, motion of the team as one body]
    against = [np.einsum("ra,ram->rm", guide, whole) for guide in _directions(guides, points)]
    allowed = _rank(whole.reshape(points.size, -1)) - (_rank(np.vstack(against)) if against else 0)
    return int(points.size - rigidity_rank(points, links, guides) - allowed)


def _one_team(positions: ArrayLike) -> Array:
    points, shape = as_points(positions, (2, 3))
    if len(shape) != 1 or not shape[0]:
        raise ValueError("positions are those of one team, as [robot, axis]")
    team: Array = points[0]
    return team


def _directions(guides: Sequence[ArrayLike], points: Array) -> list[Array]:
    if any(np.shape(guide) != points.shape for guide in guides):
        raise ValueError(f"each guide has the shape of the positions, {points.shape}")
    return [_unit(np.asarray(guide, float)) for guide in guides]


def _unit(vectors: Array) -> Array:
    units: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
    return units


def _rank(matrix: Array) -> int:
    return int(np.linalg.matrix_rank(matrix, tol=1e-7))
