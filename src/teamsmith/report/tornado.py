"""How far each constant may be off, as a tornado plot."""

from teamsmith.explorer.sensitivity.results import End, Input, Sensitivity
from teamsmith.report.plotting import Figure, Trace, colour, figure, numbers, text

_WIDEST = 1.0  # as a share of the value; bars that go further are cut


def tornado(sensitivity: Sensitivity) -> Figure:
    """The tightest is on top. A constant that is 0 has no shares, and is left out."""
    inputs = [each for each in sensitivity.inputs if each.figure.value]
    ends = [(each, end) for each in inputs for end in (each.below, each.above)]

    def bars(name: str, shown: list[tuple[Input, End]], marker: Trace) -> Trace:
        return {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": numbers(_reach(each, end) for each, end in shown),
            "y": [text(each.figure.name) for each, _ in shown],
            "hovertext": ["<br>".join(map(text, each.sentences())) for each, _ in shown],
            "hoverinfo": "text",
            "marker": marker,
        }

    closed = [pair for pair in ends if pair[1].holds is not None and abs(_reach(*pair)) < _WIDEST]
    still_open = [pair for pair in ends if pair not in closed]
    traces = [
        bars("the choice changes where the bar ends", closed, {"color": colour(1)}),
        bars("no change is shown this far", still_open, {"color": colour(5), "pattern": {"shape": "/"}}),
    ]
    order = {"categoryarray": [text(each.figure.name) for each in reversed(inputs)], "type": "category"}
    shares = {"tickformat": "+.0%", "zeroline": True}
    height = 130 + 34 * len(inputs)
    return figure(traces, "off by", "", yaxis=order, xaxis=shares, barmode="overlay", showlegend=True, height=height)


def _reach(constant: Input, end: End) -> float:
    value = constant.figure.value
    share = ((end.tried if end.holds is None else end.holds) - value) / abs(value)
    return min(max(share, -_WIDEST), _WIDEST)
