"""Warns of sites, stations and starts that walls cut off. What can be chosen or can vary is given the benefit."""

from teamsmith.dsl.checks.drafts import constant, solids
from teamsmith.dsl.expressions.scope import Draft, Scope, of_kind
from teamsmith.model.design import kind_of
from teamsmith.model.hardware import USUAL_RADIUS
from teamsmith.support.errors import listed

_MOST_WARNINGS, _MOST_SIZES = 20, 4
_PLACES = ("site", "charger", "supply")


def warn_of_cut_off_places(scope: Scope) -> None:
    places = [each for each in scope.drafts if each.kind in _PLACES and constant(each, "position")]
    fixed = [(solid, pieces) for solid, pieces in solids(scope) if not solid.gate] if places else []
    if not fixed:
        return
    from teamsmith.navigation.enclosures import are_inside, can_reach

    points, warnings = [constant(each, "position") for each in places], dict[int, tuple[Draft, str]]()
    barriers = "walls or keep-out zones" if any(solid.kind == "keep_out" for solid, _ in fixed) else "walls"
    robots = [each for each in scope.drafts_of("robot") if constant(each, "home")]
    if any(of_kind([each], "drive") for each in robots) and len(robots) == len(scope.drafts_of("robot")):
        radii = {kind_of(each.name): constant(each, "radius", USUAL_RADIUS) or 0.0 for each in robots}
        radius = min(radii.values())
        pieces = [(*start, *end, half) for _, own in fixed for start, end, half in own]
        lifts = (constant(each, "outline") for each in scope.drafts_of("lift"))
        stops = [stop for outline in lifts if outline for stop in outline.corners]  # robots may come out of any
        homes = [constant(each, "home") for each in robots]
        are_reached, get_anywhere = can_reach(pieces, radius, homes + stops, points + stops)
        are_reached, get_anywhere = are_reached[: len(points)], get_anywhere[: len(homes)]
        for robot in (each for each, can in zip(robots, get_anywhere, strict=True) if not can and any(are_reached)):
            if of_kind([robot], "drive"):
                warnings[id(robot)] = robot, f"starts where {barriers} leave it no way to any site or charger"
        for wider in sorted({each for each in radii.values() if each > radius}, reverse=True)[:_MOST_SIZES]:
            names = listed([name for name, own in radii.items() if own >= wider])
            fits = can_reach(pieces, wider, homes + stops, points + stops)[0]
            for place in (each for each, can in zip(places, fits, strict=False) if not can):
                warnings[id(place)] = place, f"lies behind gaps that are too narrow for {names}"
        for place in (each for each, can in zip(places, are_reached, strict=True) if not can):
            warnings[id(place)] = place, f"is cut off by {barriers}, or by gaps too narrow for any robot"
    obstacles = [solid for solid, _ in fixed if solid.kind != "wall"]
    for place, around in zip(places, are_inside(points, [constant(each, "shape") for each in obstacles]), strict=True):
        if around:
            solid = obstacles[around[0]]
            warnings[id(place)] = place, f"is inside the {solid.kind} {solid.name}, where no robot can get"
    for outlines, _ in scope.maps:
        for place, around in zip(places, are_inside(points, outlines), strict=True):
            if len(around) % 2 == 0:
                warnings[id(place)] = place, "is outside the free space of the map, where no robot can get"
    for draft, trouble in list(warnings.values())[:_MOST_WARNINGS]:
        scope.problems.warning(draft.span, f"{draft.name} {trouble}")
