"""Designs whose truth is known. Each has luck of its own, unless the model gives them all the same `luck`."""

from teamsmith.algorithm import Algorithm


class Gamble(Algorithm):
    chance: float  # that it does the job at all
    delay: float  # the mean of an exponential wait before it starts
    luck: int

    def on_start(self) -> None:
        self.rng.bit_generator.advance(int(self.luck) << 32)
        if self.rng.random() < self.chance:
            self.robots[0].wait(self.rng.exponential(self.delay))
            self.robots[0].visit(self.sites[0])


class Drive(Algorithm):
    means: str  # of each design's distance, in order
    luck: int

    def on_start(self) -> None:
        shared = self.rng.normal()
        self.rng.bit_generator.advance(int(self.luck) << 32)
        self.robots[0].go_to((float(self.means.split()[int(self.luck) - 1]) + shared + self.rng.normal(), 0))
