"""The order to recharge."""

import math

from teamsmith.algorithm.arguments import as_amount
from teamsmith.algorithm.events import Arrival, Charged
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.context import (
    CROWDED,
    SAME_INSTANT,
    BlockedError,
    Drive,
    OrderContext,
    Steps,
    Wait,
    despite_failures,
)
from teamsmith.algorithm.orders.turns import take_turn
from teamsmith.algorithm.robot import Robot
from teamsmith.model.world import Charger

_SHORTEST_WAIT = 1e-6  # s


class Charge(Order):
    """Charge, by default at the nearest charger and until full."""

    needs = ("battery", "chargers")
    charger: Charger | None = None
    until: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.charger, Charger | None):
            raise TypeError(f"charge() takes a charger, such as self.chargers[0], not {self.charger!r}")
        self._settle(until=None if self.until is None else as_amount(self.until, "the energy level"))

    def check(self, robot: Robot) -> None:
        if not robot._has_chargers or robot.capacity == math.inf:
            raise ValueError(f"{robot.name} cannot charge: that needs a battery, and a charger in this design")

    def run(self, context: OrderContext) -> Steps:
        robot, world = context.robot, context.scenario.world

        def remoteness(each: Charger) -> tuple[float, str]:
            """A straight line says nothing about another level."""
            return round(robot.estimate_trip(each).time if world.levels else robot.distance_to(each), 6), each.name

        charger = self.charger or min(world.chargers, key=remoteness)
        yield from despite_failures(lambda: self._charge_at(charger, context))  # always at the same charger
        context.release(charger.name)
        context.log("charged", charger.name)
        context.announce(Charged(robot, charger, robot.energy))

    def _charge_at(self, charger: Charger, context: OrderContext) -> Steps:
        way, drive = Drive((charger.position,), None, charger), context.spec.drive
        yield from take_turn(context, charger, None, may_stand_beside=False)
        context.announce(Arrival(context.robot, charger.position, charger))
        if drive and drive.climb:
            yield from _land(context, way, drive.patience)
        context.log("charging", charger.name)
        robot, wanted = context.robot, math.inf if self.until is None else self.until
        while (lacking := min(wanted, context.capacity) - robot.energy) > 1e-9 * robot.capacity:
            gain = context.supply(charger.rate)
            yield Wait(max(lacking / gain, _SHORTEST_WAIT) if gain > 0 else math.inf, is_estimate=True)
        yield SAME_INSTANT


def _land(context: OrderContext, way: Drive, patience: float) -> Steps:
    robot, gives_up_at = context.robot, context.time + patience
    context.land()
    while (height := robot.altitude) > 0.01 * robot.radius:
        context.make_way(robot.position, 1)
        yield Wait(height / robot.top_climb, is_estimate=True)
        if robot.altitude < height:
            gives_up_at = context.time + patience
        elif context.time >= gives_up_at:
            raise BlockedError(CROWDED, way)
