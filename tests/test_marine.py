"""The two marine studies against the results that their authors published."""

from statistics import mean, median

import pytest
from studies import bo_alpha_key, rows_of, simulate, usual, uuv_key
from support import shared

import teamsmith

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def uuv():
    return simulate("uuv_detection", uuv_key, repeats=5)


@pytest.fixture(scope="module")
def bo_alpha():
    return simulate("bo_alpha", bo_alpha_key, repeats=1)


def test_uuv_detection_matches_the_published_rows_and_totals(uuv):
    perfect = [key for key, runs in uuv.items() if not usual(runs)["missed_detections"]]
    standard = [config for config, algorithm in perfect if algorithm == "standard"]
    assert len(uuv) == 96 and 6 <= len(standard) <= 10 and len(perfect) - len(standard) >= 38
    assert not [config for config in standard if config[0] == "N"], "gilda's sonar decides"
    shared("studies/atlas/uuv_detection.csv")
    rows = {algorithm: rows_of("uuv_detection", algorithm, uuv) for algorithm in ("standard", "advanced")}
    differing = {
        row["config"] for row, ours in rows["standard"] if ours["missed_detections"] != int(row["missed_detections"])
    }
    assert differing <= {"NxWN", "WNNx", "WWWx", "WxWW", "xWNN"}, "docs/papers/atlas.md gives the cause of each"
    for own in rows.values():
        times = [(ours, float(row["sweep_completion_time_s"])) for row, ours in own if row["timed_out"] == "0"]
        assert median(abs(ours["sweep_completion_time"] / theirs - 1) for ours, theirs in times) <= 0.15


def test_strips_sized_by_sensor_help_a_mixed_team():
    def time(by_sensor):
        picks = "advanced,frank.narrow,henry.wide,ella.wide,gilda.wide"
        mission = teamsmith.load("uuv_detection", pick=picks, set={"strips_by_sensor": by_sensor})
        return median(mission.run(seed=seed).metrics["sweep_completion_time"] for seed in range(5))

    assert time(by_sensor=True) < time(by_sensor=False)


def test_bo_alpha_matches_the_published_rows_and_comes_home(bo_alpha):
    distances = [usual(runs)["mean_final_distance"] for key, runs in bo_alpha.items() if key[1] == "energy_based"]
    assert len(distances) == 16 and sum(distance <= 50 for distance in distances) > 8
    shared("studies/atlas/bo_alpha.csv")
    for algorithm in ("standard", "energy_based"):
        rows = rows_of("bo_alpha", algorithm, bo_alpha)
        assert mean(abs(ours["completed_sweeps"] - int(row["completed_sweeps"])) <= 1 for row, ours in rows) >= 0.75
