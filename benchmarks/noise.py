"""How often a noisy study names the right winner by its objective, on problems with known means.

A design's result is its mean, plus noise of deviation 1, plus as much again that all designs share on a seed.
"""

import random
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean

import teamsmith

STUDIES, STATED_GAP = 200, 1.75
MODEL = """
mission noise {{
  duration 1 s
  time_step 1 s
  param n in 1 .. {designs}
  robot runner at (0, 0) m {{ drive {{ speed 1000 m/s }} }}
  algorithm drive = "algorithms.py:Drive" {{ means "{means}"   luck n }}
  minimize runner.distance
}}
"""
PROBLEMS = {
    "100 designs, evenly 0.25 apart": [0.25 * place for place in range(100)],
    "100 designs, bell-shaped with deviation 4": sorted(random.Random(place).gauss(0, 4) for place in range(100)),
    "50 designs, one 1 better than the rest": [0.0] + [1.0] * 49,
}


def study(means, number):
    """The true means of the designs that rank first, whether the best one's interval covers its own, and the runs."""
    means = random.Random(number).sample(means, len(means))
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).with_name("ladders") / "algorithms.py", folder)
        text = MODEL.format(designs=len(means), means=" ".join(str(100 + mean) for mean in means))
        (model := Path(folder, "noise.mission")).write_text(text, encoding="utf-8")
        entries = list(teamsmith.load(model).explore(Path(folder, "s.study"), seed=number, workers=1).rank().entries)
    winners = [means[int(entry.design.parameters["n"]) - 1] for entry in entries if entry.rank == 1]
    low, high = entries[0].intervals["runner.distance"]
    return winners, low <= 100 + winners[0] <= high, sum(entry.runs for entry in entries)


def summary(means, studies, map=map):
    winners, covered, runs = zip(*map(partial(study, means), range(studies)), strict=True)
    return {
        "found": sum(min(means) in each for each in winners),
        "first": sum(each[0] == min(means) for each in winners),
        "false ties": sum(max(each) - min(each) > STATED_GAP for each in winners),
        "cover": fmean(covered),
        "runs": fmean(runs),
    }


def equal_repeats_for(means, share):
    """The repeats of every design at which the lowest mean is the true best that often."""
    luck = random.Random(0)

    def hits(repeats):
        noisy = ([mean + luck.gauss() / repeats**0.5 for mean in means] for _ in range(4000))
        return fmean(values[0] == min(values) for values in noisy)

    repeats = 1
    while hits(repeats) < share:
        repeats += 1 + repeats // 10
    return repeats


def main():
    for name, means in PROBLEMS.items():
        with ProcessPoolExecutor() as pool:
            ours = summary(means, STUDIES, pool.map)
        print(f"{name}: of {STUDIES} studies, the true best is the winner or tied with it in {ours['found']}")
        print(f"  and is listed first in {ours['first']}; {ours['false ties']} tie designs over {STATED_GAP} apart")
        print(f"  the best's interval covers its mean in {ours['cover']:.1%}; {ours['runs']:.0f} runs a study")
        repeats = equal_repeats_for(means, ours["first"] / STUDIES)
        print(f"  equal repeats that list it first as often: {repeats * len(means)} runs", flush=True)


if __name__ == "__main__":
    main()
