"""What a run takes of the machine. No test here depends on how fast the machine is."""

import csv
import io

import pytest
from support import ROOT, errors, load, write

import teamsmith

pytestmark = pytest.mark.slow

BODY = "robot a : Rover at (0, 0) m   metric way = a.distance\n"


def test_usage_is_measured_only_when_asked_and_changes_no_metric(cli):
    model = write(BODY, "")
    plain, measured = cli("run", model, "--json").json, cli("run", model, "--json", "--usage").json
    usage, units = measured.pop("usage"), measured.pop("units")
    assert units == plain.pop("units") | {"wall_time": "s", "cpu_time": "s", "memory": "B"}
    assert measured == plain and usage["real_time_factor"] == pytest.approx(60 / usage["wall_time"])
    assert usage["cpu_time"] > 0 and usage["memory"] > 1e7
    assert "Real-time factor" in cli("run", model, "--usage").out


def test_runs_that_are_timed_do_not_share_the_machine(cli, monkeypatch):
    monkeypatch.setattr("teamsmith.api.simulating.available_cores", lambda: 4)
    code = "def on_start(self):\n    import os, time; time.sleep(0.2); print('process', os.getpid(), flush=True)"
    model = write(BODY + "param n in 1..8   require machine.wall_time < 1 h", code, "2 s")
    printed = cli("explore", model, "--final-repeats", 0).err.splitlines()
    assert len(set([each for each in printed if each.startswith("process")][:8])) == 1


def test_a_study_finds_the_most_that_keeps_up(cli):
    code = "load = 0\ndef on_start(self):\n    import time; time.sleep(3 * (self.load > 2))"
    rules = 'param n in 1..3   algorithm x = "logic.py:Only" { load n }   maximize n\n'
    model = write(BODY + rules + "require min(machine.real_time_factor) >= 0.75", code, "2 s")
    best = cli("explore", model, "--final-repeats", 0, "--json").json["ranking"][0]
    assert best["parameters"] == {"n": 2} and best["feasible"]
    run = cli("export", "m.study", "--format", "json").json or teamsmith.open_study("m.study").runs()
    assert all(set(each.metrics) == {"way"} and not each.readings and each.usage for each in run)
    assert "real_time_factor" in next(csv.reader(io.StringIO(cli("export", "m.study", "--format", "csv").out)))


def test_usage_is_no_metric_and_has_units():
    assert "differs from one try to the next" in errors(BODY + "metric t = machine.cpu_time")[0].message
    assert "cpu_time" in errors(BODY + "minimize machine.cpu")[0].suggestion
    assert "cannot compare" in errors(BODY + "require machine.memory < 5 s")[0].message
    assert load("robot machine : Rover at (0, 0) m   metric way = machine.distance", "").run().metrics == {"way": 0}


def test_the_bundled_question_runs():
    mission = teamsmith.load(ROOT / "missions" / "formation" / "capacity.mission")
    assert "keeps_up" in mission.judge([run := mission.run()]).requirements and run.usage["real_time_factor"] > 0
