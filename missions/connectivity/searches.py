"""Three ways to find the best triple of gains with about that many tries."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from law import Array

Score = Callable[[Array], Array]
HIGHEST_GAIN = 10.0
_NUDGE = 1e-4


def random(score: Score, tries: int, start: Array, rng: np.random.Generator) -> Array:
    return _best(score, rng.uniform(0, HIGHEST_GAIN, (tries, 3)))


def grid(score: Score, tries: int, start: Array, rng: np.random.Generator) -> Array:
    levels = np.linspace(0, HIGHEST_GAIN, max(2, round(tries ** (1 / 3))))
    return _best(score, np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3))


def lagrangian(score: Score, tries: int, start: Array, rng: np.random.Generator) -> Array:
    """NLopt's augmented Lagrangian, from the gains in use, with the upper limits as its constraints."""
    try:
        import nlopt
    except ImportError:
        raise RuntimeError("this search needs NLopt. In a clone of teamsmith, run: pip install '.[nlopt]'") from None
    tried = [start]

    def value(gains: Array, gradient: Array) -> float:
        tried.append(np.minimum(gains, HIGHEST_GAIN))
        here, *nudged = score(gains + _NUDGE * np.eye(4, 3, -1))
        gradient[:] = ((np.array(nudged) - here) / _NUDGE)[: len(gradient)]
        return float(here)

    def excess(result: Array, gains: Array, gradient: Array) -> None:
        result[:] = gains - HIGHEST_GAIN
        if gradient.size:
            gradient[:] = np.eye(3)

    optimiser, inner = nlopt.opt(nlopt.AUGLAG, 3), nlopt.opt(nlopt.LD_MMA, 3)
    inner.set_xtol_abs(1e-2)
    optimiser.set_local_optimizer(inner)
    optimiser.set_max_objective(value)
    optimiser.set_lower_bounds(0.0)
    optimiser.add_inequality_mconstraint(excess, [1e-6] * 3)
    optimiser.set_xtol_abs(1e-2)
    optimiser.set_maxeval(max(1, tries // 4))
    with suppress(nlopt.RoundoffLimited):
        optimiser.optimize(start)
    return _best(score, np.array(tried))


def _best(score: Score, triples: Array) -> Array:
    best: Array = triples[score(triples).argmax()]
    return best


SEARCHES = {"random": random, "grid": grid, "lagrangian": lagrangian}
