"""The `argos` target: an experiment file, and a Lua stub for each kind of onboard code."""

import math
from typing import Any, NamedTuple

from teamsmith.codegen.naming import plain_names
from teamsmith.codegen.scenery import boxes_of, extent_of
from teamsmith.codegen.stubs import Stub, compound_settings, stubs_of
from teamsmith.codegen.target import Omissions, Output, Source, drive_settings
from teamsmith.model.hardware import Robot
from teamsmith.model.scenario import Scenario

_WALL_HEIGHT = 0.3  # m, unless the model gives one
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
    robots = [
        {
            "name": names[robot.name],
            "spec": robot,
            "platform": _platform(robot),
            "script": f"{stub.name}.lua",
            "settings": _attributes(stub),
        }
        for robot, stub in zip(scenario.robots, stubs_of(scenario, "controller"), strict=True)
    ]
    values = {
        "source": source,
        "robots": robots,
        "walls": boxes_of(scenario.world, _WALL_HEIGHT),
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


def _attributes(stub: Stub) -> dict[str, Any]:
    names = plain_names(stub.settings, reserved=("script", "top_speed", "track", "xmlns"))
    return {names[key]: str(it).lower() if isinstance(it, bool) else it for key, it in stub.settings.items()}


def _arena(scenario: Scenario) -> dict[str, float]:
    box = extent_of(scenario)
    fastest = max((robot.drive.speed for robot in scenario.robots if robot.drive), default=0.0)
    margin = 1 + min(fastest * scenario.clock.duration, _FURTHEST_MARGIN)
    side = max(box.east - box.west, box.north - box.south) + 2 * margin
    height = max((2, *(wall["height"] + 1 for wall in boxes_of(scenario.world, _WALL_HEIGHT))))
    return {"x": (box.west + box.east) / 2, "y": (box.south + box.north) / 2, "side": side, "height": height}


def _omissions(scenario: Scenario) -> tuple[str, ...]:
    robots, clock = scenario.robots, scenario.clock
    resized = (robot.name for robot in robots if abs(_platform(robot).radius - robot.radius) > 1e-3)
    unlike = (r.name for r in robots if r.radio and (r.radio.delay or r.radio.range_noise or r.radio.bearing_noise))
    uneven = (r.name for r in robots if r.radio and (r.radio.shadowing or r.radio.rate))
    whole = all(math.isclose(value, round(value)) for value in (1 / clock.time_step, clock.duration))
    inexact = () if whole else ("time_step", "duration")
    omitted = Omissions(scenario, has_radios=True)
    omitted.add("flight of", (robot.name for robot in robots if robot.flies), "it is a robot on the floor")
    omitted.add("size of", resized, "it is an e-puck or a foot-bot, whichever is nearer")
    omitted.add("delay and noise of the radio of", unlike, "a message takes one tick, and is measured exactly")
    omitted.add("shadowing and rate of the radio of", uneven, "it reaches all in range, with 16 bytes in each tick")
    omitted.add_sensors("add one of ARGoS's")
    omitted.add("drive property", drive_settings(scenario, ("speed",)), "the stub turns the wheels directly")
    omitted.add("setting", compound_settings(scenario), "a parameter is one number or text")
    omitted.add("clock", inexact, "ARGoS counts whole ticks a second, and seconds")
    omitted.add_places("ARGoS has none")
    omitted.add_variables()
    return tuple(omitted)
