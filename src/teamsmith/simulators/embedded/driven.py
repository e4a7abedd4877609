"""Physics in which a driver moves the robots.

The kernel follows the poses that the driver reports, for batteries, sensor footprints and tracks. It also steers the
robots of a driver that does not navigate, and moves the virtual ones itself.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from teamsmith.codegen.target import omission, traffic_rules
from teamsmith.model.hardware import Robot
from teamsmith.model.scenario import Scenario, instant
from teamsmith.model.track import Floats
from teamsmith.simulators.contract import Driver, Feedback, Move, Pose, Twist
from teamsmith.simulators.embedded.arenas import empty_arena
from teamsmith.simulators.embedded.kernel import layout
from teamsmith.simulators.embedded.kernel.compiling import CACHE
from teamsmith.simulators.embedded.kernel.controlling import control
from teamsmith.simulators.embedded.kernel.following import follow
from teamsmith.simulators.embedded.kernel.interface import RobotState, Signal
from teamsmith.simulators.embedded.physics import Physics
from teamsmith.support.compiling import compile_notice
from teamsmith.support.errors import ProgramError, RefusedError, counted

_POSE = [RobotState._fields.index(name) for name in Pose._fields]


class DrivenPhysics(Physics):
    def __init__(self, scenario: Scenario, seed: int, driver: Driver) -> None:
        self._driven = [number for number in range(len(scenario.robots)) if number not in driver.virtual]
        self._names = [scenario.robots[number].name for number in self._driven]
        _refuse_what_it_lacks(driver, scenario, [scenario.robots[number] for number in self._driven])
        robots = tuple(_within_grip(robot, driver.grip, scenario.clock.control_step) for robot in scenario.robots)
        super().__init__(scenario.model_copy(update={"robots": robots}), seed)
        self._driver, self.is_paced = driver, driver.is_paced
        self._longest_move = self._clock.control_step
        self._robots["outside"][self._driven], self._robots["beat"][self._driven] = True, layout.BEAT
        self._arena.frame["plain"] = True  # a real robot may be faster than the model says
        if driver.has_velocity_lag:
            self._robots["velocity_lag"][self._driven] = 0.0
        self._moves, self._reported_at = 0, 0.0
        self._feedback: Feedback | None = None  # until its time has come

    def advance(self, until: float) -> tuple[float, list[Signal]]:
        """The driver runs up to one move ahead, so it gets a command only for its next one."""
        _, signals = super().advance(self._time)  # what orders, tasks and new watches have brought about
        while self._time < until and not signals and not self.news:
            if self._time >= self._reported_at and (signals := self._move()):
                break
            _, signals = super().advance(min(until, self._reported_at))
            if self._feedback and self._time >= self._reported_at:
                self.news += self._feedback.news
                signals, self._feedback = signals + self._trip_ends(self._feedback), None
        return self._time, signals

    def used_seed(self) -> bool:
        return super().used_seed() or not self._driver.repeatable

    def publish(self, variable: str, robot: int | None, value: Any) -> None:
        self._driver.publish(variable, robot, value)

    def _move(self) -> list[Signal]:
        self._moves += 1
        start, until = self._time, instant(min(self._moves * self._longest_move, self._clock.duration))
        poses = list(map(Pose._make, self._all_states()[:, _POSE].tolist()))
        twists, signals = self._twists(until - start)
        self._feedback, self._reported_at = self._driver.step(Move(start, until, twists, poses)), until
        follow(self._robots, self._schedule, start, until, self._poses_in(self._feedback))
        return signals

    def _twists(self, seconds: float) -> tuple[list[Twist], list[Signal]]:
        """With the ends of the trips that steering has found."""
        twists, response = np.zeros((len(self._robots), 4)), max(self._driver.response, self._clock.control_step)
        count = control(self._arena, twists, seconds, response, float(self._driver.grip), not self.is_paced)
        signals = list(map(Signal._make, self._arena.signals[:count].tolist()))
        return list(map(Twist._make, twists[self._driven].tolist())), signals

    def _trip_ends(self, feedback: Feedback) -> list[Signal]:
        """The kernel has signalled those of the trips that it steers."""
        return []

    def _poses_in(self, feedback: Feedback) -> Floats:
        title, poses = self._driver.title, np.zeros((len(self._robots), len(Pose._fields)))
        if not isinstance(feedback, Feedback) or len(feedback.poses) != len(self._driven):
            raise ProgramError(f"{title} must answer each step with a Feedback of {counted(len(self._driven), 'pose')}")
        for number, name, pose in zip(self._driven, self._names, feedback.poses, strict=True):
            if not all(map(math.isfinite, pose)):
                raise ProgramError(f"{title} gave {name} a pose that is not a number")
            poses[number] = Pose(*pose)
        return poses


def _refuse_what_it_lacks(driver: Driver, scenario: Scenario, robots: list[Robot]) -> None:
    flyers = [each.name for each in robots if each.flies and not driver.flies]
    holonomic = [each for each in robots if each.drive and each.drive.holonomic and not driver.holonomic]
    sliding = [each.name for each in holonomic if not each.flies]
    deaf = not driver.has("publish")
    linked = [each.name for each in scenario.variables if each.topic and each.tag == "generic" and deaf]
    if refusals := (
        *omission("the flight of", flyers, "its driver does not say that it `flies`"),
        *omission("the holonomic drive of", sliding, "its wheels roll only the way that they face"),
        *omission("the wind or current for", (each.name for each in robots if each.flow), "it has none"),
        *traffic_rules(scenario, "only the embedded simulator manages traffic"),
        *omission("variable", linked, "it has a topic, and its driver has no `publish`"),
    ):
        raise RefusedError(f"{driver.title} cannot honour {'; '.join(refusals)}")


def _within_grip(robot: Robot, grip: float, control_step: float) -> Robot:
    """Steering must plan for what the tyres can do, or a fast robot skids past its waypoints."""
    if not (drive := robot.drive) or robot.flies or drive.speed <= grip * control_step:
        return robot
    gain = min(drive.acceleration or grip, grip)
    rates = {"acceleration": gain, "deceleration": min(drive.deceleration or gain, grip)}
    return robot.model_copy(update={"drive": drive.model_copy(update=rates)})


def load_following(notify: Callable[[str], None]) -> None:
    with compile_notice("what follows an outside simulator", CACHE, notify):
        empty = empty_arena()
        follow(empty.robots, empty.schedule, 0.0, 1.0, np.zeros((0, 5)))
        control(empty, np.zeros((0, 4)), 1.0, 1.0, 1.0, True)
