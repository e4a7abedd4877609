"""What stands in the way in a study in which nothing passes, and the least that would have to give."""

from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from teamsmith.explorer.explaining.mattering import blames
from teamsmith.explorer.explaining.results import Results, Row, conditions_in
from teamsmith.explorer.judging import Judgement
from teamsmith.explorer.relaxing import Relaxation, Relaxer
from teamsmith.explorer.wording import is_or_are, margin_in_words
from teamsmith.model.describing import as_settings
from teamsmith.model.resolve import VICTIM_SEPARATOR
from teamsmith.model.units import from_si
from teamsmith.model.values import Scalar
from teamsmith.support.errors import counted, listed


class Blocker(NamedTuple):
    """Values of one condition, under each of which every design misses, though some pass under the others."""

    condition: str
    values: tuple[Scalar, ...]
    sentence: str


class Obstacles(NamedTuple):
    """The runs so far decide, as they do for the nearest miss."""

    sentences: tuple[str, ...] = ()
    blockers: tuple[Blocker, ...] = ()
    shown: Relaxation | None = None
    so_far: Relaxation | None = None  # if it is less than that

    def relaxations_json(self) -> list[dict[str, Any]]:
        return [_json(each, each is self.shown) for each in (self.shown, self.so_far) if each]


def obstacles_in(results: Results) -> Obstacles:
    if not (rows := results.sound.rows if results.ranking.nearest_miss else []):
        return Obstacles()
    by_id = {row.design.id: row for row in rows}
    relaxer = Relaxer(results.criteria, lambda id: results.judgement(by_id[id]))
    so_far = relaxer.so_far(by_id)
    well_tried = (id for id, row in by_id.items() if any(trial.final for trial in row.trials))
    shown = so_far and relaxer.shown(dict.fromkeys((so_far.design, *well_tried)))
    so_far = None if shown and so_far and shown.size <= so_far.size else so_far
    blockers = tuple(_blockers(results, rows))
    sentences = (
        _requirements_missed(results, rows),
        *(each.sentence for each in blockers),
        *_mishaps_to_blame(results),
        *_relaxations(results, shown, so_far),
        *_ruled_out(results),
    )
    return Obstacles(sentences, blockers, shown, so_far)


def _requirements_missed(results: Results, rows: Sequence[Row]) -> str:
    broken, names = [row.ranked.broken or frozenset() for row in rows], [e.name for e in results.criteria.requirements]
    designs = "design" if len(rows) == len(results.rows) else "design without a failed run"
    if always := [name for name in names if all(name in each for each in broken)]:
        return f"Every simulated {designs} falls short of {listed(always)}."
    sometimes = [name for name in names if any(name in each for each in broken)]
    return (
        f"Each requirement holds so far for some design, but no simulated {designs} passes all of {listed(sometimes)}."
    )


def _blockers(results: Results, rows: Sequence[Row]) -> Iterator[Blocker]:
    for name, values in conditions_in(rows).items():
        if len(values) > 1 and (blocker := _blocker(results, rows, name, values)):
            yield blocker


def _blocker(results: Results, rows: Sequence[Row], name: str, values: list[Scalar]) -> Blocker | None:
    def missed(under: Container[Scalar]) -> list[set[str]]:
        """By design that has runs with these values, the requirements that it misses in them."""
        found = []
        for row in rows:
            trials = [trial for trial in row.trials if name in trial.conditions and trial.conditions[name] in under]
            if (judged := Judgement(results.judge, row.design.parameters, trials)).is_measured:
                tests = zip(results.criteria.requirements, judged.tests, strict=True)
                found.append({requirement.name for requirement, test in tests if test.shortfall})
        return found

    hard = {value: misses for value in values if (misses := missed([value])) and all(misses)}
    if not hard or not (passing := sum(not each for each in missed(set(values) - set(hard)))):
        return None
    always = set.intersection(*(each for misses in hard.values() for each in misses))
    what = listed([each.name for each in results.criteria.requirements if each.name in always]) or "a requirement"
    others = f"{counted(passing, 'design')} would pass so far."
    if name in results.criteria.units:
        settings = listed([as_settings({name: value}, results.criteria.shown_units)[0] for value in hard])
        words = f"{name}: with {settings}, every design misses {what}. Under its other values, {others}"
    else:  # a fault, whose values are its victims
        victims = listed([str(value).replace(VICTIM_SEPARATOR, " and ") or "nobody" for value in hard])
        words = f"the fault {name}: where it strikes {victims}, every design misses {what}. With its other victims, "
        words += others
    return Blocker(name, tuple(hard), f"What blocks is {words}")


def _mishaps_to_blame(results: Results) -> Iterator[str]:
    if trace := results.trace:
        for blame in (each for each in blames(results.judge, trace.run, trace.reruns) if each.causes):
            yield f"In the nearest miss's run with seed {trace.run.seed}, {blame.clause}."


def _relaxations(results: Results, shown: Relaxation | None, so_far: Relaxation | None) -> Iterator[str]:
    def told(relaxation: Relaxation) -> tuple[str, str, str]:
        row, edits = results.row(relaxation.design), relaxation.values.items()
        changes = " and ".join(f"`{limit.text(value)}` in place of `{limit.written}`" for limit, value in edits)
        return changes, f"design {row.design.id} ({results.describe(row.design)})", counted(row.entry.runs, "run")

    if shown:
        changes, design, _ = told(shown)
        least = "The least relaxation that is shown to let a simulated design through"
        yield f"{least} is {changes}: {design} is then met."
    if so_far:
        changes, design, runs = told(so_far)
        yield f"With {changes}, {design} passes its {runs} so far, but that is too few to show that it is met."
    if not (shown or so_far):
        yield "No threshold was found that could be moved so as to let a simulated design through."


def _ruled_out(results: Results) -> Iterator[str]:
    """They have no runs, so nobody can tell whether a small step there would do."""
    count, miss = results.ranking.ruled_out.count, results.ranking.ruled_out.nearest
    if miss:
        requirements = {each.name: each for each in results.criteria.requirements}
        sized = ((name, margin) for name, margin in miss.missed.items() if margin.margin and not margin.yes_or_no)
        gaps = {name: f" by {margin_in_words(requirements[name], margin)}" for name, margin in sized}
        yield (
            f"A smaller step may do: {counted(count, 'design')} {is_or_are(count)} ruled out without a run, and the "
            f"nearest ({results.describe(miss.design)}) misses {listed([n + gaps.get(n, '') for n in miss.missed])}. "
            "Relax that, and explore again to have it simulated."
        )


def _json(relaxation: Relaxation, is_shown: bool) -> dict[str, Any]:
    thresholds = [
        {
            "requirement": limit.requirement.name,
            "figure": limit.figure,
            "from": from_si(limit.value, limit.unit),
            "to": float(f"{from_si(value, limit.unit):.10g}"),
            "unit": limit.unit,
        }
        for limit, value in relaxation.values.items()
    ]
    return {"design": relaxation.design, "verdict": "met" if is_shown else "undecided", "thresholds": thresholds}
