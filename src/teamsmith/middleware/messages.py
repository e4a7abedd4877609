"""What teamsmith sends to an algorithm, besides events. The docstrings here are published in the JSON Schema."""

import math
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, WithJsonSchema

from teamsmith.algorithm.goal import GoalState
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.hardware import Actuator, Drive, Power, Sensor, Tank
from teamsmith.model.jobs import Job
from teamsmith.model.values import Scalar, Value
from teamsmith.model.world import Charger, Site, Supply, Wall

PROTOCOL = 1

Unbounded: TypeAlias = Annotated[
    float,
    BeforeValidator(lambda value: math.inf if value is None else value),
    WithJsonSchema({"type": ["number", "null"], "description": "Infinity is null."}),
]


class Wire(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, ser_json_inf_nan="null")

    def __bytes__(self) -> bytes:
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
    carried: list[Job] = []
    levels: dict[str, float] = {}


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
    hover_power: float = 0.0
    flow: Point = Point(0.0, 0.0)
    max_jobs: int = 1
    max_load: Unbounded = math.inf
    drive: Drive | None = None
    power: Power = Power()
    sensors: tuple[Sensor, ...]
    actuators: tuple[Actuator, ...]
    tanks: dict[str, Tank] = {}
    parts: tuple[str, ...] = ()
    properties: dict[str, Scalar]


class TripFacts(Wire):
    route: list[Point]
    distance: Unbounded
    time: Unbounded


class GoalFacts(Wire):
    name: str
    state: GoalState
    options: dict[str, int | Value | None]
    participants: tuple[str, ...]
    sites: list[str]
    remaining: list[str]
    regions: tuple[Shape, ...]
    action: str = ""
    waiting_jobs: list[Job] = []
    walls: tuple[Wall, ...] = ()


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
    supplies: list[Supply] = []
    regions: dict[str, Shape]

    @property
    def places(self) -> tuple[Site, ...]:
        return *self.sites, *self.chargers, *self.supplies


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


class End(Turn):
    """The run is over."""

    type: Literal["end"] = "end"


class Answer(Wire):
    """What an `ask` asked for."""

    type: Literal["answer"] = "answer"
    value: Any
