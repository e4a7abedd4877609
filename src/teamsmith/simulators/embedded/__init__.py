"""The built-in simulator: discs on the ground and in the air, moved by a compiled kernel."""

from teamsmith.model.scenario import Scenario
from teamsmith.programs.status import Status
from teamsmith.simulators.contract import Simulator


class EmbeddedSimulator(Simulator):
    has_driver = False
    settings = None

    def open(self, scenario: Scenario, seed: int) -> None:
        """The kernel moves every robot."""

    def status(self) -> Status:
        return Status(self.name, True, "built in")

    def usual_timeout(self, duration: float, robots: int) -> float:
        return max(60.0, duration * robots / 400)
