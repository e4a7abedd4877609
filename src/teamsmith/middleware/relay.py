"""A process that connects a program's standard streams to a broker. It ends as that program does.

Its orders come on standard input, since anyone can read a command line and they may hold a password.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, NoReturn

from teamsmith.middleware.broker import Address, Connection
from teamsmith.model import limits
from teamsmith.support.errors import TeamsmithError

# One topic for all runs, since a broker keeps every queue that was ever named.
TOPIC = "/topic/teamsmith.relays"


class _Relay:
    def __init__(self, address: Address, run: str, patience: float) -> None:
        self._run = run
        self._reply_to = ""
        self._connection = Connection(address, patience)
        self._connection.subscribe(TOPIC, f"run = '{run}'")

    def serve(self, command: list[str]) -> int:
        program = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert program.stdin and program.stdout
        os.write(1, b"listening\n")
        self._deliver_one(program.stdin)  # it says where to reply
        threading.Thread(target=self._deliver_all, args=(program.stdin,), daemon=True).start()
        self._pass_on(program.stdout.fileno())
        code = program.wait()
        return code if code >= 0 else 128 - code

    def _deliver_one(self, pipe: IO[bytes]) -> None:
        while not (delivery := self._connection.receive(None)) or delivery.headers.get("run") != self._run:
            pass
        self._reply_to = delivery.headers["reply-to"]
        with suppress(BrokenPipeError):  # its exit code tells more
            pipe.write(delivery.body + b"\n")
            pipe.flush()

    def _deliver_all(self, pipe: IO[bytes]) -> None:
        try:
            while True:
                self._deliver_one(pipe)
        except TeamsmithError as error:
            _give_up(error)

    def _pass_on(self, pipe: int) -> None:
        unsent = b""
        while more := os.read(pipe, 1 << 20):
            lines, ending, unsent = (unsent + more).rpartition(b"\n")
            if ending:
                self._connection.send(self._reply_to, lines + ending)
            if len(unsent) > limits.MESSAGE_BYTES:
                raise TeamsmithError(f"it wrote a line of more than {limits.MESSAGE_BYTES:,} bytes")


def _give_up(error: Exception) -> NoReturn:
    os.write(2, f"{error}\n".encode())
    os._exit(1)


if __name__ == "__main__":
    orders = json.loads(sys.stdin.readline())
    try:
        os._exit(_Relay(Address(**orders["address"]), orders["run"], orders["patience"]).serve(sys.argv[1:]))
    except (TeamsmithError, OSError) as failure:
        _give_up(failure)
