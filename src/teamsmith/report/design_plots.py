"""Plots with a point or a count for each design."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import attrgetter
from textwrap import wrap

import numpy as np

from teamsmith.explorer.agreement import Confirmation
from teamsmith.explorer.explaining.results import Figures, Results, Row
from teamsmith.report.plotting import INK, Figure, Trace, colour, figure, numbers, scatter, text, titled
from teamsmith.support.errors import InputError

MOST_POINTS = 1_500
_BINS = 24
_MOST_BOXES = 8
# With their opacities. Those that are met are drawn last, and so on top.
_SYMBOLS = {"missed": ("x-thin-open", 0.6), "undecided": ("diamond-open", 0.7), "met": ("circle", 0.9)}


def front(results: Results, x: str, y: str) -> Figure:
    rows = [row for row in results.rows if x in row.ranked.values and y in row.ranked.values]
    traces = _points(results, _thinned(rows), attrgetter("ranked"), lambda row: row.ranked.values[x], y)
    if best := sorted((row for row in rows if row.entry.pareto), key=lambda row: row.ranked.values[x]):
        ring = {"size": 17, "symbol": "circle-open", "color": INK}
        traces.append(_marks("Pareto front", _thinned(best), x, y, ring))
    if rows and rows[0].entry is results.ranking.best:
        name = "best, but refuted" if results.ranking.refutations else "best"
        traces.append(_marks(name, rows[:1], x, y, {"size": 24, "symbol": "star-open", "color": INK}))
    return figure(traces, titled(x, results.units[x]), titled(y, results.units[y]))


def progress(results: Results, y: str) -> Figure:
    """On the seeds that the search saw."""
    rows = sorted((row for row in results.rows if y in row.shared.values), key=lambda row: row.order)
    places = {row.order: place for place, row in enumerate(sorted(results.rows, key=lambda row: row.order), 1)}
    traces = _points(results, _thinned(rows), attrgetter("shared"), lambda row: places[row.order], y)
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


def _thinned(rows: Sequence[Row]) -> Sequence[Row]:
    return rows[:: 1 + (len(rows) - 1) // MOST_POINTS] if rows else rows


def _marks(name: str, rows: Sequence[Row], x: str, y: str, marker: Trace) -> Trace:
    xs, ys = ([row.ranked.values[each] for row in rows] for each in (x, y))
    return scatter("markers", name, xs, ys, marker=marker, hoverinfo="skip")


def _points(
    results: Results, rows: Sequence[Row], result: Callable[[Row], Figures], x: Callable[[Row], float], y: str
) -> list[Trace]:
    traces = []
    for verdict, (symbol, opacity) in _SYMBOLS.items():
        for index, algorithm in enumerate(results.by_algorithm):
            own = [row for row in rows if (row.design.algorithm or "", row.entry.verdict) == (algorithm, verdict)]
            size = max(6, 10 - 4 * index)  # so that the first shows round another with the same result
            marker = {"symbol": symbol, "size": size, "opacity": opacity, "color": colour(index)}
            name = text(algorithm) if verdict == "met" else f"{text(algorithm)}, {verdict}"
            xs, ys, captions = map(x, own), (result(row).values[y] for row in own), [_caption(results, r) for r in own]
            if own:
                traces.append(scatter("markers", name, xs, ys, marker=marker, hovertext=captions, hoverinfo="x+y+text"))
    return traces


def _caption(results: Results, row: Row) -> str:
    lines = wrap(results.describe(row.design), 44, max_lines=4)
    return "<br>".join([f"#{row.entry.rank} {row.design.id}", *map(text, lines)])
