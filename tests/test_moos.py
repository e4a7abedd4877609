"""Against traffic recorded from MOOS-IvP, and against MOOS-IvP itself where it is found."""

import json
import lzma
import math
import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import moos_replay
import pytest
from support import descendants, load, needs_simulator, printed, write

import teamsmith
from teamsmith.programs.program import Program
from teamsmith.testing.simulators import CRAFT

pytestmark = pytest.mark.slow

BOAT = f"{CRAFT}\nrobot a : Craft at (0, 0) m\nmetric driven = a.distance"
WARP = {"warp": 5}  # other tests compete for the cores


@pytest.fixture
def recorded():
    return json.loads(lzma.decompress(moos_replay.RECORDING.read_bytes()))


@pytest.fixture
def replay(tmp_path, monkeypatch):
    def run(traffic, mission=None, **options):
        moos_replay.install(tmp_path / "bin", traffic)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
        before, mission = descendants(), mission or moos_replay.short_mission("missions")
        # Under a lower warp, the recorded stamps lie in the future, so the replay is never late.
        result = mission.run(simulator="moos", options={"warp": 5, "keep": "kept", **options})
        assert descendants() <= before
        return result

    return run


def test_recorded_traffic_gives_the_recorded_run(recorded, replay):
    result, expected = replay(recorded["traffic"]).to_json(), recorded["run"]
    assert result["metrics"] == pytest.approx(expected["metrics"]) and result["metrics"]["completed_sweeps"] >= 2
    assert result["log"] == expected["log"] and result["noisy"]
    sent = [
        [entry for entry in each if entry[1] == "sent"]
        for each in (moos_replay.traffic_in("kept"), recorded["traffic"])
    ]
    assert sent[0] == sent[1]


def test_the_embedded_simulator_agrees_with_the_recording(recorded):
    own, real = moos_replay.short_mission("missions").run().to_json(), recorded["run"]
    first_sweeps = [next(e["time"] for e in run["log"] if e["event"] == "completed") for run in (own, real)]
    assert first_sweeps[0] == pytest.approx(first_sweeps[1], rel=0.15)


def test_a_simulator_that_falls_silent_fails_the_run(recorded, replay):
    result = replay(recorded["traffic"][: len(recorded["traffic"]) // 20], patience=8)
    assert (result.status, result.metrics) == ("failed", {}) and "has stopped reporting" in result.error


def test_an_app_that_dies_is_named(recorded, replay):
    for entry in recorded["traffic"][2000:]:
        if entry[0] == "henry" and entry[3] == "DB_CLIENTS":
            entry[4] = entry[4].replace("pHelmIvP,", "")
    assert "MOOS-IvP has lost pHelmIvP on henry" in replay(recorded["traffic"]).error


def test_what_the_helm_cannot_do_is_refused_by_name(replay):
    world = """world {
        wall quay from (5, -9) m to (5, 9) m   obstacle reef = polygon((9, 0) m, (19, 5) m, (12, 0) m, (19, -5) m)
    }"""
    with pytest.raises(teamsmith.InputError, match=r"cannot honour wall quay: .* obstacle reef"):
        replay([], load(f"{BOAT}\n{world}", ""))


def test_a_fast_boat_lifts_the_cap_on_the_speed_that_is_reported():
    load("robot a at (0, 0) m { drive { speed 12 m/s } }").generate("moos", "out")
    assert re.search(r"uSimMarineV22\n{[^}]* max_speed += 12.0\n", Path("out/a.moos").read_text())


@pytest.mark.unpackaged
@needs_simulator("moos")
class TestRealMoos:
    def test_the_generated_files_start_without_teamsmith(self):
        load(BOAT).generate("moos", "out")
        poke = re.search(r"^\./launch.sh --join uPokeDB.*", Path("out/README.md").read_text(), re.MULTILINE)[0]
        script = f"""
            ./launch.sh >&2 &
            until grep -qs 'IVPHELM_STATE .* DRIVE' log_a*/*.alog; do sleep 0.5; done
            {poke} >&2
            until grep -qs 'NODE_REPORT .*NAME=a,X=[^,]*,Y=[2-9]' log_shoreside*/*.alog; do sleep 0.5; done
            echo true; wait
        """
        with closing(Program("the launch", 60)) as program:
            program.start(["sh", "-c", script], working_folder=Path("out"), isolated=True)
            assert program.receive() is True

    def test_variables_go_both_ways(self, capfd):
        variables = """
            variable helm { topic "IVPHELM_STATE"   per_robot   to_algorithm }
            variable manual { topic "MOOS_MANUAL_OVERRIDE"   per_robot }
        """
        code = """
            def on_start(self): self.set_timer("park", 4)
            def on_timer(self, event): self.set_variable("manual", True, self.robots[0])
            def on_variable(self, event): print(event.robot.name, event.value)
        """
        assert load(BOAT + variables, code, "10 s").run(simulator="moos", options=WARP).status == "ok"
        assert list(dict.fromkeys(printed(capfd))) == ["a DRIVE", "a PARK"]

    def test_an_obstacle_of_many_corners_is_avoided(self):
        angles = (math.tau * corner / 80 for corner in range(80))
        corners = ", ".join(f"({25 + 5 * math.cos(each):.6f}, {2 + 5 * math.sin(each):.6f}) m" for each in angles)
        body = f"""{BOAT}   world {{ obstacle rock = polygon({corners}) }}
            goal clear = avoid_obstacles(team)   metric safe = clear.met   metric away = a.distance_from_home"""
        code = "def on_start(self): self.robots[0].go_to((50, 0))"
        result = load(body, code, "90 s").run(simulator="moos", options=WARP)
        assert result.metrics["safe"] and result.metrics["away"] == pytest.approx(50, abs=4)

    def test_runs_at_the_same_time_are_apart(self):
        code = "def on_start(self): self.robots[0].go_to((self.parameters['far'], 0))"
        model = write(f"{BOAT}\nparam far in {{10, 25}}\nmetric away = a.distance_from_home", code, "40 s")
        command = [sys.executable, "-m", "teamsmith", "run", model, "--simulator=moos", "--option=warp=5", "--json"]
        runs = [subprocess.Popen([*command, f"--set=far={far}"], stdout=subprocess.PIPE) for far in (10, 25)]
        away = [json.loads(run.communicate(timeout=120)[0])["metrics"]["away"] for run in runs]
        assert away == pytest.approx([10, 25], abs=4)

    def test_a_bad_behaviour_file_fails_the_run(self):
        load(BOAT).generate("templates", "mine")
        Path("mine/moos/vehicle.bhv.j2").write_text("Behavior = BHV_Waypoint\n{\n  name = x\n  sped = 1\n}\n")
        result = load(BOAT, "").run(simulator="moos", options={"templates": "mine", **WARP})
        assert "MOOS-IvP cannot use a.bhv" in result.error and "Configuration Line" in result.error

    @pytest.mark.parametrize("app", ["uSimMarineV22", "pHelmIvP", "MOOSDB"])
    def test_a_killed_app_fails_the_run(self, app):
        code = f"""
            def on_start(self): self.set_timer("now", 2)
            def on_timer(self, event):
                import psutil
                [each for each in psutil.Process().children(recursive=True) if each.name() == "{app}"][-1].kill()
        """
        before, result = descendants(), load(BOAT, code).run(simulator="moos", options=WARP)
        assert result.status == "failed" and app in result.error.splitlines()[0] and descendants() <= before

    def test_an_algorithm_that_falls_behind_fails_the_run(self):
        code = """
            def on_start(self): self.set_timer("now", 1)
            def on_timer(self, event): __import__("time").sleep(1.5)
        """
        assert "ahead of the algorithm" in load(BOAT, code).run(simulator="moos").error
