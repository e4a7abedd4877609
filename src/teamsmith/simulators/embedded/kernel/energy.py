"""The energy model: idle power all the time, travel energy by the metre, lumps that are spent, and a supply."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.simulators.embedded.kernel.layout import EMPTY
from teamsmith.support.compiling import compiled


@compiled
def _drawn(robot: Record, seconds: float, metres: float) -> float:
    return float(robot.idle_power * seconds + robot.travel_energy * metres)


@compiled
def use_energy(robot: Record, seconds: float, metres: float) -> None:
    if robot.mode != EMPTY:
        used = _drawn(robot, seconds, metres)
        robot.energy = min(robot.energy - used + robot.supply * seconds, robot.capacity)
        robot.energy_used += used


@compiled
def spend(robot: Record, energy: float) -> None:
    spent = min(energy, robot.energy)
    robot.energy -= spent
    robot.energy_used += spent


@compiled
def net_power(robot: Record, speed: float) -> float:
    """What goes into its batteries at that speed. It is negative while they drain."""
    return 0.0 if robot.mode == EMPTY or robot.energy == math.inf else robot.supply - _drawn(robot, 1.0, speed)
