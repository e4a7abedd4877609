"""The orders to recharge a battery and to refill a tank."""

import math
from collections.abc import Callable

from teamsmith.algorithm.arguments import as_amount
from teamsmith.algorithm.events import Arrival, Charged, Refilled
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
from teamsmith.model.world import Charger, Site, Station, Supply

_NO_PACK = "no charged pack is left there"
_SHORTEST_WAIT = 1e-6  # s


class Charge(Order):
    """Charge or swap its battery, by default at the nearest charger and until full."""

    needs = ("battery", "chargers")
    is_work, activity = False, "charging"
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
        def rank(each: Charger) -> object:
            return self._wait_for_pack(each, context) == math.inf, _remoteness(each, context)

        robot, charger = context.robot, self.charger or min(context.scenario.world.chargers, key=rank)  # type: ignore[arg-type]
        yield from despite_failures(lambda: self._charge_at(charger, context))  # always at the same charger
        if charger.swap is None:
            context.stay_plugged_in(charger)
        context.release(charger.name)
        context.log("charged", charger.name)
        context.announce(Charged(robot, charger, robot.energy))

    def _charge_at(self, charger: Charger, context: OrderContext) -> Steps:
        way = Drive((charger.position,), None, charger)
        if self._wait_for_pack(charger, context) == math.inf:
            raise BlockedError(_NO_PACK, way)
        yield from _dock(charger, "charging", context)
        if charger.swap is not None:
            yield from self._swap(charger, charger.swap, context, way)
        else:
            yield from _fill(lambda: self._lacking(context), lambda: context.supply(charger.rate))

    def _swap(self, charger: Charger, seconds: float, context: OrderContext, way: Drive) -> Steps:
        """It begins once a pack is ready. One that is broken off changes nothing."""
        while wait := self._wait_for_pack(charger, context):
            if wait == math.inf:
                raise BlockedError(_NO_PACK, way)
            yield Wait(min(wait, max(seconds, 1.0)), is_estimate=True)  # another's swap may be broken off
        if not self._lacking(context):
            yield SAME_INSTANT
            return
        context.supply(-context.supply(0.0))  # the charger keeps it alive while it has no battery
        with context.spares(charger).swapping(context.time, context.capacity, context.robot.energy) as energy:
            yield Wait(seconds)
        context.set_energy(min(energy, context.capacity))
        context.count("swaps")

    def _wait_for_pack(self, charger: Charger, context: OrderContext) -> float:
        if charger.swap is None or not self._lacking(context):
            return 0.0
        return context.spares(charger).ready_in(context.time, context.capacity, self._wanted(context))

    def _wanted(self, context: OrderContext) -> float:
        return min(context.capacity, math.inf if self.until is None else self.until)

    def _lacking(self, context: OrderContext) -> float:
        return _beyond_rounding(self._wanted(context) - context.robot.energy, context.robot.capacity)


class Refill(Order):
    """Fill a tank up, by default at the nearest supply for its emptiest one."""

    needs = ("tank", "supplies")
    is_work, activity = False, "refilling"
    supply: Site | None = None

    def check(self, robot: Robot) -> None:
        if not isinstance(self.supply, Supply | None):
            raise TypeError(f"refill() takes a supply, such as self.supplies[0], not {self.supply!r}")
        if not robot.tanks.keys() & ({self.supply.fills} if self.supply else robot._supplied):
            raise ValueError(f"{robot.name} has no tank that {self.supply.name if self.supply else 'a supply'} fills")

    def run(self, context: OrderContext) -> Steps:
        def rank(each: Supply) -> object:
            return robot.levels[each.fills] / robot.tanks[each.fills].capacity, _remoteness(each, context)

        robot = context.robot
        own = (each for each in context.scenario.world.supplies if each.fills in robot.tanks)
        supply = self.supply if isinstance(self.supply, Supply) else min(own, key=rank)  # type: ignore[arg-type]
        yield from despite_failures(lambda: self._refill_at(supply, context))
        context.release(supply.name)
        context.count(f"{supply.fills}.refills")
        context.log("refilled", supply.name)
        context.announce(Refilled(robot, supply))

    def _refill_at(self, supply: Supply, context: OrderContext) -> Steps:
        tank, full = supply.fills, context.robot.tanks[supply.fills].capacity
        yield from _dock(supply, "refilling", context)
        context.tools.fill(tank, supply.rate)
        try:
            yield from _fill(lambda: _beyond_rounding(full - context.robot.levels[tank], full), lambda: supply.rate)
        finally:
            context.tools.fill(tank, 0.0)


def _remoteness(station: Station, context: OrderContext) -> tuple[float, str]:
    """A straight line says nothing about another level, the wind, or the way round a keep-out zone or a row."""
    robot, world = context.robot, context.scenario.world
    by_time = world.levels or world.keep_outs or context.spec.flow or isinstance(station, Supply)
    return round(robot.estimate_trip(station).time if by_time else robot.distance_to(station), 6), station.name


def _dock(station: Station, event: str, context: OrderContext) -> Steps:
    context.tools.switch_all_off()
    yield from take_turn(context, station, None, may_stand_beside=False)
    context.announce(Arrival(context.robot, station.position, station))
    if context.spec.flies:
        context.land()
        yield from wait_for_height(context, 0.0, Drive((station.position,), None, station))
    context.log(event, station.name)


def _fill(lacking: Callable[[], float], gain: Callable[[], float]) -> Steps:
    while amount := lacking():
        yield Wait(max(amount / rate, _SHORTEST_WAIT) if (rate := gain()) > 0 else math.inf, is_estimate=True)
    yield SAME_INSTANT


def _beyond_rounding(amount: float, capacity: float) -> float:
    return amount if amount > 1e-9 * capacity else 0.0
