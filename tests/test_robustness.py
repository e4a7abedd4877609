"""A study loses nothing, whatever happens to its processes or its disk."""

import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import load, write

import teamsmith
from teamsmith.explorer.store import write_store

pytestmark = pytest.mark.slow

BODY = "robot a : Rover at (0, 0) m   metric far = a.distance   minimize far   param p in 1..200   param q in 1..200"
CODE = "def on_start(self): self.robots[0].go_to((abs(self.parameters['p'] - 70) / 9 + self.rng.random(), 1))"
EXPLORE = [sys.executable, "-m", "teamsmith", "explore", "m.mission"]


def exported(path):
    return [run.to_json() for run in teamsmith.open_study(path).runs()]


@pytest.mark.parametrize(("strategy", "budget"), [("random", 400), ("guided", 30)])
def test_killed_again_and_again_it_ends_as_an_unbroken_study(strategy, budget):
    load(BODY, CODE).explore("unbroken.study", strategy=strategy, budget=budget, workers=1)
    command, luck = [*EXPLORE, "--strategy", strategy, "--budget", str(budget), "--workers", "2"], random.Random(0)
    for wanted in sorted(luck.sample(range(len(exported("unbroken.study")) * 3 // 4), 3)):
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and (not Path("m.study-wal").exists() or len(exported("m.study")) < wanted):
                time.sleep(0.01)
            process.kill()
        assert process.returncode in (0, -signal.SIGKILL)
    subprocess.run(command, check=True, capture_output=True)
    assert exported("m.study") == exported("unbroken.study")
    assert [path.name for path in Path().glob("m.study*")] == ["m.study"]


def test_annealing_stopped_at_step_20_of_50_goes_on_as_if_unbroken():
    mission = load(BODY, CODE)
    for path, budget in (("a.study", 20), ("a.study", 50), ("b.study", 50)):
        mission.explore(path, strategy="anneal", budget=budget, final_repeats=0)
    assert exported("a.study") == exported("b.study") and len(exported("a.study")) == 50


def test_a_full_disk_ends_with_a_message_and_the_study_resumes():
    load(BODY, CODE).explore("unbroken.study", strategy="random", budget=600)
    command = [*EXPLORE, "--strategy", "random", "--budget", "600"]
    full = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**18,) * 2),
    )
    assert full.returncode == 1 and "disk is full" in full.stderr and "Traceback" not in full.stderr
    assert 0 < len(exported("m.study")) < 600
    subprocess.run(command, check=True, capture_output=True)
    assert exported("m.study") == exported("unbroken.study")


@pytest.mark.parametrize("workers", [1, 2])
def test_a_crash_or_an_endless_loop_costs_one_run(cli, workers):
    code = """
        def on_start(self):
            if self.parameters["p"] == 3: os._exit(7)
            if self.parameters["p"] == 4: os.kill(os.getpid(), 9)
            while self.parameters["p"] == 20: pass
    """
    write("param p in 1..40   minimize p", code)
    command = ("explore", "m.mission", "--workers", workers, "--timeout", "2s")
    result = cli(*command)
    lost = {run["parameters"]["p"]: run for run in exported("m.study") if run["status"] != "ok"}
    assert result.code == 0 and "3 designs failed" in result.err and len(exported("m.study")) == 40
    assert {p: run["status"] for p, run in lost.items()} == {3: "failed", 4: "failed", 20: "timeout"}
    assert "exit code 7" in lost[3]["error"] and "signal 9" in lost[4]["error"] and "--timeout" in lost[20]["error"]
    assert "3 new runs, 37 reused" in cli(*command).err


def test_a_second_writer_is_refused_and_a_reader_is_not(cli):
    load("param p in 1..3", "").explore()
    with write_store(Path("m.study")):
        second = subprocess.run(EXPLORE, capture_output=True, text=True)
        assert second.returncode == 2 and "another command is writing" in second.stderr
        assert cli("rank", "m.study").code == 0
    assert cli("explore", "m.mission").code == 0


def test_editing_a_data_file_outdates_the_runs():
    code = "def on_start(self): self.robots[0].go_to((float(open(os.path.dirname(__file__) + '/far.txt').read()), 0))"
    Path("far.txt").write_text("1")
    mission = load('data "far.txt"   robot a : Rover at (0, 0) m   metric far = a.distance', code)
    for far in (3, 4):
        Path("far.txt").write_text(str(far))
        assert mission.explore().rank().best.metrics == {"far": pytest.approx(far)}


def test_a_long_ranking_is_read_from_the_study_on_demand():
    ranking = (
        load("param p in 1..50   param q in 1..50   minimize p * 100 + q", "").explore(strategy="exhaustive").rank()
    )
    assert [entry.rank for entry in ranking.entries] == list(range(1, 2501))
    assert ranking.entries[-1].design.parameters == {"p": 50, "q": 50} and len(ranking.entries[990:1010]) == 20


def test_a_design_that_has_met_only_some_conditions_is_not_ranked_until_it_has_met_all():
    mission = load("param n in 1..2   condition wind in 1..200   metric load = n * wind   minimize load", "")

    def interrupt(done, planned):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mission.explore(workers=1, progress=interrupt)
    study = teamsmith.open_study("m.study")
    assert 0 < len(list(study.runs())) < 200 and not study.rank().entries
    assert [entry.runs for entry in mission.explore(workers=1).rank().entries] == [200, 200]
