"""Shows that a command is still at work, whenever it has said nothing for a while."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

_ON_A_TERMINAL, _IN_A_LOG = 2.0, 15.0  # seconds of silence
_ERASE = "\x1b[2K"  # the line; a progress bar leaves with this too
_CLEAR = f"\r{_ERASE}".encode()


class _Heartbeat:
    """It takes no lock and writes past Python's buffers, because workers are forked while it beats."""

    def __init__(self) -> None:
        self._is_terminal = os.isatty(2)
        self._started = self.spoke_at = time.monotonic()
        self.is_line_free = True  # and not taken by a prompt or a progress bar
        self._is_shown = False

    def beat_until(self, done: threading.Event) -> None:
        with suppress(OSError):
            while not done.wait(0.25):
                now = time.monotonic()
                if self.is_line_free and now - self.spoke_at >= (_ON_A_TERMINAL if self._is_terminal else _IN_A_LOG):
                    self._show(f"Still working, after {now - self._started:.0f} s".encode())

    def _show(self, text: bytes) -> None:
        if self._is_terminal:
            self._is_shown = True
            os.write(2, _CLEAR + text + b"\r")
        else:
            self.spoke_at = time.monotonic()
            os.write(2, text + b"\n")

    def clear(self) -> None:
        if self._is_shown:
            self._is_shown = False
            os.write(2, _CLEAR)


class _Watched:
    def __init__(self, stream: TextIO, heartbeat: _Heartbeat) -> None:
        self._stream, self._heartbeat = stream, heartbeat

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if not text:
            return self._stream.write(text)
        self._heartbeat.is_line_free = False  # for as long as a pager holds this up, too
        self._heartbeat.clear()
        written = self._stream.write(text)
        self._heartbeat.spoke_at, self._heartbeat.is_line_free = time.monotonic(), text.endswith(("\n", _ERASE))
        return written


@contextmanager
def signs_of_life() -> Iterator[None]:
    heartbeat, done = _Heartbeat(), threading.Event()
    out: Any = _Watched(sys.stdout, heartbeat)
    err: Any = _Watched(sys.stderr, heartbeat)
    (thread := threading.Thread(target=heartbeat.beat_until, args=(done,), daemon=True)).start()
    try:
        with redirect_stdout(out), redirect_stderr(err):
            yield
    finally:
        done.set()
        thread.join()
        heartbeat.clear()
