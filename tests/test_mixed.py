"""Real and virtual robots in one run: against a mock, and against ROS nodes behind a real rosbridge."""

import threading
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import yaml
from ros_mock import MockRobot
from ros_support import needs_ros, peer
from ros_system import OPTIONS, launched
from support import descendants, load

import teamsmith
from teamsmith.support.errors import ProgramError

pytestmark = pytest.mark.slow

pytest.importorskip("roslibpy")

PAIR = """
robot b at (0, 5) m { altitude 1 m   drive { speed 1 m/s   climb 1 m/s } }
robot a : Rover at (0, 0) m { real }
metric real_way = a.distance   metric virtual_way = b.distance
"""
GO = "def on_start(self): self.robots[1].go_to((50, 0)); self.robots[0].set_velocity((0.6, 0, 0.8))"
PEN = "world { region pen = rectangle((-1, -1) m, (2.05, 9) m) }\n"


def run_on(bridge, body=PAIR, code=GO, duration="5 s", **options):
    before = descendants()
    with bridge:
        options = {"address": bridge.address, "clock": "topic", **options}
        result = load(body, code, duration).run(simulator="ros", options=options)
    assert descendants() <= before and bridge.velocity == (0, 0)
    return result


def test_the_real_robot_is_commanded_and_the_virtual_one_is_published():
    result = run_on(bridge := MockRobot())
    assert result.metrics == pytest.approx({"real_way": 5, "virtual_way": 5}) and bridge.pose[0] == pytest.approx(5)
    assert "/b/odom" not in bridge.subscribed and not bridge.sent_on("/b/cmd_vel") and not bridge.sent_on("/a/odom")
    shown = [message["pose"]["pose"]["position"] for message in bridge.sent_on("/b/odom")]
    assert len(shown) == 50 and shown[-1] == pytest.approx({"x": 0.6 * 4.9, "y": 5, "z": 1 + 0.8 * 4.9})


def test_a_virtual_robot_meets_the_twin_of_a_real_one():
    body = PAIR + "robot c : Rover at (4, 0) m   metric pushed = c.distance"
    code = "def on_start(self): self.robots[1].go_to((2, 0)); self.robots[2].wait(3); self.set_timer('go', 3)\n"
    code += "def on_timer(self, event): self.robots[2].set_velocity((-1, 0))"
    assert run_on(MockRobot(), body, code, "8 s").metrics["pushed"] == pytest.approx(1.6, abs=0.03)


def test_it_is_paced_to_the_wall_clock_and_says_its_real_time_factor():
    with MockRobot(wall=True) as bridge:
        result = load(PAIR, GO, "2 s").run(simulator="ros", options={"address": bridge.address, "response": 2})
    assert result.status == "ok" and 0 < result.usage["real_time_factor"] <= 1 and "/clock" not in bridge.subscribed


@pytest.mark.parametrize(("robot", "said"), [("a", "at (2.10, 0.00, 0.00) m, 2.1 s"), ("b", "3.08) m, 2.6 s")])
def test_leaving_a_fence_stops_the_real_robots(robot, said):
    result = run_on(
        bridge := MockRobot(), PAIR + PEN + f"goal safe = stay_in(pen) by {robot} {{ ceiling 3.05 m   fence }}"
    )
    assert f"{robot} was outside the fence safe" in result.error and said in result.error and bridge.pose[0] < 2.8


@pytest.mark.parametrize(("hangs", "said"), [(False, "rosbridge has confirmed"), (True, "may not have reached")])
def test_a_fence_says_whether_the_stop_was_confirmed(hangs, said):
    class Hanging(MockRobot):
        def on_publish(self, topic, message):
            super().on_publish(topic, message)
            self.is_hung = hangs and self.pose[0] > 2.05

    error = run_on(Hanging(), PAIR + PEN + "goal safe = stay_in(pen) by a { fence }").error
    assert "a was outside the fence safe" in error and said in error


def test_a_stale_pose_stops_the_real_robots():
    def lose(bridge):
        bridge.is_lost, bridge.lead = True, 2

    assert "no fresh pose of a" in run_on(MockRobot(trouble=lose)).error


def test_the_ros2_package_has_stand_ins_only_for_real_robots_and_lets_flyers_fly():
    omissions = teamsmith.load("formation", set={"robots": 10}).generate("ros2", "out").omissions
    team = yaml.safe_load(Path("out/config/team.yaml").read_text())
    assert len(team) == 8 and any("khepera[5], khepera[6]: it is not marked real" in line for line in omissions)
    script, names = Path("out/scripts/stand_in.py").read_text(), {}
    exec("import math\n" + script[script.index("class Unicycle") : script.index("def main")], names)
    for robot, moved in (("drone_1", (0.1, 0.2, 0.3)), ("khepera_1", (0.1, 0, 0))):
        body = names["Unicycle"](team[f"/{robot}/**"]["ros__parameters"].get)
        body.move_until(0)
        body.obey(type("Twist", (), {"linear": _vector(1, 2, 3), "angular": _vector(0, 0, 0)}))
        body.move_until(0.1)
        assert (body.x - body.start[0], body.y - body.start[1], body.z - body.start[2]) == pytest.approx(moved)


def _vector(*values):
    return type("Vector", (), dict(zip("xyz", values, strict=True)))


@contextmanager
def dome_with_three_real():
    settings = {"robots": 10, "real_kheperas": 2, "real_drones": 1, "length": "20 s"}
    mission = teamsmith.load("formation", set=settings)
    mission.run()  # real robots would not wait for the compiler
    mission.generate("ros", "package")
    with launched("package", "formation_team", "bridge:=true"), peer("onlooker") as onlooker:
        assert onlooker.receive() == "ready"
        yield mission, onlooker


def all_seen(onlooker):
    seen = []
    with pytest.raises(ProgramError, match="not answered"):
        while True:
            seen.append(onlooker.receive(1))
    return ([each[1:] for each in seen if each[0] == kind] for kind in ("command", "virtual"))


@needs_ros(bridge=True)
def test_a_mixed_dome_forms():
    with dome_with_three_real() as (mission, onlooker):
        result = mission.run(simulator="ros", options={**OPTIONS, "patience": 30})
        commands, heights = all_seen(onlooker)
    assert result.status == "ok", result.error
    print(result.metrics, result.usage, mission.run().metrics)
    assert result.metrics["final_edge_error"] < 0.02 and commands[-1] == [0, 0]
    assert [*heights[0], *heights[-1]] == pytest.approx([1, 0.795], abs=0.03)


@needs_ros(bridge=True)
def test_the_others_are_stopped_when_a_real_robot_goes_silent():
    def silence_the_drone():
        while onlooker.receive()[:2] != ["command", pytest.approx(0.08, abs=0.01)]:
            pass
        nodes = [each for each in psutil.Process().children(recursive=True) if "stand_in" in " ".join(each.cmdline())]
        next(node for node in nodes if node.environ().get("ROS_NAMESPACE", "").strip("/") == "drone_1").kill()

    with dome_with_three_real() as (mission, onlooker):
        (saboteur := threading.Thread(target=silence_the_drone)).start()
        result = mission.run(simulator="ros", options={**OPTIONS, "patience": 30, "stale": 0.3})
        saboteur.join()
        commands, _ = all_seen(onlooker)
    print(result.error)
    assert "no fresh pose of drone[1]" in result.error and result.simulated_seconds < 10 and commands[-1] == [0, 0]
