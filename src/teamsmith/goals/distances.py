"""When robots are near walls or outside regions, exactly, from their paths. Imported late: `check` needs no NumPy.

A spell is a row of a robot's number, another's or the same again, and when it begins and ends. Spells may overlap.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from teamsmith.goals.moves import (
    EAST,
    NO_LEAF,
    NOTHING,
    WHOLE,
    Part,
    Tree,
    between,
    entry_point,
    from_origin,
    next_near,
    tree_of_edges,
    while_in_ball,
    while_positive,
)
from teamsmith.model.geometry import Shape
from teamsmith.model.track import TIME, Floats, Numbers, Paths, X, Y, Z
from teamsmith.model.world import Barrier
from teamsmith.support.compiling import compiled_apart

Flags: TypeAlias = NDArray[np.bool_]  # by knot, whether the move that ends there counts

NO_SPELLS = cast(int, np.intp(0))  # typed like NO_LEAF
_ON_THE_EDGE = 1e-6  # m


def standing(points: Floats) -> Paths:
    """The paths of robots at these points, for one instant."""
    return Paths(0.0, 0.0, np.column_stack((np.zeros(len(points)), points)), np.arange(len(points) + 1))


def everywhere(paths: Paths) -> tuple[Paths, Flags]:
    return paths, np.ones(len(paths.knots), bool)


def place_at(path: Floats, time: float) -> list[float]:
    later = min(int(path[:, TIME].searchsorted(time)), len(path) - 1)
    knots = path[max(0, later - 1) : later + 1]
    return [float(np.interp(time, knots[:, TIME], knots[:, axis])) for axis in (X, Y)]


def spells_at_most(paths: Paths, values: Floats, level: float) -> Floats:
    """While a value, which is given for each knot, is at or below the level."""
    return gathered(_fill_at_most, paths.knots, paths.firsts, np.ascontiguousarray(values), float(level))[0]


def gathered(fill: Callable[..., tuple[int, float]], *arguments: Any) -> tuple[Floats, float]:
    """The spells that a compiled function adds to its first argument, and the distance that it gives."""
    count, distance = fill(spells := np.empty((64, 4)), *arguments)
    if count > len(spells):
        count, distance = fill(spells := np.empty((count, 4)), *arguments)
    return spells[:count], distance


@compiled_apart
def add_spell(spells: Floats, count: int, robot: int, other: int, begin: float, end: float) -> int:
    """Gives the new count, which goes on growing when there is no room left."""
    last = count - 1
    is_same = 0 <= last < len(spells) and spells[last, 0] == robot and spells[last, 1] == other
    if is_same and spells[last, 2] <= begin <= spells[last, 3]:
        spells[last, 3] = max(spells[last, 3], end)
        return count
    if count < len(spells):
        spells[count, 0], spells[count, 1], spells[count, 2], spells[count, 3] = robot, other, begin, end
    return count + 1


class Walls:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def spells(self, paths: Paths, counts: Flags, radii: Floats, least: float, closest: float) -> tuple[Floats, float]:
        """While a robot's edge is within `least` of a wall, and the smallest gap if that is below `closest`."""
        return gathered(_fill_near, paths.knots, paths.firsts, counts, radii, *self._tree, least, closest)

    def gap(self, points: Floats, radii: Floats) -> float:
        return self.spells(*everywhere(standing(points)), radii, 0.0, math.inf)[1]


@lru_cache(maxsize=8)
def walls_of(barriers: tuple[Barrier, ...]) -> Walls:
    edges = np.array([(*barrier.start, *barrier.end, barrier.half_width) for barrier in barriers], float).reshape(-1, 5)
    return Walls(tree_of_edges(edges, edges[:, 4]))


class Regions:
    """All that is in or on any of the shapes."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        edges = []
        for shape in shapes:
            origin = shape.corners[0]
            is_anticlockwise = sum((a.x - b.x) * (a.y + b.y - 2 * origin.y) for a, b in shape.edges()) > 0
            edges += [(*a, *b, 0.0) if is_anticlockwise else (*b, *a, 0.0) for a, b in shape.edges()]
        self._tree = tree_of_edges(np.array(edges, float).reshape(-1, 5))

    def gap_to_edges(self, points: Floats) -> float:
        return Walls(self._tree).gap(points, np.zeros(len(points)))

    def spells_outside(self, paths: Paths) -> Floats:
        spells = self._outside(paths)
        spells[:, 2:] = _along(paths.knots, spells[:, 2:])[..., TIME]
        return spells

    def cut(self, paths: Paths) -> tuple[Paths, Flags]:
        """The times and places of the paths, with a knot on each crossing, and the moves that are inside."""
        outside = self._outside(paths)[:, 2:]
        numbers = np.union1d(np.arange(len(paths.knots)), outside)
        firsts = numbers.searchsorted(paths.firsts)
        middles = (numbers + np.roll(numbers, 1)) / 2
        middles[firsts[:-1]] = numbers[firsts[:-1]]
        is_inside = outside[:, 0].searchsorted(middles, "right") == outside[:, 1].searchsorted(middles)
        return Paths(paths.start, paths.end, _along(paths.knots, numbers), firsts), is_inside

    def _outside(self, paths: Paths) -> Floats:
        """Spells in order, which have the numbers of knots, with fractions, in place of times."""
        return gathered(_fill_outside, paths.knots, paths.firsts, *self._tree)[0]


@lru_cache(maxsize=32)
def regions_of(shapes: tuple[Shape, ...]) -> Regions:
    return Regions(shapes)


def _along(knots: Floats, numbers: Floats) -> Floats:
    before, after = (knots[whole.astype(np.intp), : Z + 1] for whole in (np.floor(numbers), np.ceil(numbers)))
    found: Floats = before + (numbers % 1)[..., None] * (after - before)
    return found


@entry_point
def _fill_at_most(spells: Floats, knots: Floats, firsts: Numbers, values: Floats, level: float) -> tuple[int, float]:
    count = NO_SPELLS
    for robot in range(len(firsts) - 1):
        for knot in range(firsts[robot], firsts[robot + 1]):
            before = max(knot - 1, firsts[robot])
            begin, end = while_positive(WHOLE, level - values[before], level - values[knot])
            if begin <= end:
                since, until = knots[before, TIME], knots[knot, TIME]
                count = add_spell(spells, count, robot, robot, between(since, until, begin), between(since, until, end))
    return count, 0.0


@compiled_apart
def _pass_edge(edge: Floats, x: float, y: float, way_x: float, way_y: float, reach: float) -> tuple[Part, float]:
    """The part of a move that is within reach of an edge, and its least distance."""
    x, y, edge_x, edge_y = x - edge[0], y - edge[1], edge[2] - edge[0], edge[3] - edge[1]
    length = math.sqrt(edge_x * edge_x + edge_y * edge_y)
    cos, sin = (edge_x / length, edge_y / length) if length > 0.0 else (1.0, 0.0)
    # From here on, the edge runs from the origin along the first axis.
    x, y, way_x, way_y = x * cos + y * sin, y * cos - x * sin, way_x * cos + way_y * sin, way_y * cos - way_x * sin
    part, distance = NOTHING, math.inf
    beside = while_positive(while_positive(WHOLE, x, x + way_x), length - x, length - x - way_x)
    if beside[0] <= beside[1]:
        first, last = y + beside[0] * way_y, y + beside[1] * way_y
        distance = min(abs(first), abs(last)) if first * last > 0.0 else 0.0
        part = while_positive(while_positive(beside, reach - y, reach - y - way_y), reach + y, reach + y + way_y)
    for from_end in (x, x - length):
        distance = min(distance, from_origin(from_end, y, 0.0, way_x, way_y, 0.0))
        begin, end = while_in_ball(from_end, y, 0.0, way_x, way_y, 0.0, reach)
        if begin <= end:
            part = (min(begin, part[0]), max(end, part[1])) if part[0] <= part[1] else (begin, end)
    return part, distance


@entry_point
def _fill_near(
    spells: Floats,
    knots: Floats,
    firsts: Numbers,
    counts: Flags,
    radii: Floats,
    boxes: Floats,
    edges: Floats,
    least: float,
    closest: float,
) -> tuple[int, float]:
    count = NO_SPELLS
    for robot in range(len(firsts) - 1):
        for knot in range(firsts[robot], firsts[robot + 1]):
            before, leaf = max(knot - 1, firsts[robot]), NO_LEAF
            x, y, since, until = knots[before, X], knots[before, Y], knots[before, TIME], knots[knot, TIME]
            way_x, way_y = knots[knot, X] - x, knots[knot, Y] - y
            while counts[knot]:
                leaf = next_near(boxes, leaf, x, y, way_x, way_y, radii[robot] + max(least, closest))
                if leaf < 0:
                    break
                touching = radii[robot] + edges[leaf, 4]
                (begin, end), distance = _pass_edge(edges[leaf], x, y, way_x, way_y, touching + least)
                closest = min(closest, max(0.0, distance - touching))
                if begin <= end:
                    begin, end = between(since, until, begin), between(since, until, end)
                    count = add_spell(spells, count, robot, robot, begin, end)
    return count, closest


@compiled_apart
def _is_enclosed(boxes: Floats, edges: Floats, x: float, y: float) -> bool:
    windings, leaf = 0, NO_LEAF
    while True:
        leaf = next_near(boxes, leaf, x, y, max(0.0, boxes[1, EAST] - x), 0.0, _ON_THE_EDGE)
        if leaf < 0:
            break
        from_x, from_y, to_x, to_y = edges[leaf, 0], edges[leaf, 1], edges[leaf, 2], edges[leaf, 3]
        if (from_y > y) != (to_y > y) and x < from_x + (y - from_y) * (to_x - from_x) / (to_y - from_y):
            windings += 1 if to_y > y else -1
    return windings != 0


@entry_point
def _fill_outside(spells: Floats, knots: Floats, firsts: Numbers, boxes: Floats, edges: Floats) -> tuple[int, float]:
    count = NO_SPELLS
    for robot in range(len(firsts) - 1):
        is_known = is_inside = False
        west, south, east, north = math.inf, math.inf, -math.inf, -math.inf
        for knot in range(firsts[robot], firsts[robot + 1]):
            x, y = knots[knot, X], knots[knot, Y]
            west, south, east, north = min(west, x), min(south, y), max(east, x), max(north, y)
        extent = max(east - west, north - south) / 2 + _ON_THE_EDGE
        is_clear = next_near(boxes, NO_LEAF, (west + east) / 2, (south + north) / 2, 0.0, 0.0, extent) < 0
        for knot in range(firsts[robot], firsts[robot + 1]):
            if is_clear and is_inside:
                break
            before, share = max(knot - 1, firsts[robot]), 0.0
            x, y = knots[before, X], knots[before, Y]
            way_x, way_y = knots[knot, X] - x, knots[knot, Y] - y
            while share < 1.0:
                cut, is_on_edge, leaf = 1.0, False, NO_LEAF
                while True:
                    leaf = next_near(boxes, leaf, x, y, way_x, way_y, _ON_THE_EDGE)
                    if leaf < 0:
                        break
                    begin, end = _pass_edge(edges[leaf], x, y, way_x, way_y, _ON_THE_EDGE)[0]
                    if begin <= end and share < end:
                        cut = min(cut, begin if share < begin else end)
                        is_on_edge, is_known = is_on_edge or begin <= share, False
                if not is_known:
                    middle = (share + cut) / 2
                    is_inside = is_on_edge or _is_enclosed(boxes, edges, x + middle * way_x, y + middle * way_y)
                    is_known = cut == 1.0 and not is_on_edge
                if not is_inside:
                    begin, end = before + share * (knot - before), before + cut * (knot - before)
                    count = add_spell(spells, count, robot, robot, begin, end)
                share = cut
    return count, 0.0
