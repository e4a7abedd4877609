"""nav2's settings for a robot, from its size and its drive."""

import math

from teamsmith.model.hardware import Drive, Robot
from teamsmith.model.scenario import Scenario

NAV2_SERVERS = {  # by package, in the order in which they can be activated
    "nav2_controller": "controller_server",
    "nav2_planner": "planner_server",
    "nav2_behaviors": "behavior_server",
    "nav2_bt_navigator": "bt_navigator",
}
_LEAST_RADIUS, _LEAST_TOLERANCE, _LEAST_LOOKAHEAD = 0.05, 0.1, 0.3  # m
_LOOKAHEAD_SECONDS = 1.0
_LEAST_OPEN_SIDE = 20  # m


def nav2_settings(robot: Robot, drive: Drive) -> dict[str, float]:
    """All are floats but the window, as nav2 refuses a number of the other kind."""
    radius = max(robot.radius, _LEAST_RADIUS)
    lookahead = max(drive.speed * _LOOKAHEAD_SECONDS, 2 * radius, _LEAST_LOOKAHEAD)
    settings = {
        "radius": radius,
        "margin": 2 * radius + drive.clearance,
        "speed": drive.speed,
        "turn_rate": drive.turn_rate,
        "lookahead": lookahead,
        "tolerance": max(drive.tolerance, _LEAST_TOLERANCE),
        "headway": min(radius, drive.speed),
    }
    return {key: round(float(value), 4) for key, value in settings.items()} | {"window": math.ceil(6 * lookahead)}


def open_side(scenario: Scenario) -> int:
    """Of a costmap round a robot in a world with no map, which holds every named place wherever the robot is."""
    world = scenario.world
    points = [robot.home for robot in scenario.robots] + [site.position for site in world.places]
    points += [corner for region in world.regions for corner in region.shape.corners]
    span = max((max(axis) - min(axis) for axis in zip(*points, strict=True)), default=0.0)
    return math.ceil(2 * span) + _LEAST_OPEN_SIDE
