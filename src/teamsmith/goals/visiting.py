"""Goals that are met by getting somewhere."""

from collections.abc import Mapping
from functools import partial
from itertools import filterfalse
from statistics import fmean
from typing import Annotated, Any, ClassVar

from teamsmith.algorithm import Recovery, TaskDone
from teamsmith.goals.monitor import NEEDS, Monitor, Task
from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Footprint
from teamsmith.model.properties import Property
from teamsmith.model.values import Noisy
from teamsmith.model.world import Site


class VisitOptions(Frozen):
    dwell: Annotated[Noisy, Property("Time that the task takes at each site", "s", noisy=True)] = 0.0
    energy: Annotated[Noisy, Property("Energy that it takes, when it ends", "J", noisy=True, energy=True)] = 0.0
    needs: Annotated[str, NEEDS] = ""


class Visit(Monitor):
    """Do a task at every site."""

    target_kind = "site"
    Options = VisitOptions
    results: ClassVar[Mapping[str, str]] = {"completed": "", "total": ""}

    def prepare(self) -> None:
        self._names = {site.name for site in self.sites}
        self._done: set[str] = set()

    @property
    def total(self) -> int:
        return len(self.sites)

    @property
    def completed(self) -> int:
        return len(self._done)

    @property
    def remaining(self) -> tuple[Site, ...]:
        return tuple(site for site in self.sites if site.name not in self._done)

    def is_left(self, site: Site) -> bool:
        return site.name in self._names and site.name not in self._done

    def on_start(self) -> None:
        self.prepare()
        if not self.sites:
            self.change("completed", "there was nothing to do")

    def share_done(self) -> float:
        """Getting to the next site counts as half of its task, so that even a goal with one site tells teams apart."""
        robots, way = [self.context.robots[name] for name in self.participants], 0.0
        if robots and (remaining := self.remaining):
            middle = Point(*map(fmean, zip(*(robot.position for robot in robots), strict=True)))
            site = min(remaining, key=lambda each: each.position.distance_to(middle))
            if at_first := min(robot.home.distance_to(site.position) for robot in robots):
                way = max(0.0, 1 - min(robot.distance_to(site) for robot in robots) / at_first)
        return (self.completed + way / 2) / max(1, self.total)

    def task_at(self, robot: str, site: Site) -> Task | None:
        able = not self.settings.needs or self.context.part_works(robot, self.settings.needs)
        concerned = site.name in self._names and robot in self.participants
        return Task(self.settings.dwell, self.settings.energy) if able and concerned else None

    def on_event(self, event: Any) -> None:
        is_own = isinstance(event, TaskDone) and event.goal is self.context.monitors[self.name]
        if is_own and event.site.name not in self._done:
            self._done.add(event.site.name)
            self.single_out(event.robot.name, event.site.position)
            if self.completed == self.total:
                self.change("completed")

    def on_deadline(self) -> None:
        self.change("missed", f"{self.completed} of {self.total} sites done")


class ReturnHomeOptions(Frozen):
    within: Annotated[float, Property("How near to its start a robot must come", "m", positive=True)] = 0.5


class ReturnHome(Monitor):
    """Have every participant get back to its start, and be there at the same time."""

    region = "refused"
    Options = ReturnHomeOptions
    results: ClassVar[Mapping[str, str]] = {"completed": "", "total": ""}

    def prepare(self) -> None:
        self._away: set[str] = set()
        self._returned: set[str] = set()  # they have come back while they worked, and have not left since
        self._have_left: set[str] = set()
        for robot in self.context.scenario.robots:  # all of them, as the participants may be settled later
            near = Footprint(self.settings.within, is_flat=True)
            self.context.watch(robot.name, robot.home, near, partial(self._cross, robot.name), self.name)

    @property
    def total(self) -> int:
        return len(self.participants)

    @property
    def completed(self) -> int:
        return sum(map(self._is_home, self.participants))

    def share_done(self) -> float:
        return self.completed / max(1, self.total)

    def on_start(self) -> None:
        self._complete_if_back()

    def on_event(self, event: Any) -> None:
        if isinstance(event, Recovery):
            self._complete_if_back()

    def on_deadline(self) -> None:
        if away := sorted(self._away.intersection(self.participants)):
            self.change("missed", f"not home: {', '.join(away)}")
        elif stranded := sorted(filterfalse(self._is_home, self.participants)):
            self.change("missed", f"out of action: {', '.join(stranded)}")
        self._complete()

    def _is_home(self, robot: str) -> bool:
        """One that has died before it set out, or has rolled in after dying, has not returned."""
        return robot in self._returned or (robot not in self._away and self.context.robots[robot].working)

    def _complete_if_back(self) -> None:
        """A team that has not set out yet has not returned."""
        if all(map(self._is_home, self.participants)) and not self._have_left.isdisjoint(self.participants):
            self._complete()

    def _complete(self) -> None:
        if self.active:
            for name in self.participants:
                self.single_out(name, self.context.robots[name].home)
            self.change("completed")

    def _cross(self, robot: str, inside: bool) -> None:
        if not inside:
            self._away.add(robot)
            self._have_left.add(robot)
            self._returned.discard(robot)
        elif robot in self._away:
            self._away.remove(robot)
            if self.context.robots[robot].working:
                self._returned.add(robot)
                self._complete_if_back()
