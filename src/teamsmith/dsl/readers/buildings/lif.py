"""Reads a track layout in the VDMA's Layout Interchange Format (LIF)."""

from collections import defaultdict
from collections.abc import Sequence

from teamsmith.dsl.readers.buildings.lif_curves import line_along
from teamsmith.dsl.readers.buildings.lif_format import Edge, Facility, Layout
from teamsmith.dsl.readers.buildings.plan import BuildingError, Draft, Floor, Line, Track, Waypoint
from teamsmith.dsl.readers.buildings.records import checked
from teamsmith.model import limits
from teamsmith.model.geometry import Point
from teamsmith.support.errors import listed

_STOREY = 4.0  # m
_MOST_LEVELS = 2_500  # to stay below the highest elevation that a level can have
_CHARGING = "startCharging"


def draft_of_lif(document: object, graph: str | None) -> Draft:
    if not isinstance(document, dict) or "layouts" not in document:
        raise BuildingError("this is not a VDMA LIF file: it has no layouts")
    facility, ignored = checked(Facility, document)
    layouts = facility.layouts
    levels = list(dict.fromkeys(layout.layout_level_id for layout in layouts))
    if len(levels) > _MOST_LEVELS:
        raise BuildingError(f"it has more than the limit of {_MOST_LEVELS:,} levels")
    draft = Draft({level: Floor(_STOREY * number) for number, level in enumerate(levels)}, levels[0], ignored=ignored)
    if (meta := facility.meta_information) and meta.lif_version.partition(".")[0] not in ("", "0", "1"):
        draft.remarks.append(f"The file is LIF {meta.lif_version:.60}, and is read as LIF 1.0.")
    nodes = _add_waypoints(draft, layouts)
    if _has_other_actions(layouts):
        draft.ignored.append("actions other than charging at a node")
    edges = _edges_of(layouts, nodes, graph)
    if graph is not None and not edges:
        draft.remarks.append(f"No edge is open to the vehicle type {graph}, so there are no lanes.")
    rides = [edge for edge in edges if nodes[edge.start_node_id].level != nodes[edge.end_node_id].level]
    _add_lanes(
        draft, [edge for edge in edges if nodes[edge.start_node_id].level == nodes[edge.end_node_id].level], nodes
    )
    if rides:
        _add_lifts(draft, rides, nodes)
    return draft


def _add_waypoints(draft: Draft, layouts: Sequence[Layout]) -> dict[str, Waypoint]:
    """Gives the nodes by their ids."""
    nodes: dict[str, Waypoint] = {}
    for layout in layouts:
        for node in layout.nodes:
            if node.node_id in nodes:
                raise BuildingError(f"node {node.node_id:.60} is given twice")
            position = Point(node.node_position.x, node.node_position.y)
            charges = any(action.action_type == _CHARGING for use in node.uses for action in use.actions)
            nodes[node.node_id] = Waypoint(node.node_id, layout.layout_level_id, position, charges, False)
            draft.floors[layout.layout_level_id].points.append(position)
    draft.waypoints += nodes.values()
    for station in (station for layout in layouts for station in layout.stations):
        first, *others = station.interaction_node_ids
        _check_nodes(f"station {station.station_id:.60}", station.interaction_node_ids, nodes)
        draft.waypoints.append(nodes[first]._replace(name=station.station_id, is_charger=False))
        if others:
            draft.ignored.append("stations' interaction nodes after the first")
    return nodes


def _check_nodes(element: str, ids: Sequence[str], nodes: dict[str, Waypoint]) -> None:
    if unknown := [each for each in ids if each not in nodes]:
        raise BuildingError(f"{element} uses node {unknown[0]!r:.60}, which no layout has")


def _has_other_actions(layouts: Sequence[Layout]) -> bool:
    at_nodes = (action for each in layouts for node in each.nodes for use in node.uses for action in use.actions)
    on_edges = (use.actions for each in layouts for edge in each.edges for use in edge.uses)
    return any(on_edges) or any(action.action_type not in (_CHARGING, "stopCharging") for action in at_nodes)


def _edges_of(layouts: Sequence[Layout], nodes: dict[str, Waypoint], vehicle: str | None) -> list[Edge]:
    """Those that are open to the vehicle type, with only its own properties."""
    edges = [edge for layout in layouts for edge in layout.edges]
    for edge in edges:
        _check_nodes(f"edge {edge.edge_id:.60}", (edge.start_node_id, edge.end_node_id), nodes)
    if vehicle is None:
        return edges
    known = {use.vehicle_type_id for edge in edges for use in edge.uses}
    known |= {use.vehicle_type_id for layout in layouts for node in layout.nodes for use in node.uses}
    if vehicle not in known:
        others = f"Its vehicle types are {listed(sorted(known), most=16)}." if known else "It names none."
        raise BuildingError(f"it has no vehicle type {vehicle}. {others}")
    own = ((edge, [use for use in edge.uses if use.vehicle_type_id == vehicle]) for edge in edges)
    return [edge.model_copy(update={"uses": uses}) for edge, uses in own if uses]


def _add_lanes(draft: Draft, edges: Sequence[Edge], nodes: dict[str, Waypoint]) -> None:
    doubts: defaultdict[str, list[str]] = defaultdict(list)
    corners = 0
    for edge in edges:
        start, end = nodes[edge.start_node_id], nodes[edge.end_node_id]
        curves = [line_along(use.trajectory, start.position, end.position) for use in edge.uses if use.trajectory]
        valid: list[Line] = [curve for curve in curves if curve]
        if (corners := corners + sum(map(len, valid))) > limits.ELEMENTS:
            raise BuildingError(f"its trajectories need more than the limit of {limits.ELEMENTS:,} corners")
        if curves and not valid:
            doubts["An edge is straight where its trajectory is no valid curve between its nodes"].append(edge.edge_id)
        elif len(set(curves)) > 1:
            doubts["An edge follows its first valid trajectory where vehicle types differ"].append(edge.edge_id)
        if any(use.max_speed == 0 for use in edge.uses):
            doubts["A maxSpeed of 0 is taken as no limit"].append(edge.edge_id)
        speed = min((use.max_speed for use in edge.uses if use.max_speed), default=None)
        draft.floors[start.level].lanes.append(
            Track(valid[0] if valid else (start.position, end.position), True, speed)
        )
    draft.remarks += (f"{doubt}: {listed(ids)}." for doubt, ids in doubts.items())


def _add_lifts(draft: Draft, rides: Sequence[Edge], nodes: dict[str, Waypoint]) -> None:
    from scipy.cluster.hierarchy import DisjointSet

    ends = [(ride.start_node_id, ride.end_node_id) for ride in rides]
    shafts = DisjointSet(node for pair in ends for node in pair)
    for pair in ends:
        shafts.merge(*pair)
    lifts: dict[str, tuple[str, dict[str, Point]]] = {}
    joined: dict[str, None] = {}
    for ride, pair in zip(rides, ends, strict=True):
        _, stops = lifts.setdefault(shafts[ride.start_node_id], (ride.edge_id, {}))
        for node in (nodes[each] for each in pair):
            if stops.setdefault(node.level, node.position) != node.position and node.name not in joined:
                draft.floors[node.level].lanes.append(Track((node.position, stops[node.level])))
                joined[node.name] = None
    draft.lifts += lifts.values()
    draft.remarks.append(
        f"Edges between levels are lifts that go both ways. LIF has no heights, so the levels are taken to be "
        f"{_STOREY:g} m apart, from the lowest up in the order of the file."
    )
    if joined:
        draft.remarks.append(
            f"A lift has one stop on a level, so lanes join its other nodes to that: {listed([*joined])}."
        )
    if any(use.max_speed or use.trajectory for ride in rides for use in ride.uses):
        draft.ignored.append("speed limits and trajectories between levels")
