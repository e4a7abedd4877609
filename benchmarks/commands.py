"""Wall time and peak memory of whole commands, each beside the start-up of a bare Python."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
TEAMSMITH = [sys.executable, "-m", "teamsmith"]


def measure(command, cache):
    """Seconds, and the peak megabytes of the largest of its processes. Each time in a new folder, so with no study."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        environment = {**os.environ, "TEAMSMITH_CACHE": cache}
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command} failed")
        return time.perf_counter() - started, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def main():
    with tempfile.TemporaryDirectory() as cache:
        bare = statistics.median(measure([sys.executable, "-c", "pass"], cache)[0] for _ in range(9))
        print(f"{'command':54} seconds  x bare Python  peak MB")
        for arguments, times, note in (
            ("run healthcare", 1, " (first, compiling)"),
            ("--help", 5, ""),
            ("check healthcare", 5, ""),
            ("run healthcare", 5, ""),
            ("explore healthcare", 5, ""),
            ("explore healthcare --workers 1", 5, ""),
            ("run spaces/crowd.mission --set length=1h", 1, ""),
            ("run spaces/crowd.mission --set length=10h", 1, ""),
            ("run waypoints/watched.mission --set length=1h", 1, " (first)"),
            ("run waypoints/watched.mission --set length=10h", 3, ""),
            ("run waypoints/watched.mission --set length=100h", 3, ""),
        ):
            words = [str(HERE / word) if "/" in word else word for word in arguments.split()]
            seconds, megabytes = zip(*(measure([*TEAMSMITH, *words], cache) for _ in range(times)), strict=True)
            median = statistics.median(seconds)
            print(f"{arguments + note:54} {median:7.2f}  {median / bare:13.0f}  {max(megabytes):7.0f}")


if __name__ == "__main__":
    main()
