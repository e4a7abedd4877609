"""Reruns a study's best designs on another simulator."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from teamsmith.api.checking import check_number
from teamsmith.api.exploring import find_executor, plan_timeout
from teamsmith.api.source_model import explored_model
from teamsmith.explorer.agreement import Confirmation, compare, on_seeds
from teamsmith.explorer.judging import Judge
from teamsmith.explorer.ranking import Ranking
from teamsmith.explorer.runner import Runner
from teamsmith.explorer.store import CONFIRMING, read_store, write_store
from teamsmith.explorer.trial import Trial
from teamsmith.model import limits
from teamsmith.model.cases import cases
from teamsmith.model.errors import InputError, counted
from teamsmith.model.mission import Mission
from teamsmith.simulators.runtime.testbed import MissionTestbed

_log = logging.getLogger("teamsmith")


def confirm(
    study: Path,
    rank: Callable[[], Ranking],
    testbed_for: Callable[[Mission], MissionTestbed],
    *,
    top: int,
    repeats: int,
    workers: int | None,
    timeout: float | str | None,
    progress: Callable[[int, int], None],
) -> Confirmation:
    check_number("top", top, 1)
    check_number("repeats", repeats, 1, limits.REPEATS)
    with read_store(study) as store:
        mission = explored_model(store, study).mission
    ranking = rank()
    shortlist = [entry.design.id for entry in ranking.entries[:top] if entry.error is None]
    if not shortlist:
        raise InputError(f"{study} has no design that ran to its end, so there is nothing to confirm")
    with read_store(study) as store:
        own_simulator = next(store.runs()).simulator
        stored = [(design, _first_seeds(trials, repeats)) for design, trials in store.fetch(shortlist)]
    testbed = testbed_for(mission)
    if (simulator := testbed.simulator_name) == own_simulator:
        raise InputError(f"{study} was explored on the simulator '{simulator}'. Name another with --simulator.")
    if (fewest := min(len({trial.seed for trial in trials}) for _, trials in stored)) < repeats:
        _log.warning(
            f"The study has only {counted(fewest, 'seed')} for some of these designs, and no more are compared."
        )
    testbed.check_reach(design for design, _ in stored)
    seconds = plan_timeout(timeout, testbed.simulator, mission, stored[0][0])
    wanted = [(design, sorted({trial.seed for trial in trials})) for design, trials in stored]
    planned = sum(len(trials) for _, trials in stored)
    with (
        closing(testbed),
        closing(find_executor(testbed, workers, seconds)) as executor,
        write_store(study, mission.name) as store,
    ):
        for design, _ in wanted:
            for case in cases(mission, design):
                store.revive(testbed.identity(design, case), CONFIRMING)
        runner = Runner(mission, testbed, store, executor, seconds, standing=CONFIRMING)
        runner.on_progress = lambda: progress(runner.simulated + runner.reused, planned)
        again = list(runner.measure(wanted))
    reused = f", {runner.reused:,} reused" if runner.reused else ""
    _log.info(f"{simulator}: {counted(runner.simulated, 'new run')}{reused}. Study: {study}")
    judge = Judge(ranking.criteria)
    pairs = [
        (judge.verdict(design, own), judge.verdict(design, other))
        for (design, own), other in zip(stored, again, strict=True)
    ]
    return compare((own_simulator, simulator), ranking.criteria, pairs)


def _first_seeds(trials: Sequence[Trial], count: int) -> list[Trial]:
    return on_seeds(trials, sorted({trial.seed for trial in trials})[:count])
