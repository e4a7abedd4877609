"""The energy model: idle power and a load all the time, travel energy by the metre, lumps, and a supply."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length
from teamsmith.simulators.embedded.kernel.layout import EMPTY
from teamsmith.support.compiling import compiled


@compiled
def use_energy(robot: Record, seconds: float, metres: float) -> None:
    """Since the start of its move."""
    if robot.mode != EMPTY:
        used = (robot.idle_power + robot.load + robot.extra_power) * seconds + robot.travel_energy * metres
        robot.energy = min(robot.from_energy - used + robot.supply * seconds, robot.capacity)
        robot.energy_used = robot.from_used + used


@compiled
def extra_power(robot: Record) -> float:
    """For the move that it has just begun. Travel is paid for by the way through the air or water."""
    is_moving = robot.pace > 0.0 or robot.gain > 0.0
    is_aloft = robot.climb > 0.0 and not robot.falling and (robot.z > 0.0 or robot.climbing > 0.0 or is_moving)
    power = robot.hover_power + robot.ascent_energy * max(robot.climbing, 0.0) if is_aloft else 0.0
    if robot.in_flow and (is_aloft or is_moving):
        pace = robot.pace + 0.5 * robot.gain * robot.span if robot.gain else robot.pace
        through = length(pace * robot.along_x - robot.flow_x, pace * robot.along_y - robot.flow_y)
        rise = 0.0 if robot.falling else robot.climbing
        power += robot.travel_energy * (length(through, rise) - length(pace, rise))
    return float(power)


@compiled
def spend(robot: Record, energy: float) -> None:
    spent = min(energy, robot.energy)
    robot.energy -= spent
    robot.energy_used += spent


@compiled
def net_power(robot: Record) -> float:
    """What goes into its batteries while it stands. It is negative while they drain."""
    return 0.0 if robot.mode == EMPTY or robot.energy == math.inf else robot.supply - robot.idle_power - robot.load


@compiled
def time_to_alarm(robot: Record) -> float:
    """How far into its move its energy is below the alarm's level, or gone."""
    if robot.mode == EMPTY or robot.energy == math.inf:
        return math.inf
    spare = robot.energy - max(0.0, robot.alarm - 2.0 * robot.rounding)
    speed = robot.pace if robot.falling else length(robot.pace, robot.climbing)
    power = robot.travel_energy * speed + robot.extra_power - net_power(robot)
    squared = power * power + 2.0 * robot.travel_energy * robot.gain * spare
    if squared <= 0.0 or power + math.sqrt(squared) <= 0.0:
        return math.inf
    return float(2.0 * spare / (power + math.sqrt(squared)))
