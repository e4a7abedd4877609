"""Runs a `Mesh`: the robots that have news send their places along their links, and one call gives all velocities."""

import math
from collections import defaultdict
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from teamsmith.algorithm import Mesh, MeshViews
from teamsmith.algorithm.toolbox import Trigger
from teamsmith.algorithm.toolbox.batches import as_links
from teamsmith.model.track import Floats, Numbers
from teamsmith.model.values import draw
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.hosting.array_team import Squad
from teamsmith.runtime.hosting.timers import tick_at
from teamsmith.support.compiling import compiled_into
from teamsmith.support.files import cache_folder


class MeshRunner:
    """Its arrays are by link and by the end that listens."""

    def __init__(self, squad: Squad, link: Link, luck: np.random.Generator) -> None:
        self._squad, self._stage, self._link, self._luck = squad, squad.stage, link, luck
        self._mesh: Mesh = squad.code
        self._in_flight: dict[int, list[tuple[Floats, Floats]]] = defaultdict(list)  # places and times, by step

    def start(self) -> None:
        squad, mesh = self._squad, self._mesh
        squad.start()
        if not hasattr(mesh, "links"):
            raise ValueError(f"{type(mesh).__name__}.on_start() must set self.links to pairs of rows")
        self._links = as_links(mesh.links)
        if self._links.max(initial=0) >= len(mesh.team):
            raise ValueError(f"a link is to row {self._links.max()}, but the team has {len(mesh.team)} robots")
        self._senders = self._links[:, ::-1]
        self._stage.fixed_links += map(tuple, squad.numbers[self._links].tolist())
        self._trigger = Trigger(mesh.threshold, mesh.heartbeat)
        self._heard, self._stamps = np.full((*self._links.shape, 3), np.nan), np.full(self._links.shape, -np.inf)
        self._is_ideal = not any(squad.radios[name].any() for name in ("loss", "delay", "shadowing"))
        self._full_reach = np.ones(self._links.shape)
        self._accounts = self._stage.traffic["packets_sent"], self._stage.traffic["packets_received"]
        self._stage.surveys.append(self._survey)
        tick_at(self._stage, mesh.rate, self._tick)

    def _tick(self) -> None:
        squad, now = self._squad, self._stage.time
        places = self._stage.physics.points()
        if len(places) > len(squad.numbers):
            places = places.take(squad.numbers, axis=0)
        due = self._trigger.due(places, now)
        if self._is_ideal and not self._link.disturbances and not self._in_flight:
            self._send(places, due, self._full_reach, self._heard, self._stamps)
        else:
            self._send_with_trouble(places, due)
        views = MeshViews(places, self._heard.copy(), now - self._stamps, squad.working())
        squad.steer(squad.as_velocities(self._mesh.control(views), 3))

    def _send(self, places: Floats, due: NDArray[np.bool_], reach: Floats, heard: Floats, stamps: Floats) -> None:
        stage, numbers = self._stage, self._squad.numbers
        _send(places, due, self._links, reach, numbers, stage.radio_ranges, stage.time, heard, stamps, *self._accounts)

    def _send_with_trouble(self, places: Floats, due: NDArray[np.bool_]) -> None:
        stage, luck, shape = self._stage, self._luck, self._links.shape
        loss, delays, shadowing, exponent = (
            self._squad.radios[name][self._senders] for name in ("loss", "delay", "shadowing", "exponent")
        )
        reach = 10 ** (luck.normal(size=shape) * shadowing / (10 * exponent)) if shadowing.any() else np.ones(shape)
        if loss.any():
            reach[luck.random(shape) < loss] = np.nan
        errors = np.zeros((*shape, 3))
        for key, effect in (each for each in self._link.disturbances if "packets" in each.effect.message_kinds):
            hit = self._squad.struck_by(effect)[self._senders]
            hit &= luck.random(shape) < effect.share if effect.share < 1 else True
            amount = draw(effect.amount, stage.luck("message", *key))
            if effect.verb == "drop":
                reach[hit] = np.nan
            elif effect.verb == "delay":
                delays = delays + amount * hit
            elif not effect.relative:
                far, angle = luck.random((2, *shape, 1))
                errors[..., :2] += (hit[..., None] * amount * np.sqrt(far) * np.exp(math.tau * 1j * angle)).view(float)
        heard, stamps = np.full((*shape, 3), np.nan), np.full(shape, -np.inf)
        self._send(places, due, reach, heard, stamps)
        for delay in np.unique(delays).tolist():
            arrival = stage.scenario.clock.step_at(stage.time + delay)
            self._in_flight[arrival].append((heard + errors, np.where(delays == delay, stamps, -np.inf)))
        listening = stage.radio_ranges[self._squad.numbers[self._links]] >= 0
        for step in [step for step in self._in_flight if step <= stage.step]:
            for heard, stamps in self._in_flight.pop(step):
                newer = (stamps > self._stamps) & listening
                self._heard[newer], self._stamps[newer] = heard[newer], stamps[newer]

    def _survey(self, robots: Collection[str]) -> tuple[int, int]:
        counted = np.array([name in robots for name in self._mesh.team])[self._links].all(axis=1)
        return int(np.isfinite(self._stamps[counted]).sum()), 2 * int(counted.sum())


@compiled_into(cache_folder("runtime"))
def _send(
    places: Floats,
    due: NDArray[np.bool_],
    links: Numbers,
    reach: Floats,
    numbers: Numbers,
    ranges: Floats,
    now: float,
    heard: Floats,
    stamps: Floats,
    sent: Floats,
    received: Floats,
) -> None:
    """`reach` is the share of the sender's range that this packet carries, or NaN if it is lost."""
    for row in range(len(places)):
        sent[numbers[row]] += due[row] and ranges[numbers[row]] >= 0
    for link in range(len(links)):
        for end in range(2):
            listener, sender = links[link, end], links[link, 1 - end]
            if due[sender] and ranges[numbers[sender]] >= 0 and ranges[numbers[listener]] >= 0:
                squared = 0.0
                for axis in range(3):
                    squared += (places[listener, axis] - places[sender, axis]) ** 2
                if squared <= (reach[link, end] * ranges[numbers[sender]]) ** 2:
                    stamps[link, end] = now
                    received[numbers[listener]] += 1
                    for axis in range(3):
                        heard[link, end, axis] = places[sender, axis]
