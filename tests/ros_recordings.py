"""Records runs through a real rosbridge, and plays them back.

To renew the recordings: TEAMSMITH_RECORD=1 pytest tests/test_ros_bridge.py -k recorded
"""

import json
import lzma
import os
import select
import socket
from pathlib import Path

from ros_mock import BEAT, TEXT, MockBridge, Server, read_frame, read_head
from ros_system import BRIDGE_PORT
from support import load

import teamsmith

_FOLDER = Path(__file__).parent / "recordings"
TALK_OPTIONS = {"reset_service": "/restart"}
WARD_OPTIONS = {"reset_topic": "/teamsmith/reset", "response": 0.1}


def ward():
    mission = teamsmith.load("healthcare", pick=["tb3_0.high", "tb3_2.high", "g1", "g2", "energy_aware"])
    assert "tb3_1" not in mission.design().selected
    return mission


def talk():
    return load(
        """
        robot a : Rover at (1, 2) m facing 90 deg
        variable question { topic "question"   type "std_msgs/Int32"   per_robot   to_algorithm }
        variable answer   { topic "/answer"    type "std_msgs/Int32"   per_robot   to_algorithm }
        variable target   { topic "/target"    type "geometry_msgs/Vector3" }
        variable remark   { topic "/remark"    type "std_msgs/String"  to_algorithm }
        metric driven = a.distance
        """,
        """
        def on_start(self):
            self.robots[0].go_to((1, 40))
            self.set_timer("ask", 1)
        def on_timer(self, event):
            self.set_variable("question", 21, self.robots[0])
        def on_variable(self, event):
            print(event.name, event.robot and event.robot.name, repr(event.value))
            if event.name == "answer":
                self.set_variable("target", {"x": event.value})
        """,
        "10 s",
    )


TALK_LINES = ["question a 21", "answer a 42", "remark None '42 east'"]


class Recorder(Server):
    """Stands between a run and rosbridge."""

    def __init__(self):
        self.traffic = []

    def serve(self, client):
        with socket.create_connection(("127.0.0.1", BRIDGE_PORT)) as bridge:
            bridge.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            bridge.sendall(read_head(client).replace(self.address[4:].encode(), f"/127.0.0.1:{BRIDGE_PORT}".encode()))
            client.sendall(read_head(bridge))
            while True:
                for source in select.select([client, bridge], [], [])[0]:
                    kind, payload, raw = read_frame(source)
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
                    (bridge if source is client else client).sendall(raw)
                    if kind == TEXT:
                        operation = json.loads(payload)
                        operation.pop("id", None)
                        self.traffic.append(("sent" if source is client else "heard", operation))

    def save_if_asked(self, name, result):
        if os.environ.get("TEAMSMITH_RECORD"):
            text = json.dumps({"metrics": result.metrics, "traffic": self.traffic}, separators=(",", ":"))
            (_FOLDER / f"ros_{name}.json.xz").write_bytes(lzma.compress(text.encode(), preset=9 | lzma.PRESET_EXTREME))


def beat_in(operation):
    return operation["msg"]["data"] if operation["op"] == "publish" and operation["topic"] == BEAT else None


class Replay(MockBridge):
    """Answers the nth beat of a run with what followed the nth in the recording, whatever the commands are.

    What followed the last mark before the run answers every mark, so the set-up may take its own time.
    """

    def __init__(self, name):
        super().__init__()
        recording = json.loads(lzma.decompress((_FOLDER / f"ros_{name}.json.xz").read_bytes()))
        self.metrics = recording["metrics"]
        self.recorded = [operation for way, operation in recording["traffic"] if way == "sent"]
        self.stretches, self._beats, mark = [[]], 0, None
        for way, operation in recording["traffic"]:
            beat = beat_in(operation)
            if operation["op"] == "service_response":
                self._response = operation
            elif way == "sent":
                self.stretches += [[]] if beat is not None and beat >= 0 else []
            elif beat is None or beat >= 0:
                self.stretches[-1].append(operation)
            elif len(self.stretches) == 1 and beat != mark:
                self.stretches[0], mark = [], beat

    def on_call(self, service):
        return self._response

    def on_publish(self, topic, message):
        if topic != BEAT:
            return
        if message["data"] < 0:
            self.publish(topic, message)
        else:
            self._beats += 1
        if message["data"] >= 0 or not self._beats:
            for operation in self.stretches[self._beats]:
                self.publish(operation["topic"], operation["msg"])


def commands_by_step(operations):
    commands, step = {}, 0
    for operation in (each for each in operations if each["op"] == "publish"):
        if operation["topic"].endswith("/cmd_vel") and operation["msg"]:
            commands[step, operation["topic"]] = operation["msg"]["linear"]["x"], operation["msg"]["angular"]["z"]
        elif operation["topic"] == BEAT:
            step += beat_in(operation) >= 0
    return commands
