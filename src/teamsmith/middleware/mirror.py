"""Robots, goals and behaviours as Python code sees them, rebuilt from messages."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from teamsmith.algorithm import Behaviour, Job, Point, Robot, Shape, Site, TripEstimate, Wall
from teamsmith.algorithm.goal import GoalState
from teamsmith.algorithm.orders.base import Order
from teamsmith.middleware.commands import SetBehaviour
from teamsmith.middleware.messages import GoalFacts, RobotFacts, RobotState, Start, World
from teamsmith.support.errors import RefusedError


class Mirror(ABC):
    """A run that goes on elsewhere, or is over."""

    def __init__(self, start: Start) -> None:
        self.sites = {site.name: site for site in start.world.places}
        self.robots = {facts.name: MirroredRobot(facts, self, start.world) for facts in start.robots}
        self.goals = {facts.name: MirroredGoal(facts, self) for facts in start.goals}

    def site(self, name: str) -> Site:
        """One that a robot has been sent to."""
        return self.sites[name]

    @abstractmethod
    def robot_state(self, name: str) -> RobotState: ...

    @abstractmethod
    def goal_field(self, name: str, field: Any) -> Any:
        """In the form that it has in JSON."""

    def order(self, robot: "MirroredRobot", order: Order) -> None:
        raise ValueError("the run is over")

    def estimate(self, robot: "MirroredRobot", goal: Point, start: Point | None, speed: float) -> TripEstimate:
        raise RefusedError("a metric estimates a trip, which needs the walls, and a recording lacks those")


def _live(name: str) -> Any:
    return property(lambda robot: getattr(robot._mirror.robot_state(robot.name), name))


class MirroredRobot(Robot):
    def __init__(self, facts: RobotFacts, mirror: Mirror, world: World) -> None:
        self.name = facts.name
        for name in RobotFacts.model_fields.keys() - RobotState.model_fields.keys():
            setattr(self, name, getattr(facts, name))
        self._mirror = mirror
        self._has_chargers, self._supplied = bool(world.chargers), {each.fills for each in world.supplies}

    position, altitude, heading = _live("position"), _live("altitude"), _live("heading")
    energy, working, busy = _live("energy"), _live("working"), _live("busy")
    carried, levels = _live("carried"), _live("levels")

    @property
    def assigned(self) -> list[Site]:
        return list(map(self._mirror.site, self._mirror.robot_state(self.name).assigned))

    def _send(self, order: Order) -> None:
        self._mirror.order(self, order)

    def _estimate(self, goal: Point, start: Point | None, speed: float) -> TripEstimate:
        return self._mirror.estimate(self, goal, start, speed)


class MirroredGoal:
    """Each field is fetched alone: reading `state` makes a goal catch up with the track, and the others do not."""

    def __init__(self, facts: GoalFacts, mirror: Mirror) -> None:
        self.name, self.action = facts.name, facts.action
        self.options: Mapping[str, Any] = facts.options
        self._mirror = mirror

    @property
    def state(self) -> GoalState:
        state: GoalState = self._mirror.goal_field(self.name, "state")
        return state

    @property
    def participants(self) -> tuple[str, ...]:
        return tuple(self._mirror.goal_field(self.name, "participants"))

    @property
    def sites(self) -> tuple[Site, ...]:
        return tuple(self._mirror.sites[name] for name in self._mirror.goal_field(self.name, "sites"))

    @property
    def remaining(self) -> tuple[Site, ...]:
        return tuple(self._mirror.sites[name] for name in self._mirror.goal_field(self.name, "remaining"))

    @property
    def waiting_jobs(self) -> tuple[Job, ...]:
        return tuple(map(Job.model_validate, self._mirror.goal_field(self.name, "waiting_jobs")))

    @property
    def regions(self) -> tuple[Shape, ...]:
        return tuple(map(Shape.model_validate, self._mirror.goal_field(self.name, "regions")))

    @property
    def walls(self) -> tuple[Wall, ...]:
        return tuple(map(Wall.model_validate, self._mirror.goal_field(self.name, "walls")))


class WatchedBehaviour(Behaviour):
    """It tells when it is switched."""

    def __init__(self, like: Any, tell: Callable[[SetBehaviour], None]) -> None:
        super().__init__(name=like.name, type=like.type, variables=like.variables, active=like.active)
        self._tell = tell

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "active" and hasattr(self, "_tell"):
            self._tell(SetBehaviour(name=self.name, active=bool(value)))
