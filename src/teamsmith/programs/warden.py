"""A small process that runs one program, and ends all of its descendants when it, or teamsmith, has ended.

It outlives a teamsmith that is killed outright, which no handler inside teamsmith could.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from teamsmith.programs.network import isolate

GRACE_SECONDS = 2.0  # for the program to finish by itself: a driver may have robots to stop
LONGEST_ENDING_SECONDS = 10.0
_ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER
_POLL_SECONDS = 0.02


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def wardens_of(parent: int) -> list[psutil.Process]:
    found = []
    with suppress(psutil.Error):
        for child in psutil.Process(parent).children():
            with suppress(psutil.Error):
                found += [child] * (__name__ in child.cmdline())
    return found


def wait_for(processes: list[psutil.Process], seconds: float = LONGEST_ENDING_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def _end_descendants() -> None:
    ending, deadline = signal.SIGTERM, time.monotonic() + LONGEST_ENDING_SECONDS
    while (left := list(filter(is_alive, psutil.Process().children(recursive=True)))) and time.monotonic() < deadline:
        for process in left:
            with suppress(psutil.Error):
                process.send_signal(ending)
        wait_for(left, 0.5)
        ending = signal.SIGKILL
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _guard(command: list[str], parent: int, scratch: str, isolated: bool) -> int:
    told_to_end = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, frame: told_to_end.append(number))
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    try:
        if isolated:
            isolate()
        program = subprocess.Popen(command)
    except OSError as error:
        sys.stderr.write(f"cannot start {command[0]}: {error.strerror}\n")
        return 127
    for stream in (0, 1):  # or neither end would notice that the other has gone
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    while program.poll() is None and not told_to_end and os.getppid() == parent:
        time.sleep(_POLL_SECONDS)
    program.terminate()
    with suppress(subprocess.TimeoutExpired):
        program.wait(GRACE_SECONDS)
    _end_descendants()
    if os.getppid() != parent:
        shutil.rmtree(scratch, ignore_errors=True)
    code = program.poll() or 0
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(_guard(**json.loads(sys.argv[1])))
