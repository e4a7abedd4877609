"""Plots with a point or a count for each design."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TypeVar

import numpy as np

from teamsmith.explorer.agreement import Confirmation
from teamsmith.explorer.explaining.results import Results, Row
from teamsmith.report.crowds import Dot, hover_layer
from teamsmith.report.plotting import INK, Figure, Trace, colour, figure, numbers, scatter, text, titled
from teamsmith.support.errors import InputError

Item = TypeVar("Item")

MOST_POINTS = 1_500
STAR = {"size": 24, "symbol": "star-open", "color": INK}
_BINS = 24
_MOST_BOXES = 8
# With their opacities. Those that are met are drawn last, and so on top.
_SYMBOLS = {"missed": ("x-thin-open", 0.6), "undecided": ("diamond-open", 0.7), "met": ("circle", 0.9)}


def front(results: Results, x: str, y: str) -> Figure:
    rows = [row for row in results.rows if x in row.ranked.values and y in row.ranked.values]
    traces = _points(results, [Dot(row, row.ranked.values[x], row.ranked.values[y]) for row in rows])
    if best := sorted((row for row in rows if row.entry.pareto), key=lambda row: row.ranked.values[x]):
        ring = {"size": 17, "symbol": "circle-open", "color": INK}
        traces.append(_marks("Pareto front", thinned(best), x, y, ring))
    if rows and rows[0].entry is results.ranking.best:
        name = "best, but refuted" if results.ranking.refutations else "best"
        traces.append(_marks(name, rows[:1], x, y, STAR))
    return figure(traces, titled(x, results.units[x]), titled(y, results.units[y]))


def progress(results: Results, y: str) -> Figure:
    """On the seeds that the search saw."""
    rows = sorted((row for row in results.rows if y in row.shared.values), key=lambda row: row.order)
    places = {row.order: place for place, row in enumerate(sorted(results.rows, key=lambda row: row.order), 1)}
    traces = _points(results, [Dot(row, places[row.order], row.shared.values[y]) for row in rows])
    senses = {each.text: each.sense for each in results.criteria.objectives}
    if y in senses and (passing := [row for row in rows if row.entry.feasible]):
        records = accumulate((row.shared.values[y] for row in passing), min if senses[y] == "minimize" else max)
        steps: dict[float, int] = {}
        for row, record in zip(passing, records, strict=True):
            steps.setdefault(record, places[row.order])
        line, xs, ys = {"shape": "hv", "color": INK, "width": 1.5}, [*steps.values(), len(places)], [*steps, record]
        traces.append(scatter("lines", "best so far that is met", xs, ys, line=line, hoverinfo="skip"))
    return figure(traces, "designs simulated", titled(y, results.units[y]))


def histogram(results: Results, x: str) -> Figure:
    groups = {
        name: [row.ranked.values[x] for row in rows if x in row.ranked.values]
        for name, rows in results.by_algorithm.items()
    }
    distinct = np.unique([value for values in groups.values() for value in values])
    is_whole = len(distinct) == 1 or ((distinct % 1 == 0).all() and np.ptp(distinct) <= _BINS)
    low, high = distinct[0], distinct[-1]
    edges = np.linspace(low - 0.5, high + 0.5, round(high - low) + 2) if is_whole else np.linspace(low, high, _BINS + 1)
    traces: list[Trace] = [
        {
            "type": "bar",
            "name": text(name),
            "x": numbers((edges[1:] + edges[:-1]) / 2),
            "y": np.histogram(values, edges)[0].tolist(),
            "marker": {"color": colour(index)},
        }
        for index, (name, values) in enumerate(groups.items())
    ]
    is_low = all(max(trace["y"]) < 5 for trace in traces)
    return figure(traces, titled(x, results.units[x]), "designs", showlegend=True, yaxis={"dtick": 1} if is_low else {})


def repeated(results: Results) -> list[Row]:
    """The best designs that have met several seeds."""
    return [row for row in results.rows if row.entry.seeds > 1 and row.ranked.values][:_MOST_BOXES]


def spread(results: Results, y: str, rows: Sequence[Row]) -> Figure:
    if not rows:
        raise InputError("no design has met more than one seed. Explore with --repeats.")
    algorithms = list(results.by_algorithm)
    traces = [
        {
            "type": "box",
            "name": f"{row.design.id[:6]}<br>{text(row.design.algorithm or '')}",
            "y": numbers(list(results.by_seed(row, y).values())[:MOST_POINTS]),
            "boxpoints": "all",
            "pointpos": 0,
            "jitter": 0.5,
            "line": {"width": 1.2},
            "marker": {"color": colour(algorithms.index(row.design.algorithm or "")), "size": 4},
        }
        for row in rows
    ]
    return figure(traces, "", titled(y, results.units[y]), showlegend=False)


def agreement(confirmation: Confirmation, y: str) -> Figure:
    pairs = [each for each in confirmation.compared if y in each.differences]
    if not pairs:
        raise InputError(f"no design has a metric '{y}' on both simulators")
    own, other = ([getattr(each, side).metrics[y] for each in pairs] for side in ("first", "second"))
    ends = [np.nanmin(own + other), np.nanmax(own + other)]
    ids, unit = [each.design.id for each in pairs], confirmation.criteria.units.get(y, "")
    traces = [
        scatter("lines", "equal", ends, ends, line={"color": "#aab2bd"}),
        scatter("markers", "designs", own, other, hovertext=ids, marker={"color": colour(0), "size": 9}),
    ]
    return figure(traces, *(titled(f"{y} on {name}", unit) for name in confirmation.simulators))


def thinned(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: 1 + (len(items) - 1) // MOST_POINTS] if items else items


def _marks(name: str, rows: Sequence[Row], x: str, y: str, marker: Trace) -> Trace:
    xs, ys = ([row.ranked.values[each] for row in rows] for each in (x, y))
    return scatter("markers", name, xs, ys, marker=marker, hoverinfo="skip")


def _points(results: Results, dots: Sequence[Dot]) -> list[Trace]:
    traces, drawn = [], thinned(dots)
    for verdict, (symbol, opacity) in _SYMBOLS.items():
        for index, algorithm in enumerate(results.by_algorithm):
            size = max(6, 10 - 4 * index)  # so that the first shows round another with the same result
            marker = {"symbol": symbol, "size": size, "opacity": opacity, "color": colour(index)}
            if own := [e for e in drawn if (e.row.design.algorithm or "", e.row.entry.verdict) == (algorithm, verdict)]:
                _, xs, ys = zip(*own, strict=True)
                name = f"{text(algorithm)}, {verdict}"
                traces.append(scatter("markers", name, xs, ys, marker=marker, hoverinfo="skip"))
    return [*traces, hover_layer(results, dots)]
