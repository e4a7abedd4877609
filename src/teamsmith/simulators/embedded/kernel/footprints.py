"""Finds the very times in a move at which a point comes into a robot's view, or leaves it.

That can happen only where the point crosses an edge of the footprint or of a shadow. One test between each two such
crossings misses nothing, however long the move, and a bisection then finds the time.
"""

import math

from teamsmith.navigation.layout import Array, Record, Walls
from teamsmith.navigation.rays import length
from teamsmith.navigation.sight import SLACK, in_footprint, is_hidden, next_root, next_shadow_edge
from teamsmith.simulators.embedded.kernel.compiling import entry_point
from teamsmith.simulators.embedded.kernel.interface import SignalKind
from teamsmith.simulators.embedded.kernel.layout import BLOCK, DUE, Arena
from teamsmith.simulators.embedded.kernel.moves import catch_up, covered, instant, place, time_for
from teamsmith.simulators.embedded.kernel.signals import signal
from teamsmith.support.compiling import compiled, compiled_apart
from teamsmith.support.reference import by_reference

_LARGEST_STRAIGHT_TURN = math.radians(3)  # over this much, a point's path past a turning robot is taken as straight
_HALVINGS = 60
_FLICKER = 1e-7  # s; so short a gap in a view is a rounding error
_NUDGE = 0.4 * SLACK  # beyond the edge, so that rounding cannot undo a crossing if the robot stops there


@compiled
def plan_watches(arena: Arena, robot: Record) -> None:
    """For the move that it has just begun."""
    robot.next_flip = math.inf
    rolled_by_then = robot.rolled + robot.stride + abs(robot.climbing) * robot.span
    if rolled_by_then >= robot.next_watch:
        _plan_watches(arena, robot, rolled_by_then)


@compiled_apart
def _plan_watches(arena: Arena, robot: Record, rolled_by_then: float) -> None:
    walls, robot.next_watch = arena.terrain.walls, math.inf
    for first in range(robot.first_watch, robot.last_watch, BLOCK):
        block = arena.watches[first]
        if rolled_by_then >= block.block_check or block.block_flip < math.inf:
            block.block_check = block.block_flip = math.inf
            for number in range(first, min(first + BLOCK, robot.last_watch)):
                watch = arena.watches[number]
                watch.flips_at = math.inf
                if rolled_by_then >= watch.next_check and not arena.frame[0].plain:
                    watch.next_check = robot.rolled + _way_to_edge(walls, robot, watch) - 1e-6
                if rolled_by_then >= watch.next_check:
                    _find_flip(walls, robot, watch, 0.0)
                block.block_check = min(block.block_check, watch.next_check)
                block.block_flip = min(block.block_flip, watch.flips_at)
        robot.next_watch = min(robot.next_watch, block.block_check)
        robot.next_flip = min(robot.next_flip, block.block_flip)


@entry_point
def move_watches(arrays: Arena, rows: Array, points: Array) -> float:
    """`rows` has, by a watch's number, its row of the points or -1. Returns the least way until any can flip."""
    arena = by_reference(arrays)
    frame, walls, least = arena.frame[0], arena.terrain.walls, math.inf
    for index in range(len(arena.robots)):
        robot = arena.robots[index]
        catch_up(robot, frame.time)
        robot.next_flip = math.inf
        for number in range(robot.first_watch, robot.last_watch):
            watch = arena.watches[number]
            watch.block_check = watch.block_flip = 0.0
            if watch.number < len(rows) and rows[watch.number] >= 0:
                watch.x, watch.y = points[rows[watch.number], 0], points[rows[watch.number], 1]
                way = 0.0 if frame.plain else _way_to_edge(walls, robot, watch) - 1e-6
                watch.next_check, watch.flips_at, robot.next_watch, least = 0.0, math.inf, 0.0, min(least, way)
                if robot.planned and robot.length + abs(robot.climbing) * robot.span >= way:
                    _find_flip(walls, robot, watch, min(frame.time - robot.began, robot.span))
            robot.next_flip = min(robot.next_flip, watch.flips_at)
        if robot.planned:
            robot.due, arena.schedule[robot.block, DUE] = min(robot.ends, robot.next_flip), frame.time
    return least


@compiled_apart
def flip_watches(arena: Arena, robot: Record, index: int) -> None:
    time, robot.next_flip, latest = arena.frame[0].time, math.inf, 0.0
    for first in range(robot.first_watch, robot.last_watch, BLOCK):
        block = arena.watches[first]
        if block.block_flip <= time:
            block.block_flip = math.inf
            for number in range(first, min(first + BLOCK, robot.last_watch)):
                latest = max(latest, _flip(arena, robot, index, arena.watches[number]))
                block.block_flip = min(block.block_flip, arena.watches[number].flips_at)
        robot.next_flip = min(robot.next_flip, block.block_flip)
    place(robot, latest, time)


@compiled
def _flip(arena: Arena, robot: Record, index: int, watch: Record) -> float:
    """If it is due. Returns how far into the move that is."""
    was_inside, flips, latest = watch.inside, 0, 0.0
    while watch.flips_at <= arena.frame[0].time + _FLICKER * (flips > 0):
        watch.inside, latest, flips = 1 - watch.inside, max(latest, watch.flips_after), flips + 1
        _find_flip(arena.terrain.walls, robot, watch, watch.flips_after)
    if flips and not was_inside:
        signal(arena, SignalKind.ENTERED, index, watch.number)
    if flips and not watch.inside:
        signal(arena, SignalKind.LEFT, index, watch.number)
    return latest


@compiled
def _is_round(watch: Record) -> bool:
    return bool(watch.half_angle >= math.pi and watch.half_length == watch.half_width == math.inf)


@compiled
def _way_to_edge(walls: Walls, robot: Record, watch: Record) -> float:
    """The least that the robot must move for anything to change."""
    distance = length(watch.x - robot.x, watch.y - robot.y)
    in_space = distance if watch.is_flat else length(distance, robot.z)
    if watch.inside:
        is_plain = _is_round(watch) and watch.spread == math.inf and (watch.through_walls or len(walls.barriers) == 0)
        return float(watch.radius - in_space) if is_plain else 0.0
    to_cone = (distance - watch.spread * robot.z) / (1.0 + watch.spread) if watch.spread < math.inf else 0.0
    return float(max(max(in_space - watch.radius, to_cone), distance - length(watch.half_length, watch.half_width)))


@compiled
def _pose(robot: Record, watch: Record, seconds: float) -> tuple[float, float, float, float, float]:
    """So far into the move: where the robot is, and how far the point is ahead and to the left."""
    way = covered(robot, seconds)
    x, y = robot.from_x + robot.along_x * way, robot.from_y + robot.along_y * way
    z, to_x, to_y = max(0.0, robot.from_z + robot.climbing * seconds), watch.x - x, watch.y - y
    if _is_round(watch):
        return x, y, z, to_x, to_y
    heading = robot.from_heading + robot.spin * seconds
    cosine, sine = math.cos(heading), math.sin(heading)
    return x, y, z, to_x * cosine + to_y * sine, to_y * cosine - to_x * sine


@compiled_apart
def _has_flipped(walls: Walls, robot: Record, watch: Record, seconds: float) -> bool:
    is_too_fast = robot.pace + robot.gain * seconds > watch.max_speed + 1e-9
    if not watch.inside and (is_too_fast or abs(robot.spin) > watch.max_turn_rate + 1e-9):
        return False
    x, y, z, ahead, left = _pose(robot, watch, seconds)
    sees = in_footprint(watch, ahead, left, z) and not (
        not watch.through_walls and is_hidden(walls, watch.x, watch.y, x, y, z)
    )
    return sees != bool(watch.inside)


@compiled_apart
def _find_flip(walls: Walls, robot: Record, watch: Record, start: float) -> None:
    """The first after so many seconds of the move."""
    before, after = start, start
    if not _has_flipped(walls, robot, watch, start):
        before, after = _bracket(walls, robot, watch, start)
    if after == math.inf:
        watch.flips_at = math.inf
        return
    known, distance = after, length(watch.x - robot.x, watch.y - robot.y)
    nudge = _NUDGE / (robot.stride / robot.span + abs(robot.climbing) + abs(robot.spin) * distance + _NUDGE * 1e7)
    for _ in range(_HALVINGS):
        if after - before <= 0.1 * nudge:
            break
        middle = 0.5 * (before + after)
        before, after = (before, middle) if _has_flipped(walls, robot, watch, middle) else (middle, after)
    watch.flips_after = min(after + nudge, known)
    watch.flips_at = min(max(instant(robot.began + watch.flips_after), robot.known_at), robot.ends)


@compiled
def _bracket(walls: Walls, robot: Record, watch: Record, start: float) -> tuple[float, float]:
    """Two times with one flip between them. The second is infinite if there is none."""
    turned = 0.0 if _is_round(watch) else abs(robot.spin) * (robot.span - start)
    if turned == 0.0 and robot.stride == 0.0 and robot.climbing == 0.0:
        return start, math.inf
    pieces, before = int(turned / _LARGEST_STRAIGHT_TURN) + 1, start
    for piece in range(pieces):
        first = start + (robot.span - start) * piece / pieces
        last = start + (robot.span - start) * (piece + 1) / pieces
        x, y, z, ahead, left = _pose(robot, watch, first)
        to_x, to_y, to_z, to_ahead, to_left = _pose(robot, watch, last)
        by_ahead, by_left, by_z, share = to_ahead - ahead, to_left - left, to_z - z, 0.0
        while share < 1.0:
            edge = _next_edge(watch, ahead, left, z, by_ahead, by_left, by_z, share)
            if robot.gain and watch.max_speed < math.inf:
                speed, to_speed = robot.pace + robot.gain * first, robot.pace + robot.gain * last
                edge = next_root(share, edge, 0.0, to_speed**2 - speed**2, speed**2 - watch.max_speed**2)
            middle = 0.5 * (share + edge)
            can_hide = len(walls.barriers) and not watch.through_walls
            if can_hide and in_footprint(watch, ahead + middle * by_ahead, left + middle * by_left, z + middle * by_z):
                edge = next_shadow_edge(walls, watch.x, watch.y, x, y, to_x - x, to_y - y, z + 0.5 * by_z, share, edge)
                middle = 0.5 * (share + edge)
            seconds = first + middle * (last - first)
            if robot.gain:
                way = covered(robot, first)
                seconds = min(last, time_for(robot, way + middle * (covered(robot, last) - way)))
            if _has_flipped(walls, robot, watch, seconds):
                return before, seconds
            before, share = seconds, edge
    return before, robot.span if _has_flipped(walls, robot, watch, robot.span) else math.inf


@compiled
def _next_edge(
    watch: Record, x: float, y: float, z: float, by_x: float, by_y: float, by_z: float, share: float
) -> float:
    """Of the footprint, for a point that moves like this as the robot sees it."""
    edge, a, b, c = 1.0, by_x * by_x + by_y * by_y, 2.0 * (x * by_x + y * by_y), x * x + y * y
    if watch.radius < math.inf:
        up, by_up = (0.0, 0.0) if watch.is_flat else (z, by_z)
        edge = next_root(
            share, edge, a + by_up * by_up, b + 2.0 * up * by_up, c + up * up - (watch.radius + SLACK) ** 2
        )
    if watch.spread < math.inf:
        reach, growth = watch.spread * z + SLACK, watch.spread * by_z
        edge = next_root(share, edge, a - growth * growth, b - 2.0 * reach * growth, c - reach * reach)
    sine, cosine = math.sin(watch.half_angle), math.cos(watch.half_angle)
    for side in (-1.0, 1.0):
        edge = next_root(share, edge, 0.0, by_x, x + side * (watch.half_length + SLACK))
        edge = next_root(share, edge, 0.0, by_y, y + side * (watch.half_width + SLACK))
        if watch.half_angle < math.pi:
            slope = sine * by_x + side * cosine * by_y
            edge = next_root(share, edge, 0.0, slope, sine * x + side * cosine * y + SLACK)
    return edge
