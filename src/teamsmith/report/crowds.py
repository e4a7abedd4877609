"""The hover text of plots of designs. Points that cover each other share one, with the best design first."""

from collections.abc import Sequence
from itertools import product
from textwrap import wrap
from typing import NamedTuple

import numpy as np

from teamsmith.explorer.explaining.results import Results, Row
from teamsmith.model.units import format_quantity
from teamsmith.report.plotting import INK, Trace, scatter, text

_MARKERS_ALONG = (50, 28)  # that fit side by side on each axis
_MOST_NAMED = 5


class Dot(NamedTuple):
    row: Row
    x: float
    y: float


def hover_layer(results: Results, dots: Sequence[Dot], *, is_logarithmic: bool = False) -> Trace:
    crowds = _crowds(sorted(dots, key=lambda dot: dot.row.entry.rank), is_logarithmic)
    return scatter(
        "markers",
        "designs",
        (crowd[0].x for crowd in crowds),
        (crowd[0].y for crowd in crowds),
        marker={"opacity": 0, "size": 12},
        hovertext=[_caption(results, crowd) for crowd in crowds],
        hoverinfo="text",
        hoverlabel={"bgcolor": "white", "bordercolor": INK, "font": {"color": INK}, "align": "left"},
        showlegend=False,
    )


def _crowds(dots: Sequence[Dot], is_logarithmic: bool) -> list[list[Dot]]:
    """Each dot joins the nearest earlier one that covers it, if there is one."""
    places = np.array([(dot.x, np.log(dot.y) if is_logarithmic else dot.y) for dot in dots]).reshape(-1, 2)
    if len(places):
        places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-300) * _MARKERS_ALONG
    by_cell: dict[tuple[int, int], tuple[float, float, list[Dot]]] = {}
    for dot, (x, y) in zip(dots, places.tolist(), strict=True):
        column, row = int(x), int(y)
        cells = product(range(column - 1, column + 2), range(row - 1, row + 2))
        near = ((max(abs(x - each[0]), abs(y - each[1])), each[2]) for cell in cells if (each := by_cell.get(cell)))
        distance, crowd = min(near, key=lambda each: each[0], default=(1.0, []))
        if distance < 1:
            crowd.append(dot)
        else:
            by_cell[column, row] = x, y, [dot]
    return [crowd for _, _, crowd in by_cell.values()]


def _caption(results: Results, crowd: Sequence[Dot]) -> str:
    lines = []
    for row, x, y in crowd[:_MOST_NAMED]:
        lines.append(f"<b>#{row.entry.rank} {row.design.id}</b> ({format_quantity(x)}; {format_quantity(y)})")
        lines += map(text, wrap(results.describe(row.design), 44, max_lines=4 if len(crowd) == 1 else 2))
    return "<br>".join([*lines, *([f"and {len(crowd) - _MOST_NAMED:,} more"] if crowd[_MOST_NAMED:] else [])])
