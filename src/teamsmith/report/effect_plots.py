"""Plots of means: by choice, and against a condition or a parameter."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np

from teamsmith.explorer.explaining.coverage import coverage_of
from teamsmith.explorer.explaining.factors import Column, Factor, Mask
from teamsmith.explorer.explaining.results import Results
from teamsmith.explorer.uncertainty import half_width, share_interval
from teamsmith.model.units import format_quantity, from_si
from teamsmith.model.values import Scalar
from teamsmith.report.plotting import Figure, colour, error_bars, figure, numbers, scatter, text, titled

_MOST_LEVELS = 6  # more amounts than this are put into ranges
_MOST_LINES = 24
_FEWEST_FOR_A_BAR = 4  # designs; with fewer it would be so long that all others shrink to nothing
_HEADING = {"x": 0, "xref": "paper", "xanchor": "left", "xshift": -36, "showarrow": False, "bgcolor": "white"}
_MOST_JOINED = 30  # values on an axis; more are not joined by lines


def effects(results: Results, x: str | None) -> Figure:
    """The choices with the largest effects first. Without `x`, on the share of designs that pass so far."""
    results = results.sound if x else results  # only that share counts designs with a failed run
    outcomes = [row.shared.values.get(x, np.nan) if x else row.entry.passes_so_far for row in results.rows]
    values = np.array(outcomes, float)
    known = np.isfinite(values)
    plain = (factor for factor in results.factors if factor.form != "total" or factor.levels[0].at_least)
    grouped = [(factor, list(_groups(factor, known))) for factor in plain]
    grouped = [(factor, groups) for factor, groups in grouped if len(groups) > 1]
    grouped.sort(key=lambda each: -_explained(values[known], [rows[known] for _, rows in each[1]]))
    is_exact = not results.is_noisy and coverage_of(results).complete  # nothing is left to estimate
    traces, headings, labels = [], [], list[str]()
    for index, (factor, groups) in enumerate(grouped):
        if len(labels) >= _MOST_LINES:
            break
        headings.append({"text": f"<b>{text(factor.name)}</b>", "y": len(labels), **_HEADING})
        labels.append("")  # its line
        means, lows, highs = np.array([_mean_and_interval(values[rows], is_share=not x) for _, rows in groups]).T
        bars = error_bars((highs - means).tolist()) | {"arrayminus": numbers(means - lows), "visible": not is_exact}
        places, marker = range(len(labels), len(labels) + len(groups)), {"color": colour(index % 2), "size": 8}
        hover = {"hovertext": [f"{rows.sum():,} designs" for _, rows in groups], "hoverinfo": "x+text"}
        traces.append(scatter("markers", text(factor.name), means, places, error_x=bars, marker=marker, **hover))
        labels += [text(label) for label, _ in groups]
    lines = {line: label for line, label in enumerate(labels) if label}
    ticks = {"tickvals": list(lines), "ticktext": list(lines.values()), "range": [len(labels) - 0.3, -0.7]}
    passing = "designs that pass so far" if results.ranking.undecided_count else "designs that pass"
    title, axis = (titled(x, results.units[x]), {}) if x else (passing, {"tickformat": ".0%"})
    height = 100 + 19 * len(labels)
    return figure(traces, title, "", yaxis=ticks, xaxis=axis, annotations=headings, showlegend=False, height=height)


def axes(results: Results) -> dict[str, list[Scalar]]:
    """The conditions and parameters that vary, with their values. Numbers come first."""
    seen: dict[str, dict[Scalar, None]] = defaultdict(dict)
    for row in results.rows:
        for values in (*(trial.conditions for trial in row.trials), row.design.parameters):
            for name, value in values.items():
                seen[name][value] = None
    varied = {
        name: sorted(v, key=float) if _are_numbers(list(v)) else list(v) for name, v in seen.items() if len(v) > 1
    }
    return dict(sorted(varied.items(), key=lambda each: not _are_numbers(each[1])))


def trend(results: Results, x: str, y: str, where: Mapping[str, Scalar]) -> Figure:
    """A line for each algorithm: the mean over its runs, with the interval over seeds."""
    samples: dict[str, dict[Scalar, dict[int, list[float]]]] = {name: {} for name in results.by_algorithm}
    for row in results.rows:
        own = samples[row.design.algorithm or ""]
        for trial in row.trials:
            values = trial.conditions | row.design.parameters
            counts = trial.error is None and (trial.seed in results.shared_seeds or not results.shared_seeds)
            if counts and x in values and all(values.get(name) == value for name, value in where.items()):
                own.setdefault(values[x], defaultdict(list))[trial.seed].append(results.value_in(row.design, trial, y))
    traces, unit = [], results.criteria.shown_units.get(x, "")
    for index, (algorithm, by_value) in enumerate(samples.items()):
        are_numbers = _are_numbers(list(by_value))
        places = sorted(by_value, key=float) if are_numbers else list(by_value)
        by_seed = [list(map(fmean, by_value[place].values())) for place in places]
        trace = {
            "name": text(algorithm),
            "x": [from_si(float(place), unit) for place in places]
            if are_numbers
            else [text(format_quantity(place)) for place in places],
            "y": numbers(map(fmean, by_seed)),
            "error_y": error_bars([half_width(means) if len(means) > 1 else 0.0 for means in by_seed]),
            "marker": {"color": colour(index)},
        }
        mode = "lines+markers" if len(places) <= _MOST_JOINED else "markers"
        if places:
            traces.append(trace | ({"type": "scatter", "mode": mode} if are_numbers else {"type": "bar"}))
    return figure(traces, titled(x, unit), titled(y, results.units[y]), showlegend=True)


def _are_numbers(values: Sequence[Scalar]) -> bool:
    return not any(isinstance(value, str | bool) for value in values)


def _groups(factor: Factor, known: Mask) -> Iterator[tuple[str, Mask]]:
    used = np.unique(factor.codes[known])
    ranged = factor.levels[0].at_least and len(used) > _MOST_LEVELS
    for codes in np.array_split(used, _MOST_LEVELS - 2) if ranged else used[:, None]:
        label = " to ".join({factor.levels[code].label: None for code in (codes[0], codes[-1])})
        yield label, known & np.isin(factor.codes, codes)


def _explained(values: Column, groups: Sequence[Mask]) -> float:
    """The spread between the groups, less what as many groups of noise would show."""
    between = sum(rows.sum() * (values[rows].mean() - values.mean()) ** 2 for rows in groups)
    return float(between - (len(groups) - 1) * values.var())


def _mean_and_interval(values: Column, *, is_share: bool) -> tuple[float, float, float]:
    mean = float(values.mean())
    if is_share:
        return mean, *share_interval(int(values.sum()), len(values))
    half = half_width(values.tolist()) if len(values) >= _FEWEST_FOR_A_BAR else 0.0
    return mean, mean - half, mean + half
