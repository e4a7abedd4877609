"""Where the robots have been."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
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
    positions: Floats  # [sample, robot, x or y]
    headings: Floats  # [sample, robot], as are the rest
    speeds: Floats
    energies: Floats
    altitudes: Floats

    @cached_property
    def points(self) -> Floats:
        """[sample, robot, x or y or z]"""
        import numpy as np

        return np.concatenate((self.positions, self.altitudes[..., None]), axis=2)

    def of(self, robots: Sequence[int]) -> "Track":
        if list(robots) == list(range(self.headings.shape[1])):
            return self
        return Track(
            times=self.times,
            positions=self.positions[:, robots],
            headings=self.headings[:, robots],
            speeds=self.speeds[:, robots],
            energies=self.energies[:, robots],
            altitudes=self.altitudes[:, robots],
        )
