"""Warns of goals and faults that are well formed but can do nothing."""

from collections.abc import Iterator

from teamsmith.dsl.checks.drafts import constant
from teamsmith.dsl.expressions.scope import Scope, of_kind
from teamsmith.goals.actions import ACTIONS
from teamsmith.model.expressions import Constant, Expression, call
from teamsmith.model.faults import FaultPlan
from teamsmith.model.mission import GoalPlan, Mission


def warn_of_idle_plans(scope: Scope, mission: Mission) -> None:
    lints = [(goal.name, lint) for goal in mission.goals for lint in _about_goal(scope, mission, goal)]
    lints += [(fault.name, lint) for fault in mission.faults for lint in _about_fault(scope, mission, fault)]
    for name, lint in lints:
        scope.problems.warning(scope.symbols[name].span, lint)


def _about_goal(scope: Scope, mission: Mission, goal: GoalPlan) -> Iterator[str]:
    if goal.window and _is_too_late(mission, goal.window[0]):
        yield "this goal starts when the mission is over"
    for earlier in (
        each for each in (mission.goals if goal.after else ()) if each.name in goal.after and not each.window
    ):
        if earlier.action in ACTIONS and ACTIONS[earlier.action].follows_track and earlier.action != "cover":
            yield f"this goal waits for {earlier.name}, which has no 'during' and so lasts until the mission is over"
    if (
        goal.action == "cover"
        and not goal.options.keys() & {"reach", "needs"}
        and not _have(scope, goal.robots, "sensor")
    ):
        yield "nothing can be covered, since this goal has no 'reach' and its robots have no sensor"
    if goal.action == "keep_connected" and not _have(scope, goal.robots, "radio"):
        yield "nothing can be connected, since this goal's robots have no radio"
    shapes = [constant(scope.symbols[name].members[0], "shape") for name in goal.regions]
    places = [constant(scope.symbols[name].members[0], "position") for name in goal.targets]
    known = shapes and places and all((*shapes, *places)) and not goal.around
    if known and not any(shape.contains(place) for shape in shapes for place in places):
        yield "none of this goal's places is in its region, so it is met at once"


def _about_fault(scope: Scope, mission: Mission, fault: FaultPlan) -> Iterator[str]:
    for effect in fault.effects:
        if "start" in effect.values and _is_too_late(mission, effect.values["start"]):
            yield f"'{effect.harm.verb}' starts when the mission is over"
        robots = effect.harm.subjects if effect.harm.robots is None else effect.harm.robots
        if effect.harm.verb == "drain" and not _have(scope, robots, "battery"):
            yield "'drain' has no effect, since its robots have no battery"
        about_radios = effect.harm.verb == "weaken" or effect.harm.message_kinds == ("packets",)
        if about_radios and not _have(scope, robots, "radio"):
            yield f"'{effect.harm.verb}' has no effect, since its robots have no radio"


def _is_too_late(mission: Mission, time: Expression) -> bool:
    is_fixed = isinstance(time, Constant) and isinstance(time.value, float)
    return is_fixed and call(">=", time, mission.clock["duration"]) == Constant(value=True)


def _have(scope: Scope, robots: tuple[str, ...], kind: str) -> bool:
    """With no robot to go by, there is nothing to warn of."""
    return not robots or any(of_kind(scope.symbols[name].members, kind) for name in robots)
