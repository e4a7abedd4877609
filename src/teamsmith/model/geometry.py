"""Points and shapes in the plane: metres, x east, y north."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from teamsmith.model.frozen import Frozen

_CIRCLE_SIDES = 24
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
    def circle(cls, centre: Point, radius: float) -> "Shape":
        if radius <= 0:
            raise ValueError("a circle's radius must be above 0 m")
        reach = radius / math.cos(math.pi / _CIRCLE_SIDES)  # the sides touch the circle from outside
        angles = (math.tau * (side + 0.5) / _CIRCLE_SIDES for side in range(_CIRCLE_SIDES))
        return cls(corners=tuple(Point(centre.x + reach * math.cos(a), centre.y + reach * math.sin(a)) for a in angles))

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
        return abs(sum(a.x * b.y - b.x * a.y for a, b in self.edges())) / 2

    def covers(self, *points: Point) -> bool:
        """Whether it holds these points and all between them."""
        return _cover_test(self.corners)(points)

    def contains(self, point: Sequence[float]) -> bool:
        x, y = point[0], point[1]
        crossings = (
            (a.y > y) != (b.y > y) and x < a.x + (y - a.y) * (b.x - a.x) / (b.y - a.y) for a, b in self.edges()
        )
        return sum(crossings) % 2 == 1


def is_a_box(shape: Shape) -> bool:
    west, south, east, north = shape.bounds
    return math.isclose(shape.area, (east - west) * (north - south), rel_tol=1e-12)


@lru_cache(maxsize=4096)
def _cover_test(corners: tuple[Point, ...]) -> Callable[[Sequence[Point]], bool]:
    shape = Shape(corners=corners)
    west, south, east, north = shape.bounds
    if is_a_box(shape):
        west, south, east, north = west - _ROUNDING, south - _ROUNDING, east + _ROUNDING, north + _ROUNDING
        return lambda points: all(west <= x <= east and south <= y <= north for x, y in points)
    import shapely

    polygon = shapely.make_valid(shapely.Polygon(corners)).buffer(_ROUNDING, join_style="mitre")
    shapely.prepare(polygon)
    return lambda points: polygon.covers(shapely.MultiPoint(points).convex_hull)
