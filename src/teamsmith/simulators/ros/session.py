"""One run over the link: gets the robots to their starts, and then answers each request for a step."""

import math
import statistics
import time
from collections import deque
from typing import Any

from teamsmith.simulators.ros.link import STOP_SECONDS, Link
from teamsmith.simulators.ros.motion import Motion
from teamsmith.simulators.ros.plan import LinkError, Plan, Pose
from teamsmith.simulators.ros.sampling import EPSILON

_SETTLE_SECONDS = 0.2  # for the robots to connect to new topics, and to obey a reset
_THINKING_SECONDS = 0.5  # after this long without a request, the robots wait
_START_ANGLE = math.radians(15)
_LAG_STEPS = 21  # the lag that counts is the median over these, so a hiccup passes


class Session:
    def __init__(self, plan: Plan, link: Link, motion: Motion) -> None:
        self._plan = plan
        self._options = plan.options
        self._link = link
        self._motion = motion
        self._resets = bool(plan.options.reset_topic or plan.options.reset_service)
        self._steps = 0
        self._time = self._virtual_due = 0.0
        self._poses: list[Pose] = []
        self._lags: deque[float] = deque(maxlen=_LAG_STEPS)

    def prepare(self) -> dict[str, Any]:
        link, options = self._link, self._options
        self._motion.take_over()
        deadline = time.monotonic() + options.patience
        if options.reset_service and (objection := link.call(options.reset_service)) is not None:
            raise LinkError(f"could not be reset by the service {options.reset_service}: {objection}")
        while True:
            if options.reset_topic:
                link.bridge.publish(options.reset_topic, {})
            link.wait(lambda: False, _SETTLE_SECONDS)
            link.restart_sampling(running=False)
            self._poses = self._first_poses()
            try:
                self._check_starts()
            except LinkError:
                if not self._resets or time.monotonic() > deadline:
                    raise
            else:
                self._motion.get_ready()
                return {"poses": [_row(pose, 0.0) for pose in self._poses]}

    def next_request(self) -> Any:
        link = self._link
        while not self._steps and not link.wait(lambda: link.requests, self._options.patience):
            link.restart_sampling(running=False)  # the algorithm may take its time to start, but poses pile up
        if not link.wait(lambda: link.requests, min(_THINKING_SECONDS, self._options.silence)):
            self._motion.stop()
            if not link.insist(self._motion.stop, lambda: link.requests, self._options.silence - _THINKING_SECONDS):
                raise LinkError(
                    f"got no commands for {self._options.silence:g} s of real time, as the algorithm was busy. "
                    "If it needs that long, raise --option silence"
                )
        return link.requests.popleft()

    def step(self, request: dict[str, Any]) -> dict[str, Any]:
        link = self._link
        if "breach" in request:
            raise LinkError(f"cannot go on: {request['breach']}")
        if not self._steps:
            link.restart_sampling(running=True)
            self._poses = self._first_poses()
            self._check_starts()
            link.last_echo = link.sampler.origin or 0.0
        due = (link.sampler.origin or 0.0) + request["time"]
        self._send(request)
        link.beat(due)
        poses, seconds = self._poses_at(request["time"]), request["time"] - self._time
        speeds = [math.dist(new[:2], old[:2]) / seconds for new, old in zip(poses, self._poses, strict=True)]
        self._poses, self._time, self._steps = poses, request["time"], self._steps + 1
        self._check_lag()
        link.variables.check_echoes(time.monotonic() - self._options.silence)
        progress = self._motion.follow(poses, seconds)
        rows = list(map(_row, poses, speeds))
        return {"poses": rows, "news": link.variables.news_before(due), **progress}

    def stop(self) -> bool:
        """Whether that was confirmed. rosbridge forgets a client's unsent messages, so we wait."""
        link, motion, deadline = self._link, self._motion, time.monotonic() + STOP_SECONDS
        if not link.is_open:
            return False
        motion.stop()
        if not motion.has_stopped():
            link.send_mark()  # a clock in lock-step must run on, or the robots could not answer
            link.insist(motion.stop, motion.has_stopped, STOP_SECONDS)
        motion.hand_back()
        return link.mark(deadline - time.monotonic()) and motion.has_stopped()

    def _send(self, request: dict[str, Any]) -> None:
        self._motion.order(request)
        if self._plan.virtual_topics and self._time >= self._virtual_due - EPSILON:
            self._virtual_due = self._time + self._options.virtual_period
            self._link.show_virtual(map(Pose._make, request["virtual"]), (self._link.sampler.origin or 0) + self._time)
        for name, robot, message in request["posts"]:
            self._link.bridge.publish(self._link.variables.post(name, robot, message, time.monotonic()), message)

    def _first_poses(self) -> list[Pose]:
        link, patience = self._link, self._options.patience
        link.wait(lambda: link.sampler.sample(0.0) is not None, patience)
        if (poses := link.sampler.sample(0.0)) is not None:
            return poses
        if link.sampler.origin is None:
            raise LinkError(
                f"published nothing on {self._plan.clock_topic} in {patience:g} s. "
                "For robots that run on real time, use --option clock=wall"
            )
        robot = link.sampler.awaited(0.0)[0]
        raise LinkError(
            f"gave no fresh pose of {robot.name} in {patience:g} s. It must publish {self._plan.pose_type} on "
            f"{robot.pose_topic}, stamped with the current time, and rosbridge must allow that topic"
        )

    def _poses_at(self, mission_time: float) -> list[Pose]:
        link, silence, asked = self._link, self._options.silence, time.monotonic()
        while (poses := link.sampler.sample(mission_time)) is None:
            left = max(link.last_ticked, asked) + silence - time.monotonic()
            if left <= 0:
                raise self._stalled(mission_time)
            link.wait(lambda: link.sampler.sample(mission_time) is not None, left)
        return poses

    def _stalled(self, mission_time: float) -> LinkError:
        link = self._link
        how_long = f"for {self._options.silence:g} s of real time, {self._time:.1f} s into the run"
        awaited = link.sampler.awaited(mission_time)
        self._motion.stop()
        if not link.mark(STOP_SECONDS):
            return LinkError(f"has not answered {how_long}")
        if awaited:
            return LinkError(f"gave no fresh pose of {awaited[0].name} on {awaited[0].pose_topic} {how_long}")
        return LinkError(f"did not advance {self._plan.clock_topic} {how_long}")

    def _check_starts(self) -> None:
        for robot, pose in zip(self._plan.robots, self._poses, strict=True):
            turned = abs(math.remainder(pose.heading - robot.start.heading, math.tau))
            away = math.hypot(math.dist(pose[:2], robot.start[:2]), pose.z - robot.start.z)
            if away > self._options.start_tolerance or turned > _START_ANGLE:
                advice = (
                    "The reset has not helped" if self._resets else "Move it, or name a reset_topic or reset_service"
                )
                if self._options.frame == "world":
                    advice += ". If its poses count from its start, use --option frame=start"
                raise LinkError(f"has {robot.name} {_place(pose)}, but it starts {_place(robot.start)}. {advice}")

    def _check_lag(self) -> None:
        self._lags.append(self._link.sampler.now - self._link.last_echo)
        if len(self._lags) == _LAG_STEPS and (lag := statistics.median(self._lags)) > self._plan.response + EPSILON:
            raise LinkError(
                f"outruns the link: commands arrive {lag:.2f} s late by its clock, and steering bears "
                f"{self._plan.response:g} s. Slow the clock, speed up the algorithm, or raise --option response"
            )


def _row(pose: Pose, speed: float) -> tuple[float, ...]:
    return pose.x, pose.y, pose.heading, speed, pose.z


def _place(pose: Pose) -> str:
    height = f" and {pose.z:.2f} m up," if pose.z else ""
    return f"at ({pose.x:.2f}, {pose.y:.2f}) m{height} facing {round(math.degrees(pose.heading)) % 360} deg"
