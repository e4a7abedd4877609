"""Carries an algorithm's own data through JSON: that of reports, timers and variables.

JSON stays as it is. Anything else becomes {"$type": ..., "value": ...}, since faults and goals look into it. The
process that owns an object adds an "id", and gets that very object back unless a fault has changed it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from teamsmith.algorithm import Charger, Point, Robot, Site, Supply


@dataclass(frozen=True, eq=False)
class Opaque:
    """Stands for an object that has stayed in the algorithm's process."""

    kind: str


class Values:
    def __init__(self, robots: Mapping[str, Robot], *, is_owner: bool = False) -> None:
        self._robots = robots
        self._is_owner = is_owner
        self._numbers: dict[int, int] = {}  # by Python's id
        self.strangers: list[str] = []  # the classes of objects that came from elsewhere, and have stayed there
        self._kept: list[Any] = []  # which also keeps those ids from being used again

    def encode(self, value: Any, within: tuple[int, ...] = ()) -> Any:
        if type(value) in (type(None), bool, int, str) or (type(value) is float and math.isfinite(value)):
            return value
        if type(value) in (np.float64, np.float32, np.int64, np.int32, np.bool_) and np.isfinite(value):
            return value.item()
        kind, content = ("object", type(value).__name__) if id(value) in within else self._content(value, within)
        if self._is_owner and id(value) not in self._numbers and kind not in ("number", "point", "robot"):
            self._numbers[id(value)] = len(self._kept)
            self._kept.append(value)
        if id(value) in self._numbers:
            return {"$type": kind, "value": content, "id": self._numbers[id(value)]}
        return content if kind in ("list", "record") else {"$type": kind, "value": content}

    def decode(self, sent: Any) -> Any:
        if isinstance(sent, list):
            return list(map(self.decode, sent))
        if not isinstance(sent, dict):
            return sent
        if "$type" not in sent:
            return {name: self.decode(each) for name, each in sent.items()}
        if self._is_owner and "id" in sent:
            return self._kept[sent["id"]]
        try:
            value = self._rebuilt(sent["$type"], sent["value"])
        except (KeyError, OverflowError, TypeError, ValueError):
            raise ValueError('"$type" is reserved in data, as in {"$type": "point", "value": [x, y]}') from None
        if isinstance(value, Opaque):
            self.strangers.append(value.kind)
        if "id" in sent:
            self._numbers[id(value)] = sent["id"]
            self._kept.append(value)
        return value

    def _content(self, value: Any, within: tuple[int, ...]) -> tuple[str, Any]:
        within = (*within, id(value))
        if isinstance(value, Point):
            return "point", [self.encode(each) for each in value]
        if isinstance(value, Robot):
            return "robot", value.name
        if type(value) in (Site, Charger, Supply):
            return type(value).__name__.lower(), value.model_dump(mode="json")
        if isinstance(value, float):
            return "number", repr(float(value))
        if type(value) in (list, tuple, set):
            return type(value).__name__, [self.encode(each, within) for each in value]
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.ndim:
            return "array", [self.encode(each, within) for each in value]
        if type(value) is not dict:
            return "object", value.kind if isinstance(value, Opaque) else type(value).__name__
        if all(type(name) is str and name != "$type" for name in value):
            return "record", {name: self.encode(each, within) for name, each in value.items()}
        return "dict", [[self.encode(part, within) for part in pair] for pair in value.items()]

    def _rebuilt(self, kind: str, content: Any) -> Any:
        if kind == "robot":
            return self._robots[content]
        builders: dict[str, Any] = {
            "point": lambda pair: Point(*(each + 0 for each in pair)),
            "site": Site.model_validate,
            "charger": Charger.model_validate,
            "supply": Supply.model_validate,
            "array": _array,
            "number": float,
            "object": Opaque,
            "record": dict,
            **{each.__name__: each for each in (list, tuple, set, dict)},
        }
        return builders[kind](self.decode(content))


def _array(items: Any) -> Any:
    """Of numbers only: NumPy would make every text as long as the longest."""
    if not all(isinstance(item, int | float) for item in np.array(items, object).flat):
        raise TypeError
    return np.array(items)
