"""Times a run of legs from one rest to the next, and reserves it.

A robot reserves the stretch from where it is to where it could stop. So all can brake at any instant, and none touch.
"""

import math

from teamsmith.navigation.layout import Array, Record
from teamsmith.navigation.rays import length
from teamsmith.support.compiling import compiled, compiled_apart


@compiled
def point_leg(leg: Record, x: float, y: float, to_x: float, to_y: float, limit: float) -> None:
    leg.x, leg.y, leg.length, leg.top = x, y, length(to_x - x, to_y - y), limit
    leg.along_x, leg.along_y = (to_x - x) / leg.length, (to_y - y) / leg.length
    leg.west, leg.east, leg.south, leg.north = min(x, to_x), max(x, to_x), min(y, to_y), max(y, to_y)


@compiled
def stand(leg: Record, x: float, y: float, heading: float, since: float, until: float) -> None:
    leg.x, leg.y, leg.along_x, leg.along_y = x, y, math.cos(heading), math.sin(heading)
    leg.west, leg.east, leg.south, leg.north = x, x, y, y
    leg.since, leg.claims, leg.departs, leg.arrives, leg.frees = since, since, until, until, until
    leg.length = leg.enters = leg.top = leg.leaves = leg.claim_pace = leg.free_pace = 0.0


@compiled
def end_of(leg: Record) -> tuple[float, float]:
    return leg.x + leg.length * leg.along_x, leg.y + leg.length * leg.along_y


@compiled
def shift(leg: Record, seconds: float) -> None:
    leg.since, leg.departs, leg.arrives = leg.since + seconds, leg.departs + seconds, leg.arrives + seconds
    leg.claims, leg.frees = leg.claims + seconds, leg.frees + seconds


@compiled_apart
def time_run(run: Array, count: int, mover: Record, speed: float) -> bool:
    """It departs at time 0 with that speed, and each leg's `top` is its limit. False if it cannot slow down in time."""
    leaves = 0.0
    for index in range(count - 1, -1, -1):
        leg = run[index]
        leg.leaves = min(leaves, leg.top)
        leaves = min(leg.top, math.sqrt(leg.leaves**2 + 2.0 * leg.length / mover.fall))
    if speed > leaves + 1e-5:
        return False
    time = 0.0
    for index in range(count):
        leg = run[index]
        leg.enters, leg.leaves = speed, min(leg.leaves, math.sqrt(speed * speed + 2.0 * leg.length / mover.rise))
        squared = (2.0 * leg.length + speed * speed * mover.rise + leg.leaves**2 * mover.fall) / (
            mover.rise + mover.fall
        )
        leg.top = max(speed, min(leg.top, math.sqrt(squared)))
        lost_rising = (leg.top - speed) ** 2 * mover.rise / (2.0 * leg.top)
        lost_falling = (leg.top - leg.leaves) ** 2 * mover.fall / (2.0 * leg.top)
        leg.departs, leg.arrives = time, time + leg.length / leg.top + lost_rising + lost_falling
        leg.frees, leg.free_pace = time + lost_rising, (leg.arrives - time - lost_rising) / leg.length
        leg.since = leg.claims = _first_claim(run, index, mover)
        leg.claim_pace, time, speed = 1.0 / leg.top, leg.arrives, leg.leaves
    return True


@compiled
def _first_claim(run: Array, index: int, mover: Record) -> float:
    """The latest start of a line at the leg's top speed that is nowhere behind the point at which it could stop."""
    leg, claims, start = run[index], math.inf, 0.0
    for earlier in range(index, -1, -1):
        each = run[earlier]
        start -= each.length if earlier < index else 0.0
        entering = start + 0.5 * each.enters**2 * mover.fall
        risen = start + 0.5 * ((each.top**2 - each.enters**2) * mover.rise + each.top**2 * mover.fall)
        leaving = start + each.length + 0.5 * each.leaves**2 * mover.fall
        if leaving < 0.0:
            break
        at_top = each.departs + (each.top - each.enters) * mover.rise
        brakes = each.arrives - (each.top - each.leaves) * mover.fall
        claims = min(claims, _claim_between(leg, entering, each.departs, risen, at_top))
        claims = min(claims, _claim_between(leg, risen, at_top, leaving, brakes))
        if earlier == 0:
            claims = min(claims, _claim_between(leg, start, 0.0, entering, 0.0))
    return claims


@compiled
def _claim_between(leg: Record, near: float, early: float, far: float, late: float) -> float:
    if far < 0.0 or near > leg.length + 1e-9:
        return math.inf
    pace, first, last = (late - early) / max(far - near, 1e-12), max(near, 0.0), max(near, min(far, leg.length))
    return float(min(early + (first - near) * pace - first / leg.top, early + (last - near) * pace - last / leg.top))
