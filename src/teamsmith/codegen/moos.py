"""The `moos` target: a MOOS community and a behaviour file for each vehicle, and a community ashore."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from teamsmith.codegen.naming import plain_names
from teamsmith.codegen.rendering import Templates
from teamsmith.codegen.target import Omissions, Output, Source, drive_settings, omission
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.hardware import Drive, Robot
from teamsmith.model.scenario import Scenario

SHORESIDE = "shoreside"
VEHICLE_APPS = (
    "uSimMarineV22",
    "pMarinePIDV22",
    "pHelmIvP",
    "pNodeReporter",
    "pContactMgrV20",
    "pObstacleMgr",
    "pShare",
)
_FIRST_PORT = 9000
_QUICKEST_STEERING = 1.0  # s; the helm and the controller between them take a good part of this
_REACTION = 3.0  # s, from an alert to a spawned behaviour and a rudder that has moved
_FASTEST_TURN = 200.0  # deg/s, at the simulator's full thrust
_MOST_SPEED_LOST = 0.95  # a vehicle that has no speed cannot steer
_MOST_CORNERS = 32  # of an obstacle, so that its line stays within the 2,000 characters that MOOS can read


class Community(NamedTuple):
    name: str
    port: int
    share_port: int


class Vehicle(NamedTuple):
    """A robot's drive in the terms of the simulator, the controller and the helm."""

    spec: Robot
    community: Community
    compass: float
    top_speed: float
    turn_rate: float  # deg/s at half thrust
    speed_lost: float
    steering_gain: float  # per cent of rudder for each degree
    acceleration: float  # 0 is no limit
    deceleration: float
    capture_radius: float
    slip_radius: float
    lead: float
    robot_gap: float  # between centres, at which it takes a passing for a collision
    obstacle_gap: float
    turning_room: float


def compass(heading: float) -> float:
    """Degrees clockwise from north, for radians anticlockwise from east."""
    return round(90.0 - math.degrees(heading), 9) % 360.0


def communities_of(scenario: Scenario, ports: Sequence[int] | None = None) -> list[Community]:
    """The shoreside, and then the vehicles. Each takes two ports."""
    names = [SHORESIDE, *plain_names((robot.name for robot in scenario.robots), reserved=[SHORESIDE, "all"]).values()]
    ports = ports or range(_FIRST_PORT, _FIRST_PORT + 2 * len(names))
    return [Community(name, *ports[2 * number : 2 * number + 2]) for number, name in enumerate(names)]


def mission_files(
    scenario: Scenario, templates: Templates, communities: Sequence[Community], *, warp: float, logs: bool
) -> dict[str, str]:
    widest = max((robot.radius for robot in scenario.robots), default=0.0)
    vehicles = [_vehicle(*each, widest) for each in zip(scenario.robots, communities[1:], strict=True)]
    areas = (*scenario.world.obstacles, *scenario.world.keep_outs)
    obstacles = [piece for each in areas if _is_convex(each.shape) for piece in _slices(each.shape.corners)]
    apps = [app for app in VEHICLE_APPS if obstacles or app != "pObstacleMgr"]
    common = {"scenario": scenario, "communities": communities, "warp": warp, "logs": logs, "obstacles": obstacles}
    files = {
        "launch.sh": templates.render("moos/launch.sh.j2", **common),
        f"{SHORESIDE}.moos": templates.render("moos/shoreside.moos.j2", community=communities[0], **common),
    }
    for vehicle in vehicles:
        for suffix in ("moos", "bhv"):
            files[f"{vehicle.community.name}.{suffix}"] = templates.render(
                f"moos/vehicle.{suffix}.j2", vehicle=vehicle, community=vehicle.community, apps=apps, **common
            )
    return files


def community_files(source: Source) -> Output:
    scenario, communities = source.scenario, communities_of(source.scenario)
    omissions = (*beyond_the_helm(scenario), *_omissions(scenario))
    files = mission_files(scenario, source.templates, communities, warp=1.0, logs=True)
    vehicles = list(zip(scenario.robots, communities[1:], strict=True))
    readme = source.templates.render("moos/README.md.j2", source=source, vehicles=vehicles, omissions=omissions)
    return Output({**files, "README.md": readme}, omissions)


def beyond_the_helm(scenario: Scenario) -> tuple[str, ...]:
    """What a run under teamsmith cannot make up for either."""
    world, reason = scenario.world, "the helm steers round convex obstacles only, and plans no routes"
    return (
        *omission("climb of", (robot.name for robot in scenario.robots if robot.flies), "its vehicles do not fly"),
        *omission("wall", (wall.name or "without a name" for wall in world.walls), reason),
        *omission("obstacle", (each.name for each in world.obstacles if not _is_convex(each.shape)), reason),
        *omission("keep-out zone", (each.name for each in world.keep_outs if not _is_convex(each.shape)), reason),
    )


def _omissions(scenario: Scenario) -> tuple[str, ...]:
    world, robots, supplied = scenario.world, scenario.robots, "only a run under teamsmith has"
    drives = [(robot.name, robot.drive) for robot in robots if robot.drive]
    unused = (name for name in drive_settings(scenario, ()) if name in ("speed_noise", "patience", "medium"))
    agile = (name for name, drive in drives if drive.steering_lag < _QUICKEST_STEERING or not drive.turn_speed)
    unlike_a_boat = f"a boat cannot turn on the spot, or with a steering_lag under {_QUICKEST_STEERING:g} s"
    omitted = Omissions(scenario, has_keep_outs=True)
    omitted.add_sensors(f"{supplied} sensors")
    omitted.add_heights("its world is flat")
    omitted.add("object", (each.name for each in world.objects), f"{supplied} things to detect")
    omitted.add("site", (each.name for each in world.sites), "a trip names its points")
    omitted.add("region", (each.name for each in world.regions), f"{supplied} regions")
    omitted.add_variables(f"{supplied} the model's variables")
    omitted.add("drive property", unused, f"{supplied} it")
    omitted.add("drive of", agile, unlike_a_boat)
    return tuple(omitted)


def _vehicle(robot: Robot, community: Community, widest: float) -> Vehicle:
    drive = robot.drive if robot.drive and robot.drive.speed else Drive(name="", speed=1.0)
    lag = max(drive.steering_lag, _QUICKEST_STEERING)
    turn_rate = min(math.degrees(drive.turn_rate), _FASTEST_TURN)
    stride = drive.speed * _QUICKEST_STEERING / 2  # the helm would never see it hit a smaller mark
    return Vehicle(
        spec=robot,
        community=community,
        compass=compass(robot.heading),
        top_speed=drive.speed,
        turn_rate=turn_rate / 2,
        speed_lost=min(1 - drive.turn_speed, _MOST_SPEED_LOST),
        steering_gain=100 / (turn_rate * lag),
        acceleration=drive.acceleration or 0.0,
        deceleration=drive.deceleration or drive.acceleration or 0.0,
        capture_radius=max(drive.tolerance, stride),
        slip_radius=max(drive.slip, 4 * stride),
        lead=drive.lead,
        robot_gap=robot.radius + widest + max(drive.separation, 2 * stride),
        obstacle_gap=robot.radius + max(drive.clearance, 2 * stride),
        turning_room=drive.speed * (lag + _REACTION),
    )


def _slices(corners: Sequence[Point]) -> list[Sequence[Point]]:
    """A convex outline, cut from its first corner into as few as MOOS can read."""
    count = math.ceil((len(corners) - 2) / (_MOST_CORNERS - 2))
    cuts = (1 + (len(corners) - 2) * cut // count for cut in range(count + 1))
    return [(corners[0], *corners[first : last + 1]) for first, last in pairwise(cuts)]


def _is_convex(shape: Shape) -> bool:
    edges = [(end.x - start.x, end.y - start.y) for start, end in shape.edges()]
    turns = [a[0] * b[1] - a[1] * b[0] for a, b in zip(edges, edges[1:] + edges[:1], strict=True)]
    return min(turns) > 0 or max(turns) < 0
