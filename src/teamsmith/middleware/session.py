"""A run as a Python algorithm sees it from its own process."""

import math
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from teamsmith.algorithm import Point, Robot, Site
from teamsmith.algorithm.arguments import as_amount, as_velocity
from teamsmith.algorithm.events import HOOKS
from teamsmith.algorithm.orders import Command, Recharge, Trip
from teamsmith.algorithm.variables import SETTABLE, Variables
from teamsmith.middleware import commands, messages
from teamsmith.middleware.behaviours import WatchedBehaviour
from teamsmith.middleware.describing import Scribe
from teamsmith.middleware.messages import RobotState
from teamsmith.middleware.mirror import Mirror, MirroredRobot
from teamsmith.middleware.values import Values

_EVENTS = {hook.removeprefix("on_"): event for event, hook in HOOKS.items()}


class Session(Mirror):
    """It asks for a state once in a turn, and again only after a command that may have changed it."""

    def __init__(
        self, start: messages.Start, say: Callable[[commands.Command], None], ask: Callable[[commands.Ask], Any]
    ) -> None:
        super().__init__(start)
        self.time = start.time
        self.behaviours = {each.name: WatchedBehaviour(each, say) for each in start.behaviours}
        self._say = say
        self._ask = ask
        self._variables = Variables(start.variables, self.behaviours)
        self._values = Values(self.robots, is_owner=True)
        self._scribe = Scribe(self.sites, self._values, self._label)
        self._states: dict[str, RobotState] = {robot.name: robot for robot in start.robots}
        self._goal_fields: dict[tuple[str, str], Any] = {}
        self._destinations = dict(self.sites)  # with those that the algorithm has made up
        self._labels: dict[str, Any] = {}

    def event(self, message: messages.Event) -> Any:
        self._forget()
        self.time, said = message.time, dict(message)
        if state := said.get("robot"):
            self._states[state.name] = state
        kind = _EVENTS[message.type]
        return kind(**{field.name: self._understood(field.name, said) for field in fields(kind)})

    def site(self, name: str) -> Site:
        return self._destinations[name]

    def robot_state(self, name: str) -> RobotState:
        if name not in self._states:
            self._states[name] = RobotState.model_validate(self._ask(commands.Ask(robot=name)))
        return self._states[name]

    def goal_field(self, name: str, field: Any) -> Any:
        if (name, field) not in self._goal_fields:
            self._goal_fields[name, field] = self._ask(commands.Ask(goal=name, field=field))
        return self._goal_fields[name, field]

    def order(self, robot: MirroredRobot, order: Command) -> None:
        site = order.site if isinstance(order, Trip) else order.charger if isinstance(order, Recharge) else None
        if site:
            self._destinations[site.name] = site
        self._states.pop(robot.name, None)
        self._say(self._scribe.order(robot, order))

    def alert(self, robot: MirroredRobot, energy: float) -> None:
        self._say(commands.AlertBelow(robot=robot.name, energy=energy))

    def set_timer(self, name: str, delay: float, repeat: bool, data: Any) -> None:
        self._say(self._scribe.timer(name, as_amount(delay, "a timer's delay", positive=repeat), repeat, data))

    def cancel_timer(self, name: str) -> None:
        self._say(commands.CancelTimer(name=self._label(name)))

    def get_variable(self, name: str, robot: Robot | None) -> Any:
        self._variables.readable(name, robot)
        return self._value(name, self._ask(commands.Ask(variable=name, robot=robot.name if robot else None)))

    def set_variable(self, name: str, value: Any, robot: Robot | None) -> None:
        if self._variables.settable(name, robot).tag == "set_velocity" and robot and self._variables.is_live(name):
            as_velocity(value)
        self._forget()  # goals hear of it at once
        self._say(self._scribe.variable(name, value, robot))

    def _forget(self) -> None:
        self._states.clear()
        self._goal_fields.clear()

    def _label(self, name: Any) -> str:
        """The text for a topic or a timer's name, which Python lets be any value."""
        label = str(name)
        while self._labels.setdefault(label, name) != name:
            label += "'"
        return label

    def _value(self, variable: str, sent: Any) -> Any:
        if self._variables.by_name[variable].tag in SETTABLE:
            return self._values.decode(sent)
        return Point(*sent) if isinstance(sent, list) else math.inf if sent is None else sent

    def _understood(self, field: str, said: dict[str, Any]) -> Any:
        sent = said["robot" if field == "sender" else field]
        if field in ("robot", "sender"):
            return sent and self.robots[sent.name]
        if field in ("site", "charger"):
            return None if sent is None else self.site(sent)
        if field == "goal":
            return sent and self.goals[sent]
        if field == "value":
            return self._value(said["name"], sent)
        if field == "topic" or (field == "name" and said["type"] == "timer"):
            return self._labels.get(sent, sent)
        return self._values.decode(sent) if field == "data" else sent
