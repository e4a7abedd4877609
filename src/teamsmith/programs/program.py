"""Another program, with a private folder and a log, that exchanges lines of JSON over its standard streams."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from teamsmith.model import limits
from teamsmith.model.secrets import password_withheld
from teamsmith.programs import supervisor
from teamsmith.programs.pipes import Pipes
from teamsmith.support.errors import ProgramError

_LOG_LINES, _LOG_BYTES = 15, 3000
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
        self._pipes = Pipes(self._process.stdin.fileno())

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def send(self, message: Any) -> None:
        self.send_line(json.dumps(message).encode())

    def send_line(self, line: bytes) -> None:
        unsent = memoryview(line + b"\n")
        with suppress(OSError):  # it has gone. What it said last, or its exit code, tells more
            while unsent:
                unsent = unsent[self._pipes.write(unsent, self._check_on(self.patience)) :]

    def receive(self, patience: float | None = None) -> Any:
        line = self.receive_line(patience)
        try:
            return json.loads(line)
        except ValueError:
            raise self.failure(f"wrote something that is not JSON: {line[:200].decode(errors='replace')!r}") from None

    def receive_line(self, patience: float | None = None) -> bytes:
        assert self._process and self._process.stdout
        pipe, check = self._process.stdout.fileno(), self._check_on(patience or self.patience)
        while self._unread.find(b"\n", 0, limits.MESSAGE_BYTES + 1) < 0:
            if len(self._unread) > limits.MESSAGE_BYTES:
                raise self.failure(f"wrote a line of more than {limits.MESSAGE_BYTES:,} bytes")
            if not (more := self._pipes.read(pipe, check)):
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
                    supervisor.ask_to_end(self._supervisor)
                    process.stdin.close()
                    supervisor.end(self._supervisor)
            if keep_in and self.folder.exists():
                shutil.copytree(self.folder, keep_in, dirs_exist_ok=True, symlinks=True)
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _check_on(self, patience: float) -> Callable[[], None]:
        """For a wait that begins now."""
        since = time.monotonic()

        def check() -> None:
            if not self.running:
                raise self.ended()
            if time.monotonic() - since > patience:
                raise self.failure(f"has not answered for {patience:g} s")

        return check


def plain(text: str) -> str:
    """Without the codes that would colour or steer a terminal."""
    return _CONTROLS.sub("", text)
