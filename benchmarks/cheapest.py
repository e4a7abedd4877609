"""How few runs the default strategy needs to find the cheapest design that passes, where the truth is known."""

import logging
import math
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import median

from reporting import chosen, span

import teamsmith

MODELS = Path(__file__).parent / "spaces" / "cheapest"
SEEDS = range(0, 1000, 100)
PRICES, YIELDS = (100, 170, 260, 410), (9, 12, 13, 19)


def explored(model, settings, **options):
    with tempfile.TemporaryDirectory() as folder:
        study = teamsmith.load(MODELS / f"{model}.mission", set=settings).explore(Path(folder, "m.study"), **options)
        return study.rank().to_json()["ranking"], [run.to_json() for run in study.runs()]


def fleet():
    for shape in ("steady", "yes_or_no", "crowded"):
        needs, counts, right = (3, 28, 64, 137, 199) if shape != "crowded" else (28, 64, 137), [], 0
        for need in needs:
            ranking, _ = explored("fleet", {"need": need, "shape": shape}, workers=1)
            counts.append(len(ranking))
            right += ranking[0]["feasible"] and len(ranking[0]["selected"]) == need
        print(f"A fleet of 1 to 200, {shape}: {span(counts, 'd')} designs simulated, {right} of {len(needs)} right")


def lowest_cost(output):
    mixes = (mix for mix in product(range(1, 9), repeat=4) if sum(map(_yield, YIELDS, mix)) >= output)
    return min(sum(price * count for price, count in zip(PRICES, mix, strict=True)) for mix in mixes)


def _yield(weight, count):
    return weight * math.sqrt(count)


def picks(sigma):
    found = [explored("mix", {"sigma": sigma}, seed=seed, workers=1)[0][0] for seed in SEEDS]
    assert all(each["feasible"] for each in found)
    return found, [each["objectives"]["cost"] for each in found]


def quiet():
    extra = [100 * (cost / lowest_cost(110) - 1) for cost in picks(0)[1]]
    print(f"4,096 designs, a budget of 100, no noise: the pick costs {median(extra):.1f} % more ({span(extra)})")


def noisy():
    """A mean needs about 0.2 deviations of room to be shown within the 1,000 seeds that a design may have."""
    found, costs = picks(3)
    wrong = sum(sum(map(_yield, YIELDS, each["parameters"].values())) < 110 for each in found)
    for name, output in (("the true cheapest", 110), ("the cheapest that can be shown to pass", 110 + 0.2 * 3)):
        extra = [100 * (cost / lowest_cost(output) - 1) for cost in costs]
        print(f"The same under noise: {median(extra):.1f} % ({span(extra)}) over {name}; {wrong} picks truly miss")


def workers():
    seconds, studies = [], []
    for count in (1, 2):
        started = time.perf_counter()
        studies.append(explored("mix", {"sigma": 0, "work": 0.5}, budget=40, workers=count))
        seconds.append(time.perf_counter() - started)
    same = "the same study" if studies[0] == studies[1] else "ANOTHER STUDY"
    print(f"Two workers over one, on 40 runs of half a second: {seconds[0] / seconds[1]:.2f} times, and {same}")


PARTS = {"fleet": fleet, "quiet": quiet, "noisy": noisy, "workers": workers}

if __name__ == "__main__":
    logging.getLogger("teamsmith").setLevel(logging.ERROR)
    for name in chosen(PARTS):
        PARTS[name]()
