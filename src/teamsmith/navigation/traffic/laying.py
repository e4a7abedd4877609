"""Lays the legs from one rest to the next: one straight leg, or along rails as far as they bend only slightly."""

import math

from teamsmith.navigation.layout import Array, Record, Terrain
from teamsmith.navigation.rays import length, wrapped
from teamsmith.navigation.traffic.layout import NOBODY, Table
from teamsmith.navigation.traffic.runs import end_of, point_leg, time_run
from teamsmith.navigation.traffic.zones import may_enter, stretch_in
from teamsmith.support.compiling import compiled, compiled_apart

_SHORTEST_LEG = 1e-6  # m


@compiled
def turning_time(mover: Record, state: Record, x: float, y: float) -> float:
    angle = abs(wrapped(math.atan2(y, x) - state.heading))
    return float(angle / mover.turn_rate if angle > 1e-6 else 0.0)


@compiled
def straight_on(terrain: Terrain, before: int, edge: int, straight: float) -> int:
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
            limit = min(link.limit, mover.speed)
            aside = (there.y - last.y) * last.along_x - (there.x - last.x) * last.along_y
            if count and abs(aside) < 1e-8 and last.top == limit:
                point_leg(last, last.x, last.y, there.x, there.y, limit)
            else:
                point_leg(run[count], here.x, here.y, there.x, there.y, limit)
                count += 1
            before, edge = link.to, straight_on(terrain, before, edge, mover.straight)
    elif length(each.x - state.x, each.y - state.y) > 1e-9:
        point_leg(run[0], state.x, state.y, each.x, each.y, mover.speed)
        count = 1
    for zone in table.zones:
        if zone.delay_x or zone.delay_y:
            count = _slow_down_in(table, zone, count)
    speed = 0.0 if parent else query.speed
    if (
        speed
        and count
        and math.cos(state.heading) * run[0].along_x + math.sin(state.heading) * run[0].along_y < mover.straight
    ):
        return 0
    return count if count and time_run(run, count, mover, speed) else 0


@compiled_apart
def _slow_down_in(table: Table, zone: Record, count: int) -> int:
    """The run's way through a doorway becomes legs of its own, which take the door's time more."""
    run, index = table.work.run, 0
    while index < count < len(run) - 2:
        near, far = stretch_in(table, zone, run[index]) if may_enter(zone, run[index]) else (0.0, 0.0)
        if far - near > _SHORTEST_LEG:
            if run[index].length - far > _SHORTEST_LEG:
                count = _split(run, count, index, far)
            if near > _SHORTEST_LEG:
                count, index = _split(run, count, index, near), index + 1
            leg = run[index]
            leg.top = 1.0 / (1.0 / leg.top + abs(leg.along_x * zone.delay_x + leg.along_y * zone.delay_y))
        index += 1
    return count


@compiled
def _split(run: Array, count: int, index: int, far: float) -> int:
    for later in range(count, index + 1, -1):
        run[later] = run[later - 1]
    leg = run[index]
    (end_x, end_y), x, y = end_of(leg), leg.x + far * leg.along_x, leg.y + far * leg.along_y
    point_leg(run[index + 1], x, y, end_x, end_y, leg.top)
    point_leg(leg, leg.x, leg.y, x, y, leg.top)
    return count + 1
