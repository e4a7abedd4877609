"""What designs are judged by. A study stores this, so that it can be ranked without its model."""

from typing import Literal

from teamsmith.model.expressions import Expression
from teamsmith.model.frozen import Frozen

# Functions that turn a value per run into one value per design.
STATISTICS = ("mean_of_runs", "min_of_runs", "max_of_runs")
COST = "cost"  # every run of a model with prices measures it


class Metric(Frozen):
    """`declared` is false for a value that a requirement or objective reads directly, named by its text."""

    name: str
    unit: str
    expression: Expression
    declared: bool = True
    needs_run: bool = True


class Requirement(Frozen):
    name: str
    text: str
    expression: Expression  # reads only metrics, parameters and conditions
    unit: str  # of the margin
    needs_run: bool


class Objective(Frozen):
    name: str
    text: str
    sense: Literal["minimize", "maximize"]
    expression: Expression
    unit: str


class Criteria(Frozen):
    units: dict[str, str]  # of metrics, which runs store in these units, and of parameters and conditions
    written_units: dict[str, str] = {}  # noqa: RUF012 - of parameters and conditions that were not written in SI
    requirements: tuple[Requirement, ...] = ()
    objectives: tuple[Objective, ...] = ()

    @property
    def shown_units(self) -> dict[str, str]:
        return self.units | self.written_units

    @property
    def static_requirements(self) -> tuple[Requirement, ...]:
        """Those that need no run, and so rule designs out beforehand."""
        return tuple(each for each in self.requirements if not each.needs_run)
