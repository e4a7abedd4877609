"""A client of one MOOS community, which reads its mail in order and no further than it is asked to."""

import json
import math
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple, TextIO

from pymoos2 import MOOSCommClient

CLIENT = "teamsmith"
POSE = ("NAV_X", "NAV_Y", "NAV_HEADING", "NAV_SPEED")
_POSE_PERIOD = 0.15  # mission seconds; the simulator's every other report
_POLLS_A_SECOND = 5


class Mail(NamedTuple):
    time: float
    name: str
    value: Any
    source: str


class Community:
    def __init__(self, name: str, port: int, wanted: Iterable[str], traffic: TextIO | None) -> None:
        self.name = name
        self.latest: dict[str, Mail] = {}
        self._before: dict[str, Mail] = {}
        self._unread: deque[Mail] = deque()
        self._traffic = traffic
        self._client = MOOSCommClient("127.0.0.1", port, CLIENT, _POLLS_A_SECOND)
        for variable in wanted:
            self._client.register(variable, _POSE_PERIOD if variable in POSE else 0.0)
        self._client.start()

    @property
    def connected(self) -> bool:
        return bool(self._client.is_connected)

    def post(self, name: str, value: float | str) -> None:
        self._keep("sent", name, value)
        self._client.notify(name, value)

    def next_mail(self) -> Mail | None:
        if not self._unread:
            for each in self._client.fetch():
                self._unread.append(
                    Mail(each.time, each.key, each.val if each.is_double() else each.string(), each.src)
                )
        if not self._unread:
            return None
        mail = self._unread.popleft()
        self._keep("received", *mail)
        self._before[mail.name], self.latest[mail.name] = self.latest.get(mail.name, mail), mail
        return mail

    def posed_until(self) -> float:
        return min(self.latest[name].time if name in self.latest else -math.inf for name in POSE)

    def pose_at(self, time: float) -> list[float]:
        """In the contract's frame. The time lies between the last two reports."""
        x, y, compass, speed = (self._between(name, time) for name in POSE)
        return [x, y, math.radians(90.0 - compass), speed]

    def _between(self, name: str, time: float) -> float:
        before, after = self._before[name], self.latest[name]
        change = after.value - before.value
        change = (change + 180.0) % 360.0 - 180.0 if name == "NAV_HEADING" else change
        share = (after.time - time) / (after.time - before.time) if after.time > before.time else 0.0
        return float(after.value - change * min(max(share, 0.0), 1.0))

    def _keep(self, *entry: Any) -> None:
        if self._traffic:
            self._traffic.write(json.dumps([self.name, *entry]) + "\n")
