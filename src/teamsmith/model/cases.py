"""The cases that a design must meet: each combination of conditions, with each victim of the faults that take turns."""

from collections.abc import Iterator
from itertools import combinations, islice, product

from teamsmith.model import limits
from teamsmith.model.design import Design
from teamsmith.model.expressions import evaluate
from teamsmith.model.mission import Mission
from teamsmith.model.resolve import VICTIM_SEPARATOR, Choices
from teamsmith.model.values import Scalar
from teamsmith.support.errors import InputError


def cases(mission: Mission, design: Design) -> list[dict[str, Scalar]]:
    if not mission.conditions and not mission.faults:
        return [{}]
    every_case = (case for values in mission.condition_values() for case in _with_victims(mission, design, values))
    found = list(islice(every_case, limits.CONDITION_CASES + 1))
    if len(found) > limits.CONDITION_CASES:
        raise InputError(
            f"design {design.id} has more than {limits.CONDITION_CASES:,} combinations of conditions and victims. "
            "Leave 'any' out of a fault, so that its victims are drawn at random."
        )
    return found


def default_case(mission: Mission, design: Design) -> dict[str, Scalar]:
    return next(_with_victims(mission, design, {each.name: each.default for each in mission.conditions}))


def _with_victims(mission: Mission, design: Design, values: dict[str, Scalar]) -> Iterator[dict[str, Scalar]]:
    choices, victims = Choices(design, values), {}
    for fault in mission.faults:
        for effect in (each for each in fault.effects if each.in_turn and evaluate(fault.when, choices)):
            present = [path for path in effect.harm.subjects if mission.by_path[path].gate in choices.chosen]
            groups = combinations(present, min(len(present), int(evaluate(effect.values["count"], choices))))
            victims[fault.name] = [VICTIM_SEPARATOR.join(each) for each in islice(groups, limits.CONDITION_CASES + 1)]
    return (values | dict(zip(victims, chosen, strict=True)) for chosen in product(*victims.values()))
