"""`confirm` and `doctor`, with a second simulator whose differences are known."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from scipy.stats import kendalltau
from support import write

import teamsmith
from teamsmith.extend import Driver, Feedback, Pose, Simulator, SimulatorOptions, Status
from teamsmith.simulators import registry
from teamsmith.support.errors import ProgramError

pytestmark = pytest.mark.slow

RACE = """
param pace in {1 m/s, 2 m/s, 3 m/s, 4 m/s}
world { sites ends { far at (24, 0) m } }
robot a at (0, 0) m { drive { speed pace } }
goal race = visit(ends) { dwell uniform(1 s, 2 s) }
metric finish = race.time
require soon: finish < 20 s
minimize finish
"""
GO = "def on_start(self): self.robots[0].visit(self.sites[0])"


class Mud(Simulator):
    """Robots that are faster than the limit crawl."""

    class Options(SimulatorOptions):
        limit: float = 3.5

    def open(self, scenario, seed):
        (robot,) = scenario.robots
        if robot.drive.speed == self.options.limit:
            raise ProgramError("the mud has dried")
        return Wading(0.8 if robot.drive.speed > self.options.limit else robot.drive.speed)

    def status(self):
        return Status(self.name, True, "1")


class Wading(Driver):
    """One robot, on its way east."""

    repeatable = True

    def __init__(self, speed):
        self.speed, self.route = speed, None

    def set_route(self, robot, route):
        self.route = route

    def step(self, move):
        x = move.poses[0].x
        if not self.route:
            return Feedback([Pose(x, 0, 0, 0)])
        x, end = x + self.speed * (move.until - move.start), self.route.points[-1].x
        if x < end - 1e-9:
            return Feedback([Pose(x, 0, 0, self.speed)])
        arrived, self.route = [self.route.number], None
        return Feedback([Pose(end, 0, 0, 0)], arrived)


@pytest.fixture
def study(monkeypatch):
    installed = {**registry.installed_simulators(), "mud": SimpleNamespace(load=lambda: Mud)}
    monkeypatch.setattr(registry, "installed_simulators", lambda: installed)
    return teamsmith.load(write(RACE, GO)).explore(repeats=2, final_repeats=0, workers=1)


def test_differences_and_rank_agreement(cli, study):
    ranking = study.rank().to_json()
    result = cli("confirm", "m.study", "--simulator", "mud", "--json").json
    assert [each["parameters"]["pace"] for each in result["designs"]] == [4, 3, 2, 1]
    assert [each["second"]["rank"] for each in result["designs"]] == [4, 1, 2, 3]
    assert [each["differences"]["finish"] for each in result["designs"]] == pytest.approx([24, 0, 0, 0], abs=0.11)
    assert result["rank_agreement"] == pytest.approx(kendalltau([1, 2, 3, 4], [4, 1, 2, 3]).statistic)
    assert (result["same_best"], result["same_verdicts"], result["simulators"]) == (False, 3, ["embedded", "mud"])
    assert study.rank().to_json() == ranking | {"refuted_by": ["mud"]}
    shown = cli("confirm", "m.study", "--simulator", "mud")
    assert f"mud puts {result['designs'][1]['design']} first" in shown.out and "misses soon  differs" in shown.out
    assert "0 new runs, 8 reused" in shown.err


def test_a_refutation_exits_with_3_and_shows_wherever_the_best_does(cli, study):
    cli("explore", "m.mission", "--workers", 1)
    assert cli("confirm", "m.study", "--simulator", "mud", "--top", 1, "--repeats", 1).code == 3
    cli("report", "m.study", "--no-replay")
    report = Path("m.html").read_text(encoding="utf-8").partition('id="best"')[2].partition('id="designs"')[0]
    for shown in (
        cli("rank", "m.study").out.splitlines()[1],
        cli("explain", "m.study").out,
        report,
        study._repr_html_(),
    ):
        assert "Refuted on mud, where it misses soon" in shown


def test_it_reruns_the_seeds_behind_each_verdict(cli, study):
    write(RACE.replace("20 s", "13.8 s").replace("minimize finish", "minimize pace"), GO)
    ranking = cli("explore", "m.mission", "--workers", 1, "--json").json["ranking"]
    result = cli("confirm", "m.study", "--simulator", "mud", "--option", "limit=9", "--json")
    sides = [
        [(each[side]["verdict"], each[side]["runs"]) for each in result.json["designs"]] for side in ("first", "second")
    ]
    assert sides[0] == sides[1] == [(entry["verdict"], entry["runs"]) for entry in ranking] and result.code == 0
    assert [verdict for verdict, _ in sides[1]] == ["met", "undecided", "missed", "missed"]


def test_it_exits_with_3_if_the_study_has_no_best(cli, study):
    write(RACE.replace("20 s", "2 s"), GO)
    assert cli("confirm", "m.study", "--simulator", "mud", "--option", "limit=9").code == 3


def test_a_simulator_that_agrees(study):
    confirmation = study.confirm("mud", top=3, repeats=2, options={"limit": 9})
    assert (confirmation.rank_agreement, confirmation.same_best) == (1, True)
    assert confirmation.median_differences == {"finish": 0}
    assert [each.second.runs for each in confirmation.designs] == [2, 2, 2]


def test_its_runs_are_exported_until_the_model_changes(cli, study):
    def exported():
        return [run["simulator"] for run in json.loads(cli("export", "m.study").out)]

    study.confirm("mud", top=2, repeats=1)
    assert exported() == ["embedded"] * 8 + ["mud"] * 2
    write(RACE, GO + "; self.unused = 1")
    assert "has changed since these runs" in cli("confirm", "m.study", "--simulator", "mud").err
    cli("explore", "m.mission", "--final-repeats", "0")
    assert exported() == ["embedded"] * 4


def test_a_failed_run_is_shown_as_one_and_has_no_values(cli, study):
    result = cli("confirm", "m.study", "--simulator", "mud", "--option", "limit=4", "--json")
    assert result.code == 1 and "1 design failed on mud" in result.err and "the mud has dried" in result.err
    assert result.json["compared"] == 3
    assert (result.json["designs"][0]["second"]["metrics"], result.json["designs"][0]["second"]["rank"]) == ({}, None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--simulator embedded", "Name another with --simulator"),
        ("--simulator gazbo", "Did you mean 'gazebo'?"),
        ("--simulator mud --option limt=2", "Did you mean 'limit'?"),
        ("--simulator mud --option limit=high", "the option limit cannot be 'high'"),
        ("--simulator moos --option warp=500", "less than or equal to 50"),
        ("--simulator mud --top 0", "top must be a whole number"),
        ("--simulator gazebo", "has no Gazebo of version 8 or later. Install it with"),
        ("--simulator moos", "MOOS-IvP is not on PATH. Build it"),
    ],
)
def test_bad_input_changes_nothing(cli, study, monkeypatch, arguments, message):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("TEAMSMITH_GAZEBO", ".")
    before = study.path.read_bytes()
    result = cli("confirm", "m.study", *arguments.split())
    assert result.code == 2 and message in result.err and study.path.read_bytes() == before


def test_the_model_must_still_be_there(cli, study):
    Path("m.mission").unlink()
    assert "needs the model that m.study was made from" in cli("confirm", "m.study", "--simulator", "mud").err


def test_doctor_says_how_to_get_what_is_missing(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("TEAMSMITH_GAZEBO", raising=False)
    found = {each["name"]: each for each in cli("doctor", "--json").json["simulators"]}
    assert [found[name]["usable"] for name in ("embedded", "gazebo", "moos")] == [True, False, False]
    shown = cli("doctor")
    assert shown.code == 0 and "micromamba create" in shown.out and "github.com/moos-ivp" in shown.out
