"""Reads a day's transport orders from CSV."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from teamsmith.dsl.readers.cells import NO_VALUE, is_summary, joined_words
from teamsmith.dsl.readers.job_columns import columns_by_role, is_time_allowed, job_table
from teamsmith.dsl.readers.job_values import JobValues
from teamsmith.dsl.readers.tables import Column, Row, cell_of, read_sheet
from teamsmith.dsl.readers.timelines import Timeline
from teamsmith.dsl.syntax.problems import Problems
from teamsmith.dsl.syntax.source import Source
from teamsmith.dsl.syntax.vocabulary import is_name
from teamsmith.model.jobs import ListedJob
from teamsmith.support.errors import ModelError, listed, suggest
from teamsmith.support.garbage import no_collection


class ReadJobs(NamedTuple):
    rows: tuple[ListedJob, ...]  # in the order of release
    ignored: tuple[str, ...]  # the headings of the columns that were not used


def read_jobs(path: Path, sites: Collection[str], start: float | None = None) -> ReadJobs:
    """Clock times and dates count from `start`, in seconds after midnight, or else from the first order."""
    problems = Problems()
    with no_collection(), problems.caught():
        return _read(read_sheet(path), _Sites(sites), start, problems)
    raise ModelError(problems.diagnostics)


class _Sites:
    """Finds the site that a cell means, though a list of places may have changed its name."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = dict.fromkeys(names)
        self._by_last_word: dict[str, list[str]] = {}
        for name in names:
            self._by_last_word.setdefault(name.rpartition("_")[2].casefold(), []).append(name)
        self._meant: dict[str, str] = {}

    def matching(self, text: str) -> list[str]:
        words = text if text in self._names else joined_words(text)
        if words in self._names:
            return [words]
        alike = self._by_last_word.get(words.rpartition("_")[2].casefold(), []) if words else []
        for case in (str, str.casefold):
            found = [name for name in alike if case(name) == case(words)]
            if not found and not is_name(words):
                found = [name for name in alike if case(name).endswith(case(f"_{words}"))]
            if found:
                return found
        return []

    def meant(self, row: Row, column: Column | None, problems: Problems) -> str:
        if not column:
            return ""
        text, span = cell_of(row, column)
        if text not in self._meant:
            found = self.matching(text)
            if not found and text.lower() in NO_VALUE:
                problems.error(span, f"this job has no site under '{column.heading.text}'")
                return ""
            self._meant[text] = found[0] if found else ""
            if not found:
                problems.error(span, f"there is no site '{text}'", suggest(joined_words(text), self._names))
            elif len(found) > 1:
                problems.error(span, f"'{text}' could be any of the sites {listed(found)}", "Write its name in full.")
        return self._meant[text]


def _read(source: Source, sites: _Sites, start: float | None, problems: Problems) -> ReadJobs:
    table = job_table(source)
    columns = columns_by_role(table.header)
    first = next(number for number, heading in enumerate(table.header) if heading.text)
    jobs = (row for row in table.below if _is_job(row, columns, sites))
    rows = [row for row in table._replace(below=jobs).body("jobs") if table.lines_up(row, first, problems)]
    ends = [[sites.meant(row, columns.get(role), problems) for role in ("from", "to")] for row in rows]
    values = JobValues(table, columns, rows, problems)
    is_length = "due" in columns and is_time_allowed(columns["due"], columns["release"])
    releases = values.moments("release", "date")
    dues = values.lengths("due") if is_length else values.moments("due", "due date")
    weights, priorities = values.weights(), values.priorities()
    loads, unloads = ({row: each.seconds for row, each in values.lengths(role).items()} for role in ("load", "unload"))
    problems.stop_if_any_error()
    timeline = Timeline(list(releases.values()), list(dues.values()), start)
    due_times = {}
    for row, due in dues.items():
        with problems.caught():
            due_times[row] = timeline.due(row, due, is_length)
    problems.stop_if_any_error()
    found = [
        ListedJob(
            release,
            pickup,
            dropoff,
            weights.get(row),
            priorities.get(row),
            due_times.get(row),
            loads.get(row),
            unloads.get(row),
        )
        for row, (release, (pickup, dropoff)) in enumerate(zip(timeline.releases, ends, strict=True))
    ]
    used = {column.number for role, column in columns.items() if role in values.used or role in ("from", "to")}
    ignored = (heading.text for number, heading in enumerate(table.header) if heading.text and number not in used)
    return ReadJobs(tuple(sorted(found, key=lambda job: job.release)), tuple(ignored))


def _is_job(row: Row, columns: dict[str, Column], sites: _Sites) -> bool:
    """It may instead be a comment, a total, or the header again on a new page."""
    release = cell_of(row, columns["release"]).text
    if release == columns["release"].heading.text:
        return False
    label = next(cell.text for cell in row if cell.text)
    is_comment = label.startswith("#") and not re.match("[0-9]", release)
    if not (is_comment or (label[0].isalpha() and is_summary(label))):
        return True
    return any(sites.matching(cell_of(row, columns[role]).text) for role in ("from", "to") if role in columns)
