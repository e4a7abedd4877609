"""Turns a world's walls into arrays: a grid to find them by, and for each size of robot a roadmap around them."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from teamsmith.model.world import Barrier, KeepOut, Obstacle, Wall, World
from teamsmith.navigation import layout
from teamsmith.navigation.graphs import Graph, Size, counted_up
from teamsmith.navigation.layout import Array, Terrain, Walls
from teamsmith.navigation.roadmaps import graph_around, roadmap_of

_PADDING = 1.35  # times the widest robot; a roadmap looks this far for walls
_MOST_CELLS_ACROSS = 512

Solids = tuple[tuple[Wall, ...], tuple[Obstacle, ...], tuple[KeepOut, ...]]


def build_terrain(world: World, sizes: tuple[Size, ...]) -> Terrain:
    """Designs that share a world share its terrain."""
    return _terrain((world.walls, world.obstacles, world.keep_outs), sizes)


def walls_for(world: World, radius: float) -> Walls:
    """For discs of up to that radius."""
    return _walls((world.walls, world.obstacles, world.keep_outs), radius)


@lru_cache(maxsize=8)
def _terrain(solids: Solids, sizes: tuple[Size, ...]) -> Terrain:
    walls = _walls(solids, _PADDING * max(map(sum, sizes), default=0.0))
    return Terrain(walls, roadmap_of([_graph(solids, size) for size in sizes]))


@lru_cache(maxsize=32)
def _graph(solids: Solids, size: Size) -> Graph:
    return graph_around(_walls(solids, _PADDING * sum(size)), size)


@lru_cache(maxsize=8)
def _walls(solids: Solids, padding: float) -> Walls:
    return _filed(_records(solids), padding)


@lru_cache(maxsize=8)
def _records(solids: Solids) -> Array:
    return _as_records(list(World(walls=solids[0], obstacles=solids[1], keep_outs=solids[2]).bounds_of_travel()))


def build_walls(barriers: Sequence[Barrier], padding: float) -> Walls:
    """For discs of up to that radius."""
    return _filed(_as_records(barriers), padding)


def _as_records(barriers: Sequence[Barrier]) -> Array:
    records = np.zeros(len(barriers), layout.BARRIER)
    for index, (start, end, half_width, top) in enumerate(barriers):
        length = start.distance_to(end)
        along = ((end.x - start.x) / length, (end.y - start.y) / length) if length else (1.0, 0.0)
        records[index] = (*start, *along, length, half_width, top)
    return records


def _filed(records: Array, padding: float) -> Walls:
    """Each barrier is listed in every cell from which a disc could touch it."""
    grid, no_numbers = np.zeros(1, layout.GRID), np.zeros(0, np.int64)
    grid["cell"] = 1.0
    if not len(records):
        return Walls(grid, records, no_numbers, no_numbers)
    starts, alongs = (np.column_stack((records[f"{name}x"], records[f"{name}y"])) for name in ("", "along_"))
    lengths, reaches = records["length"], padding + records["half_width"]
    ends, border = np.concatenate((starts, starts + alongs * lengths[:, None])), reaches.max() + 1e-3
    origin = ends.min(axis=0) - border
    size = ends.max(axis=0) + border - origin
    cell = max(padding, math.sqrt(size.prod() / (4 * len(records))), size.max() / _MOST_CELLS_ACROSS)
    shape = (size // cell).astype(np.int64) + 1
    (grid["west"], grid["south"]), (grid["columns"], grid["rows"]), grid["cell"] = origin, shape, cell
    # In pieces, or a long slanted wall would have all of the cells tested.
    longest = 4 * np.maximum(cell, reaches)
    owners, piece = counted_up((lengths // longest).astype(np.int64) + 1)
    cuts = np.minimum(np.add.outer(piece, (0, 1)) * longest[owners, None], lengths[owners, None])
    tips = starts[owners, None] + cuts[..., None] * alongs[owners, None] - origin
    low = np.maximum((tips.min(axis=1) - reaches[owners, None]) // cell, 0).astype(np.int64)
    box = np.minimum((tips.max(axis=1) + reaches[owners, None]) // cell + 1, shape).astype(np.int64) - low
    piece, within = counted_up(box.prod(axis=1))
    owners, cells = owners[piece], low[piece] + np.column_stack(np.divmod(within, box[piece, 1]))
    offsets = origin + (cells + 0.5) * cell - starts[owners]
    offsets -= np.clip((offsets * alongs[owners]).sum(axis=1), 0, lengths[owners])[:, None] * alongs[owners]
    is_near = np.hypot(*offsets.T) <= reaches[owners] + 0.71 * cell
    keys = np.unique(((cells[:, 1] * shape[0] + cells[:, 0]) * len(records) + owners)[is_near])
    return Walls(grid, records, np.searchsorted(keys // len(records), np.arange(shape.prod() + 1)), keys % len(records))
