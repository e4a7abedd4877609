"""Shortest ways around walls: A* over a roadmap, backwards from the goal, and pulled straight."""

import math
from typing import TypeAlias

from teamsmith.navigation.heap import pop, push
from teamsmith.navigation.layout import Array, Record, Roadmap, Terrain, Walls
from teamsmith.navigation.rays import entry_point, in_sight, length, nearest_wall, room_before_disc, room_before_walls
from teamsmith.navigation.sight import is_hidden
from teamsmith.support.compiling import compiled, compiled_apart
from teamsmith.support.reference import by_reference

Disc: TypeAlias = tuple[float, float, float]  # x, y and radius of something else to go around
NO_DISC = (0.0, 0.0, 0.0)
NO_WAY, GOAL = -1, -2  # in place of a node


@entry_point
def plan(
    arrays: Terrain, size: int, x: float, y: float, to_x: float, to_y: float, corners: Array
) -> tuple[int, float, float]:
    """What `find_way` returns, and where the way ends."""
    terrain = by_reference(arrays)
    to_x, to_y = place_goal(terrain.walls, terrain.roadmap.sizes[size], x, y, to_x, to_y)
    return find_way(terrain, size, x, y, to_x, to_y, NO_DISC, corners), to_x, to_y


@entry_point
def plan_on_edges(arrays: Terrain, start: int, goal: int, speed: float, edges: Array) -> int:
    """The number of edges from one node to another, which it lists, or NO_WAY."""
    terrain = by_reference(arrays)
    nodes, count = terrain.roadmap.nodes, 0
    if plant_tree_at(terrain, start, goal, speed) == math.inf:
        return NO_WAY
    while start != goal:
        edges[count] = edge_onward(terrain.roadmap, start)
        start, count = nodes[start].next, count + 1
    return count


@compiled
def edge_onward(roadmap: Roadmap, number: int) -> int:
    node = roadmap.nodes[number]
    for index in range(node.first_edge, node.last_edge):
        if roadmap.edges[index].to == node.next:
            return index
    return NO_WAY


@entry_point
def clear_stretch(
    arrays: Terrain, row: int, x: float, y: float, along_x: float, along_y: float, far: float, most: float
) -> tuple[float, float]:
    """Of a ray, from that far on: where the robot first fits, and where it next meets a wall."""
    terrain = by_reference(arrays)
    size = terrain.roadmap.sizes[row]
    while far < most:
        at_x, at_y = x + far * along_x, y + far * along_y
        lacking = 1.05 * size.radius + size.clearance - nearest_wall(terrain.walls, at_x, at_y)[0]
        if lacking <= 0.0:
            return far, far + room_before_walls(terrain.walls, at_x, at_y, along_x, along_y, size.berth, most)
        far += max(lacking, 0.01 * size.radius)
    return most, most


@compiled
def place_goal(walls: Walls, size: Record, from_x: float, from_y: float, x: float, y: float) -> tuple[float, float]:
    """A goal too near a wall for the robot moves to the nearest place where it fits, but never through a wall."""
    wanted_x, wanted_y = x, y
    for _ in range(4):
        gap, away_x, away_y = nearest_wall(walls, x, y)
        if gap >= size.berth:
            break
        if away_x == 0.0 and away_y == 0.0:
            distance = max(length(from_x - x, from_y - y), 1e-9)
            away_x, away_y = (from_x - x) / distance, (from_y - y) / distance
        shift = 1.05 * size.radius + size.clearance - gap
        x, y = x + away_x * shift, y + away_y * shift
    return (wanted_x, wanted_y) if is_hidden(walls, wanted_x, wanted_y, x, y, -1.0) else (x, y)


@compiled
def passes(disc: Disc, x: float, y: float, to_x: float, to_y: float) -> bool:
    if disc[2] == 0.0:
        return True
    distance = max(length(to_x - x, to_y - y), 1e-9)
    return room_before_disc(disc[0] - x, disc[1] - y, (to_x - x) / distance, (to_y - y) / distance, disc[2]) >= distance


@compiled
def berth_at(walls: Walls, size: Record, x: float, y: float) -> float:
    """A robot that has given up some of its clearance to dodge another must be able to go on from there."""
    if size.clearance == 0.0 or len(walls.barriers) == 0:
        return float(size.berth)
    return float(max(size.berth - size.clearance, min(size.berth, 0.999 * nearest_wall(walls, x, y)[0])))


@compiled_apart
def _is_open(terrain: Terrain, x: float, y: float, to_x: float, to_y: float) -> bool:
    tree = terrain.roadmap.tree[0]
    berth = berth_at(terrain.walls, terrain.roadmap.sizes[tree.size], x, y)
    return _passes_disc(tree, x, y, to_x, to_y) and in_sight(terrain.walls, x, y, to_x, to_y, berth)


@compiled
def _passes_disc(tree: Record, x: float, y: float, to_x: float, to_y: float) -> bool:
    return passes((tree.disc_x, tree.disc_y, tree.disc_radius), x, y, to_x, to_y)


@compiled
def cells_near(size: Record, x: float, y: float) -> tuple[int, int, int, int]:
    """The first and last column and row of the cells that hold the nodes which a point can be linked with."""
    east, north = (x - size.west) / size.cell, (y - size.south) / size.cell
    cells = 2 + int(length(max(0.0, max(-east, east - size.columns)), max(0.0, max(-north, north - size.rows))))
    column, row = math.floor(east), math.floor(north)
    return (
        max(column - cells, 0),
        min(column + cells, size.columns - 1),
        max(row - cells, 0),
        min(row + cells, size.rows - 1),
    )


@compiled
def nodes_in(roadmap: Roadmap, size: Record, row: int, first_column: int, last_column: int) -> range:
    first = size.first_cell + row * size.columns
    return range(roadmap.cell_starts[first + first_column], roadmap.cell_starts[first + last_column + 1])


@compiled_apart
def plant_tree(terrain: Terrain, size: int, x: float, y: float, goal_x: float, goal_y: float, disc: Disc) -> None:
    """Of the shortest ways to the goal. It grows towards that point first, and only as far as it is asked about."""
    roadmap = terrain.roadmap
    tree = roadmap.tree[0]
    tree.size, tree.toward_x, tree.toward_y, tree.goal_x, tree.goal_y = size, x, y, goal_x, goal_y
    tree.disc_x, tree.disc_y, tree.disc_radius = disc
    tree.number, tree.speed, roadmap.heap[0] = tree.number + 1, 1.0, 0
    west, east, south, north = cells_near(roadmap.sizes[size], goal_x, goal_y)
    for row in range(south, north + 1):
        for number in nodes_in(roadmap, roadmap.sizes[size], row, west, east):
            node = roadmap.nodes[number]  # whether it sees the goal is tested when its turn comes
            push(roadmap.heap, length(node.x - goal_x, node.y - goal_y) + length(node.x - x, node.y - y), -1 - number)


@compiled_apart
def plant_tree_at(terrain: Terrain, start: int, goal: int, speed: float) -> float:
    """Likewise from a node, to which no edge need lead, to another. Returns the way between them."""
    roadmap = terrain.roadmap
    tree, node, first = roadmap.tree[0], roadmap.nodes[goal], roadmap.nodes[start]
    tree.size, tree.toward_x, tree.toward_y, tree.goal_x, tree.goal_y = 0, first.x, first.y, node.x, node.y
    tree.number, tree.speed, tree.disc_radius, roadmap.heap[0] = tree.number + 1, speed, 0.0, 0
    node.left, node.next, node.seen = 0.0, GOAL, tree.number
    push(roadmap.heap, 0.0, goal)
    if start == goal:
        return 0.0
    least, best = math.inf, NO_WAY
    for edge in roadmap.edges[first.first_edge : first.last_edge]:
        left = _way_over(edge, edge.limit, speed) + way_left(terrain, edge.to, True) if edge.limit > 0.0 else math.inf
        least, best = (left, edge.to) if left < least - 1e-9 else (least, best)
    if first.closed != tree.number:
        first.left, first.next, first.seen = least, best, tree.number
    return least


@compiled
def _way_over(edge: Record, limit: float, speed: float) -> float:
    """An edge whose limit is below the speed counts as longer by as much."""
    return float(edge.length if limit >= speed else edge.length * speed / limit)


@compiled_apart
def _grow(terrain: Terrain) -> int:
    """One step of A*. Returns the node that it has added, if any."""
    roadmap = terrain.roadmap
    tree, item = roadmap.tree[0], pop(roadmap.heap)
    number = max(item, -1 - item)
    node = roadmap.nodes[number]
    if node.closed == tree.number or (item < 0 and not _is_open(terrain, node.x, node.y, tree.goal_x, tree.goal_y)):
        return NO_WAY
    if item < 0:
        node.left, node.next = length(node.x - tree.goal_x, node.y - tree.goal_y), GOAL
    node.closed = node.seen = tree.number
    for index in range(node.first_edge, node.last_edge):
        edge = roadmap.edges[index]
        other = roadmap.nodes[edge.to]
        if other.closed != tree.number and edge.limit_back > 0.0:
            left = node.left + _way_over(edge, edge.limit_back, tree.speed)
            is_shorter = other.seen != tree.number or left < other.left - 1e-9
            if is_shorter and _passes_disc(tree, other.x, other.y, node.x, node.y):
                other.left, other.next, other.seen = left, number, tree.number
                push(roadmap.heap, left + length(other.x - tree.toward_x, other.y - tree.toward_y), edge.to)
    return number


@compiled
def way_left(terrain: Terrain, number: int, is_shortest: bool = False) -> float:
    """From that node to the goal, by the first way that the tree finds. It is infinite if there is none."""
    if number == GOAL:
        return 0.0
    roadmap = terrain.roadmap
    while (roadmap.nodes[number].closed if is_shortest else roadmap.nodes[number].seen) != roadmap.tree[0].number:
        if not roadmap.heap[0]:
            return math.inf
        _grow(terrain)
    return float(roadmap.nodes[number].left)


@compiled
def place_of(roadmap: Roadmap, number: int) -> tuple[float, float]:
    if number == GOAL:
        return roadmap.tree[0].goal_x, roadmap.tree[0].goal_y
    return roadmap.nodes[number].x, roadmap.nodes[number].y


@compiled
def _sees(terrain: Terrain, x: float, y: float, number: int) -> bool:
    to_x, to_y = place_of(terrain.roadmap, number)
    return _is_open(terrain, x, y, to_x, to_y)


@compiled_apart
def first_aim(terrain: Terrain) -> int:
    """What to drive straight to from the point that a new tree grows towards: a node, GOAL or NO_WAY."""
    roadmap = terrain.roadmap
    tree = roadmap.tree[0]
    x, y, size = tree.toward_x, tree.toward_y, roadmap.sizes[tree.size]
    if _sees(terrain, x, y, GOAL):
        return GOAL
    west, east, south, north = cells_near(size, x, y)
    while roadmap.heap[0]:
        number = _grow(terrain)
        if number != NO_WAY:
            column = (roadmap.nodes[number].x - size.west) / size.cell
            row = (roadmap.nodes[number].y - size.south) / size.cell
            if west <= column < east + 1 and south <= row < north + 1 and _sees(terrain, x, y, number):
                return _farthest_aim(terrain, x, y, number, NO_WAY)
    return NO_WAY


@compiled_apart
def aim_from(terrain: Terrain, x: float, y: float, likely: int) -> int:
    """Likewise from any point. `likely` is the aim of one nearby."""
    if _sees(terrain, x, y, likely):
        return _farthest_aim(terrain, x, y, likely, NO_WAY)
    roadmap = terrain.roadmap
    tree, best, least = roadmap.tree[0], NO_WAY, math.inf
    west, east, south, north = cells_near(roadmap.sizes[tree.size], x, y)
    for row in range(south, north + 1):
        for number in nodes_in(roadmap, roadmap.sizes[tree.size], row, west, east):
            node = roadmap.nodes[number]
            left = node.left if node.seen == tree.number else length(node.x - tree.goal_x, node.y - tree.goal_y)
            distance = length(node.x - x, node.y - y)
            if distance + left < least and _sees(terrain, x, y, number):
                way = distance + way_left(terrain, number)
                best, least = (number, way) if way < least - 1e-9 else (best, least)
    return best if best == NO_WAY else _farthest_aim(terrain, x, y, best, NO_WAY)


@compiled
def aim_from_node(terrain: Terrain, number: int) -> int:
    node, tree = terrain.roadmap.nodes[number], terrain.roadmap.tree[0]
    if node.aimed != tree.number:
        node.aim, node.aimed = _farthest_aim(terrain, node.x, node.y, node.next, number), tree.number
    return int(node.aim)


@compiled
def _node_sees(terrain: Terrain, origin: int, number: int) -> bool:
    nodes, sights = terrain.roadmap.nodes, terrain.roadmap.sights
    pair = origin * len(nodes) + number + 1
    slot = (pair * 2654435761 >> 8) % len(sights)
    if sights[slot] >> 1 != pair:
        sights[slot] = 2 * pair + _sees(terrain, nodes[origin].x, nodes[origin].y, number)
    return bool(sights[slot] & 1)


@compiled_apart
def _farthest_aim(terrain: Terrain, x: float, y: float, aim: int, origin: int) -> int:
    """Along the way from a node that is in sight. Its strides double, as lines of sight cost the most."""
    stride = 1
    while aim != GOAL:
        beyond = aim
        for _ in range(stride):
            beyond = beyond if beyond == GOAL else terrain.roadmap.nodes[beyond].next
        is_usual = origin >= 0 and beyond >= 0 and terrain.roadmap.tree[0].disc_radius == 0.0
        if _node_sees(terrain, origin, beyond) if is_usual else _sees(terrain, x, y, beyond):
            aim, stride = beyond, 2 * stride
        elif stride == 1:
            break
        else:
            stride = max(1, stride // 4)
    return aim


@compiled_apart
def find_way(
    terrain: Terrain, size: int, x: float, y: float, to_x: float, to_y: float, disc: Disc, corners: Array
) -> int:
    """The number of nodes at which the way bends, or NO_WAY. `corners` gets as many of the first as it holds."""
    if len(terrain.walls.barriers) == 0 and disc[2] == 0.0:
        return 0
    plant_tree(terrain, size, x, y, to_x, to_y, disc)
    aim, count = first_aim(terrain), 0
    while aim >= 0:
        if count < len(corners):
            corners[count] = aim
        aim, count = aim_from_node(terrain, aim), count + 1
    return NO_WAY if aim == NO_WAY else count
