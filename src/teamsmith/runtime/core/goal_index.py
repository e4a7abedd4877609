"""Finds the goals that something concerns, so that an event costs no more in a mission that has many."""

import math
from collections import defaultdict
from collections.abc import Mapping
from heapq import heappop, heappush

from teamsmith.algorithm import Site, TaskDone
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.custom import CustomMonitor
from teamsmith.goals.monitor import Monitor
from teamsmith.model.scenario import instant


class GoalIndex:
    def __init__(self, monitors: Mapping[str, Monitor]) -> None:
        self._monitors, self._places = monitors, {name: place for place, name in enumerate(monitors)}
        self._due_first = {name: (each.goal.latest, name) for name, each in monitors.items()}
        self._deadlines: list[tuple[float, str]] = []
        self._visits: dict[str, list[Monitor]] = defaultdict(list)  # by the name of a site or of a group
        self._hearing_all: list[Monitor] = []
        self.waiting_for: dict[str, list[Monitor]] = defaultdict(list)
        for monitor in monitors.values():
            self.note_deadline(monitor)
            for name in dict.fromkeys(monitor.goal.after):
                self.waiting_for[name].append(monitor)
            if monitor.action == "visit":
                for name in monitor.goal.targets:
                    self._visits[name].append(monitor)
            elif ACTIONS.get(monitor.action, CustomMonitor).on_event is not Monitor.on_event:
                self._hearing_all.append(monitor)

    @property
    def next_deadline(self) -> float:
        return self._deadlines[0][0] if self._deadlines else math.inf

    def note_deadline(self, monitor: Monitor) -> None:
        heappush(self._deadlines, (instant(monitor.goal.latest), monitor.name))

    def take_due(self, time: float) -> list[Monitor]:
        """In the mission's order."""
        due = []
        while self._deadlines and self.next_deadline <= time:
            due.append(self._monitors[heappop(self._deadlines)[1]])
        return sorted(due, key=self._place)

    def hearing(self, event: object) -> list[Monitor]:
        """In the mission's order. A visit hears only of its own tasks."""
        if isinstance(event, TaskDone) and event.goal:
            return sorted([*self._hearing_all, self._monitors[event.goal.name]], key=self._place)
        return self._hearing_all

    def visiting(self, site: Site) -> list[Monitor]:
        """Those that are due first come first."""
        visits = dict.fromkeys((*self._visits.get(site.name, ()), *self._visits.get(site.group, ())))
        return sorted(visits, key=lambda each: self._due_first[each.name])

    def _place(self, monitor: Monitor) -> int:
        return self._places[monitor.name]
