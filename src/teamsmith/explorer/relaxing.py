"""The least that thresholds must give way for a design to pass."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from teamsmith.explorer.judging import Judge, Judgement
from teamsmith.explorer.thresholds import Limit, limits_of, with_limits
from teamsmith.model.censoring import Censored
from teamsmith.model.criteria import Criteria
from teamsmith.model.expressions import nearly_equal
from teamsmith.model.units import parse_unit

_DIGITS = 4


class Relaxation(NamedTuple):
    design: str
    values: dict[Limit, float]  # in SI units, and round in their own

    @property
    def size(self) -> float:
        """Relative to the figures, so that different thresholds can be added."""
        return sum(abs(new - each.value) / (abs(new) + abs(each.value)) for each, new in self.values.items())


class Relaxer:
    """Every answer has been checked by judging the design under the edited requirements."""

    def __init__(self, criteria: Criteria, judgement_of: Callable[[str], Judgement]) -> None:
        self._criteria, self._judgement_of = criteria, judgement_of
        self._limits = [each for each in limits_of(criteria) if each.loosens]

    def so_far(self, ids: Iterable[str]) -> Relaxation | None:
        """After which a design passes the runs that it has had."""
        return self._least(self._proposals(ids, self._needed_so_far), lambda judgement: judgement.score.passes)

    def shown(self, ids: Iterable[str]) -> Relaxation | None:
        """After which a design is met."""
        return self._least(self._proposals(ids, self._needed_to_show), lambda judgement: judgement.verdict == "met")

    def _proposals(self, ids: Iterable[str], needed: Callable[[Judgement], dict[Limit, float]]) -> Iterator[Relaxation]:
        for id in ids if self._limits else ():
            if not (judgement := self._judgement_of(id)).score.has_failed and (values := needed(judgement)):
                yield Relaxation(id, values)

    def _least(self, proposals: Iterable[Relaxation], works: Callable[[Judgement], bool]) -> Relaxation | None:
        for proposal in sorted(proposals, key=lambda each: each.size):
            judge = Judge(with_limits(self._criteria, proposal.values))
            if works(self._judgement_of(proposal.design).by(judge)):
                return proposal
        return None

    def _needed_so_far(self, judgement: Judgement) -> dict[Limit, float]:
        broken = {each: reading for each in self._limits if not each.allows(reading := each.reading(judgement))}
        if Censored in map(type, broken.values()):
            return {}
        return {each: _just_beyond(each, reading, or_at="=" in each.sign) for each, reading in broken.items()}

    def _needed_to_show(self, judgement: Judgement) -> dict[Limit, float]:
        """Each threshold is drawn in as far as it can be, while the others of its requirement leave all room."""
        found = {}
        for limit in self._limits:
            others = {
                each: each.loosens * 1e300 for each in self._limits if each is not limit and each.index == limit.index
            }
            criteria = with_limits(self._criteria, others)
            alone = next(each for each in limits_of(criteria) if each.is_the_same_as(limit))
            steps = alone.steps(judgement)
            candidates = [limit.value, *_round_values(limit, steps.points)]
            if (value := next((each for each in candidates if steps.at(each) == "met"), None)) is None:
                return {}
            if value != limit.value:
                found[limit] = value
        return found


def _round_values(limit: Limit, points: Sequence[float]) -> list[float]:
    """Those that are looser than its own, the tightest first."""
    values = (_just_beyond(limit, point, or_at=or_at) for point in points for or_at in (True, False))
    return sorted((each for each in values if limit.loosens * (each - limit.value) > 0), reverse=limit.loosens < 0)


def _just_beyond(limit: Limit, value: float, *, or_at: bool) -> float:
    """The nearest number of a few digits on the loose side. Rounding to the other would let nothing through."""
    factor = float(parse_unit(limit.unit).factor)
    shown = limit.loosens * value / factor
    digits = max(0, _DIGITS - 1 - math.floor(math.log10(abs(shown) or 1.0)))
    nearest = round(shown, digits)
    is_enough = or_at if nearly_equal(nearest, shown) else nearest > shown
    return limit.loosens * factor * (nearest if is_enough else round(nearest + 10.0**-digits, digits)) + 0.0
