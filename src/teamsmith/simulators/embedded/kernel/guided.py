"""Plans the next move of a robot that keeps to the legs which the traffic manager has given it."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import room_before_segment
from teamsmith.simulators.embedded.kernel.interface import SignalKind
from teamsmith.simulators.embedded.kernel.layout import DRIVING, Arena
from teamsmith.simulators.embedded.kernel.moves import covered, set_motion, to_next_beat
from teamsmith.simulators.embedded.kernel.nearness import look_around, time_unwatched
from teamsmith.simulators.embedded.kernel.signals import signal
from teamsmith.simulators.embedded.kernel.steering import heading_error
from teamsmith.support.compiling import compiled, compiled_apart

_ROUNDING = 5e-7  # s; instants are rounded by less
_ON_COURSE = 1e-6  # rad


@compiled
def _leg_of(arena: Arena, index: int) -> Record:
    number = 0
    while arena.legs[index, number].arrives <= arena.frame[0].time + _ROUNDING:
        number += 1
    return arena.legs[index, number]


@compiled_apart
def keep_to_plan(arena: Arena, index: int) -> None:
    robot, leg = arena.robots[index], _leg_of(arena, index)
    since = robot.began - leg.departs
    robot.along_x, robot.along_y = leg.along_x, leg.along_y
    if since < _ROUNDING:  # so that rounding never adds up
        robot.x, robot.y = robot.from_x, robot.from_y = leg.x, leg.y
    if since < -_ROUNDING:
        robot.span = min(robot.span, -since)
    else:
        rising, falling = (leg.top - leg.enters) / robot.acceleration, (leg.top - leg.leaves) / robot.deceleration
        left = leg.arrives - robot.began
        if rising > 0.0 and since < rising - _ROUNDING:
            set_motion(robot, rising - since, leg.enters + max(since, 0.0) * robot.acceleration, robot.acceleration)
        elif left > falling + _ROUNDING:
            set_motion(robot, left - falling, leg.top, 0.0)
        else:
            set_motion(robot, left, leg.leaves + left * robot.deceleration, -robot.deceleration)
        if robot.gain:  # paths and footprints take the speed to be even within a move
            robot.span = min(robot.span, to_next_beat(robot))
    error = heading_error(robot, math.atan2(leg.along_y, leg.along_x))
    if abs(error) > max(_ON_COURSE, 2.0 * _ROUNDING * robot.turn_rate):
        robot.span, robot.spin = min(robot.span, abs(error) / robot.turn_rate), math.copysign(robot.turn_rate, error)
    robot.waits = robot.mode == DRIVING and since < -_ROUNDING and robot.spin == 0.0
    if arena.frame[0].has_strays and since >= -_ROUNDING:
        look_around(arena, index)
        robot.span = min(robot.span, time_unwatched(robot))
        if _is_obstructed(arena, robot):
            set_motion(robot, to_next_beat(robot), 0.0, 0.0)
            robot.spin = 0.0
            signal(arena, SignalKind.OBSTRUCTED, index, 0)


@compiled
def _is_obstructed(arena: Arena, robot: Record) -> bool:
    """By one that keeps to no plan, or has only just come to rest where nobody expected it."""
    stride = covered(robot, robot.span)
    for number in arena.neighbours[: arena.frame[0].neighbours]:
        other = arena.robots[number]
        if not other.guided or _leg_of(arena, number).departs == math.inf:
            touching = (robot.radius + other.radius) * (1.0 - 1e-6)
            if room_before_segment(other, robot.x, robot.y, robot.along_x, robot.along_y, touching) < stride - 1e-9:
                return True
    return False
