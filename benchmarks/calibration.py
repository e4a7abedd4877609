"""How often a study's answer is wrong, on missions whose truth is known. Each study is a plain `explore`.

python benchmarks/calibration.py [STUDIES] [WORD...], where words pick the problems whose names have them.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import teamsmith

MODEL = """
mission ladder {{
  duration 20 min
  time_step 0.001 s
  param n in 1 .. {designs}
  world {{ desk at (0, 0) m }}
  robot runner at (0, 0) m {{ cost 100 * n   drive {{ speed 1 m/s }} }}
  algorithm gamble = "algorithms.py:Gamble" {{ chance {chance}   delay {delay}   luck {luck} }}
  goal job = visit(desk)
  require {requirement}
  minimize cost
  {more}
}}
"""


class Problem(NamedTuple):
    designs: int
    requirement: str
    passes: Callable[[int], bool]  # the truth about design n
    chance: str = "1"
    delay: str = "0 s"
    luck: str = "n"
    more: str = ""


LIKELY = "probability(job.met) >= {} %".format
PROBLEMS = {
    "1 point apart, 90 % required": Problem(30, LIKELY(90), lambda n: n >= 20, "0.70 + 0.01 * n"),
    "all at 80 %, 95 % required": Problem(100, LIKELY(95), lambda n: False, "0.8"),
    "a front of 5, and 25 at 50 %": Problem(30, LIKELY(90), lambda n: n <= 5, "if(n <= 5, 1, 0.5)", more="maximize n"),
    "exponential, 1 s apart, mean of 17 s": Problem(
        20, "mean(job.time) <= 17 s", lambda n: n >= 8, delay="(25 - n) * 1 s"
    ),
    "1.5 points apart, 80 % required": Problem(20, LIKELY(80), lambda n: n >= 7, "0.70 + 0.015 * n"),
    "a clear gap": Problem(30, LIKELY(90), lambda n: n >= 12, "if(n >= 12, 1, 0.5)"),
    # Every design only just misses, which is where a wrong pick is likeliest.
    "edge: plain, all at 94.9 %": Problem(30, "job.met", lambda n: False, "0.949"),
    "edge: all at 89.9 %, shared luck": Problem(10, LIKELY(90), lambda n: False, "0.889 + 0.001 * n", luck="0"),
    "edge: exponential, all at 17.1 s": Problem(10, "mean(job.time) <= 17 s", lambda n: False, delay="17.1 s"),
    "edge: percentile, all at 30.1 s": Problem(
        10, "percentile(job.time, 90 %) <= 30 s", lambda n: False, delay="13.07 s"
    ),
}


class Result(NamedTuple):
    pick: int | None
    front: list[int]
    wrongly_met: int
    wrongly_missed: int
    runs: int


def study(problem: Problem, number: int, **options) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).with_name("ladders") / "algorithms.py", folder)
        (model := Path(folder, "ladder.mission")).write_text(MODEL.format(**problem._asdict()), encoding="utf-8")
        ranking = teamsmith.load(model).explore(Path(folder, "s.study"), seed=number, workers=1, **options).rank()
        entries = {int(entry.design.parameters["n"]): entry for entry in ranking.entries}
    return Result(
        pick=int(ranking.best.design.parameters["n"]) if ranking.best else None,
        front=sorted(n for n, entry in entries.items() if entry.pareto),
        wrongly_met=sum(entry.verdict == "met" and not problem.passes(n) for n, entry in entries.items()),
        wrongly_missed=sum(entry.verdict == "missed" and problem.passes(n) for n, entry in entries.items()),
        runs=sum(entry.runs for entry in entries.values()),
    )


def by_name(name: str, number: int) -> Result:
    return study(PROBLEMS[name], number)


def report(name: str, results: list[Result]) -> None:
    problem, picks = PROBLEMS[name], sorted(each.pick for each in results if each.pick)
    right = [n for n in range(1, problem.designs + 1) if problem.passes(n)]
    print(f"{name}: {len(results)} studies, {median(each.runs for each in results):,.0f} runs at the median")
    print(f"  a best is named in {len(picks)}, and truly misses in {sum(not problem.passes(n) for n in picks)}")
    print(f"  some design is wrongly met in {sum(bool(each.wrongly_met) for each in results)}", end=", ")
    print(f"and wrongly missed in {sum(bool(each.wrongly_missed) for each in results)}")
    if picks and right:
        print(f"  the pick is n={median(picks):g} at the median ({picks[0]} to {picks[-1]})", end="; ")
        print(f"it is n={right[0]}, the cheapest that passes, in {picks.count(right[0])}", flush=True)
    if problem.more:
        print(f"  the front is exactly right in {sum(each.front == right for each in results)}")


def main() -> None:
    studies, words = int(sys.argv[1]) if len(sys.argv) > 1 else 100, sys.argv[2:]
    with ProcessPoolExecutor() as pool:
        for name in (name for name in PROBLEMS if not words or any(word in name for word in words)):
            report(name, list(pool.map(partial(by_name, name), range(studies))))


if __name__ == "__main__":
    main()
