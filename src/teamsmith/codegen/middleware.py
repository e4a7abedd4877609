"""The `middleware` target: what an algorithm in another language needs to know about one design."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from teamsmith.algorithm.events import EVENTS
from teamsmith.algorithm.orders.base import built_in_orders
from teamsmith.algorithm.variables import SETTABLE
from teamsmith.codegen.target import Output, Source
from teamsmith.middleware import messages
from teamsmith.middleware.forms import event_form, replies
from teamsmith.middleware.schema import protocol_schema
from teamsmith.model.hardware import Robot
from teamsmith.model.scenario import Scenario


def interface_files(source: Source) -> Output:
    scenario = source.scenario
    orders = sorted(built_in_orders(), key=attrgetter("kind"))
    has = {robot.name: _has(robot, scenario) for robot in scenario.robots}
    own_commands = {name: [each.kind for each in orders if set(each.needs) <= has[name]] for name in has}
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
        "events": _described(map(event_form, EVENTS.values()), _events_in(scenario)),
        "commands": _described(replies(orders).values(), usable),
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
    can_fail = scenario.has_breakdowns or any(e.verb == "fail" for fault in scenario.faults for e in fault.effects)
    return _those_true(
        {
            **dict.fromkeys(("arrival", "blocked", "message"), robots),
            "task_done": robots and (world.sites or world.chargers),
            **dict.fromkeys(("job", "job_loaded", "job_done"), _has_jobs(scenario)),
            "energy": has_battery,
            "charged": has_battery and world.chargers,
            "refilled": world.supplies,
            "tank_empty": any(tool.uses_of for robot in robots for tool in robot.actuators),
            "detection": world.objects and any(sensor.footprint for robot in robots for sensor in robot.sensors),
            "failure": can_fail,
            "recovery": can_fail,
            "timer": True,
            "variable": any(variable.to_algorithm for variable in scenario.variables),
            "goal": scenario.goals,
        }
    )


def _has(robot: Robot, scenario: Scenario) -> set[str]:
    """What orders need."""
    world, onboard = scenario.world, any(robot.name in each.robots for each in scenario.onboard)
    own = {"drive": robot.drive, "flight": robot.flies, "battery": robot.batteries, "onboard code": onboard}
    work = {"tool": any(each.is_tool for each in robot.actuators), "tank": robot.tanks, "supplies": world.supplies}
    return set(
        _those_true(own | work | {"sites": world.sites, "chargers": world.chargers, "jobs": _has_jobs(scenario)})
    )


def _has_jobs(scenario: Scenario) -> bool:
    return any(goal.action == "deliver" for goal in scenario.goals)


def _those_true(conditions: dict[str, Any]) -> list[str]:
    return [name for name, condition in conditions.items() if condition]


def _described(models: Iterable[type[messages.Wire]], wanted: Iterable[str]) -> dict[str, dict[str, Any]]:
    """By type: its meaning, and its fields with ? after an optional one."""
    return {
        kind: {
            "meaning": model.__doc__,
            "fields": [
                name if field.is_required() else f"{name}?"
                for name, field in model.model_fields.items()
                if name not in messages.Turn.model_fields
            ],
        }
        for model in models
        if (kind := model.model_fields["type"].default) in wanted
    }
