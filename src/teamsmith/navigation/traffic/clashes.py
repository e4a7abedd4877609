"""The times at which a run may not depart, given what the others have reserved."""

import math

from teamsmith.navigation.layout import Array, Record
from teamsmith.navigation.rays import length, lies_aside
from teamsmith.navigation.traffic.layout import ALL, MARGIN, MOVABLE, NOBODY, Table
from teamsmith.navigation.traffic.runs import stand
from teamsmith.navigation.traffic.stripes import berth_of, find_near
from teamsmith.navigation.traffic.zones import find_full_times, may_enter, stretch_in
from teamsmith.support.compiling import compiled, compiled_apart

SLACK = 1e-7  # s and m; what only just touches does not clash
_SPARE = 0.15  # of a window's size


@compiled
def spacing(one: Record, other: Record) -> float:
    return float((one.radius + other.radius) * MARGIN + max(one.separation, other.separation))


@compiled
def parking_of(table: Table, robot: int) -> Record:
    return table.legs[robot, table.movers[robot].legs - 1]


@compiled
def open_window(table: Table, x: float, y: float, goal_x: float, goal_y: float) -> None:
    """Before a search from that point. It is empty until clashes are looked for."""
    window = table.window[0]
    window.x, window.y, window.goal_x, window.goal_y, window.number = x, y, goal_x, goal_y, window.number + 1
    window.west, window.south, window.east, window.north = math.inf, math.inf, -math.inf, -math.inf


@compiled
def _take_in(table: Table, run: Array, count: int) -> None:
    """Widens the window to these legs, with room to spare so that this is seldom needed."""
    window, has_grown = table.window[0], False
    for leg in run[:count]:
        if leg.west < window.west or leg.south < window.south or leg.east > window.east or leg.north > window.north:
            window.west, window.east = min(window.west, window.x, leg.west), max(window.east, window.x, leg.east)
            window.south, window.north = min(window.south, window.y, leg.south), max(window.north, window.y, leg.north)
            has_grown = True
    if has_grown:
        _gather(table)


@compiled_apart
def _gather(table: Table) -> None:
    query, window, boxes, count = table.work.query[0], table.window[0], table.boxes, 0
    spare = 0.5 * table.stripes.width + _SPARE * max(window.east - window.west, window.north - window.south)
    window.west, window.south = window.west - spare, window.south - spare
    window.east, window.north = window.east + spare, window.north + spare
    near = find_near(table.stripes, window, berth_of(table.movers[query.robot]))
    for robot in table.stripes.near[:near]:
        mover, index = table.movers[robot], 0
        while table.legs[robot, index].arrives < query.now:
            index += 1
        if mover.sized_for != window.number:
            _size_up(table, robot, table.legs[robot, index])
        for number in range(index, mover.legs if robot != query.robot and not mover.absent else 0):
            leg, reach = table.legs[robot, number], mover.reach
            boxes[0, count], boxes[1, count], boxes[2, count] = leg.west - reach, leg.south - reach, leg.east + reach
            boxes[3, count], boxes[4, count], boxes[5, count] = leg.north + reach, leg.since, leg.arrives
            table.boxed[count, 0], table.boxed[count, 1], count = robot, number, count + 1
    query.boxes = count
    if len(table.zones):
        find_full_times(table)
    elif near == len(table.movers):
        window.west, window.south, window.east, window.north = -math.inf, -math.inf, math.inf, math.inf


@compiled
def _size_up(table: Table, robot: int, leg: Record) -> None:
    """One that stands nearer than usual to the search's start or goal may be passed as near."""
    query, window, parking = table.work.query[0], table.window[0], parking_of(table, robot)
    own, mover, x, y = table.movers[query.robot], table.movers[robot], window.x, window.y
    nearest = length(parking.x - x, parking.y - y) if parking.since <= query.now else math.inf
    for gap in (
        length(leg.x - x, leg.y - y),
        length(parking.x - x, parking.y - y),
        length(parking.x - window.goal_x, parking.y - window.goal_y),
    ):
        nearest = min(nearest, gap) if gap >= own.radius + mover.radius - SLACK else nearest
    mover.reach, mover.fee, mover.sized_for = min(spacing(own, mover), nearest - SLACK), mover.toll, window.number


@compiled
def _chord(x: float, y: float, leg: Record, reach: float) -> tuple[float, float]:
    """Of a leg, that is within reach of a point. The first is the greater if there is none."""
    along = (x - leg.x) * leg.along_x + (y - leg.y) * leg.along_y
    aside = (y - leg.y) * leg.along_x - (x - leg.x) * leg.along_y
    if abs(aside) >= reach:
        return 1.0, 0.0
    half = math.sqrt(reach * reach - aside * aside)
    return max(along - half, 0.0), min(along + half, leg.length)


@compiled
def _widen(clash: Record, own: Record, other: Record, u: float, w: float) -> None:
    """The two would touch if they were that far along their legs."""
    claims = other.claims + w * other.claim_pace if w > 0.0 else other.since
    clash.first = min(clash.first, claims - own.frees - u * own.free_pace)
    clash.last = max(clash.last, other.frees + w * other.free_pace - own.claims - u * own.claim_pace)
    clash.near, clash.far = min(clash.near, u), max(clash.far, u)


@compiled_apart
def clash_of(own: Record, other: Record, reach: float, clash: Record) -> bool:
    """The pairs of places at which two legs touch fill an ellipse. The times are linear, so its rim has their ends."""
    clash.first, clash.last, clash.near, clash.far = math.inf, -math.inf, math.inf, -math.inf
    for end in range(2 if other.length else 1):
        w = end * other.length
        near, far = _chord(other.x + w * other.along_x, other.y + w * other.along_y, own, reach)
        if near <= far:
            _widen(clash, own, other, near, w)
            _widen(clash, own, other, far, w)
    if other.length == 0.0:
        return bool(clash.near <= clash.far)
    for end in range(2 if own.length else 1):
        u = end * own.length
        near, far = _chord(own.x + u * own.along_x, own.y + u * own.along_y, other, reach)
        if near <= far:
            _widen(clash, own, other, u, near)
            _widen(clash, own, other, u, far)
    sine = own.along_x * other.along_y - own.along_y * other.along_x
    cosine = own.along_x * other.along_x + own.along_y * other.along_y
    if own.length and abs(sine) > 1e-7:
        x, y = other.x - own.x, other.y - own.y
        cross_u, cross_w = (x * other.along_y - y * other.along_x) / sine, (x * own.along_y - y * own.along_x) / sine
        for a, b in ((own.free_pace, -other.claim_pace), (-own.claim_pace, other.free_pace), (-1.0, 0.0), (1.0, 0.0)):
            scale = reach / (abs(sine) * length(a + cosine * b, sine * b))
            u, w = cross_u + scale * (a + cosine * b), cross_w + scale * (cosine * a + b)
            if 0.0 <= u <= own.length and 0.0 <= w <= other.length:
                _widen(clash, own, other, u, w)
    return bool(clash.near <= clash.far)


@compiled
def _scan(table: Table, own: Record, first: float, last: float) -> None:
    """Marks the legs whose boxes meet its own between those times. With no branch, many are tested at once."""
    wests, souths, easts = table.boxes[0], table.boxes[1], table.boxes[2]
    norths, starts, ends = table.boxes[3], table.boxes[4], table.boxes[5]
    west, south, east, north, hits = own.west, own.south, own.east, own.north, table.hits
    for entry in range(table.work.query[0].boxes):
        is_near = (wests[entry] <= east) & (easts[entry] >= west) & (souths[entry] <= north) & (norths[entry] >= south)
        hits[entry] = is_near & (starts[entry] <= last) & (ends[entry] >= first)


@compiled_apart
def find_clashes(table: Table, run: Array, count: int, earliest: float, latest: float) -> None:
    """Of these legs, for departures between those times."""
    work, query, start = table.work, table.work.query[0], 0.0
    _take_in(table, run, count)
    query.clashes = 0
    for number in range(count):
        own = run[number]
        _scan(table, own, math.inf if query.is_timeless else earliest + own.claims, latest + own.arrives + 1e-3)
        for entry in range(query.boxes):
            if table.hits[entry]:
                robot, index = table.boxed[entry, 0], table.boxed[entry, 1]
                other, reach, clash = table.legs[robot, index], table.movers[robot].reach, work.clashes[query.clashes]
                if not lies_aside(other, own.x, own.y, own.along_x, own.along_y, reach) and clash_of(
                    own, other, reach, clash
                ):
                    if clash.last == math.inf:
                        clash.last = table.movers[robot].gone_by - own.claims - clash.near * own.claim_pace
                    _keep(table, robot, index, number, start, earliest)
        for which, zone in enumerate(table.zones):
            if zone.first_full < zone.last_full and may_enter(zone, own):
                near, far = stretch_in(table, zone, own)
                for index in range(zone.first_full, zone.last_full if near <= far else 0):
                    full, clash = work.full[index], work.clashes[query.clashes]
                    clash.first, clash.near = full.first - own.frees - far * own.free_pace, near
                    clash.last, clash.far = full.last - own.claims - near * own.claim_pace, far
                    _keep(table, full.robot, -1 - which, number, start, earliest)
        start += own.length


@compiled
def _keep(table: Table, robot: int, leg: int, own_leg: int, start: float, earliest: float) -> None:
    query, clashes = table.work.query[0], table.work.clashes
    clash = clashes[query.clashes]
    if clash.last > earliest + SLACK and (clash.last == math.inf or not query.is_timeless):
        clash.first = -math.inf if query.is_timeless else clash.first
        clash.robot, clash.leg, clash.own_leg = robot, leg, own_leg
        clash.near, clash.far = start + clash.near, start + clash.far
        if query.clashes < len(clashes) - 1:
            query.clashes += 1
        else:  # with no room left, the last one stands for all the rest, and nobody passes
            clashes[-2].first, clashes[-2].last, clashes[-2].robot = -math.inf, math.inf, NOBODY


@compiled
def find_clashes_at(table: Table, x: float, y: float, earliest: float) -> None:
    """Those are the times at which the robot may not be at that point."""
    stand(table.work.probe[0], x, y, 0.0, 0.0, 0.0)
    find_clashes(table, table.work.probe, 1, earliest, math.inf)


@compiled
def is_passable(table: Table, clash: Record) -> bool:
    """A robot will stand there until further notice, and the search may count on its leaving."""
    passes = table.work.query[0].passes
    if clash.last < math.inf or clash.robot == NOBODY:
        return False
    return bool(passes == ALL or (passes == MOVABLE and table.movers[clash.robot].toll < math.inf))


@compiled_apart
def first_free(table: Table, time: float) -> float:
    """From that time on, by the clashes last found."""
    has_moved = True
    while has_moved and time < math.inf:
        has_moved = False
        for clash in table.work.clashes[: table.work.query[0].clashes]:
            if clash.first + SLACK < time < clash.last - SLACK and not is_passable(table, clash):
                time, has_moved = clash.last, True
    return time


@compiled
def free_until(table: Table, time: float) -> float:
    until = math.inf
    for clash in table.work.clashes[: table.work.query[0].clashes]:
        if clash.last > time + 10.0 * SLACK and not is_passable(table, clash):
            until = min(until, max(clash.first, time))
    return until
