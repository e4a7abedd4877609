"""What carries packets between robots' radios."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from teamsmith.model.track import Floats


class Carried(NamedTuple):
    sent: Floats  # the packets that have gone on the air
    receptions: Floats  # [(packet's number, receiver, time, size)], those of one packet together
    finished: Floats  # the numbers of the packets of which nothing more will be heard


class RadioChannel(Protocol):
    """Carries packets between radios. A packet is a row: (number, sender, receiver or -1, size, time when ready)."""

    takes_time: Sequence[bool]  # by sender
    contends: Sequence[bool]  # by sender: its packets can collide, so it matters when in a step they start
    used_seed: bool

    def carry(self, packets: Floats, ranges: Floats, until: float | None) -> Carried:
        """Add these to what is waiting, and go on to that time. Without one, the packets take no time.

        A range is negative for a radio that is out of action.
        """

    def close(self) -> None: ...
