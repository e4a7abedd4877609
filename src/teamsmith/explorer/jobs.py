"""What the explorer needs in order to have designs simulated: an evaluator, and an executor that gives it jobs."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from teamsmith.model.design import Design
from teamsmith.model.mission import Mission
from teamsmith.model.run import Run
from teamsmith.model.values import Scalar
from teamsmith.support.errors import InputError


class Evaluator(Protocol):
    """A mission on a simulator. It can be pickled and sent to a worker."""

    mission: Mission
    simulator_name: str
    simulator_version: str
    simulator_hash: str  # of its name, version and options, and of teamsmith's results version

    def files(self) -> list[Path]:
        """The files and folders that runs are known to read, as absolute paths with their links and `..` intact."""

    def portable(self) -> Callable[[Path], "Evaluator"]:
        """Can be pickled. It makes this evaluator where a folder that holds copies of `files` stands for the root."""

    def for_variant(self, mission: Mission) -> "Evaluator":
        """Of the same model, with other values of its constants."""

    def warm_up(self, notify: Callable[[str], None]) -> None: ...

    def close(self) -> None: ...

    def version(self) -> str:
        """A hash that changes whenever any design's identity may have."""

    def identity(self, design: Design, conditions: Mapping[str, Scalar]) -> str:
        """A hash of what the model says of the run, with the code and data that it names."""

    def watching(self) -> AbstractContextManager[dict[str, str]]:
        """For workers. Afterwards it holds the other files that were read: hashes, by ways from the model's folder."""

    def known_inputs(self) -> dict[str, str]:
        """Likewise, those that are read on import."""

    def known_without_run(self, design: Design, conditions: Mapping[str, Scalar]) -> dict[str, Any]:
        """The metrics and readings that need no simulation."""

    def run(self, design: Design, conditions: Mapping[str, Scalar], seed: int, *, record: bool = True) -> Run: ...


class Job(NamedTuple):
    design: Design
    conditions: dict[str, Scalar]
    seed: int
    record: bool = True  # if runs are being recorded
    variant: Mission | None = None  # to run in place of the evaluator's own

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
        """In the order given, some at a time. A job that crashes or overruns gets a record too.

        Whenever it has given some, more jobs may be appended.
        """

    def close(self) -> None: ...


def carry_out(evaluator: Evaluator, job: Job) -> Record:
    started, evaluator = time.perf_counter(), evaluator.for_variant(job.variant) if job.variant else evaluator
    with evaluator.watching() as inputs:
        try:
            run = evaluator.run(job.design, job.conditions, job.seed, record=job.record)
        except InputError as error:
            if not job.variant:
                raise
            run = lost_run(evaluator, job, "failed", str(error))  # those values were not the user's own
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
