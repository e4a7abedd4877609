import numpy as np
from dome import dome

from teamsmith.algorithm import toolbox
from teamsmith.extend import GoalAction, Track

RUNAWAY = 3.0  # times the first error


class EdgeError(GoalAction):
    """The paper defines no error. Ours is the sum over links of |distance - target|, per robot and per second run."""

    radius: float
    stretch: float
    tolerance: float
    iae: float
    itae: float
    final: float  # the mean over links
    off_sphere: float  # the mean over robots, at the end

    def on_start(self) -> None:
        on_rim = sum(not robot.top_climb for robot in self.robots)
        _, links, lengths = dome(len(self.robots), on_rim, self.radius)
        self.shape, self.error = toolbox.Formation(links, self.stretch * lengths), toolbox.ErrorIntegrals()

    def on_track(self, track: Track) -> None:
        error, links = self.error, len(self.shape.links)
        error.add(track.times, np.abs(self.shape.errors(track.points)).sum(axis=1))
        self.final = error.last / links  # already now, so that a replay shows it fall
        self.off_sphere = np.abs(np.linalg.norm(track.points[-1], axis=1) - self.radius).mean()
        if error.last > RUNAWAY * max(error.first, self.tolerance * links):
            raise ValueError(
                f"the controller diverges: the mean edge error has grown from {error.first / links:.2f} m "
                f"to {error.last / links:.2f} m"
            )

    def on_deadline(self) -> None:
        robot_seconds = len(self.robots) * self.time
        self.iae, self.itae = self.error.iae / robot_seconds, self.error.itae / robot_seconds
        if self.final < self.tolerance:
            self.complete()
        else:
            self.violate(
                f"the mean edge error is still {self.final:.3f} m. "
                "The target distances may not fit the dome, or the robots hear too little"
            )
