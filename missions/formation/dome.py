"""The dome: where its robots belong, which pairs keep their distance, and where they start."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from teamsmith.extend import Layout

Array = NDArray[Any]

# Experiments A to F: the robots in each ring above the rim, and its height as a share of the radius.
PAPERS_RINGS = {
    5: ((1, 1.0),),
    10: ((4, 0.795),),
    15: ((6, 0.682), (1, 1.0)),
    20: ((8, 0.565), (3, 0.954)),
    30: ((10, 0.47), (7, 0.84), (1, 1.0)),
    40: ((13, 0.41), (9, 0.77), (4, 0.96)),
}
SPREAD, JITTER, HOVER = 1.5, 0.05, 1.0  # of the start: times the target's x and y; m; m


class Dome(NamedTuple):
    targets: Array  # [robot, x or y or z], the rim first
    links: Array
    lengths: Array


@cache
def dome(robots: int, on_rim: int, radius: float) -> Dome:
    """Its links are the edges of the hull, which is closed below by one more point."""
    if on_rim < 3 or robots <= on_rim:
        raise ValueError(f"a dome needs three robots on the ground and one above, so {robots} are too few")
    rings = PAPERS_RINGS.get(robots, ())
    if sum(count for count, _ in rings) != robots - on_rim:
        rings = _even_rings(robots - on_rim, on_rim)
    targets = radius * np.vstack([_ring(count, height, n) for n, (count, height) in enumerate(((on_rim, 0.0), *rings))])
    faces = ConvexHull(np.vstack((targets, (0, 0, -radius)))).simplices
    ends = np.sort(np.vstack((faces[:, :2], faces[:, 1:], faces[:, ::2])), axis=1)
    links = np.column_stack(np.divmod(np.unique(ends[ends[:, 1] < robots] @ (robots, 1)), robots))
    return Dome(targets, links, np.linalg.norm(targets[links[:, 0]] - targets[links[:, 1]], axis=1))


def _even_rings(flyers: int, on_rim: int) -> tuple[tuple[int, float], ...]:
    """Evenly spaced, each with robots in proportion to its girth, and one at the top."""
    steps = max(1 + (flyers > 1), round(on_rim / 4 / math.sin(math.pi / 3)))
    angles = np.arange(1, steps) * math.pi / 2 / steps
    totals = np.round((flyers - 1) * np.cos(angles).cumsum() / max(np.cos(angles).sum(), 1e-9)).astype(int)
    if flyers < 4:
        return ((flyers, 0.8 if flyers > 1 else 1.0),)
    return (*zip(np.diff(totals, prepend=0).tolist(), np.sin(angles).tolist(), strict=True), (1, 1.0))


def _ring(count: int, height: float, number: int) -> Array:
    """Each is turned a little further, so that no four robots lie in one face."""
    angles, girth = (np.arange(count) + 0.37 * number) * math.tau / count, math.sqrt(1 - height**2)
    return np.column_stack((girth * np.cos(angles), girth * np.sin(angles), np.full(count, height)))


def near_the_dome(layout: Layout, radius: float, real_kheperas: float = 0, real_drones: float = 0) -> None:
    """The law converges only from nearby. A generated dome's rings may have no room to hover at one height."""
    count, on_rim = len(layout.robots), len(layout.robots) - len(layout.flyers)
    targets = dome(count, on_rim, radius).targets
    places = SPREAD * targets[:, :2] + layout.rng.uniform(-JITTER, JITTER, (count, 2))
    heights = HOVER * (targets[:, 2] > 0) if count in PAPERS_RINGS else SPREAD * targets[:, 2]
    for name, place, height in zip(layout.robots, places.tolist(), heights.tolist(), strict=True):
        layout.place_robot(name, place, altitude=height)
    for name in (*layout.robots[: min(on_rim, int(real_kheperas))], *layout.flyers[: int(real_drones)]):
        layout.mark_real(name)
