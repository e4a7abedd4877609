"""Writes ATLAS's robots and computers, with their parts."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from teamsmith.dsl.importers.contract import Line
from teamsmith.dsl.importers.naming import Names
from teamsmith.dsl.importers.xmi_document import Node, shown
from teamsmith.dsl.importers.xmi_notes import Notes
from teamsmith.dsl.importers.xmi_properties import Properties
from teamsmith.dsl.importers.xmi_text import Item, block, number, paragraphs, percent, point, quoted
from teamsmith.dsl.importers.xmi_variation import Component, Variation
from teamsmith.goals.metrics import ROBOT_RESULTS
from teamsmith.model.geometry import Point
from teamsmith.model.hardware import USUAL_RADIUS

_SONAR_REACH = 5.0  # metres ahead and behind, which ATLAS fixes outside its models
_SENSOR_NAMES = {"SONAR": "sonar", "GPS_POSITION": "gps", "CAMERA": "camera"}
_PART_NAMES = {"Battery": "pack", "MotionSource": "motor", "ProcessingUnit": "processor", "EnergySource": "source"}


class Rates(NamedTuple):
    idle: float = 0.0
    travel: float = 0.0


class Team:
    def __init__(self, variation: Variation, names: Names, notes: Notes) -> None:
        self._variation, self._names, self._notes = variation, names, notes
        self.robots = variation.robots
        self.homes: dict[Component, Point] = {}
        self.speeds: dict[Component, float] = {}
        self._properties = {robot: Properties(robot.node, notes) for robot in self.robots}
        for kind, owners in (("robot", self.robots), ("computer", variation.computers)):
            for owner in owners:
                owner.kind, owner.name = kind, notes.name(names, owner.node, "name", kind.replace("computer", "base"))
                owner.path = owner.name
                self._name_parts(owner)
                if owner.node.kind not in ("", kind.title()):
                    notes.assume(owner.node, f"the unknown class '{owner.node.kind}' is a plain {kind}")
        for robot in self.robots:
            self._read_start(robot)
            self._read_speed(robot)
        self._any_battery = any(map(self.has_battery, self.robots))

    def has_battery(self, robot: Component) -> bool:
        return any(part.kind == "battery" for part in robot.family())

    def least_chance(self, robots: Sequence[Component]) -> float:
        """That any sensor of these robots detects what it passes, unless it is blind."""
        sensors = (part for robot in robots for part in robot.family() if part.kind == "sensor")
        chances = (Properties(part.node, self._notes).take_number("detectionProb") for part in sensors)
        return min(filter(None, chances), default=1.0)

    @property
    def always_on_batteries(self) -> bool:
        return all(self._variation.always_has(robot, "battery") for robot in self.robots)

    def lines(self, rates: Mapping[Component, Rates]) -> list[Line]:
        """What all robots have in common becomes a type."""
        radius, idles = self._radius(), any(each.idle for each in rates.values())
        bodies = {
            robot: [*radius, *self._body(robot, rates.get(robot, Rates()), any_idles=idles)] for robot in self.robots
        }
        common: list[Item] = []
        if len(bodies) > 1:
            shared = set.intersection(*({_text(item) for item in body} for body in bodies.values()))
            common = [item for item in bodies[self.robots[0]] if _text(item) in shared]
            bodies = {robot: [item for item in body if _text(item) not in shared] for robot, body in bodies.items()}
        base = self._names.fresh("Vehicle") if common else ""

        def write(owner: Component) -> Item:
            if owner.kind == "computer":
                items = [*self._parts(owner), *Properties(owner.node, self._notes).rest("computer")]
                return block(f"computer {owner.name}", owner.node, items=items)
            head = f"robot {owner.name}{f' : {base}' if base else ''} at {point(self.homes[owner])}"
            return block(head, owner.node, items=bodies[owner])

        items = self._variation.arrange([*self.robots, *self._variation.computers], write)
        declaration = block(f"type {base}", self.robots[0].node, items=common) if common else []
        return paragraphs([declaration, [line for item in items for line in item]])

    def _name_parts(self, owner: Component) -> None:
        names, parts = Names(ROBOT_RESULTS), list(owner.family())[1:]
        own = re.escape(owner.node.text("name"))
        for part in parts:
            node = part.node
            usual = _SENSOR_NAMES.get(_sensor_type(node)) if node.kind == "Sensor" else _PART_NAMES.get(node.kind)
            # The full name has the robot's already, and without it parts are alike on all robots.
            short = re.sub(rf"^{own}[-_ ](?=[^\W\d])|(?<=\w)[-_ ]{own}$", "", node.text("name")) if own else ""
            part.name = self._notes.name(names, node, "name", usual or "part", wanted=short)
            part.path = f"{owner.name}.{part.name}"
            is_battery = node.kind == "Battery" and node.number("totalEnergy") > 0
            part.kind = "sensor" if node.kind == "Sensor" else "battery" if is_battery else "actuator"

    def _read_start(self, robot: Component) -> None:
        home = self._properties[robot].take_point("startLocation")
        if home is None:
            self._notes.assume(robot.node, "a robot without a startLocation starts at the origin")
        wanted = home = home or Point(0.0, 0.0)
        taken = {place for other, place in self.homes.items() if not self._alternatives(robot, other, wanted)}
        while home in taken:
            home = Point(home.x + max(1.0, math.ulp(home.x)), home.y)
        if home != wanted:
            self._notes.assume(robot.node, "robots with the same start stand 1 m apart, towards the east")
        self.homes[robot] = home

    def _alternatives(self, robot: Component, other: Component, place: Point) -> bool:
        return self.homes[other] == place and self._variation.exclusive([robot, other])

    def _read_speed(self, robot: Component) -> None:
        properties = self._properties[robot]
        motors = [part for part in robot.family() if part.node.kind == "MotionSource"]
        if speed := properties.take_number("startSpeed"):
            self._notes.assume(robot.node, "a robot's top speed is its startSpeed; maxSpeed is only a property")
        elif speed := properties.take_number("maxSpeed") or max((m.node.number("maxSpeed") for m in motors), default=0):
            self._notes.assume(robot.node, "a robot without a startSpeed drives at its maxSpeed")
        else:
            self._notes.assume(robot.node, "a robot without a speed has no drive, and stands still")
            return
        self.speeds[robot] = speed
        if len(motors) == 1 or (motors and self._variation.exclusive(motors)):
            for motor in motors:
                motor.kind = "drive"

    def _radius(self) -> list[Item]:
        """ATLAS stores no sizes, and the usual one can make robots overlap at the start."""
        usual, homes = USUAL_RADIUS, sorted(set(self.homes.values()))
        gap = 2 * usual
        for index, home in enumerate(homes):
            for other in homes[index + 1 :]:
                if other.x - home.x >= gap:
                    break
                gap = min(gap, home.distance_to(other))
        if gap >= 2 * usual:
            return []
        radius, first = f"{gap / 3:.1g} m", self.robots[0].node
        self._notes.assume(first.parent or first, f"robots have a radius of {radius}, so that they fit at their starts")
        return [[Line(f"radius {radius}", first.span)]]

    def _body(self, robot: Component, rates: Rates, *, any_idles: bool) -> list[Item]:
        items = []
        if robot in self.speeds and not any(part.kind == "drive" for part in robot.family()):
            items.append(block("drive", robot.node, [f"speed {number(self.speeds[robot])} m/s"]))
        motors = [part.node for part in robot.family() if part.node.kind == "MotionSource"]
        travel = {rates.travel, *(motor.number("energyPerDistance") for motor in motors)} - {0.0}
        if len(travel) > 1:
            self._notes.assume(robot.node, "of a robot's different values for energyPerDistance, the highest holds")
        # Where batteries count, the language wants to be told that a figure is 0, or that a robot needs no battery.
        has_battery, has_rivals = self.has_battery(robot), len(self.robots) > 1
        if has_battery and robot in self.speeds and not rates.idle and not travel:
            self._notes.assume(robot.node, "a robot with a battery but no energy rates draws nothing")
        power = [f"idle {number(rates.idle)} W"] if rates.idle or (has_battery and (any_idles or not travel)) else []
        if travel or (has_battery and has_rivals and rates.idle):
            power.append(f"travel {number(max(travel, default=0))} J/m")
        if not has_battery and self._any_battery:
            power.append("tethered")
        items += [block("power", robot.node, power)] if power else []
        return [*items, *self._parts(robot), *self._properties[robot].rest("robot")]

    def _parts(self, holder: Component) -> list[Item]:
        return self._variation.arrange(holder.children, self._part)

    def _part(self, part: Component) -> Item:
        node, properties, settings = part.node, Properties(part.node, self._notes), []
        if part.kind == "sensor":
            settings = self._sensor(part, properties)
        elif part.kind == "battery":
            settings = [f"capacity {number(node.number('totalEnergy'))} J"]
        elif part.kind == "drive":
            settings = [f"speed {number(self.speeds[part.owner])} m/s"]
        elif node.kind != "Actuator":
            what = "Battery without energy" if node.kind == "Battery" else node.kind or "Component"
            self._notes.omit(node, f"the part of class {what} has no effect: it is written as an actuator")
        items = properties.rest(part.kind)
        if not part.children:
            return block(f"{part.kind} {part.name}", node, settings, items)
        # Parts cannot hold parts, so an option bundles this one with those inside it.
        name = Names(each.name for each in part.owner.family()).fresh(f"{part.name}_itself")
        itself = block(f"{part.kind} {name}", node, settings, items)
        return block(f"option {part.name}", node, items=[itself, *self._parts(part)])

    def _sensor(self, part: Component, properties: Properties) -> list[str]:
        node, kind, settings = part.node, _sensor_type(part.node), []
        if kind == "SONAR" and (swath := properties.take_number("swathWidth")):
            settings = [f"width {number(2 * swath)} m", f"length {number(2 * _SONAR_REACH)} m"]
            reach = f"one swathWidth to each side, and {number(_SONAR_REACH)} m ahead and behind"
            self._notes.assume(node, f"a sonar reaches {reach}")
        elif kind == "CAMERA" and (radius := properties.take_number("imagingRange")):
            settings = [f"range {number(radius)} m"]
            self._notes.assume(node, "a camera sees all round, as far as its imagingRange")
        elif kind != "GPS_POSITION":
            self._notes.assume(node, f"a {shown(kind)} sensor with no known reach detects nothing")
        if not settings:
            is_told = part.name == _SENSOR_NAMES.get(kind)
            return [] if is_told else [f"property sensor_type = {quoted(kind, node, self._notes)}"]
        if (chance := properties.take_number("detectionProb")) is not None:
            settings.append(f"probability {percent(chance)}")
        return settings


def _sensor_type(node: Node) -> str:
    return node.text("type").strip() or "SONAR"


def _text(item: Item) -> tuple[str, ...]:
    return tuple(line.text for line in item)
