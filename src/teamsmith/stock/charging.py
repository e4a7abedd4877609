"""When and where the robots of a stock algorithm charge."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from teamsmith.algorithm import Charger, Point, Robot
from teamsmith.stock.trips import Trips

Via: TypeAlias = Callable[[Robot, Point, Point], Sequence[Point]]


class Task(NamedTuple):
    """What a robot is to have the energy for."""

    places: tuple[Point, ...] = ()
    seconds: float = 0.0  # besides driving
    energy: float = 0.0
    weight: float = 0.0
    height: float = 0.0  # that a flyer climbs to for it
    end: Point | None = None  # if the work takes it away from the last place
    share: float = 0.0  # of its battery, that it wants besides


def contents(robot: Robot) -> float:
    """The weight of what is in its tanks."""
    return sum(tank.density * robot.levels[name] for name, tank in robot.tanks.items())


class Booking(NamedTuple):
    is_a_gamble: bool  # the robot may not get there
    ends: float  # about then
    charger: int
    until: float  # that energy
    energy_before: float


class Charging:
    def __init__(self, chargers: Sequence[Charger], trips: Trips, via: Via, reserve: float, charge_to: float) -> None:
        self._via = via
        self.bookings: dict[Robot, Booking] = {}
        self.plugged_in: set[Robot] = set()
        self._chargers, self._trips, self._reserve, self._charge_to = chargers, trips, reserve, charge_to
        self._swaps = [0] * len(chargers)

    def energy_for(self, robot: Robot, start: Point, task: Task) -> float:
        """A flyer's includes the climb to the task's height, and the landing from there."""
        legs = [self._trips.measure(robot, *leg) for leg in pairwise(self._stops(robot, start, task.places))]
        distance, time = sum(leg[0] for leg in legs), sum(leg[1] for leg in legs)
        if time == math.inf:
            return math.inf
        if any(robot.flow):
            distance = time * robot.top_speed  # through the air or water
        weight = task.weight + contents(robot)
        power, energy = robot.idle_power + robot.power.idle_per_mass * weight, task.energy
        if height := max(task.height, robot.altitude):
            climb = height - (robot.altitude if start == robot.position else 0.0)
            distance, time = distance + climb + height, time + (climb + height) / robot.top_climb
            power += robot.hover_power + robot.power.hover_per_mass * weight
            energy += climb * robot.power.ascent
        travel = robot.travel_energy + robot.power.travel_per_mass * weight
        return energy + (time + task.seconds) * power + distance * travel

    def need(self, robot: Robot, start: Point, task: Task) -> float:
        """For the task, then for getting to a charger, or home if there is none, and for its reserve."""
        end = task.end or (start, *task.places)[-1]
        refuges = [each.position for number, each in enumerate(self._chargers) if self._serves(number, robot)]
        way_on = min(self.energy_for(robot, end, Task((each,), height=task.height)) for each in refuges or [robot.home])
        if way_on < math.inf and (task.height or robot.altitude):  # it takes off and lands only once
            way_on -= self.energy_for(robot, end, Task(height=task.height))
        return (
            self.energy_for(robot, start, task) + (way_on if way_on < math.inf else 0) + self._reserve * robot.capacity
        )

    def book(self, robot: Robot, task: Task, now: float, *, may_queue: bool) -> Booking | None:
        booking = self.offer(robot, task, now, may_queue=may_queue)
        return booking and self.bookings.setdefault(robot, booking)

    def offer(self, robot: Robot, task: Task, now: float, *, may_queue: bool = True) -> Booking | None:
        """The charger where it is done soonest, of those from which it can then do the task."""
        options = []
        for number, charger in enumerate(self._chargers):
            ends = sorted(each.ends for each in self.bookings.values() if each.charger == number)
            queue = max(ends[-charger.slots] - now, 1.0) if len(ends) >= charger.slots else 0.0
            if (queue and not may_queue) or not self._serves(number, robot):
                continue
            need = self.need(robot, charger.position, task)
            until = min(
                max(max(self._charge_to, task.share) * robot.capacity, need + 0.02 * robot.capacity), robot.capacity
            )
            left = robot.energy - self.energy_for(robot, robot.position, Task((charger.position,)))
            if need <= robot.capacity and -math.inf < left < until - 0.005 * robot.capacity:
                begins = now + max(self._trips.time(robot, robot.position, charger.position), queue)
                seconds = (until - left) / (charger.rate - robot.idle_power) if charger.swap is None else charger.swap
                options.append(Booking(left <= 0, round(begins + seconds, 6), number, until, robot.energy))
        return min(options, default=None)

    def cancel(self, robot: Robot) -> None:
        if (booking := self.bookings.pop(robot, None)) and robot.energy > booking.energy_before:
            self._swaps[booking.charger] += 1
        self.plugged_in.discard(robot)

    def in_the_way(self, seconds: float) -> list[Robot]:
        """Those that should give up their turn, as one in their queue could run flat within that time."""

        def spare(robot: Robot) -> float:
            """In multiples of what it must not fall below."""
            return robot.energy / (self._reserve / 2 * robot.capacity + seconds * robot.idle_power + 1e-9)

        found = []
        for number in {each.charger for each in self.bookings.values()}:
            users = [robot for robot, each in self.bookings.items() if each.charger == number]
            weakest = min((robot for robot in users if robot not in self.plugged_in), key=spare, default=None)
            if weakest and len(users) > self._chargers[number].slots and spare(weakest) < 1:
                found += [robot for robot in users if spare(robot) > (3 if robot in self.plugged_in else 1)]
        return found

    def _serves(self, number: int, robot: Robot) -> bool:
        """Packs that nothing charges run out."""
        charger = self._chargers[number]
        if charger.swap is None:
            return charger.rate > robot.idle_power
        booked = sum(each.charger == number for other, each in self.bookings.items() if other is not robot)
        return charger.packs > (0 if charger.rate else self._swaps[number] + booked)

    def _stops(self, robot: Robot, start: Point, places: Sequence[Point]) -> list[Point]:
        return [start, *(stop for a, b in pairwise((start, *places)) for stop in (*self._via(robot, a, b), b))]
