"""Fitting constants to measured runs."""

from pathlib import Path

import pytest
from fit_trials import FORMULA, SIMULATED, TRUTH, write_log
from scipy import stats
from support import ROOT, load, shared, write

import teamsmith

LINE = "const a = 1 m   const b = 1 m   const x = 0   metric y = a + b * x"


def fitted(body, log, free="a,b", **options):
    Path("log.csv").write_text(log, encoding="utf-8")
    return load(body, **options).fit("log.csv", free, workers=1)


def values(fit):
    return {name: each.value for name, each in fit.constants.items()}


@pytest.mark.parametrize("body", [FORMULA, SIMULATED])
def test_exact_data_gives_the_truth(cli, body):
    model, log = write(body, duration="10 min"), write_log(0, noise=lambda _: 0)
    before = model.read_text()
    result = cli("fit", model, log, "--free", "idle,per_kg", "--json")
    assert {name: each["value"] for name, each in result.json["constants"].items()} == pytest.approx(TRUTH, rel=1e-4)
    assert result.json["metrics"]["energy"]["held_out_share"] < 1e-4
    assert "Ignoring run in log.csv" in result.err
    assert model.read_text() == before and "Measured against predicted" in Path("m-fit.html").read_text("utf-8")


def test_a_line_agrees_with_scipys_regression_and_its_lines_can_be_pasted():
    xs, ys = range(8), [2.1, 4.9, 8.3, 10.8, 14.2, 16.7, 20.1, 23.0]
    fit, peer = fitted(LINE, "x,y\n" + "\n".join(map("{},{}".format, xs, ys))), stats.linregress(xs, ys)
    assert values(fit) == pytest.approx({"a": peer.intercept, "b": peer.slope}, rel=1e-5)
    low, high = fit.constants["b"].interval
    assert 1 <= (high - low) / 2 / (stats.t.ppf(0.975, 6) * peer.stderr) + 1e-4 < 1.3
    assert value_of_y("\n".join(fit.lines)) == pytest.approx(peer.intercept + 2 * peer.slope, rel=1e-4)


def value_of_y(constants):
    return load(f'{constants}   metric y = a + 2 * b   algorithm none = "stock:Idle"').run().metrics["y"]


def test_the_error_is_of_rows_that_the_fit_has_not_seen():
    fit = fitted("const a = 1 m   metric y = a", "y (m)\n1\n2\n6\n", "a")
    assert fit.metrics["y"].predicted == pytest.approx([3, 3, 3], rel=1e-5)
    assert fit.metrics["y"].held_out == pytest.approx([4, 3.5, 1.5], rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("noise", [lambda _: 0.5, lambda energy: 0.04 * energy], ids=["even", "growing"])
def test_intervals_hold_the_truth_about_as_often_as_they_say(noise):
    mission = load(FORMULA)
    fits = (mission.fit(write_log(seed, noise=noise), TRUTH).constants for seed in range(25))
    assert (
        sum(fit[name].interval[0] <= truth <= fit[name].interval[1] for fit in fits for name, truth in TRUTH.items())
        >= 42
    )


@pytest.mark.parametrize("formula", ["a * b / 1 m + c * x", "a + 2 * b + c * x", "a * a / b + c * x"])
def test_constants_that_cannot_be_told_apart_get_no_value(formula):
    body = f"const a = 1 m   const b = 2 m   const c = 1 m   const d = 1   const x = 0   metric y = {formula}"
    fit = fitted(body, "x,y\n0,3.1\n1,4.9\n2,7.1\n3,9.0\n4,11.0\n5,12.9\n", "a,b,c,d")
    assert values(fit) == {"a": None, "b": None, "c": pytest.approx(1.977, abs=1e-3), "d": None}
    assert "a: the data cannot tell it apart from b" in str(fit) and "d: it has no effect" in str(fit)
    assert [line.split()[1] for line in fit.lines] == ["c"]


def test_several_metrics_with_gaps_and_columns_for_parameters_and_conditions():
    body = """const a = 1 m   const b = 1 s   param size in {1, 2}   condition ground in {dry, wet}
        metric y = a * size   metric t = b * if(ground == wet, 3, 1) in min"""
    log = "Trial of May\nSize;Ground;y;t [min]\n;;cm;\n1;dry;250;\n4;wet;1000;1,5\n2;dry;;0,5\nTotal;;1250;2\n"
    assert values(fitted(body, log)) == pytest.approx({"a": 2.5, "b": 30}, rel=1e-4)


def test_a_constant_stays_where_the_model_allows_it():
    body = "const a = 1 kg   const b = 1 kg   const x = 0   robot r at (0, 0) m { mass a }   metric y = mass + b * x"
    fit = fitted(body, "x,y\n1,0.5\n2,2.1\n3,3.4\n4,5.0\n")
    assert fit.constants["a"].value == pytest.approx(0, abs=1e-3) and fit.constants["a"].interval[0] == 0


def test_a_simulator_with_chance_is_averaged_over_seeds():
    body = """const pace = 1 m/s   const far = 50 m   world { post at (far, 0 m) }   algorithm tour = "stock:Tour"
        robot ada at (0, 0) m { drive { speed pace } }   goal trip = visit(post) { dwell uniform(0 s, 4 s) }
        metric time = trip.time"""
    fit = fitted(body, "far (m),time (s)\n20,12\n40,22.5\n60,31.6\n80,42\n100,52.2\n", "pace", duration="5 min")
    assert fit.constants["pace"].interval[0] < 2 < fit.constants["pace"].interval[1] < 2.2


@pytest.mark.parametrize(
    ("body", "log", "free", "code", "words"),
    [
        (LINE, "x,y\n0,1\n1,2\n2,3\n3,4", "a,bb", 2, "no const 'bb' to fit. Did you mean 'b'?"),
        (LINE, "x,y (s)\n0,1\n1,2\n2,3\n3,4", "a,b", 2, "'y' is a length, but this column is a time"),
        (LINE, "x,y\n0,1 s\n1,2\n2,3\n3,4", "a,b", 2, "y must be a length"),
        (LINE, "x,y (ell)\n0,1\n1,2\n2,3\n3,4", "a,b", 2, "'ell' is not a unit"),
        (f"{LINE} in km", "x,y\n0,1\n1,2\n2,3\n3,4", "a,b", 2, "could be in km or in m"),
        (LINE, "x,y\n0,1\n1,2\n2,3", "a,b", 2, "too few rows"),
        (LINE, "x,z\n0,1\n1,2\n2,3", "a,b", 2, "no row names the columns of any metric"),
        (LINE, "x,y\n0,1\n,2\n2,3\n3,4\n4,5", "a,b", 2, "log.csv:3:1: error: this run has no value for 'x'"),
        (LINE, "x,y\n0,1\n1,2\n2,3\n3,4", "a,x", 2, "this column sets 'x'"),
        (f"{LINE} / (1 - x)", "x,y\n0,1\n1,2\n2,3\n3,4", "a,b", 2, "log.csv:3:1: error: for this run"),
        ("const a = 1 m   metric y = 1 m^2 / a", "y\n0\n0\n0\n", "a", 1, "does not converge"),
    ],
)
def test_a_mistake_is_named(cli, body, log, free, code, words):
    Path("log.csv").write_text(log, encoding="utf-8")
    result = cli("fit", write(body), "log.csv", "--free", free)
    assert (result.code, words in result.err) == (code, True), result.err


def test_the_plot_never_replaces_the_log():
    fit = fitted(LINE, "x,y\n0,1\n1,2\n2,3\n3,4.1")
    before = Path("log.csv").read_text("utf-8")
    with pytest.raises(teamsmith.InputError, match="would hold a web page"):
        fit.save("log.csv", force=True)
    Path("log.html").symlink_to("log.csv")
    with pytest.raises(teamsmith.InputError, match="destroy an input"):
        fit.save("log.html", force=True)
    assert Path("log.csv").read_text("utf-8") == before
    assert list(fit.plot().data[1].y) == [1, 2, 3, 4.1]


@pytest.mark.slow
def test_the_surveys_drone_has_the_figures_that_real_flights_give():
    free = "power_per_mass,empty_mass,climb_rate,overhead"
    fit = teamsmith.load(ROOT / "examples/flights").fit(shared("studies/flights/flights.csv"), free)
    assert fit.to_json()["metrics"]["energy"]["held_out_share"] < 0.05
    survey = (ROOT / "missions/survey/survey.mission").read_text(encoding="utf-8")
    assert (
        f"= {values(fit)['power_per_mass']:.0f} W/kg" in survey and f"= {values(fit)['climb_rate']:.2g} m/s" in survey
    )
