"""How the team stands: where its robots are, what works, and what they have counted."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from teamsmith.algorithm import Detection, Item, Robot
from teamsmith.goals.metrics import RADIO_RESULTS
from teamsmith.model.faults import Disturbance
from teamsmith.model.scenario import Scenario
from teamsmith.runtime.batteries import Packs
from teamsmith.runtime.tanks import Tanks
from teamsmith.runtime.uptime import Uptime

if TYPE_CHECKING:
    from teamsmith.simulators.embedded.physics import Physics


class State:
    """Lists and arrays are by robot number. It schedules nothing."""

    def __init__(self, scenario: Scenario, physics: "Physics") -> None:
        self.scenario, self.physics, specs = scenario, physics, scenario.robots
        self.number_of = {robot.name: number for number, robot in enumerate(specs)}
        self.regions = {region.name: region.shape for region in scenario.world.regions}
        self.robots: dict[str, Robot] = {}
        self.failures: dict[tuple[str, str | None], int] = defaultdict(int)  # by robot and part, or None for all
        self.broken_down: Counter[str] = Counter()  # how many of a whole robot's failures are breakdowns
        self.empty: set[str] = set()
        self._flat: set[str] = set()  # those of them that ran out by themselves
        self.working = [True for _ in specs]
        self.revision = 0  # counts whatever may have changed which robots are free to be steered, or how fast
        self.counts: Counter[tuple[str, str]] = Counter()  # by robot and result
        self.sightings: dict[tuple[str, str, str], Detection] = {}  # still in view, by robot, sensor and object
        self.radio_ranges = np.array([robot.radio.range if robot.radio else -1.0 for robot in specs])
        self.range_limits: dict[str, list[float]] = defaultdict(list)
        self.radio_counts = {result: np.zeros(len(specs)) for result in RADIO_RESULTS}
        self.radio_listeners: list[Callable[[int], None]] = []  # each is told whose range has changed
        self.speed_listeners: list[Callable[[], None]] = []  # each is told when any speed limit has changed
        self.disturbances: list[Disturbance] = []
        self.meters: dict[str, Callable[[int], float]] = {}  # for results that grow between events
        self.activities: Callable[[], Iterable[tuple[int, int]]] = tuple  # of the robots that have orders
        self.fixed_links: list[tuple[int, int]] = []  # of a Mesh
        self.stores: list[dict[Item, int]] = [{} for _ in specs]
        self.item_hooks: list[Callable[[Item], None] | None] = [None for _ in specs]
        self.surveys: list[Callable[[Collection[str]], tuple[int, int]]] = []  # of shared entries: current, and all
        self._parts: dict[str, set[str]] = {}  # by robot, their names
        self._packs: dict[str, Packs] = {}
        self.uptime = Uptime(lambda: physics.time)
        self.tanks = {each.name: Tanks(each.tanks, partial(self._gauges, each.name)) for each in specs if each.tanks}
        self.tools_in_use: dict[tuple[str, str], bool] = {}  # by robot and tool, of all that have ever been on
        self._burdens: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)  # by robot and cause

    def refresh(self, robot: str) -> None:
        """After anything that may have put it or its radio out of action, or back."""
        number = self.number_of[robot]
        radio = self.scenario.robots[number].radio
        self.working[number] = robot not in self.empty and not self.failures[robot, None]
        has_radio = radio and self.working[number] and not self.failures[robot, radio.name]
        reach = min((radio.range, *self.range_limits[robot])) if radio and has_radio else -1.0
        self.revision += 1
        if reach != self.radio_ranges[number]:
            self.radio_ranges[number] = reach
            for listener in self.radio_listeners:
                listener(number)

    def run_out(self, robot: str) -> None:
        if robot not in self.empty:
            if not self.is_lost(robot):
                self._flat.add(robot)
            self.empty.add(robot)
            self.uptime.change(robot, None, 1)
            self.refresh(robot)

    def run_out_if_empty(self, robot: str) -> None:
        """At once, so that it does nothing more before the physics has told of it."""
        if self.physics.state(self.number_of[robot]).energy <= 0:
            self.run_out(robot)

    def is_lost(self, robot: str) -> bool:
        """To a fault that has struck it, or all of its batteries. A robot that had run flat before is not."""
        number = self.number_of[robot]
        if robot in self._flat or not self.uptime.breakdowns[robot, None]:
            return False
        packs = [self.failures[robot, battery.name] for battery in self.scenario.robots[number].batteries]
        return bool(self.failures[robot, None] or (packs and all(packs)))

    def can_be_pushed(self, robot: str) -> bool:
        """One that has broken down is moved out of others' way. One that a fault has struck stays where it is."""
        return 0 < self.broken_down[robot] == self.failures[robot, None] and robot not in self.empty

    def packs(self, robot: str) -> Packs:
        """With its energy as it is now shared among them."""
        number = self.number_of[robot]
        if robot not in self._packs:
            self._packs[robot] = Packs(self.scenario.robots[number].batteries)
        self._packs[robot].share(self.physics.state(number).energy)
        return self._packs[robot]

    def weigh_down(self, robot: str, load: float, power: float = 0.0, cause: str = "jobs") -> None:
        """For that cause, it carries this much besides its own mass, and draws this much more."""
        load *= self.scenario.robots[self.number_of[robot]].power.is_by_mass
        if self._burdens[robot].get(cause, (0.0, 0.0)) != (load, power):
            self._burdens[robot][cause] = load, power
            self.settle_consumption(robot)

    def settle_consumption(self, robot: str) -> None:
        """One that has failed is switched off."""
        spec, burdens = self.scenario.robots[self.number_of[robot]], self._burdens[robot].values()
        laden = spec.model_copy(update={"mass": spec.mass + sum(load for load, _ in burdens)})
        idle = 0.0 if self.failures[robot, None] else laden.idle_power + sum(power for _, power in burdens)
        self.physics.set_consumption(self.number_of[robot], idle, laden.travel_energy, laden.hover_power)

    def part_works(self, robot: str, part: str) -> bool:
        if robot not in self._parts:
            self._parts[robot] = {"", *(each.name for each in self.scenario.robots[self.number_of[robot]].parts)}
        return part in self._parts[robot] and self.working[self.number_of[robot]] and not self.failures[robot, part]

    def is_in_use(self, robot: str, part: str) -> bool:
        is_tool = part and self.scenario.robots[self.number_of[robot]].tool(part)
        return self.tools_in_use.get((robot, part), False) if is_tool else self.part_works(robot, part)

    def hindrance(self, robot: str, part: str) -> str:
        tool, supplies = self.scenario.robots[self.number_of[robot]].tool(part), self.scenario.world.supplies
        if self.failures[robot, part]:
            return f"the {part} of {robot} is out of action"
        if tool and (robot, part) not in self.tools_in_use:
            return f"{robot} has not switched its {part} on"
        if not tool or not (tank := tool.uses_of) or not self.tanks[robot].reading(tank, "used"):
            return ""
        if not (own := [supply for supply in supplies if supply.fills == tank]):
            return f"no supply refills {tank}"
        is_reached = any(self.robots[robot].estimate_trip(supply).route for supply in own)
        return "" if is_reached else f"{robot} has no way to the supply {own[0].name}"

    def radio_range(self, robot: str) -> float:
        """How far its packets carry now. It is negative if the robot can neither send nor receive."""
        return float(self.radio_ranges[self.number_of[robot]])

    def informed(self, robots: Collection[str]) -> float:
        working = {robot for robot in robots if self.working[self.number_of[robot]]}  # the others hold nothing
        total = sum(survey(robots)[1] for survey in self.surveys)
        return sum(survey(working)[0] for survey in self.surveys) / total if total else 1.0

    def is_in(self, robot: str, region: str) -> bool:
        """Every robot is in the region that has no name."""
        return not region or self.regions[region].contains(self.robots[robot].position)

    def reading(self, robot: str, result: str) -> float:
        """One of the results that formulas can read of a robot."""
        part, _, name = result.rpartition(".")
        if name in ("availability", "breakdowns"):
            key = robot, part or None
            return self.uptime.breakdowns[key] if name == "breakdowns" else self.uptime.availability(key)
        if part and name != "refills":
            return self.tanks[robot].reading(part, name)
        if result in self.meters:
            return float(self.meters[result](self.number_of[robot]))
        if result in self.radio_counts:
            return float(self.radio_counts[result][self.number_of[robot]])
        if result == "distance_from_home":
            return self.robots[robot].distance_to(self.robots[robot].home)
        return getattr(self.physics.state(self.number_of[robot]), result, self.counts[robot, result])

    def _gauges(self, robot: str) -> tuple[float, float]:
        return self.physics.state(self.number_of[robot]).distance, self.physics.time
