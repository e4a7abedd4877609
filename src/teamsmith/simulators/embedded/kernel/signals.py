"""Notes what Python has asked to be told: energy levels, where robots wait, and the knots of their paths."""

import math

from teamsmith.model.track import ENERGY, HEADING, SPEED, TIME, TURNED, X, Y, Z
from teamsmith.navigation.layout import Array, Record
from teamsmith.simulators.embedded.kernel.compiling import entry_point
from teamsmith.simulators.embedded.kernel.interface import SignalKind
from teamsmith.simulators.embedded.kernel.layout import EMPTY, Arena
from teamsmith.simulators.embedded.kernel.moves import catch_up
from teamsmith.support.compiling import compiled
from teamsmith.support.reference import by_reference

OWNER = ENERGY + 1  # the column that holds a knot's robot
WAIT_SQUARE = 1.0  # m
_PROBES = 32


@compiled
def signal(arena: Arena, kind: SignalKind, robot: int, watch: int) -> None:
    frame = arena.frame[0]
    arena.signals[frame.signals, 0] = kind.value
    arena.signals[frame.signals, 1] = robot
    arena.signals[frame.signals, 2] = watch
    frame.signals += 1


@compiled
def check_energy(arena: Arena, robot: Record, index: int) -> None:
    """Between two moves."""
    if robot.energy > robot.alarm + robot.rounding or robot.mode == EMPTY:
        return
    if robot.energy <= robot.rounding:
        robot.energy_used += robot.energy
        robot.mode, robot.energy, robot.aim_z, robot.falling = EMPTY, 0.0, 0.0, 1
        signal(arena, SignalKind.ENERGY_GONE, index, 0)
    elif robot.energy < robot.alarm - robot.rounding:
        robot.alarm = 0.0
        signal(arena, SignalKind.ENERGY_LOW, index, 0)


@compiled
def log_wait(waits: Array, x: float, y: float, seconds: float) -> None:
    """Once thousands of squares have been waited in, a new one may find no room."""
    column, row = math.floor(x / WAIT_SQUARE), math.floor(y / WAIT_SQUARE)
    for probe in range(_PROBES):
        square = waits[((column * 73856093 ^ row * 19349663) + probe) % len(waits)]
        if square.seconds == 0.0 or (square.column == column and square.row == row):
            square.column, square.row, square.seconds = column, row, square.seconds + seconds
            return


@compiled
def log_knot(arena: Arena, robot: Record, index: int) -> None:
    """Energy that was taken in a lump since its last move ended makes a second one."""
    frame = arena.frame[0]
    has_jumped = not robot.planned and robot.logged_energy != robot.energy
    for is_last in range(not has_jumped, 2):
        knot, frame.knots = arena.knots[frame.knots], frame.knots + 1
        knot[TIME], knot[X], knot[Y], knot[Z], knot[HEADING] = frame.time, robot.x, robot.y, robot.z, robot.heading
        knot[TURNED], robot.logged_wound = robot.wound - robot.logged_wound, robot.wound
        knot[SPEED] = robot.pace + 0.5 * robot.gain * min(frame.time - robot.began, robot.span)
        knot[ENERGY], knot[OWNER] = max(0.0, robot.energy if is_last else robot.logged_energy), index
    robot.logged_energy = robot.energy


@entry_point
def take_knots(arrays: Arena, knots: Array, firsts: Array) -> None:
    """Ends all paths now, sorts their knots by robot into these, and begins the next stretch where they end."""
    arena = by_reference(arrays)
    frame, log = arena.frame[0], arena.knots
    for index in range(len(arena.robots)):
        catch_up(arena.robots[index], frame.time)
        log_knot(arena, arena.robots[index], index)
    for row in range(frame.knots):
        firsts[int(log[row, OWNER])] += 1
    for index in range(1, len(firsts)):
        firsts[index] += firsts[index - 1]
    for row in range(frame.knots - 1, -1, -1):
        index = int(log[row, OWNER])
        firsts[index] -= 1
        for column in range(OWNER):
            knots[firsts[index], column] = log[row, column]
    frame.knots = 0
    for index in range(len(arena.robots)):
        log_knot(arena, arena.robots[index], index)
