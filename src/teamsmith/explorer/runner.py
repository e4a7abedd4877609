"""Gets the runs that a search asks for: from the study where it has them, and otherwise from the executor."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median

from pydantic_core import from_json

from teamsmith.explorer.jobs import Evaluator, Executor, Job, Record
from teamsmith.explorer.schema import RANKED
from teamsmith.explorer.store import Store
from teamsmith.explorer.trial import Trial
from teamsmith.model.cases import cases
from teamsmith.model.design import Design
from teamsmith.support.errors import counted

_TIMED_RUNS = 64


@dataclass
class Runner:
    evaluator: Evaluator
    store: Store
    executor: Executor
    on_progress: Callable[[], None] = lambda: None
    standing: int = RANKED
    simulated: int = 0
    reused: int = 0
    noisy: bool = False
    _timings: list[float] = field(default_factory=list)
    _failures: set[tuple[str, int]] = field(default_factory=set)  # by identity and seed

    @property
    def tally(self) -> str:
        return counted(self.simulated, "new run") + (f", {self.reused:,} reused" if self.reused else "")

    def seconds_for(self, runs: int, at_a_time: float = math.inf) -> float:
        """Of wall time. 0 until a run has been timed."""
        return runs * median(self._timings or [0.0]) / min(self.executor.workers, at_a_time)

    def measure(self, wanted: Sequence[tuple[Design, Sequence[int]]], *, final: bool = False) -> Iterator[list[Trial]]:
        """Each design's runs with those seeds, in every case. Whenever it has given some, more may be appended."""
        identities, jobs, stored = list[str](), list[Job](), deque[list[Trial | None]]()
        new, given = self._simulate(identities, jobs, final), 0
        while given < len(wanted):
            for design, seeds in wanted[given + len(stored) :]:
                stored.append([])
                for identity, job in self._jobs(design, seeds):
                    stored[-1].append(trial := self._stored(identity, job.seed, final))
                    if trial:
                        self.reused += 1
                    else:
                        identities.append(identity)
                        jobs.append(job)
            trials, given = [trial or next(new) for trial in stored.popleft()], given + 1
            self.noisy = self.noisy or any(trial.noisy for trial in trials)
            yield trials

    def varies(self, design: Design, seeds: Sequence[int], seconds: float) -> bool:
        """Whether further seeds change its results. It tries one and as many as fit the time, and keeps them if so."""
        ((_, trials),) = self.store.fetch([design.id])
        usual, runs, deadline = {trial.case: trial for trial in trials}, [], None
        for seed in seeds:
            jobs = [(identity, job._replace(record=False)) for identity, job in self._jobs(design, [seed])]
            records = [record for some in self.executor.run([job for _, job in jobs]) for record in some]
            runs += [(*job, record) for job, record in zip(jobs, records, strict=True)]
            again = [Trial.of(from_json(record.result)) for record in records]
            if any(not trial.timed_out and not trial.repeats(usual[trial.case]) for trial in again):
                self._keep(runs, final=False)
                return True
            deadline = deadline or time.monotonic() + seconds - sum(record.seconds for record in records)
            if time.monotonic() + sum(record.seconds for record in records) > deadline:
                break
        return False

    def _jobs(self, design: Design, seeds: Sequence[int]) -> list[tuple[str, Job]]:
        """Each with its identity."""
        own = [(self.evaluator.identity(design, case), case) for case in cases(self.evaluator.mission, design)]
        return [(identity, Job(design, case, seed)) for seed in seeds for identity, case in own]

    def _stored(self, identity: str, seed: int, final: bool) -> Trial | None:
        """A run that failed or timed out in an earlier command is tried again, as the cause may have gone."""
        run = self.store.find(identity, self.evaluator.simulator_hash, seed)
        return Trial.of(run, final) if run and (run["error"] is None or (identity, seed) in self._failures) else None

    def _simulate(self, identities: Sequence[str], jobs: Sequence[Job], final: bool) -> Iterator[Trial]:
        end = 0
        for records in self.executor.run(jobs):
            start, end = end, end + len(records)
            runs = list(zip(identities[start:end], jobs[start:end], records, strict=True))
            yield from self._keep(runs, final=final, up_next=jobs[end] if end < len(jobs) else None)

    def _keep(self, runs: Sequence[tuple[str, Job, Record]], *, final: bool, up_next: Job | None = None) -> list[Trial]:
        self.store.add(runs, self.evaluator.simulator_hash, final=final, standing=self.standing, up_next=up_next)
        trials = [Trial.of(from_json(record.result), final) for _, _, record in runs]
        self._failures |= {(run[0], trial.seed) for run, trial in zip(runs, trials, strict=True) if trial.error}
        self._timings = [*self._timings[-_TIMED_RUNS:], *(record.seconds for _, _, record in runs)]
        self.simulated += len(runs)
        self.on_progress()
        return trials
