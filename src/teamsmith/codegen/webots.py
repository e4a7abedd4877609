"""The `webots` target: a world of base nodes only, and a Python controller stub for each kind of onboard code."""

import json
from typing import Any

from teamsmith.codegen.chassis import Chassis, chassis_of
from teamsmith.codegen.naming import plain_names
from teamsmith.codegen.scenery import boxes_of, floor_of, wall_height
from teamsmith.codegen.target import Output, Source, always_omitted, drive_settings, omission
from teamsmith.model.scenario import OnboardCode, Scenario

_LONGEST_STEP_MS = 10


def project_files(source: Source) -> Output:
    scenario, render = source.scenario, source.templates.render
    stubs = plain_names((part.name for part in scenario.onboard), reserved=("controller", "idle"))
    parts = {robot: part for part in scenario.onboard for robot in part.robots}
    period = max(1, round(1000 * scenario.clock.control_step))
    robots = [
        {
            "chassis": chassis,
            "stub": stubs[part.name] if part else "idle",
            "facts": json.dumps(_facts(chassis, part, period)),
        }
        for chassis in chassis_of(scenario)
        for part in [parts.get(chassis.spec.name)]
    ]
    omissions, size = _omissions(scenario), max((robot.radius for robot in scenario.robots), default=0.2)
    world = render(
        "webots/world.wbt.j2",
        robots=robots,
        step=max(ms for ms in range(1, _LONGEST_STEP_MS + 1) if period % ms == 0),
        floor=floor_of(scenario, size),
        walls=boxes_of(scenario.world),
        tall=wall_height(scenario),
    )
    used = dict.fromkeys(robot["stub"] for robot in robots)
    files = {f"controllers/{stub}/{stub}.py": render("webots/controller.py.j2") for stub in used}
    readme = render("webots/README.md.j2", source=source, robots=robots, omissions=omissions)
    return Output({"worlds/mission.wbt": world, "README.md": readme, **files}, omissions)


def _facts(chassis: Chassis, part: OnboardCode | None, period: int) -> dict[str, Any]:
    drive, settings = chassis.spec.drive, part.settings if part else {}
    return {
        "period_ms": period,
        **{name: getattr(drive, name, 0.0) for name in ("speed", "climb", "turn_rate")},
        "wheel_radius": round(chassis.wheel_radius, 9),
        "track": round(chassis.track, 9),
        "has_radio": bool(chassis.spec.radio),
        "settings": {name: value for name, value in settings.items() if isinstance(value, str | int | float)},
    }


def _omissions(scenario: Scenario) -> tuple[str, ...]:
    robots, world = scenario.robots, scenario.world
    radios = ((robot.name, robot.radio) for robot in robots if robot.radio)
    imperfect = (name for name, radio in radios if radio.loss or radio.delay or radio.shadowing or radio.rate)
    settings = (each for part in scenario.onboard for each in part.settings.items())
    places = [each.name for group in (world.regions, world.sites, world.objects) for each in group]
    return (
        *always_omitted(scenario, has_radios=True),
        *omission("physics of", (robot.name for robot in robots if robot.flies), "its controller sets its position"),
        *omission("loss and timing of the radio of", imperfect, "a message in range arrives in the next step"),
        *omission("sensor", (f"{r.name}.{each.name}" for r in robots for each in r.sensors), "add one of Webots'"),
        *omission("drive property", drive_settings(scenario, ("speed", "climb", "turn_rate")), "the stub has none"),
        *omission("setting", (n for n, value in settings if not isinstance(value, str | int | float)), "it is no JSON"),
        *omission("place", places, "the world has only walls, obstacles and robots"),
        *omission("variable", (each.name for each in scenario.variables), "only a run under teamsmith has variables"),
    )
