"""The program in which a Dask thread runs its jobs, with workers like any others. A Dask worker cannot fork."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

import psutil

from teamsmith.explorer.executor import LocalExecutor, quietly
from teamsmith.explorer.jobs import Evaluator, Job, Record
from teamsmith.model.frozen import digest
from teamsmith.programs import supervisor
from teamsmith.simulators.registry import find_simulator
from teamsmith.support.errors import TeamsmithError

_PACKAGE = Path(__file__).parent.parent.parent


class NodeEndedError(TeamsmithError):
    """It was killed from outside, as by a batch system, so no run is to blame."""


def installation(simulator_version: str) -> str:
    """What must be the same on every machine: all of teamsmith's source, and the simulator's version."""
    sources = sorted(path for path in _PACKAGE.rglob("*") if path.suffix in (".py", ".j2", ".tcl"))
    own = (path for path in sources if not path.is_relative_to(_PACKAGE / "missions"))
    return f"{digest([path.read_text(encoding='utf-8') for path in own])[:12]} ({simulator_version})"


def check_installation(simulator: str, wanted: str) -> None:
    if (found := installation(find_simulator(simulator).version)) != wanted:
        raise TeamsmithError(
            f"it has version {found} of the simulator '{simulator}', and this search uses {wanted}. "
            "Install the same teamsmith and simulator everywhere, and restart the workers."
        )


class Node:
    """It checks its own installation, since teamsmith may have been reinstalled under a running Dask worker."""

    def __init__(self, simulator: str, wanted: str, scratch: Path, working_folder: Path) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-P", "-m", __name__, simulator, wanted, str(working_folder)]
            self._process = supervisor.start(command, scratch, stdin=theirs.fileno())
        self._supervisor = psutil.Process(self._process.pid)
        self._is_set_up = False

    def run(self, evaluator: Evaluator, timeout: float, jobs: Sequence[Job]) -> Iterator[Record]:
        try:
            if not self._is_set_up:
                self._receive()
                self._connection.send((evaluator, timeout))
                self._is_set_up = True
            self._connection.send(jobs)
            while records := self._receive():
                yield from records
        except (EOFError, OSError):
            raise NodeEndedError from None

    def stop(self) -> None:
        """Unlike `close`, it is safe while another thread waits for an answer."""
        supervisor.end(self._supervisor)

    def close(self) -> None:
        self._connection.close()
        self.stop()
        self._process.wait()

    def _receive(self) -> list[Record]:
        answer: list[Record] | Exception = self._connection.recv()
        if isinstance(answer, Exception):
            raise answer
        return answer


def _serve(simulator: str, wanted: str, working_folder: str) -> None:
    """An empty list says that it is ready for more."""
    connection: Connection = Connection(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        check_installation(simulator, wanted)
        connection.send([])
        evaluator, timeout = connection.recv()
        os.chdir(working_folder)
        with closing(evaluator), closing(LocalExecutor(evaluator, 1, timeout, quietly)) as executor:
            while True:
                for records in executor.run(connection.recv()):
                    connection.send(records)
                connection.send([])
    except Exception as error:
        with suppress(OSError):
            connection.send(error)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
