"""The goal that only counts how many others each robot has near it."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, ClassVar

from teamsmith.goals.monitor import Monitor
from teamsmith.model.frozen import Frozen
from teamsmith.model.properties import Property


class TrackNeighboursOptions(Frozen):
    within: Annotated[float, Property("Robots this near are neighbours", "m", positive=True)]
    period: Annotated[float, Property("Time between counts", "s", positive=True)] = 1.0


class TrackNeighbours(Monitor):
    """Count the neighbours of each participant that is working."""

    region = "refused"
    Options = TrackNeighboursOptions
    results: ClassVar[Mapping[str, str]] = {"mean": "", "alone": ""}

    def prepare(self) -> None:
        self.mean = self.alone = 0.0
        self._counted = self._neighbours = self._lonely = 0

    def on_start(self) -> None:
        wanted = set(self.participants)
        self._numbers = [number for number, robot in enumerate(self.stage.scenario.robots) if robot.name in wanted]
        self.stage.at(self.stage.time, partial(self._count, self.stage.time))

    def on_deadline(self) -> None:
        self.change("completed")

    def _count(self, due: float) -> None:
        from scipy.spatial import cKDTree

        stage = self.stage
        if not self.watching:
            return
        if working := [number for number in self._numbers if stage.working[number]]:
            pairs = cKDTree(stage.points()[working]).query_pairs(self.settings.within, output_type="ndarray")
            self._counted += len(working)
            self._neighbours += pairs.size
            self._lonely += len(working) - len(set(pairs.ravel().tolist()))
            self.mean, self.alone = self._neighbours / self._counted, self._lonely / self._counted
        later = due + max(self.settings.period, stage.scenario.clock.time_step)
        stage.at(later, lambda: self._count(later))
