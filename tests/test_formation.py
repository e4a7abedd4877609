"""The bundled dome. benchmarks/formation.py checks the paper's claims over more seeds, and on Gazebo."""

from collections import defaultdict
from functools import cache

import numpy as np
import pytest
from support import ROOT, defined_in, errors, load, needs_simulator, published

import teamsmith
from teamsmith.algorithm import toolbox

FOLDER = ROOT / "missions" / "formation"
ON_RIM = {5: 4, 10: 6, 15: 8, 20: 9, 30: 12, 40: 14}


def dome(robots):
    return defined_in(FOLDER / "dome.py", "dome")(robots, ON_RIM[robots], 1.0)


@cache
def played(robots, pick="event_triggered", simulator="embedded", **settings):
    return teamsmith.load("formation", pick=pick, set={"robots": robots, **settings}).run(simulator=simulator)


@pytest.mark.parametrize(("robots", "edges"), [(5, 8), (10, 21), (15, 34), (20, 48), (30, 75), (40, 103)])
def test_a_dome_is_rigid_only_with_its_sphere_and_floor(robots, edges):
    targets, links, _ = dome(robots)
    guides = (targets, np.outer(targets[:, 2] == 0, (0, 0, 1)))
    assert len(links) == edges and toolbox.flexes(targets, links) == 3 * robots - 6 - edges > 0
    assert toolbox.rigidity_rank(targets, links, guides) == 3 * robots - 1 and not toolbox.flexes(
        targets, links, guides
    )


def test_the_smallest_dome_is_at_rest():
    targets, links, lengths = dome(5)
    assert lengths == pytest.approx([2**0.5] * 8)
    assert toolbox.Formation(links, lengths).pull(targets) + toolbox.tether(targets, 1) == pytest.approx(0, abs=1e-12)


def test_the_rings_and_teams_are_the_published_ones():
    heights = defaultdict(list)
    for row in published("studies/formation/rings.csv"):
        heights[int(row["n_agents"])] += [float(row["height_over_radius"])] * int(row["robots"])
    for row in published("studies/formation/table1_agents.csv"):
        robots = int(row["n_agents"])
        assert dome(robots).targets[:, 2] == pytest.approx(heights[robots])
        selected = teamsmith.load("formation", set={"robots": robots}).design().selected
        assert sum(name.startswith("khepera") for name in selected) == int(row["simulated_khepera"])


@pytest.mark.slow
def test_claims_1_to_4():
    events = [played(robots).metrics for robots in ON_RIM]
    errors = [each["iae"] for each in events]
    assert max(each["final_edge_error"] for each in events) < 0.02
    assert max(errors[:5]) <= 2 * min(errors[:5]) and 1.5 <= errors[5] / errors[4] <= 3
    for robots, each in zip(ON_RIM, events, strict=True):
        assert each["messages"] < 0.1 * played(robots, "periodic").metrics["messages"] == 0.1 * robots * 50 * 60


@pytest.mark.parametrize("robots", [4, 7, 33, 50, 200])
def test_a_generated_dome_forms_without_a_collision(robots):
    found = played(robots).metrics
    assert found["final_edge_error"] < 0.02 and found["off_sphere"] < 0.02 and found["closest"] > 0.14


def test_a_higher_threshold_says_less_and_ends_further_off():
    fine, coarse = played(20).metrics, played(20, threshold="0.05 m").metrics
    assert coarse["messages"] < fine["messages"] / 3 and coarse["final_edge_error"] > fine["final_edge_error"]


def test_the_label_real_changes_nothing_in_simulation():
    assert played(10, real_kheperas=0, real_drones=0).metrics == played(10).metrics


@pytest.mark.slow
@needs_simulator("gazebo")
def test_it_forms_on_gazebo_with_much_the_same_error():
    ours, theirs = (played(10, simulator=each, length="15 s").metrics for each in ("embedded", "gazebo"))
    assert theirs["final_edge_error"] < 0.02 and theirs["iae"] == pytest.approx(ours["iae"], rel=0.15)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("sign=-1", "the controller diverges"),
        ("cut=3", "not rigid: even on the sphere and the floor, it can flex in 1 way"),
        ("stretch=1.5", "the target distances are impossible"),
        ("robots=3", "too few"),
    ],
)
def test_what_cannot_form_fails_with_its_cause(cli, setting, message):
    result = cli("run", "formation", "--set", setting)
    assert result.code == 1 and message in result.err


def test_distances_that_do_not_fit_the_dome_are_suspected(cli):
    assert "The target distances may not fit the dome" in cli("run", "formation", "--set", "stretch=1.3").out


def test_copies_can_follow_a_formula_of_one_parameter():
    body = """world { region yard = rectangle((0, 0) m, (9, 9) m) }   param n in {3, 6}   param k in {1, 2}
    robot a[n / 3] in yard   robot b[n - n / 3] in yard"""
    teams = {sum(name.startswith("b") for name in each.selected) for each in load(body).designs()}
    assert teams == {2, 4} and load(body).design_count == 4
    assert "not every value of 'n / 2'" in errors(body.replace("a[n / 3]", "a[n / 2]"))[0].message
    assert "one parameter, not k and n" in errors(body.replace("a[n / 3]", "a[n * k]"))[0].message
