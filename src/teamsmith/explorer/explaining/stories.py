"""The chain of events in a run that failed or missed a requirement."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from teamsmith.explorer.judging import Judge, Judgement
from teamsmith.explorer.trial import Trial
from teamsmith.model.describing import as_settings, describe
from teamsmith.model.expressions import references
from teamsmith.model.frozen import Frozen
from teamsmith.model.run import BECAUSE, GROWING_BACKLOG, LogEntry, Run
from teamsmith.model.units import format_quantity
from teamsmith.model.values import Scalar, tidy
from teamsmith.support.errors import counted, listed, whole_in_json

_MOST_EVENTS = 10
# By event: its sentence, and what leads to its detail.
_SENTENCES = {
    "empty": ("{subject} ran out of energy at {time}", " with "),
    "blocked": ("{subject} was blocked at {time}", " and "),
    "failed": ("{subject} failed at {time}", ": "),
    "slowed": ("{subject} was slowed at {time}", " "),
    "weakened": ("{subject}'s radio was weakened at {time}", " "),
    "drained": ("{subject} was drained at {time}", " by "),
    "began": ("The fault {subject} began at {time}", ": "),
    "violated": ("The goal {subject} was violated at {time}", ": "),
    "missed": ("The goal {subject} was missed at {time}", ": "),
    "full": ("The log was full at {time}", ": "),
    "recovered": ("{subject} recovered at {time}", " from "),
    "completed": ("The goal {subject} was completed at {time}", ": "),
}
_STATIONS = {"charging": "a charger", "refilling": "a supply"}
_OF_GOALS = ("violated", "missed", "completed")
_AT_A_STATION = {"queued": "waiting for {}", "charging": "charging", "refilling": "refilling"}


class Story(Frozen):
    design: str
    description: str
    seed: int
    conditions: dict[str, Scalar]
    heading: str
    events: tuple[str, ...]
    missed: tuple[str, ...]
    error: str | None

    def to_json(self) -> dict[str, Any]:
        return {**self.model_dump(mode="json"), "seed": whole_in_json(self.seed), "conditions": tidy(self.conditions)}


def missed_in(judge: Judge, run: Run) -> dict[str, float]:
    """The requirements, each with its shortfall."""
    tests = Judgement(judge, run.design.parameters, [Trial.of(dict(run))]).tests
    named = zip(judge.criteria.requirements, tests, strict=False)
    return {requirement.name: test.shortfall for requirement, test in named if test.shortfall}


def worst_run(judge: Judge, runs: Sequence[Run]) -> Run:
    """The first that failed, or else the one that misses by most."""
    return max(runs, key=lambda run: (run.error is not None, sum(missed_in(judge, run).values())))


def story_of(judge: Judge, run: Run) -> Story:
    missed, units = missed_in(judge, run), judge.criteria.shown_units
    events = [*_chain(run), *_time_at_stations(run)]
    if run.error:
        at = f" at {format_quantity(run.simulated_seconds, 's')}" if run.simulated_seconds else ""
        events.append(f"The run {'timed out' if run.status == 'timeout' else 'failed'}{at}: {run.error}")
    elif missed and not any(entry.is_a_mishap or entry.event == "full" for entry in run.log):
        events.append("No robot failed, ran out of energy or was blocked.")
    under = "".join(f", {setting}" for setting in as_settings(run.conditions, units))
    return Story(
        design=run.design.id,
        description=describe(run.design, units),
        seed=run.seed,
        conditions=run.conditions,
        heading=f"design {run.design.id}, seed {run.seed}{under}",
        events=(*events, *verdict_on(judge, run)),
        missed=tuple(missed),
        error=run.error,
    )


def verdict_on(judge: Judge, run: Run) -> Iterator[str]:
    """Taken by itself. There is none on a run that failed."""
    missed, units, values = missed_in(judge, run), judge.criteria.shown_units, run.metrics | run.readings
    formulas = zip(judge.criteria.requirements, judge.requirements, strict=True)
    for requirement, formula in (pair for pair in formulas if pair[0].name in missed):
        read = {each.name: values[each.name] for each in references(requirement.expression) if each.name in values}
        shown = {name: f"is {format_quantity(value, units.get(name, ''))}" for name, value in read.items()}
        shown |= dict.fromkeys(run.censored.keys() & shown.keys(), "rests on a goal that was never met")
        facts = listed([f"{name} {words}" for name, words in shown.items()])
        yield f"This run misses {requirement.name}{f': {facts}' if facts else ''}."
        is_decided = formula.reads_single_runs or all(each.is_extreme for each in formula.statistics.values())
        if not is_decided and run.censored.keys().isdisjoint(read):
            yield f"One run does not decide {requirement.name}, which is about all of a design's runs together."
    if not (missed or run.error):
        yield "This run meets every requirement."


def growing_backlogs(design: str, runs: Sequence[Run]) -> Iterator[str]:
    """Its results then hang on how long the mission is, even where it meets the requirements."""
    entries = [entry for run in runs for entry in run.log if entry.detail.startswith(GROWING_BACKLOG)]
    for goal, count in Counter(entry.subject for entry in entries).items():
        share = "" if len(runs) == 1 else f" in {count:,} of {len(runs):,} runs"
        cause = next(entry for entry in entries if entry.subject == goal).detail.partition(BECAUSE)[2]
        overload = ". Jobs come faster than they are done, so a longer mission would show longer waits"
        yield f"With {design}, the backlog of {goal} grows without end{share}{BECAUSE + cause if cause else overload}."


def _sentence_for(entry: LogEntry) -> str:
    opening, link = _SENTENCES[entry.event]
    time = format_quantity(round(entry.time, 1), "s")
    return opening.format(subject=entry.subject, time=time) + (f"{link}{entry.detail}" if entry.detail else "") + "."


def _chain(run: Run) -> Iterator[str]:
    """The first events of note, and how every goal ended. Robots that meet the same fate at once share a sentence."""
    entries = []
    kept_to_the_end = (run.simulated_seconds, "completed")
    noted = (e for e in run.log if e.event in _SENTENCES and (e.time, e.event) != kept_to_the_end)
    for _, alike in groupby(noted, lambda e: (e.time, e.event, e.detail)):
        group = list(alike)
        apart = group[0].event in _OF_GOALS
        entries += group if apart else [group[0]._replace(subject=listed([each.subject for each in group], 4))]
    later = entries[_MOST_EVENTS:]
    yield from map(_sentence_for, entries[:_MOST_EVENTS])
    if skipped := sum(entry.event not in _OF_GOALS for entry in later):
        yield f"{counted(skipped, 'more event')} followed."
    yield from (_sentence_for(entry) for entry in later if entry.event in _OF_GOALS)


def _time_at_stations(run: Run) -> Iterator[str]:
    """Each spell lasts until the robot's next event."""
    spent, next_event = dict.fromkeys(_AT_A_STATION, 0.0), dict[str, float]()
    stations = {entry.detail: _STATIONS[entry.event] for entry in run.log if entry.event in _STATIONS}  # and no sites
    for entry in reversed(run.log if all(entry.event != "full" for entry in run.log) else ()):
        if entry.event in spent and entry.detail in stations:
            spent[entry.event] += next_event.get(entry.subject, run.simulated_seconds) - entry.time
        next_event[entry.subject] = entry.time
    if parts := [f"{format_quantity(time, 's')} {_AT_A_STATION[event]}" for event, time in spent.items() if time]:
        yield f"In all, robots spent {' and '.join(parts)}.".format(" or ".join(sorted(set(stations.values()))))
