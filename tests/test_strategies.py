"""What every strategy must do, on spaces small and large."""

import random
import sys
from pathlib import Path
from statistics import median

import pytest
from support import load, write

import teamsmith
from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.strategies import BUILT_IN, find_strategy
from teamsmith.extend import Score, SearchOptions

pytestmark = pytest.mark.slow

FLEET = """
    world { region r = rectangle((0, 0) m, (30, 30) m) }
    type Unit {
        cost 10
        choose 1 { battery small { capacity 1 J   cost 0 }   battery large { capacity 2 J   cost 3 } }
        optional sensor eye { cost 5 }   optional actuator arm { cost 7 }
    }
    robot s[1..15] : Unit in r   robot t[0..15] : Unit in r   optional robot boss : Unit in r
    param pace in 1..9   constraint boss implies pace > 3
    require cost <= 300
    metric miss = abs(count(s.eye) - 7) + count(s.arm) + abs(count(t) - 4) + count(t.large) + abs(pace - 6)
"""
SPACES = {
    "one design": "",
    "small": "choose 1..2 { option a   option b   option c }   param p in {x, y}   require cost < 1",
    "copies": FLEET,
    "continuous": "param x in 0.0..1.0   optional option a   constraint a implies x > 0.5",
    "fixed copies": FLEET.replace("s[1..15]", "s[6]").replace("robot t", "optional robot t"),
}


def search(mission, name, budget, score, step=7, seed=0):
    candidates = Candidates(mission._space, mission._evaluator("embedded"))
    strategy, asked = find_strategy(name)(candidates, SearchOptions(seed=seed)), []
    while len(asked) < budget and (batch := strategy.ask(min(step, budget - len(asked)))):
        asked += batch
        for design in batch:
            strategy.tell(design, Score(score(design)))
    return asked


def scrambled(design):
    luck = random.Random(design.id)
    return luck.choice([(0.0, 0.0, luck.random(), luck.random()), (1.0, luck.random(), 0.0, 0.0), (2.0, 1.0)])


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("name", BUILT_IN)
def test_designs_are_valid_and_new_and_a_larger_budget_goes_on(name, space):
    mission = load(SPACES[space] + "   minimize cost" * (name == "cheapest"))
    if (name, space) == ("exhaustive", "continuous"):
        with pytest.raises(teamsmith.InputError, match="continuous"):
            search(mission, name, 30, scrambled)
        return
    if name == "exhaustive" and "copies" in space:
        mission = load(SPACES[space].replace("<= 300", "<= 900"))
    asked = search(mission, name, 30, scrambled)
    candidates = Candidates(mission._space, mission._evaluator("embedded"))
    assert len(set(asked)) == len(asked) == {"one design": 1, "small": 12}.get(space, 30)
    assert all(design in mission._space and candidates.admits(design) for design in asked)
    assert search(mission, name, 11, scrambled, step=2) == asked[:11]


@pytest.mark.parametrize("name", ["anneal", "guided", "tpe"])
def test_learning_beats_chance_in_a_space_that_cannot_be_listed(name):
    mission = load(FLEET + "minimize miss")
    known = mission._evaluator("embedded").known_without_run

    def best(strategy, seed):
        asked = search(mission, strategy, 60, lambda design: (0.0, 0.0, known(design, {})["miss"]), seed=seed)
        return min(known(design, {})["miss"] for design in asked)

    assert mission.design_count > 10**9
    assert median(best(name, seed) for seed in range(3)) < median(best("random", seed) for seed in range(3))


def test_optuna_is_not_told_that_a_design_is_ruled_out_while_it_awaits_its_result():
    mission = load("param p in {x, y, z}")
    tpe = find_strategy("tpe")(Candidates(mission._space, mission._evaluator("embedded")), SearchOptions(batch=8))
    assert len(tpe.ask(8)) == 3 < len(tpe._study.trials)
    assert {trial.value for trial in tpe._study.trials} == {None}


def test_pareto_spreads_along_the_front_where_guided_keeps_to_one_end():
    body = """param a in 0.0..1.0   param b in 0.0..1.0   param c in 0.0..1.0
        minimize a + abs(b - 0.3) + abs(c - 0.6)   minimize 1 - a + abs(b - 0.3) + abs(c - 0.6)"""

    def covered(strategy):
        ranking = load(body, "").explore(f"{strategy}.study", strategy=strategy, budget=70).rank()
        front = [list(entry.objectives.values()) for entry in ranking.entries if entry.pareto]
        grid = [(x / 20, y / 20) for x in range(21) for y in range(21)]
        return sum(any(a <= x and b <= y for a, b in front) for x, y in grid)

    assert covered("pareto") > max(covered("guided"), covered("random"))


def test_auto_is_exhaustive_only_where_the_budget_covers_the_space(cli):
    write("param p in 1..30   minimize p", "")
    assert "guided: 29 of 30" in cli("explore", "m.mission", "--budget", 29).err
    assert "exhaustive: 30 of 30" in cli("explore", "m.mission", "--budget", 30).err


def test_a_time_budget_ends_the_search_and_the_expected_time_comes_first(cli):
    write("param p in 0.0..1.0   minimize p", "")
    result = cli("explore", "m.mission", "--time", "1.5s", "--strategy", "random", "--workers", 1, "--json")
    assert result.code == 0 and "time budget is spent" in result.err and result.json["ranking"]
    assert 0 <= result.err.find("Expected time") < result.err.find("random:")
    assert "such as 90s" in cli("explore", "m.mission", "--time", "3m").err


def test_a_design_of_a_large_space_is_found_by_its_id(cli):
    write(FLEET + "minimize miss", "")
    sampled = cli("space", "m.mission", "--sample", 3, "--json").json["list"][2]["design"]
    best = cli("explore", "m.mission", "--budget", 15, "--study", "s.db", "--json").json["ranking"][0]["design"]
    assert cli("run", "m.mission", "--design", sampled, "--json").json["design"] == sampled
    assert cli("run", "m.mission", "--design", best, "--study", "s.db", "--json").json["design"] == best
    assert "--study" in cli("run", "m.mission", "--design", "0123").err


PLUG_IN = """
import random, teamsmith

class Walk:
    def __init__(self, candidates, options):
        self.designs = candidates.shuffled(random.Random(options.seed))
    def ask(self, most):
        return [next(self.designs)]
    def tell(self, design, score): ...

class Stuck(Walk):
    def ask(self, most):
        self.first = getattr(self, "first", None) or next(self.designs)
        return [self.first]

class Wild(Walk):
    def ask(self, most):
        return [teamsmith.Design(algorithm="only", selected=("nobody",), parameters={})]
"""


def test_a_strategy_plugs_in_through_an_entry_point_and_is_held_to_the_contract(cli, monkeypatch):
    Path("walking.py").write_text(PLUG_IN)
    Path("walking-1.dist-info").mkdir()
    Path("walking-1.dist-info/METADATA").write_text("Name: walking\nVersion: 1\n")
    names = "".join(f"{name.lower()} = walking:{name}\n" for name in ("Walk", "Stuck", "Wild"))
    Path("walking-1.dist-info/entry_points.txt").write_text(f"[teamsmith.strategies]\n{names}")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "walking", raising=False)
    write("param p in 1..9   minimize p", "")
    assert "walk: 5 of 9" in cli("explore", "m.mission", "--strategy", "walk", "--budget", 5).err
    for name, said in (("stuck", "twice"), ("wild", "not a valid design")):
        result = cli("explore", "m.mission", "--strategy", name)
        assert result.code == 1 and said in result.err
    assert "Did you mean 'walk'" in cli("explore", "m.mission", "--strategy", "wlak").err


def test_a_score_is_a_flat_tuple_with_named_parts():
    passing, missing, failed = Score((0.0, 0.0, 5.0, -2.0)), Score((1.0, 0.25, 1.0, -9.0)), Score((2.0, 1.0))
    assert passing == (0, 0, 5, -2) and passing < missing < failed
    assert [(each.passes, each.has_failed, each.shortfall, each.objectives) for each in (passing, missing, failed)] == [
        (True, False, 0, (5, -2)),
        (False, False, 0.25, (1, -9)),
        (False, True, 1, ()),
    ]
