"""The least that thresholds must give way for a design to pass."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from teamsmith.explorer.formulas import Formula
from teamsmith.explorer.judging import Judgement
from teamsmith.explorer.thresholds import Limit, Steps, limits_of
from teamsmith.model.criteria import Criteria
from teamsmith.model.expressions import Expression, nearly_equal
from teamsmith.model.units import parse_unit

Values: TypeAlias = dict[Limit, float]  # in SI units, and round in their own
Test: TypeAlias = Callable[[int, Formula], bool]  # of a requirement, if it had that formula

_DIGITS = 4
_ALL_ROOM = 1e300


class Relaxation(NamedTuple):
    design: str
    values: Values

    @property
    def size(self) -> float:
        return _size(self.values)


class Relaxer:
    """Every answer has been checked by judging the design under the edited requirements."""

    def __init__(self, criteria: Criteria, judgement_of: Callable[[str], Judgement]) -> None:
        self._judgement_of, movable = judgement_of, [each for each in limits_of(criteria) if each.loosens]
        self._limits = [[e for e in movable if e.index == index] for index in range(len(criteria.requirements))]

    def so_far(self, ids: Iterable[str]) -> Relaxation | None:
        """After which a design passes the runs that it has had."""
        return self._least(ids, must_be_met=False)

    def shown(self, ids: Iterable[str]) -> Relaxation | None:
        """After which a design is met."""
        return self._least(ids, must_be_met=True)

    def _least(self, ids: Iterable[str], *, must_be_met: bool) -> Relaxation | None:
        found = (Relaxation(id, self._needed(id, must_be_met)) for id in (ids if any(self._limits) else ()))
        return min((each for each in found if each.values), key=lambda each: each.size, default=None)

    def _needed(self, id: str, must_be_met: bool) -> Values:
        """Empty if nothing would do."""
        judgement, needed = self._judgement_of(id), Values()

        def test(index: int, formula: Formula) -> bool:
            return judgement.verdict_if(index, formula) == "met" if must_be_met else judgement.holds_if(formula)

        for index, (outcome, _) in enumerate(() if judgement.score.has_failed else judgement.tests):
            if not (judgement.verdicts[index] == "met" if must_be_met else outcome.holds):
                if not (values := min(_options(self._limits[index], judgement, test), key=_size, default=None)):
                    return {}
                needed |= values
        return needed


def _options(limits: Sequence[Limit], judgement: Judgement, test: Test) -> Iterator[Values]:
    """For one requirement: all of the thresholds that it cannot do without, or any other one alone."""
    necessary = [each for each in limits if each.is_necessary]
    for together in filter(None, (necessary, *([each] for each in limits if not each.is_necessary))):
        values = {}
        for limit in together:  # each is drawn in as far as it can be, while the others leave all room
            others = _edited(limit, {each: each.loosens * _ALL_ROOM for each in together if each is not limit})
            values[limit] = _nearest_that_works(limit, limit.steps(judgement, test, others))
        if moved := {each: value for each, value in values.items() if value is not None and value != each.value}:
            formula = Formula(_edited(together[0], moved), in_each_case=True)
            yield from [moved] if test(together[0].index, formula) else ()


def _edited(limit: Limit, values: Values) -> Expression:
    return reduce(lambda within, each: each.moved(values[each], within), values, limit.requirement.expression)


def _nearest_that_works(limit: Limit, steps: Steps[bool]) -> float | None:
    """A lower bound is not taken down to zero, which would be to drop it."""
    rounded = [value for point in steps.points for value in _round_values(limit, point)]
    allowed = (each for each in rounded if not limit.loosens < 0 < limit.value or each > 0)
    return min(filter(steps.at, (limit.value, *allowed)), key=lambda each: abs(each - limit.value), default=None)


def _round_values(limit: Limit, point: float) -> list[float]:
    """The nearest on both sides that have few digits, or are whole for a count. One of them lets the point through."""
    factor = float(parse_unit(limit.unit).factor)
    shown, is_a_count = point / factor, not limit.unit and point % 1 == 0 == limit.value % 1
    digits = 0 if is_a_count else max(0, _DIGITS - 1 - math.floor(math.log10(abs(shown) or 1.0)))
    nearest = round(shown, digits)
    near = (round(nearest + step * 10.0**-digits, digits) for step in (-1, 0, 1))
    return [point if nearly_equal(each, shown) else factor * each + 0.0 for each in near]


def _size(values: Values) -> float:
    """Relative to the figures, so that different thresholds can be added."""
    return sum(abs(new - each.value) / (abs(new) + abs(each.value)) for each, new in values.items())
