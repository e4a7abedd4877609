"""Confidence sequences: bounds that hold however often they are looked at as runs come in.

A gambler bets a fixed share of their wealth that each run will exceed a supposed mean. If that mean is true, the
chance that the wealth ever grows by 1 / risk is at most the risk (Ville's inequality). See Waudby-Smith and Ramdas,
"Estimating means of bounded random variables by betting" (2024), and for percentiles Howard and Ramdas, "Sequential
estimation of quantiles with applications to A/B testing and best-arm identification" (2022).
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from teamsmith.explorer.ranges import ANY, Range

RELIABILITY = 0.95  # the share of runs in which a requirement without a statistic must be shown to hold
_FEWEST_FOR_A_SHARE = 3  # so that one unlucky run decides nothing

# Several gamblers split the wealth. The boldest has half, since most designs that pass do so clearly.
_BETS = 0.7 ** np.arange(16)
_LOG_SHARES = -np.log([(place + 1) * (place + 2) for place in range(len(_BETS))])


def clean_runs(risk: float) -> int:
    """After so many runs, whatever happens in one run in twenty has been seen, but for this risk."""
    return math.ceil(math.log(risk) / math.log(RELIABILITY))


class Bounds(NamedTuple):
    """Each end of a range is wrong with at most this risk."""

    risk: float
    seeds: int  # more than there are values for a forecast, which supposes that further runs go as these did
    fewest_for_a_mean: int

    def of_a_share(self, hits: int, tries: int) -> Range:
        if self.seeds < _FEWEST_FOR_A_SHARE:
            return 0.0, 1.0
        return self._least_share(hits, tries), 1 - self._least_share(tries - hits, tries)

    def of_a_mean(self, values: Sequence[float]) -> Range:
        """No bound on the values is known, so it allows for runs twice as far from the mean as the furthest seen."""
        mean = sum(values) / len(values)
        if not math.isfinite(mean):
            return (mean, mean) if math.isinf(mean) else ANY
        if self.seeds < self.fewest_for_a_mean:
            return ANY
        seen, counts = np.unique(np.array(values, float), return_counts=True)
        step = float((seen % 1 == 0).all())  # a count that never varied may still do so
        floor, ceiling = float(seen[0] - max(mean - seen[0], step)), float(seen[-1] + max(seen[-1] - mean, step))
        above, below = (_least_mean(each, counts, self.seeds, self.risk) for each in (seen - floor, ceiling - seen))
        return floor + above, ceiling - below

    def of_a_percentile(self, ordered: Sequence[float], share: float) -> Range:
        """The values that enough runs are shown to reach, and to stay within."""
        if self.seeds < _FEWEST_FOR_A_SHARE:
            return ANY
        tries = len(ordered)
        reaching, within = (
            bisect_left(range(tries + 1), wanted, key=lambda hits: self._least_share(hits, tries))
            for wanted in (1 - share, share)
        )
        return ordered[-reaching] if reaching <= tries else ANY[0], ordered[within - 1] if within <= tries else ANY[1]

    def _least_share(self, hits: int, tries: int) -> float:
        return _least_share(hits, tries, self.seeds, self.risk)


@lru_cache(maxsize=65_536)
def _least_share(hits: int, tries: int, seeds: int, risk: float) -> float:
    return _least_mean(np.array([1.0, 0.0]), np.array([hits, tries - hits]), seeds, risk)


def _least_mean(values: NDArray[Any], counts: NDArray[Any], seeds: int, risk: float) -> float:
    """The highest mean that is ruled out, for values that cannot be negative.

    The log of the wealth is convex in minus the log of the mean, so Newton's method closes in from the safe side.
    """
    seen, weights = values[counts > 0], counts[counts > 0] * (seeds / counts.sum())
    if (mean := float(seen @ weights) / seeds) <= 0:
        return 0.0
    staked, kept = np.outer(_BETS, seen / mean), 1 - _BETS[:, None]
    shrink = min(1.0, 2 / math.sqrt(seeds))
    for _ in range(40):
        won = staked * math.exp(shrink)
        returns = np.maximum(kept + won, 1e-300)
        logs = _LOG_SHARES + np.log(returns) @ weights
        wealths = np.exp(logs - logs.max())
        slope = wealths @ ((won / returns) @ weights) / wealths.sum()
        step = (logs.max() + math.log(wealths.sum()) + math.log(risk)) / slope
        shrink = min(shrink - step, 200.0)
        if abs(step) < 1e-6:
            break
    return mean * math.exp(-shrink)
