"""Orders that work with a tool."""

from collections.abc import Sequence
from itertools import groupby

from teamsmith.algorithm.arguments import as_speed
from teamsmith.algorithm.events import Arrival
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.context import Drive, OrderContext, Steps
from teamsmith.algorithm.robot import Robot
from teamsmith.model.geometry import Point
from teamsmith.support.errors import suggest


class Switch(Order):
    """Switch a tool on or off, once the earlier orders are done."""

    needs = ("tool",)
    takes_over = False
    tool: str
    on: bool = True

    def check(self, robot: Robot) -> None:
        _check_tool(robot, self.tool)

    def run(self, context: OrderContext) -> None:
        context.tools.switch(self.tool, self.on)


class Work(Order):
    """Drive through these places with a tool on, but not on the way to the first and to those in `transit`."""

    needs = ("tool", "drive")
    tool: str
    route: Sequence[Point]
    transit: Sequence[int] = ()
    speed: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.route:
            raise ValueError("a route needs at least one place")
        if not all(0 <= number < len(self.route) for number in self.transit):
            raise ValueError(f"transit has the numbers of the route's places, from 0 to {len(self.route) - 1}")
        self._settle(speed=as_speed(self.speed))

    def check(self, robot: Robot) -> None:
        _check_tool(robot, self.tool)

    def run(self, context: OrderContext) -> Steps:
        """A place that it cannot reach ends it, as any way round would be worked too."""
        transit, drive = {0, *self.transit}, context.spec.drive
        rolls_on = bool(drive and drive.turn_speed)
        try:
            for is_work, group in groupby(range(len(self.route)), lambda number: number not in transit):
                numbers = list(group)
                context.tools.switch(self.tool, is_work)
                brakes = not rolls_on or numbers[-1] == len(self.route) - 1
                yield Drive([self.route[each] for each in numbers], self.speed, None, brakes, keeps_to_path=is_work)
        finally:
            context.tools.switch(self.tool, False)
        context.announce(Arrival(context.robot, self.route[-1], None))


def _check_tool(robot: Robot, name: str) -> None:
    if name not in (tools := [each.name for each in robot.actuators if each.is_tool]):
        hint = suggest(name, tools) or "A tool is an actuator that has a width or uses something."
        raise ValueError(f"{robot.name} has no tool '{name[:100]}'. {hint}")
