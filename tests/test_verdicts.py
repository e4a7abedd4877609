"""A design is named only when its runs show that it passes."""

import json
import re
from collections import Counter
from pathlib import Path

import calibration
import pytest
from support import errors, load, write

import teamsmith
from teamsmith.explorer.store import Store

pytestmark = pytest.mark.slow

ERRAND = """
    world { desk at (1, 0) m }
    robot a : Rover at (0, 0) m { cost 100 * n }
    goal job = visit(desk)
"""
GO = "def on_start(self): self.robots[0].visit(self.sites[0])"


def gamble(chance, source="self.rng"):
    """Design n does the job with this chance, by luck of its own."""
    return f"""
    def on_start(self):
        n = self.parameters["n"]
        if {source}.random(n + 1)[n] < {chance}:
            self.robots[0].visit(self.sites[0])
    """


def ladder(designs, criteria):
    return f"param n in 1 .. {designs}\n{ERRAND}{criteria}\n"


def by_n(ranking):
    return {entry.design.parameters["n"]: entry for entry in ranking.entries}


def explored(body, code, **options):
    return load(body, code).explore(workers=1, **options).rank()


@pytest.mark.parametrize(("confidence", "runs"), [("", 59), ("confidence 99 %", 90), ("confidence 80 %", 32)])
def test_a_lone_design_gets_just_the_clean_runs_that_its_confidence_needs(confidence, runs):
    ranking = explored(ladder(1, f"require job.met\n{confidence}"), gamble(1))
    assert (ranking.best.runs, ranking.best.verdict) == (runs, "met")


def test_designs_that_contend_need_more_and_those_that_cannot_win_get_none():
    entries = by_n(explored(ladder(30, "require job.met\nminimize cost"), gamble("(n >= 12)")))
    assert [n for n, entry in entries.items() if entry.feasible] == [12] and 59 < entries[12].runs < 80
    assert {(e.verdict, e.runs) for n, e in entries.items() if n < 12} == {("missed", 1)}
    assert {(e.verdict, e.runs) for n, e in entries.items() if n > 12} == {("undecided", 1)}


def test_one_failing_run_breaks_a_plain_requirement(cli):
    write(ladder(2, "require job.met\nminimize cost"), gamble(0.85))
    result = cli("explore", "m.mission", "--workers", 1)
    assert result.code == 3 and "No design meets the requirements: all that were simulated miss" in result.out


def test_editing_the_confidence_simulates_nothing(cli):
    write(ladder(1, "require job.met"), gamble(1))
    assert cli("explore", "m.mission", "--workers", 1).code == 0
    write(ladder(1, "require job.met\nconfidence 99 %"), gamble(1))
    result = cli("rank", "m.study", "--json")
    assert (result.code, result.json["best"], result.json["confidence"], result.json["stale"]) == (3, None, 0.99, False)
    assert [each["runs_to_decide"] for each in result.json["contenders"]] == [31]
    assert "Settling took 31 more runs" in cli("explore", "m.mission", "--workers", 1).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("confidence 95", "cannot be above"),
        ("confidence 100 %", "cannot be above"),
        ("confidence 5 %", "cannot be below"),
        ("confidence 0.9 + n / 100", "cannot depend on a parameter"),
        ("require overall(job.time) <= 3 s", "takes a mean or a probability"),
        ("require percentile(job.time) <= 3 s", "one value of each run, and a share"),
        ("require percentile(job.time, 95) <= 3 s", "between 0 % and 100 %"),
        ("require percentile(job.time, 0.5 s) <= 3 s", "between 0 % and 100 %"),
        ("require percentile(job.met, 50 %) <= 3", "one number of each run"),
    ],
)
def test_mistakes_in_the_new_words(text, message):
    assert message in errors(ladder(2, text))[0].message


def test_the_cap_leaves_it_undecided_and_the_same_command_goes_on(cli):
    write(ladder(3, "require job.met\nminimize cost"), gamble(1))
    command = ("explore", "m.mission", "--workers", 1, "--final-repeats", 40)
    first = cli(*command)
    assert first.code == 3 and "more runs are needed" in first.out and "The cap is reached" in first.err
    assert re.search(r"n=1 \(design \w+\) passes so far; about 2[89] more runs would decide it", first.out)
    second = cli(*command, "--json")
    assert second.code == 0 and second.json["ranking"][0]["runs"] == 73
    assert "Settling" not in cli(*command).err


def test_a_cheaper_design_near_the_limit_is_named_beside_the_best_everywhere(cli):
    write(ladder(2, "require probability(job.met) >= 80 %\nminimize cost"), gamble("(0.8 if n == 1 else 1)"))
    result = cli("explore", "m.mission", "--workers", 1, "--final-repeats", 100, "--json").json
    best, cheaper = result["ranking"]
    assert (best["design"], best["parameters"], cheaper["verdict"]) == (result["best"], {"n": 2}, "undecided")
    assert [each["design"] for each in result["contenders"]] == [cheaper["design"]]
    cli("report", "m.study", "--no-replay")
    for shown in (cli("rank", "m.study").out, cli("explain", "m.study").out, Path("m.html").read_text("utf-8")):
        assert "1 cheaper design is undecided" in shown and f"(design {cheaper['design']})" in shown


def test_every_view_has_the_ranking_s_verdicts(cli):
    write(ladder(12, "require job.met\nminimize cost"), gamble("(0.8 if n < 6 else 1)"))
    ranking = cli("explore", "m.mission", "--workers", 1, "--json").json
    verdicts = {entry["design"]: entry["verdict"] for entry in ranking["ranking"]}
    counts, explanation = Counter(verdicts.values()), cli("explain", "m.study", "--json").json
    assert counts == {"missed": 5, "met": 1, "undecided": 6}
    assert explanation["best"]["design"] == explanation["cheapest"]["design"] == ranking["best"]
    assert (explanation["causes"][0]["passes"], explanation["causes"][0]["undecided"]) == (1, 6)
    assert all(each["verdict"] == verdicts[each["design"]] for each in explanation["changes"])
    frame = teamsmith.open_study("m.study").frame("designs")
    assert dict(zip(frame.design, frame.verdict, strict=True)) == verdicts and frame.feasible.sum() == 1


def test_without_final_repeats_what_passes_so_far_counts_and_is_called_unsettled(cli):
    write(ladder(3, "require job.met\nminimize cost"), gamble(1))
    result = cli("explore", "m.mission", "--final-repeats", 0, "--json")
    assert [(each["verdict"], each["runs"]) for each in result.json["ranking"]] == [("met", 1)] * 3
    assert (result.code, result.json["settled"]) == (0, False)
    assert all("unsettled" in cli(command, "m.study").out for command in ("rank", "explain"))
    assert cli("explore", "m.mission", "--workers", 1, "--json").json["settled"]


def test_the_front_holds_only_designs_that_are_met():
    criteria = "require probability(job.met) >= 90 %\nminimize cost\nmaximize n"
    entries = by_n(explored(ladder(12, criteria), gamble("(1 if n <= 3 else 0.5)")))
    assert sorted(n for n, entry in entries.items() if entry.pareto) == [1, 2, 3]
    assert {entries[n].verdict for n in range(4, 13)} == {"missed"}


@pytest.mark.parametrize("requirement", ["probability(job.met) >= 90 %", "mean(a.distance) >= 0.8 m"])
def test_the_cheapest_is_not_dropped_for_one_unlucky_run(requirement):
    code = (
        GO.replace("self.robots", "self.rng.random(); os.path.exists('once') and self.robots") + "; open('once', 'w')"
    )
    ranking = explored(ladder(100, f"require {requirement}\nminimize cost"), code)
    assert not next(teamsmith.open_study("m.study").runs()).readings.get("a.distance", 0)
    assert ranking.best.design.parameters == {"n": 1} and ranking.best.flags[0].seed == 0


@pytest.mark.parametrize(
    "requirement", ["probability(job.met) >= 60 %", "mean(job.completed) >= 0.6", "percentile(job.time, 60 %) <= 9 s"]
)
@pytest.mark.parametrize("noise", ["", "; self.rng.random()"])
def test_a_statistic_must_hold_for_each_victim(requirement, noise):
    body = f"""
        world {{ desk at (1, 9) m   region yard = rectangle((0, 0) m, (4, 4) m) }}
        robot r[4] in yard {{ drive {{ speed 5 m/s }} }}
        fault loss {{ fail any 1 of team at 0 s }}
        goal job = visit(desk)
        require it: {requirement}
    """
    (entry,) = explored(body, GO + noise).entries
    assert (entry.verdict, entry.requirements["it"].probability) == ("missed", 0)
    assert entry.seeds == 1 if not noise else 3 <= entry.seeds <= 8


@pytest.mark.parametrize("noise", ["", "; self.rng.random()"])
@pytest.mark.parametrize("statistic", ["probability(job.met)", "mean(job.completed)"])
@pytest.mark.parametrize(("limit", "verdict"), [(0.6, "met"), (0.9, "missed")])
def test_overall_averages_over_the_cases(statistic, noise, limit, verdict):
    fault = "condition c in 1 .. 4\nfault mud when c == 1 { fail a at 0 s }\n"
    (entry,) = explored(ladder(1, f"{fault}require it: overall({statistic}) >= {limit}"), GO + noise).entries
    assert (entry.verdict, entry.requirements["it"].margin) == (verdict, pytest.approx(0.75 - limit))
    assert (entry.seeds > 1) == bool(noise)


DRAW = "def on_start(self): self.robots[0].go_to((self.rng.uniform(10, 20), 0))"


@pytest.mark.parametrize(
    ("requirement", "verdict"),
    [
        ("percentile(far, 90 %) <= 19.9 m", "met"),
        ("percentile(far, 90 %) <= 18 m", "missed"),
        ("percentile(far, 25 %) >= 11 m", "met"),
        ("percentile(far, 25 %) >= 16 m", "missed"),
        ("probability(far > 19 m) <= 25 %", "met"),
        ("probability(far > 5 m) >= 100 %", "met"),
        ("probability(far > 11 m) >= 100 %", "missed"),
        ("abs(mean(far) - 15 m) <= 2 m", "met"),
        ("abs(mean(far) - 15 m) >= 2 m", "missed"),
        ("mean(far) >= 13 m and mean(far) <= 17 m", "met"),
        ("not (mean(far) > 17 m or probability(far < 12 m) > 50 %)", "met"),
        ("mean(far) / percentile(far, 50 %) <= 1.3", "met"),
        ("far <= 1.6 * mean(far)", "met"),
        ("far <= 1.1 * mean(far)", "missed"),
        ("worst(far) <= 20 m", "met"),
        ("worst(far) <= 19 m", "missed"),
        ("min(far) <= 11 m", "met"),
        ("min(far) <= 9 m", "missed"),
        ("mean(far) / probability(far > 18 m) <= 900 m", "met"),
        ("mean(far) <= 15 m", "undecided"),
        ("percentile(round(far / 100 m), 99.9 %) <= 0", "undecided"),
        ("probability(far > 5 m) >= 99.9 % and mean(round(far / 100 m)) <= 0", "undecided"),
        ("probability(far > 5 m) >= 80 % and mean(round(far / 100 m)) <= 0", "met"),
    ],
)
def test_any_formula_of_statistics_gets_its_true_verdict(requirement, verdict):
    body = f"robot a : Rover at (0, 0) m   metric far = a.distance   require {requirement}"
    assert explored(body, DRAW, final_repeats=150).entries[0].verdict == verdict


def test_a_count_that_was_always_zero_may_still_be_one_now_and_then():
    criteria = "metric lost = 1 - job.completed\nrequire mean(lost) <= 0.01"
    assert explored(ladder(1, criteria), gamble(1)).best.runs > 298  # 0.99 ** 298 is 5 %


@pytest.mark.parametrize("noise", ["", "; self.rng.random()"])
def test_a_case_that_is_added_later_must_be_met_too(noise):
    def study(values, **options):
        fault = f"condition c in {{{values}}}\nfault mud when c == 3 and n < 4 {{ fail a at 0 s }}\n"
        return load(ladder(5, fault + "require job.met\nminimize cost"), GO + noise).explore(workers=1, **options)

    assert study("1, 2").rank().best.design.parameters == {"n": 1}
    assert study("1, 2, 3", strategy="exhaustive", budget=2).rank().best is None
    best = study("1, 2, 3").rank().best
    assert best.design.parameters == {"n": 4} and best.runs == 3 * best.seeds
    assert study("1, 2").rank().best.design.parameters == {"n": 1}


def test_the_cap_is_not_used_up_on_the_hopeless_end_of_a_large_space():
    ranking = explored(
        ladder(500, "require probability(job.met) >= 90 %\nminimize cost"), gamble("(0.7 if n < 400 else 1)")
    )
    assert 400 <= ranking.best.design.parameters["n"] < 425


def test_one_run_decides_where_chance_plays_no_part(cli):
    write(ladder(3, "require probability(job.met) >= 99 %\nminimize cost"), GO)
    result = cli("explore", "m.mission", "--json")
    assert [(each["verdict"], each["runs"]) for each in result.json["ranking"]] == [("met", 1)] * 3
    assert "warning" not in result.err and "Chance plays no part" in cli("rank", "m.study").out


@pytest.mark.parametrize("options", [(), ("--time", "0.01s")])
def test_unseeded_chance_is_looked_for_however_short_the_time(cli, options):
    write(
        ladder(3, "require job.time <= 30 s"),
        GO.replace("self.robots", "self.robots[0].wait(random.Random().uniform(0, 9)); self.robots"),
    )
    assert "does not follow the seed" in cli("explore", "m.mission", *options).err


def test_an_unseeded_generator_is_found_by_running(cli):
    code = "def on_start(self): self.robots[0].wait(random.Random().uniform(0, 9)); self.robots[0].visit(self.sites[0])"
    write(ladder(3, "require job.time <= 30 s\nminimize cost"), code)
    result = cli("explore", "m.mission", "--workers", 1)
    assert "does not follow the seed" in result.err and "Chance plays no part" not in result.out
    ranking = teamsmith.open_study("m.study").rank()
    assert ranking.best.runs > 59 and [entry.verdict for entry in ranking.entries] == ["met", "undecided", "undecided"]


def test_a_run_that_timed_out_decides_nothing_and_is_tried_again():
    stall = "if self.rng.random() < 0.1 and not os.path.exists('once'): open('once', 'w'); __import__('time').sleep(60)"
    mission = load(
        ladder(1, "require job.met"), f"def on_start(self):\n    {stall}\n    self.robots[0].visit(self.sites[0])"
    )
    (entry,) = (ranking := mission.explore(workers=1, timeout=3).rank()).entries
    assert (entry.verdict, entry.failed_runs) == ("undecided", 1) and ranking.timed_out == [entry.design]
    (entry,) = mission.explore(workers=1, timeout=3).rank().entries
    assert (entry.verdict, entry.failed_runs) == ("met", 0)


SPEEDS = """
    param n in 1 .. 5
    world { desk at (10, 0) m }
    robot a at (0, 0) m { drive { speed (1 + n / 20) * 1 m/s   speed_noise 20 % } }
    goal job = visit(desk)
    minimize job.time
"""


@pytest.mark.parametrize("seed", range(3))
def test_a_slack_limit_or_a_search_of_a_part_keeps_the_winner(seed):
    def winner():
        return teamsmith.open_study("m.study").rank().best.design.parameters["n"]

    assert explored(SPEEDS + "require job.time <= 50 s", GO, seed=seed).best.design.parameters == {"n": 5}
    write(SPEEDS + "require job.time <= 51 s", GO)
    assert winner() == 5
    for n, options in ((1, {}), (4, {"seed": 77}), (3, {"final_repeats": 0, "seed": 99}), (0, {})):
        part = load(SPEEDS + "require job.time <= 51 s", GO, set={"n": n}).explore(workers=1, **options).rank()
        assert part.best.design.parameters == {"n": n} and winner() == 5


def test_a_winner_keeps_its_place_among_equals_when_each_is_explored_alone():
    body = "param n in 1 .. 4   robot a : Rover at (0, 0) m   minimize a.distance"
    code = "def on_start(self): self.robots[0].go_to((self.rng.normal(20, 2, 9)[self.parameters['n']], 0))"
    winner = explored(body, code).best.design
    for n in range(1, 5):
        load(body, code, set={"n": n}).explore(workers=1)
        assert teamsmith.open_study("m.study").rank().best.design == winner


@pytest.mark.parametrize("writes", [3, 9, 20, 45])
def test_settling_that_is_interrupted_ends_as_if_it_were_not(monkeypatch, writes):
    body = ladder(6, "condition c in {1, 2}\nrequire probability(job.met) >= 70 %\nminimize cost")
    mission, add, calls = load(body, gamble("0.5 + 0.08 * n")), Store.add, iter(range(10**6))
    whole = mission.explore("whole.study", workers=1, final_repeats=60)

    def interrupted(*arguments, **options):
        add(*arguments, **options)
        if next(calls) == 12 + 5 * writes:
            raise KeyboardInterrupt

    monkeypatch.setattr(Store, "add", interrupted)
    with pytest.raises(KeyboardInterrupt):
        mission.explore(workers=1, final_repeats=60)
    resumed = mission.explore(workers=2, final_repeats=60)
    assert list(resumed.runs()) == list(whole.runs())
    assert json.dumps(resumed.rank().to_json()) == json.dumps(whole.rank().to_json())


def test_run_and_judge_claim_no_more_than_their_runs_show(cli):
    body = ladder(1, "robot b : Rover at (0, 5) m\nfault loss { fail any 1 of team at 0 s }\nrequire job.met")
    mission = load(body, GO.replace("[0].visit", "[1].visit"))
    shown = cli("run", "m.mission").out
    assert "require job.met  holds in this run" in shown and "1 of 2 cases" in shown
    judged = mission.judge([mission.run()])
    assert (judged.verdict, judged.requirements["job.met"].holds) == ("undecided", True)
    mission = load(ladder(1, "require job.met"), gamble(1))
    runs = [mission.run(seed=seed) for seed in range(59)]
    assert (mission.judge(runs[:58]).verdict, mission.judge(runs).verdict) == ("undecided", "met")


def test_calibration_on_known_truths():
    ladder = calibration.Problem(8, calibration.LIKELY(80), lambda n: n >= 4, "0.6 + 0.05 * n")
    hopeless = calibration.Problem(12, calibration.LIKELY(95), lambda n: False, "0.8")
    skewed = calibration.Problem(5, "mean(job.time) <= 17 s", lambda n: n >= 3, delay="(30 - 5 * n) * 1 s")
    picks = [
        [calibration.study(each, seed, final_repeats=150) for seed in range(6)] for each in (ladder, hopeless, skewed)
    ]
    assert not any(result.wrongly_met for results in picks for result in results)
    assert [[result.pick is not None for result in results] for results in picks] == [
        [True] * 6,
        [False] * 6,
        [True] * 6,
    ]
    assert min(result.pick for result in picks[0]) <= 7 and min(result.pick for result in picks[2]) == 4
