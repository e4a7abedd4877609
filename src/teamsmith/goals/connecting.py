"""The goal of staying in radio contact, with measures of the team's graph over time."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from teamsmith.goals.monitor import FLAG, Monitor
from teamsmith.model.frozen import Frozen
from teamsmith.model.properties import Property
from teamsmith.model.track import Floats, Track

MEASURES = {"lambda2": "", "gradient": "/m", "robustness": "", "vulnerability": "", "area": "m^2"}
OVER_TIME = ("first_", "lowest_", "highest_", "mean_")
_BATCH_LINKS = 1 << 18


class KeepConnectedOptions(Frozen):
    width: Annotated[float | None, Property("Links weigh less with distance, by this", "m", positive=True)] = None
    reach: Annotated[float | None, Property("Radius of the disc that a robot covers", "m", positive=True)] = None
    paths: Annotated[int, Property("Most ways to a weak neighbour", form="whole", least=1)] = 1
    period: Annotated[float, Property("Time between measurements", "s", positive=True)] = 1.0


class KeepConnected(Monitor):
    """Keep a chain of two-way radio links between any two participants that are working."""

    region = "refused"
    Options = KeepConnectedOptions
    results: ClassVar[Mapping[str, str]] = {
        "connected": FLAG,
        "survivors": "",
        "violations": "",
        "informed": "",
        **{when + name: unit for name, unit in MEASURES.items() for when in ("", *OVER_TIME)},
    }
    follows_track = True  # it measures in batches, and so catches up in the same way

    def prepare(self) -> None:
        self.connected, self.survivors, self.violations, self.informed = False, 0, 0, 0.0
        self._values: dict[str, float] = {}
        self._count = 0
        self._waiting: list[tuple[float, Floats, list[float], list[bool]]] = []

    def result(self, name: str) -> Any:
        return self._values.get(name, 0.0) if name.rpartition("_")[2] in MEASURES else super().result(name)

    def on_start(self) -> None:
        self._numbers = [self.context.number_of[name] for name in self.participants]
        radios = (self.context.scenario.robots[number].radio for number in self._numbers)
        self._reach = [self.settings.reach or (radio.range if radio else 0.0) for radio in radios]
        self.every(self.settings.period, self._look)

    def on_track(self, track: Track) -> None:
        self._measure()

    def on_deadline(self) -> None:
        self._waiting = [each for each in self._waiting if each[0] < self.context.time]
        self._note()
        self._measure()
        self.informed = self.context.informed({name for name in self.participants if self.context.robots[name].working})
        self.change("completed")

    def _look(self) -> None:
        if self.context.time < min(self.goal.latest, self.context.scenario.clock.duration):
            self._note()
        if len(self._waiting) * (1 + len(self._numbers) ** 2) > _BATCH_LINKS:
            self._measure()

    def _note(self) -> None:
        context, names = self.context, self.participants
        working = [context.robots[name].working for name in names]
        self._waiting.append(
            (context.time, context.points()[self._numbers], list(map(context.radio_range, names)), working)
        )

    def _measure(self) -> None:
        if not self._waiting:
            return
        import numpy as np

        from teamsmith.algorithm import toolbox

        times, *columns = zip(*self._waiting, strict=True)
        (positions, ranges, working), self._waiting = map(np.array, columns), []
        width, survivors = self.settings.width, working.sum(axis=1)
        weights = toolbox.link_weights(positions, ranges, width=width, present=working)
        lambda2, gradient = toolbox.connectivity_gradient(positions, weights, width or math.inf, working)
        links = toolbox.link_weights(positions, ranges, present=working)  # as a faint link's weight can round to 0
        robustness = toolbox.robustness_level(links, working)
        series = {
            "lambda2": lambda2,
            "gradient": np.linalg.norm(gradient, axis=2).max(axis=1, initial=0.0),
            "robustness": robustness,
            "vulnerability": toolbox.vulnerability(links, self.settings.paths).max(axis=1, initial=0.0),
            "area": toolbox.covered_area(positions[..., :2], self._reach, working),
        }
        for name, values in series.items():
            self._sum_up(name, values)
        for sample, connected in enumerate(((robustness > 0) | (survivors == 1)).tolist()):
            if not connected and (self.connected or self._count + sample == 0):
                self.violations += 1
                self.change("violated", "the team is split" if survivors[sample] else "none is left", times[sample])
            self.connected = connected
        self._count, self.survivors = self._count + len(times), int(survivors[-1])

    def _sum_up(self, name: str, values: Floats) -> None:
        known, count = self._values, self._count
        known[name] = float(values[-1])
        known.setdefault(f"first_{name}", float(values[0]))
        known[f"lowest_{name}"] = min(known.get(f"lowest_{name}", math.inf), float(values.min()))
        known[f"highest_{name}"] = max(known.get(f"highest_{name}", -math.inf), float(values.max()))
        known[f"mean_{name}"] = (count * known.get(f"mean_{name}", 0.0) + float(values.sum())) / (count + len(values))
