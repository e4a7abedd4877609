"""The open ground of regions, as tiles of points that each stand for a small part of it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry as Geometry

from teamsmith.goals.moves import Tree, build_tree, tree_of_edges
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.track import Floats
from teamsmith.model.world import Area, Obstacle, Wall, World

_ROUNDING = 1e-7  # m; no ground is thinner
_SIDE = 8  # points along a tile
# The sampling error of a share is at most 0.5 / sqrt(points), and far less where a swath is several points wide.
_FEWEST, _MOST, _MOST_IF_ASKED = 1 << 16, 1 << 19, 1 << 21
_POINTS_ACROSS_A_SWATH = 16
_QUARTERS = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]) / 2

_Places: TypeAlias = NDArray[np.complex128]  # x + iy


class Ground(NamedTuple):
    area: float
    points: Floats  # [tile, point, x or y]
    weights: Floats  # [tile, point], in proportion to the ground that each stands for
    circles: Floats  # [tile, x or y or radius], which hold the points
    tiles: Tree  # whose rows are a tile's number and circle


def sampled(regions: Sequence[Shape], world: World, swath: float, cell: float | None, hint: Point) -> Ground | None:
    """Finely enough for that swath, and with points at most `cell` apart if they are not too many. None without ground.

    The points lie at random in the cells of a grid, so that no lanes can line up with them. The grid is fixed to the
    ground's centre and its furthest corner, so that it shifts and turns with the world. The hint chooses among equals.
    """
    ground = _open_ground(frozenset(regions), world.walls, (*world.obstacles, *world.keep_outs))
    if ground.area <= _ROUNDING * ground.length:
        return None
    wanted = min(max(_FEWEST, ground.area * (_POINTS_ACROSS_A_SWATH / max(swath, 1e-6)) ** 2), _MOST)
    wanted = max(wanted, min(ground.area / max(cell or math.inf, 1e-6) ** 2, _MOST_IF_ASKED))
    centre = complex(*ground.centroid.coords[0])
    corners = shapely.get_coordinates(ground) @ [1, 1j] - centre
    furthest = corners[abs(corners) > 0.9999 * abs(corners).max()]
    # The odd angle keeps a hint on an axis of symmetry from tying again.
    axis = furthest[(furthest * np.conj((complex(*hint) - centre) * np.exp(0.3j))).real.argmax()]
    return _tiled(ground, centre, complex(axis), 1 << math.ceil(math.log2(wanted) - 1e-6))


@lru_cache(maxsize=8)
def hiding_edges(walls: tuple[Wall, ...], obstacles: tuple[Obstacle, ...]) -> Tree:
    """The faces of solids. Each row has two ends and a top."""
    lines: list[tuple[Sequence[Sequence[float]], float | None]] = []
    for wall in walls:
        faces = [ring.coords[:] for ring in shapely.get_rings(shapely.get_parts(_body(wall)))]
        lines += [(line, wall.height) for line in faces or [wall.outline.corners]]
    lines += [((*each.shape.corners, each.shape.corners[0]), each.height) for each in obstacles]
    edges = [(*start, *end, height or math.inf) for line, height in lines for start, end in pairwise(line)]
    return tree_of_edges(np.array(edges, float).reshape(-1, 5))


def _body(wall: Wall) -> Geometry:
    if not wall.thickness:
        return shapely.Polygon()
    return shapely.LineString(wall.outline.corners).buffer(wall.thickness / 2, quad_segs=8)


def _filled(shape: Shape) -> Geometry:
    if len(shape.corners) < 3:
        return shapely.Polygon()
    return shapely.make_valid(shapely.Polygon(shape.corners), method="structure", keep_collapsed=False)


def _region(shape: Shape) -> Geometry:
    """A circle's polygon sticks out of it, where a sweep of the whole circle would leave ground uncovered."""
    radius = shape.circle_radius
    return shapely.Point(shape.centre).buffer(radius, quad_segs=32) if radius else _filled(shape)


@lru_cache(maxsize=8)
def _open_ground(regions: frozenset[Shape], walls: tuple[Wall, ...], obstacles: tuple[Area, ...]) -> Geometry:
    ground = shapely.union_all([_region(shape) for shape in sorted(regions, key=lambda shape: shape.corners)])
    solids = [*map(_body, walls), *(_filled(obstacle.shape) for obstacle in obstacles)]
    maps = defaultdict(list)
    for wall in (wall for wall in walls if wall.map):
        maps[wall.map].append(_filled(wall.outline))
    if maps:
        # Maps may lie side by side. Where they overlap, what one of them encloses as solid is solid.
        free = [_in_an_odd_number(outlines) for outlines in maps.values()]
        ground = shapely.intersection(ground, shapely.union_all(free))
        if len(maps) > 1:
            solids += [shapely.union_all(outlines) - own for outlines, own in zip(maps.values(), free, strict=True)]
    shapely.prepare(ground)
    ground = shapely.difference(ground, shapely.union_all(np.array(solids)[shapely.intersects(ground, solids)]))
    # Solids that touch the region leave lines and points behind.
    return shapely.MultiPolygon([part for part in shapely.get_parts(ground) if part.area])


def _in_an_odd_number(areas: Sequence[Geometry]) -> Geometry:
    if len(areas) == 1:
        return areas[0]
    half = len(areas) // 2
    return shapely.symmetric_difference(_in_an_odd_number(areas[:half]), _in_an_odd_number(areas[half:]))


@lru_cache(maxsize=4)
def _tiled(ground: Geometry, centre: complex, axis: complex, count: int) -> Ground:
    spacing = math.sqrt(ground.area / count)
    is_thin = ground.length * spacing > ground.area / 2  # most of a grid's points would miss it
    points, weights = _along_triangles(ground, spacing) if is_thin else _on_a_grid(ground, centre, axis, spacing)
    middles = points.mean(axis=1)
    circles = np.column_stack((middles.real, middles.imag, abs(points - middles[:, None]).max(axis=1)))
    low, high = circles[:, :2] - circles[:, 2:], circles[:, :2] + circles[:, 2:]
    tiles = build_tree(np.column_stack((np.arange(len(circles)), circles)), low, high)
    return Ground(ground.area, points.view(float).reshape(len(points), -1, 2), weights, circles, tiles)


def _on_a_grid(ground: Geometry, centre: complex, axis: complex, spacing: float) -> tuple[_Places, Floats]:
    """Halves a square again and again, and keeps the quarters that may touch the ground."""
    outline = ground.boundary
    shapely.prepare([ground, outline])
    halvings = max(0, math.ceil(math.log2(2.1 * abs(axis) / (_SIDE * spacing))))
    side = axis / abs(axis) * _SIDE * spacing * 2**halvings
    whole, partial = np.zeros(0, complex), np.array([centre])
    for _ in range(halvings):
        side /= 2
        whole, partial = ((tiles[:, None] + side * _QUARTERS).ravel() for tiles in (whole, partial))
        # More than half a diagonal, so that rounding does not decide on a corner that lies on the outline.
        is_cut = shapely.dwithin(outline, shapely.points(partial.real, partial.imag), 0.7137 * abs(side))
        is_inside = shapely.contains_xy(ground, partial.real, partial.imag)
        whole, partial = np.append(whole, partial[is_inside & ~is_cut]), partial[is_cut]
    centres, (rows, columns) = np.append(whole, partial), np.divmod(np.arange(_SIDE**2), _SIDE)
    points = _draws(len(centres))
    points += columns + 1j * rows - _SIDE / 2 * (1 + 1j)
    points *= side / _SIDE
    points += centres[:, None]
    weights = np.ones(points.shape)
    weights[len(whole) :] = shapely.contains_xy(ground, points[len(whole) :].real, points[len(whole) :].imag)
    return points, weights


def _along_triangles(ground: Geometry, spacing: float) -> tuple[_Places, Floats]:
    """Cuts it into triangles, and each of those into bands from its sharpest corner onwards."""
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(ground))
    corners = (shapely.get_coordinates(triangles) @ [1, 1j]).reshape(-1, 4)[:, :3]
    shortest = abs(corners - np.roll(corners, -1, axis=1)).argmin(axis=1)
    tips, lefts, rights = (corners[np.arange(len(corners)), (shortest + each) % 3, None] for each in (2, 0, 1))
    areas = shapely.area(triangles) / (_SIDE * spacing) ** 2
    bands = np.ceil(areas).astype(np.intp)
    owners = np.arange(len(bands)).repeat(bands)
    draws, earlier = _draws(len(owners)), np.arange(len(owners)) - (bands.cumsum() - bands)[owners]
    along = (earlier[:, None] + (np.arange(_SIDE**2) + draws.real) / _SIDE**2) / bands[owners, None]
    across = (np.arange(_SIDE**2) % _SIDE + draws.imag) / _SIDE
    points = tips[owners] + along * ((lefts - tips)[owners] + across * (rights - lefts)[owners])
    return points, 2 * along * (areas[owners] / bands[owners])[:, None]


def _draws(tiles: int) -> _Places:
    """In the unit square, and the same in every run: they are a rule of integration, and no part of its chance."""
    return np.random.default_rng(0).random((tiles, 2 * _SIDE**2)).view(complex)
