"""Explains a study, and simulates the single changes that it lacks."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from teamsmith.api.evaluators import SimulatorSetup, make_evaluator
from teamsmith.api.source_model import explored_model
from teamsmith.explorer.candidates import Candidates
from teamsmith.explorer.explaining.changes import change_between
from teamsmith.explorer.explaining.explanation import Explanation, explain
from teamsmith.explorer.explaining.results import Results, Row
from teamsmith.explorer.history import SINGLE_CHANGES, PastSearch, note_search
from teamsmith.explorer.store import read_store
from teamsmith.model.cases import cases
from teamsmith.model.design import Design
from teamsmith.space.neighbours import single_changes
from teamsmith.space.space import DesignSpace
from teamsmith.support.errors import InputError, counted

_log = logging.getLogger("teamsmith")
_MOST_SEEDS = 32
_MISMATCH = (
    "new runs would not match this design's: the simulator's version or options, or a --set value, differs. "
    "Explore the model again, or try a change with `run --pick`."
)


def explanation_of(study: Path, results: Results, subject: Row | None) -> Explanation:
    with read_store(study) as store:
        untried = None
        if row := subject or next(iter(results.rows), None):
            with suppress(InputError):  # the model has changed, or is gone
                untried = len(_untried(results, row, explored_model(store, study, row.design).space))
        return explain(results, subject, lambda design: list(store.runs(design=design.id)), untried)


def try_changes(
    study: Path, results: Results, row: Row, setup: SimulatorSetup, progress: Callable[[int, int], None]
) -> None:
    """On the design's own seeds. The runs join the study like any others."""
    from teamsmith.api.simulating import Machines, model_to_add_to, simulating

    with read_store(study) as store:
        model, first = model_to_add_to(store, study), next(store.runs(design=row.design.id))
    evaluator = make_evaluator(model.mission, setup._replace(simulator=first.simulator))
    mismatch = InputError(_MISMATCH)
    if row.design not in model.space:
        raise mismatch
    seeds = sorted({trial.seed for trial in row.trials if not trial.final})[:_MOST_SEEDS]
    if not (wanted := [(design, seeds) for design in _untried(results, row, model.space)]):
        return
    planned = sum(len(seeds) * len(cases(model.mission, design)) for design, _ in wanted)
    samples = list({design.algorithm: design for design, _ in wanted}.values())
    with simulating(study, evaluator, Machines(), samples) as runner:
        identity = evaluator.identity(row.design, first.conditions)
        if not runner.store.find(identity, evaluator.simulator_hash, first.seed):
            raise mismatch
        past = PastSearch(strategy=SINGLE_CHANGES, arguments=("--design", row.design.id, SINGLE_CHANGES))
        note_search(runner.store, past)
        runner.on_progress = lambda: progress(runner.simulated + runner.reused, planned)
        list(runner.measure(wanted))
    _log.info(f"{counted(len(wanted), 'single change')}: {counted(runner.simulated, 'new run')}. Study: {study}")


def _untried(results: Results, row: Row, space: DesignSpace) -> list[Design]:
    """Not those that were not picked, or that a requirement rules out without a run."""
    tried = {each.design.id for each in results.rows}
    candidates = Candidates(space, make_evaluator(space.mission, SimulatorSetup()))
    return [
        other
        for other in single_changes(space, row.design)
        if other.id not in tried and (not results.includes or results.includes(other)) and candidates.admits(other)
        if change_between(row.design, other, results.choices, {})
    ]
