"""The yes-or-no decisions that make up a design, in an order that keeps their diagram small."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from teamsmith.model.expressions import Call, Expression, Reference, evaluate, references
from teamsmith.model.mission import Mission, Range
from teamsmith.model.values import Scalar

# A member's path, or a parameter with one of its values.
Decision: TypeAlias = str | tuple[str, Scalar]


def decisions_in_order(mission: Mission) -> list[Decision]:
    """The order of writing keeps a robot's parts next to it, and parameters come last.

    But a value that sets a fleet's size follows the copy whose absence tells of it.
    """
    members = [element.path for element in mission.elements if element.is_choice]
    places = {path: place for place, path in enumerate(members)}
    told_by: dict[Decision, int] = {}
    for copies, parameter, size in _sized_fleets(mission):
        for value in parameter.values:
            count = evaluate(size, lambda _, value=value: value)  # type: ignore[misc]
            copy = copies[min(max(0, int(count)), len(copies) - 1)] if isinstance(count, float) else copies[-1]
            told_by[parameter.name, value] = max(places[copy], told_by.get((parameter.name, value), 0))
    following: dict[int, list[Decision]] = defaultdict(list)
    for parameter in (each for each in mission.parameters if not each.continuous):
        for decision in ((parameter.name, value) for value in parameter.values):
            following[told_by.get(decision, len(members))].append(decision)
    in_between = [decision for place, path in enumerate(members) for decision in (path, *following[place])]
    return in_between + following[len(members)]


def _sized_fleets(mission: Mission) -> Iterator[tuple[tuple[str, ...], Range, Expression]]:
    """Those whose size follows from one parameter."""
    parameters = {Reference(source="variable", name=e.name): e for e in mission.parameters if not e.continuous}
    fleets = {fleet.copies[0]: fleet.copies for fleet in mission.fleets}
    for rule in mission.constraints:
        match rule.arguments[1] if isinstance(rule, Call) and rule.function == "implies" else rule:
            case Call(function="==", arguments=(Call(function="count", arguments=(Reference(name=first), *_)), size)):
                read = set(references(size))
                if first in fleets and len(read) == 1 and read <= parameters.keys():
                    yield fleets[first], parameters[read.pop()], size
