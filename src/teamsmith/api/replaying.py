"""A stored run, simulated again and replayed."""

import html
import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from teamsmith.api.checking import check_number
from teamsmith.api.evaluators import SimulatorSetup, make_evaluator
from teamsmith.api.outputs import as_page, data_frame, output_file, plotly_figure, write_page
from teamsmith.api.source_model import explored_model, lost_password
from teamsmith.api.tracing import left_nothing, run_to_show, traced
from teamsmith.explorer.store import read_store
from teamsmith.model import limits
from teamsmith.model.describing import as_settings, written_as
from teamsmith.model.design import Design
from teamsmith.model.mission import Mission
from teamsmith.model.run import Run
from teamsmith.model.trace import RunTrace, StoredTrace
from teamsmith.report.scene import to_store
from teamsmith.support.errors import InputError, listed, suggest

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

_log = logging.getLogger("teamsmith")


class Replay:
    """One run over time. Get one from `Study.replay`."""

    def __init__(self, study: Path, mission: Mission, trace: RunTrace) -> None:
        self.run: Run = trace.run
        self._study, self._mission, self._trace = study, mission, trace

    def __repr__(self) -> str:
        return f"<replay of design {self.run.design.id}, seed {self.run.seed}>"

    def save(self, to: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the animation, as one HTML file. `force` replaces a file that teamsmith did not write."""
        with output_file(as_page(to), self._study, force=force) as file:
            write_page(self._page(), file)

    def plot(self, what: str = "paths") -> "Figure":
        """`paths`, `tilted` to see heights, `time_use`, or over time a metric, a variable, `energy` or `altitude`."""
        from teamsmith.report.trace_plots import plot_trace

        return plotly_figure(plot_trace(self._trace, what))

    def frame(self, what: str = "paths") -> "DataFrame":
        """`paths` has a row for each time and robot, and `metrics` one for each time."""
        from teamsmith.report.trace_plots import series_in

        trace, names = self._trace, [robot.name for robot in self._trace.scenario.robots]
        if what == "metrics":
            series = {name: each for name, each in series_in(trace).items() if each.values.ndim == 1}
            times = {"time": next((each.times for each in series.values()), ())}
            columns = times | {f"metrics.{n}" if n == "time" else n: each.values for n, each in series.items()}
            return data_frame(columns, {"time": "s"} | {name: each.unit for name, each in series.items()})
        if what != "paths":
            raise InputError(f"a replay has no frame '{what}'. {suggest(what, ('paths', 'metrics'))}")
        paths = {
            "time": trace.times.repeat(len(names)),
            "robot": np.tile(names, len(trace.times)),
            **{axis: trace.points[..., index].ravel() for index, axis in enumerate("xyz")},
            "heading": trace.headings.ravel(),
            "energy": trace.energies.ravel(),
            "working": trace.working.ravel() > 0,
        }
        return data_frame(paths, {"time": "s", "x": "m", "y": "m", "z": "m", "heading": "rad", "energy": "J"})

    def _stored(self) -> StoredTrace:
        return to_store(self._trace)

    def _page(self) -> str:
        from teamsmith.report.pages import replay_page

        return replay_page(self._mission.name, self._stored(), self._mission.criteria)

    def _repr_html_(self) -> str:
        page = html.escape(self._page())
        return f'<iframe srcdoc="{page}" title="Replay" style="width: 100%; height: 820px; border: 0"></iframe>'


def replay(
    study: Path, design: Design, seed: int | None, conditions: Mapping[str, object], setup: SimulatorSetup
) -> Replay:
    with read_store(study) as store:
        mission, runs = explored_model(store, study, design).mission, list(store.runs(design=design.id))
        if reason := lost_password(store):
            _log.warning(f"The replay may differ, as {reason}.")
    chosen = run_to_show(mission, runs, _with_conditions(mission, runs, conditions), seed)
    case, seed = chosen.conditions, chosen.seed if seed is None else seed
    alike = [run for run in runs if run.conditions == case]
    check_number("the seed", seed, 0, limits.SEED)
    stored = next((run for run in alike if (run.seed, run.simulator) == (seed, setup.simulator)), None)
    if stored and left_nothing(stored):
        raise InputError(f"this run left nothing to replay: {stored.error}")
    with closing(make_evaluator(mission, setup)) as evaluator:
        evaluator.check_reach([design])
        trace = traced(evaluator, design, case, seed)
    if stored and (differing := stored.differences(trace.run)):
        _log.warning(
            f"The replay differs from the stored run in {listed(differing)}. "
            "The simulator may have changed since, or the code uses chance that does not follow the seed."
        )
    return Replay(study, mission, trace)


def _with_conditions(mission: Mission, runs: Sequence[Run], wanted: Mapping[str, object]) -> Sequence[Run]:
    for name, value in wanted.items():
        known = list({run.conditions[name]: None for run in runs if name in run.conditions})
        if not known:
            raise InputError(f"these runs have no condition '{name}'. {suggest(name, runs[0].conditions)}".strip())
        if (meant := written_as(str(value), known, mission.criteria.units.get(name, ""))) is None:
            settings = [as_settings({name: each}, mission.criteria.shown_units)[0] for each in known]
            raise InputError(f"no run has {name}={value}. There are {listed(settings, 12)}.")
        runs = [run for run in runs if run.conditions.get(name) == meant]
    return runs
