"""The spare battery packs of a charger that swaps."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from teamsmith.model.world import Charger


class _Pack(NamedTuple):
    share: float  # that it held when it was put down
    since: float


class Spares:
    """Any pack fits any robot. Each that is put down is charged at the charger's rate, all at once."""

    def __init__(self, charger: Charger) -> None:
        self._rate, self._seconds = charger.rate, charger.swap or 0.0
        self._packs = [_Pack(1.0, 0.0)] * charger.packs
        self._coming: list[_Pack] = []  # out of the robots whose swaps are under way

    def ready_in(self, now: float, capacity: float, wanted: float) -> float:
        """Seconds until one holds that energy, if no other robot takes it."""

        def wait_for(pack: _Pack) -> float:
            if (lacking := wanted - pack.share * capacity) <= 1e-9 * capacity:
                return pack.since - now
            return pack.since + lacking / self._rate - now if self._rate else math.inf

        on_the_shelf = min(map(wait_for, self._packs), default=math.inf)
        return 0.0 if on_the_shelf < 1e-6 else min([on_the_shelf, *(max(wait_for(p), 1e-6) for p in self._coming)])

    @contextmanager
    def swapping(self, now: float, capacity: float, energy: float) -> Iterator[float]:
        """Takes the fullest for one that has that energy, and gives what it holds. If broken off, it is put back."""

        def held(pack: _Pack) -> float:
            return min(capacity, pack.share * capacity + self._rate * (now - pack.since))

        left, used = max(self._packs, key=held), _Pack(energy / capacity, now + self._seconds)
        self._packs.remove(left)
        self._coming.append(used)
        try:
            yield held(left)
            left = used
        finally:
            self._coming.remove(used)
            self._packs.append(left)
