"""The answer: which design to take, the cheapest that would do, or else the nearest miss."""

import math
from collections.abc import Iterator
from functools import partial
from operator import itemgetter
from typing import Any

from pydantic import InstanceOf

from teamsmith.explorer.explaining.blocking import Obstacles, obstacles_in
from teamsmith.explorer.explaining.grounds import Check, assumptions_of, checks_of
from teamsmith.explorer.explaining.results import Results, Row
from teamsmith.explorer.ranking import Miss
from teamsmith.explorer.wording import FEW_SEEDS, about_the_best, contenders, headline, misses, notice
from teamsmith.model.criteria import COST, TOTAL_COST
from teamsmith.model.describing import in_unit
from teamsmith.model.design import Design
from teamsmith.model.expressions import evaluate
from teamsmith.model.frozen import Frozen
from teamsmith.model.purchase import Line
from teamsmith.model.resolve import Choices
from teamsmith.model.units import format_quantity
from teamsmith.support.errors import counted, listed


class Candidate(Frozen):
    design: Design
    description: str
    figures: dict[str, str]  # of the objectives and the cost, for people
    values: dict[str, float]
    remarks: tuple[str, ...]
    bill: tuple[Line, ...] = ()
    owned_for: str = ""  # the time that its total cost covers
    setup: str = ""  # its algorithm, its parameters and its other choices, as a sentence
    checks: tuple[Check, ...] = ()

    def __str__(self) -> str:
        return f"{self.description}  (design {self.design.id})"

    @property
    def summary(self) -> str:
        figures = ", ".join(f"{name} {figure}" for name, figure in self.figures.items())
        return " ".join((f"{figures}.", *self.remarks) if figures else self.remarks)

    @property
    def total(self) -> float | None:
        """Of the bill, if anything on it has a price."""
        return math.fsum(line.amount for line in self.bill) if any(line.unit_price for line in self.bill) else None

    def to_json(self) -> dict[str, Any]:
        return {
            **self.design.to_json(),
            "values": self.values,
            "text": self.summary,
            "items": [line._asdict() for line in self.bill],
            "total": self.total,
            "requirements": [check._asdict() for check in self.checks],
        }


class Advice(Frozen):
    best: Candidate | None = None
    cheapest: Candidate | None = None  # of those that are met; None also if the model has no prices
    nearest_miss: Candidate | None = None
    cheaper_miss: Candidate | None = None  # of those that cost less than any that is met, the one that misses by least
    obstacles: InstanceOf[Obstacles]
    tally: str  # how many designs pass
    assumptions: tuple[str, ...]
    stale: bool
    notice: str
    contenders: tuple[str, ...]  # an opening sentence, and one for each undecided design that may be the answer

    @property
    def headline(self) -> str:
        return " ".join((self.tally, *self.obstacles.sentences))


def advice_from(results: Results) -> Advice:
    ranking, rows = results.ranking, results.rows
    advice = partial(
        Advice,
        obstacles=obstacles_in(results),
        tally=headline(ranking),
        assumptions=tuple(assumptions_of(results)),
        stale=ranking.stale,
        notice=notice(ranking),
        contenders=tuple(contenders(ranking)),
    )
    if ranking.best:
        best, cheapest = _candidate(results, rows[0], about_the_best(ranking)), _cheapest(results)
        return advice(best=best, cheapest=cheapest, cheaper_miss=cheapest and _cheaper_miss(results, cheapest))
    if not (miss := ranking.nearest_miss):
        return advice()
    remarks, description = misses(miss, ranking), results.describe(miss.design)
    unrun = Candidate(design=miss.design, description=description, figures={}, values={}, remarks=tuple(remarks))
    return advice(nearest_miss=_candidate(results, rows[0], remarks) if rows else unrun)


def _cheapest(results: Results) -> Candidate | None:
    price = results.criteria.price
    priced = [(row.ranked.values[price], row) for row in results.rows if price in row.ranked.values]
    if not (met := [(cost, row) for cost, row in priced if row.entry.feasible]):
        return None
    least, row = min(met, key=itemgetter(0))
    remarks = []
    if row is results.rows[0]:
        remarks = about_the_best(results.ranking)
    elif row.entry.noisy and row.entry.seeds < FEW_SEEDS:
        remarks = [f"It has run on only {counted(row.entry.seeds, 'seed')}, and chance plays a part."]
    if saving := results.rows[0].ranked.values[price] - least:
        remarks.append(f"It costs {format_quantity(saving)} less to {'buy' if price == COST else 'own'} than the best.")
    if untested := sum(cost < least and other.entry.verdict == "undecided" for cost, other in priced):
        remarks.append(f"{counted(untested, 'cheaper design')} not yet decided may pass too.")
    return _candidate(results, row, remarks)


def _cheaper_miss(results: Results, cheapest: Candidate) -> Candidate | None:
    price = results.criteria.price
    for row in (each for each in results.sound.rows if each.entry.verdict == "missed"):
        if (saving := cheapest.values[price] - row.ranked.values.get(price, math.inf)) > 0:
            against = "" if cheapest.design == results.rows[0].design else " against the cheapest that passes"
            return _candidate(results, row, [*_why(results, row), f"It would save {format_quantity(saving)}{against}."])
    return None


def _why(results: Results, row: Row) -> Iterator[str]:
    """A miss that has no size is followed by the figures that its requirement reads."""
    miss, checks = Miss.of(row.design, row.entry.requirements), {each.name: each for each in checks_of(results, row)}
    with_figures = {each.requirement.name for each in results.limits}
    for (name, margin), sentence in zip(miss.missed.items(), misses(miss, results.ranking, row.entry), strict=True):
        yield from (sentence, checks[name].margin) if margin.yes_or_no and name in with_figures else (sentence,)


def _candidate(results: Results, row: Row, remarks: list[str]) -> Candidate:
    result, bill, criteria = row.ranked, results.bill(row), results.criteria
    cases = [trial.conditions for trial in row.trials]
    if varied := [name for name, value in cases[0].items() if any(case.get(name) != value for case in cases)]:
        fixed = (COST,) if criteria.price_needs_run else (COST, criteria.price)
        means = [name for name in results.stakes if name not in fixed and results.is_a_mean(name)]
        remarks = [*remarks, f"For {listed(means)}, all values of {listed(varied)} are averaged."] if means else remarks
    return Candidate(
        design=row.design,
        description=results.describe(row.design),
        figures={name: results.figure(result, name) for name in results.stakes if name in result.values},
        values=result.values,
        remarks=tuple(remarks),
        bill=tuple(line for line in bill if line.is_bought),
        owned_for=_owned_for(results, row),
        setup=_setup(results, row.design, [line.item for line in bill if not line.is_bought]),
        checks=tuple(checks_of(results, row)),
    )


def _owned_for(results: Results, row: Row) -> str:
    if not (ownership := results.criteria.ownership) or TOTAL_COST not in row.ranked.values:
        return ""
    years = in_unit(evaluate(ownership, Choices(row.design, row.trials[0].conditions)), "year")
    return years if years == "1 year" else f"{years}s"


def _setup(results: Results, design: Design, chosen: list[str]) -> str:
    units = results.criteria.shown_units
    values = chosen + [f"{name} = {in_unit(value, units.get(name, ''))}" for name, value in design.parameters.items()]
    return f"It runs the algorithm {design.algorithm}{', with ' if values else ''}{listed(values, len(values))}."
