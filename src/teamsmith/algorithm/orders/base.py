"""The class that orders extend."""

import math
import sys
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Protocol

from teamsmith.algorithm.arguments import as_place, as_point
from teamsmith.algorithm.declared import Field
from teamsmith.algorithm.events import Packet
from teamsmith.algorithm.orders.context import OrderContext, Steps
from teamsmith.algorithm.robot import ORDERS, Robot, Sendable
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.world import Charger, Site

_CHECKED = {bool, int, float, str, "place", Point, Site, Charger, Shape, Robot}
_RESERVED = ("robot", "type")  # the protocol's own fields
# The protocol's other commands, and the lines by which a recording is read.
_OTHER_KINDS = "set_timer cancel_timer set_variable set_behaviour ask ready subscribe done fail recording start results"


class Controls(Protocol):
    """What an order can do to a robot at the moment at which it arrives."""

    def enqueue(self, order: "Order") -> None: ...
    def clear(self) -> None: ...
    def keep_velocity(self, velocity: Sequence[float]) -> None: ...
    def switch_tools_off(self) -> None: ...
    def hold_altitude(self, altitude: float | None) -> None: ...
    def tell(self, packet: Packet) -> None: ...
    def alert_below(self, energy: float) -> None: ...


class Order(Sendable):
    """Declare its fields as in a dataclass, and write `run`."""

    needs: ClassVar[tuple[str, ...]] = ()  # what a design must have for a generated interface to offer it
    takes_over: ClassVar[bool] = True  # from a velocity command
    is_work: ClassVar[bool] = True  # while it stands, for a time between failures `of work`
    activity: ClassVar[str] = ""  # what standing counts as in a report, if it is neither work nor idling
    is_sent: ClassVar[bool] = True  # as a message, which faults can touch

    def __init_subclass__(cls, kind: str = "") -> None:
        super().__init_subclass__(kind)
        if (taken := ORDERS.get(cls.kind)) and _is_built_in(taken):
            raise TypeError(f"there is already an order '{cls.kind}', so {cls.__name__} needs another name")
        if cls.kind in _OTHER_KINDS.split():
            raise TypeError(f"the protocol already has a message '{cls.kind}', so {cls.__name__} needs another name")
        for name in (field.name for field in cls.fields if field.name in _RESERVED or hasattr(Order, field.name)):
            raise TypeError(f"the field '{name}' of {cls.__name__} needs another name, as every order has that one")
        ORDERS[cls.kind] = cls

    def __post_init__(self) -> None:
        """Each field gets the form that it would have after the protocol, so that a run is the same anywhere."""
        for field in self.fields:
            if field.holds in _CHECKED:
                vars(self)[field.name] = field.each(partial(_as_declared, field), getattr(self, field.name))

    def run(self, context: OrderContext) -> Steps | None:
        """A generator of steps. It begins once the orders before it are done."""
        raise NotImplementedError(f"the order {type(self).__name__} needs the method `def run(self, context)`")

    def apply_to(self, controls: Controls) -> None:
        """It has reached the robot."""
        controls.enqueue(self)

    def assigned_sites(self) -> Sequence[Site]:
        """What it adds to the robot's `assigned`."""
        return ()

    def _settle(self, **values: Any) -> None:
        """For `__post_init__`, as the fields are frozen."""
        vars(self).update(values)


def _as_declared(field: Field, value: Any) -> Any:
    holds = field.holds
    if holds in ("place", Point):
        return as_point(value) if holds is Point else as_place(value)
    if holds in (int, float) and isinstance(value, Real) and math.isfinite(value) and holds(value) == value:
        return holds(value)
    if holds is bool:
        return bool(value)
    if holds in (int, float) or not isinstance(value, holds):
        wanted = {int: "a whole number", float: "a finite number", str: "text"}.get(holds, f"a {holds.__name__}")
        raise TypeError(f"the field '{field.name}' must hold {wanted}, not {value!r}")
    return value


def forget_unloaded_orders() -> None:
    """Users' modules last for one run, and so do their orders."""
    for kind in [kind for kind, order in ORDERS.items() if order.__module__ not in sys.modules]:
        del ORDERS[kind]


def built_in_orders() -> tuple[type[Order], ...]:
    return tuple(filter(_is_built_in, ORDERS.values()))


def _is_built_in(order: type[Order]) -> bool:
    return order.__module__.startswith(f"{__package__}.")
