"""Runs jobs in workers on this machine. A worker that dies or overruns costs one run, and is replaced."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from teamsmith.explorer.jobs import Evaluator, Job, Record, carry_out, lost, overran
from teamsmith.programs.worker import Worker, WorkerEndedError, answering

_LARGEST_CHUNK = 16


def quietly(message: str) -> None:
    """For what another process has told the user already."""


class LocalExecutor:
    """Starts nothing until there is something to simulate."""

    def __init__(self, evaluator: Evaluator, workers: int, timeout: float, notify: Callable[[str], None]) -> None:
        self.workers = workers
        self._evaluator = evaluator
        self._timeout = timeout
        self._notify = notify
        self._warm = False
        self._owed: dict[Worker[Job, Record], deque[int]] = {}  # the numbers of its jobs; it is at work on the first
        self._busy_since: dict[Worker[Job, Record], float] = {}

    def run(self, jobs: Sequence[Job]) -> Iterator[list[Record]]:
        if jobs and not self._warm:
            self._evaluator.warm_up(self._notify)
            self._warm = True
        waiting, done, known, given_back = deque[int](), dict[int, Record](), 0, 0
        while given_back < len(jobs):
            waiting.extend(range(known, len(jobs)))
            known = len(jobs)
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
        for worker in self._owed:  # all at once, so that a second Ctrl-C leaves none
            worker.stop()
        while self._owed:
            self._owed.popitem()[0].close()

    def _hand_out(self, jobs: Sequence[Job], waiting: deque[int]) -> None:
        while waiting:
            worker = next((worker for worker, owed in self._owed.items() if not owed), None)
            if worker is None and len(self._owed) == self.workers:
                return
            worker = worker or Worker(partial(carry_out, self._evaluator), partial(self._evaluator.warm_up, quietly))
            size = max(1, min(_LARGEST_CHUNK, len(waiting) // (4 * self.workers)))
            self._owed[worker] = chunk = deque(waiting.popleft() for _ in range(size))
            self._busy_since[worker] = time.monotonic()
            try:
                worker.send([jobs[number] for number in chunk])
            except OSError:  # it was killed while idle, so no job is to blame
                self._drop(worker, waiting)

    def _collect(self, jobs: Sequence[Job], waiting: deque[int], done: dict[int, Record]) -> None:
        busy = [worker for worker, owed in self._owed.items() if owed]
        ready = answering(busy, min(self._busy_since[worker] for worker in busy) + self._timeout)
        now = time.monotonic()  # ending one worker takes time, in which another may finish
        for worker in busy:
            owed, seconds = self._owed[worker], now - self._busy_since[worker]
            if worker in ready:
                try:
                    done[owed.popleft()], self._busy_since[worker] = worker.receive(), time.monotonic()
                    continue
                except WorkerEndedError as error:
                    record = lost(self._evaluator, jobs[owed[0]], "failed", str(error), seconds)
            elif seconds >= self._timeout:
                record = lost(self._evaluator, jobs[owed[0]], "timeout", overran(self._timeout), seconds)
            else:
                continue
            done[owed.popleft()] = record
            self._drop(worker, waiting)

    def _drop(self, worker: Worker[Job, Record], waiting: deque[int]) -> None:
        worker.close()
        waiting.extendleft(reversed(self._owed.pop(worker)))
        del self._busy_since[worker]
