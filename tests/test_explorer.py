import csv
import io
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import load, write

import teamsmith
from teamsmith.explorer.schema import FORMAT_VERSION

pytestmark = pytest.mark.slow

RACE = """
    param pace in 1 m/s .. 4 m/s step 1 m/s
    robot a at (0, 0) m { cost pace / 1 m/s   drive { speed pace } }
    world { dock at (12, 0) m }
    goal reach = visit(dock)
    metric time = reach.time in min
    metric far = a.distance
"""
GO = "def on_start(self): self.robots[0].visit(self.sites[0])"


def ranked(criteria, body=RACE, **options):
    return load(body + criteria, GO).explore(workers=1, **options).rank()


def paces(ranking):
    return [entry.design.parameters["pace"] for entry in ranking.entries]


def test_designs_that_meet_the_requirements_come_first_and_misses_by_nearness():
    ranking = ranked("require quick: time <= 4.5 s\nminimize cost")
    assert paces(ranking) == [3, 4, 2, 1]
    assert [entry.feasible for entry in ranking.entries] == [True, True, False, False]
    margins = [entry.requirements["quick"] for entry in ranking.entries]
    assert [margin.margin * 60 for margin in margins] == pytest.approx([0.5, 1.5, -1.5, -7.5])
    assert margins[0].unit == "min" and ranking.nearest_miss is None


def test_objectives_rank_in_order_ties_share_a_rank_and_the_front_is_marked():
    ranking = ranked("maximize far\nminimize abs(cost - 2.5)")
    assert [entry.rank for entry in ranking.entries] == [1, 1, 3, 3]
    assert [entry.pareto for entry in ranking.entries] == [True, True, False, False]
    assert [entry.pareto for entry in ranked("minimize time\nminimize cost").entries] == [True] * 4


def test_a_compound_requirement_is_nearest_where_its_worst_part_is():
    ranking = ranked("require time <= 2 s and not far > 20 m")
    assert paces(ranking) == [4, 3, 2, 1] and ranking.nearest_miss.design == ranking.entries[0].design


def test_a_price_cap_rules_designs_out_without_a_run(cli):
    ranking = ranked("require cap: cost <= 2\nminimize time")
    assert (paces(ranking), ranking.ruled_out.count) == ([2, 1], 2)
    write(RACE + "require cap: cost <= 0.25", GO)
    result = cli("explore", "m.mission", "--study", "none.study")
    assert result.code == 3 and "0 new runs" in result.err
    assert "pace=1m/s" in result.out and "misses cap (cost <= 0.25) by 0.75" in result.out


@pytest.mark.parametrize(
    ("requirement", "margin"),
    [
        ("reach.time <= 10 s", -2),
        ("worst(reach.time) <= 10 s", -2),
        ("10 s >= worst(reach.time)", -2),
        ("mean(reach.time) <= 10 s", -2),
        ("min(reach.time) <= 10 s", 6),
        ("probability(reach.time <= 10 s) >= 50 %", -0.5),
    ],
)
def test_a_requirement_holds_in_every_case_unless_it_asks_for_the_best(requirement, margin):
    body = RACE.replace("param pace in 1 m/s .. 4 m/s", "condition pace in 1 m/s .. 3 m/s")
    (entry,) = ranked(f"require r: {requirement}", body, repeats=2).entries
    assert (entry.runs, entry.requirements["r"].margin, entry.feasible) == (6, pytest.approx(margin), margin > 0)


def test_exploring_again_reuses_runs_and_a_threshold_needs_none(cli):
    write(RACE + "require time <= 4.5 s\nminimize cost", GO)
    assert "2 new runs." in cli("explore", "m.mission", "--strategy", "exhaustive", "--budget", 2).err
    assert "2 new runs, 2 reused" in cli("explore", "m.mission").err
    write(RACE + "require time <= 7 s\nminimize cost", GO + "  # a comment")
    again = cli("explore", "m.mission", "--json")
    assert "0 new runs, 4 reused" in again.err and again.json["ranking"][0]["parameters"] == {"pace": 2}
    assert cli("rank", "m.study", "--json").json == again.json
    assert [path.name for path in Path().glob("m.study*")] == ["m.study"]


def test_editing_one_algorithm_reruns_only_its_designs_and_loses_nothing(cli):
    cli("new", "yard")
    cli("explore", "yard", "--final-repeats", 0)
    code = Path("yard/algorithms.py")
    original = code.read_text()
    code.write_text(original.replace("min(self.open_sites", "max(self.open_sites"))
    result = cli("explore", "yard", "--final-repeats", 0, "--json")
    assert "26 new runs, 26 reused" in result.err and "26 stored runs kept" in result.err
    assert [entry["runs"] for entry in result.json["ranking"]] == [1] * 52
    assert len(cli("export", "yard.study", "--superseded", "--json").json) == 78
    code.write_text(original)
    assert "0 new runs" in cli("explore", "yard", "--final-repeats", 0).err


def test_narrowed_searches_add_up_in_one_study():
    body = RACE + "optional option extra"
    assert len(load(body, GO, set={"pace": "9 m/s"}, pick="extra").explore().rank().entries) == 1
    assert len(load(body, GO, set={"pace": "1 m/s"}).explore().rank().entries) == 2
    assert len(teamsmith.open_study("m.study").rank().entries) == 3
    assert len(load(body, GO, set={"pace": "1 m/s"}, pick="extra").explore().rank().entries) == 1
    assert len(teamsmith.open_study("m.study").rank().entries) == 3


def test_a_failed_run_is_recorded_and_the_others_finish(cli):
    write(RACE + "minimize time", GO + "; 1 / (self.parameters['pace'] - 4)")
    result = cli("explore", "m.mission", "--json")
    assert result.code == 0 and "1 design failed" in result.err and "ZeroDivisionError" in result.err
    assert [(entry["parameters"]["pace"], entry["failed_runs"]) for entry in result.json["ranking"]][2:] == [
        (1, 0),
        (4, 1),
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        ["broken.mission"],
        ["other.mission"],
        ["m.mission", "--budget", "0"],
        ["m.mission", "--repeats", "-1"],
        ["m.mission", "--seed", "-1"],
        ["m.mission", "--workers", "0"],
        ["m.mission", "--strategy", "aneal"],
        ["m.mission", "--cooling", "nan"],
        ["m.mission", "--simulator", "other"],
        ["m.mission", "--pick", "nobody"],
        ["m.mission", "--set", "pace=3"],
    ],
    ids=" ".join,
)
def test_bad_input_leaves_the_study_untouched(cli, arguments):
    write(RACE, GO, name="other")
    write(RACE + "nonsense", name="broken")
    load(RACE, GO).explore(workers=1)
    before = Path("m.study").read_bytes()
    result = cli("explore", *arguments, "--study", "m.study")
    assert result.code == 2 and "error" in result.err and Path("m.study").read_bytes() == before


def test_files_that_are_not_studies_of_this_format_are_refused_and_kept(cli):
    load(RACE, GO).explore("newer.study", workers=1)
    for name, statement in (
        ("newer.study", f"PRAGMA user_version = {FORMAT_VERSION + 1}"),
        ("db", "CREATE TABLE t (x)"),
    ):
        with closing(sqlite3.connect(name)) as connection:
            connection.execute(statement)
    for name, message in (("newer.study", "Upgrade"), ("db", "not a teamsmith study"), ("m.mission", "It is a model")):
        before = Path(name).read_bytes()
        for result in (cli("explore", "m.mission", "--study", name), cli("rank", name), cli("export", name)):
            assert result.code == 2 and message in result.err
        assert Path(name).read_bytes() == before
    assert cli("rank", "absent.study").code == 2 and not Path("absent.study").exists()


def test_csv_has_a_row_for_each_run_and_text_stays_text(cli):
    write(RACE + 'param note in {"=1+1", "Zoë"}\nmetric seed = -1', GO)
    cli("explore", "m.mission")
    rows = list(csv.DictReader(io.StringIO(cli("export", "m.study", "--format", "csv").out)))
    assert len(rows) == 8 and {row["note"] for row in rows} == {"'=1+1", "Zoë"}
    assert (rows[0]["seed"], rows[0]["metrics.seed"], rows[0]["units"]) == ("0", "-1.0", "pace: m/s; time: min; far: m")
    cli("export", "m.study", "-o", "out.csv")
    assert list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())) == rows
    assert cli("export", "m.study", "-o", "m.study").code == 2


def test_a_ranking_says_what_makes_it_differ_from_the_plain_model(cli):
    write("param p in 1..2   condition c in {1, 2}   minimize p", "")
    cli("explore", "m.mission", "--repeats", 3)
    narrowed = cli("explore", "m.mission", "--set", "p=7", "--json")
    assert [entry["parameters"] for entry in narrowed.json["ranking"]] == [{"p": 7}]
    assert [entry["seeds"] for entry in cli("rank", "m.study", "--json").json["ranking"]] == [3, 3, 1]
    cli("explore", "m.mission", "--set", "c=2")
    assert "Explored with --set c=2" in cli("rank", "m.study").out


def test_rank_says_that_a_loosened_cap_needs_another_search(cli):
    write("param p in 1..5   require cap: p <= 2   maximize p", "")
    cli("explore", "m.mission")
    write("param p in 1..5   require cap: p <= 5   maximize p", "")
    assert "ruled out 3 designs unsimulated" in cli("rank", "m.study").err


def test_in_a_narrow_terminal_long_teams_stand_below_the_figures(cli, monkeypatch):
    name = "an_option_with_a_long_name"
    best = load(RACE + f"minimize time   choose 1 {{ option {name} }}", GO).explore(workers=1).rank().best
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "50")
    figures, teams = cli("rank", "m.study").out.split("algorithm and team")
    assert figures.count(best.design.id) == 2 and best.design.id in teams and name in teams
