"""Settles what differs from seed to seed: the places of regions and robots, and what layouts add."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from teamsmith.algorithm.layout import Layout
from teamsmith.algorithm.settings import as_declared
from teamsmith.model.design import name_order
from teamsmith.model.geometry import Point
from teamsmith.model.hardware import START_GAP
from teamsmith.model.plots import Spacing, placed, random_spot
from teamsmith.model.scenario import Scenario
from teamsmith.model.world import Area, World
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.support.errors import InputError


def laid_out(scenario: Scenario, code: Mapping[str, Any], streams: RandomStreams) -> Scenario:
    if scenario.plots:
        scenario = _with_plots(scenario, streams)
    if any(robot.scattered for robot in scenario.robots):
        scenario = _with_homes(scenario, streams)
    for named in scenario.layouts:
        function = code[named.code]
        layout = Layout(named.name, scenario, streams.generator("layout", named.name))
        declared = {name: each.annotation for name, each in inspect.signature(function).parameters.items()}
        function(layout, **{name: as_declared(value, declared.get(name)) for name, value in named.settings.items()})
        scenario = layout._finished()
    return scenario


def _with_plots(scenario: Scenario, streams: RandomStreams) -> Scenario:
    shapes = {region.name: region.shape for region in scenario.world.regions}
    for plots in scenario.plots:
        found = placed(plots, shapes[plots.within], partial(streams.stream, "plots", plots.names[0]))
        shapes.update(zip(plots.names, found, strict=True))
    regions = tuple(Area(name=name, shape=shape) for name, shape in shapes.items())
    return scenario.model_copy(update={"world": scenario.world.model_copy(update={"regions": regions})})


def _with_homes(scenario: Scenario, streams: RandomStreams) -> Scenario:
    """Each robot has luck of its own, so that it starts at the same place in every team, unless that is taken."""
    world, robots = scenario.world, list(scenario.robots)
    shapes = {region.name: region.shape for region in world.regions}
    widest = START_GAP * max(robot.radius + (robot.drive.clearance if robot.drive else 0.0) for robot in robots)
    spacing = Spacing(2 * widest, 2 * widest)

    is_on_floor = _floor_test(world, widest) if any(world.bounds_of_travel()) else lambda spot: True

    def is_clear(spot: Point) -> bool:
        return spacing.is_free(spot) and is_on_floor(spot)

    for robot in (robot for robot in robots if not robot.scattered):
        spacing.take(robot.home)
    scattered = ((number, robot) for number, robot in enumerate(scenario.robots) if robot.scattered)
    for number, robot in sorted(scattered, key=lambda each: name_order(each[1].name)):
        size, luck = 2 * robot.radius, streams.stream("home", robot.name)
        if (home := random_spot(shapes[robot.region], size, size, luck, is_clear)) is None:
            raise InputError(
                f"{robot.region} has no room left for {robot.name}. Enlarge it, or put fewer robots in it."
            )
        spacing.take(home)
        robots[number] = robot.model_copy(update={"home": home})
    return scenario.model_copy(update={"robots": tuple(robots)})


def _floor_test(world: World, reach: float) -> Callable[[Point], bool]:
    from teamsmith.navigation.enclosures import clearance_test

    pieces = [(*start, *end, half_width) for start, end, half_width, _ in world.bounds_of_travel()]
    maps = [
        [wall.outline for wall in world.walls if wall.map == name] for name in {wall.map for wall in world.walls} - {""}
    ]
    return clearance_test(pieces, reach, [each.shape for each in (*world.obstacles, *world.keep_outs)], maps)
