"""Finds out which files a run reads, from Python's audit events. A hook stays for good, so only workers watch."""

import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from teamsmith.usercode.files import Snapshot
from teamsmith.usercode.hashing import ABSENT, hash_of_file
from teamsmith.usercode.ownership import Ownership

_EDITED_MEANWHILE = "edited"  # no file has this hash
_SYSTEM = {"proc", "sys", "dev", "etc", "usr", "run"}
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_UNSEEN_WRITERS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "sqlite3.connect")
_EVENTS = frozenset(("open", "os.rename", *_UNSEEN_WRITERS))
_CLOCK_TICK = 0.02  # by which a file's time may lag
_MOST_REMEMBERED = 100

# A library may keep what it has read, so these count for all of this process's later runs too.
_read_by_libraries: dict[Path, str] = {}


class _Watch:
    def __init__(self, snapshot: Snapshot, ownership: Ownership) -> None:
        self.hashes: dict[Path, str] = {}
        self._snapshot, self._ownership = snapshot, ownership
        self._opened: dict[Path, bool] = {}  # whether by a library
        self._written: set[Path] = set()
        self._unseen_since: float | None = None
        self._hashing = threading.local()  # that opens the file too
        self._process = os.getpid()
        self._from_forks: IO[bytes] | None = None  # where they list what they read

    def note(self, path: Path, hash: str) -> None:
        _note(self.hashes, path, hash)
        if self._from_forks and os.getpid() != self._process:
            self._from_forks.write(json.dumps([str(path), hash]).encode() + b"\n")

    def hear(self, event: str, arguments: tuple[Any, ...], caller: FrameType | None) -> None:
        if vars(self._hashing) or not self._is_for_users_code(caller):
            return
        if event in _UNSEEN_WRITERS or (event == "open" and arguments[2] & os.O_RDWR):
            self._unseen_since = self._unseen_since or time.time() - _CLOCK_TICK
        with suppress(TypeError, ValueError, OSError):  # such as a descriptor in place of a name
            if event == "os.fork" and not self._from_forks:
                self._from_forks = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - until `conclude`
            if event == "sqlite3.connect" and str(arguments[0]).startswith("file:"):
                arguments = (unquote(urlsplit(arguments[0]).path),)
            if event == "os.rename" or (event == "open" and arguments[2] & _WRITING):
                self._written.add(_absolute(arguments[event == "os.rename"]))
            elif event in ("open", "sqlite3.connect") and self._is_data(path := _absolute(arguments[0])):
                self._opened[path] = self._opened.get(path) or self._is_in_a_library(caller)
                self._hashing.now = True
                try:
                    note_input(path, hash_of_file(path))
                finally:
                    del self._hashing.now

    def conclude(self) -> None:
        """What the run has written, or may have had another program write, is no input."""
        if self._from_forks:
            with self._from_forks as listed:
                listed.seek(0)
                for name, hash in map(json.loads, listed.read().splitlines()):
                    self._opened.setdefault(Path(name), False)
                    _note(self.hashes, Path(name), hash)
        for path, by_a_library in self._opened.items():
            if path in self._written or (self._unseen_since and self._has_changed(path, self._unseen_since)):
                del self.hashes[path]
            elif by_a_library and (path in _read_by_libraries or len(_read_by_libraries) < _MOST_REMEMBERED):
                _note(_read_by_libraries, path, self.hashes[path])
        for path in self._written:
            _read_by_libraries.pop(path, None)
        self.hashes |= {path: hash for path, hash in _read_by_libraries.items() if path not in self._opened}

    def _has_changed(self, path: Path, since: float) -> bool:
        try:
            return path.stat().st_mtime >= since
        except OSError:
            return self.hashes[path] != ABSENT

    def _is_for_users_code(self, frame: FrameType | None) -> bool:
        """Not for a library that is being imported. teamsmith's own threads open no files."""
        while frame and not self._snapshot.has_compiled(frame.f_code.co_filename):
            if frame.f_code.co_name == "_find_and_load":
                return False
            frame = frame.f_back
        return frame is not None or threading.current_thread() is not threading.main_thread()

    def _is_in_a_library(self, frame: FrameType | None) -> bool:
        while frame and frame.f_globals.get("__name__", "").startswith("pathlib"):
            frame = frame.f_back
        return not (frame and self._snapshot.has_compiled(frame.f_code.co_filename))

    def _is_data(self, path: Path) -> bool:
        """Not the system's files, nor the settings and caches of libraries."""
        if path.suffix in (".nbi", ".nbc") or not self._ownership.owns(str(path)):  # numba's cache may be anywhere
            return False
        folder = self._ownership.folder
        shared = next((each for each in folder.parents if path.is_relative_to(each)), Path(path.anchor))
        is_hidden = any(part.startswith(".") for part in path.parent.relative_to(shared).parts)
        is_the_systems = len(shared.parts) < 3 and not _SYSTEM.isdisjoint(path.parts[1:2])
        return path.is_relative_to(folder) or not (is_hidden or is_the_systems)


_watches: list[_Watch] = []


@contextmanager
def watching(snapshot: Snapshot, ownership: Ownership) -> Iterator[dict[Path, str]]:
    """Gives the hash of each file that users' code imports or reads meanwhile, as it was at that moment."""
    _install_hook()
    _watches.append(watch := _Watch(snapshot, ownership))
    try:
        yield watch.hashes
    finally:
        _watches.pop().conclude()


def note_input(path: Path, hash: str) -> None:
    for watch in _watches:
        watch.note(path, hash)


def _note(hashes: dict[Path, str], path: Path, hash: str) -> None:
    if hashes.setdefault(path, hash) != hash:
        hashes[path] = _EDITED_MEANWHILE


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and _watches:
            _watches[-1].hear(event, arguments, sys._getframe().f_back)

    sys.addaudithook(hook)


def _absolute(name: Any) -> Path:
    """Links are kept, since pointing one elsewhere is an edit too."""
    path = Path(os.fsdecode(name)).absolute()
    return path.parent.resolve() / path.name if ".." in path.parts else path
