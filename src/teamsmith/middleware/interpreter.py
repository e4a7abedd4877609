"""Carries out the commands of an algorithm in another process, as that algorithm would in this one."""

from typing import Any

from teamsmith.algorithm import Algorithm, Robot
from teamsmith.middleware import commands
from teamsmith.middleware.codec import Codec, named
from teamsmith.middleware.describing import attribute, described
from teamsmith.middleware.messages import GoalFacts, RobotState, TripFacts
from teamsmith.model.scenario import Scenario


class Interpreter:
    """A mistake in a command raises `ValueError` or `TypeError`."""

    def __init__(self, algorithm: Algorithm, scenario: Scenario) -> None:
        self._algorithm, robots = algorithm, {robot.name: robot for robot in algorithm.robots}
        self.codec = Codec(robots, scenario.world.places, algorithm.goals, scenario.variables)

    def obey(self, command: commands.Action | commands.RobotCommand) -> None:
        algorithm, decode = self._algorithm, self.codec.values.decode
        match command:
            case commands.RobotCommand():
                self.codec.robot(command.robot).give(self.codec.decode_order(command))
            case commands.SetTimer():
                algorithm.set_timer(command.name, command.delay, repeat=command.repeat, data=decode(command.data))
            case commands.CancelTimer():
                algorithm.cancel_timer(command.name)
            case commands.SetVariable():
                algorithm.set_variable(command.name, decode(command.value), self._robot_if_any(command.robot))
            case commands.SetBehaviour():
                named("behaviour", command.name, algorithm.behaviours).active = command.active

    def answer(self, ask: commands.Ask) -> Any:
        codec, asked = self.codec, {name for name, value in ask if value is not None} - {"type"}
        if ask.goal is not None and asked <= {"goal", "field"}:
            goal = named("goal", ask.goal, self._algorithm.goals)
            return attribute(goal, ask.field) if ask.field else described(goal, GoalFacts)
        if ask.variable is not None and asked <= {"variable", "robot"}:
            value = self._algorithm.get_variable(ask.variable, self._robot_if_any(ask.robot))
            return codec.encode_variable(ask.variable, value)
        if ask.robot is not None and asked == {"robot"}:
            return described(codec.robot(ask.robot), RobotState)
        if ask.robot is not None and ask.to is not None and asked <= {"robot", "to", "start", "speed"}:
            start = None if ask.start is None else codec.place(ask.start)
            trip = codec.robot(ask.robot).estimate_trip(codec.place(ask.to), start=start, speed=ask.speed)
            return described(trip, TripFacts)
        raise ValueError(
            "ask for a robot, for its trip to a place, for a goal and perhaps a field, "
            "or for a variable and perhaps its robot"
        )

    def _robot_if_any(self, name: str | None) -> Robot | None:
        return None if name is None else self.codec.robot(name)
