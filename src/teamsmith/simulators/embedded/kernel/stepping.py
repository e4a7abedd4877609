"""The main loop: goes from one instant at which a move ends to the next, until there is something to signal."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.simulators.embedded.kernel.compiling import entry_point
from teamsmith.simulators.embedded.kernel.cruising import cruise
from teamsmith.simulators.embedded.kernel.energy import extra_power, time_to_alarm
from teamsmith.simulators.embedded.kernel.flying import fly
from teamsmith.simulators.embedded.kernel.following import move_as_reported
from teamsmith.simulators.embedded.kernel.footprints import flip_watches, plan_watches
from teamsmith.simulators.embedded.kernel.guided import keep_to_plan
from teamsmith.simulators.embedded.kernel.interface import SignalKind
from teamsmith.simulators.embedded.kernel.layout import BLOCK, CRUISING, DRIVING, DUE, PACE, Arena
from teamsmith.simulators.embedded.kernel.motion import navigate
from teamsmith.simulators.embedded.kernel.moves import begin_move, covered, end_move, instant, place
from teamsmith.simulators.embedded.kernel.nearness import keep_filed
from teamsmith.simulators.embedded.kernel.signals import check_energy, log_knot, log_wait, signal
from teamsmith.simulators.embedded.kernel.trips import pass_aim_if_there
from teamsmith.support.compiling import compiled_within
from teamsmith.support.reference import by_reference

_MOVES_PER_CALL = 1_000_000  # compiled code cannot see Ctrl-C, so it must return now and then


@entry_point
def advance(arrays: Arena, until: float) -> tuple[float, int]:
    """Returns the time reached and the number of signals."""
    arena = by_reference(arrays)
    frame, robots, schedule = arena.frame[0], arena.robots, arena.schedule
    frame.signals, moves, start = 0, 0, frame.time
    if not robots.size or not robots[0].filed:
        for index in range(len(robots)):
            keep_filed(arena, robots[index], index)
    while True:
        due, pace = math.inf, 0.0
        for block in range(len(schedule)):
            if schedule[block, DUE] <= frame.time:
                moves += _plan_block(arena, block)
            due, pace = min(due, schedule[block, DUE]), max(pace, schedule[block, PACE])
        if frame.knots + 4 * len(robots) > len(arena.knots) > 0:
            signal(arena, SignalKind.PATHS_FULL, 0, 0)
        if frame.signals or (due > frame.time >= until):
            break
        time = min(due, until)
        frame.time, frame.roamed = time, frame.roamed + pace * (time - frame.time)
        for block in range(len(schedule) if due <= time else 0):
            if schedule[block, DUE] <= time:
                for index in arena.by_name[block * BLOCK : (block + 1) * BLOCK]:
                    if robots[index].due <= time:
                        _finish(arena, robots[index], index)
        if frame.signals or (time > start and (time >= until or moves > _MOVES_PER_CALL)):
            break
    return frame.time, frame.signals


@compiled_within
def _plan_block(arena: Arena, block: int) -> int:
    due, pace, moves = math.inf, 0.0, 0
    for index in arena.by_name[block * BLOCK : (block + 1) * BLOCK]:
        robot = arena.robots[index]
        if not robot.planned:
            _plan(arena, robot, index)
            moves += 1
        fastest = robot.pace + max(0.0, robot.gain * robot.span) + abs(robot.climbing)
        due, pace = min(due, robot.due), max(pace, fastest)
    arena.schedule[block, DUE], arena.schedule[block, PACE] = due, pace
    return moves


@compiled_within
def _plan(arena: Arena, robot: Record, index: int) -> None:
    """Each part may shorten the move."""
    frame = arena.frame[0]
    check_energy(arena, robot, index)
    if len(arena.knots):
        log_knot(arena, robot, index)
    if robot.waited > robot.from_waited:
        log_wait(arena.waits, robot.x, robot.y, robot.waited - robot.from_waited)
    keep_filed(arena, robot, index)
    begin_move(robot, frame.time, frame.horizon)
    if robot.outside:
        move_as_reported(robot)
    elif robot.guided:
        keep_to_plan(arena, index)
    else:
        if robot.mode == DRIVING:
            navigate(arena, index)
        rolls_on = (robot.mode != DRIVING or robot.halting) and robot.inert and robot.speed > 1e-6
        if robot.mode == CRUISING or rolls_on:
            cruise(arena, index)
        if robot.climb > 0.0:
            fly(arena, index)
    if robot.plugged_in and (robot.pace > 0.0 or robot.gain > 0.0 or robot.climbing > 0.0):
        robot.plugged_in, robot.supply = 0, 0.0
    robot.extra_power = extra_power(robot)
    robot.span = min(robot.span, time_to_alarm(robot))
    robot.ends, robot.stride = max(frame.time, instant(robot.began + robot.span)), covered(robot, robot.span)
    robot.planned, robot.length = 1, robot.stride
    robot.vx, robot.vy, robot.vz = robot.from_vx, robot.from_vy, robot.from_vz
    robot.speed = math.sqrt(robot.vx * robot.vx + robot.vy * robot.vy)
    plan_watches(arena, robot)
    robot.due = min(robot.ends, robot.next_flip)


@compiled_within
def _finish(arena: Arena, robot: Record, index: int) -> None:
    """What ends at this instant is signalled before anything else can happen at it, such as a failure."""
    time = arena.frame[0].time
    if robot.next_flip <= time:
        flip_watches(arena, robot, index)
        robot.due = min(robot.ends, robot.next_flip)
    if robot.ends <= time:
        place(robot, robot.span, time)
        end_move(robot, time)
        if robot.mode == DRIVING and not robot.outside and not robot.guided:
            pass_aim_if_there(arena, index)
        check_energy(arena, robot, index)
