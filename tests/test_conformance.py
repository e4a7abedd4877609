from contextlib import nullcontext

import pytest
from support import needs_simulator

from teamsmith.testing import SimulatorSuite, StrategySuite


class TestEmbedded(SimulatorSuite):
    simulator = "embedded"
    slack = 0.7


@pytest.mark.slow
@needs_simulator("gazebo")
class TestGazebo(SimulatorSuite):
    simulator = "gazebo"
    slack = 0.7


@pytest.mark.unpackaged
@needs_simulator("moos")
class TestMoos(SimulatorSuite):
    simulator = "moos"

    def system_for(self, mission):
        return nullcontext({"warp": 5})  # other tests compete for the cores


@pytest.mark.slow
class TestBuiltInStrategies(StrategySuite):
    @pytest.fixture(autouse=True, params=["exhaustive", "random", "anneal", "guided", "pareto", "tpe"])
    def each_strategy(self, request):
        self.strategy = request.param
