"""Notes what Python has asked to be told: energy levels, and where the robots have been."""

from teamsmith.navigation.layout import Record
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
def check_energy(arena: Arena, robot: Record, index: int) -> None:
    if robot.energy > robot.alarm + robot.rounding or robot.mode == EMPTY:
        return
    if robot.energy <= robot.rounding:
        robot.energy_used += robot.energy
        robot.mode, robot.energy, robot.speed, robot.straight_left = EMPTY, 0.0, 0.0, 0.0
        robot.aim_z, robot.falling = 0.0, 1
        signal(arena, SignalKind.ENERGY_GONE, index, 0)
    elif robot.energy < robot.alarm - robot.rounding:
        robot.alarm = 0.0
        signal(arena, SignalKind.ENERGY_LOW, index, 0)


@compiled
def record_sample(arena: Arena) -> None:
    """Whoever is asleep while a track is kept has not changed."""
    frame, robots = arena.frame[0], arena.robots
    points, facts = arena.track[frame.samples], arena.track_facts[frame.samples]
    for index in range(len(robots)):
        robot = robots[index]
        points[index, 0], points[index, 1], points[index, 2] = robot.x, robot.y, robot.z
        facts[index, 0], facts[index, 1], facts[index, 2] = robot.heading, robot.speed, robot.energy
    arena.track_steps[frame.samples] = frame.step
    frame.samples += 1
    if frame.samples == len(arena.track_steps):
        signal(arena, SignalKind.TRACK_FULL, 0, 0)
