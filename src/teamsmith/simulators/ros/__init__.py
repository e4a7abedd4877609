"""Robots in a running ROS 1 or ROS 2 system, simulated or real, reached through rosbridge."""

from importlib import metadata
from typing import ClassVar

from teamsmith.model.frozen import Frozen
from teamsmith.model.scenario import Scenario
from teamsmith.programs.status import Status, extra_advice
from teamsmith.simulators.contract import Physics
from teamsmith.simulators.outside.simulator import OutsideSimulator
from teamsmith.simulators.ros.options import RosOptions
from teamsmith.support.errors import InputError

_GIVE_ADDRESS = "Give the address of a running rosbridge with --option address=ws://HOST:PORT"


class RosSimulator(OutsideSimulator[RosOptions]):
    name = "ros"
    Options: ClassVar[type[Frozen]] = RosOptions
    most_workers = 1  # there is one set of robots
    listens_widely = False

    def __init__(self, options: RosOptions | None = None) -> None:
        super().__init__(options or RosOptions())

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

    def open(self, scenario: Scenario, seed: int) -> Physics:
        from teamsmith.simulators.ros.physics import RosPhysics

        self._need_address()
        return RosPhysics(scenario, seed, self.options).launch()

    def _need_address(self) -> None:
        if not self.options.address:
            raise InputError(f"the simulator 'ros' has no address to connect to. {_GIVE_ADDRESS}")
