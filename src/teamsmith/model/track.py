"""Where the robots have been."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float64]"
Numbers: TypeAlias = "NDArray[np.intp]"


@dataclass(frozen=True, kw_only=True)
class Track:
    """A stretch of a run, sampled at each step in which anyone moves. It starts where the one before it ended."""

    times: Floats  # [sample]
    points: Floats  # [sample, robot, x or y or z]
    headings: Floats  # [sample, robot], as are the rest
    speeds: Floats
    energies: Floats

    @property
    def positions(self) -> Floats:
        """[sample, robot, x or y]"""
        return self.points[..., :2]

    @property
    def altitudes(self) -> Floats:
        return self.points[..., 2]

    def of(self, robots: Sequence[int]) -> "Track":
        if list(robots) == list(range(self.headings.shape[1])):
            return self
        return Track(
            times=self.times,
            points=self.points.take(robots, axis=1),
            headings=self.headings[:, robots],
            speeds=self.speeds[:, robots],
            energies=self.energies[:, robots],
        )
