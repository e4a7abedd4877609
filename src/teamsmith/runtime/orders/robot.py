"""A robot as the algorithm holds it: it sends its orders down the link."""

from teamsmith.algorithm.orders import CheckedRobot, Command, Trip
from teamsmith.model import hardware
from teamsmith.model.geometry import Point
from teamsmith.model.world import Site
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.core.state import Stage
from teamsmith.runtime.orders.executor import Body
from teamsmith.runtime.resources import Stations


class CommandedRobot(CheckedRobot):
    def __init__(self, spec: hardware.Robot, stage: Stage, link: Link, stations: Stations) -> None:
        super().__init__(spec)
        self._stage = stage
        self._link = link
        self._has_chargers = bool(stage.scenario.world.chargers)
        self._number = stage.number_of[spec.name]
        self._body = Body(spec, self, stage, link, stations)

    @property
    def position(self) -> Point:
        return Point(*self._stage.physics.state(self._number)[:2])

    @property
    def altitude(self) -> float:
        return self._stage.physics.state(self._number).z

    @property
    def heading(self) -> float:
        return self._stage.physics.state(self._number).heading

    @property
    def energy(self) -> float:
        return self._stage.physics.state(self._number).energy

    @property
    def working(self) -> bool:
        return self._body.working

    @property
    def busy(self) -> bool:
        return self.working and bool(self._body.orders)

    @property
    def assigned(self) -> list[Site]:
        return [order.site for order in self._body.orders if isinstance(order, Trip) and order.has_task and order.site]

    def _send(self, order: Command) -> None:
        self._link.carry(self.name, "orders", order, self._body.receive)

    def _add_alert(self, energy: float) -> None:
        self._body.add_alert(energy)
