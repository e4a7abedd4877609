"""Finds places for the copies of a region."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice, product

from teamsmith.model.geometry import CoverTest, Point, Shape, cover_test
from teamsmith.model.world import Plots
from teamsmith.support.errors import counted

_TRIES = 200
_MOST_CELLS_TRIED = 200_000


class Spacing:
    """Keeps centres at least a width apart from west to east, or else a length apart from south to north."""

    def __init__(self, width: float, length: float) -> None:
        self._width, self._length = width, length
        self._cells: dict[tuple[int, int], list[Point]] = defaultdict(list)

    def take(self, centre: Point) -> None:
        self._cells[int(centre.x // self._width), int(centre.y // self._length)].append(centre)

    def is_free(self, centre: Point) -> bool:
        column, row = int(centre.x // self._width), int(centre.y // self._length)
        near = (each for x in (-1, 0, 1) for y in (-1, 0, 1) for each in self._cells.get((column + x, row + y), ()))
        return all(abs(x - centre.x) >= self._width or abs(y - centre.y) >= self._length for x, y in near)


def random_spot(
    shape: Shape,
    width: float,
    length: float,
    luck: random.Random,
    suits: Callable[[Point], bool],
    covers: CoverTest | None = None,
) -> Point | None:
    """The centre of a rectangle of that size inside the shape. Who draws often can keep the shape's `cover_test`."""
    (west, south, east, north), covers = shape.bounds, covers or cover_test(shape.corners)
    for _ in range(_TRIES):
        x, y = luck.uniform(west + width / 2, east - width / 2), luck.uniform(south + length / 2, north - length / 2)
        if covers(_corners(Point(x, y), width, length)) and suits(Point(x, y)):
            return Point(x, y)
    return None


def check_fit(plots: Plots, ground: Shape) -> None:
    """If this passes, `placed` succeeds for every seed."""
    if plots.columns:
        _in_columns(plots, ground)
    elif (room := len(list(islice(_packed(plots, ground), len(plots.names))))) < len(plots.names):
        raise ValueError(
            f"{plots.within} has room for {counted(room, 'region')} of this size, not {len(plots.names):,}"
        )


def placed(plots: Plots, ground: Shape, luck: Callable[[], random.Random]) -> list[Shape]:
    if plots.columns:
        return _in_columns(plots, ground)
    assert plots.width and plots.length
    centres, spacing = list[Point](), Spacing(plots.width, plots.length)
    for _ in plots.names:
        if (centre := random_spot(ground, plots.width, plots.length, luck(), spacing.is_free)) is None:
            check_fit(plots, ground)  # too crowded for chance, so they take random cells of a tight grid
            centres = luck().sample(list(_packed(plots, ground)), len(plots.names))
            break
        centres.append(centre)
        spacing.take(centre)
    return [Shape(corners=_corners(centre, plots.width, plots.length)) for centre in centres]


def _corners(centre: Point, width: float, length: float) -> tuple[Point, ...]:
    sides = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    return tuple(Point(centre.x + x * width / 2, centre.y + y * length / 2) for x, y in sides)


def _packed(plots: Plots, ground: Shape) -> Iterator[Point]:
    assert plots.width and plots.length
    west, south, east, north = ground.bounds
    columns, rows = int((east - west) / plots.width + 1e-9), int((north - south) / plots.length + 1e-9)
    for cell in range(min(columns * rows, _MOST_CELLS_TRIED)):
        centre = Point(west + (cell % columns + 0.5) * plots.width, south + (cell // columns + 0.5) * plots.length)
        if ground.covers(*_corners(centre, plots.width, plots.length)):
            yield centre


def _in_columns(plots: Plots, ground: Shape) -> list[Shape]:
    assert plots.columns
    west, south, east, north = ground.bounds
    xs, width = _spread(west, east, min(plots.columns, len(plots.names)), plots.width)
    ys, length = _spread(south, north, math.ceil(len(plots.names) / plots.columns), plots.length)
    shapes = [Shape(corners=_corners(Point(x, y), width, length)) for y, x in product(ys, xs)][: len(plots.names)]
    overlap = any(len(at) > 1 and size > at[1] - at[0] + 1e-9 for at, size in ((xs, width), (ys, length)))
    if overlap or not all(ground.covers(*shape.corners) for shape in shapes):
        raise ValueError(f"{plots.within} has no room for {len(xs)} by {len(ys)} regions of this size")
    return shapes


def _spread(start: float, end: float, count: int, size: float | None) -> tuple[list[float], float]:
    """Without a size, they fill the stretch. With one, their middles divide it evenly."""
    if size is None:
        return [start + (number + 0.5) * (end - start) / count for number in range(count)], (end - start) / count
    return [start + (number + 1) * (end - start) / (count + 1) for number in range(count)], size
