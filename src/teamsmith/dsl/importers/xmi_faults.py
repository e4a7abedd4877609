"""Writes ATLAS's faults. There they bound a search for failures; here each is one effect within those bounds."""

import math

from teamsmith.dsl.importers.contract import Line
from teamsmith.dsl.importers.naming import Names
from teamsmith.dsl.importers.xmi_actions import LeftOutError
from teamsmith.dsl.importers.xmi_document import Node, shown
from teamsmith.dsl.importers.xmi_notes import Notes
from teamsmith.dsl.importers.xmi_shapes import read_outline, read_point
from teamsmith.dsl.importers.xmi_team import Team
from teamsmith.dsl.importers.xmi_text import block, number, percent
from teamsmith.dsl.importers.xmi_variation import Variation
from teamsmith.dsl.importers.xmi_world import World


class Faults:
    def __init__(
        self, duration: float, variation: Variation, team: Team, world: World, names: Names, notes: Notes
    ) -> None:
        self._duration, self._variation, self._team = duration, variation, team
        self._world, self._names, self._notes = world, names, notes

    def lines(self, mission: Node) -> list[Line]:
        lines = []
        for node in mission.children("faults"):
            try:
                lines += self._fault(node)
            except LeftOutError as reason:
                self._notes.drop(node, f"a fault is left out because {reason}")
        for node in mission.children("messages"):
            self._notes.drop(node, "a message is not declared: robots and the algorithm can always talk")
        return lines

    def _fault(self, node: Node) -> list[Line]:
        impact = node.child("impact")
        if impact is None:
            raise LeftOutError("it has no impact")
        if impact.kind in ("DisabledComponent", "MotionFault", "EnergyLoss"):
            effect = self._on_component(impact)
        elif impact.kind in ("DelayMessage", "DeleteMessage", "MutateMessage"):
            effect = self._on_message(impact)
        else:
            raise LeftOutError(f"its impact has the unknown class '{impact.kind}'")
        effect += self._timing(node, lasts=impact.kind != "EnergyLoss")
        name = self._notes.name(self._names, node, "name", "failure")
        if region := node.child("affectedRegion"):
            if outline := read_outline(region, self._notes):
                effect += f" in {self._world.region(outline, region, f'{name}_area')}"
            else:
                self._notes.drop(region, "a fault's region has no area, so the fault strikes anywhere")
        return block(f"fault {name}", node, [effect])

    def _on_component(self, impact: Node) -> str:
        victim = next(iter(self._variation.components(impact, "affectedComponent")), None)
        if victim is None or victim.owner.kind != "robot":
            raise LeftOutError("it affects no robot")
        robot = victim.owner
        if impact.kind == "DisabledComponent":
            return f"fail {victim.path}"
        if victim.optional and victim is not robot:
            self._notes.assume(impact, "a fault in speed or energy strikes the robot, whichever parts it has")
        if impact.kind == "EnergyLoss":
            return f"drain {robot.name} by {number(impact.number('fixedEnergyLoss'))} J"
        if (changed := impact.text("affectedProperty")).strip().lower() != "speed":
            raise LeftOutError(f"no effect sets a robot's '{shown(changed)}'")
        if (speed := impact.number("newValue")) >= self._team.speeds.get(robot, -math.inf):
            raise LeftOutError("no effect makes a robot faster")
        if speed > 0:
            return f"slow {robot.name} to {number(speed)} m/s"
        drives = [part.path for part in robot.family() if part.kind == "drive"]
        return f"fail {', '.join(drives) or f'{robot.name}.drive'}"

    def _on_message(self, impact: Node) -> str:
        ends = [
            f"{kind} {end} {component.owner.name}"
            for message in impact.targets("affectedMessage", "messages")
            for kind, end in (("messages", "from"), ("orders", "to"))
            for component in self._variation.components(message, end)
            if component.owner.kind == "robot"
        ]
        if not ends:
            raise LeftOutError("its message is neither from nor to a robot")
        if impact.kind == "DeleteMessage":
            effect = f"drop {ends[0]}"
        elif impact.kind == "DelayMessage":
            effect = f"delay {ends[0]} by {number(impact.number('delayLength'))} s"
        else:
            effect = f"corrupt {ends[0]} by {self._change(impact)}"
        self._notes.assume(impact, "a fault in one message affects all that go that way for that robot")
        return effect

    def _change(self, impact: Node) -> str:
        change = impact.child("newValue")
        if change and change.kind == "PointMessageChange":
            offset = read_point(change.child("maxOffsetValue"), self._notes)
            if size := math.hypot(*offset):
                return f"{number(size)} m"
        if change and change.kind == "FloatMessageChange" and 0 < (factor := change.number("multFactor")) <= 2:
            self._notes.assume(impact, "a multFactor is the limit of a random change, up or down")
            return percent(abs(factor - 1))
        raise LeftOutError("messages can be disturbed, but not given set values")

    def _timing(self, fault: Node, *, lasts: bool) -> str:
        node = fault.child("affectedTime")
        if node is None:
            self._notes.assume(fault, "a fault without an affectedTime holds from the start of every run")
            return ""
        start = node.number("earliestFaultStart")
        end = min(node.number("latestFaultEnd") or self._duration, self._duration)
        if start > end:
            raise LeftOutError("its time is up before it may start")
        length = node.number("maxFaultLength") or node.number("faultLength")  # read in any case, or it is noted
        length = length if lasts else 0.0
        if lasts and not 0 < length < end - start:
            timing = f" during {number(start)} s .. {number(end)} s"
        else:
            first, last = f"{number(start)} s", f"{number(end - length)} s"
            timing = f" at {f'uniform({first}, {last})' if first != last else first}"
            timing += f" for {number(length)} s" if lasts else ""
        node.whole("maxFaultRepeatCount")
        self._notes.assume(fault, "a fault strikes once, whatever its maxFaultRepeatCount, for as long as it may")
        if not (chance := node.number("faultProb")):
            self._notes.assume(fault, "a fault without a faultProb never strikes; raise its `chance`")
        return timing + (f" chance {percent(chance)}" if chance != 1 else "")
