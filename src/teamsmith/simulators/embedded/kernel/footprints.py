"""Signals points that enter or leave a footprint. Whole moves are swept, so that a long step misses nothing."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length
from teamsmith.simulators.embedded.kernel.interface import SignalKind
from teamsmith.simulators.embedded.kernel.layout import Arena
from teamsmith.simulators.embedded.kernel.signals import signal
from teamsmith.support.compiling import compiled, compiled_apart

_LARGEST_STRAIGHT_TURN = math.radians(3)  # over this much, a point's path past a turning robot is taken as straight


@compiled
def _clip(first: float, last: float, start: float, slope: float) -> tuple[float, float]:
    """The part of first..last in which start + slope * t is not negative."""
    if slope > 0.0:
        return max(first, -start / slope), last
    if slope < 0.0:
        return first, min(last, -start / slope)
    return (first, last) if start >= 0.0 else (1.0, 0.0)


@compiled
def _meets_disc(first: float, last: float, x: float, y: float, by_x: float, by_y: float, radius: float) -> bool:
    nearest = min(max(-(x * by_x + y * by_y) / max(by_x * by_x + by_y * by_y, 1e-30), first), last)
    return first <= last and length(x + nearest * by_x, y + nearest * by_y) <= radius


@compiled_apart
def _crosses(watch: Record, x: float, y: float, by_x: float, by_y: float) -> bool:
    """Whether a point that moves like this, as the robot sees it, is in the footprint at any time."""
    first, last = _clip(0.0, 1.0, watch.half_length - x, -by_x)
    first, last = _clip(first, last, watch.half_length + x, by_x)
    first, last = _clip(first, last, watch.half_width - y, -by_y)
    first, last = _clip(first, last, watch.half_width + y, by_y)
    if watch.half_angle < math.pi:
        sine, cosine = math.sin(watch.half_angle), math.cos(watch.half_angle)
        left = _clip(first, last, sine * x - cosine * y, sine * by_x - cosine * by_y)
        if cosine >= 0.0:  # a narrow wedge lies within both of its edges, a wide one within either
            first, last = left
        elif _meets_disc(left[0], left[1], x, y, by_x, by_y, watch.radius):
            return True
        first, last = _clip(first, last, sine * x + cosine * y, sine * by_x + cosine * by_y)
    return _meets_disc(first, last, x, y, by_x, by_y, watch.radius)


@compiled
def _as_seen(robot: Record, watch: Record, back: float, turned: float) -> tuple[float, float]:
    """The point, ahead and to the left, from where the robot was that far and that much of a turn ago."""
    to_x, to_y = watch.x - robot.x + back * robot.along_x, watch.y - robot.y + back * robot.along_y
    cosine, sine = math.cos(robot.heading - turned), math.sin(robot.heading - turned)
    return to_x * cosine + to_y * sine, to_y * cosine - to_x * sine


@compiled
def _seen_in_turn(robot: Record, watch: Record, straight: float, in_turn: float, turned: float) -> bool:
    pieces = int(abs(turned) / _LARGEST_STRAIGHT_TURN) + 1
    x, y = _as_seen(robot, watch, straight, 0.0)
    for piece in range(1, pieces + 1):
        earlier_x, earlier_y = _as_seen(robot, watch, straight + in_turn * piece / pieces, turned * piece / pieces)
        if _crosses(watch, x, y, earlier_x - x, earlier_y - y):
            return True
        x, y = earlier_x, earlier_y
    return False


@compiled_apart
def sweep_watches(arena: Arena, index: int, in_turn: float, turned: float, straight: float, speed: float) -> None:
    """The robot has just driven `in_turn` while it turned, and then `straight` on."""
    robot = arena.robots[index]
    robot.next_watch = math.inf
    for number in range(robot.first_watch, robot.last_watch):
        watch = arena.watches[number]
        if robot.distance >= watch.next_check:
            x, y = _as_seen(robot, watch, 0.0, 0.0)
            if not watch.inside and speed <= watch.max_speed:
                seen = (straight > 0.0 or turned == 0.0) and _crosses(watch, x, y, straight, 0.0)
                if not seen and turned != 0.0 and robot.turning_rate <= watch.max_turn_rate:
                    seen = _seen_in_turn(robot, watch, straight, in_turn, turned)
                if seen:
                    watch.inside = 1
                    signal(arena, SignalKind.ENTERED, index, watch.number)
            if watch.inside and not _crosses(watch, x, y, 0.0, 0.0):
                watch.inside = 0
                signal(arena, SignalKind.LEFT, index, watch.number)
            beyond = length(x, y) - watch.reach
            if not arena.frame[0].plain:
                watch.next_check = robot.distance + (abs(beyond) if watch.is_disc else beyond) - 1e-9
        robot.next_watch = min(robot.next_watch, watch.next_check)
