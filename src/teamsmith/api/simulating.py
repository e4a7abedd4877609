"""Puts together what every command that adds runs to a study needs."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from teamsmith.api import format_1
from teamsmith.api.checking import as_seconds, check_number
from teamsmith.api.evaluators import SimulatorSetup, make_evaluator
from teamsmith.api.source_model import MODEL, explored_model, lost_password, why_not_comparable
from teamsmith.dsl.loader import CheckedModel
from teamsmith.explorer.executor import LocalExecutor, available_cores
from teamsmith.explorer.jobs import Executor, Job
from teamsmith.explorer.runner import Runner
from teamsmith.explorer.schema import RANKED
from teamsmith.explorer.store import Inputs, Store, write_store
from teamsmith.model import limits
from teamsmith.model.cases import default_case
from teamsmith.model.design import Design
from teamsmith.model.expressions import evaluate
from teamsmith.model.mission import Mission
from teamsmith.model.resolve import Choices
from teamsmith.model.run import RESULTS_VERSION, Run
from teamsmith.runtime.evaluator import MissionEvaluator
from teamsmith.support.errors import InputError, RefusedError, counted

_log = logging.getLogger("teamsmith")


class Machines(NamedTuple):
    """Where runs are made, and how long each may take."""

    timeout: float | str | None = None
    workers: int | None = None
    scheduler: str | None = None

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
    """The code of the `samples` is tried before the study is touched. The first sets the default timeout."""
    timeout = machines.seconds_for_a_run(evaluator, samples[0])
    start_executor = _executor_for(evaluator, machines, timeout)
    if machines.scheduler is None:
        evaluator.check_reach(samples)
    evaluator.try_out(samples, timeout)
    with closing(evaluator), closing(start_executor()) as executor, write_store(study) as store:
        _identify_runs_of_format_1(store, study, evaluator.mission, timeout)
        yield Runner(evaluator, store, executor, standing=standing)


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

        return lambda: DaskExecutor(evaluator, scheduler, timeout, _log.warning)
    check_number("workers", 1 if workers is None else workers, 1, limits.WORKERS)
    return lambda: LocalExecutor(evaluator, workers or most or available_cores(), timeout, _log.warning)


def _identify_runs_of_format_1(store: Store, study: Path, mission: Mission, timeout: float) -> None:
    """If their model is unchanged, they are runs of it. Only an outside simulator's options are not known."""
    link, first = store[MODEL], store.first_run()
    if link.form != 1 or not first or (first.simulator, first.results_version) != ("embedded", RESULTS_VERSION):
        return
    with suppress(InputError):
        mission = link.load(study).mission  # with the --set values of those runs
    if len(link.metrics) != len(mission.metrics) or not link.has_measured(mission) or link.changes(mission):
        return
    evaluator, lost_unmet_goals = make_evaluator(mission, SimulatorSetup()), format_1.works_out_goal_times(mission)

    def identity(run: Run) -> tuple[str, str] | None:
        if run.progress and lost_unmet_goals:
            return None
        simulator = evaluator.simulator_hash if run.simulator == evaluator.simulator_name else run.simulator
        return evaluator.identity(run.design, run.conditions), simulator

    sound = (run for run in store.runs() if run.error is None and not (run.progress and lost_unmet_goals))
    samples = list({run.design.algorithm: run for run in sound}.values())
    if (inputs := _inputs_if_repeated(evaluator, samples, timeout)) is not None:
        store.identify(identity, inputs)


def _inputs_if_repeated(evaluator: MissionEvaluator, runs: Sequence[Run], timeout: float) -> Inputs | None:
    """Format 1 did not note what runs read, so some are made again. None if they end otherwise than they did."""
    inputs: Inputs = {}
    jobs = [Job(run.design, run.conditions, run.seed) for run in runs]
    # An algorithm behind a queue is refused here, and has no files that could be watched.
    with (
        suppress(RefusedError),
        closing(evaluator),
        closing(LocalExecutor(evaluator, 1, timeout, _log.warning)) as executor,
    ):
        for run, record in zip(runs, chain.from_iterable(executor.run(jobs)), strict=True):
            if run.differences(Run(design=run.design, **json.loads(record.result))):
                return None
            inputs |= json.loads(record.inputs)
    return inputs
