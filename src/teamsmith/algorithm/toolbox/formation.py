"""Distance-based formation control on any graph."""

import math

import numpy as np
from numpy.typing import ArrayLike

from teamsmith.algorithm.toolbox.batches import Array, as_links, as_points, as_rows, as_sightings, compiled

_PATHS_AT_A_TIME = 256


class Formation:
    """Pairs of robots, by row, and the distance that each pair is to keep. Positions have two or three axes."""

    def __init__(self, links: ArrayLike, lengths: ArrayLike, gain: float = 1.0) -> None:
        """Raises `ValueError` if a length is more than some way round by other links, as no shape could have it."""
        self.links, self.gain = as_links(links), float(gain)
        self.lengths = np.array(lengths, float).reshape(-1)
        if len(self.lengths) != len(self.links) or not (np.isfinite(self.lengths) & (self.lengths > 0)).all():
            raise ValueError(f"each of the {len(self.links)} links needs one length above 0")
        self._fewest_robots = int(self.links.max(initial=-1)) + 1
        self._refuse_detours()

    def pull(self, positions: ArrayLike, heard: ArrayLike | None = None) -> Array:
        """[robot, axis]: the sum over a robot's links of gain (length² - distance²) (own place - the other's).

        `heard[link, end]` is where that end believes the other to be, or NaN. Without it, each knows the truth.
        """
        own, others = as_sightings(positions, self.links, heard)
        return _pull(own, self.links, self.lengths, others, self.gain)

    def errors(self, positions: ArrayLike) -> Array:
        """[..., link]: distance less length. Leading axes, such as a track's samples, are kept."""
        points, shape = as_points(positions, (2, 3))
        if shape[-1] < self._fewest_robots:
            raise ValueError(f"the links are between {self._fewest_robots} robots, but there are {shape[-1]} positions")
        return _errors(points, self.links, self.lengths).reshape(*shape[:-1], len(self.links))

    def _refuse_detours(self) -> None:
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        firsts, seconds = self.links.T
        graph = csr_matrix((self.lengths, (firsts, seconds)), (self._fewest_robots,) * 2)
        for start in range(0, self._fewest_robots, _PATHS_AT_A_TIME):
            sources = np.arange(start, min(start + _PATHS_AT_A_TIME, self._fewest_robots))
            ways = dijkstra(graph, directed=False, indices=sources, limit=self.lengths.max())
            own = np.flatnonzero((firsts >= start) & (firsts <= sources[-1]))
            shortest = ways[firsts[own] - start, seconds[own]]
            for at in np.flatnonzero(shortest < self.lengths[own] * (1 - 1e-9)):
                raise ValueError(
                    f"the target distances are impossible: rows {firsts[own[at]]} and {seconds[own[at]]} are to be "
                    f"{self.lengths[own[at]]:.4g} m apart, but other links keep them within {shortest[at]:.4g} m"
                )


def tether(positions: ArrayLike, length: float, gain: float = 1.0) -> Array:
    """[robot, axis]: the pull of a link of that length from each robot to the origin."""
    return _tether(as_rows(positions), length + 0.0, gain + 0.0)


@compiled
def _tether(own: Array, length: float, gain: float) -> Array:
    pulls = np.empty(own.shape)
    for robot in range(len(own)):
        slack = length * length
        for axis in range(own.shape[1]):
            slack -= own[robot, axis] ** 2
        for axis in range(own.shape[1]):
            pulls[robot, axis] = gain * slack * own[robot, axis]
    return pulls


@compiled
def _pull(own: Array, links: Array, lengths: Array, others: Array, gain: float) -> Array:
    pulls = np.zeros(own.shape)
    for link in range(len(links)):
        for end in range(2):
            robot, slack = links[link, end], lengths[link] ** 2
            if not 0 <= robot < len(own):
                raise ValueError("a link is to a robot that has no position")
            for axis in range(own.shape[1]):
                slack -= (own[robot, axis] - others[link, end, axis]) ** 2
            if not math.isnan(slack):
                for axis in range(own.shape[1]):
                    pulls[robot, axis] += gain * slack * (own[robot, axis] - others[link, end, axis])
    return pulls


@compiled
def _errors(points: Array, links: Array, lengths: Array) -> Array:
    errors = np.empty((len(points), len(links)))
    for team in range(len(points)):
        for link in range(len(links)):
            squared = 0.0
            for axis in range(points.shape[2]):
                squared += (points[team, links[link, 0], axis] - points[team, links[link, 1], axis]) ** 2
            errors[team, link] = math.sqrt(squared) - lengths[link]
    return errors
