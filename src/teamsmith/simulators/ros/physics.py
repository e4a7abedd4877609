"""Pilots the robots of a ROS system, by way of the driver."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from teamsmith.codegen.ros_topics import virtual_robots, wiring_of
from teamsmith.model.scenario import Scenario
from teamsmith.programs.program import Program
from teamsmith.simulators.outside.physics import PilotedPhysics
from teamsmith.simulators.ros.fences import Fences
from teamsmith.simulators.ros.messages import to_message
from teamsmith.simulators.ros.options import RosOptions
from teamsmith.simulators.ros.plan import Plan, Pose, RobotLink, VariableLink
from teamsmith.support.errors import RefusedError

_USUAL_RESPONSE = 0.25  # s; a command may well miss the step that it was meant for


class RosPhysics(PilotedPhysics):
    def __init__(self, scenario: Scenario, seed: int, options: RosOptions) -> None:
        self._plan = plan_for(scenario, options)
        self.response = self._plan.response
        self._types = {variable.name: variable.type for variable in self._plan.variables}
        self._virtual, self._fences = virtual_robots(scenario), Fences(scenario)
        self.is_paced = self._plan.options.clock == "wall"
        super().__init__(f"ROS at {options.address}", scenario, seed, options, set(self._virtual))
        self._robots["velocity_lag"][self._outside] = 0.0  # they have their own

    def used_seed(self) -> bool:
        return True  # no two runs over a live link are alike

    def publish(self, variable: str, robot: int | None, value: Any) -> None:
        super().publish(variable, robot, to_message(variable, self._types[variable], value, self._plan.options.version))

    def _request(self, seconds: float) -> Mapping[str, Any]:
        points = self.points()
        if breach := self._fences.breach(points, self._clock.time_of(self._step)):
            return {"breach": breach}  # the driver fails the run, as only it learns whether the stop got through
        virtual = np.column_stack((self.poses(), points[:, 2]))[self._virtual]
        return {**super()._request(seconds), "virtual": virtual.tolist()}

    def _start(self, driver: Program) -> Mapping[str, Any]:
        command = [sys.executable, "-P", "-m", f"{__package__}.driver"]
        driver.start(command, environment={"ROSLIBPY_TRANSPORT": "twisted"})
        return self._plan.to_json()


def plan_for(scenario: Scenario, options: RosOptions) -> Plan:
    wiring, virtual = wiring_of(scenario), set(virtual_robots(scenario))
    usual_clock = "wall" if any(robot.real for robot in scenario.robots) else "topic"
    options = options.model_copy(update={"clock": options.clock or usual_clock})
    pose, command, clock = (wiring.tagged[tag] for tag in ("position", "set_velocity", "time"))
    problems = dict(wiring.problems)
    if options.clock == "wall" and clock.variable:
        problems[clock.variable] = "with the option clock=wall, time comes from no topic"
    if problems:
        raise RefusedError("\n".join(f"ROS cannot honour the variable '{n}': {why}" for n, why in problems.items()))
    control_step = scenario.clock.control_step
    response = options.response or _USUAL_RESPONSE
    robots = [
        RobotLink(each.name, poses, orders, Pose(*each.home, each.heading, each.altitude), each.flies)
        for each, poses, orders in zip(scenario.robots, wiring.topics(pose), wiring.topics(command), strict=True)
    ]
    return Plan(
        options=options,
        control_step=control_step,
        response=max(response, control_step),
        clock_topic=f"/{clock.topic}",
        pose_type=pose.type,
        command_type="geometry_msgs/TwistStamped" if options.stamped else command.type,
        robots=[robot for number, robot in enumerate(robots) if number not in virtual],
        virtual_topics=[robots[number].pose_topic for number in sorted(virtual)],
        variables=[
            VariableLink(channel.variable, number if channel.per_robot else None, topic, channel.type)
            for channel in wiring.generic
            for number, topic in enumerate(wiring.topics(channel))
        ],
    )
