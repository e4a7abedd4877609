"""Hands velocity commands to many robots at once."""

from teamsmith.simulators.embedded.kernel.compiling import entry_point
from teamsmith.simulators.embedded.kernel.layout import CRUISING, EMPTY, NO_ALTITUDE, Array


@entry_point
def command(robots: Array, numbers: Array, velocities: Array) -> None:
    for row in range(len(numbers)):
        robot = robots[numbers[row]]
        if robot.mode != EMPTY:
            robot.mode, robot.wanted_z = CRUISING, 0.0
            robot.wanted_x, robot.wanted_y = velocities[row, 0], velocities[row, 1]
            if velocities.shape[1] > 2:
                robot.wanted_z, robot.aim_z = velocities[row, 2], NO_ALTITUDE
