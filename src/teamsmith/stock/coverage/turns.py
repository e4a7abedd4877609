"""Dubins paths: the shortest ways between two poses for a robot that has a turning radius."""

import cmath
import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

_STEP = math.radians(15)


class Pose(NamedTuple):
    place: complex
    ahead: complex  # of length 1


def dubins_paths(start: Pose, end: Pose, radius: float) -> Iterator[list[complex]]:
    """Each kind that exists, the shortest first."""
    paths = []
    for first, last in product((1, -1), repeat=2):  # to the left or to the right
        begin, finish = start.place + 1j * first * radius * start.ahead, end.place + 1j * last * radius * end.ahead
        apart, bearing = cmath.polar(finish - begin)
        if first == last or apart >= 2 * radius:
            aside = 0.0 if first == last else 2 * radius
            along = cmath.rect(1, bearing + first * math.asin(aside / apart)) if apart > 1e-9 else end.ahead
            arcs = [_arc(begin, first, start.ahead, along), _arc(finish, last, along, end.ahead)]
            paths.append((math.sqrt(apart**2 - aside**2), arcs))
        if first == last and 1e-9 < apart < 4 * radius:
            middle = begin + cmath.rect(2 * radius, bearing + first * math.acos(apart / (4 * radius)))
            onto, off = (1j * first * (middle - centre) / (2 * radius) for centre in (begin, finish))
            arcs = [
                _arc(begin, first, start.ahead, onto),
                _arc(middle, -first, onto, off),
                _arc(finish, last, off, end.ahead),
            ]
            paths.append((0.0, arcs))
    for _, arcs in sorted(paths, key=lambda path: round(path[0] / radius + sum(abs(arc[2]) for arc in path[1]), 9)):
        points = [start.place]
        for centre, spoke, angle in arcs:
            steps = max(1, math.ceil(abs(angle) / _STEP - 1e-9))
            for step in range(steps + 1):
                if abs((point := centre + spoke * cmath.rect(radius, angle * step / steps)) - points[-1]) > 1e-6:
                    points.append(point)
        yield [start.place, *points[1:-1], end.place]


def _arc(centre: complex, side: int, before: complex, after: complex) -> tuple[complex, complex, float]:
    """Its centre, the direction from there to its start, and its signed angle."""
    return centre, -1j * side * before, side * max(0.0, (side * cmath.phase(after / before) + 1e-9) % math.tau - 1e-9)
