"""Reads a building file of Open-RMF's traffic-editor."""

from collections.abc import Sequence

import shapely

from teamsmith.dsl.readers.buildings.plan import BuildingError, Draft, Floor, Line, Track, Waypoint
from teamsmith.dsl.readers.buildings.records import checked
from teamsmith.dsl.readers.buildings.rmf_format import BuildingMap, Edge, Level
from teamsmith.dsl.readers.buildings.rmf_frames import Frame, frames_of
from teamsmith.dsl.readers.buildings.rmf_lifts import add_lifts
from teamsmith.support.errors import counted, listed, suggest


def draft_of_rmf(document: object, graph: str | None) -> Draft:
    _check_kind(document)
    building, ignored = checked(BuildingMap, document)
    _check_references(building)
    levels = building.levels
    graphs = [str(index) for index in sorted({lane.graph_idx for level in levels.values() for lane in level.lanes})]
    if graph is not None and graph not in graphs:
        others = f"Its graphs are {listed(graphs, most=16)}." if graphs else "It has no lanes."
        raise BuildingError(f"no lane is in graph {graph}. {others}")
    if models := sum(len(level.models) for level in levels.values()):
        ignored.insert(0, f"{counted(models, 'model')}, such as furniture")
    if building.crowd_sim.get("enable") in ("1", "true", "True"):
        ignored.append("crowd simulation")
    draft = Draft({}, building.reference_level_name or next(iter(levels)), ignored=ignored)
    frames = frames_of(building, draft.reference, draft.remarks)
    for name, level in levels.items():
        floor = draft.floors[name] = _floor(name, level, frames[name], graph)
        draft.waypoints += (
            Waypoint(vertex.name.strip(), name, point, vertex.is_charger, vertex.is_parking_spot)
            for vertex, point in zip(level.vertices, floor.points, strict=True)
            if vertex.name.strip() or vertex.is_charger
        )
    if shut := sum(len(floor.walls) - len(levels[name].walls) for name, floor in draft.floors.items()):
        draft.remarks.append(
            f"Doors that never open and that no lane crosses are walls here ({counted(shut, 'door')})."
        )
    add_lifts(draft, building, frames)
    return draft


def _check_kind(document: object) -> None:
    match document:
        case {"levels": dict(levels)} if levels:
            for level in levels.values():
                match level:
                    case {"vertices": [[_, _, dict()], *_]}:
                        raise BuildingError(
                            "this is a nav graph of Open-RMF, which has no walls. "
                            "Name the .building.yaml file that it was made from."
                        )
        case {"image": _} | {"resolution": _}:
            raise BuildingError('this is a ROS occupancy map, not a building. Read it with: map "..."')
        case _:
            raise BuildingError("this is not a building file of Open-RMF's traffic-editor: it has no levels by name")


def _check_references(building: BuildingMap) -> None:
    def check_level(name: str, element: str) -> None:
        if name and name not in building.levels:
            raise BuildingError(f"{element} names {name!r:.60}, which is not a level. {suggest(name, building.levels)}")

    check_level(building.reference_level_name, "reference_level_name")
    for name, lift in building.lifts.items():
        for key in ("reference_floor_name", "initial_floor_name", "lowest_floor", "highest_floor"):
            check_level(getattr(lift, key), f"lift {name}, {key}")
        for served in filter(lift.level_doors.get, lift.level_doors):
            check_level(served, f"lift {name:.60}, level_doors")
    for name, level in building.levels.items():
        count = len(level.vertices)
        for kind in ("lane", "wall", "door", "measurement"):
            edges: Sequence[Edge] = getattr(level, f"{kind}s")
            for number, edge in enumerate(edges):
                if wrong := [index for index in (edge.start, edge.end) if not 0 <= index < count]:
                    held = f"the level has {count} {'vertex' if count == 1 else 'vertices'}"
                    raise BuildingError(f"level {name}, {kind} {number} uses vertex {wrong[0]}, but {held}")


def _floor(name: str, level: Level, frame: Frame, graph: str | None) -> Floor:
    points = [frame.in_metres(vertex.x, vertex.y, f"a vertex of level {name:.60}") for vertex in level.vertices]

    def line(edge: Edge) -> Line:
        return points[edge.start], points[edge.end]

    floor = Floor(level.elevation, points, walls=[line(wall) for wall in level.walls])
    floor.lanes = [
        Track(line(lane), not lane.bidirectional, lane.speed_limit if lane.speed_limit > 0 else None)
        for lane in level.lanes
        if graph in (None, str(lane.graph_idx))
    ]
    all_lanes = shapely.MultiLineString([line(lane) for lane in level.lanes])
    shapely.prepare(all_lanes)
    for door in level.doors:
        if door.plugin == "none" and not all_lanes.intersects(shapely.LineString(line(door))):
            floor.walls.append(line(door))
        else:
            floor.doors.append((door.name, line(door)))
    return floor
