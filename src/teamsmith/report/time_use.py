"""Where the robots' time went in one run."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from teamsmith.model.design import kind_of
from teamsmith.model.trace import Activity
from teamsmith.model.track import Floats
from teamsmith.report.plotting import Figure, colour, figure, numbers, text

_LEAST_SHARE = 0.0005
_MOST_ROBOTS = 12  # a larger team is shown by its kinds
# Neighbours differ in their hatching too, for print and for colour-blind readers.
_LOOKS = {
    Activity.DRIVING: (colour(0), ""),
    Activity.WAITING_FOR_TRAFFIC: (colour(1), "/"),
    Activity.QUEUEING: (colour(4), "x"),
    Activity.WORKING: (colour(2), ""),
    Activity.CHARGING: (colour(3), "\\"),
    Activity.REFILLING: (colour(5), "."),
    Activity.IDLE: ("#c3cad4", ""),
    Activity.OUT_OF_ACTION: (colour(7), "-"),
}


def team_shares(seconds: Floats) -> dict[str, float]:
    """Of the activities that took enough time to show."""
    shares = seconds.sum(axis=0) / seconds.sum()
    return {each.text: float(shares[each]) for each in Activity if shares[each] >= _LEAST_SHARE}


def time_use(robots: Sequence[str], seconds: Floats) -> Figure:
    groups = defaultdict(list)
    for number, name in enumerate(robots):
        groups[name if len(robots) <= _MOST_ROBOTS else kind_of(name)].append(number)
    sums = np.array([seconds[numbers].sum(axis=0) for numbers in groups.values()]).reshape(-1, len(Activity))
    shares = sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-300)
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": activity.text,
            "x": numbers(shares[:, activity]),
            "y": list(map(text, groups)),
            "marker": {"color": fill, "pattern": {"shape": hatching, "fillmode": "overlay", "size": 6}},
            "hovertemplate": "%{x:.1%}",
        }
        for activity, (fill, hatching) in _LOOKS.items()
        if (shares[:, activity] >= _LEAST_SHARE).any()
    ]
    return figure(
        traces,
        "share of the time",
        "",
        xaxis={"tickformat": ".0%", "range": [0, 1]},
        yaxis={"autorange": "reversed", "type": "category"},
        legend={"traceorder": "normal"},
        barmode="stack",
        showlegend=True,
        height=150 + 28 * len(groups),
    )
