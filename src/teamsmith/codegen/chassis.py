"""The bodies that robots get in simulators with rigid-body physics."""

import math
from typing import NamedTuple

from teamsmith.codegen.naming import plain_names
from teamsmith.model.hardware import Robot
from teamsmith.model.scenario import Scenario

_DENSITY = 250.0  # kg/m^3, for a robot whose mass is not given


class Chassis(NamedTuple):
    """All of it lies within the model's disc."""

    name: str
    spec: Robot
    mass: float
    height: float
    wheel_radius: float
    track: float  # between the wheels


def chassis_of(scenario: Scenario) -> list[Chassis]:
    names = plain_names((robot.name for robot in scenario.robots), reserved=("world", "scenery", "sun"))
    return [
        Chassis(
            name=names[robot.name],
            spec=robot,
            mass=robot.mass or _DENSITY * math.pi * robot.radius**3,
            height=0.6 * robot.radius,
            wheel_radius=0.3 * robot.radius,
            track=1.3 * robot.radius,
        )
        for robot in scenario.robots
    ]
