"""Each robot's picture of the team, as arrays. A picture changes only by what its robot measures or hears."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from teamsmith.model.track import Floats, Numbers
from teamsmith.support.compiling import compiled_into
from teamsmith.support.files import cache_folder


class Round(NamedTuple):
    """Broadcasts that were made at one time and arrive at one time."""

    heard: NDArray[np.bool_]  # [receiver, sender]
    places: NDArray[np.complex128]  # [sender, robot], as x + iy
    stamps: Floats  # [sender, robot]
    # What a receiver makes of a place: it is turned about the sender, and the sender is put here.
    senders: NDArray[np.complex128] | None  # [receiver, sender]
    turns: NDArray[np.complex128] | None


class Pictures:
    def __init__(self, count: int) -> None:
        self.places = np.zeros((count, count), complex)
        self.stamps = np.full((count, count), -np.inf)  # when the robot was there
        self._rows = np.arange(count)

    def note_own(self, places: NDArray[np.complex128], time: float) -> None:
        self.places[self._rows, self._rows], self.stamps[self._rows, self._rows] = places, time

    def to_send(self, relay: bool) -> tuple[NDArray[np.complex128], Floats]:
        stamps = self.stamps.copy() if relay else np.where(np.eye(len(self._rows), dtype=bool), self.stamps, -np.inf)
        return self.places.copy(), stamps

    def take(self, arrived: Round) -> None:
        """For each robot, the newest word wins."""
        rows = self._rows
        source, stamps = _newest(np.ascontiguousarray(arrived.heard), arrived.stamps)
        places = arrived.places[source, rows]
        if arrived.senders is not None:
            turns = 1 if arrived.turns is None else arrived.turns[rows[:, None], source]
            places = arrived.senders[rows[:, None], source] + turns * (places - arrived.places[source, source])
        newer = stamps > self.stamps
        np.copyto(self.places, places, where=newer)
        np.copyto(self.stamps, stamps, where=newer)


@compiled_into(cache_folder("runtime"))
def _newest(heard: NDArray[np.bool_], offered: Floats) -> tuple[Numbers, Floats]:
    """[receiver, robot]: the first sender with the newest word, and its stamp."""
    sources, stamps = np.zeros(offered.shape, np.intp), np.full(offered.shape, -np.inf)
    for receiver in range(len(heard)):
        for sender in range(len(heard)):
            for robot in range(len(heard) if heard[receiver, sender] else 0):
                if offered[sender, robot] > stamps[receiver, robot]:
                    sources[receiver, robot], stamps[receiver, robot] = sender, offered[sender, robot]
    return sources, stamps
