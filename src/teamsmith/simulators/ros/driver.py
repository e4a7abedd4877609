"""Sends velocities or goals to the robots of a ROS system, by way of a program that holds the connection."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from teamsmith.codegen.ros_topics import virtual_robots, wiring_of
from teamsmith.codegen.target import omission
from teamsmith.model.scenario import Scenario
from teamsmith.programs.program import Program
from teamsmith.simulators.contract import Feedback, Move, Route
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
        virtual = [(pose.x, pose.y, pose.heading, pose.z) for pose in map(move.poses.__getitem__, self.virtual)]
        answer = self._request_within_fences(move, commands=move.twists, virtual=virtual)
        return Feedback(answer["poses"], news=answer["news"])

    def _request_within_fences(self, move: Move, **request: Any) -> Any:
        if breach := self._fences.breach(np.array([(pose.x, pose.y, pose.z) for pose in move.poses]), move.start):
            request = {"breach": breach}  # the program fails the run, as only it learns whether the stop got through
        return self._request(move.until, **request)

    def _launch(self, program: Program) -> Mapping[str, Any]:
        command = [sys.executable, "-P", "-m", f"{__package__}.program"]
        program.start(command, environment={"ROSLIBPY_TRANSPORT": "twisted"})
        return self._plan.model_dump(mode="json")


class NavigatingRosDriver(RosDriver):
    """Each robot's own navigation drives its trips."""

    flies = False

    def __init__(self, scenario: Scenario, options: RosOptions) -> None:
        super().__init__(scenario, options)
        robots = scenario.robots
        if refusals := (
            *omission("the flight of", (each.name for each in robots if each.flies), "its goals are on the ground"),
            *omission("the virtual robot", (robots[n].name for n in self.virtual), "the real ones could not avoid it"),
        ):
            raise RefusedError(f"{options.navigation} cannot honour {'; '.join(refusals)}")
        self._robots, self.holonomic = robots, True
        self._trips: list[tuple[int, Any]] = []

    def set_route(self, robot: int, route: Route | None) -> None:
        name, drive = self._robots[robot].name, self._robots[robot].drive
        if route and route.is_velocity:
            raise RefusedError(
                f"{name} was given a velocity, but {self._plan.options.navigation} takes only goals. "
                "Leave out --option navigation, and teamsmith will steer"
            )
        trip = (route.number, route.points, min(route.speed / drive.speed, 1.0)) if route and drive else None
        self._trips.append((robot, trip))

    def step(self, move: Move) -> Feedback:
        trips, self._trips = self._trips, []
        answer = self._request_within_fences(move, trips=trips)
        return Feedback(answer["poses"], answer["arrived"], answer["passed"], answer["news"], answer["given_up"])


def plan_for(scenario: Scenario, options: RosOptions) -> Plan:
    wiring, virtual = wiring_of(scenario), set(virtual_robots(scenario))
    usual_clock = "wall" if any(robot.real for robot in scenario.robots) else "topic"
    version = {"move_base": 1, "nav2": 2}.get(options.navigation, options.version)
    options = options.model_copy(update={"clock": options.clock or usual_clock, "version": version})
    pose, command, clock = (wiring.tagged[tag] for tag in ("position", "set_velocity", "time"))
    problems = dict(wiring.problems)
    if options.clock == "wall" and clock.variable:
        problems[clock.variable] = "with the option clock=wall, time comes from no topic"
    if problems:
        raise RefusedError("\n".join(f"ROS cannot honour the variable '{n}': {why}" for n, why in problems.items()))
    control_step = scenario.clock.control_step
    response = options.response or _USUAL_RESPONSE
    names = zip(scenario.robots, wiring.topics(pose), wiring.topics(command), wiring.namespaces, strict=True)
    robots = [
        RobotLink(each.name, poses, orders, Pose(*each.home, each.heading, each.altitude), each.flies, namespace)
        for each, poses, orders, namespace in names
    ]
    stamped = command.type.endswith("Stamped") if options.stamped is None else options.stamped
    return Plan(
        options=options,
        control_step=control_step,
        response=max(response, control_step),
        clock_topic=f"/{clock.topic}",
        pose_type=pose.type,
        command_type="geometry_msgs/TwistStamped" if stamped else "geometry_msgs/Twist",
        is_command_type_given=stamped or options.stamped is not None,
        robots=[robot for number, robot in enumerate(robots) if number not in virtual],
        virtual_topics=[robots[number].pose_topic for number in sorted(virtual)],
        variables=[
            VariableLink(channel.variable, number if channel.per_robot else None, topic, channel.type)
            for channel in wiring.generic
            for number, topic in enumerate(wiring.topics(channel))
        ],
    )
