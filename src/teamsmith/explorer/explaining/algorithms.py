"""Algorithms against each other, on the configurations that both have run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, Literal

from teamsmith.explorer.explaining.comparing import Difference, between, worth_telling
from teamsmith.explorer.explaining.results import Results, Row
from teamsmith.explorer.uncertainty import differences
from teamsmith.model.frozen import Frozen
from teamsmith.support.errors import counted

_MOST_FOR_ALL_PAIRS = 3


class AlgorithmComparison(Frozen):
    algorithm: str
    against: str
    configurations: int
    passes: tuple[int, int] | None  # those that are met, with each; None if there is no requirement
    undecided: tuple[int, int]
    compared: int  # configurations that the differences are over
    only_passing: bool  # those that pass with both, so far
    over: Literal["configurations", "seeds"]
    differences: dict[str, Difference]  # the first algorithm's values less the other's

    def __str__(self) -> str:
        names = f"{self.algorithm} against {self.against}"
        if not self.configurations:
            return f"{names}: no configuration has run with both, so they cannot be compared."
        passes = ""
        if self.passes and any(self.undecided):
            own, other = (self.configurations - a - b for a, b in zip(self.passes, self.undecided, strict=True))
            passes = f" {self.algorithm} misses in {own:,}, {self.against} in {other:,}."
        elif self.passes:
            passes = f" {self.algorithm} passes in {self.passes[0]:,}, {self.against} in {self.passes[1]:,}."
        gaps = [f"{name} {gap}{'' if gap.is_clear else ' (may be chance)'}" for name, gap in self.differences.items()]
        where = "On average"
        if self.only_passing:
            where = f"In the {self.compared:,} where both pass{' so far' if any(self.undecided) else ''},"
        outcome = f"{self.algorithm} has {', '.join(gaps)}" if gaps else "there is no difference"
        single = any(gap.half_width is None for gap in self.differences.values())
        ending = f" {where} {outcome}{', from a single pair of results' if single else ''}." if self.compared else ""
        return f"{names}, on {counted(self.configurations, 'shared configuration')}.{passes}{ending}"

    def to_json(self) -> dict[str, Any]:
        return {"text": str(self), **self.model_dump(mode="json")}


def compare_algorithms(results: Results) -> Iterator[AlgorithmComparison]:
    """Every pair, or of many algorithms the best one against each other."""
    names = list(results.by_algorithm)
    pairs = combinations(names, 2) if len(names) <= _MOST_FOR_ALL_PAIRS else ((names[0], name) for name in names[1:])
    by_configuration = {
        name: {(row.design.selected, *sorted(row.design.parameters.items())): row for row in rows}
        for name, rows in results.by_algorithm.items()
    }
    for first, second in pairs:
        own, other = by_configuration[first], by_configuration[second]
        yield _comparison(results, first, second, [(row, other[key]) for key, row in own.items() if key in other])


def _comparison(results: Results, first: str, second: str, pairs: Sequence[tuple[Row, Row]]) -> AlgorithmComparison:
    sound = [pair for pair in pairs if all(row.entry.error is None for row in pair)]
    passing = [pair for pair in sound if all(row.entry.passes_so_far for row in pair)]
    compared = passing if len(passing) > 1 else sound  # the time of a mission that was not done means little
    gaps = {name: _difference(results, compared, name) for name in results.stakes if compared}
    own, other = (Counter(pair[side].entry.verdict for pair in pairs) for side in (0, 1))
    return AlgorithmComparison(
        algorithm=first,
        against=second,
        configurations=len(pairs),
        passes=(own["met"], other["met"]) if results.criteria.requirements else None,
        undecided=(own["undecided"], other["undecided"]),
        compared=len(compared),
        only_passing=len(compared) < len(sound),
        over="configurations" if len(compared) > 1 else "seeds",
        differences=worth_telling(gaps),
    )


def _difference(results: Results, pairs: Sequence[tuple[Row, Row]], name: str) -> Difference | None:
    if len(pairs) == 1:
        return between(results, pairs[0][1], pairs[0][0], name)
    own, other = ({place: pair[side].shared.values[name] for place, pair in enumerate(pairs)} for side in (0, 1))
    return Difference.of(differences(own, other), results.units[name])
