"""The difference that chance leaves between two designs, or two sets of them."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from teamsmith.explorer.explaining.results import Results, Row
from teamsmith.explorer.uncertainty import differences, half_width
from teamsmith.model.describing import with_doubt
from teamsmith.model.frozen import Frozen


class Difference(Frozen):
    mean: float
    half_width: float | None  # of the 95 % interval; None from a single pair
    unit: str

    @classmethod
    def of(cls, paired: Sequence[float], unit: str) -> "Difference":
        return cls(mean=fmean(paired), half_width=half_width(paired) if len(paired) > 1 else None, unit=unit)

    @property
    def is_clear(self) -> bool:
        return abs(self.mean) > (self.half_width or 0.0)

    def __str__(self) -> str:
        return ("+" if self.mean > 0 else "") + with_doubt(self.mean, self.half_width or 0.0, self.unit)


def between(results: Results, row: Row, other: Row, name: str) -> Difference | None:
    """The other's value less this one's, on the seeds that both have met."""
    if name not in row.ranked.values or name not in other.ranked.values:
        return None
    if results.is_a_mean(name) and (paired := differences(results.by_seed(other, name), results.by_seed(row, name))):
        return Difference.of(paired, results.units[name])
    if name not in row.shared.values or name not in other.shared.values:
        return None
    return Difference.of([other.shared.values[name] - row.shared.values[name]], results.units[name])


def worth_telling(gaps: Mapping[str, Difference | None]) -> dict[str, Difference]:
    """Those that are known, and not zero in every pair."""
    return {name: gap for name, gap in gaps.items() if gap and (gap.mean or gap.half_width)}
