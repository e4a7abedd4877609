"""Robots and parts break down at random times, and a crew repairs them."""

from collections.abc import Callable, Mapping
from functools import partial

from teamsmith.model import limits
from teamsmith.model.hardware import Reliability, Robot
from teamsmith.model.mishaps import BREAKDOWN
from teamsmith.runtime.core.events import FAULTS, EventQueue
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.core.state import State
from teamsmith.runtime.faults import FaultInjector
from teamsmith.runtime.orders.executor import OrderExecutor
from teamsmith.runtime.resources import Resource
from teamsmith.support.errors import TooLargeError


class Breakdowns:
    """Chances to break down come as a Poisson process, and one counts only if it finds its robot or part exposed.

    That makes each time up exponential, in working time too, and gives a robot the same luck in every design.
    """

    def __init__(
        self,
        state: State,
        events: EventQueue,
        streams: RandomStreams,
        faults: FaultInjector,
        executors: Mapping[str, OrderExecutor],
        catch_up: Callable[[], None],
    ) -> None:
        self._state, self._events, self._streams = state, events, streams
        self._fail, self._executors, self._catch_up = faults.fail, executors, catch_up
        size = state.scenario.repair_crew
        self._crew = Resource(limits.BREAKDOWNS if size is None else size)
        self._broken: set[str] = set()

    def schedule(self) -> None:
        modes = [(robot, mode) for robot in self._state.scenario.robots for mode in robot.reliabilities]
        if sum(self._events.clock.duration / mode.mtbf for _, mode in modes) > limits.BREAKDOWNS:
            raise TooLargeError(f"there could be more than {limits.BREAKDOWNS:,} breakdowns in one run")
        for robot, mode in modes:
            self._plan(robot, mode, f"{robot.name}.{mode.part}.{mode.name}")

    def _plan(self, robot: Robot, mode: Reliability, key: str) -> None:
        time = self._events.time + mode.mtbf * self._streams.stream("breakdown", key).expovariate(1.0)
        self._events.at(time, partial(self._strike, robot, mode, key), FAULTS)

    def _strike(self, robot: Robot, mode: Reliability, key: str) -> None:
        self._plan(robot, mode, key)
        seconds = None if mode.repair is None else self._streams.draw(mode.repair, "repair", key)
        if key in self._broken or (mode.mtbf_of and not self._is_at_work(robot, mode.part)):
            return
        # Without its drive or a battery, a robot is taken out of service. So it is not flat when it is mended.
        is_vital = mode.part in (each.name for each in (robot.drive, *robot.batteries) if each)
        cause = f"{BREAKDOWN} of its {mode.part}" if is_vital else BREAKDOWN
        self._catch_up()
        self._broken.add(key)
        self._state.broken_down[robot.name] += (is_whole := is_vital or not mode.part)
        mend = self._fail(cause, robot.name, None if is_whole else mode.part, mode.part or None)

        def finish() -> None:
            self._catch_up()
            self._broken.remove(key)
            self._state.broken_down[robot.name] -= is_whole
            mend()
            self._crew.release(key)

        def begin() -> None:
            self._events.at(self._events.time + (seconds or 0.0), finish, FAULTS)

        if seconds is not None and self._crew.request(key, begin):
            begin()

    def _is_at_work(self, robot: Robot, part: str) -> bool:
        is_busy = robot.tool(part) or self._executors[robot.name].is_at_work
        return bool(is_busy) and self._state.is_in_use(robot.name, part)
