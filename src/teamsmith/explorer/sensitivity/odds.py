"""The chance that the choice is right when all uncertain constants vary together, and what that hangs on."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.stats import qmc

from teamsmith.explorer.sensitivity.results import Input, Odds
from teamsmith.explorer.uncertainty import share_interval

_SAMPLES_IN_A_BIN, _MOST_BINS = 8, 16
_ENOUGH_FOR_SHARES, _GUESSES = 128, 4096


def odds(inputs: Sequence[Input], samples: int, is_right: Callable[[Mapping[str, float]], bool | None]) -> Odds | None:
    """The constants are independent. `is_right` gives None for values that the model refuses, which are left out."""
    names, points = [each.figure.name for each in inputs], _draws(inputs, samples)
    answers = np.array([is_right(dict(zip(names, row, strict=True))) for row in points.tolist()], float)
    points, answers = points[~np.isnan(answers)], answers[~np.isnan(answers)]
    if not (count := len(answers)):
        return None
    chance, interval = float(answers.mean()), share_interval(int(answers.sum()), count)
    if count < _ENOUGH_FOR_SHARES and answers.var():
        answers = _guessed(inputs, points := _draws(inputs, _GUESSES))
    shares = sorted(zip((_explained(column, answers) for column in points.T), names, strict=True), reverse=True)
    return Odds(chance=chance, interval=interval, samples=count, shares={name: share for share, name in shares})


def _draws(inputs: Sequence[Input], count: int) -> np.ndarray:
    doubts, shares = [each.figure.doubt for each in inputs], qmc.Halton(len(inputs), seed=0).random(count).tolist()
    return np.array([[doubt.quantile(at) for doubt, at in zip(doubts, row, strict=True) if doubt] for row in shares])


def _guessed(inputs: Sequence[Input], points: np.ndarray) -> np.ndarray:
    """Whether the choice is right, if what each constant uses up of the room to each kind of upset adds up."""
    used: dict[object, np.ndarray] = defaultdict(lambda: np.zeros(len(points)))
    for each, column in zip(inputs, points.T, strict=True):
        for end in (end for end in (each.below, each.above) if end.holds is not None):
            room = ((end.holds or 0.0) - each.figure.value) or (end.tried - each.figure.value) * 1e-3
            part, is_two_sided = (column - each.figure.value) / room, each.below.outcome == each.above.outcome
            used[end.outcome] += part.clip(min=0) if is_two_sided else part
    return np.asarray(np.max([np.zeros(len(points)), *used.values()], axis=0) < 1, float)


def _explained(inputs: np.ndarray, answers: np.ndarray) -> float:
    """The share of their variance that knowing the input would remove: a first-order Sobol index, from bins."""
    count = min(len(answers) // _SAMPLES_IN_A_BIN, _MOST_BINS)
    if count < 2 or not answers.var():
        return 0.0
    within = sum(each.var() * len(each) for each in np.array_split(answers[inputs.argsort()], count))
    return max(0.0, float(1 - within / (len(answers) - count) / answers.var(ddof=1)))
