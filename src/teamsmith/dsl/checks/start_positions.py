"""Finds a start for each robot that is written `in` a region."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from teamsmith.dsl.checks.drafts import constant, solids
from teamsmith.dsl.checks.properties import possible_values
from teamsmith.dsl.expressions.scope import Draft, Scope, Typed, of_kind
from teamsmith.dsl.syntax.nodes import Phrase
from teamsmith.dsl.syntax.problems import AlreadyReportedError, MistakeError
from teamsmith.dsl.syntax.source import Span
from teamsmith.model.design import kind_of, name_order
from teamsmith.model.expressions import Constant
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.hardware import START_GAP, USUAL_RADIUS
from teamsmith.model.units import LENGTH
from teamsmith.support.errors import counted, suggest

_MOST_SPOTS_TRIED = 200_000


def assign_start_positions(scope: Scope) -> None:
    """All that could be chosen get a spot, so that a robot starts at the same place in every design.

    They are dealt by name, so that the order of the lines changes nothing.
    """
    by_regions: dict[tuple[str, ...], list[Draft]] = defaultdict(list)
    clauses: dict[tuple[str, ...], Phrase] = {}
    for robot, clause in sorted(scope.unplaced, key=lambda each: name_order(each[0].name)):
        names = tuple(node.span.text for node in clause.values)
        by_regions[names].append(robot)
        clauses.setdefault(names, clause)
    for names, waiting in by_regions.items():
        with scope.problems.caught():
            regions = [region for node in clauses[names].values for region in _regions_named(scope, node.span)]
            for number, robot in enumerate(waiting):
                robot.properties["region"] = Typed((Constant(value=regions[number % len(regions)].name),), "text")
            if len(regions) == 1 and (shape := constant(regions[0], "shape")):
                _place_on_grid(scope, waiting, shape, waiting[0].spans["home"])
            else:
                _scatter(waiting, regions)


def _regions_named(scope: Scope, span: Span) -> list[Draft]:
    symbol = scope.symbols.get(span.text)
    if symbol and symbol.broken:
        raise AlreadyReportedError
    if span.text in scope.largest_parts:
        return [scope.largest_parts[span.text]]
    if not symbol or not (regions := of_kind(symbol.members, "region")):
        hint = suggest(span.text, map(kind_of, scope.names_of("region"))) or "Declare it in the world."
        raise MistakeError(span, f"there is no region '{span.text}'", hint)
    return sorted(regions, key=lambda region: name_order(region.name))


def _scatter(waiting: Sequence[Draft], regions: Sequence[Draft]) -> None:
    """These regions differ from run to run, or are several, so the spots are drawn for each seed."""
    if any(region.gate not in ("", waiting[0].gate) for region in regions):
        raise MistakeError(waiting[0].spans["home"], "robots can be spread only over regions that are always there")
    for robot in waiting:
        robot.properties["scattered"] = Typed((Constant(value=True),), "flag")


def _place_on_grid(scope: Scope, waiting: Sequence[Draft], shape: Shape, span: Span) -> None:
    robots = scope.drafts_of("robot")
    radius = max(_radius(scope, robot) for robot in waiting)
    spots = _spots(shape, len(waiting), radius, _clearance_test(scope, robots, shape, radius))
    if len(spots) < len(waiting):
        message = f"{span.text} has room for {counted(len(spots), 'robot')}, not {len(waiting):,}"
        raise MistakeError(span, message, "Enlarge it, or allow fewer copies.")
    for robot, spot in zip(waiting, spots, strict=False):
        robot.properties["home"] = Typed((Constant(value=spot),), "point", LENGTH)


def _radius(scope: Scope, robot: Draft) -> float:
    if "radius" not in robot.properties:
        return USUAL_RADIUS
    return max(float(value) for value, _ in possible_values(scope, robot.properties["radius"].expression, robot.span))


def _clearance_test(scope: Scope, robots: Sequence[Draft], shape: Shape, radius: float) -> Callable[[Point], bool]:
    homes = [(home, home, _radius(scope, robot)) for robot in robots if (home := constant(robot, "home"))]
    walls = list(solids(scope))
    if not homes and not walls:
        return shape.contains
    from teamsmith.navigation.enclosures import clearance_test

    pieces = [(*a, *b, START_GAP * width) for a, b, width in (*homes, *(piece for _, own in walls for piece in own))]
    obstacles = [constant(draft, "shape") for draft, _ in walls if draft.kind != "wall"]
    is_clear = clearance_test(pieces, START_GAP * radius, obstacles, [outlines for outlines, _ in scope.maps])
    return lambda spot: shape.contains(spot) and is_clear(spot)


def _spots(shape: Shape, count: int, radius: float, is_clear: Callable[[Point], bool]) -> list[Point]:
    """The clear points of the widest grid that has enough, or else of the tightest."""
    spacing, tightest = math.sqrt(shape.area / count), 2 * radius * START_GAP
    while True:
        spacing = max(spacing, tightest)
        spots = list(filter(is_clear, _grid(shape, spacing)))
        if len(spots) >= count or spacing == tightest or shape.area / spacing**2 > _MOST_SPOTS_TRIED:
            return spots
        spacing *= 0.93


def _grid(shape: Shape, spacing: float) -> Iterator[Point]:
    west, south, east, north = shape.bounds
    columns, rows = (
        min(_MOST_SPOTS_TRIED, max(1, int(size / spacing + 1e-9))) for size in (east - west, north - south)
    )
    for row in range(min(rows, 1 + _MOST_SPOTS_TRIED // columns)):
        for column in range(columns):
            yield Point(west + (column + 0.5) * (east - west) / columns, south + (row + 0.5) * (north - south) / rows)
