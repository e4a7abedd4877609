"""Plots of one run: where the robots went, and anything that was followed over time."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from teamsmith.model.errors import InputError, suggest
from teamsmith.model.film import Film, Series
from teamsmith.model.track import Floats
from teamsmith.report.plotting import INK, Figure, Trace, colour, figure, numbers, text, titled
from teamsmith.report.scene import bounds_of, kinds_of

_MAPS = ("paths", "tilted")
_TURN, _TILT = math.radians(30), math.radians(30)
_MOST_NAMED = 12


def series_in(film: Film) -> dict[str, Series]:
    energies = np.where(np.isfinite(film.energies), film.energies, np.nan)
    own = {"altitude": Series(film.times, film.points[..., 2], "m"), "energy": Series(film.times, energies, "J")}
    return own | dict(film.series)


def plot_film(film: Film, what: str) -> Figure:
    followed = series_in(film)
    if what in followed:
        return _over_time(film, what, followed[what])
    if what not in _MAPS:
        raise InputError(f"there is no '{what}' to plot. {suggest(what, [*_MAPS, *followed])}")
    square = {"yaxis": {"scaleanchor": "x"}, "height": 520}
    if what == "paths":
        return figure(_map(film, lambda points: points[..., :2]), "x (m)", "y (m)", **square)
    hidden = {"visible": False}
    return figure(_map(film, _tilted), "", "", xaxis=hidden, yaxis=hidden | {"scaleanchor": "x"}, height=520)


def _over_time(film: Film, name: str, series: Series) -> Figure:
    times, kinds = numbers(series.times), kinds_of(film)
    if series.values.ndim == 1:
        traces = [_line(name, times, series.values, colour(0))]
    else:
        robots = zip(film.scenario.robots, series.values.T, kinds, strict=True)
        traces = [_line(robot.name, times, values, colour(kind)) for robot, values, kind in robots]
    return figure(traces, "time (s)", titled(name, series.unit), showlegend=1 < len(traces) <= _MOST_NAMED)


def _line(name: str, x: list[float | None], y: Iterable[float], stroke: str, width: float = 1.6) -> Trace:
    style = {"mode": "lines", "line": {"color": stroke, "width": width}}
    return {"type": "scatter", "name": text(name), "x": x, "y": numbers(y), **style}


def _tilted(points: Floats) -> Floats:
    """A flat picture, because plotly saves its own 3-D ones as pixels."""
    x, y, z = np.moveaxis(points, -1, 0)
    across, away = x * math.cos(_TURN) - y * math.sin(_TURN), x * math.sin(_TURN) + y * math.cos(_TURN)
    return np.stack((across, away * math.sin(_TILT) + z * math.cos(_TILT)), axis=-1)


def _map(film: Film, project: Callable[[Floats], Floats]) -> list[Trace]:
    world, ends = film.scenario.world, film.points[-1]

    def strokes(name: str, lines: Iterable[Iterable[Iterable[float]]], stroke: str, width: float) -> list[Trace]:
        points = [[*point, 0.0][:3] for line in lines for point in (*line, (math.nan,) * 3)]
        x, y = project(np.array(points).reshape(-1, 3)).T
        return [_line(name, numbers(x), y, stroke, width) | {"hoverinfo": "skip", "showlegend": False}] * bool(points)

    def marks(name: str, names: list[str], points: Floats, marker: Trace) -> list[Trace]:
        x, y = project(points).T
        places = {"x": numbers(x), "y": numbers(y), "hovertext": list(map(text, names)), "hoverinfo": "text"}
        return [{"type": "scatter", "mode": "markers", "name": name, "marker": marker, **places}] * bool(names)

    west, south, east, north, _ = bounds_of(film)
    seen = [
        r.shape for r in world.regions if all(west <= x <= east and south <= y <= north for x, y in r.shape.corners)
    ]
    traces = strokes("regions", ((*shape.corners, shape.corners[0]) for shape in seen), "#b9c2cf", 1)
    traces += strokes("walls", (barrier[:2] for barrier in world.barriers()), INK, 2)
    traces += strokes("links", (ends[list(link)] for link in film.fixed_links), "#9aa5b4", 1)
    kinds = kinds_of(film)
    for number, robot in enumerate(film.scenario.robots):
        x, y = project(film.points[:, number]).T
        traces.append(
            _line(robot.name, numbers(x), y, colour(kinds[number])) | {"showlegend": len(kinds) <= _MOST_NAMED}
        )
    for name, places, symbol in (("sites", world.sites, "square"), ("objects", world.objects, "diamond")):
        points = np.array([(*place.position, 0.0) for place in places]).reshape(-1, 3)
        traces += marks(name, [place.name for place in places], points, {"symbol": f"{symbol}-open", "color": INK})
    names = [robot.name for robot in film.scenario.robots]
    return traces + marks("at the end", names, ends, {"color": list(map(colour, kinds)), "size": 9})
