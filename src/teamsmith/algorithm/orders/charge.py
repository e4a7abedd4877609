"""The order to recharge."""

import math

from teamsmith.algorithm.arguments import as_amount
from teamsmith.algorithm.events import Arrival, Charged
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.climb import wait_for_height
from teamsmith.algorithm.orders.context import (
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

_NO_PACK = "no charged pack is left there"
_SHORTEST_WAIT = 1e-6  # s


class Charge(Order):
    """Charge or swap its battery, by default at the nearest charger and until full."""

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

        def remoteness(each: Charger) -> tuple[bool, float, str]:
            """A straight line says nothing about another level, the wind, or the way round a keep-out zone."""
            by_time = world.levels or world.keep_outs or context.spec.flow
            far = robot.estimate_trip(each).time if by_time else robot.distance_to(each)
            return self._wait_for_pack(each, context) == math.inf, round(far, 6), each.name

        charger = self.charger or min(world.chargers, key=remoteness)
        yield from despite_failures(lambda: self._charge_at(charger, context))  # always at the same charger
        context.release(charger.name)
        context.log("charged", charger.name)
        context.announce(Charged(robot, charger, robot.energy))

    def _charge_at(self, charger: Charger, context: OrderContext) -> Steps:
        way, drive = Drive((charger.position,), None, charger), context.spec.drive
        if self._wait_for_pack(charger, context) == math.inf:
            raise BlockedError(_NO_PACK, way)
        yield from take_turn(context, charger, None, may_stand_beside=False)
        context.announce(Arrival(context.robot, charger.position, charger))
        if drive and drive.climb:
            context.land()
            yield from wait_for_height(context, 0.0, way)
        context.log("charging", charger.name)
        if charger.swap is not None:
            yield from self._swap(charger, charger.swap, context, way)
            return
        while not self._has_enough(context):
            lacking, gain = self._wanted(context) - context.robot.energy, context.supply(charger.rate)
            yield Wait(max(lacking / gain, _SHORTEST_WAIT) if gain > 0 else math.inf, is_estimate=True)
        yield SAME_INSTANT

    def _swap(self, charger: Charger, seconds: float, context: OrderContext, way: Drive) -> Steps:
        """It begins once a pack is ready. One that is broken off changes nothing."""
        while wait := self._wait_for_pack(charger, context):
            if wait == math.inf:
                raise BlockedError(_NO_PACK, way)
            yield Wait(min(wait, max(seconds, 1.0)), is_estimate=True)  # another's swap may be broken off
        if self._has_enough(context):
            yield SAME_INSTANT
            return
        context.supply(-context.supply(0.0))  # the charger keeps it alive while it has no battery
        with context.spares(charger).swapping(context.time, context.capacity, context.robot.energy) as energy:
            yield Wait(seconds)
        context.set_energy(min(energy, context.capacity))
        context.count("swaps")

    def _wait_for_pack(self, charger: Charger, context: OrderContext) -> float:
        if charger.swap is None or self._has_enough(context):
            return 0.0
        return context.spares(charger).ready_in(context.time, context.capacity, self._wanted(context))

    def _wanted(self, context: OrderContext) -> float:
        return min(context.capacity, math.inf if self.until is None else self.until)

    def _has_enough(self, context: OrderContext) -> bool:
        return self._wanted(context) - context.robot.energy <= 1e-9 * context.robot.capacity
