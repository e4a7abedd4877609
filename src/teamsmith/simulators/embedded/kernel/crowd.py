"""Finds nearby robots and steers around them.

A robot takes the heading whose free stretch ends nearest to where it wants to be, a rule that Moussaid, Helbing
and Theraulaz (2011) found in pedestrians. Evenly matched robots both keep to the right.
"""

import math

from teamsmith.simulators.embedded.kernel.compiling import compiled
from teamsmith.simulators.embedded.kernel.layout import DRIVING, Arena, Record
from teamsmith.simulators.embedded.kernel.rays import in_sight, length, room_before_disc, room_before_walls

PERSONAL_SPACE = 1.15  # times the sum of two radii
_HEADING_STEP = math.pi / 18
_HEADINGS_PER_SIDE = 10


@compiled
def _bucket(arena: Arena, cell_x: int, cell_y: int) -> int:
    return ((cell_x * 73856093) ^ (cell_y * 19349663)) & (len(arena.buckets) - 1)


@compiled
def _index_robots(arena: Arena) -> None:
    frame = arena.frame[0]
    frame.indexed_step = frame.step
    for bucket in range(len(arena.buckets)):
        arena.buckets[bucket] = -1
    for index in range(len(arena.robots)):
        robot = arena.robots[index]
        robot.cell_x = math.floor(robot.x / (2.0 * frame.neighbourhood))
        robot.cell_y = math.floor(robot.y / (2.0 * frame.neighbourhood))
        bucket = _bucket(arena, robot.cell_x, robot.cell_y)
        robot.next_in_bucket, arena.buckets[bucket] = arena.buckets[bucket], index


@compiled
def look_around(arena: Arena, index: int) -> None:
    """List the neighbours on its level, note the room above and below, and work out when it must look again."""
    frame, robot = arena.frame[0], arena.robots[index]
    frame.neighbours, frame.room_above, frame.room_below = 0, math.inf, math.inf
    if frame.step < robot.next_look:
        return
    if frame.indexed_step != frame.step:
        _index_robots(arena)
    nearest, gap = 2.0 * frame.neighbourhood, frame.neighbourhood - robot.radius - frame.widest
    for cell_x in range(robot.cell_x - 1, robot.cell_x + 2):
        for cell_y in range(robot.cell_y - 1, robot.cell_y + 2):
            number = arena.buckets[_bucket(arena, cell_x, cell_y)]
            while number >= 0:
                other = arena.robots[number]
                if number != index and other.cell_x == cell_x and other.cell_y == cell_y:
                    distance = length(other.x - robot.x, other.y - robot.y)
                    above, touching = other.z - robot.z, robot.radius + other.radius
                    nearest, gap = min(nearest, distance), min(gap, max(distance, abs(above)) - touching)
                    if abs(above) < touching * (1.0 - 1e-9):
                        if distance < frame.neighbourhood:
                            arena.neighbours[frame.neighbours] = number
                            frame.neighbours += 1
                    elif distance < touching and above > 0.0:
                        frame.room_above = min(frame.room_above, max(0.0, above - touching))
                    elif distance < touching:
                        frame.room_below = min(frame.room_below, max(0.0, -above - touching))
                number = other.next_in_bucket
    closing = max(2.0 * frame.fastest * frame.time_step, 1e-9)
    robot.next_look = frame.step + int((nearest - frame.neighbourhood) / closing)
    robot.free_until = frame.roamed + (gap - closing) / 2.0


@compiled
def feel_around(arena: Arena, index: int) -> None:
    """For a move that minds only what it touches. Nothing can be touched until the team has moved far enough."""
    frame = arena.frame[0]
    if frame.roamed < arena.robots[index].free_until:
        frame.neighbours, frame.room_above, frame.room_below = 0, math.inf, math.inf
    else:
        look_around(arena, index)


@compiled
def room_before_robots(arena: Arena, robot: Record, along_x: float, along_y: float, most: float) -> float:
    """How far it can go without touching any of them where they are now."""
    room = most
    for entry in range(arena.frame[0].neighbours):
        other = arena.robots[arena.neighbours[entry]]
        touching = (robot.radius + other.radius) * (1.0 + 1e-9)
        room = min(room, room_before_disc(other.x - robot.x, other.y - robot.y, along_x, along_y, touching))
    return room


@compiled
def _expected_room(arena: Arena, robot: Record, along_x: float, along_y: float, most: float) -> float:
    """How far it can go in comfort, if the others keep their courses."""
    room = most
    for entry in range(arena.frame[0].neighbours):
        other = arena.robots[arena.neighbours[entry]]
        to_x, to_y = other.x - robot.x, other.y - robot.y
        if to_x * along_x + to_y * along_y <= 0.0:
            continue  # those behind look out for themselves
        space = (robot.radius + other.radius) * PERSONAL_SPACE + robot.separation
        pace = other.speed / robot.cruise if length(to_x, to_y) > space else 0.0
        closing_x, closing_y = along_x - pace * other.along_x, along_y - pace * other.along_y
        closing = length(closing_x, closing_y)
        if closing > 1e-9:
            room = min(room, room_before_disc(to_x, to_y, closing_x / closing, closing_y / closing, space) / closing)
    return room


@compiled
def steer(arena: Arena, robot: Record, wanted: float, distance: float) -> tuple[float, float]:
    """The turn away from the wanted heading, and the room that way: infinite if nothing is in it."""
    sight = min(distance, robot.sight)
    best_turn, best_room, best_miss = 0.0, 0.0, math.inf
    for attempt in range(2 * _HEADINGS_PER_SIDE + 1):
        turn = (attempt + 1) // 2 * (-_HEADING_STEP if attempt % 2 else _HEADING_STEP)
        least_miss = sight * math.sin(min(abs(turn), math.pi / 2))
        if least_miss >= best_miss:
            break
        along_x, along_y = math.cos(wanted + turn), math.sin(wanted + turn)
        room = _expected_room(arena, robot, along_x, along_y, sight)
        if attempt == 0 and room >= sight:
            return 0.0, math.inf
        room = room_before_walls(
            arena, robot.x, robot.y, along_x, along_y, 1.02 * robot.radius + 0.5 * robot.clearance, room
        )
        useful = min(room, max(sight * math.cos(turn), 0.25 * sight))
        miss = length(sight - useful * math.cos(turn), useful * math.sin(turn))
        # Keep right, and keep to the side already taken.
        miss += sight * (0.04 * (turn > 0.0) + 0.04 * (1.0 - along_x * robot.along_x - along_y * robot.along_y))
        if attempt == 0 and room < 0.1 * sight:
            miss += 0.2 * sight  # any way round beats standing still
        if miss < best_miss and (attempt == 0 or room >= 0.1 * sight):
            best_turn, best_room, best_miss = turn, room, miss
    return best_turn, best_room


@compiled
def goal_is_taken(arena: Arena, robot: Record) -> bool:
    """Whether the robot is as near to its goal as others let it get: they stand on it, or crowd round it."""
    clumsiness = robot.cruise * (arena.frame[0].time_step + robot.turn_speed / robot.turn_rate)
    for entry in range(arena.frame[0].neighbours):
        other = arena.robots[arena.neighbours[entry]]
        space = (robot.radius + other.radius) * PERSONAL_SPACE + robot.separation
        near = 1.2 * space + clumsiness
        same_goal = length(other.goal_x - robot.goal_x, other.goal_y - robot.goal_y) < robot.radius
        if other.mode == DRIVING:
            taken = same_goal and robot.escapes > 0 and length(robot.x - robot.goal_x, robot.y - robot.goal_y) < near
        else:
            covers = length(other.x - robot.goal_x, other.y - robot.goal_y) < space
            taken = (covers or (same_goal and other.arrived > 0)) and length(
                other.x - robot.x, other.y - robot.y
            ) < near
        if taken and in_sight(arena, robot.x, robot.y, robot.goal_x, robot.goal_y, 1e-6):
            return True
    return False
