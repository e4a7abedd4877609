"""A table of the robots nearby, kept from their beacons."""

import math
from collections.abc import Callable, ItemsView, Iterator, Mapping, ValuesView
from typing import Any

from teamsmith.algorithm.arguments import as_amount
from teamsmith.algorithm.events import Packet
from teamsmith.algorithm.onboard import Onboard
from teamsmith.model.values import Distribution, mean_of

_TOPIC = "neighbours:beacon"
_GAPS_AT_A_TIME = 32


class Neighbours(Mapping[str, Any]):
    """Reads like a dict, from each neighbour's name to what its last beacon told.

    The robot sends a beacon `every` so many seconds, or none if that is None, with what `tell` returns then.
    A neighbour is forgotten `lifetime` seconds after its last. `heard` is called with each beacon, once it is entered.
    """

    def __init__(
        self,
        owner: Onboard,
        *,
        every: float | Distribution | None,
        lifetime: float,
        tell: Callable[[], Any] | None = None,
        heard: Callable[[Packet], None] | None = None,
        size: float | None = None,
    ) -> None:
        self._owner, self._context = owner, owner._teamsmith_context
        self._every, self._tell, self._heard, self._size = every, tell, heard, size
        self._lifetime = as_amount(lifetime, "the lifetime", positive=True)
        self._told: dict[str, Any] = {}
        self._expiry: dict[str, float] = {}
        self._next_expiry = math.inf
        self._gaps: list[float] = []  # to its next beacons
        self._context.listen(_TOPIC, self._hear)
        if every is not None:
            period = mean_of(every)
            self._due = owner.time + as_amount(period, "the time between beacons", positive=True) * owner.rng.random()
            self._context.after(self._due - owner.time, self._send)

    def __getitem__(self, name: str) -> Any:
        return self._current()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._current())

    def __len__(self) -> int:
        return len(self._current())

    def items(self) -> ItemsView[str, Any]:
        return self._current().items()

    def values(self) -> ValuesView[Any]:
        return self._current().values()

    def _current(self) -> dict[str, Any]:
        if (now := self._context.time) > self._next_expiry:
            self._expiry = {name: time for name, time in self._expiry.items() if time >= now}
            self._told = {name: self._told[name] for name in self._expiry}
            self._next_expiry = min(self._expiry.values(), default=math.inf)
        return self._told

    def _send(self) -> None:
        owner, every = self._owner, self._every
        if owner.robot.working:
            owner.broadcast(_TOPIC, self._tell and self._tell(), size=self._size)
        if isinstance(every, Distribution) and not self._gaps:
            self._gaps = every.draws(owner.rng, _GAPS_AT_A_TIME).tolist()
        self._due += self._gaps.pop() if isinstance(every, Distribution) else every or 0.0
        self._context.after(max(0.0, self._due - owner.time), self._send)

    def _hear(self, packet: Packet) -> None:
        name, expiry = packet.sender or "", self._context.time + self._lifetime + 1e-9
        self._told[name], self._expiry[name] = packet.data, expiry
        self._next_expiry = min(self._next_expiry, expiry)
        if self._heard:
            self._heard(packet)
