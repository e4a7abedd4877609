"""A rosbridge on loopback, with robots of its own that move in lock-step with the run."""

import base64
import hashlib
import json
import math
import re
import select
import socket
import struct
import threading
import time
from contextlib import suppress

BEAT = "/teamsmith/beat"
_WEBSOCKET_GUID = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
TEXT, CLOSE = 1, 8
_STOP = {"linear": {"x": 0.0}, "angular": {"z": 0.0}}


def read_exactly(connection, count):
    data = b""
    while len(data) < count:
        if not (more := connection.recv(count - len(data))):
            raise EOFError
        data += more
    return data


def read_head(connection):
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        head += read_exactly(connection, 1)
    return head


def read_frame(connection):
    """Its kind, its payload, and its bytes as they came."""
    head = read_exactly(connection, 2)
    longer = read_exactly(connection, {126: 2, 127: 8}.get(head[1] & 127, 0))
    mask = read_exactly(connection, 4 if head[1] & 128 else 0)
    body = read_exactly(connection, int.from_bytes(longer) if longer else head[1] & 127)
    payload = bytes(byte ^ mask[index % 4] for index, byte in enumerate(body)) if mask else body
    return head[0] & 15, payload, head + longer + mask + body


def frame(kind, payload):
    size = bytes([len(payload)]) if len(payload) < 126 else struct.pack("!BH", 126, len(payload))
    return bytes([128 | kind]) + size + payload


class Server:
    """Serves one connection after another, while it is entered."""

    def __enter__(self):
        self._listener, self._is_over = socket.create_server(("127.0.0.1", 0)), False
        self.address = f"ws://127.0.0.1:{self._listener.getsockname()[1]}"
        self.connections = 0
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._is_over = True
        self._thread.join(30)
        self._listener.close()

    def _accept(self):
        while (is_called := select.select([self._listener], [], [], 0.02)[0]) or not self._is_over:
            if is_called:
                self.connections += 1
                with self._listener.accept()[0] as connection, suppress(EOFError, ConnectionError):
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self.serve(connection)


class MockBridge(Server):
    """Passes what a client publishes back to it, if it subscribes. `heard` keeps all that it sent."""

    def __init__(self):
        self.heard, self.subscribed, self.is_hung = [], {}, False

    def serve(self, connection):
        self._connection = connection
        key = re.search(rb"(?i)sec-websocket-key: (\S+)", read_head(connection))[1]
        accept = base64.b64encode(hashlib.sha1(key + _WEBSOCKET_GUID).digest())
        head = b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        connection.sendall(head + b"Sec-WebSocket-Accept: " + accept + b"\r\n\r\n")
        while True:
            if not select.select([connection], [], [], 0.02)[0]:
                self.on_idle()
                continue
            kind, payload, _ = read_frame(connection)
            if kind == CLOSE:
                return connection.sendall(frame(CLOSE, payload))
            self.heard.append(operation := json.loads(payload))
            self.on_operation(operation)

    def on_operation(self, operation):
        if operation["op"] == "subscribe":
            self.subscribed[operation["topic"]] = operation.get("type", "")
        elif operation["op"] == "unsubscribe":
            self.subscribed.pop(operation["topic"], None)
        elif operation["op"] == "publish":
            self.on_publish(operation["topic"], operation["msg"])
        elif operation["op"] == "call_service":
            self.send({"op": "service_response", "id": operation["id"], **self.on_call(operation["service"])})

    def send(self, operation):
        if not self.is_hung:
            self._connection.sendall(frame(TEXT, json.dumps(operation).encode()))

    def publish(self, topic, message):
        if topic in self.subscribed:
            self.send({"op": "publish", "topic": topic, "msg": message})

    def on_publish(self, topic, message):
        self.publish(topic, message)

    def on_call(self, service):
        return {"result": False, "values": f"Service {service} does not exist"}

    def on_idle(self):
        pass

    def sent_on(self, topic):
        return [each["msg"] for each in self.heard if each["op"] == "publish" and each["topic"] == topic]


class MockRobot(MockBridge):
    """The robot `a`, which has no time-out of its own. `trouble` is called at each tick from 1 s into a run.

    Like rosbridge, it fills in an empty command, and silently drops one of another type than it `takes`.
    """

    def __init__(
        self, pose=(0, 0, 0), *, version=1, topics=("odom", "cmd_vel", "clock"), trouble=None, wall=False, takes="Twist"
    ):
        super().__init__()
        self.is_stamped = takes == "TwistStamped"
        self.pose, self.velocity, self.time, self.started = pose, (0, 0), 50.0, None
        self.version, self.trouble, self.wall = version, trouble, wall
        self.pose_topic, self.command_topic, self.clock_topic = f"/a/{topics[0]}", f"/a/{topics[1]}", f"/{topics[2]}"
        self.lead, self.is_paused, self.is_lost, self._last_moved = 0.0, False, False, time.monotonic()

    def on_publish(self, topic, message):
        if topic == self.command_topic:
            message = message or ({"twist": _STOP} if self.is_stamped else _STOP)
            if ("twist" in message) != self.is_stamped:
                return
            twist = message.get("twist", message)
            self.velocity = twist["linear"]["x"], twist["angular"]["z"]
        super().on_publish(topic, message)
        if topic == "/reset":
            self.pose = (0, 0, 0)
        elif topic == BEAT and self.wall:
            self.on_idle()
        elif topic == BEAT and message["data"] < 0:
            self.started = None
            self.tick(0.1)
        elif topic == BEAT:
            self.started = self.started or self.time
            for _ in range(round((message["data"] + self.lead - self.time) / 0.1)):
                self.tick(0.1)

    def on_idle(self):
        if self.wall:
            before, self._last_moved = self._last_moved, time.monotonic()
            self.tick(self._last_moved - before)

    def tick(self, seconds):
        if self.trouble and self.started and self.time > self.started + 0.95:
            self.trouble(self)
        if self.is_paused:
            return
        (x, y, yaw), (speed, turn_rate) = self.pose, self.velocity
        middle = yaw + turn_rate * seconds / 2
        x, y = x + speed * seconds * math.cos(middle), y + speed * seconds * math.sin(middle)
        self.pose, self.time = (x, y, yaw + turn_rate * seconds), self.time + seconds
        fields = ("secs", "nsecs") if self.version == 1 else ("sec", "nanosec")
        stamp = dict(zip(fields, divmod(round(self.time * 1e9), 10**9), strict=True))
        if not self.wall:
            self.publish(self.clock_topic, {"clock": stamp})
        turned = {"x": 0.0, "y": 0.0, "z": math.sin(self.pose[2] / 2), "w": math.cos(self.pose[2] / 2)}
        pose = {"position": {"x": x, "y": y, "z": 0.0}, "orientation": turned}
        is_bare = self.subscribed.get(self.pose_topic, "").endswith("/PoseStamped")
        if not self.is_lost:
            self.publish(self.pose_topic, {"header": {"stamp": stamp}, "pose": pose if is_bare else {"pose": pose}})
