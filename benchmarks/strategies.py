"""Simulations that each strategy needs to reach the top 1 % and 0.1 % of spaces that are too large to list.

The thresholds come from 20,000 designs of the `random` strategy, and its own figures from reshuffling those. Every
design is simulated with seed 0, so the seeds here vary only the search. `guided` was tuned on `orchard`, `warehouse`
and `smooth`.
"""

import argparse
import math
import pickle
import random
import tempfile
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import combinations
from pathlib import Path
from statistics import median

import teamsmith
from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.strategies import find_strategy
from teamsmith.explorer.strategies.contract import SearchOptions
from teamsmith.extend import Score

SPACES = Path(__file__).parent / "spaces"
SAMPLE, PIECES, SHORT, LONG = 20_000, 20, 100, 2_000
# Made-up landscapes: groups, members of each, and pairs of groups whose members interact.
LANDSCAPES = {"smooth": (16, 4, 8), "rugged": (20, 3, 30)}


@cache
def problem(name):
    """The mission, and a function that scores a design."""
    if name not in LANDSCAPES:
        mission = teamsmith.load(SPACES / name if (SPACES / name).is_dir() else name)
        return mission, lambda design: mission.judge([mission.run(design)]).score
    groups, members, pairs = LANDSCAPES[name]
    luck = random.Random(name)
    options = [[f"g{group}_{member}" for member in range(members)] for group in range(groups)]
    terms = {(option,): luck.gauss() * weight for own in options for weight in [luck.expovariate(1)] for option in own}
    for first, second in luck.sample(list(combinations(options, 2)), pairs):
        terms |= {(a, b): luck.gauss(0, 0.5) for a in first for b in second}
    text = "".join(f"choose 1 {{ {' '.join(f'option {option}' for option in own)} }}\n" for own in options)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.mission").write_text(f"mission {name} {{ duration 1 s\n{text}}}")
        mission = teamsmith.load(folder)

    def score(design):
        selected = set(design.selected)
        return 0.0, 0.0, sum(value for term, value in terms.items() if selected.issuperset(term))

    return mission, score


def search(name, strategy_name, seed, most, good_enough=(), at_least=0):
    """The scores in the order found."""
    mission, score = problem(name)
    candidates = Candidates(mission._space, mission._evaluator("embedded"))
    strategy, scores = find_strategy(strategy_name)(candidates, SearchOptions(seed=seed)), []
    reached, in_flight = False, deque()
    while len(scores) < (at_least if reached else most):
        while len(in_flight) <= getattr(strategy, "ahead", 0):
            in_flight += strategy.ask(1)
        scores.append(score(design := in_flight.popleft()))
        strategy.tell(design, Score(scores[-1]))
        reached = reached or scores[-1] <= good_enough
    return scores


def needed(scores, threshold):
    return next((count for count, score in enumerate(scores, start=1) if score <= threshold), math.inf)


def with_interval(values, most):
    """The median, and its 95 % interval by the bootstrap."""
    luck = random.Random(0)
    medians = sorted(median(luck.choices(values, k=len(values))) for _ in range(1000))
    middle, low, high = (
        f"{v:.0f}" if v < math.inf else f">{most}" for v in (median(values), medians[25], medians[974])
    )
    return f"{middle} ({low} to {high})"


def random_sample(pool, name, folder):
    file = folder / f"{name}.pickle" if folder else None
    if file and file.exists():
        return pickle.loads(file.read_bytes())
    pieces = [pool.submit(search, name, "random", 1000 + piece, SAMPLE // PIECES) for piece in range(PIECES)]
    sample = [score for piece in pieces for score in piece.result()]
    if file:
        file.write_bytes(pickle.dumps(sample))
    return sample


def compare(pool, name, options):
    sample, luck = random_sample(pool, name, options.keep), random.Random(0)
    thresholds = [sorted(sample)[SAMPLE // share - 1] for share in (100, 1000)]
    print(f"{name}, {problem(name)[0].design_count:.1e} designs: median simulations to the top 1 % and 0.1 %")
    shuffles = [luck.sample(sample, SAMPLE) for _ in range(200)]
    found = {"random": shuffles}
    for strategy in ("random", *options.strategies):
        if strategy != "random":
            at_least = SHORT if (strategy, name) == ("guided", "search_rescue") else 0
            arguments = (options.most, thresholds[1], at_least)
            runs = [pool.submit(search, name, strategy, seed, *arguments) for seed in range(options.seeds)]
            found[strategy] = [run.result() for run in runs]
        cells = (with_interval([needed(run, each) for run in found[strategy]], options.most) for each in thresholds)
        print(f"  {strategy:8}{''.join(f'{cell:24}' for cell in cells)}", flush=True)
    for strategy, budget in (("random", SHORT), ("random", LONG), ("guided", SHORT)) if name == "search_rescue" else ():
        if strategy in found:
            print(
                f"  best of {budget} by {strategy}:",
                with_interval([min(run[:budget])[2] for run in found[strategy]], 0),
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spaces", nargs="*", default=["search_rescue", "harbour", "rugged"])
    parser.add_argument("--strategies", nargs="*", default=["anneal", "guided", "tpe"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--most", type=int, default=400, help="simulations after which a search is given up")
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps the random samples, while the spaces stay the same"
    )
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for name in options.spaces:
            compare(pool, name, options)


if __name__ == "__main__":
    main()
