"""Who has which part of one `cover` goal still to do."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from teamsmith.algorithm import Actuator, Robot
from teamsmith.stock.coverage.field import Field, swept
from teamsmith.stock.coverage.pattern import Pattern
from teamsmith.stock.coverage.planning import divided, plan
from teamsmith.stock.coverage.route import Route
from teamsmith.stock.coverage.sharing import shared
from teamsmith.stock.coverage.ways import Ways, ways_in

_LEAST_GAIN = 0.02  # of the time so far, for which work changes hands
_LEAST_SECONDS = 10.0
_NEARLY_DONE = 0.1  # of the whole length
_MOST_ROUNDS = 12
_CUTS = 64
_MOST_MISSED = 0.005  # of the ground, that a plan may leave out


class Sweeper(NamedTuple):
    """A robot, as far as it matters to one goal."""

    pattern: Pattern
    field: Field
    speed: float
    probability: float
    tool: Actuator | None

    @property
    def rate(self) -> float:
        return self.speed * self.pattern.spacing

    @property
    def ways(self) -> Ways:
        return ways_in(self.field, self.pattern.turning_radius)

    @property
    def tank(self) -> str:
        return self.tool.uses_of if self.tool else ""

    def supplied(self, robot: Robot, route: Route, amount: float | None = None) -> Route | None:
        """The part that so much lasts for, by default what its tank holds. Among rows, that is whole rows."""
        if not (self.tool and self.tank and robot.drive):
            return route
        seconds = np.add(*route.times(robot.drive, self.speed, complex(*robot.flow)))
        legs = np.diff(self.tool.per_metre * route.marks + self.tool.per_second * seconds) * route.works
        amount = robot.levels[self.tank] if amount is None else amount
        amount -= self.tool.per_second * (
            math.pi / robot.drive.turn_rate + 2 * self.pattern.stop / self.speed
        )  # to start
        mark = float(np.interp(amount * (1 + 1e-9), np.append(0.0, legs.cumsum()), route.marks))
        return route.part(0.0, route.end_of_pass(mark) if self.field.blocks else mark)


@dataclass
class Stint:
    sweeper: Sweeper
    route: Route
    done: float = 0.0  # these two are marks on the route
    end: float = math.inf
    not_before: float = 0.0  # a time

    def left(self) -> Route | None:
        return self.route.part(self.done, self.end) if self.length else None

    @property
    def length(self) -> float:
        first, last = self.route.trimmed(np.array(self.done), np.array(self.end))
        return float(last - self.done) if last - first > 1e-4 else 0.0


class Campaign:
    def __init__(self, share: float) -> None:
        self.stints: dict[Robot, Stint] = {}
        self._orphans: list[Stint] = []
        self._share, self._may_miss = share, min((1 - share) / 2, _MOST_MISSED)
        self._rounds, self._most_rounds, self._length = 0, 1, 0.0

    def update(self, crew: Mapping[Robot, Sweeper], *, is_over: bool, is_met: bool) -> None:
        """A round that is nearly done is finished even after the goal is met. Another begins only if it can help."""
        for robot in [each for each, stint in self.stints.items() if crew.get(each) != stint.sweeper]:
            self.give_up(robot)
        left = sum(stint.length for stint in (*self.stints.values(), *self._orphans))
        if is_over and not (is_met and self._rounds == 1 and left <= _NEARLY_DONE * self._length):
            for stint in (*self.stints.values(), *self._orphans):
                stint.end = 0.0
        elif crew and not (is_over or left) and self._rounds < self._most_rounds:
            self._begin_round(crew)

    def give_up(self, robot: Robot) -> None:
        stint = self.stints.pop(robot)
        if route := stint.left():
            self._orphans.append(Stint(stint.sweeper, route))
        stint.end = 0.0

    def put_off(self, robot: Robot, until: float) -> None:
        """The next pass of its stint, where something is in the way."""
        if (stint := self.stints.get(robot)) and (route := stint.left()):
            stint.route, stint.done, stint.end = route, float(abs(np.diff(route.passes()[0])).sum()), math.inf
            self._orphans.append(Stint(stint.sweeper, route, end=stint.done, not_before=until))

    def find_work(self, robot: Robot, sweeper: Sweeper, can_start: Callable[[Route], bool], now: float) -> Stint | None:
        """Its own; or else what another has left; or else the end of the longest that is under way."""
        if robot in self.stints:
            if (route := self.stints[robot].left()) and can_start(route):
                return self.stints[robot]
            self.give_up(robot)
        here = complex(*robot.position)
        offers = [
            (each, 0.0) for each in sorted(self._orphans, key=lambda each: -each.length) if each.not_before <= now
        ]
        if self.stints:
            last = max(self.stints.values(), key=lambda each: round(each.length / each.sweeper.speed, 6))
            gain, cut = _best_cut(last, here, sweeper)
            if sweeper.field.blocks:  # two robots cannot pass each other in an alley
                cut = last.route.end_of_pass(cut)
                gain *= cut > last.done
            offers += [(last, cut)] * (gain > max(_LEAST_GAIN * now, _LEAST_SECONDS))
        for stint, cut in offers:
            if (tail := stint.route.part(cut, stint.end)) and (route := self._redrawn(tail, stint.sweeper, sweeper)):
                ways = sorted((route, route.backwards), key=lambda way: round(abs(way.start.place - here), 6))
                if chosen := next(filter(can_start, ways), None):
                    stint.end, self._orphans = cut, [each for each in self._orphans if each is not stint]
                    return self.stints.setdefault(robot, Stint(sweeper, chosen))
        return None

    def _begin_round(self, crew: Mapping[Robot, Sweeper]) -> None:
        """Robots with the same pattern share one tour, over a strip of the ground that suits their speed and swath."""
        teams: dict[tuple[Pattern, Field], list[Robot]] = {}
        for robot, sweeper in crew.items():
            teams.setdefault((sweeper.pattern, sweeper.field), []).append(robot)
        covered = []
        for (pattern, field), robots in teams.items():
            peers = [each for each in teams if each[1] is field or (each[1].ground & field.ground).area]
            ground = field.ground
            if len(peers) > 1:
                rates = tuple(sum(crew[robot].rate for robot in teams[each]) for each in peers)
                whole = shapely.union_all([each.ground for _, each in peers])
                ground = divided(whole, peers[0][0], rates)[peers.index((pattern, field))] & ground
            if found := plan(field, ground, pattern, self._may_miss):
                places = [complex(*robot.position) for robot in robots]
                routes = shared(found.tour, places, [crew[robot].speed for robot in robots])
                self.stints |= {
                    each: Stint(crew[each], route) for each, route in zip(robots, routes, strict=True) if route
                }
                covered.append(found.covered)
        self._rounds, self._length = self._rounds + 1, sum(stint.length for stint in self.stints.values())
        # One more makes up for swerves and lost orders. But it would give the ground a second dose from a tank.
        if min(covered, default=0.0) >= self._share - 1e-6 and not any(each.tank for each in crew.values()):
            self._most_rounds = 2 if min(each.probability for each in crew.values()) == 1 else _MOST_ROUNDS

    def _redrawn(self, route: Route, old: Sweeper, new: Sweeper) -> Route | None:
        """For another's swath."""
        if (old.pattern, old.field) == (new.pattern, new.field):
            return route
        wanted = swept(route.passes(), old.field, old.pattern) & old.field.ground
        if (ground := wanted & new.field.ground).area < 0.9 * wanted.area:
            return None
        found = plan(new.field, ground, new.pattern, self._may_miss, effort=1)
        return shared(found.tour, [route.start.place], [new.speed])[0] if found else None


def _best_cut(stint: Stint, place: complex, helper: Sweeper) -> tuple[float, float]:
    """The time that is gained if the helper does the rest from a mark, and that mark."""
    own, end = stint.sweeper, stint.done + stint.length
    cuts = np.linspace(stint.done, end, _CUTS)[1:]
    gaps = abs(np.interp(cuts, stint.route.marks, stint.route.points) - place)
    helped = np.minimum(gaps, gaps[-1]) / helper.speed + (end - cuts) * own.pattern.spacing / helper.rate
    times = np.maximum((cuts - stint.done) / own.speed, helped).round(6)
    return float(stint.length / own.speed - times.min()), float(cuts[times.argmin()])
