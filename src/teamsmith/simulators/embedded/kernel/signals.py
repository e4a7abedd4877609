"""Notes what Python has asked to be told: energy levels, and where the robots have been."""

import math

from teamsmith.simulators.embedded.kernel.interface import SignalKind
from teamsmith.simulators.embedded.kernel.layout import EMPTY, Arena
from teamsmith.support.compiling import compiled


@compiled
def signal(arena: Arena, kind: SignalKind, robot: int, watch: int) -> None:
    frame = arena.frame[0]
    arena.signals[frame.signals, 0] = kind.value
    arena.signals[frame.signals, 1] = robot
    arena.signals[frame.signals, 2] = watch
    frame.signals += 1


@compiled
def check_energy(arena: Arena, index: int) -> None:
    robot = arena.robots[index]
    rounding = 1e-10 * robot.capacity  # so that a level which is met exactly does not hang on how the steps were summed
    if robot.energy - rounding > robot.alarm or robot.mode == EMPTY or robot.capacity == math.inf:
        return
    if robot.energy <= rounding:
        robot.energy_used += robot.energy
        robot.mode, robot.energy, robot.speed, robot.straight_left = EMPTY, 0.0, 0.0, 0.0
        robot.aim_z, robot.falling = 0.0, 1
        signal(arena, SignalKind.ENERGY_GONE, index, 0)
    elif robot.energy < robot.alarm - rounding:
        robot.alarm = 0.0
        signal(arena, SignalKind.ENERGY_LOW, index, 0)


@compiled
def record_sample(arena: Arena) -> None:
    frame = arena.frame[0]
    for index in range(len(arena.robots)):
        robot, point, facts = (
            arena.robots[index],
            arena.track[frame.samples, index],
            arena.track_facts[frame.samples, index],
        )
        point[0], point[1], point[2] = robot.x, robot.y, robot.z
        facts[0], facts[1], facts[2] = robot.heading, robot.speed, robot.energy
    arena.track_steps[frame.samples] = frame.step
    frame.samples += 1
    if frame.samples == len(arena.track_steps):
        signal(arena, SignalKind.TRACK_FULL, 0, 0)
