"""Turns a polygon on Earth into shapes in the mission's plane. A hole hangs on the outline by a doubled edge."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import shapely

from teamsmith.dsl.readers.geography.features import Ring
from teamsmith.model import limits
from teamsmith.model.geography import LatLon, to_earth, to_plane
from teamsmith.model.geometry import Point, Shape

_SLIVER = 1e-4  # m; what touches on Earth may overlap by so much in the plane


def shapes_of(rings: Sequence[Ring], origin: LatLon) -> list[Shape]:
    """Several if it is pinched to a point. A ValueError says what is wrong with it."""
    if any(len(set(ring)) < 3 for ring in rings):
        raise ValueError("has an outline with fewer than three corners")
    outline, *holes = (to_plane(origin, np.array(ring)) for ring in rings)
    _limit(len(holes))
    polygon = shapely.Polygon(outline, holes)
    mended = polygon if polygon.is_valid else shapely.make_valid(polygon, method="structure", keep_collapsed=False)
    if abs(polygon.area - mended.area) > _SLIVER * polygon.length:
        reason, *place = re.split(r"\[| (?=[-\d])", shapely.is_valid_reason(polygon).rstrip("]"))
        longitude, latitude = to_earth(origin, np.array([place[:2]], float))[0]
        trouble = "crosses itself" if "intersection" in reason else "has a hole outside its ground"
        raise ValueError(f"{trouble} at latitude {latitude:.6f}, longitude {longitude:.6f}")
    parts = [part for part in shapely.get_parts(shapely.orient_polygons(mended)) if part.area > _SLIVER * part.length]
    if not parts:
        raise ValueError("has no area")
    return [as_one_shape([part]) for part in parts]


def as_one_shape(polygons: Sequence[shapely.Polygon]) -> Shape:
    """They are oriented, and further ones hang on the first as its holes do."""
    return Shape(corners=_one_outline(shapely.get_rings(polygons)))


def _limit(holes: int) -> None:
    if holes > limits.HOLES:
        raise ValueError(f"has a polygon with more than {limits.HOLES:,} holes")


def _one_outline(rings: Any) -> tuple[Point, ...]:
    _limit(len(rings) - 1)
    detours: list[list[list[Point]]] = [[] for _ in rings]
    for hole, host, (start, end) in reversed(_bridges(rings)):
        detours[host].append([start, *_round_trip(rings[hole], end, detours[hole]), start])
        detours[hole] = []
    trip = _round_trip(rings[0], Point(*rings[0].coords[0]), detours[0])
    return tuple(corner for corner, _ in groupby(trip))[:-1]


def _bridges(rings: Any) -> list[tuple[int, int, list[Point]]]:
    """Each hole, the ring that it hangs on, and the line from that. The nearest goes first, so no line crosses."""
    boxes, bridges, newest = shapely.bounds(rings), [], 0
    gaps, hosts, lines = np.full(len(rings), np.inf), np.zeros(len(rings), int), np.empty(len(rings), object)
    waiting = np.arange(1, len(rings))
    while len(waiting):
        apart = np.maximum(boxes[waiting, :2] - boxes[newest, 2:], boxes[newest, :2] - boxes[waiting, 2:]).clip(0)
        near = waiting[np.hypot(*apart.T) < gaps[waiting]]
        shapely.prepare(rings[newest])
        found = shapely.shortest_line(rings[newest], rings[near])
        is_shorter = shapely.length(found) < gaps[near]
        near, found = near[is_shorter], found[is_shorter]
        gaps[near], hosts[near], lines[near] = shapely.length(found), newest, found
        newest = waiting[gaps[waiting].argmin()]
        waiting = waiting[waiting != newest]
        bridges.append((newest, hosts[newest], [Point(*end) for end in lines[newest].coords]))
    return bridges


def _round_trip(ring: Any, start: Point, detours: list[list[Point]]) -> list[Point]:
    """From a point on the ring back to it. Each detour leaves the ring, and comes back to where it left."""
    corners = shapely.get_coordinates(ring)
    stops = [*([Point(*corner)] for corner in corners[1:].tolist()), *detours]
    leaving = shapely.line_locate_point(ring, shapely.points([start, *(detour[0] for detour in detours)]))
    along = np.append(np.hypot(*np.diff(corners, axis=0).T).cumsum(), np.asarray(leaving)[1:])
    order = ((along - np.asarray(leaving)[0]) % ring.length).argsort(kind="stable")
    return [start, *(point for number in order for point in stops[number]), start]
