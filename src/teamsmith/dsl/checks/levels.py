"""Checks that levels lie apart, and that each lift joins some. What can be chosen or can vary is given the benefit."""

from teamsmith.dsl.checks.drafts import constant
from teamsmith.dsl.expressions.scope import Scope
from teamsmith.dsl.syntax.vocabulary import EXAMPLES


def check_levels(scope: Scope) -> None:
    levels, lifts = scope.drafts_of("level"), scope.drafts_of("lift")
    shapes = [constant(level, "shape") for level in levels]
    if not (levels or lifts) or not all(shapes):
        return
    import shapely

    tree = shapely.STRtree([shapely.Polygon(shape.corners) for shape in shapes])
    for one, other in tree.query(tree.geometries, "intersects").T.tolist() if levels else ():
        if one < other and not (levels[one].gate and levels[other].gate):
            message = f"this level touches {levels[one].name}"
            scope.problems.error(levels[other].span, message, "Draw the levels side by side, with a gap between them.")
    for lift in (each for each in lifts if constant(each, "outline")):
        served: dict[float | None, int] = {}
        for stop in constant(lift, "outline").corners:
            if not len(found := tree.query(shapely.Point(stop), "intersects")):
                hint = f"Declare each floor, like this: {EXAMPLES['level']}"
                scope.problems.error(lift.span, f"this lift's stop at ({stop.x:g}, {stop.y:g}) m is on no level", hint)
            elif (height := constant(levels[found[0]], "elevation", 0.0)) in served and height is not None:
                first, second = levels[served[height]].name, levels[found[0]].name
                trouble = f"twice on {first}" if first == second else f"on {first} and {second}, at the same elevation"
                scope.problems.error(lift.span, f"{lift.name} stops {trouble}", "Give each level its own elevation.")
            else:
                served[height] = found[0]
