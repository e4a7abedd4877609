"""Traces the free cells of a map. An outline runs along the cells' own edges, and never cuts into a solid one."""

import numpy as np
from numpy.typing import NDArray

from teamsmith.model import limits

_FINE_CELL = 0.06  # m; no robot fits through one such cell
_LONGEST_NOTCH, _MOST_NOTCH_CELLS = 0.16, 3  # m, and cells; a disc hardly gets into such a step of a wall
_APART = 0.05  # cells

Cells = NDArray[np.bool_]
Ring = NDArray[np.float64]  # corners in cells, with the free side on the left


class MapError(Exception):
    """The cause, to which the map's file is yet to be added."""


def outlines_of(free: Cells, resolution: float) -> list[Ring]:
    """They never touch, and a point inside an odd number of them is free."""
    import contourpy

    if not (free := _without_slits(free) if resolution <= _FINE_CELL else free).any():
        return []
    rows, columns = np.flatnonzero(free.any(axis=1)), np.flatnonzero(free.any(axis=0))
    grid = np.pad(free[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1)
    advice = "Clean the specks from the image, or use a coarser resolution."
    if np.count_nonzero(grid[1:] != grid[:-1]) + np.count_nonzero(grid[:, 1:] != grid[:, :-1]) > limits.MAP_CELL_EDGES:
        raise MapError(f"the map is too intricate: its outlines pass {limits.MAP_CELL_EDGES:,} cell edges. {advice}")
    # A tie goes to the low side, so solid cells that meet only at a corner are joined: diagonal walls stay closed.
    lines = contourpy.contour_generator(z=grid, line_type="Separate").lines(0.5)
    if len(lines) > limits.MAP_OUTLINES:
        raise MapError(
            f"the map is too intricate: it has {len(lines):,} outlines, over {limits.MAP_OUTLINES:,}. {advice}"
        )
    # For each corner of a cell, how many of the four around it are free.
    around = sum(part.astype(np.uint8) for part in (grid[1:, 1:], grid[1:, :-1], grid[:-1, 1:], grid[:-1, :-1]))
    rings = (_smoothed(_corners(np.asarray(line)), np.asarray(around), _LONGEST_NOTCH / resolution) for line in lines)
    return [ring + np.array([columns[0], rows[0]]) for ring in rings]


def _without_slits(free: Cells) -> Cells:
    """Keep the cells of free 2 x 2 blocks. Stray laser rays and pinholes in walls would cost most of the corners."""
    blocks = np.pad(free[1:, 1:] & free[1:, :-1] & free[:-1, 1:] & free[:-1, :-1], 1)
    return blocks[1:, 1:] | blocks[1:, :-1] | blocks[:-1, 1:] | blocks[:-1, :-1]


def _corners(line: Ring) -> NDArray[np.int64]:
    """A contour joins the middles of cell edges, so each of its slanted steps cuts one corner off."""
    doubled = np.round(2 * line).astype(np.int64)
    before, after = doubled[:-1], doubled[1:]
    return np.asarray(np.where(before % 2, before, after)[(before != after).all(axis=1)] // 2)


def _smoothed(corners: NDArray[np.int64], around: NDArray[np.uint8], longest: float) -> Ring:
    """Fills in the small steps of slanted walls, where there is free space in front of them."""
    back, on = np.roll(corners, 1, axis=0) - corners, np.roll(corners, -1, axis=0) - corners
    is_notch, inwards, across = _turns(corners) > 0, np.sign(back + on), back + on
    is_step = is_notch & ~np.roll(is_notch, 1) & ~np.roll(is_notch, -1) & (np.hypot(*across.T) <= longest)
    is_step &= (abs(across).min(axis=1) == 1) & (abs(across).max(axis=1) <= _MOST_NOTCH_CELLS)
    for cells in range(1, _MOST_NOTCH_CELLS + 1):
        x, y = (corners + inwards * np.minimum(cells, abs(across))).T
        is_step &= around[y, x] == 4
    is_shared = is_notch & (around[corners[:, 1], corners[:, 0]] == 2)  # with the free cell diagonally opposite
    ring = (corners + _APART * inwards * is_shared[:, None])[~is_step]
    return np.asarray(ring[_turns(ring) != 0])


def _turns(ring: NDArray[np.int64] | Ring) -> Ring:
    """Positive to the left."""
    before, after = ring - np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0) - ring
    return np.asarray(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0])
