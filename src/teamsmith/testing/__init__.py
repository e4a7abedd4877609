"""Test suites that a plug-in inherits. They need pytest."""

import pytest

pytest.register_assert_rewrite("teamsmith.testing.simulators", "teamsmith.testing.strategies")

from teamsmith.testing.simulators import SimulatorSuite  # noqa: E402
from teamsmith.testing.strategies import StrategySuite  # noqa: E402

__all__ = ["SimulatorSuite", "StrategySuite"]
