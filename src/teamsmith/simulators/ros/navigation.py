"""Hands each trip to the robot's own navigation, as one goal after another."""

import math
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from teamsmith.codegen.ros_topics import GUARD
from teamsmith.simulators.ros.actions import ACTIONS, Outcome
from teamsmith.simulators.ros.link import Link
from teamsmith.simulators.ros.messages import Message
from teamsmith.simulators.ros.motion import Motion, has_moved
from teamsmith.simulators.ros.plan import LinkError, Plan, Pose, RobotLink
from teamsmith.simulators.ros.sampling import EPSILON

_CANCEL_AGAIN_SECONDS = 0.2  # rosbridge drops the cancelling of a goal that has not been accepted yet
_STALLS_TO_SET_OFF = 5  # it has to plan first
_BLOCKED_BRIDGE = "rosbridge passes nothing during a goal unless it has send_action_goals_in_new_thread"


@dataclass
class _Trip:
    number: int
    points: list[tuple[float, float]]
    share: float  # of the top speed
    passed: int = 0


@dataclass
class _Goal:
    id: str
    trip: int
    end: tuple[Outcome, str, float] | None = None  # with any words about it, and the clock's time
    withdrawn: tuple[float, float] | None = None  # at these times, by the wall and by the clock
    cancel_due: float = 0.0


class Navigation(Motion):
    def __init__(self, plan: Plan, link: Link) -> None:
        super().__init__(plan, link)
        self._navigators = [_Navigator(plan, link, robot) for robot in plan.robots]
        self._guarded: set[str] = set()
        self._has_begun = False

    def open(self) -> None:
        self._link.repeats_beats = True
        for navigator in self._navigators:
            navigator.action.open()
        for topic in self._guards():
            self._link.bridge.subscribe(topic, "std_msgs/Empty")
            self._link.listen(topic, partial(self._hear_guard, topic))

    def take_over(self) -> None:
        for navigator in self._navigators:
            navigator.action.take_over()

    def get_ready(self) -> None:
        link, guards = self._link, self._guards()
        if not link.insist(link.send_mark, lambda: self._guarded >= guards, self._plan.options.patience):
            raise LinkError(
                f"has no guard that answers on {min(guards - self._guarded)}, so a robot would drive on to its goal if "
                "the link broke. Start the generated package with guards:=true, or use --option guarded=false"
            )

    def order(self, request: dict[str, Any]) -> None:
        if not self._has_begun:  # this arms the guards, in case a goal is the last thing to get through
            self._has_begun = True
            self._link.beat(self._link.sampler.origin or 0.0)
        for robot, trip in request["trips"]:
            self._navigators[robot].assign(trip and _Trip(*trip))
        for navigator in self._navigators:
            navigator.pursue()

    def follow(self, poses: Sequence[Pose], seconds: float) -> dict[str, Any]:
        news: dict[str, list[Any]] = {"arrived": [], "passed": [], "given_up": []}
        for navigator, pose in zip(self._navigators, poses, strict=True):
            navigator.follow(pose, seconds, news)
        return news

    def stop(self) -> None:
        for navigator in self._navigators:
            navigator.withdraw()

    def has_stopped(self) -> bool:
        return not any(each.goal and not each.goal.end for each in self._navigators)

    def account(self, *, is_confirmed: bool) -> str:
        if is_confirmed:
            return "The robots have confirmed that their goals have ended"
        left = "the guards are left to cancel them" if self._plan.options.guarded else "they may drive on"
        text = f"The robots have not confirmed that their goals have ended, so {left}"
        if self._plan.options.navigation == "nav2" and self._link.is_open:
            text += f". {_BLOCKED_BRIDGE}"
        return text

    def hand_back(self) -> None:
        for navigator in (each for each in self._navigators if not each.goal or each.goal.end):
            navigator.limit_speed(1.0)

    def _guards(self) -> set[str]:
        return {f"/{robot.namespace}/{GUARD}" for robot in self._plan.robots if self._plan.options.guarded}

    def _hear_guard(self, topic: str, _: Message) -> None:
        self._guarded.add(topic)


class _Navigator:
    """One robot. It gets a goal only once its last has ended, since nav2 may cancel a waiting goal with the old one."""

    def __init__(self, plan: Plan, link: Link, robot: RobotLink) -> None:
        self._options, self._link, self._robot = plan.options, link, robot
        self.action = ACTIONS[plan.options.navigation](link, robot.namespace, plan.options, self._hear_end)
        self.goal: _Goal | None = None
        self._trip: _Trip | None = None
        self._pose, self._share, self._time = robot.start, 1.0, 0.0
        self._first_pose: Pose | None = None
        self._unmoved_seconds: float | None = 0.0  # with a goal, until it first moves

    def assign(self, trip: _Trip | None) -> None:
        if trip and self._trip and trip.number == self._trip.number:
            self._trip.share = trip.share
        else:
            self._trip = trip

    def pursue(self) -> None:
        trip, goal = self._trip if self._trip and self._trip.share else None, self.goal
        if goal and (goal.withdrawn or not trip or trip.number != goal.trip):
            self.withdraw()
        if goal and goal.withdrawn and goal.end:
            self.goal = None
        if trip:
            self.limit_speed(trip.share)
        if trip and not self.goal:
            x, y = trip.points[trip.passed]
            is_there = math.dist((x, y), self._pose[:2]) < self._options.start_tolerance
            heading = self._pose.heading if is_there else math.atan2(y - self._pose.y, x - self._pose.x)
            self.goal = _Goal(f"teamsmith-{uuid.uuid4()}", trip.number)
            self.action.send(self.goal.id, Pose(x, y, heading))

    def withdraw(self) -> None:
        if not (goal := self.goal):
            return
        now = time.monotonic()
        if goal.end and self._trip and goal.trip == self._trip.number:
            return  # its own end came first, and still counts
        goal.withdrawn = goal.withdrawn or (now, self._time)
        if not goal.end and now >= goal.cancel_due:
            goal.cancel_due = now + _CANCEL_AGAIN_SECONDS
            self.action.cancel(goal.id)

    def limit_speed(self, share: float) -> None:
        if share != self._share:
            self.action.limit_speed(share)
            self._share = share

    def follow(self, pose: Pose, seconds: float, news: dict[str, list[Any]]) -> None:
        self._pose, self._time = pose, self._time + seconds
        self._check_that_it_sets_off(seconds)
        if not (goal := self.goal):
            return
        if goal.withdrawn:
            self._check_cancelling(goal, *goal.withdrawn)
        elif goal.end and goal.end[2] <= (self._link.sampler.origin or 0.0) + self._time + EPSILON:
            self.goal = None  # only now has the pose caught up with the result
            self._conclude(*goal.end[:2], news)

    def _conclude(self, outcome: Outcome, words: str, news: dict[str, list[Any]]) -> None:
        assert self._trip
        trip, name = self._trip, self._robot.name
        x, y = trip.points[trip.passed]
        about = f"the goal of {name} at ({x:.2f}, {y:.2f}) m"
        if outcome is Outcome.REFUSED:
            raise LinkError(f"refused {about}. Is {self.action.name} active? It said: {words[:300]}")
        if outcome is Outcome.CANCELLED:  # whoever did that wants no further goal to be sent
            advice = f". {_BLOCKED_BRIDGE}" if self._options.navigation == "nav2" else ""
            raise LinkError(f"had {about} cancelled by someone else, or by its guard after a gap in the link{advice}")
        if outcome is Outcome.GIVEN_UP:
            news["given_up"].append(trip.number)
            self._trip = None
            return
        if (away := math.dist((x, y), self._pose[:2])) > self._options.goal_tolerance:
            raise LinkError(
                f"says that {about} is reached, but {self._robot.pose_topic} puts it {away:.2f} m away. The frame "
                f"'{self._options.goal_frame}' and the poses must agree with the model, within --option goal_tolerance"
            )
        trip.passed += 1
        news["passed"].append((trip.number, trip.passed))
        if trip.passed == len(trip.points):
            news["arrived"].append(trip.number)
            self._trip = None

    def _check_cancelling(self, goal: _Goal, wall_time: float, run_time: float) -> None:
        is_late = time.monotonic() - wall_time > self._options.silence and self._time - run_time > self._options.stale
        if is_late and not goal.end:
            raise LinkError(f"has not cancelled the goal of {self._robot.name} on {self.action.name} when told to")

    def _check_that_it_sets_off(self, seconds: float) -> None:
        self._first_pose = self._first_pose or self._pose
        if self._unmoved_seconds is None or has_moved(self._first_pose, self._pose):
            self._unmoved_seconds = None
        elif self.goal and self._trip:
            is_far = math.dist(self._trip.points[self._trip.passed], self._pose[:2]) > self._options.goal_tolerance
            self._unmoved_seconds += seconds * is_far
            if self._unmoved_seconds >= _STALLS_TO_SET_OFF * self._options.stall:
                raise LinkError(
                    f"has never moved {self._robot.name}, in {self._unmoved_seconds:.1f} s of goals on "
                    f"{self.action.name}. Its navigation may refuse them, lack a pose or a way, or disagree with the "
                    "motors on whether commands are stamped. If it is only slow to start, raise --option stall"
                )

    def _hear_end(self, goal: str, outcome: Outcome, words: str) -> None:
        if self.goal and self.goal.id == goal and not self.goal.end:
            self.goal.end = outcome, words, self._link.sampler.now
