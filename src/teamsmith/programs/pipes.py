"""Reading and writing a program's pipes, without waiting for ever."""

import os
import select
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")
Check = Callable[[], None]  # called now and then while nothing happens. It raises to end the wait
_POLL_SECONDS = 0.25
_MOST_BYTES = 1 << 20


class PolledPipes:
    def __init__(self, inlet: int) -> None:
        self._inlet = inlet
        os.set_blocking(inlet, False)

    def write(self, data: memoryview, check: Check) -> int:
        while True:
            try:
                return os.write(self._inlet, data)
            except BlockingIOError:
                self._wait(self._inlet, select.POLLOUT, check)

    def read(self, outlet: int, check: Check) -> bytes:
        self._wait(outlet, select.POLLIN, check)
        return os.read(outlet, _MOST_BYTES)

    def _wait(self, pipe: int, event: int, check: Check) -> None:
        poller = select.poll()
        poller.register(pipe, event)
        while not poller.poll(1000 * _POLL_SECONDS):
            check()


class ThreadedPipes:
    """For Windows, which cannot poll a pipe. Elsewhere a thread would make it unsafe to fork."""

    def __init__(self, inlet: int) -> None:
        self._inlet, self._thread = inlet, ThreadPoolExecutor(1)

    def write(self, data: memoryview, check: Check) -> int:
        return self._wait(lambda: os.write(self._inlet, data[:_MOST_BYTES]), check)

    def read(self, outlet: int, check: Check) -> bytes:
        return self._wait(lambda: os.read(outlet, _MOST_BYTES), check)

    def _wait(self, call: Callable[[], Result], check: Check) -> Result:
        future = self._thread.submit(call)
        while not wait([future], _POLL_SECONDS).done:
            check()
        return future.result()


Pipes = PolledPipes if hasattr(select, "poll") else ThreadedPipes
