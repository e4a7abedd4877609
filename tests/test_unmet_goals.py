"""A goal that was never met has no time to win by."""

import pytest
from support import load, run, write

pytestmark = pytest.mark.slow

GO = "def on_start(self): [self.robots[0].visit(site) for site in self.sites]"
TRIP = """
    param pace in {0.1 m/s, 2 m/s}
    world { far at (100, 0) m }
    robot a at (0, 0) m { drive { speed pace }   cost pace / (1 m/s) }
    goal job = visit(far)
    metric took = job.time in min
    metric slack = 1 h - took
    metric prompt = took <= 1 h
"""


@pytest.mark.parametrize(
    "requirement",
    [
        "job.time <= 60 s",
        "1 h > took",
        "slack >= 0 s",
        "prompt",
        "not took > 1 h",
        "mean(took) <= 1 h",
        "worst(job.time) <= 1 h",
        "percentile(took, 50 %) <= 1 h",
        "probability(job.time <= 1 h) >= 50 %",
        "100 m / job.time >= 1 m/s",
        "max(job.time, 5 s) <= 60 s",
        "job.time <= 2 * job.time",
    ],
)
def test_it_fails_every_upper_bound(requirement):
    fast, slow = load(TRIP + f"require it: {requirement}\nminimize cost", GO).explore(workers=1).rank().entries
    assert (fast.design.parameters, fast.verdict, slow.verdict) == ({"pace": 2}, "met", "missed")
    assert slow.requirements["it"].margin < 0 and slow.metrics["took"] == 1 and "took" in slow.censored


@pytest.mark.parametrize("requirement", ["job.time >= 20 s", "if(job.met, took, 5 s) <= 60 s", "min(took, 9 s) < 10 s"])
def test_other_uses_of_its_time_pass(requirement):
    assert load(TRIP + f"require {requirement}", GO).explore(workers=1).rank().feasible_count == 2


FLAKY = """
    world { far at (10, 0) m }
    choose 1 as team {
      robot flaky  at (0, 0) m { drive { speed 10 m/s } }
      robot steady at (0, 0) m { drive { speed 0.25 m/s } }
    }
    fault slip { fail flaky at 0 s chance 15 % }
    goal job = visit(far)
    minimize job.time
"""


def test_as_an_objective_it_is_marked_and_loses_to_a_design_that_always_finishes(cli):
    write(FLAKY, GO)
    steady, flaky = cli("explore", "m.mission", "--workers", 1, "--seed", 1, "--json").json["ranking"]
    assert (steady["selected"], steady["censored"], flaky["censored"]) == (["steady"], [], ["job.time"])
    assert flaky["objectives"]["job.time"] < steady["objectives"]["job.time"] and not flaky["pareto"]
    assert " s †" in cli("rank", "m.study").out and "but does not always finish" in cli("explain", "m.study").out


def test_a_requirement_can_allow_for_the_misses(cli):
    write(FLAKY + "require probability(job.met) >= 50 %", GO)
    shown = cli("explore", "m.mission", "--workers", 1).out
    assert shown.startswith("Best: only: flaky") and "In some runs a goal is never met" in shown


@pytest.mark.parametrize("requirement", ["job.met", "job.time <= 60 s", "back.met", "probability(job.met) >= 90 %"])
@pytest.mark.parametrize("sites", ["d at (110, 0) m", "b at (10, 0) m   c at (30, 0) m   d at (110, 0) m"])
def test_the_nearest_miss_got_furthest(requirement, sites):
    body = f"""
        param pace in {{0.01 m/s, 0.3 m/s, 1 m/s}}
        world {{ sites rows {{ {sites} }}   region pen = rectangle((-5, -5) m, (5, 5) m) }}
        robot a at (0, 0) m {{ drive {{ speed pace }}   cost pace / (1 m/s) }}
        goal job = visit(rows)
        goal back = return_home(team) after job
        goal beside_the_point = stay_in(pen)
        require {requirement}
        minimize cost
    """
    ranking = load(body, GO).explore(workers=1).rank()
    assert [entry.design.parameters["pace"] for entry in ranking.entries] == [1, 0.3, 0.01]
    assert ranking.nearest_miss.design.parameters == {"pace": 1}


def test_a_design_that_is_late_is_nearer_than_one_that_never_finishes():
    ranking = load(TRIP + "require job.time <= 1 s\nminimize cost", GO).explore(workers=1).rank()
    assert ranking.nearest_miss.design.parameters == {"pace": 2}


def test_how_far_each_kind_of_goal_got():
    body = """
        world {
          region lane = rectangle((0, -1) m, (120, 1) m)   region pen = rectangle((-5, -5) m, (15, 5) m)
          sites posts { p at (10, 0) m   q at (500, 0) m }   objects tins { t at (20, 0) m   u at (500, 0) m }
        }
        robot a : Rover at (0, 0) m { sensor eye { range 1 m } }
        goal passing = patrol(posts)
        goal find = discover(tins)
        goal sweep = cover(lane)
        goal stay = stay_in(pen)
        goal back = return_home(team) after find
    """
    progress = run(body, "def on_start(self): self.robots[0].go_to((500, 0))").progress
    assert progress == pytest.approx({"passing": 0.5, "find": 0.5, "sweep": 0.5, "stay": 0.25, "back": 0}, abs=0.02)
