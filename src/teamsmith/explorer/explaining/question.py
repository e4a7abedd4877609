"""An outcome to be explained, in the form that rules and levers are sought in."""

from collections.abc import Mapping
from dataclasses import dataclass

from teamsmith.explorer.explaining.factors import Column, Mask
from teamsmith.explorer.explaining.findings import Side


@dataclass(frozen=True, kw_only=True)
class Question:
    outcome: Column  # by row: 1 or 0 for a requirement, or else the objective's value
    passing: Column | None = None  # for a requirement: what the ranking has, which is what findings count
    among: Mask  # the rows that count
    higher_is_better: bool
    unit: str
    measures: Mapping[str, tuple[Column, str]]  # what shows a change more finely, each with its unit
    most_chance: float

    @property
    def is_requirement(self) -> bool:
        return self.passing is not None

    def side(self, rows: Mask) -> Side:
        values = self.outcome[rows]
        if self.passing is not None:
            return Side(designs=len(values), passes=int(self.passing[rows].sum()))
        return Side(designs=len(values), mean=float(values.mean()))

    def is_better(self, rows: Mask, others: Mask) -> bool:
        gap = self.outcome[rows].mean() - self.outcome[others].mean()
        return bool(gap > 0 if self.higher_is_better else gap < 0)
