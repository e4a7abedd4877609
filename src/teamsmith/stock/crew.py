"""What the stock algorithms share: they charge in time, and give work only to robots that can do it."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any

from teamsmith.algorithm import Algorithm, Arrival, Blocked, Failure, Goal, Point, Recovery, Robot, Site, Supply
from teamsmith.stock.charging import Booking, Charging, Task
from teamsmith.stock.trips import Trips

_SHUNNED_PERIODS = 4  # for which nobody is sent to a site that a robot has given up
_WORK = ("visit", "deliver", "patrol", "cover")
_NEARLY_FULL = 0.9
_RESTING = 20  # periods from one look to the next, while there is no work and no battery is low
_PERIODS_AHEAD = 6  # that a robot in a charger's queue must be able to last


class Crew(Algorithm):
    """Write `dispatch`. It goes by how things stand and not by what it has heard, so a lost message costs only time."""

    reserve: Annotated[float, ""] = 0.1
    """The share of its battery that a robot plans to keep, for what estimates leave out, such as traffic."""
    charge_below: Annotated[float, ""] = 0.3
    """Below this share, a robot charges as soon as a charger is free, so that not all need one at once."""
    charge_to: Annotated[float, ""] = 0.9
    """A robot charges to this share, or further if its task needs that."""
    period: Annotated[float, "s"] = 30.0
    """It looks things over at least this often. Keep it above the delay of your orders."""

    def __init__(self) -> None:
        for name in ("reserve", "charge_below", "charge_to"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} is a share of the battery, such as 20 %, and not {getattr(self, name):g}")
        if not self.period > 0:
            raise ValueError("the period must be above 0 s")
        self.trips = Trips(self.robots, (*self.sites, *self.chargers, *self.supplies))
        self._batteries = Charging(self.chargers, self.trips, self.via, self.reserve, self.charge_to)
        self.charging = self._batteries.bookings.keys()  # the robots that are, or are on their way to it
        self._needs = {name: goal.options.get("needs") for name, goal in self.goals.items()}
        self._failed: dict[Robot, set[str | None]] = {robot: set() for robot in self.robots}
        self._unfit = {robot for robot in self.robots if not robot.top_speed}  # or with a failed part that is no tool
        self.out_of_service: set[Robot] = set()  # as of the last look
        self._powered = {robot for robot in self.robots if robot.capacity < math.inf}
        self._work = [goal for goal in self.goals.values() if goal.action in _WORK]
        self._sent_at: dict[Robot, float] = {}  # until it reports back
        self._refilling: dict[Robot, Supply] = {}
        self._shunned: dict[Site, float] = {}
        self._at_home = set(self.robots)
        self._queues_seen_at = 0.0

    def dispatch(self, free: list[Robot]) -> None:
        """`send` these robots to work."""
        raise NotImplementedError

    def send(self, robot: Robot, task: Task, order: Callable[[], None]) -> bool:
        """It gets the order, or else charges for it. False if it can do neither."""
        if self.can_afford(robot, task):
            self.give(robot, order)
            return True
        return self._charge(robot, task)

    def give(self, robot: Robot, order: Callable[[], None]) -> None:
        """Whatever its energy."""
        self._sent_at[robot] = self.time
        self._at_home.discard(robot)
        order()

    def send_home(self, robot: Robot) -> None:
        if robot not in self._at_home:
            trip = Task((robot.home,))
            if self._batteries.energy_for(robot, robot.position, trip) <= robot.energy or not self._charge(robot, trip):
                self.give(robot, lambda: self.drive_home(robot))
                self._at_home.add(robot)

    def supply_for(self, robot: Robot, tank: str) -> Supply | None:
        """The one where it is done soonest, of those that it can get to."""

        def time(supply: Supply) -> float:
            ahead = sum(each is supply for other, each in self._refilling.items() if other is not robot)
            filling = (1 + ahead // supply.slots) * robot.tanks[tank].capacity / supply.rate
            return self.trips.time(robot, robot.position, supply.position) + filling

        best = min(
            (each for each in self.supplies if each.fills == tank and self.is_open(each)), key=time, default=None
        )
        return best if best and time(best) < math.inf else None

    def refill(self, robot: Robot, tank: str) -> bool:
        """It sets off to do so, or to charge for that. False if it cannot, or has no need."""
        lacking = robot.tanks[tank].capacity - robot.levels[tank]
        if lacking < 1e-6 * robot.tanks[tank].capacity or not (supply := self.supply_for(robot, tank)):
            return False

        def order() -> None:
            self._refilling[robot] = supply
            self._approach(robot, supply.position)
            robot.refill(supply)

        task = Task((supply.position,), lacking / supply.rate, weight=lacking * robot.tanks[tank].density)
        return self.send(robot, task, order)

    def recall(self, robot: Robot) -> None:
        """It stops, and is free again."""
        robot.stop()
        self._sent_at.pop(robot, None)
        self.set_timer("retry", 1)

    def via(self, robot: Robot, start: Point, end: Point) -> Sequence[Point]:
        """The places that it is to pass on its way home or to a charger."""
        return ()

    def drive_home(self, robot: Robot) -> None:
        self._approach(robot, robot.home)
        robot.go_home()

    def can_afford(self, robot: Robot, task: Task) -> bool:
        return robot.capacity == math.inf or self._batteries.need(robot, robot.position, task) <= robot.energy

    def is_in_service(self, robot: Robot) -> bool:
        """A failed tool keeps it only from the goals that need that."""
        return robot.working and robot not in self._unfit

    def can_work_for(self, robot: Robot, goal: Goal) -> bool:
        part = self._needs[goal.name]
        return robot.name in goal.participants and (
            not part or (part in robot.parts and part not in self._failed[robot])
        )

    def is_open(self, site: Site) -> bool:
        return not self._shunned or self._shunned.get(site, 0.0) <= self.time

    def wake(self, event: object = None) -> None:
        """It dispatches once all that happens at this instant has."""
        self.set_timer("dispatch", 0)

    def reported(self, event: Any) -> None:
        self._sent_at.pop(event.robot, None)
        self.wake()

    on_start = on_goal = on_job = on_energy = wake
    on_charged = on_refilled = on_task_done = on_job_loaded = on_job_done = reported

    def on_arrival(self, event: Arrival) -> None:
        if event.robot in self.charging:
            if event.site:
                self._batteries.plugged_in.add(event.robot)
        elif event.robot in self._at_home:
            self.reported(event)

    def on_blocked(self, event: Blocked) -> None:
        if event.site:
            self._shunned[event.site] = self.time + _SHUNNED_PERIODS * self.period
        self._sent_at.pop(event.robot, None)
        self.set_timer("retry", 1)  # not at once, or it might be refused for ever at one instant

    def on_failure(self, event: Failure) -> None:
        self._note_failed(event.robot, self._failed[event.robot] | {event.part})
        if not self.is_in_service(event.robot) or event.part in self._needs.values():
            event.robot.stop()
            self.reported(event)

    def on_recovery(self, event: Recovery) -> None:
        self._note_failed(event.robot, self._failed[event.robot] - {event.part})
        self.wake()

    def on_timer(self, event: object) -> None:
        self.set_timer("dispatch", self.period)
        if self.time >= self._queues_seen_at + self.period - 1e-6:
            self._queues_seen_at = self.time
            for robot in self._batteries.in_the_way(_PERIODS_AHEAD * self.period):
                robot.stop()
                self._sent_at.pop(robot, None)
        self.out_of_service = self._unfit.union([robot for robot in self.robots if not robot.working])
        free, powered = self._free_among(self.robots), []
        if self._powered:
            powered = sorted(filter(self._powered.__contains__, free), key=lambda robot: robot.energy)
            self._look_after_batteries(self.out_of_service.union(free), powered)
        if self._refilling:
            self._refilling = {robot: supply for robot, supply in self._refilling.items() if robot not in free}
        if self.charging:
            free = [robot for robot in free if robot not in self.charging]
        states = {goal.state for goal in self._work}
        if "pending" in states and not states & {"started", "violated"}:
            free = [robot for robot in free if not self._gets_ready(robot)]
            if all(each.energy >= each.capacity / 2 + _RESTING * self.period * each.idle_power for each in self.robots):
                self.set_timer("dispatch", _RESTING * self.period)
        self.dispatch(free)
        for robot in self._free_among(powered) if powered else ():
            if not self.can_afford(robot, rest := Task(seconds=self.period)) and not self._charge(robot, rest):
                self.send_home(robot)

    def _free_among(self, robots: Iterable[Robot]) -> list[Robot]:
        """An order may be late in reaching a robot, and a report may be lost."""
        sent_at, long_ago, out = self._sent_at, self.time - self.period + 1e-6, self.out_of_service
        return [r for r in robots if (r not in sent_at or sent_at[r] <= long_ago) and r not in out and not r.busy]

    def _note_failed(self, robot: Robot, parts: set[str | None]) -> None:
        self._failed[robot] = parts
        (self._unfit.add if parts - _tools(robot) or not robot.top_speed else self._unfit.discard)(robot)

    def _look_after_batteries(self, not_charging: set[Robot], powered: list[Robot]) -> None:
        for robot in not_charging.intersection(self.charging):
            self._batteries.cancel(robot)
        for robot in powered:
            if robot.energy < self.charge_below * robot.capacity and not robot.carried:
                self._charge(robot, Task(), may_queue=False)

    def _charge(self, robot: Robot, task: Task, *, may_queue: bool = True) -> bool:
        if booking := self._batteries.book(robot, task, self.time, may_queue=may_queue):
            self.give(robot, lambda: self._drive_to_charger(robot, booking))
        return bool(booking)

    def _drive_to_charger(self, robot: Robot, booking: Booking) -> None:
        charger = self.chargers[booking.charger]
        self._approach(robot, charger.position)
        robot.charge(charger, until=booking.until)

    def _approach(self, robot: Robot, place: Point) -> None:
        if way := self.via(robot, robot.position, place):
            robot.follow(way)

    def _gets_ready(self, robot: Robot) -> bool:
        """While all work is yet to begin, it fills its tanks and its battery, and then stays on the charger."""
        low = (name for name, tank in robot.tanks.items() if robot.levels[name] < _NEARLY_FULL * tank.capacity)
        if any(self.refill(robot, name) for name in low):
            return True
        if robot.energy < _NEARLY_FULL * robot.capacity:
            return self._charge(robot, Task(share=1.0), may_queue=False)
        may_stay = not robot.top_climb and all(goal.action != "return_home" for goal in self.goals.values())
        return may_stay and robot.capacity < math.inf and robot.energy >= robot.capacity * (1 - 1e-6)


def _tools(robot: Robot) -> set[str]:
    return {part.name for part in (*robot.sensors, *robot.actuators)}
