"""The place where a mission happens."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, NamedTuple

from teamsmith.model.frozen import Frozen
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.properties import Property
from teamsmith.model.values import NO_PROPERTIES, OwnProperties

_HEIGHT = Property("Above this it hides nothing", "m", positive=True)
_DOOR_OPENING = Property("Time that a door adds to each passage", "s", most=3600)
_LIFT_OPENING = Property("Time for a lift's doors to open, and again to close", "s", most=3600)
_LIFT_SPEED = Property("Speed of a lift's car", "m/s", least=1e-3)
RUNNING_COST = Property("What it costs to keep, for `total_cost`", "/year")
TRAFFIC_RULES = ("zone", "lane", "door", "lift")


class Site(Frozen):
    """A named place that algorithms know from the start."""

    name: str
    position: Point
    group: str = ""
    properties: OwnProperties = NO_PROPERTIES
    capacity: Annotated[int, Property("Robots that it serves at a time", form="whole", least=1)] = 1
    level: str = ""
    """The name of the level that it lies on, if the world has any."""

    def __hash__(self) -> int:
        return hash(self.name)


class Station(Site):
    """A place that is bought, and that robots queue at to be filled up."""

    slots: Annotated[int, Property("Robots that it serves at a time", form="whole", least=1)] = 1
    cost: Annotated[float, Property("Price")] = 0.0  # settled, a charger's includes its packs
    running_cost: Annotated[float, RUNNING_COST] = 0.0
    capacity: int = 1  # no property of a station, which has its slots

    __hash__ = Site.__hash__


class Charger(Station):
    """A place where robots can recharge, or swap their batteries."""

    rate: Annotated[float, Property("Power that it gives each robot, or each spare pack", "W", energy=True)] = 0.0
    swap: Annotated[float | None, Property("Time that it takes to swap a battery for a spare pack", "s")] = None
    packs: Annotated[int, Property("Spare packs, which are full at the start", form="whole", most=1e5)] = 0
    pack_cost: Annotated[float, Property("Price of each spare pack")] = 0.0

    __hash__ = Site.__hash__


class Supply(Station):
    """A place where robots can refill a tank."""

    fills: Annotated[str, Property("The name of the tanks that it fills", form="text", is_a_name=True)]
    rate: Annotated[float, Property("What it gives each robot", "L/min", other_units=("kg/min",), positive=True)]

    __hash__ = Site.__hash__


class HiddenObject(Frozen):
    """A thing that algorithms learn of only when a sensor detects it."""

    name: str
    position: Point
    group: str = ""
    label: Annotated[str, Property("What it is, as sensors report it", form="text")] = ""
    difficulty: Annotated[float, Property("Sensors' probabilities are raised to this power", positive=True)] = 1.0
    route: Annotated[Shape | None, Property("Points that it moves through, from its place", "m", form="points")] = None
    speed: Annotated[float | None, Property("Its speed along that route", "m/s", positive=True, most=1e4)] = None
    loop: Annotated[bool, Property("It goes back to its place after the route, and starts again", form="flag")] = False
    adrift: Annotated[bool, Property("The current carries it", form="flag")] = False
    leeway: Annotated[float, Property("Share of the wind's speed that it also has when adrift", most=1)] = 0.0
    properties: OwnProperties = NO_PROPERTIES


class Area(Frozen):
    name: str
    shape: Shape


class Obstacle(Area):
    height: Annotated[float | None, _HEIGHT] = None


class KeepOut(Area):
    """No robot enters it, at any height. It hides nothing."""


class Flow(Frozen):
    """A wind or a current, the same everywhere."""

    speed: float
    course: float  # in which it goes, anticlockwise from east
    gust: Annotated[float | None, Property("Its highest speed; the lowest is as far below", "m/s", most=1e3)] = None
    period: Annotated[float, Property("How long each gust or lull lasts", "s", least=0.1)] = 10.0

    @property
    def velocity(self) -> Point:
        return Point(self.speed * math.cos(self.course), self.speed * math.sin(self.course))


class Plots(Frozen):
    """Rectangular regions inside another. They get their places for each seed."""

    names: tuple[str, ...]
    within: str
    width: Annotated[float | None, Property("Size from west to east", "m", positive=True)] = None
    length: Annotated[float | None, Property("Size from south to north", "m", positive=True)] = None
    columns: Annotated[int | None, Property("They form a grid with this many columns", form="whole", least=1)] = None


class Wall(Frozen):
    name: str
    outline: Shape
    """Its corners. The last is not joined to the first."""
    thickness: Annotated[float, Property("Thickness", "m", most=1e3)] = 0.0
    height: Annotated[float | None, _HEIGHT] = None
    map: str = ""  # whose free space it outlines. That is what lies inside an odd number of the map's outlines
    rows: str = ""
    """The name of the `rows` that it is one of."""
    spacing: float = 0.0
    """The spacing of those rows."""


class Rows(Frozen):
    """What a model says of crop or panel rows. The checker makes walls and a region of them."""

    spacing: Annotated[float, Property("From the middle of one row to that of the next", "m", positive=True)]
    thickness: Annotated[float, Property("Width of a row", "m", most=1e3)] = 0.0
    headland: Annotated[float, Property("Open ground along the region's edge, to turn on", "m")]
    direction: Annotated[float | None, Property("Anticlockwise from east", "rad", least=-math.tau)] = None
    height: Annotated[float | None, _HEIGHT] = None


class Lane(Frozen):
    name: str
    outline: Shape  # left open, as a wall's is
    one_way: Annotated[bool, Property("Robots drive it only in the order of its points", form="flag")] = False
    speed: Annotated[float | None, Property("Speed limit", "m/s", least=1e-3)] = None


class Zone(Area):
    capacity: Annotated[int, Property("Most robots that are in it at a time", form="whole", least=1)]


class Level(Area):
    """A floor of a building. All lie side by side in one plane, each with a wall round it, and only lifts join them."""

    elevation: Annotated[float, Property("Height above the ground", "m", least=-1e4, most=1e4)] = 0.0


class Door(Frozen):
    name: str
    outline: Shape  # from one post to the other
    opening: Annotated[float, _DOOR_OPENING] = 5.0


class Lift(Frozen):
    name: str
    outline: Shape  # its corners are where a robot stands in the car, one on each level that it serves
    speed: Annotated[float, _LIFT_SPEED] = 1.0
    opening: Annotated[float, _LIFT_OPENING] = 4.0


class BuildingOptions(Frozen):
    """What a building's file does not say."""

    charge_rate: Annotated[float | None, Property("Power of its chargers", "W", positive=True, energy=True)] = None
    door_opening: Annotated[float, _DOOR_OPENING] = 5.0
    lift_opening: Annotated[float, _LIFT_OPENING] = 4.0
    lift_speed: Annotated[float, _LIFT_SPEED] = 1.0
    graph: Annotated[str, Property("Only the lanes of this graph or vehicle type count", form="text")] = ""


class Barrier(NamedTuple):
    """A straight piece of a wall or of an obstacle's outline."""

    start: Point
    end: Point
    half_width: float
    top: float = math.inf


class World(Frozen):
    walls: tuple[Wall, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()
    regions: tuple[Area, ...] = ()
    sites: tuple[Site, ...] = ()
    objects: tuple[HiddenObject, ...] = ()
    chargers: tuple[Charger, ...] = ()
    supplies: tuple[Supply, ...] = ()
    lanes: tuple[Lane, ...] = ()
    zones: tuple[Zone, ...] = ()
    levels: tuple[Level, ...] = ()
    doors: tuple[Door, ...] = ()
    lifts: tuple[Lift, ...] = ()
    keep_outs: tuple[KeepOut, ...] = ()
    winds: tuple[Flow, ...] = ()  # at most one, as of the next
    currents: tuple[Flow, ...] = ()

    @property
    def places(self) -> tuple[Site, ...]:
        """That robots can be sent to by name."""
        return *self.sites, *self.chargers, *self.supplies

    @property
    def has_rules(self) -> bool:
        """That only a traffic manager makes robots keep to."""
        return bool(self.lanes or self.zones or self.doors or self.lifts)

    def level_at(self, point: Point) -> Level | None:
        return next((level for level in self.levels if level.shape.contains(point)), None)

    def bounds_of_travel(self) -> Iterator[Barrier]:
        """The barriers, and the outlines of keep-out zones, whose tops are below the ground."""
        yield from self.barriers()
        yield from (Barrier(start, end, 0.0, -1.0) for zone in self.keep_outs for start, end in zone.shape.edges())

    def barriers(self) -> Iterator[Barrier]:
        for wall in self.walls:
            half_width, top = wall.thickness / 2, wall.height or math.inf
            yield from (Barrier(start, end, half_width, top) for start, end in pairwise(wall.outline.corners))
        for obstacle in self.obstacles:
            yield from (Barrier(start, end, 0.0, obstacle.height or math.inf) for start, end in obstacle.shape.edges())
