"""The report, as a reader meets it in a browser."""

import csv
import re
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from browsing import column, saved_svg
from support import load, needs_simulator

import teamsmith

pytestmark = pytest.mark.slow

RACE = """
world { sites spots { goal_post at (20, 0) m } }
param pace in {1 m/s, 2 m/s, 4 m/s}
condition wind in {0 m/s, 0.25 m/s, 0.5 m/s}
condition load in {light, heavy}
robot one at (0, 0) m { cost pace * 100 s/m   drive { speed pace - wind } }
goal trip = visit(spots) { dwell if(load == heavy, 5 s, 0 s) }
metric time = trip.time
require affordable: cost <= 200 or time < 1 s
minimize time
"""
GO = "def on_start(self): self.robots[0].visit(self.sites[0])"
HOSTILE = "</script><img src=x onerror=alert(1)><a href='https://example.invalid'>=1+1</a>"


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospital")
    teamsmith.load("healthcare").explore(folder / "ward.study").report(folder / "ward.html")
    return folder / "ward.html"


@pytest.mark.parametrize("width", [1280, 375])
def test_the_table_sorts_and_filters(hospital, visit, width):
    page = visit(hospital, width)
    assert page.locator("section").first.get_attribute("id") == "answer"
    assert re.fullmatch(r"met\s+100%\s+\(9[5-9]–100\)", column(page, "R1")[0].strip())
    page.select_option("#sort", label="By cost, rising")
    assert column(page, "cost")[0] == "1,320"
    if width > 600:
        page.get_by_role("button", name="cost", exact=True).click()
    else:
        page.select_option("#sort", label="By cost, falling")
    assert column(page, "cost")[0] == "2,340"
    page.select_option("#status", "passes front")
    assert page.inner_text("#matches") == "4 of 120 designs"
    page.select_option("#status", "undecided")
    assert page.inner_text("#matches") == "56 of 120 designs"
    assert {cell.split()[0] for cell in column(page, "R1")} == {"undecided"}
    page.fill("#filter", "energy_aware cost <= 1,440")
    assert set(column(page, "algorithm")) == {"energy_aware"} and set(column(page, "cost")) == {"1,440"}
    page.click("#more")
    assert len(column(page, "cost")) == 17


def test_every_view_draws_and_saves_as_svg(hospital, visit):
    page = visit(hospital)
    galleries = page.locator(".gallery").all()
    assert [each.get_attribute("data-kind") for each in galleries] == [
        "tradeoff",
        "time",
        "front",
        "histogram",
        "effects",
        "spread",
        "progress",
    ]
    for gallery in galleries:
        for index in range(gallery.locator("option").count()):
            gallery.locator("select").select_option(index=index, force=True)
            gallery.locator(".trace").first.wait_for(state="attached")
        assert ElementTree.fromstring(saved_svg(page, gallery.get_by_text("Save SVG"))).tag.endswith("svg")


def test_the_winner_links_to_its_replay(hospital, visit):
    page = visit(hospital)
    page.get_by_text("Watch its replay").click()
    assert page.url.endswith("#replay") and page.inner_text("#best code") == page.inner_text("#replay code")
    assert page.locator("#map .robots").count() == 3


def test_terminal_json_and_html_name_the_same_winner_when_the_fastest_breaks_a_requirement(cli, visit):
    load(RACE, GO).explore(workers=1)
    ranking = cli("rank", "m.study", "--json").json["ranking"]
    fastest, winner = min(ranking, key=lambda entry: entry["metrics"]["time"]), ranking[0]["design"]
    assert not fastest["feasible"] and ranking[0]["parameters"] == {"pace": 2}
    assert winner in cli("rank", "m.study").out.splitlines()[0]
    assert cli("explain", "m.study", "--json").json["best"]["design"] == winner
    assert cli("report", "m.study").code == 0
    page = visit("m.html")
    assert page.inner_text("#best code") == column(page, "design")[0] == winner

    trend = page.locator("[data-kind=trend]")
    assert trend.locator("figcaption b").all_inner_texts() == ["load=light", "load=heavy"]
    trend.get_by_label("Log scale").check()
    assert trend.locator(".js-plotly-plot").first.evaluate("plot => plot.layout.yaxis.type") == "log"


def test_the_commands_in_a_report_make_the_same_study(cli, visit):
    mission = load(RACE, GO, set={"load": "heavy"})
    runs = list(mission.explore("my study.study", strategy="random", budget=2, seed=5).runs())
    cli("report", "my study.study", "--no-replay", "-o", "out.html")
    page = visit("out.html")
    assert page.locator("#map").count() == 0
    Path("my study.study").unlink()
    cli(*shlex.split(page.inner_text("#reproduce pre"))[1:])
    assert list(teamsmith.open_study("my study.study").runs()) == runs


def test_words_from_a_model_stay_text(cli, visit):
    body = f"""
    param size in {{1, 2}}
    condition weather in {{"{HOSTILE}", "dry"}}
    world {{ objects things {{ it at (1, 0) m {{ label "{HOSTILE}" }} }} }}
    robot one : Rover at (0, 0) m {{ sensor eye {{ range 5 m }} }}
    metric far = size * 2
    require odd: weather != "{HOSTILE}x" or far > 0
    maximize far
    """
    code = f"def on_detection(self, event):\n    if self.parameters['size'] == 1: raise ValueError({HOSTILE!r})"
    study = load(body, code).explore(workers=1)
    failed = study.rank().entries[-1].design
    study.report("report.html")
    study.replay(failed).save("replay.html")
    Path("summary.html").write_text(study._repr_html_(), encoding="utf-8")
    for file, place in (("report.html", "#failures"), ("replay.html", ".error"), ("summary.html", "body")):
        page = visit(file)
        if file == "report.html":
            page.locator("[data-kind=trend] select").select_option("far against weather")
            assert HOSTILE in page.locator("[data-kind=trend] .xtick").all_text_contents()
        assert page.locator("img, a[*|href^='http']").count() == 0
        assert HOSTILE in page.inner_text(place) or file == "summary.html"


def test_a_formula_in_a_model_stays_text_in_a_spreadsheet():
    load('condition weather in {"=1+1", "@x"}', "").explore(workers=1).export("runs.csv")
    with Path("runs.csv").open(encoding="utf-8") as file:
        assert [row["weather"] for row in csv.DictReader(file)] == ["'=1+1", "'@x"]


def interrupt(done, planned):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("body", "code", "progress", "expected"),
    [
        ("param n in 1..3", "def on_start(self): raise ValueError('no plan')", None, "ValueError: no plan"),
        ("param n in 1..3   require big: n > 5", "", None, "It misses big (n > 5) by 2"),
        (RACE + "require quick: time < 1 s", GO, None, "No design meets the requirements"),
        ("param n in 1..900   metric twice = 2 * n", "", interrupt, "did not come to its end"),
    ],
    ids=["all failed", "no runs", "none passes", "unfinished"],
)
def test_a_study_without_a_winner_still_gives_a_useful_report(cli, visit, body, code, progress, expected):
    try:
        load(body, code).explore(workers=1, progress=progress)
    except KeyboardInterrupt:
        assert progress
    assert cli("report", "m.study").code == 0 and cli("explain", "m.study", "--json").code == 0
    page = visit("m.html", 375)
    assert expected in page.inner_text("#answer") and expected in cli("explain", "m.study").out
    assert "teamsmith explore m.mission" in page.inner_text("#reproduce")


def test_a_study_without_its_model_has_a_report_with_its_stored_replay(cli, hospital, visit):
    load(RACE, GO).explore(workers=1)
    Path("m.mission").unlink()
    assert "cannot find the model" in cli("report", "m.study").err
    page = visit("m.html")
    assert "cannot find the model" in page.inner_text("#answer") and page.locator("#replay #map > *").count()
    shutil.copy(hospital.with_suffix(".study"), "ward.study")
    refused = cli("report", "ward.study", "-o", "ward.study")
    assert refused.code == 2 and len(teamsmith.open_study("ward.study").rank().entries) == 120


@needs_simulator("gazebo")
def test_confirmed_designs_show_how_far_the_simulators_agree(visit):
    body = RACE.replace("condition wind in {0 m/s, 0.25 m/s, 0.5 m/s}", "const wind = 0.5 m/s")
    study = load(body, GO, "30 s", set={"load": "light"}).explore(workers=1)
    study.confirm("gazebo", top=2)
    study.report("m.html")
    assert "On gazebo, 2 of 2 designs pass or fall short as on embedded" in visit("m.html").inner_text("#trust")
    designs = study.plot("agreement", "time").data[1]
    assert designs.y == pytest.approx(designs.x, rel=0.2) and designs.y != designs.x


FILTERS = {
    "algorithm=only": 6,
    "algorithm!=only": 0,
    "cost==1200": 1,
    "cost = 1,200": 1,
    "time=6.667 s": 2,
    "time<=10s pace>1.5": 4,
    "pace=1": 2,
    "pace=3m/s cart>=2": 1,
    "quick=met": 4,
    "quick>0": 2,
    "time<1min": 'Give "time" as a number in s',
    "price<3": 'There is no "price"',
    "algorithm>a": "with = or !=",
    "cost=>3": "is no comparison",
    "cost<": "Give a value",
}


def test_a_filter_finds_its_rows_or_says_what_is_wrong(visit):
    body = """
    world { sites spots { far at (20, 0) m }   region dock = circle((0, 0) m, 9 m) }
    param pace in {1 m/s, 2 m/s, 3 m/s}
    robot cart[1..2] in dock { cost pace * 200 s/m }
    metric time = 20 m / pace + 0 s * sum(team.distance) / 1 m
    require quick: time <= 10 s
    minimize cost
    """
    load(body, "").explore(workers=1).report("m.html", replay=False)
    page = visit("m.html")
    for text, expected in FILTERS.items():
        page.fill("#filter", text)
        if isinstance(expected, int):
            assert (page.inner_text("#matches"), page.inner_text("#problem")) == (f"{expected} of 6 designs", ""), text
        else:
            assert expected in page.inner_text("#problem")


def test_the_tornado_has_the_ends_that_sensitivity_found_until_the_study_changes(visit):
    body = """
    const pace = 1 m/s   const price = 900   param boost in {1, 2}
    world { sites spots { far at (20, 0) m } }
    robot one at (0, 0) m { cost price * boost   drive { speed pace * boost } }
    goal trip = visit(spots)
    require in_time: trip.time <= 25 s
    minimize cost
    """
    mission = load(body, GO)
    study = mission.explore(workers=1)
    study.sensitivity(workers=1)
    study.report("m.html")
    plot = visit("m.html").locator("[data-kind=tornado] .js-plotly-plot")
    closed, still_open = plot.evaluate("plot => plot.data.map(({ x, y }) => ({ x, y }))")
    assert closed == {"x": [pytest.approx(-0.2, abs=0.005)], "y": ["pace"]}
    assert still_open == {"x": [1, -0.75, 1], "y": ["pace", "price", "price"]}

    load(body.replace("25 s", "15 s"), GO).explore(workers=1).report("m.html")
    assert visit("m.html").locator("#sensitivity").count() == 0
