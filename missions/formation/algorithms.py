"""Each robot keeps its distances to its neighbours, as last heard, and to the centre of the dome."""

import numpy as np
from dome import Array, dome

from teamsmith.algorithm import Mesh, MeshViews, toolbox

MU = 0.5
GAIN = 0.5  # the authors' command: the goal is 2 u / 4 away, and is approached at 1 / s
FASTEST = 0.08  # m/s along each axis, which is their limit of 0.32 on 2 u
LOWEST = 0.1  # m, for a drone
REACH, DODGE = 0.3, 0.1  # m and m/s, of the avoidance
PAPERS_RADIUS = 2.0  # m; in a larger dome, speeds grow and the pull to the sphere shrinks in proportion


class HoldDome(Mesh):
    rate = 50.0

    radius: float
    sign = 1.0
    stretch = 1.0
    cut = 0

    def on_start(self) -> None:
        flies = self.top_climbs > 0
        targets, links, lengths = dome(len(flies), int((~flies).sum()), self.radius)
        self.links = links = links[self.cut :]
        self.shape = toolbox.Formation(links, self.stretch * lengths[self.cut :])
        self.repulsion = toolbox.Repulsion(links, REACH)
        if self.shape.lengths.max(initial=0) > 2 * self.radius:
            raise ValueError("the target distances are impossible: one is more than the dome's diameter")
        if loose := toolbox.flexes(targets, links, guides=(targets, np.outer(~flies, (0, 0, 1)))):
            raise ValueError(f"the graph is not rigid: even on the sphere and the floor, it can flex in {loose} way(s)")
        scale = max(1.0, self.radius / PAPERS_RADIUS)
        self.gains = self.sign * GAIN * MU * scale, self.sign * GAIN / scale**2
        self.fastest = FASTEST * scale
        self.floor = np.where(flies, LOWEST, 0.0)

    def law(self, places: Array, heard: Array) -> Array:
        """Equation 4 times the command's gain, with its sign corrected."""
        along_links, to_sphere = self.gains
        slack = self.radius**2 - np.vecdot(places, places)
        velocities: Array = along_links * self.shape.pull(places, heard) + (to_sphere * slack)[:, None] * places
        return velocities

    def control(self, views: MeshViews) -> Array:
        places = views.positions
        velocities = np.minimum(np.maximum(self.law(places, views.heard), -self.fastest), self.fastest)
        velocities += self.repulsion.sidestep(places, views.heard, speed=DODGE)
        velocities[:, 2] = np.maximum(velocities[:, 2], self.floor - places[:, 2])
        return velocities
