"""The `ros` simulator against a mock rosbridge: shapes of messages, safety and failures."""

import math
import signal
from pathlib import Path

import numpy as np
import pytest
from ros_mock import BEAT, MockBridge, MockRobot, Server, read_head
from ros_support import FAR, ROBOT, command_line_run, endless_drive, failure, run_on
from support import eventually, load, write

from teamsmith.extend import RefusedError
from teamsmith.programs.network import free_ports
from teamsmith.simulators.registry import find_simulator
from teamsmith.simulators.ros.messages import is_echo, to_message, twist
from teamsmith.simulators.ros.plan import LinkError, Pose, RobotLink
from teamsmith.simulators.ros.sampling import Sampler

pytestmark = pytest.mark.slow

pytest.importorskip("roslibpy")


def test_status_needs_no_address():
    status = find_simulator("ros").status()
    assert status.usable and status.detail.startswith("roslibpy 2.") and "no rosbridge was tried" in status.advice


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("patience=5", "--option address=ws://HOST:PORT"),
        ("address=127.0.0.1:9090", "ws://HOST:PORT"),
        ("address=ws://127.0.0.1", "ws://HOST:PORT"),
        ("address=ws://127.0.0.1:70000", "ws://HOST:PORT"),
        ("version=3", "version cannot be '3'"),
        ("reset_topic=a b", "must be a ROS name"),
    ],
)
def test_bad_options_are_refused_before_a_study_is_made(cli, option, said):
    ended = cli("explore", write(ROBOT, FAR), "--simulator", "ros", "--option", option)
    assert (ended.code, list(Path().glob("*.study"))) == (2, [])
    assert said in ended.err


@pytest.mark.parametrize(
    ("properties", "said"),
    [
        ('tag energy   per_robot   topic "battery"', "reads it from no topic"),
        ('topic "/note"', "needs a ROS message type"),
        ('topic "$(env X)"   type "std_msgs/Bool"', "not the name of a ROS topic"),
        ('tag position   per_robot   type "sensor_msgs/NavSatFix"', "must be nav_msgs/Odometry or"),
        ('topic "/a/cmd_vel"   type "std_msgs/Bool"', "/a/cmd_vel has another use"),
        ('tag time   topic "/clock"', "clock=wall"),
    ],
)
def test_a_variable_that_cannot_be_honoured_is_refused_by_name(properties, said):
    bridge = MockBridge()
    with pytest.raises(RefusedError, match=f"variable 'odd': .*{said}"):
        run_on(bridge, f"{ROBOT}variable odd {{ {properties} }}", clock="wall")
    assert bridge.connections == 0


def test_ros_2_with_the_models_topics_and_poses_that_count_from_the_start():
    body = """
    robot a : Rover at (3, 4) m facing 90 deg
    variable pose { tag position   per_robot   topic "/pose"   type "geometry_msgs/msg/PoseStamped" }
    variable go { tag set_velocity   per_robot   topic "base/go" }
    variable now { tag time   topic "/sim/clock" }
    metric away = a.distance_from_home
    """
    bridge = MockRobot((7, 7, 1), version=2, topics=("pose", "base/go", "sim/clock"), takes="TwistStamped")
    code = "def on_start(self): self.robots[0].go_to((2, 6))"
    result = run_on(bridge, body, code, version="2", frame="start", stamped="true", reset_topic="/reset")
    assert result.metrics["away"] == pytest.approx(math.hypot(1, 2), abs=0.03)
    assert bridge.pose[:2] == pytest.approx((2, 1), abs=0.03)
    assert {each["topic"]: each["type"] for each in bridge.heard if "type" in each} == {
        "/a/pose": "geometry_msgs/msg/PoseStamped",
        "/a/base/go": "geometry_msgs/msg/TwistStamped",
        "/sim/clock": "rosgraph_msgs/msg/Clock",
        "/reset": "std_msgs/msg/Empty",
        "/teamsmith/beat": "std_msgs/msg/Float64",
    }
    assert bridge.sent_on("/a/base/go")[-1]["header"]["stamp"].keys() == {"sec", "nanosec"}


def test_the_wall_clock_and_a_stop_at_the_end():
    bridge = MockRobot(wall=True)
    result = run_on(bridge, duration="1 s", clock="wall", stale=5)
    assert 0 < result.metrics["away"] <= bridge.pose[0]
    assert "/clock" not in bridge.subscribed and bridge.velocity == (0, 0)


@pytest.mark.parametrize("takes", ["Twist", "TwistStamped"])
def test_a_robot_gets_the_type_of_command_that_it_takes(takes):
    bridge = MockRobot(version=2, takes=takes)
    assert run_on(bridge, version=2).metrics == {"away": pytest.approx(5)} and bridge.velocity == (0, 0)


def test_a_stamp_never_comes_from_this_computers_clock():
    bridge = MockRobot(wall=True, takes="TwistStamped")
    assert run_on(bridge, duration="1 s", clock="wall", stale=5, response=2).status == "ok"
    stamps = [command["header"]["stamp"] for command in bridge.sent_on("/a/cmd_vel") if command]
    assert len(stamps) >= 10 and all(stamp == {"secs": 0, "nsecs": 0} for stamp in stamps)


@pytest.mark.parametrize("goal", ["(50, 0)", "(-50, 0)"], ids=["ahead", "turning"])
def test_commands_that_bring_no_motion_fail_the_run(goal):
    error = failure(MockRobot(takes="TwistStamped"), ROBOT, FAR.replace("(50, 0)", goal), "600 s", stamped=False)
    assert "has not moved a in 3.0 s of commands" in error and "--option stamped=true" in error


def test_motors_that_die_during_a_run_fail_it():
    def die(bridge):
        bridge.velocity = (0, 0)

    assert "has not moved a in 3.0 s" in failure(MockRobot(trouble=die), duration="600 s")


class Shared(MockRobot):
    """Another run answers each of our beats with this one of its own."""

    other = None

    def on_publish(self, topic, message):
        super().on_publish(topic, message)
        if topic == BEAT and (beat := self.other(message["data"])):
            self.publish(BEAT, {"data": beat})


@pytest.mark.parametrize("beat", [77.7, -1.0], ids=["running", "starting"])
def test_a_second_run_names_the_clash_and_leaves_the_robots_alone(beat):
    bridge = Shared()
    bridge.other = lambda ours: beat
    assert "is in use by another run of teamsmith" in failure(bridge, reset_topic="/reset")
    assert {each["topic"] for each in bridge.heard if each["op"] == "publish"} == {BEAT}


def test_the_first_run_answers_a_second_and_goes_on():
    bridge, beats = Shared(), []
    bridge.other = lambda ours: ours > 0 and (beats.append(ours) or len(beats) == 5) and -1.0
    assert run_on(bridge).metrics == {"away": pytest.approx(5)}
    assert len(beats) == len(set(beats)) + 1


@pytest.mark.parametrize(
    ("world", "said"),
    [
        ("lane from (0, 0) m to (5, 0) m", "keeping to the lanes"),
        ("door gate from (2, -1) m to (2, 1) m", "door gate"),
    ],
)
@pytest.mark.parametrize("navigation", ["teamsmith", "nav2"])
def test_rules_that_nobody_would_keep_are_refused_by_name(world, said, navigation):
    bridge = MockBridge()
    with pytest.raises(RefusedError, match=said):
        run_on(bridge, f"{ROBOT}world {{ {world} }}", navigation=navigation)
    assert bridge.connections == 0


def drop(bridge):
    raise EOFError


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        (lambda bridge: setattr(bridge, "time", bridge.time - 0.5), "turned its clock back"),
        (lambda bridge: setattr(bridge, "is_paused", True), "did not advance /clock for 1 s of real time, 1.0 s"),
        (lambda bridge: setattr(bridge, "is_lost", True), "gave no fresh pose of a on /a/odom"),
        (lambda bridge: setattr(bridge, "pose", (math.nan, 0, 0)), "a message on /a/odom that cannot be used"),
        (lambda bridge: setattr(bridge, "lead", 0.6), "outruns the link"),
        (lambda bridge: setattr(bridge, "is_hung", True), "has not answered for 1 s"),
    ],
    ids=["clock back", "clock stalled", "stale pose", "no number", "lag", "hung"],
)
def test_trouble_fails_the_run_and_stops_the_robot(trouble, said):
    bridge = MockRobot(trouble=trouble)
    assert said in failure(bridge, duration="60 s", silence=1)
    assert twist(1) in bridge.sent_on("/a/cmd_vel") and bridge.velocity == (0, 0)


def test_a_dropped_bridge_fails_the_run_and_is_not_called_again():
    bridge = MockRobot(trouble=drop)
    assert "dropped the connection. The order to stop may not have reached the robots" in failure(bridge)
    assert bridge.connections == 1


def test_a_robot_that_is_not_at_its_start_is_never_driven():
    bridge = MockRobot((2, 0, 0))
    assert "has a at (2.00, 0.00) m facing 0 deg, but it starts at (0.00, 0.00) m" in failure(bridge)
    assert bridge.pose == (2, 0, 0) and not any(bridge.sent_on("/a/cmd_vel"))


def test_a_reset_service_that_fails():
    assert "could not be reset by the service /again" in failure(MockRobot(), reset_service="again")


def test_a_system_with_no_clock():
    assert "published nothing on /clock" in failure(MockBridge(), patience=1)


def test_nobody_at_the_address():
    options = {"address": f"ws://127.0.0.1:{free_ports(1)[0]}"}
    assert "cannot be reached: Connection was refused" in load(ROBOT, FAR).run(simulator="ros", options=options).error


def test_neither_a_redirect_nor_a_proxy_is_followed(monkeypatch):
    class Redirecting(Server):
        def serve(self, connection):
            read_head(connection)
            connection.sendall(f"HTTP/1.1 307 Temporary Redirect\r\nLocation: {elsewhere.address}\r\n\r\n".encode())

    with MockRobot() as elsewhere:
        for name in ("http_proxy", "ws_proxy", "all_proxy"):
            monkeypatch.setenv(name, elsewhere.address.replace("ws:", "http:"))
        assert "did not answer as a websocket" in failure(Redirecting())
    assert elsewhere.connections == 0


def test_robots_stop_while_the_algorithm_hangs():
    class Telltale(MockRobot):
        def serve(self, connection):
            super().serve(connection)
            Path("closed").touch()

    code = f"""
    {FAR}; self.set_timer("hang", 1)
    def on_timer(self, event):
        import time
        while not os.path.exists({str(Path("closed").resolve())!r}):
            time.sleep(0.02)
    """
    bridge = Telltale()
    assert "got no commands for 1 s" in failure(bridge, ROBOT, code, silence=1)
    assert bridge.pose[0] == pytest.approx(1) and bridge.velocity == (0, 0)


def test_robots_stop_when_teamsmith_is_killed():
    with MockRobot() as bridge, command_line_run(endless_drive(), {"address": bridge.address}) as end_with:
        eventually(lambda: bridge.velocity == (1, 0), 120)
        assert end_with(signal.SIGKILL) == -9
    assert bridge.velocity == (0, 0)


def sampled(*events, time):
    """An event is a tick, or else the stamp, x and heading of a pose."""
    sampler = Sampler([RobotLink("a", "/a/odom", "/a/cmd_vel", Pose(0, 0, 0))], stale=1, running=True)
    for event in events:
        sampler.add(0, event[0], Pose(event[1], 0, event[2])) if isinstance(event, tuple) else sampler.tick(event)
    return sampler.sample(time)


def test_a_sample_depends_on_stamps_and_not_on_the_order_of_arrival():
    before, after, later = (10.0, 1, 3.0), (10.4, 3, -3.0), (10.8, 9, 0)
    assert sampled(10, before, 10.4, time=0.2) is None
    assert sampled(10, before, after, time=0.2) is None
    for events in ((10, before, 10.4, after), (before, after, later, 10, 10.2, 10.8)):
        assert sampled(*events, time=0.2) == [pytest.approx((2, 0, math.pi, 0))]


@pytest.mark.parametrize(
    ("events", "said"),
    [
        ((10, (10, 0, 0), 11.3), "no fresh pose of a"),
        ((10, (10, 0, 0), (11.3, 0, 0), 10.2), "no fresh pose of a"),
        ((10, (1.7e9, 0, 0), 10.2), "clock=wall"),
    ],
)
def test_poses_that_are_old_or_on_another_clock_are_not_used(events, said):
    with pytest.raises(LinkError, match=said):
        sampled(*events, time=0.2)


def test_values_are_fitted_to_their_message_type():
    assert to_message("v", "std_msgs/Int8", -128.0, 1) == {"data": -128}
    assert to_message("v", "std_msgs/Float32MultiArray", np.array([1.5]), 1) == {"data": [1.5]}
    for kind, value in (("Int8", 128), ("UInt8", -1), ("Int32", 1.5), ("String", 1), ("Bool", 1), ("Header", "x")):
        with pytest.raises(TypeError, match=f"variable 'v' is a std_msgs/{kind} in ROS"):
            to_message("v", f"std_msgs/{kind}", value, 1)
    assert is_echo({"x": 0.1}, {"x": 0.10000000149, "y": 0.0}) and not is_echo({"x": 0.1}, {"x": 0.2})


@pytest.mark.parametrize(("version", "fits", "does_not"), [(1, -1, 200), (2, 200, -1)])
def test_a_byte_has_a_sign_only_in_ros_1(version, fits, does_not):
    assert to_message("v", "std_msgs/Byte", fits, version) == {"data": fits}
    with pytest.raises(TypeError):
        to_message("v", "std_msgs/Byte", does_not, version)
