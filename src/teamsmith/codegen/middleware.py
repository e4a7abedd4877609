"""The `middleware` target: what an algorithm in another language needs to know about one design."""

from collections.abc import Iterable
from typing import Any, get_args

from teamsmith.algorithm.variables import SETTABLE
from teamsmith.codegen.target import Output, Source
from teamsmith.middleware import commands, messages
from teamsmith.middleware.schema import protocol_schema
from teamsmith.model.hardware import Robot
from teamsmith.model.scenario import Scenario


def interface_files(source: Source) -> Output:
    scenario = source.scenario
    own_commands = {robot.name: _commands_for(robot, scenario) for robot in scenario.robots}
    general = {
        "set_timer": True,
        "cancel_timer": True,
        "set_variable": any(variable.tag in SETTABLE for variable in scenario.variables),
        "set_behaviour": scenario.behaviours,
    }
    usable = {*_those_true(general), *(name for names in own_commands.values() for name in names)}
    values = {
        "mission": source.mission,
        "design": source.design,
        "scenario": scenario,
        "protocol": messages.PROTOCOL,
        "events": _described(messages.Event, _events_in(scenario)),
        "commands": _described(commands.Action, usable),
        "own_commands": own_commands,
        "settable": SETTABLE,
        "schema": protocol_schema(),
    }
    names = ("README.md", "interface.json", "schema.json")
    return Output({name: source.templates.render(f"middleware/{name}.j2", **values) for name in names})


def _events_in(scenario: Scenario) -> list[str]:
    """Those that can happen."""
    robots, world = scenario.robots, scenario.world
    has_battery = any(robot.batteries for robot in robots)
    can_fail = any(effect.verb == "fail" for fault in scenario.faults for effect in fault.effects)
    return _those_true(
        {
            **dict.fromkeys(("arrival", "blocked", "message"), robots),
            "task_done": robots and (world.sites or world.chargers),
            "energy": has_battery,
            "charged": has_battery and world.chargers,
            "detection": world.objects and any(sensor.footprint for robot in robots for sensor in robot.sensors),
            "failure": can_fail,
            "recovery": can_fail,
            "timer": True,
            "variable": any(variable.to_algorithm for variable in scenario.variables),
            "goal": scenario.goals,
        }
    )


def _commands_for(robot: Robot, scenario: Scenario) -> list[str]:
    return _those_true(
        {
            **dict.fromkeys(("go_to", "go_home", "follow", "roam", "patrol", "set_velocity"), robot.drive),
            "set_altitude": robot.flies,
            "tell": any(robot.name in each.robots for each in scenario.onboard),
            "visit": scenario.world.sites,
            "charge": robot.batteries and scenario.world.chargers,
            **dict.fromkeys(("wait", "report", "stop"), True),
            "alert_below": robot.batteries,
        }
    )


def _those_true(conditions: dict[str, Any]) -> list[str]:
    return [name for name, condition in conditions.items() if condition]


def _described(union: Any, wanted: Iterable[str]) -> dict[str, dict[str, Any]]:
    """By type: its meaning, and its fields with ? after an optional one."""
    return {
        kind: {
            "meaning": model.__doc__,
            "fields": [
                name + "?" * (not field.is_required())
                for name, field in model.model_fields.items()
                if name not in messages.Turn.model_fields
            ],
        }
        for model in get_args(union)
        if (kind := model.model_fields["type"].default) in wanted
    }
