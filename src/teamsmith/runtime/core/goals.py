"""Starts and closes a run's goals, and is what their monitors see of it."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

from teamsmith.algorithm import GoalChange, Site
from teamsmith.algorithm.events import Event
from teamsmith.algorithm.goal import GoalState
from teamsmith.algorithm.orders.context import Task
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.custom import CustomMonitor
from teamsmith.goals.directory import Directory
from teamsmith.goals.ledger import Ledger
from teamsmith.goals.monitor import Monitor, ToolChange
from teamsmith.goals.shifts import Shifts
from teamsmith.model.run import LogEntry
from teamsmith.model.scenario import Goal, instant
from teamsmith.model.track import Paths
from teamsmith.runtime.core.events import EventQueue, Scheduled
from teamsmith.runtime.core.goal_index import GoalIndex
from teamsmith.runtime.core.log import EventLog
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.core.state import State
from teamsmith.runtime.core.watches import Watches

_SOONEST_NEWS, _LATEST_NEWS = 0.02, 1.0  # s
_MOST_NEEDLESS_LOOKS = 20_000  # so in a mission of days, news of what no goal could foresee may come later


class Goals:
    def __init__(
        self,
        state: State,
        events: EventQueue,
        log: EventLog,
        streams: RandomStreams,
        watches: Watches,
        code: Mapping[str, Any],
        tell_algorithm: Callable[[Event], None],
    ) -> None:
        self._physics, self._events, self._log, self._streams = state.physics, events, log, streams
        self.tell_algorithm = tell_algorithm
        # The `GoalContext` of the monitors.
        self.scenario, self.robots, self.number_of = state.scenario, state.robots, state.number_of
        self.working, self.stores, self.item_hooks = state.working, state.stores, state.item_hooks
        self.part_works, self.radio_range, self.reading = state.part_works, state.radio_range, state.reading
        self.informed, self.points, self.generator = state.informed, state.physics.points, streams.generator
        self.is_lost, self.disturbances, self.weigh_down = state.is_lost, state.disturbances, state.weigh_down
        self.is_in_use, self.hindrance = state.is_in_use, state.hindrance
        self.at, self.watch, self.sightings = events.at, watches.watch, state.sightings

        self.listener: Callable[[Monitor, GoalState, float, str], None] | None = None
        self.waiting: list[Scheduled] = []  # for the next change of any goal
        self._caught_up_at, self._awaited = 0.0, list[Monitor]()
        self.after_changes: list[Callable[[], None]] = []
        self._next_news, self._next_look = Scheduled(None), Scheduled(None)
        self.ledger, world = Ledger(self), self.scenario.world
        self.sites, self.objects = Directory(world.sites), Directory(world.objects)

        def monitor_for(goal: Goal) -> Monitor:
            is_own = goal.action not in ACTIONS
            return CustomMonitor(goal, self, code[goal.action]) if is_own else ACTIONS[goal.action](goal, self)

        self.monitors: dict[str, Monitor] = {
            goal.name: cast(Monitor, Shifts(goal, monitor_for)) if goal.period else monitor_for(goal)
            for goal in self.scenario.goals
        }
        self._index = GoalIndex(self.monitors)
        self._trackers = [monitor for monitor in self.monitors.values() if monitor.follows_track]
        self._path_listener: Callable[[Paths], None] | None = None
        if self._trackers:
            self._physics.keep_paths()

    @property
    def time(self) -> float:
        return self._events.time

    def share_paths(self, listener: Callable[[Paths], None]) -> None:
        """From the start. The monitors get the same stretches as without it."""
        self._path_listener = listener
        if not self._trackers:
            self._physics.keep_paths()

    def schedule(self) -> None:
        for monitor in self.monitors.values():
            self._schedule(monitor)

    def next_deadline(self) -> float:
        return min(instant(self.scenario.clock.duration), self._index.next_deadline)

    def keep_current_if_awaited(self, *, by_algorithm: bool) -> None:
        """Paths are cheapest in long stretches, but somebody may be waiting for a verdict."""
        awaited = {name for goal in self.scenario.goals for name in goal.after}
        self._awaited = [tracker for tracker in self._trackers if by_algorithm or tracker.name in awaited]
        if self._awaited:
            self._keep_current()

    def close(self, *, at_end: bool) -> None:
        """Settle those whose time is up."""
        if self._trackers or self._path_listener:
            self.take_paths()
        for monitor in self._index.take_due(math.inf if at_end else self.time):
            self._start_if_ready(monitor)
            monitor.close()
            if isinstance(shifts := cast(object, monitor), Shifts) and not at_end:
                if shifts.go_on():
                    self._schedule(monitor)
                self._index.note_deadline(monitor)

    def tell(self, robot: str | None, event: Event | ToolChange) -> None:
        for monitor in self._index.hearing(event):
            is_early = monitor.listens_early and monitor.state == "pending"
            if is_early or (monitor.watching and (robot is None or robot in monitor.participants)):
                monitor.on_event(event)

    def task_at(self, robot: str, site: Site) -> Task | None:
        """Of the goals that still need the site, the first that is due. None while one that has not started might."""
        offers = [(goal, task) for goal in self._index.visiting(site) if (task := goal.task_at(robot, site))]
        needed = [(goal, task) for goal, task in offers if goal.active and goal.is_left(site)]
        if not needed and any(goal.state == "pending" for goal, _ in offers):
            return None
        if not offers:
            return Task(None, 0.0, 0.0, None)
        goal, task = (needed or offers)[0]
        energy, dwell = (self._streams.draw(each, "task", goal.name, site.name) for each in (task.energy, task.dwell))
        return Task(goal, dwell, energy, partial(goal.task_at, robot, site))

    def catch_up(self) -> None:
        if self._trackers and self._caught_up_at < self._events.time:
            self.take_paths()

    def expect_change(self) -> None:
        """Something is about to fail or recover, which may bring a verdict nearer."""
        self.catch_up()
        if self.after_changes:
            self._next_look.cancel()
            self._next_look = self._events.soon(self._look_after_change)
        if self._awaited:
            self._next_news.cancel()
            self._next_news = self._events.soon(self._keep_current)

    def take_paths(self) -> None:
        self._caught_up_at, paths = self.time, self._physics.take_paths()
        if self._path_listener:
            self._path_listener(paths)
        for monitor in self._trackers:
            if monitor.watching and monitor.participants:
                monitor.on_paths(paths.of([self.number_of[name] for name in monitor.participants]))

    @contextmanager
    def unobserved(self) -> Iterator[None]:
        """For reading goals without bringing forward a verdict that something in the run waits for."""
        if not self._awaited:
            self.catch_up()
        before, self._caught_up_at = self._caught_up_at, self.time
        try:
            yield
        finally:
            self._caught_up_at = before

    @contextmanager
    def leaving_out_of_paths(self) -> Iterator[None]:
        """For a robot's leap to another level, which passes nothing on its way."""
        if are_kept := bool(self._trackers or self._path_listener):
            self.take_paths()
        yield
        if are_kept:
            self._physics.take_paths()

    def goal_changed(self, monitor: Monitor, time: float, detail: str) -> None:
        events, state, monitor = self._events, monitor.state, self.monitors[monitor.name]
        self._log.entries.append(LogEntry(time, monitor.name, state, detail))
        if self.listener:
            self.listener(monitor, state, time, detail)
        if events.time > 0 or state != "started":
            events.soon(partial(self.tell_algorithm, GoalChange(goal=monitor, state=state)))
        for scheduled in self.waiting:
            events.add(scheduled)
        self.waiting.clear()
        if state == "started" and monitor in self._awaited:
            events.soon(self._keep_current)
        for later in self._index.waiting_for[monitor.name]:
            events.soon(partial(self._start_if_ready, later))

    def _schedule(self, monitor: Monitor) -> None:
        if monitor.goal.earliest > self.time:
            self.at(monitor.goal.earliest, partial(self._start_if_ready, monitor))
        self._start_if_ready(monitor)

    def _look_after_change(self) -> None:
        for look in self.after_changes:
            look()

    def _keep_current(self) -> None:
        self.catch_up()
        self._next_news.cancel()
        if quiet := [tracker.quiet_for() for tracker in self._awaited if tracker.active]:
            latest = max(_LATEST_NEWS, self.scenario.clock.duration / _MOST_NEEDLESS_LOOKS)
            self._next_news = self.at(self.time + max(_SOONEST_NEWS, min(latest, *quiet)), self._keep_current)

    def _start_if_ready(self, monitor: Monitor) -> None:
        in_time = self.time >= instant(monitor.goal.earliest)
        if monitor.state == "pending" and in_time and all(self.monitors[name].met for name in monitor.goal.after):
            monitor.start()
