"""A design's runs under other values of the constants: from the study where that can be, and else simulated."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache

from pydantic_core import from_json

from teamsmith.api.source_model import MODEL
from teamsmith.dsl.checks.consistency import NO_VALID_DESIGN
from teamsmith.dsl.loader import CheckedModel, load_model
from teamsmith.explorer.jobs import Job
from teamsmith.explorer.judging import Judge
from teamsmith.explorer.runner import Runner
from teamsmith.explorer.schema import VARIED
from teamsmith.explorer.trial import Trial
from teamsmith.goals.metrics import Meter, repeatable
from teamsmith.goals.terms import Terms, with_terms
from teamsmith.model.cases import cases
from teamsmith.model.design import Design
from teamsmith.model.figures import Figure
from teamsmith.model.frozen import digest
from teamsmith.model.resolve import Choices
from teamsmith.model.run import Run
from teamsmith.model.values import Scalar
from teamsmith.runtime.identity import MissionHashes
from teamsmith.runtime.observers.scoring import scored
from teamsmith.support.errors import InputError, ModelError

_PRICES = ("cost", "running_cost", "pack_cost")


class Variants:
    def __init__(self, model: CheckedModel, runner: Runner, told: Callable[[], None]) -> None:
        self.runner, self._told, store = runner, told, runner.store
        self.figures = {name: each for name, each in model.figures.items() if isinstance(each, Figure)}
        self._model, self._settings = model, store[MODEL].set
        self._code = digest(store[MODEL].code, sorted(map(digest, store.inputs(in_use=True).values())))
        self.base = Variant(self, model)
        self._variant, self.explored = lru_cache(maxsize=64)(self._load), cache(self._explored)

    def at(self, values: Mapping[str, float]) -> "Variant | None":
        """None if the model refuses them."""
        return self._variant(tuple((name, self.figures[name].setting(value)) for name, value in values.items()))

    def seconds_for_a_seed(self, design: Design) -> float:
        """Of wall time, when all workers are busy."""
        jobs = [Job(design, case, 0) for case in cases(self.base.mission, design)]
        records = [record for some in self.runner.executor.run(jobs[:1] * 3) for record in some]
        return min(record.seconds for record in records) * len(jobs) / self.runner.executor.workers

    def runs(self, variant: "Variant", jobs: Sequence[Job]) -> list[Run]:
        """With all of their terms."""
        store, simulator = self.runner.store, self.runner.evaluator.simulator_hash
        keys = [digest(self._code, job.design.id, job.conditions, variant.key(job.design)) for job in jobs]
        found = [store.varied_run(key, simulator, job) for key, job in zip(keys, jobs, strict=True)]
        missing = [number for number, run in enumerate(found) if run is None]
        self.runner.reused += len(jobs) - len(missing)
        records = self.runner.executor.run([jobs[number]._replace(variant=variant.mission) for number in missing])
        for number, record in zip(missing, (record for some in records for record in some), strict=True):
            run = Run(**from_json(record.result), design=jobs[number].design)
            found[number] = run = run.model_copy(update={"terms": variant.terms.of(run)})
            if run.error is None:  # the cause of a failure may be gone by the next command
                record = record._replace(result=run.model_dump_json(exclude={"design", "log", "final"}), log="[]")
                store.add([(keys[number], jobs[number], record)], simulator, final=False, standing=VARIED)
            self.runner.simulated += 1
            self._told()
        return [run for run in found if run]

    def _explored(self, design: Design) -> list[Run]:
        ((_, trials),) = self.runner.store.fetch([design.id])
        runs, whole = self.runner.store.runs(design=design.id), {trial.seed for trial in trials}
        return [
            run.model_copy(update={"terms": self.base.terms.of(run), "log": ()}) for run in runs if run.seed in whole
        ]

    def _load(self, settings: tuple[tuple[str, str], ...]) -> "Variant | None":
        try:
            return Variant(self, load_model(self._model.path, self._settings | dict(settings)))
        except ModelError as error:
            is_empty = error.diagnostics[0].message == NO_VALID_DESIGN
            return _NoDesigns(self, self._model) if is_empty else None
        except InputError:
            return None


class Variant:
    def __init__(self, variants: Variants, model: CheckedModel) -> None:
        self._variants, self.mission, self.space = variants, model.mission, model.space
        self.judge, self.terms = Judge(model.mission.criteria), Terms(repeatable(model.mission.metrics))
        self._meter, self._static = self.terms.meter(), Meter([m for m in model.mission.metrics if not m.needs_run])

    def key(self, design: Design) -> str:
        """Of all that its runs depend on, which leaves out prices and the arithmetic of metrics."""
        hashes, terms = self._hashes
        return digest(hashes.of_choices(("", design.algorithm or "", *design.selected)), terms)

    def allows(self, design: Design) -> bool:
        """A study may have other values of a parameter than its last search set, so only what differs is asked."""
        base = self._variants.base
        is_alike = (self.mission.constraints, self.mission.parameters) == (
            base.mission.constraints,
            base.mission.parameters,
        )
        return (is_alike and self.mission.groups == base.mission.groups) or design in self.space

    def without_a_run(self, design: Design) -> list[Trial]:
        own = cases(self.mission, design)
        return [Trial(0, case, None, self._static.measure(Choices(design, case)), {}) for case in own]

    def as_explored(self, design: Design) -> list[Trial] | None:
        """The study's own runs, measured anew. None if they would not be the same."""
        if self.key(design) != self._variants.base.key(design):
            return None
        return [self._trial(run) for run in self._variants.explored(design)]

    def simulated(self, designs: Sequence[Design], seeds: Sequence[int]) -> Iterator[list[Trial]]:
        jobs = [Job(design, case, seed) for design in designs for seed in seeds for case in cases(self.mission, design)]
        runs = self._variants.runs(self, jobs)
        return ([self._trial(run) for run in runs if run.design == design] for design in designs)

    @cached_property
    def _hashes(self) -> tuple[MissionHashes, list[str]]:
        unpriced = (
            each.model_copy(update={"properties": {n: e for n, e in each.properties.items() if n not in _PRICES}})
            for each in self.mission.elements
        )
        return MissionHashes(self.mission.model_copy(update={"elements": tuple(unpriced)})), self.terms.keys()

    def _trial(self, run: Run) -> Trial:
        fields: dict[str, Scalar | object] = dict(run)
        if run.error is None:
            values = self._meter.measure(with_terms(run.terms, Choices(run.design, run.conditions)))
            fields |= scored(self.mission, run.design, values, None)
        return Trial.of(fields, run.final)


class _NoDesigns(Variant):
    def allows(self, design: Design) -> bool:
        return False
