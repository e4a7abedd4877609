"""The main loop: runs until there is something to signal."""

import math

from teamsmith.simulators.embedded.kernel.compiling import compiled, entry_point
from teamsmith.simulators.embedded.kernel.cruising import cruise
from teamsmith.simulators.embedded.kernel.flying import fly, seeks_altitude
from teamsmith.simulators.embedded.kernel.footprints import sweep_watches
from teamsmith.simulators.embedded.kernel.layout import CRUISING, DRIVING, EMPTY, Arena
from teamsmith.simulators.embedded.kernel.motion import navigate
from teamsmith.simulators.embedded.kernel.rays import length
from teamsmith.simulators.embedded.kernel.reference import by_reference
from teamsmith.simulators.embedded.kernel.signals import check_energy, record_sample, use_energy


@entry_point
def advance(arrays: Arena, until: int) -> tuple[int, int]:
    """Returns the step reached and the number of signals."""
    arena = by_reference(arrays)
    frame, robots = arena.frame[0], arena.robots
    frame.signals, driving = 0, False
    for index in range(len(robots)):
        robot = robots[index]
        if robot.energy <= robot.alarm:
            check_energy(arena, index)
        moves = robot.mode == DRIVING or robot.mode == CRUISING
        if robot.distance >= robot.next_watch and (not moves or frame.step == 0):
            sweep_watches(arena, index, 0.0, 0.0, 0.0, 0.0)
        driving |= moves or seeks_altitude(robot)
    while frame.step < until and frame.signals == 0:
        steps = (
            1 if frame.plain or (driving and len(arena.track_steps)) else _uneventful_steps(arena, until - frame.step)
        )
        seconds = min(steps * frame.time_step, frame.duration - frame.step * frame.time_step)
        longest = 0.0
        for index in range(len(robots)):
            robot = robots[index]
            if robot.outside:
                continue
            before = robot.distance
            if robot.mode == DRIVING:
                if robot.straight_left > robot.cruise * seconds + 1e-6 and frame.step < robot.next_look:
                    _go_straight(arena, index, steps)
                else:
                    navigate(arena, index, seconds)
            elif robot.mode == CRUISING:
                cruise(arena, index, seconds)
            else:
                robot.momentum = 0.0
            rise = fly(arena, index, seconds) if robot.climb > 0.0 else 0.0
            if rise != 0.0 and not robot.falling:
                robot.distance = before + length(robot.distance - before, rise)
            longest = max(longest, max(robot.distance - before, -rise))
            use_energy(arena, index, seconds, robot.distance - before)
        frame.step, frame.roamed = frame.step + steps, frame.roamed + longest
        if len(arena.track_steps):
            record_sample(arena)
    return frame.step, frame.signals


@compiled
def _go_straight(arena: Arena, index: int, steps: int) -> None:
    """It adds step by step, so that the rounding, and with it the run, is the same wherever a leap is cut short."""
    frame, robot = arena.frame[0], arena.robots[index]
    stride = robot.cruise * min(frame.time_step, frame.duration - frame.step * frame.time_step)
    x, y, distance, left = robot.x, robot.y, robot.distance, robot.straight_left
    for _ in range(steps):
        x, y, distance, left = x + robot.along_x * stride, y + robot.along_y * stride, distance + stride, left - stride
    robot.x, robot.y, robot.distance, robot.straight_left = x, y, distance, left
    if distance >= robot.next_watch:
        sweep_watches(arena, index, 0.0, 0.0, stride, robot.cruise)


@compiled
def _uneventful_steps(arena: Arena, most: int) -> int:
    """As many as can be taken in one: each robot stands or keeps straight on, meets nothing and gives no signal."""
    frame = arena.frame[0]
    steps = min(float(most), frame.duration / frame.time_step - frame.step - 1.0)  # the last step may be shorter
    for robot in arena.robots:
        stride = robot.cruise * frame.time_step if robot.mode == DRIVING else 0.0
        if robot.mode == CRUISING or robot.climbing != 0.0 or seeks_altitude(robot):
            return 1
        if (
            len(arena.track_steps)
            and robot.mode != EMPTY
            and robot.energy < math.inf
            and robot.idle_power != robot.supply
        ):
            return 1  # a goal may be waiting for the step in which its energy passes some level
        if stride > 0.0:
            free = min(robot.straight_left - 2e-6, robot.next_watch - robot.distance)
            steps = min(steps, min(free / stride, robot.next_look - frame.step))
        used = robot.idle_power * frame.time_step + robot.travel_energy * stride
        if robot.mode != EMPTY and used > 0.0:
            steps = min(steps, (robot.energy - robot.alarm) / used)
        if steps < 2.0:
            return 1
    return max(1, int(steps))
