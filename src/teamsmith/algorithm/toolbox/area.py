"""The exact area of a union of discs, by Green's theorem along the arcs that no other disc covers."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from teamsmith.algorithm.toolbox.batches import Array, as_points, compiled, for_each_robot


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
    areas, starts, ends = np.zeros(teams), np.zeros(2 * count), np.zeros(2 * count)
    for team in range(teams):
        for disc in range(count):
            covers = _covered_arcs(points[team], radii[team], disc, starts, ends) if radii[team, disc] > 0 else -1
            x, y = points[team, disc, 0] - points[team, 0, 0], points[team, disc, 1] - points[team, 0, 1]
            radius, angle = radii[team, disc], -math.pi
            for arc in range(covers + 1):
                until = starts[arc] if arc < covers else math.pi
                if until > angle:
                    around = x * (math.sin(until) - math.sin(angle)) - y * (math.cos(until) - math.cos(angle))
                    areas[team] += 0.5 * radius * (radius * (until - angle) + around)
                angle = max(angle, ends[arc])
    return areas


@compiled
def _covered_arcs(points: Array, radii: Array, disc: int, starts: Array, ends: Array) -> int:
    """Fills in the covered arcs of its rim, in order, from -pi to pi. Returns their number; -1 if all of it is."""
    radius, count = radii[disc], 0
    for other in range(len(radii)):
        by_x, by_y = points[other, 0] - points[disc, 0], points[other, 1] - points[disc, 1]
        distance, size = math.sqrt(by_x * by_x + by_y * by_y), radii[other]
        if other == disc or distance >= radius + size:
            continue
        if distance <= abs(radius - size) + 1e-12 * radius:
            if size > radius or (size == radius and other < disc):  # of two that coincide, the first counts
                return -1
            continue
        middle = math.atan2(by_y, by_x)
        half = math.acos(max(-1.0, min(1.0, (radius**2 + distance**2 - size**2) / (2 * radius * distance))))
        count = _insert(starts, ends, count, middle - half, middle + half)
        if abs(middle) + half > math.pi:
            wrap = -math.copysign(math.tau, middle)
            count = _insert(starts, ends, count, middle - half + wrap, middle + half + wrap)
        if count == 1 and starts[0] <= -math.pi and ends[0] >= math.pi:
            return -1
    return count


@compiled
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
