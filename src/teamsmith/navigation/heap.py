"""A binary heap of numbered items, in an array of rows (key, item). Its first row holds the count."""

import numpy as np

from teamsmith.navigation.layout import Array
from teamsmith.support.compiling import compiled, compiled_apart


def new_heap(capacity: int) -> Array:
    return np.zeros((capacity + 1, 2))


@compiled
def _is_before(key: float, item: float, heap: Array, row: int) -> bool:
    return bool(key < heap[row, 0] or (key == heap[row, 0] and item < heap[row, 1]))


@compiled_apart
def push(heap: Array, key: float, item: int) -> None:
    """Keys that differ only by rounding are equal, and go by their items. So turning the world changes no order."""
    heap[0, 0] += 1.0
    row, key = int(heap[0, 0]), np.rint(key * 1e6 + 0.123)
    while row > 1 and _is_before(key, item, heap, row // 2):
        heap[row, 0], heap[row, 1] = heap[row // 2, 0], heap[row // 2, 1]
        row //= 2
    heap[row, 0], heap[row, 1] = key, item


@compiled_apart
def pop(heap: Array) -> int:
    count = int(heap[0, 0]) - 1
    first, key, item, row = int(heap[1, 1]), heap[count + 1, 0], heap[count + 1, 1], 1
    heap[0, 0] = count
    while 2 * row <= count:
        child = 2 * row
        if child < count and _is_before(heap[child + 1, 0], heap[child + 1, 1], heap, child):
            child += 1
        if _is_before(key, item, heap, child):
            break
        heap[row, 0], heap[row, 1] = heap[child, 0], heap[child, 1]
        row = child
    heap[row, 0], heap[row, 1] = key, item
    return first
