"""Plots of one run: where the robots went, and anything that was followed over time."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from teamsmith.model.geometry import Point
from teamsmith.model.trace import RunTrace, Series
from teamsmith.model.track import Floats
from teamsmith.model.world import Area
from teamsmith.report.plotting import INK, Figure, Trace, colour, figure, scatter, text, titled
from teamsmith.report.scene import bounds_of, courses_shown, kinds_of, outlines_of
from teamsmith.report.time_use import time_use
from teamsmith.support.errors import InputError, suggest

_MAPS = ("paths", "tilted")
_TURN, _TILT = math.radians(30), math.radians(30)
_MOST_NAMED = 12


def series_in(trace: RunTrace) -> dict[str, Series]:
    energies = np.where(np.isfinite(trace.energies), trace.energies, np.nan)
    own = {"altitude": Series(trace.times, trace.points[..., 2], "m"), "energy": Series(trace.times, energies, "J")}
    return own | dict(trace.series)


def plot_trace(trace: RunTrace, what: str) -> Figure:
    followed = series_in(trace)
    if what in followed:
        return _over_time(trace, what, followed[what])
    if what == "time_use":
        return time_use([robot.name for robot in trace.scenario.robots], trace.time_use)
    if what not in _MAPS:
        raise InputError(f"there is no '{what}' to plot. {suggest(what, [*_MAPS, 'time_use', *followed])}")
    square = {"yaxis": {"scaleanchor": "x"}, "height": 520}
    if what == "paths":
        return figure(_map(trace, lambda points: points[..., :2]), "x (m)", "y (m)", **square)
    hidden = {"visible": False}
    return figure(_map(trace, _tilted), "", "", xaxis=hidden, yaxis=hidden | {"scaleanchor": "x"}, height=520)


def _over_time(trace: RunTrace, name: str, series: Series) -> Figure:
    times, kinds = series.times, kinds_of(trace)
    if series.values.ndim == 1:
        layers = [_line(name, times, series.values, colour(0))]
    else:
        robots = zip(trace.scenario.robots, series.values.T, kinds, strict=True)
        layers = [_line(robot.name, times, values, colour(kind)) for robot, values, kind in robots]
    return figure(layers, "time (s)", titled(name, series.unit), showlegend=1 < len(layers) <= _MOST_NAMED)


def _line(name: str, x: Iterable[float], y: Iterable[float], stroke: str, width: float = 1.6, **more: object) -> Trace:
    return scatter("lines", text(name), x, y, line={"color": stroke, "width": width}, **more)


def _tilted(points: Floats) -> Floats:
    """A flat picture, because plotly saves its own 3-D ones as pixels."""
    x, y, z = np.moveaxis(points, -1, 0)
    across, away = x * math.cos(_TURN) - y * math.sin(_TURN), x * math.sin(_TURN) + y * math.cos(_TURN)
    return np.stack((across, away * math.sin(_TILT) + z * math.cos(_TILT)), axis=-1)


def _map(trace: RunTrace, project: Callable[[Floats], Floats]) -> list[Trace]:
    world, ends = trace.scenario.world, trace.points[-1]

    def strokes(name: str, lines: Iterable[Iterable[Iterable[float]]], stroke: str, width: float) -> list[Trace]:
        points = [[*point, 0.0][:3] for line in lines for point in (*line, (math.nan,) * 3)]
        x, y = project(np.array(points).reshape(-1, 3)).T
        return [_line(name, x, y, stroke, width, hoverinfo="skip", showlegend=False)] if points else []

    def marks(name: str, names: list[str], points: Floats, marker: Trace) -> list[Trace]:
        x, y = project(points).T
        hover = {"hovertext": list(map(text, names)), "hoverinfo": "text"}
        return [scatter("markers", name, x, y, marker=marker, **hover)] if names else []

    def outlines(areas: Iterable[Area]) -> list[list[Point]]:
        return [line for area in areas for line in outlines_of(area.shape)]

    west, south, east, north, _ = bounds_of(trace)
    seen = [r for r in world.regions if all(west <= x <= east and south <= y <= north for x, y in r.shape.corners)]
    layers = strokes("regions", outlines(seen), "#b9c2cf", 1)
    layers += strokes("zones", outlines(world.zones), "#b9c2cf", 1)
    layers += strokes("keep-out zones", outlines(world.keep_outs), "#b3261e", 1.5)
    layers += strokes("objects' courses", (course.corners for course in courses_shown(trace).values()), "#9aa5b4", 1)
    layers += strokes("lanes", (lane.outline.corners for lane in world.lanes), "#dfe4ea", 5)
    layers += strokes("walls", [*(wall.outline.corners for wall in world.walls), *outlines(world.obstacles)], INK, 2)
    layers += strokes("doors", (door.outline.corners for door in world.doors), "#b26a00", 2)
    layers += strokes("links", (ends[list(link)] for link in trace.fixed_links), "#9aa5b4", 1)
    kinds = kinds_of(trace)
    for number, robot in enumerate(trace.scenario.robots):
        path = trace.points[:, number]
        levels = np.array([id(world.level_at(Point(x, y))) for x, y, _ in path] if world.lifts else [])
        x, y = project(np.insert(path, np.flatnonzero(np.diff(levels)) + 1, math.nan, axis=0)).T  # a lift draws no line
        layers.append(_line(robot.name, x, y, colour(kinds[number]), showlegend=len(kinds) <= _MOST_NAMED))
    for name, places, symbol in (("sites", world.sites, "square"), ("objects", world.objects, "diamond")):
        points = np.array([(*place.position, 0.0) for place in places]).reshape(-1, 3)
        layers += marks(name, [place.name for place in places], points, {"symbol": f"{symbol}-open", "color": INK})
    names = [robot.name for robot in trace.scenario.robots]
    return layers + marks("at the end", names, ends, {"color": list(map(colour, kinds)), "size": 9})
