"""Fits constants to measurements by least squares, with intervals, and tests the fit on rows that it holds out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.special import stdtrit

Array: TypeAlias = NDArray[np.float64]
# For each set of values and each of those rows, every metric. NaN where the model has none.
Predict: TypeAlias = Callable[[Sequence[Array], NDArray[np.intp]], Array]

FOLDS = 5
_MOST_STEPS = 40
_RUNAWAY = 1e9  # times its first value
_SINGULAR = 1e-3  # a combination of the constants that has less effect, beside theirs, has none
_ENTANGLED = 0.98  # the correlation above which two that are both unsure share the blame


class NoConvergenceError(Exception):
    """`args[0]` are the values that it had got to."""


class Estimate(NamedTuple):
    values: Array
    half_widths: Array  # of 95 % intervals; infinite for those that the data does not settle
    partners: list[list[int]]  # for each of the latter, those that it cannot be told from
    predicted: Array  # [row, metric]
    held_out: Array  # likewise, each by a fit to other rows


class Problem:
    def __init__(self, predict: Predict, measured: Array, start: Array, floors: Array, step: float) -> None:
        """`measured` is [row, metric], with NaN for a gap. `step` is the share by which slopes are taken."""
        self._predict, self._measured, self._floors, self._step = predict, measured, floors, step
        self._start, self._scale, self._rows = start, np.where(start, abs(start), 1.0), np.arange(len(measured))
        self._noise = _size(measured)  # of each metric, by which its errors are weighed

    def solve(self) -> Estimate:
        values = self._fitted(self._rows, self._start, partial(self._slopes, self._rows))
        if self._measured.shape[1] > 1:  # again, now that it is known how well each metric can be matched
            self._noise = np.maximum(_size(self._predict([values], self._rows)[0] - self._measured), 1e-4 * self._noise)
            values = self._fitted(self._rows, values, partial(self._slopes, self._rows))
        slopes, owners = self._slopes(self._rows, values), np.nonzero(~np.isnan(self._measured))[0]
        half_widths, partners = _doubts(slopes, self._errors(self._rows, [values])[0], owners, values)
        held_out = np.empty_like(self._measured)
        for fold in range(min(FOLDS, len(self._rows))):
            kept, left = (self._rows[(self._rows % FOLDS == fold) == is_left] for is_left in (False, True))
            # The slopes at the answer serve, as each fold's answer is near it.
            own = self._fitted(kept, values, lambda _, fold=fold: slopes[owners % FOLDS != fold], strict=False)  # type: ignore[misc]
            held_out[left] = self._predict([own], left)[0]
        return Estimate(values, half_widths, partners, self._predict([values], self._rows)[0], held_out)

    def _fitted(
        self, rows: NDArray[np.intp], start: Array, slopes: Callable[[Array], Array], *, strict: bool = True
    ) -> Array:
        found = least_squares(
            lambda values: self._errors(rows, [values])[0],
            start,
            slopes,
            bounds=(self._floors, np.inf),
            x_scale=self._scale,
            ftol=self._step / 100,
            xtol=self._step / 10,
            gtol=1e-12,
            max_nfev=_MOST_STEPS if strict else 5,
        )
        if strict and (not found.success or (abs(found.x) > _RUNAWAY * self._scale).any()):
            raise NoConvergenceError(found.x)
        return np.asarray(found.x)

    def _errors(self, rows: NDArray[np.intp], values: Sequence[Array]) -> Array:
        measured = self._measured[rows]
        return np.asarray(((self._predict(values, rows) - measured) / self._noise)[:, ~np.isnan(measured)])

    def _slopes(self, rows: NDArray[np.intp], values: Array) -> Array:
        """All in one batch. Where the model refuses a step up, it takes one down."""
        steps = np.diag(self._step * np.maximum(abs(values), self._scale / 100))
        here, *beside = self._errors(rows, [values, *(values + steps)])
        for number in (n for n, each in enumerate(beside) if not np.isfinite(each).all()):
            steps[number] *= -1
            beside[number] = self._errors(rows, [values + steps[number]])[0]
        slopes = np.nan_to_num((np.array(beside) - here).T / steps.diagonal(), posinf=0.0, neginf=0.0)
        return np.asarray(slopes * (abs(np.array(beside) - here).max(axis=1) > 1e-12))  # less is rounding


def _size(values: Array) -> Array:
    sizes = np.sqrt(np.nanmean(values**2, axis=0))
    return np.where(sizes > 0, sizes, 1e-12)


def _doubts(slopes: Array, errors: Array, owners: NDArray[np.intp], values: Array) -> tuple[Array, list[list[int]]]:
    """By the jackknife over rows (MacKinnon and White's HC3), which holds even if the noise is uneven.

    With few rows that can come out too small by luck, so the usual estimate for even noise is a floor.
    """
    lengths = np.linalg.norm(slopes, axis=0)
    left, sizes, right = np.linalg.svd(slopes / np.where(lengths, lengths, 1.0), full_matrices=False)
    rank = int((sizes > _SINGULAR).sum())
    loose = right[rank:].T @ right[rank:]  # the combinations that have no effect
    inverse = right[:rank].T / sizes[:rank] @ left[:, :rank].T / np.where(lengths, lengths, 1.0)[:, None]
    moves = np.zeros((owners[-1] + 1, len(values)))
    np.add.at(moves, owners, (inverse * errors / np.maximum(1 - (left[:, :rank] ** 2).sum(axis=1), 0.05)).T)
    usual = inverse @ inverse.T
    variances = np.maximum((moves**2).sum(axis=0), usual.diagonal() * (errors @ errors) / (len(errors) - rank))
    half_widths = stdtrit(len(errors) - rank, 0.975) * np.sqrt(variances)
    is_unsure = half_widths > abs(values)
    is_tied = abs(usual) > _ENTANGLED * np.sqrt(np.outer(usual.diagonal(), usual.diagonal()))
    together = (abs(loose) > 1e-2) | (is_tied & np.outer(is_unsure, is_unsure))
    partners = [[other for other in np.flatnonzero(row).tolist() if other != own] for own, row in enumerate(together)]
    is_open = (loose.diagonal() > 1e-3) | np.array(list(map(bool, partners)))
    return np.where(is_open, np.inf, half_widths), partners
