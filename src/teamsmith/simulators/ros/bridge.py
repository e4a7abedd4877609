"""One connection to rosbridge, through roslibpy. All that happens on it goes into one queue, in order."""

import json
import socket
from queue import SimpleQueue
from typing import Any

import roslibpy

from teamsmith.simulators.ros.messages import Message, type_name

Event = tuple[str, Any]  # a topic and its message, or one of the kinds below
OPENED, CLOSED, ANSWERED = "opened", "closed", "answered"


class Bridge:
    def __init__(self, address: str, version: int, events: "SimpleQueue[Event]") -> None:
        self._version = version
        self._events = events
        self._subscribed: set[str] = set()
        self._ros = roslibpy.Ros(address)
        factory = self._ros.factory
        factory.set_max_retries(0)  # after a gap, nobody knows what the robots did
        factory.clientConnectionFailed = lambda _, reason: events.put((CLOSED, reason.getErrorMessage()))
        self._ros.on("close", lambda _: events.put((CLOSED, "it did not answer as a websocket")))
        factory.on_ready(_without_delays)
        factory.on_ready(self._queue_results)
        self._ros.on_ready(lambda: events.put((OPENED, None)), run_in_thread=False)
        factory.manager.run()

    def subscribe(self, topic: str, message_type: str | None) -> None:
        """Without a type, it fails unless ROS knows the topic, and may be tried again."""
        if topic not in self._subscribed:
            self._subscribed.add(topic)
            self._ros.on(topic, lambda message: self._events.put((topic, message)))
        typed = {"type": type_name(message_type, self._version)} if message_type else {}
        self._send("subscribe", id=topic, topic=topic, **typed)

    def unsubscribe(self, topic: str) -> None:
        self._send("unsubscribe", id=topic, topic=topic)

    def advertise(self, topic: str, message_type: str) -> None:
        self._send("advertise", topic=topic, type=type_name(message_type, self._version))

    def publish(self, topic: str, message: Message) -> None:
        self._send("publish", topic=topic, msg=message)

    def send_goal(self, action: str, action_type: str, goal: str, fields: Message) -> None:
        """Only in ROS 2. Its result comes as if the action were a topic."""
        self._send("send_action_goal", id=goal, action=action, action_type=action_type, args=fields)

    def cancel_goal(self, action: str, goal: str) -> None:
        self._send("cancel_action_goal", id=goal, action=action)

    def call(self, service: str) -> None:
        """With no arguments. ANSWERED follows, with None or else the objection."""

        def on_answer(answer: Message) -> None:
            refused = answer.get("success") is False  # as in std_srvs/Trigger
            self._events.put((ANSWERED, str(answer.get("message", "")) if refused else None))

        caller = roslibpy.Service(self._ros, service, type_name("std_srvs/Empty", self._version, "srv"))
        caller.call(roslibpy.ServiceRequest(), on_answer, lambda error: self._events.put((ANSWERED, str(error))))

    def close(self) -> None:
        """CLOSED follows."""
        self._ros.factory.on_ready(lambda protocol: protocol.send_close())

    def _send(self, operation: str, **fields: Any) -> None:
        self._ros.send_on_ready(roslibpy.Message({"op": operation, **fields}))

    def _queue_results(self, protocol: Any) -> None:
        """As rosbridge sent them: roslibpy's own account of a result drops the action's name."""
        handle = protocol.on_message

        def on_message(payload: bytes) -> None:
            if b'"action_result"' in payload and (result := json.loads(payload))["op"] == "action_result":
                self._events.put((result["action"], result))
            else:
                handle(payload)

        protocol.on_message = on_message


def _without_delays(protocol: Any) -> None:
    """rosbridge may hold a message back until its last is acknowledged, which TCP would put off for 40 ms."""
    connection, receive = protocol.transport.getHandle(), protocol.dataReceived
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def acknowledge_and_receive(data: bytes) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        receive(data)

    if hasattr(socket, "TCP_QUICKACK"):
        protocol.dataReceived = acknowledge_and_receive
