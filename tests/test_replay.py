"""A replay shows the stored run, and plays in a browser."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from browsing import drawn, move_to, saved_svg
from support import load

import teamsmith

pytestmark = pytest.mark.slow

PATROL = """
world { wall fence from (0, -3) m to (20, -3) m   sites spots { post at (20, 0) m } }
condition wind in {0 m/s, 0.5 m/s}
robot walker at (0, 0) m {
  drive { speed 1 m/s - wind }   power { travel 1 J/m }   battery pack { capacity 40 J }
  sensor eye { range 2 m }   radio { range 8 m }
}
robot bird at (0, 2) m { drive { speed 1 m/s   climb 1 m/s }   radio { range 8 m } }
fault crash { fail bird at 15 s }
variable gain { per_robot }
goal trip = visit(spots)
metric walked = walker.distance
"""
GO = """
def on_start(self):
    walker, bird = self.robots
    walker.visit(self.sites[0])
    bird.set_altitude(4)
    self.set_variable("gain", [1, 2], robot=walker)
"""


@pytest.mark.parametrize("width", [1280, 375])
def test_it_plays_and_shows_links_batteries_heights_and_events(cli, visit, width):
    load(PATROL, GO).explore(workers=1)
    assert cli("replay", "m.study", "-o", "run.html").code == 0
    page = visit("run.html", width)
    assert "Nothing moves from 20" in page.inner_text("#quiet")

    move_to(page, 4)
    assert page.locator("#robots output").all_inner_texts() == ["90%", "↑ 4.00 m"]
    assert [drawn(page, f"#map .{kind}") for kind in ("robots", "links", "sensors", "stalks", "stopped")] == [
        2,
        1,
        1,
        1,
        0,
    ]
    assert "later" in page.locator("#events li", has_text="bird failed").get_attribute("class")
    move_to(page, 10)
    assert drawn(page, "#map .links") == 0
    page.get_by_text("bird failed").click()
    assert page.inner_text("#clock") == "15.0 s"
    move_to(page, 16)
    assert drawn(page, "#map .stopped") == 1
    page.uncheck("#show-sensors")
    assert drawn(page, "#map .sensors") == 0 and "<path" in saved_svg(page, page.locator("#save-map"))

    move_to(page, 0)
    page.select_option("#speed", "10")
    page.click("#play")
    page.get_by_role("button", name="Play", exact=True).wait_for()
    assert page.inner_text("#clock") == "60.0 s" and "20 m" in page.inner_text("#curves")


@pytest.mark.parametrize(
    "name", ["healthcare", "uuv_detection", "bo_alpha", "connectivity", "formation", "search_rescue"]
)
def test_tracing_changes_no_result(name, caplog):
    study = teamsmith.load(name).explore(strategy="random", budget=1, final_repeats=0, workers=1)
    stored = list(study.runs())[-1]
    again = study.replay(stored.design, conditions=stored.conditions).run
    assert again.metrics == pytest.approx(stored.metrics) and again.log == stored.log
    assert "differs" not in caplog.text


def test_looking_at_a_goal_does_not_bring_its_verdict_forward():
    body = """
    world { region yard = rectangle((-1, -1) m, (2.35, 1) m) }
    robot one : Rover at (0, 0) m
    goal inside = stay_in(yard)
    metric kept = inside.met
    metric far = one.distance
    """
    code = "def on_start(self): self.robots[0].go_to((9, 0))\ndef on_goal(self, event): self.robots[0].stop()"
    study = load(body, code).explore(workers=1)
    assert study.replay().run.metrics == next(study.runs()).metrics


def test_any_run_can_be_chosen(cli):
    load(PATROL, GO).explore(workers=1)
    chosen = cli("replay", "m.study", "--set", "wind=50cm/s", "--seed", "7", "--json").json
    assert (chosen["run"]["conditions"], chosen["run"]["seed"]) == ({"wind": 0.5}, 7) and Path(chosen["file"]).is_file()
    for setting, message in (
        ("wind=3m/s", "wind=0.5m/s"),
        ("wind=0.5kg", "no run has"),
        ("wnd=0", "Did you mean 'wind'"),
    ):
        refused = cli("replay", "m.study", "--set", setting)
        assert refused.code == 2 and message in refused.err
    Path("logic.py").write_text(Path("logic.py").read_text().replace("(4)", "(5)"))
    assert "has changed since these runs" in cli("replay", "m.study").err


def test_a_design_of_an_earlier_search_with_another_parameter_value():
    body = "param n in {2, 3}   world { region yard = rectangle((0, 0) m, (9, 9) m) }   robot cart[n] in yard"
    load(body, "").explore(workers=1)
    load(body, "", set={"n": 2}).explore(workers=1)
    study = teamsmith.open_study("m.study")
    larger = next(design for design in study.designs() if design.parameters["n"] == 3)
    assert study.replay(larger).frame()["robot"].nunique() == 3


def test_a_run_that_never_came_back_is_not_tried_again(cli):
    load("", "def on_start(self): os._exit(1)").explore(workers=1)
    refused = cli("replay", "m.study")
    assert refused.code == 2 and "left nothing to replay" in refused.err
    assert cli("report", "m.study").code == 0


def test_a_run_gives_frames_and_plots():
    replay = load(PATROL, GO).explore(workers=1).replay()
    paths, metrics = replay.frame(), replay.frame("metrics")
    walker = paths[(paths.robot == "walker") & (paths.time <= 20)]
    assert walker.x.to_numpy() == pytest.approx(walker.time.to_numpy())
    assert metrics.walked.iloc[-1] == pytest.approx(20) and metrics.attrs["units"]["walked"] == "m"
    assert max(replay.plot("altitude").data[1].y) == 4 and set(replay.plot("gain[1]").data[0].y) == {2}
    assert {"walls", "walker", "sites"} <= {trace.name for trace in replay.plot("tilted").data}
    assert replay._repr_html_().startswith("<iframe srcdoc=")
    with pytest.raises(teamsmith.InputError, match="Did you mean 'walked'"):
        replay.plot("walkd")


def test_a_replay_does_not_overwrite_its_study():
    study = load(PATROL, GO).explore("runs.db", workers=1)
    with pytest.raises(teamsmith.InputError, match="would destroy it"):
        study.replay().save("runs.db")


@pytest.mark.parametrize(("sensor", "radius"), [("cone 90 deg", 4), ("range 5 m", 3), ("range 5 m   cone 170 deg", 3)])
def test_a_footprint_follows_the_altitude(cli, visit, sensor, radius):
    bird = f"robot bird at (0, 0) m {{ altitude 4 m   drive {{ speed 1 m/s   climb 1 m/s }}   sensor {{ {sensor} }} }}"
    load(f'{bird}   world {{ region r = rectangle((0, 0) m, (1, 1) m) }}   algorithm a = "stock:Idle"').explore(
        workers=1
    )
    assert cli("replay", "m.study", "-o", "run.html").code == 0
    page = visit("run.html", 1280)
    page.uncheck("#show-tilted")
    metre, across = (
        page.locator(f"#map {path}").first.evaluate("it => it.getBBox().width") for path in ("path", ".sensors")
    )
    assert across / metre == pytest.approx(2 * radius, rel=0.01)


def test_a_click_on_an_event_shows_that_moment_even_while_playing_or_after_all_movement(visit):
    body = """
    world { sites spots { far at (50, 0) m } }
    robot ada at (0, 0) m { drive { speed 1 m/s }   battery { capacity 7.777 J }   power { travel 1 J/m } }
    robot bob at (0, 5) m { drive { speed 1 m/s } }
    fault late { fail bob at 50 s }
    """
    code = "def on_start(self): self.robots[0].visit(self.sites[0])"
    load(body, code).explore(workers=1).replay().save("run.html")
    page = visit("run.html")
    page.click("#play")
    page.get_by_text("ada empty").click()
    assert page.inner_text("#clock") == "7.8 s" and page.inner_text("#play") == "Play"
    assert page.locator("#robots output").all_inner_texts() == ["0% stopped", ""]
    page.get_by_text("bob failed").click()
    assert page.inner_text("#clock") == "50.0 s" and page.locator("#robots output").last.inner_text() == "stopped"


def test_a_trace_of_an_earlier_layout_is_made_again(cli):
    load(PATROL, GO).explore(workers=1)
    with closing(sqlite3.connect("m.study")) as study, study:
        study.execute("UPDATE traces SET trace = json_remove(trace, '$.layout', '$.scene.timeUse')")
    assert "has no trace" in cli("report", "m.study").err
    load(PATROL, GO).explore(workers=1)
    assert "has no trace" not in cli("report", "m.study").err and "Where time goes" in Path("m.html").read_text()
