"""What to buy, what blocks, and what the answer assumes."""

import re
from pathlib import Path

import pytest
from support import load

import teamsmith

GO = "def on_start(self): self.robots[0].visit(self.sites[0])"
SHOP = """
ownership 4 year
param carts in 1..2   param pack in {100 Wh, 200 Wh}   param spares in 0..2
world {
  sites spots { far at (20, 0) m }   region depot = rectangle((0, 0) m, (9, 9) m)
  charger van at (1, 1) m { swap 1 min   packs spares   pack_cost pack * 0.5 /Wh   cost 700 }
}
robot cart[carts] in depot {
  cost 1999.99   running_cost 100 /year   drive { speed 1 m/s }   power { idle 0 W }
  battery { capacity pack   cost pack * 0.5 /Wh }
  optional sensor eye { range 2 m   cost 30 }
}
expense training = 250
goal trip = visit(spots)
require carts >= 2 and spares >= 1 and pack >= 200 Wh and count(cart.eye) >= 1
minimize total_cost
"""


def explained(body, code=GO, duration="60 s", **options):
    return load(body, code, duration, **options).explore(workers=1).explain()


def test_the_bill_has_each_item_and_adds_up_without_the_model():
    load(SHOP, GO).explore(workers=1)
    Path("m.mission").unlink()
    best = teamsmith.open_study("m.study").explain().to_json()["best"]
    assert [(each["item"], each["quantity"], each["unit_price"]) for each in best["items"]] == [
        ("robot cart", 2, 1999.99),
        ("battery, capacity 200 Wh (for cart)", 2, pytest.approx(100)),
        ("sensor eye (for cart)", 1, 30),
        ("charger van", 1, 700),
        ("spare pack for van", 1, pytest.approx(100)),
    ]
    assert best["total"] == pytest.approx(best["values"]["cost"]) == 5029.98
    assert best["values"]["total_cost"] == pytest.approx(5029.98 + 250 + 4 * 200)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["healthcare", "search_rescue", "survey", "warehouse"])
def test_the_bills_of_bundled_missions_add_up_to_their_costs(name):
    mission = teamsmith.load(name)
    results = mission.explore(strategy="random", budget=3, final_repeats=0)._results()
    for row in results.rows:
        assert sum(line.amount for line in results.bill(row)) == pytest.approx(row.ranked.values["cost"])


def test_designs_of_a_search_with_a_size_beyond_the_listed_ones_have_their_own_bills():
    body = "param n in 1..2   world { region r = rectangle((0, 0) m, (9, 9) m) }   robot cart[n] in r { cost 10 }"
    load(body, "").explore(workers=1)
    results = load(body, "", set={"n": 5}).explore(workers=1)._results()
    assert [line.quantity for line in results.bill(results.rows[0])] == [5]
    results = teamsmith.open_study("m.study")._results()
    assert all(results.fleet_size(row) == row.design.parameters["n"] for row in results.rows)


TRIP = """
const way = 20 m   param pace in {1 m/s, 3 m/s}
world { sites spots { far at (way, 0 m) } }
robot cart at (0, 0) m { cost pace * 100 s/m   drive { speed pace   %s } }
goal trip = visit(spots)
require quick: %s
minimize cost
"""


def test_what_was_set_and_picked_is_an_assumption_until_all_has_been_searched():
    body = TRIP % ("", "trip.time <= 30 s")
    load(body, GO, set={"way": "10 m", "pace": "3 m/s"}).explore(workers=1)
    assert teamsmith.open_study("m.study").explain().to_json()["assumptions"] == [
        "The model was changed by `--set way=10 m`.",
        "Only designs with `--set pace=3 m/s` were searched.",
    ]
    assert explained(body).to_json()["assumptions"] == []


@pytest.mark.parametrize(
    ("written", "relaxed"),
    [
        ("trip.time <= 5 s", "trip.time <= 6.667 s"),
        ("5 s > trip.time", "trip.time < 6.667 s"),
        ("pace * trip.time < 5 m", "pace * trip.time < 20.01 m"),
        ("trip.met and way / trip.time >= 4 m/s", "way / trip.time >= 2.999 m/s"),
        ("trip.time <= 5 s or pace > 30 m/s", "trip.time <= 6.667 s"),
        ("probability(trip.time <= 5 s) >= 90 %", "trip.time <= 6.667 s"),
        ("trip.completed > 3", None),
        ("trip.completed + 2 > 3", "trip.completed + 2 > 2"),
    ],
)
def test_the_least_relaxation_really_lets_a_design_through(cli, written, relaxed):
    headline = explained(TRIP % ("", written)).advice.headline
    if not relaxed:
        assert "No threshold was found" in headline  # a lower bound of 0 would ask for nothing
        return
    offered, replaced = re.search("is `(.+?)` in place of `(.+?)`", headline).groups()
    assert offered in (relaxed, relaxed.replace("2.999", "3"))
    load(TRIP % ("", written.replace(replaced, offered)), GO)
    assert cli("rank", "m.study").code == 0


def test_under_noise_the_relaxation_rests_on_as_many_seeds_as_a_winner_has(cli):
    told = explained(TRIP % ("speed_noise 10 %", "trip.time <= 5 s")).to_json()
    [threshold] = told["relaxations"][0]["thresholds"]
    runs = list(teamsmith.open_study("m.study").runs())
    assert sum(run.final for run in runs) >= 59 and told["relaxations"][0]["verdict"] == "met"
    assert threshold["to"] == pytest.approx(max(run.readings["trip.time"] for run in runs if run.final), abs=1e-3)
    load(TRIP % ("speed_noise 10 %", f"trip.time <= {threshold['to']} s"), GO).explore(workers=1)
    assert cli("rank", "m.study").code == 0 and len(list(teamsmith.open_study("m.study").runs())) < len(runs) + 30


def test_no_relaxation_is_offered_where_a_goal_is_never_met():
    told = explained(TRIP % ("speed_noise 10 %", "trip.time <= 2 s"), duration="3 s")
    assert "No threshold was found" in told.advice.headline and not told.to_json()["relaxations"]
    assert not any(run.final for run in teamsmith.open_study("m.study").runs())


PAIR = """
world { sites spots { far at (20, 0) m } }
robot ada at (0, 0) m { drive { speed 1 m/s }   %s }
robot bob at (0, 5) m { drive { speed 1 m/s }   %s }
%s
goal trip = visit(spots)
require done: trip.met
"""
SMALL = "battery { capacity 5 J }   power { travel 1 J/m }"


def test_the_victim_that_blocks_is_named():
    headline = explained(PAIR % ("", "", "fault crash { fail any 1 of team at 5 s }")).advice.headline
    assert "What blocks is the fault crash: where it strikes ada, every design misses done." in headline
    assert "With its other victims, 1 design would pass so far." in headline


@pytest.mark.parametrize(
    ("ada", "faults", "blamed"),
    [
        ("", "fault early { fail bob at 2 s }   fault late { fail ada at 9 s }", "the fault late, which struck ada"),
        (SMALL, "fault early { fail bob at 2 s }", "the empty battery of ada"),
        ("reliability { mtbf 1 s }", "fault early { fail bob at 2 s }", "the breakdowns of ada"),
        ("", "fault one { fail ada at 2 s }   fault two { slow ada to 1 % at 1 s }", "the fault two, the fault one"),
    ],
)
def test_the_mishap_that_mattered_is_found_by_running_again_without_it(ada, faults, blamed):
    bob = "reliability { mtbf 1000 year }" if "reliability" in ada else ""
    headline = explained(PAIR % (ada, bob, faults)).advice.headline
    assert re.findall("what mattered is (.+?):", headline) == [blamed]


def test_no_mishap_is_blamed_if_the_run_misses_without_it(tmp_path):
    study = load(PAIR % ("", "", "fault crash { fail ada at 5 s }"), GO, "10 s").explore(workers=1)
    assert "mattered" not in study.explain().advice.headline
    study.report("m.html")
    assert "without the fault crash, which struck ada, the run still misses." in Path("m.html").read_text()


def test_a_mishap_that_costs_a_goal_is_named_though_the_run_would_miss_without_it():
    body = (PAIR % ("", "", "fault crash { fail ada at 5 s }")).replace("trip.met", "trip.time < 9 s")
    assert "which struck ada: simulated again without that, the goal trip is met" in explained(body).advice.headline


def test_a_budget_that_is_only_just_missed_is_named():
    headline = explained(TRIP % ("", "trip.time <= 9 s   require budget: cost <= 290")).advice.headline
    assert "1 design is ruled out without a run, and the nearest (only: pace=3m/s) misses budget by 10." in headline


def test_where_every_probability_is_zero_the_nearest_miss_is_the_one_nearest_to_the_event():
    miss = explained(TRIP % ("", "probability(trip.time <= 5 s) >= 90 %")).advice.nearest_miss
    assert miss.design.parameters == {"pace": 3} and "by 90 %" in miss.summary
