"""Plans a closed tour over some ground. It does not depend on where robots start, so all seeds share it."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise, product
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry as Geometry

from teamsmith.stock.coverage.alleys import Block, by_block
from teamsmith.stock.coverage.field import TURNING_ROOM, Field, points_of, polygons_of, swept
from teamsmith.stock.coverage.lanes import directions, lanes, patches
from teamsmith.stock.coverage.ordering import Ordering
from teamsmith.stock.coverage.pattern import Pattern
from teamsmith.stock.coverage.route import SLIGHT_BEND, Route
from teamsmith.stock.coverage.ways import ways_in

_LANES_TO_TRY = 800  # over all directions
_MOST_DIRECTIONS = 12
_NEGLIGIBLE = 1e-8  # of the ground


class Plan(NamedTuple):
    tour: Route
    covered: float  # the share of the ground


@lru_cache(maxsize=64)
def plan(
    field: Field, ground: Geometry, pattern: Pattern, may_miss: float, effort: int = _MOST_DIRECTIONS
) -> Plan | None:
    """The quickest of a few directions, of those that miss no more than that share."""
    if field.blocks:
        own = list(by_block(ground, field.blocks, 2 * pattern.reach))
        return _plan(field, ground, pattern, may_miss, own, 1.0, math.inf)
    parts = polygons_of(ground)
    count = int(np.clip(_LANES_TO_TRY * math.pi * pattern.spacing // (ground.length or math.inf), 1, effort))
    choices = [directions(part, pattern, count) for part in parts]
    widths = (0.01, 0.4, 1.0) if may_miss and pattern.is_round and count > 1 else (1.0,)
    best, least = None, (math.inf, math.inf)
    for width, angles in product(widths, zip(*choices, strict=False)):
        to_beat = least[1] if least[0] <= round(may_miss, 3) else math.inf
        laid = [(part, angle, None) for part, angle in zip(parts, angles, strict=True)]
        if found := _plan(field, ground, pattern, may_miss, laid, width, to_beat):
            cost = round(max(1 - found.covered, may_miss), 3), _time(found.tour, pattern)
            best, least = (found, cost) if cost < least else (best, least)
    return best


def _time(tour: Route, pattern: Pattern) -> float:
    """At a speed of 1."""
    return round(
        float(tour.paces(1.0, pattern.drift) @ np.diff(tour.marks) + pattern.stop * sum(tour.bends > SLIGHT_BEND)), 3
    )


@lru_cache(maxsize=32)
def divided(ground: Geometry, pattern: Pattern, weights: Sequence[float]) -> list[Geometry]:
    """Into strips along the lanes, with areas in that proportion."""
    if ground.is_empty:
        return [ground] * len(weights)
    along = np.exp(1j * directions(max(polygons_of(ground), key=lambda part: part.area), pattern, 1)[0])
    turned = points_of(ground) / along
    west, south, east, north = (
        turned.real.min() - 1,
        turned.imag.min() - 1,
        turned.real.max() + 1,
        turned.imag.max() + 1,
    )

    def strip(low: float, high: float) -> Geometry:
        corners = np.array([west + 1j * low, east + 1j * low, east + 1j * high, west + 1j * high]) * along
        return ground & shapely.Polygon(np.column_stack((corners.real, corners.imag)))

    def border(area: float) -> float:
        low, high = south, north
        while high - low > pattern.spacing / 100:
            middle = (low + high) / 2
            low, high = (middle, high) if strip(south, middle).area < area else (low, middle)
        return float(high)

    inner = (border(ground.area * weight / sum(weights)) for weight in accumulate(weights[:-1]))
    return [strip(low, high) for low, high in pairwise([south, *inner, north])]


def _plan(
    field: Field,
    ground: Geometry,
    pattern: Pattern,
    may_miss: float,
    parts: Sequence[tuple[Geometry, float, Block | None]],
    width: float,
    to_beat: float,
) -> Plan | None:
    headland = TURNING_ROOM * pattern.turning_radius
    inner = _free_beyond(field, headland)
    passes = [lane for part, angle, block in parts for lane in lanes(part, inner, pattern, angle, width, block)]
    ways = ways_in(field, pattern.turning_radius)
    ordering = Ordering(passes, ways, pattern) if passes else None
    # A robot that swings out at corners keeps as far from walls as it can see.
    nearest = max(0.8 * pattern.reach - pattern.gap, 0.0) * bool(headland)
    offsets = [*np.arange(nearest, nearest + headland, pattern.spacing), nearest, 0.0, 0.0]  # a patch can undo a link
    for offset in [*offsets, None]:
        tour = ordering.tour() if ordering else None
        if tour and _time(tour, pattern) >= to_beat:
            return None
        left = ground - swept(tour.passes(), field, pattern) if tour else ground
        pieces = sorted(polygons_of(left), key=lambda piece: piece.area)
        spared = np.cumsum([piece.area for piece in pieces]).searchsorted(max(may_miss, _NEGLIGIBLE) * ground.area)
        if offset is None or spared == len(pieces):
            break
        room = _free_beyond(field, offset)
        if room.area and (more := patches(pieces[spared:], room.boundary, pattern)):
            if ordering:
                ordering.insert(more)
            else:
                ordering = Ordering(more, ways, pattern)
    return Plan(tour, 1 - left.area / ground.area) if tour else None


def _free_beyond(field: Field, distance: float) -> Geometry:
    return field.free - field.hard.buffer(distance, quad_segs=4) if distance else field.free
