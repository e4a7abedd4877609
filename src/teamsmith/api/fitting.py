"""Puts a model, a log of real runs and the optimiser together."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from teamsmith.api.checking import check_number
from teamsmith.api.fits import Fit, Fitted
from teamsmith.api.predicting import Predictor
from teamsmith.api.simulating import Machines
from teamsmith.dsl.loader import CheckedModel
from teamsmith.dsl.readers.measurements import Log, read_log
from teamsmith.dsl.readers.tables import read_sheet
from teamsmith.explorer.fitting import Estimate, NoConvergenceError, Problem
from teamsmith.model import limits
from teamsmith.model.figures import Figure
from teamsmith.report.fit_plots import Comparison
from teamsmith.support.errors import InputError, ModelError, TeamsmithError, counted, listed, suggest

_log = logging.getLogger("teamsmith")
_SPARE_MEASUREMENTS = 2  # beyond the constants: one to tell the noise, and one to hold out


def fit(
    model: CheckedModel,
    picks: Sequence[str],
    overrides: Mapping[str, str],
    path: Path,
    names: Sequence[str],
    machines: Machines,
    repeats: int | None,
    progress: Callable[[int, int], None],
) -> Fit:
    check_number("repeats", 1 if repeats is None else repeats, 1, limits.REPEATS)
    free, units = _free(model, names), {each.name: each.unit for each in model.mission.metrics if each.declared}
    if not units:
        raise InputError(f"{model.path.name} has no metric to compare the measurements with")
    log = read_log(read_sheet(path), _inputs(model), units)
    metrics = {name: units[name] for name in log.columns if any(name in row.measured for row in log.rows)}
    _check_log(log, path, free, overrides)
    measured = np.array([[row.measured.get(name, math.nan) for name in metrics] for row in log.rows])
    start = np.array([figure.value for figure in free])
    with ExitStack() as opened:
        predictor = Predictor(model, picks, overrides, log, free, metrics, progress)
        step = predictor.start(opened, machines, repeats)
        floors = np.array([0.0 if predictor.refuses_below_zero(figure) else -np.inf for figure in free])
        try:
            estimate = Problem(predictor.predict, measured, start, floors, step).solve()
        except NoConvergenceError as error:
            got = listed(
                [f"{f.name} = {f.shown(value)}" for f, value in zip(free, error.args[0].tolist(), strict=True)]
            )
            hint = "Give the constants better first values, free fewer, or check that the model can give such figures."
            raise TeamsmithError(f"the fit does not converge: it was still moving at {got}. {hint}") from None
    constants = {figure.name: _fitted(free, number, estimate, floors[number]) for number, figure in enumerate(free)}
    compared = {}
    for number, (name, unit) in enumerate(metrics.items()):
        own = np.flatnonzero(~np.isnan(measured[:, number]))
        columns = (each[own, number].tolist() for each in (measured, estimate.predicted, estimate.held_out))
        lines = [(span := log.rows[row].span).source.line_of(span.start) for row in own]
        compared[name] = Comparison(unit, *columns, lines=lines)  # type: ignore[misc]
    return Fit(model.mission.name, path.name, len(log.rows), constants, compared, {path.resolve(), *model.files})


def _free(model: CheckedModel, names: Sequence[str]) -> list[Figure]:
    figures = []
    for name in dict.fromkeys(names):
        if name not in model.figures:
            hint = suggest(name, model.figures) or f"Declare it, as in: const {name} = 1 m/s"
            raise InputError(f"{model.path.name} has no const '{name}' to fit. {hint}")
        if isinstance(figure := model.figures[name], str) or (figure.law and not figure.value):
            raise InputError(f"'{name}' cannot be fitted, as {figure if isinstance(figure, str) else 'its mean is 0'}")
        figures.append(figure)
    if not figures:
        raise InputError("name the constants to fit, as in --free idle,travel")
    return figures


def _inputs(model: CheckedModel) -> dict[str, str | None]:
    mission = model.mission
    inputs = {name: None if isinstance(each, str) else each.written_unit for name, each in model.figures.items()}
    for each in (*mission.parameters, *mission.conditions):
        inputs[each.name] = mission.criteria.shown_units[each.name] if type(each.default) is float else None
    return inputs


def _check_log(log: Log, path: Path, free: Sequence[Figure], overrides: Mapping[str, str]) -> None:
    if log.ignored:
        _log.info(
            f"Ignoring {listed(log.ignored)} in {path.name}: the model has nothing of that name to set or measure."
        )
    for name in (figure.name for figure in free if figure.name in log.columns):
        message = f"this column sets '{name}', so that cannot be fitted too"
        raise ModelError(
            [log.columns[name].diagnostic("error", message, "Rename the column, or free another constant.")]
        )
    for name in overrides.keys() & log.columns.keys():
        raise InputError(f"'{name}' is given both by --set and by a column of {path.name}")
    count, needed = sum(len(row.measured) for row in log.rows), len(free) + _SPARE_MEASUREMENTS
    if count < needed or len(log.rows) <= _SPARE_MEASUREMENTS:
        wanted = f"{needed} measurements, from {_SPARE_MEASUREMENTS + 1} rows or more"
        has = f"{path.name} has {counted(count, 'measurement')} in {counted(len(log.rows), 'row')}"
        raise InputError(f"too few rows: {has}, and fitting {counted(len(free), 'constant')} takes at least {wanted}")


def _fitted(free: Sequence[Figure], number: int, estimate: Estimate, floor: float) -> Fitted:
    value, half = float(estimate.values[number]), float(estimate.half_widths[number])
    if half == math.inf:
        return Fitted(None, None, tuple(free[other].name for other in estimate.partners[number]), free[number])
    return Fitted(value, (max(value - half, float(floor)), value + half), (), free[number])
