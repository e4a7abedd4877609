"""The `argos` target: an experiment file, and a Lua stub for each kind of onboard code."""

import math
from typing import Any, NamedTuple

from teamsmith.codegen.naming import plain_names
from teamsmith.codegen.scenery import boxes_of, extent_of
from teamsmith.codegen.target import Output, Source, always_omitted, drive_settings, omission
from teamsmith.model.hardware import Robot
from teamsmith.model.scenario import Scenario

_FURTHEST_MARGIN = 1000.0  # m; ARGoS stops when a robot leaves its arena, and indexes all of it


class Platform(NamedTuple):
    """One of the robots that come with ARGoS."""

    tag: str
    radius: float
    track: float


_PLATFORMS = (Platform("e-puck", 0.035, 0.053), Platform("foot-bot", 0.085, 0.14))


def experiment_files(source: Source) -> Output:
    scenario, omissions = source.scenario, _omissions(source.scenario)
    names = plain_names((robot.name for robot in scenario.robots), reserved=("floor", "radio", "physics"))
    scripts = plain_names((part.name for part in scenario.onboard), reserved=("controller",))
    parts = {robot: part for part in scenario.onboard for robot in part.robots}
    robots = [
        {
            "name": names[robot.name],
            "spec": robot,
            "platform": _platform(robot),
            "script": f"{scripts[parts[robot.name].name] if robot.name in parts else 'controller'}.lua",
            "settings": _attributes(parts[robot.name].settings if robot.name in parts else {}),
        }
        for robot in scenario.robots
    ]
    values = {
        "source": source,
        "robots": robots,
        "walls": boxes_of(scenario.world),
        "arena": _arena(scenario),
        "ticks": max(1, round(1 / scenario.clock.time_step)),
        "seconds": math.ceil(scenario.clock.duration),
        "omissions": omissions,
    }
    stubs = {str(robot["script"]): source.templates.render("argos/controller.lua.j2") for robot in robots}
    files = {name: source.templates.render(f"argos/{name}.j2", **values) for name in ("experiment.argos", "README.md")}
    return Output(files | stubs, omissions)


def _platform(robot: Robot) -> Platform:
    return min(_PLATFORMS, key=lambda platform: abs(platform.radius - robot.radius))


def _attributes(settings: dict[str, Any]) -> dict[str, Any]:
    names = plain_names(settings, reserved=("script", "top_speed", "track", "xmlns"))
    scalars = {name: value for name, value in settings.items() if isinstance(value, str | int | float)}
    return {names[name]: str(value).lower() if isinstance(value, bool) else value for name, value in scalars.items()}


def _arena(scenario: Scenario) -> dict[str, float]:
    box = extent_of(scenario)
    fastest = max((robot.drive.speed for robot in scenario.robots if robot.drive), default=0.0)
    margin = 1 + min(fastest * scenario.clock.duration, _FURTHEST_MARGIN)
    side = max(box.east - box.west, box.north - box.south) + 2 * margin
    return {"x": (box.west + box.east) / 2, "y": (box.south + box.north) / 2, "side": side}


def _omissions(scenario: Scenario) -> tuple[str, ...]:
    robots, world, clock = scenario.robots, scenario.world, scenario.clock
    resized = (robot.name for robot in robots if abs(_platform(robot).radius - robot.radius) > 1e-3)
    unlike = (r.name for r in robots if r.radio and (r.radio.delay or r.radio.range_noise or r.radio.bearing_noise))
    lists = (
        name for part in scenario.onboard for name, value in part.settings.items() if not _attributes({name: value})
    )
    places = [each.name for group in (world.regions, world.sites, world.objects) for each in group]
    whole = all(math.isclose(value, round(value)) for value in (1 / clock.time_step, clock.duration))
    return (
        *always_omitted(scenario, has_radios=True),
        *omission("size of", resized, "it is an e-puck or a foot-bot, whichever is nearer"),
        *omission("delay and noise of the radio of", unlike, "a message takes one tick, and is measured exactly"),
        *omission("sensor", (f"{r.name}.{each.name}" for r in robots for each in r.sensors), "add one of ARGoS's"),
        *omission("drive property", drive_settings(scenario, ("speed",)), "the stub turns the wheels directly"),
        *omission("setting", lists, "a parameter is one number or text"),
        *omission("clock", ["time_step", "duration"] * (not whole), "ARGoS counts whole ticks a second, and seconds"),
        *omission("place", places, "ARGoS has none"),
        *omission("variable", (each.name for each in scenario.variables), "only a run under teamsmith has variables"),
    )
