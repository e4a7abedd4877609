"""Robots in a running ROS 1 or ROS 2 system, simulated or real, reached through rosbridge."""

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
        try:
            return Status(self.name, True, f"roslibpy {metadata.version('roslibpy')}", _GIVE_ADDRESS)
        except metadata.PackageNotFoundError:
            return Status(self.name, False, "roslibpy is not installed", extra_advice("ros"))

    def open(self, scenario: Scenario, seed: int) -> Driver:
        from teamsmith.simulators.ros.driver import RosDriver

        self._need_address()
        return RosDriver(scenario, self.options)

    def _need_address(self) -> None:
        if not self.options.address:
            raise InputError(f"the simulator 'ros' has no address to connect to. {_GIVE_ADDRESS}")
