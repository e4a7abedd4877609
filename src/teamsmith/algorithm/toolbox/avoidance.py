"""Avoidance by a repulsive potential."""

import math

import numpy as np
from numpy.typing import ArrayLike

from teamsmith.algorithm.toolbox.batches import Array, as_links, as_sightings, compiled


class Repulsion:
    """Between the two ends of each link, the potential (strength / 2) (1/distance - 1/reach)² while within reach."""

    def __init__(self, links: ArrayLike, reach: float, strength: float = 1.0) -> None:
        if not (0 < reach < math.inf and 0 <= strength < math.inf):
            raise ValueError(f"the reach must be above 0 and the strength at least 0, not {reach!r} and {strength!r}")
        self.links, self.reach, self.strength = as_links(links), float(reach), float(strength)

    def potential(self, distances: ArrayLike) -> Array:
        energy: Array = self.strength / 2 * (1 / np.clip(distances, 1e-9, self.reach) - 1 / self.reach) ** 2
        return energy

    def force(self, positions: ArrayLike, heard: ArrayLike | None = None) -> Array:
        """[robot, axis]: minus the gradient. `heard` is as for `Formation.pull`. Robots at one spot feel none."""
        own, others = as_sightings(positions, self.links, heard)
        return _forces(own, self.links, others, self.reach, self.strength, -1.0)

    def sidestep(self, positions: ArrayLike, heard: ArrayLike | None = None, *, speed: float) -> Array:
        """A velocity of that speed along the force, or none where there is no force."""
        own, others = as_sightings(positions, self.links, heard)
        return _forces(own, self.links, others, self.reach, self.strength, abs(speed) + 0.0)


@compiled
def _forces(own: Array, links: Array, others: Array, reach: float, strength: float, speed: float) -> Array:
    """Scaled to the speed, unless that is negative."""
    forces, axes = np.zeros(own.shape), own.shape[1]
    for link in range(len(links)):
        for end in range(2):
            robot, squared = links[link, end], 0.0
            if not 0 <= robot < len(own):
                raise ValueError("a link is to a robot that has no position")
            for axis in range(axes):
                squared += (own[robot, axis] - others[link, end, axis]) ** 2
            if 0 < squared < reach * reach:
                distance = math.sqrt(squared)
                push = strength * (1 / distance - 1 / reach) / (squared * distance)
                for axis in range(axes):
                    forces[robot, axis] += push * (own[robot, axis] - others[link, end, axis])
    for robot in range(len(own) if speed >= 0 else 0):
        squared = 0.0
        for axis in range(axes):
            squared += forces[robot, axis] ** 2
        for axis in range(axes if squared > 0 else 0):
            forces[robot, axis] *= speed / math.sqrt(squared)
    return forces
