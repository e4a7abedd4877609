"""Commands and readings. A record's fields take longer to set from Python than many moves take to plan."""

import math

from teamsmith.navigation.layout import Array, Record
from teamsmith.simulators.embedded.kernel.compiling import entry_point
from teamsmith.simulators.embedded.kernel.energy import net_power, spend
from teamsmith.simulators.embedded.kernel.layout import (
    BEAT,
    CRUISING,
    DRIVING,
    DUE,
    EMPTY,
    NO_ALTITUDE,
    NOBODY,
    STANDING,
)
from teamsmith.simulators.embedded.kernel.moves import catch_up, end_move
from teamsmith.support.compiling import compiled

_FREE_IDLE_TRIPS = 4


@compiled
def interrupt(robot: Record, schedule: Array, time: float) -> None:
    end_move(robot, time)
    schedule[robot.block, DUE] = time


@entry_point
def bring_up_to_date(robots: Array, time: float, first: int, end: int) -> None:
    for index in range(first, end):
        catch_up(robots[index], time)


@entry_point
def open_record(robots: Array, schedule: Array, time: float, index: int, spent: float) -> float:
    """Before any change to its record. It spends that energy, and its net power at rest is returned."""
    interrupt(robots[index], schedule, time)
    spend(robots[index], spent)
    return net_power(robots[index])


@entry_point
def halt(robots: Array, schedule: Array, time: float, index: int) -> None:
    robot = robots[index]
    interrupt(robot, schedule, time)
    robot.mode = STANDING
    if not robot.inert and not robot.outside:
        robot.vx = robot.vy = robot.speed = 0.0


@entry_point
def command(robots: Array, schedule: Array, time: float, numbers: Array, velocities: Array) -> None:
    for row in range(len(numbers)):
        robot = robots[numbers[row]]
        if robot.mode == EMPTY:
            continue
        interrupt(robot, schedule, time)
        # Its next move is planned to last until the next command is likely, since a move is most exact at its end.
        if robot.mode != CRUISING:
            robot.cadence = min(BEAT, max(robot.velocity_lag / 8.0, 1e-3)) if robot.velocity_lag else BEAT
        elif time > robot.commanded_at:
            robot.cadence = min(BEAT, time - robot.commanded_at)
        robot.mode, robot.commanded_at, robot.cruise_until = CRUISING, time, time + robot.cadence
        robot.wanted_x, robot.wanted_y, robot.wanted_z = velocities[row, 0], velocities[row, 1], 0.0
        if velocities.shape[1] > 2:
            robot.wanted_z, robot.aim_z = velocities[row, 2], NO_ALTITUDE


@entry_point
def begin_trip(
    robots: Array,
    schedule: Array,
    time: float,
    index: int,
    count: int,
    speed: float,
    brakes: bool,
    early: float,
    insists: bool,
    x: float,
    y: float,
) -> None:
    """That many waypoints are in place, and the last is at x, y."""
    robot = robots[index]
    if robot.mode == EMPTY:
        return
    interrupt(robot, schedule, time)
    robot.again = robot.arrived > 0 and not brakes and robot.goal_x == x and robot.goal_y == y
    robot.mode, robot.waypoints, robot.cruise, robot.brakes = DRIVING, count, speed, brakes
    robot.early, robot.insists, robot.halting, robot.asked, robot.held_back = early, insists, 0, speed, 0
    robot.waypoint, robot.needs_plan, robot.arrived, robot.escape_until, robot.blocker = 0, 1, 0, 0.0, NOBODY
    robot.recent_best, robot.overall_best, robot.nearest = math.inf, math.inf, math.inf
    # Time must pass for an algorithm that answers each trip that goes nowhere with another.
    robot.idle_trips = robot.idle_trips + 1 if robot.ended_at == time == robot.not_before else 0
    robot.not_before = time if robot.idle_trips < _FREE_IDLE_TRIPS else -1.0
