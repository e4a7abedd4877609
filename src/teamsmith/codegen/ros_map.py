"""The walls, obstacles and keep-out zones as an occupancy grid, for ROS's map servers."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from teamsmith.model.geometry import Point
from teamsmith.model.scenario import Scenario

_FINEST_CELL = 0.05  # m
_LONGEST_SIDE = 1000  # cells, as the image is text
_MARGIN_CELLS = 10


class Grid(NamedTuple):
    resolution: float
    origin: Point  # its south-western corner
    rows: list[list[int]]  # from north to south; 1 is free and 0 is solid


def occupancy_grid(scenario: Scenario) -> Grid | None:
    """None for a world with nothing solid in it."""
    world = scenario.world
    if not (barriers := list(world.bounds_of_travel())):
        return None
    places = [robot.home for robot in scenario.robots] + [site.position for site in world.places]
    places += [corner for region in world.regions for corner in region.shape.corners]  # nav2 takes no goal off the map
    points = np.array([*places, *(end for barrier in barriers for end in barrier[:2])])
    widest = max(barrier.half_width for barrier in barriers)
    low, high = points.min(axis=0) - widest, points.max(axis=0) + widest
    cell = _FINEST_CELL * max(1, math.ceil((high - low).max() / _LONGEST_SIDE / _FINEST_CELL))
    origin = (np.floor(low / cell) - _MARGIN_CELLS - 0.5) * cell  # round coordinates fall in the middles of cells
    columns, rows = np.ceil((high - origin) / cell).astype(int) + _MARGIN_CELLS
    xs, ys = np.meshgrid(origin[0] + cell * (np.arange(columns) + 0.5), origin[1] + cell * (np.arange(rows) + 0.5))
    reach = cell * math.sqrt(0.5)  # so that a thin wall leaves no diagonal gap
    walls = [shapely.LineString(barrier[:2]).buffer(barrier.half_width + reach) for barrier in barriers]
    areas = [shapely.make_valid(shapely.Polygon(each.shape.corners)) for each in (*world.obstacles, *world.keep_outs)]
    free = ~np.asarray(shapely.intersects_xy(shapely.union_all([*walls, *areas]), xs, ys))
    return Grid(cell, Point(*origin.tolist()), free[::-1].astype(int).tolist())
