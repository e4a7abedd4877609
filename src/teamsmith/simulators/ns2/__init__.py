"""ns-2 carries the packets of onboard code, in lock-step with the embedded simulator's motion."""

import re
import shutil
import subprocess
from collections.abc import Callable
from functools import cache

from teamsmith.model.scenario import Scenario
from teamsmith.programs.status import Status
from teamsmith.simulators.contract import Physics
from teamsmith.simulators.outside.simulator import Folder, OutsideOptions, OutsideSimulator

_ADVICE = "On Debian or Ubuntu, run: apt install ns2"


class Ns2Options(OutsideOptions):
    templates: Folder | None = None


class Ns2Simulator(OutsideSimulator[Ns2Options]):
    name = "ns2"
    Options = Ns2Options
    listens_widely = False

    def status(self) -> Status:
        if not (program := shutil.which("ns")):
            return Status(self.name, False, "`ns` is not on PATH", _ADVICE)
        if not (version := _version_of(program)):
            return Status(self.name, False, f"{program} is not ns-2", _ADVICE)
        return Status(self.name, True, f"ns-2 {version}")

    def warm_up(self, notify: Callable[[str], None]) -> None:
        from teamsmith.simulators.embedded.physics import load_kernel

        notify("ns-2 carries only the packets of onboard code, always on a shared channel. Motion is teamsmith's.")
        load_kernel(notify)

    def open(self, scenario: Scenario, seed: int) -> Physics:
        from teamsmith.simulators.ns2.physics import Ns2Physics

        return Ns2Physics(scenario, seed, self.options)


@cache
def _version_of(program: str) -> str:
    try:
        said = subprocess.run([program], input=b'puts "version [ns-version]"\n', capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return found[1].decode() if (found := re.search(rb"version (2\.[\w.-]+)", said)) else ""
