"""A study as data frames and plots."""

import shutil
from pathlib import Path

import pytest
from support import load

import teamsmith

pytestmark = pytest.mark.slow

BODY = """
world { sites spots { post at (20, 0) m } }
param pace in {1 m/s, 2 m/s}
condition wind in {0 m/s, 0.5 m/s}
condition load in {light, heavy}
robot one at (0, 0) m { cost pace * 100 s/m   drive { speed pace - wind } }
goal trip = visit(spots) { dwell normal(if(load == heavy, 6 s, 1 s), 0.01 s) }
metric time = trip.time in min
metric seed = 5
require quick: time < 30 s
minimize time
"""


@pytest.fixture
def study():
    mission = load(BODY, "def on_start(self): self.robots[0].visit(self.sites[0])")
    return mission.explore(workers=1, repeats=3, final_repeats=0)


def test_frames(study):
    runs, designs = study.frame(), study.frame("designs")
    assert list(runs.time) == [run.metrics["time"] for run in study.runs()] and len(runs) == 24
    assert set(runs.seed) == {0, 1, 2} and set(runs["metrics.seed"]) == {5}
    assert runs.attrs["units"] == {"pace": "m/s", "wind": "m/s", "time": "min"}
    assert list(designs.design) == [entry.design.id for entry in study.rank().entries]
    assert list(designs["quick.probability"]) == [1, 0] and list(designs.cost) == [200, 100]


def test_a_study_shows_itself(study):
    shown = study._repr_html_()
    assert "1 of 2 simulated designs met" in shown and study.rank().best.design.id in shown


def test_plots_show_the_figures_of_the_runs(study):
    runs = study.frame()
    (line,) = study.plot("trend", "time", against="wind", where={"load": "heavy"}).data
    assert line.y == pytest.approx(tuple(runs[runs.load == "heavy"].groupby("wind").time.mean()), rel=1e-6)
    assert {trace.name: trace.x for trace in study.plot("front").data}["best"] == (200,)
    assert sum(study.plot("histogram").data[0].y) == 2
    assert [len(box.y) for box in study.plot("spread").data] == [3, 3]
    assert study.plot("effects").data[0].x == (0, 1)
    assert study.plot("progress").data[-1].y[-1] == pytest.approx(study.rank().best.metrics["time"], rel=1e-6)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("frnt",), {}, "Did you mean 'front'"),
        (("front", "tme"), {}, "Did you mean 'time'"),
        (("trend",), {"where": {"load": "huge"}}, "load is never 'huge', but light, heavy"),
        (("histogram",), {"against": "cost"}, "`against` is for"),
        (("agreement",), {}, "`teamsmith confirm` makes them"),
    ],
)
def test_a_plot_that_cannot_be_had_says_why(study, arguments, options, message):
    with pytest.raises(teamsmith.InputError, match=message):
        study.plot(*arguments, **options)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_plot_saves_as_svg(study, monkeypatch):
    Path("none.js").touch()
    monkeypatch.setattr("plotly.io.defaults.mathjax", str(Path("none.js").resolve()))  # not from the network
    study.plot("front").write_image("front.svg")
    assert "time (min)" in Path("front.svg").read_text(encoding="utf-8")
