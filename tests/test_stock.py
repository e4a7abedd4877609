"""Stock algorithms work wherever a user's own do."""

import ast
import inspect
from pathlib import Path

import pytest
from support import errors, load

from teamsmith.algorithm import Algorithm
from teamsmith.dsl.editor.completing import complete
from teamsmith.dsl.editor.describing import describe_token
from teamsmith.dsl.editor.project import Project
from teamsmith.dsl.syntax.source import Source, read_source
from teamsmith.stock import STOCK

MODEL = """robot a : Rover at (0, 0) m { power { idle 2 W } }   param p in {1, 2}
algorithm idle = "stock:Idle"   metric driven = a.distance   metric used = a.energy_used"""


@pytest.mark.parametrize("middleware", [None, pytest.param("stdio", marks=pytest.mark.slow)])
def test_idle_leaves_robots_where_they_are(middleware):
    mission = load(MODEL)
    assert not mission.warnings
    assert mission.run(middleware=middleware).metrics == pytest.approx({"driven": 0, "used": 120})


@pytest.mark.slow
def test_its_runs_are_reused_and_need_no_file(cli):
    load(MODEL)
    assert "2 new runs" in cli("explore", "m.mission", "--workers", 2).err
    assert "0 new runs, 2 reused" in cli("explore", "m.mission").err
    assert not cli("rank", "m.study", "--json").json["stale"]


def test_it_gets_no_stub():
    assert not load(MODEL).generate("python").files


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ('"stock:Idel"', 'Did you mean "stock:Idle"?'),
        ('"Stock: idle"', 'Did you mean "stock:Idle"?'),
        ('"stock:Zzz"', "Choose from: stock:Idle"),
        ('"stock:Idle" { pace 2 }', "no setting 'pace'"),
        ('"stock:Idle" by team', "commands the whole team"),
    ],
)
def test_a_mistake_is_located(written, words):
    (found,) = errors(f"robot a at (0, 0) m\nalgorithm x = {written}")
    assert found.line == 3 and words in found.message + found.suggestion


def test_one_class_is_all_that_another_needs(monkeypatch):
    class Dash(Algorithm):
        reach: float = 1.0

        def on_start(self):
            self.robots[0].go_to((self.reach, 0))

    monkeypatch.setitem(STOCK, "stock:Dash", Dash)
    model = MODEL.replace('"stock:Idle"', '"stock:Dash" { reach 7 m }')
    assert load(model).run().metrics["driven"] == pytest.approx(7)
    assert errors(model.replace("reach", "raech"))[0].suggestion == "Did you mean 'reach'?"


def test_the_editor_offers_and_describes_them():
    text = 'mission m { algorithm a = "stock:Idle" }'
    project, offset = Project(Source("m.mission", text), read_source), text.index("Idle")
    assert [item.label for item in complete(project, offset)[1]] == list(STOCK)
    assert "no orders" in describe_token(project, project.outline.token_at(offset), offset)


@pytest.mark.parametrize("code", STOCK)
def test_it_imports_only_public_names(code):
    tree = ast.parse(Path(inspect.getfile(STOCK[code])).read_bytes())
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    own = {name for name in modules if name.startswith("teamsmith") and not name.startswith("teamsmith.stock")}
    assert own <= {"teamsmith.algorithm", "teamsmith.algorithm.toolbox", "teamsmith.extend"}


def test_a_goal_may_need_a_radio():
    body = """world { post at (5, 0) m }   algorithm tour = "stock:Tour"
        robot mute : Rover at (4, 0) m   robot loud : Rover at (0, 0) m { radio link { range 9 m } }
        goal call = visit(post) { needs link }   metric done = call.met   metric idle = mute.distance"""
    assert load(body).run().metrics == {"done": 1, "idle": 0}
