"""What a study's designs are a sample of, and so how far claims about them reach."""

from collections import Counter

from teamsmith.explorer.explaining.results import Results
from teamsmith.explorer.history import SINGLE_CHANGES
from teamsmith.explorer.wording import UNSEEDED
from teamsmith.model.design import place_of
from teamsmith.model.frozen import Frozen
from teamsmith.support.errors import counted, listed

_FEWEST_TRIES = 5
_FEW_SEEDS = 3
_LONGEST_COUNT = 9  # digits


class Coverage(Frozen):
    simulated: int
    designs: str | None  # in the space, in decimal
    complete: bool
    biased: bool
    unfinished: bool
    seldom_tried: tuple[str, ...]
    shared_seeds: int
    caveats: tuple[str, ...]


def coverage_of(results: Results) -> Coverage:
    history, simulated = results.history, len(results.rows)
    size = history.designs
    is_countable = size and history.exact and len(size) <= _LONGEST_COUNT
    complete = bool(is_countable and simulated + results.ranking.ruled_out.count >= int(size))
    complete |= any(each.exhausted and not each.narrowed for each in history.searches[-1:]) and not history.exact
    unfair = [] if complete else list({each.strategy: None for each in history.searches if not each.is_fair})
    unfinished = any(not each.finished for each in [s for s in history.searches if s.strategy != SINGLE_CHANGES][-1:])
    tries = Counter(place for row in results.rows for place in {place_of(path) for path in row.design.selected})
    seldom = [] if complete else [member for member in results.choices.offer_of if tries[member] < _FEWEST_TRIES]
    caveats = ["The last search did not come to its end. The same `explore` command resumes it."] if unfinished else []
    if simulated and not complete:
        of_all = f" of {_rounded(size, history.exact)}" if size else ""
        narrowed = ", narrowed by --pick or --set" if any(each.narrowed for each in history.searches) else ""
        caveats.append(f"Only {counted(simulated, 'design')}{of_all} ran{narrowed}. A better or cheaper one may exist.")
    if simulated and unfair:
        caveats.append(
            f"The sample is biased: `{'` and `'.join(unfair)}` did not pick designs at random, so a choice can pose "
            "as another that was tried with it. Take rules as hints; like-for-like pairs and single changes are free "
            "of that. `explore --strategy random` with a new --study gives a fair sample."
        )
    if simulated and seldom:
        caveats.append(
            f"The sample is too thin to judge {listed(seldom)}, tried in fewer than {_FEWEST_TRIES} designs."
        )
    if results.is_noisy and len(results.shared_seeds) < _FEW_SEEDS:
        noisy = sum(row.entry.noisy for row in results.rows)
        where = "" if noisy == len(results.rows) else f" in {counted(noisy, 'design')}"
        front = " or a place on the Pareto front" if len(results.criteria.objectives) > 1 else ""
        caveats.append(
            f"Chance plays a part{where}, and the designs share {counted(len(results.shared_seeds), 'seed')}, "
            f"so a cause{front} may rest on that luck. `explore --repeats 5` adds more."
        )
    if results.ranking.unseeded:
        caveats.append(UNSEEDED)
    if results.ranking.stale:
        caveats.append("These runs are stale. Explore the model again.")
    return Coverage(
        simulated=simulated,
        designs=size or None,
        complete=complete,
        biased=bool(unfair),
        unfinished=unfinished,
        seldom_tried=tuple(seldom),
        shared_seeds=len(results.shared_seeds),
        caveats=tuple(caveats),
    )


def _rounded(count: str, exact: bool) -> str:
    about = "" if exact else "about "
    return f"{about}{int(count):,}" if len(count) <= _LONGEST_COUNT else f"about 10^{len(count) - 1}"
