"""What the runner and the store cost: time for each run, gain from a second worker, and memory as a study grows."""

import statistics
import tempfile
import time
from pathlib import Path

from commands import TEAMSMITH, measure

import teamsmith

MODEL = """mission tiny {
  duration 1 s
  param x in 1..500   param y in 1..500
  robot a at (0, 0) m { drive { speed 1 m/s } }
  algorithm idle = "idle.py:Idle"
  metric far = a.distance + x * 1 m
  require far > 20 m
  minimize far * y
  minimize y
}"""
ROUNDS = 3


def explore_seconds(mission, folder, **options):
    study = Path(tempfile.mkdtemp(dir=folder), "runs.study")
    started = time.perf_counter()
    mission.explore(study, final_repeats=0, **options)
    return time.perf_counter() - started


def overhead(mission, folder, runs=2000):
    """A search with one worker, less the same designs simulated in a bare loop."""
    evaluator, designs = mission._evaluator("embedded"), mission.sample(runs)
    started = time.perf_counter()
    for design in designs:
        evaluator.run(design, {}, 0)
    bare = time.perf_counter() - started
    return bare / runs, (explore_seconds(mission, folder, strategy="random", budget=runs, workers=1) - bare) / runs


def main():
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "tiny.mission")
        model.write_text(MODEL)
        Path(folder, "idle.py").write_text("from teamsmith.algorithm import Algorithm\nclass Idle(Algorithm): ...")
        # These come first, since a child's peak memory starts at that of its parent.
        for runs in (10_000, 100_000):
            study = str(Path(folder, f"{runs}.study"))
            explore = ["explore", str(model), "--study", study, "--strategy", "random", "--budget", str(runs)]
            for name, arguments in (
                ("explore", explore),
                ("rank", ["rank", study]),
                ("rank --json", ["rank", study, "--json"]),
            ):
                seconds, megabytes = measure([*TEAMSMITH, *arguments], "")
                print(f"{runs:7,} runs, {name:12}{seconds:6.1f} s {megabytes:5.0f} MB", flush=True)
        tiny, ward = teamsmith.load(model), teamsmith.load("healthcare")
        tiny.run()
        bare, added = map(statistics.median, zip(*(overhead(tiny, folder) for _ in range(ROUNDS)), strict=True))
        print(f"the runner and store add {added * 1000:.2f} ms to a run of {bare * 1000:.2f} ms")
        gains = sorted(
            explore_seconds(ward, folder, repeats=8, workers=1) / explore_seconds(ward, folder, repeats=8, workers=2)
            for _ in range(ROUNDS)
        )
        print(f"two workers give {statistics.median(gains):.2f} times one ({gains[0]:.2f} to {gains[-1]:.2f})")


if __name__ == "__main__":
    main()
