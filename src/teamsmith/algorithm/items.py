"""Data items, which robots make, store and copy to each other."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar


@dataclass(slots=True, eq=False)
class Item:
    """A `preserve` goal makes these."""

    goal: str
    requirement: float  # the share of that goal's items that should survive
    size: float
    maker: str
    time: float


@dataclass(slots=True)
class Copy:
    """A copy of an item has reached a robot, which has stored it."""

    item: Item
    sender: str
    data: Any
    new: bool  # it did not hold the item before
    payloads: ClassVar = ("data",)  # what faults corrupt


class Store(Collection[Item]):
    """Items, the oldest first. One that comes in a packet only tells which items its sender held."""

    __slots__ = ("_end", "_first", "_places")

    def __init__(self, places: dict[Item, int], first: int = 0, end: float = math.inf) -> None:
        self._places, self._first, self._end = places, first, end

    def __contains__(self, item: Any) -> bool:
        return self._first <= self._places.get(item, -1) < self._end

    def __iter__(self) -> Iterator[Item]:
        return iter(list(islice(self._places, self._first, self._first + len(self))))

    def __len__(self) -> int:
        return int(min(len(self._places), self._end)) - self._first

    def newest(self, count: float = math.inf) -> "Store":
        """That many, or all, as they are now. Nothing is copied, as a store only ever grows."""
        if not count >= 0:
            raise ValueError(f"the count must be at least 0, not {count!r}")
        if self._end - self._first <= count and self._end < math.inf:
            return self
        end = self._first + len(self)
        return Store(self._places, int(max(self._first, end - count)), end)
