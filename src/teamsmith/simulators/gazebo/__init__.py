"""Gazebo, headless and in lock-step."""

from teamsmith.model.scenario import Scenario
from teamsmith.programs.status import Status
from teamsmith.simulators.contract import Driver
from teamsmith.simulators.gazebo.installation import ADVICE, find_gazebo
from teamsmith.simulators.outside.simulator import OutsideSimulator


class GazeboSimulator(OutsideSimulator):
    def status(self) -> Status:
        found = find_gazebo()
        if isinstance(found, str):
            return Status(self.name, False, found, ADVICE)
        return Status(self.name, True, f"Gazebo {found.version}")

    def open(self, scenario: Scenario, seed: int) -> Driver:
        from teamsmith.simulators.gazebo.driver import GazeboDriver

        return GazeboDriver(scenario, self.options)
