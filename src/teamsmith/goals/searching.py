"""Goals that are met with sensors."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import Annotated, Any, ClassVar

from teamsmith.algorithm import Detection
from teamsmith.goals.monitor import Monitor
from teamsmith.model import limits
from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Point
from teamsmith.model.hardware import Footprint
from teamsmith.model.properties import Property
from teamsmith.support.errors import TooLargeError

_USUAL_CELLS = 400


class Discover(Monitor):
    """Detect every object."""

    target_kind = "object"
    results: ClassVar[Mapping[str, str]] = {"completed": "", "total": "", "missing": ""}

    def prepare(self) -> None:
        self._needed: int = self.options.get("witnesses", 1)
        self._witnesses: dict[str, set[str]] = {hidden.name: set() for hidden in self.objects}

    @property
    def total(self) -> int:
        return len(self.objects)

    @property
    def completed(self) -> int:
        return sum(len(robots) >= self._needed for robots in self._witnesses.values())

    @property
    def missing(self) -> int:
        return sum(max(0, self._needed - len(robots)) for robots in self._witnesses.values())

    def share_done(self) -> float:
        return 1 - self.missing / max(1, self._needed * self.total)

    def on_start(self) -> None:
        self.prepare()
        if not self.objects:
            self.change("completed", "there was nothing to do")

    def on_event(self, event: Any) -> None:
        if isinstance(event, Detection) and (witnesses := self._witnesses.get(event.name)) is not None:
            if len(witnesses) < self._needed:
                self.robots[event.robot.name] = None
            if not witnesses:
                self.places.append(event.position)
            witnesses.add(event.robot.name)
            if self.active and not self.missing:
                self.change("completed")

    def on_deadline(self) -> None:
        self.change("missed", f"{self.completed} of {self.total} objects done")


class VerifyOptions(Frozen):
    witnesses: Annotated[int, Property("Different robots that must detect each object", form="whole", least=1)] = 2


class Verify(Discover):
    """Have several robots detect every object."""

    Options = VerifyOptions


class CoverOptions(Frozen):
    share: Annotated[float, Property("How much of the area must be covered", positive=True, most=1)] = 1.0
    cell: Annotated[float | None, Property("The spacing of the points that are tested", "m", positive=True)] = None
    reach: Annotated[float | None, Property("A radius to use in place of the sensors", "m", positive=True)] = None


class Cover(Monitor):
    """Pass a sensor's footprint over a region. What it finds on the way is what later goals derive from."""

    region = "needed"
    Options = CoverOptions
    results: ClassVar[Mapping[str, str]] = {"covered": ""}

    def prepare(self) -> None:
        self.covered = 0.0
        self._seen: set[Point] = set()

    def share_done(self) -> float:
        return float(self.covered / self.settings.share)

    def on_start(self) -> None:
        self._points = list(self._grid())
        if not self._points:
            self.covered = 1.0
            self.change("completed", "there was nothing to do")
        for robot in (robot for robot in self.context.scenario.robots if robot.name in self.participants):
            sensors = {sensor.name: footprint for sensor in robot.sensors if (footprint := sensor.footprint)}
            for sensor, footprint in ({"": Footprint(self.settings.reach)} if self.settings.reach else sensors).items():
                for point in self._points:
                    self.context.watch_with(robot.name, sensor, point, footprint, partial(self._see, point))

    def on_event(self, event: Any) -> None:
        found = isinstance(event, Detection) and event.position not in self.places
        if found and any(shape.contains(event.position) for shape in self.regions):
            self.single_out(event.robot.name, event.position)

    def on_deadline(self) -> None:
        self.change("missed", f"{self.covered:.1%} covered")

    def _grid(self) -> Iterator[Point]:
        """The centres of cells that fit each region's bounds. Where regions overlap, the first one's count."""
        cell = self.settings.cell or math.sqrt(sum(shape.area for shape in self.regions) / _USUAL_CELLS)
        for number, shape in enumerate(self.regions):
            west, south, east, north = shape.bounds
            columns, rows = (max(1, round(size / cell)) for size in (east - west, north - south))
            if columns * rows > limits.WATCHED_PAIRS:
                raise TooLargeError(
                    f"goal {self.name} has more than {limits.WATCHED_PAIRS:,} cells; give it a larger cell"
                )
            for column, row in product(range(columns), range(rows)):
                point = Point(
                    west + (column + 0.5) * (east - west) / columns, south + (row + 0.5) * (north - south) / rows
                )
                if shape.contains(point) and not any(other.contains(point) for other in self.regions[:number]):
                    yield point

    def _see(self, point: Point) -> None:
        if self.watching:
            self._seen.add(point)
            self.covered = len(self._seen) / len(self._points)
            if self.covered >= self.settings.share - 1e-12:
                self.change("completed")
