"""A study's SQLite file: its tables, its one writer, and what can go wrong in opening it."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from teamsmith.explorer.migration import from_format_1
from teamsmith.explorer.schema import APPLICATION_ID, FORMAT_VERSION, create_tables
from teamsmith.support.errors import InputError, TeamsmithError
from teamsmith.support.files import is_on_local_disk, why_unwritable

_LOCK_ERRORS = ("SQLITE_BUSY", "SQLITE_IOERR_LOCK", "SQLITE_IOERR_RDLOCK", "SQLITE_IOERR_CHECKRESERVEDLOCK")


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A study of an earlier format is seen in today's, and its file is left as it is."""
    if not path.is_file():
        hint = "`teamsmith explore MODEL` makes one."
        raise InputError(f"there is no study {path}{': that is a folder' if path.is_dir() else ''}. {hint}")
    with _connection_to(path, _reading_mode(path)) as connection:
        if _checked_format(connection, path) == 1:
            from_format_1(connection, in_place=False)
        yield connection


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens the study, or makes it. Any other file is left as it is."""
    if not path.parent.is_dir():
        raise InputError(f"cannot make the study {path}: there is no folder {path.parent}")
    if cause := _why_read_only(path):
        raise InputError(f"cannot write the study {path}: {cause}. Copy it elsewhere, or name another --study.")
    with _only_writer(path):
        if not (is_new := is_blank(path)):
            with reading(path):
                pass
        with _connection_to(path, "rwc") as connection:
            connection.execute("PRAGMA secure_delete = ON")  # a study of format 1 may hold passwords
            if is_new:
                connection.executescript(f"BEGIN; {create_tables()} COMMIT;")
            if _checked_format(connection, path) == 1:
                from_format_1(connection, in_place=True)
            # A write-ahead log needs memory that all readers share, which those on other machines do not.
            journal = "WAL" if is_on_local_disk(path) else "DELETE"
            connection.executescript(f"PRAGMA journal_mode = {journal}; PRAGMA synchronous = NORMAL;")
            try:
                yield connection
            finally:
                # Back to one file, which can be copied, or read from a read-only folder. A reader may prevent it.
                with suppress(sqlite3.OperationalError):
                    connection.rollback()
                    connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")


def is_blank(path: Path) -> bool:
    if path.is_file() and _reading_mode(path) == "rw":  # killed while it was being made, perhaps
        with _connection_to(path, "rw") as connection:
            connection.execute("PRAGMA user_version")
    return not path.exists() or (path.is_file() and path.stat().st_size == 0)


def _why_read_only(path: Path) -> str | None:
    return why_unwritable(path.resolve().parent) or why_unwritable(path)


def _reading_mode(path: Path) -> str:
    """What a killed writer left half done can be undone only with leave to write."""
    return "rw" if os.path.exists(f"{path}-journal") and os.access(path, os.W_OK) else "ro"  # noqa: PTH110


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    """SQLite's own lock, on a file beside the study. Workers do not inherit it, and it ends with its process."""
    lock = path.resolve().with_name(f"{path.resolve().name}-lock")
    with _connection_to(lock, "rwc", path) as connection:
        try:
            connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" or not _has_locks(lock.parent):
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
    if path.is_file() and not os.access(path, os.R_OK):
        raise InputError(f"cannot read the study {path}: permission denied")
    try:
        with closing(sqlite3.connect(f"{sqlite_uri(file.resolve())}?mode={mode}", uri=True, timeout=30)) as connection:
            yield connection
    except sqlite3.OperationalError as error:
        is_refused = error.sqlite_errorname.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY"))
        if is_refused and (cause := _why_read_only(path)):
            advice = "Copy it, with any -wal or -journal file beside it, to a folder that you can write to."
            raise InputError(f"{path} was left unfinished, and {cause}. {advice}") from error
        if error.sqlite_errorname in _LOCK_ERRORS and not _has_locks(file.resolve().parent):
            cause = "its file system cannot lock files, as with NFS without a lock service, or Lustre without flock"
            raise InputError(f"cannot use the study {path}: {cause}. Keep the study on a local disk.") from error
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise TeamsmithError(f"{path} is held by another program. The runs stored so far are safe.") from error
        hint = " If the disk is full, make room: the runs stored so far are safe, and the same command resumes."
        is_write = error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR"))
        raise TeamsmithError(f"cannot use the study {path}: {error}.{hint if is_write else ''}") from error
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
            raise _not_a_study(path) from None
        raise InputError(f"the study {path} is damaged: {error}") from error


def sqlite_uri(path: PurePath) -> str:
    """SQLite takes no host, so a Windows share must be all in the path."""
    return re.sub("^file://(?!/)", "file:////", path.as_uri())


def _has_locks(folder: Path) -> bool:
    """SQLite reports a lock that cannot be had at all as one that another program holds."""
    try:
        with TemporaryDirectory(dir=folder) as fresh, closing(sqlite3.connect(Path(fresh, "lock"), timeout=0)) as probe:
            probe.execute("BEGIN EXCLUSIVE")
    except (OSError, sqlite3.OperationalError) as error:
        return getattr(error, "sqlite_errorname", "") not in _LOCK_ERRORS
    return True


def _checked_format(connection: sqlite3.Connection, path: Path) -> int:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _not_a_study(path)
    if (version := int(connection.execute("PRAGMA user_version").fetchone()[0])) > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, and this teamsmith reads up to {FORMAT_VERSION}. Upgrade it.")
    return version


def _not_a_study(path: Path) -> InputError:
    hint = " It is a model; `teamsmith explore` makes a study from it." if path.suffix == ".mission" else ""
    return InputError(f"{path} is not a teamsmith study.{hint}")
