"""The contract's `Physics` for robots that an outside simulator moves.

Batteries, sensor footprints and tracks come from the embedded kernel, which follows the poses that the driver reports.
"""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Mapping
from operator import attrgetter
from typing import Any

import numpy as np

from teamsmith.codegen.target import omission
from teamsmith.model.scenario import Scenario
from teamsmith.programs.program import Program
from teamsmith.simulators.contract import News, Signal, SignalKind
from teamsmith.simulators.embedded.kernel.following import follow
from teamsmith.simulators.embedded.kernel.piloting import pilot
from teamsmith.simulators.embedded.physics import EmbeddedPhysics, load_kernel
from teamsmith.simulators.outside.simulator import OutsideOptions
from teamsmith.support.errors import RefusedError

_START_SECONDS = 30.0  # more than its usual patience, for a simulator to come up


class OutsidePhysics(EmbeddedPhysics, ABC):
    """Made without side effects; the driver starts in `launch`."""

    def __init__(
        self, title: str, scenario: Scenario, seed: int, options: OutsideOptions, virtual: Container[int] = ()
    ) -> None:
        """The embedded kernel moves the virtual robots."""
        outside = {number: robot for number, robot in enumerate(scenario.robots) if number not in virtual}
        sliding = (each.name for each in outside.values() if each.drive and each.drive.holonomic and not each.flies)
        for refusal in omission("the holonomic drive of", sliding, "its wheels roll only the way that they face"):
            raise RefusedError(f"{title} cannot honour {refusal}")
        super().__init__(scenario, seed)
        self._outside = list(outside)
        self._robots["outside"][self._outside] = True
        self.simulator_seconds: float | None = None  # of CPU time in the simulator itself, if its driver can tell
        self._title = title
        self._scenario = scenario
        self._options = options
        self._driver: Program | None = None
        self._posts: list[tuple[str, int | None, Any]] = []
        self._news: list[News] = []

    def launch(self) -> "OutsidePhysics":
        self._driver = driver = Program(self._title, self._options.patience)
        try:
            driver.send(self._start(driver))
            self._poses_in(driver.receive(_START_SECONDS + self._options.patience))
        except BaseException:
            self.close()
            raise
        return self

    def advance(self, until_step: int) -> tuple[int, list[Signal]]:
        _, signals = super().advance(self._step)  # what orders, tasks and new watches have brought about
        while self._step < until_step and not signals:
            start, end = self._clock.time_of(self._step), self._clock.time_of(self._step + 1)
            parts = max(1, math.ceil((end - start) / self._longest_move - 1e-6))
            is_mixed, step = len(self._outside) < len(self._robots), self._step + 1
            for part in range(1, parts + 1):
                until = round(start + (end - start) * part / parts, 9)
                signals += self._move(until, (end - start) / parts, part == parts and not is_mixed)
            while self._step < step:
                signals += super().advance(step)[1]
            signals.sort(key=attrgetter("robot"))
            signals += [Signal(SignalKind.NEWS, 0, 0)] * bool(self._news)
        return self._step, signals

    def publish(self, variable: str, robot: int | None, value: Any) -> None:
        try:
            self._posts.append((variable, robot, json.loads(json.dumps(value, allow_nan=False))))
        except (TypeError, ValueError):
            raise TypeError(f"variable '{variable}' goes to {self._title}, which cannot take {value!r}") from None

    def take_news(self) -> list[News]:
        news, self._news = self._news, []
        return news

    def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            self._options.close(driver)

    def _move(self, until: float, seconds: float, ends_step: bool) -> list[Signal]:
        assert self._driver
        self._arena.frame[0]["signals"] = 0
        self._driver.send({**self._request(seconds), "time": until, "posts": self._posts})
        self._posts = []
        answer = self._driver.receive()
        self._step, count = follow(self._arena, self._poses_in(answer), seconds, ends_step)
        return [*map(Signal._make, self._arena.signals[:count].tolist()), *self._trip_ends(answer)]

    @property
    def _longest_move(self) -> float:
        return self._clock.time_step

    @abstractmethod
    def _start(self, driver: Program) -> Mapping[str, Any]:
        """Write the simulator's files and start the driver. Returns the set-up to send."""

    @abstractmethod
    def _request(self, seconds: float) -> Mapping[str, Any]:
        """What the robots are to do in the next move, which lasts that long."""

    def _trip_ends(self, answer: Mapping[str, Any]) -> list[Signal]:
        """For a simulator that finds its own way."""
        return []

    def _poses_in(self, answer: Mapping[str, Any]) -> Any:
        assert self._driver
        if "error" in answer:
            raise self._driver.failure(answer["error"])
        poses, rows = np.zeros((len(self._robots), 5)), np.array(answer["poses"], float)
        poses[self._outside, : rows.shape[-1]] = rows  # a simulator without flyers leaves out z
        if not np.isfinite(poses).all():
            lost = self._scenario.robots[int(np.isfinite(poses).all(axis=1).argmin())].name
            raise self._driver.failure(f"gave {lost} a pose that is not a number")
        self.simulator_seconds = answer.get("cpu")
        self._news += map(News._make, answer.get("news", ()))
        return poses


class PilotedPhysics(OutsidePhysics):
    """For a simulator that takes velocities in each robot's own frame, and has no navigation of its own."""

    response: float  # the seconds in which the pilot makes good an error; a slower link needs more
    grip = math.inf  # the most sideways acceleration

    @property
    def _longest_move(self) -> float:
        return self._clock.control_step

    def _request(self, seconds: float) -> Mapping[str, Any]:
        commands = np.zeros((len(self._robots), 4))
        pilot(self._arena, commands, seconds, self.response, self.grip)
        return {"commands": commands[self._outside].tolist()}


def load_outside_kernel(notify: Callable[[str], None]) -> None:
    def follow_nobody(arena: Any) -> None:
        follow(arena._replace(frame=arena.frame.copy()), np.zeros((0, 5)), 1.0, False)

    load_kernel(notify, follow_nobody, lambda arena: pilot(arena, np.zeros((0, 4)), 1.0, 1.0, 1.0))
