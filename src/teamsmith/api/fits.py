"""What `fit` has found, for people and as JSON."""

import math
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, pstdev
from typing import TYPE_CHECKING, Any, NamedTuple

from teamsmith.api.outputs import as_page, output_beside, plotly_figure, write_page
from teamsmith.model.figures import Figure
from teamsmith.model.units import format_quantity, from_si
from teamsmith.report.fit_plots import Comparison, fit_figure
from teamsmith.support.errors import InputError, counted, listed, suggest

if TYPE_CHECKING:
    from plotly.graph_objects import Figure as Plot


class Fitted(NamedTuple):
    """In SI units. One that the data does not settle has no value and no interval."""

    value: float | None
    interval: tuple[float, float] | None
    confounded_with: tuple[str, ...]
    figure: Figure

    def __str__(self) -> str:
        name, shown = self.figure.name, self.figure.shown
        if self.confounded_with:
            return f"{name}: the data cannot tell it apart from {listed(self.confounded_with)}"
        if self.value is None or not self.interval:
            return f"{name}: it has no effect on what was measured"
        return f"{name} = {shown(self.value)}  (95 %: {shown(self.interval[0])} to {shown(self.interval[1])})"

    @property
    def line(self) -> str:
        """To paste into the model. With it, `sensitivity` knows how sure the value is."""
        assert self.value is not None and self.interval
        figure, spread = self.figure, max(self.interval[1] - self.value, self.value - self.interval[0]) / 1.96
        doubt = f" uncertain normal({figure.written(self.value)}, {figure.written(spread, 2)})"
        is_exact = spread <= 1e-5 * abs(self.value)
        return f"const {figure.name} = {figure.setting(self.value, figure.written)}{'' if is_exact else doubt}"


@dataclass(frozen=True)
class Fit:
    mission: str
    log: str
    rows: int
    constants: dict[str, Fitted]
    metrics: dict[str, Comparison]
    _inputs: Collection[Path]

    @property
    def lines(self) -> list[str]:
        return [each.line for each in self.constants.values() if each.value is not None]

    def __str__(self) -> str:
        lines = [f"Fitted to {counted(self.rows, 'run')} in {self.log}:", *(f"  {c}" for c in self.constants.values())]
        if any(each.confounded_with for each in self.constants.values()):
            lines.append("Leave one of those that cannot be told apart out of --free, or add runs that set them apart.")
        lines += ["", *self._errors()]
        if self.lines:
            lines += [
                "",
                "To take this calibration, replace these constants in the model:",
                *(f"  {e}" for e in self.lines),
            ]
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        constants = {
            name: {
                "value": each.value,
                "interval": each.interval and list(each.interval),
                "unit": each.figure.unit,
                "confounded_with": list(each.confounded_with),
            }
            for name, each in self.constants.items()
        }
        metrics = {name: _metric_json(each) for name, each in self.metrics.items()}
        return {"constants": constants, "rows": self.rows, "metrics": metrics, "lines": self.lines}

    def plot(self, metric: str | None = None) -> "Plot":
        """Measured against predicted, by default of the first metric."""
        if (name := metric or next(iter(self.metrics))) not in self.metrics:
            raise InputError(f"no '{name}' was measured. {suggest(name, self.metrics)}")
        return plotly_figure(fit_figure(name, self.metrics[name]))

    def save(self, to: str | os.PathLike[str], *, force: bool = False) -> None:
        """One HTML page with the plots. `force` replaces a file that teamsmith did not write."""
        from teamsmith.report.pages import fit_page

        with output_beside(as_page(to), lambda: self._inputs, force=force) as file:
            write_page(fit_page(self.mission, str(self), self.metrics), file)

    def _errors(self) -> Iterator[str]:
        for name, each in self.metrics.items():
            error, share = _error(each.held_out, each.measured)
            if error is None:
                yield f"{name} could not be predicted for all runs that were held out."
                continue
            size = format_quantity(float(f"{from_si(error, each.unit):.3g}"), each.unit)
            size += "" if share is None else f", or {100 * share:.2g} %"
            yield f"On runs that were held out, {name} is off by {size} (root mean square)."
            if error >= (spread := pstdev(each.measured)) and spread and len(set(each.predicted)) > 1:
                yield "That is no better than taking the mean of all runs, so the model does not explain them."


def _error(predicted: list[float], measured: list[float]) -> tuple[float | None, float | None]:
    """The root mean square, and that of each as a share of what was measured."""
    errors = [guess - true for guess, true in zip(predicted, measured, strict=True)]
    if not all(map(math.isfinite, errors)):
        return None, None
    shares = [error / true for error, true in zip(errors, measured, strict=True)] if all(measured) else []
    return math.sqrt(fmean(e * e for e in errors)), math.sqrt(fmean(s * s for s in shares)) if shares else None


def _metric_json(metric: Comparison) -> dict[str, Any]:
    error, share = _error(metric.held_out, metric.measured)
    return {
        "held_out_error": error,
        "held_out_share": share,
        "measured": metric.measured,
        "predicted": metric.predicted,
    }
