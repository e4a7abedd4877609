"""Each robot keeps its distances to its neighbours, as last heard, and to the centre of the dome."""

import numpy as np
from dome import Array, dome

from teamsmith.algorithm import Mesh, MeshViews, toolbox

MU = 0.5
GAIN = 0.5  # the authors' command: the goal is 2 u / 4 away, and is approached at 1 / s
FASTEST = 0.08  # m/s along each axis, which is their limit of 0.32 on 2 u
LOWEST = 0.1  # m, for a drone
REACH, DODGE = 0.3, 0.1  # m and m/s, of the avoidance
PAPERS_RADIUS = 2.0  # m; beyond it, speeds grow, and the pull to the sphere is weakened or it would crumple the mesh


class HoldDome(Mesh):
    rate = 50.0

    radius: float
    sign = 1.0
    stretch = 1.0
    cut = 0

    def on_start(self) -> None:
        flies, scale = self.top_climbs > 0, max(1.0, self.radius / PAPERS_RADIUS)
        targets, links, lengths = dome(len(flies), int((~flies).sum()), self.radius)
        self.links = links = links[self.cut :]
        self.shape = toolbox.Formation(links, self.stretch * lengths[self.cut :], self.sign * GAIN * MU * scale)
        self.repulsion = toolbox.Repulsion(links, REACH)
        if self.shape.lengths.max(initial=0) > 2 * self.radius:
            raise ValueError("the target distances are impossible: one is more than the dome's diameter")
        if loose := toolbox.flexes(targets, links, guides=(targets, np.outer(~flies, (0, 0, 1)))):
            raise ValueError(f"the graph is not rigid: even on the sphere and the floor, it can flex in {loose} way(s)")
        self.sphere_gain = self.sign * GAIN / scale**5
        self.fastest = np.full(targets.shape, FASTEST * scale)
        self.slowest, self.floor = -self.fastest, np.where(flies, LOWEST, 0.0)

    def control(self, views: MeshViews) -> Array:
        """Equation 4 with its sign corrected, the authors' limit on it, and equation 3."""
        places, heard = views.positions, views.heard
        wanted = self.shape.pull(places, heard) + toolbox.tether(places, self.radius, self.sphere_gain)
        velocities: Array = np.minimum(np.maximum(wanted, self.slowest), self.fastest)
        velocities += self.repulsion.sidestep(places, heard, speed=DODGE)
        up = velocities[:, 2]
        np.maximum(up, self.floor - places[:, 2], out=up)
        return velocities
