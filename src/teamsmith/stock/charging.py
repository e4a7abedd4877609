"""When and where the robots of a stock algorithm charge."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from teamsmith.algorithm import Charger, Point, Robot
from teamsmith.stock.trips import Trips


class Task(NamedTuple):
    """What a robot is to have the energy for."""

    places: tuple[Point, ...] = ()
    seconds: float = 0.0  # besides driving
    energy: float = 0.0
    weight: float = 0.0


class Booking(NamedTuple):
    is_a_gamble: bool  # the robot may not get there
    ends: float  # about then
    charger: int
    until: float  # that energy


class Charging:
    def __init__(self, chargers: Sequence[Charger], trips: Trips, reserve: float, charge_to: float) -> None:
        self.bookings: dict[Robot, Booking] = {}
        self.plugged_in: set[Robot] = set()
        self._chargers, self._trips, self._reserve, self._charge_to = chargers, trips, reserve, charge_to

    def energy_for(self, robot: Robot, start: Point, task: Task) -> float:
        legs = [self._trips.measure(robot, *leg) for leg in zip((start, *task.places), task.places, strict=False)]
        distance, time = sum(leg[0] for leg in legs), sum(leg[1] for leg in legs) + task.seconds
        if time == math.inf:
            return math.inf
        power = robot.idle_power + robot.power.idle_per_mass * task.weight
        return task.energy + time * power + distance * (robot.travel_energy + robot.power.travel_per_mass * task.weight)

    def need(self, robot: Robot, start: Point, task: Task) -> float:
        """For the task, then for getting to a charger, or home if there is none, and for its reserve."""
        end, refuges = (start, *task.places)[-1], [each.position for each in self._chargers] or [robot.home]
        way_on = min(self.energy_for(robot, end, Task((refuge,))) for refuge in refuges)
        return (
            self.energy_for(robot, start, task) + (way_on if way_on < math.inf else 0) + self._reserve * robot.capacity
        )

    def book(self, robot: Robot, task: Task, now: float, *, may_queue: bool) -> Booking | None:
        """The charger where it is done soonest, of those from which it can then do the task."""
        options = []
        for number, charger in enumerate(self._chargers):
            ends = sorted(each.ends for each in self.bookings.values() if each.charger == number)
            queue = max(ends[-charger.slots] - now, 1.0) if len(ends) >= charger.slots else 0.0
            if (queue and not may_queue) or charger.rate <= robot.idle_power:
                continue
            need = self.need(robot, charger.position, task)
            until = min(max(self._charge_to * robot.capacity, need + 0.02 * robot.capacity), robot.capacity)
            left = robot.energy - self.energy_for(robot, robot.position, Task((charger.position,)))
            if need <= robot.capacity and -math.inf < left < until - 0.005 * robot.capacity:
                begins = now + max(self._trips.time(robot, robot.position, charger.position), queue)
                seconds = (until - left) / (charger.rate - robot.idle_power)
                options.append(Booking(left <= 0, round(begins + seconds, 6), number, until))
        return self.bookings.setdefault(robot, min(options)) if options else None

    def cancel(self, robot: Robot) -> None:
        self.bookings.pop(robot, None)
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
