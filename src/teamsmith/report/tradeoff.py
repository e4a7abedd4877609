"""The figure that a requirement limits, against what a design costs or how many robots it has."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from teamsmith.explorer.explaining.results import Results, Row
from teamsmith.explorer.thresholds import Limit
from teamsmith.model.censoring import Censored
from teamsmith.model.units import from_si
from teamsmith.report.crowds import Dot, hover_layer
from teamsmith.report.design_plots import STAR, thinned
from teamsmith.report.plotting import INK, Figure, colour, error_bars, figure, numbers, scatter, text, titled

FLEET_SIZE = "fleet size"
_MARKERS = {
    "met": {"symbol": "circle", "color": colour(0)},
    "undecided": {"symbol": "diamond-open", "color": colour(7)},
    "missed": {"symbol": "x-thin-open", "color": colour(1)},
}
_WIDE = 8  # times the threshold; figures that go further are drawn on a log scale


class Tradeoff(NamedTuple):
    name: str
    limit: Limit
    against: str


def tradeoffs(results: Results) -> Iterator[Tradeoff]:
    """Those of the requirement that most designs fall short of come first."""
    rows = results.sound.rows
    axes = [name for name in (results.criteria.price, FLEET_SIZE) if len({_x(results, row, name) for row in rows}) > 1]
    measured = (each for each in results.limits if each.requirement.needs_run)
    misses = Counter(name for row in rows for name in row.ranked.broken or ())
    for limit in sorted(measured, key=lambda each: (not each.is_necessary, -misses[each.requirement.name])):
        yield from (Tradeoff(f"{limit.text()} against {name}", limit, name) for name in axes)


def tradeoff(results: Results, limit: Limit, against: str) -> Figure:
    """The page finds each point's row of the table by its `customdata`, and the threshold by `meta`."""
    sound = [(row, x) for row in results.sound.rows if (x := _x(results, row, against)) is not None]
    readings = {row.design.id: limit.reading(results.judgement(row)) for row, _ in sound}
    dots = [Dot(row, x, from_si(readings[row.design.id], limit.unit)) for row, x in sound]
    drawn, threshold = thinned(dots), from_si(limit.value, limit.unit)
    spreads = [[from_si(end, limit.unit) for end in limit.spread(results.judgement(dot.row))] for dot in drawn]
    bars = error_bars([max(0.0, high - dot.y) for dot, (_, high) in zip(drawn, spreads, strict=True)])
    below = numbers(max(0.0, dot.y - low) for dot, (low, _) in zip(drawn, spreads, strict=True))
    places = {row.design.id: place for place, row in enumerate(results.rows)}
    marker = {part: [_MARKERS[dot.row.entry.verdict][part] for dot in drawn] for part in ("symbol", "color")}
    xs, ys, silent = [dot.x for dot in drawn], [dot.y for dot in drawn], {"hoverinfo": "skip"}
    points = scatter("markers", "", xs, ys, marker=marker | {"size": 8}, showlegend=False, **silent)
    points["error_y"] = bars | {"arrayminus": below, "visible": True, "color": "#b9c2cf", "width": 0}
    points["customdata"] = [places[dot.row.design.id] for dot in drawn]
    line = {"color": INK, "dash": "dash", "width": 1.5}
    traces = [points, scatter("lines", "threshold", (min(xs), max(xs)), (threshold,) * 2, line=line, **silent)]
    traces += [scatter("markers", name, [math.nan], [math.nan], marker=look) for name, look in _MARKERS.items()]
    if never := [dot for dot in drawn if type(readings[dot.row.design.id]) is Censored]:
        ring = {"symbol": "triangle-up-open", "size": 15, "color": colour(1)}
        xs, ys = [dot.x for dot in never], [dot.y for dot in never]
        traces.append(scatter("markers", "a goal is never met", xs, ys, marker=ring, **silent))
    if dots[0].row.entry is results.ranking.best:
        traces.append(scatter("markers", "best", [dots[0].x], [dots[0].y], marker=STAR, **silent))
    is_logarithmic = min(threshold, *(dot.y for dot in dots)) > 0 and max(dot.y for dot in dots) > _WIDE * threshold
    return figure(
        [*traces, hover_layer(results, dots, is_logarithmic=is_logarithmic)],
        text(against),
        titled(limit.figure, limit.unit),
        xaxis={"tickformat": "d", "nticks": len({dot.x for dot in dots}) + 1} if against == FLEET_SIZE else {},
        yaxis={"type": "log", "minorloglabels": "complete"} if is_logarithmic else {},
        legend={"itemclick": False, "itemdoubleclick": False},
        meta={"limit": results.limits.index(limit), "markers": _MARKERS},
    )


def _x(results: Results, row: Row, name: str) -> float | None:
    return results.fleet_size(row) if name == FLEET_SIZE else row.ranked.values.get(name)
