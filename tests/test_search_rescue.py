"""The search and rescue mission, and the benchmark spaces beside it."""

from collections import Counter
from math import comb

import pytest
from support import ROOT

import teamsmith

CAP = 24_000


@pytest.fixture(scope="module")
def mission():
    return teamsmith.load("search_rescue")


def team(*fleets, algorithm="nearest", detour=20.0):
    """Each fleet is a number of like robots, then their kind and parts."""
    numbers, selected = Counter(), []
    for count, words in fleets:
        kind, *parts = words.split()
        for _ in range(count):
            numbers[kind] += 1
            robot = f"{kind}[{numbers[kind]}]"
            selected += [robot, *(f"{robot}.{part}" for part in parts)]
    return teamsmith.Design(algorithm=algorithm, selected=tuple(sorted(selected)), parameters={"detour": detour})


GOOD = team(
    (5, "carrier thermal gripper tray single"),
    (4, "runner thermal gripper rack heavy"),
    (3, "flyer thermal spare"),
    algorithm="by_speed",
)
OBVIOUS = {
    "as many as possible": team(
        (12, "carrier camera bumper pouch single"), (8, "runner camera bumper pouch light"), (10, "flyer camera")
    ),
    "the best of every part": team((3, "carrier radar gripper rack twin"), (3, "runner radar gripper rack heavy")),
    "one kind of robot": team((12, "carrier thermal gripper tray twin")),
}


def test_designs_are_counted_by_make_up(mission):
    def fleets(variants, fewest, most):
        return sum(comb(variants + size - 1, size) for size in range(fewest, most + 1))

    assert mission.design_count == fleets(54, 3, 12) * fleets(54, 0, 8) * fleets(6, 0, 10) * 5 * 2


def test_the_default_design_treats_everyone_within_the_cap(mission):
    run = mission.run()
    assert mission.judge([run]).passes_so_far and run.metrics["cost"] <= CAP and run.metrics["treated"] == 22


def test_a_good_design_meets_the_requirements_on_every_seed(mission):
    assert mission.judge([mission.run(GOOD, seed=seed) for seed in range(10)]).passes_so_far


@pytest.mark.parametrize("name", OBVIOUS)
def test_a_good_design_beats_an_obvious_one(mission, name):
    good, obvious = (mission.run(design).metrics for design in (GOOD, OBVIOUS[name]))
    assert obvious["cost"] <= CAP and good["rescue_time"] < 0.85 * obvious["rescue_time"]


def test_nobody_is_treated_before_being_found(mission):
    found = set()
    for entry in mission.run(GOOD).log:
        if entry.event == "detected":
            found.add(entry.detail.removeprefix("casualty"))
        elif entry.event == "task done":
            assert entry.detail.removeprefix("aid") in found
    assert len(found) == 22


@pytest.mark.parametrize("name", ["warehouse", "orchard"])
def test_a_benchmark_space_is_large_and_has_no_noise(name):
    space = teamsmith.load(ROOT / "benchmarks" / "spaces" / name)
    first, second = space.run(seed=0), space.run(seed=1)
    assert space.design_count >= 10**9 and space.judge([first]).passes_so_far and first.metrics == second.metrics
