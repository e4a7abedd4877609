"""Gets the runs that a search asks for: from the study where it has them, and otherwise from the executor."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import median

from pydantic_core import from_json

from teamsmith.explorer.jobs import Executor, Job, overran
from teamsmith.explorer.store import RANKED, Store
from teamsmith.explorer.trial import Trial
from teamsmith.model.cases import cases
from teamsmith.model.design import Design
from teamsmith.model.mission import Mission
from teamsmith.simulators.contract import Testbed

_TIMED_RUNS = 64


@dataclass
class Runner:
    mission: Mission
    testbed: Testbed
    store: Store
    executor: Executor
    timeout: float
    on_progress: Callable[[], None] = lambda: None
    standing: int = RANKED
    simulated: int = 0
    reused: int = 0
    noisy: bool = False
    _timings: list[float] = field(default_factory=list)

    @property
    def seconds_per_run(self) -> float | None:
        return median(self._timings) if self._timings else None

    def measure(self, wanted: Sequence[tuple[Design, Sequence[int]]], *, final: bool = False) -> Iterator[list[Trial]]:
        """Each design's runs with those seeds, in every case."""
        keyed, counts = [], []
        for design, seeds in wanted:
            own = [(self.testbed.identity(design, case), case) for case in cases(self.mission, design)]
            keyed += [(identity, Job(design, case, seed)) for seed in seeds for identity, case in own]
            counts.append(len(own) * len(seeds))
        stored = [self._stored(identity, job.seed, final) for identity, job in keyed]
        missing = [each for each, trial in zip(keyed, stored, strict=True) if trial is None]
        self.reused += len(stored) - len(missing)
        new = iter(self._simulate(missing, final))
        trials = (trial or next(new) for trial in stored)
        for count in counts:
            own_trials = list(islice(trials, count))
            self.noisy = self.noisy or any(trial.noisy for trial in own_trials)
            yield own_trials

    def _stored(self, identity: str, seed: int, final: bool) -> Trial | None:
        """A failed run is tried again, as its cause may lie outside the model. So is one with another time limit."""
        run = self.store.find(identity, seed)
        return Trial.of(run, final) if run and run["error"] in (None, overran(self.timeout)) else None

    def _simulate(self, jobs: Sequence[tuple[str, Job]], final: bool) -> list[Trial]:
        trials: list[Trial] = []
        for records in self.executor.run([job for _, job in jobs]):
            end = len(trials) + len(records)
            runs = [(*job, record) for job, record in zip(jobs[len(trials) : end], records, strict=True)]
            self.store.add(runs, final=final, standing=self.standing, up_next=jobs[end][1] if end < len(jobs) else None)
            trials += [Trial.of(from_json(record.result), final) for record in records]
            self._timings = [*self._timings[-_TIMED_RUNS:], *(record.seconds for record in records)]
            self.simulated += len(records)
            self.on_progress()
        return trials
