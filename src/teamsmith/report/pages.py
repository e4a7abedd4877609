"""Fills the HTML templates. A page holds all that it needs, and its policy forbids any request."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from teamsmith.explorer.agreement import Confirmation
from teamsmith.explorer.assessment import NEVER
from teamsmith.explorer.explaining.advice import advice_from
from teamsmith.explorer.explaining.explanation import Explanation
from teamsmith.explorer.explaining.mattering import blames
from teamsmith.explorer.explaining.results import Results
from teamsmith.explorer.explaining.stories import missed_in, verdict_on
from teamsmith.explorer.judging import Judge
from teamsmith.explorer.wording import NEVER_NOTE
from teamsmith.model.criteria import Criteria
from teamsmith.model.describing import as_settings, describe
from teamsmith.model.purchase import money
from teamsmith.model.trace import StoredTrace
from teamsmith.model.units import format_quantity
from teamsmith.report.design_plots import MOST_POINTS
from teamsmith.report.fit_plots import Comparison, fit_figure
from teamsmith.report.gallery import Panel, galleries
from teamsmith.report.movable import movable_thresholds
from teamsmith.report.tables import design_table
from teamsmith.report.time_use import team_shares, time_use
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
    plots, replay = galleries(results, confirmations), None
    if isinstance(trace, StoredTrace):
        replay, seconds = _replay(trace, results.criteria), np.array(trace.scene["timeUse"])
        replay["shares"] = team_shares(seconds) if seconds.any() else {}
        names = [robot["name"] for robot in trace.scene["robots"]]
        plots["time"] = {"by robot": [Panel("", time_use(names, seconds))]} if seconds.any() else {}
    return _render(
        "report.html.j2",
        study=study,
        results=results,
        explanation=explanation,
        confirmations=confirmations,
        runs=sum(len(row.trials) for row in results.rows),
        thinned_to=MOST_POINTS if len(results.rows) > MOST_POINTS else None,
        table=design_table(results),
        thresholds=movable_thresholds(results),
        plots=plots,
        plotly=_plotly() if any(plots.values()) else "",
        replay=replay,
        no_replay=trace if isinstance(trace, str) else "",
    )


def replay_page(mission: str, trace: StoredTrace, criteria: Criteria) -> str:
    return _render("replay.html.j2", mission=mission, replay=_replay(trace, criteria))


def fit_page(mission: str, summary: str, metrics: Mapping[str, Comparison]) -> str:
    plots = {"fit": {name: [("", fit_figure(name, metric))] for name, metric in metrics.items()}}
    return _render("fit.html.j2", mission=mission, summary=summary, plots=plots, plotly=_plotly())


def notebook_summary(results: Results) -> str:
    return _render(
        "notebook.html.j2", results=results, advice=advice_from(results), rows=results.rows[:_ROWS_IN_A_NOTEBOOK]
    )


def _replay(trace: StoredTrace, criteria: Criteria) -> dict[str, Any]:
    run, judge, units = trace.run, Judge(criteria), criteria.shown_units
    blamed = blames(judge, run, trace.reruns)
    return {
        "run": run,
        "description": describe(run.design, units),
        "settings": as_settings(run.conditions, units),
        "passes": not (run.error or missed_in(judge, run)),
        "verdict": [*(verdict_on(judge, run) if criteria.requirements else ()), *(each.sentence for each in blamed)],
        "figures": {
            name: format_quantity(value, run.units.get(name, "")) + (f" {NEVER}" if name in run.censored else "")
            for name, value in run.metrics.items()
        },
        "scene": trace.scene | {"blamed": [str(cause) for each in blamed for cause in each.causes]},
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
    environment.globals |= {"counted": counted, "quantity": format_quantity, "money": money, "never_note": NEVER_NOTE}
    return environment
