from collections import Counter
from statistics import fmean

import noise
import pytest
from support import load, write

import teamsmith

pytestmark = pytest.mark.slow

ROBOT = "robot a : Rover at (0, 0) m   metric far = a.distance\n"
DRIVE = """
    def on_start(self):
        pace = self.parameters["p"]
        self.robots[0].go_to((self.mean(pace) + self.rng.normal(0, self.deviation, 100)[pace], 0))
"""


def drive(mean, deviation):
    """Each design has luck of its own."""
    return f"    deviation = {deviation}\n    def mean(self, p): return {mean}{DRIVE}"


def test_a_lucky_run_does_not_win():
    code = drive("40 if p == 3 else 20", 4)
    study = load(ROBOT + "param p in 1..3   minimize far", code).explore()
    first, second, worse = (ranking := study.rank()).entries
    assert (first.rank, second.rank, worse.rank, worse.design.parameters) == (1, 1, 3, {"p": 3})
    assert first.intervals["far"][0] < 20 < first.intervals["far"][1] and 1 < ranking.tie_gaps["far"] < 8
    runs = [run for run in study.runs() if run.design == first.design]
    fresh = [run for run in runs if run.final]
    assert len(fresh) == 20 < first.seeds and not {run.seed for run in fresh} & {r.seed for r in runs if not r.final}
    assert first.metrics["far"] == pytest.approx(fmean(run.metrics["far"] for run in fresh))


def test_extra_repeats_go_to_close_contenders_only():
    study = load(ROBOT + "param p in 1..40   minimize far", drive("10 + p", 0.7)).explore()
    runs = Counter(run.design.parameters["p"] for run in study.runs())
    assert study.rank().best.design.parameters["p"] == 1
    assert runs[1] > 20 and all(runs[p] == 1 for p in range(10, 41))


def test_without_chance_nothing_is_repeated():
    study = load(ROBOT + "param p in 1..5   minimize far", "def on_start(self): self.robots[0].go_to((3, 0))").explore()
    assert [run.noisy for run in study.runs()] == [False] * 5


@pytest.mark.parametrize("source", ["self.rng.random()", "random.random()", "__import__('numpy').random.rand()"])
def test_every_seeded_source_counts_as_chance(source):
    assert load(ROBOT, f"def on_start(self): {source}").run().noisy


def test_pass_probabilities_and_the_seed_of_an_unstable_run(cli):
    write(ROBOT + "param p in 1..1   require short: probability(far < 22 m) >= 50 %   minimize far", drive(20, 3))
    (entry,) = cli("explore", "m.mission", "--final-repeats", 200, "--json").json["ranking"]
    short = entry["requirements"]["short"]
    assert short["interval"][0] < 0.7475 < short["interval"][1] < short["probability"] + 0.07
    flag = entry["flags"][0]
    again = cli("run", "m.mission", "--design", entry["design"], "--seed", flag["seed"], "--json").json
    assert flag["kind"] == "unstable" and again["metrics"]["far"] >= 22
    assert f"--design {entry['design']} --seed {flag['seed']}" in cli("rank", "m.study").out


def test_an_outlying_run_is_flagged():
    code = "def on_start(self): self.robots[0].go_to((50 if self.rng.random() < 0.05 else self.rng.normal(9, 0.5), 0))"
    mission = load(ROBOT + "minimize far", code)
    flags = mission.explore(final_repeats=60).rank().best.flags
    assert flags and all(mission.run(seed=flag.seed).metrics["far"] == pytest.approx(50) for flag in flags)


def test_a_design_that_passed_by_luck_gives_way_to_a_safe_one():
    body = ROBOT + "param p in 1..9   require far > 20 m   minimize p"
    best = load(body, drive("20 + p * p / 2", 4)).explore().rank().best
    assert best.finalist and best.design.parameters["p"] >= 4


def test_a_loosened_threshold_names_the_cheaper_designs_with_no_run(cli):
    body = ROBOT + "param p in 1..30   require far > 30 m   minimize p"
    write(body, drive("10 + p", 0.1))
    assert cli("explore", "m.mission", "--json").json["ranking"][0]["parameters"] == {"p": 21}
    runs = cli("export", "m.study").out
    write(body.replace("30 m", "14.5 m"), drive("10 + p", 0.1))
    result = cli("rank", "m.study", "--json")
    assert [each["parameters"]["p"] for each in result.json["contenders"]] == list(range(5, 21))
    assert result.json["ranking"][0]["parameters"] == {"p": 21} and cli("export", "m.study").out == runs
    assert cli("explore", "m.mission", "--json").json["ranking"][0]["parameters"] == {"p": 5}
    write(body + "   require a.energy_used < 1 J", "")
    assert "measures other things now" in cli("rank", "m.study").err


def test_winners_ties_and_intervals_on_known_means():
    result = noise.summary(noise.PROBLEMS["100 designs, evenly 0.25 apart"][:25], 20)
    assert result["found"] >= 18 and result["false ties"] == 0 and result["cover"] >= 0.85


def test_a_worst_case_objective_is_neither_raced_nor_tied_by_its_mean():
    code = (
        drive("40", 0)
        .replace("self.deviation", "0.1 if pace == 9 else 6")
        .replace("return 40", "return 44 if p == 9 else 40")
    )
    ranking = load(ROBOT + "param p in 1..9   minimize worst(far)", code).explore().rank()
    assert ranking.best.design.parameters == {"p": 9} and ranking.winner_count == 1


def test_a_few_fresh_seeds_do_not_outweigh_many_others():
    mission = load(ROBOT + "param p in 1..1   minimize far", drive(30, 5))
    mission.explore(final_repeats=1)
    assert not mission.explore(repeats=50, final_repeats=0).rank().best.finalist
    best = mission.explore("other.study", repeats=50).rank().best
    assert (best.finalist, best.seeds) == (True, 100)


def test_finalists_of_earlier_searches_take_their_places_by_their_figures():
    body, code = ROBOT + "param p in 1..8   minimize far", drive("10 if p < 3 else 5 * p", 1)
    for p, seed in ((8, 0), (1, 1), (2, 2)):
        load(body, code, set={"p": p}).explore(seed=seed)
    assert [entry.rank for entry in teamsmith.open_study("m.study").rank().entries] == [1, 1, 3]
    assert [entry.design.parameters["p"] for entry in load(body, code).explore().rank().entries][2:] == [
        3,
        4,
        5,
        6,
        7,
        8,
    ]


@pytest.mark.parametrize("seed", range(8))
def test_a_leader_s_rare_bad_runs_reopen_the_race(seed):
    far = "10 if self.parameters['p'] == 2 else self.rng.choice([5, 5, 5, 5, 55])"
    code = f"def on_start(self): self.robots[0].go_to(({far}, 0))"
    best = load(ROBOT + "param p in 1..2   minimize far", code).explore(seed=seed, workers=1).rank().best
    assert best.design.parameters == {"p": 2}
