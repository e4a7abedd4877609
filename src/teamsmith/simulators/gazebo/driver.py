"""Starts Gazebo on the generated world, and sends it the robots' velocities."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamsmith.codegen.chassis import Chassis, chassis_of
from teamsmith.codegen.gazebo import WORLD_FILE, world_text
from teamsmith.codegen.rendering import Templates
from teamsmith.codegen.target import omission
from teamsmith.model.scenario import Scenario
from teamsmith.programs.network import can_isolate
from teamsmith.programs.program import Program
from teamsmith.simulators.contract import Feedback, Move
from teamsmith.simulators.gazebo.installation import find_gazebo
from teamsmith.simulators.outside.driver import ProgramDriver
from teamsmith.simulators.outside.simulator import TemplatedOptions
from teamsmith.support.errors import ProgramError, RefusedError

_SMALLEST_RADIUS = 0.015  # m; Gazebo's contact solver can crash below this


class GazeboDriver(ProgramDriver):
    title = "Gazebo"
    flies = repeatable = True
    grip = 4.0  # the tyres give this with room to spare, though the casters take weight off them
    response = 0.1  # steered harder, the wheels skid and a robot weaves

    def __init__(self, scenario: Scenario, options: TemplatedOptions) -> None:
        tiny = (robot.name for robot in scenario.robots if robot.radius < _SMALLEST_RADIUS)
        for refusal in omission("robot", tiny, f"its radius is under {_SMALLEST_RADIUS:g} m"):
            raise RefusedError(f"Gazebo cannot honour {refusal}")
        super().__init__(options)
        self.simulator_seconds = 0.0  # of CPU time in Gazebo itself
        self._scenario, self._templates = scenario, Templates(options.templates)

    def step(self, move: Move) -> Feedback:
        answer = self._request(move.until, commands=move.twists)
        self.simulator_seconds = answer["cpu"]
        return Feedback(answer["poses"])

    def _launch(self, program: Program) -> Mapping[str, Any]:
        if isinstance(gazebo := find_gazebo(), str):
            raise ProgramError(gazebo)
        world = world_text(self._scenario, self._templates, lock_step=True)
        (program.folder / WORLD_FILE).write_text(world, encoding="utf-8")
        environment = {
            "CONDA_PREFIX": str(gazebo.prefix),
            "GZ_IP": "127.0.0.1",
            "GZ_PARTITION": program.folder.name,
            "HOME": str(program.folder),  # it writes its settings and logs there
        }
        script = Path(__file__).with_name("program.py")
        program.start([gazebo.python, script, *gazebo.bindings], environment=environment, isolated=can_isolate())
        robots = list(map(_measurements, chassis_of(self._scenario)))
        return {"world": WORLD_FILE, "control_step": self._scenario.clock.control_step, "robots": robots}


def _measurements(chassis: Chassis) -> dict[str, Any]:
    if chassis.spec.flies:
        return {"name": chassis.name, "radius": chassis.spec.radius}
    return {"name": chassis.name, "wheel_radius": chassis.wheel_radius, "track": chassis.track}
