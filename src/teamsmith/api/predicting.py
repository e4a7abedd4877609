"""What a model predicts for the runs in a log: by its formulas if those are enough, and else by simulating."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from teamsmith.api.simulating import Machines, executing
from teamsmith.dsl.loader import CheckedModel, load_model
from teamsmith.dsl.readers.measurements import Log
from teamsmith.explorer.fitting import Array
from teamsmith.explorer.jobs import Executor, Job
from teamsmith.goals.metrics import Meter
from teamsmith.model.cases import default_case
from teamsmith.model.figures import Figure
from teamsmith.model.resolve import Choices
from teamsmith.model.units import parse_unit
from teamsmith.space.space import DesignSpace
from teamsmith.support.errors import InputError, ModelError

_SEEDS_UNDER_NOISE = 8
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
            from teamsmith.api.evaluators import SimulatorSetup, make_evaluator
            from teamsmith.api.varying import VaryingEvaluator

            evaluator = VaryingEvaluator(make_evaluator(self._model.mission, SimulatorSetup()), self._model.path)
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
        with suppress(InputError):
            load_model(
                self._model.path, self._settings[0] | {figure.name: figure.setting(-abs(figure.value or 1) / 100)}
            )
            return False
        return figure.value >= 0

    def predict(self, points: Sequence[Array], rows: NDArray[np.intp]) -> Array:
        keys = [(row, tuple(point.tolist())) for point in points for row in rows.tolist()]
        missing = [key for key in dict.fromkeys(keys) if key not in self._known]
        settings = [
            self._settings[row]
            | {each.name: each.setting(value) for each, value in zip(self._free, point, strict=True)}
            for row, point in missing
        ]
        found = (self._simulated if self._executor else self._calculated)([row for row, _ in missing], settings)
        planned = len(self._jobs) * (6 * len(self._free) + 20)
        for key, answer in zip(missing, found, strict=True):
            self._known[key] = answer
            self._progress(len(self._known) * self._repeats, max(planned, len(self._known)) * self._repeats)
        gap = [math.nan] * len(self._metrics)
        answers = [gap if isinstance(each := self._known[key], str) else each for key in keys]
        return np.array(answers, float).reshape(len(points), len(rows), -1)

    def _job(self, row: int, picks: Sequence[str]) -> Job:
        try:
            model = load_model(self._model.path, self._settings[row])
        except InputError as error:
            reason = error.diagnostics[0].message if isinstance(error, ModelError) else error
            raise ModelError([self._log.rows[row].span.diagnostic("error", f"for this run, {reason}")]) from None
        design = (DesignSpace(model.space.encoding, picks) if picks else model.space).default()
        return Job(design, default_case(model.mission, design), 0)

    def _calculated(self, rows: Sequence[int], settings: Sequence[Mapping[str, str]]) -> Iterator[list[float] | str]:
        for row, own in zip(rows, settings, strict=True):
            try:
                metrics = load_model(self._model.path, own).mission.metrics
            except InputError as error:
                yield str(error)
                continue
            choices = Choices(self._jobs[row].design, self._jobs[row].conditions)
            yield self._mean(row, [Meter([each for each in metrics if not each.needs_run]).measure(choices)])

    def _simulated(self, rows: Sequence[int], settings: Sequence[Mapping[str, str]]) -> Iterator[list[float] | str]:
        from teamsmith.api.varying import varied

        assert self._executor
        jobs = [
            varied(self._jobs[row]._replace(seed=row * self._repeats + repeat), own)
            for row, own in zip(rows, settings, strict=True)
            for repeat in range(self._repeats)
        ]
        runs = (from_json(record.result) for some in self._executor.run(jobs) for record in some)
        for row in rows:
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
