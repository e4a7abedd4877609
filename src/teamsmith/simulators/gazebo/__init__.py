"""Gazebo, headless and in lock-step."""

from teamsmith.model.scenario import Scenario
from teamsmith.programs.status import Status
from teamsmith.simulators.contract import Physics
from teamsmith.simulators.gazebo.installation import ADVICE, find_gazebo
from teamsmith.simulators.outside.simulator import Folder, OutsideOptions, OutsideSimulator


class GazeboOptions(OutsideOptions):
    templates: Folder | None = None


class GazeboSimulator(OutsideSimulator[GazeboOptions]):
    name = "gazebo"
    Options = GazeboOptions

    def status(self) -> Status:
        found = find_gazebo()
        if isinstance(found, str):
            return Status(self.name, False, found, ADVICE)
        return Status(self.name, True, f"Gazebo {found.version}")

    def open(self, scenario: Scenario, seed: int) -> Physics:
        from teamsmith.simulators.gazebo.physics import GazeboPhysics

        self.check_confinement()  # a cluster's worker has not been asked before
        return GazeboPhysics(scenario, seed, self.options).launch()
