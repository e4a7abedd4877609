"""Turns orders and events into the protocol's messages, and back."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from teamsmith.algorithm import Charger, Goal, Point, Robot, Shape, Site, VariableChange
from teamsmith.algorithm.arguments import as_point
from teamsmith.algorithm.declared import Field
from teamsmith.algorithm.events import EVENTS, Event
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.robot import ORDERS
from teamsmith.algorithm.variables import SETTABLE, Declaration
from teamsmith.middleware import commands
from teamsmith.middleware.describing import described
from teamsmith.middleware.forms import PLAIN, event_form, name_in_event, order_form
from teamsmith.middleware.messages import RobotState, Turn
from teamsmith.middleware.values import Values
from teamsmith.support.errors import suggest

Thing = TypeVar("Thing")
Converters = Mapping[Any, Callable[[Any], Any]]  # by what a field holds


class Codec:
    """For one end of one run. The owner is the algorithm's own process, whose objects come back to it as they were."""

    def __init__(
        self,
        robots: Mapping[str, Robot],
        sites: Iterable[Site],
        goals: Mapping[str, Goal],
        variables: Iterable[Declaration],
        *,
        is_owner: bool = False,
    ) -> None:
        self.values = Values(robots, is_owner=is_owner)
        self._robots, self._sites = robots, {site.name: site for site in sites}
        self._chargers = {name: site for name, site in self._sites.items() if isinstance(site, Charger)}
        self._destinations = dict(self._sites)  # with those that the algorithm has made up
        self._settable = {variable.name for variable in variables if variable.tag in SETTABLE}
        self._labels: dict[str, Any] | None = {} if is_owner else None
        self._order_out: Converters = {
            **dict.fromkeys(("place", Site, Charger), self._place_out),
            Robot: _name,
            Shape: lambda shape: shape.corners,
            "label": self.label,
        }
        self._order_in: Converters = {
            **dict.fromkeys(("place", Site), self.place),
            Charger: lambda sent: named("charger", sent, self._chargers) if isinstance(sent, str) else sent,
            Robot: self.robot,
            Shape: lambda corners: Shape(corners=tuple(map(as_point, corners))),
            "label": str,
        }
        self._event_out: Converters = {**dict.fromkeys((Site, Charger, Goal), _name), Robot: _state, "label": str}
        self._event_in: Converters = {
            **dict.fromkeys((Site, Charger), self.destination),
            Goal: goals.__getitem__,
            Robot: lambda state: robots[state.name],
            "label": lambda sent: (self._labels or {}).get(sent, sent),
        }

    def encode_order(self, robot: Robot, order: Order) -> commands.RobotCommand:
        said = {
            each.name: _converted(each, getattr(order, each.name), self._order_out, self.values.encode)
            for each in order.fields
        }
        return order_form(type(order))(robot=robot.name, **said)

    def decode_order(self, command: commands.RobotCommand) -> Order:
        order: type[Order] = ORDERS[command.type]
        given, strangers = {}, self.values.strangers
        for field in (field for field in order.fields if field.name in command.model_fields_set):
            strangers.clear()
            given[field.name] = _converted(field, getattr(command, field.name), self._order_in, self.values.decode)
            if strangers and not field.is_payload:
                raise ValueError(f"the field '{field.name}' holds a {strangers[0]}, which cannot leave its process")
        return order(**given)

    def encode_event(self, event: Event, turn: int, time: float) -> Turn:
        said = {
            name_in_event(each): _converted(each, getattr(event, each.name), self._event_out, self.values.encode)
            for each in event.fields
        }
        if isinstance(event, VariableChange) and event.name not in self._settable:
            said["value"] = self.encode_variable(event.name, event.value)
        return event_form(type(event))(turn=turn, time=time, **said)

    def decode_event(self, message: Any) -> Event:
        event = EVENTS[message.type]
        said = {
            each.name: _converted(each, getattr(message, name_in_event(each)), self._event_in, self.values.decode)
            for each in event.fields
        }
        if event is VariableChange and message.name not in self._settable:
            said["value"] = self.decode_variable(message.name, message.value)
        return event(**said)

    def encode_variable(self, name: str, value: Any) -> Any:
        if name in self._settable:
            return self.values.encode(value)
        return list(value) if isinstance(value, Point) else None if value == math.inf else value

    def decode_variable(self, name: str, sent: Any) -> Any:
        if name in self._settable:
            return self.values.decode(sent)
        return Point(*sent) if isinstance(sent, list) else math.inf if sent is None else sent

    def set_timer(self, name: str, delay: float, repeat: bool, data: Any) -> commands.SetTimer:
        data = self.values.encode(data)
        return commands.SetTimer(name=self.label(name), delay=float(delay), repeat=bool(repeat), data=data)

    def set_variable(self, name: str, value: Any, robot: Robot | None) -> commands.SetVariable:
        return commands.SetVariable(name=name, value=self.values.encode(value), robot=robot.name if robot else None)

    def label(self, name: Any) -> str:
        label = str(name)
        while self._labels is not None and self._labels.setdefault(label, name) != name:
            label += "'"
        return label

    def robot(self, name: str) -> Robot:
        return named("robot", name, self._robots)

    def place(self, sent: commands.Place) -> Any:
        return named("site", sent, self._sites) if isinstance(sent, str) else sent

    def destination(self, name: str) -> Site:
        return named("site", name, self._destinations)

    def _place_out(self, place: Any) -> Any:
        """The world's sites go by name."""
        if not isinstance(place, Site):
            return place
        self._destinations[place.name] = place
        return place.name if self._sites.get(place.name) == place else place


def named(kind: str, name: str, things: Mapping[str, Thing]) -> Thing:
    if name not in things:
        raise ValueError(f"this design has no {kind} '{name[:100]}'. {suggest(name, things)}".strip())
    return things[name]


def _converted(field: Field, value: Any, converters: Converters, for_data: Callable[[Any], Any]) -> Any:
    return value if field.holds in PLAIN else field.each(converters.get(field.holds, for_data), value)


def _state(robot: Robot) -> RobotState:
    return described(robot, RobotState)


def _name(thing: Any) -> Any:
    return thing.name
