"""The main loop: gives each robot its turn when it is due, until there is something to signal."""

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length
from teamsmith.simulators.embedded.kernel.compiling import entry_point
from teamsmith.simulators.embedded.kernel.cruising import cruise
from teamsmith.simulators.embedded.kernel.energy import use_energy
from teamsmith.simulators.embedded.kernel.flying import fly
from teamsmith.simulators.embedded.kernel.footprints import sweep_watches
from teamsmith.simulators.embedded.kernel.layout import CRUISING, DRIVING, Arena
from teamsmith.simulators.embedded.kernel.motion import navigate
from teamsmith.simulators.embedded.kernel.nearness import keep_filed
from teamsmith.simulators.embedded.kernel.signals import check_energy, record_sample
from teamsmith.simulators.embedded.kernel.sleeping import fall_asleep, go_straight, may_sleep, wake
from teamsmith.support.compiling import compiled, compiled_within
from teamsmith.support.reference import by_reference


@entry_point
def advance(arrays: Arena, until: int) -> tuple[int, int]:
    """Returns the step reached and the number of signals."""
    arena = by_reference(arrays)
    frame, robots = arena.frame[0], arena.robots
    frame.signals, due = 0, until - 1
    for index in range(len(robots)):
        robot = robots[index]
        due = min(due, robot.due)
        if not robot.asleep:  # a command wakes a robot, and may have given it something to signal
            check_energy(arena, robot, index)
            moves = robot.mode == DRIVING or robot.mode == CRUISING
            if robot.distance >= robot.next_watch and (not moves or frame.step == 0):
                sweep_watches(arena, index, 0.0, 0.0, 0.0, 0.0)
            if not robot.filed:
                keep_filed(arena, robot, index)
    while frame.step < until and frame.signals == 0:
        if due > frame.step:
            frame.step, frame.roamed = due, frame.roamed + (due - frame.step) * frame.longest_stride
        seconds = min(frame.time_step, frame.duration - frame.step * frame.time_step)
        longest, due = frame.longest_stride, until - 1
        for index in range(len(robots)):
            robot = robots[index]
            if robot.due <= frame.step and not robot.outside:
                frame.moving = index
                longest = max(longest, _take_turn(arena, frame, robot, index, seconds))
            due = min(due, robot.due)
        frame.step, frame.moving, frame.roamed = frame.step + 1, 0, frame.roamed + longest
        if len(arena.track_steps):
            record_sample(arena)
    return frame.step, frame.signals


@compiled_within
def _take_turn(arena: Arena, frame: Record, robot: Record, index: int, seconds: float) -> float:
    """Brings the robot to the end of this step. Returns how far it has moved awake."""
    mode, moved = robot.mode, 0.0
    if robot.asleep:
        wake(robot, frame.step + 1)
        _sweep_straight(arena, robot, index, robot.stride)
    else:
        moved = _move(arena, robot, index, seconds)
    check_energy(arena, robot, index)
    keep_filed(arena, robot, index)
    if robot.mode == mode and may_sleep(arena, robot):
        fall_asleep(arena, robot)
    return moved


@compiled_within
def _move(arena: Arena, robot: Record, index: int, seconds: float) -> float:
    before = robot.distance
    if robot.mode == CRUISING:
        cruise(arena, index, seconds)
    elif robot.mode != DRIVING:
        robot.momentum = 0.0
    elif robot.straight_left > robot.cruise * seconds + 1e-6 and arena.frame[0].step < robot.next_look:
        go_straight(robot, robot.cruise * seconds, 1)
        _sweep_straight(arena, robot, index, robot.cruise * seconds)
    else:
        navigate(arena, index, seconds)
    rise = fly(arena, index, seconds) if robot.climb > 0.0 else 0.0
    if rise != 0.0 and not robot.falling:
        robot.distance = before + length(robot.distance - before, rise)
    use_energy(robot, seconds, robot.distance - before)
    return float(max(robot.distance - before, -rise))


@compiled
def _sweep_straight(arena: Arena, robot: Record, index: int, stride: float) -> None:
    if robot.distance >= robot.next_watch and stride > 0.0:
        sweep_watches(arena, index, 0.0, 0.0, stride, robot.cruise)
