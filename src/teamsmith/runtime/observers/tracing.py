"""Films a run. It only looks, so the run is the same as without it."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Any

import numpy as np

from teamsmith.model.run import Run
from teamsmith.model.trace import RunTrace, Series
from teamsmith.model.track import Floats
from teamsmith.runtime.core.state import Stage
from teamsmith.runtime.hosting.central import AlgorithmHost
from teamsmith.runtime.observers.scoring import storable_entry

# Many more are shot than kept, since nobody knows beforehand how early the robots will be done.
_SHOT_FRAMES, _SHOT_POSES = 12_000, 1_000_000
_KEPT_FRAMES, _KEPT_POSES = 1_200, 200_000
_READINGS = 500
_MOSTLY = 0.9  # a run that is busy for this share of its time is shown whole
_LONGEST_VECTOR = 8  # of a variable whose parts are followed


class TraceRecorder:
    def __init__(self, units: Mapping[str, str]) -> None:
        self.measure: Callable[[], Mapping[str, Any]] = dict  # the metrics as they stand
        self._units = units
        self._stage: Stage | None = None
        self._times: list[float] = []
        self._frames: list[Floats] = []
        self._read_times: list[float] = []
        self._readings: dict[str, dict[int, Any]] = defaultdict(dict)

    def start(self, stage: Stage, host: AlgorithmHost) -> None:
        self._stage, self._host, clock = stage, host, stage.scenario.clock
        steps, robots = clock.step_at(clock.duration), stage.scenario.robots
        self._stride = math.ceil(steps / min(_SHOT_FRAMES, _SHOT_POSES // (len(robots) + 1)))
        self._reading_stride = math.ceil(steps / self._stride / _READINGS)
        self._with_batteries = [number for number, robot in enumerate(robots) if robot.batteries]
        stage.soon(self._shoot_and_go_on)

    def stop(self) -> None:
        """However the run has ended, but before its simulator is closed."""
        with suppress(Exception):  # a simulator that has failed may have no poses to give
            self._shoot(with_readings=True)

    def trace(self, run: Run) -> RunTrace | None:
        """None if the run failed before it began."""
        if not (self._stage and self._frames):
            return None
        times, frames = np.array(self._times), np.array(self._frames)
        log = sorted(map(storable_entry, self._stage.log), key=attrgetter("time"))
        changes = np.flatnonzero((frames[1:, :, :4] != frames[:-1, :, :4]).any(axis=(1, 2)))
        events = (e.time for e in log if e.time < times[-1] and e.event != "empty")  # parked robots drain, too
        busy = max((times[changes[-1] + 1] if len(changes) else 0.0, *events)) or times[-1]
        count = int(np.searchsorted(times, busy)) + 1 if busy < _MOSTLY * times[-1] else len(times)
        most = min(_KEPT_FRAMES, max(2, _KEPT_POSES // (frames.shape[1] + 1)))
        kept = np.unique([*np.linspace(0, count - 1, min(count, most)).round().astype(int), len(times) - 1])
        frames = frames[kept]
        return RunTrace(
            run=run,
            scenario=self._stage.scenario,
            times=times[kept],
            busy_until=float(times[count - 1]),
            points=frames[..., :3],
            headings=frames[..., 3],
            energies=frames[..., 4],
            working=frames[..., 5],
            radio_ranges=frames[..., 6],
            fixed_links=self._stage.fixed_links,
            series={name: self._series(name, values) for name, values in self._readings.items()},
            log=log,
        )

    def _shoot_and_go_on(self) -> None:
        stage = self._stage
        assert stage
        is_due = (len(self._frames) - 1) % self._reading_stride == 0
        self._shoot(with_readings=is_due and stage.step > 0)  # at the very start, goals have measured nothing
        stage.agenda.add(stage.step + self._stride, self._shoot_and_go_on)

    def _shoot(self, *, with_readings: bool) -> None:
        stage = self._stage
        assert stage
        energies = np.full(len(stage.working), math.inf)
        energies[self._with_batteries] = [stage.physics.state(number).energy for number in self._with_batteries]
        frame = np.column_stack((stage.points(), stage.poses()[:, 2], energies, stage.working, stage.radio_ranges))
        if self._times[-1:] == [stage.time]:
            del self._times[-1], self._frames[-1]
        self._times.append(stage.time)
        self._frames.append(frame)
        if with_readings:
            self._read(stage)

    def _read(self, stage: Stage) -> None:
        if self._read_times[-1:] != [stage.time]:
            self._read_times.append(stage.time)
        now = len(self._read_times) - 1
        with stage.unobserved(), suppress(Exception):  # a user's goal need not have its results before the end
            for name, value in self.measure().items():
                self._readings[name][now] = math.nan if value is None else value
        for (variable, robot), value in self._host.values.items():
            with suppress(TypeError, ValueError):
                parts = np.array(value, float).ravel()
                for index, part in enumerate(parts if len(parts) <= _LONGEST_VECTOR else ()):
                    name = variable + f"[{index}]" * (len(parts) > 1)
                    if robot is None:
                        self._readings[name][now] = part
                    else:
                        row = self._readings[name].setdefault(now, np.full(len(stage.working), math.nan))
                        row[stage.number_of[robot.name]] = part

    def _series(self, name: str, by_reading: Mapping[int, Any]) -> Series:
        values = np.full((len(self._read_times), *np.shape(next(iter(by_reading.values())))), math.nan)
        values[list(by_reading)] = list(by_reading.values())
        values[~np.isfinite(values)] = math.nan
        return Series(np.array(self._read_times), values, self._units.get(name, ""))
