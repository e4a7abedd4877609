"""The usual measures of a control error over time."""

import numpy as np
from numpy.typing import ArrayLike


class ErrorIntegrals:
    """`iae` is the integral of the absolute error, and `itae` that of it times the time since the first sample."""

    def __init__(self) -> None:
        self.iae = self.itae = self.first = self.last = self.peak = 0.0
        self._start: float | None = None
        self._elapsed = 0.0

    def add(self, times: ArrayLike, errors: ArrayLike) -> None:
        """The next samples, or one. Between two, the absolute error is taken to change evenly."""
        at, sizes = np.array(times, float).reshape(-1), np.abs(np.array(errors, float)).reshape(-1)
        if len(at) != len(sizes) or not len(at) or not np.isfinite(sizes).all():
            raise ValueError(f"each time needs one finite error, but {len(at)} times came with {errors!r:.80}")
        if self._start is None:
            self._start, self.first = float(at[0]), float(sizes[0])
        at, sizes = np.append(self._elapsed, at - self._start), np.append(self.last, sizes)
        if not ((spans := np.diff(at)) >= -1e-9).all():
            raise ValueError("the times must not run backwards")
        before, after = sizes[:-1], sizes[1:]
        self.iae += float(spans @ (before + after)) / 2
        self.itae += float(spans @ (at[:-1] * (2 * before + after) + at[1:] * (before + 2 * after))) / 6
        self._elapsed, self.last, self.peak = float(at[-1]), float(sizes[-1]), max(self.peak, float(sizes.max()))
