"""Puts together what every command that adds runs to a study needs."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from teamsmith.api.checking import as_seconds, check_number
from teamsmith.api.source_model import explored_model, lost_password, why_not_comparable
from teamsmith.dsl.loader import CheckedModel
from teamsmith.explorer.executor import LocalExecutor
from teamsmith.explorer.jobs import Executor
from teamsmith.explorer.runner import Runner
from teamsmith.explorer.schema import RANKED
from teamsmith.explorer.store import Store, write_store
from teamsmith.model import limits
from teamsmith.model.cases import default_case
from teamsmith.model.design import Design
from teamsmith.model.expressions import evaluate
from teamsmith.model.resolve import Choices
from teamsmith.programs.status import available_cores
from teamsmith.runtime.evaluator import MissionEvaluator
from teamsmith.support.errors import InputError, counted

_log = logging.getLogger("teamsmith")


class Machines(NamedTuple):
    """Where runs are made, and how long each may take."""

    timeout: float | str | None = None
    workers: int | None = None
    scheduler: str | None = None
    deadline: float = math.inf  # after which it waits for none, on the monotonic clock

    def seconds_for_a_run(self, evaluator: MissionEvaluator, design: Design) -> float:
        if self.timeout is not None:
            return as_seconds("the timeout", self.timeout)
        mission = evaluator.mission
        duration = evaluate(mission.clock["duration"], Choices(design, default_case(mission, design)))
        return evaluator.simulator.usual_timeout(duration, len(mission.of_kind("robot")))


def model_to_add_to(store: Store, study: Path) -> CheckedModel:
    """For commands that add runs without exploring."""
    if reason := why_not_comparable(store):
        raise InputError(f"{reason}. Explore it again first.")
    if reason := lost_password(store):
        raise InputError(f"{reason}. Let the algorithm read it from an environment variable, and explore again.")
    return explored_model(store, study)


@contextmanager
def simulating(
    study: Path, evaluator: MissionEvaluator, machines: Machines, samples: Sequence[Design], standing: int = RANKED
) -> Iterator[Runner]:
    """The code of the `samples` is tried before the study is touched."""
    with executing(evaluator, machines, samples) as executor, write_store(study) as store:
        yield Runner(evaluator, store, executor, standing=standing)


@contextmanager
def executing(evaluator: MissionEvaluator, machines: Machines, samples: Sequence[Design]) -> Iterator[Executor]:
    """The first of the `samples` sets the default timeout."""
    timeout = machines.seconds_for_a_run(evaluator, samples[0])
    start_executor = _executor_for(evaluator, machines, timeout)
    if machines.scheduler is None:
        evaluator.check_reach(samples)
    evaluator.try_out(samples, timeout)
    with closing(evaluator), closing(start_executor()) as executor:
        yield executor


def _executor_for(evaluator: MissionEvaluator, machines: Machines, timeout: float) -> Callable[[], Executor]:
    most, workers, scheduler = evaluator.simulator.most_workers, machines.workers, machines.scheduler
    if most and (scheduler is not None or (isinstance(workers, int) and workers > most)):
        raise InputError(
            f"the simulator '{evaluator.simulator_name}' takes at most {counted(most, 'run')} at a time here"
        )
    if scheduler is not None:
        if workers is not None:
            raise InputError("--workers does not go with --scheduler: a search uses every thread of the Dask workers")
        from teamsmith.explorer.cluster.executor import DaskExecutor

        return lambda: DaskExecutor(evaluator, scheduler, timeout, _log.warning, machines.deadline)
    check_number("workers", 1 if workers is None else workers, 1, limits.WORKERS)
    usual = 1 if evaluator.reads_usage else most or available_cores()  # runs that are timed would slow each other
    return lambda: LocalExecutor(evaluator, workers or usual, timeout, _log.warning)
