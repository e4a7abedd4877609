"""Sends velocities to the robots of a ROS system, by way of a program that holds the connection."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from teamsmith.codegen.ros_topics import virtual_robots, wiring_of
from teamsmith.model.scenario import Scenario
from teamsmith.programs.program import Program
from teamsmith.simulators.contract import Feedback, Move
from teamsmith.simulators.outside.driver import ProgramDriver
from teamsmith.simulators.ros.fences import Fences
from teamsmith.simulators.ros.messages import to_message
from teamsmith.simulators.ros.options import RosOptions
from teamsmith.simulators.ros.plan import Plan, Pose, RobotLink, VariableLink
from teamsmith.support.errors import RefusedError

_USUAL_RESPONSE = 0.25  # s; a command may well miss the step that it was meant for


class RosDriver(ProgramDriver):
    flies = has_velocity_lag = True

    def __init__(self, scenario: Scenario, options: RosOptions) -> None:
        super().__init__(options)
        self._plan, self._fences = plan_for(scenario, options), Fences(scenario)
        self._types = {variable.name: variable.type for variable in self._plan.variables}
        self.title, self.response = f"ROS at {options.address}", self._plan.response
        self.virtual, self.is_paced = virtual_robots(scenario), self._plan.options.clock == "wall"

    def publish(self, variable: str, robot: int | None, value: Any) -> None:
        self._post(variable, robot, to_message(variable, self._types[variable], value, self._plan.options.version))

    def step(self, move: Move) -> Feedback:
        if breach := self._fences.breach(np.array([(pose.x, pose.y, pose.z) for pose in move.poses]), move.start):
            self._request(move.until, breach=breach)  # it fails the run, as only it learns whether the stop got through
        virtual = [(pose.x, pose.y, pose.heading, pose.z) for pose in map(move.poses.__getitem__, self.virtual)]
        answer = self._request(move.until, commands=move.twists, virtual=virtual)
        return Feedback(answer["poses"], news=answer.get("news", ()))

    def _launch(self, program: Program) -> Mapping[str, Any]:
        command = [sys.executable, "-P", "-m", f"{__package__}.program"]
        program.start(command, environment={"ROSLIBPY_TRANSPORT": "twisted"})
        return self._plan.model_dump(mode="json")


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
