"""Goals that are met by keeping to a rule until their deadline."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar, TypeAlias

from teamsmith.goals.monitor import Monitor
from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Point, is_a_box
from teamsmith.model.properties import Property
from teamsmith.model.track import Track

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# For each robot or pair that breaks a rule, the steps in which it does.
Breaches: TypeAlias = "dict[tuple[int, ...], NDArray[np.bool_]]"

_TOUCHING = 1e-6


class Rule(Monitor):
    """`violations` counts each unbroken spell once, also after the first has settled the goal's state."""

    follows_track = True
    breach: str

    def prepare(self) -> None:
        self.violations = 0
        self.closest = math.inf
        self._in_breach: set[tuple[int, ...]] = set()

    def on_track(self, track: Track) -> None:
        spells, in_breach = [], set()
        for robots, broken in self.breaches(track).items():
            begins = broken.copy()
            begins[1:] &= ~broken[:-1]
            begins[0] &= robots not in self._in_breach
            spells += [(int(sample), robots) for sample in begins.nonzero()[0]]
            if broken[-1]:
                in_breach.add(robots)
        self._in_breach = in_breach
        for sample, robots in sorted(spells):
            self.violations += 1
            names = [self.participants[robot] for robot in robots]
            for robot, name in zip(robots, names, strict=True):
                self.single_out(name, Point(*track.positions[sample + 1, robot].tolist()))
            self.change("violated", f"{' and '.join(names)} {self.breach}", float(track.times[sample + 1]))

    def on_deadline(self) -> None:
        self.change("completed")

    def breaches(self, track: Track) -> Breaches:
        raise NotImplementedError

    def _by_robot(self, broken: "NDArray[np.bool_]") -> Breaches:
        return {(int(robot),): broken[:, robot] for robot in set(broken.nonzero()[1].tolist())}


class KeepApartOptions(Frozen):
    clearance: Annotated[float, Property("The least distance between two robots' centres", "m")]


class KeepApart(Rule):
    """Never let two participants come too near to each other."""

    Options = KeepApartOptions
    results: ClassVar[Mapping[str, str]] = {"violations": "", "closest": "m"}
    breach = "came too near"

    def breaches(self, track: Track) -> Breaches:
        import numpy as np

        from teamsmith.goals.distances import close_pairs, inside, some_distance

        clearance = self.settings.clearance
        found: Breaches = defaultdict(lambda: np.zeros(len(track.times) - 1, bool))
        outside = ~inside(self.regions, track.positions[1:]) if self.goal.confined else None
        if outside is None:
            self.closest = min(self.closest, some_distance(track.points[-1]))
        for first, pairs, distances in close_pairs(track.points, lambda: max(clearance, self.closest)):
            steps = slice(first, first + len(distances))
            if outside is not None:
                distances[outside[steps][:, pairs].all(axis=2)] = math.inf
            self.closest = min(self.closest, least := float(distances.min()))
            if least < clearance:
                for (column,), broken in self._by_robot(distances < clearance - _TOUCHING).items():
                    found[tuple(pairs[column].tolist())][steps] = broken
        return found


class AvoidObstaclesOptions(Frozen):
    clearance: Annotated[float, Property("The least gap between a robot's edge and a wall or obstacle", "m")] = 0.0


class AvoidObstacles(Rule):
    """Never touch a wall or obstacle, or come too near to one."""

    Options = AvoidObstaclesOptions
    results: ClassVar[Mapping[str, str]] = {"violations": "", "closest": "m"}
    breach = "came too near to a wall or obstacle"

    def on_start(self) -> None:
        from teamsmith.goals.distances import Walls

        self._walls = Walls(list(self.context.scenario.world.barriers()))

    def breaches(self, track: Track) -> Breaches:
        from teamsmith.goals.distances import inside

        least = max(self.settings.clearance - _TOUCHING, _TOUCHING)
        found: Breaches = {}
        for robot, name in enumerate(self.participants):
            path, radius = track.positions[1:, robot], self.context.robots[name].radius
            gaps = self._walls.gaps(path, radius + max(least, self.closest)) - radius
            if self.goal.confined:
                gaps[~inside(self.regions, path)] = math.inf
            self.closest = min(self.closest, max(0.0, float(gaps.min())))
            found[(robot,)] = gaps < least
        return found


class StayInOptions(Frozen):
    ceiling: Annotated[float | None, Property("The greatest altitude allowed", "m")] = None
    fence: Annotated[bool, Property("Under ROS, leaving stops all robots and fails the run", form="flag")] = False


class StayIn(Rule):
    """Keep every participant's centre in a region."""

    region = "needed"
    Options = StayInOptions
    results: ClassVar[Mapping[str, str]] = {"violations": ""}
    breach = "left the region"

    def on_start(self) -> None:
        if self.settings.ceiling is not None:
            self.breach += " or rose above the ceiling"

    def breaches(self, track: Track) -> Breaches:
        from teamsmith.goals.distances import boxes, inside

        ceiling = math.inf if self.settings.ceiling is None else self.settings.ceiling + _TOUCHING
        low, high = boxes(track.points)
        (west, south, _), (east, north, top) = low.min(axis=0).tolist(), high.max(axis=0).tolist()
        corners = Point(west, south), Point(east, north)
        if top <= ceiling and any(is_a_box(shape) and shape.covers(*corners) for shape in self.regions):
            return {}
        return self._by_robot(~inside(self.regions, track.positions[1:]) | (track.altitudes[1:] > ceiling))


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
        self._used_before = self._used_so_far()

    def on_deadline(self) -> None:
        self.used = self._used_so_far() - self._used_before
        super().on_deadline()

    def breaches(self, track: Track) -> Breaches:
        self.lowest = min(self.lowest, float(track.energies.min()))
        return self._by_robot(track.energies[1:] <= self.settings.reserve)

    def _used_so_far(self) -> float:
        return sum(self.context.reading(name, "energy_used") for name in self.participants)
