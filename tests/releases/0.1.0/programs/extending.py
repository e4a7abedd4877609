"""A layout, a goal action, a metric and a strategy of one's own."""

import random
from pathlib import Path

import teamsmith
from teamsmith import Design
from teamsmith.algorithm import Algorithm
from teamsmith.extend import Candidates, GoalAction, Layout, Outcome, Score, SearchOptions, Strategy, Track


def rows(layout: Layout, count: int, spacing: float) -> None:
    assert list(layout.robots) == ["ada"] and not layout.flyers and not layout.regions and layout.rng.random() < 1
    for number in range(count):
        layout.add_site(f"tree{number}", (number * spacing, 4), ripe=True)
    layout.add_object("apple", (0, 2), label="fruit", difficulty=1)
    layout.add_obstacle([(10, 0), (11, 0), (11, 1)])
    layout.add_wall([(-5, 0), (-5, 5)], thickness=0.1)
    layout.add_region("lawn", [(0, 0), (4, 0), (4, 4)])
    layout.place_robot("ada", (0, 0), heading=1.5)


class Pick(Algorithm):
    def on_start(self) -> None:
        assert "lawn" in self.regions
        for site in self.sites:
            self.robots[0].visit(site)
        self.robots[0].report("done")

    def on_task_done(self, event) -> None:
        self.set_variable("level", 1)


class SpeedLimit(GoalAction):
    limit: float
    fastest: float
    hooks: float

    def on_start(self) -> None:
        assert len(self.robots) == 1 and not (self.sites or self.objects or self.regions or self.time)
        self.heard = set()

    def on_track(self, track: Track) -> None:
        samples = len(track.times)
        assert (track.positions.shape, track.points.shape) == ((samples, 1, 2), (samples, 1, 3))
        assert track.headings.shape == track.energies.shape == track.altitudes.shape == (samples, 1)
        self.fastest = max(self.fastest, track.speeds.max())
        if self.fastest > self.limit:
            self.violate("too fast", time=track.times[-1])

    def on_detection(self, event) -> None:
        self.single_out(event.robot, event.position)
        self.hear(event)

    def hear(self, event) -> None:
        self.heard.add(type(event))
        self.hooks = len(self.heard)

    on_arrival = on_task_done = on_message = on_variable = hear

    def on_deadline(self) -> None:
        self.complete()


def total(outcome: Outcome, distances: list[float]) -> float:
    assert outcome.duration == 60 and len(outcome.robots) == 1 and len(outcome.goals) == 2
    assert all(entry.time <= 60 and entry.subject and entry.event and entry.detail is not None for entry in outcome.log)
    return sum(distances)


class InOrder(Strategy):
    def __init__(self, candidates: Candidates, options: SearchOptions) -> None:
        self.waiting, rng = list(candidates.in_order()), random.Random(options.seed)
        assert (options.seed, options.batch) == (3, 2) and set(candidates.shuffled(rng)) == set(self.waiting)
        assert candidates.admits(self.waiting[0]) and candidates.near(self.waiting[0], rng, changes=1) in self.waiting
        self.scores: dict[Design, Score] = {}

    def ask(self, most: int) -> list[Design]:
        return [self.waiting.pop()] if self.waiting else []

    def tell(self, design: Design, score: Score) -> None:
        state, shortfall, speed, driven = self.scores[design] = score
        assert isinstance(score, tuple) and score == (state, shortfall, speed, driven) and (0,) < score < (2,)
        assert score[0] == (design.parameters["pace"] not in (1, 1.5)) == (shortfall > 0) and score[2:] == (
            speed,
            driven,
        )
        assert speed < 0 < driven
        if not self.waiting:
            assert min(self.scores, key=self.scores.__getitem__).parameters == {"pace": 1.5}


if __name__ == "__main__":
    package = Path("own-1.dist-info")  # as installing a package would leave it
    package.mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: own\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[teamsmith.strategies]\nin_order = extending:InOrder\n")
    mission = teamsmith.load("extending.mission")
    ranking = mission.explore(strategy="in_order", seed=3, batch=2, workers=1, final_repeats=0).rank()
    assert len(ranking.entries) == 4 and ranking.feasible_count == 2, [entry.error for entry in ranking.entries]
    assert ranking.best.design.parameters == {"pace": 1.5} and ranking.best.metrics["hooks"] == 5, ranking.best.metrics
