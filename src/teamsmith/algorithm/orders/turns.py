"""Taking turns at a site or a charger, since work is done on the spot."""

import math
from functools import partial
from itertools import count

from teamsmith.algorithm.orders.context import CROWDED, Acquire, BlockedError, Drive, OrderContext, Steps, Wait
from teamsmith.model.world import Site, Station

_RETRY_SECONDS, _TRIES_PER_RING, _MOST_RINGS = 1.0, 4, 3


def resource_of(site: Site) -> tuple[str, int]:
    """Its name and capacity."""
    return (site.name, site.slots) if isinstance(site, Station) else (f"site {site.name}", site.capacity)


def take_turn(context: OrderContext, site: Site, speed: float | None, *, may_stand_beside: bool) -> Steps:
    """Drives there, queues where it is in no way, and gets onto the place or into one of its bays.

    If it `may_stand_beside`, it is content to be next to a robot that will not leave the place.
    """
    place, drive, (resource, capacity) = site.position, context.spec.drive, resource_of(site)
    way = partial(Drive, (place,), speed, site)
    bays, reach = context.bays(place, capacity)
    excess, is_there = context.expect(resource, capacity) - bays, False
    if context.is_managed and bays == 1:  # the traffic manager sees whether it has to queue
        yield way(early=reach, insists=True)
        is_there = not context.is_kept_off[0]
    elif drive and (excess > 0 or bays > 1):
        braking = context.spec.top_ground_speed**2 / (2 * (drive.deceleration or drive.acceleration or math.inf))
        yield way(early=reach * math.sqrt(max(1, excess)) + braking)
    else:
        yield way()
        is_there = not context.is_kept_off[0]
    asked_at = context.time
    yield Acquire(resource, capacity, place, reach)
    if bays < capacity:
        yield Acquire(f"room at {resource}", bays, place, reach)
    if not is_there or context.time > asked_at:
        onto = Drive((context.take_bay(place, capacity),), speed, site, insists=True)
        yield from get_onto(context, onto, drive.patience if drive else 0.0, may_stand_beside)


def get_onto(context: OrderContext, way: Drive, patience: float, may_stand_beside: bool) -> Steps:
    """Idle robots move off it, and then also those that hem these in."""
    began = context.time
    context.make_way(way.route[-1], 1)
    for tries in count(1):
        yield way
        is_kept_off, is_beside = context.is_kept_off
        if not is_kept_off:
            return
        any_moves = context.make_way(way.route[-1], min(1 + tries // _TRIES_PER_RING, _MOST_RINGS))
        if is_beside and may_stand_beside and not any_moves:
            return
        if context.time >= began + patience:
            raise BlockedError(CROWDED, way)
        yield Wait(_RETRY_SECONDS, is_queueing=True)
