"""The chance that the choice is right when all uncertain constants vary together, and what that hangs on."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.stats import qmc

from teamsmith.explorer.sensitivity.results import Odds
from teamsmith.explorer.uncertainty import share_interval
from teamsmith.model.figures import Figure

_SAMPLES_IN_A_BIN, _MOST_BINS = 8, 16


def odds(
    figures: Sequence[Figure], samples: int, is_right: Callable[[Mapping[str, float]], bool | None]
) -> Odds | None:
    """The constants are independent. `is_right` gives None for values that the model refuses, which are left out."""
    points = qmc.Halton(len(figures), seed=0).random(samples)
    draws = (
        {f.name: f.doubt.quantile(share) for f, share in zip(figures, row, strict=True) if f.doubt}
        for row in points.tolist()
    )
    answers = np.array([is_right(values) for values in draws], float)
    points, answers = points[~np.isnan(answers)], answers[~np.isnan(answers)]
    if not len(answers):
        return None
    shares = {figure.name: _explained(column, answers) for figure, column in zip(figures, points.T, strict=True)}
    return Odds(
        chance=float(answers.mean()),
        interval=share_interval(int(answers.sum()), len(answers)),
        samples=len(answers),
        shares=dict(sorted(shares.items(), key=lambda each: -each[1])),
    )


def _explained(inputs: np.ndarray, answers: np.ndarray) -> float:
    """The share of their variance that knowing the input would remove: a first-order Sobol index, from bins."""
    count = min(len(answers) // _SAMPLES_IN_A_BIN, _MOST_BINS)
    if count < 2 or not answers.var():
        return 0.0
    within = sum(each.var() * len(each) for each in np.array_split(answers[inputs.argsort()], count))
    return max(0.0, float(1 - within / (len(answers) - count) / answers.var(ddof=1)))
