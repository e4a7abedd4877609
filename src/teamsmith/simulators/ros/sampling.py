"""Turns the stream of clock ticks and stamped poses into one sample for each step. It reads no clock of its own."""

import math
from collections import deque
from collections.abc import Sequence

from teamsmith.simulators.ros.plan import LinkError, Pose, RobotLink

EPSILON = 1e-6  # s


class Sampler:
    """Its time 0 is the first tick that it is given."""

    def __init__(self, robots: Sequence[RobotLink], stale: float, *, running: bool) -> None:
        self._robots = robots
        self._stale = stale
        self._running = running  # before a run, a reset may turn time back
        self._trails: list[deque[tuple[float, Pose]]] = [deque() for _ in robots]
        self.origin: float | None = None
        self.now = 0.0

    def tick(self, time: float) -> None:
        if self.origin is not None and time < self.now - EPSILON:
            if self._running:
                raise LinkError(
                    f"turned its clock back from {self.now:.2f} s to {time:.2f} s. Was it reset, or are there two?"
                )
            self.origin = None
        if self.origin is None:
            self.origin = time
        self.now = time

    def add(self, robot: int, stamp: float, pose: Pose) -> None:
        trail = self._trails[robot]
        if trail and stamp < trail[-1][0] and not self._running:
            trail.clear()
        if not trail or stamp > trail[-1][0]:
            trail.append((stamp, pose))

    def awaited(self, time: float) -> list[RobotLink]:
        """The robots whose pose at this time is not known yet. None is, until the clock has got there."""
        if self.origin is None or self.now < self.origin + time - EPSILON:
            return []
        due = self.origin + time - EPSILON
        return [
            robot for robot, trail in zip(self._robots, self._trails, strict=True) if not trail or trail[-1][0] < due
        ]

    def sample(self, time: float) -> list[Pose] | None:
        """None until the clock and every robot have got this far. Times must not decrease."""
        if self.origin is None or self.now < self.origin + time - EPSILON:
            return None
        if awaited := self.awaited(time):
            if self._running and self.now - self.origin - time > self._stale + EPSILON:
                raise self._gone_stale(awaited[0], self.origin + time)
            return None
        return [self._pose_at(robot, self.origin + time) for robot in range(len(self._robots))]

    def _pose_at(self, robot: int, time: float) -> Pose:
        trail, link = self._trails[robot], self._robots[robot]
        while len(trail) > 1 and trail[1][0] <= time + EPSILON:
            trail.popleft()
        since, before = trail[0]
        if since > time + self._stale + EPSILON:
            raise LinkError(
                f"stamps {link.pose_topic} with {since:.2f} s when its clock says {time:.2f} s. "
                "For robots that run on real time, use --option clock=wall"
            )
        if since >= time - EPSILON:
            return before
        until, after = trail[1]
        if until - since > self._stale + EPSILON:
            raise self._gone_stale(link, time)
        share = (time - since) / (until - since)
        turn = math.remainder(after.heading - before.heading, math.tau)
        x, y = before.x + share * (after.x - before.x), before.y + share * (after.y - before.y)
        return Pose(x, y, before.heading + share * turn, before.z + share * (after.z - before.z))

    def _gone_stale(self, robot: RobotLink, time: float) -> LinkError:
        return LinkError(
            f"gave no fresh pose of {robot.name} on {robot.pose_topic} for more than {self._stale:g} s, "
            f"{time - (self.origin or 0.0):.1f} s into the run"
        )


def from_start(start: Pose, relative: Pose) -> Pose:
    cos, sin = math.cos(start.heading), math.sin(start.heading)
    x, y = start.x + cos * relative.x - sin * relative.y, start.y + sin * relative.x + cos * relative.y
    return Pose(x, y, start.heading + relative.heading, start.z + relative.z)
