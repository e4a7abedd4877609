"""Shortest ways around walls: A* over the roadmap's corners, whose lines of sight are tested on first use."""

import math

from teamsmith.simulators.embedded.kernel.compiling import compiled, compiled_apart
from teamsmith.simulators.embedded.kernel.layout import PLANNED_CORNERS, Arena, Record
from teamsmith.simulators.embedded.kernel.rays import in_sight, length, nearest_wall, room_before_disc

_NONE = -1


@compiled_apart
def plan_way(arena: Arena, index: int) -> bool:
    """Plan to the robot's current waypoint. False if walls leave no way."""
    robot = arena.robots[index]
    _place_goal(arena, robot, arena.waypoints[index, robot.waypoint, 0], arena.waypoints[index, robot.waypoint, 1])
    robot.needs_plan, robot.off_course, robot.corner, robot.corners, robot.plan_complete = 0, 0, 0, 0, 1
    if robot.blocker != _NONE and arena.robots[robot.blocker].speed > 0.0:
        robot.blocker = _NONE
    while not _search(arena, index):
        if robot.blocker == _NONE:
            return False
        robot.blocker = _NONE  # no way avoids it, so wait for it to move
    aim_at_corner(arena, index)
    return True


@compiled
def aim_at_corner(arena: Arena, index: int) -> None:
    robot = arena.robots[index]
    robot.aim_x, robot.aim_y, robot.beyond_aim = robot.goal_x, robot.goal_y, 0.0
    for corner in range(robot.corners - 1, robot.corner - 1, -1):
        node = arena.nodes[arena.planned[index, corner]]
        robot.beyond_aim += length(node.x - robot.aim_x, node.y - robot.aim_y)
        robot.aim_x, robot.aim_y = node.x, node.y


@compiled
def _place_goal(arena: Arena, robot: Record, x: float, y: float) -> None:
    """A waypoint too near a wall for the robot moves to the nearest place where it fits."""
    for _ in range(4):
        gap, away_x, away_y = nearest_wall(arena, x, y)
        if gap >= robot.berth:
            break
        if away_x == 0.0 and away_y == 0.0:
            distance = max(length(robot.x - x, robot.y - y), 1e-9)
            away_x, away_y = (robot.x - x) / distance, (robot.y - y) / distance
        shift = 1.05 * robot.radius + robot.clearance - gap
        x, y = x + away_x * shift, y + away_y * shift
    robot.goal_x, robot.goal_y = x, y


@compiled
def passes_blocker(arena: Arena, robot: Record, x: float, y: float, to_x: float, to_y: float) -> bool:
    if robot.blocker == _NONE:
        return True
    other, distance = arena.robots[robot.blocker], max(length(to_x - x, to_y - y), 1e-9)
    along_x, along_y = (to_x - x) / distance, (to_y - y) / distance
    return room_before_disc(other.x - x, other.y - y, along_x, along_y, robot.radius + other.radius) >= distance


@compiled
def berth_at(arena: Arena, robot: Record, x: float, y: float) -> float:
    """A robot that has given up some of its clearance to dodge another must be able to go on from there."""
    if robot.clearance == 0.0 or arena.frame[0].columns == 0:
        return float(robot.berth)
    return float(max(robot.berth - robot.clearance, min(robot.berth, 0.999 * nearest_wall(arena, x, y)[0])))


@compiled_apart
def _is_open(arena: Arena, robot: Record, x: float, y: float, to_x: float, to_y: float) -> bool:
    if not passes_blocker(arena, robot, x, y, to_x, to_y):
        return False
    return in_sight(arena, x, y, to_x, to_y, berth_at(arena, robot, x, y))


@compiled
def _nodes_connect(arena: Arena, robot: Record, first: int, second: int) -> bool:
    a, b = arena.nodes[first], arena.nodes[second]
    pair = robot.seen_offset + (first - robot.first_node) * (robot.last_node - robot.first_node)
    pair += second - robot.first_node
    if arena.seen[pair] == 0:
        arena.seen[pair] = 1 if in_sight(arena, a.x, a.y, b.x, b.y, robot.berth) else 2
    return bool(arena.seen[pair] == 1 and passes_blocker(arena, robot, a.x, a.y, b.x, b.y))


@compiled_apart
def _search(arena: Arena, index: int) -> bool:
    robot = arena.robots[index]
    if _is_open(arena, robot, robot.x, robot.y, robot.goal_x, robot.goal_y):
        return True
    for number in range(robot.first_node, robot.last_node):
        node = arena.nodes[number]
        reachable = _is_open(arena, robot, robot.x, robot.y, node.x, node.y)
        node.cost = length(node.x - robot.x, node.y - robot.y) if reachable else math.inf
        node.estimate, node.previous, node.closed = length(robot.goal_x - node.x, robot.goal_y - node.y), _NONE, 0
    while True:
        best, best_total = _NONE, math.inf
        for number in range(robot.first_node, robot.last_node):
            node = arena.nodes[number]
            if not node.closed and node.cost + node.estimate < best_total:
                best, best_total = number, node.cost + node.estimate
        if best == _NONE:
            return False
        here = arena.nodes[best]
        if _is_open(arena, robot, here.x, here.y, robot.goal_x, robot.goal_y):
            _keep_way(arena, index, best)
            return True
        here.closed = 1
        for number in range(robot.first_node, robot.last_node):
            node = arena.nodes[number]
            cost = here.cost + length(node.x - here.x, node.y - here.y)
            if not node.closed and cost < node.cost - 1e-9 and _nodes_connect(arena, robot, best, number):
                node.cost, node.previous = cost, best


@compiled
def _keep_way(arena: Arena, index: int, last: int) -> None:
    robot, count, number = arena.robots[index], 0, last
    while number != _NONE:
        count, number = count + 1, arena.nodes[number].previous
    robot.corners, robot.plan_complete = min(count, PLANNED_CORNERS), count <= PLANNED_CORNERS
    number = last
    for place in range(count - 1, -1, -1):
        if place < PLANNED_CORNERS:
            arena.planned[index, place] = number
        number = arena.nodes[number].previous
