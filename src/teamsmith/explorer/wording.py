"""A ranking's answer in sentences, the same in the terminal and in a report."""

from teamsmith.explorer.assessment import NEVER, WORKED_ON_RETRY, Margin
from teamsmith.explorer.formulas import Formula
from teamsmith.explorer.ranking import Contender, Miss, RankedDesign, Ranking
from teamsmith.explorer.verdicts import LONGEST_FORECAST
from teamsmith.model.criteria import Criteria, Requirement
from teamsmith.model.describing import describe
from teamsmith.model.design import Design
from teamsmith.model.units import format_quantity, from_si
from teamsmith.support.errors import counted, listed

FEW_SEEDS = 10  # with fewer, a noisy design's figures are worth a warning
NEVER_NOTE = f"{NEVER} A goal was not always met. Its time then fails any upper bound, and shows as the whole mission."
UNSEEDED = (
    "The code uses chance that does not follow the seed, such as an unseeded generator or the clock. "
    "Its runs count as noisy, but cannot be repeated. Draw from self.rng instead."
)
_MOST_NAMED = 3


def percent(share: float) -> str:
    return f"{100 * share:.6g} %"


def notice(ranking: Ranking) -> str:
    """What must be read before any answer. It may be empty."""
    return f"These results are stale. {ranking.notice}" if ranking.stale else ranking.notice


def headline(ranking: Ranking) -> str:
    designs, undecided = counted(len(ranking.entries), "simulated design"), ranking.undecided_count
    still_open = f"{undecided:,} {is_or_are(undecided)} undecided"
    if ranking.best and not ranking.criteria.requirements:
        return f"{ranking.feasible_count:,} of {designs} ran to the end; nothing is required."
    if ranking.best:
        ending = f", and {still_open}." if undecided else "."
        return f"{ranking.feasible_count:,} of {designs} met the requirements{ending}"
    if undecided:
        return f"No design is shown to meet the requirements: more runs are needed. Of {designs}, {still_open}."
    if ranking.nearest_miss:
        why = "all that were simulated miss" if ranking.entries else "all are ruled out without a run"
        return f"No design meets the requirements: {why}."
    return "Every design has a run that failed." if ranking.entries else "The study has no runs yet."


def about_the_best(ranking: Ranking) -> list[str]:
    """What must be read beside it: whatever speaks against it, and then what its verdict rests on."""
    best, criteria = ranking.best, ranking.criteria
    if not best:
        return []
    sentences = [
        f"Refuted on {simulator}, where it misses {listed(list(miss.missed))}."
        for simulator, miss in ranking.refutations.items()
    ]
    if retried := [flag for flag in best.flags if flag.detail.startswith(WORKED_ON_RETRY)]:
        sentences.append(f"It is unstable: {retried[0].detail}.")
    seeds = counted(best.seeds, "seed")
    if not ranking.settled:
        basis = f"passes on {seeds}" if best.noisy else "passes, but was not checked for chance"
        sentences.append(f"This is unsettled: it {basis}, and --final-repeats 0 allowed no more runs.")
    elif best.noisy and any(each.needs_run for each in criteria.requirements):
        sentences.append(f"Verdict: met, at {percent(criteria.confidence)} confidence, on {seeds}.")
    elif best.noisy and best.seeds < FEW_SEEDS:
        sentences.append(f"Its lead rests on {seeds}. Explore again to settle it.")
    if timed := [each.text for each in criteria.objectives if each.name in best.censored]:
        sentences.append(f"In some runs a goal is never met, and {listed(timed)} counts that as the whole mission.")
    if ranking.winner_count > 1:
        sentences.append(f"It ties with {counted(ranking.winner_count - 1, 'other')}.")
    return sentences


def contenders(ranking: Ranking) -> list[str]:
    """The undecided designs that may yet be the answer. The first line introduces them."""
    count, criteria = ranking.contender_count, ranking.criteria
    lines = [_contender(each, criteria) for each in ranking.contenders[:_MOST_NAMED]]
    lines += [f"{_named(each, criteria)} has a run that timed out." for each in ranking.timed_out[:_MOST_NAMED]]
    by_cost = [(each.sense, each.text) for each in criteria.objectives[:1]] == [("minimize", criteria.price)]
    opening = "These may yet be better." if ranking.best else "These may yet pass."
    if ranking.best and count:
        opening = f"{counted(count, 'cheaper design' if by_cost else 'better design')} {is_or_are(count)} undecided."
    again = "The same `explore` goes on settling" if ranking.settled else "`explore` without --final-repeats 0 settles"
    return [f"{opening} {again}:", *lines] if lines else []


def misses(miss: Miss, ranking: Ranking, entry: RankedDesign | None = None) -> list[str]:
    """By default of the first entry. The figures beside it are means, so a margin says where it comes from."""
    entry = entry or (ranking.entries[0] if ranking.entries else None)
    requirements, sentences = {each.name: each for each in ranking.criteria.requirements}, []
    for name, margin in miss.missed.items():
        requirement = requirements[name]
        where = where_worst(requirement, Formula(requirement.expression), entry) if entry else ""
        what = name if requirement.text == name else f"{name} ({requirement.text})"
        gap = f" by {margin_in_words(requirement, margin)}" if margin.margin else " just at its limit"
        how = "" if margin.yes_or_no else gap + where
        opening = "It misses" if margin.verdict == "missed" else "So far it falls short of"
        sentences.append(f"{opening} {what}{', since a goal is never met' if margin.never else how}.")
    return sentences


def margin_in_words(requirement: Requirement, margin: Margin) -> str:
    return format_quantity(abs(shown_margin(requirement, margin)), requirement.shown_unit)


def shown_margin(requirement: Requirement, margin: Margin) -> float:
    return margin.margin * from_si(1.0, requirement.shown_unit) / from_si(1.0, requirement.unit)


def where_worst(requirement: Requirement, formula: Formula, entry: RankedDesign) -> str:
    """Empty where the formula has only one value for the design."""
    if requirement.needs_run and entry.runs > 1 and formula.reads_single_runs:
        return f" in the worst of its {entry.runs:,} runs"
    by_case = any(not (each.overall or each.is_extreme) for each in formula.outer_statistics.values())
    return " in its worst case" if requirement.needs_run and by_case and entry.runs > entry.seeds else ""


def _contender(contender: Contender, criteria: Criteria) -> str:
    design, runs = contender.design, int(float(f"{contender.runs:.2g}"))
    state = "passes so far" if contender.passes_so_far else "falls short so far"
    outlook = f"about {counted(runs, 'more run')} would decide it"
    if contender.seeds > LONGEST_FORECAST:
        outlook = f"it is so near the limit that more than {runs:,} runs would be needed"
    return f"{_named(design, criteria)} {state}; {outlook}."


def _named(design: Design, criteria: Criteria) -> str:
    return f"{describe(design, criteria.shown_units)} (design {design.id})"


def is_or_are(count: int) -> str:
    return "is" if count == 1 else "are"
