"""Finds where the lifts of a traffic-editor file stop on each level."""

import cmath
import math
from collections import defaultdict

import shapely

from teamsmith.dsl.readers.buildings.plan import BuildingError, Draft, Floor, Track
from teamsmith.dsl.readers.buildings.rmf_format import BuildingMap, Level, Lift
from teamsmith.dsl.readers.buildings.rmf_frames import Frame
from teamsmith.model import limits
from teamsmith.model.geometry import Point
from teamsmith.support.errors import listed

_SHAFT_GAP = 0.05  # m round the car, which Open-RMF counts as inside it


class _LaneEnds:
    def __init__(self, level: Level, floor: Floor) -> None:
        self.points = list(dict.fromkeys(point for lane in floor.lanes for point in lane.line))
        self.tree = shapely.STRtree([shapely.Point(point) for point in self.points])
        self.marked: defaultdict[str, list[Point]] = defaultdict(list)  # by lift
        on_lanes = set(self.points)
        for vertex, point in zip(level.vertices, floor.points, strict=True):
            if vertex.lift_cabin and point in on_lanes:
                self.marked[vertex.lift_cabin].append(point)

    def in_car(self, name: str, lift: Lift, centre: Point) -> list[Point]:
        """The best one to stop at comes first."""
        turn, across, along = cmath.rect(1, lift.yaw), lift.width / 2 + _SHAFT_GAP, lift.depth / 2 + _SHAFT_GAP
        corners = (turn * complex(x * across, y * along) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1)))
        car = shapely.Polygon([(centre.x + corner.real, centre.y + corner.imag) for corner in corners])
        inside = [self.points[index] for index in self.tree.query(car, predicate="covers")]
        marked = set(self.marked[name])
        return sorted(inside, key=lambda point: (point not in marked, centre.distance_to(point), point))


def add_lifts(draft: Draft, building: BuildingMap, frames: dict[str, Frame]) -> None:
    if not building.lifts:
        return
    ends = {name: _LaneEnds(level, draft.floors[name]) for name, level in building.levels.items()}
    left_out, unreached, still, found = [], [], [], 0
    for name, lift in building.lifts.items():
        home = lift.reference_floor_name or draft.reference
        centre = frames[home].in_metres(lift.x, lift.y, f"lift {name}")
        cars: dict[str, list[Point]] = {}
        for level in _served(lift, building.levels):
            lines_up = level == home or (frames[level].is_aligned and frames[home].is_aligned)
            here = centre if lines_up else next(iter(ends[level].marked[name]), centre)
            cars[level] = ends[level].in_car(name, lift, here) if building.levels[level].lanes else [here]
            if (found := found + len(cars[level])) > limits.ELEMENTS:
                raise BuildingError(f"its lifts' cars hold more than the limit of {limits.ELEMENTS:,} vertices")
        stops = {level: points[0] for level, points in cars.items() if points}
        if len(stops) < 2:
            left_out.append(name)
            continue
        draft.lifts.append((name, stops))
        for level, stop in stops.items():
            draft.floors[level].lanes += (Track((point, stop)) for point in cars[level][1:])
        unreached += [f"{name:.60} on {level:.60}" for level in cars if level not in stops]
        still += [] if lift.plugins else [name]
    if left_out:
        draft.ignored.append(f"lifts with fewer than two stops ({listed(left_out)})")
    if unreached:
        draft.remarks.append(f"A lift does not stop where no lane enters its car: {listed(unreached)}.")
    if still:
        draft.remarks.append(f"Lifts run here although their plugins are off: {listed(still)}.")


def _served(lift: Lift, levels: dict[str, Level]) -> list[str]:
    """The initial floor, and then the others from the lowest up."""
    lowest = levels[lift.lowest_floor].elevation if lift.lowest_floor else -math.inf
    highest = levels[lift.highest_floor].elevation if lift.highest_floor else math.inf
    with_doors = [name for name, doors in lift.level_doors.items() if doors and name in levels]
    served = [name for name in with_doors if lowest <= levels[name].elevation <= highest]
    initial = lift.initial_floor_name or next(iter(served), "")
    return sorted(served, key=lambda name: (name != initial, levels[name].elevation))
