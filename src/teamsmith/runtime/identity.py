"""Hashes of what the user wrote. Studies store them, so they must outlive changes to teamsmith's own types.

They leave out spacing, passwords, and whatever has its default. A new field with a default so changes none of them.
Any other change to a type's fields must keep the hashes that a test pins, or else raise `FORM` and keep the old form.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

from teamsmith.goals.actions import ACTIONS
from teamsmith.model.criteria import Metric
from teamsmith.model.expressions import Constant, Expression
from teamsmith.model.frozen import digest
from teamsmith.model.mission import SETTLED_TYPES, Element, GoalPlan, Mission
from teamsmith.model.properties import slots
from teamsmith.model.scenario import Clock
from teamsmith.model.secrets import masked

FORM = 2
Holder = TypeVar("Holder", Element, GoalPlan, Mission)

_NO_PART_OF_A_RUN = {"name", "folder", "data", "criteria", "passwords"}
_SPACE = {"groups", "fleets", "parameters", "conditions", "constraints"}  # a design and its case say the rest


class MissionHashes:
    def __init__(self, mission: Mission) -> None:
        goals = (_bare(g, "options", ACTIONS[g.action].Options if g.action in ACTIONS else None) for g in mission.goals)
        plain = _bare(mission, "clock", Clock).model_copy(update={"goals": tuple(goals)})
        self._shared = _hash(_form(plain, exclude={*_NO_PART_OF_A_RUN, *_SPACE, "elements", "metrics"}))
        self._space = _hash(_form(plain, include=_SPACE))
        by_gate: dict[str, list[Any]] = defaultdict(list)
        last_fixed = ""
        for element in mission.elements:  # the order of writing is the order that algorithms see
            by_gate[element.gate] += [last_fixed, _form(_bare(element, "properties", SETTLED_TYPES.get(element.kind)))]
            last_fixed = last_fixed if element.gate else element.path
        self._places = {gate: place for place, gate in enumerate(by_gate)}
        self._by_gate = {gate: _hash(elements) for gate, elements in by_gate.items()}

    def whole(self) -> str:
        """Of all but the metrics and criteria."""
        return digest(self._shared, self._space, list(self._by_gate.values()))

    def of_choices(self, gates: Collection[str]) -> str:
        """Likewise, of what a design with these choices has."""
        own = sorted(self._places.keys() & gates, key=self._places.__getitem__)
        return self._shared + "".join(map(self._by_gate.__getitem__, own))


def metric_hash(metric: Metric) -> str:
    return _hash(_form(metric))


def _form(model: BaseModel, **selection: Any) -> dict[str, Any]:
    return model.model_dump(exclude_defaults=True, by_alias=True, **selection)


def _hash(form: Any) -> str:
    return digest(masked(json.dumps(form, sort_keys=True)))


def _bare(holder: Holder, field: str, settled: type[BaseModel] | None) -> Holder:
    """Without the properties that were written with the value that they would have anyway."""
    written: Mapping[str, Expression] = getattr(holder, field)
    known = slots(settled) if settled else {}
    kept = {
        name: value
        for name, value in written.items()
        if not (name in known and isinstance(value, Constant) and value.value == known[name].default)
    }
    return holder if len(kept) == len(written) else holder.model_copy(update={field: kept})
