"""A binary heap of numbered items, in an array of whole numbers whose first is the count.

An entry is the bits of its key, which is not negative, with the item in place of the last few.
"""

import numpy as np

from teamsmith.navigation.layout import Array
from teamsmith.support.compiling import compiled, compiled_apart

NO_TIE = 0.0123  # added before rounding, so that no round figure lies where the last bit decides
_ITEMS = 1 << 24  # half of them are negative


def new_heap(capacity: int) -> Array:
    return np.zeros(capacity + 2, np.int64)


@compiled_apart
def push(heap: Array, key: float, item: int) -> None:
    """Keys that differ only by rounding are equal, and go by their items. So turning the world changes no order."""
    heap[0] += 1
    row, entry = heap[0], np.float64(np.rint(abs(key) * 1e5 + NO_TIE)).view(np.int64) & -_ITEMS | item + _ITEMS // 2
    while row > 1 and entry < heap[row >> 1]:
        heap[row], row = heap[row >> 1], row >> 1
    heap[row] = entry


@compiled
def entry_at(heap: Array, row: int) -> tuple[float, int]:
    """Its key and item. The least is in row 1."""
    return float(np.int64(heap[row] & -_ITEMS).view(np.float64)) * 1e-5, (heap[row] & _ITEMS - 1) - _ITEMS // 2


@compiled_apart
def pop(heap: Array) -> int:
    count, first, row = heap[0] - 1, entry_at(heap, 1)[1], 1
    heap[0], last = count, heap[count + 1]
    while 2 * row <= count:
        child = 2 * row + (heap[2 * row + 1] < heap[2 * row])  # one past the end is the last, which changes nothing
        if last <= heap[child]:
            break
        heap[row], row = heap[child], child
    heap[row] = last
    return first
