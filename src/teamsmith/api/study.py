"""The public view of a study file."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from teamsmith.api.source_model import current_criteria, stored_criteria
from teamsmith.explorer.agreement import Confirmation
from teamsmith.explorer.export import WRITERS
from teamsmith.explorer.ranking import Ranking, RuledOut, rank
from teamsmith.explorer.store import CONFIRMING, SUPERSEDED, read_store
from teamsmith.explorer.trial import Trial
from teamsmith.model.design import Design
from teamsmith.model.errors import InputError, TeamsmithError, counted, suggest
from teamsmith.model.files import replacing
from teamsmith.model.run import Run

_log = logging.getLogger("teamsmith")


class Study:
    """Stored runs. It holds no file open, so there is nothing to close."""

    def __init__(self, path: Path, includes: Callable[[Design], bool] | None = None) -> None:
        self.path = path
        self._includes = includes

    def __repr__(self) -> str:
        return f"<study {self.path}>"

    def runs(self) -> Iterator[Run]:
        """The runs that match the model as last explored, in the order in which the search asked for them."""
        with read_store(self.path) as store:
            yield from (run for run in store.runs() if not self._includes or self._includes(run.design))

    def rank(self) -> Ranking:
        """By the model's requirements and objectives as they are now, or as last explored if it is gone."""
        with read_store(self.path) as store:
            criteria, explored = current_criteria(store, self.path), stored_criteria(store)
            ruled_out = RuledOut.model_validate(store.fact("ruled_out") or {})
            if ruled_out.count and criteria.static_requirements != explored.static_requirements:
                untried = counted(ruled_out.count, "design")
                _log.warning(f"The earlier requirements ruled out {untried} unsimulated. Explore again to try them.")
                ruled_out = RuledOut()
            # The finalists won a race by the criteria of the time.
            finalists = store.fetch(store.fact("finalists") or () if criteria == explored else ())
            return rank(
                criteria,
                store.trials_by_design(self._includes),
                [each for each in finalists if not self._includes or self._includes(each[0])],
                partial(_fetch, self.path.resolve()),
                ruled_out,
                store.fact("settings") or {},
            )

    def confirm(
        self,
        simulator: str,
        *,
        top: int = 5,
        repeats: int = 1,
        options: Mapping[str, object] | None = None,
        middleware: str | None = None,
        record: str | os.PathLike[str] | None = None,
        workers: int | None = None,
        timeout: float | str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Confirmation:
        """Rerun the best designs on another simulator, each with the first `repeats` of its seeds, and compare.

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

    def designs(self, id_start: str = "") -> list[Design]:
        """Those that were ever simulated and whose id starts like this."""
        with read_store(self.path) as store:
            return store.designs(id_start.lower())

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
        if Path(to).exists() and (Path(to).samefile(self.path) or Path(to).suffix in (".study", ".mission")):
            raise InputError(f"exporting to {to} would destroy it. Name another file.")
        with replacing(Path(to)) as file:
            if format == "csv" and not all(str(row).isascii() for row in rows()):
                file.write("\ufeff")  # without this mark, spreadsheets misread accents
            WRITERS[format](rows, file)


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
