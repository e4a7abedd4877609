"""What an answer rests on: how a design fares on each requirement, and what the study has assumed."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from teamsmith.explorer.explaining.results import Results, Row, conditions_in
from teamsmith.explorer.history import SINGLE_CHANGES
from teamsmith.explorer.judging import Judgement
from teamsmith.explorer.sequential import RELIABILITY
from teamsmith.explorer.thresholds import Limit
from teamsmith.explorer.verdicts import Verdict
from teamsmith.explorer.wording import margin_in_words, percent, where_worst
from teamsmith.model.censoring import Censored
from teamsmith.model.describing import in_unit
from teamsmith.model.units import format_quantity, from_si
from teamsmith.support.errors import counted, listed


class Check(NamedTuple):
    """One requirement, as it stands with one design."""

    name: str
    text: str
    verdict: Verdict
    margin: str
    confidence: str

    def __str__(self) -> str:
        return f"{self.name} is {self.verdict}. {self.margin} {self.confidence}"


def checks_of(results: Results, row: Row) -> Iterator[Check]:
    judgement = results.judgement(row)
    for index, requirement in enumerate(results.criteria.requirements if judgement.is_measured else ()):
        margin, confidence = " ".join(_margins(results, row, judgement, index)), _confidence(results, row, index)
        yield Check(requirement.name, requirement.text, judgement.verdicts[index], margin, confidence)


def _margins(results: Results, row: Row, judgement: Judgement, index: int) -> Iterator[str]:
    requirement, formula = results.criteria.requirements[index], results.judge.requirements[index]
    margin = row.entry.requirements[requirement.name]
    limits = [each for each in results.limits if each.index == index and not each.is_in_a_statistic]
    if margin.yes_or_no and not formula.statistics and requirement.needs_run and row.entry.runs > 1:
        yield f"It holds in {sum(judgement.alone(index)):,} of {row.entry.runs:,} runs."
    elif margin.yes_or_no and not (limits and all(each.is_necessary for each in limits)):
        yield "It holds." if margin.holds else "It does not hold."
    elif not limits:
        size, where = margin_in_words(requirement, margin), where_worst(requirement, formula, row.entry)
        yield f"It has {size} to spare{where}." if margin.holds else f"It falls short by {size}{where}."
    yield from (_against(each, each.reading(judgement), row) for each in limits)


def _against(limit: Limit, reading: float, row: Row) -> str:
    where = where_worst(limit.requirement, limit.formula, row.entry)
    if type(reading) is Censored:
        return f"{limit.figure} rests on a goal that is never met{where}."
    value, gap = (
        format_quantity(from_si(each, limit.unit), limit.unit) for each in (reading, abs(limit.room(reading)))
    )
    if not limit.is_necessary:  # whether more or less would be better depends on the rest
        return f"{limit.figure} {'reaches' if where else 'is'} {value}."
    if not limit.room(reading):
        outcome = "just at the limit" if limit.loosens else "as required"
    else:
        outcome = f"{gap} {'to spare' if limit.allows(reading) else 'too high' if reading > limit.value else 'too low'}"
    return f"{limit.figure} is {value}{where}: {outcome}."


def _confidence(results: Results, row: Row, index: int) -> str:
    requirement, entry = results.criteria.requirements[index], row.entry
    verdict, seeds = entry.requirements[requirement.name].verdict, counted(entry.seeds, "seed")
    is_plain = all(each.is_extreme for each in results.judge.requirements[index].statistics.values())
    if not requirement.needs_run:
        return "That is known without a run."
    if verdict == "met" and not results.ranking.settled:
        return f"That is unsettled, and rests on {seeds}."
    if not entry.noisy:
        return "Chance plays no part in its runs."
    if verdict == "undecided":
        return f"A verdict takes more than its {seeds}."
    if verdict == "missed" and (is_plain or entry.requirements[requirement.name].never):
        return "One such run is enough to miss it."
    claim = f" that it holds in {percent(RELIABILITY)} of all runs" if is_plain else ""
    return f"The confidence{claim} is {percent(results.criteria.confidence)}, on {seeds}."


def assumptions_of(results: Results) -> Iterator[str]:
    ranking = results.ranking
    if settings := [f"`--set {name}={value}`" for name, value in ranking.settings.items()]:
        yield f"The model was changed by {listed(settings, len(settings))}."
    if narrowings := _narrowings(results):
        yield f"Only designs with {', or '.join(narrowings)} were searched."
    yield from _cases(results)
    if failed := [row.entry.failed_runs for row in results.rows if row.entry.error]:
        runs = f" ({counted(sum(failed), 'run')} failed or timed out)" if sum(failed) else ""
        yield f"{counted(len(failed), 'design')} could not be judged in full, and cannot be the answer{runs}."


def _narrowings(results: Results) -> list[str]:
    """The options of the searches that left designs out, unless another search has taken in all."""
    searches = [each for each in results.history.searches if each.strategy != SINGLE_CHANGES]
    searches = searches[-1:] if results.includes else searches
    found = []
    for search in searches if all(each.narrowed for each in searches) else ():
        given = (pair for pair in pairwise(search.arguments) if pair[0] in ("--pick", "--set"))
        own = [f"{flag} {value}" for flag, value in given if value.partition("=")[0] not in results.ranking.settings]
        found.append(f"`{' '.join(own)}`")
    return list(dict.fromkeys(found))


def _cases(results: Results) -> Iterator[str]:
    units, seen = results.criteria.shown_units, conditions_in(results.rows[:1])
    for name, values in ((name, values) for name, values in seen.items() if name not in results.ranking.settings):
        shown = listed([in_unit(value, units.get(name, "")) or "nobody" for value in values])
        yield f"It was tried with {name} = {shown}." if name in units else f"The fault {name} strikes in turn: {shown}."
