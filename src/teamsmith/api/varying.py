"""Simulates a model with other values for its constants. Each is checked anew, as if it had been given with `--set`."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from teamsmith.dsl.loader import CheckedModel, load_model
from teamsmith.explorer.jobs import Job, lost_run
from teamsmith.model.design import Design
from teamsmith.model.run import Run
from teamsmith.model.values import Scalar
from teamsmith.runtime.evaluator import MissionEvaluator
from teamsmith.support.errors import InputError

_MARK = "="  # of a job's conditions that are settings


def varied(job: Job, settings: Mapping[str, str]) -> Job:
    return job._replace(conditions=job.conditions | {_MARK + name: text for name, text in settings.items()})


class VaryingEvaluator(MissionEvaluator):
    """It takes jobs that are `varied`."""

    def __init__(self, base: MissionEvaluator, path: Path) -> None:
        super().__init__(base.mission, base.simulator, tried=base.code.tried)
        self._base, self._path, self._evaluator_for = base, path, lru_cache(maxsize=4)(self._evaluator)

    def __reduce__(self) -> tuple[Any, ...]:
        return VaryingEvaluator, (self._base, self._path)

    def model(self, settings: Mapping[str, str]) -> CheckedModel:
        return load_model(self._path, settings)

    def run(
        self, design: Design, conditions: Mapping[str, Scalar], seed: int, *, usage: bool = False, record: bool = True
    ) -> Run:
        own = {name: value for name, value in conditions.items() if not name.startswith(_MARK)}
        settings = tuple((name[1:], str(text)) for name, text in conditions.items() if name not in own)
        try:
            return self._evaluator_for(settings).run(design, own, seed)
        except InputError as error:
            return lost_run(self, Job(design, own, seed), "failed", str(error))

    def _evaluator(self, settings: tuple[tuple[str, str], ...]) -> MissionEvaluator:
        return MissionEvaluator(self.model(dict(settings)).mission, self.simulator, tried=self.code.tried)
