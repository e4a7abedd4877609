"""Finds how far each constant of a study's model may be off."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from teamsmith.api.checking import check_number
from teamsmith.api.evaluators import SimulatorSetup, make_evaluator
from teamsmith.api.simulating import Machines, model_to_add_to, simulating
from teamsmith.api.what_if import Variant, Variants
from teamsmith.explorer.judging import Judge
from teamsmith.explorer.ranking import RankedDesign, Ranking
from teamsmith.explorer.sensitivity.contest import Contest, Effort
from teamsmith.explorer.sensitivity.ends import EndSearch
from teamsmith.explorer.sensitivity.odds import odds
from teamsmith.explorer.sensitivity.results import SENSITIVITY, Input, Sensitivity
from teamsmith.explorer.store import Fact, read_store
from teamsmith.model import limits
from teamsmith.model.describing import describe
from teamsmith.model.design import Design
from teamsmith.model.figures import Figure
from teamsmith.support.errors import InputError

_log = logging.getLogger("teamsmith")
_PACE = Fact("seconds_for_a_seed", float)  # as first measured, so that the same command makes the same runs again
_FEWEST_RIVALS, _MOST_RIVALS, _MOST_LISTED = 8, 300, 2_000
_SECONDS, _PROBES = 100.0, 60  # that the search is to take, and about how many each constant needs
_FEWEST_SEEDS, _MOST_SEEDS, _FEWEST_SAMPLES, _MOST_SAMPLES = 8, 100, 32, 400


def sensitivity(
    study: Path,
    ranking: Ranking,
    design: Design | None,
    setup: SimulatorSetup,
    machines: Machines,
    progress: Callable[[int, int], None],
    repeats: int | None,
    samples: int | None,
) -> Sensitivity:
    check_number("repeats", 1 if repeats is None else repeats, 1, limits.REPEATS)
    check_number("samples", 1 if samples is None else samples, 1, limits.REPEATS)
    chosen = _chosen(study, ranking, design)
    with read_store(study) as store:
        model, first = model_to_add_to(store, study), next(store.runs(design=chosen.id))
    skipped = {name: _why_not(each) for name, each in model.figures.items() if _why_not(each)}
    skipped |= dict.fromkeys(sorted(model.unused - skipped.keys()), "nothing in the model uses it")
    if len(skipped) == len(model.figures):
        hint = "Name each figure that you doubt, as in `const pace = 1 m/s`, use the name, and explore again."
        raise InputError(f"{model.path.name} has no constant that can be varied. {hint}")
    evaluator = make_evaluator(model.mission, setup._replace(simulator=first.simulator))
    with simulating(study, evaluator, machines, [chosen]) as runner:
        if not runner.store.has_runs_on(evaluator.simulator_hash):
            raise InputError("new runs would not match the study's, as the simulator's version or options differ")
        analysis = _Analysis(Variants(model, runner, lambda: analysis.tell()), ranking, chosen, progress)
        found = analysis.carry_out(skipped, repeats, samples)
        runner.store[SENSITIVITY] = found if found.is_best else runner.store[SENSITIVITY]
        _log.info(f"sensitivity: {runner.tally}. Study: {study}")
        return found


def _chosen(study: Path, ranking: Ranking, design: Design | None) -> Design:
    if design and design.id not in ranking.entries.ids:
        raise InputError(f"design {design.id} is not among those that are ranked here. Open the whole study for it.")
    entry: RankedDesign | None = ranking.entries[ranking.entries.ids.index(design.id)] if design else ranking.best
    if not entry or not entry.feasible:
        which = f"design {design.id} is not" if design else "no design is"
        raise InputError(
            f"{which} shown to meet the requirements, so there is no choice to test. See `explain {study}`."
        )
    return entry.design


def _why_not(figure: Figure | str) -> str:
    if isinstance(figure, str):
        return figure
    return "" if figure.value or (figure.doubt and not figure.law) else "it is 0 and has no `uncertain` range to go by"


class _Analysis:
    def __init__(
        self, variants: Variants, ranking: Ranking, chosen: Design, progress: Callable[[int, int], None]
    ) -> None:
        self._variants, self._ranking, self._chosen, self._progress = variants, ranking, chosen, progress
        self._steps_done, self._steps = 0.0, 1

    def tell(self) -> None:
        """The runs that are planned are a guess from those so far."""
        done = self._variants.runner.simulated
        self._progress(done, round(done * self._steps / min(self._steps_done + 0.5, self._steps)))

    def carry_out(self, skipped: dict[str, str], repeats: int | None, samples: int | None) -> Sensitivity:
        variants, ranking = self._variants, self._ranking
        figures = [figure for name, figure in variants.figures.items() if name not in skipped]
        uncertain = [figure for figure in figures if figure.doubt]
        self._steps = 2 * len(figures) + 2 * bool(uncertain)
        effort, rivals = cache(partial(self._effort, repeats, len(figures))), self._rivals()
        contest = Contest(self._chosen, variants.base, rivals, ranking.entries.terms, effort, self._newcomers)
        in_words = partial(describe, units=ranking.criteria.shown_units)

        def end(figure: Figure, sign: int) -> Any:
            found = EndSearch(contest, figure, lambda value: variants.at({figure.name: value}), sign).end(in_words)
            self._steps_done += 1
            return found

        def is_right(values: Mapping[str, float]) -> bool | None:
            self._steps_done += 2 / draws
            return contest.under(variant, among).is_right if (variant := variants.at(values)) else None

        inputs = [Input(figure=figure, below=end(figure, -1), above=end(figure, 1)) for figure in figures]
        is_simulated = bool(effort.cache_info().currsize)
        used = len(effort().seeds) if is_simulated and any(run.noisy for run in variants.explored(self._chosen)) else 0
        affordable = _SECONDS / (4 * max(used, 1) * self._pace()) if is_simulated else math.inf
        # Where runs are dear, the draws are tried only against those that one constant alone brings forward.
        seen = {
            end.rival: None for each in inputs if each.figure.doubt for end in (each.below, each.above) if end.rival
        }
        among = None if affordable > _MOST_SAMPLES else seen
        draws = samples or int(min(max(affordable, _FEWEST_SAMPLES), _MOST_SAMPLES))
        return Sensitivity(
            design=self._chosen,
            description=in_words(self._chosen),
            is_best=bool(ranking.best and ranking.entries[ranking.entries.ids.index(self._chosen.id)].rank == 1),
            inputs=tuple(sorted(inputs, key=lambda each: each.room)),
            skipped=skipped,
            odds=odds([each for each in inputs if each.figure.doubt], draws, is_right) if uncertain else None,
            rivals=len(rivals),
            seeds=used,
            basis=ranking.basis,
        )

    def _rivals(self) -> list[Design]:
        """In a large study, those that rank next, and those that miss by least."""
        entries, passing = self._ranking.entries, self._ranking.feasible_count + self._ranking.undecided_count
        first = min(passing, max(_MOST_RIVALS // 2, _MOST_RIVALS - (len(entries) - passing)))
        places = [*range(first), *range(passing, min(len(entries), passing + _MOST_RIVALS - first))]
        return [each.design for each in entries.at(places) if each.design != self._chosen]

    def _newcomers(self, variant: Any) -> Iterator[Design]:
        """Those that a constraint or a price cap had ruled out."""
        base, is_capped = self._variants.base, self._ranking.ruled_out.count
        may_admit_more = is_capped or variant.mission.constraints != base.mission.constraints
        if not may_admit_more or variant.space.most > _MOST_LISTED or variant.space.continuous:
            return
        known = set(self._ranking.entries.ids)
        for design in variant.space:
            if design.id not in known and (design not in base.space or not _is_admitted(base, design)):
                yield design

    def _pace(self) -> float:
        store = self._variants.runner.store
        store[_PACE] = store[_PACE] or self._variants.seconds_for_a_seed(self._chosen)
        return store[_PACE]

    def _effort(self, repeats: int | None, constants: int) -> Effort:
        affordable = _SECONDS / (_PROBES * constants * self._pace())
        seeds = self._seeds(repeats, affordable)
        runs_each = len(seeds) if any(run.noisy for run in self._variants.explored(self._chosen)) else 1
        return Effort(seeds, int(max(_FEWEST_RIVALS, 4 * affordable / runs_each)))

    def _seeds(self, repeats: int | None, affordable: float) -> Sequence[int]:
        """Of the design's own: its best, its worst, and others evenly between. Two usual ones come first."""
        base, design, room = self._variants.base, self._chosen, dict[int, float]()
        trials = base.as_explored(design) or []
        for trial, sample in zip(trials, base.judge.samples(design.parameters, trials), strict=True):
            margins = (formula.outcomes([sample])[0].relative for formula in base.judge.requirements)
            room[trial.seed] = room.get(trial.seed, 0.0) + sum(margins)
        own = sorted(room, key=room.__getitem__)
        count = repeats or int(min(max(affordable, _FEWEST_SEEDS), max(len(own), _FEWEST_SEEDS), _MOST_SEEDS))
        if count < len(own):
            own = [own[round(place * (len(own) - 1) / max(count - 1, 1))] for place in range(count)]
        more = range(max(own) + 1, max(own) + 1 + count - len(own))
        return list(dict.fromkeys((own[len(own) // 3], own[2 * len(own) // 3], *own, *more)))


def _is_admitted(variant: Variant, design: Design) -> bool:
    return Judge(variant.judge.criteria.without_runs()).score(design.parameters, variant.without_a_run(design)).passes
