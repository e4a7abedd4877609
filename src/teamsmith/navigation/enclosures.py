"""Which places walls cut off from each other. It needs no compiled planner, so the checker can afford to ask."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from teamsmith.model.geometry import Point, Shape
from teamsmith.model.track import Floats, Numbers

_MOST_PIECES = 60_000
_NEAR = 1.5  # radii; a robot gets this near to a place in a corner


def are_inside(places: Sequence[Point], outlines: Sequence[Shape]) -> list[list[int]]:
    """For each place, the numbers of the outlines that it is inside."""
    found: list[list[int]] = [[] for _ in places]
    areas = np.array([shapely.Polygon(each.corners) for each in outlines], object)
    for outline, place in shapely.STRtree(_points(places)).query(areas, "contains").T.tolist():
        found[place].append(outline)
    return found


def clearance_test(
    pieces: Sequence[Sequence[float]], reach: float, obstacles: Sequence[Shape], maps: Sequence[Sequence[Shape]]
) -> Callable[[Point], bool]:
    """Whether a point is on the floor, and that far from the walls' pieces. Each map is its outlines."""
    table = np.reshape(pieces, (-1, 5))
    lines = np.asarray(shapely.linestrings(table[:, :4].reshape(-1, 2, 2)))
    walls, widest = shapely.STRtree(lines), reach + table[:, 4].max(initial=0.0)
    areas = [np.array([shapely.Polygon(each.corners) for each in group], object) for group in (obstacles, *maps)]
    shapely.prepare(np.concatenate(areas))

    def is_clear(spot: Point) -> bool:
        near = walls.query(shapely.box(spot.x - widest, spot.y - widest, spot.x + widest, spot.y + widest))
        if (_from_ends(np.array([(*spot, *spot)]), table[near]) < reach + table[near, 4]).any():
            return False
        in_obstacles, *in_maps = (shapely.contains_xy(each, *spot).sum() for each in areas)
        return not in_obstacles and all(count % 2 for count in in_maps)

    return is_clear


def can_reach(
    pieces: Sequence[Sequence[float]], radius: float, starts: Sequence[Point], places: Sequence[Point]
) -> tuple[list[bool], list[bool]]:
    """For each place, whether a disc gets there from any start, and for each start whether it gets to any place.

    A piece of wall is x and y of its two ends, and half its width. Where there are too many to tell, the answer is yes.
    """
    if not 0 < len(pieces) <= _MOST_PIECES:
        return [True for _ in places], [True for _ in starts]
    table = np.array(pieces)
    lines, halves = np.asarray(shapely.linestrings(table[:, :4].reshape(-1, 2, 2))), table[:, 4]
    # A gap that is too narrow to pass is closed with a line. The rooms are then the faces of all the lines.
    boxes = shapely.bounds(lines) + np.outer(2 * (radius + halves), (-1, -1, 1, 1))
    one, other = shapely.STRtree(lines).query(shapely.box(*boxes.T))
    is_first = (halves[one] > halves[other]) | ((halves[one] == halves[other]) & (one < other))
    one, other = one[is_first], other[is_first]
    gaps = np.minimum(_from_ends(table[one], table[other]), _from_ends(table[other], table[one]))
    is_shut = (gaps > 1e-9) & (gaps < 2 * radius + halves[one] + halves[other] - 1e-6)
    is_shut &= _are_narrowest(table, one, other, gaps) & _are_narrowest(table, other, one, gaps)
    plugs = np.asarray(shapely.shortest_line(lines[one[is_shut]], lines[other[is_shut]]))
    every = np.concatenate((table[:, :2], table[:, 2:4], starts, places))
    frame = shapely.box(*every.min(axis=0) - 9 * radius - 1, *every.max(axis=0) + 9 * radius + 1).exterior
    noded = shapely.union_all([*lines, *_lengthened(plugs), frame])
    rooms = shapely.get_parts(shapely.polygonize([noded]))
    room, start = shapely.STRtree(_points(starts)).query(rooms, "intersects")
    reached, near = np.flatnonzero(np.bincount(room)), _NEAR * (radius + halves.max())
    inside, place = shapely.STRtree(_points(places)).query(rooms[reached], "dwithin", near)
    gets_anywhere = start[np.bincount(reached[inside], minlength=len(rooms))[room] > 0]
    return _among(place, len(places)), _among(gets_anywhere, len(starts))


def _from_ends(pieces: Floats, others: Floats) -> Floats:
    """From the nearer end of each piece to the other. shapely takes ten times as long for so many."""
    ends, start = pieces[:, 0:4:2] + 1j * pieces[:, 1:4:2], others[:, :1] + 1j * others[:, 1:2]
    way = others[:, 2:3] + 1j * others[:, 3:4] - start
    along = ((ends - start) * way.conj()).real / np.maximum(abs(way) ** 2, 1e-18)
    return np.asarray(abs(ends - start - along.clip(0, 1) * way).min(axis=1))


def _are_narrowest(table: Floats, one: Numbers, other: Numbers, gaps: Floats) -> NDArray[np.bool_]:
    """A gap needs no line if the next piece of the same wall, or the one before, leaves a smaller one."""
    joins = np.append((table[:-1, 2:] == table[1:, [0, 1, 4]]).all(axis=1), False)  # each piece, to the next
    keys, every = np.concatenate((one * len(table) + other, other * len(table) + one)), np.tile(gaps, 2)
    order, found = keys.argsort(), np.ones(len(gaps), bool)
    for step, is_joined in ((1, joins[other]), (-1, joins[other - 1])):
        wanted = one * len(table) + other + step
        at = order[keys.searchsorted(wanted, sorter=order) % max(1, len(keys))]
        found &= ~(is_joined & (keys[at] == wanted) & (every[at] < gaps - 1e-9))
    return found


def _among(numbers: Numbers, count: int) -> list[bool]:
    return [bool(each) for each in np.bincount(numbers, minlength=count)]


def _points(places: Sequence[Point]) -> NDArray[np.object_]:
    return np.asarray(shapely.points(np.reshape(places, (-1, 2))))


def _lengthened(lines: NDArray[np.object_]) -> NDArray[np.object_]:
    """A little, so that rounding leaves no crack at their ends."""
    ends = shapely.get_coordinates(lines).reshape(-1, 2, 2)
    return np.asarray(shapely.linestrings(ends + 1e-4 * (ends - ends[:, ::-1])))
