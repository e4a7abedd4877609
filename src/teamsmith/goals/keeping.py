"""Goals that are met by keeping to a rule until their deadline."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar

from teamsmith.goals.backing_off import BackOff
from teamsmith.goals.monitor import Monitor
from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Point
from teamsmith.model.properties import Property
from teamsmith.model.track import ENERGY, Floats, Paths, Z

if TYPE_CHECKING:
    from teamsmith.goals.distances import Flags

_TOUCHING = 1e-6  # m
_AT_ONCE = 1e-9  # s
_ROUNDING = 1e-12  # of a battery's capacity


class Rule(Monitor):
    """`violations` counts each unbroken spell once, also after the first has settled the goal's state.

    A robot that has failed is still there, and so the rule still holds for it.
    """

    follows_track = True
    breach: str

    def prepare(self) -> None:
        self.violations = 0
        self.closest = math.inf
        self._back_off = BackOff()
        self._in_breach_until: dict[tuple[float, float], float] = {}

    def on_start(self) -> None:
        from teamsmith.goals.distances import regions_of

        self._regions = regions_of(tuple(self.regions))
        self._numbers = [self.context.number_of[name] for name in self.participants]
        self._team = [self.context.scenario.robots[number] for number in self._numbers]
        self._fastest = max((robot.top_speed_in_space for robot in self._team), default=0.0)

    def on_paths(self, paths: Paths) -> None:
        from teamsmith.goals.distances import place_at

        spells = [spell for some in self.breaches(paths) for spell in some.tolist()]
        for first, second, begin, end in sorted(spells, key=lambda spell: (spell[2], spell)):
            until = self._in_breach_until.get((first, second), -math.inf)
            self._in_breach_until[first, second] = max(until, end)
            if begin > until + _AT_ONCE:
                self.violations += 1
                robots = {self.participants[int(robot)]: paths[int(robot)] for robot in (first, second)}
                for name, path in robots.items():
                    self.single_out(name, Point(*place_at(path, begin)))
                self.change("violated", f"{' and '.join(robots)} {self.breach}", begin)

    def on_deadline(self) -> None:
        self.change("completed")

    def quiet_for(self) -> float:
        if self.context.time == self._started_at:
            return 0.0  # it may be broken already
        if not self._fastest:
            return math.inf
        points = self.context.points()[self._numbers]
        leeway = self.leeway(points)
        if leeway < 0 and self.goal.confined:
            leeway = self._regions.gap_to_edges(points)
        return max(leeway / self._fastest, self._back_off.least_wait(leeway, self.context.time))

    def breaches(self, paths: Paths) -> Iterable[Floats]:
        """Arrays of spells, as `distances` describes them."""
        raise NotImplementedError

    def leeway(self, points: Floats) -> float:
        """How far every robot can move from these points without breaking the rule."""
        raise NotImplementedError

    def _where_it_counts(self, paths: Paths) -> "tuple[Paths, Flags]":
        from teamsmith.goals.distances import everywhere

        return self._regions.cut(paths) if self.goal.confined else everywhere(paths)


class KeepApartOptions(Frozen):
    clearance: Annotated[float, Property("The least distance between two robots' centres", "m")]


class KeepApart(Rule):
    """Never let two participants come too near to each other."""

    Options = KeepApartOptions
    results: ClassVar[Mapping[str, str]] = {"violations": "", "closest": "m"}
    breach = "came too near"

    def on_start(self) -> None:
        from teamsmith.goals.pairs import Pairs

        super().on_start()
        self._pairs = Pairs(self.settings.clearance - _TOUCHING)

    def breaches(self, paths: Paths) -> Iterable[Floats]:
        yield from self._pairs.spells(*self._where_it_counts(paths))
        self.closest = self._pairs.closest

    def leeway(self, points: Floats) -> float:
        from teamsmith.goals.pairs import least_distance

        return float(least_distance(points) - self.settings.clearance) / 2


class AvoidObstaclesOptions(Frozen):
    clearance: Annotated[float, Property("The least gap between a robot's edge and a wall or obstacle", "m")] = 0.0


class AvoidObstacles(Rule):
    """Never touch a wall or obstacle, or come too near to one."""

    Options = AvoidObstaclesOptions
    results: ClassVar[Mapping[str, str]] = {"violations": "", "closest": "m"}
    breach = "came too near to a wall or obstacle"

    def on_start(self) -> None:
        import numpy as np

        from teamsmith.goals.distances import walls_of

        super().on_start()
        self._walls = walls_of(tuple(self.context.scenario.world.barriers()))
        self._radii = np.array([robot.radius for robot in self._team], float)
        self._least: float = max(self.settings.clearance - _TOUCHING, _TOUCHING)

    def breaches(self, paths: Paths) -> Iterable[Floats]:
        spells, self.closest = self._walls.spells(*self._where_it_counts(paths), self._radii, self._least, self.closest)
        yield spells

    def leeway(self, points: Floats) -> float:
        return self._walls.gap(points, self._radii) - self._least


class StayInOptions(Frozen):
    ceiling: Annotated[float | None, Property("The greatest altitude allowed", "m")] = None
    fence: Annotated[bool, Property("Under ROS, leaving stops all robots and fails the run", form="flag")] = False


class StayIn(Rule):
    """Keep every participant's centre in a region."""

    region = "needed"
    Options = StayInOptions
    results: ClassVar[Mapping[str, str]] = {"violations": ""}
    breach = "left the region"
    _ceiling = math.inf

    def on_start(self) -> None:
        super().on_start()
        if self.settings.ceiling is not None:
            self.breach += " or rose above the ceiling"
            self._ceiling = self.settings.ceiling + _TOUCHING

    def breaches(self, paths: Paths) -> Iterable[Floats]:
        from teamsmith.goals.distances import spells_at_most

        yield self._regions.spells_outside(paths)
        if paths.knots[:, Z].max() >= self._ceiling:
            yield spells_at_most(paths, -paths.knots[:, Z], -self._ceiling)

    def leeway(self, points: Floats) -> float:
        headroom = [
            self._ceiling - z for robot, z in zip(self._team, points[:, 2].tolist(), strict=True) if robot.flies
        ]
        return min([self._regions.gap_to_edges(points), *headroom])


class TrackEnergyOptions(Frozen):
    reserve: Annotated[float, Property("The energy that no robot may fall to", "J", energy=True)] = 0.0


class TrackEnergy(Rule):
    """Measure the energy used, and keep every battery above a reserve."""

    region = "refused"
    Options = TrackEnergyOptions
    results: ClassVar[Mapping[str, str]] = {"violations": "", "used": "J", "lowest": "J"}
    breach = "ran down to the reserve"
    used = 0.0
    lowest = math.inf

    def on_start(self) -> None:
        super().on_start()
        self._used_before = self._used_so_far()
        self._powered = [robot for robot in self._team if robot.batteries]
        largest = max((robot.capacity for robot in self._powered), default=0.0)
        self._reserve: float = self.settings.reserve + _ROUNDING * largest

    def on_deadline(self) -> None:
        self.used = self._used_so_far() - self._used_before
        super().on_deadline()

    def breaches(self, paths: Paths) -> Iterable[Floats]:
        from teamsmith.goals.distances import spells_at_most

        self.lowest = min(self.lowest, lowest := float(paths.knots[:, ENERGY].min()))
        if lowest <= self._reserve:
            yield spells_at_most(paths, paths.knots[:, ENERGY], self._reserve)

    def quiet_for(self) -> float:
        """But a task can take any amount at once, which is noticed at the next of the looks that are due anyway."""
        quiet = math.inf
        for robot in self._powered:
            if (
                power := robot.idle_power
                + robot.hover_power
                + (robot.travel_energy + robot.power.ascent) * self._fastest
            ):
                quiet = min(quiet, (self.context.reading(robot.name, "energy") - self._reserve) / power)
        return max(quiet, self._back_off.least_wait(min(quiet, 1.0), self.context.time))

    def _used_so_far(self) -> float:
        return sum(self.context.reading(name, "energy_used") for name in self.participants)
