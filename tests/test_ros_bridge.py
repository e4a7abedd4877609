"""Runs through a real rosbridge, on the generated stand-in nodes."""

import signal
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from ros_recordings import TALK_LINES, TALK_OPTIONS, WARD_OPTIONS, Recorder, talk, ward
from ros_support import FAR, command_line_run, endless_drive, needs_ros, peer
from ros_system import OPTIONS, launched
from support import load, printed

import teamsmith
from teamsmith.testing import SimulatorSuite

pytestmark = pytest.mark.slow

LOCKSTEP = ("lockstep:=true", "speed:=5")
TRIP = "robot a : Rover at (1, 0) m\nmetric away = a.distance_from_home"
TRIP_CODE = "def on_start(self): self.robots[0].go_to((2, 1))"


@contextmanager
def bridged(mission, *arguments):
    mission.generate("ros", "package")
    with launched("package", f"{mission.name}_team", "bridge:=true", *arguments):
        yield {**OPTIONS, "patience": 30}


@needs_ros(bridge=True)
class TestRos(SimulatorSuite):
    simulator = "ros"
    slack = 0.7

    def system_for(self, mission):
        return bridged(mission, *LOCKSTEP)


@needs_ros(bridge=True)
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)], ids=["SIGINT", "SIGKILL"])
def test_robots_are_told_to_stop_when_teamsmith_is_ended(number, code):
    model = endless_drive()
    with bridged(teamsmith.load(model)) as options, peer("watch") as watcher:
        assert watcher.receive() == "ready"
        with command_line_run(model, options) as end_with:
            while watcher.receive() != 1:
                pass
            assert end_with(number) == code
        while (speed := watcher.receive(10)) == 1:
            pass
        assert speed == 0


@needs_ros(bridge=True)
def test_a_free_running_clock_and_a_second_run_that_needs_a_reset():
    mission = load(TRIP, TRIP_CODE, "6 s")
    with bridged(mission, "speed:=2") as options:
        first = mission.run(simulator="ros", options={"address": options["address"], "patience": 30})
        unreset = mission.run(simulator="ros", options={"address": options["address"]})
        again = mission.run(simulator="ros", options=options)
    assert [first.metrics["away"], again.metrics["away"]] == pytest.approx([2**0.5] * 2, abs=0.05)
    assert (unreset.status, unreset.metrics) == ("failed", {})
    assert "but it starts at (1.00, 0.00) m" in unreset.error


@needs_ros(bridge=True)
def test_real_time_with_the_models_own_topics_and_types():
    variables = """
    variable pose { tag position   per_robot   topic "/amcl_pose"   type "geometry_msgs/PoseWithCovarianceStamped" }
    variable go { tag set_velocity   per_robot   topic "base/go"   type "geometry_msgs/TwistStamped" }
    """
    mission = load(TRIP + variables, TRIP_CODE, "5 s")
    with bridged(mission, "clock:=false") as options:
        result = mission.run(simulator="ros", options={**options, "clock": "wall"})
    assert result.metrics == {"away": pytest.approx(2**0.5, abs=0.05)}, result.error


@needs_ros(bridge=True)
def test_the_generated_bridge_passes_only_the_topics_of_its_model():
    with bridged(load(TRIP, TRIP_CODE), *LOCKSTEP) as options:
        code = "def on_start(self): self.set_variable('other', 1)"
        mission = load(TRIP + '\nvariable other { topic "/other"   type "std_msgs/Int32" }', code, "1 h")
        result = mission.run(simulator="ros", options=options)
    assert "did not publish {'data': 1} for the variable 'other'" in result.error


@needs_ros(bridge=True)
def test_a_stamped_robot_is_found_out_and_the_wrong_type_is_named():
    stamped = '\nvariable go { tag set_velocity   per_robot   type "geometry_msgs/TwistStamped" }'
    with bridged(load(TRIP + stamped, TRIP_CODE), *LOCKSTEP) as options:
        mission = load(TRIP, TRIP_CODE, "6 s")
        wrong = mission.run(simulator="ros", options={**options, "stamped": False})
        found = mission.run(simulator="ros", options=options)
    assert "has not moved a" in wrong.error and "stamped=true" in wrong.error
    assert found.metrics == {"away": pytest.approx(2**0.5, abs=0.05)}, found.error


@needs_ros(bridge=True)
def test_move_base_reaches_gives_up_and_is_cancelled(capfd):
    code = """
    def on_start(self): self.robots[0].follow([(2, 1), (0, -9), (50, 1)])
    def on_blocked(self, event): print("blocked")
    """
    mission = load(TRIP, code, "12 s")
    with bridged(mission, "guards:=true") as options, peer("move_base") as server:
        assert server.receive() == "ready"
        result = mission.run(simulator="ros", options={**options, "navigation": "move_base"})
        assert result.status == "ok", result.error
        assert [server.receive() for _ in range(6)] == [[2, 1], "succeeded", [0, -9], "aborted", [50, 1], "preempted"]
    assert printed(capfd) == ["blocked"] and result.metrics["away"] > 2


@needs_ros(bridge=True)
def test_a_second_run_is_turned_away_and_the_guard_cancels_when_the_bridge_dies():
    model = endless_drive()
    with bridged(teamsmith.load(model), "guards:=true") as options, peer("move_base") as server:
        assert server.receive() == "ready"
        options["navigation"] = "move_base"
        with command_line_run(model, options):
            assert server.receive(120) == [9000, 0]
            second = load(TRIP, FAR).run(simulator="ros", options=options)
            assert "is in use by another run" in second.error
            family = psutil.Process().children(recursive=True)
            next(each for each in family if "__name:=rosbridge_websocket" in each.cmdline()).kill()
            assert server.receive() == "preempted"


@needs_ros(bridge=True)
def test_recorded_variables_and_a_reset_service(capfd):
    mission = talk()
    mission.generate("ros", "package")
    settings = Path("package/config/bridge.yaml")
    settings.write_text(settings.read_text().replace('services_glob: "[none]"', 'services_glob: "[/restart]"'))
    with bridged(mission, *LOCKSTEP) as options, peer("answer") as answerer, Recorder() as recorder:
        assert answerer.receive() == "ready"
        assert mission.run(simulator="ros", options=options).status == "ok"
        capfd.readouterr()
        result = mission.run(simulator="ros", options={**TALK_OPTIONS, "address": recorder.address})
    assert printed(capfd) == TALK_LINES
    assert result.metrics["driven"] == pytest.approx(10, abs=0.5)
    recorder.save_if_asked("talk", result)


@needs_ros(bridge=True)
def test_recorded_healthcare_design_agrees_with_the_embedded_simulator():
    mission = ward()
    with bridged(mission, *LOCKSTEP), Recorder() as recorder:
        result = mission.run(simulator="ros", options={**WARD_OPTIONS, "address": recorder.address, "patience": 30})
    assert result.metrics["rooms_completed"] == 12
    assert result.metrics == pytest.approx(mission.run().metrics, rel=0.15)
    recorder.save_if_asked("ward", result)
