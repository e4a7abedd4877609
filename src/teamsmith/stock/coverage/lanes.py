"""The passes that cover a piece of ground: parallel lanes, and stretches along the edge for what they leave."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely.affinity import rotate
from shapely.geometry.base import BaseGeometry as Geometry

from teamsmith.stock.coverage.alleys import Block
from teamsmith.stock.coverage.field import points_of, polygons_of
from teamsmith.stock.coverage.pattern import Pattern
from teamsmith.stock.coverage.route import A_POINT, Line

MOST_LANES = 5000
_DISTINCT = math.radians(6)
_SURELY_SEEN = 0.99  # of the reach


def directions(ground: Geometry, pattern: Pattern, count: int) -> list[float]:
    """The most promising first. Each lane costs a turn, and one along the wind is slower than one across it."""
    if pattern.direction is not None:
        return [pattern.direction]
    sides = np.concatenate([np.diff(points_of(ring)) for ring in shapely.get_rings(ground)])
    hull = np.diff(points_of(ground.convex_hull))
    longest = [each[np.argsort(-abs(each).round(6), kind="stable")[:20]] for each in (hull, sides)]
    angles = np.angle(np.concatenate([*longest, longest[0][0] * np.exp(1j * np.radians(np.arange(10, 180, 10)))]))
    turns = abs((sides * np.exp(-1j * angles[:, None])).imag).sum(axis=1) / (2 * pattern.spacing)
    drift = pattern.drift * np.exp(-1j * angles)
    pace = np.sqrt(1 - drift.imag**2) / (1 - abs(drift) ** 2)  # there and back
    costs = pace * ground.area / pattern.spacing + turns * (
        pattern.spacing + 2 * pattern.stop + math.pi * pattern.turning_radius
    )
    chosen: list[float] = []
    for angle in angles[np.argsort((costs / costs.min()).round(9), kind="stable")].tolist():
        if all(abs(math.remainder(angle - other, math.pi)) > _DISTINCT for other in chosen):
            chosen.append(angle)
    return chosen[:count]


def lanes(
    ground: Geometry, free: Geometry, pattern: Pattern, direction: float, width: float, block: Block | None
) -> list[Line]:
    """As few as reach from edge to edge, or else along that block's alleys, and cut where they are not free.

    Each is only as long as it takes to see that share of its band's width. The turns see much of the rest.
    """
    ground, free = (rotate(each, -direction, origin=(0, 0), use_radians=True).buffer(0) for each in (ground, free))
    west, south, east, north = ground.bounds
    count = max(0, math.ceil((north - south - 2 * pattern.reach) / pattern.spacing - 1e-6)) + 1
    if count > MOST_LANES:
        raise ValueError(f"lanes {pattern.spacing:g} m apart would be {count:,}, and the most is {MOST_LANES:,}")
    slack = ((count - 1) * pattern.spacing + 2 * pattern.reach - (north - south)) / (count + 1)
    ys = np.linspace(south + pattern.reach - slack, north - pattern.reach + slack, count)
    ys = block.lanes(south, north, pattern) if block else ys
    borders = np.concatenate(([south], (ys[1:] + ys[:-1]) / 2, [north]))
    lows, highs = ys + width * (borders[:-1] - ys), ys + width * (borders[1:] - ys)
    lows[0], highs[-1] = south, north
    bands = shapely.intersection(ground, shapely.box([west], lows, [east], highs))
    needed = [
        _span(points_of(part), y, pattern) for y, band in zip(ys, bands, strict=True) for part in polygons_of(band)
    ]
    open_parts = shapely.get_parts(shapely.line_merge(shapely.union_all(shapely.linestrings(needed)) & free))
    return [points_of(part)[[0, -1]] * np.exp(1j * direction) for part in open_parts if part.length > 1e-6]


def patches(left: Sequence[Geometry], edge: Geometry, pattern: Pattern) -> list[Line]:
    """The stretches of that edge which are nearest to the ground that is left."""
    near = []
    for piece in left:
        furthest = shapely.distance(shapely.points(shapely.get_coordinates(piece)), edge).max()
        near.append(piece.buffer(min(furthest, pattern.reach) + pattern.reach / 100, quad_segs=4))
    stretches = shapely.get_parts(shapely.line_merge(edge & shapely.union_all(near)))
    return [points_of(each) for each in shapely.remove_repeated_points(stretches) if each.length > 1e-6]


def _span(corners: Line, y: float, pattern: Pattern) -> list[tuple[float, float]]:
    """The shortest piece of the line at y from which all these corners are seen."""
    ahead = np.sqrt(np.maximum((_SURELY_SEEN * pattern.reach) ** 2 - (corners.imag - y) ** 2, 0.0))
    ahead = ahead * pattern.is_round - pattern.run_in
    start, end = (corners.real + ahead).min(), (corners.real - ahead).max()
    if end - start < (least := A_POINT / 2):
        start, end = (start + end - least) / 2, (start + end + least) / 2
    return [(start, y), (end, y)]
