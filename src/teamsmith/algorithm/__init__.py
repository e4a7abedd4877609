"""What a coordination algorithm sees: hooks, events and robots to command. All quantities are in SI units."""

from teamsmith.algorithm import orders  # noqa: F401 - a robot finds them by their kind
from teamsmith.algorithm.base import Algorithm, Behaviour
from teamsmith.algorithm.declared import Place
from teamsmith.algorithm.events import (
    Arrival,
    Blocked,
    Charged,
    Detection,
    EnergyLevel,
    Failure,
    GoalChange,
    JobDone,
    JobLoaded,
    Message,
    NewJob,
    Packet,
    Recovery,
    Refilled,
    TankEmpty,
    TaskDone,
    Timer,
    VariableChange,
)
from teamsmith.algorithm.goal import Goal
from teamsmith.algorithm.items import Copy, Item, Store
from teamsmith.algorithm.neighbours import Neighbours
from teamsmith.algorithm.onboard import Onboard
from teamsmith.algorithm.robot import Robot
from teamsmith.algorithm.routes import lawnmower
from teamsmith.algorithm.stigmergy import Stigmergy
from teamsmith.algorithm.swarm import Mesh, MeshViews, Swarm, Views
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.hardware import Actuator, Drive
from teamsmith.model.jobs import Job
from teamsmith.model.values import Distribution
from teamsmith.model.world import Charger, Site, Supply, Wall
from teamsmith.navigation.timing import TripEstimate

__all__ = [
    "Actuator",
    "Algorithm",
    "Arrival",
    "Behaviour",
    "Blocked",
    "Charged",
    "Charger",
    "Copy",
    "Detection",
    "Distribution",
    "Drive",
    "EnergyLevel",
    "Failure",
    "Goal",
    "GoalChange",
    "Item",
    "Job",
    "JobDone",
    "JobLoaded",
    "Mesh",
    "MeshViews",
    "Message",
    "Neighbours",
    "NewJob",
    "Onboard",
    "Packet",
    "Place",
    "Point",
    "Recovery",
    "Refilled",
    "Robot",
    "Shape",
    "Site",
    "Stigmergy",
    "Store",
    "Supply",
    "Swarm",
    "TankEmpty",
    "TaskDone",
    "Timer",
    "TripEstimate",
    "VariableChange",
    "Views",
    "Wall",
    "lawnmower",
]
