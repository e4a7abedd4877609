"""The robots' routes in a run, as plans for QGroundControl."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from teamsmith.codegen.naming import plain_names
from teamsmith.codegen.routes import Route
from teamsmith.codegen.target import Output, Travels, omission, traffic_rules
from teamsmith.codegen.waypoints import Surroundings, Waypoint, is_down, outings, taxis, waypoints
from teamsmith.model.geography import LatLon, to_earth
from teamsmith.model.hardware import Robot
from teamsmith.model.scenario import Scenario
from teamsmith.model.world import KeepOut

# MAVLink's numbers.
_WAYPOINT, _LAND, _TAKEOFF, _CHANGE_SPEED = 16, 21, 22, 178  # MAV_CMD
_NO_POSITION, _ABOVE_HOME = 2, 3  # MAV_FRAME
_QUADROTOR, _ROVER, _BOAT = 2, 10, 11  # MAV_TYPE
_ANY_AUTOPILOT, _GROUND_SPEED, _UNCHANGED = 0, 1, -1
_RELATIVE = 1  # QGroundControl's own altitude mode

_CAVEATS = {
    "still": ("plan for", "it never moves"),
    "lift": ("route after the first lift of", "a plan lies on one level, and ends there"),
    "lands": ("stops on the ground of", "an autopilot ends its mission on landing, so fly the plans in flights/"),
    "aloft": ("landing of", "it is in the air when the run ends, and so when its plan ends"),
    "taxis": ("travel along the ground of", "an autopilot cannot taxi, so the plan flies those legs"),
    "speed": ("speed of", "its plan has only waypoints, so set the speed on its autopilot"),
    "fence": ("fence round", "a fence has no holes, and a route lies in this zone's"),
}


class _Outing(NamedTuple):
    waypoints: Sequence[Waypoint]
    lands: bool


def plan_files(travels: Travels) -> Output:
    scenario, files, caveats = travels.scenario, {}, defaultdict[str, list[str]](list)
    flights: dict[str, tuple[Robot, _Outing, Sequence[shapely.Polygon]]] = {}
    names, surroundings = plain_names(robot.name for robot in scenario.robots), Surroundings(scenario.world)
    rings = [(zone.name, ring) for zone in scenario.world.keep_outs for ring in _outer_rings(zone)]
    for robot, pieces in zip(scenario.robots, travels.knots, strict=True):
        route, name = Route.through(pieces[0]), names[robot.name]
        parts = [
            _Outing(waypoints(part, robot, surroundings), robot.flies and bool(is_down(part, robot)[-1]))
            for part in outings(route, robot)
        ]
        applies = {
            "still": not parts and len(pieces) == 1,
            "lift": len(pieces) > 1,
            "lands": len(parts) > 1,
            "aloft": robot.flies and parts and not parts[-1].lands,
            "taxis": robot.flies and taxis(route, robot),
            "speed": parts and not robot.flies,
        }
        for caveat in filter(applies.get, applies):
            caveats[caveat].append(robot.name)
        if not parts:
            continue
        start = shapely.Point(route.points[0, :2])
        caveats["fence"] += [zone for zone, ring in rings if ring.contains(start)]
        fences = [ring for _, ring in rings if not ring.contains(start)]
        files[f"{name}.plan"] = _plan(robot, parts, fences, travels.origin)
        for number, part in enumerate(parts, 1):
            flights[f"flights/{name}.{number}_of_{len(parts)}.plan"] = robot, part, fences
    if caveats["lands"]:  # those of the whole team, so that this folder is all that a pilot needs
        for file, (robot, part, around) in flights.items():
            files[file] = _plan(robot, [part], around, travels.origin)
    own = (line for key, (kind, reason) in _CAVEATS.items() for line in omission(kind, caveats[key], reason))
    return Output(files, (*own, *_beyond_plans(scenario)), supersedes=("*.plan", "flights/*.plan"))


def _beyond_plans(scenario: Scenario) -> tuple[str, ...]:
    robots, world = scenario.robots, scenario.world
    team = [robot.name for robot in robots] if len(robots) > 1 else []
    flyers = (robot.name for robot in robots if robot.flies)
    drifting = (robot.name for robot in robots if robot.flow)
    tools = (f"{robot.name}.{part.name}" for robot in robots for part in (*robot.sensors, *robot.actuators))
    solids = (*(wall.map or wall.name for wall in world.walls), *(each.name for each in world.obstacles))
    return (
        *omission("timing and avoidance between", team, "each plan runs by itself, so nothing keeps them apart"),
        *omission("triggers of", tools, "a plan has no commands for cameras or other parts"),
        *omission("terrain under", flyers, "heights are above the take-off point, as if the ground were flat"),
        *omission("obstacle", solids, "the routes avoid it, but it has no fence"),
        *omission("wind or current for", drifting, "the plan has this run's track and speeds over the ground"),
        *traffic_rules(scenario, "an autopilot only follows its waypoints"),
    )


def _outer_rings(zone: KeepOut) -> Iterator[shapely.Polygon]:
    """Clockwise, as QGroundControl has them."""
    solid = shapely.make_valid(shapely.Polygon(zone.shape.corners), method="structure", keep_collapsed=False)
    for part in shapely.get_parts(solid):
        if not part.is_empty:
            yield shapely.orient_polygons(shapely.Polygon(part.exterior), exterior_cw=True)


def _plan(robot: Robot, parts: Sequence[_Outing], fences: Sequence[shapely.Polygon], origin: LatLon) -> str:
    assert robot.drive
    items = [item for part in parts for item in _items(part, robot, origin)]
    speeds = (point.speed for part in parts for point in part.waypoints if point.speed)
    speed = round(next(speeds, robot.drive.speed), 3)
    is_boat = robot.drive.medium == "water" or (robot.drive.medium == "auto" and robot.flow)
    polygons = [_on_earth(fence.exterior.coords[:-1], origin) for fence in fences]
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "QGroundControl",
        "mission": {
            "version": 2,
            "firmwareType": _ANY_AUTOPILOT,
            "vehicleType": _QUADROTOR if robot.flies else _BOAT if is_boat else _ROVER,
            "globalPlanAltitudeMode": _RELATIVE,
            "cruiseSpeed": speed,
            "hoverSpeed": speed,
            "plannedHomePosition": [*_on_earth(parts[0].waypoints[:1], origin)[0], 0],
            "items": [item | {"doJumpId": number} for number, item in enumerate(items, 1)],
        },
        "geoFence": {
            "version": 2,
            "circles": [],
            "polygons": [{"version": 1, "inclusion": False, "polygon": polygon} for polygon in polygons],
        },
        "rallyPoints": {"version": 2, "points": []},
    }
    return json.dumps(plan, indent=2, allow_nan=False) + "\n"


def _items(outing: _Outing, robot: Robot, origin: LatLon) -> Iterator[dict[str, Any]]:
    places, speed = _on_earth(outing.waypoints, origin), 0.0
    if robot.flies:
        yield _item_at(_TAKEOFF, places[0], outing.waypoints[0].height)
    for number, (point, place) in enumerate(zip(outing.waypoints, places, strict=True)):
        if robot.flies and point.speed and point.speed != speed:
            speed = point.speed
            yield _item(_CHANGE_SPEED, _NO_POSITION, [_GROUND_SPEED, round(speed, 3), _UNCHANGED, 0, 0, 0, 0])
        if number or point.hold or not robot.flies:
            yield _item_at(_WAYPOINT, place, point.height, point.hold)
    if outing.lands:
        yield _item_at(_LAND, places[-1], 0.0)


def _item_at(command: int, place: Sequence[float], height: float, hold: float = 0.0) -> dict[str, Any]:
    height = round(height, 2)
    item = _item(command, _ABOVE_HOME, [round(hold, 1), 0, 0, None, *place, height])  # None leaves the yaw free
    return item | {"Altitude": height, "AltitudeMode": _RELATIVE, "AMSLAltAboveTerrain": None}


def _item(command: int, frame: int, parameters: Sequence[float | None]) -> dict[str, Any]:
    return {"type": "SimpleItem", "command": command, "frame": frame, "params": parameters, "autoContinue": True}


def _on_earth(points: Sequence[Sequence[float]], origin: LatLon) -> list[list[float]]:
    """Latitude first."""
    degrees: list[list[float]] = to_earth(origin, np.array(points)[:, :2])[:, ::-1].round(8).tolist()
    return degrees
