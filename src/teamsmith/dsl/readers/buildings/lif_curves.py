"""Follows a LIF trajectory, which is a NURBS curve, with few straight pieces."""

from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray

from teamsmith.dsl.readers.buildings.lif_format import Trajectory
from teamsmith.dsl.readers.buildings.plan import Line
from teamsmith.model.geometry import Point

_TOLERANCE = 0.08  # m; sampling takes the rest of 10 cm
_NEAR_ITS_NODE = 0.5  # m
_HIGHEST_DEGREE = 10
_SAMPLES_PER_SPAN = 64
_SIMPLIFIED_AT_ONCE = 1024  # samples, as the time can grow with their square


def line_along(trajectory: Trajectory, start: Point, end: Point) -> Line | None:
    """None if it is not a valid curve between these two points."""
    from scipy.interpolate import BSpline

    points, knots = trajectory.control_points, np.array(trajectory.knot_vector)
    degree = len(knots) - len(points) - 1  # descriptions of the format differ on the default, but the knots tell
    if trajectory.degree not in (None, degree) or not 1 <= degree <= _HIGHEST_DEGREE:
        return None
    if any(point.weight < 0 for point in points):
        return None
    with np.errstate(all="ignore"):
        try:
            curve = BSpline(knots, [(p.x * p.weight, p.y * p.weight, p.weight) for p in points], degree)
        except ValueError:
            return None
        breaks = np.unique(knots[degree:-degree])
        steps = np.linspace(0, len(breaks) - 1, (len(breaks) - 1) * (_SAMPLES_PER_SPAN if degree > 1 else 1) + 1)
        weighted = curve(np.interp(steps, np.arange(len(breaks)), breaks))
        samples = weighted[:, :2] / weighted[:, 2:]
    if not np.isfinite(samples).all():
        return None
    # Some editors give both directions of a path the same curve.
    for ordered in sorted((samples, samples[::-1]), key=lambda each: start.distance_to(each[0])):
        if max(start.distance_to(ordered[0]), end.distance_to(ordered[-1])) <= _NEAR_ITS_NODE:
            ordered[0], ordered[-1] = start, end
            return (start, *(Point(x, y) for x, y in _corners_after_first(ordered)))
    return None


def _corners_after_first(samples: NDArray[np.float64]) -> Iterator[list[float]]:
    for first in range(0, len(samples) - 1, _SIMPLIFIED_AT_ONCE):
        piece = shapely.linestrings(samples[first : first + _SIMPLIFIED_AT_ONCE + 1])
        yield from shapely.get_coordinates(shapely.simplify(piece, _TOLERANCE, preserve_topology=False))[1:].tolist()
