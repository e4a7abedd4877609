"""`explain` names real causes, none in noise, and says how far its sample reaches."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from explaining import CAUSES, explained, named
from scipy import stats
from support import load, write

import teamsmith
from teamsmith.explorer.explaining.splitting import chance_of

pytestmark = pytest.mark.slow

FLEET = """
world { sites spots { near at (5, 0) m   far at (30, 0) m }   region dock = rectangle((-4, -4) m, (0, 4) m) }
type Cart : Rover {
  cost 100
  power { travel 1 J/m }
  choose 1 as pack { battery small { capacity 20 J }   battery large { capacity 99 J   cost 10 } }
}
robot cart[1..3] : Cart in dock
param pause in {0 s, 5 s}
goal tour = visit(spots) { dwell pause }
metric done = tour.completed
require all: done == 2
minimize tour.time
"""
TOUR = "def on_start(self):\n    for site in self.sites: self.robots[0].visit(site)"


def test_the_standard_hospital_algorithm_needs_the_large_battery_on_every_robot(cli):
    ranking = cli("explore", "healthcare", "--json").json["ranking"]
    told, document = cli("explain", "healthcare.study"), cli("explain", "healthcare.study", "--json").json
    assert told.code == 0
    assert (
        "With standard, it needs the high battery on every robot: 12 of 12 such designs meet it, against 0 of 48"
        in told.out
    )
    assert document["causes"][0]["findings"][0]["traits"] == ["the high battery on every robot"]
    assert "ran out of energy at" in told.out and "3 sites left" in told.out

    passing = [entry for entry in ranking if entry["feasible"]]
    assert document["cheapest"]["values"]["cost"] == min(entry["objectives"]["cost"] for entry in passing)
    assert document["cheapest"]["design"] in [entry["design"] for entry in passing]
    changes = {each["change"]: each for each in document["changes"]}
    smaller = changes["Take the standard battery on tb3_0 in place of high"]
    assert smaller["differences"]["cost"]["mean"] == -120 and smaller["missed"] == ["R1", "R2"]
    assert changes["Drop robot tb3_1"]["differences"]["completion_time"]["mean"] > 0
    pair = document["algorithms"][0]
    assert [met + undecided for met, undecided in zip(pair["passes"], pair["undecided"], strict=True)] == [12, 48]
    assert sum(pair["passes"]) == len(passing) and "standard misses in 48, energy_aware in 12" in pair["text"]
    assert document["sample"]["complete"] and not document["sample"]["biased"] and document["untried_changes"] == 0


def test_gildas_sensor_decides_the_detection_mission():
    explanation = teamsmith.load("uuv_detection").explore(final_repeats=0).explain()
    first = explanation.causes[0].findings[0]
    assert str(first).startswith("With standard, gilda's sonar decides it: the wide sensor on gilda in place of narrow")
    assert (first.lacking.passes, first.lacking.designs) == (0, 20)
    (pair,) = explanation.algorithms
    gap = pair.differences["sweep_completion_time"]
    assert (pair.algorithm, pair.configurations) == ("advanced", 48) and gap.mean + gap.half_width < 0


@pytest.mark.parametrize("cause", CAUSES)
def test_a_planted_cause_is_recovered(cause):
    requirement = explained(".", cause, salt=100).causes[0]
    assert named(requirement) == CAUSES[cause][1]
    if cause == 3:
        assert requirement.findings[0].traits == ("pace ≥ 5",)
    if cause == 4:
        assert requirement.findings[0].algorithm == "lazy"


@pytest.mark.parametrize("salt", range(100, 106))
def test_pure_noise_has_no_cause(salt):
    explanation = explained(".", 0, salt)
    assert [each.sentences for each in explanation.causes] == [["No choice stands out from chance."]] * 2


def test_the_tests_behind_a_rule_agree_with_scipy():
    rng = np.random.default_rng(1)
    has, noise = rng.random(60) < 0.3, rng.normal(size=60)
    passes = noise + has > 0.5
    table = [[(side & passes).sum(), (side & ~passes).sum()] for side in (has, ~has)]
    assert chance_of(has, passes * 1.0) == pytest.approx(2 * stats.fisher_exact(table, "greater").pvalue)
    assert chance_of(has, noise + has) == pytest.approx(stats.ranksums(noise[has] + 1, noise[~has]).pvalue)


def test_a_guided_sample_is_called_biased_and_thin_and_a_random_one_only_partial():
    guided = explained(".", 1, 0, "guided", 8)
    assert guided.sample.biased and "`guided` did not pick designs at random" in str(guided)
    assert "too thin to judge" in str(guided) and "too thin to tell a cause" in str(guided)
    fair = explained(".", 1, 0, "random", 100)
    assert not fair.sample.biased and fair.sample.caveats[0].startswith("Only 100 designs of 960 ran")
    assert explained(".", 1, 0, "exhaustive", 50).sample.biased


def test_designs_that_raced_do_not_fail_more_for_having_met_more_seeds():
    body = """
    param width in 1..40
    robot one : Rover at (0, 0) m
    param spare in 1..5
    goal rest = "logic.py:Luck"(one) { result value = 0 }
    require lucky: rest.value > 0.1
    minimize width
    """
    extra = """
from teamsmith.extend import GoalAction
class Only(Algorithm):
    def on_start(self): Luck.drawn = random.Random(repr((self.rng.random(), self.parameters))).random()
class Luck(GoalAction):
    value: float
    def on_deadline(self): self.value = Luck.drawn
"""
    path = write(body, "", "1 s")
    Path("logic.py").write_text(Path("logic.py").read_text() + extra)
    study = teamsmith.load(path).explore(workers=1)
    narrow = [entry for entry in study.rank().entries if entry.design.parameters["width"] <= 4]
    assert sum(entry.feasible for entry in narrow) < len(narrow) / 2
    assert study.explain().causes[0].findings == ()


def test_missing_single_changes_are_counted_and_can_be_simulated(cli):
    study = load(FLEET, TOUR, pick="cart[2].large", set={"pause": "0 s"}).explore(budget=1, final_repeats=0)
    (start,) = study.designs()
    before = cli("explain", "m.study", "--json").json
    after = cli("explain", "m.study", "--try-changes", "--json").json
    assert before["changes"] == [] and before["untried_changes"] == len(after["changes"]) > 0
    assert after["untried_changes"] == 0 and after["subject"] == start.id
    changes = {each["change"]: each["differences"]["cost"]["mean"] for each in after["changes"]}
    assert changes["Drop one cart (large)"] == -110
    assert changes["Take the small battery on one cart in place of large"] == -10


def test_the_cheapest_is_found_though_no_objective_reads_the_cost_and_the_model_is_gone():
    study = load(FLEET, TOUR).explore(final_repeats=0)
    Path("m.mission").unlink()
    explanation = study.explain()
    assert explanation.advice.cheapest.design.selected == ("cart[1]", "cart[1].large")
    assert explanation.advice.cheapest.values["cost"] == 110
    assert "Set pause to 5 s" in [each.change for each in explanation.changes]


def test_a_failed_run_is_told_as_a_chain_of_events(cli):
    study = load(FLEET, TOUR).explore(final_repeats=0)
    small = next(each for each in study.designs() if each.selected == ("cart[1]", "cart[1].small"))
    (story,) = cli("explain", "m.study", "--design", small.id[:8], "--json").json["failures"]
    assert story["events"][0].startswith("cart[1] ran out of energy at 2") and "1 site left (far)" in story["events"][0]
    assert story["events"][1:] == [
        "The goal tour was missed at 60 s: 1 of 2 sites done.",
        "This run misses all: done is 1.",
    ]
    unknown = cli("explain", "m.study", "--design", "zz")
    assert unknown.code == 2 and "no design with the id 'zz'" in unknown.err


def test_crashes_are_traced_to_their_choice():
    code = "def on_start(self):\n    if self.parameters['gain'] > 20: raise ValueError('unstable')"
    explanation = load("param gain in 1..40", code).explore(workers=1).explain()
    assert explanation.causes[0].findings[0].traits == ("gain < 21",)
    assert "ValueError: unstable" in explanation.failures[0].events[-1]
    json.dumps(explanation.to_json(), allow_nan=False)


def test_the_worst_run_is_told_with_recoveries_and_time_at_chargers():
    body = """
    condition power in {10 W, 1 W, 5 W}
    world { charger dock at (0, 0) m { rate power } }
    type Cart : Rover { battery { capacity 50 J   used 20 J }   power { idle 0 W } }
    robot one : Cart at (0, 0.5) m
    robot two : Cart at (0, -0.5) m
    robot idle : Cart at (9, 9) m
    fault jam { fail idle at 1 s for 2 s }
    metric full = sum(team.energy) + power * 1 s
    require plenty: full > 200 J
    """
    study = load(body, "def on_start(self): self.robots[0].charge(), self.robots[1].charge()").explore(workers=1)
    (story,) = study.explain(study.designs()[0]).failures
    assert story.conditions == study.replay().run.conditions == {"power": 1}
    assert story.events[:2] == ("idle failed at 1 s: jam.", "idle recovered at 3 s from jam.")
    assert re.fullmatch(
        r"In all, robots spent [\d.]+ s waiting for a charger and 40(\.\d)? s charging\.", story.events[2]
    )


def test_changes_that_are_ruled_out_or_not_picked_are_not_missing():
    capped = load(FLEET + "require cost <= 200", TOUR).explore(final_repeats=0).explain()
    assert capped.untried_changes == 0 and capped.sample.complete
    assert load(FLEET, TOUR, pick="cart[2]").explore("two.study", final_repeats=0).explain().untried_changes == 0


def test_a_design_that_crashed_is_not_said_to_equal_its_neighbours():
    code = "def on_start(self): 1 / (self.parameters['gain'] - 1)"
    study = load("param gain in 1..2   metric twice = 2 * gain   minimize twice", code).explore(workers=1)
    assert list(map(str, study.explain(study.rank().entries[-1].design).changes)) == ["Set gain to 2: passes."]
