"""Changes to the table of plans, and the questions that the manager asks of it."""

import math

from teamsmith.navigation.layout import Array, Terrain
from teamsmith.navigation.rays import in_sight, length
from teamsmith.navigation.traffic.clashes import SLACK, find_clashes, find_clashes_at, open_window, spacing
from teamsmith.navigation.traffic.layout import NOBODY, Stripes, Table, entry_point
from teamsmith.navigation.traffic.runs import end_of, point_leg, shift, stand, time_run
from teamsmith.navigation.traffic.stripes import file_plan, find_near
from teamsmith.navigation.traffic.zones import may_enter, stretch_in
from teamsmith.support.reference import by_reference

_LAY_BY = 1.25  # times the spacing, beside the way
_MOST_LAY_BYS = 60


@entry_point
def reserve(movers: Array, legs: Array, stripes: Stripes, robot: int, now: float, added: Array, from_now: bool) -> bool:
    """These legs replace the robot's plan, or follow it. False if there is no room for them."""
    mover, first = movers[robot], 0
    while legs[robot, first].arrives < now:
        first += 1
    kept = 0 if from_now else mover.legs - 1 - first
    if kept + len(added) > legs.shape[1]:
        return False
    file_plan(stripes, robot, mover, False)
    mover.legs, mover.west, mover.south = kept + len(added), math.inf, math.inf
    mover.east, mover.north = -math.inf, -math.inf
    for index in range(mover.legs):
        legs[robot, index] = legs[robot, first + index] if index < kept else added[index - kept]
        leg = legs[robot, index]
        mover.west, mover.east = min(mover.west, leg.west), max(mover.east, leg.east)
        mover.south, mover.north = min(mover.south, leg.south), max(mover.north, leg.north)
    file_plan(stripes, robot, mover, True)
    return True


@entry_point
def brake(
    movers: Array, legs: Array, robot: int, now: float, pose: tuple[float, float, float, float], found: Array
) -> int:
    """The legs by which it stops at once from that x, y, heading and speed. Returns their number."""
    mover, (x, y, heading, speed), count = movers[robot], pose, 0
    left = 0.5 * speed * speed * mover.fall
    for index in range(mover.legs - 1):
        leg = legs[robot, index]
        to_x, to_y = end_of(leg)
        whole = length(to_x - x, to_y - y)
        if leg.arrives > now and left > 1e-9 and whole > 1e-9:
            share = min(1.0, left / whole)
            point_leg(found[count], x, y, x + share * (to_x - x), y + share * (to_y - y), speed)
            (x, y), heading = end_of(found[count]), math.atan2(leg.along_y, leg.along_x)
            left, count = left - whole if leg.leaves else 0.0, count + 1
    if count and not time_run(found, count, mover, speed):
        time_run(found, count, mover, 0.999 * speed)  # rounding has left it a little short
    for index in range(count):
        shift(found[index], now)
    stand(found[count], x, y, heading, found[count - 1].arrives if count else now, math.inf)
    return count + 1


@entry_point
def find_victims(tables: Table, robot: int, now: float, is_victim: Array) -> bool:
    """Marks those whose plans clash with this robot's, which has braked or is overdue. False if there are none."""
    table = by_reference(tables)
    query, legs, count = table.work.query[0], table.legs[robot], table.movers[robot].legs
    query.robot, query.now, query.root_time, query.is_timeless = robot, now, now, 0
    open_window(table, legs[0].x, legs[0].y, math.inf, math.inf)
    legs[count - 1].frees = table.movers[robot].gone_by
    find_clashes(table, legs, count, 0.0, 0.0)
    legs[count - 1].frees, has_any = math.inf, False
    for clash in table.work.clashes[: query.clashes]:
        if clash.first + SLACK < 0.0 and clash.robot != NOBODY:
            is_victim[clash.robot] = has_any = True
    for zone in table.zones:  # any of those who are to enter may be the one too many
        is_inside = False
        for index in range(count):
            near, far = stretch_in(table, zone, legs[index])
            is_inside |= near <= far
        for other in table.stripes.near[: find_near(table.stripes, zone, 0.0) if is_inside else 0]:
            for leg in table.legs[other, : table.movers[other].legs - 1]:
                if leg.arrives > now and may_enter(zone, leg) and other != robot:
                    is_victim[other] = has_any = True
    return has_any


@entry_point
def find_lay_by(tables: Table, terrains: Terrain, robot: int, way: Array, far: float) -> tuple[float, float]:
    """The last place beside a way, up to that far along it, where a robot can wait and leave the way free."""
    table, terrain = by_reference(tables), by_reference(terrains)
    query, mover = table.work.query[0], table.movers[robot]
    query.robot, reach, berth = robot, spacing(mover, mover), terrain.roadmap.sizes[mover.size_row].berth
    query.is_timeless = 0
    open_window(table, way[0].x, way[0].y, math.inf, math.inf)
    for attempt in range(2 * _MOST_LAY_BYS):
        along, side, index = far - attempt // 2 * reach, _LAY_BY * reach * (1.0 if attempt % 2 else -1.0), 0
        if along < 2.0 * reach:
            break
        while index < len(way) - 2 and along > way[index].length:
            along, index = along - way[index].length, index + 1
        leg = way[index]
        x, y = leg.x + along * leg.along_x, leg.y + along * leg.along_y
        to_x, to_y = x - side * leg.along_y, y + side * leg.along_x
        if in_sight(terrain.walls, x, y, to_x, to_y, berth + 0.05 * mover.radius):
            find_clashes_at(table, to_x, to_y, leg.departs + along * leg.free_pace)
            is_free = not query.clashes
            for zone in table.zones:
                near, farthest = stretch_in(table, zone, table.work.probe[0])
                is_free &= near > farthest
            if is_free:
                return to_x, to_y
    return math.inf, math.inf
