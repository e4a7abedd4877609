"""Moves a robot under a velocity command. It dodges nothing, and slides along whatever it runs into."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.rays import length, nearest_wall, room_before_walls, wrapped
from teamsmith.simulators.embedded.kernel.crowd import room_before_robots
from teamsmith.simulators.embedded.kernel.footprints import sweep_watches
from teamsmith.simulators.embedded.kernel.inertia import change_speed, share_followed
from teamsmith.simulators.embedded.kernel.layout import Arena
from teamsmith.simulators.embedded.kernel.nearness import feel_around
from teamsmith.simulators.embedded.kernel.steering import turn
from teamsmith.support.compiling import compiled, compiled_apart

_SLIDES = 3
_NO_TURN = 1e-12  # footprints take a move without any turn to be straight ahead


@compiled_apart
def cruise(arena: Arena, index: int, seconds: float) -> None:
    robot = arena.robots[index]
    heading, started_at = robot.heading, robot.distance
    left = stride_sideways(robot, seconds) if robot.holonomic else _stride_ahead(robot, seconds)
    turned = wrapped(robot.heading - heading) if robot.heading != heading else 0.0
    robot.turning_rate, pace = abs(turned) / seconds, left / seconds
    feel_around(arena, index)
    for _ in range(_SLIDES):
        moved = left
        if arena.frame[0].neighbours or len(arena.terrain.walls.barriers):
            moved = room_before_robots(arena, robot, robot.along_x, robot.along_y, moved)
            moved = room_before_walls(
                arena.terrain.walls, robot.x, robot.y, robot.along_x, robot.along_y, robot.radius, moved
            )
        robot.x += robot.along_x * moved
        robot.y += robot.along_y * moved
        robot.distance += moved
        if robot.distance >= robot.next_watch:
            sweep_watches(arena, index, moved, turned or _NO_TURN, 0.0, pace)
        if moved >= left:
            break
        left, turned = (left - moved) * _deflect(arena, robot), 0.0
    robot.speed = (robot.distance - started_at) / seconds
    if robot.speed < pace * (1.0 - 1e-9):
        robot.momentum = min(robot.momentum, robot.speed)


@compiled
def _stride_ahead(robot: Record, seconds: float) -> float:
    """Turn towards the wanted velocity. Returns how far it can go in that time."""
    speed, turning = length(robot.wanted_x, robot.wanted_y), 0.0
    if speed > 0.0:
        turning = min(turn(robot, math.atan2(robot.wanted_y, robot.wanted_x), seconds), seconds)
    lost = (1.0 - robot.turn_speed) * robot.turning_rate / robot.turn_rate * turning
    stride = speed * (seconds - lost)
    if robot.velocity_lag > 0.0:
        stride += (1.0 - share_followed(robot, seconds)) * (robot.momentum * seconds - stride)
    elif not robot.inert:
        return float(stride)
    return change_speed(robot, stride / seconds, math.inf, seconds)


@compiled
def stride_sideways(robot: Record, seconds: float) -> float:
    """Likewise for a holonomic drive, which keeps its heading."""
    x, y = robot.along_x * robot.momentum, robot.along_y * robot.momentum
    by_x, by_y = robot.wanted_x - x, robot.wanted_y - y
    rate = robot.acceleration if by_x * x + by_y * y >= 0.0 else robot.deceleration
    share = min(share_followed(robot, seconds), rate * seconds / max(length(by_x, by_y), 1e-30))
    x, y = x + share * by_x, y + share * by_y
    robot.momentum = length(x, y)
    if robot.momentum > 0.0:
        robot.along_x, robot.along_y = x / robot.momentum, y / robot.momentum
    return float(robot.momentum * seconds)


@compiled
def _deflect(arena: Arena, robot: Record) -> float:
    """Point it along what it has run into. Returns the share of its move that is left."""
    gap, away_x, away_y = nearest_wall(arena.terrain.walls, robot.x, robot.y)
    into = -(robot.along_x * away_x + robot.along_y * away_y) if gap < robot.radius * (1.0 + 1e-6) else 0.0
    for entry in range(arena.frame[0].neighbours):
        other = arena.robots[arena.neighbours[entry]]
        distance = length(robot.x - other.x, robot.y - other.y)
        if 0.0 < distance < (robot.radius + other.radius) * (1.0 + 1e-6):
            x, y = (robot.x - other.x) / distance, (robot.y - other.y) / distance
            if -(robot.along_x * x + robot.along_y * y) > into:
                into, away_x, away_y = -(robot.along_x * x + robot.along_y * y), x, y
    x, y = robot.along_x + (into + 1e-9) * away_x, robot.along_y + (into + 1e-9) * away_y
    share = length(x, y)
    if into <= 0.0 or share < 1e-6:
        return 0.0
    robot.along_x, robot.along_y = x / share, y / share
    return share
