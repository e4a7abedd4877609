"""Carries out the commands of an algorithm in another process, as that algorithm would in this one."""

from collections.abc import Mapping
from typing import Any, TypeVar

from teamsmith.algorithm import Algorithm, Robot
from teamsmith.algorithm.arguments import as_point
from teamsmith.middleware import commands
from teamsmith.middleware.describing import Narrator, attribute, goal_facts, robot_state
from teamsmith.middleware.values import Values
from teamsmith.model.geometry import Shape
from teamsmith.model.scenario import Scenario
from teamsmith.support.errors import suggest

Thing = TypeVar("Thing")


class Interpreter:
    """A mistake in a command raises `ValueError` or `TypeError`."""

    def __init__(self, algorithm: Algorithm, scenario: Scenario) -> None:
        self._algorithm = algorithm
        self._robots = {robot.name: robot for robot in algorithm.robots}
        self._sites = {site.name: site for site in (*algorithm.sites, *algorithm.chargers)}
        self._chargers = {charger.name: charger for charger in algorithm.chargers}
        self._values = Values(self._robots)
        self.narrator = Narrator(scenario, self._values)

    def obey(self, command: commands.Action) -> None:
        algorithm, decode = self._algorithm, self._values.decode
        match command:
            case commands.SetTimer():
                algorithm.set_timer(command.name, command.delay, repeat=command.repeat, data=decode(command.data))
            case commands.CancelTimer():
                algorithm.cancel_timer(command.name)
            case commands.SetVariable():
                algorithm.set_variable(command.name, decode(command.value), self._robot_if_any(command.robot))
            case commands.SetBehaviour():
                _named("behaviour", command.name, algorithm.behaviours).active = command.active
            case _:
                self._order(_named("robot", command.robot, self._robots), command)

    def answer(self, ask: commands.Ask) -> Any:
        if ask.goal is not None and ask.robot is None and ask.variable is None:
            goal = _named("goal", ask.goal, self._algorithm.goals)
            return attribute(goal, ask.field) if ask.field else goal_facts(goal)
        if ask.goal is None and ask.field is None:
            robot = self._robot_if_any(ask.robot)
            if ask.variable is not None:
                return self.narrator.variable(ask.variable, self._algorithm.get_variable(ask.variable, robot))
            if robot:
                return robot_state(robot)
        raise ValueError("ask for a robot, for a goal and perhaps a field, or for a variable and perhaps its robot")

    def _order(self, robot: Robot, command: commands.RobotAction) -> None:
        match command:
            case commands.GoTo():
                robot.go_to(self._place(command.place), speed=command.speed)
            case commands.GoHome():
                robot.go_home(speed=command.speed)
            case commands.Follow():
                robot.follow(map(self._place, command.route), speed=command.speed, repeat=command.repeat)
            case commands.Visit():
                robot.visit(self._place(command.site), speed=command.speed)
            case commands.Roam():
                region = Shape(corners=tuple(map(as_point, command.region)))
                move = robot.roam if command.type == "roam" else robot.patrol
                move(region, speed=command.speed, slowest=command.slowest, pause=command.pause)
            case commands.Charge(charger=charger):
                found = _named("charger", charger, self._chargers) if isinstance(charger, str) else charger
                robot.charge(found, until=command.until)
            case commands.Wait():
                robot.wait(command.seconds)
            case commands.Report():
                robot.report(command.topic, self._values.decode(command.data))
            case commands.SetVelocity():
                robot.set_velocity(command.velocity)
            case commands.SetAltitude():
                robot.set_altitude(command.altitude)
            case commands.Tell():
                robot.tell(command.topic, self._values.decode(command.data))
            case commands.Stop():
                robot.stop()
            case commands.AlertBelow():
                robot.alert_below(command.energy)

    def _place(self, place: commands.Place) -> Any:
        return _named("site", place, self._sites) if isinstance(place, str) else place

    def _robot_if_any(self, name: str | None) -> Robot | None:
        return None if name is None else _named("robot", name, self._robots)


def _named(kind: str, name: str, things: Mapping[str, Thing]) -> Thing:
    if name not in things:
        raise ValueError(f"this design has no {kind} '{name[:100]}'. {suggest(name, things)}".strip())
    return things[name]
