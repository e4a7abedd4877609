"""Finds a timed way among the others' plans, by Safe Interval Path Planning (Phillips and Likhachev, 2011).

It follows the shortest route while nobody is in the way, and looks at other runs only where somebody is. A way may
lead through where a robot will stand, for a toll. It is then no plan, but says who has to leave first.
"""

import math

from teamsmith.navigation.heap import NO_TIE, entry_at, pop, push
from teamsmith.navigation.layout import Record, Terrain
from teamsmith.navigation.rays import length
from teamsmith.navigation.routes import (
    GOAL,
    NO_DISC,
    NO_WAY,
    aim_from,
    aim_from_node,
    first_aim,
    place_goal,
    place_of,
    plant_tree,
    plant_tree_at,
    way_left,
)
from teamsmith.navigation.traffic.clashes import (
    SLACK,
    find_clashes,
    find_clashes_at,
    first_free,
    free_until,
    is_passable,
    open_window,
    parking_of,
)
from teamsmith.navigation.traffic.dodges import offer_dodges
from teamsmith.navigation.traffic.laying import lay_run, turning_time
from teamsmith.navigation.traffic.layout import MARGIN, NOBODY, Table, entry_point
from teamsmith.navigation.traffic.runs import shift, stand
from teamsmith.navigation.traffic.tries import (
    FINISH,
    OFF_ROADMAP,
    ONWARD,
    SPREAD,
    is_open,
    offer,
    offer_neighbours,
    offer_onward,
    urgency,
)
from teamsmith.navigation.traffic.zones import stretch_in
from teamsmith.support.compiling import compiled, compiled_apart
from teamsmith.support.reference import by_reference

FOUND, NOT_FOUND, WALLED_IN = range(3)
_THERE = 1e-7  # m
_WORTH_DODGING = 0.3  # s of delay
_NO_BETTER = 1.0  # s; a state is not made again to be there sooner by less
_CELL = 0.9  # radii; places in one such square count as the same
_HIGHEST_TOLL = 1e4  # s
_KEEP_OFF = 1.08  # times the spacing


@entry_point
def search(tables: Table, terrains: Terrain) -> tuple[int, int, int, int, float, float, float, float, float, float]:
    """The outcome, the legs found and their clashes; who holds the goal until when; the way's end and first course."""
    table, terrain = by_reference(tables), by_reference(terrains)
    work, query = table.work, table.work.query[0]
    outcome, reordered_at = _begin(table, terrain), 8
    while outcome == NOT_FOUND and work.heap[0] and query.tried < query.most_tries and query.states < len(work.states):
        if query.tried >= reordered_at:
            reordered_at += reordered_at // 2
            _reorder(table)
        key, each = entry_at(work.heap, 1)[0], work.tries[pop(work.heap)]
        if each.kind == FINISH:
            outcome = FOUND if _trace_back(table, terrain, each.parent) else NOT_FOUND
        elif each.kind == SPREAD:
            offer_neighbours(table, terrain, each.parent)
        else:
            _try(table, terrain, each, key)
    first, last = work.found[0], work.found[max(query.found - 1, 0)]
    way = last.since, last.x, last.y, first.along_x, first.along_y
    return (outcome, query.found, query.clashes, query.holder, query.free_at, *way)


@compiled_apart
def _begin(table: Table, terrain: Terrain) -> int:
    query, root = table.work.query[0], table.work.states[0]
    mover, parking = table.movers[query.robot], parking_of(table, query.robot)
    query.root_time = query.now if query.from_now else max(query.now, parking.since)
    if not query.from_now:
        query.x, query.y = parking.x, parking.y
        query.heading, query.speed = math.atan2(parking.along_y, parking.along_x), 0.0
    x, y, aim, left = query.x, query.y, NO_WAY, 0.0
    table.work.heap[0], query.holder, query.free_at = 0, NOBODY, 0.0
    if query.keep_offs:
        query.goal_x, query.goal_y = x, y
    elif query.on_rails:
        left = plant_tree_at(terrain, query.start_node, query.goal_node, mover.speed)
        query.goal_x, query.goal_y = place_of(terrain.roadmap, query.goal_node)
    else:
        size = terrain.roadmap.sizes[mover.size_row]
        query.goal_x, query.goal_y = place_goal(terrain.walls, size, x, y, query.goal_x, query.goal_y)
        plant_tree(terrain, mover.size_row, x, y, query.goal_x, query.goal_y, NO_DISC)
        aim = first_aim(terrain)
        left = _left(terrain, x, y, aim)
    if left == math.inf:
        return WALLED_IN
    open_window(table, x, y, query.goal_x, query.goal_y)
    if not query.keep_offs and query.short < 0.5 * mover.radius and not _note_holder(table):
        return NOT_FOUND
    find_clashes_at(table, x, y, query.root_time)
    root.x, root.y, root.heading, root.time = x, y, query.heading, query.root_time
    root.left, root.moving, root.toll = left, 0.0, 0.0
    root.until = query.now if query.speed else free_until(table, query.root_time)
    root.parent, root.edge, root.aim, root.steps = NOBODY, NOBODY, aim, 0
    root.node = query.start_node if query.on_rails else OFF_ROADMAP
    _enter(table, terrain, _key(table, x, y, root.node), 0.0)
    return NOT_FOUND


@compiled
def _left(terrain: Terrain, x: float, y: float, aim: int) -> float:
    if aim == NO_WAY:
        return math.inf
    aim_x, aim_y = place_of(terrain.roadmap, aim)
    return length(aim_x - x, aim_y - y) + way_left(terrain, aim)


@compiled
def _note_holder(table: Table) -> bool:
    """Who is the last to pass the goal, or stays on it. False if that one cannot be passed."""
    query, last = table.work.query[0], -math.inf
    find_clashes_at(table, query.goal_x, query.goal_y, query.root_time)
    for clash in table.work.clashes[: query.clashes]:
        if clash.last > last:
            query.holder, last = clash.robot, clash.last
        if is_passable(table, clash):
            table.movers[clash.robot].fee = 0.0  # no way avoids it
        elif clash.last == math.inf and not query.short:
            query.holder = clash.robot
            return False
        elif not query.short:
            query.free_at = max(query.free_at, clash.last)
    return True


@compiled
def _key(table: Table, x: float, y: float, node: int) -> int:
    query = table.work.query[0]
    if node >= 0:
        return 4 * node
    side, cosine, sine = _CELL * table.movers[query.robot].radius, math.cos(query.heading), math.sin(query.heading)
    ahead, left = (x - query.x) * cosine + (y - query.y) * sine, (y - query.y) * cosine - (x - query.x) * sine
    return int(4 * ((math.floor(ahead / side + 0.5 - NO_TIE) << 30) + math.floor(left / side + 0.5 - NO_TIE)) - node)


@compiled
def _bucket(table: Table, key: int) -> tuple[int, int]:
    """And the last state in it. Buckets are never cleared, so one counts only if its state points back at it."""
    bucket = (key * 2654435761 >> 14) & (len(table.work.buckets) - 1)
    last = table.work.buckets[bucket]
    return bucket, last if last < table.work.query[0].states and table.work.states[last].bucket == bucket else NOBODY


@compiled_apart
def _known_until(table: Table, key: int, time: float, toll: float) -> float:
    """The end of the safe interval of a state that is as good as being there then, or else 0."""
    number = _bucket(table, key)[1]
    while number != NOBODY:
        state = table.work.states[number]
        if state.key == key and state.time - _NO_BETTER <= time <= state.until and state.toll <= toll + _NO_BETTER:
            return float(max(state.until, 1e-9))
        number = state.next_in_bucket
    return 0.0


@compiled_apart
def _enter(table: Table, terrain: Terrain, key: int, most: float) -> None:
    """Adds the next state, whose place has just had its clashes found, and queues what follows from it."""
    work, query = table.work, table.work.query[0]
    number, state = query.states, work.states[query.states]
    state.key, (state.bucket, state.next_in_bucket) = key, _bucket(table, key)
    work.buckets[state.bucket], query.states = number, number + 1
    is_there = _is_clear(table, state) if query.keep_offs else state.left <= query.short + _THERE
    if is_there and state.until == math.inf:
        toll, time = state.toll, state.time
        state.toll += _toll(table, math.inf, state.time)
        if query.is_timeless:
            state.time = _last_passed(table, state)
        most = most if state.toll == toll and state.time == time else math.inf
        offer(table, FINISH, number, state.x, state.y, state.node, NOBODY, state.left, most)
        state.toll, state.time = toll, time
    elif not is_there and not query.keep_offs:
        offer_onward(table, terrain, number, ONWARD, math.inf, most)
    if number or not query.speed:
        offer(table, SPREAD, number, state.x, state.y, state.node, NOBODY, state.left, math.inf)


@compiled
def _last_passed(table: Table, state: Record) -> float:
    query, time = table.work.query[0], state.time
    query.is_timeless = 0
    find_clashes_at(table, state.x, state.y, state.time)
    query.is_timeless = 1
    for clash in table.work.clashes[: query.clashes]:
        time = max(time, clash.last) if clash.last < math.inf else time
    return float(time)


@compiled
def _is_clear(table: Table, state: Record) -> bool:
    """Of the ways to keep off, and of the zones that they lead through."""
    query, probe = table.work.query[0], table.work.probe[0]
    mover = table.movers[query.robot]
    for way in table.keep_off[: query.keep_offs]:
        along = min(max((state.x - way.x) * way.along_x + (state.y - way.y) * way.along_y, 0.0), way.length)
        gap = length(state.x - way.x - along * way.along_x, state.y - way.y - along * way.along_y)
        if gap < _KEEP_OFF * ((mover.radius + way.half_width) * MARGIN + max(mover.separation, way.top)):
            return False
    for zone in table.zones:
        near, far = stretch_in(table, zone, probe)
        for way in table.keep_off[: query.keep_offs if near <= far else 0]:
            first, last = stretch_in(table, zone, way)
            if first <= last:
                return False
    return True


@compiled
def _toll(table: Table, time: float, paid_before: float) -> float:
    """For a departure then. Those who were there before the second time, at the very start, have been paid for."""
    toll, speed = 0.0, table.movers[table.work.query[0].robot].speed
    for clash in table.work.clashes[: table.work.query[0].clashes]:
        if clash.first + SLACK < time and is_passable(table, clash) and (clash.near > 0.0 or clash.first > paid_before):
            mover = table.movers[clash.robot]
            at = max(paid_before, clash.first) if time == math.inf else time + clash.near / speed
            toll += min(mover.fee, _HIGHEST_TOLL) + max(0.0, mover.until - at) if mover.fee else 1e-3
    return toll


@compiled_apart
def _try(table: Table, terrain: Terrain, each: Record, key_now: float) -> None:
    work, query = table.work, table.work.query[0]
    parent, key = work.states[each.parent], _key(table, each.x, each.y, each.node)
    until = _known_until(table, key, max(each.time, each.not_before), each.toll)
    if until:
        _offer_again(table, each, until)
        return
    query.tried += 1
    count = lay_run(table, terrain, each.parent, each)
    if not count:
        return
    first, last, mover = work.run[0], work.run[count - 1], table.movers[query.robot]
    turning = 0.0 if first.enters else turning_time(mover, parent, first.along_x, first.along_y)
    ready = parent.time + turning
    if (each.kind != ONWARD and ready > parent.until + SLACK) or not is_open(table, terrain, parent, each):
        return
    find_clashes(table, work.run, count, ready, parent.until)
    is_last = not query.keep_offs and each.left <= _THERE
    departs = first_free(table, max(ready, max(each.not_before, query.free_at * is_last) - last.arrives))
    toll = _toll(table, min(departs, 1e18), parent.time if parent.toll else -math.inf)
    is_smooth = departs < ready + _WORTH_DODGING and departs <= parent.until + SLACK and toll < 0.01
    if not is_smooth and not each.not_before and not query.keep_offs:
        offer_dodges(table, terrain, each, ready)
    time = departs + last.arrives
    if departs > parent.until + SLACK or departs == math.inf:
        return
    until = _known_until(table, key, time, parent.toll + toll)
    if not until:
        state = work.states[query.states]
        state.aim, state.left = NO_WAY, each.left
        if not query.keep_offs and not query.on_rails:
            state.aim = _aim(terrain, each)
            state.left = each.left if each.node == GOAL else _left(terrain, each.x, each.y, state.aim)
        if state.left == math.inf:
            return
        find_clashes_at(table, each.x, each.y, time)
        state.x, state.y, state.heading = each.x, each.y, math.atan2(last.along_y, last.along_x)
        state.time, state.departs, state.until = time, departs, free_until(table, time)
        state.moving, state.toll = parent.moving + turning + last.arrives, parent.toll + toll
        state.parent, state.node, state.steps, until = each.parent, each.node, each.steps, state.until
        state.edge = each.edge
        _enter(table, terrain, key, key_now if is_smooth and each.kind == ONWARD else math.inf)
    _offer_again(table, each, until)


@compiled
def _aim(terrain: Terrain, each: Record) -> int:
    if each.node >= 0:
        return aim_from_node(terrain, each.node)
    return aim_from(terrain, each.x, each.y, each.aim)


@compiled_apart
def _offer_again(table: Table, each: Record, until: float) -> None:
    """For the safe interval after the one that ends then."""
    work, query = table.work, table.work.query[0]
    parent = work.states[each.parent]
    if until - (each.moving - parent.moving) < parent.until and query.tries < len(work.tries):
        again = work.tries[query.tries]
        work.tries[query.tries] = each
        again.time = again.not_before = max(until, each.not_before) + 1e-3
        push(work.heap, urgency(table, again), query.tries)
        query.tries += 1


@compiled
def _reorder(table: Table) -> None:
    """Waiting counts for less by now."""
    heap = table.work.heap
    count, heap[0] = heap[0], 0
    for row in range(1, count + 1):
        key, item = entry_at(heap, row)
        push(heap, min(key, urgency(table, table.work.tries[item])), item)


@compiled
def _trace_back(table: Table, terrain: Terrain, last: int) -> bool:
    """Leaves the legs in `found`, and the clashes that they have. False if there are too many."""
    work, query = table.work, table.work.query[0]
    number, end, state = last, len(work.found) - 1, work.states[last]
    stand(work.found[end], state.x, state.y, state.heading, state.time, math.inf)
    while number:
        state = work.states[number]
        count = lay_run(table, terrain, state.parent, state)
        if count > end:
            return False
        for index in range(count - 1, -1, -1):
            end -= 1
            work.found[end] = work.run[index]
            shift(work.found[end], state.departs)
        work.found[end].since, number = min(work.found[end].since, work.states[state.parent].time), state.parent
    query.found = len(work.found) - end
    for index in range(query.found):
        work.found[index] = work.found[end + index]
    query.clashes = 0
    if work.states[last].toll or _has_company(table, work.states[last]):
        find_clashes(table, work.found, query.found, 0.0, math.inf)
        count, query.clashes = query.clashes, 0
        for index in range(count):
            if work.clashes[index].first + SLACK < 0.0 and is_passable(table, work.clashes[index]):
                work.clashes[query.clashes] = work.clashes[index]
                query.clashes += 1
    return True


@compiled
def _has_company(table: Table, state: Record) -> bool:
    query = table.work.query[0]
    find_clashes_at(table, state.x, state.y, state.time)
    count, query.clashes = query.clashes, 0
    return bool(count)
