"""A toy simulator for teamsmith: wheels slip, so a robot gets only a share of the speed that it is asked for."""

import math

from teamsmith.extend import Driver, Feedback, Move, Pose, RefusedError, Scenario, Simulator, SimulatorOptions

FASTEST = 3.0  # m/s. Above this, a robot would skid, which a fixed share does not describe.


class Slippery(Simulator):
    """The entry point in pyproject.toml names this class."""

    class Options(SimulatorOptions):
        share: float = 0.8  # Users set it with `--option share=0.5`.

    def open(self, scenario: Scenario, seed: int) -> Driver:
        if not 0 < self.options.share <= 1:
            raise RefusedError(f"the option share must be above 0 and at most 1, not {self.options.share}")
        # To refuse by name is better than to give a result that cannot be trusted.
        for robot in scenario.robots:
            if robot.drive is not None and robot.drive.speed > FASTEST:
                raise RefusedError(f"{robot.name} is faster than {FASTEST} m/s, and slippery cannot simulate a skid")
        return SlipperyDriver(self.options.share)


class SlipperyDriver(Driver):
    """One run. It keeps no poses, since each move says where the robots are."""

    title = "The slippery floor"
    repeatable = True  # No chance is involved, so one run is enough for a verdict.
    # `flies` and `holonomic` stay False, so teamsmith itself refuses such robots.

    def __init__(self, share: float) -> None:
        self.share = share

    def step(self, move: Move) -> Feedback:
        seconds = move.until - move.start
        poses = []
        for pose, twist in zip(move.poses, move.twists, strict=True):
            speed = self.share * twist.ahead  # Report the speed that it got, not the one that was asked for.
            heading = pose.heading + twist.turn * seconds
            way = speed * seconds
            poses.append(Pose(pose.x + way * math.cos(heading), pose.y + way * math.sin(heading), heading, speed))
        return Feedback(poses)
