"""Carries out a robot's queue of orders."""

import math
from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from teamsmith.algorithm import Arrival, Blocked, Charged, Charger, EnergyLevel, Message, Packet, Robot, TaskDone
from teamsmith.algorithm.orders import Climb, Command, Cruise, Order, Pause, Recharge, Roam, Stop, Trip
from teamsmith.goals.monitor import Monitor, Task
from teamsmith.model import hardware
from teamsmith.model.geometry import Point
from teamsmith.model.values import draw
from teamsmith.model.world import Site
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.core.events import Appointment
from teamsmith.runtime.core.state import Stage
from teamsmith.runtime.orders.roaming import legs
from teamsmith.runtime.resources import Stations
from teamsmith.support.errors import counted, listed


class Body:
    """The first order in the queue is the one under way."""

    def __init__(self, spec: hardware.Robot, robot: Robot, stage: Stage, link: Link, stations: Stations) -> None:
        self.orders: deque[Order] = deque()
        self.speed_limits: list[float] = []
        self._spec = spec
        self._robot = robot
        self._name = spec.name
        self._number = stage.number_of[spec.name]
        self._stage = stage
        self._link = link
        self._stations = stations
        self._under_way = self._driving = self._empty = False
        self._pace = 1.0
        self._velocity: tuple[float, ...] | None = None
        self._altitude: float | None = spec.altitude  # that it holds, or goes back to after a failure
        self._grounded = False
        self._appointment: Appointment | None = None
        self._resume_at: tuple[Trip, int] | None = None
        self._legs: tuple[Roam, Iterator[Order]] | None = None
        self._task: tuple[Monitor, Site] | None = None
        self._at_charger: Charger | None = None
        self._alerts: set[float] = set()

    @property
    def working(self) -> bool:
        return not self._empty and not self._stage.failures[self._name, None]

    @property
    def idle(self) -> bool:
        return not self.orders and self._velocity is None

    @property
    def cruising_limit(self) -> float:
        """The most speed that a velocity command gets now."""
        drive = self._spec.drive
        if not drive or not self.working or self._stage.failures[self._name, drive.name]:
            return 0.0
        return min(drive.speed, *self.speed_limits) if self.speed_limits else drive.speed

    @property
    def climbing_limit(self) -> float:
        """It is slowed by the same share as the speed."""
        if not (drive := self._spec.drive) or not self.speed_limits or not drive.speed:
            return drive.climb if drive else 0.0
        return drive.climb * min(drive.speed, *self.speed_limits) / drive.speed

    def receive(self, order: Command) -> None:
        self._stage.upsets += 1
        if isinstance(order, Packet):
            self._stage.soon(partial(self._stage.tell_onboard, self._name, order))
            return
        if isinstance(order, Climb):
            self._hold(order.altitude)
            return
        if isinstance(order, Stop) or (isinstance(order, Cruise) and len(order.velocity) > 2):
            self._hold(None)
        is_replaced = isinstance(order, Stop) or (isinstance(order, Cruise) and self.orders)
        if is_replaced or (isinstance(order, Trip | Roam | Recharge | Pause) and not self.orders):
            self._interrupt()
            self.orders.clear()
        if not isinstance(order, Message):
            self._velocity = order.velocity if isinstance(order, Cruise) else None
            self._cruise()
        if not isinstance(order, Stop | Cruise):
            self.orders.append(order)
        self._begin_soon()

    def add_alert(self, energy: float) -> None:
        self._alerts.add(energy)
        self._stage.physics.set_alarm(self._number, max(self._alerts))

    def lose_energy(self, energy: float) -> None:
        self._stage.physics.spend(self._number, energy)

    def reconsider(self) -> None:
        """A failure has begun or ended. A trip later goes on where it was; any other order starts afresh."""
        drive = self._spec.drive
        self._stage.upsets += 1
        if drive and self._grounded != (not self.working or bool(self._stage.failures[self._name, drive.name])):
            self._grounded = not self._grounded
            self._hold(self._altitude)
        cannot_drive = (self._driving or not self.orders) and drive and self._stage.failures[self._name, drive.name]
        if not self.working or cannot_drive or (self._task and not self._task[0].task_at(self._name, self._task[1])):
            if self._driving and isinstance(trip := self.orders[0], Trip):
                self._resume_at = trip, len(trip.route) - self._stage.physics.waypoints_left(self._number)
            self._interrupt()
        self._cruise()
        self._begin_soon()

    def apply_speed_limits(self) -> None:
        self._stage.upsets += 1
        if self._spec.flies:
            self._stage.physics.set_climb(self._number, self.climbing_limit)
        self._cruise()
        if self._driving and isinstance(trip := self.orders[0], Trip):
            self._stage.physics.set_speed(self._number, self._speed_for(trip))

    def handle_arrival(self) -> None:
        if trip := self._end_drive():
            if trip.has_task and trip.site:
                self._appointment = self._stage.soon(partial(self._begin_task, trip, trip.site))
            elif isinstance(trip.site, Charger) and trip.charge_until is not None:
                self._at_charger = trip.site
                if not self._stations.join(trip.site, self._name, partial(self._dock, trip.site, trip.charge_until)):
                    self._stage.note(self._name, "queued", trip.site.name)
            elif trip.repeat and self._leads_anywhere(trip):
                self._stage.counts[self._name, "laps"] += 1
                self._appointment = self._stage.soon(partial(self._begin_trip, trip))
            else:
                self._finish_order()
            if not trip.quiet:
                self._announce(Arrival(robot=self._robot, position=trip.route[-1], site=trip.site))

    def handle_blockage(self, reason: str) -> None:
        if (trip := self._end_drive()) and trip.quiet:
            self.orders[0] = Pause(self._stage.scenario.clock.time_step)  # or the next leg could fail at once, for ever
            self._appointment = self._stage.soon(self._begin_order)
        elif trip:
            x, y = trip.route[-1]
            place = trip.site.name if trip.site else f"({x:.4g}, {y:.4g}) m"
            self._stage.note(self._name, "blocked", f"gave up on {place}: {reason}")
            self._finish_order()
            self._announce(Blocked(robot=self._robot, position=Point(x, y), site=trip.site, reason=reason))

    def handle_low_energy(self) -> None:
        energy = self._robot.energy
        passed = {level for level in self._alerts if energy < level}
        self._alerts -= passed
        self._stage.physics.set_alarm(self._number, max(self._alerts, default=0.0))
        if passed and self.working:
            self._announce(EnergyLevel(robot=self._robot, energy=energy, empty=False))

    def handle_empty_battery(self) -> None:
        self._interrupt()
        self._empty = self._grounded = True
        self._stage.upsets += 1
        self._stage.update_radio(self._name)
        left = [site.name for site in self._robot.assigned]
        self._stage.note(self._name, "empty", f"{counted(len(left), 'site')} left ({listed(left)})" if left else "")
        self._announce(EnergyLevel(robot=self._robot, energy=0.0, empty=True))

    def _cruise(self) -> None:
        if self._velocity and (limit := self.cruising_limit):
            velocities = np.array([self._velocity])
            velocities[0, :2] *= limit / max(math.hypot(*self._velocity[:2]), limit)
            velocities[0, 2:] = velocities[0, 2:].clip(-self.climbing_limit, self.climbing_limit)
            self._stage.physics.set_velocities(np.array([self._number]), velocities)

    def _hold(self, altitude: float | None) -> None:
        """A flyer that is out of action lands."""
        self._altitude = altitude
        if self._spec.flies and self._grounded:
            self._stage.physics.let_fall(self._number)
        elif self._spec.flies:
            self._stage.physics.set_altitude(self._number, altitude)

    def _announce(self, event: Any) -> None:
        self._link.announce(self._name, event)

    def _begin_soon(self) -> None:
        """Not at once, so that the hook that is running can still change the queue."""
        if self.orders and self.working and not self._under_way:
            self._under_way = True
            self._appointment = self._stage.soon(self._begin_order)

    def _begin_order(self) -> None:
        order = self.orders[0]
        if isinstance(order, Roam):
            self.orders.appendleft(order := self._next_leg(order))
        if isinstance(order, Recharge):
            charger = order.charger or min(self._stage.scenario.world.chargers, key=self._robot.distance_to)
            order = self.orders[0] = Trip((charger.position,), self._robot.top_speed, charger, charge_until=order.until)
        if isinstance(order, Trip):
            self._begin_trip(order)
        elif isinstance(order, Pause):
            self._appointment = self._stage.at(self._stage.time + order.seconds, self._finish_order)
        else:
            self._finish_order()
            self._announce(order)

    def _next_leg(self, order: Roam) -> Order:
        if not self._legs or self._legs[0] is not order:
            luck = self._stage.luck("roaming", self._name)
            self._legs = order, legs(order, self._spec.radius, lambda: self._robot.position, luck)
        return next(self._legs[1])

    def _begin_trip(self, trip: Trip) -> None:
        drive = self._spec.drive
        if drive and self._stage.failures[self._name, drive.name]:
            self._under_way = False  # until the drive recovers, or the orders change
            return
        route = trip.route[self._resume_at[1] :] if self._resume_at and self._resume_at[0] is trip else trip.route
        self._driving, self._resume_at = True, None
        if drive and trip.speed > 0:
            if drive.speed_noise:
                spread = min(2.0, max(-2.0, self._stage.luck("speed", self._name).gauss()))
                self._pace = max(0.05, 1.0 + drive.speed_noise * spread)
            speed = self._speed_for(trip)
            self._stage.physics.drive(self._number, route, speed, brakes=not trip.repeat)
        elif all(point == self._robot.position for point in route) and not trip.repeat:
            self.handle_arrival()
        else:
            self.handle_blockage("it has no drive, or its top speed is 0")

    def _leads_anywhere(self, trip: Trip) -> bool:
        """If not, each step would end another lap."""
        here, tolerance = self._robot.position, self._spec.drive.tolerance if self._spec.drive else 0.0
        return any(here.distance_to(point) > tolerance + 1e-9 for point in trip.route)

    def _speed_for(self, trip: Trip) -> float:
        return min((trip.speed, *self.speed_limits)) * self._pace

    def _end_drive(self) -> Trip | None:
        """None if the order was withdrawn after the physics had finished it."""
        was_driving, self._driving = self._driving, False
        return self.orders[0] if was_driving and isinstance(self.orders[0], Trip) else None

    def _begin_task(self, trip: Trip, site: Site) -> None:
        if not self._robot.busy or self.orders[0] is not trip or self._driving:
            return
        offers = [(goal, task) for goal in self._stage.monitors.values() if (task := goal.task_at(self._name, site))]
        needed = [(goal, task) for goal, task in offers if goal.active and site in goal.remaining]
        if not needed and any(goal.state == "pending" for goal, _ in offers):
            self._stage.waiting_for_goal.append(partial(self._begin_task, trip, site))
            return
        goal, task = next(iter(needed or offers), (None, Task(0.0, 0.0)))
        self._task = (goal, site) if goal else None
        luck = self._stage.luck("task", goal.name if goal else "", site.name)
        finish = partial(self._finish_task, goal, site, draw(task.energy, luck))
        if self._appointment:
            self._appointment.cancel()
        self._appointment = self._stage.at(self._stage.time + draw(task.dwell, luck), finish)

    def _finish_task(self, goal: Monitor | None, site: Site, energy: float) -> None:
        self._task, affordable = None, self._robot.energy > energy
        self.lose_energy(energy)
        if affordable:
            self._finish_order()
            self._stage.note(self._name, "task done" if goal else "had no task", site.name)
            self._announce(TaskDone(robot=self._robot, site=site, goal=goal))

    def _dock(self, charger: Charger, until: float) -> None:
        self._stage.note(self._name, "charging", charger.name)
        self._plug_in(charger, until)

    def _plug_in(self, charger: Charger, until: float) -> None:
        """Called again when it should be done, since a fault may have taken energy meanwhile."""
        lacking, gain = min(until, self._spec.capacity) - self._robot.energy, charger.rate - self._spec.idle_power
        self._stage.physics.set_supply(self._number, charger.rate)
        if lacking > 1e-9 * self._spec.capacity:
            due = self._stage.time + (
                max(lacking / gain, self._stage.scenario.clock.time_step) if gain > 0 else math.inf
            )
            self._appointment = self._stage.at(due, partial(self._plug_in, charger, until))
        else:
            self._appointment = self._stage.soon(partial(self._finish_charging, charger))

    def _finish_charging(self, charger: Charger) -> None:
        self._unplug()
        self._finish_order()
        self._stage.note(self._name, "charged", charger.name)
        self._announce(Charged(robot=self._robot, charger=charger, energy=self._robot.energy))

    def _unplug(self) -> None:
        if self._at_charger:
            self._stage.physics.set_supply(self._number, 0.0)
            self._stations.leave(self._at_charger, self._name)
            self._at_charger = None

    def _finish_order(self) -> None:
        self.orders.popleft()
        self._stage.upsets += 1
        self._under_way = False
        self._begin_soon()

    def _interrupt(self) -> None:
        if self._appointment:
            self._appointment.cancel()
        self._unplug()
        self._task = None
        self._under_way = self._driving = False
        self._stage.physics.halt(self._number)
