"""The public view of a study file."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamsmith.api.outputs import data_frame, output_file, plotly_figure
from teamsmith.api.source_model import current_criteria, stored_criteria
from teamsmith.explorer.agreement import Confirmation, refutations, stored_confirmations
from teamsmith.explorer.export import WRITERS
from teamsmith.explorer.finals import Finals
from teamsmith.explorer.history import History
from teamsmith.explorer.ranking import Ranking, RuledOut, rank
from teamsmith.explorer.store import CONFIRMING, SUPERSEDED, read_store
from teamsmith.explorer.trial import Trial
from teamsmith.model.design import Design, only_design
from teamsmith.model.errors import InputError, TeamsmithError, counted, suggest
from teamsmith.model.run import Run
from teamsmith.model.values import Scalar

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

    from teamsmith.api.replaying import Replay
    from teamsmith.explorer.explaining.explanation import Explanation
    from teamsmith.explorer.explaining.sheet import Sheet

_log = logging.getLogger("teamsmith")


class Study:
    """Stored runs. It holds no file open, so there is nothing to close."""

    def __init__(
        self, path: Path, includes: Callable[[Design], bool] | None = None, *, settled: bool | None = None
    ) -> None:
        self.path = path
        self._includes = includes
        self._settled = settled  # as the search that gave this view asked

    def __repr__(self) -> str:
        return f"<study {self.path}>"

    def runs(self) -> Iterator[Run]:
        """The runs that match the model as last explored, in the order in which the search asked for them."""
        with read_store(self.path) as store:
            yield from (run for run in store.runs() if not self._includes or self._includes(run.design))

    def rank(self) -> Ranking:
        """By the model's requirements and objectives as they are now, or as last explored if it is gone."""
        with read_store(self.path) as store:
            (criteria, stale), explored = current_criteria(store, self.path), stored_criteria(store)
            ruled_out = RuledOut.model_validate(store.fact("ruled_out") or {})
            if ruled_out.count and criteria.static_requirements != explored.static_requirements:
                untried = counted(ruled_out.count, "design")
                _log.warning(f"The earlier requirements ruled out {untried} unsimulated. Explore again to try them.")
                ruled_out = RuledOut()
            ranking = rank(
                criteria,
                partial(store.trials_by_design, self._includes),
                partial(_fetch, self.path.resolve()),
                Finals.of(store),
                in_all=store.ranked_design_count(),
                settled=History.of(store).settles if self._settled is None else self._settled,
            )
            settings, refuted = store.fact("settings") or {}, refutations(store, ranking)
            return replace(ranking, ruled_out=ruled_out, settings=settings, stale=stale, refutations=refuted)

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

        The new runs are stored and reused, but not ranked.
        """
        from teamsmith.api.confirming import confirm
        from teamsmith.api.testbeds import make_testbed

        return confirm(
            self.path,
            self.rank,
            partial(make_testbed, simulator=simulator, options=options, middleware=middleware, record=record),
            top=top,
            repeats=repeats,
            workers=workers,
            timeout=timeout,
            progress=progress or (lambda done, planned: None),
        )

    def explain(
        self,
        design: Design | str | None = None,
        *,
        try_changes: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> "Explanation":
        """Why designs pass or fail. Single changes, and the run that is told of, are `design`'s or else the best's.

        `try_changes` first simulates and stores the single changes that the study lacks.
        """
        from teamsmith.api import explaining
        from teamsmith.explorer.explaining.factors import factors_of

        sheet = self._sheet()
        id = None if design is None else self._find(design).id
        if try_changes and sheet.rows:
            changed = sheet.row(id) if id else sheet.rows[0]
            explaining.try_changes(self.path, sheet, changed, progress or (lambda done, planned: None))
            sheet = self._sheet()
            if sheet.rows[0].design != changed.design:  # a change is the best now, and its own changes are untried
                id = changed.design.id
        return explaining.explanation_of(self.path, sheet, factors_of(sheet), sheet.row(id) if id else None)

    def report(self, to: str | os.PathLike[str], *, replay: bool = True) -> None:
        """Write one HTML file. With `replay` the first design is simulated again, which runs the model's code."""
        from teamsmith.api.explaining import explanation_of
        from teamsmith.explorer.explaining.factors import factors_of
        from teamsmith.report.pages import report_page

        with output_file(to, self.path) as file:
            sheet, film = self._sheet(), None
            factors, reason = factors_of(sheet), "This report was made without one."
            try:
                film = self.replay(sheet.rows[0].design)._film if replay and sheet.rows else None
            except TeamsmithError as error:
                _log.warning(f"The report has no replay: {error}")
                reason = "There is none: the model has changed or is not at hand, or the run cannot be made again."
            explanation = explanation_of(self.path, sheet, factors, None)
            confirmations = self._confirmations(sheet)
            file.write(report_page(self.path.name, sheet, explanation, factors, confirmations, film or reason))

    def replay(
        self,
        design: Design | str | None = None,
        *,
        seed: int | None = None,
        conditions: Mapping[str, object] | None = None,
        simulator: str = "embedded",
    ) -> "Replay":
        """Simulate a run again and film it: by default the best design's, and of a design that fails, its worst."""
        from teamsmith.api.replaying import replay

        return replay(self.path, self._find(design), seed, conditions or {}, simulator)

    def plot(
        self,
        kind: str = "front",
        metric: str | None = None,
        *,
        against: str | None = None,
        where: Mapping[str, Scalar] | None = None,
        designs: Sequence[str] = (),
    ) -> "Figure":
        """One of the report's plots: front, histogram, effects, trend, spread, progress or agreement."""
        from teamsmith.report.choosing import plot

        sheet = self._sheet()
        confirmations = partial(self._confirmations, sheet)
        return plotly_figure(plot(sheet, kind, metric, against, where or {}, designs, confirmations))

    def frame(self, of: str = "runs") -> "DataFrame":
        """A pandas frame with a row for each of the `runs` or `designs`. Its `attrs["units"]` has the units."""
        from teamsmith.report.tables import design_records, run_records

        if of not in ("runs", "designs"):
            raise InputError(f"a study has no frame '{of}'. {suggest(of, ('runs', 'designs'))}")
        sheet = self._sheet()
        records = run_records(self.runs()) if of == "runs" else design_records(sheet)
        return data_frame(records, sheet.criteria.units | sheet.units)

    def designs(self) -> list[Design]:
        """Those that were ever simulated."""
        with read_store(self.path) as store:
            return store.designs("")

    def export(
        self, to: str | os.PathLike[str] | None = None, *, format: str | None = None, superseded: bool = False
    ) -> None:
        """Write every run to a file, or to standard output. `superseded` adds those of earlier models.

        The format is by default `csv` for a .csv file, and otherwise `json`.
        """
        format = format or ("csv" if str(to).lower().endswith(".csv") else "json")
        if format not in WRITERS:
            raise InputError(f"there is no format '{format}'. {suggest(format, WRITERS)}")

        def rows() -> Iterator[dict[str, Any]]:
            yield from (run.to_json() for run in self.runs())
            with read_store(self.path) as store:
                yield from (run.to_json() for run in store.runs(CONFIRMING))
                if superseded:
                    yield from ({**run.to_json(), "superseded": True} for run in store.runs(SUPERSEDED))

        if to is None:
            WRITERS[format](rows, sys.stdout)
            return
        with output_file(to, self.path) as file:
            if format == "csv" and not all(str(row).isascii() for row in rows()):
                file.write("\ufeff")  # without this mark, spreadsheets misread accents
            WRITERS[format](rows, file)

    def _repr_html_(self) -> str:
        from teamsmith.report.pages import notebook_summary

        return notebook_summary(self._sheet())

    def _sheet(self) -> "Sheet":
        from teamsmith.explorer.explaining.sheet import Sheet

        ranking = self.rank()
        with read_store(self.path) as store:
            return Sheet.read(store, ranking, self._includes)

    def _confirmations(self, sheet: "Sheet") -> list[Confirmation]:
        with read_store(self.path) as store:
            return stored_confirmations(store, sheet.ranking)

    def _find(self, design: Design | str | None) -> Design:
        """Among those that are ranked. By default the first."""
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
