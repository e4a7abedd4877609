"""The order to recharge."""

import math

from teamsmith.algorithm.arguments import as_amount
from teamsmith.algorithm.events import Charged
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.context import SAME_INSTANT, Acquire, Drive, OrderContext, Steps, Wait, despite_failures
from teamsmith.algorithm.orders.trips import trip
from teamsmith.algorithm.robot import Robot
from teamsmith.model.world import Charger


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
        charger = self.charger or min(context.scenario.world.chargers, key=context.robot.distance_to)
        yield from despite_failures(lambda: self._charge_at(charger, context))  # always at the same charger
        context.release(charger.name)
        context.log("charged", charger.name)
        context.announce(Charged(context.robot, charger, context.robot.energy))

    def _charge_at(self, charger: Charger, context: OrderContext) -> Steps:
        robot = context.robot
        yield from trip(context, Drive((charger.position,), None, charger))
        yield Acquire(charger.name, charger.slots)
        context.log("charging", charger.name)
        gain, level = context.supply(charger.rate), min(robot.capacity, math.inf if self.until is None else self.until)
        while (lacking := level - robot.energy) > 1e-9 * robot.capacity:  # a fault may take energy meanwhile
            yield Wait(max(lacking / gain, context.scenario.clock.time_step) if gain > 0 else math.inf)
        yield SAME_INSTANT
