"""Starts Gazebo on the generated world."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamsmith.codegen.chassis import Chassis, chassis_of
from teamsmith.codegen.gazebo import WORLD_FILE, world_text
from teamsmith.codegen.rendering import Templates
from teamsmith.codegen.target import omission
from teamsmith.model.hardware import Robot
from teamsmith.model.scenario import Scenario
from teamsmith.programs.network import can_isolate
from teamsmith.programs.program import Program
from teamsmith.simulators.gazebo import GazeboOptions
from teamsmith.simulators.gazebo.installation import find_gazebo
from teamsmith.simulators.outside.physics import PilotedPhysics
from teamsmith.support.errors import ProgramError, RefusedError

_GRIP = 4.0  # m/s^2 that the tyres give with room to spare, though the casters take weight off them
_QUICKEST_RESPONSE = 0.1  # s; steered harder, the wheels skid and a robot weaves
_SMALLEST_RADIUS = 0.015  # m; Gazebo's contact solver can crash below this


class GazeboPhysics(PilotedPhysics):
    grip = _GRIP

    def __init__(self, scenario: Scenario, seed: int, options: GazeboOptions) -> None:
        linked = (each.name for each in scenario.variables if each.topic and each.tag == "generic")
        tiny = (robot.name for robot in scenario.robots if robot.radius < _SMALLEST_RADIUS)
        if refusals := (
            *omission("variable", linked, "it has a topic, and a run in lock-step carries none"),
            *omission("robot", tiny, f"its radius is under {_SMALLEST_RADIUS:g} m"),
        ):
            raise RefusedError(f"Gazebo cannot honour {'; '.join(refusals)}")
        robots = tuple(_within_grip(robot, scenario.clock.control_step) for robot in scenario.robots)
        super().__init__("Gazebo", scenario.model_copy(update={"robots": robots}), seed, options)
        self.response = max(scenario.clock.control_step, _QUICKEST_RESPONSE)
        self._world = world_text(scenario, Templates(options.templates), lock_step=True)

    def _start(self, driver: Program) -> Mapping[str, Any]:
        if isinstance(gazebo := find_gazebo(), str):
            raise ProgramError(gazebo)
        (driver.folder / WORLD_FILE).write_text(self._world, encoding="utf-8")
        environment = {
            "CONDA_PREFIX": str(gazebo.prefix),
            "GZ_IP": "127.0.0.1",
            "GZ_PARTITION": driver.folder.name,
            "HOME": str(driver.folder),  # it writes its settings and logs there
        }
        script = Path(__file__).with_name("driver.py")
        driver.start([gazebo.python, script], environment=environment, isolated=can_isolate())
        robots = list(map(_measurements, chassis_of(self._scenario)))
        return {"world": WORLD_FILE, "control_step": self._clock.control_step, "robots": robots}


def _measurements(chassis: Chassis) -> dict[str, Any]:
    if chassis.spec.flies:
        return {"name": chassis.name, "radius": chassis.spec.radius}
    return {"name": chassis.name, "wheel_radius": chassis.wheel_radius, "track": chassis.track}


def _within_grip(robot: Robot, control_step: float) -> Robot:
    """The pilot must plan for what the tyres can do, or a fast robot skids past its waypoints."""
    if not (drive := robot.drive) or robot.flies or drive.fastest <= _GRIP * control_step:
        return robot
    gain = min(drive.acceleration or _GRIP, _GRIP)
    rates = {"acceleration": gain, "deceleration": min(drive.deceleration or gain, _GRIP)}
    return robot.model_copy(update={"drive": drive.model_copy(update=rates)})
