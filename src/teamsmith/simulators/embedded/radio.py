"""A `RadioChannel` on top of the compiled medium."""

import logging
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from teamsmith.model.hardware import Radio, Robot
from teamsmith.model.randomness import stream_seed
from teamsmith.model.track import Floats
from teamsmith.simulators.embedded.medium import RADIO, carry
from teamsmith.simulators.radio import Carried
from teamsmith.support.compiling import compile_notice
from teamsmith.support.files import cache_folder

_NO_RADIO = Radio(name="", range=1.0)


class EmbeddedRadio:
    def __init__(self, robots: Sequence[Robot], seed: int, points: Callable[[], Floats]) -> None:
        radios = [robot.radio or _NO_RADIO for robot in robots]
        self.takes_time: Sequence[bool] = [radio.rate is not None for radio in radios]
        self.contends: Sequence[bool] = [radio.shared for radio in radios]
        self.used_seed = any(radio.shared or radio.loss or radio.shadowing for radio in radios)
        keys = (stream_seed(seed, "radio", robot.name) for robot in robots)
        self._radios = np.array(list(map(_row, radios, keys)), RADIO)
        self._points = points
        self._waiting, self._on_air = np.empty((0, 5)), np.empty((0, 2))
        self._under_way = np.empty((0, 4))
        with compile_notice("the radio", cache_folder("radio"), logging.getLogger("teamsmith").info):
            self.carry(self._waiting, np.zeros(len(radios)), None)

    def carry(self, packets: Floats, ranges: Floats, until: float | None) -> Carried:
        places = self._points()
        if until is None:
            ends, receptions = carry(self._radios, places, ranges, packets, np.empty((0, 4)), math.inf)
            return Carried(packets[ends >= 0], receptions, packets[:, 0])
        packets = np.concatenate((self._waiting, packets))
        ends, receptions = carry(self._radios, places, ranges, packets, self._under_way, until)
        self._waiting, is_sent, is_over = packets[ends == math.inf], (ends >= 0) & (ends < math.inf), until + 1e-9
        numbers = np.concatenate((self._on_air[:, 0], packets[:, 0]))
        ends = np.concatenate((self._on_air[:, 1], ends))
        self._on_air = np.column_stack((numbers, ends))[(ends > is_over) & (ends < math.inf)]
        if len(self._on_air):
            self._under_way = receptions[receptions[:, 2] > is_over]
            receptions = receptions[receptions[:, 2] <= is_over]
        else:
            self._under_way = receptions[:0]
        return Carried(packets[is_sent], receptions, numbers[ends <= is_over])

    def close(self) -> None:
        pass


def _row(radio: Radio, key: int) -> tuple[Any, ...]:
    fields = {
        **dict(radio),
        "key": key,
        "rate": radio.rate or math.inf,
        "queue": radio.queue or math.inf,
        "attempt": -1.0,
        "free_at": -1.0,
        "busy_until": -1.0,
        "locked_until": -1.0,
    }
    return tuple(fields.get(name, 0) for name in RADIO.names or ())
