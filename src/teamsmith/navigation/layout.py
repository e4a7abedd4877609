"""The arrays that compiled searches read."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one row of a structured array


def column_of(records: Array, name: str) -> Any:
    """One field of all records, which Python reads and writes far faster than through the array."""
    return records[name].data


def record_of(floats: str, integers: str = "") -> np.dtype[Any]:
    return np.dtype([(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()], align=True)


GRID = record_of("west south cell", "columns rows")
BARRIER = record_of("x y along_x along_y length half_width top")
NODE = record_of(
    "x y left", "first_edge last_edge next seen closed aim aimed"
)  # `left` is the way to the goal, by `next`
EDGE = record_of("length limit limit_back", "to")  # a speed limit of 0 closes it in that direction
# The berth is the width that is planned. Nodes are filed by the cells of a grid, and linked as far as the `reach`.
SIZE = record_of("radius clearance berth reach west south cell", "columns rows first_cell")
TREE = record_of("goal_x goal_y toward_x toward_y disc_x disc_y disc_radius speed", "size number")
# A straight piece of a plan. The robot stands at its start from `since`, turns, and drives from `departs` to `arrives`:
# it `enters` at one speed, gets to its `top` speed, and `leaves` at a third. A plan's last leg never departs.
# Each metre of it is reserved from `claims` + `claim_pace` * metres until `frees` + `free_pace` * metres.
LEG = record_of(
    "x y along_x along_y length since departs arrives enters top leaves "
    "claims claim_pace frees free_pace west south east north"
)


class Walls(NamedTuple):
    grid: Array  # one GRID
    barriers: Array
    cell_starts: Array  # where each cell's part of cell_barriers begins
    cell_barriers: Array


class Roadmap(NamedTuple):
    sizes: Array  # of robots, each with its own part of the next three
    nodes: Array  # the places at which ways bend
    edges: Array  # each is listed at both of its ends
    cell_starts: Array  # where each cell's nodes begin
    tree: Array  # one TREE: the search under way
    heap: Array
    sights: Array  # a hash table of the pairs of nodes that were last tested, each doubled and plus 1 if in sight


class Terrain(NamedTuple):
    walls: Walls
    roadmap: Roadmap
