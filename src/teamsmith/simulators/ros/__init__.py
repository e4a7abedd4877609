"""Robots in a running ROS 1 or ROS 2 system, simulated or real, reached through rosbridge."""

import shutil
from importlib import metadata

from teamsmith.model.scenario import Scenario
from teamsmith.programs.status import Status, extra_advice
from teamsmith.simulators.contract import Driver
from teamsmith.simulators.outside.simulator import OutsideSimulator
from teamsmith.simulators.ros.options import RosOptions
from teamsmith.support.errors import InputError

_GIVE_ADDRESS = "Give the address of a running rosbridge with --option address=ws://HOST:PORT"


class RosSimulator(OutsideSimulator):
    Options = RosOptions
    most_workers = 1  # there is one set of robots
    listens_widely = False

    @property
    def version(self) -> str:
        version = super().version
        self._need_address()
        return version

    def status(self) -> Status:
        """The detail is the version by which runs are stored, so what is installed of ROS goes into the advice."""
        try:
            version = metadata.version("roslibpy")
        except metadata.PackageNotFoundError:
            return Status(self.name, False, "roslibpy is not installed", extra_advice("ros"))
        if version.startswith(("0.", "1.")):
            return Status(self.name, False, f"roslibpy {version} is older than 2", extra_advice("ros"))
        found = [name for name, program in (("ROS 1", "roslaunch"), ("ROS 2", "ros2")) if shutil.which(program)]
        advice = f"That is only the client: no rosbridge was tried, and PATH has {' and '.join(found) or 'no ROS'}."
        return Status(self.name, True, f"roslibpy {version}", f"{advice} {_GIVE_ADDRESS}")

    def open(self, scenario: Scenario, seed: int) -> Driver:
        from teamsmith.simulators.ros.driver import NavigatingRosDriver, RosDriver

        self._need_address()
        return (RosDriver if self.options.navigation == "teamsmith" else NavigatingRosDriver)(scenario, self.options)

    def _need_address(self) -> None:
        if not self.options.address:
            raise InputError(f"the simulator 'ros' has no address to connect to. {_GIVE_ADDRESS}")
