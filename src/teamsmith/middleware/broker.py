"""A connection to a STOMP broker."""

import logging
import os
import queue
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from teamsmith.model.secrets import BROKER_PASSWORD
from teamsmith.programs.program import plain
from teamsmith.programs.status import extra_advice
from teamsmith.support.errors import InputError, ProgramError

ADDRESS_FORM = "stomp://[USER:PASSWORD@]HOST:PORT"
_HANDSHAKE_SECONDS = 10.0

logging.getLogger("stomp.py").addHandler(logging.NullHandler())  # its failures are raised from here


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    user: str | None = None
    password: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return f"stomp://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"

    @classmethod
    def parse(cls, text: str) -> "Address":
        """The error never quotes the text, which may hold a password."""
        with suppress(ValueError):
            parts = urlsplit(text)
            user, password = (each and unquote(each) for each in (parts.username, parts.password))
            is_bare = parts.path in ("", "/") and not parts.query and not parts.fragment
            printable = f"{user}{password}".isprintable()
            if parts.scheme == "stomp" and parts.hostname and parts.port and is_bare and printable:
                parts.hostname.encode("idna")
                return cls(parts.hostname, parts.port, user, password or (user and os.environ.get(BROKER_PASSWORD)))
        raise InputError(f"a broker's address is {ADDRESS_FORM}. In a password, write / ? # % as %2F %3F %23 %25.")


class Delivery(NamedTuple):
    headers: dict[str, str]
    body: bytes


def import_stomp() -> Any:
    try:
        import stomp
    except ImportError:
        raise InputError(f"a broker needs the package stomp.py. {extra_advice('activemq')}") from None
    return stomp


class Connection:
    """Everything that goes wrong with it raises `ProgramError`. It never reconnects: messages may have been lost."""

    def __init__(self, address: Address, patience: float) -> None:
        self.address = address
        self.patience = patience
        self._frames: queue.SimpleQueue[Any] = queue.SimpleQueue()
        stomp = import_stomp()
        self._errors = (stomp.exception.StompException, OSError)
        self._stomp = stomp.Connection11(
            [(address.host, address.port)],
            prefer_localhost=False,
            try_loopback_connect=False,
            reconnect_attempts_max=1,
            reconnect_sleep_max=0.0,
            timeout=min(patience, _HANDSHAKE_SECONDS),
            auto_decode=False,
        )
        self._stomp.set_listener("", _Listener(self._frames))
        try:
            self._log_in()
        except BaseException:
            self.close()
            raise

    def subscribe(self, destination: str, selector: str | None = None) -> None:
        """Returns once the broker has taken note."""
        headers = {"receipt": "subscribed", **({"selector": selector} if selector else {})}
        self._call(self._stomp.subscribe, destination, "only", headers=headers)
        self._expect("RECEIPT")

    def send(self, destination: str, body: bytes, headers: dict[str, str] | None = None) -> None:
        self._call(self._stomp.send, destination, body, "application/json", dict(headers or {}))

    def receive(self, seconds: float | None) -> Delivery | None:
        frame = self._next(seconds)
        return Delivery(frame.headers, frame.body) if frame and frame.cmd == "MESSAGE" else None

    def close(self) -> None:
        """What was sent is still delivered."""
        with suppress(*self._errors):
            self._stomp.send_frame("DISCONNECT")
        self._stomp.transport.disconnect_socket()

    def _log_in(self) -> None:
        try:
            self._stomp.connect(self.address.user, self.address.password)
        except self._errors:
            raise ProgramError(f"cannot reach a broker at {self.address}") from None
        if self._expect("CONNECTED").headers.get("server", "").startswith("RabbitMQ"):
            lacks = "lacks the selectors, temporary queues and message groups of ActiveMQ, which teamsmith uses"
            raise ProgramError(f"the broker at {self.address} is RabbitMQ, which {lacks}")
        with suppress(OSError, AttributeError):
            handle = self._stomp.transport.socket
            handle.settimeout(None)  # stomp.py 8 keeps the one for connecting, and takes a silence for a drop
            handle.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small message waits 40 ms

    def _call(self, method: Any, *arguments: Any, **options: Any) -> None:
        try:
            method(*arguments, **options)
        except self._errors:
            raise self._dropped() from None

    def _expect(self, kind: str) -> Any:
        seconds = min(self.patience, _HANDSHAKE_SECONDS)
        if not (frame := self._next(seconds)) or frame.cmd != kind:
            raise ProgramError(f"nothing at {self.address} has answered as a STOMP broker within {seconds:g} s")
        return frame

    def _next(self, seconds: float | None) -> Any:
        try:
            frame = self._frames.get(timeout=seconds)
        except queue.Empty:
            return None
        if frame is None:
            raise self._dropped()
        if frame.cmd == "ERROR":
            reason = plain(frame.headers.get("message", "it gives no reason"))
            reason = reason.replace(self.address.password, "...") if self.address.password else reason
            raise ProgramError(f"the broker at {self.address} refused: {reason[:300]}")
        return frame

    def _dropped(self) -> ProgramError:
        return ProgramError(f"the broker at {self.address} has dropped the connection")


class _Listener:
    """Called in the thread of stomp.py."""

    def __init__(self, frames: "queue.SimpleQueue[Any]") -> None:
        self.on_connected = self.on_message = self.on_receipt = self.on_error = frames.put
        self.on_disconnected = lambda: frames.put(None)
