"""Chooses the run of a design that is worth showing, and simulates it again for its trace."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from teamsmith.api.evaluators import simulate_apart
from teamsmith.explorer.explaining.stories import missed_in, worst_run
from teamsmith.explorer.judging import Judge
from teamsmith.explorer.store import Store
from teamsmith.explorer.trial import Trial
from teamsmith.model.cases import default_case
from teamsmith.model.design import Design
from teamsmith.model.mishaps import Cause, cause_of
from teamsmith.model.mission import Mission
from teamsmith.model.run import Run
from teamsmith.model.trace import Rerun, RunTrace
from teamsmith.model.values import Scalar
from teamsmith.report.scene import to_store
from teamsmith.runtime.evaluator import MissionEvaluator
from teamsmith.simulators.registry import find_simulator
from teamsmith.support.errors import TeamsmithError

_MOST_CAUSES = 6


def keep_trace(store: Store, evaluator: MissionEvaluator, design: Design, timeout: float) -> None:
    """Of the run that a replay would show. It is made on the embedded simulator, so no real robot ever moves for it."""
    mission, runs = evaluator.mission, list(store.runs(design=design.id))
    run, stored = run_to_show(mission, runs, runs, None), store.trace(design)
    if (stored and (stored.run.seed, stored.run.conditions) == (run.seed, run.conditions)) or left_nothing(run):
        return
    with suppress(TeamsmithError), closing(evaluator.on(find_simulator("embedded"))) as embedded:
        embedded.check_reach([design])
        trace = traced(embedded, design, run.conditions, run.seed, timeout)
        store.add_trace(evaluator.identity(design, run.conditions), evaluator.simulator_hash, to_store(trace))


def traced(
    evaluator: MissionEvaluator, design: Design, case: Mapping[str, Scalar], seed: int, timeout: float = math.inf
) -> RunTrace:
    """A run that falls short is made again without its mishaps, unless that might move a real robot."""
    trace = simulate_apart(evaluator, partial(evaluator.trace, design, case, seed), timeout)
    falls_short = trace.run.error or missed_in(Judge(evaluator.mission.criteria), trace.run)
    if falls_short and evaluator.simulator_name == "embedded":
        with suppress(TeamsmithError):  # the replay is worth having without them
            return replace(trace, reruns=list(_reruns(evaluator, trace, timeout)))
    return trace


def _reruns(evaluator: MissionEvaluator, trace: RunTrace, timeout: float) -> Iterator[Rerun]:
    """Without each of the first causes, and last without all."""
    struck: dict[Cause, dict[str, None]] = {}
    for entry in trace.log:
        if cause := cause_of(entry):
            struck.setdefault(cause, {}).update({} if entry.subject == cause.name else {entry.subject: None})
    singly = [(cause,) for cause in struck][:_MOST_CAUSES]
    for causes in dict.fromkeys([*singly, tuple(struck)]) if struck else ():
        run = simulate_apart(evaluator, partial(evaluator.run_without, trace.run, causes), timeout)
        yield Rerun(causes=causes, struck=tuple(struck[causes[0]]), run=run.model_copy(update={"log": (), "waits": ()}))


def run_to_show(mission: Mission, runs: Sequence[Run], fitting: Sequence[Run], seed: int | None) -> Run:
    """Of those that fit: the worst if the design does not pass, or else the first that passes in the default case."""
    design, judge = runs[0].design, Judge(mission.criteria)
    default = default_case(mission, design)
    usual_first = sorted(fitting, key=lambda run: -len(run.conditions.items() & default.items()))
    with_seed = [run for run in usual_first if run.seed == seed] or usual_first
    passes = judge.score(design.parameters, [Trial.of(dict(run), run.final) for run in runs]).passes
    usual = (run for run in with_seed if run.conditions == with_seed[0].conditions and not missed_in(judge, run))
    return next(usual, with_seed[0]) if passes else worst_run(judge, with_seed)


def left_nothing(run: Run) -> bool:
    return bool(run.error) and not run.simulated_seconds and not run.log
