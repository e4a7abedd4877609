"""What a model leaves out never wins by counting as free."""

import math
from pathlib import Path

import pytest
from support import errors, load, write

import teamsmith
from teamsmith.dsl.loader import load_model

IDLE = 'algorithm idle = "stock:Idle"'
PACK = "battery { capacity 1 kJ }"
DRAWS = "power { idle 5 W   travel 20 J/m }"
POSTS = "choose 1 as team {{\nrobot a at (0, 0) m {{ {} }}\nrobot b at (1, 0) m {{ {} }} }}\n"
EYES = "choose 1 { sensor p { draw 5 W }   sensor q { @ } }"
RESERVE = "goal g = track_energy(team) { reserve 990 J }"
GO = "def on_start(self): self.robots[0].visit(self.sites[0])"


def robot(name, body=""):
    return f"robot {name} : Rover at ({'abc'.index(name)}, 0) m {{ {body} }}"


def either(first, second):
    """`a` is on line 3 and `b` on line 4."""
    return f"choose 1 as team {{\n{robot('a', first)}\n{robot('b', second)} }}\n"


def only_error(body):
    (found,) = errors(f"{body}\n{IDLE}")
    return found


def is_accepted(body):
    return load(f"{body}\n{IDLE}").name == "m"


def best(body, code=GO, duration="60 s"):
    return load(body, code, duration).explore(workers=1).rank().best


# Each has one gap, `@`: the model, the line of the error, words in it, and what mends it, which the hint must give.
GAPS = [
    (robot("a", f"{PACK} @"), 2, "nothing says what it draws", "power { idle 0 W }"),
    (robot("a", f"{PACK} sensor {{ draw 1 W }} @"), 2, "nothing says what it draws", "power { idle 0 W }"),
    (robot("a", f"optional {PACK} @"), 2, "nothing says what it draws", "power { idle 0 W }"),
    (robot("a", f"{PACK} choose 1 {{ power p {{ idle 1 W }} power q {{ @ }} }}"), 2, "in some designs", "idle 0 W"),
    (either(f"{PACK} {DRAWS}", f"{PACK} power {{ idle 5 W @ }}"), 4, "no figure for 'travel'", "travel 0 J/m"),
    (either(f"{PACK} power {{ travel 1 J/m @ }}", f"{PACK} {DRAWS}"), 3, "no figure for 'idle'", "idle 0 W"),
    (POSTS.format(f"{PACK} {DRAWS}", f"{PACK} @"), 4, "no figure for 'idle'", "power { idle 0 W }"),
    (POSTS.format(DRAWS, "@") + "minimize sum(team.energy_used)", 4, "no figure for 'idle'", "power { idle 0 W }"),
    (POSTS.format(f"drive {{ speed 1 m/s }} {PACK} {DRAWS}", "power { idle 1 W @ }"), 4, "no battery", "tethered"),
    (robot("a", f"{PACK} power {{ travel 1 J/m }} {EYES}"), 2, "no figure for 'draw'", "draw 0 W"),
    (either(f"{PACK} power {{ idle 1 W }}", "@") + RESERVE, 4, "b has no battery", "power { tethered }"),
    (either(DRAWS, "@") + "minimize sum(team.energy_used)", 4, "judged by its energy", "power { idle 0 W }"),
    (either(DRAWS, "@") + "goal g = track_energy(team)   minimize g.used", 4, "judged by", "power { idle 0 W }"),
    (either(f"battery {{ capacity 9 MJ }} {DRAWS}", "power { idle 5 W @ }"), 4, "b has no battery", "tethered"),
    (either(f"{PACK} {DRAWS}", "@"), 4, "b has no battery", "power { tethered }"),
    (robot("a", f"{PACK} power {{ idle_per_mass 9 W/kg }} @"), 2, "by its mass", "mass 0 kg"),
    (either("cost 50", "@") + "minimize cost", 4, "b has no price", "cost 0"),
    (either("cost 50", "@") + "require cost <= 40", 4, "b has no price", "cost 0"),
    (either("cost 50", "@") + "constraint sum(team.cost) <= 40", 4, "b has no price", "cost 0"),
    (either("cost 50", "@") + "metric x = cost   metric y = 2 * x   minimize y", 4, "b has no price", "cost 0"),
    (either("cost 50", "sensor { cost 5 } @") + "minimize cost", 4, "b has no price", "cost 0"),
    ("world { region r = circle((0, 0) m, 9 m) }\nrobot s[1..3] in r { @ } minimize cost", 3, "s has no", "cost 0"),
    (robot("a", "cost 5") + "\noptional computer c { @ } minimize cost", 3, "c has no price", "cost 0"),
    ("world { optional charger c at (1, 1) m { rate 1 W @ } } minimize cost", 2, "c has no price", "cost 0"),
    ("choose 1 { option lift { cost 9 }\noption ramp { @ } } minimize cost", 3, "'ramp' has no price", "cost 0"),
    (robot("a", "choose 1 { sensor s { cost 9 }\nsensor t { @ } }") + "minimize cost", 3, "'t' has no", "cost 0"),
    (either("mass 5 kg", "@") + "minimize mass", 4, "b has no mass", "mass 0 kg"),
    (f"{robot('a', 'mass 5 kg')}\n{robot('b', '@')} require mean(team.mass) < 3 kg", 3, "no mass", "mass 0 kg"),
    *(
        (either("property noise = 5 W", "@") + f"minimize {how}(team.noise)", 4, "'noise'", "property noise = 0 W")
        for how in ("sum", "mean", "min", "max")
    ),
    (
        robot("a", "choose 1 { sensor s { property fee = 9 }\nsensor t { @ } }") + "minimize a.fee",
        3,
        "'t' has no number for 'fee'",
        "property fee = 0",
    ),
]


@pytest.mark.parametrize(("model", "line", "words", "mend"), GAPS)
def test_a_gap_is_located_and_its_hint_mends_it(model, line, words, mend):
    found = only_error(model.replace("@", ""))
    assert found.line == line and words in found.message and mend in found.suggestion
    assert is_accepted(model.replace("@", mend))


@pytest.mark.parametrize(
    "model",
    [
        f"robot a at (0, 0) m {{ {PACK} }}",  # it stands
        robot("a", f"{PACK} power {{ travel 1 J/m }}"),
        robot("a", f"{PACK} drive {{ draw 9 W }}"),
        robot("a", DRAWS) + robot("b", f"{PACK} {DRAWS}"),  # they do not compete
        either(f"battery {{ capacity 2 kJ }} {DRAWS}", ""),  # a minute takes 1.5 kJ at most
        either(f"{PACK} {DRAWS}", f"{PACK} power {{ idle 0 W }}"),
        either("cost 50", "") + "metric price = cost",  # it decides nothing
        either("cost 50 optional sensor s", "cost 60") + "computer c   minimize cost",
        either("drive { cost 5 }", "choose 1 { sensor s { cost 1 }   sensor t { cost 2 } }") + "minimize cost",
        f"optional option kit {{ cost 9   {robot('a')} }}   minimize cost",
        robot("a", "optional sensor s { property fee = 9 }") + "minimize a.fee",
        robot("a", "property fee = 1   property fees = 2") + "minimize a.fee",
    ],
)
def test_a_model_that_is_right_is_accepted(model):
    assert is_accepted(model)


@pytest.mark.parametrize(
    "model",
    [
        either("property upkeep = 2", "property upkep = 5"),
        "type T { property upkeep = 2 }\n\nrobot b : T at (0, 0) m { property upkep = 5 }",
        robot("b", "property upkeep = 2\n\nsensor s { property upkep = 5 }"),
    ],
)
def test_a_misspelt_property_is_named(model):
    found = only_error(f"{model}\nmetric x = sum(team.upkeep)")
    assert found.line == 4 and "'upkep'" in found.message and "Did you mean 'upkeep'?" in found.suggestion


@pytest.mark.parametrize("column", ["beds", "cost"])
def test_a_blank_cell_is_not_zero(column):
    model = f'world {{ sites rooms from "rooms.csv" }}   require sum(rooms.{column}) < 9'
    Path("rooms.csv").write_text(f"name,x,y,{column}\nhall,1,1,2\nward,2,2,\n")
    found = only_error(model)
    assert found.line == 2 and f"ward has no number for '{column}'" in found.message and "cell" in found.suggestion
    Path("rooms.csv").write_text(f"name,x,y,{column}\nhall,1,1,2\nward,2,2,0\n")
    assert is_accepted(model)


OFFERS = ["optional battery pack { capacity 9 kJ cost 3 }", "choose 0..1 { battery pack { capacity 9 kJ cost 3 } }"]
TRIP = "world { far at (10, 0) m   charger dock at (0, 0) m { rate 9 W } }   goal g = visit(far)"


@pytest.mark.slow
@pytest.mark.parametrize("offer", OFFERS)
def test_the_robot_that_takes_its_battery_wins(offer):
    winner = best(f"{TRIP} {robot('a', f'{DRAWS} {offer}')} require g.met   minimize cost")
    assert winner.design.selected == ("a.pack",)


@pytest.mark.slow
@pytest.mark.parametrize("middleware", [None, "stdio"])
def test_a_robot_without_the_battery_on_offer_has_nothing_to_spend(cli, middleware):
    model = f"""{TRIP} {robot("a", f"{DRAWS} {OFFERS[0]}")} goal e = track_energy(a)
        fault leak {{ drain a by 50 % at 1 s   fail a.pack at 2 s }}
        metric left = a.energy   metric used = a.energy_used   metric driven = a.distance   metric kept = e.met"""
    code = "def on_start(self):\n    self.robots[0].charge()\n    self.robots[0].visit(self.sites[0])"
    result = load(model, code).run(middleware=middleware)
    assert {name: result.metrics[name] for name in ("left", "used", "driven", "kept")} == pytest.approx(
        dict.fromkeys(("left", "used", "driven", "kept"), 0)
    )
    load(model, code).explore(workers=1)
    assert cli("replay", "m.study", "-o", "run.html").code == 0 and "NaN," not in Path("run.html").read_text()


def test_a_tethered_robot_pays_for_its_trip_and_does_not_run_out():
    model = f"{TRIP} {robot('a', f'power {{ tethered travel 20 J/m }} {OFFERS[0]}')} metric used = a.energy_used"
    assert math.isclose(load(model, GO).run().metrics["used"], 10 * 20, rel_tol=1e-3)


@pytest.mark.parametrize(("price", "measured"), [("", []), ("cost 70", ["cost"])])
def test_no_design_is_called_the_cheapest_while_a_price_is_missing(price, measured):
    assert [each.name for each in load_model(write(either("cost 50", price))).mission.metrics] == measured


@pytest.mark.slow
def test_a_study_is_still_ranked_when_its_model_leaves_something_out(cli):
    model = either("cost 50", "@") + f"{IDLE} minimize cost"
    teamsmith.load(write(model.replace("@", "cost 70"))).explore(workers=1)
    write(model.replace("@", ""))
    ranked = cli("rank", "m.study", "--json")
    assert ranked.json["ranking"][0]["selected"] == ["a"] and ranked.json["stale"] and "has errors" in ranked.err
    assert cli("explain", "m.study").out and cli("report", "m.study").code == 0


@pytest.mark.parametrize(
    "drain",
    [
        "actuator saw { working_draw 900 W }   power { idle 1 W }",
        "tank mix { capacity 900 L }   power { idle_per_mass 1 W/kg }",
    ],
)
def test_a_robot_without_a_battery_cannot_beat_one_that_its_work_drains(drain):
    limited = f"robot a : Rover at (0, 0) m {{ mass 1 kg   battery {{ capacity 9 kJ }}   {drain} }}"
    found = errors(f"{IDLE}   choose 1 {{ {limited}   robot b : Rover at (0, 0) m }}")
    assert any("b has no battery" in each.message for each in found)
