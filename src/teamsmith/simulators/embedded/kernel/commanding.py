"""Hands out commands. Setting a record's fields one by one from Python would take longer than many steps."""

import math

from teamsmith.simulators.embedded.kernel.compiling import entry_point
from teamsmith.simulators.embedded.kernel.layout import CRUISING, DRIVING, EMPTY, NO_ALTITUDE, Array


@entry_point
def command(robots: Array, numbers: Array, velocities: Array) -> None:
    for row in range(len(numbers)):
        robot = robots[numbers[row]]
        if robot.mode != EMPTY:
            robot.mode, robot.wanted_z = CRUISING, 0.0
            robot.wanted_x, robot.wanted_y = velocities[row, 0], velocities[row, 1]
            if velocities.shape[1] > 2:
                robot.wanted_z, robot.aim_z = velocities[row, 2], NO_ALTITUDE


@entry_point
def begin_trip(robots: Array, index: int, waypoints: int, speed: float, brakes: bool, x: float, y: float) -> None:
    """The waypoints are in place, and the last is at x, y."""
    robot = robots[index]
    if robot.mode == EMPTY:
        return
    robot.again = robot.arrived > 0 and not brakes and robot.goal_x == x and robot.goal_y == y
    robot.mode, robot.waypoints, robot.cruise, robot.brakes = DRIVING, waypoints, speed, brakes
    robot.waypoint, robot.needs_plan, robot.arrived, robot.escape_until, robot.blocker = 0, 1, 0, 0, -1
    robot.straight_left, robot.recent_best, robot.overall_best, robot.nearest = 0.0, math.inf, math.inf, math.inf
