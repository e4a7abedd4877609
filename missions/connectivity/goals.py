from statistics import fmean

from teamsmith.algorithm import VariableChange
from teamsmith.extend import GoalAction


class MeanGains(GoalAction):
    """Averages all the triples that robots have taken up."""

    sigma: float
    psi: float
    zeta: float

    def on_start(self) -> None:
        self.triples: list[list[float]] = []

    def on_variable(self, event: VariableChange) -> None:
        self.triples.append(event.value)

    def on_deadline(self) -> None:
        if self.triples:
            self.sigma, self.psi, self.zeta = map(fmean, zip(*self.triples, strict=True))
        self.complete()
