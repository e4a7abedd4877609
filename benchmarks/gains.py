"""The speed of the connectivity mission: scoring gain triples beside a plain version, and whole runs."""

import math
import sys
import time
import timeit
from pathlib import Path
from statistics import median

import networkx as nx
import numpy as np
import shapely

import teamsmith
from teamsmith.algorithm import toolbox

sys.path.insert(0, str(Path(__file__).parent.parent / "missions" / "connectivity"))
import law

RANGE, WIDTH, COVER, STEP, SPEED = 0.6, 0.4, 0.6, 0.1, 0.1


def plain_scores(triples, positions, terms):
    """networkx with its default solver, and shapely's union of polygons for the area."""
    scores = []
    for triple in triples:
        ahead = []
        for robot, place in enumerate(positions):
            velocity = triple @ terms[:, robot]
            ahead.append(place + STEP * velocity * min(1, SPEED / max(math.hypot(*velocity), 1e-12)))
        graph = nx.empty_graph(len(ahead))
        for i, j in nx.non_edges(graph.copy()):
            if (distance := math.dist(ahead[i], ahead[j])) <= RANGE:
                graph.add_edge(i, j, weight=math.exp(-(distance**2) / (2 * WIDTH**2)))
        area = shapely.union_all([shapely.Point(place).buffer(COVER) for place in ahead]).area
        scores.append(nx.algebraic_connectivity(graph) * area)
    return np.array(scores)


def picture(rng):
    while True:
        positions = rng.uniform(0, 1.5, (8, 2))
        weights = toolbox.link_weights(positions, RANGE, width=WIDTH)
        if toolbox.algebraic_connectivity(weights) > 0.07:
            pull, lean = law.connectivity(positions, weights, WIDTH), law.resilience(positions, weights, rng.random(8))
            return positions, np.stack([pull, lean, law.coverage(positions, weights)])


def compare_scoring():
    rng, ours, plain = np.random.default_rng(0), [], []
    for _ in range(5):
        triples, (positions, terms) = rng.uniform(0, 10, (250, 3)), picture(rng)

        def score(arguments=(triples, positions, terms)):
            return law.scores(*arguments, SPEED * STEP, STEP, np.full(8, RANGE), WIDTH, COVER, "product")

        started = time.process_time()
        expected = plain_scores(triples, positions, terms)
        plain.append(time.process_time() - started)
        assert np.allclose(score(), expected, rtol=0.01)
        ours.append(timeit.timeit(score, timer=time.process_time, number=100) / 100)
    ratios = sorted(slow / fast for slow, fast in zip(plain, ours, strict=True))
    print(f"250 triples for 8 robots: {median(ours) * 1e3:.2f} ms, against {median(plain) * 1e3:.0f} ms in plain code")
    print(f"{median(ratios):.0f} times faster at the median of 5 teams ({ratios[0]:.0f} to {ratios[-1]:.0f})")


def seconds_for(robots, seeds):
    mission, times = teamsmith.load("connectivity", set={"robots": robots}), []
    for seed in seeds:
        started = time.process_time()
        run = mission.run(seed=seed)
        times.append(time.process_time() - started)
        assert run.status == "ok", run.error
    return median(times), run.metrics


if __name__ == "__main__":
    compare_scoring()
    seconds_for(3, [0])  # loads the compiled code
    print(f"500 steps with 8 robots: {seconds_for(8, range(9))[0]:.2f} CPU seconds at the median of 9 seeds")
    if "--small" not in sys.argv:
        seconds_for(17, [0])  # and that for large teams
        seconds, metrics = seconds_for(80, [0])
        print(f"With 80: {seconds:.0f} s; objective {metrics['initial_objective']:.2f} to {metrics['objective']:.2f}")
