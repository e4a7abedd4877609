"""Strategies that do not look at results."""

from collections.abc import Iterator
from itertools import islice

from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.score import Score
from teamsmith.explorer.strategies.contract import SearchOptions
from teamsmith.model.design import Design
from teamsmith.model.randomness import stream


class Listing:
    def __init__(self, designs: Iterator[Design]) -> None:
        self._designs = designs

    def ask(self, most: int) -> list[Design]:
        return list(islice(self._designs, most))

    def tell(self, design: Design, score: Score) -> None:
        """The order is fixed beforehand."""


def exhaustive(candidates: Candidates, options: SearchOptions) -> Listing:
    return Listing(candidates.in_order())


def random_order(candidates: Candidates, options: SearchOptions) -> Listing:
    return Listing(candidates.shuffled(stream(options.seed, "search")))
