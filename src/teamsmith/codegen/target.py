"""What a target for a simulator is given, and what it gives."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from teamsmith.codegen.rendering import Templates
from teamsmith.model.geography import LatLon
from teamsmith.model.hardware import Robot
from teamsmith.model.run import Run
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats
from teamsmith.support.errors import listed

_UNSAFE = re.compile(r"[`\x00-\x1f\x7f]")  # in a terminal, or in Markdown's code


@dataclass(frozen=True)
class Source:
    mission: str
    design: str
    scenario: Scenario  # with its layouts made
    templates: Templates


@dataclass(frozen=True)
class Travels:
    """For a target that shows a run."""

    mission: str
    origin: LatLon
    scenario: Scenario
    run: Run
    knots: Sequence[Sequence[Floats]]  # by robot, rows of time, x, y and z. Each ride in a lift begins a new array


class Output(NamedTuple):
    files: Mapping[str, str]  # by relative path
    omissions: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()  # patterns of earlier files that could be taken for this output's


def omission(kind: str, names: Iterable[str], reason: str) -> tuple[str, ...]:
    """One line about these elements, or none if there are none."""
    unique = [_UNSAFE.sub("?", name) for name in dict.fromkeys(names)]
    return (f"{kind} {listed(unique, most=40)}: {reason}",) if unique else ()


def traffic_rules(scenario: Scenario, reason: str) -> tuple[str, ...]:
    """Likewise of its lanes, zones, doors and lifts."""
    world = scenario.world
    lanes = ["the lanes"] if world.lanes else []
    return (
        *omission("keeping to", (*lanes, *(zone.name for zone in world.zones)), reason),
        *omission("door", (door.name for door in world.doors), reason),
        *omission("lift", (lift.name for lift in world.lifts), reason),
    )


class Omissions(list[str]):
    """What a target leaves out of a scenario. It begins with what no simulator's files can say."""

    def __init__(self, scenario: Scenario, *, has_radios: bool = False, has_keep_outs: bool = False) -> None:
        self._scenario = scenario
        robots, world, supplied = scenario.robots, scenario.world, "only a run under teamsmith has"
        powered = (robot.name for robot in robots if robot.batteries or _uses_energy(robot))
        flows = [name for name, given in (("wind", world.winds), ("current", world.currents)) if given]
        self.add("algorithm", [scenario.algorithm.name] if scenario.algorithm else [], f"{supplied} it")
        self.add("onboard code", (each.name for each in scenario.onboard), f"{supplied} it")
        self.add("radio of", (robot.name for robot in robots if robot.radio and not has_radios), f"{supplied} radios")
        self.add("management of", ["traffic"] if scenario.is_managed else [], f"{supplied} it")
        self.extend(traffic_rules(scenario, f"{supplied} a traffic manager"))
        self.add("level", (level.name for level in world.levels), "the floors lie side by side in one plane")
        self.add("goal", (goal.name for goal in scenario.goals), f"{supplied} goals and metrics")
        self.add("fault", (fault.name for fault in scenario.faults), f"{supplied} faults")
        self.add("battery and power of", powered, f"{supplied} energy")
        self.add("charger", (each.name for each in world.chargers), f"{supplied} charging")
        self.add("actuator", (f"{r.name}.{each.name}" for r in robots for each in r.actuators), f"{supplied} tasks")
        self.add("tank", (f"{r.name}.{each.name}" for r in robots for each in r.tanks), f"{supplied} tasks")
        self.add("supply", (each.name for each in world.supplies), f"{supplied} refilling")
        self.add("reliability of", (robot.name for robot in robots if robot.reliabilities), f"{supplied} breakdowns")
        self.add("behaviour", (each.name for each in scenario.behaviours), f"{supplied} its hold on variables")
        self.add("keep-out zone", (zone.name for zone in world.keep_outs if not has_keep_outs), f"{supplied} them")
        self.add("the", flows, "only the embedded simulator has wind and currents")
        self.add("motion of", (each.name for each in world.objects if each.route or each.adrift), f"{supplied} it")
        self.add("the", ["origin"] if scenario.origin else [], "these files are in metres, and lie nowhere on Earth")

    def add(self, kind: str, names: Iterable[str], reason: str) -> None:
        self.extend(omission(kind, names, reason))

    def add_sensors(self, reason: str) -> None:
        robots = self._scenario.robots
        self.add("sensor", (f"{robot.name}.{sensor.name}" for robot in robots for sensor in robot.sensors), reason)

    def add_heights(self, reason: str) -> None:
        world = self._scenario.world
        walls = (wall.map or wall.name for wall in world.walls if wall.height)
        self.add("height of", (*walls, *(each.name for each in world.obstacles if each.height)), reason)

    def add_places(self, reason: str) -> None:
        world = self._scenario.world
        names = (each.name for group in (world.regions, world.sites, world.objects) for each in group)
        self.add("place", names, reason)

    def add_variables(self, reason: str = "only a run under teamsmith has variables") -> None:
        self.add("variable", (each.name for each in self._scenario.variables), reason)


def _uses_energy(robot: Robot) -> bool:
    return bool(robot.idle_power or robot.travel_energy or robot.hover_power or robot.power.ascent)


def drive_settings(scenario: Scenario, expressed: Iterable[str]) -> list[str]:
    """The drive properties that the model sets and a target does not use."""
    drives = [robot.drive for robot in scenario.robots if robot.drive]
    other = {*expressed, "name", "cost", "running_cost", "mass", "properties", "draw"}
    fields = [(name, field.default) for drive in drives[:1] for name, field in type(drive).model_fields.items()]
    return [name for name, usual in fields if name not in other and any(getattr(d, name) != usual for d in drives)]
