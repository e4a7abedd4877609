"""One run from start to end: builds its parts, gives each what it uses, and turns the clock.

Everything happens at its own time. At one instant, things go in this order:

1. The physics' signals, robot by robot in the order of their names: arrivals, energy levels and footprints.
2. New values of variables from an outside simulator.
3. The robots' own work, in the same order: the ends of waits, and the starts of orders.
4. Faults, and batteries that have run out. So work that ends at an instant counts before a failure at that instant.
5. The rest, in the order in which it was scheduled: timers, late messages, and all that has been put off. A tick lets
   all that is due by then go first. Work that any of these brings about goes at once.
6. The deadlines of goals, so that work done on the deadline counts.

Faults at 0 s are in place before goals start and the algorithm's `on_start` runs, and are announced after that.
"""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from teamsmith.algorithm import Algorithm, Mesh, Swarm
from teamsmith.algorithm.base import has_own_hook
from teamsmith.algorithm.events import Event
from teamsmith.algorithm.orders.context import CROWDED, NO_HEADWAY, OFF_THE_LANES, WALLED_IN
from teamsmith.algorithm.settings import with_settings
from teamsmith.goals.metrics import Outcome
from teamsmith.model import limits
from teamsmith.model.expressions import Reference
from teamsmith.model.run import Wait
from teamsmith.model.scenario import Scenario, instant
from teamsmith.model.values import tidy
from teamsmith.navigation.itineraries import Itineraries
from teamsmith.runtime.breakdowns import Breakdowns
from teamsmith.runtime.comms.dispatch import Dispatcher
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.core.events import FAULTS, EventQueue
from teamsmith.runtime.core.goals import Goals
from teamsmith.runtime.core.log import EventLog
from teamsmith.runtime.core.randomness import RandomStreams
from teamsmith.runtime.core.state import State
from teamsmith.runtime.core.watches import Watches
from teamsmith.runtime.faults import FaultInjector
from teamsmith.runtime.gusts import start_gusts
from teamsmith.runtime.hosting.central import CentralContext
from teamsmith.runtime.hosting.layouts import laid_out
from teamsmith.runtime.hosting.onboard import OnboardTeam
from teamsmith.runtime.observers.scoring import as_number
from teamsmith.runtime.orders.context import RobotContext
from teamsmith.runtime.orders.drivetrain import Drivetrain
from teamsmith.runtime.orders.executor import OrderExecutor
from teamsmith.runtime.orders.lifts import Lifts, Rider
from teamsmith.runtime.orders.parking import Parking
from teamsmith.runtime.orders.robot import CommandedRobot
from teamsmith.runtime.orders.tools import Tools
from teamsmith.runtime.resources import Resources
from teamsmith.runtime.sensing import Sensors
from teamsmith.simulators.contract import Simulator
from teamsmith.simulators.embedded.kernel.interface import Signal, SignalKind
from teamsmith.simulators.radio import RadioChannel
from teamsmith.support.errors import InputError, RefusedError

if TYPE_CHECKING:
    from teamsmith.middleware.channels import Channel
    from teamsmith.middleware.remote import RemoteAlgorithm
    from teamsmith.runtime.observers.observer import Observer
    from teamsmith.runtime.observers.recording import Recorder

_MOMENT = 0.01  # s; events this near to each other count as at one time
_HANDLERS: dict[int, Callable[[OrderExecutor], None]] = {
    SignalKind.ARRIVED: OrderExecutor.on_arrived,
    SignalKind.NO_ROUTE: partial(OrderExecutor.on_blocked, reason=WALLED_IN),
    SignalKind.STUCK: partial(OrderExecutor.on_blocked, reason=CROWDED),
    SignalKind.NO_HEADWAY: partial(OrderExecutor.on_blocked, reason=NO_HEADWAY),
    SignalKind.ENERGY_LOW: OrderExecutor.on_low_energy,
}


class Simulation:
    """Its time, log and use of chance can be read however the run has ended, and its results if it came to its end."""

    def __init__(
        self,
        scenario: Scenario,
        simulator: Simulator,
        seed: int,
        *,
        keeps_whole_log: bool,
        measures_usage: bool,
        recorder: "Recorder | None",
        tracer: "Observer | None",
    ) -> None:
        self.events = EventQueue(scenario.clock)
        self.log = EventLog(self.events, is_whole=keeps_whole_log or recorder is not None or tracer is not None)
        self.usage: dict[str, float] = {}
        self.streams = RandomStreams(seed)
        self._scenario, self._simulator, self._seed = scenario, simulator, seed
        self._measures_usage, self._recorder, self._tracer = measures_usage, recorder, tracer
        self._remote: RemoteAlgorithm | None = None
        self._executors: list[OrderExecutor] = []
        self._events_now, self._counted_until = 0, 0.0

    def run(self, code: Mapping[str, Any], reach: "Callable[[], Channel] | None") -> None:
        """`code` holds the classes and functions that the scenario names. `reach` leads to an algorithm elsewhere."""
        self._code, self._scenario = code, laid_out(self._scenario, code, self.streams)
        if reach:
            from teamsmith.middleware.remote import RemoteAlgorithm

            self._remote = remote = RemoteAlgorithm()
            self.streams.tests_of_use.append(lambda: remote.used_seed)
        with ExitStack() as self._opened:
            self._build()
            if self._measures_usage or self._state.physics.is_paced:
                self._measure_usage()
            self._goals.schedule()
            if self._tracer:
                self._tracer.start(self._state, self.events, self._goals, self._central.values)
                self._opened.callback(self._tracer.stop)
                self.log.listener = self._tracer.hear
            if self._recorder:
                self._recorder.start(self._algorithm, self._seed)
            if self._remote and reach:
                with self._remote.conversation(reach(), self._scenario, self._seed):
                    self._run_to_the_end()
            else:
                self._algorithm.__init__()  # type: ignore[misc]
                self._algorithm.on_start()
                self._run_to_the_end()
            if self._recorder:
                self._recorder.end()

    def result(self, reference: Reference) -> Any:
        if reference.source == "code":
            return partial(self._call_metric, reference.name)
        if reference.source == "goal":
            goal, field = self._goals.monitors[reference.name], reference.field
            return (
                goal.result(field) if field in goal.samples else as_number(goal.result(field), f"{goal.name}.{field}")
            )
        return self._state.reading(reference.name, reference.field)

    def waits(self) -> list[Wait]:
        return self._state.physics.waits()

    def progress(self) -> dict[str, float]:
        """Of the goals that were not met."""
        goals = self._goals.monitors
        return {name: round(goal.progress(), 6) for name, goal in goals.items() if not goal.result("met")}

    def close(self) -> None:
        """Once the results are read. The garbage collector would run orders' `finally` blocks in some later run."""
        logged, unfinished = len(self.log.entries), [executor.abandon() for executor in self._executors]
        for steps in filter(None, unfinished):
            with suppress(Exception):
                steps.close()
        del self.log.entries[logged:]
        for store in self._state.stores if self._executors else ():  # or the collector would have to walk through them
            store.clear()

    def _call_metric(self, name: str, *arguments: Any) -> Any:
        robots, goals = list(self._state.robots.values()), self._goals.monitors
        outcome = Outcome(duration=self.events.time, robots=robots, goals=goals, log=self.log.in_order())
        return as_number(self._code[name](outcome, *arguments), f"the result of {name}")

    def _measure_usage(self) -> None:
        """From now until just before the simulator is closed, so that starting it does not count."""
        from teamsmith.runtime.observers.usage import Stopwatch

        stopwatch = Stopwatch()
        self._opened.callback(lambda: self.usage.update(stopwatch.usage(self.events.time)))

    def _build(self) -> None:
        from teamsmith.simulators.opening import open_physics

        scenario, events, log, streams = self._scenario, self.events, self.log, self.streams
        self._state = state = State(scenario, open_physics(self._simulator, scenario, self._seed, self._opened))
        streams.tests_of_use.append(state.physics.used_seed)
        self._watches = watches = Watches(state)
        self._goals = goals = Goals(state, events, log, streams, watches, self._code, self._tell_algorithm)
        link, resources = Link(state, events, streams), Resources(scenario.world)
        physics = state.physics
        dispatcher = Dispatcher(link, goals, self._tell_algorithm)
        itineraries = [
            Itineraries(scenario.world, spec, partial(physics.planner, number), physics.is_managed(number))
            for number, spec in enumerate(scenario.robots)
        ]
        robots = {
            spec.name: CommandedRobot(spec, state, link, goals.ledger, own)
            for spec, own in zip(scenario.robots, itineraries, strict=True)
        }
        parking, lifts = Parking(state), Lifts(state, resources, goals.leaving_out_of_paths)
        for turn, number in enumerate(state.physics.by_name, -len(robots)):
            robot, drivetrain = (
                robots[scenario.robots[number].name],
                Drivetrain(scenario.robots[number], state, streams),
            )
            tools = Tools(scenario.robots[number], drivetrain, state, events, log, goals, dispatcher)
            context = RobotContext(robot, drivetrain, tools, state, events, log, streams, goals, resources, parking)
            rider = Rider(context, itineraries[number], lifts) if itineraries[number].rides_lifts else None
            robot._executor = OrderExecutor(context, drivetrain, state, events, dispatcher, turn, rider)
            parking.steppers[number] = robot._executor.step_aside
        state.robots.update(robots)
        for spec in scenario.robots:
            if spec.capacity <= sum(battery.used for battery in spec.batteries):
                state.run_out_if_empty(spec.name)
        self._executors = [robot._executor for robot in robots.values()]
        state.meters |= {"traffic_wait": state.physics.waited, "queue_wait": lambda n: self._executors[n].queue_wait}
        state.activities = lambda: (
            (number, each.activity)
            for number, each in enumerate(self._executors)
            if each.orders and state.working[number]
        )
        start_gusts(state, events, streams)
        if self._simulator.has_driver and scenario.world.keep_outs:
            from teamsmith.runtime.observers.trespass import guard_keep_outs

            guard_keep_outs(state, events)
        self._central = CentralContext(state, events, dispatcher)
        sensors = Sensors(state, events, log, streams, dispatcher)
        sensors.watch_for_objects(watches)
        executors = dict(zip(robots, self._executors, strict=True))
        faults = FaultInjector(state, events, log, streams, link, dispatcher, sensors, executors, goals.expect_change)
        faults.schedule()
        Breakdowns(state, events, streams, faults, executors, goals.expect_change).schedule()
        if scenario.onboard:
            kinds = (self._code[part.code] for part in scenario.onboard if part.robots)
            if self._simulator.has_radio and any(issubclass(kind, Swarm | Mesh) for kind in kinds):
                raise RefusedError(
                    "a Swarm's or Mesh's broadcasts are no packets, so no network simulator can carry them"
                )
            team = OnboardTeam(
                state,
                events,
                streams,
                link,
                dispatcher,
                self._central,
                goals.monitors,
                self._open_radio,
                all_contend=self._simulator.has_radio,
            )
            events.soon(partial(team.start, self._code, robots))
        self._build_algorithm(list(robots.values()))

    def _build_algorithm(self, robots: list[CommandedRobot]) -> None:
        scenario, central = self._scenario, self._central
        assert scenario.algorithm
        kind = self._code.get(scenario.algorithm.code, Algorithm)
        self._algorithm: Algorithm = self._remote or with_settings(kind, scenario.algorithm.settings)
        algorithm, recorder = self._algorithm, self._recorder
        algorithm._teamsmith_context = (
            recorder.listen_in(self._state, self._goals, central, robots) if recorder else central
        )
        algorithm.robots = robots
        algorithm.sites = list(scenario.world.sites)
        algorithm.chargers, algorithm.supplies = list(scenario.world.chargers), list(scenario.world.supplies)
        algorithm.regions = dict(self._state.regions)
        algorithm.behaviours = dict(central.behaviours)
        algorithm.goals = dict(self._goals.monitors)
        algorithm.parameters = tidy(scenario.parameters)
        algorithm.duration = scenario.clock.duration
        algorithm.rng = self.streams.generator("algorithm")

    def _open_radio(self) -> RadioChannel:
        from teamsmith.simulators.opening import open_radio

        channel = open_radio(self._simulator, self._scenario, self._seed, self._state.physics)
        self._opened.callback(channel.close)
        self.streams.tests_of_use.append(lambda: channel.used_seed)
        return channel

    def _tell_algorithm(self, event: Event) -> None:
        if self._recorder:
            self._recorder.event(event)
        if self._remote:
            self._remote.tell(event)
        else:
            event.deliver_to(self._algorithm)

    def _listens(self, kind: str) -> bool:
        return kind in self._remote.subscribed if self._remote else has_own_hook(self._algorithm, f"on_{kind}")

    def _run_to_the_end(self) -> None:
        if self._listens("variable"):
            self._central.start_publishing()
        self._goals.keep_current_if_awaited(by_algorithm=self._listens("goal"))
        end = instant(self._scenario.clock.duration)
        deadline = -1.0
        while deadline < end:
            self._run_until(deadline := self._goals.next_deadline())
            self._goals.close(at_end=deadline == end)

    def _run_until(self, deadline: float) -> None:
        events, physics, new_watches = self.events, self._state.physics, self._watches.new
        while True:
            while action := events.pop_due():
                self._count_event()
                action()
            if new_watches:
                physics.watch(new_watches)
                new_watches.clear()
            before, (events.time, signals) = events.time, physics.advance(events.next_time(deadline))
            if before == events.time and not signals:
                return
            if events.time >= self._counted_until:
                self._events_now, self._counted_until = 0, events.time + min(events.clock.time_step, _MOMENT)
            for signal in signals:
                self._dispatch(signal)
            while physics.news:
                self._central.receive(*physics.news.pop(0))

    def _dispatch(self, signal: Signal) -> None:
        if (
            signal.kind == SignalKind.NO_ROUTE
            and self._scenario.world.lanes
            and self._state.physics.is_managed(signal.robot)
        ):
            self._count_event()
            self._executors[signal.robot].on_blocked(OFF_THE_LANES)
        elif signal.kind in _HANDLERS:
            self._count_event()
            _HANDLERS[signal.kind](self._executors[signal.robot])
        elif signal.kind == SignalKind.ENERGY_GONE:
            self._goals.expect_change()
            self.events.soon(self._executors[signal.robot].on_empty_battery, FAULTS)
        elif signal.kind == SignalKind.PATHS_FULL:
            self._goals.take_paths()
        else:
            self._watches.cross(signal.watch, signal.kind == SignalKind.ENTERED)

    def _count_event(self) -> None:
        self._events_now += 1
        if self._events_now > limits.EVENTS_AT_ONE_TIME:
            raise InputError(
                f"more than {limits.EVENTS_AT_ONE_TIME:,} events at {self.events.time:g} s: "
                "the algorithm keeps answering an event with one that is due at once"
            )
