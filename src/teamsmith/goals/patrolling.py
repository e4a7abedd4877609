"""The goal of coming by again and again."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Annotated, ClassVar

from teamsmith.goals.monitor import Monitor
from teamsmith.model.frozen import Frozen
from teamsmith.model.hardware import Footprint
from teamsmith.model.properties import Property
from teamsmith.model.world import Site


class PatrolOptions(Frozen):
    within: Annotated[float, Property("How near to a site a robot must come", "m", positive=True)] = 1.0
    laps: Annotated[int, Property("Passes that each site needs", form="whole")] = 1
    every: Annotated[float | None, Property("The longest that a site may go unattended", "s", positive=True)] = None


class Patrol(Monitor):
    """Pass every site often enough. With `every`, that must last until the deadline."""

    target_kind = "site"
    Options = PatrolOptions
    results: ClassVar[Mapping[str, str]] = {"laps": "", "longest_gap": "s"}

    def prepare(self) -> None:
        self.longest_gap = 0.0
        self._passes: Counter[Site] = Counter()
        self._present: Counter[Site] = Counter()
        self._alone_since: dict[Site, float] = {}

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
                self.context.watch(
                    robot, site.position, Footprint(self.settings.within), partial(self._cross, robot, site)
                )
        self._complete_if_done()

    def on_deadline(self) -> None:
        for site in self.sites:
            self._measure_gap(site)
        if self.remaining:
            self.change("missed", f"{self.laps} of {self.settings.laps} laps done")
        self.change("completed")

    def _cross(self, robot: str, site: Site, inside: bool) -> None:
        self._present[site] += 1 if inside else -1
        if self.watching and inside and site in self._alone_since:
            self._measure_gap(site)
            del self._alone_since[site]
            self._passes[site] += 1
            self.single_out(robot, site.position)
            self._complete_if_done()
        elif not self._present[site]:
            self._leave(site)

    def _leave(self, site: Site) -> None:
        self._alone_since[site] = self.context.time
        if self.settings.every:
            overdue = self.context.time + self.settings.every + self.context.scenario.clock.time_step / 2
            self.context.at(overdue, partial(self._measure_gap, site))

    def _measure_gap(self, site: Site) -> None:
        if self.watching and site in self._alone_since:
            gap = round(self.context.time - self._alone_since[site], 9)
            self.longest_gap = max(self.longest_gap, gap)
            if self.settings.every and gap > self.settings.every:
                self.change("violated", f"nobody passed {site.name} for {self.settings.every:g} s")

    def _complete_if_done(self) -> None:
        if not self.settings.every and not self.remaining:
            self.change("completed")
