"""The process in which a Dask thread runs jobs. It is started afresh, as a threaded, daemonic worker cannot fork."""

import os
import signal
import subprocess
import sys
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from teamsmith.explorer.executor import kill_worker, serve
from teamsmith.model.errors import TeamsmithError
from teamsmith.simulators.contract import Testbed
from teamsmith.simulators.registry import find_simulator


def check_version(simulator: str, wanted: str, found: str) -> None:
    if found != wanted:
        raise TeamsmithError(
            f"it has version {found} of the simulator '{simulator}', and this search uses {wanted}. "
            "Install the same teamsmith and simulator everywhere, and restart the workers."
        )


class Child:
    def __init__(self, simulator: str) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            # In a session of its own, a signal meant for the Dask worker is not taken for a crash of the algorithm.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), str(os.getpid()), simulator],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def set_up(self, testbed: Testbed, working_folder: Path) -> None:
        """It reports its own version, since teamsmith may have been reinstalled under a running Dask worker."""
        try:
            check_version(testbed.simulator_name, testbed.simulator_version, self.connection.recv())
            self.connection.send((testbed, working_folder))
        except (EOFError, OSError):
            raise TeamsmithError("a process ended before it could start. The worker's log may say why.") from None

    def kill(self) -> None:
        """Unlike `end`, it is safe while another thread waits for an answer."""
        self._process.kill()

    def end(self) -> int | None:
        kill_worker(self._process.pid, self.kill)
        self.connection.close()
        return self._process.wait()


def _main(descriptor: str, parent: str, simulator: str) -> None:
    # A batch system sends SIGTERM to all of a job's processes. That is not the run's failure.
    signal.signal(signal.SIGTERM, lambda number, frame: None)
    connection: Connection = Connection(int(descriptor))
    os.set_inheritable(connection.fileno(), False)  # or a program that the algorithm starts would hide its crash
    try:
        connection.send(find_simulator(simulator).version)
        testbed, working_folder = connection.recv()
    except (EOFError, OSError):
        return
    os.chdir(working_folder)
    serve(connection, testbed, int(parent))


if __name__ == "__main__":
    _main(*sys.argv[1:])
