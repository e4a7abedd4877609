"""A small process that has one child, and ends all its descendants when that child or its own parent has ended.

Every worker and every outside program runs below one. It outlives a teamsmith that is killed outright, which no
handler inside teamsmith could.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from teamsmith.programs.network import isolate

GRACE_SECONDS = 2.0  # for a program to finish by itself: a driver may have robots to stop
_LONGEST_ENDING_SECONDS = 10.0
_POLL_SECONDS = 0.05
_DIE_WITH_PARENT, _ADOPT_ORPHANS = 1, 36  # PR_SET_PDEATHSIG and PR_SET_CHILD_SUBREAPER
_MODULE = f"{__package__}.supervisor"


def start(
    command: Sequence[str | Path], scratch: Path, *, isolated: bool = False, **options: Any
) -> "subprocess.Popen[bytes]":
    """Runs a program below a supervisor, which removes `scratch` if this process dies. `options` are Popen's."""
    orders = {"command": list(map(str, command)), "parent": os.getpid(), "scratch": str(scratch), "isolated": isolated}
    # In a session of its own, since Ctrl-C is for teamsmith, which then ends it in good order.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", _MODULE, json.dumps(orders)], start_new_session=True, **options
    )


def ask_to_end(supervisor: psutil.Process) -> None:
    """Does not wait. On Windows a supervisor gets no chance to clear up, so all below it is ended from here."""
    with suppress(psutil.Error):
        for process in (*([] if os.name == "posix" else supervisor.children(recursive=True)), supervisor):
            with suppress(psutil.Error):
                process.terminate()


def end(supervisor: psutil.Process) -> None:
    """Returns once all below it has ended, even if the supervisor itself is stuck or was killed."""
    ask_to_end(supervisor)
    wait_for([supervisor], GRACE_SECONDS + _LONGEST_ENDING_SECONDS)
    if os.name == "posix" and (supervisor.is_running() or not psutil.pid_exists(supervisor.pid)):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(supervisor.pid, signal.SIGKILL)


def ending(code: int) -> str:
    """What a supervisor's exit code says of its child."""
    number = -code if code < 0 else code - 128
    return f"was killed by signal {number}" if 0 < number < 65 else f"ended with exit code {code}"


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def wait_for(processes: Sequence[psutil.Process], seconds: float = _LONGEST_ENDING_SECONDS) -> None:
    deadline, pause = time.monotonic() + seconds, 0.001
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(pause := min(1.3 * pause, _POLL_SECONDS))


def die_with_parent() -> None:
    _configure_process(_DIE_WITH_PARENT, 9)


def supervise(start_child: Callable[[], int], parent: int, grace: float) -> int:
    """A supervisor's whole life. `start_child` gives the child's process id, and the result is the exit code."""
    signals = SimpleQueue[int]()
    for name in ("SIGTERM", "SIGINT", "SIGHUP", "SIGCHLD"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, frame: signals.put(number))
    _configure_process(_ADOPT_ORPHANS, 1)
    try:
        owner = psutil.Process(parent)
    except psutil.NoSuchProcess:
        return 1
    child = psutil.Process(start_child())
    while is_alive(child) and is_alive(owner):
        with suppress(Empty):
            if signals.get(timeout=_POLL_SECONDS) != getattr(signal, "SIGCHLD", None):
                break
            _bury_orphans(child.pid)
    if grace:
        child.terminate()
        wait_for([child], grace)
    with suppress(psutil.NoSuchProcess):
        child.kill()
    code = int(child.wait() or 0)
    _end_descendants()
    return code if code >= 0 else 128 - code


def _configure_process(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def _end_descendants() -> None:
    def left() -> list[psutil.Process]:
        return list(filter(is_alive, psutil.Process().children(recursive=True)))

    wait_for(list(filter(_is_a_supervisor, left())))  # these end their own programs in good order
    stop, deadline = psutil.Process.terminate, time.monotonic() + _LONGEST_ENDING_SECONDS
    while (processes := left()) and time.monotonic() < deadline:
        for process in processes:
            with suppress(psutil.Error):
                stop(process)
        wait_for(processes, 0.5)
        stop = psutil.Process.kill
    _bury_orphans(None)


def _bury_orphans(child: int | None) -> None:
    """Those that were adopted and have ended. The child's own exit code is left to be read."""
    with suppress(ChildProcessError):
        while sys.platform == "linux" and (ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)):
            if ended.si_pid == child:
                return
            os.waitpid(ended.si_pid, 0)


def _is_a_supervisor(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return _MODULE in process.cmdline()
    return False


def _run_program(command: list[str], parent: int, scratch: str, isolated: bool) -> int:
    started = []  # a Popen that is dropped would take its exit code with it

    def start_program() -> int:
        if isolated:
            isolate()
        started.append(subprocess.Popen(command))
        for stream in (0, 1):  # or neither end would notice that the other has gone
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        return started[0].pid

    try:
        return supervise(start_program, parent, GRACE_SECONDS)
    except OSError as error:
        sys.stderr.write(f"cannot start {command[0]}: {error.strerror}\n")
        return 127
    finally:
        if os.getppid() != parent:
            shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    sys.exit(_run_program(**json.loads(sys.argv[1])))
