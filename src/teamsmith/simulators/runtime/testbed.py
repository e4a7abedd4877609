"""A mission on a simulator: turns a design, conditions and a seed into a run."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamsmith.algorithm.user_code import describe_failure
from teamsmith.goals.metrics import Meter, repeatable
from teamsmith.model.cases import default_case
from teamsmith.model.design import Design
from teamsmith.model.errors import RefusedError, TeamsmithError
from teamsmith.model.expressions import Reference
from teamsmith.model.frozen import digest
from teamsmith.model.garbage import rare_collection
from teamsmith.model.mission import Mission
from teamsmith.model.resolve import Choices, Resolver
from teamsmith.model.run import Run
from teamsmith.model.scenario import Scenario
from teamsmith.model.values import Scalar
from teamsmith.simulators.contract import Simulator
from teamsmith.simulators.runtime.director import Director
from teamsmith.simulators.runtime.mission_code import MissionCode
from teamsmith.simulators.runtime.mission_files import mission_files
from teamsmith.simulators.runtime.scoring import scored

if TYPE_CHECKING:
    from teamsmith.middleware.launcher import Launcher
    from teamsmith.model.film import Film
    from teamsmith.simulators.runtime.camera import Camera
    from teamsmith.simulators.runtime.recorder import Recorder


class MissionTestbed:
    """`middleware` and `record` change no result, so they are no part of a run's identity."""

    def __init__(
        self,
        mission: Mission,
        simulator: Simulator,
        root: Path | None = None,
        middleware: str | None = None,
        record: Path | None = None,
    ) -> None:
        self._mission = mission
        self.simulator = simulator
        self._root = root
        self._middleware = middleware
        self._record = record
        self._resolver = Resolver(mission)
        self._code = MissionCode(mission, root)
        self._launcher = _launcher(middleware) if middleware is not None or self._code.outside else None
        self.simulator_name = simulator.name
        self.simulator_version = simulator.version
        self._metrics = repeatable(mission.metrics)
        self._reads_usage = len(self._metrics) < len(mission.metrics)
        self._meter, self._static_meter = Meter(self._metrics), Meter([m for m in mission.metrics if not m.needs_run])
        by_gate: dict[str, list[str]] = defaultdict(list)
        last_fixed = ""
        for element in mission.elements:  # the order of writing is the order that algorithms see
            by_gate[element.gate] += [last_fixed, element.model_dump_json()]
            last_fixed = last_fixed if element.gate else element.path
        self._places = {gate: place for place, gate in enumerate(by_gate)}
        self._hashes = {gate: digest(elements) for gate, elements in by_gate.items()}
        self._gates_with_code = {each.gate for each in mission.elements if "code" in each.properties}
        self._code_hashes: dict[frozenset[str], str] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return MissionTestbed, (self._mission, self.simulator, self._root, self._middleware, self._record)

    def files(self) -> list[Path]:
        return sorted({*mission_files(self._mission, self._code.named()), *self._code.command_files()})

    def portable(self) -> Callable[[Path], "MissionTestbed"]:
        return partial(_below, self._mission, self.simulator, self._middleware, self._record)

    def is_outdated(self) -> bool:
        """Whether any code that it has read has been edited since."""
        return self._code.is_edited()

    def warm_up(self, notify: Callable[[str], None]) -> None:
        if self._launcher:
            self._launcher.warm_up()
        self.simulator.warm_up(notify)

    def close(self) -> None:
        """End the private broker, if `warm_up` has started one."""
        if self._launcher:
            self._launcher.close()

    def check_reach(self, designs: Iterable[Design]) -> None:
        """Refuse designs whose algorithms cannot be started or reached from this machine."""
        for design in designs if self._launcher else ():
            algorithm = self._resolver.scenario(design, default_case(self._mission, design)).algorithm
            if algorithm and self._launcher and (algorithm.code or self._middleware):
                self._launcher.check(algorithm, self._mission.folder)

    def version(self) -> str:
        space = self._mission.model_dump_json(include={"groups", "fleets", "parameters", "conditions", "constraints"})
        return digest(self._shared_hash, self._hashes, space, self._code.version())

    def identity(self, design: Design, conditions: Mapping[str, Scalar]) -> str:
        """From hashes of the parts, since settling the whole scenario takes as long as a short run."""
        gates = ("", design.algorithm or "", *design.selected)
        with_code = frozenset(self._gates_with_code.intersection(gates))
        if with_code not in self._code_hashes:
            self._code_hashes[with_code] = digest(self._code.fingerprints(self._resolver.scenario(design, conditions)))
        own = "".join(map(self._hashes.__getitem__, sorted(self._places.keys() & gates, key=self._places.__getitem__)))
        return digest(design.id, dict(conditions), own, self._shared_hash, self._code_hashes[with_code])

    def known_without_run(self, design: Design, conditions: Mapping[str, Scalar]) -> dict[str, Any]:
        return self._static_meter.measure(Choices(design, conditions))

    @cached_property
    def _shared_hash(self) -> str:
        plans = self._mission.model_dump_json(include={"clock", "goals", "faults"})
        metrics = sorted(metric.model_dump_json() for metric in self._mission.metrics)
        simulator = [self.simulator_name, self.simulator_version, self.simulator.settings]
        return digest(plans, metrics, self._code.data_hashes, simulator)

    def run(
        self, design: Design, conditions: Mapping[str, Scalar], seed: int, *, usage: bool = False, record: bool = True
    ) -> Run:
        scenario = self._resolver.scenario(design, conditions)
        if not (self._record and record):
            return self._run(scenario, design, conditions, seed, usage, None)
        from teamsmith.middleware.recording import Header
        from teamsmith.simulators.runtime.recorder import Recorder

        header = Header(
            mission=self._mission.name,
            design=design,
            conditions=dict(conditions),
            seed=seed,
            simulator=self.simulator_name,
            scenario=digest(scenario.model_dump_json()),
        )
        with closing(Recorder(self._record, header)) as recorder:
            return self._run(scenario, design, conditions, seed, usage, recorder)

    def film(self, design: Design, conditions: Mapping[str, Scalar], seed: int) -> "Film":
        from teamsmith.simulators.runtime.camera import Camera

        camera = Camera(self._mission.criteria.units)
        run = self._run(self._resolver.scenario(design, conditions), design, conditions, seed, False, None, camera)
        if not (film := camera.film(run)):
            raise TeamsmithError(f"the run failed before it began, so there is nothing to show: {run.error}")
        return film

    @rare_collection()
    def _run(
        self,
        scenario: Scenario,
        design: Design,
        conditions: Mapping[str, Scalar],
        seed: int,
        usage: bool,
        recorder: "Recorder | None",
        camera: "Camera | None" = None,
    ) -> Run:
        codes, choices = self._code.fingerprints(scenario), Choices(design, conditions)
        director = Director(
            self.simulator,
            seed,
            keeps_whole_log=bool(self._code.metrics),
            measures_usage=usage or self._reads_usage,
            recorder=recorder,
            camera=camera,
        )
        algorithm, reach = scenario.algorithm, None
        if self._launcher and algorithm and (self._middleware or algorithm.code in self._code.outside):
            reach = partial(self._launcher.open, algorithm, self._mission.folder, self._code.path)

        def lookup(reference: Reference) -> Any:
            return choices(reference) if reference.source in ("chosen", "variable") else director.result(reference)

        if camera:
            camera.measure = partial(self._meter.follow, lookup)
        values: dict[str, Any] = {}
        progress, error = {}, None
        try:
            with self._code.loaded(codes, seed) as code:
                with closing(director):
                    director.play(scenario, code, reach)
                values, progress = self._meter.measure(lookup), director.progress()
        except RefusedError:
            raise
        except (Exception, SystemExit) as failure:
            error = describe_failure(failure, self._mission.folder)
        run = Run(
            design=design,
            conditions=dict(conditions),
            seed=seed,
            simulator=self.simulator.name,
            simulated_seconds=director.time,
            noisy=director.met_chance or self._code.drew_globally or self._reads_usage,
            usage=director.usage,
            log=director.log,
            progress=progress,
            **scored(design, self._metrics, values, error),
        )
        if recorder:
            recorder.conclude(run, director.whole_log)
        return run


def _launcher(middleware: str | None) -> "Launcher":
    from teamsmith.middleware.launcher import Launcher

    return Launcher("stdio" if middleware is None else middleware)


def _below(
    mission: Mission, simulator: Simulator, middleware: str | None, record: Path | None, root: Path
) -> MissionTestbed:
    moved = mission.model_copy(update={"folder": root.joinpath(*mission.folder.parts[1:])})
    moved.folder.mkdir(parents=True, exist_ok=True)  # a command runs there, even if it names no file
    return MissionTestbed(moved, simulator, root, middleware, record)
