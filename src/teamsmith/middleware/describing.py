"""Puts what an algorithm sees, and what it commands, into the protocol's words."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, get_args

from teamsmith.algorithm import Algorithm, Goal, Message, Packet, Point, Robot, Site, events, orders
from teamsmith.algorithm.variables import SETTABLE
from teamsmith.middleware import commands, messages
from teamsmith.middleware.messages import GoalFacts, RobotFacts, RobotState
from teamsmith.middleware.values import Values
from teamsmith.model.scenario import Scenario

# An event of kind K calls the hook on_K.
EVENT_TYPES: dict[str, type[messages.Event]] = {
    message.model_fields["type"].default: message for message in get_args(messages.Event)
}


def kind_of(event: Any) -> str:
    return events.HOOKS[type(event)].removeprefix("on_")


def start_message(algorithm: Algorithm, scenario: Scenario, seed: int) -> messages.Start:
    assert scenario.algorithm
    return messages.Start(
        turn=0,
        time=algorithm.time,
        seed=seed,
        duration=algorithm.duration,
        world=messages.World(
            sites=list(algorithm.sites), chargers=list(algorithm.chargers), regions=dict(algorithm.regions)
        ),
        robots=[RobotFacts(**_attributes(robot, RobotFacts)) for robot in algorithm.robots],
        goals=list(map(goal_facts, algorithm.goals.values())),
        settings=scenario.algorithm.settings,
        parameters=dict(algorithm.parameters),
        variables=[messages.VariableFacts(**_attributes(each, messages.VariableFacts)) for each in scenario.variables],
        behaviours=[
            messages.BehaviourFacts(**_attributes(each, messages.BehaviourFacts))
            for each in algorithm.behaviours.values()
        ],
    )


def robot_state(robot: Robot) -> RobotState:
    return RobotState(**_attributes(robot, RobotState))


def goal_facts(goal: Goal) -> GoalFacts:
    return GoalFacts(**_attributes(goal, GoalFacts))


def attribute(thing: Any, name: str) -> Any:
    """Sites go by name."""
    value = getattr(thing, name)
    return [site.name for site in value] if name in ("assigned", "sites", "remaining") else value


def _attributes(thing: Any, wanted: type[messages.Wire]) -> dict[str, Any]:
    return {name: attribute(thing, name) for name in wanted.model_fields}


class Narrator:
    """Describes events."""

    def __init__(self, scenario: Scenario, values: Values) -> None:
        self._tags = {variable.name: variable.tag for variable in scenario.variables}
        self._values = values

    def event(self, event: Any, turn: int, time: float) -> messages.Event:
        said: dict[str, Any] = {"turn": turn, "time": time}
        for name, value in ((field.name, getattr(event, field.name)) for field in fields(event)):
            if name in ("robot", "sender"):
                said["robot"] = value and robot_state(value)
            elif name in ("site", "charger", "goal"):
                said[name] = value and value.name
            elif name == "value":
                said[name] = self.variable(event.name, value)
            elif name == "data":
                said[name] = self._values.encode(value)
            else:
                said[name] = str(value) if name in ("topic", "name") else value
        return EVENT_TYPES[kind_of(event)](**said)

    def variable(self, name: str, value: Any) -> Any:
        if self._tags[name] in SETTABLE:
            return self._values.encode(value)
        return list(value) if isinstance(value, Point) else None if value == math.inf else value


class Scribe:
    """Describes orders. `sites` are the world's, which go by name."""

    def __init__(self, sites: Mapping[str, Site], values: Values, label: Callable[[Any], str] = str) -> None:
        self._sites = sites
        self._values = values
        self._label = label

    def order(self, robot: Robot, order: orders.Command) -> commands.RobotAction:
        if isinstance(order, orders.Trip):
            return self._trip(robot, order)
        if isinstance(order, orders.Roam):
            return commands.Roam(
                type="patrol" if order.end_to_end else "roam",
                robot=robot.name,
                region=list(order.region.corners),
                speed=order.speed,
                slowest=order.slowest,
                pause=order.pause,
            )
        if isinstance(order, orders.Recharge):
            until = None if order.until >= robot.capacity else order.until
            return commands.Charge(robot=robot.name, charger=order.charger and self._site(order.charger), until=until)
        if isinstance(order, orders.Pause):
            return commands.Wait(robot=robot.name, seconds=order.seconds)
        if isinstance(order, orders.Cruise):
            return commands.SetVelocity(robot=robot.name, velocity=order.velocity)
        if isinstance(order, orders.Climb):
            return commands.SetAltitude(robot=robot.name, altitude=order.altitude)
        if isinstance(order, Message | Packet):
            topic, data = self._label(order.topic), self._values.encode(order.data)
            return (commands.Report if isinstance(order, Message) else commands.Tell)(
                robot=robot.name, topic=topic, data=data
            )
        return commands.Stop(robot=robot.name)

    def timer(self, name: str, delay: float, repeat: bool, data: Any) -> commands.SetTimer:
        data = self._values.encode(data)
        return commands.SetTimer(name=self._label(name), delay=float(delay), repeat=bool(repeat), data=data)

    def variable(self, name: str, value: Any, robot: Robot | None) -> commands.SetVariable:
        return commands.SetVariable(name=name, value=self._values.encode(value), robot=robot.name if robot else None)

    def _trip(self, robot: Robot, trip: orders.Trip) -> commands.RobotAction:
        speed = None if trip.speed == robot.top_speed else trip.speed
        last = self._site(trip.site) if trip.site else trip.route[-1]
        if trip.has_task:
            return commands.Visit(robot=robot.name, site=last, speed=speed)
        if len(trip.route) == 1 and not trip.repeat:
            return commands.GoTo(robot=robot.name, place=last, speed=speed)
        return commands.Follow(robot=robot.name, route=[*trip.route[:-1], last], speed=speed, repeat=trip.repeat)

    def _site(self, site: Site) -> Any:
        return site.name if self._sites.get(site.name) == site else site
