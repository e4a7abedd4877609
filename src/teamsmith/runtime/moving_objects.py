"""Moves the points that sensors watch for, in short steps. A robot's own motion stays exact, and is not disturbed."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from teamsmith.model.drifting import Courses, courses_in
from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Footprint
from teamsmith.model.scenario import Scenario
from teamsmith.model.track import Numbers
from teamsmith.model.world import HiddenObject
from teamsmith.runtime.core.events import EventQueue
from teamsmith.runtime.core.state import State
from teamsmith.runtime.core.watches import Watches

_STRIDE = 0.02  # of the narrowest footprint
_SHORTEST_STEP, _LONGEST_STEP = 1e-3, 0.5  # s
_LOWEST_VIEW = 2.0  # m; a cone is taken to look down from here, if its robot starts lower


class MovingObjects:
    """Throughout a step, each is watched for where it is in the middle of that."""

    def __init__(self, state: State, events: EventQueue) -> None:
        self._scenario, self._physics, self._events = state.scenario, state.physics, events
        self._courses = courses_in(state.scenario.world, state.scenario.clock.duration)
        self._rows = {name: row for row, name in enumerate(self._courses)}
        self._fastest = max((course.speed for course in self._courses.values()), default=0.0)
        seconds = _STRIDE * min(_widths(state.scenario), default=math.inf) / self._fastest if self._fastest else 0.0
        self.step = min(max(seconds, _SHORTEST_STEP), _LONGEST_STEP)

    def __contains__(self, name: str) -> bool:
        return name in self._courses

    def position(self, hidden: HiddenObject) -> Point:
        return self._courses[hidden.name].at(self._events.time) if hidden.name in self else hidden.position

    def start(self, watches: Watches, watched: dict[int, str]) -> None:
        """`watched` names the object of each watch that moves."""
        if watched:
            rows = np.full(max(watched) + 1, -1)
            rows[list(watched)] = [self._rows[name] for name in watched.values()]
            watches.hand_over()
            self._move(Courses(list(self._courses.values())), rows, 0)

    def _move(self, courses: Courses, rows: Numbers, turn: int) -> None:
        middle = (turn + 0.5) * self.step
        quiet = self._physics.move_watches(rows, courses.at(middle), self._fastest)
        if middle < courses.at_rest_from:
            quiet = 0.0 if self._scenario.world.lifts else min(quiet, self._scenario.clock.duration)  # a lift is a leap
            turn += max(1, math.floor(quiet / self.step))
            self._events.at(turn * self.step, partial(self._move, courses, rows, turn))


def _widths(scenario: Scenario) -> Iterator[float]:
    for robot in scenario.robots:
        yield from (_width(each.footprint, robot.altitude) for each in robot.sensors if each.footprint)


def _width(footprint: Footprint, altitude: float) -> float:
    radius = footprint.radius
    on_the_ground = math.sqrt(radius**2 - altitude**2) if altitude < radius else radius
    reach = min(on_the_ground, footprint.spread * max(altitude, _LOWEST_VIEW), footprint.half_length)
    return 2 * min(reach * math.sin(min(footprint.half_angle, math.pi / 2)), footprint.half_width)
