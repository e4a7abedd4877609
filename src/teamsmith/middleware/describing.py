"""Puts the state of a run into the protocol's words."""

from typing import Any, TypeVar

from teamsmith.algorithm import Algorithm
from teamsmith.middleware import messages
from teamsmith.middleware.messages import BehaviourFacts, GoalFacts, RobotFacts, VariableFacts, Wire
from teamsmith.model.scenario import Scenario

Facts = TypeVar("Facts", bound=Wire)


def start_message(algorithm: Algorithm, scenario: Scenario, seed: int) -> messages.Start:
    assert scenario.algorithm
    return messages.Start(
        turn=0,
        time=algorithm.time,
        seed=seed,
        duration=algorithm.duration,
        world=described(algorithm, messages.World, sites=list(algorithm.sites)),
        robots=[described(robot, RobotFacts) for robot in algorithm.robots],
        goals=[described(goal, GoalFacts) for goal in algorithm.goals.values()],
        settings=scenario.algorithm.settings,
        parameters=dict(algorithm.parameters),
        variables=[described(each, VariableFacts) for each in scenario.variables],
        behaviours=[described(each, BehaviourFacts) for each in algorithm.behaviours.values()],
    )


def described(thing: Any, form: type[Facts], **more: Any) -> Facts:
    """The form's other fields come from the thing's attributes of the same names."""
    return form(**{name: attribute(thing, name) for name in form.model_fields if name not in more}, **more)


def attribute(thing: Any, name: str) -> Any:
    """Sites go by name."""
    value = getattr(thing, name)
    if name in ("assigned", "sites", "remaining"):
        return [site.name for site in value]
    return list(value) if name == "waiting_jobs" else value
