"""Writes one run's recording. It only reads what the run has worked out anyway, so that it changes no result."""

import filecmp
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from teamsmith.algorithm import Algorithm, Robot
from teamsmith.algorithm.events import Event
from teamsmith.algorithm.goal import GoalState
from teamsmith.goals.metrics import ROBOT_RESULTS, part_results
from teamsmith.goals.monitor import COMMON_RESULTS, Monitor
from teamsmith.middleware import commands
from teamsmith.middleware.codec import Codec
from teamsmith.middleware.describing import described, start_message
from teamsmith.middleware.messages import End, Wire
from teamsmith.middleware.mirror import WatchedBehaviour
from teamsmith.middleware.recording import FinalGoal, FinalRobot, GoalResult, Header, Readings, Results
from teamsmith.model.frozen import digest
from teamsmith.model.run import LogEntry, Run
from teamsmith.model.scenario import Scenario
from teamsmith.model.secrets import masked
from teamsmith.runtime.core.goals import Goals
from teamsmith.runtime.core.state import State
from teamsmith.runtime.hosting.central import CentralContext
from teamsmith.runtime.orders.robot import CommandedRobot
from teamsmith.support.errors import RefusedError, TeamsmithError
from teamsmith.support.files import why_unwritable


class Recorder:
    """It replaces no file. A recording that repeats an earlier one to the byte is not kept twice."""

    def __init__(self, folder: Path, header: Header) -> None:
        case = f"-{digest(header.conditions)[:8]}" if header.conditions else ""
        stem = f"{header.design.id}{case}-{header.simulator}-seed{header.seed}"
        self._namesakes: list[Path] = []
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for number in count(1):
                self.path = folder / (f"{stem}.jsonl" if number == 1 else f"{stem}-{number}.jsonl")
                with suppress(FileExistsError):
                    self._file = self.path.open("xb")
                    break
                self._namesakes.append(self.path)
        except OSError as error:
            raise RefusedError(f"cannot record in {folder}: {why_unwritable(folder) or error.strerror}") from None
        self._trouble: Exception | None = None
        self._turn = 0
        self._final_robots: list[FinalRobot] = []
        self._final_goals: list[FinalGoal] = []
        self._finished = False
        self.write(lambda: header)

    def write(self, describe: Callable[[], Wire]) -> None:
        """At once, so that a run that is killed leaves what it had. Trouble is raised after the run, not into it."""
        try:
            self._file.write(masked(bytes(describe()).decode()).encode() + b"\n")
            self._file.flush()
        except Exception as error:
            self._trouble = self._trouble or error

    def listen_in(
        self, state: State, goals: Goals, central: CentralContext, robots: Sequence[CommandedRobot]
    ) -> "RecordedContext":
        """Before anything has been handed to the algorithm."""
        self._state, self._goals, world = state, goals, state.scenario.world
        self.codec = Codec(state.robots, world.places, goals.monitors, state.scenario.variables)
        goals.listener = self._goal_changed
        for robot in robots:
            robot._overhear = lambda robot, order: self.write(partial(self.codec.encode_order, robot, order))
        for name, behaviour in central.behaviours.items():
            central.behaviours[name] = WatchedBehaviour(behaviour, lambda command: self.write(lambda: command))
        return RecordedContext(central, self)

    def start(self, algorithm: Algorithm, seed: int) -> None:
        self.write(partial(start_message, algorithm, self._state.scenario, seed))

    def event(self, event: Event) -> None:
        self._turn += 1
        self.write(partial(self.codec.encode_event, event, self._turn, self._goals.time))

    def end(self) -> None:
        """The simulation has run to its end."""
        state = self._state
        self.write(partial(End, turn=self._turn + 1, time=self._goals.time))
        for name, robot in state.robots.items():
            parts = state.scenario.robots[state.number_of[name]].parts
            own = (f"{part.name}.{each}" for part in parts for each in part_results(type(part).__name__.lower()))
            readings = {result: _as_reading(state.reading(name, result)) for result in (*ROBOT_RESULTS, *own)}
            self._final_robots.append(described(robot, FinalRobot, results=readings))
        for goal in self._goals.monitors.values():
            self._final_goals.append(described(goal, FinalGoal, results=_results(goal, goal.result("met"))))
        self._finished = True

    def conclude(self, run: Run, whole_log: Sequence[LogEntry]) -> None:
        self.write(
            lambda: Results(
                time=run.simulated_seconds,
                finished=self._finished,
                error=run.error,
                noisy=run.noisy,
                metrics=run.metrics,
                progress=run.progress,
                robots=self._final_robots,
                goals=self._final_goals,
                log=list(whole_log),
                waits=list(run.waits),
            )
        )
        if self._trouble:
            raise TeamsmithError(f"cannot write {self.path}: {getattr(self._trouble, 'strerror', self._trouble)}")

    def close(self) -> None:
        with suppress(OSError):  # the write that failed has been noted
            self._file.close()
            if any(filecmp.cmp(self.path, other, shallow=False) for other in self._namesakes):
                self.path.unlink()

    def _goal_changed(self, goal: Monitor, state: GoalState, time: float, detail: str) -> None:
        is_met = state == "completed"
        self.write(
            lambda: GoalResult(time=time, goal=goal.name, state=state, detail=detail, results=_results(goal, is_met))
        )


class RecordedContext:
    def __init__(self, context: CentralContext, recorder: Recorder) -> None:
        self._context = context
        self._recorder = recorder

    @property
    def time(self) -> float:
        return self._context.time

    def set_timer(self, name: str, delay: float, repeat: bool, data: Any) -> None:
        self._context.set_timer(name, delay, repeat, data)
        self._recorder.write(partial(self._recorder.codec.set_timer, name, delay, repeat, data))

    def cancel_timer(self, name: str) -> None:
        self._context.cancel_timer(name)
        self._recorder.write(partial(commands.CancelTimer, name=str(name)))

    def get_variable(self, name: str, robot: Robot | None) -> Any:
        return self._context.get_variable(name, robot)

    def set_variable(self, name: str, value: Any, robot: Robot | None) -> None:
        """Written first, since it may settle a goal."""
        self._context.variables.settable(name, robot)
        self._recorder.write(partial(self._recorder.codec.set_variable, name, value, robot))
        self._context.set_variable(name, value, robot)


def _results(goal: Monitor, is_met: bool) -> Readings:
    """`met` is given, since asking for it would make the goal catch up with the track."""

    def read(name: str) -> Any:
        return goal.result(name) if name in goal.samples else _as_reading(goal.result(name))

    names = [name for name in (*COMMON_RESULTS, *goal.results, *goal.goal.results) if name != "met"]
    return {"met": is_met, **{name: read(name) for name in names}}


def _as_reading(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    return value if isinstance(value, int | float) else None


def scenario_hash(scenario: Scenario) -> str:
    return digest(scenario.model_dump_json(by_alias=True))
