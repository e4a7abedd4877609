"""Install this package first: the suite finds the simulator by its entry point."""

from teamsmith.testing import SimulatorSuite


class TestSlippery(SimulatorSuite):
    simulator = "slippery"
    slack = 5  # The suite expects robots to keep their speed. Ours lose a fifth of it, so they may be this late.
