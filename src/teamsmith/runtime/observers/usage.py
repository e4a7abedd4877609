"""Measures what a run takes of the machine. None of it repeats, so it is kept apart from the metrics."""

import time
from contextlib import suppress

import psutil


class Stopwatch:
    """Counts this process and those that it has started, such as a simulator."""

    def __init__(self) -> None:
        self._cpu, _ = _taken()
        self._started = time.perf_counter()

    def usage(self, simulated_seconds: float) -> dict[str, float]:
        wall, (cpu, memory) = time.perf_counter() - self._started, _taken()
        return {
            "wall_time": wall,
            "cpu_time": sum(seconds - self._cpu.get(process, 0.0) for process, seconds in cpu.items()),
            "memory": memory,
            "real_time_factor": simulated_seconds / wall,
        }


def _taken() -> tuple[dict[int, float], float]:
    own = psutil.Process()
    cpu, memory = {own.pid: time.process_time()}, float(own.memory_info().rss)
    for child in own.children(recursive=True):
        with suppress(psutil.Error):
            cpu[child.pid], memory = sum(child.cpu_times()[:2]), memory + child.memory_info().rss
    return cpu, memory
