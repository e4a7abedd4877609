"""The exact area of a union of discs, by Green's theorem along the arcs that no other disc covers.

Directions are *turns* from -2 to 2, measured along a diamond. They are ordered like angles, and need no trigonometry.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from teamsmith.algorithm.toolbox.batches import Array, as_points, compiled, for_each_robot
from teamsmith.support.compiling import compiled as compiled_part


def covered_area(positions: ArrayLike, radius: ArrayLike, present: ArrayLike | None = None) -> Any:
    """The radius may be one number, or one for each robot."""
    points, shape = as_points(positions)
    radii = for_each_robot(radius, shape, float)
    if not 0 <= radii.min(initial=0.0) <= radii.max(initial=0.0) < math.inf:
        raise ValueError("a radius must be finite, and at least 0")
    return _areas(points, radii * for_each_robot(present, shape, bool)).reshape(shape[:-1])[()]


@compiled
def _areas(points: Array, radii: Array) -> Array:
    teams, count = radii.shape
    areas, starts, ends = np.empty(teams), np.zeros(2 * count), np.zeros(2 * count)
    orders = np.empty((count, count), np.uintp)
    for disc in range(count):
        for other in range(count):
            orders[disc, other] = other
    for team in range(teams):
        areas[team] = _area(points[team], radii[team], orders, starts, ends)
    return areas


@compiled_part
def _area(points: Array, radii: Array, orders: Array, starts: Array, ends: Array) -> float:
    area = 0.0
    for disc in range(len(radii)):
        covers = _covered_arcs(points, radii, disc, orders[disc], starts, ends) if radii[disc] > 0 else -1
        x, y = points[disc, 0] - points[0, 0], points[disc, 1] - points[0, 1]
        radius, turn = radii[disc], -2.0
        for arc in range(covers + 1):
            until = starts[arc] if arc < covers else 2.0
            if until > turn:
                (first, from_x, from_y), (last, to_x, to_y) = _direction(turn), _direction(until)
                area += 0.5 * radius * (radius * (last - first) + (x * (to_y - from_y) - y * (to_x - from_x)))
            turn = max(turn, ends[arc])
    return area


@compiled_part
def _covered_arcs(points: Array, radii: Array, disc: int, order: Array, starts: Array, ends: Array) -> int:
    """Fills in the covered arcs of its rim, in order. Returns their number; -1 if all of it is.

    The disc that completes the cover moves to the front of `order`, since teams in a batch tend to be alike.
    """
    radius, count = radii[disc], 0
    for place in range(len(order)):
        other = order[place]
        by_x, by_y = points[other, 0] - points[disc, 0], points[other, 1] - points[disc, 1]
        squared, size = by_x * by_x + by_y * by_y, radii[other]
        if squared >= (radius + size) ** 2:
            continue
        if squared <= (abs(radius - size) + 1e-12 * (radius + size)) ** 2:
            if size > radius or (size == radius and other < disc):  # of two that coincide, the first counts
                return -1
            continue
        # The way to where the rims cross, in any unit. Both discs get the same `across`, even if they barely touch.
        along = squared + (radius - size) * (radius + size)
        across = math.sqrt(((radius + size) ** 2 - squared) * (squared - (radius - size) ** 2))
        start = _turn(along * by_x + across * by_y, along * by_y - across * by_x)
        end = _turn(along * by_x - across * by_y, along * by_y + across * by_x)
        if start > end:
            count, start = _insert(starts, ends, count, start, 2.0), -2.0
        count = _insert(starts, ends, count, start, end)
        if ends[0] - starts[0] == 4:
            for earlier in range(place, 0, -1):
                order[earlier] = order[earlier - 1]
            order[0] = other
            return -1
    return count


@compiled_part
def _turn(x: float, y: float) -> float:
    return math.copysign(1 - x / (abs(x) + abs(y)), y)


@compiled_part
def _direction(turn: float) -> tuple[float, float, float]:
    """Its angle, cosine and sine."""
    x = 1 - abs(turn)
    y = math.copysign(1 - abs(x), turn)
    length = math.sqrt(x * x + y * y)
    return math.atan2(y, x), x / length, y / length


@compiled_part
def _insert(starts: Array, ends: Array, count: int, start: float, end: float) -> int:
    """Arcs that overlap become one."""
    place = 0
    for arc in range(count):
        if starts[arc] <= end and start <= ends[arc]:
            start, end = min(start, starts[arc]), max(end, ends[arc])
        else:
            starts[place], ends[place], place = starts[arc], ends[arc], place + 1
    count = place
    while place and starts[place - 1] > start:
        starts[place], ends[place] = starts[place - 1], ends[place - 1]
        place -= 1
    starts[place], ends[place] = start, end
    return count + 1
