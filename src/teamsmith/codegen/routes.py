"""The way that one robot took in a run, and how to say it in fewer points."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from teamsmith.model.track import TIME, Floats, Numbers, X, Z

_STILL = 1e-9  # m


@dataclass(frozen=True)
class Route:
    """It goes straight from each point to the next, which is another."""

    points: Floats  # [point, x or y or z]
    arrivals: Floats  # [point], as are the times at which it left
    departures: Floats

    @classmethod
    def through(cls, knots: Floats) -> "Route":
        points = knots[:, X : Z + 1]
        moves = np.flatnonzero(steps(points) > _STILL)
        firsts, lasts = np.append(0, moves + 1), np.append(moves, len(knots) - 1)
        return cls(points[firsts], knots[firsts, TIME], knots[lasts, TIME])

    def between(self, first: int, last: int) -> "Route":
        part = slice(first, last + 1)
        return Route(self.points[part], self.arrivals[part], self.departures[part])

    @property
    def ground_distance(self) -> float:
        return float(steps(self.points[:, :2]).sum())


def steps(points: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(np.diff(points, axis=0), axis=1)
    return lengths


def corners(points: Floats, leeway: "Floats | float", kept: "Numbers | tuple[()]" = ()) -> Numbers:
    """The indices of the ends, of those `kept`, and of as many more as hold each point within its leeway of the line.

    This is Douglas and Peucker's method, except that a point is compared with the place that is as far along the line.
    So a way back over the same ground is kept, which shapely's `simplify` would drop.
    """
    along, leeways = np.append(0.0, np.cumsum(steps(points))), np.broadcast_to(leeway, len(points))
    found = sorted({0, len(points) - 1, *map(int, kept)})
    legs = list(pairwise(found))
    while legs:
        first, last = legs.pop()
        inner, length = slice(first + 1, last), along[last] - along[first]
        if last - first > 1 and length:
            on_line = points[first] + np.outer((along[inner] - along[first]) / length, points[last] - points[first])
            excess = np.linalg.norm(points[inner] - on_line, axis=1) - leeways[inner]
            if excess.max() > 0:
                found.append(worst := first + 1 + int(excess.argmax()))
                legs += (first, worst), (worst, last)
    return np.unique(found)
