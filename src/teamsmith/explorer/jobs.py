"""What an executor is given, and what it gives back."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from teamsmith.explorer.evaluator import Evaluator
from teamsmith.model.design import Design
from teamsmith.model.run import Run
from teamsmith.model.values import Scalar


class Job(NamedTuple):
    design: Design
    conditions: dict[str, Scalar]
    seed: int
    record: bool = True  # if runs are being recorded

    @property
    def key(self) -> tuple[str, int]:
        """Jobs that share it differ only in their conditions."""
        return self.design.id, self.seed


class Record(NamedTuple):
    """A run as the study keeps it, written out by the worker so that the one process that stores has little to do."""

    result: str
    log: str
    inputs: str
    seconds: float

    @classmethod
    def of(cls, run: Run, inputs: dict[str, str], seconds: float) -> "Record":
        result = run.model_dump_json(exclude={"design", "log", "final", "earlier_error"})
        return cls(result, json.dumps(run.log), json.dumps(inputs), seconds)


class Executor(Protocol):
    @property
    def workers(self) -> int: ...

    def run(self, jobs: Sequence[Job]) -> Iterator[list[Record]]:
        """In the order given, some at a time. A job that crashes or overruns gets a record too."""

    def close(self) -> None: ...


def carry_out(evaluator: Evaluator, job: Job) -> Record:
    started = time.perf_counter()
    with evaluator.watching() as inputs:
        run = evaluator.run(job.design, job.conditions, job.seed, record=job.record)
    return Record.of(run, inputs, time.perf_counter() - started)


def lost(evaluator: Evaluator, job: Job, status: Literal["failed", "timeout"], error: str, seconds: float) -> Record:
    return Record.of(lost_run(evaluator, job, status, error), evaluator.known_inputs(), seconds)


def lost_run(evaluator: Evaluator, job: Job, status: Literal["failed", "timeout"], error: str) -> Run:
    """For a run that never came back."""
    return Run(
        design=job.design,
        conditions=job.conditions,
        seed=job.seed,
        simulator=evaluator.simulator_name,
        simulated_seconds=0.0,
        status=status,
        error=error,
        metrics={},
        readings={},
        units=evaluator.mission.range_units,
    )


def overran(timeout: float) -> str:
    return f"the run was stopped after {timeout:g} s of wall time. Look for an endless loop, or raise --timeout."
