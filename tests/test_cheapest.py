"""The search for the cheapest design that passes, held to answers that are known."""

import math
from itertools import product

import pytest
from support import ROOT, write

import teamsmith

pytestmark = pytest.mark.slow
MODELS = ROOT / "benchmarks" / "spaces" / "cheapest"


def explored(model, settings, name="m.study", **options):
    return teamsmith.load(MODELS / f"{model}.mission", set=settings).explore(name, **options)


@pytest.mark.parametrize("shape", ["steady", "yes_or_no"])
@pytest.mark.parametrize("need", [1, 41, 170, 200])
def test_a_fleet_of_up_to_200_is_sized_with_few_designs(shape, need):
    ranking = explored("fleet", {"need": need, "shape": shape}, workers=1).rank().to_json()["ranking"]
    assert ranking[0]["feasible"] and len(ranking[0]["selected"]) == need
    assert len(ranking) <= 25


@pytest.mark.parametrize("need", [12, 90, 150])
def test_it_does_not_assume_that_more_robots_help(need):
    best = explored("fleet", {"need": need, "shape": "crowded"}, workers=1).rank().to_json()["ranking"][0]
    assert best["feasible"] and len(best["selected"]) == need


def test_it_tries_every_design_before_it_says_that_none_passes():
    ranking = explored("fleet", {"need": 300, "shape": "steady"}, workers=1).rank().to_json()["ranking"]
    assert len(ranking) == 200 and not ranking[0]["feasible"]


def test_it_says_when_it_stops_early_and_a_budget_is_spent_whole(cli):
    command = ("explore", MODELS / "fleet.mission", "--set", "shape=steady", "--workers", 1)
    assert "--strategy exhaustive tries them all" in cli(*command).err
    said = cli(*command, "--budget", 40).err
    assert "cheapest: 40 of 200" in said and "has stopped" not in said


def test_it_finds_the_cheapest_mix_of_4096():
    mixes = product(range(1, 9), repeat=4)
    enough = (mix for mix in mixes if sum(w * math.sqrt(n) for w, n in zip((9, 12, 13, 19), mix, strict=True)) >= 110)
    lowest = min(100 * a + 170 * b + 260 * c + 410 * d for a, b, c, d in enough)
    best = explored("mix", {"sigma": 0}, seed=7, workers=1).rank().to_json()["ranking"][0]
    assert best["feasible"] and lowest <= best["objectives"]["cost"] <= 1.01 * lowest


@pytest.mark.parametrize("strategy", ["cheapest", "guided"])
def test_the_study_is_the_same_on_any_number_of_workers_and_when_resumed(strategy):
    def runs(name, **options):
        study = explored("mix", {"sigma": 3}, name, strategy=strategy, final_repeats=0, **options)
        return [(run.design.id, run.seed, run.metrics) for run in study.runs()]

    alone = runs("one.study", budget=25, workers=1)
    assert len(alone) >= 25 and runs("three.study", budget=25, workers=3) == alone
    runs("resumed.study", budget=9, workers=2)
    assert runs("resumed.study", budget=25, workers=2) == alone


def test_it_is_refused_where_the_objective_needs_a_run(cli):
    write("param p in 1..30   robot r : Rover at (0, 0) m   require r.distance < 1 m   minimize r.distance", "")
    result = cli("explore", "m.mission", "--strategy", "cheapest")
    assert result.code == 2 and "known without a run" in result.err
