"""A run as a Python algorithm sees it from its own process."""

from collections.abc import Callable
from typing import Any

from teamsmith.algorithm import Point, Robot, Site, TripEstimate
from teamsmith.algorithm.arguments import as_amount, as_velocity
from teamsmith.algorithm.events import Event
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.variables import Variables
from teamsmith.middleware import commands, messages
from teamsmith.middleware.codec import Codec
from teamsmith.middleware.messages import RobotState
from teamsmith.middleware.mirror import Mirror, MirroredRobot, WatchedBehaviour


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
        self._codec = Codec(self.robots, self.sites.values(), self.goals, start.variables, is_owner=True)
        self._states: dict[str, RobotState] = {robot.name: robot for robot in start.robots}
        self._goal_fields: dict[tuple[str, str], Any] = {}

    def event(self, message: messages.Turn) -> Event:
        self._forget()
        self.time = message.time
        if state := getattr(message, "robot", None):
            self._states[state.name] = state
        return self._codec.decode_event(message)

    def site(self, name: str) -> Site:
        return self._codec.destination(name)

    def robot_state(self, name: str) -> RobotState:
        if name not in self._states:
            self._states[name] = RobotState.model_validate(self._ask(commands.Ask(robot=name)))
        return self._states[name]

    def goal_field(self, name: str, field: Any) -> Any:
        if (name, field) not in self._goal_fields:
            self._goal_fields[name, field] = self._ask(commands.Ask(goal=name, field=field))
        return self._goal_fields[name, field]

    def order(self, robot: MirroredRobot, order: Order) -> None:
        self._states.pop(robot.name, None)
        self._say(self._codec.encode_order(robot, order))

    def estimate(self, robot: MirroredRobot, goal: Point, start: Point | None, speed: float) -> TripEstimate:
        answer = self._ask(commands.Ask(robot=robot.name, to=goal, start=start, speed=speed or None))
        return TripEstimate(**dict(messages.TripFacts.model_validate(answer)))

    def set_timer(self, name: str, delay: float, repeat: bool, data: Any) -> None:
        self._say(self._codec.set_timer(name, as_amount(delay, "a timer's delay", positive=repeat), repeat, data))

    def cancel_timer(self, name: str) -> None:
        self._say(commands.CancelTimer(name=self._codec.label(name)))

    def get_variable(self, name: str, robot: Robot | None) -> Any:
        self._variables.readable(name, robot)
        return self._codec.decode_variable(
            name, self._ask(commands.Ask(variable=name, robot=robot.name if robot else None))
        )

    def set_variable(self, name: str, value: Any, robot: Robot | None) -> None:
        if self._variables.settable(name, robot).tag == "set_velocity" and robot and self._variables.is_live(name):
            as_velocity(value)
        self._forget()  # goals hear of it at once
        self._say(self._codec.set_variable(name, value, robot))

    def _forget(self) -> None:
        self._states.clear()
        self._goal_fields.clear()
