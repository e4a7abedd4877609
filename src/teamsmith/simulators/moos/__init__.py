"""MOOS-IvP: a real community for each vehicle, under time warp."""

from typing import Annotated

from pydantic import Field

from teamsmith.model.scenario import Scenario
from teamsmith.programs.status import Status, available_cores
from teamsmith.simulators.contract import Driver
from teamsmith.simulators.moos.installation import moos_status
from teamsmith.simulators.outside.simulator import OutsideSimulator, TemplatedOptions

_CORES_PER_RUN = 2  # runs follow the wall clock, so they must not wait for a core


class MoosOptions(TemplatedOptions):
    warp: Annotated[float, Field(ge=0.1, le=50)] = 20.0


class MoosSimulator(OutsideSimulator):
    Options = MoosOptions
    most_workers = max(1, available_cores() // _CORES_PER_RUN)

    def status(self) -> Status:
        return moos_status()

    def usual_timeout(self, duration: float, robots: int) -> float:
        return super().usual_timeout(duration / self.options.warp, robots)

    def open(self, scenario: Scenario, seed: int) -> Driver:
        from teamsmith.simulators.moos.driver import MoosDriver

        return MoosDriver(scenario, self.options, self.options.warp)
