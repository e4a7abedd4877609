"""A robot as the algorithm holds it: it sends its orders down the link."""

from collections.abc import Callable

from teamsmith.algorithm import Job, Point, Robot, Site, TripEstimate
from teamsmith.algorithm.orders.base import Order
from teamsmith.goals.ledger import Ledger
from teamsmith.model import hardware
from teamsmith.navigation.itineraries import Itineraries
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.core.state import State
from teamsmith.runtime.orders.executor import OrderExecutor


class CommandedRobot(Robot):
    _executor: OrderExecutor
    _overhear: Callable[["CommandedRobot", Order], None] | None = None  # for a recording

    def __init__(
        self, spec: hardware.Robot, state: State, link: Link, ledger: Ledger, itineraries: Itineraries
    ) -> None:
        super().__init__(spec)
        self._ledger, self._itineraries = ledger, itineraries
        self._physics, self._working, self._link = state.physics, state.working, link
        self._tanks, self._supplied = state.tanks.get(spec.name), {each.fills for each in state.scenario.world.supplies}
        self._number, self._has_chargers = state.number_of[spec.name], bool(state.scenario.world.chargers)

    @property
    def position(self) -> Point:
        return self._physics.position(self._number)

    @property
    def altitude(self) -> float:
        return self._physics.state(self._number).z

    @property
    def heading(self) -> float:
        return self._physics.state(self._number).heading

    @property
    def energy(self) -> float:
        return self._physics.state(self._number).energy

    @property
    def levels(self) -> dict[str, float]:
        return self._tanks.levels() if self._tanks else {}

    @property
    def working(self) -> bool:
        return self._working[self._number]

    @property
    def busy(self) -> bool:
        return self._working[self._number] if self._executor.orders else False

    @property
    def assigned(self) -> list[Site]:
        return [site for order in self._executor.orders for site in order.assigned_sites()]

    @property
    def carried(self) -> list[Job]:
        return self._ledger.carried_by(self.name)

    def _send(self, order: Order) -> None:
        if self._overhear:
            self._overhear(self, order)
        self._transmit(order)

    def _transmit(self, order: Order) -> None:
        self._link.carry(self.name, "orders" if order.is_sent else None, order, self._executor.receive)

    def _estimate(self, goal: Point, start: Point | None, speed: float) -> TripEstimate:
        return self._itineraries.estimate(start or self.position, goal, speed, None if start else self.heading)
