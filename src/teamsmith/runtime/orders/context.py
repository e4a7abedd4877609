"""What one robot's orders act on, and what they hold."""

import random
from collections import deque
from collections.abc import Callable
from functools import partial

from teamsmith.algorithm import Charger, Point, Robot, Site
from teamsmith.algorithm.arguments import as_amount
from teamsmith.algorithm.events import Event
from teamsmith.algorithm.orders.context import Acquire, Interrupt, OrderContext, Step, Task
from teamsmith.algorithm.orders.spares import Spares
from teamsmith.runtime.core.events import EventQueue, Scheduled
from teamsmith.runtime.core.goals import Goals
from teamsmith.runtime.core.log import EventLog
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.core.state import State
from teamsmith.runtime.orders.drivetrain import Drivetrain
from teamsmith.runtime.orders.parking import Parking
from teamsmith.runtime.orders.tools import Tools
from teamsmith.runtime.resources import Resource, Resources


class RobotContext(OrderContext):
    tools: Tools

    def __init__(
        self,
        robot: Robot,
        drivetrain: Drivetrain,
        tools: Tools,
        state: State,
        events: EventQueue,
        log: EventLog,
        streams: RandomStreams,
        goals: Goals,
        resources: Resources,
        parking: Parking,
    ) -> None:
        self.robot, self.scenario, self._number = robot, state.scenario, state.number_of[robot.name]
        self.spec = state.scenario.robots[self._number]
        self.jobs, self.tools = goals.ledger, tools
        self.announcements: deque[Event] = deque()
        self._physics, self._counts, self._events, self._log = state.physics, state.counts, events, log
        self._streams, self._goals, self._resources = streams, goals, resources
        self._drivetrain, self._parking, self._packs = drivetrain, parking, state.packs
        self._requested: dict[str, Resource] = {}
        self._is_supplied = False
        self._kept: dict[str, Resource] = {}
        self._kept_at: Site | None = None

    @property
    def time(self) -> float:
        return self._events.time

    @property
    def capacity(self) -> float:
        return self._packs(self.robot.name).capacity

    @property
    def odometer(self) -> float:
        return self._physics.state(self._number).distance

    @property
    def is_kept_off(self) -> tuple[bool, bool]:
        return self._physics.is_kept_off(self._number)

    @property
    def is_managed(self) -> bool:
        return self._physics.is_managed(self._number)

    def keep(self, site: Site) -> None:
        self._kept, self._requested, self._kept_at = self._kept | self._requested, {}, site

    def leave_for(self, site: Site | None) -> None:
        """Lets go of what it has kept, unless that is where it stays. On lanes, whoever stands there has the turn."""
        if self._kept and (site != self._kept_at or self.scenario.world.lanes):
            kept, self._kept = self._kept, {}
            self._parking.leave_bay(self._number)
            for resource in reversed(kept.values()):
                resource.release(self.robot.name)
        elif self._kept:
            self._requested, self._kept = self._kept | self._requested, {}

    @property
    def shares_its_place(self) -> bool:
        """It holds one of several places in a resource that has no bays, so the others have to stand beside it."""
        return any(each.capacity > 1 for each in self._requested.values()) and not self._parking.has_bay(self._number)

    @property
    def keeps_anything(self) -> bool:
        return bool(self._kept)

    def expect(self, resource: str, capacity: int) -> int:
        expected = self._requested[resource] = self._resources.named(resource, capacity)
        return expected.expect(self.robot.name)

    def bays(self, place: Point, capacity: int) -> tuple[int, float]:
        bays = self._parking.bays(self._number, place, capacity)
        return len(bays), place.distance_to(bays[0]) + self._parking.pitch

    def take_bay(self, place: Point, capacity: int) -> Point:
        return self._parking.take_bay(self._number, place, capacity)

    def make_way(self, place: Point, rings: int) -> bool:
        return self._parking.make_way(self._number, place, rings)

    def first_reachable(self, first: Point, last: Point) -> Point | None:
        return self._physics.planner(self._number).first_reachable(self.robot.position, first, last)

    def land(self) -> None:
        self._drivetrain.dock(True)

    def hold(self, altitude: float) -> None:
        self._drivetrain.hold(altitude)

    def spares(self, charger: Charger) -> Spares:
        return self._resources.spares[charger.name]

    def set_energy(self, energy: float) -> None:
        self._packs(self.robot.name)
        self._physics.set_energy(self._number, energy)

    def acquire(self, resource: str, capacity: int | None = None) -> Step:
        step = super().acquire(resource, capacity)
        self._resources.named(resource, capacity and int(capacity))  # so that a wrong capacity is raised in the order
        return step

    def request(self, step: Acquire, granted: Callable[[], None]) -> bool:
        resource = self._requested[step.resource] = self._resources.named(step.resource, step.capacity)
        is_granted = resource.request(self.robot.name, granted)
        if step.place and not is_granted and not self.is_managed:
            self._drivetrain.step_aside(partial(self._parking.spot, self._number, step.place, step.distance))
        return is_granted

    def release(self, resource: str) -> None:
        if resource not in self._resources:
            raise ValueError(f"there is no resource '{resource}' to release")
        if requested := self._requested.pop(resource, None):  # an interrupt may have released it
            self._parking.leave_bay(self._number)
            requested.release(self.robot.name)

    def let_go(self) -> None:
        """Of all that the order holds or waits for. It leaves a queue first, or it might yet be served there."""
        if self._is_supplied:
            self.supply(0.0)
        if self._drivetrain.is_docked:
            self._drivetrain.dock(False)
        while self._requested:
            self.release(next(reversed(self._requested)))

    def after_next_goal_change(self, action: Callable[[], None]) -> Scheduled:
        self._goals.waiting.append(scheduled := Scheduled(action))
        return scheduled

    def announce(self, event: Event) -> None:
        self.announcements.append(event)

    def log(self, event: str, detail: str = "") -> None:
        self._log.note(self.robot.name, str(event), str(detail))

    def spend(self, energy: float) -> None:
        is_affordable = self.robot.energy >= as_amount(energy, "the energy") * (1 - 1e-9)
        self._physics.spend(self._number, float(energy))
        if not is_affordable:
            raise Interrupt

    def supply(self, power: float) -> float:
        self._is_supplied = power > 0
        self._packs(self.robot.name)  # they drain and fill in different shares
        self._physics.set_supply(self._number, power)
        return self._physics.net_power(self._number)

    def stay_plugged_in(self, charger: Charger) -> None:
        draw = -self.supply(0.0)
        self._physics.set_supply(self._number, min(draw, charger.rate), until_it_leaves=True)

    def count(self, result: str) -> None:
        self._counts[self.robot.name, result] += 1

    def random(self, purpose: str) -> random.Random:
        stream = self._streams.stream(purpose, self.robot.name)
        stream.used = True  # it would not notice all ways of drawing, such as getrandbits
        return stream

    def task_at(self, site: Site) -> Task | None:
        return self._goals.task_at(self.robot.name, site)
