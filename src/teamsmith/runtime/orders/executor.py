"""Carries out a robot's queue of orders. It knows the steps that orders yield, and no order."""

import math
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from types import GeneratorType
from typing import Any

from teamsmith.algorithm import EnergyLevel, Packet, Point
from teamsmith.algorithm.orders.base import Order
from teamsmith.algorithm.orders.context import (
    SAME_INSTANT,
    Acquire,
    BlockedError,
    Drive,
    Interrupt,
    Step,
    Wait,
    WaitForGoals,
)
from teamsmith.model.scenario import instant
from teamsmith.model.trace import Activity
from teamsmith.runtime.comms.dispatch import Dispatcher
from teamsmith.runtime.core.events import EventQueue, Scheduled
from teamsmith.runtime.core.state import State
from teamsmith.runtime.orders.context import RobotContext
from teamsmith.runtime.orders.drivetrain import Drivetrain
from teamsmith.runtime.orders.lifts import Rider
from teamsmith.support.errors import counted, listed


class OrderExecutor:
    """The first order in the queue is the one under way. Between two of its steps, the robot costs no Python."""

    def __init__(
        self,
        context: RobotContext,
        drivetrain: Drivetrain,
        state: State,
        events: EventQueue,
        dispatcher: Dispatcher,
        turn: int,
        rider: Rider | None,
    ) -> None:
        self._rider = rider
        self._turn = turn  # of its work, within an instant
        self.orders: deque[Order] = deque()
        self.drivetrain, self._context, self._state = drivetrain, context, state
        self._events, self._dispatcher = events, dispatcher
        self._robot, self._name, self._number = context.robot, context.robot.name, state.number_of[context.robot.name]
        self._steps: Generator[Step, None, None] | None = None  # of the first order, once it has begun
        self._step: Any = None  # the last that it has yielded
        self._under_way = False  # that step is, or the order is about to begin
        self._scheduled: Scheduled | None = None
        self._alerts: set[float] = set()
        self._busy_until = self._queue_wait = 0.0
        self._queued_at: tuple[float, Point] | None = None

    @property
    def queue_wait(self) -> float:
        return self._queue_wait + (self._events.time - self._queued_at[0] if self._queued_at else 0.0)

    @property
    def is_idle(self) -> bool:
        return not self.orders and self.drivetrain.velocity is None

    @property
    def is_at_work(self) -> bool:
        """It moves, is in the air, or does a task. Standing by and being filled up are no work."""
        now, step = self._state.physics.state(self._number), self._step if self._steps and self._under_way else None
        has_task = isinstance(step, Wait) and not step.is_queueing and self.orders[0].is_work
        return bool(has_task or self.drivetrain.is_driving or now.speed or now.z)

    @property
    def activity(self) -> Activity:
        """While it works and has an order."""
        step, order = self._step if self._steps and self._under_way else None, self.orders[0]
        if self._queued_at or (isinstance(step, Wait) and step.is_queueing):
            return Activity.QUEUEING
        if self.drivetrain.is_driving or (self._rider and self._rider.is_in_a_car):
            return Activity.DRIVING
        if not isinstance(step, Wait):
            return Activity.OUT_OF_ACTION if self.drivetrain.is_broken else Activity.IDLE
        return Activity.__members__.get(order.activity.upper(), Activity.WORKING if order.is_work else Activity.IDLE)

    def receive(self, order: Order) -> None:
        self._state.revision += 1
        order.apply_to(self)

    def enqueue(self, order: Order) -> None:
        if order.takes_over and not self._is_taken_over():
            self.drivetrain.velocity = None
            self.drivetrain.halt()
        self.orders.append(order)
        self._go_on_soon()

    def clear(self) -> None:
        steps, self._steps, self.drivetrain.velocity = self._steps, None, None
        self.orders.clear()
        self._pause()
        if steps and not steps.gi_running:  # type: ignore[attr-defined]
            with suppress(Interrupt):  # a `finally` block may spend the last energy
                steps.close()
        self._context.let_go()
        self._context.leave_for(None)
        self._announce()

    def abandon(self) -> Generator[Step, None, None] | None:
        """The steps of the order under way, which nothing will resume any more."""
        steps, self._steps = self._steps, None
        return steps

    def keep_velocity(self, velocity: Sequence[float]) -> None:
        if self.orders:
            self.clear()
            if self._is_taken_over():  # by an order that was given as the last one ended
                return
        self._context.leave_for(None)
        self.drivetrain.velocity = velocity
        self.drivetrain.cruise()

    def switch_tools_off(self) -> None:
        self._context.tools.switch_all_off()

    def hold_altitude(self, altitude: float | None) -> None:
        self.drivetrain.hold(altitude)

    def tell(self, packet: Packet) -> None:
        self._events.soon(partial(self._dispatcher.tell_onboard, self._name, packet))

    def alert_below(self, energy: float) -> None:
        self._alerts.add(energy)
        self._state.physics.set_alarm(self._number, max(self._alerts))

    def step_aside(self, find_spot: Callable[[], Point | None]) -> bool:
        is_queued = self._steps and self._under_way and isinstance(self._step, Acquire) and self._step.place
        is_free = self.is_idle or is_queued or self._state.can_be_pushed(self._name)
        return bool(is_free) and self.drivetrain.step_aside(find_spot)

    def on_arrived(self) -> None:
        if self.drivetrain.end():
            self._resume()

    def on_blocked(self, reason: str) -> None:
        if self.drivetrain.end():
            self._resume(self.drivetrain.blocked(self._step, reason))

    def on_low_energy(self) -> None:
        energy = self._robot.energy
        passed = {level for level in self._alerts if energy < level}
        self._alerts -= passed
        self._state.physics.set_alarm(self._number, max(self._alerts, default=0.0))
        if passed and self._robot.working:
            self._dispatcher.announce(self._name, EnergyLevel(robot=self._robot, energy=energy, empty=False))

    def on_empty_battery(self) -> None:
        self._state.run_out(self._name)
        self.reconsider()
        left = [site.name for site in self._robot.assigned]
        self._context.log("empty", f"{counted(len(left), 'site')} left ({listed(left)})" if left else "")
        self._dispatcher.announce(self._name, EnergyLevel(robot=self._robot, energy=0.0, empty=True))

    def reconsider(self) -> None:
        """A failure has begun or ended. A drive later goes on where it was, and any other step is interrupted."""
        drivetrain, step = self.drivetrain, self._step if self._steps and self._under_way else None
        drivetrain.land_or_rise()
        self._context.tools.update()
        if drivetrain.is_broken and not drivetrain.is_driving:
            drivetrain.halt()  # it may be stepping aside
        cannot_drive = drivetrain.is_broken and (drivetrain.is_driving or not self.orders)
        cannot_work = isinstance(step, Wait) and step.as_long_as and not step.as_long_as()
        if cannot_drive or cannot_work or not self._robot.working:
            if drivetrain.is_driving:
                self._step = drivetrain.rest_of(self._step)
            self._pause()
            self._context.leave_for(None)
            if step is not None and not (isinstance(step, Drive) and (step.early or not step.insists)):
                self._context.let_go()
                self._resume(Interrupt())
        elif isinstance(step, Wait) and step.is_estimate and self._scheduled:
            self._scheduled.cancel()
            self._wait(SAME_INSTANT)
        self._stay(self._busy_until)
        drivetrain.cruise()
        self._go_on_soon()

    def _is_taken_over(self) -> bool:
        return bool(self.orders) and any(order.takes_over for order in self.orders)

    def _pause(self) -> None:
        if self._scheduled:
            self._scheduled.cancel()
        self._under_way = False
        self.drivetrain.halt()
        self._stay(0.0)
        self._leave_queue()

    def _stay(self, until: float) -> None:
        self._busy_until = until
        self.drivetrain.stay(until, self._context.shares_its_place)

    def _leave_queue(self) -> None:
        self._queue_wait, self._queued_at = self.queue_wait, None

    def _go_on_soon(self) -> None:
        """Not at once, so that the hook that is running can still change the queue."""
        if self.orders and not self._under_way and self._state.working[self._number]:
            self._under_way, self._scheduled = True, self._events.soon(self._go_on, self._turn)

    def _go_on(self) -> None:
        if not self._steps:
            self._steps = self._steps_of(self.orders[0])
            self._resume()
        elif self._perform():
            self._resume()

    def _steps_of(self, order: Order) -> Generator[Step, None, None]:
        steps = order.run(self._context)
        if isinstance(steps, GeneratorType):
            yield from self._rider.with_lifts(steps) if self._rider else steps
        elif steps is not None:
            raise TypeError(f"{type(order).__name__}.run() must yield its steps, and return nothing")
        self._context.expect_yield_of(None)

    def _resume(self, error: Exception | None = None) -> None:
        """Runs the order to its next step that takes time, or to its end, and then makes its announcements."""
        while steps := self._steps:
            try:
                step = steps.throw(error) if error else next(steps)
            except StopIteration:
                self._finish(steps)
            except BlockedError as blocked:
                self._context.give_up(blocked)
                self._finish(steps)
            except Interrupt:
                self._steps = None
                self._context.let_go()
            else:
                self._context.expect_yield_of(step)
                if self._steps is steps:  # or it has stopped its own robot
                    self._step, error = step, None
                    if self._perform():
                        continue
            break
        if self._context.announcements:
            self._announce()

    def _perform(self) -> bool:
        """Begins the step, if the robot can. Returns whether it is over at once."""
        if not (perform := _PERFORMERS.get(type(self._step))):  # raised in the order, so that its line is shown
            wanted = "context.drive(...), wait(...) or acquire(...)"
            self._resume(TypeError(f"an order yields {wanted}, not {self._step!r}"))
            return False
        self._under_way = self._state.working[self._number]
        return self._under_way and bool(perform(self, self._step))

    def _drive(self, step: Drive) -> bool:
        self._context.leave_for(step.site)
        if self.drivetrain.is_broken:
            self._under_way = False  # until it recovers, or the orders change
        elif not self.drivetrain.begin(step):
            if step.brakes and all(point == self._robot.position for point in step.route):
                return True
            self._resume(BlockedError("it has no drive, or its top speed is 0", step))
        return False

    def _wait(self, step: Wait) -> None:
        events, go_on, turn = self._events, self._resume, self._turn
        if step.is_queueing:
            self._queue_wait += step.seconds
        elif step.seconds or self._busy_until > events.time:
            self._stay(instant(events.time + step.seconds) if step.seconds < events.clock.duration else math.inf)
        self._scheduled = (
            events.at(events.time + step.seconds, go_on, turn) if step.seconds else events.soon(go_on, turn)
        )

    def _wait_for_goals(self, step: WaitForGoals) -> None:
        self._scheduled = self._context.after_next_goal_change(self._resume)

    def _acquire(self, step: Acquire) -> bool:
        if not (is_granted := self._context.request(step, self._take_place)):
            self._queued_at = self._events.time, self._robot.position
            self._context.log("queued", step.resource)
        return is_granted

    def _take_place(self) -> None:
        self.drivetrain.halt()  # it may be on its way to where it was to wait
        asked_at = self._queued_at[1] if self._queued_at else self._robot.position
        self._leave_queue()
        if not self._step.place and self._robot.distance_to(asked_at) > 1e-6:  # it has made way meanwhile
            self._step = Drive((asked_at,), None)
            self._perform()
        else:
            self._resume()

    def _finish(self, steps: object) -> None:
        if self._steps is steps:
            self.orders.popleft()
            self._steps, self._under_way = None, False
            self._state.revision += 1
            self._context.let_go()
            self._go_on_soon()
            if self._context.keeps_anything:
                self._events.soon(self._leave_if_idle)

    def _leave_if_idle(self) -> None:
        if not self.orders:
            self._context.leave_for(None)

    def _announce(self) -> None:
        while self._context.announcements:
            self._dispatcher.announce(self._name, self._context.announcements.popleft())


_PERFORMERS: dict[type, Callable[[OrderExecutor, Any], bool | None]] = {
    Drive: OrderExecutor._drive,
    Wait: OrderExecutor._wait,
    WaitForGoals: OrderExecutor._wait_for_goals,
    Acquire: OrderExecutor._acquire,
}
