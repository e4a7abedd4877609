"""The ways in which lines reach an algorithm and come back."""

import codecs
import sys
import time
from collections import deque
from pathlib import Path
from typing import Protocol

from teamsmith.middleware.broker import Connection
from teamsmith.model.secrets import masked
from teamsmith.programs.program import Program
from teamsmith.support.errors import ProgramError

_POLL_SECONDS = 0.25
_IN_FLIGHT_SECONDS = 1.0  # for the last words of a program that has ended


class Channel(Protocol):
    """It serves one run, so nothing from an earlier one can come through it."""

    def send_line(self, line: bytes) -> None: ...

    def receive_line(self) -> bytes: ...

    def failure(self, what: str) -> ProgramError:
        """The error for an algorithm that has done this."""

    def pass_on_log(self) -> None:
        """Show what it has printed since the last time."""

    def close(self) -> None: ...


class StreamChannel(Program):
    """A program that talks over its standard streams."""

    def __init__(self, name: str, patience: float) -> None:
        super().__init__(name, patience)
        self.log.touch()
        self._log = self.log.open("rb")
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def pass_on_log(self) -> None:
        if printed := self._log.read():
            sys.stderr.write(masked(self._decoder.decode(printed)))

    def close(self, keep_in: Path | None = None) -> None:
        self._log.close()
        super().close(keep_in)


class BrokerChannel:
    """A destination at a broker. `relay` is what listens there, if teamsmith has started it."""

    def __init__(
        self, name: str, connection: Connection, destination: str, run: str, relay: StreamChannel | None = None
    ) -> None:
        self._name = name
        self._connection = connection
        self._destination = destination
        self._relay = relay
        self._headers = {"reply-to": f"/temp-queue/{run}", "JMSXGroupID": run, "run": run}
        self._lines: deque[bytes] = deque()
        connection.subscribe(self._headers["reply-to"])

    def send_line(self, line: bytes) -> None:
        self._connection.send(self._destination, line, self._headers)

    def receive_line(self) -> bytes:
        patience = self._connection.patience
        deadline = time.monotonic() + patience
        while not self._lines:
            ended = self._relay and not self._relay.running
            if delivery := self._connection.receive(_IN_FLIGHT_SECONDS if ended else _POLL_SECONDS):
                self._lines.extend(delivery.body.splitlines())
            elif self._relay and ended:
                raise self._relay.ended()
            if not self._lines and time.monotonic() > deadline:
                hint = "" if self._relay else f". Is it listening on {self._destination} at {self._connection.address}?"
                raise self.failure(f"has not answered for {patience:g} s{hint}")
        return self._lines.popleft()

    def failure(self, what: str) -> ProgramError:
        return self._relay.failure(what) if self._relay else ProgramError(f"{self._name} {what}")

    def pass_on_log(self) -> None:
        if self._relay:
            self._relay.pass_on_log()

    def close(self) -> None:
        try:
            self._connection.close()
        finally:
            if self._relay:
                self._relay.close()
