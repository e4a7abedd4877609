"""Fills the HTML templates. A page holds all that it needs, and its policy forbids any request."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from teamsmith.explorer.agreement import Confirmation
from teamsmith.explorer.explaining.advice import advice_from
from teamsmith.explorer.explaining.explanation import Explanation
from teamsmith.explorer.explaining.results import Results
from teamsmith.explorer.wording import NEVER_NOTE
from teamsmith.model.describing import as_settings, describe
from teamsmith.model.trace import StoredTrace
from teamsmith.model.units import format_quantity
from teamsmith.report.design_plots import MOST_POINTS
from teamsmith.report.fit_plots import Comparison, fit_figure
from teamsmith.report.gallery import galleries
from teamsmith.report.tables import design_table
from teamsmith.support.errors import counted

_ROWS_IN_A_NOTEBOOK = 10


def report_page(
    study: str,
    results: Results,
    explanation: Explanation,
    confirmations: Sequence[Confirmation],
    trace: StoredTrace | str,
) -> str:
    """In place of a trace there may be the reason why there is none."""
    plots = galleries(results, confirmations)
    return _render(
        "report.html.j2",
        study=study,
        results=results,
        explanation=explanation,
        confirmations=confirmations,
        runs=sum(len(row.trials) for row in results.rows),
        thinned_to=MOST_POINTS if len(results.rows) > MOST_POINTS else None,
        table=design_table(results),
        plots=plots,
        plotly=_plotly() if any(plots.values()) else "",
        replay=_replay(trace, results.criteria.shown_units) if isinstance(trace, StoredTrace) else None,
        no_replay=trace if isinstance(trace, str) else "",
    )


def replay_page(mission: str, trace: StoredTrace, units: dict[str, str]) -> str:
    return _render("replay.html.j2", mission=mission, replay=_replay(trace, units))


def fit_page(mission: str, summary: str, metrics: Mapping[str, Comparison]) -> str:
    plots = {"fit": {name: [("", fit_figure(name, metric))] for name, metric in metrics.items()}}
    return _render("fit.html.j2", mission=mission, summary=summary, plots=plots, plotly=_plotly())


def notebook_summary(results: Results) -> str:
    return _render(
        "notebook.html.j2", results=results, advice=advice_from(results), rows=results.rows[:_ROWS_IN_A_NOTEBOOK]
    )


def _replay(trace: StoredTrace, units: dict[str, str]) -> dict[str, Any]:
    return {
        "run": trace.run,
        "description": describe(trace.run.design, units),
        "settings": as_settings(trace.run.conditions, units),
        "scene": trace.scene,
    }


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def _plotly() -> Markup:
    return Markup((files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("teamsmith", "templates/report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals |= {"counted": counted, "quantity": format_quantity, "never_note": NEVER_NOTE}
    return environment
