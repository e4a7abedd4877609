"""The built-in simulator: discs on the ground and in the air, moved by a compiled kernel."""

from collections.abc import Callable
from typing import ClassVar

from teamsmith.model.frozen import Frozen
from teamsmith.model.scenario import Scenario
from teamsmith.programs.status import Status
from teamsmith.simulators.contract import Physics


class EmbeddedOptions(Frozen):
    pass


class EmbeddedSimulator:
    """Imports numba only once there is something to simulate."""

    name = "embedded"
    Options: ClassVar[type[Frozen]] = EmbeddedOptions
    most_workers: int | None = None
    version = "built in"
    settings = None

    def __init__(self, options: EmbeddedOptions | None = None) -> None:
        """It has none yet."""

    def status(self) -> Status:
        return Status(self.name, True, self.version)

    def usual_timeout(self, duration: float, robots: int) -> float:
        return max(60.0, duration * robots / 400)

    def warm_up(self, notify: Callable[[str], None]) -> None:
        from teamsmith.simulators.embedded.physics import load_kernel

        load_kernel(notify)

    def open(self, scenario: Scenario, seed: int) -> Physics:
        from teamsmith.simulators.embedded.physics import EmbeddedPhysics

        return EmbeddedPhysics(scenario, seed)
