"""A study: one SQLite file that holds every run, and the criteria to rank them by."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from teamsmith.explorer.jobs import Job, Record
from teamsmith.explorer.migration import from_format_1
from teamsmith.explorer.trial import Trial
from teamsmith.model.design import Design
from teamsmith.model.errors import InputError, TeamsmithError
from teamsmith.model.run import Run
from teamsmith.model.values import Scalar

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"Team")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE designs (id TEXT PRIMARY KEY, choices TEXT NOT NULL);
CREATE TABLE runs (
    number INTEGER PRIMARY KEY,
    identity TEXT NOT NULL,
    seed INTEGER NOT NULL,
    design TEXT NOT NULL REFERENCES designs,
    standing INTEGER NOT NULL,
    final INTEGER NOT NULL,
    result TEXT NOT NULL,
    log TEXT NOT NULL,
    UNIQUE (identity, seed)
);
CREATE INDEX runs_by_design ON runs (design, seed);
COMMIT;
"""
SUPERSEDED, RANKED, CONFIRMING = 0, 1, 2  # the values of `standing`; the last is for a rerun on another simulator
_WITH_DESIGNS = "runs JOIN designs ON design = id"


class Store:
    """Runs are never deleted. Those that no longer match the model are kept, but not ranked."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def fact(self, name: str) -> Any:
        row = self._connection.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def note(self, **facts: Any) -> None:
        with self._connection:
            rows = ((name, json.dumps(value)) for name, value in facts.items())
            self._connection.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def take_on(
        self,
        version: str,
        is_current: Callable[[Design, dict[str, Scalar], str], bool],
        case_count: Callable[[Design], int],
        **facts: Any,
    ) -> int:
        """Take on the model as it is now, in one transaction. Returns the number of runs that this supersedes."""
        changes, superseded = [], 0
        if self.fact("version") != version:
            query = f"SELECT identity, standing, choices, result, count(*) FROM {_WITH_DESIGNS} GROUP BY identity"
            for identity, before, choices, result, count in self._connection.execute(query):
                fits = is_current(Design.model_validate_json(choices), from_json(result)["conditions"], identity)
                if (after := RANKED if fits else SUPERSEDED) != before:
                    changes.append((after, identity))
                    superseded += count * (before == RANKED)
            self._connection.executemany("UPDATE runs SET standing = ? WHERE identity = ?", changes)
            self._half_done = set(self._lacking_a_case(case_count))
            facts["half_done"] = sorted(self._half_done)
        self.note(version=version, **facts)
        return superseded

    def _lacking_a_case(self, case_count: Callable[[Design], int]) -> Iterator[tuple[str, int]]:
        """As when the model has gained a condition's value, or a victim."""
        query = (
            f"SELECT design, choices, seed, count(*) FROM {_WITH_DESIGNS} WHERE standing = {RANKED} "
            "GROUP BY design, seed ORDER BY design"
        )
        for (id, choices), rows in groupby(self._connection.execute(query), key=itemgetter(0, 1)):
            expected = case_count(Design.model_validate_json(choices))
            yield from ((id, seed) for _, _, seed, count in rows if count < expected)

    def has_ranked_runs(self) -> bool:
        return bool(self._connection.execute(f"SELECT 1 FROM runs WHERE standing = {RANKED} LIMIT 1").fetchone())

    def ranked_design_count(self) -> int:
        query = f"SELECT count(DISTINCT design) FROM runs WHERE standing = {RANKED}"
        return int(self._connection.execute(query).fetchone()[0])

    def finalists(self) -> set[str]:
        query = f"SELECT DISTINCT design FROM runs WHERE standing = {RANKED} AND final"
        return {id for (id,) in self._connection.execute(query)}

    def find(self, identity: str, seed: int) -> dict[str, Any] | None:
        query = "SELECT result FROM runs WHERE identity = ? AND seed = ?"
        row = self._connection.execute(query, (identity, seed)).fetchone()
        return from_json(row[0]) if row else None

    def add(
        self,
        runs: Sequence[tuple[str, Job, Record]],
        *,
        final: bool,
        standing: int = RANKED,
        up_next: Job | None = None,
    ) -> None:
        """`up_next` is the job after these. If it has the last one's design and seed, that seed is not ranked yet."""
        designs, seeds = {job.design.id: job.design for _, job, _ in runs}, {job.key for _, job, _ in runs}
        before = self._half_done
        half_done = (before - seeds) | (seeds & {up_next.key} if up_next else set())
        with self._connection:
            if half_done != before and standing == RANKED:
                self._connection.execute("REPLACE INTO facts VALUES ('half_done', ?)", [json.dumps(sorted(half_done))])
                self._half_done = half_done
            self._connection.executemany(
                "INSERT OR IGNORE INTO designs VALUES (?, ?)",
                [(id, design.model_dump_json()) for id, design in designs.items()],
            )
            self._connection.executemany(
                "INSERT INTO runs (identity, seed, design, standing, final, result, log) VALUES (?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (identity, seed) DO UPDATE SET result = excluded.result, log = excluded.log",
                [
                    (identity, job.seed, job.design.id, standing, final, record.result, record.log)
                    for identity, job, record in runs
                ],
            )

    def revive(self, identity: str, standing: int) -> None:
        with self._connection:
            query = f"UPDATE runs SET standing = ? WHERE identity = ? AND standing = {SUPERSEDED}"
            self._connection.execute(query, (standing, identity))

    def runs(self, standing: int = RANKED, design: str | None = None) -> Iterator[Run]:
        """In the order in which the search asked for them."""
        only, values = (" AND design = ?", (standing, design)) if design else ("", (standing,))
        query = f"SELECT choices, final, result, log FROM {_WITH_DESIGNS} WHERE standing = ?{only} ORDER BY number"
        for choices, final, result, log in self._connection.execute(query, values):
            yield Run(**from_json(result), design=Design.model_validate_json(choices), final=final, log=from_json(log))

    def designs(self, id_start: str) -> list[Design]:
        rows = self._connection.execute(
            "SELECT choices FROM designs WHERE id BETWEEN ? AND ?", (id_start, f"{id_start}~")
        )
        return [Design.model_validate_json(choices) for (choices,) in rows]

    def ids_in_order(self) -> list[str]:
        """Of the designs, as the search first came to them."""
        return [id for (id,) in self._connection.execute("SELECT id FROM designs ORDER BY rowid")]

    def trials_by_design(
        self, includes: Callable[[Design], bool] | None = None
    ) -> Iterator[tuple[str, dict[str, Scalar], list[Trial]]]:
        """Each design's id and parameters, with its current runs."""
        query = (
            f"SELECT design, choices, final, result, seed FROM {_WITH_DESIGNS} WHERE standing = {RANKED} "
            "ORDER BY design, seed, number"
        )
        half_done = self._half_done
        whole = (row for row in self._connection.execute(query) if (row[0], row[4]) not in half_done)
        for (id, choices), rows in groupby(whole, key=itemgetter(0, 1)):
            if includes is None or includes(Design.model_validate_json(choices)):
                yield id, from_json(choices)["parameters"], [Trial.of(from_json(row[3]), row[2]) for row in rows]

    def fetch(self, ids: Iterable[str]) -> Iterator[tuple[Design, list[Trial]]]:
        query = f"SELECT result, final, seed FROM runs WHERE standing = {RANKED} AND design = ? ORDER BY seed, number"
        half_done = self._half_done
        for id in ids:
            rows = (row for row in self._connection.execute(query, (id,)) if (id, row[2]) not in half_done)
            yield self.designs(id)[0], [Trial.of(from_json(result), bool(final)) for result, final, _ in rows]

    @cached_property
    def _half_done(self) -> set[tuple[str, int]]:
        """Designs and seeds that have run under only some conditions, which may be the easy ones."""
        return {(id, seed) for id, seed in self.fact("half_done") or ()}


@contextmanager
def read_store(path: Path) -> Iterator[Store]:
    if not path.is_file():
        hint = "`teamsmith explore MODEL` makes one."
        raise InputError(f"there is no study {path}{': that is a folder' if path.is_dir() else ''}. {hint}")
    with _connection_to(path, _reading_mode(path)) as connection:
        _check_format(connection, path)
        if _format_of(connection) == 1:
            from_format_1(connection, in_place=False)
        yield Store(connection)


@contextmanager
def write_store(path: Path, mission: str) -> Iterator[Store]:
    """Opens the study of this mission, or makes it. Any other file is left as it is."""
    if not path.parent.is_dir():
        raise InputError(f"cannot make the study {path}: there is no folder {path.parent}")
    with _only_writer(path):
        is_new = _is_blank(path)
        if not is_new:
            with read_store(path) as store:
                if (other := store.fact("mission")) not in (None, mission):
                    raise InputError(
                        f"{path} is a study of the mission '{other}', not '{mission}'. Name another with --study."
                    )
        with _connection_to(path, "rwc") as connection:
            if is_new:
                connection.executescript(_SCHEMA)
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            try:
                if _format_of(connection) == 1:
                    from_format_1(connection, in_place=True)
                yield Store(connection)
            finally:
                # Back to one file, which can be copied, or read from a read-only folder. A reader may prevent it.
                with suppress(sqlite3.OperationalError):
                    connection.rollback()
                    connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")


def _reading_mode(path: Path) -> str:
    """What a killed writer left half done can be undone only with leave to write."""
    return "rw" if os.path.exists(f"{path}-journal") and os.access(path, os.W_OK) else "ro"  # noqa: PTH110


def _is_blank(path: Path) -> bool:
    if path.is_file() and _reading_mode(path) == "rw":  # killed while it was being made, perhaps
        with _connection_to(path, "rw") as connection:
            connection.execute("PRAGMA user_version")
    return not path.exists() or (path.is_file() and path.stat().st_size == 0)


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    """SQLite's own lock, on a file beside the study. Workers do not inherit it, and it ends with its process."""
    lock = path.resolve().with_name(f"{path.resolve().name}-lock")
    with _connection_to(lock, "rwc", path) as connection:
        try:
            connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise
            raise InputError(f"another command is writing to {path}. Wait for it, or name another --study.") from None
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


@contextmanager
def _connection_to(file: Path, mode: str, study: Path | None = None) -> Iterator[sqlite3.Connection]:
    path = study or file
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode={mode}", uri=True, timeout=30)) as connection:
            yield connection
    except sqlite3.OperationalError as error:
        hint = " If the disk is full, make room: the runs stored so far are safe, and the same command resumes."
        is_write = error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR"))
        raise TeamsmithError(f"cannot use the study {path}: {error}.{hint * is_write}") from error
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_NOTADB":
            raise _not_a_study(path) from None
        raise InputError(f"the study {path} is damaged: {error}") from error


def _format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise _not_a_study(path)
    if (version := _format_of(connection)) > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, and this teamsmith reads up to {FORMAT_VERSION}. Upgrade it.")


def _not_a_study(path: Path) -> InputError:
    hint = " It is a model; `teamsmith explore` makes a study from it." if path.suffix == ".mission" else ""
    return InputError(f"{path} is not a teamsmith study.{hint}")
