"""The legs of a robot that roams or patrols a region."""

import random
from collections.abc import Callable, Iterator

from teamsmith.algorithm.orders import Order, Pause, Roam, Trip
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.plots import random_spot

_HALVINGS = 24
_REST_SECONDS = 1.0


def legs(order: Roam, radius: float, position: Callable[[], Point], luck: random.Random) -> Iterator[Order]:
    """Without end. From inside the region, each leg stays inside."""
    region = order.region
    west, south, east, north = region.bounds
    size = min(2 * radius, (east - west) / 2, (north - south) / 2)
    start, end = max(region.edges(), key=lambda edge: edge[0].distance_to(edge[1]))
    reach = luck.choice((-1, 1)) * (east - west + north - south) / start.distance_to(end)
    way = Point((end.x - start.x) * reach, (end.y - start.y) * reach)
    while True:
        here = position()
        sight = (here,) if region.covers(here) else ()
        target = random_spot(region, size, size, luck, lambda spot, sight=sight: region.covers(spot, *sight))  # type: ignore[misc]
        if target and order.end_to_end:
            target, way = _furthest(region, sight, target, way, size / 2), Point(-way.x, -way.y)
        if target:
            yield Trip((target,), luck.uniform(order.slowest, order.speed), None, quiet=True)
        if order.pause or not target:
            yield Pause(order.pause or _REST_SECONDS)


def _furthest(region: Shape, sight: tuple[Point, ...], start: Point, way: Point, margin: float) -> Point:
    def moved(share: float) -> Point:
        return Point(start.x + share * way.x, start.y + share * way.y)

    inside, outside = 0.0, 1.0
    for _ in range(_HALVINGS):
        share = (inside + outside) / 2
        inside, outside = (share, outside) if region.covers(moved(share), *sight) else (inside, share)
    return moved(max(0.0, inside - margin / way.distance_to((0, 0))))
