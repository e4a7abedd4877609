"""Plays one scenario from start to end."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from teamsmith.algorithm import Algorithm
from teamsmith.algorithm.base import has_own_hook
from teamsmith.algorithm.settings import with_settings
from teamsmith.goals.outcome import Outcome
from teamsmith.model import limits
from teamsmith.model.expressions import Reference
from teamsmith.model.run import LogEntry
from teamsmith.model.scenario import Scenario
from teamsmith.model.values import tidy
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.core.randomness import Dice
from teamsmith.runtime.core.state import Stage
from teamsmith.runtime.faults import Saboteur
from teamsmith.runtime.hosting.central import AlgorithmHost
from teamsmith.runtime.hosting.layouts import laid_out
from teamsmith.runtime.hosting.onboard import Crew
from teamsmith.runtime.observers.scoring import as_number, storable_entry, stored_log
from teamsmith.runtime.orders.executor import Body
from teamsmith.runtime.orders.robot import CommandedRobot
from teamsmith.runtime.resources import Stations
from teamsmith.runtime.sensing import Senses
from teamsmith.simulators.contract import Signal, SignalKind, Simulator
from teamsmith.support.errors import InputError

if TYPE_CHECKING:
    from teamsmith.middleware.channels import Channel
    from teamsmith.middleware.remote import RemoteAlgorithm
    from teamsmith.runtime.observers.recording import Recorder
    from teamsmith.runtime.observers.tracing import TraceRecorder

_LATEST_NEWS_SECONDS = 1.0
_HANDLERS: dict[int, Callable[[Body], None]] = {
    SignalKind.ARRIVED: Body.handle_arrival,
    SignalKind.NO_ROUTE: partial(Body.handle_blockage, reason="walls leave no way there"),
    SignalKind.STUCK: partial(Body.handle_blockage, reason="something was in the way for too long"),
    SignalKind.ENERGY_LOW: Body.handle_low_energy,
    SignalKind.ENERGY_GONE: Body.handle_empty_battery,
}


class Director:
    _stage: Stage

    def __init__(
        self,
        simulator: Simulator,
        seed: int,
        *,
        keeps_whole_log: bool,
        measures_usage: bool = False,
        recorder: "Recorder | None" = None,
        tracer: "TraceRecorder | None" = None,
    ) -> None:
        self.usage: dict[str, float] = {}
        self._measures_usage = measures_usage
        self._keeps_whole_log = keeps_whole_log or recorder is not None or tracer is not None
        self._recorder = recorder
        self._camera = tracer
        self._remote: RemoteAlgorithm | None = None
        self._dice = Dice(seed)
        self._simulator = simulator
        self._seed = seed
        self._events_now = 0
        self._opened = ExitStack()

    @property
    def time(self) -> float:
        return self._stage.time if hasattr(self, "_stage") else 0.0

    @property
    def log(self) -> tuple[LogEntry, ...]:
        return stored_log(self.whole_log, self._stage.monitors) if hasattr(self, "_stage") else ()

    @property
    def whole_log(self) -> list[LogEntry]:
        """Goals that follow the track learn of things late, so their entries are sorted in."""
        return sorted(map(storable_entry, self._stage.log), key=attrgetter("time")) if hasattr(self, "_stage") else []

    @property
    def met_chance(self) -> bool:
        """Whether the seed had any bearing on the run."""
        if self._remote and self._remote.used_seed:
            return True
        return hasattr(self, "_stage") and (self._dice.were_thrown or self._stage.physics.used_seed())

    def play(self, scenario: Scenario, code: Mapping[str, Any], reach: "Callable[[], Channel] | None" = None) -> None:
        """`code` holds the classes and functions that the scenario names. `reach` leads to an algorithm elsewhere."""
        self._code = code
        if reach:
            from teamsmith.middleware.remote import RemoteAlgorithm

            self._remote = RemoteAlgorithm()
        scenario = laid_out(scenario, code, self._dice)
        self._set_up(scenario)
        if self._measures_usage or self._stage.physics.is_paced:
            self._measure_usage()
        self._stage.schedule_goals()
        if self._camera:
            self._camera.start(self._stage, self._host)
            self._opened.callback(self._camera.stop)
        if self._recorder:
            self._recorder.start(self._algorithm, self._seed)
        if self._remote and reach:
            with self._remote.conversation(reach(), scenario, self._seed):
                self._run_to_the_end()
        else:
            self._algorithm.__init__()  # type: ignore[misc]
            self._algorithm.on_start()
            self._run_to_the_end()
        if self._recorder:
            self._recorder.end()

    def close(self) -> None:
        """The results can still be read afterwards."""
        self._opened.close()

    def result(self, reference: Reference) -> Any:
        if reference.source == "code":
            return partial(self._call_metric, reference.name)
        if reference.source == "goal":
            value = self._stage.monitors[reference.name].result(reference.field)
            return as_number(value, f"{reference.name}.{reference.field}")
        return self._stage.reading(reference.name, reference.field)

    def progress(self) -> dict[str, float]:
        """Of the goals that were not met."""
        return {name: round(goal.progress(), 6) for name, goal in self._stage.monitors.items() if not goal.met}

    def _measure_usage(self) -> None:
        """From now until just before the simulator is closed, so that starting it does not count."""
        from teamsmith.runtime.observers.usage import Stopwatch

        stopwatch = Stopwatch()
        self._opened.callback(lambda: self.usage.update(stopwatch.usage(self.time)))

    def _call_metric(self, name: str, *arguments: Any) -> Any:
        stage = self._stage
        outcome = Outcome(
            duration=stage.time, robots=list(stage.robots.values()), goals=stage.monitors, log=self.whole_log
        )
        return as_number(self._code[name](outcome, *arguments), f"the result of {name}")

    def _set_up(self, scenario: Scenario) -> None:
        assert scenario.algorithm
        physics = self._opened.enter_context(closing(self._simulator.open(scenario, self._seed)))
        self._stage = stage = Stage(scenario, physics, self._dice, self._code)
        stage.keeps_whole_log = self._keeps_whole_log
        link, stations = Link(stage), Stations()
        make_robot = self._recorder.robot if self._recorder else CommandedRobot
        robots = [make_robot(robot, stage, link, stations) for robot in scenario.robots]
        stage.robots.update((robot.name, robot) for robot in robots)
        self._bodies = [robot._body for robot in robots]
        self._host = AlgorithmHost(stage, link)
        Senses(stage, link).watch_for_objects()
        Saboteur(stage, link, dict(zip(stage.robots, self._bodies, strict=True))).schedule()
        if scenario.onboard:
            crew = Crew(stage, link, self._host, {robot.name: robot for robot in robots})
            stage.soon(partial(crew.start, self._code, self._dice))  # after the central algorithm and faults at 0 s

        named, recorder = scenario.algorithm, self._recorder
        self._algorithm: Algorithm = self._remote or with_settings(
            self._code.get(named.code, Algorithm), named.settings
        )
        algorithm = self._algorithm
        algorithm._teamsmith_host = recorder.listen_in(stage, self._host) if recorder else self._host
        stage.algorithm = recorder.overhearing(algorithm) if recorder else algorithm
        algorithm.robots = robots
        algorithm.sites = list(scenario.world.sites)
        algorithm.chargers = list(scenario.world.chargers)
        algorithm.regions = dict(stage.regions)
        algorithm.behaviours = dict(self._host.behaviours)
        algorithm.goals = dict(stage.monitors)
        algorithm.parameters = tidy(scenario.parameters)
        algorithm.duration = scenario.clock.duration
        algorithm.rng = self._dice.generator("algorithm")

    def _run_to_the_end(self) -> None:
        stage, scenario, clock = self._stage, self._stage.scenario, self._stage.scenario.clock
        if self._listens("on_variable"):
            self._host.start_publishing()
        awaited = {name for goal in scenario.goals for name in goal.after}
        if any(self._listens("on_goal") or tracker.name in awaited for tracker in stage.trackers):
            stage.goals_are_awaited = True
            self._keep_goals_current()
        end = clock.step_at(clock.duration)
        for deadline in sorted({min(clock.step_at(goal.latest), end) for goal in scenario.goals} | {end}):
            self._run_until(deadline)
            stage.close_goals(at_end=deadline == end)

    def _listens(self, hook: str) -> bool:
        if self._remote:
            return hook.removeprefix("on_") in self._remote.subscribed
        return has_own_hook(self._algorithm, hook)

    def _keep_goals_current(self) -> None:
        """Tracks are cheapest in long stretches, but here somebody is waiting for the verdict."""
        stage = self._stage
        stage.catch_up()
        if any(tracker.state in ("pending", "started") for tracker in stage.trackers):
            stage.at(stage.time + max(_LATEST_NEWS_SECONDS, stage.scenario.clock.time_step), self._keep_goals_current)

    def _run_until(self, last_step: int) -> None:
        """Within a step come first the physics' signals, then what is on the agenda."""
        stage = self._stage
        while True:
            while action := stage.agenda.pop_due(stage.step):
                self._count_event()
                action()
            if stage.new_watches:
                stage.physics.watch(stage.new_watches)
                stage.new_watches.clear()
            step, signals = stage.physics.advance(stage.agenda.next_step(last_step))
            if step == stage.step and not signals:
                return
            if step != stage.step:
                stage.move_to(step)
                self._events_now = 0
            for signal in signals:
                self._dispatch(signal)

    def _dispatch(self, signal: Signal) -> None:
        if signal.kind in _HANDLERS:
            self._count_event()
            _HANDLERS[signal.kind](self._bodies[signal.robot])
        elif signal.kind == SignalKind.TRACK_FULL:
            self._stage.catch_up()
        elif signal.kind == SignalKind.NEWS:
            for news in self._stage.physics.take_news():
                self._host.receive(news)
        else:
            self._stage.watchers[signal.watch](signal.kind == SignalKind.ENTERED)

    def _count_event(self) -> None:
        self._events_now += 1
        if self._events_now > limits.EVENTS_AT_ONE_TIME:
            raise InputError(
                f"more than {limits.EVENTS_AT_ONE_TIME:,} events at {self._stage.time:g} s: "
                "the algorithm keeps answering an event with one that is due at once"
            )
