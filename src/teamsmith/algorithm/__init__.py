"""What a coordination algorithm sees: hooks, events and robots to command. All quantities are in SI units."""

from teamsmith.algorithm.base import Algorithm, Behaviour
from teamsmith.algorithm.events import (
    Arrival,
    Blocked,
    Charged,
    Detection,
    EnergyLevel,
    Failure,
    GoalChange,
    Message,
    Packet,
    Recovery,
    TaskDone,
    Timer,
    VariableChange,
)
from teamsmith.algorithm.goal import Goal
from teamsmith.algorithm.onboard import Onboard
from teamsmith.algorithm.robot import Robot
from teamsmith.algorithm.routes import lawnmower
from teamsmith.algorithm.stigmergy import Stigmergy
from teamsmith.algorithm.swarm import Swarm, Views
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.values import Distribution
from teamsmith.model.world import Charger, Site

__all__ = [
    "Algorithm",
    "Arrival",
    "Behaviour",
    "Blocked",
    "Charged",
    "Charger",
    "Detection",
    "Distribution",
    "EnergyLevel",
    "Failure",
    "Goal",
    "GoalChange",
    "Message",
    "Onboard",
    "Packet",
    "Point",
    "Recovery",
    "Robot",
    "Shape",
    "Site",
    "Stigmergy",
    "Swarm",
    "TaskDone",
    "Timer",
    "VariableChange",
    "Views",
    "lawnmower",
]
