"""Runs a `Swarm`: a round of broadcasts, and then one call for all velocities."""

import math
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teamsmith.algorithm import Swarm, Views
from teamsmith.algorithm.arguments import as_amount
from teamsmith.model import limits
from teamsmith.model.track import Floats
from teamsmith.model.values import draw
from teamsmith.runtime.comms.gossip import Pictures, Round
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.hosting.array_team import Squad
from teamsmith.runtime.hosting.timers import tick_at
from teamsmith.support.errors import TooLargeError


class SwarmRunner:
    def __init__(self, squad: Squad, link: Link, luck: np.random.Generator) -> None:
        if (count := len(squad.numbers)) > limits.SWARM_ROBOTS:
            raise TooLargeError(f"a Swarm can steer at most {limits.SWARM_ROBOTS} robots. A Mesh has no limit.")
        self._squad, self._link, self._luck = squad, link, luck
        self._swarm: Swarm = squad.code
        self._stage, self._numbers, self._radios = squad.stage, squad.numbers, squad.radios
        self._lossy, self._slow, self._shadowed = (self._radios[name].any() for name in ("loss", "delay", "shadowing"))
        self._flies = self._swarm.top_climbs.any()
        self._pictures = Pictures(count)
        self._known = np.eye(count, dtype=bool)
        self._in_flight: dict[int, list[Round]] = defaultdict(list)  # by the step at which they arrive
        self._stage.surveys.append(self._survey)

    def start(self) -> None:
        self._squad.start()
        as_amount(self._swarm.memory, "the memory")
        for name in ("relay", "own_frame"):
            if (value := getattr(self._swarm, name)) not in (True, False):
                raise ValueError(f"{name} is true or false, without quotes, not {value!r}")
        tick_at(self._stage, self._swarm.rate, self._tick)

    def _tick(self) -> None:
        stage, swarm, pictures, now = self._stage, self._swarm, self._pictures, self._stage.time
        poses = stage.poses()[self._numbers]
        places = poses[:, 0] + 1j * poses[:, 1]
        ranges = stage.radio_ranges[self._numbers]
        pictures.note_own(places, now)
        self._broadcast(places, ranges)
        for step in sorted(step for step in self._in_flight if step <= stage.step):
            for arrived in self._in_flight.pop(step):
                pictures.take(arrived._replace(heard=arrived.heard & (ranges >= 0)[:, None]))
        ages = now - pictures.stamps
        self._known = known = ages <= min(swarm.memory + 1e-9, 1e300)
        seen = np.where(known, pictures.places, places[:, None])
        facing = np.exp(1j * poses[:, 2]) if swarm.own_frame else None
        if facing is not None:
            seen = (seen - places[:, None]) / facing[:, None]
        views = Views(
            positions=seen.view(float).reshape(*known.shape, 2),
            known=known.copy(),
            ages=np.where(known, ages, np.inf),
            working=self._squad.working(),
        )
        velocities = self._squad.as_velocities(swarm.control(views), 2)
        self._squad.steer(velocities if facing is None else (velocities.view(complex) * facing[:, None]).view(float))

    def _broadcast(self, places: NDArray[np.complex128], ranges: Floats) -> None:
        offsets = places - places[:, None]  # [receiver, sender], as are the rest
        reach = ranges
        if self._shadowed:
            decibels = self._luck.normal(size=offsets.shape) * self._radios["shadowing"]
            reach = ranges * 10 ** (decibels / (10 * self._radios["exponent"]))
        distances = np.abs(offsets)
        if self._flies:
            altitudes = self._stage.points()[self._numbers, 2]
            distances = np.hypot(distances, altitudes - altitudes[:, None])
        heard = distances <= reach
        if self._lossy:
            heard &= self._luck.random(heard.shape) >= self._radios["loss"]
        senders, turns = self._measured(places, offsets) if self._swarm.own_frame else (None, None)
        delays: Any = self._radios["delay"] if self._slow else 0.0
        for key, effect in (each for each in self._link.disturbances if "packets" in each.effect.message_kinds):
            hit = self._squad.struck_by(effect)
            hit = hit & (self._luck.random(heard.shape) < effect.share if effect.share < 1 else heard)
            amount = draw(effect.amount, self._stage.luck("message", *key))
            if effect.verb == "drop":
                heard &= ~hit
            elif effect.verb == "delay":
                delays = delays + amount * hit
            elif not effect.relative:
                far, angle = self._luck.random((2, *heard.shape))
                senders = (places if senders is None else senders) + hit * amount * np.sqrt(far) * np.exp(
                    math.tau * 1j * angle
                )
        self._count(heard, ranges >= 0)
        sent, step_at = self._pictures.to_send(self._swarm.relay), self._stage.scenario.clock.step_at
        for delay in np.unique(delays).tolist() if np.ndim(delays) else [0.0]:
            arrival = step_at(self._stage.time + delay)
            self._in_flight[arrival].append(Round(heard & (delays == delay), *sent, senders, turns))

    def _count(self, heard: NDArray[np.bool_], working: NDArray[np.bool_]) -> None:
        traffic, numbers = self._stage.traffic, self._numbers
        traffic["packets_sent"][numbers] += working
        traffic["packets_received"][numbers] += (heard.sum(axis=1) - heard.diagonal()) * working

    def _measured(self, places: NDArray[np.complex128], offsets: NDArray[np.complex128]) -> tuple[Any, Any]:
        """Where range and bearing put each sender, and the error in the turn between the two robots' frames.

        That turn follows from the bearings at which each sees the other, so it has the errors of both.
        """
        by_range, by_bearing = (
            self._luck.normal(size=offsets.shape) * noise[:, None] if noise.any() else np.zeros(offsets.shape)
            for noise in (self._radios["range_noise"], self._radios["bearing_noise"])
        )
        seen = np.maximum(np.abs(offsets) + by_range, 0.0) * np.exp(1j * (np.angle(offsets) + by_bearing))
        return places[:, None] + seen, np.exp(1j * (by_bearing - by_bearing.T))

    def _survey(self, robots: Collection[str]) -> tuple[int, int]:
        rows = [row for row, name in enumerate(self._swarm.team) if name in robots]
        return int(self._known[rows][:, rows].sum()) - len(rows), len(rows) * (len(rows) - 1)
