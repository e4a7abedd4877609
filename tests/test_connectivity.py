"""The bundled mission after Minelli et al. benchmarks/connectivity.py checks the paper's claims in full."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, defined_in, published

import teamsmith
from teamsmith.algorithm import toolbox

FOLDER = ROOT / "missions" / "connectivity"


def law(name):
    return defined_in(FOLDER / "law.py", name)


def metrics(seed=0, pick=(), model="connectivity", **settings):
    run = teamsmith.load(model, pick=pick, set=settings).run(seed=seed)
    assert run.status == "ok", run.error
    return run.metrics


@pytest.mark.slow
def test_the_connectivity_term_for_two_robots():
    positions = np.array([(0, 0), (0.4, 0)])
    weights = toolbox.link_weights(positions, 0.6, width=0.4)
    lambda2, gradient = toolbox.connectivity_gradient(positions, weights, 0.4)
    assert (lambda2, *gradient[0]) == pytest.approx((1.213061, 3.032653, 0))
    assert law("connectivity")(positions, weights, 0.4)[0].tolist() == pytest.approx([1.455236, 0])


@pytest.mark.parametrize(("distance", "potential", "force"), [(0.5, 8, 96), (1, -1, 0), (2, -0.4375, -0.375)])
def test_the_coverage_term_for_two_robots(distance, potential, force):
    positions = np.array([(distance, 0), (0, 0)])
    assert lennard_jones(positions, 1 - np.eye(2), 1, 1) == potential
    assert law("coverage")(positions, 1 - np.eye(2), iota=1, delta=1)[0].tolist() == pytest.approx([force, 0])


def lennard_jones(positions, links, iota, delta):
    ratios = [delta / math.dist(positions[i], positions[j]) for i, j in zip(*np.nonzero(np.triu(links)), strict=True)]
    return iota * sum(ratio**4 - 2 * ratio**2 for ratio in ratios)


def test_the_coverage_term_agrees_with_finite_differences():
    for positions in np.random.default_rng(0).uniform(0, 1.3, (10, 8, 2)):
        links = toolbox.link_weights(positions, 0.6)
        slopes = [
            (lennard_jones(positions - nudge, links, 0.004, 0.7) - lennard_jones(positions + nudge, links, 0.004, 0.7))
            / 2e-7
            for nudge in 1e-7 * np.eye(16).reshape(16, 8, 2)
        ]
        assert law("coverage")(positions, links).ravel().tolist() == pytest.approx(slopes, rel=1e-5, abs=1e-4)


@pytest.mark.slow
def test_the_resilience_term_heads_for_weak_neighbours_as_often_as_a_robot_is_vulnerable():
    line = np.array([(0, 0), (0.5, 0), (0.5, 0.5)])
    term = law("resilience")(line, toolbox.link_weights(line, 0.6), np.array([0.4, 0.0, 0.6]))
    assert term == pytest.approx(np.array([(0.02 / math.sqrt(2),) * 2, (0, 0), (0, 0)]))


@pytest.mark.slow
def test_robots_fail_as_published():
    rows = [row for row in published("studies/connectivity/table6_7_failures.csv") if row["setting"] == "simulation"]
    run = teamsmith.load("connectivity", set={"faults": "failures"}).run()
    failed = [(entry.subject, round(entry.time * 10)) for entry in run.log if entry.event == "failed"]
    assert failed == [(f"bot[{int(row['robot_id']) + 1}]", int(row["failure_time"])) for row in rows]
    assert run.metrics["connected"] and run.metrics["area"] < run.metrics["area_before_failures"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"faults": "packet_loss"},
        {"search": "grid"},
        {"search": "lagrangian"},
        {"own_frame": True, "range_noise": "1 cm", "bearing_noise": "3 deg", "triple_time": "40 ms"},
        {"ideal": False},
    ],
    ids=str,
)
def test_the_objective_and_the_robustness_rise(settings):
    found = metrics(**settings)
    assert found["objective"] > 3 * found["initial_objective"]
    assert found["robustness"] >= found["initial_robustness"] + 0.2


@pytest.mark.slow
def test_the_plain_sum_gives_up_connectivity_for_area():
    product, plain = metrics(), metrics(aim="sum")
    assert plain["area"] > product["area"] and plain["lambda2"] < product["lambda2"]


@pytest.mark.slow
def test_a_search_that_never_ends_leaves_the_static_gains():
    assert metrics(triple_time="1 s")["lambda2"] == pytest.approx(metrics(pick="static")["lambda2"], rel=0.05)


def test_there_are_18_static_triples_for_each_team():
    assert teamsmith.load("connectivity", pick="static").design_count == 4 * 18


def test_one_robot():
    found = metrics(robots=1)
    assert (found["lambda2"], found["area"], found["connected"]) == (0, pytest.approx(math.pi * 0.36), True)


@pytest.mark.parametrize(
    ("places", "connected"),
    [
        ([(0, 0), (0.3, 0), (5, 0), (5.3, 0)], False),
        ([(0, 0), (0, 0), (0.3, 0), (0.3, 0)], True),
        ([(0, 0), (0.4, 0), (0.4, 0.4), (0, 0.4)], True),
    ],
    ids=["disconnected", "coincident", "repeated eigenvalue"],
)
def test_awkward_starts_give_defined_results(places, connected):
    shutil.copytree(FOLDER.parent, "missions")
    placing = f"def scattered(layout, **_):\n    for each in zip(layout.robots, {places}): layout.place_robot(*each)"
    Path("missions/connectivity/start.py").write_text(placing)
    found = metrics(model="missions/connectivity", robots=4)
    assert all(map(math.isfinite, found.values())) and found["connected"] == connected


@pytest.mark.slow
def test_the_explorer_looks_for_the_smallest_team_that_survives():
    mission = teamsmith.load(FOLDER / "survivors.mission", set={"life": "1000 h"})
    ranking = mission.explore(strategy="exhaustive", budget=10, final_repeats=0, workers=1).rank()
    assert len(ranking.entries) == 10 and ranking.best.design.parameters == {"robots": 3}
