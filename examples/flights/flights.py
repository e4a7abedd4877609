from typing import Annotated

from teamsmith.algorithm import Algorithm


class TestFlight(Algorithm):
    height: Annotated[float, "m"]
    length: Annotated[float, "m"]
    overhead: Annotated[float, "s"]

    def on_start(self) -> None:
        drone = self.robots[0]
        drone.climb_to(self.height)
        drone.follow([(self.length / 2, 0), drone.home])
        drone.wait(self.overhead)
        drone.climb_to(0)
