"""Traffic that was recorded from a real rosbridge, played back."""

import pytest
from ros_mock import BEAT
from ros_recordings import TALK_LINES, TALK_OPTIONS, WARD_OPTIONS, Replay, commands_by_step, talk, ward
from support import printed

pytestmark = pytest.mark.slow

pytest.importorskip("roslibpy")


def replayed(name, mission, options):
    with Replay(name) as bridge:
        result = mission.run(simulator="ros", options={**options, "address": bridge.address})
    assert result.status == "ok", result.error
    return result, bridge


def set_up(operations):
    return sorted((each["op"], each["topic"], each["type"]) for each in operations if "type" in each)


def test_a_healthcare_design():
    result, bridge = replayed("ward", ward(), WARD_OPTIONS)
    assert result.metrics["rooms_completed"] == 12
    assert result.metrics == pytest.approx(bridge.metrics, rel=0.02)
    assert set_up(bridge.heard) == set_up(bridge.recorded)
    sent = commands_by_step(bridge.heard)
    moves = {key: command for key, command in commands_by_step(bridge.recorded).items() if any(command)}
    alike = [key for key, command in moves.items() if sent.get(key) == pytest.approx(command, rel=0.25, abs=0.05)]
    assert len(alike) > 0.8 * len(moves) > 500  # not all, so that the pilot can be tuned


def test_variables_and_a_reset_service(capfd):
    result, bridge = replayed("talk", talk(), TALK_OPTIONS)
    assert printed(capfd) == TALK_LINES
    assert (bridge.sent_on("/a/question"), bridge.sent_on("/target")) == ([{"data": 21}], [{"x": 42}])
    assert [each["service"] for each in bridge.heard if each["op"] == "call_service"] == ["/restart"]
    assert result.metrics == bridge.metrics
    end = max(beat["data"] for beat in bridge.sent_on(BEAT))
    poses = [each["msg"] for stretch in bridge.stretches for each in stretch if each["topic"] == "/a/odom"]
    last = min(
        poses, key=lambda pose: abs(pose["header"]["stamp"]["secs"] + pose["header"]["stamp"]["nsecs"] / 1e9 - end)
    )
    assert result.metrics["driven"] == pytest.approx(last["pose"]["pose"]["position"]["y"] - 2)
    assert [twist["linear"]["x"] for twist in bridge.sent_on("/a/cmd_vel")[-2:]] == [1, 0]
