"""Reruns a study's best designs on another simulator."""

import logging
from collections.abc import Callable
from pathlib import Path

from teamsmith.api.checking import check_number
from teamsmith.api.evaluators import SimulatorSetup, make_evaluator
from teamsmith.api.simulating import Machines, model_to_add_to, simulating
from teamsmith.api.source_model import outdated_inputs
from teamsmith.explorer.agreement import Confirmation, compare
from teamsmith.explorer.ranking import Ranking
from teamsmith.explorer.schema import CONFIRMING
from teamsmith.explorer.store import read_store
from teamsmith.model import limits
from teamsmith.model.cases import cases
from teamsmith.support.errors import InputError, counted

_log = logging.getLogger("teamsmith")


def confirm(
    study: Path,
    rank: Callable[[], Ranking],
    setup: SimulatorSetup,
    machines: Machines,
    progress: Callable[[int, int], None],
    *,
    top: int,
    repeats: int | None,
) -> Confirmation:
    check_number("top", top, 1)
    check_number("repeats", 1 if repeats is None else repeats, 1, limits.REPEATS)
    with read_store(study) as store:
        mission = model_to_add_to(store, study).mission
    ranking = rank()
    shortlist = [entry.design.id for entry in ranking.entries[:top] if entry.error is None]
    if not shortlist:
        raise InputError(f"{study} has no design that ran to its end, so there is nothing to confirm")
    with read_store(study) as store:
        own_simulator = next(store.runs()).simulator
        wanted = [(design, sorted({each.seed for each in own})[:repeats]) for design, own in store.fetch(shortlist)]
    evaluator = make_evaluator(mission, setup)
    if (simulator := evaluator.simulator_name) == own_simulator:
        raise InputError(f"{study} was explored on the simulator '{simulator}'. Name another with --simulator.")
    if repeats and (fewest := min(len(seeds) for _, seeds in wanted)) < repeats:
        _log.warning(
            f"The study has only {counted(fewest, 'seed')} for some of these designs, and no more are compared."
        )
    designs = [design for design, _ in wanted]
    planned = sum(len(seeds) * len(cases(mission, design)) for design, seeds in wanted)
    if repeats is None and any(len(seeds) > 1 for _, seeds in wanted):
        _log.info(f"The verdicts rest on {counted(planned, 'run')}. For a quicker look, give --repeats or --top.")
    with simulating(study, evaluator, machines, designs, CONFIRMING) as runner:
        store = runner.store
        identities = (evaluator.identity(design, case) for design in designs for case in cases(mission, design))
        store.confirm_with(identities, evaluator.simulator_hash, outdated_inputs(store, mission.folder))
        runner.on_progress = lambda: progress(runner.simulated + runner.reused, planned)
        again = {design.id: trials for (design, _), trials in zip(wanted, runner.measure(wanted), strict=True)}
        _log.info(f"{simulator}: {runner.tally}. Study: {study}")
        return compare(store, ranking, simulator, again)
