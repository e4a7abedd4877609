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

from teamsmith.algorithm import Algorithm, Robot, Site
from teamsmith.algorithm.events import HOOKS
from teamsmith.algorithm.goal import GoalState
from teamsmith.algorithm.orders import Command
from teamsmith.goals.metrics import ROBOT_RESULTS
from teamsmith.goals.monitor import COMMON_RESULTS, Monitor
from teamsmith.middleware import commands
from teamsmith.middleware.behaviours import WatchedBehaviour
from teamsmith.middleware.describing import Narrator, Scribe, goal_facts, robot_state, start_message
from teamsmith.middleware.messages import End, Wire
from teamsmith.middleware.recording import FinalGoal, FinalRobot, GoalResult, Header, Readings, Results
from teamsmith.middleware.values import Values
from teamsmith.model import hardware
from teamsmith.model.frozen import digest
from teamsmith.model.run import LogEntry, Run
from teamsmith.model.secrets import masked
from teamsmith.runtime.comms.link import Link
from teamsmith.runtime.core.state import Stage
from teamsmith.runtime.hosting.central import AlgorithmHost
from teamsmith.runtime.orders.robot import CommandedRobot
from teamsmith.runtime.resources import Stations
from teamsmith.support.errors import RefusedError, TeamsmithError
from teamsmith.support.files import why_unwritable


class Recorder:
    """It replaces no file. A recording that repeats an earlier one to the byte is not kept twice."""

    def __init__(self, folder: Path, header: Header) -> None:
        case = f"-{digest(header.conditions)[:8]}" * bool(header.conditions)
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
        self._robots: list[FinalRobot] = []
        self._goals: list[FinalGoal] = []
        self._finished = False
        self.write(lambda: header)

    def write(self, describe: Callable[[], Wire]) -> None:
        """At once, so that a run that is killed leaves what it had. Trouble is raised after the run, not into it."""
        try:
            self._file.write(masked(describe().line().decode()).encode() + b"\n")
            self._file.flush()
        except Exception as error:
            self._trouble = self._trouble or error

    def listen_in(self, stage: Stage, host: AlgorithmHost) -> "RecordedHost":
        """Before anything has been handed to the algorithm."""
        self._stage, values, world = stage, Values(stage.robots), stage.scenario.world
        sites: dict[str, Site] = {site.name: site for site in (*world.sites, *world.chargers)}
        self.scribe, self._narrator = Scribe(sites, values), Narrator(stage.scenario, values)
        stage.goal_listener = self._goal_changed
        for name, behaviour in host.behaviours.items():
            host.behaviours[name] = WatchedBehaviour(behaviour, lambda command: self.write(lambda: command))
        return RecordedHost(host, self)

    def robot(self, spec: hardware.Robot, stage: Stage, link: Link, stations: Stations) -> CommandedRobot:
        robot = RecordedRobot(spec, stage, link, stations)
        robot._recorder = self
        return robot

    def overhearing(self, algorithm: Algorithm) -> Algorithm:
        """A stand-in that records each event and passes it on."""
        stand_in = Algorithm()
        for hook in HOOKS.values():
            setattr(stand_in, hook, partial(self._overhear, algorithm, hook))
        return stand_in

    def start(self, algorithm: Algorithm, seed: int) -> None:
        self.write(partial(start_message, algorithm, self._stage.scenario, seed))

    def end(self) -> None:
        """The simulation has run to its end."""
        stage = self._stage
        self.write(partial(End, turn=self._turn + 1, time=stage.time))
        for name, robot in stage.robots.items():
            readings = {result: _as_reading(stage.reading(name, result)) for result in ROBOT_RESULTS}
            self._robots.append(FinalRobot(**dict(robot_state(robot)), results=readings))
        for goal in stage.monitors.values():
            self._goals.append(FinalGoal(**dict(goal_facts(goal)), results=_results(goal, goal.state)))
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
                robots=self._robots,
                goals=self._goals,
                log=list(whole_log),
            )
        )
        if self._trouble:
            raise TeamsmithError(f"cannot write {self.path}: {getattr(self._trouble, 'strerror', self._trouble)}")

    def close(self) -> None:
        with suppress(OSError):  # the write that failed has been noted
            self._file.close()
            if any(filecmp.cmp(self.path, other, shallow=False) for other in self._namesakes):
                self.path.unlink()

    def _overhear(self, algorithm: Algorithm, hook: str, event: Any) -> None:
        self._turn += 1
        self.write(partial(self._narrator.event, event, self._turn, self._stage.time))
        getattr(algorithm, hook)(event)

    def _goal_changed(self, goal: Monitor, state: GoalState, time: float, detail: str) -> None:
        self.write(
            lambda: GoalResult(time=time, goal=goal.name, state=state, detail=detail, results=_results(goal, state))
        )


class RecordedRobot(CommandedRobot):
    _recorder: Recorder

    def _send(self, order: Command) -> None:
        self._recorder.write(partial(self._recorder.scribe.order, self, order))
        super()._send(order)

    def _add_alert(self, energy: float) -> None:
        self._recorder.write(partial(commands.AlertBelow, robot=self.name, energy=energy))
        super()._add_alert(energy)


class RecordedHost:
    def __init__(self, host: AlgorithmHost, recorder: Recorder) -> None:
        self._host = host
        self._recorder = recorder

    @property
    def time(self) -> float:
        return self._host.time

    def set_timer(self, name: str, delay: float, repeat: bool, data: Any) -> None:
        self._host.set_timer(name, delay, repeat, data)
        self._recorder.write(partial(self._recorder.scribe.timer, name, delay, repeat, data))

    def cancel_timer(self, name: str) -> None:
        self._host.cancel_timer(name)
        self._recorder.write(partial(commands.CancelTimer, name=str(name)))

    def get_variable(self, name: str, robot: Robot | None) -> Any:
        return self._host.get_variable(name, robot)

    def set_variable(self, name: str, value: Any, robot: Robot | None) -> None:
        """Written first, since it may settle a goal."""
        self._host.variables.settable(name, robot)
        self._recorder.write(partial(self._recorder.scribe.variable, name, value, robot))
        self._host.set_variable(name, value, robot)


def _results(goal: Monitor, state: GoalState) -> Readings:
    """`met` comes from the state given, since asking for it would make the goal catch up with the track."""
    names = [name for name in (*COMMON_RESULTS, *goal.results, *goal.goal.results) if name != "met"]
    return {"met": state == "completed", **{name: _as_reading(goal.result(name)) for name in names}}


def _as_reading(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    return value if isinstance(value, int | float) else None
