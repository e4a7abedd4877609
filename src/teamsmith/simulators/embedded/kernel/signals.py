"""Notes what Python has asked to be told: energy levels, and where the robots have been."""

from teamsmith.simulators.contract import SignalKind
from teamsmith.simulators.embedded.kernel.compiling import compiled
from teamsmith.simulators.embedded.kernel.layout import EMPTY, Arena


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
    if robot.mode == EMPTY:
        return
    if robot.energy <= 0.0:
        robot.energy_used += robot.energy
        robot.mode, robot.energy, robot.speed, robot.straight_left = EMPTY, 0.0, 0.0, 0.0
        robot.aim_z, robot.falling = 0.0, 1
        signal(arena, SignalKind.ENERGY_GONE, index, 0)
    elif robot.energy < robot.alarm:
        robot.alarm = 0.0
        signal(arena, SignalKind.ENERGY_LOW, index, 0)


@compiled
def record_sample(arena: Arena) -> None:
    frame = arena.frame[0]
    for index in range(len(arena.robots)):
        robot, sample = arena.robots[index], frame.samples
        arena.track[sample, index, 0] = robot.x
        arena.track[sample, index, 1] = robot.y
        arena.track[sample, index, 2] = robot.heading
        arena.track[sample, index, 3] = robot.speed
        arena.track[sample, index, 4] = robot.energy
        arena.track[sample, index, 5] = robot.z
    arena.track_steps[frame.samples] = frame.step
    frame.samples += 1
    if frame.samples == len(arena.track_steps):
        signal(arena, SignalKind.TRACK_FULL, 0, 0)
