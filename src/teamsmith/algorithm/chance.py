"""Seeds the generators that users' code can draw from, and tells afterwards whether it did."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from teamsmith.model.randomness import borrowed_global_random, stream_seed


@contextmanager
def seeded_globals(seed: int) -> Iterator[Callable[[], bool]]:
    """Seed `random` and `numpy.random` for a while. Gives a test, good for one call, of whether they were used."""
    numpy_seed, python_seed, untouched = _global_seeds(seed)
    state = np.random.get_state()
    np.random.seed(numpy_seed)
    try:
        with borrowed_global_random(python_seed):
            yield lambda: (np.random.random_sample(), random.random()) != untouched
    finally:
        np.random.set_state(state)


@lru_cache(maxsize=256)
def _global_seeds(seed: int) -> tuple[int, int, tuple[float, float]]:
    """NumPy's and Python's, and the first number that each gives."""
    numpy_seed, python_seed = stream_seed(seed, "numpy") % 2**32, stream_seed(seed, "random")
    firsts = np.random.RandomState(numpy_seed).random_sample(), random.Random(python_seed).random()
    return numpy_seed, python_seed, firsts


def seeded_generator(seed: int, *names: object) -> tuple[np.random.Generator, Callable[[], bool]]:
    """With a test of whether it has been used."""
    generator = np.random.default_rng(stream_seed(seed, *names))
    before = _state(generator)
    return generator, lambda: _state(generator) != before


def _state(generator: np.random.Generator) -> Any:
    return generator.bit_generator.state, getattr(generator.bit_generator.seed_seq, "n_children_spawned", 0)
