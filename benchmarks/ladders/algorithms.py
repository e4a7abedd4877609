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
