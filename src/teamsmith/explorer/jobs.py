"""What an executor is given, and what it gives back."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from teamsmith.model.design import Design
from teamsmith.model.run import Run
from teamsmith.model.values import Scalar
from teamsmith.simulators.contract import Testbed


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
    seconds: float

    @classmethod
    def of(cls, run: Run, seconds: float) -> "Record":
        return cls(run.model_dump_json(exclude={"design", "log", "final"}), json.dumps(run.log), seconds)


class Executor(Protocol):
    @property
    def workers(self) -> int: ...

    def run(self, jobs: Sequence[Job]) -> Iterator[list[Record]]:
        """In the order given, some at a time. A job that crashes or overruns gets a record too."""

    def close(self) -> None: ...


def carry_out(testbed: Testbed, job: Job) -> Record:
    started = time.perf_counter()
    run = testbed.run(job.design, job.conditions, job.seed, record=job.record)
    return Record.of(run, time.perf_counter() - started)


def lost(testbed: Testbed, job: Job, status: Literal["failed", "timeout"], error: str, seconds: float) -> Record:
    """For a run that never came back."""
    run = Run(
        design=job.design,
        conditions=job.conditions,
        seed=job.seed,
        simulator=testbed.simulator_name,
        simulated_seconds=0.0,
        status=status,
        error=error,
        metrics={},
        readings={},
        units={},
    )
    return Record.of(run, seconds)


def overran(timeout: float) -> str:
    return f"the run was stopped after {timeout:g} s of wall time. Look for an endless loop, or raise --timeout."
