"""The ATLAS paper's search: simulated annealing among designs that a robust hash finds similar."""

import math
from bisect import bisect_left, insort
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from simanneal import Annealer

from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.score import Score
from teamsmith.explorer.strategies.contract import SearchOptions
from teamsmith.explorer.strategies.stepwise import Stepwise
from teamsmith.model.design import Design
from teamsmith.model.randomness import borrowed_global_random, stream, stream_seed
from teamsmith.space.similarity import RobustHash, Signatures, similarity

_LISTED_UP_TO = 2_000  # in a larger space, neighbours are generated
_GENERATED = 16
_MOST_CHANGES = 8
_SMALLEST_NEIGHBOURHOOD = 8  # with fewer, the search keeps to its first valley
_COLDEST = 1e-12
_STEPS_PER_REPLAY = 20


class Move(NamedTuple):
    design: Design
    rise: float  # in energy, from the reference design of the time


class _OutOfResultsError(Exception):
    pass


class _Replay(Annealer):  # type: ignore[misc]
    """simanneal wants to own the loop. So a stretch is replayed from its seed, and stopped at the first new move."""

    updates = 0
    steps = _STEPS_PER_REPLAY

    def __init__(self, start: Design, moves: Sequence[Move], temperature: float, cooling: float) -> None:
        # Annealer.__init__ is left out because it takes over Ctrl-C.
        self.state = start
        self.Tmax = max(temperature, _COLDEST)
        self.Tmin = max(self.Tmax * cooling**self.steps, _COLDEST)
        self._moves = iter(moves)

    def copy_state(self, state: Design) -> Design:
        return state

    def energy(self) -> float:
        return 0.0  # only differences matter, and `move` gives those

    def move(self) -> float:
        move = next(self._moves, None)
        if move is None:
            raise _OutOfResultsError
        self.state = move.design
        return move.rise


class Anneal(Stepwise):
    def __init__(self, candidates: Candidates, options: SearchOptions) -> None:
        super().__init__(candidates, options)
        self.hasher = RobustHash(candidates.space.mission)
        self.reference: Design | None = None
        self.listed: dict[Design, Signatures] | None = None  # all that are still to be proposed, in a small space
        if candidates.space.most <= _LISTED_UP_TO and not candidates.space.continuous:
            everything = candidates.shuffled(stream(options.seed, "search", "order"))
            self.listed = {design: self.hasher.signature(design) for design in everything}
        self._sorted_scores: list[Score] = []
        self._stretch_start: Design | None = None
        self._moves: list[Move] = []  # in this stretch
        self._stretches = 0

    def propose(self, count: int) -> Sequence[Design]:
        """Some of the new designs that are most like the reference: at first any, later only the closest."""
        if self.reference is None:
            return self.fresh(count)
        openness = math.exp(-min(700.0, self.options.neighbourhood * (len(self.scores) - 1) / 100))
        near = self.listed
        if near is None:
            changes = (self.rng.randint(1, 2 + round(_MOST_CHANGES * openness)) for _ in range(_GENERATED * count))
            found = (self.candidates.near(self.reference, self.rng, each) for each in changes)
            near = {design: self.hasher.signature(design) for design in found if design and design not in self.proposed}
        if not near:
            return []
        designs = list(near)
        closeness = similarity(self.hasher.signature(self.reference), np.array(list(near.values())))
        size = max(_SMALLEST_NEIGHBOURHOOD, count, math.ceil(len(designs) ** openness))
        closest = np.argsort(-closeness, kind="stable")[:size].tolist()
        return [designs[index] for index in self.rng.sample(closest, min(count, len(closest)))]

    def tell(self, design: Design, score: Score) -> None:
        super().tell(design, score)
        insort(self._sorted_scores, score)
        if self.listed is not None:
            del self.listed[design]
        if self.reference is None or self._stretch_start is None:
            self.reference = self._stretch_start = design
            return
        self._moves.append(Move(design, self._energy(score) - self._energy(self.scores[self.reference])))
        self.reference = self._replay(self._stretch_start)
        if len(self._moves) == _STEPS_PER_REPLAY - 1:  # after its last step, simanneal would jump to the best
            self._stretch_start, self._moves, self._stretches = self.reference, [], self._stretches + 1

    def _energy(self, score: Score) -> float:
        """The share of the designs so far that are better, which has the same scale in every mission."""
        return bisect_left(self._sorted_scores, score) / len(self._sorted_scores)

    def _replay(self, start: Design) -> Design:
        options = self.options
        temperature = options.temperature * options.cooling ** (self._stretches * (_STEPS_PER_REPLAY - 1))
        annealer = _Replay(start, self._moves, temperature, options.cooling)
        with (
            borrowed_global_random(stream_seed(options.seed, "acceptance", self._stretches)),
            suppress(_OutOfResultsError),
        ):
            annealer.anneal()
        reference: Design = annealer.state
        return reference
