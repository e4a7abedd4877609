"""Blocks of crop or panel rows, and the lanes that lie in their alleys."""

import cmath
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry as Geometry

from teamsmith.algorithm import Wall
from teamsmith.stock.coverage.pattern import Pattern


class Block(NamedTuple):
    direction: float
    offset: float  # of one row, across that direction
    spacing: float
    thickness: float
    outline: Geometry  # of its rows, and of the alleys beside them

    def lanes(self, south: float, north: float, pattern: Pattern) -> NDArray[np.float64]:
        """Their offsets, between these two. A narrow swath has several to an alley, and a wide tool skips alleys."""
        first, last = ((each - self.offset) / self.spacing for each in (south + 1e-3, north - 1e-3))
        first, last, open_width = math.floor(first), math.floor(last), self.spacing - self.thickness
        step = max(1, math.floor(pattern.spacing / self.spacing + 1e-6)) if pattern.is_tool else 1
        alleys = np.minimum(np.arange(first + (step - 1) // 2, last + step - (step - 1) // 2, step), last)
        room = max(open_width / 2 - max(pattern.reach, 1.01 * pattern.gap), 0.0)
        within = np.linspace(-room, room, math.ceil(2 * room / pattern.spacing - 1e-6) + 1)
        return np.unique(self.offset + self.spacing * (alleys[:, None] + 0.5) + within)


def blocks_of(walls: Sequence[Wall], region: Geometry) -> tuple[Block, ...]:
    """Those that reach into the region, the largest last."""
    blocks = []
    for name in sorted({wall.rows for wall in walls} - {""}):
        rows = [wall for wall in walls if wall.rows == name]
        lines = shapely.MultiLineString([row.outline.corners for row in rows])
        start, end = (complex(*corner) for corner in rows[0].outline.corners)
        direction, spacing, thickness = cmath.phase(end - start), rows[0].spacing, rows[0].thickness
        outline = shapely.union_all(shapely.buffer(shapely.get_parts(lines), spacing - thickness / 2, cap_style="flat"))
        if (outline & region).area:
            blocks.append(Block(direction, (start / cmath.rect(1, direction)).imag, spacing, thickness, outline))
    return tuple(sorted(blocks, key=lambda block: block.outline.area))


def by_block(ground: Geometry, blocks: Sequence[Block], swath: float) -> Iterator[tuple[Geometry, float, Block | None]]:
    """Each part with its direction. The lanes of the last go on over the headland, if they leave no gaps there."""
    for block in blocks:
        own = ground if block is blocks[-1] and swath >= block.spacing - 1e-6 else ground & block.outline
        ground -= own.buffer(1e-3)
        if own.area:
            yield own, block.direction, block
    yield from ((part, blocks[-1].direction, None) for part in shapely.get_parts(ground) if part.area > swath**2)
