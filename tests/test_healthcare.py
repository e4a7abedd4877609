"""The hospital study against the results that its authors published."""

import statistics

import pytest
from studies import healthcare_key, simulate
from support import published, when

import teamsmith
from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.strategies import find_strategy
from teamsmith.extend import SearchOptions


@pytest.fixture(scope="module")
def runs():
    return {key: run for key, (run,) in simulate("healthcare", healthcare_key, repeats=1).items()}


@pytest.mark.slow
def test_rooms_and_times_match_the_published_rows(runs):
    rows = [(row, runs[row["config"], row["ci"]].metrics) for row in published("studies/atlas/healthcare.csv")]
    assert statistics.mean(ours["rooms_completed"] == int(row["rooms_completed"]) for row, ours in rows) >= 0.9
    finished = [
        (float(row["completion_time_s"]), ours["completion_time"]) for row, ours in rows if row["timed_out"] == "0"
    ]
    assert statistics.median(abs(ours / theirs - 1) for theirs, ours in finished) <= 0.15


def test_how_many_configurations_service_every_room(runs):
    full = [algorithm for (_, algorithm), run in runs.items() if run.metrics["rooms_completed"] == 12]
    assert len(runs) == 120 and full.count("standard") == 12 and 45 <= full.count("energy_aware") <= 48


def test_rooms_are_dealt_as_the_authors_describe(runs):
    def rooms(config, algorithm):
        log = [entry for entry in runs[config, algorithm].log if entry.event == "task done"]
        return [[int(entry.detail[4:]) for entry in log if entry.subject == f"tb3_{n}"] for n in range(3)]

    assert rooms("HHH-g12", "standard") == [[2, 4, 6, 8], [1, 3, 5, 7], [10, 11, 9, 12]]
    assert rooms("xHS-g23", "energy_aware") == [[], [18, 17, 16, 15, 7, 14, 13, 8, 12], [10, 11, 9]]


def test_robots_start_with_what_115_seconds_of_idling_leaves():
    run = teamsmith.load("healthcare", set={"service_time": "1 h"}).run()
    driven = 2 * (71280 - 1265 - 11 * 335) - run.metrics["total_energy_left"]
    assert 1 * 40 < driven < 5 * 40


def test_every_energy_aware_robot_keeps_a_reserve(runs):
    for (config, algorithm), run in runs.items():
        if algorithm == "energy_aware" and "H" not in config:
            assert 10_000 < run.metrics["total_energy_left"] / config.count("S") < 14_000


def test_the_rooms_of_a_robot_that_runs_low_are_taken_over():
    mission = teamsmith.load("healthcare", pick="energy_aware,tb3_0.high,tb3_2.standard", set={"reserve": "40 kJ"})
    early = mission.run()
    assert (len(when(early, "tb3_2", "task done")), len(when(early, "tb3_0", "task done"))) == (2, 10)
    assert early.metrics["rooms_completed"] == 12


@pytest.mark.slow
def test_annealing_reaches_the_best_three_sooner_than_random(runs):
    mission = teamsmith.load("healthcare")
    scores = {run.design: mission.judge([run]).score for run in runs.values()}
    best = sorted(scores, key=lambda design: (scores[design], design.id))[:3]

    def needed(strategy, seed):
        search = find_strategy(strategy)(Candidates(mission._space, None), SearchOptions(seed=seed))
        asked = []
        while (design := search.ask(1)[0]) not in best:
            assert design not in asked
            asked.append(design)
            search.tell(design, scores[design])
        return len(asked) + 1

    anneal, random = (statistics.median(needed(name, seed) for seed in range(30)) for name in ("anneal", "random"))
    assert anneal < random
