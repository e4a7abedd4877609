"""An algorithm's timers, variables and behaviours."""

from functools import partial
from typing import Any

from teamsmith.algorithm import Behaviour, Point, Robot, VariableChange
from teamsmith.algorithm.arguments import as_velocity
from teamsmith.algorithm.orders import Cruise
from teamsmith.algorithm.variables import SETTABLE, Variables
from teamsmith.model.scenario import SimulatorVariable
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.core.state import Stage
from teamsmith.runtime.hosting.timers import Timers
from teamsmith.runtime.orders.robot import CommandedRobot
from teamsmith.simulators.contract import News


class AlgorithmHost(Timers):
    def __init__(self, stage: Stage, link: Link) -> None:
        super().__init__(stage, lambda timer: stage.algorithm.on_timer(timer))
        self._link = link
        self.behaviours = {
            each.name: Behaviour(name=each.name, type=each.type, variables=each.variables, active=each.active)
            for each in stage.scenario.behaviours
        }
        self.variables = Variables(stage.scenario.variables, self.behaviours)
        self.values: dict[tuple[str, Robot | None], Any] = {}

    def get_variable(self, name: str, robot: Robot | None) -> Any:
        variable = self.variables.readable(name, robot)
        if variable.tag in SETTABLE:
            return self.values.get((name, robot))
        if variable.tag == "time" or robot is None:
            return self.time
        state = self._stage.physics.state(self._stage.number_of[robot.name])
        if variable.tag == "energy":
            return state.energy
        if variable.tag == "position":
            return Point(state.x, state.y)
        return Point(state.speed * state.along_x, state.speed * state.along_y)

    def set_variable(self, name: str, value: Any, robot: Robot | None) -> None:
        variable = self.variables.settable(name, robot)
        if variable.tag == "set_velocity" and isinstance(robot, CommandedRobot) and self.variables.is_live(name):
            CommandedRobot._send(robot, Cruise(as_velocity(value)))  # a recording has the variable already
        if variable.tag == "generic" and variable.topic and self.variables.is_live(name):
            self._stage.physics.publish(name, self._stage.number_of[robot.name] if robot else None, value)
        self._store(variable, robot, value)

    def receive(self, news: News) -> None:
        robot = None if news.robot is None else self._stage.robots[self._stage.scenario.robots[news.robot].name]
        self._store(self.variables.by_name[news.variable], robot, news.value)

    def _store(self, variable: SimulatorVariable, robot: Robot | None, value: Any) -> None:
        name = variable.name
        self.values[name, robot] = value
        change = VariableChange(name=name, robot=robot, value=value)
        self._stage.tell_goals(robot.name if robot else None, change)
        if variable.to_algorithm and self.variables.is_live(name):
            self._stage.soon(lambda: self._stage.algorithm.on_variable(change))

    def start_publishing(self) -> None:
        for variable in self.variables.by_name.values():
            if variable.tag not in SETTABLE and variable.to_algorithm:
                self._stage.soon(partial(self._publish, variable, 0))

    def _publish(self, variable: SimulatorVariable, round_number: int) -> None:
        self._stage.at((round_number + 1) * variable.period, partial(self._publish, variable, round_number + 1))
        if not self.variables.is_live(variable.name):
            return
        if not variable.per_robot:
            self._stage.algorithm.on_variable(VariableChange(name=variable.name, robot=None, value=self.time))
        for robot in (each for each in self._stage.robots.values() if variable.per_robot and each.working):
            value = self.get_variable(variable.name, robot)
            self._link.to_algorithm(robot.name, VariableChange(name=variable.name, robot=robot, value=value))
