"""The runs that a search may try from a state: on towards the goal, or anywhere near. The most promising go first."""

import math

from teamsmith.navigation.heap import push
from teamsmith.navigation.layout import Record, Terrain
from teamsmith.navigation.rays import in_sight, length, nearest_wall, room_before_walls
from teamsmith.navigation.routes import GOAL, berth_at, cells_near, edge_onward, nodes_in, place_of, way_left
from teamsmith.navigation.traffic.clashes import spacing
from teamsmith.navigation.traffic.laying import straight_on, turning_time
from teamsmith.navigation.traffic.layout import NOBODY, Table
from teamsmith.support.compiling import compiled, compiled_apart

ONWARD, ASIDE, SPREAD, FINISH = range(4)  # kinds of try
OFF_ROADMAP = -1
# The way that is left counts this many times as much as the time spent, and twice that after so many tries. So a search
# in heavy traffic settles for a slower way, and does not go over the whole floor.
_GREED, _HASTY_AFTER = 1.2, 24.0
_LAST_RESORT, _LATER_BY = 2.0, 0.1  # s by which a look in all directions is put off, and more for each try
MOST_DODGING, MOST_DEPTH = 100, 2  # tries after which it dodges only those who stand; and swerves round a swerve
_TOLL_SHARE, _SPOT_WAITING = 0.7, 0.5  # how much a toll counts, and the wait for a spot to be free
_MOST_STOPS = 40  # along a rail


@compiled
def urgency(table: Table, each: Record) -> float:
    query = table.work.query[0]
    ahead = each.left / table.movers[query.robot].speed
    waiting = max(each.time, query.free_at - ahead) - query.root_time - each.moving
    if query.keep_offs:
        return float(each.moving + _SPOT_WAITING * waiting + each.toll / (1.0 + query.tried / MOST_DODGING))
    greed = _GREED * (1.0 + (query.tried / _HASTY_AFTER) ** 2)
    put_off = _LAST_RESORT + _LATER_BY * query.tried if each.kind == SPREAD else 0.0
    return float((each.moving + waiting) / greed + _TOLL_SHARE * each.toll / math.sqrt(greed) + ahead + put_off)


@compiled_apart
def offer(
    table: Table,
    kind: int,
    parent: int,
    x: float,
    y: float,
    node: int,
    edge: int,
    left: float,
    most: float,
    depth: int = 0,
) -> None:
    """Queues a try, no later than at `most`."""
    work, query = table.work, table.work.query[0]
    if query.tries == len(work.tries) or left == math.inf:
        return
    state, each, mover = work.states[parent], work.tries[query.tries], table.movers[query.robot]
    seconds = 0.0
    if kind <= ASIDE:
        distance = length(x - state.x, y - state.y)
        ramps = (mover.rise + mover.fall) * (parent > 0 or query.speed == 0.0)
        top = min(mover.speed, math.sqrt(2.0 * distance / ramps)) if ramps else mover.speed
        seconds = distance / top + 0.5 * top * ramps if distance else 0.0
        seconds += turning_time(mover, state, x - state.x, y - state.y)
    each.kind, each.parent, each.x, each.y, each.node, each.edge, each.left = kind, parent, x, y, node, edge, left
    each.time, each.moving, each.toll, each.not_before = state.time + seconds, state.moving + seconds, state.toll, 0.0
    each.depth = depth
    each.aim, each.steps = state.aim, state.steps + 1 if kind == ASIDE and node == OFF_ROADMAP else 0
    push(work.heap, min(most, urgency(table, each)), query.tries)
    query.tries += 1


@compiled
def is_open(table: Table, terrain: Terrain, state: Record, each: Record) -> bool:
    query = table.work.query[0]
    if query.on_rails or each.kind == ONWARD or min(state.node, each.node) >= 0:
        return True
    berth = berth_at(terrain.walls, terrain.roadmap.sizes[table.movers[query.robot].size_row], state.x, state.y)
    return in_sight(terrain.walls, state.x, state.y, each.x, each.y, berth)


@compiled_apart
def offer_onward(table: Table, terrain: Terrain, parent: int, kind: int, farthest: float, most: float) -> None:
    """Along the shortest way, to its next bend, and no further than that distance."""
    query, state, nodes = table.work.query[0], table.work.states[parent], terrain.roadmap.nodes
    if not query.on_rails:
        x, y = place_of(terrain.roadmap, state.aim)
        whole = length(x - state.x, y - state.y)
        far = min(min(whole, farthest), state.left - query.short)
        node = state.aim if far == whole else GOAL if far < farthest else OFF_ROADMAP
        if far < whole:
            x, y = state.x + (x - state.x) * far / whole, state.y + (y - state.y) * far / whole
        offer(table, kind, parent, x, y, node, NOBODY, state.left - far, most)
        return
    edges, node = terrain.roadmap.edges, state.node
    edge = first = edge_onward(terrain.roadmap, node)
    for _ in range(len(table.work.run)):
        if (
            edge == NOBODY
            or edges[edge].to != nodes[node].next
            or edges[edge].length > farthest
            or nodes[node].left <= query.short
        ):
            break
        farthest -= edges[edge].length
        node, edge = edges[edge].to, straight_on(terrain, node, edge, table.movers[query.robot].straight)
    if node != state.node:
        offer(table, kind, parent, nodes[node].x, nodes[node].y, node, first, nodes[node].left, most)


@compiled
def room_ahead(table: Table, terrain: Terrain, x: float, y: float, way_x: float, way_y: float, most: float) -> float:
    size = terrain.roadmap.sizes[table.movers[table.work.query[0].robot].size_row]
    return room_before_walls(terrain.walls, x, y, way_x, way_y, size.berth + 0.02 * size.radius, most)


@compiled_apart
def offer_point(table: Table, terrain: Terrain, parent: int, x: float, y: float, depth: int) -> None:
    state, left = table.work.states[parent], 0.0
    if not table.work.query[0].keep_offs:
        aim_x, aim_y = place_of(terrain.roadmap, state.aim)
        left = length(aim_x - x, aim_y - y) + way_left(terrain, state.aim)
    offer(table, ASIDE, parent, x, y, OFF_ROADMAP, NOBODY, left, math.inf, depth)
    if parent:  # straight from the rest before, which saves a stop
        offer(table, ASIDE, state.parent, x, y, OFF_ROADMAP, NOBODY, left, math.inf, MOST_DEPTH)


@compiled_apart
def offer_neighbours(table: Table, terrain: Terrain, parent: int) -> None:
    query, state, roadmap = table.work.query[0], table.work.states[parent], terrain.roadmap
    mover = table.movers[query.robot]
    if query.on_rails:
        for first in range(roadmap.nodes[state.node].first_edge, roadmap.nodes[state.node].last_edge):
            before, edge = state.node, first if roadmap.edges[first].limit > 0.0 else NOBODY
            for _ in range(_MOST_STOPS):
                if edge == NOBODY or roadmap.edges[edge].to == state.node:
                    break
                _offer_node(table, terrain, parent, roadmap.edges[edge].to, first)
                before, edge = roadmap.edges[edge].to, straight_on(terrain, before, edge, mover.straight)
        return
    if state.node >= 0:
        for edge in range(roadmap.nodes[state.node].first_edge, roadmap.nodes[state.node].last_edge):
            _offer_node(table, terrain, parent, roadmap.edges[edge].to, NOBODY)
    else:
        size = roadmap.sizes[mover.size_row]
        west, east, south, north = cells_near(size, state.x, state.y)
        for row in range(south, north + 1):
            for node in nodes_in(roadmap, size, row, west, east):
                if (
                    not parent
                    or length(roadmap.nodes[node].x - state.x, roadmap.nodes[node].y - state.y) < 5.0 * mover.radius
                ):
                    _offer_node(table, terrain, parent, node, NOBODY)
    if state.steps < query.most_steps:
        _offer_steps(table, terrain, parent)


@compiled
def _offer_node(table: Table, terrain: Terrain, parent: int, number: int, edge: int) -> None:
    node, left = terrain.roadmap.nodes[number], 0.0 if table.work.query[0].keep_offs else way_left(terrain, number)
    offer(table, ASIDE, parent, node.x, node.y, number, edge, left, math.inf, MOST_DEPTH)


@compiled
def _offer_steps(table: Table, terrain: Terrain, parent: int) -> None:
    """In eight directions, which go by the nearest wall so that a corridor is used to its width."""
    query, state = table.work.query[0], table.work.states[parent]
    mover = table.movers[query.robot]
    gap, x, y = nearest_wall(terrain.walls, state.x, state.y)
    if gap > 1.34 * mover.radius or x == y == 0.0:
        x, y = math.cos(state.heading), math.sin(state.heading)
        if not query.keep_offs and state.left > 1e-6:
            aim_x, aim_y = place_of(terrain.roadmap, state.aim)
            distance = max(length(aim_x - state.x, aim_y - state.y), 1e-9)
            x, y = (aim_x - state.x) / distance, (aim_y - state.y) / distance
    for _ in range(8):
        room = room_ahead(table, terrain, state.x, state.y, x, y, 1.15 * spacing(mover, mover))
        if room > 0.3 * mover.radius:
            offer_point(table, terrain, parent, state.x + room * x, state.y + room * y, MOST_DEPTH)
        x, y = (x + y) * math.sqrt(0.5), (y - x) * math.sqrt(0.5)
