"""The goal of coming by again and again."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, ClassVar

from teamsmith.algorithm import EnergyLevel, Failure, Recovery
from teamsmith.goals.monitor import NEEDS, Monitor, ToolChange
from teamsmith.model.frozen import Frozen
from teamsmith.model.hardware import Footprint
from teamsmith.model.properties import Property
from teamsmith.model.scenario import instant
from teamsmith.model.world import Site

_SLACK = 1e-6  # s; a robot that comes just in time is in time


class PatrolOptions(Frozen):
    within: Annotated[float, Property("How near to a site a robot must come", "m", positive=True)] = 1.0
    laps: Annotated[int, Property("Passes that each site needs", form="whole")] = 1
    every: Annotated[float | None, Property("The longest that a site may go unattended", "s", positive=True)] = None
    needs: Annotated[str, NEEDS] = ""


class Patrol(Monitor):
    """Have working robots pass every site often enough. With `every`, that must last until the deadline."""

    target_kind = "site"
    Options = PatrolOptions
    results: ClassVar[Mapping[str, str]] = {"laps": "", "longest_gap": "s", "up_to_date": "", "lapses": ""}
    samples = ("up_to_date", "lapses")

    def prepare(self) -> None:
        self.longest_gap = 0.0
        self._passes: Counter[Site] = Counter()
        self._finished = 0  # sites that have had all their passes
        self._near: dict[str, set[Site]] = defaultdict(set)  # by robot
        self._attendants: dict[Site, set[str]] = defaultdict(set)
        self._alone_since: dict[Site, float] = {}
        self._lapses: dict[Site, list[float]] = defaultdict(list)  # how long each has lasted

    @property
    def lapses(self) -> list[float]:
        return [len(self._lapses_so_far(site)) for site in self.sites]

    @property
    def up_to_date(self) -> list[float]:
        return [max(0.0, 1 - sum(self._lapses_so_far(site)) / (self.lasted or 1.0)) for site in self.sites]

    @property
    def laps(self) -> int:
        return min((self._passes[site] for site in self.sites), default=0)

    @property
    def remaining(self) -> tuple[Site, ...]:
        return tuple(site for site in self.sites if self._passes[site] < self.settings.laps)

    def share_done(self) -> float:
        laps: int = self.settings.laps
        return sum(min(laps, self._passes[site]) for site in self.sites) / max(1, laps * len(self.sites))

    def on_start(self) -> None:
        for site in self.sites:
            self._leave(site)
            for robot in self.participants:
                near = Footprint(self.settings.within, is_flat=True)
                self.context.watch(robot, site.position, near, partial(self._cross, robot, site), (self.name, site))
        self._complete_if_done()

    def on_deadline(self) -> None:
        for site in self.sites:
            self._end_gap(site)
        if self.remaining:
            self.change("missed", f"{self.laps} of {self.settings.laps} laps done{self.hindrances()}")
        self.change("completed")

    def on_event(self, event: Any) -> None:
        if isinstance(event, Failure | Recovery | EnergyLevel | ToolChange):
            for site in sorted(self._near[event.robot.name], key=lambda each: each.name):
                self._attend(event.robot.name, site, is_a_pass=not self._passes[site])

    def _cross(self, robot: str, site: Site, inside: bool) -> None:
        if self.watching:
            (self._near[robot].add if inside else self._near[robot].discard)(site)
            self._attend(robot, site, is_a_pass=True)

    def _attend(self, robot: str, site: Site, *, is_a_pass: bool) -> None:
        attendants = self._attendants[site]
        if site in self._near[robot] and self.context.is_in_use(robot, self.settings.needs):
            attendants.add(robot)
            if site in self._alone_since:
                self._end_gap(site)
                self._passes[site] += is_a_pass
                self._finished += is_a_pass and self._passes[site] == self.settings.laps
                self.single_out(robot, site.position)
                self._complete_if_done()
        elif robot in attendants:
            attendants.remove(robot)
            if not attendants:
                self._leave(site)

    def _leave(self, site: Site) -> None:
        since = self._alone_since[site] = self.context.time
        end = self.deadline
        if self.settings.every and (due := since + self.settings.every) < end - _SLACK:
            self.context.at(due + _SLACK, partial(self._call_overdue, site, since))

    def _call_overdue(self, site: Site, since: float) -> None:
        if self._alone_since.get(site) == since:
            every = self.settings.every
            detail = f"nobody passed {site.name} for {every:g} s{self.hindrances()}"
            self.change("violated", detail, instant(since + every))

    def _end_gap(self, site: Site) -> None:
        self._lapses[site] += self._open_lapse(site)
        gap = instant(self.context.time - self._alone_since.pop(site, self.context.time))
        self.longest_gap = max(self.longest_gap, gap)

    def _open_lapse(self, site: Site) -> list[float]:
        overdue = self.context.time - self._alone_since.get(site, math.inf) - (self.settings.every or math.inf)
        return [overdue] if overdue > _SLACK else []

    def _lapses_so_far(self, site: Site) -> list[float]:
        """A patrol that never started has kept nothing up to date."""
        return [math.inf] if self._started_at is None else self._lapses[site] + self._open_lapse(site)

    def _complete_if_done(self) -> None:
        if not self.settings.every and (self._finished >= len(self.sites) or not self.settings.laps):
            self.change("completed")
