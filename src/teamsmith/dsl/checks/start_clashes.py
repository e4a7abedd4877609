"""Refuses a robot that would start on another, or in something solid."""

from bisect import bisect_left, bisect_right
from itertools import product

from teamsmith.dsl.checks.drafts import constant, solids
from teamsmith.dsl.expressions.scope import Draft, Scope
from teamsmith.model.geometry import Point, distance_to_segment
from teamsmith.model.hardware import USUAL_RADIUS
from teamsmith.space.encoding import Encoding

_MOST_ALTERNATIVES_AT_ONE_SPOT = 50
_SMALLEST_CELL = 1e-6  # metres; with less, the number of a cell could overflow


def check_starts(scope: Scope, encoding: Encoding) -> None:
    robots = scope.drafts_of("robot")
    found = ((constant(robot, "home"), constant(robot, "radius", USUAL_RADIUS), robot) for robot in robots)
    starts = sorted((start for start in found if start[0] and start[1]), key=lambda start: start[0])
    widest = max((radius for _, radius, _ in starts), default=0.0)
    cell = max(2 * widest, _SMALLEST_CELL)
    cells: dict[tuple[int, int], list[tuple[Point, float, Draft]]] = {}

    def refuse(robot: Draft, other: Draft, message: str) -> bool:
        together = encoding.with_all([robot.gate, other.gate]).satisfiable()
        if together:
            scope.problems.error(robot.spans["home"], message, "Move it, or give it a smaller radius.")
        return together

    for home, radius, robot in sorted(starts, key=lambda start: start[2].span.start):
        column, row = int(home.x // cell), int(home.y // cell)
        near = (each for x in (-1, 0, 1) for y in (-1, 0, 1) for each in cells.get((column + x, row + y), ()))
        touching = [(other, size) for place, size, other in near if home.distance_to(place) < radius + size - 1e-9]
        level = (other for other, size in touching if _are_level(robot, other, radius + size))
        any(refuse(robot, other, f"{robot.name} would start on top of {other.name}") for other in level)
        if len(touching) < _MOST_ALTERNATIVES_AT_ONE_SPOT:
            cells.setdefault((column, row), []).append((home, radius, robot))
    for (home, _, robot), (outlines, span) in product(starts, scope.maps):
        if sum(outline.contains(home) for outline in outlines) % 2 == 0:
            message = (
                f"{robot.name} would start outside the free space of the map on {span.place_seen_from(robot.span)}"
            )
            scope.problems.error(robot.spans["home"], message, "Check the map's origin and resolution.")
    eastings = [home.x for home, _, _ in starts]
    for solid, pieces in solids(scope):
        ends = [point.x for piece in pieces for point in piece[:2]]
        reach = widest + pieces[0][2]
        first, last = bisect_left(eastings, min(ends) - reach), bisect_right(eastings, max(ends) + reach)
        for home, radius, robot in starts[first:last]:
            gaps = (distance_to_segment(home, start, end) - half for start, end, half in pieces)
            if min(gaps) < radius - 1e-9 or (solid.kind != "wall" and constant(solid, "shape").contains(home)):
                place = solid.span.place_seen_from(robot.span)
                refuse(robot, solid, f"{robot.name} would start in the {solid.kind} on {place}")


def _are_level(robot: Draft, other: Draft, within: float) -> bool:
    first, second = (constant(each, "altitude", 0.0) for each in (robot, other))
    return first is not None and second is not None and abs(first - second) < within - 1e-9
