"""Finds out which files a run reads, from Python's audit events. A hook stays for good, so only workers watch."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from teamsmith.usercode.files import Snapshot
from teamsmith.usercode.hashing import ABSENT, hash_of_file
from teamsmith.usercode.ownership import Ownership

_EDITED_MEANWHILE = "edited"  # no file has this hash
_SYSTEM = ("proc", "sys", "dev", "etc", "usr", "run")
_WRITING = os.O_WRONLY | os.O_RDWR
_UNSEEN_WRITERS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "sqlite3.connect")
_EVENTS = frozenset(("open", "os.rename", *_UNSEEN_WRITERS))
_CLOCK_TICK = 0.02  # by which a file's time may lag


class _Watch:
    def __init__(self, snapshot: Snapshot, ownership: Ownership) -> None:
        self.hashes: dict[Path, str] = {}
        self._snapshot, self._ownership = snapshot, ownership
        self._opened: set[Path] = set()
        self._written: set[Path] = set()
        self._unseen_since: float | None = None
        self._is_busy = False

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._is_busy or not self._is_for_users_code():
            return
        if event in _UNSEEN_WRITERS:
            self._unseen_since = self._unseen_since or time.time() - _CLOCK_TICK
        self._is_busy = True  # hashing opens the file too
        with suppress(TypeError, ValueError, OSError):  # such as a descriptor in place of a name
            if event == "os.rename" or (event == "open" and arguments[2] & _WRITING):
                self._written.add(_absolute(arguments[event == "os.rename"]))
            elif event in ("open", "sqlite3.connect") and self._is_data(path := _absolute(arguments[0])):
                self._opened.add(path)
                note_input(path, hash_of_file(path))
        self._is_busy = False

    def drop_outputs(self) -> None:
        """What the run has written, or may have had another program write, is no input."""
        for path in self._opened:
            if path in self._written or (self._unseen_since and self._has_changed(path, self._unseen_since)):
                del self.hashes[path]

    def _has_changed(self, path: Path, since: float) -> bool:
        try:
            return path.stat().st_mtime >= since
        except OSError:
            return self.hashes[path] != ABSENT

    def _is_for_users_code(self) -> bool:
        """Not for a library that it is importing."""
        frame: FrameType | None = sys._getframe()
        while frame and not self._snapshot.has_compiled(filename := frame.f_code.co_filename):
            frame = None if filename.startswith("<frozen importlib") else frame.f_back
        return frame is not None

    def _is_data(self, path: Path) -> bool:
        """Not the system's files, nor the settings and caches of libraries."""
        if path.suffix in (".nbi", ".nbc") or not self._ownership.owns(str(path)):  # numba's cache may be anywhere
            return False
        folder = self._ownership.folder
        shared = next((each for each in folder.parents if path.is_relative_to(each)), Path(path.anchor))
        is_hidden = any(part.startswith(".") for part in path.parent.relative_to(shared).parts)
        is_the_systems = len(shared.parts) < 3 and path.parts[1] in _SYSTEM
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
        _watches.pop().drop_outputs()


def note_input(path: Path, hash: str) -> None:
    for watch in _watches:
        if watch.hashes.setdefault(path, hash) != hash:
            watch.hashes[path] = _EDITED_MEANWHILE


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and _watches:
            _watches[-1].hear(event, arguments)

    sys.addaudithook(hook)


def _absolute(name: Any) -> Path:
    """Links are kept, since pointing one elsewhere is an edit too."""
    path = Path(os.fsdecode(name)).absolute()
    return path.parent.resolve() / path.name if ".." in path.parts else path
