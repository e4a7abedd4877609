import time

from teamsmith.algorithm import Algorithm


class Output(Algorithm):
    """The first robot drives as far as the model says, with noise that no two designs share."""

    mean: float
    sigma: float = 0.0
    own: int = 0
    work: float = 0.0  # CPU seconds that a run takes besides

    def on_start(self):
        until = time.process_time() + self.work
        while time.process_time() < until:
            pass
        noise = self.sigma * self.rng.standard_normal(self.own + 1)[-1] if self.sigma else 0.0
        self.robots[0].go_to((max(1.0, self.mean + noise), 0))
