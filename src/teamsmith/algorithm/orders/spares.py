"""The spare battery packs of a charger that swaps."""

import math

from teamsmith.model.world import Charger


class Spares:
    """Any pack fits any robot. Each that is put down is charged at the charger's rate, all at once."""

    def __init__(self, charger: Charger) -> None:
        self._rate = charger.rate
        self._packs = [(0.0, 0.0)] * charger.packs  # the share that each lacked when it was put down, and that time

    def ready_in(self, now: float, capacity: float, wanted: float) -> float:
        """Seconds until one holds that energy."""
        lacking = wanted - max((self._energy(pack, now, capacity) for pack in self._packs), default=-math.inf)
        return 0.0 if lacking <= 1e-9 * capacity else lacking / self._rate if self._rate else math.inf

    def exchange(self, now: float, capacity: float, energy: float) -> float:
        """Takes a pack that holds that, and returns what the fullest one holds."""
        fullest = max(self._packs, key=lambda pack: self._energy(pack, now, capacity))
        self._packs[self._packs.index(fullest)] = 1 - energy / capacity if capacity else 1.0, now
        return self._energy(fullest, now, capacity)

    def _energy(self, pack: tuple[float, float], now: float, capacity: float) -> float:
        return min(capacity, (1 - pack[0]) * capacity + self._rate * (now - pack[1]))
