"""Commands and readings between steps. A record's fields take longer to set from Python than many steps take."""

import math

from teamsmith.navigation.layout import Array
from teamsmith.simulators.embedded.kernel.compiling import entry_point
from teamsmith.simulators.embedded.kernel.energy import net_power, spend
from teamsmith.simulators.embedded.kernel.layout import CRUISING, DRIVING, EMPTY, NO_ALTITUDE, NOBODY
from teamsmith.simulators.embedded.kernel.sleeping import catch_up, wake


@entry_point
def bring_up_to_date(robots: Array, step: int, first: int, end: int) -> None:
    for index in range(first, end):
        catch_up(robots[index], step)


@entry_point
def wake_up(robots: Array, step: int, index: int, spent: float) -> float:
    """Before any change to its record. It spends that energy, and its net power at rest is returned."""
    wake(robots[index], step)
    spend(robots[index], spent)
    return net_power(robots[index], 0.0)


@entry_point
def command(robots: Array, step: int, numbers: Array, velocities: Array) -> None:
    for row in range(len(numbers)):
        robot = robots[numbers[row]]
        if robot.mode != EMPTY:
            wake(robot, step)
            robot.mode, robot.wanted_z = CRUISING, 0.0
            robot.wanted_x, robot.wanted_y = velocities[row, 0], velocities[row, 1]
            if velocities.shape[1] > 2:
                robot.wanted_z, robot.aim_z = velocities[row, 2], NO_ALTITUDE


@entry_point
def begin_trip(
    robots: Array, step: int, index: int, count: int, speed: float, brakes: bool, x: float, y: float
) -> None:
    """That many waypoints are in place, and the last is at x, y."""
    robot = robots[index]
    if robot.mode == EMPTY:
        return
    wake(robot, step)
    robot.again = robot.arrived > 0 and not brakes and robot.goal_x == x and robot.goal_y == y
    robot.mode, robot.waypoints, robot.cruise, robot.brakes = DRIVING, count, speed, brakes
    robot.waypoint, robot.needs_plan, robot.arrived, robot.escape_until, robot.blocker = 0, 1, 0, 0, NOBODY
    robot.straight_left, robot.recent_best, robot.overall_best, robot.nearest = 0.0, math.inf, math.inf, math.inf
