"""The embedded simulator's motion, with ns-2 in the place of its radio."""

from pathlib import Path

from teamsmith.codegen.ns2 import NETWORK_FILE, network_text, unlike_radios
from teamsmith.codegen.rendering import Templates
from teamsmith.model.randomness import stream_seed
from teamsmith.model.scenario import Scenario
from teamsmith.programs.program import Program
from teamsmith.simulators.contract import Air
from teamsmith.simulators.embedded.physics import EmbeddedPhysics
from teamsmith.simulators.ns2 import Ns2Options
from teamsmith.simulators.ns2.air import Ns2Air
from teamsmith.support.errors import RefusedError

_SEEDS = 2**31 - 2


class Ns2Physics(EmbeddedPhysics):
    has_outside_air = True

    def __init__(self, scenario: Scenario, seed: int, options: Ns2Options) -> None:
        for refusal in unlike_radios(scenario):
            raise RefusedError(f"ns-2 cannot honour {refusal}")
        super().__init__(scenario, seed)
        self._options, self._network = options, network_text(scenario, Templates(options.templates))
        self._program: Program | None = None

    def open_air(self) -> Air:
        self._program = program = Program("ns-2", self._options.patience)
        (program.folder / NETWORK_FILE).write_text(self._network, encoding="utf-8")
        seed = 1 + stream_seed(self._seed, "ns2") % _SEEDS
        # ns prints its own remarks on standard output, so they are turned to the log.
        program.start(["sh", "-c", 'exec ns "$@" 3>&1 1>&2', "sh", Path(__file__).with_name("driver.tcl"), str(seed)])
        program.receive()
        self._air = Ns2Air(program, self._specs, self._seed, self.points)
        return self._air

    def close(self) -> None:
        program, self._program = self._program, None
        if program:
            self._options.close(program)
