"""How far each constant may be off before the choice changes."""

from pathlib import Path
from statistics import NormalDist

import pytest
from support import errors, load, shared

import teamsmith

TRIP = """world { sites posts { far at (100, 0) m } }   algorithm tour = "stock:Tour"   goal trip = visit(posts)"""
TWO = """choose 1 as team { robot dear at (0, 0) m { cost price   drive { speed pace } }
    robot cheap at (0, 0) m { cost 500   drive { speed 0.75 * pace } } }"""
MARGIN = f"const pace = 1 m/s   const price = 900   {TRIP}   {TWO}   require quick: trip.time <= 120 s   minimize cost"


def analysed(body, duration="5 min", **options):
    study = load(body, duration=duration).explore(workers=1)
    return study.sensitivity(workers=1, **options).to_json()


def ranges(found):
    return {each["name"]: (each["holds_from"], each["holds_to"]) for each in found["inputs"]}


def near(value, rel=0.003):
    return pytest.approx(value, rel=rel)


def test_the_margin_model_and_that_its_runs_are_kept_apart(cli):
    cli("explore", shared("models/margin.mission"))
    before = cli("rank", "margin.study", "--json").json, cli("export", "margin.study", "--superseded").out
    first = cli("sensitivity", "margin.study", "--json")
    pace, price = first.json["inputs"]
    assert first.json["design"] == before[0]["best"]
    assert ranges(first.json) == {"pace": (near(100 / 120), near(100 / 90)), "price": (None, None)}
    assert (pace["value"], price["value"]) == (1, 900)
    assert pace["below"]["breaks"] == ["trip.time <= 120 s"]
    assert pace["above"]["takes_over"] == before[0]["ranking"][1]["design"]
    again = cli("sensitivity", "margin.study")
    assert "0 new runs" in again.err
    assert "holds from 0.8333 m/s (-16.7 %) to 1.111 m/s (+11.1 %)" in again.out and "cheap takes over" in again.out
    assert "0 new runs" in cli("explore", shared("models/margin.mission")).err
    assert before == (cli("rank", "margin.study", "--json").json, cli("export", "margin.study", "--superseded").out)


def test_prices_thresholds_and_tariffs_cost_no_run(cli):
    body = f"""const price = 900   const limit = 120 s   const tariff = 2 /kJ   ownership 1 year   {TRIP}
        choose 1 as team {{ robot a at (0, 0) m {{ cost price   drive {{ speed 1 m/s }}   power {{ travel 10 J/m }} }}
          robot b at (0, 0) m {{ cost 1300   drive {{ speed 2 m/s }}   power {{ travel 5 J/m }} }} }}
        expense energy = sum(team.energy_used) * tariff * 100 /year
        require trip.time <= limit   minimize total_cost"""
    load(body, duration="5 min").explore("s.study", workers=1)
    result = cli("sensitivity", "s.study", "--json")
    assert "0 new runs" in result.err
    assert ranges(result.json) == {
        "limit": (near(100), None),
        "price": (None, near(1100)),
        "tariff": (None, near(4e-3)),
    }
    assert list(ranges(result.json)) == ["limit", "price", "tariff"]


@pytest.mark.parametrize("cap", ["require", "constraint"])
def test_a_design_that_a_budget_had_ruled_out_can_take_over(cap):
    body = f"const pace = 1 m/s   const price = 900   const budget = 600   {TRIP}   {TWO}"
    found = analysed(f"{body}   {cap} cost <= budget   require trip.met   minimize trip.time")
    assert ranges(found)["budget"] == (near(500), near(900))
    assert ranges(found)["price"] == (near(600), None)


def test_a_rival_that_is_ahead_only_between_two_failures_is_found():
    body = f"""const pace = 1 m/s   {TRIP}   require trip.time <= 112 s   minimize trip.time   choose 1 {{
        robot a at (0, 0) m {{ drive {{ speed pace }} }}   robot b at (0, 0) m {{ drive {{ speed 0.95 m/s }} }} }}"""
    assert ranges(analysed(body)) == {"pace": (near(0.95), None)}


def test_a_rival_that_is_far_behind_is_found_among_many():
    others = " ".join(f"robot r{n} at (0, 0) m {{ cost 9   drive {{ speed 0.{80 - n} m/s }} }}" for n in range(20))
    body = f"""const pace = 0.4 m/s   {TRIP}   require trip.time <= 120 s   minimize cost   choose 1 {{ {others}
        robot sure at (0, 0) m {{ cost 99   drive {{ speed 1 m/s }} }}
        robot dark at (0, 0) m {{ cost 9   drive {{ speed pace }} }} }}"""
    assert ranges(analysed(body)) == {"pace": (None, near(100 / 120))}


def test_counts_shares_and_what_cannot_be_varied():
    body = """const copies = 3   const wanted = 80 %   const none = 0 s   const home = (0, 0) m
        world { region yard = rectangle(home, (20, 20) m) }   robot bot[copies] in yard   algorithm idle = "stock:Idle"
        goal look = cover(yard) { reach 99 m   share wanted }   require look.met and count(team) >= 2"""
    found = analysed(body, "1 s")
    assert ranges(found) == {"copies": (2, None), "wanted": (None, None)}
    assert found["inputs"][1]["above"]["tried"] == near(1)
    assert found["skipped"].keys() == {"none", "home"}


def test_a_random_time_is_scaled_and_its_end_has_an_interval():
    body = f"""const task = normal(20 s, 3 s)   {TRIP} {{ dwell task }}
        robot a at (0, 0) m {{ drive {{ speed 1 m/s }} }}
        require mean(trip.time) <= 126 s"""
    (task,) = analysed(body, repeats=40)["inputs"]
    low, high = task["above"]["interval"]
    assert 20 < low <= task["holds_to"] < 26 < high < 30
    assert task["holds_from"] is None


def test_the_chance_of_the_right_choice_and_what_to_measure():
    body = MARGIN.replace("1 m/s", "1 m/s uncertain normal(1 m/s, 0.1 m/s)").replace("900", "900 uncertain 20 %")
    odds, law = analysed(body, samples=256)["odds"], NormalDist(1, 0.1)
    assert odds["chance"] == pytest.approx(law.cdf(100 / 90) - law.cdf(100 / 120), abs=0.02)
    assert odds["worth_measuring"] == "pace" and odds["shares"]["price"] < 0.05


@pytest.mark.parametrize("samples", [40, 200])
def test_constants_that_are_safe_alone_can_fail_together(samples):
    body = f"""const wait = 10 s uncertain 0 s .. 20 s   const more = 10 s uncertain 5 s .. 15 s
        {TRIP} {{ dwell wait + more }}   robot a at (0, 0) m {{ drive {{ speed 1 m/s }} }}
        require trip.time <= 130 s"""
    odds = analysed(body, samples=samples)["odds"]
    assert odds["chance"] == pytest.approx(1 - 12.5 / 200, abs=0.04)
    assert odds["worth_measuring"] == "wait"


def test_another_design_that_passes_can_be_asked_about():
    study = load(MARGIN.replace("1 m/s", "1.5 m/s"), duration="5 min").explore(workers=1)
    found = study.sensitivity(study.rank().entries[1].design, workers=1)
    assert ranges(found.to_json())["pace"] == (near(100 / 120), None)
    assert "no other overtakes it" in str(found)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (MARGIN.replace("120 s", "9 s"), "no design is shown to meet"),
        (f"{TRIP}   robot a at (0, 0) m", "has no constant that can be varied"),
    ],
)
def test_what_cannot_be_analysed_is_refused(cli, body, words):
    load(body, duration="5 min").explore("s.study", workers=1)
    result = cli("sensitivity", "s.study")
    assert result.code == 2 and words in result.err


def test_a_model_that_has_changed_is_refused():
    study = load(MARGIN, duration="5 min").explore(workers=1)
    Path("m.mission").write_text(Path("m.mission").read_text().replace("1 m/s", "2 m/s"))
    with pytest.raises(teamsmith.InputError, match="Explore it again"):
        study.sensitivity()


@pytest.mark.parametrize(
    ("constant", "words"),
    [
        ("1 m uncertain 1 s .. 2 s", "this is a time, but 'c' is a length"),
        ("1 m uncertain 2 m", "does not say what 'c' may be"),
        ("1 m uncertain 3 m .. 2 m", "does not say"),
        ("80 % uncertain 10 %", "70 % .. 90 %"),
        ('"a" uncertain 10 %', "as it is text"),
    ],
)
def test_a_doubt_that_makes_no_sense_is_named(constant, words):
    assert words in str(errors(f"const c = {constant}")[0])


def test_a_constant_that_nothing_uses_is_not_said_to_hold():
    body = """const demand = 120 /h uncertain 15 %   const price = 900   algorithm idle = "stock:Idle"
        robot a at (0, 0) m { cost price }   require cost <= 1000   minimize cost"""
    found = load(body).explore().sensitivity().to_json()
    assert [each["name"] for each in found["inputs"]] == ["price"] and found["odds"] is None
    assert found["skipped"] == {"demand": "nothing in the model uses it"}


def test_a_report_says_why_it_leaves_out_an_earlier_sensitivity(cli):
    body = """const price = 900   param more in 0..1   algorithm idle = "stock:Idle"
        robot a at (0, 0) m { cost price + more }   require cost <= 1000   minimize cost"""
    load(body, set={"more": 1}).explore().sensitivity()
    assert "has changed since `sensitivity`" not in cli("report", "m.study").err
    load(body).explore()
    assert "has changed since `sensitivity`" in cli("report", "m.study").err
