"""Seeds the generators that users' code can draw from, and tells afterwards whether it did."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from teamsmith.model.randomness import borrowed_global_random, stream_seed


@contextmanager
def seeded_globals(seed: int) -> Iterator[Callable[[], bool]]:
    """Seed `random` and `numpy.random` for a while. Gives a test, good for one call, of whether they were used."""
    numpy_seed, python_seed = stream_seed(seed, "numpy") % 2**32, stream_seed(seed, "random")

    def were_used() -> bool:
        drawn = np.random.random_sample(), random.random()
        np.random.seed(numpy_seed)
        random.seed(python_seed)
        return drawn != (np.random.random_sample(), random.random())

    state = np.random.get_state()
    np.random.seed(numpy_seed)
    try:
        with borrowed_global_random(python_seed):
            yield were_used
    finally:
        np.random.set_state(state)


def seeded_generator(seed: int, *names: object) -> tuple[np.random.Generator, Callable[[], bool]]:
    """With a test of whether it has been used."""
    generator = np.random.default_rng(stream_seed(seed, *names))
    before = _state(generator)
    return generator, lambda: _state(generator) != before


def _state(generator: np.random.Generator) -> Any:
    return generator.bit_generator.state, getattr(generator.bit_generator.seed_seq, "n_children_spawned", 0)
