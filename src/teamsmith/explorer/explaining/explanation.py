"""All that can be said about a study, put together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from teamsmith.explorer.explaining.advice import Advice, Candidate, advice_from
from teamsmith.explorer.explaining.algorithms import AlgorithmComparison, compare_algorithms
from teamsmith.explorer.explaining.causes import Causes, Inquiry
from teamsmith.explorer.explaining.changes import Change, changes_to
from teamsmith.explorer.explaining.coverage import Coverage, coverage_of
from teamsmith.explorer.explaining.results import Results, Row
from teamsmith.explorer.explaining.stories import Story, growing_backlogs, story_of, worst_run
from teamsmith.model.design import Design
from teamsmith.model.run import Run
from teamsmith.support.errors import counted

_MOST_STORIES = 3
_MOST_CHANGES_SHOWN = 20


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation:
    advice: Advice
    causes: Sequence[Causes]
    subject: Design | None  # the one whose single changes are listed
    changes: Sequence[Change]
    untried_changes: int | None  # None if the model is not there to tell
    algorithms: Sequence[AlgorithmComparison]
    failures: Sequence[Story]
    backlogs: Sequence[str]  # of the designs that it names
    sample: Coverage

    @property
    def note_on_changes(self) -> str:
        if self.untried_changes:
            untried = counted(self.untried_changes, "single change")
            return f"{untried} never ran. `explain --try-changes` simulates what is missing."
        if self.untried_changes is None and not self.sample.complete:
            return "Only changes that were simulated are listed."
        return "" if self.changes else "No valid design is one change away."

    def to_json(self) -> dict[str, Any]:
        candidates = {name: getattr(self.advice, name) for name in ("best", "cheapest", "cheaper_miss", "nearest_miss")}
        return {
            "headline": self.advice.headline,
            "stale": self.advice.stale,
            "notice": self.advice.notice or None,
            **{name: candidate and candidate.to_json() for name, candidate in candidates.items()},
            "relaxations": self.advice.obstacles.relaxations_json(),
            "assumptions": list(self.advice.assumptions),
            "contenders": list(self.advice.contenders[1:]),
            "causes": [each.to_json() for each in self.causes],
            "subject": self.subject and self.subject.id,
            "changes": [each.to_json() for each in self.changes],
            "untried_changes": self.untried_changes,
            "algorithms": [each.to_json() for each in self.algorithms],
            "failures": [each.to_json() for each in self.failures],
            "backlogs": list(self.backlogs),
            "sample": self.sample.model_dump(mode="json"),
        }

    def __repr__(self) -> str:
        blocks = ("\n".join([heading, *(f"  {line}" for line in lines)]) for heading, lines in self.sections())
        return "\n\n".join(blocks)

    def sections(self) -> Iterator[tuple[str, Sequence[str]]]:
        """Headings, each with its sentences."""
        advice = self.advice
        yield from ((sentence, []) for sentence in (advice.notice, advice.headline) if sentence)
        is_cheapest = advice.best and advice.cheapest and advice.best.design == advice.cheapest.design
        titled = (
            ("Best, and the cheapest shown to pass" if is_cheapest else "Best", advice.best),
            ("Cheapest shown to pass", None if is_cheapest else advice.cheapest),
            ("Nearest cheaper design", advice.cheaper_miss),
            ("Nearest miss", advice.nearest_miss),
        )
        for title, each in ((title, each) for title, each in titled if each):
            details = _details(each) if each in (advice.best, advice.nearest_miss) else []
            yield f"{title}: {each}", [*filter(None, [each.summary]), *details]
        if advice.assumptions:
            yield "What this assumes", advice.assumptions
        if self.backlogs:
            yield "Jobs that pile up", self.backlogs
        if advice.contenders:
            yield advice.contenders[0].removesuffix(":"), advice.contenders[1:]
        yield from ((each.heading, each.sentences) for each in self.causes)
        if self.subject:
            lines, more = list(map(str, self.changes[:_MOST_CHANGES_SHOWN])), self.changes[_MOST_CHANGES_SHOWN:]
            lines += [f"{len(more):,} more are in --json and in the report."] if more else []
            yield f"Single changes to design {self.subject.id}", [*lines, *filter(None, [self.note_on_changes])]
        if self.algorithms:
            yield "Algorithms, with 95 % intervals", list(map(str, self.algorithms))
        yield from ((f"What happened in {s.heading} ({s.description})", s.events) for s in self.failures)
        if self.sample.caveats:
            yield "How far this holds", self.sample.caveats


def explain(
    results: Results, subject: Row | None, runs_of: Callable[[Design], Sequence[Run]], untried_changes: int | None
) -> Explanation:
    """Without a subject, the changes are to the first design and the stories are of the usual ways to fail."""
    row = subject or next(iter(results.rows), None)
    told = [subject] if subject else _typical_failures(results)
    advice, sample = advice_from(results), coverage_of(results)
    advised = {each.design.id for each in (advice.best, advice.cheapest, advice.nearest_miss) if each}
    named = [each for each in results.rows if each is row or each.design.id in advised or any(each is t for t in told)]

    def run_to_tell(row: Row) -> Run:
        runs = runs_of(row.design)
        blockers = advice.obstacles.blockers
        blocked = [r for r in runs if r.error or any(r.conditions.get(b.condition) in b.values for b in blockers)]
        return worst_run(results.judge, blocked or runs)

    return Explanation(
        advice=advice,
        causes=Inquiry(results, is_complete=sample.complete).causes() if results.rows else [],
        subject=row and row.design,
        changes=changes_to(results, row) if row else [],
        untried_changes=untried_changes,
        algorithms=list(compare_algorithms(results)),
        failures=[story_of(results.judge, run_to_tell(each)) for each in told],
        backlogs=[
            sentence
            for each in named
            if any(trial.progress for trial in each.trials)
            for sentence in growing_backlogs(
                f"design {each.design.id} ({results.describe(each.design)})", runs_of(each.design)
            )
        ],
        sample=sample,
    )


def _details(candidate: Candidate) -> list[str]:
    items = [f"It consists of {'; '.join(map(str, candidate.bill))}."] if candidate.bill else []
    return [*items, *map(str, candidate.checks)]


def _typical_failures(results: Results) -> list[Row]:
    """For each of the commonest ways to fail, the design in the middle of those that fail like that."""
    ways: dict[object, list[Row]] = {}
    for row in (each for each in results.rows if not each.entry.passes_so_far):
        ways.setdefault(row.ranked.broken, []).append(row)
    commonest = sorted(ways.values(), key=lambda rows: (rows[0].entry.error is None, -len(rows)))
    nearest = [row for row in results.rows[:1] if not row.entry.passes_so_far]
    typical = [rows[len(rows) // 2] for rows in commonest if not (nearest and rows[0] is nearest[0])]
    return [*nearest, *typical][:_MOST_STORIES]
