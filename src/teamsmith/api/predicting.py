"""What a model predicts for the runs in a log: by its formulas if those are enough, and else by simulating."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from teamsmith.api.evaluators import SimulatorSetup, make_evaluator
from teamsmith.api.simulating import Machines, executing
from teamsmith.dsl.loader import CheckedModel, load_model
from teamsmith.dsl.readers.measurements import Log
from teamsmith.explorer.fitting import Array
from teamsmith.explorer.jobs import Executor, Job
from teamsmith.goals.metrics import Meter
from teamsmith.model.cases import default_case
from teamsmith.model.figures import Figure
from teamsmith.model.mission import Mission
from teamsmith.model.resolve import Choices
from teamsmith.model.units import parse_unit
from teamsmith.space.space import DesignSpace
from teamsmith.support.errors import InputError, ModelError

_SEEDS_UNDER_NOISE, _AT_A_TIME = 8, 64
_FORMULA_STEP, _SIMULATOR_STEP, _NOISY_STEP = 1e-6, 2e-3, 3e-2


class Predictor:
    """Each row has seeds of its own, and keeps them for all values, so that chance does not roughen the search."""

    def __init__(
        self,
        model: CheckedModel,
        picks: Sequence[str],
        overrides: Mapping[str, str],
        log: Log,
        free: Sequence[Figure],
        metrics: Mapping[str, str],
        progress: Callable[[int, int], None],
    ) -> None:
        self._model, self._log, self._free, self._metrics, self._progress = model, log, free, metrics, progress
        self._settings = [{**overrides, **row.settings} for row in log.rows]
        self._jobs = [self._job(number, picks) for number in range(len(log.rows))]
        self._known: dict[tuple[int, tuple[float, ...]], list[float] | str] = {}  # or why there are none
        self._executor: Executor | None = None
        self._repeats, self._is_noisy = 1, False

    def start(self, opened: ExitStack, machines: Machines, repeats: int | None) -> float:
        """Tries the first values. Returns the share by which a constant must change for a slope."""
        first = np.array([figure.value for figure in self._free])
        if any(each.needs_run for each in self._model.mission.metrics if each.name in self._metrics):
            evaluator = make_evaluator(self._model.mission, SimulatorSetup())
            self._executor = opened.enter_context(executing(evaluator, machines, [self._jobs[0].design]))
        self.predict([first], np.arange(len(self._jobs)))
        for (row, _), why in self._known.items():
            if isinstance(why, str):
                hint = "Give the constants first values with which every run works."
                raise ModelError([self._log.rows[row].span.diagnostic("error", f"for this run, {why}", hint)])
        if self._is_noisy:
            self._known, self._repeats = {}, repeats or _SEEDS_UNDER_NOISE
        return _NOISY_STEP if self._is_noisy else _SIMULATOR_STEP if self._executor else _FORMULA_STEP

    def refuses_below_zero(self, figure: Figure) -> bool:
        point = [-abs(each.value or 1) / 100 if each is figure else each.value for each in self._free]
        return figure.value >= 0 and isinstance(self._variant(0, point), str)

    def predict(self, points: Sequence[Array], rows: NDArray[np.intp]) -> Array:
        keys = [(row, tuple(point.tolist())) for point in points for row in rows.tolist()]
        missing = [key for key in dict.fromkeys(keys) if key not in self._known]
        planned = len(self._jobs) * (6 * len(self._free) + 20)
        for first in range(0, len(missing), _AT_A_TIME):
            variants = {key: self._variant(*key) for key in missing[first : first + _AT_A_TIME]}
            jobs = {
                key: self._jobs[key[0]]._replace(variant=v) for key, v in variants.items() if not isinstance(v, str)
            }
            self._known |= {key: why for key, why in variants.items() if isinstance(why, str)}
            answers = (self._simulated if self._executor else self._calculated)([(key[0], jobs[key]) for key in jobs])
            self._known.update(zip(jobs, answers, strict=True))
            self._progress(len(self._known) * self._repeats, max(planned, len(self._known)) * self._repeats)
        gap = [math.nan] * len(self._metrics)
        values = [gap if isinstance(each := self._known[key], str) else each for key in keys]
        return np.array(values, float).reshape(len(points), len(rows), -1)

    def _job(self, row: int, picks: Sequence[str]) -> Job:
        try:
            model = load_model(self._model.path, self._settings[row])
        except InputError as error:
            reason = error.diagnostics[0].message if isinstance(error, ModelError) else error
            raise ModelError([self._log.rows[row].span.diagnostic("error", f"for this run, {reason}")]) from None
        design = (DesignSpace(model.space.encoding, picks) if picks else model.space).default()
        return Job(design, default_case(model.mission, design), 0)

    def _variant(self, row: int, point: Sequence[float]) -> Mission | str:
        """Or why the model refuses those values."""
        own = {each.name: each.setting(value) for each, value in zip(self._free, point, strict=True)}
        try:
            return load_model(self._model.path, self._settings[row] | own).mission
        except InputError as error:
            return str(error)

    def _calculated(self, jobs: Sequence[tuple[int, Job]]) -> Iterator[list[float] | str]:
        for row, job in jobs:
            assert job.variant
            meter = Meter([each for each in job.variant.metrics if not each.needs_run])
            yield self._mean(row, [meter.measure(Choices(job.design, job.conditions))])

    def _simulated(self, jobs: Sequence[tuple[int, Job]]) -> Iterator[list[float] | str]:
        assert self._executor
        seeded = [job._replace(seed=row * self._repeats + n) for row, job in jobs for n in range(self._repeats)]
        runs = (from_json(record.result) for some in self._executor.run(seeded) for record in some)
        for row, _ in jobs:
            own = list(islice(runs, self._repeats))
            self._is_noisy |= any(run["noisy"] for run in own)
            unmet = [name for run in own for name in run["censored"] if name in self._log.rows[row].measured]
            error = next((run["error"] for run in own if run["error"]), None)
            why = error or (unmet and f"{unmet[0]} rests on a goal that was never met")
            yield why or self._mean(row, [run["metrics"] for run in own])

    def _mean(self, row: int, runs: Sequence[Mapping[str, float | None]]) -> list[float] | str:
        values = np.array([[run[name] for name in self._metrics] for run in runs], float).mean(axis=0)
        for name, value in zip(self._metrics, values, strict=True):
            if name in self._log.rows[row].measured and not math.isfinite(value):
                return f"{name} has no value"
        return [
            value * float(parse_unit(unit).factor) for value, unit in zip(values, self._metrics.values(), strict=True)
        ]
