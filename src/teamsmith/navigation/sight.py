"""What a robot can see of the ground: whether a point is in its footprint, and whether a solid hides it."""

import math

from teamsmith.model.hardware import Footprint
from teamsmith.navigation.layout import Record, Walls
from teamsmith.navigation.rays import cell_on_ray, length, room_before_segment, span_in_grid
from teamsmith.support.compiling import compiled, compiled_apart

FOOTPRINT_FIELDS = " ".join(Footprint._fields)  # for a record that holds one
SLACK = 1e-8  # m; what is exactly on a footprint's edge is inside, however the world is turned
_ON_IT = 1e-6  # m


@compiled
def reach_of(footprint: Record, altitude: float) -> float:
    """The radius of a disc on the ground that holds the footprint. It is negative if the ground is out of range."""
    squared = (footprint.radius + SLACK) ** 2 - (0.0 if footprint.is_flat else altitude * altitude)
    reach = math.sqrt(squared) if squared >= 0.0 else -1.0
    if footprint.spread < math.inf:
        reach = min(reach, footprint.spread * altitude + SLACK)
    return float(min(reach, length(footprint.half_length, footprint.half_width) + 2.0 * SLACK))


@compiled
def in_footprint(footprint: Record, ahead: float, left: float, altitude: float) -> bool:
    if abs(ahead) > footprint.half_length + SLACK or abs(left) > footprint.half_width + SLACK:
        return False
    if length(ahead, left) > reach_of(footprint, altitude):
        return False
    angle = footprint.half_angle
    return bool(angle >= math.pi or math.sin(angle) * ahead - math.cos(angle) * abs(left) >= -SLACK)


@compiled
def hiding_width(barrier: Record, x: float, y: float) -> float:
    """Half of its width as it hides this point, which shows if it is on its face. Negative if that is on its line."""
    along = min(max((x - barrier.x) * barrier.along_x + (y - barrier.y) * barrier.along_y, 0.0), barrier.length)
    gap = length(x - barrier.x - along * barrier.along_x, y - barrier.y - along * barrier.along_y)
    return (
        -1.0 if gap < _ON_IT else _ON_IT / 2 if gap < barrier.half_width + _ON_IT else barrier.half_width + _ON_IT / 10
    )


@compiled_apart
def is_hidden(walls: Walls, x: float, y: float, from_x: float, from_y: float, altitude: float) -> bool:
    """Whether a solid stands between that point of the ground and an eye. Below 0 m, keep-out zones count too."""
    distance = length(from_x - x, from_y - y)
    if len(walls.barriers) == 0 or distance < _ON_IT:
        return False
    grid, along_x, along_y = walls.grid[0], (from_x - x) / distance, (from_y - y) / distance
    travelled, leave = span_in_grid(grid, x, y, along_x, along_y)
    while travelled <= min(distance, leave):
        cell, travelled = cell_on_ray(grid, x, y, along_x, along_y, travelled)
        for entry in range(walls.cell_starts[cell], walls.cell_starts[cell + 1]):
            barrier = walls.barriers[walls.cell_barriers[entry]]
            width = -1.0 if barrier.top < 0.0 <= altitude else hiding_width(barrier, x, y)
            below_top = distance * barrier.top / max(altitude, barrier.top) if barrier.top < math.inf else distance
            if width >= 0.0 and room_before_segment(barrier, x, y, along_x, along_y, width) < below_top:
                return True
    return False


@compiled
def next_root(after: float, before: float, a: float, b: float, c: float) -> float:
    """The least root of a x^2 + b x + c between the two, or else `before`."""
    squared = b * b - 4.0 * a * c if a else b * b
    if squared >= 0.0:
        half = -0.5 * (b + math.copysign(math.sqrt(squared), b))
        for root in (c / half, half / a):  # what is infinite or no number drops out
            if after + 1e-14 < root < before:
                before = root
    return before


@compiled_apart
def next_shadow_edge(
    walls: Walls,
    x: float,
    y: float,
    from_x: float,
    from_y: float,
    by_x: float,
    by_y: float,
    altitude: float,
    after: float,
    before: float,
) -> float:
    """The least share of an eye's way, between the two, at which a solid may begin or cease to hide that point."""
    grid, eye_x, eye_y = walls.grid[0], from_x - x, from_y - y
    west, east = _cells_spanned(x - grid.west, eye_x + after * by_x, eye_x + before * by_x, grid.cell, grid.columns)
    south, north = _cells_spanned(y - grid.south, eye_y + after * by_y, eye_y + before * by_y, grid.cell, grid.rows)
    for row in range(south, north if west < east else south):
        for entry in range(walls.cell_starts[row * grid.columns + west], walls.cell_starts[row * grid.columns + east]):
            barrier = walls.barriers[walls.cell_barriers[entry]]
            width = hiding_width(barrier, x, y)
            if width < 0.0 or barrier.top < 0.0:
                continue
            # The line of sight is below the barrier's top for this share of its length.
            low = barrier.top / altitude if altitude > barrier.top else 1.0
            for along in (0.0, barrier.length):
                end_x, end_y = barrier.x + along * barrier.along_x - x, barrier.y + along * barrier.along_y - y
                squared = end_x * end_x + end_y * end_y - width * width
                tangent = math.sqrt(max(squared, 0.0))
                for side in (-width, width):
                    ray_x, ray_y = tangent * end_x - side * end_y, tangent * end_y + side * end_x
                    share = (ray_y * eye_x - ray_x * eye_y) / (ray_x * by_y - ray_y * by_x)
                    is_behind = (eye_x + share * by_x) * end_x + (eye_y + share * by_y) * end_y >= 0.999 * squared
                    if after + 1e-14 < share < before and is_behind:
                        before = share
                if low < 1.0:
                    off_x, off_y, on_x, on_y = low * eye_x - end_x, low * eye_y - end_y, low * by_x, low * by_y
                    a, b = on_x * on_x + on_y * on_y, 2.0 * (off_x * on_x + off_y * on_y)
                    before = next_root(after, before, a, b, off_x * off_x + off_y * off_y - width * width)
                    across = off_y * barrier.along_x - off_x * barrier.along_y + (width if along else -width)
                    before = next_root(after, before, 0.0, on_y * barrier.along_x - on_x * barrier.along_y, across)
    return before


@compiled
def _cells_spanned(start: float, first: float, second: float, cell: float, count: int) -> tuple[int, int]:
    low, high = start + min(0.0, min(first, second)), start + max(0.0, max(first, second))
    return max(0, math.floor(low / cell)), min(count, math.floor(high / cell) + 1)
