"""The runs to try where another robot is in the way."""

import math

from teamsmith.navigation.heap import NO_TIE
from teamsmith.navigation.layout import Record, Terrain
from teamsmith.navigation.rays import length
from teamsmith.navigation.traffic.clashes import SLACK, clash_of, spacing
from teamsmith.navigation.traffic.layout import NOBODY, Table
from teamsmith.navigation.traffic.runs import stand
from teamsmith.navigation.traffic.tries import (
    ASIDE,
    MOST_DEPTH,
    MOST_DODGING,
    ONWARD,
    offer_onward,
    offer_point,
    room_ahead,
)
from teamsmith.support.compiling import compiled, compiled_apart

_SWERVE = 1.3  # times the spacing
_MOST_SAMPLES, _MOST_CORNERS = 48, 12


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
            and (clash.last == math.inf or query.tried < MOST_DODGING)
        ):
            meeting = _meeting(table, clash, ready)
            met, first = (meeting, index) if meeting < met - 1e-6 else (met, first)
    state, mover = work.states[each.parent], table.movers[query.robot]
    if first == NOBODY or state.steps >= query.most_steps or each.depth >= MOST_DEPTH:
        return
    clash = work.clashes[first]
    reach = spacing(mover, table.movers[clash.robot])
    if each.kind == ONWARD:
        for far in (clash.near - 0.05 * reach, met - 1.5 * reach if met - 1.5 * reach > clash.near else 0.0):
            if far > 0.5 * reach:
                offer_onward(table, terrain, each.parent, ASIDE, far, math.inf)
    if clash.leg < 0 and each.kind == ONWARD and not query.on_rails:
        _offer_corners(table, terrain, each.parent, table.zones[-1 - clash.leg])
    if query.on_rails or clash.leg < 0 or (each.kind == ASIDE and clash.last < math.inf):
        return
    own, other = work.run[0], table.legs[clash.robot, clash.leg]
    x, y = own.x + met * own.along_x - other.x, own.y + met * own.along_y - other.y
    along = min(max(x * other.along_x + y * other.along_y, 0.0), other.length)
    x, y = other.x + along * other.along_x - own.x, other.y + along * other.along_y - own.y
    ahead = min(own.length, max(x * own.along_x + y * own.along_y, met + 0.5 * reach))
    aside = y * own.along_x - x * own.along_y
    x, y = own.x + ahead * own.along_x, own.y + ahead * own.along_y
    for side in (-1.0, 1.0):  # to the right first
        way_x, way_y = -side * own.along_y, side * own.along_x
        room = room_ahead(table, terrain, x, y, way_x, way_y, side * aside + _SWERVE * reach)
        if room > max(0.0, side * aside + reach):
            offer_point(table, terrain, each.parent, x + room * way_x, y + room * way_y, each.depth + 1)
        if each.kind == ONWARD and each.node >= 0:
            room = room_ahead(table, terrain, each.x, each.y, way_x, way_y, _SWERVE * reach)
            if room > reach:
                offer_point(table, terrain, each.parent, each.x + room * way_x, each.y + room * way_y, each.depth + 1)


@compiled
def _offer_corners(table: Table, terrain: Terrain, parent: int, zone: Record) -> None:
    """Just outside a zone."""
    count, x, y = zone.last_side - zone.first_side, 0.0, 0.0
    for corner in table.sides[zone.first_side : zone.last_side]:
        x, y = x + corner.x / count, y + corner.y / count
    for index in range(zone.first_side, zone.last_side, 1 + count // _MOST_CORNERS):
        east, north = table.sides[index].x - x, table.sides[index].y - y
        outwards = 1.1 + table.movers[table.work.query[0].robot].radius / length(east, north + 1e-9)
        offer_point(table, terrain, parent, x + outwards * east, y + outwards * north, MOST_DEPTH)


@compiled
def _meeting(table: Table, clash: Record, ready: float) -> float:
    """How far along its run it would first meet the other."""
    if clash.leg < 0 or clash.last == math.inf:
        return float(clash.near)
    work, start, reach = table.work, 0.0, table.movers[clash.robot].reach
    for index in range(clash.own_leg):
        start += work.run[index].length
    own, probe, trial = work.run[clash.own_leg], work.probe[0], work.clashes[-1]
    samples = min(_MOST_SAMPLES, 1 + int(2.0 * (clash.far - clash.near) / reach + NO_TIE))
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
