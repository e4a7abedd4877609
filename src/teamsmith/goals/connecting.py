"""The goal of staying in radio contact, with measures of the team's graph over time."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import NormalDist
from typing import Annotated, Any, ClassVar

from teamsmith.goals.monitor import FLAG, Monitor
from teamsmith.model.faults import Effect
from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Shape
from teamsmith.model.properties import Property
from teamsmith.model.track import TIME, Floats, Paths, X, Y
from teamsmith.model.values import Noisy, mean_of

MEASURES = {"lambda2": "", "gradient": "/m", "robustness": "", "vulnerability": "", "area": "m^2"}
OVER_TIME = ("first_", "lowest_", "highest_", "mean_")
_BATCH_LINKS = 1 << 18


class KeepConnectedOptions(Frozen):
    delivery: Annotated[float, Property("Least share of packets that a link delivers", positive=True, most=1)] = 0.1
    width: Annotated[float | None, Property("Links weigh less with distance, by this", "m", positive=True)] = None
    reach: Annotated[float | None, Property("Radius of the disc that a robot covers", "m", positive=True)] = None
    paths: Annotated[int, Property("Most ways to a weak neighbour", form="whole", least=1)] = 1
    period: Annotated[float, Property("Time between measurements", "s", positive=True)] = 1.0


class KeepConnected(Monitor):
    """Keep a chain of two-way radio links between any two participants that no fault has put out of action."""

    region = "refused"
    Options = KeepConnectedOptions
    results: ClassVar[Mapping[str, str]] = {
        "connected": FLAG,
        "survivors": "",
        "violations": "",
        "informed": "",
        **{when + name: unit for name, unit in MEASURES.items() for when in ("", *OVER_TIME)},
    }
    follows_track = True

    def prepare(self) -> None:
        self.connected, self.survivors, self.violations, self.informed = False, 0, 0, 0.0
        self._values: dict[str, float] = {}
        self._measured: tuple[float, float] | None = None  # the first and the last time
        self._waiting: list[tuple[float, Floats, list[float], list[bool], list[bool]]] = []

    def result(self, name: str) -> Any:
        if name.rpartition("_")[2] not in MEASURES:
            return super().result(name)
        self._measure()
        if name == "lowest_lambda2" and self.violations:  # it may have split between two measurements
            return 0.0
        return self._values.get(name, 0.0)

    def on_start(self) -> None:
        from teamsmith.navigation.propagation.solids import loss_records, solids_of

        scenario = self.context.scenario
        self._numbers = [self.context.number_of[name] for name in self.participants]
        self._radios = [scenario.robots[number].radio for number in self._numbers]
        self._covers = [self.settings.reach or (radio.range if radio else 0.0) for radio in self._radios]
        self._solids, self._records = solids_of(scenario.world), loss_records(self._radios)
        self._regions = {region.name: region.shape for region in scenario.world.regions}
        self._fastest = max((scenario.robots[number].top_speed_in_space for number in self._numbers), default=0.0)
        self.every(self.settings.period, self._look)

    def on_paths(self, paths: Paths) -> None:
        import numpy as np

        from teamsmith.navigation.propagation.links import turns

        if paths.end <= paths.start:  # what holds between two faults of one instant lasts no time
            return
        rows = self._members()
        if reason := self._too_few(rows):
            self._turn(paths.start, reason)
            return
        own, drops, records = paths.of(rows), self._drops(), self._records[rows]
        shapes = [self._regions[name] for name in {drop.region for drop in drops if drop.region}]
        borders = {time for shape in shapes for row in rows for time in _times_on_border(paths[row], shape)}
        for start, end in pairwise(sorted({paths.start, *borders, paths.end})):
            middle = (start + end) / 2
            for member, row in enumerate(rows):
                place = [np.interp(middle, paths[row][:, TIME], paths[row][:, axis]) for axis in (X, Y) if shapes]
                records["reach"][member] = self._reach(row, drops, place)
            for time, is_whole in turns(self._solids, records, own.knots, own.firsts, start, end):
                self._turn(time, "" if is_whole else "the team is split")

    def quiet_for(self) -> float:
        spare = self._range_to_spare()
        if spare < 0 or not self._fastest:
            return 0.0 if spare < 0 else math.inf
        is_open = not len(self._solids.edges) and not any(drop.region for drop in self._drops())
        return spare / (2 * self._fastest) if is_open else 0.0

    def on_deadline(self) -> None:
        self._note()
        rows = self._members()
        reason = self._too_few(rows)
        self._turn(self.context.time, reason or ("the team is split" if self._range_to_spare() < 0 else ""))
        self.informed = 0.0 if reason else self.context.informed({self.participants[row] for row in rows})
        self.change("completed")

    def _members(self) -> list[int]:
        """A robot that has run flat stays one, and has no links."""
        return [row for row, name in enumerate(self.participants) if not self.context.is_lost(name)]

    def _too_few(self, rows: Sequence[int]) -> str:
        self.survivors = sum(self.context.working[self._numbers[row]] for row in rows)
        if not self.survivors:
            return "none is left"
        return "only one is left" if self.survivors == 1 < len(self.participants) else ""

    def _drops(self) -> list[Effect]:
        effects = (each.effect for each in self.context.disturbances if "packets" in each.effect.message_kinds)
        return [
            each for each in effects if each.verb == "drop" or (each.verb == "delay" and self._is_never(each.amount))
        ]

    def _is_never(self, delay: Noisy) -> bool:
        return mean_of(delay) >= self.context.scenario.clock.duration

    def _reach(self, row: int, drops: Sequence[Effect], place: Sequence[float]) -> float:
        """How far, in the open, enough of its packets arrive. That is never taken to be beyond its range."""
        name, radio = self.participants[row], self._radios[row]
        if not radio or self._is_never(radio.delay):
            return -1.0
        passing, needed = 1 - radio.loss, self.settings.delivery
        for drop in drops:
            if name in drop.subjects and (not drop.region or self._regions[drop.region].contains(place)):
                passing *= 1 - drop.share
        if passing < needed * (1 - 1e-9) or (radio.shadowing and passing <= needed):
            return -1.0
        margin = radio.shadowing and radio.shadowing * max(0.0, NormalDist().inv_cdf(needed / passing))
        return float(self.context.radio_range(name) * 10 ** (-margin / (10 * radio.exponent)))

    def _range_to_spare(self) -> float:
        """Of the weakest link that the team needs now, as if there were no solids. Negative if it is split."""
        from teamsmith.navigation.propagation.links import spanning_tree

        rows, drops = self._members(), self._drops()
        if self._too_few(rows):
            return -1.0
        places, records = self.context.points()[self._numbers][rows], self._records[rows]
        records["reach"] = [self._reach(row, drops, place) for row, place in zip(rows, places.tolist(), strict=True)]
        parents, spare = spanning_tree(self._solids, records, places)
        return max(spare, 0.0) if parents.min() >= 0 else -1.0

    def _turn(self, time: float, trouble: str) -> None:
        if trouble and (self.connected or not self.violations):
            self.violations += 1
            self.change("violated", trouble, time)
        self.connected = not trouble

    def _look(self) -> None:
        if self.context.time < self.deadline:
            self._note()
        if len(self._waiting) * (1 + len(self._numbers) ** 2) > _BATCH_LINKS:
            self._measure()

    def _note(self) -> None:
        context, drops = self.context, self._drops()
        places = context.points()[self._numbers]
        reaches = [self._reach(row, drops, place) for row, place in enumerate(places.tolist())]
        are_members = [not context.is_lost(name) for name in self.participants]
        if self._waiting and self._waiting[-1][0] == context.time:
            self._waiting.pop()
        self._waiting.append((context.time, places, reaches, are_members, [context.working[n] for n in self._numbers]))

    def _measure(self) -> None:
        if not self._waiting:
            return
        import numpy as np

        from teamsmith.algorithm import toolbox
        from teamsmith.navigation.propagation.links import link_tables

        (times, positions, reaches, members, working), self._waiting = (
            map(np.array, zip(*self._waiting, strict=True)),
            [],
        )
        width, links = self.settings.width, link_tables(self._solids, self._records, reaches, positions)
        weights = links * toolbox.link_weights(positions, math.inf, width=width)
        lambda2, gradient = toolbox.connectivity_gradient(positions, weights, width or math.inf, members)
        series = {
            "lambda2": lambda2,
            "gradient": np.linalg.norm(gradient, axis=2).max(axis=1, initial=0.0),
            "robustness": toolbox.robustness_level(links, members),
            "vulnerability": toolbox.vulnerability(links, self.settings.paths).max(axis=1, initial=0.0),
            "area": toolbox.covered_area(positions[..., :2], self._covers, working),
        }
        first, last = self._measured or (times[0], times[0])
        for name, values in series.items():
            self._sum_up(name, values, np.diff([first, last, *times]))
        self._measured = first, times[-1]

    def _sum_up(self, name: str, values: Floats, spans: Floats) -> None:
        """Each value holds until the next. The spans are those of the mean so far, of the last value, and of these."""
        known, seconds = self._values, spans.sum()
        total = spans @ [known.get(f"mean_{name}", 0.0), known.get(name, 0.0), *values[:-1]]
        known[f"mean_{name}"] = float(total / seconds if seconds else values[-1])
        known[name] = float(values[-1])
        known.setdefault(f"first_{name}", float(values[0]))
        known[f"lowest_{name}"] = min(known.get(f"lowest_{name}", math.inf), float(values.min()))
        known[f"highest_{name}"] = max(known.get(f"highest_{name}", -math.inf), float(values.max()))


def _times_on_border(knots: Floats, shape: Shape) -> list[float]:
    import numpy as np

    places, times = knots[:, X] + 1j * knots[:, Y], []
    for start, end in shape.edges():
        if start != end:
            seen = (places - complex(*start)) / (complex(*end) - complex(*start))  # the edge runs from 0 to 1
            moves = np.flatnonzero((seen.imag[:-1] > 0) != (seen.imag[1:] > 0))
            shares = seen.imag[moves] / (seen.imag[moves] - seen.imag[moves + 1])
            along = seen.real[moves] + shares * np.diff(seen.real)[moves]
            when = knots[moves, TIME] + shares * np.diff(knots[:, TIME])[moves]
            times += when[abs(along - 0.5) <= 0.5 + 1e-9].tolist()
    return times
