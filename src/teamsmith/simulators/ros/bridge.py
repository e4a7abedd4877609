"""One connection to rosbridge, through roslibpy. All that happens on it goes into one queue, in order."""

import socket
from collections.abc import Callable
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
        self._publishers: dict[str, Any] = {}
        self._ros = roslibpy.Ros(address)
        factory = self._ros.factory
        factory.set_max_retries(0)  # after a gap, nobody knows what the robots did
        factory.clientConnectionFailed = lambda _, reason: events.put((CLOSED, reason.getErrorMessage()))
        self._ros.on("close", lambda _: events.put((CLOSED, "it did not answer as a websocket")))
        factory.on_ready(_without_delays)
        self._ros.on_ready(lambda: events.put((OPENED, None)), run_in_thread=False)
        factory.manager.run()

    def subscribe(self, topic: str, message_type: str) -> None:
        self._topic(topic, message_type).subscribe(self._queued(topic))

    def advertise(self, topic: str, message_type: str) -> None:
        self._publishers[topic] = self._topic(topic, message_type)
        self._publishers[topic].advertise()

    def publish(self, topic: str, message: Message) -> None:
        self._publishers[topic].publish(message)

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

    def _topic(self, topic: str, message_type: str) -> Any:
        return roslibpy.Topic(self._ros, topic, type_name(message_type, self._version), reconnect_on_close=False)

    def _queued(self, topic: str) -> Callable[[Message], None]:
        return lambda message: self._events.put((topic, message))


def _without_delays(protocol: Any) -> None:
    """rosbridge may hold a message back until its last is acknowledged, which TCP would put off for 40 ms."""
    connection, receive = protocol.transport.getHandle(), protocol.dataReceived
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def acknowledge_and_receive(data: bytes) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        receive(data)

    if hasattr(socket, "TCP_QUICKACK"):
        protocol.dataReceived = acknowledge_and_receive
