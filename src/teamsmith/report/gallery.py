"""Which plots a report offers. Each gallery shows one view at a time, and a view has one or more panels."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, product
from math import prod
from typing import NamedTuple, TypeAlias

from teamsmith.explorer.agreement import Confirmation
from teamsmith.explorer.explaining.results import Results
from teamsmith.model.criteria import COST
from teamsmith.model.describing import as_settings
from teamsmith.model.values import Scalar
from teamsmith.report import design_plots, effect_plots
from teamsmith.report.plotting import Figure
from teamsmith.report.tornado import tornado
from teamsmith.report.tradeoff import tradeoff, tradeoffs

_MOST_MEASURES = 16
_MOST_PANELS = 6
_TREND_WORK = 3_000_000  # runs read, over all views


class Panel(NamedTuple):
    title: str
    figure: Figure


Gallery: TypeAlias = dict[str, list[Panel]]  # by the name of the view


def galleries(whole: Results, confirmations: Sequence[Confirmation]) -> dict[str, Gallery]:
    """Those with nothing to show are empty."""
    results = whole.sound
    varying = [name for name in results.units if _varies(results, name)][:_MOST_MEASURES]
    objectives = [each.text for each in results.criteria.objectives if each.text in varying]
    pairs = [*combinations(objectives, 2), *((varying[0], name) for name in varying[1:])]
    measures = _outcomes(results, varying)
    effects: list[tuple[str, str | None]] = [(name, name) for name in measures]
    passing = sum(row.entry.passes_so_far for row in whole.rows)
    if rarer := min(passing, len(whole.rows) - passing):
        effects.insert(0 if 10 * rarer > len(whole.rows) else 1, ("designs that pass", None))
    repeated = design_plots.repeated(results)
    single = {
        "tradeoff": {e.name: tradeoff(whole, e.limit, e.against) for e in islice(tradeoffs(whole), _MOST_MEASURES)},
        "front": {f"{y} against {x}": design_plots.front(results, x, y) for y, x in dict.fromkeys(pairs)},
        "histogram": {name: design_plots.histogram(results, name) for name in measures},
        "effects": {view: effect_plots.effects(whole, name) for view, name in effects if whole.factors},
        "spread": {
            name: design_plots.spread(results, name, repeated)
            for name in list(results.units)[:_MOST_MEASURES]
            if any(row.ranked.half_widths.get(name) for row in repeated)
        },
        "progress": {name: design_plots.progress(results, name) for name in objectives or measures[:1]},
        "tornado": {"all constants": tornado(whole.sensitivity)} if whole.sensitivity else {},
        "agreement": {
            f"{name} on {each.simulators[1]}": design_plots.agreement(each, name)
            for each in confirmations
            for name in results.units
            if name in each.median_differences
        },
    }
    found = {kind: {view: [Panel("", figure)] for view, figure in views.items()} for kind, views in single.items()}
    return found | {"trend": dict(_trends(results))}


def _outcomes(results: Results, names: Sequence[str]) -> list[str]:
    """Without parameters, and with the cost last: those are known before any run."""
    return sorted((name for name in names if name not in results.rows[0].design.parameters), key=COST.__eq__)


def _varies(results: Results, name: str) -> bool:
    values = (row.ranked.values[name] for row in results.rows if name in row.ranked.values)
    first = next(values)
    return any(value != first for value in values)


def _trends(results: Results) -> Iterator[tuple[str, list[Panel]]]:
    """A panel for each combination of the other conditions, or else their mean."""
    axes, work, runs = effect_plots.axes(results), 0, sum(len(row.trials) for row in results.rows)
    parameters = results.rows[0].design.parameters if results.rows else {}
    order = sorted(axes, key=lambda name: name in parameters)
    for name, axis in product(_outcomes(results, list(results.units)[:_MOST_MEASURES]), order):
        others = {each: values for each, values in axes.items() if each != axis and each not in parameters}
        cases = _cases(others) if axis not in parameters else [{}]
        if not work or work + runs * len(cases) <= _TREND_WORK:
            work += runs * len(cases)
            titles = (", ".join(as_settings(case, results.criteria.shown_units)) for case in cases)
            figures = (effect_plots.trend(results, axis, name, case) for case in cases)
            yield f"{name} against {axis}", list(map(Panel, titles, figures))


def _cases(conditions: Mapping[str, Sequence[Scalar]]) -> list[dict[str, Scalar]]:
    if prod(map(len, conditions.values())) > _MOST_PANELS:
        return [{}]
    return [dict(zip(conditions, values, strict=True)) for values in product(*conditions.values())]
