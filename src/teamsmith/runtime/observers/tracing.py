"""Traces a run, frame by frame. It only looks, so the run is the same as without it."""

import math
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, cast

import numpy as np

from teamsmith.goals.searching import Discover
from teamsmith.goals.shifts import windows_of
from teamsmith.model.run import LogEntry, Run
from teamsmith.model.trace import RunTrace, Series
from teamsmith.model.track import Floats, Numbers
from teamsmith.runtime.core.events import EventQueue
from teamsmith.runtime.core.goals import Goals
from teamsmith.runtime.core.state import State
from teamsmith.runtime.observers.activities import ActivityRecorder, TimeUse
from teamsmith.runtime.observers.covered_ground import GroundRecorder
from teamsmith.runtime.observers.observer import Observer

# Many more are taken than kept, since nobody knows beforehand how early the robots will be done.
_TAKEN_FRAMES, _TAKEN_POSES = 12_000, 1_000_000
_KEPT_FRAMES, _KEPT_POSES = 1_200, 200_000  # more frames only where paths would cut corners
_EVENT_FRAMES = 2_000  # besides those, and with as many poses again
_PIXELS = 400  # across a map, roughly
_READINGS = 500
_MOSTLY = 0.9  # a run that is busy for this share of its time is shown whole
_LONGEST_VECTOR = 8  # of a variable whose parts are followed


class TraceRecorder(Observer):
    def __init__(self, units: Mapping[str, str]) -> None:
        super().__init__()
        self._units = units
        self._times: list[float] = []
        self._frames: list[Floats] = []
        self._ticks = 0
        self._event_times: set[float] = set()
        self._read_times: list[float] = []
        self._readings: dict[str, dict[int, Any]] = defaultdict(dict)

    def start(self, state: State, events: EventQueue, goals: Goals, variables: Mapping[tuple[str, Any], Any]) -> None:
        self._state, self._events, self._goals, self._variables, clock = state, events, goals, variables, events.clock
        steps, robots = clock.step_at(clock.duration), state.scenario.robots
        self._stride = math.ceil(steps / min(_TAKEN_FRAMES, _TAKEN_POSES // (len(robots) + 1)))
        self._reading_stride = math.ceil(steps / self._stride / _READINGS)
        self._with_batteries = [number for number, robot in enumerate(robots) if robot.batteries]
        self._most_event_frames = min(_EVENT_FRAMES, _KEPT_POSES // (len(robots) + 1))
        self._activities, self._ground = ActivityRecorder(state), GroundRecorder(goals)
        events.soon(self._sample_and_go_on)

    def hear(self, entry: LogEntry) -> None:
        """A frame at that very moment shows a detection within its footprint, and a robot as a mishap has left it."""
        has_room = len(self._event_times) < self._most_event_frames and entry.time not in self._event_times
        if has_room and (entry.is_a_mishap or entry.event in ("detected", "recovered")):
            self._event_times.add(entry.time)
            self._events.soon(partial(self._sample, with_readings=False))

    def stop(self) -> None:
        with suppress(Exception):  # a simulator that has failed may have no poses to give
            self._sample(with_readings=True)

    def trace(self, run: Run) -> RunTrace | None:
        """None if the run failed before it began."""
        if not self._frames:
            return None
        times, frames, log = np.array(self._times), np.array(self._frames), self.log
        changes = np.flatnonzero((frames[1:, :, :4] != frames[:-1, :, :4]).any(axis=(1, 2)))
        events = (e.time for e in log if e.time < times[-1] and e.event != "empty")  # parked robots drain, too
        busy = max((times[changes[-1] + 1] if len(changes) else 0.0, *events)) or times[-1]
        count = int(np.searchsorted(times, busy)) + 1 if busy < _MOSTLY * times[-1] else len(times)
        radius = max((robot.radius for robot in self._state.scenario.robots), default=0.0)
        evenly = _enough_to_follow(times[:count], frames[:count, :, :2], radius)
        kept = np.unique([*evenly, *np.flatnonzero(np.isin(times, list(self._event_times))), len(times) - 1])
        time_use, frames = TimeUse(times, frames[..., :3], frames[..., 7:]), frames[kept]
        return RunTrace(
            run=run,
            scenario=self._state.scenario,
            times=times[kept],
            busy_until=float(times[count - 1]),
            points=frames[..., :3],
            headings=frames[..., 3],
            energies=frames[..., 4],
            working=frames[..., 5],
            radio_ranges=frames[..., 6],
            fixed_links=self._state.fixed_links,
            series={name: self._series(name, values) for name, values in self._readings.items()},
            log=log,
            activities=time_use.activities()[kept],
            time_use=time_use.seconds(),
            queues=time_use.queues(),
            jobs=self._goals.ledger.tickets(),
            grounds=self._ground.grounds(),
            confirmed=self._confirmed(),
        )

    def _sample_and_go_on(self) -> None:
        is_due, self._ticks = (self._ticks - 1) % self._reading_stride == 0, self._ticks + 1
        self._sample(with_readings=is_due and self._events.time > 0)  # at the very start, goals have measured nothing
        self._events.at(self._ticks * self._stride * self._events.clock.time_step, self._sample_and_go_on)

    def _sample(self, *, with_readings: bool) -> None:
        state = self._state
        energies = np.full(len(state.working), math.inf)
        energies[self._with_batteries] = [state.physics.state(number).energy for number in self._with_batteries]
        poses = state.physics.points(), state.physics.poses()[:, 2]
        frame = np.column_stack((*poses, energies, state.working, state.radio_ranges, self._activities.look()))
        if self._times[-1:] == [self._events.time]:
            del self._times[-1], self._frames[-1]
        self._times.append(self._events.time)
        self._frames.append(frame)
        if with_readings:
            self._read(state)

    def _read(self, state: State) -> None:
        if self._read_times[-1:] != [self._events.time]:
            self._read_times.append(self._events.time)
        now = len(self._read_times) - 1
        with self._goals.unobserved(), suppress(Exception):  # a user's goal need not have its results before the end
            for name, value in self.measure().items():
                self._readings[name][now] = math.nan if value is None else value
        self._ground.look(self._events.time)
        for (variable, robot), value in self._variables.items():
            with suppress(TypeError, ValueError):
                parts = np.array(value, float).ravel()
                for index, part in enumerate(parts if len(parts) <= _LONGEST_VECTOR else ()):
                    name = f"{variable}[{index}]" if len(parts) > 1 else variable
                    if robot is None:
                        self._readings[name][now] = part
                    else:
                        row = self._readings[name].setdefault(now, np.full(len(state.working), math.nan))
                        row[state.number_of[robot.name]] = part

    def _confirmed(self) -> dict[str, float]:
        """By every goal that has sought the object."""
        found: dict[str, float] = {}
        searches = (goal for goal in self._goals.monitors.values() if goal.action in ("discover", "verify"))
        for search in (cast(Discover, each) for goal in searches for each in windows_of(goal) if not each.is_excused):
            for name in (hidden.name for hidden in search.objects):
                found[name] = max(found.get(name, 0.0), search.confirmed_at.get(name, math.inf))
        return found

    def _series(self, name: str, by_reading: Mapping[int, Any]) -> Series:
        values = np.full((len(self._read_times), *np.shape(next(iter(by_reading.values())))), math.nan)
        values[list(by_reading)] = list(by_reading.values())
        values[~np.isfinite(values)] = math.nan
        return Series(np.array(self._read_times), values, self._units.get(name, ""))


def _enough_to_follow(times: Floats, points: Floats, radius: float) -> Numbers:
    """Evenly spread frames, between which straight lines seldom stray from the paths by more than shows."""
    most = min(len(times), max(2, _KEPT_POSES // (points.shape[1] + 1)))
    count, columns = min(_KEPT_FRAMES, most), points.reshape(len(times), -1).T
    tolerance = max(radius, np.ptp(columns, axis=1).max(initial=0.0) / _PIXELS)
    while True:
        kept = np.linspace(0, len(times) - 1, count).round().astype(int)
        errors = (np.abs(np.interp(times, times[kept], each[kept]) - each) for each in columns)
        if count == most or all(np.quantile(each, 0.99) <= tolerance for each in errors):
            return kept
        count = min(2 * count, most)
