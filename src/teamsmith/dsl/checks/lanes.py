"""Warns of lanes that robots cannot use. What can be chosen or can vary is given the benefit."""

from itertools import permutations

from teamsmith.dsl.checks.drafts import constant, solids
from teamsmith.dsl.expressions.scope import Scope, of_kind
from teamsmith.model.geometry import Point
from teamsmith.model.hardware import USUAL_RADIUS
from teamsmith.model.world import Lane

_MOST_WARNINGS = 10


def warn_of_useless_lanes(scope: Scope) -> None:
    drafts = scope.drafts_of("lane")
    if not drafts or not all(constant(each, "outline") for each in drafts):
        return
    lanes = [
        Lane(name="", outline=constant(each, "outline"), one_way=bool(constant(each, "one_way"))) for each in drafts
    ]
    stops = [outline.corners for each in scope.drafts_of("lift") if (outline := constant(each, "outline"))]
    troubles = _cut_off(lanes, stops) | _too_narrow(scope, lanes)
    for number in sorted(troubles)[:_MOST_WARNINGS]:
        scope.problems.warning(drafts[number].span, *troubles[number])


def _cut_off(lanes: list[Lane], lifts: list[tuple[Point, ...]]) -> dict[int, tuple[str, str]]:
    import numpy as np
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    from teamsmith.navigation.graphs import Size, noded, pieces_of

    graph = noded(*pieces_of(lanes), Size(0.0, 0.0))
    ways = np.concatenate((graph.links, graph.links[:, ::-1]))[np.concatenate(graph.limits.T) > 0]
    nodes = KDTree(graph.points)
    rides = [nodes.query(pair)[1] for stops in lifts for pair in permutations(stops, 2)]
    ways = np.concatenate((ways, np.reshape(rides, (-1, 2)).astype(int)))
    count, parts = connected_components(
        coo_array((np.ones(len(ways)), ways.T), (len(graph.points),) * 2), connection="strong"
    )
    if count == 1:
        return {}
    largest, troubles = np.bincount(parts).argmax(), {}
    for number, lane in enumerate(lanes):
        if outside := [corner for corner in lane.outline.corners if parts[nodes.query(corner)[1]] != largest]:
            message = f"the lanes leave no way to ({outside[0].x:g}, {outside[0].y:g}) m and back"
            troubles[number] = (
                message,
                "Lanes join only where they touch, and a one-way lane needs another to come back by.",
            )
    return troubles


def _too_narrow(scope: Scope, lanes: list[Lane]) -> dict[int, tuple[str, str]]:
    import numpy as np
    import shapely

    pieces = np.reshape(
        [(*a, *b, half) for solid, own in solids(scope) if not solid.gate for a, b, half in own], (-1, 5)
    )
    radii = [
        constant(each, "radius", USUAL_RADIUS) or 0.0 for each in scope.drafts_of("robot") if of_kind([each], "drive")
    ]
    if not len(pieces) or not radii:
        return {}
    walls = np.asarray(shapely.linestrings(pieces[:, :4].reshape(-1, 2, 2)))
    lines = np.array([shapely.LineString(lane.outline.corners) for lane in lanes], object)
    lane, piece = shapely.STRtree(walls).query(lines, "dwithin", min(radii) + pieces[:, 4].max())
    is_closed = shapely.distance(lines[lane], walls[piece]) < min(radii) + pieces[piece, 4] - 1e-9
    spots = shapely.get_coordinates(shapely.shortest_line(lines[lane[is_closed]], walls[piece[is_closed]]))[::2]
    message = "this lane runs too near a wall for any robot at ({:.4g}, {:.4g}) m, so it is closed there"
    return {
        number: (message.format(*spot), "Move it.")
        for number, spot in zip(lane[is_closed].tolist(), spots, strict=True)
    }
