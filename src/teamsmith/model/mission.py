"""A checked mission with all of its choices still open."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import filterfalse, product
from pathlib import Path

from pydantic import BaseModel

from teamsmith.model import hardware, world
from teamsmith.model.criteria import Criteria, Metric
from teamsmith.model.expressions import Constant, Expression, references
from teamsmith.model.faults import FaultPlan
from teamsmith.model.frozen import Frozen
from teamsmith.model.geography import LatLon
from teamsmith.model.jobs import JobList
from teamsmith.model.scenario import LOCAL, MANAGED, Behaviour, Casting, SimulatorVariable
from teamsmith.model.values import Scalar

# The type that holds the settled properties of each kind of element.
SETTLED_TYPES: dict[str, type[BaseModel]] = {
    "robot": hardware.Robot,
    "computer": hardware.Computer,
    "option": hardware.Component,
    "sensor": hardware.Sensor,
    "actuator": hardware.Actuator,
    "tank": hardware.Tank,
    "reliability": hardware.Reliability,
    "drive": hardware.Drive,
    "battery": hardware.Battery,
    "radio": hardware.Radio,
    "power": hardware.Power,
    "wall": world.Wall,
    "obstacle": world.Obstacle,
    "region": world.Area,
    "lane": world.Lane,
    "zone": world.Zone,
    "level": world.Level,
    "door": world.Door,
    "lift": world.Lift,
    "keep_out": world.KeepOut,
    "wind": world.Flow,
    "current": world.Flow,
    "site": world.Site,
    "object": world.HiddenObject,
    "charger": world.Charger,
    "supply": world.Supply,
    "variable": SimulatorVariable,
    "behaviour": Behaviour,
}


class Element(Frozen):
    """A robot, part, place, algorithm or anything else that a design has or lacks."""

    kind: str
    name: str
    path: str  # the name, after its owner's if it is a part
    parent: str  # the path of the element that it is written in
    owner: str  # the robot, computer or group of places that it belongs to
    gate: str  # the choice that decides whether it is there: its own path, an ancestor's, or none
    properties: dict[str, Expression]
    own_properties: dict[str, Expression]  # the user's own, or an algorithm's settings

    @property
    def is_choice(self) -> bool:
        return self.gate == self.path


class Group(Frozen):
    """Between `minimum` and `maximum` members are chosen where `gate` is, and none elsewhere."""

    name: str
    gate: str
    minimum: int
    maximum: int
    members: tuple[str, ...]
    defaults: tuple[str, ...]


class Fleet(Frozen):
    """Copies of one robot. Designs that differ only in the order of the copies are the same design."""

    name: str
    copies: tuple[str, ...]


class Range(Frozen):
    """The values of a parameter or condition."""

    name: str
    unit: str
    values: tuple[Scalar, ...]  # only the two ends, if it is continuous
    default: Scalar
    continuous: bool = False

    def allows(self, value: Scalar | None) -> bool:
        if self.continuous and isinstance(value, float):
            return float(self.values[0]) <= value <= float(self.values[1])
        return value in self.values

    def share_of(self, value: Scalar) -> float:
        """Where the value lies, from 0 for the first to 1 for the last."""
        if self.continuous:
            low, high = map(float, self.values)
            return (float(value) - low) / (high - low)
        return self.values.index(value) / max(1, len(self.values) - 1)

    def value_at(self, share: float) -> Scalar:
        """A continuous value has a few digits only, so that people can read and type it."""
        if not self.continuous:
            return self.values[round(share * (len(self.values) - 1))]
        low, high = map(float, self.values)
        return min(high, max(low, round(low + share * (high - low), 5 - math.floor(math.log10(high - low))))) + 0.0


class GoalPlan(Frozen):
    name: str
    action: str
    robots: tuple[str, ...]
    targets: tuple[str, ...]
    options: dict[str, Expression]
    casting: Casting
    regions: tuple[str, ...]
    around: dict[str, Expression]
    results: dict[str, Expression]
    after: tuple[str, ...]
    window: tuple[Expression, Expression] | None
    period: Expression | None = None  # of the window
    destinations: tuple[str, ...] = ()
    job_lists: dict[str, JobList] = {}  # noqa: RUF012 - by each file name that its `jobs` can be


class Mission(Frozen):
    name: str
    folder: Path
    data: tuple[str, ...]  # files that its Python reads
    clock: dict[str, Expression]
    traffic: Expression = Constant(value=MANAGED)
    repair_crew: Expression | None = None
    origin: LatLon | None = None  # where (0, 0) m is, if the mission lies anywhere on Earth
    elements: tuple[Element, ...]  # in the order written, each after its parent
    groups: tuple[Group, ...]
    fleets: tuple[Fleet, ...]
    parameters: tuple[Range, ...]
    conditions: tuple[Range, ...]
    constraints: tuple[Expression, ...]
    goals: tuple[GoalPlan, ...]  # each after those that it waits for
    faults: tuple[FaultPlan, ...]
    metrics: tuple[Metric, ...]  # each after those that it reads
    criteria: Criteria
    # Values of parameters and conditions are stored and shown, so they have masked passwords. These are the real ones.
    passwords: dict[str, str] = {}  # noqa: RUF012

    @cached_property
    def by_path(self) -> Mapping[str, Element]:
        return {element.path: element for element in self.elements}

    @cached_property
    def range_units(self) -> dict[str, str]:
        return {each.name: each.unit for each in (*self.parameters, *self.conditions) if each.unit}

    @cached_property
    def may_manage_traffic(self) -> bool:
        def never_turns_on_the_spot(drive: Element) -> bool:
            values = map(drive.properties.get, ("climb", "turn_speed", "steering_lag"))
            return any(isinstance(value, Constant) and value.value for value in values)

        drives = filterfalse(never_turns_on_the_spot, self.of_kind("drive"))
        least = 1 if any(map(self.of_kind, world.TRAFFIC_RULES)) else 2
        return self.traffic != Constant(value=LOCAL) and len({each.owner for each in drives}) >= least

    @property
    def seeks_the_cheapest(self) -> bool:
        """Whether runs are needed only to tell which designs pass."""
        objectives, unknown = self.criteria.objectives, {metric.name for metric in self.metrics if metric.needs_run}
        is_known = len(objectives) == 1 and all(e.name not in unknown for e in references(objectives[0].expression))
        return is_known and any(each.needs_run for each in self.criteria.requirements)

    def of_kind(self, kind: str) -> list[Element]:
        return [element for element in self.elements if element.kind == kind]

    def condition_values(self) -> Iterator[dict[str, Scalar]]:
        """Every combination of conditions."""
        names = [condition.name for condition in self.conditions]
        for values in product(*(condition.values for condition in self.conditions)):
            yield dict(zip(names, values, strict=True))
