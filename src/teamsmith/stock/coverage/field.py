"""The ground that is to be covered, and where a robot may go for that."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Polygon
from shapely.geometry.base import BaseGeometry as Geometry

from teamsmith.algorithm import Point, Shape, Wall
from teamsmith.stock.coverage.alleys import Block, blocks_of
from teamsmith.stock.coverage.pattern import Pattern
from teamsmith.stock.coverage.route import Line

TURNING_ROOM = 2.8  # turning radii. The widest turn goes 1 + √3 of them past the end of a lane
_HAIR = 1e-5  # m; half the width of a wall without a thickness


class Field(NamedTuple):
    ground: Geometry
    free: Geometry  # for a robot's centre
    solid: Geometry  # too near to walls or fences
    walls: Geometry  # that hide ground, which rows are not taken to do
    hard: Geometry  # the solid without the rows
    blocks: tuple[Block, ...]  # of rows, the largest last


def field_of(
    regions: tuple[Shape, ...],
    walls: tuple[Wall, ...],
    fences: tuple[tuple[Shape, ...], ...],
    pattern: Pattern,
    can_reach: Callable[[Point], bool],
) -> Field:
    """Outlines cut it into parts, and the robot knows which of those it can get to."""
    is_tight = not (pattern.turning_radius or pattern.run_in)
    inset = pattern.reach / 100 * pattern.is_round  # a boom has to go right to the edge
    margin = -inset if is_tight else pattern.reach + pattern.run_in
    whole = _cut_up(
        regions, walls, fences, pattern.gap, margin, 2 * pattern.gap + TURNING_ROOM * pattern.turning_radius
    )
    free = tuple(part for part in polygons_of(whole.free) if can_reach(Point(*part.point_on_surface().coords[0])))
    return _joined(whole, free, pattern.gap + max(-margin, 0.0))


def polygons_of(geometry: Geometry) -> list[Polygon]:
    return [part for part in shapely.get_parts(geometry) if part.area]


def points_of(geometry: Geometry) -> Line:
    return np.asarray(shapely.get_coordinates(geometry) @ np.array([1, 1j]))


def drawn(line: Line | Sequence[complex]) -> Geometry:
    return shapely.LineString(np.asarray(line, complex).copy().view(float).reshape(-1, 2))


def swept(lines: Iterable[Line], field: Field, pattern: Pattern) -> Geometry:
    """What is seen from them, less what walls cut off. It is a little wider, or rounding would leave slivers."""
    cap: Literal["round", "flat"] = "round" if pattern.is_round else "flat"

    def seen_from(paths: Iterable[Line]) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
        legs = np.array([drawn(leg) for path in paths for leg in pairwise(path)], object)
        return legs, shapely.buffer(legs, pattern.reach * (1 + 1e-6), cap_style=cap)

    legs, seen = seen_from(lines)
    is_cut = shapely.intersects(field.walls, seen)
    # In short steps, so that a wall cuts right through what is seen from each.
    steps, near = seen_from(map(points_of, shapely.segmentize(legs[is_cut], 2 * pattern.reach)))
    parts, owners = shapely.get_parts(shapely.difference(near, field.walls), return_index=True)
    return shapely.union_all([*seen[~is_cut], *parts[shapely.intersects(parts, steps[owners])]])


def _filled(shapes: Iterable[Shape]) -> Geometry:
    polygons = [shapely.Polygon(shape.corners) for shape in shapes if len(shape.corners) > 2]
    return shapely.union_all(shapely.make_valid(polygons, method="structure", keep_collapsed=False))


@lru_cache(maxsize=32)
def _cut_up(
    regions: tuple[Shape, ...],
    walls: tuple[Wall, ...],
    fences: tuple[tuple[Shape, ...], ...],
    gap: float,
    margin: float,
    headland: float,
) -> Field:
    """For a robot that could get anywhere."""
    region, limits = _filled(regions), [_filled(fence) for fence in fences]
    lines: list[tuple[Geometry, float]] = [
        (shapely.LineString(wall.outline.corners), wall.thickness / 2) for wall in walls if not wall.rows
    ]
    shapely.prepare(bodies := shapely.union_all([line.buffer(half + _HAIR, quad_segs=2) for line, half in lines]))
    lines += [(limit.boundary, 0.0) for limit in limits if limit.area]
    solid = shapely.union_all([line.buffer(half + gap, quad_segs=2, join_style="mitre") for line, half in lines])
    room, hard, blocks = region.buffer(margin, join_style="mitre"), solid, blocks_of(walls, region)
    if rows := [(shapely.LineString(wall.outline.corners), wall.thickness / 2) for wall in walls if wall.rows]:
        solid = shapely.union_all([hard, *(row.buffer(half + gap, cap_style="square") for row, half in rows)])
        ends = (block.outline.buffer(block.thickness / 2 + headland, join_style="mitre") for block in blocks)
        room = shapely.union_all([room, *ends])  # type: ignore[assignment]
    return Field(region, shapely.intersection_all([room, *limits]) - solid, solid, bodies, hard, blocks)


@lru_cache(maxsize=32)
def _joined(whole: Field, parts: tuple[Polygon, ...], beyond: float) -> Field:
    free = shapely.MultiPolygon(parts)
    ground = (whole.ground & free.buffer(beyond, join_style="mitre")) - whole.walls
    return whole._replace(ground=shapely.MultiPolygon(polygons_of(ground)), free=free)
