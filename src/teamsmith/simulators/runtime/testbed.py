"""A mission on a simulator: turns a design, conditions and a seed into a run."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from teamsmith.algorithm.user_code import describe_failure
from teamsmith.goals.metrics import Meter, undefined
from teamsmith.model.design import Design
from teamsmith.model.errors import RefusedError
from teamsmith.model.expressions import Reference
from teamsmith.model.frozen import digest
from teamsmith.model.mission import Mission
from teamsmith.model.resolve import Choices, Resolver
from teamsmith.model.run import Run
from teamsmith.model.values import Scalar
from teamsmith.simulators.contract import Simulator
from teamsmith.simulators.runtime.director import Director
from teamsmith.simulators.runtime.mission_code import MissionCode
from teamsmith.simulators.runtime.mission_files import mission_files


class MissionTestbed:
    def __init__(self, mission: Mission, simulator: Simulator, root: Path | None = None) -> None:
        self._mission = mission
        self.simulator = simulator
        self._root = root
        self._resolver = Resolver(mission)
        self._code = MissionCode(mission, root)
        self.simulator_name = simulator.name
        self.simulator_version = simulator.version
        self._meter, self._static_meter = Meter(mission.metrics), Meter([m for m in mission.metrics if not m.needs_run])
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
        return MissionTestbed, (self._mission, self.simulator, self._root)

    def files(self) -> list[Path]:
        return mission_files(self._mission, self._code.named())

    def portable(self) -> Callable[[Path], "MissionTestbed"]:
        return partial(_below, self._mission, self.simulator)

    def is_outdated(self) -> bool:
        """Whether any Python that it has read has been edited since."""
        return self._code.is_edited()

    def warm_up(self, notify: Callable[[str], None]) -> None:
        self.simulator.warm_up(notify)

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

    def run(self, design: Design, conditions: Mapping[str, Scalar], seed: int) -> Run:
        scenario = self._resolver.scenario(design, conditions)
        codes, choices = self._code.fingerprints(scenario), Choices(design, conditions)
        director = Director(self.simulator, seed, keeps_whole_log=bool(self._code.metrics))

        def lookup(reference: Reference) -> Any:
            return choices(reference) if reference.source in ("chosen", "variable") else director.result(reference)

        values: dict[str, Any] = {}
        error = None
        try:
            with self._code.loaded(codes, seed) as code:
                with closing(director):
                    director.play(scenario, code)
                values = self._meter.measure(lookup)
        except RefusedError:
            raise
        except (Exception, SystemExit) as failure:
            error = describe_failure(failure, self._mission.folder)
        if problems := undefined(values):
            error = f"in design {design.id}, " + "; ".join(f"metric {n} is {what}" for n, what in problems.items())
        measured = [metric for metric in self._mission.metrics if metric.name in values and metric.name not in problems]
        return Run(
            design=design,
            conditions=dict(conditions),
            seed=seed,
            simulator=self.simulator.name,
            simulated_seconds=director.time,
            status="ok" if error is None else "failed",
            error=error,
            noisy=director.met_chance or self._code.drew_globally,
            metrics={metric.name: values[metric.name] for metric in measured if metric.declared},
            readings={metric.name: values[metric.name] for metric in measured if not metric.declared},
            units={metric.name: metric.unit for metric in measured if metric.unit},
            log=director.log,
        )


def _below(mission: Mission, simulator: Simulator, root: Path) -> MissionTestbed:
    moved = mission.model_copy(update={"folder": root.joinpath(*mission.folder.parts[1:])})
    return MissionTestbed(moved, simulator, root)
