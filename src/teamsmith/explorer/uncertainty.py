"""Intervals and tests for figures that were measured on some seeds."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import fmean, median
from typing import TypeAlias

Interval: TypeAlias = tuple[float, float]

_NORMAL_95 = 1.959964
_OUTLYING_DEVIATIONS = 5
_FEWEST_FOR_OUTLIERS = 5


@cache
def _student(confidence: float, freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + confidence) / 2))


def variance(values: Sequence[float]) -> float:
    mean = fmean(values)
    return sum((value - mean) * (value - mean) for value in values) / (len(values) - 1)


def half_width(values: Sequence[float], confidence: float = 0.95) -> float:
    """Of Student's interval for their mean."""
    if math.isclose(min(values), max(values)):
        return 0.0
    return _student(confidence, len(values) - 1) * math.sqrt(variance(values) / len(values))


def share_interval(hits: int, tries: int) -> Interval:
    """Wilson's 95 % interval, which stays honest when all or none are hits."""
    squared = _NORMAL_95**2
    middle = (hits + squared / 2) / (tries + squared)
    half = _NORMAL_95 * math.sqrt(hits * (tries - hits) / tries + squared / 4) / (tries + squared)
    return max(0.0, round(middle - half, 12)), min(1.0, round(middle + half, 12))


def differences(first: Mapping[int, float], second: Mapping[int, float]) -> list[float]:
    """On the seeds that both have met, so that the luck that they share drops out."""
    pairs = ((value, second[seed]) for seed, value in first.items() if seed in second)
    return [0.0 if math.isclose(a, b, rel_tol=1e-9) else a - b for a, b in pairs]


def outliers(values: Mapping[int, float]) -> list[int]:
    """The seeds whose values lie far from the others', the furthest first."""
    if len(values) < _FEWEST_FOR_OUTLIERS:
        return []
    middle = median(values.values())
    distances = {seed: abs(value - middle) for seed, value in values.items()}
    # The floor keeps small steps from counting where most values are the same.
    deviation = max(1.4826 * median(distances.values()), 0.02 * abs(middle))
    far = [seed for seed, distance in distances.items() if distance > _OUTLYING_DEVIATIONS * deviation]
    return sorted(far, key=lambda seed: -distances[seed]) if 5 * len(far) <= len(values) else []
