"""The base of the strategies that learn from each result."""

from collections.abc import Sequence
from itertools import islice

from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.score import Score
from teamsmith.explorer.strategies.contract import SearchOptions
from teamsmith.model.design import Design
from teamsmith.model.randomness import stream

_DESIGNS_PER_WIDENING = 150
_WIDEST_BATCH = 32


class Stepwise:
    """A batch is drawn up whole, so a budget that ends inside it does not change it."""

    ahead = 0  # designs that may still be in flight when it is asked for more

    def __init__(self, candidates: Candidates, options: SearchOptions) -> None:
        self.candidates = candidates
        self.options = options
        self.rng = stream(options.seed, "search")
        self.scores: dict[Design, Score] = {}
        self.proposed: set[Design] = set()
        self._random_order = candidates.shuffled(stream(options.seed, "search", "order"))
        self._waiting: list[Design] = []

    @property
    def batch(self) -> int:
        """Late in a search one more result teaches little, so more designs can run side by side."""
        return max(self.options.batch, min(_WIDEST_BATCH, 1 + len(self.scores) // _DESIGNS_PER_WIDENING))

    def ask(self, most: int) -> list[Design]:
        if not self._waiting:
            self._waiting = list(self.propose(self.batch)) or self.fresh(1)
            self.proposed.update(self._waiting)
        asked, self._waiting = self._waiting[:most], self._waiting[most:]
        return asked

    def take_back(self, asked: Sequence[Design]) -> None:
        """With the rest of their batch."""
        self.proposed.difference_update(asked, self._waiting)
        self._waiting = []

    def tell(self, design: Design, score: Score) -> None:
        self.scores[design] = score

    def propose(self, count: int) -> Sequence[Design]:
        """New designs. If it finds none, a random one is taken."""
        raise NotImplementedError

    def fresh(self, count: int) -> list[Design]:
        """The next in a random order that have not been proposed."""
        unproposed = (design for design in self._random_order if design not in self.proposed)
        return list(islice(unproposed, count))
