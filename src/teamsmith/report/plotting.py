"""What all plots share. A figure is plotly's JSON, built directly because its classes take long to check one."""

import html
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

Figure: TypeAlias = dict[str, Any]
Trace: TypeAlias = dict[str, Any]

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b5b95", "#555555")
INK, FAINT = "#1c2430", "#e4e8ee"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def text(words: str) -> str:
    """Plotly reads tags, even links, in any label."""
    return html.escape(words, quote=False)


def titled(name: str, unit: str = "") -> str:
    return text(f"{name} ({unit})" if unit else name)


def numbers(values: Iterable[float]) -> list[float | None]:
    """Short, and with a gap for NaN."""
    return [float(f"{value:.7g}") if value == value else None for value in values]


def scatter(mode: str, name: str, x: Iterable[float], y: Iterable[float], **style: Any) -> Trace:
    """`mode` is `markers` or `lines`, and `name` is already escaped."""
    return {"type": "scatter", "mode": mode, "name": name, "x": numbers(x), "y": numbers(y), **style}


def error_bars(half_widths: Sequence[float]) -> dict[str, Any]:
    return {"array": numbers(half_widths), "visible": any(half_widths), "thickness": 1.2, "width": 3}


def figure(traces: Sequence[Trace], x: str, y: str, **layout: Any) -> Figure:
    """`x` and `y` are the axes' titles, already escaped."""
    ticks = {"exponentformat": "SI", "minexponent": 6, "separatethousands": True}
    axis = {"gridcolor": FAINT, "zeroline": False, "automargin": True, **ticks}
    return {
        "data": list(traces),
        "layout": {
            "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
            "margin": {"l": 50, "r": 14, "t": 34, "b": 44},
            "paper_bgcolor": "white",
            "plot_bgcolor": "white",
            "height": 360,
            "hovermode": "closest",
            **layout,
            "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", **layout.get("legend", {})},
            "xaxis": {**axis, "title": {"text": x}, **layout.get("xaxis", {})},
            "yaxis": {**axis, "title": {"text": y}, **layout.get("yaxis", {})},
        },
    }
