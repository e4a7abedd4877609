"""A run's sources of chance. They tell afterwards whether any was used, since only then do other seeds matter."""

import random
from collections.abc import Callable

import numpy as np

from teamsmith.algorithm.chance import seeded_generator
from teamsmith.model.randomness import stream_seed


class _Stream(random.Random):
    used = False

    def random(self) -> float:
        self.used = True
        return super().random()


class RandomStreams:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._streams: dict[tuple[object, ...], _Stream] = {}
        self._tests_of_use: list[Callable[[], bool]] = []

    def stream(self, *names: object) -> random.Random:
        if names not in self._streams:
            self._streams[names] = _Stream(stream_seed(self._seed, *names))
        return self._streams[names]

    def generator(self, *names: object) -> np.random.Generator:
        generator, was_used = seeded_generator(self._seed, *names)
        self._tests_of_use.append(was_used)
        return generator

    @property
    def were_used(self) -> bool:
        drawn = any(was_used() for was_used in self._tests_of_use)
        return drawn or any(stream.used for stream in self._streams.values())
