"""What a target for a simulator is given, and what it gives."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from teamsmith.codegen.rendering import Templates
from teamsmith.model.scenario import Scenario
from teamsmith.support.errors import listed

_UNSAFE = re.compile(r"[`\x00-\x1f\x7f]")  # in a terminal, or in Markdown's code


@dataclass(frozen=True)
class Source:
    mission: str
    design: str
    scenario: Scenario  # with its layouts made
    templates: Templates


class Output(NamedTuple):
    files: Mapping[str, str]  # by relative path
    omissions: tuple[str, ...] = ()


def omission(kind: str, names: Iterable[str], reason: str) -> tuple[str, ...]:
    """One line about these elements, or none if there are none."""
    unique = [_UNSAFE.sub("?", name) for name in dict.fromkeys(names)]
    return (f"{kind} {listed(unique, most=40)}: {reason}",) if unique else ()


def always_omitted(scenario: Scenario, *, has_radios: bool = False) -> tuple[str, ...]:
    """What no simulator's files can say."""
    robots, supplied = scenario.robots, "only a run under teamsmith has"
    powered = (robot.name for robot in robots if robot.batteries or robot.idle_power or robot.travel_energy)
    return (
        *omission("algorithm", [scenario.algorithm.name] if scenario.algorithm else [], f"{supplied} it"),
        *omission("onboard code", (each.name for each in scenario.onboard), f"{supplied} it"),
        *omission("radio of", (robot.name for robot in robots if robot.radio and not has_radios), f"{supplied} radios"),
        *omission("goal", (goal.name for goal in scenario.goals), f"{supplied} goals and metrics"),
        *omission("fault", (fault.name for fault in scenario.faults), f"{supplied} faults"),
        *omission("battery and power of", powered, f"{supplied} energy"),
        *omission("charger", (each.name for each in scenario.world.chargers), f"{supplied} charging"),
        *omission("actuator", (f"{r.name}.{each.name}" for r in robots for each in r.actuators), f"{supplied} tasks"),
        *omission("behaviour", (each.name for each in scenario.behaviours), f"{supplied} its hold on variables"),
    )


def drive_settings(scenario: Scenario, expressed: Iterable[str]) -> list[str]:
    """The drive properties that the model sets and a target does not use."""
    drives = [robot.drive for robot in scenario.robots if robot.drive]
    other = {*expressed, "name", "cost", "mass", "properties", "draw"}
    fields = [(name, field.default) for drive in drives[:1] for name, field in type(drive).model_fields.items()]
    return [name for name, usual in fields if name not in other and any(getattr(d, name) != usual for d in drives)]


def sensor_names(scenario: Scenario) -> list[str]:
    return [f"{robot.name}.{sensor.name}" for robot in scenario.robots for sensor in robot.sensors]


def place_names(scenario: Scenario) -> list[str]:
    world = scenario.world
    return [each.name for group in (world.regions, world.sites, world.objects) for each in group]


def omitted_variables(scenario: Scenario) -> tuple[str, ...]:
    return omission("variable", (each.name for each in scenario.variables), "only a run under teamsmith has variables")
