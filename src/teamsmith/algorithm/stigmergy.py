"""Virtual stigmergy: a table that robots keep alike by gossip, after Pinciroli, Lee-Brown and Beltrame (2016)."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from teamsmith.algorithm.events import Packet
from teamsmith.algorithm.onboard import Onboard
from teamsmith.algorithm.payloads import plain_copy


class Entry(NamedTuple):
    """The higher version wins, and then the writer whose name sorts last."""

    version: int
    writer: str
    value: Any


class Stigmergy(Mapping[Any, Any]):
    """One robot's copy of the table of that name. It reads like a dict, and reading sends nothing."""

    def __init__(self, owner: Onboard, name: str = "stigmergy") -> None:
        self.name = name
        self._topic = f"stigmergy:{name}"
        self._owner = owner
        self._entries: dict[Hashable, Entry] = {}
        self._unsent: dict[Hashable, None] = {}
        owner._teamsmith_context.listen(self._topic, self._hear)
        owner._teamsmith_context.keep(name, self._entries)

    def __getitem__(self, key: Hashable) -> Any:
        return self._entries[key].value

    def __iter__(self) -> Iterator[Any]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def put(self, key: Hashable, value: Any) -> None:
        """Write it, and broadcast it. Each robot to which it is news passes it on."""
        version = self._entries[key].version + 1 if key in self._entries else 1
        self._entries[key] = Entry(version, self._owner.robot.name, plain_copy(value))
        self._broadcast([key])

    def share(self) -> None:
        """Broadcast the whole table. Call it now and then, to make up for lost packets and for time spent apart."""
        self._broadcast(self._entries)

    def _broadcast(self, keys: Iterable[Hashable]) -> None:
        """All that comes up at one moment goes in one packet, or a dense team would drown in echoes."""
        was_quiet = not self._unsent
        self._unsent.update(dict.fromkeys(keys))
        if was_quiet and self._unsent:
            self._owner._teamsmith_context.after(0.0, self._send)

    def _send(self) -> None:
        keys, self._unsent = self._unsent, {}
        self._owner.broadcast(self._topic, {key: self._entries[key] for key in keys})

    def _hear(self, packet: Packet) -> None:
        """It passes on what is newer than its own, and answers what is older."""
        differing = [key for key, entry in packet.data.items() if self._stamp(key) != entry[:2]]
        self._entries |= {key: packet.data[key] for key in differing if packet.data[key][:2] > self._stamp(key)}
        self._broadcast(differing)

    def _stamp(self, key: Hashable) -> tuple[int, str]:
        return self._entries[key][:2] if key in self._entries else (0, "")
