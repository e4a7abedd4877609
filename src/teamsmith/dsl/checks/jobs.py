"""Checks where the jobs of a `deliver` goal come from, and reads its lists."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from teamsmith.dsl.checks.data_files import read_data_file
from teamsmith.dsl.checks.properties import possible_values
from teamsmith.dsl.checks.subjects import Subjects
from teamsmith.dsl.expressions.scope import Scope, Symbol, Typed
from teamsmith.dsl.syntax.nodes import Statement, Text
from teamsmith.dsl.syntax.problems import AlreadyReportedError, MistakeError
from teamsmith.model import limits
from teamsmith.model.expressions import Constant, call
from teamsmith.model.jobs import JobList
from teamsmith.model.mission import Mission
from teamsmith.model.units import format_quantity
from teamsmith.model.values import items_of
from teamsmith.support.errors import listed

_RATES = ("rate", "every")
_SOURCES = (*_RATES, "jobs")


def check_jobs(
    scope: Scope, goal: Statement, symbol: Symbol, options: Mapping[str, Typed], subjects: Subjects
) -> dict[str, JobList]:
    """The lists that it can read, by their file names."""
    spans = {phrase.word.text: (phrase.values or [phrase.word])[0].span for phrase in goal.properties}
    if spans.keys() != options.keys() or not subjects.targets:
        raise AlreadyReportedError

    def values(name: str) -> list[Any]:
        return [value for value, _ in possible_values(scope, options[name].expression, spans[name])]

    if len(sources := [name for name in _SOURCES if name in spans]) != 1:
        hint = 'Give it one of these: rate 30 /h, every 2 min, or jobs "orders.csv"'
        message = f"this goal has both '{sources[0]}' and '{sources[1]}'" if sources else "this goal has no jobs"
        raise MistakeError(spans[sources[1]] if sources else goal.span, message, hint)
    for name, source in (("shift", "rate"), ("starts_at", "jobs")):
        if name in spans and source not in spans:
            raise MistakeError(spans[name], f"'{name}' goes only with '{source}'", "Remove it.")
    if "rate" in spans:
        rates, shifts = (len(items_of(values(name)[0])) if name in spans else 0 for name in ("rate", "shift"))
        if shifts not in ((0,) if rates == 1 else (1, rates)):
            hint = "Write it like this: rate 120 /h, 60 /h, 0 /h   shift 8 h"
            message = "shifts take several rates, and one length or a length for each"
            raise MistakeError(spans.get("shift", spans["rate"]), message, hint)
    ends = {*subjects.targets, *subjects.destinations}
    if "jobs" not in spans and len(ends) == 1 and scope.symbols[subjects.targets[0]].kind == "site":
        raise MistakeError(goal.span, "these jobs have nowhere to go", "Write it like this: deliver(shelf) to bench")
    if "starts_at" in spans and not isinstance(options["starts_at"].expression, Constant):
        raise MistakeError(spans["starts_at"], "'starts_at' cannot depend on a parameter or a condition")
    start = values("starts_at")[0] if "starts_at" in spans else None
    files = dict.fromkeys(values("jobs")) if "jobs" in spans else {}
    lists = {file: _read(scope, Text(spans["jobs"], file), sorted(ends), start) for file in files}
    if "due" not in spans and not (lists and all(any(r.due is not None for r in e.rows) for e in lists.values())):
        symbol.lacking["on_time"] = "the goal gives its jobs no 'due' time"
    return lists


def _read(scope: Scope, file: Text, sites: list[str], start: float | None) -> JobList:
    from teamsmith.dsl.readers.job_lists import read_jobs

    rows, ignored = read_data_file(scope, file, partial(read_jobs, sites=sites, start=start), 'jobs "orders.csv"')
    if ignored:
        hint = "To use one, head it release, from, to, weight, priority, due, load or unload."
        scope.problems.warning(file.span, f'teamsmith ignores these columns of "{file.text}": {listed(ignored)}', hint)
    return JobList(rows=rows)


def check_job_times(scope: Scope, mission: Mission) -> None:
    """Against the time that each goal has."""
    for goal in (each for each in mission.goals if each.action == "deliver" and "duration" in mission.clock):
        span, options, time = scope.symbols[goal.name].span, goal.options, mission.clock["duration"]
        if goal.window:
            time = call("-", call("min", time, goal.window[1]), goal.window[0])
        longest = max(value for value, _ in possible_values(scope, time, span))
        rates = {name: [v for v, _ in possible_values(scope, options[name], span)] for name in options.keys() & _RATES}
        intervals = [getattr(each, "mean", each) for each in rates.get("every", ())]
        most = max((*(min(items_of(each)) for each in rates.get("rate", ())), *(1 / each for each in intervals), 0.0))
        if most * longest > limits.JOBS:
            scope.problems.error(
                span, f"this goal would release more than {limits.JOBS:,} jobs", "Shorten the mission."
            )
        if "warm_up" in options and any(
            v for v, _ in possible_values(scope, call(">=", options["warm_up"], time), span)
        ):
            scope.problems.error(span, "this goal's warm_up leaves no time to measure", "Shorten it.")
        for file, jobs in goal.job_lists.items():
            if late := sum(row.release > longest for row in jobs.rows):
                message = (
                    f'{late:,} of the {len(jobs.rows):,} jobs in "{file}" are released after the goal\'s time is up'
                )
                scope.problems.warning(
                    span, message, f"The last comes after {format_quantity(jobs.rows[-1].release / 3600, 'h')}."
                )
