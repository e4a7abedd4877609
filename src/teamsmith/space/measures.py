"""A design as numbers that a surrogate can learn from: how many of each thing, their totals, and parameters."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from teamsmith.model.design import Design, place_of
from teamsmith.model.mission import Mission
from teamsmith.model.resolve import Choices


class Measures:
    def __init__(self, mission: Mission) -> None:
        self._parameters = [each for each in mission.parameters if len(each.values) > 1]
        self._columns: dict[object, int] = {"all robots": 0}
        self._adds: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))  # by choice
        self._shares: set[tuple[int, int]] = set()  # a column, and that of the robots that it is shared among
        values = {each.name: each.default for each in (*mission.parameters, *mission.conditions)}
        defaults = Choices(Design(algorithm=None, selected=(), parameters={}), values)
        for element in (each for each in mission.elements if each.gate):
            adds, place = self._adds[element.gate], place_of(element.path)
            if element.is_choice:
                adds[self._column(place)] += 1
                if "[" in element.owner and mission.by_path[element.owner].is_choice:
                    self._shares.add((self._column(place), self._column(place_of(element.owner))))
                elif element.owner:
                    adds[self._column(f"any {element.name}")] += 1
            if element.kind == "robot":
                adds[self._column("all robots")] += 1
            for name, value in defaults.settle(element.properties | element.own_properties).items():
                if isinstance(value, float) and element.kind not in ("algorithm", "onboard"):
                    adds[column := self._column(f"total {name}")] += value
                    self._shares.add((column, 0))
        for each in self._parameters:
            for key in [(each.name,)] if isinstance(each.default, float) else [(each.name, v) for v in each.values]:
                self._column(key)
        self._share_order = sorted(self._shares)

    def of(self, design: Design) -> NDArray[np.float64]:
        row = [0.0] * len(self._columns)
        for path in (design.algorithm or "", *design.selected):
            for column, amount in self._adds[path].items():
                row[column] += amount
        for each in self._parameters:
            value = design.parameters[each.name]
            if isinstance(value, float):
                row[self._columns[each.name,]] = each.share_of(value)
            else:
                row[self._columns[each.name, value]] = 1.0
        return np.array(row + [row[part] / max(1.0, row[robot]) for part, robot in self._share_order])

    def _column(self, key: object) -> int:
        return self._columns.setdefault(key, len(self._columns))
