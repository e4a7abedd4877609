"""For goal actions, metrics, layouts, orders, search strategies and simulators of your own."""

from teamsmith.algorithm.layout import Layout
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.context import BlockedError, Interrupt, OrderContext, Steps
from teamsmith.explorer.score import Score
from teamsmith.explorer.strategies.contract import Candidates, SearchOptions, Strategy
from teamsmith.goals.custom import GoalAction
from teamsmith.goals.metrics import Outcome
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Track
from teamsmith.programs.status import Status
from teamsmith.simulators.contract import Driver, Feedback, Move, Pose, Route, Simulator, SimulatorOptions, Twist
from teamsmith.support.errors import RefusedError

__all__ = [
    "BlockedError",
    "Candidates",
    "Driver",
    "Feedback",
    "GoalAction",
    "Interrupt",
    "Layout",
    "Move",
    "Order",
    "OrderContext",
    "Outcome",
    "Pose",
    "RefusedError",
    "Route",
    "Scenario",
    "Score",
    "SearchOptions",
    "Simulator",
    "SimulatorOptions",
    "Status",
    "Steps",
    "Strategy",
    "Track",
    "Twist",
]
