"""What hooks are told. Each hook gets one event, so that events can gain fields without breaking anyone's code."""

from dataclasses import dataclass
from typing import Any

from teamsmith.algorithm.goal import Goal, GoalState
from teamsmith.algorithm.robot import Robot
from teamsmith.model.geometry import Point
from teamsmith.model.world import Charger, Site


@dataclass(frozen=True, kw_only=True)
class Arrival:
    robot: Robot
    position: Point  # where it was sent
    site: Site | None


@dataclass(frozen=True, kw_only=True)
class Blocked:
    robot: Robot
    position: Point  # where it was sent
    site: Site | None
    reason: str


@dataclass(frozen=True, kw_only=True)
class TaskDone:
    robot: Robot
    site: Site
    goal: Goal | None  # None if no goal had a task there


@dataclass(frozen=True, kw_only=True)
class EnergyLevel:
    robot: Robot
    energy: float
    empty: bool


@dataclass(frozen=True, kw_only=True)
class Detection:
    robot: Robot
    sensor: str
    name: str  # the object's
    label: str
    position: Point


@dataclass(frozen=True, kw_only=True)
class Message:
    sender: Robot
    topic: str
    data: Any


@dataclass(frozen=True, kw_only=True)
class Timer:
    name: str
    data: Any


@dataclass(frozen=True, kw_only=True)
class VariableChange:
    name: str
    robot: Robot | None
    value: Any


@dataclass(frozen=True, kw_only=True)
class GoalChange:
    goal: Goal
    state: GoalState


@dataclass(frozen=True, kw_only=True)
class Charged:
    robot: Robot
    charger: Charger
    energy: float


@dataclass(frozen=True, kw_only=True)
class Failure:
    robot: Robot
    part: str | None  # None for the whole robot


@dataclass(frozen=True, kw_only=True)
class Recovery:
    robot: Robot
    part: str | None


@dataclass(frozen=True, kw_only=True)
class Packet:
    """For onboard code. One from the central algorithm has no sender, range or bearing."""

    sender: str | None
    topic: str
    data: Any
    range: float | None = None  # as measured when it was sent
    bearing: float | None = None  # anticlockwise from the receiver's heading


HOOKS: dict[type, str] = {
    Arrival: "on_arrival",
    Blocked: "on_blocked",
    TaskDone: "on_task_done",
    EnergyLevel: "on_energy",
    Charged: "on_charged",
    Detection: "on_detection",
    Failure: "on_failure",
    Recovery: "on_recovery",
    Message: "on_message",
    Timer: "on_timer",
    VariableChange: "on_variable",
    GoalChange: "on_goal",
}
