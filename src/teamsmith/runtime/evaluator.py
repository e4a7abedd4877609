"""A mission on a simulator: turns a design, conditions and a seed into a run."""

import inspect
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamsmith.goals.metrics import Meter, repeatable
from teamsmith.goals.terms import Terms
from teamsmith.model.cases import default_case
from teamsmith.model.design import Design
from teamsmith.model.expressions import Reference
from teamsmith.model.frozen import digest
from teamsmith.model.mishaps import Cause, without
from teamsmith.model.mission import Mission
from teamsmith.model.resolve import Choices, Resolver
from teamsmith.model.run import RESULTS_VERSION, Run
from teamsmith.model.scenario import Scenario
from teamsmith.model.secrets import masked
from teamsmith.model.values import Scalar
from teamsmith.programs.worker import OverranError, Worker, WorkerEndedError
from teamsmith.runtime.hosting.mission_code import MissionCode, Tried
from teamsmith.runtime.hosting.mission_files import mentioned_files, named_files
from teamsmith.runtime.identity import MissionHashes, metric_hash
from teamsmith.runtime.observers.recording import scenario_hash
from teamsmith.runtime.observers.scoring import scored, stored_log
from teamsmith.runtime.simulation import Simulation
from teamsmith.simulators.contract import Simulator
from teamsmith.support.errors import InputError, RefusedError, TeamsmithError, listed
from teamsmith.support.files import way_to
from teamsmith.support.garbage import rare_collection
from teamsmith.usercode.failures import is_interrupt

if TYPE_CHECKING:
    from teamsmith.middleware.launcher import Launcher
    from teamsmith.model.trace import RunTrace
    from teamsmith.runtime.observers.observer import Observer
    from teamsmith.runtime.observers.recording import Recorder


class MissionEvaluator:
    """`middleware` and `record` change no result, so they are no part of a run's identity."""

    def __init__(
        self,
        mission: Mission,
        simulator: Simulator,
        root: Path | None = None,
        middleware: str | None = None,
        record: Path | None = None,
        tried: Tried | None = None,
    ) -> None:
        self.mission = mission
        self._use(simulator)
        self._root = root
        self._middleware = middleware
        self._record = record
        self._resolver = Resolver(mission)
        self.code = MissionCode(mission, root, tried)
        self._launcher = _launcher(middleware) if middleware is not None or self.code.outside else None
        self._metrics = repeatable(mission.metrics)
        self.reads_usage = len(self._metrics) < len(mission.metrics)
        self._meter, self._static_meter = Meter(self._metrics), Meter([m for m in mission.metrics if not m.needs_run])
        self._terms = Terms(self._metrics)
        self._gates_with_code = {each.gate for each in mission.elements if "code" in each.properties}
        self._code_hashes: dict[frozenset[str], str] = {}
        self._checked: set[Design] = set()
        self._variant: MissionEvaluator | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        tried = self.code.tried
        return MissionEvaluator, (self.mission, self.simulator, self._root, self._middleware, self._record, tried)

    def files(self) -> list[Path]:
        mission, code = self.mission, self.code
        return sorted({*named_files(mission, code), *mentioned_files(mission, code), *code.tried.inputs})

    def portable(self) -> Callable[[Path], "MissionEvaluator"]:
        return partial(_below, self.mission, self.simulator, self._middleware, self._record)

    def on(self, simulator: Simulator) -> "MissionEvaluator":
        """With the same version of the code, and the same broker."""
        other = copy(self)
        other._use(simulator)
        return other

    def for_variant(self, mission: Mission) -> "MissionEvaluator":
        """It is checked before it is sent here, since the decision diagrams' threads do not survive a fork."""
        if not self._variant or self._variant.mission is not mission:
            self._variant = MissionEvaluator(mission, self.simulator, tried=self.code.tried)
        return self._variant

    def _use(self, simulator: Simulator) -> None:
        self.simulator, self.simulator_name, self.simulator_version = simulator, simulator.name, simulator.version
        self.simulator_hash = digest(simulator.name, self.simulator_version, simulator.settings, RESULTS_VERSION)
        self._simulator_file = Path(inspect.getfile(type(simulator)))

    def is_outdated(self) -> bool:
        """Whether any code that it has read has been edited since."""
        return self.code.is_edited()

    def warm_up(self, notify: Callable[[str], None]) -> None:
        from teamsmith.simulators.opening import warm_up

        if self._launcher:
            self._launcher.warm_up()
        warm_up(self.simulator, notify, self.mission.may_manage_traffic)

    def close(self) -> None:
        """End the private broker, if `warm_up` has started one."""
        if self._launcher:
            self._launcher.close()

    def check_reach(self, designs: Iterable[Design]) -> None:
        """Refuse a simulator that this machine cannot confine, and algorithms that it cannot start or reach."""
        self.simulator.check_reach()
        for design in designs if self._launcher else ():
            algorithm = self._resolver.scenario(design, default_case(self.mission, design)).algorithm
            if algorithm and self._launcher and (algorithm.code or self._middleware):
                self._launcher.check(algorithm, self.mission.folder)

    def check_code(self, design: Design) -> None:
        if design not in self._checked:  # settling its scenario takes a good part of a short run
            self.code.check(self.code.uses(self._resolver.scenario(design, default_case(self.mission, design))))
            self._checked.add(design)

    def try_out(self, designs: Iterable[Design], timeout: float) -> None:
        """Refuse code that cannot work, without running any of it in this process. All runs then use this version."""
        self.code.hashes()
        with closing(Worker(self.code.try_out)) as worker:
            for design in designs:
                scenario = self._resolver.scenario(design, default_case(self.mission, design))
                try:
                    self.code.take_on(worker.call(scenario, timeout))
                except (OverranError, WorkerEndedError) as error:
                    files = {code.rpartition(":")[0] for _, code in self.code.uses(scenario)}
                    advice = " Look for an endless loop outside its functions, or raise --timeout."
                    hint = advice if isinstance(error, OverranError) else ""
                    raise InputError(f"{listed(sorted(files))} cannot be imported: {error}.{hint}") from None

    def version(self) -> str:
        return digest(self.hashes.whole(), self._shared_hash, self.code.hashes(), self.simulator_hash)

    def identity(self, design: Design, conditions: Mapping[str, Scalar]) -> str:
        """From hashes of the parts, since settling the whole scenario takes as long as a short run."""
        gates = ("", design.algorithm or "", *design.selected)
        with_code = frozenset(self._gates_with_code.intersection(gates))
        if with_code not in self._code_hashes:
            uses = self.code.uses(self._resolver.scenario(design, conditions))
            self._code_hashes[with_code] = digest({masked(code): self.code.fingerprint(code) for _, code in uses})
        own = self.hashes.of_choices(gates)
        return digest(design.id, dict(conditions), own, self._shared_hash, self._code_hashes[with_code])

    @contextmanager
    def watching(self) -> Iterator[dict[str, str]]:
        inputs: dict[str, str] = {}
        with self.code.watching() as by_path:
            yield inputs
        inputs |= self._by_name(by_path)

    def known_inputs(self) -> dict[str, str]:
        return self._by_name(self.code.tried.inputs)

    def known_without_run(self, design: Design, conditions: Mapping[str, Scalar]) -> dict[str, Any]:
        return self._static_meter.measure(Choices(design, conditions))

    @cached_property
    def hashes(self) -> MissionHashes:
        return MissionHashes(self.mission)

    @cached_property
    def _shared_hash(self) -> str:
        return digest(sorted(map(metric_hash, self.mission.metrics)), self.code.data_hashes)

    def _by_name(self, inputs: Mapping[Path, str]) -> dict[str, str]:
        """On a cluster, what lies outside the copy of the client's files means nothing to the client."""
        own = (path for path in inputs if not self._root or path.is_relative_to(self._root))
        return dict(sorted((way_to(path, self.mission.folder), inputs[path]) for path in own))

    def run(
        self, design: Design, conditions: Mapping[str, Scalar], seed: int, *, usage: bool = False, record: bool = True
    ) -> Run:
        scenario = self._resolver.scenario(design, conditions)
        if not (self._record and record):
            return self._run(scenario, design, conditions, seed, usage, None)
        from teamsmith.middleware.recording import Header
        from teamsmith.runtime.observers.recording import Recorder

        header = Header(
            mission=self.mission.name,
            design=design,
            conditions=dict(conditions),
            seed=seed,
            simulator=self.simulator_name,
            scenario=scenario_hash(scenario),
        )
        with closing(Recorder(self._record, header)) as recorder:
            return self._run(scenario, design, conditions, seed, usage, recorder)

    def observe(self, design: Design, conditions: Mapping[str, Scalar], seed: int, observer: "Observer") -> Run:
        return self._run(self._resolver.scenario(design, conditions), design, conditions, seed, False, None, observer)

    def run_without(self, run: Run, causes: Collection[Cause]) -> Run:
        scenario = without(self._resolver.scenario(run.design, run.conditions), causes)
        return self._run(scenario, run.design, run.conditions, run.seed, False, None)

    def trace(self, design: Design, conditions: Mapping[str, Scalar], seed: int) -> "RunTrace":
        from teamsmith.runtime.observers.tracing import TraceRecorder

        tracer = TraceRecorder(self.mission.criteria.units)
        run = self.observe(design, conditions, seed, tracer)
        if not (trace := tracer.trace(run)):
            raise TeamsmithError(f"the run failed before it began, so there is nothing to show: {run.error}")
        return trace

    @rare_collection()
    def _run(
        self,
        scenario: Scenario,
        design: Design,
        conditions: Mapping[str, Scalar],
        seed: int,
        usage: bool,
        recorder: "Recorder | None",
        tracer: "Observer | None" = None,
    ) -> Run:
        codes, choices = self.code.check(self.code.uses(scenario)), Choices(design, conditions)
        self.code.note_if_own(self._simulator_file)
        simulation = Simulation(
            scenario,
            self.simulator,
            seed,
            keeps_whole_log=bool(self.code.metrics),
            measures_usage=usage or self.reads_usage,
            recorder=recorder,
            tracer=tracer,
        )
        algorithm, reach = scenario.algorithm, None
        if self._launcher and algorithm and (self._middleware or algorithm.code in self.code.outside):
            reach = partial(
                self._launcher.open, algorithm, self.mission.folder, self.code.path, self.code.tried.snapshot
            )

        def lookup(reference: Reference) -> Any:
            return choices(reference) if reference.source in ("chosen", "variable") else simulation.result(reference)

        if tracer:
            tracer.measure = partial(self._meter.follow, lookup)
        values: dict[str, Any] = {}
        progress, terms, waits, error = {}, {}, [], None
        try:
            with self.code.loaded(codes, seed) as code, closing(simulation):
                simulation.run(code, reach)
                values, progress, waits = self._meter.measure(lookup), simulation.progress(), simulation.waits()
                terms = self._terms.measure(lookup)
        except BaseException as failure:
            if isinstance(failure, RefusedError) or is_interrupt(failure):
                raise
            package = type(self.simulator).__module__.partition(".")[0]
            error = self.code.describe(failure, plug_in="" if package == "teamsmith" else package)
        log = simulation.log.in_order()
        run = Run(
            design=design,
            conditions=dict(conditions),
            seed=seed,
            simulator=self.simulator.name,
            simulated_seconds=simulation.events.time,
            noisy=simulation.streams.were_used or self.code.drew_globally or self.reads_usage,
            usage=simulation.usage,
            log=stored_log(log, {goal.name for goal in scenario.goals}),
            progress=progress,
            terms=terms,
            waits=tuple(waits),
            **scored(self.mission, design, values, error),
        )
        if recorder:
            recorder.conclude(run, log)
        if tracer:
            tracer.log = log
        return run


def _launcher(middleware: str | None) -> "Launcher":
    from teamsmith.middleware.launcher import Launcher

    return Launcher("stdio" if middleware is None else middleware)


def _below(
    mission: Mission, simulator: Simulator, middleware: str | None, record: Path | None, root: Path
) -> MissionEvaluator:
    moved = mission.model_copy(update={"folder": root.joinpath(*mission.folder.parts[1:])})
    moved.folder.mkdir(parents=True, exist_ok=True)  # a command runs there, even if it names no file
    return MissionEvaluator(moved, simulator, root, middleware, record)
