"""The robots' routes in a run, as GeoJSON (RFC 7946)."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from teamsmith.codegen.routes import Route, corners
from teamsmith.codegen.target import Output, Travels
from teamsmith.model.geography import LatLon, to_earth, to_plane
from teamsmith.model.track import Floats
from teamsmith.support.errors import whole_in_json

_LEEWAY = 0.004  # m, once for dropping points and once for the Earth's curve. With rounding, that is under 1 cm
_MOST_HALVINGS = 16  # only a leg over a pole needs them all


def route_files(travels: Travels) -> Output:
    robots = travels.scenario.robots
    features = (
        _feature(robot.name, [Route.through(knots) for knots in pieces], travels)
        for robot, pieces in zip(robots, travels.knots, strict=True)
    )
    lines = ",\n".join(f"    {json.dumps(feature, ensure_ascii=False)}" for feature in features)
    return Output({"routes.geojson": f'{{\n  "type": "FeatureCollection",\n  "features": [\n{lines}\n  ]\n}}\n'})


def _feature(name: str, routes: Sequence[Route], travels: Travels) -> dict[str, Any]:
    lines = [line for route in routes for line in _cut_at_date_line(_in_degrees(route, travels.origin))]
    kind, coordinates = ("LineString", lines[0]) if len(lines) == 1 else ("MultiLineString", lines)
    properties = {
        "name": name,
        "robot": name,
        "length_m": round(sum(route.ground_distance for route in routes), 3),
        "max_height_m": round(max(float(route.points[:, 2].max()) for route in routes), 3),
        "last_arrival_s": round(float(routes[-1].arrivals[-1]), 3),
        "mission": travels.mission,
        "design": travels.run.design.id,
        "seed": whole_in_json(travels.run.seed),
    }
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


def _in_degrees(route: Route, origin: LatLon) -> Floats:
    """Longitudes go on past 180. GeoJSON's lines are straight in degrees, so a long leg needs points on its way."""
    ground = route.points[:, :2]
    points = ground[corners(ground, _LEEWAY)] if len(ground) > 1 else ground[[0, 0]]
    for _ in range(_MOST_HALVINGS):
        degrees = to_earth(origin, points)
        degrees[:, 0] = np.unwrap(degrees[:, 0], period=360)
        middles, drawn = (points[:-1] + points[1:]) / 2, to_plane(origin, (degrees[:-1] + degrees[1:]) / 2)
        bent = np.flatnonzero(np.linalg.norm(drawn - middles, axis=1) > _LEEWAY)
        if not bent.size:
            break
        points = np.insert(points, bent + 1, middles[bent], axis=0)
    return degrees.round(8)


def _cut_at_date_line(degrees: Floats) -> Iterator[list[list[float]]]:
    line: list[list[float]] = []
    offset = 0
    for start, end in pairwise(_with_crossings(degrees.tolist())):
        leg_offset = offset if line and start[0] == end[0] else 360 * round((start[0] + end[0]) / 720)
        if line and leg_offset != offset:
            yield line
            line = []
        offset = leg_offset
        line += [[round(east - offset, 8), round(north, 8)] for east, north in ((end,) if line else (start, end))]
    yield line


def _with_crossings(points: Sequence[list[float]]) -> Iterator[list[float]]:
    yield points[0]
    for start, end in pairwise(points):
        west, east = sorted((start[0], end[0]))
        if west < (date_line := 360 * math.floor((east - 180) / 360) + 180) < east:
            yield [float(date_line), start[1] + (end[1] - start[1]) * (date_line - start[0]) / (end[0] - start[0])]
        yield end
