"""Orders to wander in a region without end."""

import math
from contextlib import suppress
from typing import ClassVar

from teamsmith.algorithm.arguments import as_amount, as_speed
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.context import BlockedError, Drive, OrderContext, Steps, Wait, despite_failures
from teamsmith.algorithm.robot import Robot
from teamsmith.model.geometry import Point, Shape, cover_test
from teamsmith.model.plots import random_spot

_HALVINGS = 24
_REST_SECONDS = 1.0


class Roam(Order):
    """Drive to one random point of a polygon after another."""

    needs = ("drive",)
    end_to_end: ClassVar[bool] = False
    region: Shape
    speed: float | None = None
    slowest: float | None = None
    pause: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.region, Shape) or not self.region.area > 0:
            raise TypeError(f"this takes a region's shape, such as self.regions['yard'], not {self.region!r}")
        self._settle(
            speed=as_speed(self.speed), slowest=as_speed(self.slowest), pause=as_amount(self.pause, "the pause")
        )

    def check(self, robot: Robot) -> None:
        if not robot.top_speed:
            raise ValueError(f"{robot.name} cannot move: it has no drive, or its top speed is 0")

    def run(self, context: OrderContext) -> Steps:
        """From inside the region, each leg stays inside."""
        robot, region, luck = context.robot, self.region, context.random("roaming")
        fastest = min(self.speed or math.inf, robot.top_speed)
        slowest = min(self.slowest or math.inf, fastest)
        west, south, east, north = region.bounds
        size = min(2 * robot.radius, (east - west) / 2, (north - south) / 2)
        start, end = max(region.edges(), key=lambda edge: edge[0].distance_to(edge[1]))
        reach = luck.choice((-1, 1)) * (east - west + north - south) / start.distance_to(end)
        way = Point((end.x - start.x) * reach, (end.y - start.y) * reach)
        covers = cover_test(region.corners)
        while True:
            sight = (here,) if covers((here := robot.position,)) else ()
            target = random_spot(region, size, size, luck, lambda spot, sight=sight: covers((spot, *sight)), covers)  # type: ignore[misc]
            if target and self.end_to_end:
                target, way = _furthest(region, sight, target, way, size / 2), Point(-way.x, -way.y)
            if target:
                with suppress(BlockedError):
                    yield Drive((target,), luck.uniform(slowest, fastest))
            if self.pause or not target:
                yield from _rest(self.pause or _REST_SECONDS)


class Patrol(Roam):
    """Drive from end to end of a polygon, along its longest side."""

    end_to_end = True


def _rest(seconds: float) -> Steps:
    return despite_failures(lambda: [Wait(seconds)])


def _furthest(region: Shape, sight: tuple[Point, ...], start: Point, way: Point, margin: float) -> Point:
    def moved(share: float) -> Point:
        return Point(start.x + share * way.x, start.y + share * way.y)

    inside, outside = 0.0, 1.0
    for _ in range(_HALVINGS):
        share = (inside + outside) / 2
        inside, outside = (share, outside) if region.covers(moved(share), *sight) else (inside, share)
    return moved(max(0.0, inside - margin / way.distance_to((0, 0))))
