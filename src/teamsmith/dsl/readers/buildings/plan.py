"""A building as plain data in metres, with its levels side by side in one plane."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import NamedTuple

from teamsmith.dsl.readers.buildings.names import Names
from teamsmith.model import limits
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.world import Door, Lane, Level, Lift, Wall
from teamsmith.support.errors import listed

_MARGIN = 3  # m, between a level's contents and its edge
_GAP = 5  # m, between levels
_SLOWEST = 1e-3  # m/s, the least that a lane's limit can be

Line = tuple[Point, ...]


class BuildingError(Exception):
    """Says what is wrong, but not in which file."""


class Waypoint(NamedTuple):
    name: str
    level: str
    position: Point
    is_charger: bool
    is_parking: bool


class Building(NamedTuple):
    levels: tuple[Level, ...]  # from west to east
    walls: tuple[Wall, ...]
    lanes: tuple[Lane, ...]
    waypoints: tuple[Waypoint, ...]
    doors: tuple[Door, ...]
    lifts: tuple[Lift, ...]
    ignored: tuple[str, ...]  # kinds of things, in the plural
    remarks: tuple[str, ...]  # whole sentences


class Track(NamedTuple):
    line: Line
    one_way: bool = False
    speed: float | None = None


@dataclass
class Floor:
    elevation: float
    points: list[Point] = field(default_factory=list)  # its walls, doors and waypoints lie among these
    walls: list[Line] = field(default_factory=list)
    lanes: list[Track] = field(default_factory=list)
    doors: list[tuple[str, Line]] = field(default_factory=list)


@dataclass
class Draft:
    """A building with the file's own names, and with its levels still above each other."""

    floors: dict[str, Floor]
    reference: str  # the level that stays in place
    waypoints: list[Waypoint] = field(default_factory=list)
    lifts: list[tuple[str, dict[str, Point]]] = field(default_factory=list)  # with their stops by level
    ignored: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def lay_out(draft: Draft) -> Building:
    floors, places, names = draft.floors, _side_by_side(draft), Names()

    def moved(level: str, point: Point) -> Point:
        return Point(round(point.x + places[level].shift, 6) + 0.0, round(point.y, 6) + 0.0)

    def outline(level: str, line: Line) -> Shape | None:
        corners = tuple(corner for corner, _ in groupby(moved(level, point) for point in line))
        return Shape(corners=corners) if len(corners) > 1 else None

    walls = [shape for level in places for line in floors[level].walls if (shape := outline(level, line))]
    lanes = [(lane, shape) for level in places for lane in floors[level].lanes if (shape := outline(level, lane.line))]
    doors = [(name, shape) for level in places for name, line in floors[level].doors if (shape := outline(level, line))]
    waypoint_names = names.claim([waypoint.name for waypoint in draft.waypoints], "waypoint", nameless="charger")
    level_names = dict(zip(places, names.claim(list(places), "level"), strict=True))
    lift_names = names.claim([name for name, _ in draft.lifts], "lift")
    door_names = names.claim([name for name, _ in doors], "door")
    shifts = [f"{name} by {places[level].shift:,} m" for level, name in level_names.items() if places[level].shift]
    return Building(
        levels=tuple(
            Level(name=name, shape=places[level].shape, elevation=floors[level].elevation)
            for level, name in level_names.items()
        ),
        walls=tuple(Wall(name="", outline=shape) for shape in walls),
        lanes=tuple(
            Lane(name="", outline=shape, one_way=lane.one_way, speed=max(lane.speed, _SLOWEST) if lane.speed else None)
            for lane, shape in lanes
        ),
        waypoints=tuple(
            each._replace(name=name, level=level_names[each.level], position=moved(each.level, each.position))
            for name, each in zip(waypoint_names, draft.waypoints, strict=True)
        ),
        doors=tuple(Door(name=name, outline=shape) for name, (_, shape) in zip(door_names, doors, strict=True)),
        lifts=tuple(
            Lift(name=name, outline=Shape(corners=tuple(moved(level, stop) for level, stop in stops.items())))
            for name, (_, stops) in zip(lift_names, draft.lifts, strict=True)
        ),
        ignored=tuple(dict.fromkeys(draft.ignored)),
        remarks=(
            *draft.remarks,
            *names.remarks(),
            *([f"Levels are moved east, to lie side by side: {listed(shifts)}."] if shifts else []),
        ),
    )


class _Place(NamedTuple):
    shift: int
    shape: Shape


def _side_by_side(draft: Draft) -> dict[str, _Place]:
    contents = {
        level: [*floor.points, *chain.from_iterable(lane.line for lane in floor.lanes)]
        for level, floor in draft.floors.items()
    }
    for _, stops in draft.lifts:
        for level, stop in stops.items():
            contents[level].append(stop)
    places: dict[str, _Place] = {}
    free_from = -int(limits.COORDINATE_METRES) * 2
    for level in sorted(contents, key=lambda level: (level != draft.reference, draft.floors[level].elevation)):
        (west, east), (south, north) = map(_with_margins, zip(*contents[level] or [Point(0, 0)], strict=True))
        shift = max(0, free_from - west)
        if max(-west, east + shift, -south, north) > limits.COORDINATE_METRES:
            raise BuildingError(f"level {level} reaches past the limit of {limits.COORDINATE_METRES:,.0f} m")
        places[level] = _Place(shift, Shape.rectangle(Point(west + shift, south), Point(east + shift, north)))
        free_from = east + shift + _GAP
    return places


def _with_margins(coordinates: Sequence[float]) -> tuple[int, int]:
    return math.floor(min(coordinates)) - _MARGIN, math.ceil(max(coordinates)) + _MARGIN
