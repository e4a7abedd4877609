"""The public view of a study file."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamsmith.api.outputs import as_page, data_frame, output_file, plotly_figure, write_page
from teamsmith.api.source_model import currency
from teamsmith.explorer import wording
from teamsmith.explorer.agreement import Confirmation, refutations, stored_confirmations
from teamsmith.explorer.contest import Contest, rank
from teamsmith.explorer.export import write_csv, write_json
from teamsmith.explorer.ranking import RULED_OUT, Ranking, RuledOut
from teamsmith.explorer.schema import CONFIRMING, RETRIED, SUPERSEDED
from teamsmith.explorer.sensitivity.results import SENSITIVITY
from teamsmith.explorer.store import CRITERIA, SETTINGS, Includes, read_store
from teamsmith.explorer.trial import Trial
from teamsmith.model.design import Design, only_design
from teamsmith.model.run import Run
from teamsmith.model.values import Scalar
from teamsmith.support.errors import InputError, TeamsmithError, counted, suggest

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

    from teamsmith.api.replaying import Replay
    from teamsmith.explorer.explaining.explanation import Explanation
    from teamsmith.explorer.explaining.results import Results
    from teamsmith.explorer.sensitivity.results import Sensitivity
    from teamsmith.model.trace import StoredTrace

_log = logging.getLogger("teamsmith")


class Study:
    """The runs in a study file. Get one from `Mission.explore` or `open_study`. There is nothing to close."""

    def __init__(self, path: Path, includes: Includes | None = None, *, settled: bool | None = None) -> None:
        self._named, self._absolute = path, path.absolute()
        self._includes = includes
        self._settled = settled  # as the search that gave this view asked

    def __repr__(self) -> str:
        return f"<study {self.path}>"

    @property
    def path(self) -> Path:
        """The file, as it was named, or in full if the working folder has changed since."""
        return self._named if self._named.absolute() == self._absolute else self._absolute

    def runs(self) -> Iterator[Run]:
        """The runs that match the model as last explored, in the order in which the search asked for them."""
        with read_store(self.path) as store:
            yield from (run for run in store.runs() if not self._includes or self._includes(run.design))

    def rank(self) -> Ranking:
        """Rank the designs by the model's requirements and objectives as they are now.

        If the model is gone, they are ranked as last explored.
        """
        with read_store(self.path) as store:
            (criteria, stale, notice), ruled_out = currency(store, self.path), store[RULED_OUT]
            if ruled_out.count and not criteria.rules_out_the_same_as(store[CRITERIA]):
                untried = counted(ruled_out.count, "design")
                _log.warning(f"The earlier requirements ruled out {untried} unsimulated. Explore again to try them.")
                ruled_out = RuledOut()
            fetch = partial(_fetch, self.path.resolve())
            ranking = rank(Contest(store, criteria, fetch, self._includes, self._settled))
            ranking = replace(ranking, ruled_out=ruled_out, settings=store[SETTINGS], stale=stale, notice=notice)
            if notice:
                _log.warning(wording.notice(ranking))
            return replace(ranking, refutations=refutations(store, ranking))

    def confirm(
        self,
        simulator: str,
        *,
        top: int = 5,
        repeats: int | None = None,
        options: Mapping[str, object] | None = None,
        middleware: str | None = None,
        record: str | os.PathLike[str] | None = None,
        workers: int | None = None,
        timeout: float | str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Confirmation:
        """Rerun the best designs on another simulator, each with all its seeds or the first `repeats`, and compare.

        The new runs are stored and reused, but not ranked. The result has the fields of the command's JSON.
        """
        from teamsmith.api.confirming import confirm
        from teamsmith.api.evaluators import SimulatorSetup
        from teamsmith.api.simulating import Machines

        setup, machines = SimulatorSetup(simulator, options, middleware, record), Machines(timeout, workers)
        return confirm(self.path, self.rank, setup, machines, progress or no_progress, top=top, repeats=repeats)

    def sensitivity(
        self,
        design: Design | str | None = None,
        *,
        repeats: int | None = None,
        samples: int | None = None,
        options: Mapping[str, object] | None = None,
        middleware: str | None = None,
        workers: int | None = None,
        timeout: float | str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> "Sensitivity":
        """Find how far each constant may be off before the best design, or this one, is no longer the choice.

        `repeats` counts the seeds for each value, and `samples` the draws of the uncertain constants. The new runs are
        stored and reused, but not ranked. The result prints as the command does, and has `to_json()`.
        """
        from teamsmith.api.evaluators import SimulatorSetup
        from teamsmith.api.sensitivity import sensitivity
        from teamsmith.api.simulating import Machines

        chosen, machines = None if design is None else self._find(design), Machines(timeout, workers)
        setup = SimulatorSetup(options=options, middleware=middleware)
        return sensitivity(self.path, self.rank(), chosen, setup, machines, progress or no_progress, repeats, samples)

    def explain(
        self,
        design: Design | str | None = None,
        *,
        try_changes: bool = False,
        options: Mapping[str, object] | None = None,
        middleware: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> "Explanation":
        """Say why designs pass or fail. The result prints as the command does, and has `to_json()`.

        Its single changes, and the run that it tells of, are those of `design`, or else of the best. `try_changes`
        first simulates and stores the single changes that the study lacks.
        """
        from teamsmith.api import explaining
        from teamsmith.api.evaluators import SimulatorSetup

        results = self._results()
        id = None if design is None else self._find(design).id
        if try_changes and results.rows:
            changed = results.row(id) if id else results.rows[0]
            setup = SimulatorSetup(options=options, middleware=middleware)
            explaining.try_changes(self.path, results, changed, setup, progress or no_progress)
            results = self._results()
            if results.rows[0].design != changed.design:  # a change is the best now, and its own changes are untried
                id = changed.design.id
        return explaining.explanation_of(self.path, results, results.row(id) if id else None)

    def report(self, to: str | os.PathLike[str], *, replay: bool | None = None, force: bool = False) -> None:
        """Write one HTML file. It replays the first design if the study has its trace, unless `replay` is false.

        Only if `replay` is true is a missing trace made, which runs the model's code.
        `force` replaces a file that teamsmith did not write.
        """
        from teamsmith.api.explaining import explanation_of
        from teamsmith.report.pages import report_page

        with output_file(as_page(to), self.path, force=force) as file:
            results = self._results()
            with read_store(self.path) as store:
                if store[SENSITIVITY] and not results.sensitivity:
                    _log.warning("The study has changed since `sensitivity` ran. Run that again to have it reported.")
            wanted = results.rows and replay is not False
            trace = self._trace(results, bool(replay)) if wanted else "This report was made without one."
            explanation = explanation_of(self.path, results, None)
            confirmations = self._confirmations(results)
            write_page(report_page(self.path.name, results, explanation, confirmations, trace), file)

    def replay(
        self,
        design: Design | str | None = None,
        *,
        seed: int | None = None,
        conditions: Mapping[str, object] | None = None,
        simulator: str = "embedded",
        options: Mapping[str, object] | None = None,
        middleware: str | None = None,
    ) -> "Replay":
        """Simulate a run again and trace it: by default the best design's, and of a design that fails, its worst.

        The result has its `run`, `plot(what)`, `frame(what)` and `save(file)`.
        """
        from teamsmith.api.evaluators import SimulatorSetup
        from teamsmith.api.replaying import replay

        return replay(
            self.path, self._find(design), seed, conditions or {}, SimulatorSetup(simulator, options, middleware)
        )

    def plot(
        self,
        kind: str = "front",
        metric: str | None = None,
        *,
        against: str | None = None,
        where: Mapping[str, Scalar] | None = None,
        designs: Sequence[str] = (),
    ) -> "Figure":
        """One of the report's plots: front, tradeoff, histogram, effects, trend, spread, progress or agreement."""
        from teamsmith.report.choosing import plot

        results = self._results()
        confirmations = partial(self._confirmations, results)
        return plotly_figure(plot(results, kind, metric, against, where or {}, designs, confirmations))

    def frame(self, of: str = "runs") -> "DataFrame":
        """A pandas frame with a row for each of the `runs` or `designs`. Its `attrs["units"]` has the units."""
        from teamsmith.report.tables import flat_designs, flat_runs

        if of not in ("runs", "designs"):
            raise InputError(f"a study has no frame '{of}'. {suggest(of, ('runs', 'designs'))}")
        results = self._results()
        headings, cells = flat_runs(self.runs()) if of == "runs" else flat_designs(results)
        return data_frame(cells, results.criteria.units | results.units, headings)

    def designs(self) -> list[Design]:
        """All designs that were ever simulated."""
        with read_store(self.path) as store:
            return store.designs("")

    def export(
        self,
        to: str | os.PathLike[str] | None = None,
        *,
        format: str | None = None,
        superseded: bool = False,
        force: bool = False,
    ) -> None:
        """Write every run to a file, or to standard output. `superseded` adds those that are no longer ranked.

        The format is by default `csv` for a .csv file, and otherwise `json`.
        `force` replaces a file that teamsmith did not write.
        """
        format = format or ("csv" if str(to).lower().endswith(".csv") else "json")
        writers: dict[str, Callable[..., None]] = {"json": write_json, "csv": partial(write_csv, superseded=superseded)}
        if format not in writers:
            raise InputError(f"there is no format '{format}'. {suggest(format, writers)}")

        def rows() -> Iterator[dict[str, Any]]:
            yield from (run.to_json() for run in self.runs())
            with read_store(self.path) as store:
                yield from (run.to_json() for run in store.runs(CONFIRMING))
                for standing in (SUPERSEDED, RETRIED) if superseded else ():
                    yield from ({**run.to_json(), "superseded": True} for run in store.runs(standing))

        if to is None:
            writers[format](rows, sys.stdout)
            return
        with output_file(to, self.path, force=force) as file:
            if format == "csv" and not all(str(row).isascii() for row in rows()):
                file.write("\ufeff")  # without this mark, spreadsheets misread accents
            writers[format](rows, file)

    def _repr_html_(self) -> str:
        from teamsmith.report.pages import notebook_summary

        return notebook_summary(self._results())

    def _results(self) -> "Results":
        from teamsmith.explorer.explaining.results import Results

        ranking = self.rank()
        with read_store(self.path) as store:
            return Results.read(store, ranking, self._includes)

    def _trace(self, results: "Results", may_simulate: bool) -> "StoredTrace | str":
        """Of the first design, or why there is none."""
        if results.trace:
            return results.trace
        if not may_simulate:
            _log.info("The study has no trace of the first design. `report --replay` runs the model's code for one.")
            return "The study has no trace of this design."
        try:
            return self.replay(results.rows[0].design)._stored()
        except TeamsmithError as error:
            _log.warning(f"The report has no replay: {error}")
            return "There is none: the model has changed or is not at hand, or the run cannot be made again."

    def _confirmations(self, results: "Results") -> list[Confirmation]:
        with read_store(self.path) as store:
            return stored_confirmations(store, results.ranking)

    def _find(self, design: Design | str | None) -> Design:
        """Among those that have runs. By default the first in the ranking."""
        if design is None:
            if not (entries := self.rank().entries):
                raise InputError(f"{self.path} has no runs yet")
            return entries[0].design
        if not isinstance(design, Design | str):
            raise InputError(
                f"a design is named by its id, not by a {type(design).__name__}. Did you mean its .design?"
            )
        id = design if isinstance(design, str) else design.id
        with read_store(self.path) as store:
            found = [each for each in store.designs(id.lower()) if any(store.runs(design=each.id))]
        return only_design(found, id)


def no_progress(done: int, planned: int) -> None:
    """For a caller who does not ask to be told."""


def _fetch(path: Path, ids: Sequence[str]) -> list[tuple[Design, list[Trial]]]:
    with read_store(path) as store:
        found = list(store.fetch(ids))
    if not all(trials for _, trials in found):
        raise TeamsmithError(f"{path} has changed since it was ranked. Rank it again.")
    return found


def open_study(path: str | os.PathLike[str]) -> Study:
    """Open a study that `explore` has made."""
    with read_store(Path(path)):
        return Study(Path(path))
