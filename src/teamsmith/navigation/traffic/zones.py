"""When a robot's centre is in a zone, and when the others fill it."""

import math

from teamsmith.navigation.layout import Record
from teamsmith.navigation.traffic.layout import NOBODY, Table
from teamsmith.navigation.traffic.runs import stand
from teamsmith.navigation.traffic.stripes import find_near
from teamsmith.support.compiling import compiled, compiled_apart

_EDGE = 1e-6  # m; a leg that only just misses a side may still pass it after rounding


@compiled_apart
def stretch_in(table: Table, zone: Record, leg: Record) -> tuple[float, float]:
    """How far along a leg or a barrier it first and last is inside. The first is the greater if it never is."""
    near, far, behind, ahead = math.inf, -math.inf, 0, 0
    for index in range(zone.first_side, zone.last_side):
        side = table.sides[index]
        following = table.sides[index + 1 if index + 1 < zone.last_side else zone.first_side]
        from_x, from_y, to_x, to_y = side.x - leg.x, side.y - leg.y, following.x - leg.x, following.y - leg.y
        left, then = from_y * leg.along_x - from_x * leg.along_y, to_y * leg.along_x - to_x * leg.along_y
        if (left > 0.0) != (then > 0.0):
            first, second = from_x * leg.along_x + from_y * leg.along_y, to_x * leg.along_x + to_y * leg.along_y
            at = first + (second - first) * left / (left - then)
            behind, ahead = behind + (at < -_EDGE), ahead + (at > leg.length + _EDGE)
            if -_EDGE <= at <= leg.length + _EDGE:
                near, far = min(near, min(max(at, 0.0), leg.length)), max(far, min(max(at, 0.0), leg.length))
    return 0.0 if behind % 2 else near, leg.length if ahead % 2 else far


@compiled
def may_enter(zone: Record, box: Record) -> bool:
    return bool(box.east >= zone.west and box.west <= zone.east and box.north >= zone.south and box.south <= zone.north)


@compiled_apart
def find_full_times(table: Table) -> None:
    """Of the zones in the window. One that the robot starts in is left out if it is too full, so that it can leave."""
    work, query, window, count = table.work, table.work.query[0], table.window[0], 0
    stand(work.probe[1], window.x, window.y, 0.0, 0.0, 0.0)
    for zone in table.zones:
        zone.first_full = zone.last_full = count
        if not may_enter(zone, window):
            continue
        stays, (near, far) = _stays_in(table, zone), stretch_in(table, zone, work.probe[1])
        for point in range(2 * stays):
            time = work.clashes[point // 2].last if point % 2 else work.clashes[point // 2].first
            inside, until, robot = 0, math.inf, NOBODY
            for stay in work.clashes[:stays]:
                if stay.first <= time < stay.last:
                    inside += 1
                    is_cheaper = robot == NOBODY or table.movers[stay.robot].toll < table.movers[robot].toll
                    if stay.last < until or (stay.last == until and is_cheaper):
                        until, robot = stay.last, stay.robot
            if inside >= zone.capacity:
                if near <= far and time < query.root_time < until - 1e-3:
                    count = zone.first_full
                    break
                full, count = work.full[count], min(count + 1, len(work.full) - 1)
                full.first, full.last, full.robot = time, until, robot
        zone.last_full = count


@compiled
def _stays_in(table: Table, zone: Record) -> int:
    """Lists those of the others, as clashes."""
    query, stays, count = table.work.query[0], table.work.clashes, 0
    for robot in table.stripes.near[: find_near(table.stripes, zone, 0.0)]:
        mover = table.movers[robot]
        for index in range(mover.legs if robot != query.robot and not mover.absent and may_enter(zone, mover) else 0):
            leg = table.legs[robot, index]
            if leg.arrives < query.now or not may_enter(zone, leg):
                continue
            near, far = stretch_in(table, zone, leg)
            if near <= far:
                first, last = leg.claims + near * leg.claim_pace if near else leg.since, leg.frees + far * leg.free_pace
                last = mover.gone_by if last == math.inf else last
                if count and stays[count - 1].robot == robot and first <= stays[count - 1].last + 1e-6:
                    stays[count - 1].last = max(stays[count - 1].last, last)
                elif count < len(stays):
                    stays[count].first, stays[count].last, stays[count].robot = first, last, robot
                    count += 1
    return count
