"""A ranking in memory, with each design's runs and figures: what explanations, plots and reports read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from teamsmith.explorer.assessment import NEVER, Assessment, assess, reported_trials
from teamsmith.explorer.explaining.factors import Factor, factors_of
from teamsmith.explorer.history import HISTORY, History
from teamsmith.explorer.judging import Judge, Judgement
from teamsmith.explorer.ranking import RankedDesign, Ranking
from teamsmith.explorer.sensitivity.results import SENSITIVITY, Sensitivity
from teamsmith.explorer.store import CHOICE_TREE, MISSION, PRICE_LISTS, Includes, Store
from teamsmith.explorer.thresholds import Limit, limits_of
from teamsmith.explorer.trial import Trial
from teamsmith.model.choice_tree import ChoiceTree
from teamsmith.model.criteria import COST, Criteria
from teamsmith.model.describing import describe, with_doubt
from teamsmith.model.design import Design, only_design
from teamsmith.model.purchase import Line, PriceList
from teamsmith.model.run import USAGE, USAGE_PREFIX
from teamsmith.model.trace import StoredTrace
from teamsmith.model.values import Scalar
from teamsmith.support.errors import InputError, suggest
from teamsmith.support.garbage import no_collection


class Figures(NamedTuple):
    """What a design's runs have measured, on some of its seeds."""

    values: dict[str, float]  # of metrics and readings by name, and of objectives by their text
    half_widths: dict[str, float]
    censored: frozenset[str]  # those that hold the time of a goal that was never met
    broken: frozenset[str] | None  # the requirements that these runs fall short of; None if one of them failed


class Row(NamedTuple):
    entry: RankedDesign  # with the design's one verdict
    order: int  # in which the search came to it
    trials: list[Trial]
    ranked: Figures  # as the ranking shows them
    shared: Figures  # on the seeds that all designs have met, since a race gives good ones more chances to fail

    @property
    def design(self) -> Design:
        return self.entry.design


@dataclass(frozen=True, kw_only=True)
class Results:
    mission: str
    ranking: Ranking
    rows: Sequence[Row]  # best first
    shared_seeds: frozenset[int]
    choices: ChoiceTree
    history: History
    includes: Includes | None  # which designs have what was picked and set
    price_lists: Sequence[PriceList]
    trace: StoredTrace | None  # of the first design
    sensitivity: Sensitivity | None  # of the best design, unless the study has changed since

    @classmethod
    @no_collection()
    def read(cls, store: Store, ranking: Ranking, includes: Includes | None) -> "Results":
        judge, entries = Judge(ranking.criteria), {entry.design.id: entry for entry in ranking.entries}
        order = {id: place for place, id in enumerate(store.ids_in_order())}
        trials = {id: own for id, _, own in store.trials_by_design() if id in entries}
        seed_sets = [frozenset(trial.seed for trial in own if not trial.final) for own in trials.values()]
        shared = frozenset.intersection(*seed_sets) if seed_sets else frozenset[int]()
        rows = []
        for id, entry in entries.items():
            own = trials[id]
            alike = [trial for trial in own if trial.seed in shared] or own
            figures = on_shared = _figures(judge, entry, own)
            if len(alike) < len(own):
                on_shared = _figures(judge, assess(judge, entry.design, alike, flags=False), alike)
            rows.append(Row(entry, order[id], own, figures, on_shared))
        return cls(
            mission=store[MISSION],
            ranking=ranking,
            rows=rows,
            shared_seeds=shared,
            choices=store[CHOICE_TREE],
            history=store[HISTORY],
            sensitivity=found if (found := store[SENSITIVITY]) and found.basis == ranking.basis else None,
            includes=includes,
            price_lists=store[PRICE_LISTS],
            trace=store.trace(rows[0].design) if rows else None,
        )

    @property
    def criteria(self) -> Criteria:
        return self.ranking.criteria

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.criteria)

    @cached_property
    def limits(self) -> list[Limit]:
        return limits_of(self.criteria)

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
        wanted = {COST, self.criteria.price, *(each.text for each in self.criteria.objectives)}
        return [name for name in self.units if name in wanted] or list(self.units)[:3]

    @cached_property
    def by_algorithm(self) -> dict[str, list[Row]]:
        groups = defaultdict(list)
        for row in self.rows:
            groups[row.design.algorithm or ""].append(row)
        return dict(groups)

    @cached_property
    def factors(self) -> list[Factor]:
        return factors_of([row.design for row in self.rows], self.choices, self.criteria.shown_units)

    @cached_property
    def sound(self) -> "Results":
        """Without the designs that have a failed run, whose means leave out what went worst."""
        rows = [row for row in self.rows if row.entry.error is None]
        return self if len(rows) == len(self.rows) else replace(self, rows=rows)

    @cached_property
    def is_noisy(self) -> bool:
        return any(row.entry.noisy for row in self.rows)

    def row(self, id_start: str) -> Row:
        found = {row.design: row for row in self.rows if row.design.id.startswith(id_start.lower())}
        return found[only_design(list(found), id_start)]

    def judgement(self, row: Row) -> Judgement:
        return Judgement(self.judge, row.design.parameters, row.trials, self.ranking.entries.terms(row.design.id))

    def bill(self, row: Row) -> list[Line]:
        """Empty if the study has no price list."""
        prices = self._price_list(row.design)
        return prices.bill(row.design, row.trials[0].conditions, self.criteria.shown_units) if prices else []

    def fleet_size(self, row: Row) -> int | None:
        return prices.fleet_size(row.design) if (prices := self._price_list(row.design)) else None

    def _price_list(self, design: Design) -> PriceList | None:
        return next((each for each in self.price_lists if each.holds_for.items() <= design.parameters.items()), None)

    def measure(self, name: str | None) -> str:
        """The name itself if designs have values for it. By default the first objective."""
        if not self.units:
            raise InputError("no run of this study has measured anything")
        if name is not None and name not in self.units:
            raise InputError(f"there is no metric or objective '{name}'. {suggest(name, self.units)}")
        return name or next(iter(self.units))

    def describe(self, design: Design) -> str:
        return describe(design, self.criteria.shown_units)

    def figure(self, figures: Figures, name: str) -> str:
        shown = with_doubt(figures.values[name], figures.half_widths.get(name, 0.0), self.units[name])
        return f"{shown} {NEVER}" if name in figures.censored else shown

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


def _figures(judge: Judge, assessed: Assessment, trials: Sequence[Trial]) -> Figures:
    texts = {each.name: each.text for each in judge.criteria.objectives}
    values = assessed.metrics | {texts[name]: value for name, value in assessed.objectives.items()}
    sound = [trial.readings for trial in reported_trials([each for each in trials if each.error is None])]
    for name in (name for first in sound[:1] for name, value in first.items() if not isinstance(value, bool)):
        values.setdefault(name, fmean(readings[name] for readings in sound if name in readings))
    broken = (name for name, margin in assessed.requirements.items() if not margin.holds)
    return Figures(
        values,
        {texts.get(name, name): (high - low) / 2 for name, (low, high) in assessed.intervals.items()},
        frozenset(texts.get(name, name) for name in assessed.censored),
        None if assessed.error else frozenset(broken),
    )


def conditions_in(rows: Sequence[Row]) -> dict[str, list[Scalar]]:
    """The values that each has in these designs' runs, in the order of their first use."""
    seen: dict[str, dict[Scalar, None]] = {}
    for name, value in (item for row in rows for trial in row.trials for item in trial.conditions.items()):
        seen.setdefault(name, {})[value] = None
    return {name: list(values) for name, values in seen.items()}
