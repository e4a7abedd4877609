"""One plot of a study, by the name of its kind."""

from collections.abc import Callable, Mapping, Sequence

from teamsmith.explorer.agreement import Confirmation
from teamsmith.explorer.explaining.results import Results
from teamsmith.model.describing import written_as
from teamsmith.model.units import format_quantity
from teamsmith.model.values import Scalar
from teamsmith.report import design_plots, effect_plots
from teamsmith.report.plotting import Figure
from teamsmith.report.tradeoff import tradeoff, tradeoffs
from teamsmith.support.errors import InputError, listed, suggest

KINDS = ("front", "tradeoff", "histogram", "effects", "trend", "spread", "progress", "agreement")


def plot(
    results: Results,
    kind: str,
    metric: str | None,
    against: str | None,
    where: Mapping[str, Scalar],
    designs: Sequence[str],
    confirmations: Callable[[], Sequence[Confirmation]],
) -> Figure:
    if kind not in KINDS:
        raise InputError(f"there is no kind of plot '{kind}'. {suggest(kind, KINDS)}")
    options = {"against": ("front", "tradeoff", "trend", "agreement"), "where": ("trend",), "designs": ("spread",)}
    for (option, kinds), value in zip(options.items(), (against, where, designs), strict=True):
        if value and kind not in kinds:
            raise InputError(f"`{option}` is for a plot of the kind {listed(kinds)}, not {kind}")
    if kind == "tradeoff":
        return _tradeoff(results, metric, against)
    if kind == "effects":
        is_a_share = not metric and results.criteria.requirements
        return effect_plots.effects(results, None if is_a_share else results.sound.measure(metric))
    results = results.sound
    name = results.measure(metric)
    match kind:
        case "front":
            other = against or next((each for each in (*results.stakes, *results.units) if each != name), name)
            return design_plots.front(results, results.measure(other), name)
        case "histogram":
            return design_plots.histogram(results, name)
        case "trend":
            return _trend(results, name, against, where)
        case "spread":
            return design_plots.spread(results, name, list(map(results.row, designs)) or design_plots.repeated(results))
        case "progress":
            return design_plots.progress(results, name)
    if not (stored := [each for each in confirmations() if against in (None, each.simulators[1])]):
        raise InputError(f"the study has no runs on {against or 'another simulator'}. `teamsmith confirm` makes them.")
    return design_plots.agreement(stored[0], metric or next(iter(stored[0].median_differences), name))


def _tradeoff(results: Results, name: str | None, against: str | None) -> Figure:
    views = list(tradeoffs(results))
    for _, limit, axis in views:
        if name in (None, limit.figure, limit.requirement.name) and against in (None, axis):
            return tradeoff(results, limit, axis)
    if not views:
        raise InputError("a trade-off needs a requirement with a threshold, and designs that differ in cost or size")
    raise InputError(f"there is no such trade-off. There are: {listed([each.name for each in views])}")


def _trend(results: Results, name: str, against: str | None, where: Mapping[str, Scalar]) -> Figure:
    axes = effect_plots.axes(results)
    if not axes:
        raise InputError("no condition or parameter varies in this study")
    against = against or next(iter(axes))
    for each in (against, *where):
        if each not in axes:
            raise InputError(f"no condition or parameter '{each}' varies in this study. {suggest(each, axes)}")
    values = {}
    for each, wanted in where.items():
        if (value := written_as(str(wanted), axes[each], results.criteria.units.get(each, ""))) is None:
            raise InputError(f"{each} is never {wanted!r}, but {listed(list(map(format_quantity, axes[each])))}")
        values[each] = value
    return effect_plots.trend(results, against, name, values)
