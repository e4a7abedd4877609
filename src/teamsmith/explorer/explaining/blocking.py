"""The conditions that stand in the way, in a study in which nothing passes."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from teamsmith.explorer.explaining.results import Results, Row
from teamsmith.explorer.judging import Judgement
from teamsmith.model.describing import as_settings
from teamsmith.model.values import Scalar
from teamsmith.support.errors import counted, listed


class Blocker(NamedTuple):
    """Values of one condition, under each of which every design misses, though some pass under the others."""

    condition: str
    values: tuple[Scalar, ...]
    sentence: str


def blockers(results: Results) -> Iterator[Blocker]:
    """The runs so far decide, as they do for the nearest miss."""
    rows = results.sound.rows if results.ranking.nearest_miss else []
    seen: dict[str, dict[Scalar, None]] = {}
    for name, value in (item for row in rows for trial in row.trials for item in trial.conditions.items()):
        seen.setdefault(name, {})[value] = None
    for name, values in seen.items():
        if len(values) > 1 and (blocker := _blocker(results, rows, name, list(values))):
            yield blocker


def _blocker(results: Results, rows: Sequence[Row], name: str, values: list[Scalar]) -> Blocker | None:
    def missed(under: Container[Scalar]) -> Iterator[set[str]]:
        """By design, the requirements that it misses in the runs with these values."""
        for row in rows:
            trials = [trial for trial in row.trials if name in trial.conditions and trial.conditions[name] in under]
            if (judged := Judgement(results.judge, row.design.parameters, trials)).is_measured:
                tests = zip(results.criteria.requirements, judged.tests, strict=True)
                yield {requirement.name for requirement, test in tests if test.shortfall}

    hard = tuple(value for value in values if all(missed([value])))
    if not hard or not (passing := sum(not each for each in missed(set(values) - set(hard)))):
        return None
    always = set.intersection(*missed(hard))
    what = listed([each.name for each in results.criteria.requirements if each.name in always]) or "a requirement"
    settings = [as_settings({name: value}, results.criteria.shown_units)[0] for value in hard]
    others = f"Under its other values, {counted(passing, 'design')} would pass so far."
    return Blocker(name, hard, f"What blocks is {name}: with {listed(settings)}, every design misses {what}. {others}")
