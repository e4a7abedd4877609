"""The class for code that runs on each robot, and knows only what that robot can."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol, TypeAlias

from teamsmith.algorithm import events
from teamsmith.algorithm.hosted import Hooked, TimerContext
from teamsmith.algorithm.items import Copy, Item, Store
from teamsmith.algorithm.robot import Robot
from teamsmith.model.geometry import Shape
from teamsmith.model.world import Site

Transmit: TypeAlias = Callable[[str, Any, str | None, float | None, Item | None], None]  # topic, data, receiver, size


@dataclass(frozen=True, kw_only=True)
class Brief:
    """What a robot is told of a goal before it sets out. It does not learn how the goal is going."""

    name: str
    options: Mapping[str, Any]
    participants: tuple[str, ...]
    sites: tuple[Site, ...]
    regions: tuple[Shape, ...]


class OnboardContext(TimerContext, Protocol):
    def set_variable(self, name: str, value: Any) -> None: ...
    @property
    def transmit(self) -> Transmit: ...
    def after(self, delay: float, action: Callable[[], None]) -> None: ...
    def listen(self, topic: str, hear: Callable[[events.Packet], None]) -> None: ...
    def keep(self, table: str, entries: Mapping[Any, tuple[int, str, Any]]) -> None:
        """So that goals can tell how far a shared table has spread. Each entry starts with its version and writer."""


class Onboard(Hooked):
    """The class that onboard code extends. Each robot gets an instance, and none runs while it is out of action."""

    rate: Annotated[float, "Hz"] | None = None
    """How often `on_tick` is called, which the model may set. By default that is at every time step."""

    robot: Robot
    store: Store
    """The data items that it holds."""
    team: Sequence[str]
    """The names of all robots in the design."""
    goals: Mapping[str, Brief]
    _teamsmith_context: OnboardContext
    _teamsmith_settings = ("rate",)

    def broadcast(self, topic: str, data: Any = None, *, size: float | None = None) -> None:
        """Send a packet to every robot that the radio reaches. Its size in bytes is by default that of the data."""
        self._teamsmith_context.transmit(topic, data, None, size, None)

    def send(self, to: str, topic: str, data: Any = None, *, size: float | None = None) -> None:
        """Send a packet to the robot of that name. It is lost, without a word, if the radio does not reach it."""
        self._teamsmith_context.transmit(topic, data, to, size, None)

    def replicate(self, item: Item, data: Any = None, *, to: str | None = None) -> None:
        """Send a copy of an item, in a packet of the item's size. Each robot that it reaches stores it."""
        if item.__class__ is not Item:
            raise TypeError(f"replicate() takes one item from self.store, not {item!r}")
        self._teamsmith_context.transmit("", data, to, item.size, item)

    def set_variable(self, name: str, value: Any) -> None:
        """This robot's value of a `per_robot` variable, for goals and the central algorithm to see."""
        self._teamsmith_context.set_variable(name, value)

    def on_tick(self) -> None:
        """It is time for the next control step."""

    def on_packet(self, event: events.Packet) -> None:
        """A packet has reached this robot."""

    def on_item(self, item: Item) -> None:
        """It has made a data item, and stored it."""

    def on_copy(self, event: Copy) -> None:
        """A copy of an item has reached it, and is stored."""
