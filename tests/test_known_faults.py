"""Kinds of fault that users of similar tools have reported, in the language and on a first run."""

import codecs
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, errors, load, run, value, when, write

import teamsmith
from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.strategies import BUILT_IN, find_strategy
from teamsmith.extend import SearchOptions


def test_numbers_and_units_are_told_apart():
    assert value("1.5m") == 1.5
    assert value("1e3J") == 1000
    assert [design.parameters["n"] for design in load("param n in 1..3").designs()] == [1, 2, 3]


def test_a_fractional_count_and_an_overflowing_number_are_located():
    found = errors("choose 2.5 { option a option b option c }\nconst e = 1e999 J")
    assert [(each.line, each.column, each.message) for each in found] == [
        (2, 8, "'2.5' is not a count"),
        (3, 11, "this number is too large"),
    ]


def test_an_omitted_speed_is_inherited_or_an_error_and_zero_stays():
    robots = "robot a : Rover at (0, 0) m\nrobot b : Rover at (0, 5) m { drive { speed 0 m/s } }"
    code = "def on_start(self):\n    for robot in self.robots: robot.go_to((9, robot.home.y))"
    result = run(f"{robots}\nmetric moved_a = a.distance\nmetric moved_b = b.distance", code)
    assert result.metrics == {"moved_a": pytest.approx(9), "moved_b": 0}
    assert [each.message for each in errors("robot a at (0, 0) m { drive { cost 1 } }")] == ["this drive needs a speed"]


@pytest.mark.parametrize(
    "name", ["notifier", "android", "order", "class", "Zoë", "atlas", "inspector", "robot1", "tob"]
)
def test_names_that_start_like_keywords_survive(name):
    body = f"""
        choose 1 as crew {{ robot {name} : Rover at (0, 0) m }}
        world {{ sites places {{ {name}_dock at (3, 0) m }} }}
        goal {name}_goal = visit(places) by {name}
        metric far = {name}.distance
        require {name} and not {name}.distance > 9 m
        algorithm stub = "stub.py:Stub"
    """
    load(body).generate("python")
    result = load(body).run()
    assert result.design.selected == (name,)
    assert when(result, name, "task done") == [pytest.approx(3)]


def test_a_name_that_cannot_be_one_is_refused_with_its_place():
    assert [(each.line, each.column) for each in errors("robot not at (0, 0) m\nrobot a-1 at (2, 0) m")] == [
        (2, 7),
        (3, 7),
    ]


SAVED = """# Caf\u00e9 \u2013 5 \u20ac
mission m {
  duration 5 s
  choose 1..2 { robot Zo\u00eb at (0, 0) m   robot b at (\u22121, 0) m }
  SLOT
}
"""
WAYS_TO_SAVE = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.replace("\u2212", "-").encode("utf-16-be"),
    "windows-1252": lambda text: text.replace("\u2212", "-").encode("cp1252"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "decomposed accents": lambda text: text.replace("\u00eb", "e\u0308").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_files_read_the_same_however_they_were_saved(way):
    def outcome(save):
        path = Path("a folder/my model.mission")
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(save(SAVED.replace("SLOT", "")))
        ids = [design.id for design in teamsmith.load(path).designs()]
        path.write_bytes(save(SAVED.replace("SLOT", "metric x = Zo\u00eb.cost + nope")))
        with pytest.raises(teamsmith.ModelError) as raised:
            teamsmith.load(path)
        return ids, [(each.line, each.column) for each in raised.value.diagnostics]

    ids, places = outcome(WAYS_TO_SAVE[way])
    assert (ids, places) == outcome(str.encode)
    assert len(ids) == 3 and places == [(5, 25)]


@pytest.mark.parametrize(
    "line",
    [
        "robot a at (0, 0) m { drive { speed 1,5 m/s } }",
        "robot a at (1,5, 2) m",
        "robot a at (1,5, 2,5) m",
        "const c = 1,5 m",
        "param p in {0,1, 0,2}",
        "param p in 1..3 step 0,5",
    ],
)
def test_a_decimal_comma_is_a_located_error(line):
    (found,) = errors(line)
    assert (found.line, found.message) == (2, "a comma is not a decimal point here")


def command(*arguments, **environment):
    call = [sys.executable, "-m", "teamsmith", *arguments]
    return subprocess.run(call, env={**os.environ, **environment}, capture_output=True, check=True).stdout


@pytest.mark.slow
def test_output_does_not_depend_on_the_locale():
    for locale in ("C", "de_DE.UTF-8"):
        command("generate", "healthcare", "--target", "python", "-o", locale, LC_ALL=locale)
    assert Path("C/algorithms.py").read_bytes() == Path("de_DE.UTF-8/algorithms.py").read_bytes()
    # The German locale may not be installed, so also make sure that nothing could ask for it.
    assert not [path for path in (ROOT / "src").rglob("*.py") if "import locale" in path.read_text(encoding="utf-8")]


def test_ranges_include_both_ends():
    assert [design.parameters["p"] for design in load("param p in 2..4").designs()] == [2, 3, 4]
    assert [design.parameters["p"] for design in load("param p in 0.1..0.3 step 0.1").designs()] == [0.1, 0.2, 0.3]
    (found,) = errors("choose 4..5 { option a option b option c }")
    assert (found.line, found.column, found.message) == (2, 8, "cannot choose 4..5 of 3 members")


@pytest.mark.parametrize("step", [0.01, 0.1, 2])
@pytest.mark.parametrize("moving", [False, True])
@pytest.mark.parametrize(
    "battery", ["capacity 71 kJ", "capacity 19.722222 Wh", "capacity 1776.7768 mAh voltage 11.1 V"]
)
def test_a_battery_empties_on_time_in_any_unit(battery, moving, step):
    body = f"time_step {step} s\nrobot a : Rover at (0, 0) m {{ battery {{ {battery} }} power {{ idle 11 W }} }}"
    code = "def on_start(self): self.robots[0].go_to((1e5, 0))" if moving else ""
    assert when(run(body, code, "2 h"), "a", "empty") == [pytest.approx(71000 / 11, abs=step)]


@pytest.mark.parametrize("step", [0.1, 5])
def test_a_wall_of_no_width_is_never_crossed(step):
    robot = f"time_step {step} s\nrobot a at (0, 0) m {{ drive {{ speed 10 m/s }} }}\nmetric far = a.distance"
    code = "def on_start(self): self.robots[0].go_to((10, 0))"
    around = run(f"{robot}\nworld {{ wall from (5, -20) m to (5, 20) m }}", code)
    assert 2 * (5**2 + 20**2) ** 0.5 < around.metrics["far"] < 43
    shut_in = run(f"{robot}\nworld {{ wall from (5, -5) m to (5, 5) m to (-5, 0) m to (5, -5) m }}", code)
    assert shut_in.metrics["far"] == 0 and when(shut_in, "a", "blocked")


@pytest.mark.slow
@pytest.mark.parametrize("budget", [60, 100])
@pytest.mark.parametrize("strategy", ["auto", *sorted(BUILT_IN.keys() - {"cheapest"})])  # that takes one objective
def test_no_strategy_repeats_a_design(cli, strategy, budget):
    result = cli("explore", "healthcare", "--pick", "standard", "--strategy", strategy, "--budget", budget, "--json")
    assert "60 new runs." in result.err and "exhausted" in result.err
    runs = cli("export", "healthcare.study", "--json").json
    assert len(result.json["ranking"]) == 60 and len({(run["design"], run["seed"]) for run in runs}) == len(runs)
    assert "60 new runs." in result.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("formula", "what"),
    [
        ("0 / count(b)", "NaN"),
        ("b.distance", "missing, as it reads something that this design lacks"),
        ("count(a) * 1e99 * 1e99 * 1e99 * 1e99", "infinite"),
    ],
)
def test_an_undefined_metric_fails_its_run_and_ranks_last(formula, what):
    body = f"""
        choose 1 {{ robot a at (0, 0) m   robot b : Rover at (0, 0) m }}
        metric score = {formula}
        require score >= 0 * score
        maximize score
    """
    first, last = load(body, "").explore(workers=1).rank().entries
    assert first.design.selected == ("b",) and first.feasible
    assert not last.feasible and last.error == f"in design {last.design.id}, metric score is {what}"


@pytest.mark.parametrize("temperature", [0, 1e-300, 1, 1e100])
@pytest.mark.parametrize("cooling", [0, 0.5, 1])
@pytest.mark.parametrize("scores", [[0], [0] * 30, [1e308, -1e308] * 15])
def test_annealing_survives_degenerate_cases(scores, cooling, temperature):
    space = load(f"param p in 1..{len(scores)}")._space
    search = find_strategy("anneal")(Candidates(space, None), SearchOptions(temperature=temperature, cooling=cooling))
    asked = []
    while batch := search.ask(5):
        asked += batch
        search.tell(batch[0], (scores[len(asked) - 1],))
    assert sorted(design.parameters["p"] for design in asked) == list(range(1, len(scores) + 1))


CARELESS = """
    import numpy
    seen = []
    def on_start(self):
        self.seen.append(1)
        self.robots[0].go_to((random.random() + self.numpy.random.rand() + self.rng.random() + len(self.seen), 0))
"""
WANDERER = "param p in 1..11\nrobot a : Rover at (0, 0) m\nmetric far = a.distance\nminimize far"


@pytest.mark.slow
def test_a_run_is_the_same_alone_and_after_others_and_leaves_global_randomness_alone():
    mission = load(WANDERER, CARELESS)
    last = list(mission.designs())[-1]
    before = random.getstate(), np.random.get_state()[1].tolist()
    alone = mission.run(last)
    assert list(mission.explore(strategy="exhaustive", workers=1, final_repeats=0).runs())[-1] == alone
    mission.explore("other.study", strategy="anneal", workers=1)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    assert mission.run(last, seed=1).metrics != alone.metrics


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["random", "anneal"])
def test_hash_seeds_and_workers_change_nothing(strategy):
    outputs = []
    for workers in "12":
        options = ("--strategy", strategy, "--budget", "12", "--repeats", "2", "--workers", workers, "--json")
        ranking = command("explore", "healthcare", "--study", workers, *options, PYTHONHASHSEED=workers)
        outputs.append((ranking, command("export", workers)))
    assert outputs[0] == outputs[1]
    assert len({run["design"] for run in json.loads(outputs[0][1])}) == 12


@pytest.mark.slow
def test_nothing_feasible_shows_the_nearest_miss(cli):
    body = """
        param pace in {1 m/s, 2 m/s}
        robot a at (0, 0) m { drive { speed pace } }
        world { dock at (10, 0) m }
        goal reach = visit(dock)
        require deadline: reach.time <= 3 s
    """
    write(body, "def on_start(self): self.robots[0].visit(self.sites[0])")
    for result in (cli("explore", "m.mission"), cli("rank", "m.study")):
        assert result.code == 3
        assert "Nearest miss: only: pace=2m/s" in result.out
        assert "It misses deadline (reach.time <= 3 s) by 2 s." in result.out
    miss = cli("rank", "m.study", "--json").json["nearest_miss"]
    assert [(name, each["met"], each["margin"], each["unit"]) for name, each in miss["requirements"].items()] == [
        ("deadline", False, pytest.approx(-2), "s")
    ]
