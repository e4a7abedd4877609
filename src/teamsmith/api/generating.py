"""Runs a target of `generate`."""

import logging
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from teamsmith.api.checking import check_number
from teamsmith.api.evaluators import SimulatorSetup, make_evaluator, simulate_apart
from teamsmith.codegen.python import python_stubs
from teamsmith.codegen.rendering import Templates, built_in_names, built_in_source
from teamsmith.codegen.target import Output, Source, Travels
from teamsmith.codegen.uvl import feature_model
from teamsmith.model import limits
from teamsmith.model.cases import default_case
from teamsmith.model.describing import as_settings
from teamsmith.model.design import Design
from teamsmith.model.mission import Mission
from teamsmith.model.resolve import Resolver
from teamsmith.model.run import LogEntry
from teamsmith.model.scenario import Scenario
from teamsmith.model.secrets import masked
from teamsmith.programs.worker import call_apart
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.evaluator import MissionEvaluator
from teamsmith.runtime.hosting.layouts import laid_out
from teamsmith.runtime.hosting.mission_code import MissionCode
from teamsmith.runtime.observers.paths import PathRecorder
from teamsmith.space.cases import forbidden_cases
from teamsmith.space.space import DesignSpace
from teamsmith.support.errors import InputError, TeamsmithError, suggest
from teamsmith.usercode.failures import is_interrupt

_log = logging.getLogger("teamsmith")
BESIDE_THE_MODEL = ("python", "uvl")
# For one design. Each is a function from a `Source` to an `Output`, in a module of `codegen`.
_FOR_A_DESIGN = {
    "gazebo": "gazebo:world_files",
    "moos": "moos:community_files",
    "ros": "ros:ros1_package",
    "ros2": "ros:ros2_package",
    "webots": "webots:project_files",
    "argos": "argos:experiment_files",
    "ns2": "ns2:network_files",
    "middleware": "middleware:interface_files",
    "geojson": "geojson:route_files",
    "qgc": "qgc:plan_files",
}
_SHOWING_A_RUN = ("geojson", "qgc")  # these take `Travels` instead
_MISHAPS_TOLD = 5


@dataclass(frozen=True)
class Generated:
    files: Mapping[Path, str]  # "written", "unchanged", or "kept" as it has been edited
    omissions: tuple[str, ...]  # what the target cannot express


def target_output(target: str, space: DesignSpace, design: Design, seed: int, templates: Templates) -> Output:
    mission = space.mission
    if target == "python":
        return Output(python_stubs(mission, design, templates))
    if target == "uvl" and space.picked_for_copies:
        raise InputError("a pick for copies whose number varies cannot be written as UVL. Use a `constraint`.")
    if target == "uvl":
        picks = [*([path] for path in sorted(space.picked)), space.rivals]
        return feature_model(mission, picks, partial(forbidden_cases, space.encoding), templates)
    if target == "templates":
        return Output({name: built_in_source(name) for name in built_in_names()})
    if target not in _FOR_A_DESIGN:
        known = (*BESIDE_THE_MODEL, *_FOR_A_DESIGN, "templates")
        raise InputError(f"there is no target '{target}'. {suggest(target, known)}")
    source = (
        _travels(mission, design, seed)
        if target in _SHOWING_A_RUN
        else Source(mission.name, design.id, _scenario(mission, design, seed), templates)
    )
    output: Output = resolve_name(f"teamsmith.codegen.{_FOR_A_DESIGN[target]}")(source)
    return output


def _travels(mission: Mission, design: Design, seed: int) -> Travels:
    check_number("the seed", seed, 0, limits.SEED)
    if not mission.origin:
        raise InputError(
            f"mission {mission.name} does not say where on Earth it lies. "
            "Add the place of (0, 0) m, as in: world { origin latlon(52.1 deg, 4.3 deg) }"
        )
    with closing(make_evaluator(mission, SimulatorSetup())) as evaluator:
        uses = evaluator.code.uses(Resolver(mission).scenario(design, default_case(mission, design)))
        if own := sorted({masked(code) for _, code in uses if not code.startswith("stock:")}):
            _log.info(f"Running the model's code: {', '.join(own)}.")
        evaluator.check_reach([design])
        travels, mishaps = simulate_apart(evaluator, partial(_simulated, evaluator, design, seed))
    run = travels.run
    terms = as_settings(run.conditions, mission.criteria.shown_units) + ([f"seed {seed}"] if run.noisy else [])
    if terms:
        _log.warning(f"warning: these are the routes of the run with {', '.join(terms)}. Other runs may differ.")
    if mishaps:
        told = [f"at {entry.time:.6g} s {entry.text}" for entry in mishaps[:_MISHAPS_TOLD]]
        more = [f"and {len(mishaps) - len(told):,} more"] if len(mishaps) > len(told) else []
        _log.warning(f"warning: the routes show a run in which something went wrong: {'; '.join(told + more)}.")
    return travels


def _simulated(evaluator: MissionEvaluator, design: Design, seed: int) -> tuple[Travels, list[LogEntry]]:
    mission, recorder = evaluator.mission, PathRecorder()
    run = evaluator.observe(design, default_case(mission, design), seed, recorder)
    if run.status != "ok":
        raise TeamsmithError(f"the run failed, so there are no routes to write: {run.error}")
    assert mission.origin
    travels = Travels(mission.name, mission.origin, recorder.scenario, run, recorder.knots())
    return travels, [entry for entry in recorder.log if entry.is_a_mishap]


def _scenario(mission: Mission, design: Design, seed: int) -> Scenario:
    scenario = Resolver(mission).scenario(design, default_case(mission, design))
    if not scenario.layouts:
        return laid_out(scenario, {}, RandomStreams(seed))
    named = [f"{layout.code.rpartition(':')[0]} for the layout {layout.name}" for layout in scenario.layouts]
    _log.info(f"Running the model's code: {', '.join(named)}.")
    return call_apart(partial(_with_layouts, mission, scenario, seed))


def _with_layouts(mission: Mission, scenario: Scenario, seed: int) -> Scenario:
    code = MissionCode(mission)
    try:
        with code.loaded([layout.code for layout in scenario.layouts], seed) as functions:
            return laid_out(scenario, functions, RandomStreams(seed))
    except BaseException as failure:
        if is_interrupt(failure):
            raise
        raise InputError(f"a layout failed: {code.describe(failure)}") from None
