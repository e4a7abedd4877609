"""Finds the robots near one, and how long it can do without looking again."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length
from teamsmith.simulators.embedded.kernel.layout import NOBODY, Arena
from teamsmith.simulators.embedded.kernel.sleeping import seen_now
from teamsmith.support.compiling import compiled, compiled_apart

_FAR = 1e9  # steps


@compiled
def _bucket(arena: Arena, cell_x: int, cell_y: int) -> int:
    return ((cell_x * 73856093) ^ (cell_y * 19349663)) & (len(arena.buckets) - 1)


@compiled
def keep_filed(arena: Arena, robot: Record, index: int) -> None:
    """After each move, so that the spatial hash is always right and is never built anew."""
    frame = arena.frame[0]
    if frame.has_cells:
        side, east, north = 2.0 * frame.neighbourhood, robot.x - robot.cell_west, robot.y - robot.cell_south
        if not (robot.filed and 0.0 <= east < side and 0.0 <= north < side):
            _file(arena, index, side)


@compiled_apart
def _file(arena: Arena, index: int, side: float) -> None:
    robot = arena.robots[index]
    if robot.filed:
        _link(arena, robot, index, robot.next_in_bucket)
    robot.filed, robot.cell_x, robot.cell_y = 1, math.floor(robot.x / side), math.floor(robot.y / side)
    robot.cell_west, robot.cell_south = robot.cell_x * side, robot.cell_y * side
    robot.next_in_bucket = _link(arena, robot, index, index)


@compiled
def _link(arena: Arena, robot: Record, index: int, to: int) -> int:
    """A bucket lists its robots from the highest down. Redirects the link at this one's place, and returns the old."""
    bucket = _bucket(arena, robot.cell_x, robot.cell_y)
    before, after = NOBODY, arena.buckets[bucket]
    while after > index:
        before, after = after, arena.robots[after].next_in_bucket
    if before == NOBODY:
        arena.buckets[bucket] = to
    else:
        arena.robots[before].next_in_bucket = to
    return int(after)


@compiled
def _consider(arena: Arena, robot: Record, number: int) -> tuple[float, float]:
    """Returns the other robot's distance in the plane, and the gap to it."""
    frame, other = arena.frame[0], seen_now(arena, number)
    distance = length(other.x - robot.x, other.y - robot.y)
    above, touching = other.z - robot.z, robot.radius + other.radius
    if abs(above) < touching * (1.0 - 1e-9):
        if distance < frame.neighbourhood:
            arena.neighbours[frame.neighbours] = number
            frame.neighbours += 1
    elif distance < touching and above > 0.0:
        frame.room_above = min(frame.room_above, max(0.0, above - touching))
    elif distance < touching:
        frame.room_below = min(frame.room_below, max(0.0, -above - touching))
    return distance, max(distance, abs(above)) - touching


@compiled
def look_around(arena: Arena, index: int) -> None:
    """List the neighbours on its level, note the room above and below, and work out when it must look again."""
    frame, robot = arena.frame[0], arena.robots[index]
    frame.neighbours, frame.room_above, frame.room_below = 0, math.inf, math.inf
    if frame.step < robot.next_look:
        return
    nearest, gap = math.inf, math.inf
    if not frame.has_cells:
        for number in range(len(arena.robots)):
            if number != index:
                distance, between = _consider(arena, robot, number)
                nearest, gap = min(nearest, distance), min(gap, between)
    else:
        nearest, gap = 2.0 * frame.neighbourhood, frame.neighbourhood - robot.radius - frame.widest
        for cell_x in range(robot.cell_x - 1, robot.cell_x + 2):
            for cell_y in range(robot.cell_y - 1, robot.cell_y + 2):
                number = arena.buckets[_bucket(arena, cell_x, cell_y)]
                while number != NOBODY:
                    other = arena.robots[number]
                    if number != index and other.cell_x == cell_x and other.cell_y == cell_y:
                        distance, between = _consider(arena, robot, number)
                        nearest, gap = min(nearest, distance), min(gap, between)
                    number = other.next_in_bucket
    if not frame.plain:
        closing = max(2.0 * frame.fastest * frame.time_step, 1e-9)
        robot.next_look = frame.step + int(min((nearest - frame.neighbourhood) / closing, _FAR))
        robot.free_until = frame.roamed + (gap - closing) / 2.0


@compiled
def feel_around(arena: Arena, index: int) -> None:
    """For a move that minds only what it touches. Nothing can be touched until the team has moved far enough."""
    frame = arena.frame[0]
    if frame.roamed < arena.robots[index].free_until:
        frame.neighbours, frame.room_above, frame.room_below = 0, math.inf, math.inf
    else:
        look_around(arena, index)
