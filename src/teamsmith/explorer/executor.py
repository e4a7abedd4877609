"""Runs jobs in processes on this machine. A process that dies or overruns costs one run, and is replaced."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Protocol

from teamsmith.explorer.jobs import Job, Record, carry_out, lost, overran
from teamsmith.model.errors import TeamsmithError
from teamsmith.programs import warden
from teamsmith.simulators.contract import Testbed

_LARGEST_CHUNK = 16


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Worker(Protocol):
    """A process that runs `serve`."""

    connection: "Connection"

    def end(self) -> int | None:
        """Returns its exit code."""


def kill_worker(pid: int | None, kill: Callable[[], None]) -> None:
    """Returns once the programs that it had started are gone too."""
    wardens = warden.wardens_of(pid) if pid else []
    kill()
    warden.wait_for(wardens)


class _OwnWorker:
    def __init__(self, testbed: Testbed) -> None:
        # A forked worker inherits the loaded simulator, and needs no main guard in the user's script.
        context = (
            multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
        )
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=(theirs, testbed, os.getpid()))
        self._process.start()
        theirs.close()

    def end(self) -> int | None:
        kill_worker(self._process.pid, self._process.kill)
        self._process.join()
        self.connection.close()
        return self._process.exitcode


class LocalExecutor:
    """Starts nothing until there is something to simulate."""

    def __init__(
        self,
        testbed: Testbed,
        workers: int,
        timeout: float,
        notify: Callable[[str], None],
        start: Callable[[Testbed], Worker] = _OwnWorker,
        *,
        warm_up: bool = True,  # in this process, which pays only if workers inherit it
    ) -> None:
        self.workers = workers
        self._testbed = testbed
        self._timeout = timeout
        self._notify = notify
        self._start = start
        self._warm = not warm_up
        self._owed: dict[Worker, deque[int]] = {}  # the numbers of its jobs; it is at work on the first
        self._busy_since: dict[Worker, float] = {}

    def run(self, jobs: Sequence[Job]) -> Iterator[list[Record]]:
        if jobs and not self._warm:
            self._testbed.warm_up(self._notify)
            self._warm = True
        waiting, done, given_back = deque(range(len(jobs))), dict[int, Record](), 0
        while given_back < len(jobs):
            self._hand_out(jobs, waiting)
            self._collect(jobs, waiting, done)
            self._hand_out(jobs, waiting)
            ready = []
            while given_back in done:
                ready.append(done.pop(given_back))
                given_back += 1
            if ready:
                yield ready

    def close(self) -> None:
        while self._owed:
            self._owed.popitem()[0].end()

    def _hand_out(self, jobs: Sequence[Job], waiting: deque[int]) -> None:
        while waiting:
            worker = next((worker for worker, owed in self._owed.items() if not owed), None)
            if worker is None and len(self._owed) == self.workers:
                return
            worker = worker or self._started()
            size = max(1, min(_LARGEST_CHUNK, len(waiting) // (4 * self.workers)))
            chunk = deque(waiting.popleft() for _ in range(size))
            try:
                worker.connection.send([jobs[number] for number in chunk])
            except OSError:  # it was killed while idle, so no job is to blame
                waiting.extendleft(reversed(chunk))
                del self._owed[worker]
                worker.end()
            else:
                self._owed[worker], self._busy_since[worker] = chunk, time.monotonic()

    def _started(self) -> Worker:
        """Its start-up does not count against the first job's time."""
        worker = self._start(self._testbed)
        self._owed[worker] = deque()
        try:
            worker.connection.recv()
        except (EOFError, OSError):
            raise TeamsmithError(f"a worker process {_ending(worker.end())} before it could start") from None
        return worker

    def _collect(self, jobs: Sequence[Job], waiting: deque[int], done: dict[int, Record]) -> None:
        busy = [worker for worker, owed in self._owed.items() if owed]
        patience = min(self._busy_since[worker] for worker in busy) + self._timeout - time.monotonic()
        ready = wait([worker.connection for worker in busy], min(max(patience, 0.0), 3600.0))
        for worker in busy:
            owed, seconds = self._owed[worker], time.monotonic() - self._busy_since[worker]
            if worker.connection in ready:
                try:
                    answer = worker.connection.recv()
                except (EOFError, OSError):
                    record = lost(
                        self._testbed, jobs[owed[0]], "failed", f"its process {_ending(worker.end())}", seconds
                    )
                else:
                    if isinstance(answer, Exception):
                        raise answer
                    done[owed.popleft()], self._busy_since[worker] = answer, time.monotonic()
                    continue
            elif seconds >= self._timeout:
                worker.end()
                record = lost(self._testbed, jobs[owed[0]], "timeout", overran(self._timeout), seconds)
            else:
                continue
            done[owed.popleft()] = record
            waiting.extendleft(reversed(self._owed.pop(worker)))


def _ending(code: int | None) -> str:
    return f"was killed by signal {-code}" if code and code < 0 else f"ended with exit code {code}"


def serve(connection: "Connection", testbed: Testbed, parent: int) -> None:
    """A worker's whole life."""
    gc.freeze()  # inherited objects may rely on threads that a fork does not copy
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    testbed.warm_up(lambda message: None)
    try:
        connection.send("ready")
        while True:
            for job in connection.recv():
                try:
                    answer: Record | Exception = carry_out(testbed, job)
                except Exception as error:  # the algorithm's own errors are in the record, so this one ends the search
                    answer = error
                connection.send(answer)
    except (EOFError, OSError):
        os._exit(0)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
