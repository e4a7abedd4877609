"""Points and shapes in the plane: metres, x east, y north."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from teamsmith.model.frozen import Frozen

_CIRCLE_SIDES = 120  # the area is 0.023 % too large, and the radius at most 0.034 %
_SOLID_CIRCLE_SIDES = 24  # planning slows with the square of the corners that routes go round
_ROUNDING = 1e-7  # m


class Point(NamedTuple):
    x: float
    y: float

    def distance_to(self, other: Sequence[float]) -> float:
        return math.hypot(self.x - other[0], self.y - other[1])


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float


def distance_to_segment(point: Point, start: Point, end: Point) -> float:
    along_x, along_y = end.x - start.x, end.y - start.y
    squared_length = along_x**2 + along_y**2
    share = ((point.x - start.x) * along_x + (point.y - start.y) * along_y) / squared_length if squared_length else 0
    share = min(1.0, max(0.0, share))
    return point.distance_to((start.x + share * along_x, start.y + share * along_y))


class Shape(Frozen):
    """A polygon. Rectangles and circles are polygons too."""

    corners: tuple[Point, ...]

    @classmethod
    def rectangle(cls, corner: Point, opposite: Point) -> "Shape":
        (west, east), (south, north) = sorted((corner.x, opposite.x)), sorted((corner.y, opposite.y))
        return cls(corners=(Point(west, south), Point(east, south), Point(east, north), Point(west, north)))

    @classmethod
    def polygon(cls, *corners: Point) -> "Shape":
        if crosses_itself(corners):
            raise ValueError("this outline crosses itself; give its corners in the order in which they lie around it")
        return cls(corners=corners)

    @classmethod
    def circle(cls, centre: Point, radius: float) -> "Shape":
        if radius <= 0:
            raise ValueError("a circle's radius must be above 0 m")
        return cls(corners=_around_circle(centre, radius, _CIRCLE_SIDES))

    def edges(self) -> Iterator[tuple[Point, Point]]:
        return zip(self.corners, self.corners[1:] + self.corners[:1], strict=True)

    @property
    def bounds(self) -> Box:
        xs, ys = zip(*self.corners, strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))

    @property
    def centre(self) -> Point:
        """The middle of `bounds`."""
        box = self.bounds
        return Point((box.west + box.east) / 2, (box.south + box.north) / 2)

    @property
    def area(self) -> float:
        return abs(sum((a.x - b.x) * (a.y + b.y - 2 * self.corners[0].y) for a, b in self.edges())) / 2

    @property
    def circle_radius(self) -> float | None:
        """That of the circle which it stands for, if any."""
        west, _, east, _ = self.bounds
        if len(self.corners) != _CIRCLE_SIDES:
            return None
        radius = (east - west) / 2
        gaps = map(math.dist, self.corners, _around_circle(self.centre, radius, _CIRCLE_SIDES))
        return radius if max(gaps) < _ROUNDING else None

    def covers(self, *points: Point) -> bool:
        """Whether it holds these points and all between them."""
        return cover_test(self.corners)(points)

    def contains(self, point: Sequence[float]) -> bool:
        x, y = point[0], point[1]
        crossings = (
            (a.y > y) != (b.y > y) and x < a.x + (y - a.y) * (b.x - a.x) / (b.y - a.y) for a, b in self.edges()
        )
        return sum(crossings) % 2 == 1


def _around_circle(centre: Point, radius: float, sides: int) -> tuple[Point, ...]:
    reach = radius / math.cos(math.pi / sides)  # the sides touch the circle from outside
    angles = (math.tau * (side + 0.5) / sides for side in range(sides))
    return tuple(Point(centre.x + reach * math.cos(angle), centre.y + reach * math.sin(angle)) for angle in angles)


def as_solid(shape: Shape) -> Shape:
    """The outline that an obstacle of this shape gets: a circle has fewer corners."""
    radius = shape.circle_radius
    return Shape(corners=_around_circle(shape.centre, radius, _SOLID_CIRCLE_SIDES)) if radius else shape


@lru_cache(maxsize=4096)
def crosses_itself(corners: tuple[Point, ...]) -> bool:
    """An outline may touch itself, as one does that goes in to a hole and comes back the same way."""
    if _is_convex(corners) or not all(math.isfinite(x + y) for x, y in corners):
        return False
    import shapely

    # The signed area counts a lobe against the rest, and a loop twice.
    polygon = shapely.Polygon(corners)
    return not math.isclose(polygon.area, shapely.make_valid(polygon).area, abs_tol=_ROUNDING * polygon.length)


def _is_convex(corners: Sequence[Point]) -> bool:
    """Its turns add up to one full turn even without their signs."""
    sides = zip(corners, (*corners[1:], corners[0]), strict=True)
    headings = [math.atan2(b.y - a.y, b.x - a.x) for a, b in sides if a != b]
    turns = (math.remainder(heading - headings[number - 1], math.tau) for number, heading in enumerate(headings))
    return sum(map(abs, turns)) < math.tau + 1e-9


def _is_a_box(shape: Shape) -> bool:
    west, south, east, north = shape.bounds
    return math.isclose(shape.area, (east - west) * (north - south), rel_tol=1e-12)


CoverTest = Callable[[Sequence[Point]], bool]


@lru_cache(maxsize=4096)
def cover_test(corners: tuple[Point, ...]) -> CoverTest:
    shape = Shape(corners=corners)
    west, south, east, north = shape.bounds
    if _is_a_box(shape):
        west, south, east, north = west - _ROUNDING, south - _ROUNDING, east + _ROUNDING, north + _ROUNDING
        return lambda points: all(west <= x <= east and south <= y <= north for x, y in points)
    import shapely

    polygon = shapely.make_valid(shapely.Polygon(corners)).buffer(_ROUNDING, join_style="mitre")
    shapely.prepare(polygon)
    return lambda points: polygon.covers(shapely.MultiPoint(points).convex_hull)
