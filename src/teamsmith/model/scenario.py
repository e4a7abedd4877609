"""One design under one set of conditions, with nothing left to choose: what a simulator is given."""

import math
import weakref
from collections.abc import Callable
from typing import Annotated, TypeVar

from teamsmith.model.faults import Fault
from teamsmith.model.frozen import Frozen
from teamsmith.model.geography import LatLon
from teamsmith.model.hardware import Computer, Robot
from teamsmith.model.jobs import JobList
from teamsmith.model.properties import Property
from teamsmith.model.values import Scalar, Value
from teamsmith.model.world import Plots, World

TAGS = ("generic", "position", "velocity", "energy", "time", "set_velocity")
MANAGED, LOCAL = TRAFFIC = ("managed", "local")
_LONGEST_CONTROL_STEP = 0.1
NEARLY_WHOLE_SECONDS = 4e-7
Built = TypeVar("Built")


def instant(time: float) -> float:
    """A time without its rounding errors, so that what is meant to happen at once does."""
    if not time < 1e15:
        return time
    whole = round(time * 1e3) / 1e3  # much faster than rounding to digits
    return whole if -NEARLY_WHOLE_SECONDS < time - whole < NEARLY_WHOLE_SECONDS else round(time * 1e9) / 1e9


class Clock(Frozen):
    duration: Annotated[float, Property("How long the mission lasts", "s", positive=True)]
    time_step: Annotated[float, Property("Time between ticks, and between samples of a track", "s", least=1e-6)] = 0.1

    def step_at(self, time: float) -> int:
        """The first step that ends at or after this time."""
        return math.ceil(min(time, 2 * self.duration + self.time_step) / self.time_step - 1e-7)

    @property
    def control_step(self) -> float:
        """For robots in an outside simulator: the longest part of a step by which they can still be steered."""
        return self.time_step / math.ceil(self.time_step / _LONGEST_CONTROL_STEP - 1e-9)

    def time_of(self, step: int) -> float:
        return min(round(step * self.time_step * 1e9) / 1e9, self.duration)  # much faster than rounding to digits


class NamedCode(Frozen):
    """An algorithm or a layout."""

    name: str
    code: str  # "file.py:Name", from the model's folder; empty for an algorithm that is all on board
    settings: dict[str, Value]


class OnboardCode(NamedCode):
    """A part of the algorithm that runs on each of these robots."""

    robots: tuple[str, ...]


class SimulatorVariable(Frozen):
    name: str
    topic: Annotated[str, Property("Its name in an outside simulator", form="text")] = ""
    type: Annotated[str, Property("Its type in an outside simulator", form="text")] = ""
    tag: Annotated[str, Property("What the simulator publishes in it", form="text", choices=TAGS)] = "generic"
    per_robot: Annotated[bool, Property("Each robot has its own", form="flag")] = False
    to_algorithm: Annotated[bool, Property("Changes call `on_variable`", form="flag")] = False
    period: Annotated[float, Property("Time between updates of a tagged variable", "s", positive=True)] = 1.0


class Behaviour(Frozen):
    """Something that robots do below the algorithm, which sees it through variables."""

    name: str
    type: Annotated[str, Property("Its name in an outside simulator", form="text")] = ""
    active: Annotated[bool, Property("Whether it is on at the start", form="flag")] = True
    uses: Annotated[str, Property("Its variables", form="names")] = ""

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self.uses.split())


class Casting(Frozen):
    """How a goal's participants follow from the robots that earlier goals singled out."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    most: int | None = None


class Goal(Frozen):
    """A goal with the names of those robots and places that are in this design."""

    name: str
    action: str  # a built-in one, or "file.py:Name"
    robots: tuple[str, ...]
    targets: tuple[str, ...]  # sites, objects, and layouts that make them
    options: dict[str, Value]
    casting: Casting = Casting()
    confined: bool = False  # to its regions, even if there turn out to be none
    regions: tuple[str, ...] = ()
    around: dict[str, float] = {}  # noqa: RUF012 - by goal, a radius about each place where it found something
    results: dict[str, Scalar] = {}  # noqa: RUF012 - the first values of a user's own results
    after: tuple[str, ...] = ()
    earliest: float = 0.0
    latest: float = math.inf
    period: float | None = None  # after which that window comes again
    destinations: tuple[str, ...] = ()  # like the targets, for its `to`
    job_list: JobList | None = None


class Scenario(Frozen):
    clock: Clock
    world: World
    plots: tuple[Plots, ...]  # these and the layouts add to the world once there is a seed
    layouts: tuple[NamedCode, ...]
    robots: tuple[Robot, ...]
    computers: tuple[Computer, ...]
    algorithm: NamedCode | None
    onboard: tuple[OnboardCode, ...]
    variables: tuple[SimulatorVariable, ...]
    behaviours: tuple[Behaviour, ...]
    goals: tuple[Goal, ...]  # each after those that it waits for
    faults: tuple[Fault, ...]
    parameters: dict[str, Scalar]
    origin: LatLon | None = None
    traffic: Annotated[str, Property("Who keeps robots apart on their trips", form="text", choices=TRAFFIC)] = MANAGED
    repair_crew: Annotated[int | None, Property("Most repairs that go on at a time", form="whole")] = None

    @property
    def has_breakdowns(self) -> bool:
        return any(robot.reliabilities for robot in self.robots)

    @property
    def is_managed(self) -> bool:
        """Whether a traffic manager has anything to do. With one robot to manage and no rules, it has not."""
        least = 1 if self.world.has_rules else 2
        return self.traffic == MANAGED and sum(robot.turns_on_the_spot for robot in self.robots) >= least


def once_per_scenario(build: Callable[[Scenario], Built]) -> Callable[[Scenario], Built]:
    """For what all seeds share. It is kept for as long as that very scenario is, and so must not refer to it."""
    built: dict[int, Built] = {}

    def get(scenario: Scenario) -> Built:
        if id(scenario) not in built:
            built[id(scenario)] = build(scenario)
            weakref.finalize(scenario, built.pop, id(scenario))
        return built[id(scenario)]

    return get
