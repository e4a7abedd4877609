"""Each robot steers by its own gossiped picture of the team, with fixed gains or with ones that it picks itself."""

from functools import partial

import law
import numpy as np
from law import Array
from searches import SEARCHES

from teamsmith.algorithm import Swarm, Views, toolbox


class Static(Swarm):
    rate = 10.0
    memory = 3.0  # s; long enough for word to get through at 80 % loss

    width: float
    sigma, psi, zeta = 2.0, 1.0, 1.0

    def on_start(self) -> None:
        self.rows = np.arange(len(self.team))
        self.gains = np.tile([self.sigma, self.psi, self.zeta], (len(self.team), 1))

    def control(self, views: Views) -> Array:
        positions, known = views.positions, views.known
        weights = toolbox.link_weights(positions, self.ranges, width=self.width, present=known)
        terms = np.empty((len(known), 3, len(known), 2))  # [picture, term, robot, x or y]
        terms[:, 0] = law.connectivity(positions, weights, self.width, known)
        terms[:, 1] = law.resilience(positions, weights, self.rng.random(known.shape))
        terms[:, 2] = law.coverage(positions, weights)
        self.choose_gains(views, terms)
        velocities: Array = (self.gains[:, None] @ terms[self.rows, :, self.rows])[:, 0]
        return velocities

    def choose_gains(self, views: Views, terms: Array) -> None:
        if self.time == 0:
            for robot in range(len(self.team)):
                self.set_variable("gains", self.gains[robot].tolist(), robot)


class Optimised(Static):
    """A robot keeps its old gains until its search has taken its time."""

    cover: float
    period: int = 50
    candidates: int = 250
    search = "random"
    aim = "product"
    triple_time = 0.0

    def on_start(self) -> None:
        super().on_start()
        if self.search not in SEARCHES or self.aim not in law.AIMS or min(self.period, self.candidates) < 1:
            raise ValueError(
                f"the search is one of {', '.join(SEARCHES)}, the aim one of {', '.join(law.AIMS)}, "
                "and the period and the candidates are at least 1"
            )
        self.steps = self.next_search = self.ready_at = 0
        self.found: dict[int, Array] = {}

    def choose_gains(self, views: Views, terms: Array) -> None:
        self.adopt_if_ready()
        if self.steps >= self.next_search:
            self.found = {
                robot: self.best_gains(robot, views, terms) for robot in np.flatnonzero(views.working).tolist()
            }
            self.ready_at = self.steps + round(self.candidates * self.triple_time * self.rate)
            self.next_search = max(self.steps + self.period, self.ready_at)
            self.adopt_if_ready()
        self.steps += 1

    def adopt_if_ready(self) -> None:
        while self.found and self.steps >= self.ready_at:
            robot, gains = self.found.popitem()
            self.gains[robot] = gains
            self.set_variable("gains", gains.tolist(), robot)

    def best_gains(self, robot: int, views: Views, terms: Array) -> Array:
        known = views.known[robot]
        score = partial(
            law.scores,
            positions=views.positions[robot, known],
            terms=terms[robot][:, known],
            stride=self.top_speeds[robot] * (1 / self.rate),
            step=1 / self.rate,
            ranges=self.ranges[known],
            width=self.width,
            cover=self.cover,
            aim=self.aim,
        )
        return SEARCHES[self.search](score, self.candidates, self.gains[robot].copy(), self.rng)
