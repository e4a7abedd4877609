from contextlib import nullcontext

import pytest
from conformance import Conformance
from support import needs_simulator


class TestEmbedded(Conformance):
    slack = 0.7


@needs_simulator("gazebo")
class TestGazebo(Conformance):
    simulator = "gazebo"
    slack = 0.7


@pytest.mark.unpackaged
@needs_simulator("moos")
class TestMoos(Conformance):
    simulator = "moos"

    def system_for(self, mission):
        return nullcontext({"warp": 5})  # other tests compete for the cores
