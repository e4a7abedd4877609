"""Which plots a report offers. Each gallery shows one view at a time, and a view has one or more panels."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple, TypeAlias

from teamsmith.explorer.agreement import Confirmation
from teamsmith.explorer.explaining.factors import Factor
from teamsmith.explorer.explaining.sheet import Sheet
from teamsmith.model.criteria import COST
from teamsmith.model.describing import as_settings
from teamsmith.model.values import Scalar
from teamsmith.report import design_plots, effect_plots
from teamsmith.report.plotting import Figure

_MOST_MEASURES = 16
_MOST_PANELS = 6
_TREND_WORK = 3_000_000  # runs read, over all views


class Panel(NamedTuple):
    title: str
    figure: Figure


Gallery: TypeAlias = dict[str, list[Panel]]  # by the name of the view


def galleries(sheet: Sheet, factors: Sequence[Factor], confirmations: Sequence[Confirmation]) -> dict[str, Gallery]:
    """Those with nothing to show are empty."""
    varying = [name for name in sheet.units if _varies(sheet, name)][:_MOST_MEASURES]
    objectives = [each.text for each in sheet.criteria.objectives if each.text in varying]
    pairs = [*combinations(objectives, 2), *((varying[0], name) for name in varying[1:])]
    measures = _outcomes(sheet, varying)
    effects: list[tuple[str, str | None]] = [(name, name) for name in measures]
    passing = sum(row.entry.passes_so_far for row in sheet.rows)
    if rarer := min(passing, len(sheet.rows) - passing):
        effects.insert(0 if 10 * rarer > len(sheet.rows) else 1, ("designs that pass", None))
    repeated = design_plots.repeated(sheet)
    single = {
        "front": {f"{y} against {x}": design_plots.front(sheet, x, y) for y, x in dict.fromkeys(pairs)},
        "histogram": {name: design_plots.histogram(sheet, name) for name in measures},
        "effects": {view: effect_plots.effects(sheet, factors, name) for view, name in effects if factors},
        "spread": {
            name: design_plots.spread(sheet, name, repeated)
            for name in list(sheet.units)[:_MOST_MEASURES]
            if any(row.ranked.half_widths.get(name) for row in repeated)
        },
        "progress": {name: design_plots.progress(sheet, name) for name in objectives or measures[:1]},
        "agreement": {
            f"{name} on {each.simulators[1]}": design_plots.agreement(each, name)
            for each in confirmations
            for name in sheet.units
            if name in each.median_differences
        },
    }
    found = {kind: {view: [Panel("", figure)] for view, figure in views.items()} for kind, views in single.items()}
    return found | {"trend": dict(_trends(sheet))}


def _outcomes(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """Without parameters, and with the cost last: those are known before any run."""
    return sorted((name for name in names if name not in sheet.rows[0].design.parameters), key=COST.__eq__)


def _varies(sheet: Sheet, name: str) -> bool:
    values = (row.ranked.values[name] for row in sheet.rows if name in row.ranked.values)
    first = next(values)
    return any(value != first for value in values)


def _trends(sheet: Sheet) -> Iterator[tuple[str, list[Panel]]]:
    """A panel for each combination of the other conditions, or else their mean."""
    axes, work, runs = effect_plots.axes(sheet), 0, sum(len(row.trials) for row in sheet.rows)
    parameters = sheet.rows[0].design.parameters if sheet.rows else {}
    order = sorted(axes, key=lambda name: name in parameters)
    for name, axis in product(_outcomes(sheet, list(sheet.units)[:_MOST_MEASURES]), order):
        others = {each: values for each, values in axes.items() if each != axis and each not in parameters}
        cases = _cases(others) if axis not in parameters else [{}]
        if not work or work + runs * len(cases) <= _TREND_WORK:
            work += runs * len(cases)
            titles = (", ".join(as_settings(case, sheet.criteria.shown_units)) for case in cases)
            figures = (effect_plots.trend(sheet, axis, name, case) for case in cases)
            yield f"{name} against {axis}", list(map(Panel, titles, figures))


def _cases(conditions: Mapping[str, Sequence[Scalar]]) -> list[dict[str, Scalar]]:
    if prod(map(len, conditions.values())) > _MOST_PANELS:
        return [{}]
    return [dict(zip(conditions, values, strict=True)) for values in product(*conditions.values())]
