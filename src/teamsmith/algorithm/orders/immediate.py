"""Orders that act at once, ahead of any that are queued."""

from typing import Any

from teamsmith.algorithm.arguments import as_amount, as_velocity
from teamsmith.algorithm.declared import Label, Payload, Unbounded, Velocity
from teamsmith.algorithm.events import Packet
from teamsmith.algorithm.orders.base import Controls, Order
from teamsmith.algorithm.payloads import plain_copy
from teamsmith.algorithm.robot import Robot
from teamsmith.model import limits


class SetVelocity(Order):
    """Forget all orders, and keep to this velocity."""

    needs = ("drive",)
    velocity: Velocity

    def __post_init__(self) -> None:
        self._settle(velocity=as_velocity(self.velocity))

    def apply_to(self, controls: Controls) -> None:
        if len(self.velocity) > 2:
            controls.hold_altitude(None)
        controls.keep_velocity(self.velocity)


class SetAltitude(Order):
    """Climb or sink to this height, while the other orders go on."""

    needs = ("flight",)
    altitude: Payload[float]

    def __post_init__(self) -> None:
        if (altitude := as_amount(self.altitude, "the altitude")) > limits.COORDINATE_METRES:
            raise ValueError(f"{altitude:g} m is not an altitude within {limits.COORDINATE_METRES:,.0f} m")
        self._settle(altitude=altitude)

    def check(self, robot: Robot) -> None:
        if not robot.top_climb:
            raise ValueError(f"{robot.name} cannot fly. Give its drive a climb in the model: climb 1 m/s")

    def apply_to(self, controls: Controls) -> None:
        controls.hold_altitude(self.altitude)


class Tell(Order):
    """Send a packet to the code on board."""

    needs = ("onboard code",)
    topic: Label
    data: Payload[Any] = None

    def __post_init__(self) -> None:
        self._settle(data=plain_copy(self.data))

    def apply_to(self, controls: Controls) -> None:
        controls.tell(Packet(None, self.topic, self.data))


class Stop(Order):
    """Halt, switch its tools off, and forget all orders."""

    def apply_to(self, controls: Controls) -> None:
        controls.hold_altitude(None)
        controls.clear()
        controls.switch_tools_off()


class AlertBelow(Order):
    """Ask for one `energy` event."""

    needs = ("battery",)
    is_sent = False
    energy: Unbounded

    def __post_init__(self) -> None:
        self._settle(energy=as_amount(self.energy, "the energy level"))

    def apply_to(self, controls: Controls) -> None:
        controls.alert_below(self.energy)
