"""Against real Gazebo."""

import os
import re
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from support import descendants, eventually, load, needs_simulator, write

import teamsmith
from teamsmith.programs.program import Program
from teamsmith.programs.supervisor import is_alive
from teamsmith.simulators.gazebo.installation import find_gazebo

pytestmark = [pytest.mark.slow, needs_simulator("gazebo")]

ROVER = "robot a : Rover at (0, 0) m\nmetric driven = a.distance"
# Signals the process that holds Gazebo, in mid-run.
SABOTAGE = """
def on_start(self):
    self.robots[0].go_to((9, 0))
    self.set_timer("now", 1)
def on_timer(self, event):
    import psutil
    psutil.Process().children(recursive=True)[-1].send_signal({})
"""
# With Gazebo's own commands, as the generated README has them.
STANDALONE = """
./launch.sh -s >&2 &
gz() { ./launch.sh --join gz "$@"; }
until gz topic -l | grep -q /model/a/odometry; do sleep 0.2; done
gz topic -t /model/a/sensor/eye -e -n 1 --json-output
until gz topic -t /model/a/odometry -e -n 1 --json-output | grep '"linear":{"x":0.[3-9]'; do
  gz topic -t /model/a/cmd_vel -m gz.msgs.Twist -p 'linear: {x: 0.5}'
done
until gz topic -t /model/kite/odometry -e -n 1 --json-output | grep '"position":{[^}]*"z":\\([3-9]\\|[1-9][0-9]\\)'; do
  gz topic -t /model/kite/cmd_vel -m gz.msgs.Twist -p 'linear: {z: 0.4}'
done
wait
"""


def test_the_generated_world_starts_without_teamsmith():
    body = """
        world { wall from (-2, -2) m to (9, -2) m { thickness 0.2 m }
                objects things { can at (1, 1) m   cup at (5, 1) m } }
        robot a : Rover at (0, 0) m { sensor eye { range 2 m } }   robot Zoë at (3, 5) m
        robot kite at (7, 7) m { altitude 2.5 m   drive { speed 1 m/s   climb 1 m/s } }
    """
    load(body).generate("gazebo", "out")
    prefix = find_gazebo().prefix
    environment = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "CONDA_PREFIX": str(prefix)}
    with closing(Program("gz", 90)) as program:
        environment["HOME"] = str(program.folder)
        program.start(["sh", "-c", STANDALONE], environment=environment, working_folder=Path("out"), isolated=True)
        seen, odometry, flight = (program.receive() for _ in range(3))
        assert "[error]" not in program.log.read_text().lower()
    assert {model["name"] for model in seen["model"]} & {"can", "cup"} == {"can"}
    assert odometry["twist"]["linear"]["x"] == pytest.approx(0.5, abs=0.01)
    assert flight["twist"]["linear"]["z"] == pytest.approx(0.4, abs=0.01) and flight["pose"]["position"]["x"] == 7


def test_gazebos_own_checker_accepts_the_world():
    body = """
        world { wall from (-2, -2) m to (9, -2) m { thickness 0.2 m }   objects things { can at (1, 1) m }
                sites spots { floor at (4, 4) m } }
        robot a : Rover at (0, 0) m { sensor body { range 2 m } }
        robot kite at (7, 7) m { altitude 2.5 m   drive { speed 1 m/s   climb 1 m/s } }
    """
    load(body).generate("gazebo", "out")
    prefix = find_gazebo().prefix
    environment = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "CONDA_PREFIX": str(prefix), "HOME": str(Path.cwd())}
    checked = subprocess.run(["gz", "sdf", "--check", "out/world.sdf"], env=environment, capture_output=True, text=True)
    assert (checked.stdout + checked.stderr).strip() == "Valid."


def test_the_best_hospital_team_is_confirmed(cli):
    cli("explore", "healthcare", "--pick", "tb3_0.high,tb3_1.high,tb3_2.high", "--final-repeats", "0")
    result = cli("confirm", "healthcare.study", "--simulator", "gazebo", "--top", "1", "--json")
    first, second = (result.json["designs"][0][side] for side in ("first", "second"))
    assert result.code == 0 and second["feasible"]
    assert second["metrics"] == pytest.approx(first["metrics"], rel=0.05) and second["metrics"] != first["metrics"]


def test_runs_at_the_same_time_are_apart_and_repeat_exactly():
    code = "def on_start(self): self.robots[0].go_to((2, 1))"
    mission = load(f"{ROVER}\nparam spare in {{1, 2}}\nmaximize driven", code, "5 s")
    one, other = mission.explore(simulator="gazebo", workers=2, final_repeats=0, options={"keep": "kept"}).runs()
    assert one.metrics == other.metrics and one.metrics["driven"] == pytest.approx(5**0.5, abs=0.1)
    assert len(list(Path("kept").glob("*/world.sdf"))) == 2 and Path("m-gazebo.study").exists()


def test_a_run_loads_none_of_gazebos_default_systems():
    code = """
    def on_start(self):
        import psutil
        files = {each.path for each in psutil.Process().children(recursive=True)[-1].memory_maps()}
        open("loaded", "w").write(" ".join(files))
    """
    assert load(ROVER, code, "1 s").run(simulator="gazebo").status == "ok"
    systems = set(re.findall(r"libgz-sim\d*-([\w-]+)-system", Path("loaded").read_text()))
    assert systems == {"physics", "python-system-loader"}


def test_the_wheels_need_grip():
    load(ROVER).generate("templates", "mine")
    world = Path("mine/gazebo/world.sdf.j2")
    world.write_text(world.read_text().replace("friction(1)", "friction(0.01)"))
    mission = load(ROVER, "def on_start(self): self.robots[0].go_to((9, 0))", "3 s")
    on_ice = mission.run(simulator="gazebo", options={"templates": "mine"})
    assert on_ice.metrics["driven"] == pytest.approx(0.5 * 0.01 * 9.8 * 3**2, rel=0.3)
    world.write_text(world.read_text().replace("<parent>body", "<parent>nobody"))
    assert "Gazebo cannot load its world" in mission.run(simulator="gazebo", options={"templates": "mine"}).error


@pytest.mark.parametrize(
    ("number", "message"), [(signal.SIGKILL, "Gazebo was killed by signal 9"), (signal.SIGSTOP, "not answered for 3 s")]
)
def test_a_crashed_or_hung_gazebo_fails_the_run(number, message):
    before = descendants()
    result = load(ROVER, SABOTAGE.format(int(number))).run(simulator="gazebo", options={"patience": 3})
    assert (result.status, result.metrics) == ("failed", {}) and message in result.error
    assert descendants() <= before


def test_an_interrupted_search_leaves_nothing():
    write(ROVER, "def on_start(self): open('begun', 'w')", "100 h")
    command = [sys.executable, "-m", "teamsmith", "explore", "m.mission", "--simulator", "gazebo"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as search:
        try:
            eventually(Path("begun").exists, 120)
            started = psutil.Process(search.pid).children(recursive=True)
        finally:
            search.send_signal(signal.SIGINT)
    assert search.returncode == 130 and len(started) == 4 and not any(map(is_alive, started))


@pytest.mark.parametrize("element", ['variable lamp { topic "/lamp" }', "robot mite at (1, 1) m { radius 1 cm }"])
def test_what_gazebo_cannot_do_is_refused_by_name(element):
    with pytest.raises(teamsmith.InputError, match=f"Gazebo cannot honour {' '.join(element.split()[:2])}: "):
        load(f"{ROVER}\n{element}", "").run(simulator="gazebo")


@pytest.mark.parametrize(
    ("time_step", "drive"),
    [
        ("1 s", "speed 3 m/s"),
        (
            "0.25 s",
            "speed 3 m/s   turn_speed 15 %   steering_lag 3 s   deceleration 0.5 m/s^2   slip 15 m   clearance 6 m",
        ),
    ],
)
def test_coarse_steps_and_clumsy_drives_take_as_long_as_on_the_embedded_simulator(time_step, drive):
    body = f"""
        time_step {time_step}
        world {{ obstacle rock = circle((50, 1) m, 8 m)   sites ends {{ far at (100, 0) m }} }}
        robot a at (0, 0) m {{ radius 1 m   drive {{ {drive} }} }}
        goal trip = visit(ends)
        metric time = trip.time
    """
    mission = load(body, "def on_start(self): self.robots[0].visit(self.sites[0])")
    assert mission.run(simulator="gazebo").metrics == pytest.approx(mission.run().metrics, rel=0.08)


def test_a_fast_robot_far_from_the_origin_neither_skids_nor_falls_off_the_floor():
    body = "robot a at (5000, 0) m { radius 0.15 m   mass 1 kg   drive { speed 10 m/s } }\nmetric driven = a.distance"
    code = "def on_start(self): self.robots[0].follow([(5100, 0), (5100, 50)])"
    assert load(body, code, "25 s").run(simulator="gazebo").metrics["driven"] == pytest.approx(150, abs=1)
