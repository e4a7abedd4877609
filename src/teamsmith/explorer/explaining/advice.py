"""The answer: which design to take, the cheapest that would do, or else the nearest miss."""

from typing import Any

from teamsmith.explorer.explaining.sheet import Row, Sheet
from teamsmith.explorer.wording import FEW_SEEDS, headline, misses, ties
from teamsmith.model.criteria import COST
from teamsmith.model.design import Design
from teamsmith.model.errors import counted, listed
from teamsmith.model.frozen import Frozen
from teamsmith.model.units import format_quantity


class Candidate(Frozen):
    design: Design
    description: str
    figures: dict[str, str]  # of the objectives and the cost, for people
    values: dict[str, float]
    remarks: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.description}  (design {self.design.id})"

    @property
    def summary(self) -> str:
        figures = ", ".join(f"{name} {figure}" for name, figure in self.figures.items())
        return " ".join([f"{figures}."] * bool(figures) + list(self.remarks))

    def to_json(self) -> dict[str, Any]:
        return {**self.design.to_json(), "values": self.values, "text": self.summary}


class Advice(Frozen):
    best: Candidate | None = None
    cheapest: Candidate | None = None  # of those that pass; None also if the model has no prices
    nearest_miss: Candidate | None = None
    headline: str


def advice_from(sheet: Sheet) -> Advice:
    ranking, rows = sheet.ranking, sheet.rows
    if ranking.best:
        best = _candidate(sheet, rows[0], ties(ranking))
        return Advice(best=best, cheapest=_cheapest(sheet), headline=headline(ranking))
    if not (miss := ranking.nearest_miss):
        return Advice(headline=headline(ranking))
    remarks, description = misses(miss, sheet.criteria), sheet.describe(miss.design)
    unrun = Candidate(design=miss.design, description=description, figures={}, values={}, remarks=tuple(remarks))
    return Advice(nearest_miss=_candidate(sheet, rows[0], remarks) if rows else unrun, headline=headline(ranking))


def _cheapest(sheet: Sheet) -> Candidate | None:
    priced = [row for row in sheet.rows if row.ranked.feasible and COST in row.ranked.values]
    if not priced:
        return None
    row = min(priced, key=lambda each: each.ranked.values[COST])
    saving = sheet.rows[0].ranked.values[COST] - row.ranked.values[COST]
    return _candidate(sheet, row, [f"It costs {format_quantity(saving)} less than the best."] * bool(saving))


def _candidate(sheet: Sheet, row: Row, remarks: list[str]) -> Candidate:
    result = row.ranked
    if result.feasible and result.seeds < FEW_SEEDS and any(trial.noisy for trial in row.trials):
        remarks = [*remarks, f"It has met only {counted(result.seeds, 'seed')}, and chance plays a part."]
    cases = [trial.conditions for trial in row.trials]
    if varied := [name for name, value in cases[0].items() if any(case.get(name) != value for case in cases)]:
        means = [name for name in sheet.stakes if name != COST and sheet.is_a_mean(name)]
        remarks = remarks + [f"For {listed(means)}, all values of {listed(varied)} are averaged."] * bool(means)
    return Candidate(
        design=row.design,
        description=sheet.describe(row.design),
        figures={name: sheet.figure(result, name) for name in sheet.stakes if name in result.values},
        values=result.values,
        remarks=tuple(remarks),
    )
