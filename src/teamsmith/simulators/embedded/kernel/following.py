"""Keeps the books for robots that another simulator moves: distance, energy, footprints and the track."""

import math

from teamsmith.navigation.layout import Array
from teamsmith.navigation.rays import length, wrapped
from teamsmith.simulators.embedded.kernel.compiling import entry_point
from teamsmith.simulators.embedded.kernel.energy import use_energy
from teamsmith.simulators.embedded.kernel.footprints import sweep_watches
from teamsmith.simulators.embedded.kernel.layout import CRUISING, Arena
from teamsmith.simulators.embedded.kernel.nearness import keep_filed
from teamsmith.simulators.embedded.kernel.signals import check_energy, record_sample
from teamsmith.support.reference import by_reference

_TREMOR = 1e-5  # m and rad; a standing robot's pose is never quite still


@entry_point
def follow(arrays: Arena, poses: Array, seconds: float, ends_step: bool) -> tuple[int, int]:
    """A move to [robot, (x, y, heading, speed, z)]. Returns the step reached, and the number of signals so far."""
    arena = by_reference(arrays)
    frame, longest = arena.frame[0], 0.0
    for index in range(len(arena.robots)):
        robot = arena.robots[index]
        robot.next_look = 0  # a real robot may be faster than the model says
        if not robot.outside:
            continue
        by_x, by_y = poses[index, 0] - robot.x, poses[index, 1] - robot.y
        moved, turned = length(by_x, by_y), wrapped(poses[index, 2] - robot.heading)
        if moved > _TREMOR:
            robot.x, robot.y = poses[index, 0], poses[index, 1]
            robot.along_x, robot.along_y = by_x / moved, by_y / moved
        else:
            moved = 0.0
        if abs(turned) > _TREMOR:
            robot.heading = wrapped(poses[index, 2])
        else:
            turned = 0.0
        robot.distance += moved
        robot.speed = abs(poses[index, 3]) if moved else 0.0
        robot.turning_rate = abs(turned) / seconds
        if robot.distance >= robot.next_watch:
            in_turn = moved if turned else 0.0
            sweep_watches(arena, index, in_turn, turned, moved - in_turn, robot.speed)
        if not (robot.holonomic and robot.mode == CRUISING):
            robot.along_x, robot.along_y = math.cos(robot.heading), math.sin(robot.heading)
        rise = max(poses[index, 4], 0.0) - robot.z
        if robot.climb > 0.0 and abs(rise) > _TREMOR:
            robot.z, robot.distance = robot.z + rise, robot.distance - moved + length(moved, rise)
            moved = length(moved, rise)
        longest = max(longest, moved)
        use_energy(robot, seconds, moved)
        check_energy(arena, robot, index)
        keep_filed(arena, robot, index)
    frame.step, frame.roamed = frame.step + ends_step, frame.roamed + longest
    if ends_step and len(arena.track_steps):
        record_sample(arena)
    return frame.step, frame.signals
