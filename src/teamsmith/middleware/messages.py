"""What teamsmith sends to an algorithm. The docstrings here are published in the JSON Schema."""

import math
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from teamsmith.algorithm.goal import GoalState
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.hardware import Actuator, Sensor
from teamsmith.model.values import Scalar, Value
from teamsmith.model.world import Charger, Site

PROTOCOL = 1

Unbounded: TypeAlias = Annotated[
    float,
    BeforeValidator(lambda value: math.inf if value is None else value),
    WithJsonSchema({"type": ["number", "null"], "description": "Infinity is null."}),
]
EventKind: TypeAlias = Literal[
    "arrival",
    "blocked",
    "task_done",
    "energy",
    "charged",
    "detection",
    "failure",
    "recovery",
    "message",
    "timer",
    "variable",
    "goal",
]


class Wire(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, ser_json_inf_nan="null")

    def line(self) -> bytes:
        return self.model_dump_json().encode()


class RobotState(Wire):
    """What changes about a robot."""

    name: str
    position: Point
    altitude: float
    heading: float
    energy: Unbounded
    working: bool
    busy: bool
    assigned: list[str]


class RobotFacts(RobotState):
    """A robot, with its state at the start."""

    kind: str
    home: Point
    region: str
    radius: float
    top_speed: float
    top_climb: float
    capacity: Unbounded
    idle_power: float
    travel_energy: float
    sensors: tuple[Sensor, ...]
    actuators: tuple[Actuator, ...]
    properties: dict[str, Scalar]


class GoalFacts(Wire):
    name: str
    state: GoalState
    options: dict[str, int | Value | None]
    participants: tuple[str, ...]
    sites: list[str]
    remaining: list[str]
    regions: tuple[Shape, ...]


class VariableFacts(Wire):
    name: str
    tag: str
    per_robot: bool
    to_algorithm: bool


class BehaviourFacts(Wire):
    name: str
    type: str
    variables: tuple[str, ...]
    active: bool


class World(Wire):
    sites: list[Site]
    chargers: list[Charger]
    regions: dict[str, Shape]


class Turn(Wire):
    type: str
    turn: int
    time: float


class Start(Turn):
    """The mission begins. Answer with `ready` first."""

    type: Literal["start"] = "start"
    protocol: int = PROTOCOL
    seed: int
    duration: float
    world: World
    robots: list[RobotFacts]
    goals: list[GoalFacts]
    settings: dict[str, Value]
    parameters: dict[str, int | Scalar]
    variables: list[VariableFacts]
    behaviours: list[BehaviourFacts]


class Arrival(Turn):
    """A robot has reached the end of a trip."""

    type: Literal["arrival"] = "arrival"
    robot: RobotState
    position: Point
    site: str | None


class Blocked(Turn):
    """A robot has given up a trip."""

    type: Literal["blocked"] = "blocked"
    robot: RobotState
    position: Point
    site: str | None
    reason: str


class TaskDone(Turn):
    """A robot has finished a `visit`."""

    type: Literal["task_done"] = "task_done"
    robot: RobotState
    site: str
    goal: str | None


class EnergyLevel(Turn):
    """A robot's energy has passed an `alert_below` level, or has run out."""

    type: Literal["energy"] = "energy"
    robot: RobotState
    energy: Unbounded
    empty: bool


class Charged(Turn):
    """A robot has finished a `charge`."""

    type: Literal["charged"] = "charged"
    robot: RobotState
    charger: str
    energy: Unbounded


class Detection(Turn):
    """A sensor has detected an object."""

    type: Literal["detection"] = "detection"
    robot: RobotState
    sensor: str
    name: str
    label: str
    position: Point


class Failure(Turn):
    """A fault has put a robot or a part out of action."""

    type: Literal["failure"] = "failure"
    robot: RobotState
    part: str | None


class Recovery(Turn):
    """A failure is over."""

    type: Literal["recovery"] = "recovery"
    robot: RobotState
    part: str | None


class Message(Turn):
    """A robot's `report` has arrived."""

    type: Literal["message"] = "message"
    robot: RobotState
    topic: str
    data: Any


class Timer(Turn):
    """A timer is due."""

    type: Literal["timer"] = "timer"
    name: str
    data: Any


class VariableChange(Turn):
    """A `to_algorithm` variable has a new value."""

    type: Literal["variable"] = "variable"
    name: str
    robot: RobotState | None
    value: Any


class GoalChange(Turn):
    """A goal has changed its state."""

    type: Literal["goal"] = "goal"
    goal: str
    state: GoalState


class End(Turn):
    """The run is over."""

    type: Literal["end"] = "end"


class Answer(Wire):
    """What an `ask` asked for."""

    type: Literal["answer"] = "answer"
    value: Any


Event: TypeAlias = (
    Arrival
    | Blocked
    | TaskDone
    | EnergyLevel
    | Charged
    | Detection
    | Failure
    | Recovery
    | Message
    | Timer
    | VariableChange
    | GoalChange
)
ToAlgorithm: TypeAlias = Annotated[Start | Event | Answer | End, Field(discriminator="type")]
