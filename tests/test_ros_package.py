"""The targets `ros` and `ros2`."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree
from xmlrpc.client import ServerProxy

import numpy as np
import pytest
import yaml
from PIL import Image
from ros_support import needs_ros, peer
from ros_system import MASTER_PORT, launched
from support import eventually, load

pytestmark = pytest.mark.slow

TEAM = """
world {
  wall from (-1, -1) m to (6, -1) m
  obstacle rock = rectangle((4, 4) m, (5, 6) m)
}
robot Zoë : Rover at (1, 2) m facing 90 deg { sensor eye { range 2 m } }
robot clock at (3, 0) m { drive { speed 2 m/s   acceleration 1 m/s^2 } }
variable note { topic "/note"   type "std_msgs/String"   per_robot }
variable odd { topic "../$(env HOME)<b>"   type "std_msgs/String" }
"""
OTHER_TYPES = """
variable pose { tag position   per_robot   type "geometry_msgs/PoseWithCovarianceStamped" }
variable go { tag set_velocity   per_robot   type "geometry_msgs/TwistStamped" }
"""
BUILDING = """
world {
  level ground = rectangle((-1, -1) m, (9, 9) m)
  lane from (0, 0) m to (5, 0) m
  door gate from (2, -1) m to (2, 1) m
  keep_out pit = rectangle((6, 6) m, (7, 7) m)
  wind 2 m/s from 90 deg
}
robot a : Rover at (0, 0) m
"""
OWN_CLOCK = 'variable now { tag time   topic "/sim/clock" }'
TARGETS = pytest.mark.parametrize("target", ["ros", "ros2"])


def generated(target, body=TEAM, folder="package"):
    output = load(body, "").generate(target, folder)
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in output.files}, output.omissions


@TARGETS
@pytest.mark.parametrize("body", [TEAM, TEAM + OTHER_TYPES, "robot a at (0, 0) m"], ids=["team", "types", "bare"])
def test_files_are_well_formed_and_the_same_each_time(target, body):
    files, _ = generated(target, body)
    assert files == generated(target, body, "again")[0]
    for name, text in files.items():
        if name.endswith((".xml", ".launch")):
            assert ElementTree.fromstring(text).tag in ("launch", "package")
        elif name.endswith(".yaml"):
            assert isinstance(yaml.safe_load(text), dict)
        assert name == "README.md" or "$(env" not in text
    assert ("maps/world.pgm" in files) == ("maps" in files["CMakeLists.txt"]) == ("wall" in body)
    for check in (("check", "--select", "E,F,I,B"), ("format", "--check")):
        subprocess.run([sys.executable, "-m", "ruff", *check, "--line-length", "120", "package/scripts"], check=True)


@TARGETS
def test_the_bridge_is_off_local_and_limited(target):
    files, _ = generated(target)
    launch = ElementTree.fromstring(files["launch/team.launch" + (".xml" if target == "ros2" else "")])
    defaults = {argument.get("name"): argument.get("default") for argument in launch.findall("arg")}
    assert (defaults["bridge"], defaults["address"]) == ("false", "127.0.0.1")
    settings = yaml.safe_load(files["config/bridge.yaml"])
    settings = settings["/rosbridge_websocket"]["ros__parameters"] if target == "ros2" else settings
    own = {f"/{robot}/{topic}" for robot in ("zoe", "clock_2") for topic in ("odom", "cmd_vel", "note")}
    parts = ("speed_limit",) if target == "ros2" else ("move_base/goal", "move_base/cancel", "move_base/status")
    own |= {f"/{robot}/{topic}" for robot in ("zoe", "clock_2") for topic in ("goal_guard", *parts)}
    assert set(settings["topics_glob"][1:-1].split(", ")) == own | {"/clock", "/teamsmith/beat", "/teamsmith/reset"}


@TARGETS
def test_what_cannot_be_expressed_is_named(target):
    files, omissions = generated(target)
    for start in ("sensor Zoë.eye", "drive setting acceleration", "collisions with the walls, rock", "variable odd"):
        assert any(line.startswith(start) for line in omissions) and start in files["README.md"]


@TARGETS
def test_the_rules_of_a_building_and_the_wind_are_named(target):
    omitted = "\n".join(generated(target, BUILDING)[1])
    for name in ("keeping to the lanes", "door gate", "level ground", "the wind", "collisions with the walls, pit"):
        assert name in omitted


def test_nav2_gets_each_ground_robots_size_speed_and_start():
    flyer = "robot kite at (0, 3) m { drive { speed 1 m/s   climb 1 m/s } }"
    files, _ = generated("ros2", TEAM.replace("{ drive { speed 2", "{ radius 0.4 m   drive { speed 2") + flyer)
    nodes = {name: each["ros__parameters"] for name, each in yaml.safe_load(files["config/nav2.yaml"]).items()}
    assert {name.split("/")[1] for name in nodes} == {"zoe", "clock_2"}
    assert repr(nodes["/clock_2/controller_server"]["FollowPath"]["desired_linear_vel"]) == "2.0"
    for costmap in (nodes[f"/clock_2/{name}/{name}"] for name in ("local_costmap", "global_costmap")):
        assert costmap["robot_radius"] == 0.4 < costmap["margin"]["inflation_radius"]
        assert all("plugin" in costmap[layer] for layer in costmap["plugins"])
    assert nodes["/zoe/amcl"]["initial_pose"] == pytest.approx({"x": 1, "y": 2, "z": 0, "yaw": np.pi / 2})
    assert "never been run" in files["README.md"]


def test_nav2_needs_no_map_in_an_open_world():
    files, _ = generated("ros2", "robot a : Rover at (0, 0) m\nworld { site far at (30, 0) m }")
    costmap = yaml.safe_load(files["config/nav2.yaml"])["/a/global_costmap/global_costmap"]["ros__parameters"]
    assert costmap["rolling_window"] and costmap["width"] > 60 and "walls" not in costmap["plugins"]
    assert "amcl" not in files["launch/nav2.launch.xml"] + files["launch/team.launch.xml"]


@TARGETS
def test_a_guard_answers_before_a_run_and_cancels_once_it_falls_silent(target):
    script, names, calls = generated(target)[0]["scripts/goal_guard.py"], {}, []
    exec("import threading, time\n" + script[script.index("class Guard") : script.index("def main")], names)
    guard = names["Guard"](lambda: calls.append("answer"), lambda: calls.append("cancel"))
    guard.on_beat(SimpleNamespace(data=-1.0))
    assert not guard.is_armed
    guard.on_beat(SimpleNamespace(data=5.0))
    eventually(lambda: calls == ["answer", "cancel"], 60)


def test_the_map_is_solid_where_the_world_is():
    settings = yaml.safe_load(generated("ros")[0]["maps/world.yaml"])
    shades = np.array(Image.open(Path("package/maps", settings["image"])))[::-1]

    def shade_at(*point):
        column, row = ((np.array(point) - settings["origin"][:2]) // settings["resolution"]).astype(int)
        return shades[row, column]

    assert [shade_at(*point) for point in ((2, -1), (4.5, 5), (4.1, 5.9))] == [0] * 3
    assert [shade_at(*point) for point in ((2, -0.9), (2, -1.1), (3.9, 5), (4.5, 3.9), (1, 2))] == [255] * 5


@needs_ros(bridge=False)
def test_roslaunch_starts_robots_that_drive_stop_by_themselves_and_reset():
    generated("ros", folder="a package")
    with launched("a package", "m_team", "speed:=5"), peer("drive") as driver:
        seen = driver.receive()
    assert (seen["name"], seen["fastest"]) == ("Zoë", 1)
    assert seen["start"] == seen["reset"] == [1, 2, 0]
    assert seen["stopped"] == seen["later"] == [pytest.approx(1), seen["stopped"][1], 0] and seen["stopped"][1] > 3
    assert seen["other_start"] == seen["other"] == [3, 0, 0]


@needs_ros(bridge=False)
def test_ros_time_follows_the_models_clock_topic():
    def subscribers():
        return dict(master.getSystemState("/test")[2][1])

    generated("ros", TEAM + OWN_CLOCK)
    with launched("package", "m_team"), ServerProxy(f"http://127.0.0.1:{MASTER_PORT}") as master:
        eventually(lambda: "/zoe/stand_in" in subscribers().get("/sim/clock", ()), 60)
        eventually(lambda: "/zoe/cmd_vel" in subscribers(), 60)
        assert "/zoe/stand_in" not in subscribers().get("/clock", ())


def test_ros_2_time_is_remapped_before_any_node_starts():
    launch = ElementTree.fromstring(generated("ros2", TEAM + OWN_CLOCK)[0]["launch/team.launch.xml"])
    first = next(each for each in launch if each.tag != "arg")
    assert (first.tag, first.attrib) == ("set_remap", {"from": "/clock", "to": "/sim/clock"})
