"""The runs that a search may try from a state: on towards the goal, short of a clash, round it, or anywhere near."""

import math

from teamsmith.navigation.heap import push
from teamsmith.navigation.layout import Record, Terrain
from teamsmith.navigation.rays import in_sight, length, nearest_wall, room_before_walls, wrapped
from teamsmith.navigation.routes import GOAL, berth_at, cells_near, edge_onward, nodes_in, place_of, way_left
from teamsmith.navigation.traffic.clashes import SLACK, clash_of, spacing
from teamsmith.navigation.traffic.layout import NOBODY, Table
from teamsmith.navigation.traffic.runs import point_leg, stand, time_run
from teamsmith.support.compiling import compiled, compiled_apart

ONWARD, ASIDE, SPREAD, FINISH = range(4)  # kinds of try
OFF_ROADMAP = -1
# The way that is left counts this many times as much as the time spent, and twice that after so many tries. So a search
# in heavy traffic settles for a slower way, and does not go over the whole floor.
_GREED, _HASTY_AFTER = 1.2, 30.0
_LAST_RESORT, _LATER_BY = 2.0, 0.1  # s by which a look in all directions is put off, and more for each try
_MOST_DODGING, _MOST_DEPTH = 100, 2  # tries after which it dodges only those who stand; and swerves round a swerve
_SWERVE = 1.3  # times the spacing
_MOST_SAMPLES, _MOST_STOPS = 48, 40


@compiled
def urgency(table: Table, each: Record) -> float:
    query = table.work.query[0]
    ahead = each.left / table.movers[query.robot].speed
    waiting = max(each.time, query.free_at - ahead) - query.root_time - each.moving
    if query.keep_offs:
        return float(each.moving + 0.5 * waiting + each.toll / (1.0 + query.tried / _MOST_DODGING))
    greed = _GREED * (1.0 + (query.tried / _HASTY_AFTER) ** 2)
    put_off = _LAST_RESORT + _LATER_BY * query.tried if each.kind == SPREAD else 0.0
    return float((each.moving + waiting) / greed + 0.7 * each.toll / math.sqrt(greed) + ahead + put_off)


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
        distance, ramps = (
            length(x - state.x, y - state.y),
            (mover.rise + mover.fall) * (parent > 0 or query.speed == 0.0),
        )
        top = min(mover.speed, math.sqrt(2.0 * distance / ramps)) if ramps else mover.speed
        seconds = (distance / top + 0.5 * top * ramps if distance else 0.0) + turning_time(
            mover, state, x - state.x, y - state.y
        )
    each.kind, each.parent, each.x, each.y, each.node, each.edge, each.left = kind, parent, x, y, node, edge, left
    each.time, each.moving, each.toll, each.not_before = state.time + seconds, state.moving + seconds, state.toll, 0.0
    each.depth = depth
    each.aim, each.steps = state.aim, state.steps + 1 if kind == ASIDE and node == OFF_ROADMAP else 0
    push(work.heap, min(most, urgency(table, each)), query.tries)
    query.tries += 1


@compiled
def turning_time(mover: Record, state: Record, x: float, y: float) -> float:
    angle = abs(wrapped(math.atan2(y, x) - state.heading))
    return float(angle / mover.turn_rate if angle > 1e-6 else 0.0)


@compiled
def _straight_on(terrain: Terrain, before: int, edge: int, straight: float) -> int:
    """The open edge that continues this one with the least bend, if that is slight."""
    nodes, edges = terrain.roadmap.nodes, terrain.roadmap.edges
    here, best = nodes[edges[edge].to], NOBODY
    x, y = (here.x - nodes[before].x) / edges[edge].length, (here.y - nodes[before].y) / edges[edge].length
    for index in range(here.first_edge, here.last_edge):
        there = nodes[edges[index].to]
        cosine = ((there.x - here.x) * x + (there.y - here.y) * y) / edges[index].length
        if edges[index].limit > 0.0 and cosine > straight:
            best, straight = index, cosine
    return best


@compiled_apart
def lay_run(table: Table, terrain: Terrain, parent: int, each: Record) -> int:
    """The legs to a try's or a state's place, timed from 0. Returns their number, or 0 if it cannot drive them."""
    query, run, state = table.work.query[0], table.work.run, table.work.states[parent]
    mover, count = table.movers[query.robot], 0
    if query.on_rails:
        before, edge = state.node, each.edge
        while before != each.node:
            link = terrain.roadmap.edges[edge]
            here, there, last = terrain.roadmap.nodes[before], terrain.roadmap.nodes[link.to], run[max(count - 1, 0)]
            limit, aside = (
                min(link.limit, mover.speed),
                (there.y - last.y) * last.along_x - (there.x - last.x) * last.along_y,
            )
            if count and abs(aside) < 1e-8 and last.top == limit:
                point_leg(last, last.x, last.y, there.x, there.y, limit)
            else:
                point_leg(run[count], here.x, here.y, there.x, there.y, limit)
                count += 1
            before, edge = link.to, _straight_on(terrain, before, edge, mover.straight)
    elif length(each.x - state.x, each.y - state.y) > 1e-9:
        point_leg(run[0], state.x, state.y, each.x, each.y, mover.speed)
        count = 1
    speed = 0.0 if parent else query.speed
    if (
        speed
        and count
        and math.cos(state.heading) * run[0].along_x + math.sin(state.heading) * run[0].along_y < mover.straight
    ):
        return 0
    return count if count and time_run(run, count, mover, speed) else 0


@compiled
def is_open(table: Table, terrain: Terrain, state: Record, each: Record) -> bool:
    query = table.work.query[0]
    if query.on_rails or each.kind == ONWARD or each.not_before or min(state.node, each.node) >= 0:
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
        node, edge = edges[edge].to, _straight_on(terrain, node, edge, table.movers[query.robot].straight)
    if node != state.node:
        offer(table, kind, parent, nodes[node].x, nodes[node].y, node, first, nodes[node].left, most)


@compiled_apart
def offer_dodges(table: Table, terrain: Terrain, each: Record, ready: float) -> None:
    """For a run that cannot depart when it is ready: stop short of the first robot that it would meet, or swerve."""
    work, query, met, first = table.work, table.work.query[0], math.inf, NOBODY
    for index in range(query.clashes):
        clash = work.clashes[index]
        if (
            clash.first + SLACK < ready < clash.last - SLACK
            and clash.near < met
            and clash.robot != NOBODY
            and (clash.last == math.inf or query.tried < _MOST_DODGING)
        ):
            meeting = _meeting(table, clash, ready)
            met, first = (meeting, index) if meeting < met - 1e-6 else (met, first)
    state, mover = work.states[each.parent], table.movers[query.robot]
    if first == NOBODY or state.steps >= query.most_steps or each.depth >= _MOST_DEPTH:
        return
    clash = work.clashes[first]
    reach = spacing(mover, table.movers[clash.robot])
    if each.kind == ONWARD:
        for far in (clash.near - 0.05 * reach, met - 1.5 * reach if met - 1.5 * reach > clash.near else 0.0):
            if far > 0.5 * reach:
                offer_onward(table, terrain, each.parent, ASIDE, far, math.inf)
    if query.on_rails or clash.leg == NOBODY or (each.kind == ASIDE and clash.last < math.inf):
        return
    own, other = work.run[0], table.legs[clash.robot, clash.leg]
    x, y = own.x + met * own.along_x - other.x, own.y + met * own.along_y - other.y
    along = min(max(x * other.along_x + y * other.along_y, 0.0), other.length)
    x, y = other.x + along * other.along_x - own.x, other.y + along * other.along_y - own.y
    ahead, aside = (
        min(own.length, max(x * own.along_x + y * own.along_y, met + 0.5 * reach)),
        y * own.along_x - x * own.along_y,
    )
    x, y = own.x + ahead * own.along_x, own.y + ahead * own.along_y
    for side in (-1.0, 1.0):  # to the right first
        way_x, way_y = -side * own.along_y, side * own.along_x
        room = _room(table, terrain, x, y, way_x, way_y, side * aside + _SWERVE * reach)
        if room > max(0.0, side * aside + reach):
            _offer_point(table, terrain, each.parent, x + room * way_x, y + room * way_y, each.depth + 1)
        if each.kind == ONWARD and each.node >= 0:
            room = _room(table, terrain, each.x, each.y, way_x, way_y, _SWERVE * reach)
            if room > reach:
                _offer_point(table, terrain, each.parent, each.x + room * way_x, each.y + room * way_y, each.depth + 1)


@compiled
def _meeting(table: Table, clash: Record, ready: float) -> float:
    """How far along its run it would first meet the other."""
    if clash.leg == NOBODY or clash.last == math.inf:
        return float(clash.near)
    work, start, reach = table.work, 0.0, table.movers[clash.robot].reach
    for index in range(clash.own_leg):
        start += work.run[index].length
    own, probe, trial = work.run[clash.own_leg], work.probe[0], work.clashes[-1]
    samples = min(_MOST_SAMPLES, 1 + int(2.0 * (clash.far - clash.near) / reach + 0.123))
    for sample in range(samples):
        u = clash.near - start + (sample + 0.5) * (clash.far - clash.near) / samples
        stand(
            probe,
            own.x + u * own.along_x,
            own.y + u * own.along_y,
            0.0,
            own.claims + u * own.claim_pace,
            own.frees + u * own.free_pace,
        )
        if clash_of(probe, table.legs[clash.robot, clash.leg], reach, trial) and trial.first < ready < trial.last:
            return float(start + u)
    return float(clash.near)


@compiled
def _room(table: Table, terrain: Terrain, x: float, y: float, way_x: float, way_y: float, most: float) -> float:
    size = terrain.roadmap.sizes[table.movers[table.work.query[0].robot].size_row]
    return room_before_walls(terrain.walls, x, y, way_x, way_y, size.berth + 0.02 * size.radius, most)


@compiled_apart
def _offer_point(table: Table, terrain: Terrain, parent: int, x: float, y: float, depth: int) -> None:
    state, left = table.work.states[parent], 0.0
    if not table.work.query[0].keep_offs:
        aim_x, aim_y = place_of(terrain.roadmap, state.aim)
        left = length(aim_x - x, aim_y - y) + way_left(terrain, state.aim)
    offer(table, ASIDE, parent, x, y, OFF_ROADMAP, NOBODY, left, math.inf, depth)
    if parent:  # straight from the rest before, which saves a stop
        offer(table, ASIDE, state.parent, x, y, OFF_ROADMAP, NOBODY, left, math.inf, _MOST_DEPTH)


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
                before, edge = roadmap.edges[edge].to, _straight_on(terrain, before, edge, mover.straight)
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
    offer(table, ASIDE, parent, node.x, node.y, number, edge, left, math.inf, _MOST_DEPTH)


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
        room = _room(table, terrain, state.x, state.y, x, y, 1.15 * spacing(mover, mover))
        if room > 0.3 * mover.radius:
            _offer_point(table, terrain, parent, state.x + room * x, state.y + room * y, _MOST_DEPTH)
        x, y = (x + y) * math.sqrt(0.5), (y - x) * math.sqrt(0.5)
