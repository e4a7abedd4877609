"""A `RadioChannel` on top of the compiled medium."""

import logging
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from teamsmith.model.hardware import Radio
from teamsmith.model.randomness import stream_seed
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats
from teamsmith.navigation.propagation.solids import solids_of
from teamsmith.simulators.embedded import medium
from teamsmith.simulators.radio import Carried
from teamsmith.support.compiling import bare, compile_notice

_NO_RADIO = Radio(name="", range=math.inf)
_STRIDE = 0.01  # of a range: how far robots may move apart before a packet that is on the air is tested again


class EmbeddedRadio:
    step = 0.0

    def __init__(self, scenario: Scenario, seed: int, points: Callable[[], Floats]) -> None:
        robots = scenario.robots
        radios = [robot.radio or _NO_RADIO for robot in robots]
        self.used_seed = any(radio.contends or radio.loss or radio.shadowing for radio in radios)
        keys = (stream_seed(seed, "radio", robot.name) for robot in robots)
        self._radios = np.array(list(map(_row, radios, keys)), medium.RADIO)
        self._points, self._solids = points, solids_of(scenario.world)
        self._slots, self._held = np.zeros(1, medium.SLOT), 0
        self._air = np.empty((0, medium.SIGNAL_COLUMNS))
        speeds = (each.top_speed_in_space for each in robots)
        fastest = max(speeds, default=0)
        self._retest_after = _STRIDE * min(radio.range for radio in radios) / (2 * fastest) if fastest else math.inf
        with compile_notice("the radio", medium.CACHE, logging.getLogger("teamsmith").info):
            table, row = self._air, np.empty(0)
            self._carry = bare(medium.carry, self._radios, self._slots, self._solids, table, row, table, table, 0.0)

    def carry(self, packets: Floats, ranges: Floats, until: float) -> Carried:
        self._held += len(packets)
        if self._held >= len(self._slots):
            self._make_room()
        places, packets, ranges = map(np.ascontiguousarray, (self._points(), packets, ranges))
        sent, receptions, finished, next_time, self._air = self._carry(
            self._radios, self._slots, self._solids, places, ranges, packets, self._air, until
        )
        self._held -= len(finished)
        if len(self._air):
            next_time = min(next_time, until + max(self._retest_after, 1e-3))
        return Carried(sent, receptions, finished, next_time)

    def activity(self) -> Floats:
        return np.column_stack((self._radios["sending"], self._radios["receiving"]))

    def close(self) -> None:
        pass

    def _make_room(self) -> None:
        first, added = len(self._slots), np.zeros(2 * self._held, medium.SLOT)
        added["next"] = np.arange(first + 1, first + len(added) + 1)
        added["next"][-1], self._slots["next"][0] = self._slots["next"][0], first
        self._slots = np.concatenate((self._slots, added))


def _row(radio: Radio, key: int) -> tuple[Any, ...]:
    fields = {
        **dict(radio),
        **dict.fromkeys(("free_at", "busy_until", "locked_until"), -1.0),
        "key": key,
        "contends": radio.contends,
        "rate": radio.rate or math.inf,
        "queue": radio.queue or math.inf,
    }
    return tuple(fields.get(name, 0) for name in medium.RADIO.names or ())
