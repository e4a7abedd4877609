"""The plot of what was measured against what a fitted model predicts."""

from typing import NamedTuple

from teamsmith.model.units import from_si
from teamsmith.report.plotting import Figure, colour, figure, scatter, titled


class Comparison(NamedTuple):
    """Of one metric, for each run that measured it. The values are in SI units."""

    unit: str  # to show them in
    measured: list[float]
    predicted: list[float]
    held_out: list[float]  # predicted by a fit to other runs
    lines: list[int]  # of the log


def fit_figure(name: str, metric: Comparison) -> Figure:
    measured, predicted, held_out = ([from_si(each, metric.unit) for each in own] for own in metric[1:4])
    ends, lines = (min(*measured, *predicted), max(*measured, *predicted)), [f"line {each}" for each in metric.lines]
    traces = [
        scatter("lines", "equal", ends, ends, line={"color": colour(7), "dash": "dot", "width": 1}, hoverinfo="skip"),
        scatter("markers", "fitted to all runs", predicted, measured, marker={"color": colour(0)}, text=lines),
        scatter("markers", "held out", held_out, measured, marker={"color": colour(1), "symbol": "x-open"}, text=lines),
    ]
    return figure(traces, titled(f"predicted {name}", metric.unit), titled(f"measured {name}", metric.unit), height=480)
