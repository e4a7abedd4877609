"""The targets `ros` and `ros2`: a package that starts the team, with stand-ins for its robots."""

from typing import Any

from teamsmith.codegen.naming import plain_name
from teamsmith.codegen.ros_map import occupancy_grid
from teamsmith.codegen.ros_navigation import NAV2_SERVERS, nav2_settings, open_side
from teamsmith.codegen.ros_topics import (
    BEAT_TOPIC,
    GUARD,
    MOVE_BASE,
    NAV2,
    NAV2_CANCEL,
    RESET_TOPIC,
    SPEED_LIMIT,
    Wiring,
    virtual_robots,
    wiring_of,
)
from teamsmith.codegen.target import Omissions, Output, Source, drive_settings
from teamsmith.model.hardware import Drive, Robot
from teamsmith.model.scenario import Scenario

_COMMAND_LIFE = 0.5  # s
_NO_DRIVE = Drive(name="", speed=0)
_OWN_FILES = (
    "package.xml", "CMakeLists.txt", "README.md", "config/team.yaml", "config/bridge.yaml", "scripts/stand_in.py",
    "scripts/sim_clock.py", "scripts/goal_guard.py", "launch.sh",
)  # fmt: skip
_MAP_FILES = ("maps/world.yaml", "maps/world.pgm")
_NAV2_FILES = ("config/nav2.yaml", "launch/nav2.launch.xml")


def ros1_package(source: Source) -> Output:
    return _package(source, "ros", ("launch/team.launch", "launch/bridge.launch"))


def ros2_package(source: Source) -> Output:
    return _package(source, "ros2", ("launch/team.launch.xml", "launch/bridge.launch.xml"))


def _package(source: Source, target: str, launch_files: tuple[str, ...]) -> Output:
    scenario = source.scenario
    wiring, grid = wiring_of(scenario), occupancy_grid(scenario)
    omissions = _omissions(scenario, wiring)
    robots, virtual = list(map(_robot_values, scenario.robots, wiring.namespaces)), set(virtual_robots(scenario))
    robots = [robot for number, robot in enumerate(robots) if number not in virtual]
    navigators = [robot for robot in robots if robot["navigation"]]
    pose, command = wiring.tagged["position"], wiring.tagged["set_velocity"]
    values = {
        "package": f"{plain_name(source.mission)}_team",
        "mission": source.mission,
        "design": source.design,
        "robots": robots,
        "real_time": any(robot.real for robot in scenario.robots),
        "pose": pose,
        "command": command,
        "stamped": str(command.type.endswith("Stamped")).lower(),
        "odometry_topic": pose.topic if pose.type.endswith("/Odometry") else "odom",
        "navigators": navigators,
        "nav2_servers": NAV2_SERVERS,
        "open_side": open_side(scenario),
        "guard_topic": GUARD,
        "move_base": MOVE_BASE,
        "nav2": NAV2,
        "nav2_cancel": NAV2_CANCEL,
        "speed_limit": SPEED_LIMIT,
        "clock_topic": f"/{wiring.tagged['time'].topic}",
        "beat_topic": BEAT_TOPIC,
        "reset_topic": RESET_TOPIC,
        "topics": wiring.all_topics(),
        "tick": scenario.clock.control_step,
        "command_life": _COMMAND_LIFE,
        "grid": grid,
        "omissions": omissions,
    }
    templates = {path: f"{target}/{path}.j2" for path in (*_OWN_FILES, *launch_files)}
    templates |= {path: f"ros/{path}.j2" for path in _MAP_FILES if grid}
    templates |= {path: f"ros2/{path}.j2" for path in _NAV2_FILES if navigators and target == "ros2"}
    return Output({path: source.templates.render(name, **values) for path, name in templates.items()}, omissions)


def _robot_values(robot: Robot, namespace: str) -> dict[str, Any]:
    drive = robot.drive or _NO_DRIVE
    numbers = {
        "start_x": robot.home.x,
        "start_y": robot.home.y,
        "start_z": robot.altitude,
        "start_yaw": robot.heading,
        "radius": robot.radius,
        "top_speed": drive.speed,
        "top_climb": drive.climb,
        "top_turn_rate": drive.turn_rate,
    }
    return {
        "name": robot.name,
        "namespace": namespace,
        "numbers": {key: float(number) for key, number in numbers.items()},
        "navigation": nav2_settings(robot, drive) if drive.speed and not robot.flies else None,
    }


def _omissions(scenario: Scenario, wiring: Wiring) -> tuple[str, ...]:
    world, supplied = scenario.world, "only a run under teamsmith"
    virtual = (scenario.robots[number].name for number in virtual_robots(scenario))
    solids = (["the walls"] if world.walls else []) + [each.name for each in (*world.obstacles, *world.keep_outs)]
    wired = {channel.variable for channel in (*wiring.tagged.values(), *wiring.generic)} | wiring.problems.keys()
    unwired = (variable.name for variable in scenario.variables if variable.name not in wired)
    omitted = Omissions(scenario, has_keep_outs=True)
    omitted.add("robot", virtual, f"it is not marked real, so {supplied} moves it and publishes its pose")
    omitted.add_sensors(f"{supplied} has detection")
    omitted.add("drive setting", drive_settings(scenario, ("speed", "climb", "turn_rate")), f"{supplied} obeys it")
    omitted.add("mass of", (robot.name for robot in scenario.robots if robot.mass), "stand-ins have no dynamics")
    omitted.add("collisions with", solids, "they are in the map, but nothing stops a stand-in")
    omitted.add_heights("the map is flat")
    omitted.add("site", (site.name for site in world.sites), f"{supplied} has sites")
    omitted.add("region", (region.name for region in world.regions), f"{supplied} has regions")
    omitted.add("object", (each.name for each in world.objects), f"{supplied} has objects")
    omitted.add("variable", unwired, "it has no topic of its own")
    omitted.extend(f"variable {name}: {problem}".replace("`", "?") for name, problem in wiring.problems.items())
    return tuple(omitted)
