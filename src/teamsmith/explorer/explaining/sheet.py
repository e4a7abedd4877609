"""A study in memory, with a row for each design: what explanations, plots and reports read."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from teamsmith.explorer.history import History
from teamsmith.explorer.judging import Judge, Margin, Verdict
from teamsmith.explorer.ranking import Ranking
from teamsmith.explorer.store import Store
from teamsmith.explorer.trial import Trial
from teamsmith.model.criteria import COST, Criteria
from teamsmith.model.describing import describe, with_doubt
from teamsmith.model.design import Design, only_design
from teamsmith.model.errors import InputError, suggest
from teamsmith.model.garbage import no_collection
from teamsmith.model.menu import Menu
from teamsmith.model.run import USAGE, USAGE_PREFIX


class Result(NamedTuple):
    """A design's figures on some of its seeds."""

    feasible: bool
    error: str | None
    margins: dict[str, Margin]
    values: dict[str, float]  # of metrics and readings by name, and of objectives by their text
    half_widths: dict[str, float]
    seeds: int

    def meets(self, requirement: str) -> bool:
        return self.error is None and self.margins[requirement].met


class Row(NamedTuple):
    design: Design
    rank: int
    pareto: bool
    order: int  # in which the search came to it
    trials: list[Trial]
    ranked: Result  # as the ranking shows it
    even: Result  # on the seeds that all designs have met, since more seeds are more chances to fail


@dataclass(frozen=True, kw_only=True)
class Sheet:
    mission: str
    ranking: Ranking
    rows: Sequence[Row]  # best first
    shared_seeds: frozenset[int]
    menu: Menu
    history: History
    includes: Callable[[Design], bool]  # whether a design has what was picked and set

    @classmethod
    @no_collection()
    def read(cls, store: Store, ranking: Ranking, includes: Callable[[Design], bool] | None) -> "Sheet":
        judge, standings = Judge(ranking.criteria), ranking.entries.standings()
        designs = {design.id: (order, design) for order, design in enumerate(store.designs_in_order())}
        trials = {id: own for id, _, own in store.trials_by_design() if id in standings}
        seed_sets = [frozenset(trial.seed for trial in own if not trial.final) for own in trials.values()]
        shared = frozenset.intersection(*seed_sets) if seed_sets else frozenset[int]()
        rows = []
        for id, (rank, pareto) in standings.items():
            (order, design), own = designs[id], trials[id]
            alike = [trial for trial in own if trial.seed in shared] or own
            ranked = result_of(judge, design, own)
            even = ranked if len(alike) == len(own) else result_of(judge, design, alike)
            rows.append(Row(design, rank, pareto, order, own, ranked, even))
        return cls(
            mission=store.fact("mission") or "",
            ranking=ranking,
            rows=rows,
            shared_seeds=shared,
            menu=Menu.model_validate(store.fact("menu") or {}),
            history=History.of(store),
            includes=includes or (lambda design: True),
        )

    @property
    def criteria(self) -> Criteria:
        return self.ranking.criteria

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.criteria)

    @cached_property
    def units(self) -> dict[str, str]:
        """Of all that designs have values for, objectives first."""
        known = {USAGE_PREFIX + name: unit for name, unit in USAGE.items()} | self.criteria.units
        measured = {name: known.get(name, "") for row in self.rows for name in row.ranked.values}
        objectives = {each.text: each.unit for each in self.criteria.objectives if each.text in measured}
        return objectives | {name: unit for name, unit in measured.items() if name not in objectives}

    @cached_property
    def stakes(self) -> list[str]:
        """What a decision turns on: the objectives and the cost, or for want of any the first metrics."""
        wanted = {COST, *(each.text for each in self.criteria.objectives)}
        return [name for name in self.units if name in wanted] or list(self.units)[:3]

    @cached_property
    def by_algorithm(self) -> dict[str, list[Row]]:
        groups = defaultdict(list)
        for row in self.rows:
            groups[row.design.algorithm or ""].append(row)
        return dict(groups)

    @cached_property
    def is_noisy(self) -> bool:
        return any(trial.noisy for row in self.rows for trial in row.trials)

    def row(self, id_start: str) -> Row:
        found = {row.design: row for row in self.rows if row.design.id.startswith(id_start.lower())}
        return found[only_design(list(found), id_start)]

    def measure(self, name: str | None) -> str:
        """The name itself if designs have values for it. By default the first objective."""
        if not self.units:
            raise InputError("no run of this study has measured anything")
        if name is not None and name not in self.units:
            raise InputError(f"there is no metric or objective '{name}'. {suggest(name, self.units)}")
        return name or next(iter(self.units))

    def describe(self, design: Design) -> str:
        return describe(design, self.criteria.shown_units)

    def figure(self, result: Result, name: str) -> str:
        return with_doubt(result.values[name], result.half_widths.get(name, 0.0), self.units[name])

    def is_a_mean(self, name: str) -> bool:
        """False for an objective such as `worst(...)`, which one seed has no share of."""
        formulas = zip(self.criteria.objectives, self.judge.objectives, strict=True)
        return all(formula.is_a_mean for objective, formula in formulas if objective.text == name)

    def by_seed(self, row: Row, name: str) -> dict[int, float]:
        groups = defaultdict(list)
        for trial in row.trials:
            if trial.error is None:
                groups[trial.seed].append(self.value_in(row.design, trial, name))
        return {seed: fmean(values) for seed, values in groups.items()}

    def value_in(self, design: Design, trial: Trial, name: str) -> float:
        if (value := trial.metrics.get(name, trial.readings.get(name))) is not None:
            return float(value)
        return self.judge.objective_in(name, design.parameters, trial)


def result_of(judge: Judge, design: Design, trials: Sequence[Trial]) -> Result:
    verdict = judge.verdict(design, trials, flags=False)
    texts = {each.name: each.text for each in judge.criteria.objectives}
    values = verdict.metrics | {texts[name]: value for name, value in verdict.objectives.items()}
    sound = [trial.readings for trial in trials if trial.error is None]
    for name in (name for first in sound[:1] for name, value in first.items() if not isinstance(value, bool)):
        values.setdefault(name, fmean(readings[name] for readings in sound if name in readings))
    return Result(
        verdict.feasible, verdict.error, verdict.requirements, values, _half_widths(verdict, texts), verdict.seeds
    )


def _half_widths(verdict: Verdict, texts: Mapping[str, str]) -> dict[str, float]:
    return {texts.get(name, name): (high - low) / 2 for name, (low, high) in verdict.intervals.items()}
