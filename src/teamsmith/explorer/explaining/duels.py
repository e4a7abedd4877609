"""Algorithms against each other, on the configurations that both have run."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, Literal

from teamsmith.explorer.explaining.comparing import Difference, between, worth_telling
from teamsmith.explorer.explaining.sheet import Row, Sheet
from teamsmith.explorer.uncertainty import differences
from teamsmith.model.errors import counted
from teamsmith.model.frozen import Frozen

_MOST_FOR_ALL_PAIRS = 3


class Duel(Frozen):
    algorithm: str
    against: str
    configurations: int
    passes: tuple[int, int] | None  # of each; None if there is no requirement
    compared: int  # configurations that the differences are over
    only_passing: bool  # those that pass with both
    over: Literal["configurations", "seeds"]
    differences: dict[str, Difference]  # the first algorithm's values less the other's

    def __str__(self) -> str:
        names = f"{self.algorithm} against {self.against}"
        if not self.configurations:
            return f"{names}: no configuration has run with both, so they cannot be compared."
        passes = (
            f" {self.algorithm} passes in {self.passes[0]:,}, {self.against} in {self.passes[1]:,}."
            if self.passes
            else ""
        )
        gaps = [f"{name} {gap}{' (may be chance)' * (not gap.is_clear)}" for name, gap in self.differences.items()]
        where = f"In the {self.compared:,} where both pass," if self.only_passing else "On average"
        outcome = f"{self.algorithm} has {', '.join(gaps)}" if gaps else "there is no difference"
        single = any(gap.half_width is None for gap in self.differences.values())
        ending = f" {where} {outcome}{', from a single pair of results' * single}." * bool(self.compared)
        return f"{names}, on {counted(self.configurations, 'shared configuration')}.{passes}{ending}"

    def to_json(self) -> dict[str, Any]:
        return {"text": str(self), **self.model_dump(mode="json")}


def duels_in(sheet: Sheet) -> Iterator[Duel]:
    """Every pair, or of many algorithms the best one against each other."""
    names = list(sheet.by_algorithm)
    pairs = combinations(names, 2) if len(names) <= _MOST_FOR_ALL_PAIRS else ((names[0], name) for name in names[1:])
    by_configuration = {
        name: {(row.design.selected, *sorted(row.design.parameters.items())): row for row in rows}
        for name, rows in sheet.by_algorithm.items()
    }
    for first, second in pairs:
        own, other = by_configuration[first], by_configuration[second]
        yield _duel(sheet, first, second, [(row, other[key]) for key, row in own.items() if key in other])


def _duel(sheet: Sheet, first: str, second: str, pairs: Sequence[tuple[Row, Row]]) -> Duel:
    sound = [pair for pair in pairs if all(row.even.error is None for row in pair)]
    passing = [pair for pair in sound if all(row.even.feasible for row in pair)]
    compared = passing if len(passing) > 1 else sound  # the time of a mission that was not done means little
    gaps = {name: _difference(sheet, compared, name) for name in sheet.stakes if compared}
    passes = (sum(a.even.feasible for a, _ in pairs), sum(b.even.feasible for _, b in pairs))
    return Duel(
        algorithm=first,
        against=second,
        configurations=len(pairs),
        passes=passes if sheet.criteria.requirements else None,
        compared=len(compared),
        only_passing=len(compared) < len(sound),
        over="configurations" if len(compared) > 1 else "seeds",
        differences=worth_telling(gaps),
    )


def _difference(sheet: Sheet, pairs: Sequence[tuple[Row, Row]], name: str) -> Difference | None:
    if len(pairs) == 1:
        return between(sheet, pairs[0][1], pairs[0][0], name)
    own, other = ({place: pair[side].even.values[name] for place, pair in enumerate(pairs)} for side in (0, 1))
    return Difference.of(differences(own, other), sheet.units[name])
