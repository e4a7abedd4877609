"""A process that applies one function to the tasks that it is sent. Users' code runs in these."""

import gc
import math
import multiprocessing
import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import Any, Generic, TypeVar

import psutil

from teamsmith.programs import supervisor
from teamsmith.support.errors import TeamsmithError

Task = TypeVar("Task")
Answer = TypeVar("Answer")

_FORKS = sys.platform == "linux"  # a fork inherits the loaded simulator
_LONGEST_WAIT = 3600.0  # the system takes no endless one


class WorkerEndedError(TeamsmithError):
    """The process died at its task."""


class OverranError(TeamsmithError):
    """The task took too long."""


class Worker(Generic[Task, Answer]):
    """Always `close` it. It is ready once `prepare` has run there, which so counts against no task's time."""

    def __init__(self, function: Callable[[Task], Answer], prepare: Callable[[], None] | None = None) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        work = (function, prepare) if _FORKS else pickle.dumps((function, prepare))  # a supervisor need not load it
        self._process = _started(_supervise, theirs, os.getpid(), work)
        self._supervisor = psutil.Process(self._process.pid)
        theirs.close()
        try:
            self.receive()
        except BaseException as error:
            self.close()
            if isinstance(error, WorkerEndedError):
                raise TeamsmithError(f"a worker could not start: {error}") from None
            raise

    def send(self, tasks: Sequence[Task]) -> None:
        """Raises `OSError` if the process has gone."""
        self.connection.send(tasks)

    def receive(self) -> Answer:
        """The next answer, or the error that the function has raised."""
        try:
            answer: Answer | Exception = self.connection.recv()
        except (EOFError, OSError):
            self.close()
            raise WorkerEndedError(f"its process {supervisor.ending(self._process.exitcode or 0)}") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def call(self, task: Task, timeout: float) -> Answer:
        deadline = time.monotonic() + timeout
        self.send([task])
        while not answering([self], deadline):
            if time.monotonic() >= deadline:
                raise OverranError(f"it was stopped after {timeout:g} s of wall time")
        return self.receive()

    def stop(self) -> None:
        """Does not wait."""
        supervisor.ask_to_end(self._supervisor)

    def close(self) -> None:
        """Returns once the programs that it has started are gone too."""
        if not self.connection.closed:
            supervisor.end(self._supervisor)
            self._process.join()
            self.connection.close()


def answering(workers: Sequence[Worker[Task, Answer]], deadline: float) -> list[Worker[Task, Answer]]:
    """Waits until some have an answer or have died, but not past the deadline."""
    ready = wait([each.connection for each in workers], min(max(deadline - time.monotonic(), 0.0), _LONGEST_WAIT))
    return [each for each in workers if each.connection in ready]


def call_apart(
    function: Callable[[], Answer], timeout: float = math.inf, prepare: Callable[[], None] | None = None
) -> Answer:
    """Calls it in a worker of its own. With no timeout it may read standard input, as a debugger does."""
    if timeout == math.inf and not _FORKS:  # a spawned one would have to load everything again
        return function()
    with closing(Worker(partial(_call, function), prepare)) as worker:
        return worker.call(timeout == math.inf, timeout)


def _call(function: Callable[[], Answer], with_input: bool) -> Answer:
    with suppress(OSError):
        sys.stdin = os.fdopen(0, closefd=False) if with_input else sys.stdin
    return function()


def _started(target: Callable[..., None], *arguments: Any) -> multiprocessing.process.BaseProcess:
    context = multiprocessing.get_context("fork") if _FORKS else multiprocessing.get_context("spawn")
    process = context.Process(target=target, args=arguments)
    # A spawned process would first run the user's script again, though nothing that it is sent comes from there.
    script = sys.modules["__main__"]
    sys.modules["__main__"] = script if _FORKS else ModuleType("__main__")
    try:
        process.start()
    finally:
        sys.modules["__main__"] = script
    return process


def _supervise(connection: Connection, parent: int, work: Any) -> None:
    def start_worker() -> int:
        with connection:
            return _started(_serve, connection, work).pid or 0

    gc.freeze()  # inherited objects may rely on threads that a fork does not copy
    if os.name == "posix":
        os.setsid()
    os._exit(supervisor.supervise(start_worker, parent, grace=0))


def _serve(connection: Connection, work: Any) -> None:
    supervisor.die_with_parent()
    function, prepare = pickle.loads(work) if isinstance(work, bytes) else work
    for name in ("SIGTERM", "SIGHUP", "SIGCHLD"):  # a fork has the supervisor's handlers
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        connection.send(_answer(prepare) if prepare else None)
        while True:
            for task in connection.recv():
                connection.send(_answer(partial(function, task)))
    os._exit(0)


def _answer(function: Callable[[], Any]) -> Any:
    try:
        return function()
    except Exception as error:
        error.add_note(traceback.format_exc())  # for --debug, as a traceback cannot be sent
        return error
    finally:
        if sys.stderr.closed:  # by users' code, which must not spoil the next run
            sys.stderr = os.fdopen(2, "w", errors="backslashreplace", closefd=False, buffering=1)
        with suppress(OSError):
            sys.stderr.flush()
