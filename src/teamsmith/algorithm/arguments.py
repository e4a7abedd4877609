"""Checks what algorithms pass to commands, so that a mistake is reported where it is made."""

import math
from typing import Any

from teamsmith.model import limits
from teamsmith.model.geometry import Point
from teamsmith.model.world import Site


def site_at(place: Any) -> Site | None:
    return place if not isinstance(place, tuple) and isinstance(place, Site) else None  # the first test is much quicker


def as_point(place: Any) -> Point:
    if site := site_at(place):
        return site.position
    try:
        x, y = place
        x, y = float(x + 0.0), float(y + 0.0)
    except (TypeError, ValueError):
        raise TypeError(f"a place is a site or an (x, y) pair, not {place!r}") from None
    if not (abs(x) <= limits.COORDINATE_METRES and abs(y) <= limits.COORDINATE_METRES):
        raise ValueError(f"({x}, {y}) is not a place within {limits.COORDINATE_METRES:,.0f} m of the origin")
    return Point(x, y)


def as_place(place: Any) -> Site | Point:
    return site_at(place) or as_point(place)


def as_speed(speed: Any) -> float | None:
    return None if speed is None else as_amount(speed, "the speed", positive=True)


def as_amount(value: Any, what: str, positive: bool = False) -> float:
    if isinstance(value, str) or not hasattr(value, "__float__"):
        raise TypeError(f"{what} must be a number, not {value!r}")
    if math.isnan(value) or value < 0 or (positive and value == 0):
        raise ValueError(f"{what} must be {'above' if positive else 'at least'} 0, not {value!r}")
    return float(value)


def as_velocity(velocity: Any) -> tuple[float, ...]:
    try:
        east, north, *up = velocity
        return (*as_point((east, north)), as_point((*up, 0)).x) if up else as_point((east, north))
    except (TypeError, ValueError):
        wanted = "a pair of finite numbers, (east, north), or a flyer's (east, north, up)"
        raise ValueError(f"a velocity is {wanted}, not {velocity!r}") from None
