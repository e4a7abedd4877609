"""What designs are sorted by."""


class Score(tuple[float, ...]):
    """Lower is better. It is flat: 0, 1 or 2 (its runs pass, miss or failed), the shortfall, then each objective."""

    __slots__ = ()

    @property
    def passes(self) -> bool:
        """In the runs so far."""
        return self[0] == 0

    @property
    def has_failed(self) -> bool:
        return self[0] == 2

    @property
    def shortfall(self) -> float:
        return self[1]

    @property
    def objectives(self) -> tuple[float, ...]:
        """With the signs that make lower better. There are none if a run has failed."""
        return self[2:]


class Feedback(Score):
    """What a strategy is told."""

    room: float  # in the tightest requirement that needs a run, relative to its figures; negative if it falls short
    is_noisy: bool
