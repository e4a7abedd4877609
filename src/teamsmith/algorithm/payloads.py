"""Copies and sizes what packets carry."""

from operator import is_
from typing import Any

from teamsmith.algorithm.items import Store
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.world import Site

SCALARS = frozenset((type(None), bool, int, float, str))
_UNCHANGING = (float, int, str, bytes, Point, Site, Shape)
_COLLECTIONS, _CHANGING_COLLECTIONS = (tuple, frozenset, list, set), (list, set)


def plain_copy(data: Any) -> Any:
    """A packet shares nothing with its sender, or a receiver could see what happens after it was sent.

    What cannot change is its own copy.
    """
    if data.__class__ in SCALARS or data.__class__ is Point:
        return data
    if data.__class__ is Store:
        return data.newest()
    if isinstance(data, dict):
        return {plain_copy(key): plain_copy(value) for key, value in data.items()}
    if isinstance(data, _COLLECTIONS):
        parts = [part if part.__class__ in SCALARS else plain_copy(part) for part in data]
        if not isinstance(data, _CHANGING_COLLECTIONS) and all(map(is_, parts, data)):
            return data
        return getattr(data, "_make", type(data))(parts)
    if isinstance(data, _UNCHANGING):
        return data
    if getattr(getattr(data, "dtype", None), "kind", "O") in "biufc":
        return data.copy()
    raise TypeError(f"a packet holds numbers, text, points, sites, arrays and containers of these, not {data!r}")


def size_of(data: Any) -> float:
    """The bytes that a packet's data would take: 8 for a number, and 4 for each item that a store lists."""
    if data is None or isinstance(data, int | float):
        return 0 if data is None else 1 if isinstance(data, bool) else 8
    if isinstance(data, str | bytes):
        return len(data.encode(errors="replace") if isinstance(data, str) else data)
    if isinstance(data, Store):
        return 4 * len(data)
    if isinstance(data, Site | Shape):
        return size_of(data.name if isinstance(data, Site) else data.corners)
    parts = data.items() if isinstance(data, dict) else data
    return data.nbytes if hasattr(data, "nbytes") else sum(map(size_of, parts))
