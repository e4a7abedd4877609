"""What designs are judged by. A study stores this, so that it can be ranked without its model."""

from typing import Annotated, Literal

from teamsmith.model.expressions import Expression, references
from teamsmith.model.frozen import Frozen
from teamsmith.model.properties import Property

# Functions that turn a value per run into one value per design.
STATISTICS = ("mean_of_runs", "overall_of_runs", "min_of_runs", "max_of_runs", "percentile_of_runs")
COST = "cost"  # every run of a model with prices measures it
TOTAL_COST = "total_cost"  # and every run of a model with an ownership this


class Ownership(Frozen):
    ownership: Annotated[float | None, Property("Time that `total_cost` covers", "s", positive=True)] = None
    discount: Annotated[float, Property("Yearly rate by which later costs count less", most=1)] = 0.0


class Metric(Frozen):
    """`declared` is false for a value that a requirement or objective reads directly, named by its text."""

    name: str
    unit: str
    expression: Expression
    declared: bool = True
    needs_run: bool = True


class Threshold(Frozen):
    """A comparison of a figure with a constant, within a requirement."""

    path: tuple[int, ...]  # of arguments, from the requirement's expression
    written: str
    figure: str
    unit: str


class Requirement(Frozen):
    name: str
    text: str
    expression: Expression  # reads only metrics, parameters and conditions
    unit: str  # of the margin
    needs_run: bool
    thresholds: tuple[Threshold, ...] = ()

    @property
    def shown_unit(self) -> str:
        """Of the margin, for people: a share that is compared with a percentage is one too."""
        return next((each.unit for each in self.thresholds if not each.path), self.unit)


class Objective(Frozen):
    name: str
    text: str
    sense: Literal["minimize", "maximize"]
    expression: Expression
    unit: str


class Criteria(Frozen):
    confidence: Annotated[float, Property("How sure the verdicts must be", least=0.5, most=0.999999)] = 0.95
    units: dict[str, str]  # of metrics, which runs store in these units, and of parameters and conditions
    written_units: dict[str, str] = {}  # noqa: RUF012 - of parameters and conditions that were not written in SI
    requirements: tuple[Requirement, ...] = ()
    objectives: tuple[Objective, ...] = ()
    # By requirement or objective: the goals that it reads, and those that these wait for.
    goals: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    tolerated_goals: tuple[str, ...] = ()  # a probability or a percentile lets them go unmet in some runs
    timed_objectives: tuple[str, ...] = ()  # those that read a goal's time
    price: str = COST  # the metric that says which design is the cheapest
    price_needs_run: bool = False
    ownership: Expression | None = None  # the time that the total cost covers

    @property
    def shown_units(self) -> dict[str, str]:
        return self.units | self.written_units

    def asks_the_same_as(self, other: "Criteria") -> bool:
        return self._questions() == other._questions()

    def rules_out_the_same_as(self, other: "Criteria") -> bool:
        return [e.expression for e in self.static_requirements] == [e.expression for e in other.static_requirements]

    def _questions(self) -> tuple[object, ...]:
        objectives = [(each.sense, each.expression) for each in self.objectives]
        return self.confidence, [each.expression for each in self.requirements], objectives

    def without_runs(self) -> "Criteria":
        return self.model_copy(update={"requirements": self.static_requirements, "objectives": ()})

    def is_measured(self, objective: Objective) -> bool:
        """Whether it takes more than prices and parameters to know it."""
        known = {COST} if self.price_needs_run else {COST, self.price}
        return any(each.source == "metric" and each.name not in known for each in references(objective.expression))

    def tolerates_misses(self, objective: Objective) -> bool:
        """Whether the time of a goal that was never met may count in this objective like any other."""
        goals = self.goals.get(objective.name, ())
        return bool(goals) and set(goals) <= set(self.tolerated_goals)

    @property
    def static_requirements(self) -> tuple[Requirement, ...]:
        """Those that need no run, and so rule designs out beforehand."""
        return tuple(each for each in self.requirements if not each.needs_run)
