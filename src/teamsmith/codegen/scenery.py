"""A world's walls and extent, as simulators that are built from boxes need them."""

import math

from teamsmith.model.geometry import Box, Point, Shape
from teamsmith.model.scenario import Scenario
from teamsmith.model.world import World

_FURTHEST_DRIVE = 1e5  # m
_TALLEST_WALL = 100.0
_THINNEST_WALL = 0.002  # a wall of the model may have no width at all


def boxes_of(world: World, tall: float) -> list[dict[str, float]]:
    """`tall` is for those that have no height in the model."""
    return [
        {
            "x": (start.x + end.x) / 2,
            "y": (start.y + end.y) / 2,
            "yaw": math.atan2(end.y - start.y, end.x - start.x),
            "length": max(start.distance_to(end), _THINNEST_WALL),
            "thickness": max(2 * half_width, _THINNEST_WALL),
            "height": top if top < math.inf else tall,
        }
        for start, end, half_width, top in world.barriers()
    ]


def extent_of(scenario: Scenario) -> Box:
    """Of the robots' homes, the sites, the chargers and the walls."""
    world = scenario.world
    points = (
        *(robot.home for robot in scenario.robots),
        *(place.position for place in world.places),
        *(end for barrier in world.barriers() for end in (barrier.start, barrier.end)),
    )
    return Shape(corners=points or (Point(0, 0),)).bounds


def wall_height(scenario: Scenario) -> float:
    """For a wall without a height, which nothing gets over."""
    size = max((robot.radius for robot in scenario.robots), default=0.2)
    climbs = (each.altitude + each.drive.climb * scenario.clock.duration for each in scenario.robots if each.drive)
    return 3 * size + min(max(climbs, default=0.0), _TALLEST_WALL)


def floor_of(scenario: Scenario, size: float) -> dict[str, float]:
    """A slab that no robot can drive off, and the part of it that is shown."""
    west, south, east, north = extent_of(scenario)
    shown = max(east - west, north - south) + 20 * size
    fastest = max((robot.drive.speed for robot in scenario.robots if robot.drive), default=0.0)
    reach = min(fastest * scenario.clock.duration, _FURTHEST_DRIVE)
    return {"x": (west + east) / 2, "y": (south + north) / 2, "shown": shown, "side": shown + 2 * reach}
