"""The base of all goal actions: a monitor that follows one goal through one run."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

from teamsmith.algorithm import Detection, Item, Job, Robot
from teamsmith.algorithm.goal import GoalState
from teamsmith.goals.directory import Directory
from teamsmith.goals.ledger import Ledger
from teamsmith.model.censoring import Censored
from teamsmith.model.design import name_order
from teamsmith.model.faults import Disturbance
from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.hardware import Footprint
from teamsmith.model.properties import Property
from teamsmith.model.run import BECAUSE
from teamsmith.model.scenario import Goal, Scenario
from teamsmith.model.track import Floats, Paths
from teamsmith.model.values import Noisy, mean_of
from teamsmith.model.world import HiddenObject, Site, Wall
from teamsmith.support.errors import counted, listed

if TYPE_CHECKING:
    from numpy.random import Generator

FLAG = "flag"  # in place of a unit: the result is true or false
NEEDS = Property("The name of a part that a robot needs for it", form="text", is_a_name=True)
COMMON_RESULTS = {"met": FLAG, "time": "s"}


class Task(NamedTuple):
    dwell: Noisy
    energy: Noisy


class ToolChange(NamedTuple):
    """One of its tools has begun or ceased to work. Only monitors hear of it."""

    robot: Robot


class GoalContext(Protocol):
    """What a monitor can ask of the run."""

    scenario: Scenario
    sites: Directory[Site]
    objects: Directory[HiddenObject]
    monitors: dict[str, "Monitor"]
    robots: dict[str, Robot]
    number_of: dict[str, int]
    sightings: dict[tuple[str, str, str], Detection]  # of objects that are still in view, by robot, sensor and name
    disturbances: list[Disturbance]  # the faults in messages that are under way
    after_changes: list[Callable[[], None]]  # each is called once anything has failed or recovered
    ledger: Ledger
    # These three are by robot number.
    working: list[bool]
    stores: list[dict[Item, int]]  # each item with its place in the order of arrival
    item_hooks: list[Callable[[Item], None] | None]

    @property
    def time(self) -> float: ...

    def at(self, time: float, action: Callable[[], None]) -> object: ...

    def generator(self, *names: object) -> "Generator":
        """Chance that is the same in every design."""

    def goal_changed(self, monitor: "Monitor", time: float, detail: str) -> None: ...

    def tell_algorithm(self, event: Any, /) -> None: ...

    def catch_up(self) -> None:
        """Hand the monitors the paths so far."""

    def watch(self, robot: str, at: Point, footprint: Footprint, crossed: Callable[[bool], None], key: object) -> None:
        """Call `crossed(inside)` whenever the point enters or leaves the footprint around the robot.

        It takes the place of the robot's watch with that key, which an earlier window of the goal has left.
        """

    def is_in_use(self, robot: str, part: str) -> bool:
        """As `part_works`, but a tool must also be on and supplied."""

    def hindrance(self, robot: str, part: str) -> str:
        """What keeps it from working with that part, in words, if anything does."""

    def part_works(self, robot: str, part: str) -> bool:
        """Whether the robot has a part of that name, and both are working."""

    def is_lost(self, robot: str) -> bool:
        """Whether a fault has put it out of action. A robot that has run flat is not working, but it is not lost."""

    def points(self) -> Floats:
        """[robot, (x, y, z)]."""

    def radio_range(self, robot: str) -> float:
        """Negative if it has no working radio."""

    def informed(self, robots: Collection[str]) -> float:
        """The share of what these robots pass round that each of them holds."""

    def reading(self, robot: str, result: str) -> float: ...


class NoOptions(Frozen):
    pass


class Monitor:
    target_kind: ClassVar[str] = ""  # the kind of element that the goal must name, besides robots
    region: ClassVar[Literal["needed", "optional", "refused"]] = "optional"
    Options: ClassVar[type[Frozen]] = NoOptions
    results: ClassVar[Mapping[str, str]] = {}  # attributes that metrics can read, with their units
    samples: ClassVar[tuple[str, ...]] = ()  # those of them that have a value for each job or site
    follows_track = False
    is_work = False  # so that fewer robots make it harder, and never easier
    is_excused = False  # from a miss, as the mission's end cuts its window short
    listens_early = False  # to the events of all robots, while it is pending

    def __init__(self, goal: Goal, context: GoalContext) -> None:
        self.goal = goal
        self.context = context
        self.name, self.action = goal.name, goal.action
        self.participants = goal.robots
        self.settings: Any = self.Options(**goal.options)
        self.time = context.scenario.clock.duration
        self.watching = False  # from its start to its deadline, whatever its state
        # What later goals can be derived from: the robots that did its work or broke its rule, and where.
        self.robots: dict[str, None] = {}
        self.places: list[Point] = []
        self._state: GoalState = "pending"
        self._started_at: float | None = None
        self._changed_at = 0.0
        self._select([area.shape for area in context.scenario.world.regions if area.name in goal.regions])
        self.prepare()

    @property
    def state(self) -> GoalState:
        if self.follows_track:
            self.context.catch_up()
        return self._state

    @property
    def options(self) -> Mapping[str, Any]:
        return {name: mean_of(value) for name, value in self.settings}

    @property
    def met(self) -> bool:
        return self.state == "completed"

    @property
    def active(self) -> bool:
        return self.state == "started"

    @property
    def deadline(self) -> float:
        return min(self.goal.latest, self.context.scenario.clock.duration)

    @property
    def lasted(self) -> float:
        """The seconds for which it has been watching, or should have been."""
        since = self.goal.earliest if self._started_at is None else self._started_at
        return max(0.0, min(self.context.time, self.goal.latest) - since)

    @property
    def remaining(self) -> tuple[Site, ...]:
        return ()

    @property
    def waiting_jobs(self) -> Sequence[Job]:
        return ()

    @property
    def walls(self) -> tuple[Wall, ...]:
        return ()

    def result(self, name: str) -> Any:
        return Censored(self.time) if name == "time" and self._state != "completed" else getattr(self, name)

    def progress(self) -> float:
        """How far a goal that was not met has got, from 0 to 1. For a rule, that is how long it was kept."""
        if self._started_at is None:
            return 0.0
        if self.state != "violated":
            return min(1.0, self.share_done())
        allowed = self.deadline - self._started_at
        return min(1.0, max(0.0, self._changed_at - self._started_at) / allowed) if allowed > 0 else 0.0

    def share_done(self) -> float:
        return 0.0

    def start(self) -> None:
        earlier = self.context.monitors
        circles = [Shape.circle(at, radius) for goal, radius in self.goal.around.items() for at in earlier[goal].places]
        self._select([*self.regions, *circles])
        self.participants = self._cast()
        self.watching, self._started_at = True, self.context.time
        self.change("started")
        if (wanted := self.goal.casting.most) and not (self.is_work or self.target_kind):
            working = sum(self.context.robots[name].working for name in self.participants)
            if working < wanted:
                self.change("missed", f"it takes {counted(wanted, 'working robot')}, and has {working}")
        self.on_start()

    def close(self) -> None:
        """Its time is up."""
        if self.watching:
            self.on_deadline()
            self.watching = False
        self.change("missed", "it never started")

    def change(self, state: GoalState, detail: str = "", time: float | None = None) -> None:
        """Move on to a later state. The last three states are final."""
        if self._state in ("pending", "started") and not (state == "missed" and self.is_excused):
            self._state, time = state, self.context.time if time is None else time
            self._changed_at = time
            if state == "completed":
                self.time = time
            self.context.goal_changed(self, time, detail)

    def every(self, period: float, look: Callable[[], None]) -> None:
        """From now and for as long as it is watching. It also looks after each fault, so that no short one is lost."""

        def look_and_go_on(due: float) -> None:
            if self.watching:
                look()
                later = due + period
                self.context.at(later, partial(look_and_go_on, later))

        self.context.at(self.context.time, partial(look_and_go_on, self.context.time))
        self.context.after_changes.append(lambda: look() if self.watching else None)

    def hindrances(self, *more: str) -> str:
        """Words to follow the news of a miss, for a goal that `needs` a part."""
        part, specs = self.settings.needs, self.context.scenario.robots
        has_it = {spec.name for spec in specs if part in (each.name for each in spec.parts)}
        equipped = [name for name in self.participants if name in has_it]
        found = (self.context.hindrance(name, part) for name in equipped) if equipped else [f"no robot has its {part}"]
        causes = list(filter(None, more)) or list(filter(None, found if part else ()))
        return f"{BECAUSE}{listed(list(dict.fromkeys(causes)), 3)}" if causes else ""

    def single_out(self, robot: str, place: Point) -> None:
        self.robots[robot] = None
        self.places.append(place)

    def prepare(self) -> None:
        """The run is being set up."""

    def on_start(self) -> None:
        """The goal has become active, and its participants and places are settled."""

    def on_deadline(self) -> None:
        """The goal's time is up."""
        self.change("missed")

    def on_event(self, event: Any) -> None:
        """Something has happened to a participant, whether or not the algorithm hears of it."""

    def quiet_for(self) -> float:
        """Seconds in which the paths cannot settle it. It is asked while somebody waits for that."""
        return 1.0

    def on_paths(self, paths: Paths) -> None:
        """The participants' next stretch, if the monitor `follows_track`."""

    def task_at(self, robot: str, site: Site) -> Task | None:
        """What this robot has to do at this site for this goal."""
        return None

    def is_left(self, site: Site) -> bool:
        """Whether it is among the `remaining`."""
        return site in self.remaining

    def _select(self, regions: Sequence[Shape]) -> None:
        def counts(place: Site | HiddenObject) -> bool:
            return not self.goal.confined or any(shape.contains(place.position) for shape in regions)

        self.regions, context, targets = tuple(regions), self.context, self.goal.targets
        self.sites = tuple(filter(counts, context.sites.named(targets))) if self.target_kind != "object" else ()
        self.objects = tuple(filter(counts, context.objects.named(targets)))

    def _cast(self) -> tuple[str, ...]:
        casting, earlier = self.goal.casting, self.context.monitors
        wanted = {*self.goal.robots, *(name for goal in casting.add for name in earlier[goal].robots)}
        wanted -= {name for goal in casting.remove for name in earlier[goal].robots}
        robots = [robot for robot in self.context.robots.values() if robot.name in wanted]
        if casting.most is not None:
            places = [site.position for site in self.sites] + [hidden.position for hidden in self.objects]
            places = places or [shape.centre for shape in self.regions]
            nearest = sorted(robots, key=lambda r: (not r.working, _nearest(r, places), name_order(r.name)))
            robots = [robot for robot in robots if robot in nearest[: casting.most]]
        return tuple(robot.name for robot in robots)


def _nearest(robot: Robot, places: Sequence[Point]) -> float:
    """Without its rounding error, which must not break a tie."""
    return round(min(map(robot.distance_to, places), default=0.0), 6)
