"""A ranking's answer in sentences, the same in the terminal and in a report."""

from teamsmith.explorer.ranking import Miss, Ranking
from teamsmith.model.criteria import Criteria
from teamsmith.model.errors import counted
from teamsmith.model.units import format_quantity

FEW_SEEDS = 10  # with fewer, a noisy design's result is worth a warning


def headline(ranking: Ranking) -> str:
    if ranking.best:
        outcome = "met the requirements" if ranking.criteria.requirements else "ran to the end; nothing is required"
        return f"{ranking.feasible_count:,} of {counted(len(ranking.entries), 'simulated design')} {outcome}."
    if ranking.nearest_miss:
        return "No design meets the requirements."
    return "Every design has a run that failed." if ranking.entries else "The study has no runs yet."


def ties(ranking: Ranking) -> list[str]:
    return [f"It ties with {counted(ranking.winner_count - 1, 'other')}."] * (ranking.winner_count > 1)


def misses(miss: Miss, criteria: Criteria) -> list[str]:
    texts = {each.name: each.text for each in criteria.requirements}
    return [
        f"It misses {name}{f' ({texts[name]})' * (texts[name] != name)}"
        f"{f' by {format_quantity(abs(margin.margin), margin.unit)}' * (not margin.yes_or_no)}."
        for name, margin in miss.missed.items()
    ]
