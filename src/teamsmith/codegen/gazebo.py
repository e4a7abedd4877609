"""The `gazebo` target: an SDF world with walls, and robots on two driven wheels, and flyers."""

import math
from typing import Any

from teamsmith.codegen.chassis import chassis_of
from teamsmith.codegen.naming import plain_names
from teamsmith.codegen.rendering import Templates
from teamsmith.codegen.scenery import boxes_of, floor_of, wall_height
from teamsmith.codegen.target import Omissions, Output, Source, drive_settings
from teamsmith.model.hardware import Footprint, Robot
from teamsmith.model.scenario import Scenario

WORLD_FILE = "world.sdf"
_LONGEST_STEP = 0.01
_IDEAL_FLYER = "a flyer is a ball without weight or rotors, which takes any velocity at once"
_IDEAL_CAMERA = "it is a logical camera, which never errs and sees the rectangle or wedge around its footprint"
_FURTHEST_VIEW = 1e5  # m, for a cone without a range
_WIDEST_VIEW = math.radians(170)


def world_text(scenario: Scenario, templates: Templates, *, lock_step: bool) -> str:
    """In lock-step, teamsmith turns the wheels and does the sensing, so the world has no systems for these."""
    robots, world = chassis_of(scenario), scenario.world
    taken = ("world", "scenery", "sun", *(robot.name for robot in robots))
    objects = plain_names((each.name for each in world.objects), taken)
    places = list(world.places)
    size = max((robot.radius for robot in scenario.robots), default=0.2)
    walls = boxes_of(world, tall := wall_height(scenario))
    for wall in walls if lock_step else ():  # a height only limits what teamsmith's sensing sees
        wall["height"] = tall
    thick = ((barrier, wall) for barrier, wall in zip(world.barriers(), walls, strict=True) if barrier.half_width)
    posts = ((end, barrier.half_width, wall["height"]) for barrier, wall in thick for end in barrier[:2])
    return templates.render(
        f"gazebo/{WORLD_FILE}.j2",
        scenario=scenario,
        lock_step=lock_step,
        step=scenario.clock.control_step / math.ceil(scenario.clock.control_step / _LONGEST_STEP - 1e-9),
        size=size,
        floor=floor_of(scenario, size),  # Gazebo's own plane ends after a kilometre
        walls=walls,
        posts=list(dict.fromkeys(posts)),
        places=zip(plain_names(each.name for each in places).values(), places, strict=False),
        objects=[(objects[each.name], each) for each in world.objects],
        robots=robots,
        cameras={robot.name: _cameras(robot.spec) for robot in robots},
    )


def world_files(source: Source) -> Output:
    scenario, omissions = source.scenario, _omissions(source.scenario)
    readme = source.templates.render(
        "gazebo/README.md.j2", source=source, robots=chassis_of(scenario), omissions=omissions
    )
    world = world_text(scenario, source.templates, lock_step=False)
    launch = source.templates.render("gazebo/launch.sh.j2")
    return Output({WORLD_FILE: world, "launch.sh": launch, "README.md": readme}, omissions)


def _cameras(robot: Robot) -> list[dict[str, Any]]:
    footprints = {sensor.name: footprint for sensor in robot.sensors if (footprint := sensor.footprint)}
    return [{"name": plain, **_view(footprints[name])} for name, plain in plain_names(footprints).items()]


def _view(footprint: Footprint) -> dict[str, float]:
    """A cone looks down and a narrow sensor ahead. Any other looks down from where it sees all of its footprint."""
    if footprint.spread < math.inf:
        angle, far = 2 * math.atan(footprint.spread), min(footprint.radius, _FURTHEST_VIEW)
        return {"z": 0.0, "pitch": math.pi / 2, "angle": angle, "aspect": 1.0, "far": far}
    ahead, aside = min(footprint.radius, footprint.half_length), min(footprint.radius, footprint.half_width)
    if 2 * footprint.half_angle <= _WIDEST_VIEW:
        return {"z": 0.0, "pitch": 0.0, "angle": 2 * footprint.half_angle, "aspect": 1.0, "far": ahead}
    return {"z": aside, "pitch": math.pi / 2, "angle": math.pi / 2, "aspect": aside / ahead, "far": 2 * aside}


def _omissions(scenario: Scenario) -> tuple[str, ...]:
    sensors = [(f"{robot.name}.{sensor.name}", sensor) for robot in scenario.robots for sensor in robot.sensors]
    unused = drive_settings(scenario, ("speed", "climb", "turn_rate", "acceleration", "deceleration"))
    omitted = Omissions(scenario)
    omitted.add("sensor", (name for name, each in sensors if not each.footprint), "it has no range, width or cone")
    omitted.add("sensor", (name for name, each in sensors if each.footprint), _IDEAL_CAMERA)
    hidden = (name for name, each in sensors if each.footprint and not each.through_walls)
    omitted.add("sight of", hidden if any(scenario.world.barriers()) else (), "a logical camera sees through walls")
    omitted.add("limits of", (each.name for each in scenario.robots if each.flies), _IDEAL_FLYER)
    omitted.add("drive property", unused, "Gazebo has no navigation; a run under teamsmith brings its own")
    omitted.add("region", (each.name for each in scenario.world.regions), "SDF has no such thing")
    omitted.add_variables()
    return tuple(omitted)
