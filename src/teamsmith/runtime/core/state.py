"""The state of one run that its parts share: clock, physics, agenda, log and goals."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from teamsmith.algorithm import Algorithm, GoalChange, Item, Robot
from teamsmith.algorithm.goal import GoalState
from teamsmith.goals.actions import ACTIONS
from teamsmith.goals.custom import CustomMonitor
from teamsmith.goals.metrics import RADIO_RESULTS
from teamsmith.goals.monitor import Monitor
from teamsmith.model import limits
from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Footprint
from teamsmith.model.run import LogEntry
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Floats
from teamsmith.runtime.core.events import Agenda, Appointment
from teamsmith.runtime.core.randomness import Dice
from teamsmith.simulators.contract import Physics, Watch
from teamsmith.support.errors import TooLargeError


class Stage:
    algorithm: Algorithm

    def __init__(self, scenario: Scenario, physics: Physics, dice: Dice, code: Mapping[str, Any]) -> None:
        self.scenario = scenario
        self.physics = physics
        self.step, self.time = 0, 0.0
        self.agenda = Agenda()
        self.log: list[LogEntry] = []
        self.number_of = {robot.name: number for number, robot in enumerate(scenario.robots)}
        self.robots: dict[str, Robot] = {}
        self.failures: dict[tuple[str, str | None], int] = defaultdict(int)  # by robot and part, or None for all
        self.counts: Counter[tuple[str, str]] = Counter()  # by robot and result
        self.new_watches: list[Watch] = []
        self.watchers: list[Callable[[bool], None]] = []
        self._dice, self.luck = dice, dice.stream
        self.regions = {region.name: region.shape for region in scenario.world.regions}
        self.working = [True for _ in scenario.robots]
        self.radio_ranges = np.array([robot.radio.range if robot.radio else -1.0 for robot in scenario.robots])
        self.traffic = {result: np.zeros(len(scenario.robots)) for result in RADIO_RESULTS}
        self.stores: list[dict[Item, int]] = [{} for _ in scenario.robots]
        self.item_hooks: list[Callable[[Item], None] | None] = [None for _ in scenario.robots]
        self.onboard: dict[str, Callable[[Any], None]] = {}  # by robot, what hands an event to its code
        self.range_limits: dict[str, list[float]] = defaultdict(list)
        self.surveys: list[Callable[[Collection[str]], tuple[int, int]]] = []  # of shared entries: current, and all
        self.waiting_for_goal: list[Callable[[], None]] = []
        self.fixed_links: list[tuple[int, int]] = []  # by robot number, of a Mesh
        self.keeps_whole_log = False
        self.goals_are_awaited = False
        self.upsets = 0  # counts whatever may have changed which robots are free to cruise, or how fast
        self.goal_listener: Callable[[Monitor, GoalState, float, str], None] | None = None
        self._in_view_but_unseen: dict[str, dict[Callable[[bool], None], None]] = defaultdict(dict)
        self._parts: dict[str, set[str]] = {}  # by robot, their names
        self._caught_up_at = 0
        self.monitors: dict[str, Monitor] = {
            goal.name: ACTIONS[goal.action](goal, self)
            if goal.action in ACTIONS
            else CustomMonitor(goal, self, code[goal.action])
            for goal in scenario.goals
        }
        self.trackers = [monitor for monitor in self.monitors.values() if monitor.follows_track]
        if self.trackers:
            physics.keep_track()

    def move_to(self, step: int) -> None:
        self.step, self.time = step, self.scenario.clock.time_of(step)

    def generator(self, *names: object) -> np.random.Generator:
        return self._dice.generator(*names)

    def at(self, time: float, action: Callable[[], None]) -> Appointment:
        return self.agenda.add(max(self.step, self.scenario.clock.step_at(time)), action)

    def soon(self, action: Callable[[], None]) -> Appointment:
        """In this step, after what is already due."""
        return self.agenda.add(self.step, action)

    def note(self, subject: str, event: str, detail: str = "") -> None:
        if len(self.log) <= limits.LOGGED_EVENTS or self.keeps_whole_log:
            self.log.append(LogEntry(self.time, subject, event, detail))

    def watch(self, robot: str, point: Point, footprint: Footprint, crossed: Callable[[bool], None]) -> None:
        if len(self.watchers) >= limits.WATCHED_PAIRS:
            raise TooLargeError(f"there are more than {limits.WATCHED_PAIRS:,} pairs of a sensor and an object or cell")
        self.new_watches.append(Watch(self.number_of[robot], point, footprint))
        self.watchers.append(crossed)

    def watch_with(self, robot: str, sensor: str, point: Point, footprint: Footprint, seen: Callable[[], None]) -> None:
        def crossed(inside: bool) -> None:
            unseen = self._in_view_but_unseen[robot]
            if not inside:
                unseen.pop(crossed, None)
            elif self.part_works(robot, sensor):
                seen()
            else:
                unseen[crossed] = None

        self.watch(robot, point, footprint, crossed)

    def look_again(self, robot: str) -> None:
        """After a recovery, for what came into view while a sensor was out."""
        for crossed in self._in_view_but_unseen.pop(robot, ()):
            crossed(True)

    def poses(self) -> Floats:
        return self.physics.poses()

    def points(self) -> Floats:
        return self.physics.points()

    def part_works(self, robot: str, part: str) -> bool:
        if robot not in self._parts:
            self._parts[robot] = {"", *(each.name for each in self.scenario.robots[self.number_of[robot]].parts)}
        return part in self._parts[robot] and self.robots[robot].working and not self.failures[robot, part]

    def radio_range(self, robot: str) -> float:
        """How far its packets carry now. It is negative if the robot can neither send nor receive."""
        return float(self.radio_ranges[self.number_of[robot]])

    def update_radio(self, robot: str) -> None:
        """After anything that may have put it or its radio out of action, or back."""
        number = self.number_of[robot]
        radio, self.working[number] = self.scenario.robots[number].radio, self.robots[robot].working
        if radio and self.working[number] and not self.failures[robot, radio.name]:
            self.radio_ranges[number] = min((radio.range, *self.range_limits[robot]))
        else:
            self.radio_ranges[number] = -1.0

    def informed(self, robots: Collection[str]) -> float:
        counts = [survey(robots) for survey in self.surveys]
        return sum(current for current, _ in counts) / total if (total := sum(each for _, each in counts)) else 1.0

    def is_in(self, robot: str, region: str) -> bool:
        """Every robot is in the region that has no name."""
        return not region or self.regions[region].contains(self.robots[robot].position)

    def reading(self, robot: str, result: str) -> float:
        """One of the results that formulas can read of a robot."""
        if result in self.traffic:
            return float(self.traffic[result][self.number_of[robot]])
        if result == "distance_from_home":
            return self.robots[robot].distance_to(self.robots[robot].home)
        return getattr(self.physics.state(self.number_of[robot]), result, self.counts[robot, result])

    def tell_goals(self, robot: str | None, event: Any) -> None:
        for monitor in self.monitors.values():
            if monitor.watching and (robot is None or robot in monitor.participants):
                monitor.on_event(event)

    def tell_onboard(self, robot: str, event: Any) -> None:
        if robot in self.onboard:
            self.onboard[robot](event)

    def catch_up(self) -> None:
        if self.trackers and self._caught_up_at < self.step:
            self._caught_up_at, track = self.step, self.physics.take_track()
            for monitor in self.trackers:
                if monitor.watching and monitor.participants:
                    monitor.on_track(track.of([self.number_of[name] for name in monitor.participants]))

    @contextmanager
    def unobserved(self) -> Iterator[None]:
        """For reading goals without bringing forward a verdict that something in the run waits for."""
        if not self.goals_are_awaited:
            self.catch_up()
        before, self._caught_up_at = self._caught_up_at, self.step
        try:
            yield
        finally:
            self._caught_up_at = before

    def schedule_goals(self) -> None:
        for monitor in self.monitors.values():
            if monitor.goal.earliest > 0:
                self.at(monitor.goal.earliest, partial(self._start_if_ready, monitor))
            self._start_if_ready(monitor)

    def close_goals(self, at_end: bool) -> None:
        """Settle the goals whose time is up. This comes last in a step, so that work done on the deadline counts."""
        self.catch_up()
        for monitor in self.monitors.values():
            if at_end or self.step >= self.scenario.clock.step_at(monitor.goal.latest):
                self._start_if_ready(monitor)
                if monitor.watching:
                    monitor.on_deadline()
                    monitor.watching = False
                monitor.change("missed", "it never started")

    def goal_changed(self, monitor: Monitor, time: float, detail: str) -> None:
        state = monitor.state
        self.log.append(LogEntry(time, monitor.name, state, detail))
        if self.goal_listener:
            self.goal_listener(monitor, state, time, detail)
        if self.step > 0 or state != "started":
            self.soon(partial(self.algorithm.on_goal, GoalChange(goal=monitor, state=state)))
        for waiting in self.waiting_for_goal:
            self.soon(waiting)
        self.waiting_for_goal.clear()
        for later in self.monitors.values():
            if monitor.name in later.goal.after:
                self.soon(partial(self._start_if_ready, later))

    def _start_if_ready(self, monitor: Monitor) -> None:
        in_time = self.step >= self.scenario.clock.step_at(monitor.goal.earliest)
        if monitor.state == "pending" and in_time and all(self.monitors[name].met for name in monitor.goal.after):
            monitor.start()
