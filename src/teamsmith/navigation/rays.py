"""How far a disc can slide before it touches something."""

import math
from pathlib import Path

from teamsmith.navigation.layout import Array, Record, Walls
from teamsmith.support.compiling import compiled, compiled_apart, folder_for, lean_into
from teamsmith.support.reference import by_reference

CACHE = folder_for("navigation", Path(__file__).parent)
entry_point = lean_into(CACHE)


@compiled
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@compiled
def wrapped(angle: float) -> float:
    """From -pi to pi. Most angles are there already, and a remainder is slow."""
    shifted = angle + math.pi
    return (shifted if 0.0 <= shifted < math.tau else shifted % math.tau) - math.pi


@compiled
def room_before_disc(to_x: float, to_y: float, along_x: float, along_y: float, radius: float) -> float:
    """From inside the disc, only ways that do not lead further in are free."""
    ahead = to_x * along_x + to_y * along_y
    if ahead <= 1e-12:
        return math.inf
    squared_half_chord = radius * radius - (to_x * along_y - to_y * along_x) ** 2
    if squared_half_chord <= 0.0:
        return math.inf
    return max(0.0, ahead - math.sqrt(squared_half_chord))


@compiled
def room_before_segment(barrier: Record, x: float, y: float, along_x: float, along_y: float, reach: float) -> float:
    """Until the point is that near to the segment. A record with a barrier's first five fields will do."""
    # In the barrier's frame it runs from the origin along the first axis.
    u = (x - barrier.x) * barrier.along_x + (y - barrier.y) * barrier.along_y
    v = (y - barrier.y) * barrier.along_x - (x - barrier.x) * barrier.along_y
    du = along_x * barrier.along_x + along_y * barrier.along_y
    dv = along_y * barrier.along_x - along_x * barrier.along_y
    if v * dv < -1e-12 * abs(v):
        to_side = max(0.0, (abs(v) - reach) / abs(dv))
        if 0.0 <= u + to_side * du <= barrier.length:
            return float(to_side)
    return min(room_before_disc(-u, -v, du, dv, reach), room_before_disc(barrier.length - u, -v, du, dv, reach))


@compiled
def lies_aside(segment: Record, x: float, y: float, along_x: float, along_y: float, reach: float) -> bool:
    """All of it is on one side of that line, and out of reach."""
    first = (segment.y - y) * along_x - (segment.x - x) * along_y
    last = first + segment.length * (segment.along_y * along_x - segment.along_x * along_y)
    return bool((min(first, last) >= reach) | (max(first, last) <= -reach))


@compiled
def _slab(start: float, along: float, size: float) -> tuple[float, float]:
    if abs(along) < 1e-12:
        return (-math.inf, math.inf) if 0.0 <= start <= size else (math.inf, -math.inf)
    first, second = -start / along, (size - start) / along
    return min(first, second), max(first, second)


@compiled
def room_before_walls(
    walls: Walls, x: float, y: float, along_x: float, along_y: float, radius: float, most: float
) -> float:
    return _room_in_grid(walls, x, y, along_x, along_y, radius, most) if len(walls.barriers) else most


@compiled_apart
def _room_in_grid(
    walls: Walls, x: float, y: float, along_x: float, along_y: float, radius: float, most: float
) -> float:
    grid, room = walls.grid[0], most
    travelled, leave = span_in_grid(grid, x, y, along_x, along_y)
    while travelled <= min(room, leave):
        cell, travelled = cell_on_ray(grid, x, y, along_x, along_y, travelled)
        for entry in range(walls.cell_starts[cell], walls.cell_starts[cell + 1]):
            barrier = walls.barriers[walls.cell_barriers[entry]]
            if not lies_aside(barrier, x, y, along_x, along_y, radius + barrier.half_width + 1e-9):
                room = min(room, room_before_segment(barrier, x, y, along_x, along_y, radius + barrier.half_width))
    return room


@compiled
def span_in_grid(grid: Record, x: float, y: float, along_x: float, along_y: float) -> tuple[float, float]:
    """How far along a ray it enters the grid, and leaves it."""
    enter_x, leave_x = _slab(x - grid.west, along_x, grid.columns * grid.cell)
    enter_y, leave_y = _slab(y - grid.south, along_y, grid.rows * grid.cell)
    return max(0.0, max(enter_x, enter_y)), min(leave_x, leave_y)


@compiled
def cell_on_ray(grid: Record, x: float, y: float, along_x: float, along_y: float, far: float) -> tuple[int, float]:
    """The cell just beyond that far along a ray, and where the ray leaves it."""
    grid_x, grid_y, far = x - grid.west, y - grid.south, far + grid.cell * 1e-6
    column = min(max(int((grid_x + along_x * far) / grid.cell), 0), grid.columns - 1)
    row = min(max(int((grid_y + along_y * far) / grid.cell), 0), grid.rows - 1)
    out_x = _slab(grid_x - column * grid.cell, along_x, grid.cell)[1]
    out_y = _slab(grid_y - row * grid.cell, along_y, grid.cell)[1]
    return row * grid.columns + column, max(far, min(out_x, out_y))


@compiled
def in_sight(walls: Walls, x: float, y: float, to_x: float, to_y: float, radius: float) -> bool:
    if len(walls.barriers) == 0:
        return True
    distance = length(to_x - x, to_y - y)
    if distance < 1e-9:
        return True
    return room_before_walls(walls, x, y, (to_x - x) / distance, (to_y - y) / distance, radius, distance) >= distance


@entry_point
def are_in_sight(arrays: Walls, starts: Array, ends: Array, radius: float, found: Array) -> None:
    walls = by_reference(arrays)
    for row in range(len(starts)):
        found[row] = in_sight(walls, starts[row, 0], starts[row, 1], ends[row, 0], ends[row, 1], radius)


@entry_point
def gaps_to_walls(arrays: Walls, points: Array, found: Array) -> None:
    walls = by_reference(arrays)
    for row in range(len(points)):
        found[row] = nearest_wall(walls, points[row, 0], points[row, 1])[0]


@entry_point
def gap_to_walls(arrays: Walls, x: float, y: float) -> float:
    return nearest_wall(by_reference(arrays), x, y)[0]


@compiled_apart
def nearest_wall(walls: Walls, x: float, y: float) -> tuple[float, float, float]:
    """The gap to the nearest wall within the grid's padding, and the direction away from it (zero if on it)."""
    grid = walls.grid[0]
    gap, away_x, away_y = math.inf, 0.0, 0.0
    column, row = math.floor((x - grid.west) / grid.cell), math.floor((y - grid.south) / grid.cell)
    if 0 <= column < grid.columns and 0 <= row < grid.rows:
        cell = row * grid.columns + column
        for entry in range(walls.cell_starts[cell], walls.cell_starts[cell + 1]):
            barrier = walls.barriers[walls.cell_barriers[entry]]
            u = min(max((x - barrier.x) * barrier.along_x + (y - barrier.y) * barrier.along_y, 0.0), barrier.length)
            off_x, off_y = x - barrier.x - u * barrier.along_x, y - barrier.y - u * barrier.along_y
            distance = length(off_x, off_y)
            if distance - barrier.half_width < gap:
                gap = distance - barrier.half_width
                away_x, away_y = (off_x / distance, off_y / distance) if distance > 1e-9 else (0.0, 0.0)
    return gap, away_x, away_y
