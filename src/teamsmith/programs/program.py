"""Another program, with a private folder and a log, that exchanges lines of JSON over its standard streams."""

import json
import os
import re
import select
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from teamsmith.model import limits
from teamsmith.model.secrets import password_withheld
from teamsmith.programs import supervisor
from teamsmith.support.errors import ProgramError

_LOG_LINES, _LOG_BYTES = 15, 3000
_POLL_SECONDS = 0.25
_CONTROLS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


class Program:
    """Fill `folder`, `start` it, and always `close` it. `patience` is how many seconds it may be silent."""

    def __init__(self, name: str, patience: float) -> None:
        self.name = name
        self.patience = patience
        self.folder = Path(tempfile.mkdtemp(prefix="teamsmith-"))
        self.log = self.folder / "program.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._unread = b""

    def start(
        self,
        command: Sequence[str | Path],
        *,
        environment: Mapping[str, str] | None = None,
        working_folder: Path | None = None,
        isolated: bool = False,
        talks: bool = True,  # if not, its standard output goes to the log too
    ) -> None:
        with self.log.open("ab") as log, password_withheld():
            self._process = supervisor.start(
                command,
                self.folder,
                isolated=isolated,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if talks else log,
                stderr=log,
                bufsize=0,
                cwd=working_folder or self.folder,
                env={**os.environ, **(environment or {})},
            )
        self._supervisor = psutil.Process(self._process.pid)
        assert self._process.stdin
        os.set_blocking(self._process.stdin.fileno(), False)

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def send(self, message: Any) -> None:
        self.send_line(json.dumps(message).encode())

    def send_line(self, line: bytes) -> None:
        assert self._process and self._process.stdin
        pipe, unsent = self._process.stdin.fileno(), memoryview(line + b"\n")
        while unsent:
            try:
                unsent = unsent[os.write(pipe, unsent) :]
            except BlockingIOError:
                self._wait(pipe, select.POLLOUT, time.monotonic(), self.patience)
            except BrokenPipeError:
                return  # what it said last, or its exit code, tells more

    def receive(self, patience: float | None = None) -> Any:
        line = self.receive_line(patience)
        try:
            return json.loads(line)
        except ValueError:
            raise self.failure(f"wrote something that is not JSON: {line[:200].decode(errors='replace')!r}") from None

    def receive_line(self, patience: float | None = None) -> bytes:
        assert self._process and self._process.stdout
        pipe, since = self._process.stdout.fileno(), time.monotonic()
        while self._unread.find(b"\n", 0, limits.MESSAGE_BYTES + 1) < 0:
            if len(self._unread) > limits.MESSAGE_BYTES:
                raise self.failure(f"wrote a line of more than {limits.MESSAGE_BYTES:,} bytes")
            self._wait(pipe, select.POLLIN, since, patience or self.patience)
            if not (more := os.read(pipe, 1 << 20)):
                raise self.ended()
            self._unread += more
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def ended(self) -> ProgramError:
        """The error for a program that has gone too early."""
        assert self._process
        try:
            return self.failure(supervisor.ending(self._process.wait(supervisor.GRACE_SECONDS)))
        except subprocess.TimeoutExpired:
            return self.failure("closed its standard output")

    def failure(self, what: str) -> ProgramError:
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - _LOG_BYTES))
            text = log.read().decode(errors="replace").replace(f"{self.folder}{os.sep}", "")
        lines = [f"  {line}" for line in plain(text).splitlines() if line.strip()][-_LOG_LINES:]
        return ProgramError("\n".join([f"{self.name} {what}{'. Its log ends:' if lines else ''}", *lines]))

    def close(self, keep_in: Path | None = None) -> None:
        """Returns once it and all of its descendants have ended. `keep_in` gets a copy of its folder."""
        process, self._process = self._process, None
        try:
            if process:
                with process:  # which closes its pipes and collects its exit code
                    assert process.stdin
                    process.terminate()
                    process.stdin.close()
                    supervisor.end(self._supervisor)
            if keep_in and self.folder.exists():
                shutil.copytree(self.folder, keep_in, dirs_exist_ok=True, symlinks=True)
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _wait(self, pipe: int, event: int, since: float, patience: float) -> None:
        poller = select.poll()
        poller.register(pipe, event)
        while not poller.poll(1000 * _POLL_SECONDS):
            if not self.running:
                raise self.ended()
            if time.monotonic() - since > patience:
                raise self.failure(f"has not answered for {patience:g} s")


def plain(text: str) -> str:
    """Without the codes that would colour or steer a terminal."""
    return _CONTROLS.sub("", text)
