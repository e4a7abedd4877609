"""Runs the array form of onboard code: a round of broadcasts, and then one call for all velocities."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teamsmith.algorithm import Swarm, Views
from teamsmith.algorithm.arguments import as_amount
from teamsmith.model import limits
from teamsmith.model.errors import RefusedError, TooLargeError
from teamsmith.model.hardware import Radio
from teamsmith.model.track import Floats
from teamsmith.model.values import draw
from teamsmith.simulators.runtime.gossip import Pictures, Round
from teamsmith.simulators.runtime.host import AlgorithmHost
from teamsmith.simulators.runtime.link import Link
from teamsmith.simulators.runtime.orders import CommandedRobot
from teamsmith.simulators.runtime.stage import Stage
from teamsmith.simulators.runtime.timers import tick_at

_NO_RADIO = Radio(name="", range=0.0)


class SwarmRunner:
    def __init__(
        self,
        swarm: Swarm,
        robots: Sequence[CommandedRobot],
        stage: Stage,
        link: Link,
        host: AlgorithmHost,
        luck: np.random.Generator,
    ) -> None:
        if len(robots) > limits.SWARM_ROBOTS:
            raise TooLargeError(f"a Swarm can steer at most {limits.SWARM_ROBOTS} robots")
        if stage.physics.has_outside_air:
            raise RefusedError("a Swarm's broadcasts are no packets, so a network simulator cannot carry them")
        self._swarm, self._robots, self._stage = swarm, robots, stage
        self._link, self._host, self._luck = link, host, luck
        self._numbers = np.array([stage.number_of[robot.name] for robot in robots])
        radios = [stage.scenario.robots[number].radio or _NO_RADIO for number in self._numbers]
        self._radios = {
            name: np.array([getattr(radio, name) for radio in radios])
            for name in ("range", "loss", "delay", "range_noise", "bearing_noise", "shadowing", "exponent")
        }
        if timed := next((robot.name for robot, radio in zip(robots, radios, strict=True) if radio.rate), None):
            raise RefusedError(f"a Swarm's broadcasts take no time, so it cannot honour the rate of {timed}'s radio")
        self._lossy, self._slow = self._radios["loss"].any(), self._radios["delay"].any()
        self._pictures = Pictures(len(robots))
        self._known = np.eye(len(robots), dtype=bool)
        self._in_flight: dict[int, list[Round]] = defaultdict(list)  # by the step at which they arrive
        swarm._teamsmith_host, swarm.team = self, tuple(robot.name for robot in robots)
        swarm.top_speeds, swarm.ranges = np.array([robot.top_speed for robot in robots]), self._radios["range"].copy()
        stage.surveys.append(self._survey)

    @property
    def time(self) -> float:
        return self._stage.time

    def set_variable(self, name: str, value: Any, robot: int) -> None:
        self._host.set_variable(name, value, self._robots[robot])

    def start(self) -> None:
        self._swarm.__init__()  # type: ignore[misc]
        self._swarm.on_start()
        as_amount(self._swarm.memory, "the memory")
        for name in ("relay", "own_frame"):
            if (value := getattr(self._swarm, name)) not in (True, False):
                raise ValueError(f"{name} is true or false, without quotes, not {value!r}")
        tick_at(self._stage, self._swarm.rate, self._tick)

    def _tick(self) -> None:
        stage, swarm, pictures, now = self._stage, self._swarm, self._pictures, self.time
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
            working=np.array([robot.working for robot in self._robots]),
        )
        self._steer(swarm.control(views), views.working, facing)

    def _broadcast(self, places: NDArray[np.complex128], ranges: Floats) -> None:
        offsets = places - places[:, None]  # [receiver, sender], as are the rest
        reach = ranges
        if self._radios["shadowing"].any():
            decibels = self._luck.normal(size=offsets.shape) * self._radios["shadowing"]
            reach = ranges * 10 ** (decibels / (10 * self._radios["exponent"]))
        heard = np.abs(offsets) <= reach
        if self._lossy:
            heard &= self._luck.random(heard.shape) >= self._radios["loss"]
        senders, turns = self._measured(places, offsets) if self._swarm.own_frame else (None, None)
        delays: Any = self._radios["delay"] if self._slow else 0.0
        for key, effect in (each for each in self._link.disturbances if "packets" in each.effect.traffic):
            team, stage = self._swarm.team, self._stage
            hit = np.array([name in effect.subjects and stage.is_in(name, effect.region) for name in team])
            hit = hit & (self._luck.random(heard.shape) < effect.share if effect.share < 1 else heard)
            amount = draw(effect.amount, stage.luck("message", *key))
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
            self._in_flight[step_at(self.time + delay)].append(Round(heard & (delays == delay), *sent, senders, turns))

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

    def _steer(self, answer: Any, working: NDArray[np.bool_], facing: NDArray[np.complex128] | None) -> None:
        """A robot that has orders or a velocity from the central algorithm follows those."""
        velocities = np.array(answer, float, order="C")
        if velocities.shape != (len(self._robots), 2):
            raise ValueError(
                f"control() must give an array of the shape ({len(self._robots)}, 2), not {velocities.shape}"
            )
        wanted = np.where(working, velocities.view(complex)[:, 0], 0.0)
        if not np.isfinite(wanted).all():
            raise ValueError(
                f"control() gave {self._swarm.team[int(np.isfinite(wanted).argmin())]} a velocity that is not finite"
            )
        fastest = np.array([robot._body.cruising_limit if robot._body.idle else 0.0 for robot in self._robots])
        wanted *= fastest / np.maximum(np.abs(wanted), np.maximum(fastest, 1e-300))
        wanted = wanted if facing is None else wanted * facing
        free = fastest > 0
        self._stage.physics.set_velocities(self._numbers[free].tolist(), wanted[free].view(float).reshape(-1, 2))

    def _survey(self, robots: Collection[str]) -> tuple[int, int]:
        rows = [row for row, name in enumerate(self._swarm.team) if name in robots]
        return int(self._known[rows][:, rows].sum()) - len(rows), len(rows) * (len(rows) - 1)
