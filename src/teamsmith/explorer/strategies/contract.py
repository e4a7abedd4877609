"""What a search strategy is."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from teamsmith.explorer.score import Score
from teamsmith.model.design import Design


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """The budget is not among them, so that a larger one continues the same search."""

    seed: int = 0
    batch: int = 1
    may_stop: bool = False  # no budget was given, so a strategy that knows the answer need not go on
    temperature: float = 0.05
    cooling: float = 0.9
    neighbourhood: float = 20.0


class Candidates(Protocol):
    """The valid designs, less those that a requirement rules out without a run."""

    def in_order(self) -> Iterator[Design]: ...

    def shuffled(self, rng: random.Random) -> Iterator[Design]:
        """Each once, in a random order in which every team size is as likely as any other."""

    def near(self, design: Design, rng: random.Random, changes: int = 1) -> Design | None:
        """A design that differs by about that many random changes, or None if this try finds none."""

    def admits(self, design: Design) -> bool: ...


class Strategy(Protocol):
    """Made from `Candidates` and `SearchOptions`. It is told every result in order before it is asked again."""

    def ask(self, most: int) -> Sequence[Design]:
        """Up to that many valid designs that it has not proposed before. None at all ends the search."""

    def tell(self, design: Design, score: Score) -> None: ...
