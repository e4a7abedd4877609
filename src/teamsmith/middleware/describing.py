"""Puts the state of a run into the protocol's words."""

from typing import Any

from teamsmith.algorithm import Algorithm, Goal, Robot
from teamsmith.middleware import messages
from teamsmith.middleware.messages import GoalFacts, RobotFacts, RobotState
from teamsmith.model.scenario import Scenario


def start_message(algorithm: Algorithm, scenario: Scenario, seed: int) -> messages.Start:
    assert scenario.algorithm
    return messages.Start(
        turn=0,
        time=algorithm.time,
        seed=seed,
        duration=algorithm.duration,
        world=messages.World(
            sites=list(algorithm.sites), chargers=list(algorithm.chargers), regions=dict(algorithm.regions)
        ),
        robots=[RobotFacts(**_attributes(robot, RobotFacts)) for robot in algorithm.robots],
        goals=list(map(goal_facts, algorithm.goals.values())),
        settings=scenario.algorithm.settings,
        parameters=dict(algorithm.parameters),
        variables=[messages.VariableFacts(**_attributes(each, messages.VariableFacts)) for each in scenario.variables],
        behaviours=[
            messages.BehaviourFacts(**_attributes(each, messages.BehaviourFacts))
            for each in algorithm.behaviours.values()
        ],
    )


def robot_state(robot: Robot) -> RobotState:
    return RobotState(**_attributes(robot, RobotState))


def goal_facts(goal: Goal) -> GoalFacts:
    return GoalFacts(**_attributes(goal, GoalFacts))


def attribute(thing: Any, name: str) -> Any:
    """Sites go by name."""
    value = getattr(thing, name)
    return [site.name for site in value] if name in ("assigned", "sites", "remaining") else value


def _attributes(thing: Any, wanted: type[messages.Wire]) -> dict[str, Any]:
    return {name: attribute(thing, name) for name in wanted.model_fields}
