"""Works out a mission's metrics from a recording, without simulating."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from teamsmith.algorithm import Site
from teamsmith.goals.metrics import Meter, Outcome, repeatable
from teamsmith.goals.terms import Terms
from teamsmith.middleware.messages import RobotState, Start
from teamsmith.middleware.mirror import Mirror
from teamsmith.middleware.recording import Header, Recording, Results, read_recording
from teamsmith.model.censoring import Censored
from teamsmith.model.expressions import Reference
from teamsmith.model.mission import Mission
from teamsmith.model.resolve import Choices, Resolver
from teamsmith.model.run import Run, Term
from teamsmith.runtime.hosting.mission_code import MissionCode
from teamsmith.runtime.observers.recording import scenario_hash
from teamsmith.runtime.observers.scoring import as_number, scored, stored_log
from teamsmith.support.errors import InputError, RefusedError
from teamsmith.usercode.failures import is_interrupt


def rescore(mission: Mission, path: Path) -> tuple[Run, bool]:
    """With whether the model still has the scenario that was recorded."""
    header, _, results = recording = read_recording(path)
    if header.mission != mission.name:
        raise InputError(f"{path} is a recording of mission {header.mission}, not of {mission.name}")
    values: dict[str, Any] = {}
    terms: dict[str, Term] = {}
    error = None if results.finished else results.error
    code = MissionCode(mission)
    code.check(code.uses(None))
    try:
        if results.finished:
            values, terms = _measure(mission, code, recording)
    except BaseException as failure:
        if isinstance(failure, RefusedError) or is_interrupt(failure):
            raise
        error = code.describe(failure)
    run = Run(
        design=header.design,
        conditions=header.conditions,
        seed=header.seed,
        simulator=header.simulator,
        simulated_seconds=results.time,
        noisy=results.noisy or code.drew_globally,
        progress=results.progress,
        terms=terms,
        waits=tuple(results.waits),
        log=stored_log(results.log, {goal.name for goal in (recording.start.goals if recording.start else ())}),
        **scored(mission, header.design, values, error),
    )
    return run, _has_same_scenario(mission, header)


def _has_same_scenario(mission: Mission, header: Header) -> bool:
    with suppress(InputError, KeyError):  # such as a parameter that is new
        scenario = Resolver(mission).scenario(header.design, header.conditions)
        return scenario_hash(scenario) == header.scenario
    return False


def _measure(mission: Mission, code: MissionCode, recording: Recording) -> tuple[dict[str, Any], dict[str, Term]]:
    header, start, results = recording
    assert start
    choices, ended = Choices(header.design, header.conditions), _EndedRun(start, results)
    with code.loaded(code.metrics, header.seed) as functions:

        def lookup(reference: Reference) -> Any:
            if reference.source == "code":
                return partial(ended.call_metric, functions, reference.name)
            if reference.source == "variable" and reference.name not in choices.values:
                raise RefusedError(f"a metric reads '{reference.name}', which the recorded run did not have")
            return choices(reference) if reference.source in ("chosen", "variable") else ended.result(reference)

        metrics = repeatable(mission.metrics)
        return Meter(metrics).measure(lookup), Terms(metrics).measure(lookup)


class _EndedRun(Mirror):
    def __init__(self, start: Start, results: Results) -> None:
        super().__init__(start)
        self._results = results
        self._robots = {robot.name: robot for robot in results.robots}
        self._goals = {goal.name: goal for goal in results.goals}

    def result(self, reference: Reference) -> Any:
        subject = (self._goals if reference.source == "goal" else self._robots).get(reference.name)
        if not subject or reference.field not in subject.results:
            raise RefusedError(
                f"a metric reads {reference.name}.{reference.field}, which the recorded run did not have. "
                "Simulate it again."
            )
        value = subject.results[reference.field]
        if reference.field == "time" and isinstance(value, float) and not subject.results["met"]:
            return Censored(value)
        return float(value) if isinstance(value, str) else value

    def call_metric(self, functions: Mapping[str, Any], name: str, *arguments: Any) -> Any:
        results = self._results
        outcome = Outcome(duration=results.time, robots=list(self.robots.values()), goals=self.goals, log=results.log)
        return as_number(functions[name](outcome, *arguments), f"the result of {name}")

    def site(self, name: str) -> Site:
        if name not in self.sites:
            raise RefusedError(f"a metric reads the site '{name}', which the algorithm made up and is not recorded")
        return self.sites[name]

    def robot_state(self, name: str) -> RobotState:
        return self._robots[name]

    def goal_field(self, name: str, field: Any) -> Any:
        return getattr(self._goals[name], field)
