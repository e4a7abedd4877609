"""What a generated layout builds with."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from teamsmith.algorithm.arguments import as_amount, as_point
from teamsmith.model import limits
from teamsmith.model.geometry import Point, Shape, as_solid
from teamsmith.model.scenario import Scenario
from teamsmith.model.world import Area, Flow, HiddenObject, Obstacle, Site, Wall
from teamsmith.support.errors import suggest

if TYPE_CHECKING:
    from numpy.random import Generator


class Layout:
    """Adds to the world before a run. A goal that names the layout is about all of its sites or objects."""

    def __init__(self, name: str, scenario: Scenario, rng: "Generator") -> None:
        self.rng = rng
        self.regions: Mapping[str, Shape] = {region.name: region.shape for region in scenario.world.regions}
        self.robots: Sequence[str] = [robot.name for robot in scenario.robots]
        self.flyers: Sequence[str] = [robot.name for robot in scenario.robots if robot.flies]
        self._name = name
        self._scenario = scenario
        self._world: dict[str, list[Any]] = {kind: list(things) for kind, things in scenario.world}
        self._names = {thing.name for things in self._world.values() for thing in things if not isinstance(thing, Flow)}
        self._starts: dict[str, dict[str, Any]] = {robot: {} for robot in self.robots}

    def add_site(self, name: str, position: Sequence[float], **properties: bool | float | str) -> None:
        self._add("sites", Site(name=name, position=as_point(position), group=self._name, properties=properties))

    def add_object(self, name: str, position: Sequence[float], *, label: str = "", difficulty: float = 1.0) -> None:
        difficulty = as_amount(difficulty, "the difficulty", positive=True)
        hidden = HiddenObject(
            name=name, position=as_point(position), group=self._name, label=label, difficulty=difficulty
        )
        self._add("objects", hidden)

    def add_region(self, name: str, corners: Shape | Iterable[Sequence[float]]) -> None:
        self._add("regions", Area(name=name, shape=Shape.polygon(*_points(corners, 3))))

    def add_obstacle(self, corners: Shape | Iterable[Sequence[float]], *, height: float | None = None) -> None:
        name, shape = f"{self._name} {len(self._names)}", as_solid(Shape.polygon(*_points(corners, 3)))
        self._add("obstacles", Obstacle(name=name, shape=shape, height=_height(height)))

    def add_wall(
        self, points: Iterable[Sequence[float]], *, thickness: float = 0.0, height: float | None = None
    ) -> None:
        name, thickness = f"{self._name} {len(self._names)}", as_amount(thickness, "the thickness")
        outline = Shape(corners=_points(points, 2))
        self._add("walls", Wall(name=name, outline=outline, thickness=thickness, height=_height(height)))

    def place_robot(
        self, name: str, position: Sequence[float], *, heading: float | None = None, altitude: float | None = None
    ) -> None:
        """Move a robot's start, which is also its home."""
        changes = self._changes_to(name)
        changes["home"] = as_point(position)
        if heading is not None:
            changes["heading"] = float(heading)
        if altitude is not None:
            if altitude and name not in self.flyers:
                raise ValueError(f"{name} cannot start at an altitude, as its drive has no climb")
            changes["altitude"] = as_amount(altitude, "the altitude")

    def mark_real(self, name: str) -> None:
        """As `real` does in the model."""
        self._changes_to(name)["real"] = True

    def _changes_to(self, name: str) -> dict[str, Any]:
        if name not in self._starts:
            raise ValueError(f"this design has no robot '{name}'. {suggest(name, self.robots)}".strip())
        return self._starts[name]

    def _add(self, kind: str, thing: Site | HiddenObject | Area | Wall) -> None:
        if thing.name in self._names:
            raise ValueError(f"the world already has something called '{thing.name}'")
        if len(self._names) >= limits.ELEMENTS:
            raise ValueError(f"the world has more than {limits.ELEMENTS:,} elements")
        self._names.add(thing.name)
        self._world[kind].append(thing)

    def _finished(self) -> Scenario:
        world = self._scenario.world.model_copy(update={kind: tuple(things) for kind, things in self._world.items()})
        robots = tuple(robot.model_copy(update=self._starts[robot.name]) for robot in self._scenario.robots)
        return self._scenario.model_copy(update={"world": world, "robots": robots})


def _height(height: float | None) -> float | None:
    return None if height is None else as_amount(height, "the height", positive=True)


def _points(corners: Shape | Iterable[Sequence[float]], fewest: int) -> tuple[Point, ...]:
    points = tuple(map(as_point, corners.corners if isinstance(corners, Shape) else corners))
    if len(points) < fewest:
        raise ValueError(f"this needs at least {fewest} points, not {len(points)}")
    return points
