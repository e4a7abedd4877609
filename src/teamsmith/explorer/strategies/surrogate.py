"""A Gaussian process that guesses how good an untried design is.

Two designs are expected to be alike as far as the robust hash finds them similar, and as far as their measures are
near. It learns how much each of these counts, and which measures matter.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.special import ndtr

from teamsmith.space.similarity import Signatures, similarity

Floats: TypeAlias = NDArray[np.float64]

_ROOT_5 = math.sqrt(5)
# Logarithms of the variances due to nearness, similarity, a linear trend and noise; then of each measure's weight.
_USUAL_VARIANCES = np.log([0.7, 0.3, 0.3, 0.02])
_USUAL_WEIGHT = 0.4  # over the root of the number of measures
_PRIOR_SPREAD = 1.0
_FITTING_STEPS = 15


class Points(NamedTuple):
    measures: Floats  # standardised
    signatures: Signatures


class Surrogate:
    def __init__(self, measures: int) -> None:
        weights = np.full(measures, math.log(_USUAL_WEIGHT / math.sqrt(measures)))
        self._usual = np.concatenate((_USUAL_VARIANCES, weights))
        self._logs = self._usual.copy()

    def learn(self, known: Points, values: Floats, *, refit: bool) -> None:
        self._known, self._values = known, values
        self._alike = _similarities(known, known)
        if refit:
            bounds = list(zip(self._usual - 4, self._usual + 4, strict=True))
            options = {"maxiter": _FITTING_STEPS}
            self._logs = minimize(
                self._surprise, self._logs, jac=True, method="L-BFGS-B", bounds=bounds, options=options
            ).x
        covariance = self._covariance(known, self._alike) + math.exp(self._logs[3]) * np.eye(len(values))
        self._factor = cho_factor(covariance, lower=True, check_finite=False)
        self._coefficients = cho_solve(self._factor, values, check_finite=False)

    @property
    def noise(self) -> float:
        """The deviation of what it cannot explain by the measures."""
        return math.sqrt(math.exp(self._logs[1]) / 2 + math.exp(self._logs[3]))

    def suppose(self, pending: Points) -> None:
        """That these will come out as predicted, so that the next choice looks elsewhere."""
        measures = np.concatenate((self._known.measures, pending.measures))
        both = Points(measures, np.concatenate((self._known.signatures, pending.signatures)))
        self.learn(both, np.concatenate((self._values, self.predict(pending)[0])), refit=False)

    def expected_improvement(self, points: Points) -> Floats:
        """On the lowest value so far."""
        mean, doubt = self.predict(points)
        gain = (self._values.min() - mean) / doubt
        improvement: Floats = doubt * (gain * ndtr(gain) + np.exp(-(gain**2) / 2) / math.sqrt(math.tau))
        return improvement

    def predict(self, points: Points) -> tuple[Floats, Floats]:
        """Means and standard deviations."""
        cross = self._covariance(points, _similarities(points, self._known))
        near, alike, trend, _ = np.exp(self._logs[:4])
        prior = near + alike + trend * (points.measures**2).mean(axis=1)
        explained = solve_triangular(self._factor[0], cross.T, lower=True, check_finite=False)
        return cross @ self._coefficients, np.sqrt(np.maximum(prior - (explained**2).sum(axis=0), 1e-9))

    def _covariance(self, points: Points, alike: Floats) -> Floats:
        variances, weights, known = np.exp(self._logs[:3]), np.exp(self._logs[4:]), self._known.measures
        near, _ = _matern(points.measures * weights, known * weights)
        trend = points.measures @ known.T / known.shape[1]
        covariance: Floats = variances[0] * near + variances[1] * alike + variances[2] * trend
        return covariance

    def _surprise(self, logs: Floats) -> tuple[float, Floats]:
        """The negative log posterior of these settings, and its gradient."""
        variances, measures = np.exp(logs[:4]), self._known.measures
        weighted, identity = measures * np.exp(logs[4:]), np.eye(len(measures))
        near, slope = _matern(weighted, weighted)
        trend = measures @ measures.T / measures.shape[1]
        parts = np.array([near, self._alike, trend, identity]) * variances[:, None, None]
        factor = cho_factor(parts.sum(axis=0), lower=True, check_finite=False)
        inverse = cho_solve(factor, identity, check_finite=False)
        coefficients = inverse @ self._values
        pull = (inverse - np.outer(coefficients, coefficients)) / 2
        by_pair = pull * slope * variances[0]
        by_weight = 2 * (by_pair.sum(axis=1) @ weighted**2 - ((by_pair @ weighted) * weighted).sum(axis=0))
        strangeness = (logs - self._usual) / _PRIOR_SPREAD
        surprise = self._values @ coefficients / 2 + np.log(np.diag(factor[0])).sum() + strangeness @ strangeness / 2
        return surprise, np.concatenate(((parts * pull).sum(axis=(1, 2)), by_weight)) + strangeness / _PRIOR_SPREAD


def _similarities(points: Points, others: Points) -> Floats:
    return np.array([similarity(signature, points.signatures) for signature in others.signatures]).T / 100


def _matern(points: Floats, others: Floats) -> tuple[Floats, Floats]:
    """The kernel, and its derivative by half of the squared distance."""
    squared = (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T
    distance = _ROOT_5 * np.sqrt(np.maximum(squared, 0.0))
    decay = np.exp(-distance)
    return (1 + distance + distance**2 / 3) * decay, -5 / 3 * (1 + distance) * decay
