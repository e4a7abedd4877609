"""Starts Gazebo on the generated world."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamsmith.codegen.gazebo import WORLD_FILE, chassis_of, world_text
from teamsmith.codegen.rendering import Templates
from teamsmith.codegen.target import omission
from teamsmith.model.errors import ProgramError, RefusedError
from teamsmith.model.scenario import Scenario
from teamsmith.programs.network import can_isolate
from teamsmith.programs.program import Program
from teamsmith.simulators.gazebo import GazeboOptions
from teamsmith.simulators.gazebo.installation import find_gazebo
from teamsmith.simulators.outside.physics import PilotedPhysics


class GazeboPhysics(PilotedPhysics):
    def __init__(self, scenario: Scenario, seed: int, options: GazeboOptions) -> None:
        linked = (each.name for each in scenario.variables if each.topic and each.tag == "generic")
        for refusal in omission("variable", linked, "it has a topic, and a run in lock-step carries none"):
            raise RefusedError(f"Gazebo cannot honour {refusal}")
        super().__init__("Gazebo", scenario, seed, options)
        self.response = scenario.clock.time_step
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
        robots = chassis_of(self._scenario)
        return {
            "world": WORLD_FILE,
            "time_step": self._clock.time_step,
            "robots": [{"name": each.name, "wheel_radius": each.wheel_radius, "track": each.track} for each in robots],
        }
