"""A run's sources of chance. They tell afterwards whether any was used, since only then do other seeds matter."""

import random
from collections.abc import Callable

import numpy as np

from teamsmith.algorithm.chance import seeded_generator
from teamsmith.model.randomness import stream_seed
from teamsmith.model.values import Distribution, Noisy, draw


class Stream(random.Random):
    used = False

    def random(self) -> float:
        self.used = True
        return super().random()


class RandomStreams:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._streams: dict[tuple[object, ...], Stream] = {}
        self.tests_of_use: list[Callable[[], bool]] = []  # of its generators, and of other parts that get the seed

    def stream(self, *names: object) -> Stream:
        if names not in self._streams:
            self._streams[names] = Stream(stream_seed(self._seed, *names))
        return self._streams[names]

    def draw(self, value: Noisy, *names: object) -> float:
        """A fixed value needs no stream, which is slow to seed."""
        return draw(value, self.stream(*names)) if isinstance(value, Distribution) else value

    def generator(self, *names: object) -> np.random.Generator:
        generator, was_used = seeded_generator(self._seed, *names)
        self.tests_of_use.append(was_used)
        return generator

    @property
    def were_used(self) -> bool:
        drawn = any(was_used() for was_used in self.tests_of_use)
        return drawn or any(stream.used for stream in self._streams.values())
