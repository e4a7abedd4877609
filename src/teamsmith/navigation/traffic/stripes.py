"""Finds the robots whose plans may meet a box.

The plane is cut into stripes along each axis, and a stripe has a bit for each robot. So they come out in the order of
their numbers, and no result depends on the index. The stripes repeat, so the plane needs no bounds.
"""

import math

import numpy as np

from teamsmith.navigation.layout import Array, Record
from teamsmith.navigation.traffic.layout import MARGIN, Stripes
from teamsmith.support.compiling import compiled, compiled_apart

_STRIPES = 1024
_WIDTH = 24.0  # in radii of the usual robot


def new_stripes(movers: Array) -> Stripes:
    words, width = len(movers) // 64 + 1, _WIDTH * float(movers["radius"].sum()) / max(len(movers), 1)
    bits, met = np.zeros((2, _STRIPES, words), np.int64), np.empty((2, words), np.int64)
    return Stripes(width or 1.0, bits, met, np.empty(len(movers), np.int64))


@compiled
def berth_of(mover: Record) -> float:
    """Two robots keep no further apart than the sum of theirs."""
    return float(mover.radius * MARGIN + mover.separation)


@compiled
def _crossed(stripes: Stripes, box: Record, axis: int, margin: float) -> range:
    low, high = (box.south, box.north) if axis else (box.west, box.east)
    first = math.floor((low - margin) / stripes.width)
    return range(first, min(math.floor((high + margin) / stripes.width) + 1, first + _STRIPES))


@compiled_apart
def file_plan(stripes: Stripes, robot: int, mover: Record, is_there: bool) -> None:
    """Enters the box of its plan, or takes that out."""
    word, bit = robot >> 6, 1 << (robot & 63)
    for axis in range(2):
        for stripe in _crossed(stripes, mover, axis, berth_of(mover)):
            bits = stripes.bits[axis, stripe % _STRIPES]
            bits[word] = bits[word] | bit if is_there else bits[word] & ~bit


@compiled_apart
def find_near(stripes: Stripes, box: Record, margin: float) -> int:
    """Lists in `near` all whose berth may come within that margin of the box, and returns their number."""
    count, words = 0, stripes.met.shape[1]
    for axis in range(2):
        met = stripes.met[axis]
        for word in range(words):
            met[word] = 0
        for stripe in _crossed(stripes, box, axis, margin):
            bits = stripes.bits[axis, stripe % _STRIPES]
            for word in range(words):
                met[word] |= bits[word]
    for word in range(words):
        both = stripes.met[0, word] & stripes.met[1, word]
        while both:
            lowest = both & -both
            stripes.near[count] = 64 * word + round(math.log2(abs(float(lowest))))
            both, count = both ^ lowest, count + 1
    return count
