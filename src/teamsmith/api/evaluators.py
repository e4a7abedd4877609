"""Puts a mission on a simulator, as a command's options ask."""

import logging
import math
import os
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from teamsmith.explorer.executor import quietly
from teamsmith.explorer.jobs import Job, lost_run, overran
from teamsmith.model.design import Design
from teamsmith.model.mission import Mission
from teamsmith.model.run import Run
from teamsmith.model.values import Scalar
from teamsmith.programs.worker import Answer, OverranError, WorkerEndedError, call_apart
from teamsmith.runtime.evaluator import MissionEvaluator
from teamsmith.simulators.registry import find_simulator
from teamsmith.support.errors import InputError

_log = logging.getLogger("teamsmith")


class SimulatorSetup(NamedTuple):
    """The simulator with its own options, how the algorithm is reached, and where runs are recorded."""

    simulator: str = "embedded"
    options: Mapping[str, object] | None = None
    middleware: str | None = None
    record: str | os.PathLike[str] | None = None


def make_evaluator(mission: Mission, setup: SimulatorSetup) -> MissionEvaluator:
    simulator, options, middleware, record = setup
    folder = None if record is None else Path(record).absolute()
    if folder and folder.exists() and not folder.is_dir():
        raise InputError(f"cannot record in {record}: it is not a folder")
    return MissionEvaluator(mission, find_simulator(simulator, options), None, middleware, folder)


def simulate_apart(evaluator: MissionEvaluator, simulate: Callable[[], Answer], timeout: float = math.inf) -> Answer:
    """In a worker. Loading the simulator does not count against the timeout."""
    evaluator.warm_up(_log.warning)
    return call_apart(simulate, timeout, partial(evaluator.warm_up, quietly))


def run_apart(
    evaluator: MissionEvaluator,
    design: Design,
    conditions: dict[str, Scalar],
    seed: int,
    timeout: float,
    *,
    usage: bool,
) -> Run:
    """One run, in a worker."""
    job = Job(design, conditions, seed)
    evaluator.identity(design, conditions)  # code that cannot even be read is refused before the wait for the simulator
    with closing(evaluator):
        try:
            return simulate_apart(evaluator, partial(evaluator.run, design, conditions, seed, usage=usage), timeout)
        except WorkerEndedError as error:
            return lost_run(evaluator, job, "failed", str(error))
        except OverranError:
            return lost_run(evaluator, job, "timeout", overran(timeout))
