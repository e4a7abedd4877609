"""Code on robots, in its three forms, and the toolbox."""

import numpy as np

import teamsmith
from teamsmith.algorithm import (
    Algorithm,
    Copy,
    Item,
    Mesh,
    MeshViews,
    Onboard,
    Packet,
    Stigmergy,
    Swarm,
    Views,
    toolbox,
)


class Chief(Algorithm):
    def on_start(self) -> None:
        self.robots[0].tell("count", 3)

    def on_message(self, event) -> None:
        self.robots[1].tell(event.topic, event.data)


class Talk(Onboard):
    def on_start(self) -> None:
        assert len(self.team) == 3 and "field" in self.regions and self.goals["net"].name == "net"
        assert (self.duration, self.parameters, list(self.sites), list(self.chargers)) == (20, {}, [], [])
        self.places, self.topics = Stigmergy(self, "places"), set()
        self.set_timer("hello", 1 + self.rng.random())

    def on_tick(self) -> None:
        self.places.put(self.robot.name, self.robot.position)
        self.places.share()
        self.robot.set_velocity(0.02 * (np.mean(list(self.places.values()), axis=0) - self.robot.position))
        self.set_variable("score", len(self.topics))

    def on_timer(self, event) -> None:
        self.broadcast("hello", self.time, size=16)

    def on_packet(self, event: Packet) -> None:
        self.topics.add(event.topic)
        if event.topic == "hello":
            assert event.data >= 1 and 0 < event.range < 9 and abs(event.bearing) < 7
            self.send(event.sender, "welcome", None)
        elif event.topic == "count":
            self.robot.stop()
            self.robot.report("counted", event.data)

    def on_item(self, item: Item) -> None:
        assert (item.size, item.maker, item.goal, item.requirement) == (1000, self.robot.name, "photos", 1)
        assert item.time <= self.time and item in self.store
        self.replicate(item, data="note")

    def on_copy(self, event: Copy) -> None:
        assert event.new and (event.sender, event.data) == (event.item.maker, "note") and len(self.store.newest(1)) == 1


class Echo(Onboard):
    def on_packet(self, event: Packet) -> None:
        self.robot.report(event.topic, event.data)


class Tighten(Swarm):
    def control(self, views: Views) -> np.ndarray:
        assert views.ages.shape == (3, 3) and views.working.all() and list(self.top_speeds) == [1, 1, 1]
        self.set_variable("score", self.time, 0)
        weights = toolbox.link_weights(views.positions, self.ranges, width=4, present=views.known)
        _, gradients = toolbox.connectivity_gradient(views.positions, weights, 4, views.known)
        own = np.arange(len(self.team))
        return 2 * gradients[own, own]


class Triangle(Mesh):
    def on_start(self) -> None:
        self.links = [(0, 1), (1, 2), (2, 0)]
        self.shape = toolbox.Formation(self.links, [2, 2, 2], gain=0.1)

    def control(self, views: MeshViews) -> np.ndarray:
        assert views.ages.shape == (3, 2) and views.working.all() and not self.top_climbs.any()
        self.set_variable("score", abs(self.shape.errors(views.positions)).max(), row=0)
        return self.shape.pull(views.positions, views.heard)


def use_the_toolbox() -> None:
    line, links, present = np.array([[0.0, 0], [1, 0], [2, 0]]), [(0, 1), (1, 2)], np.ones(3, bool)
    weights = toolbox.link_weights(line, 1.5)
    assert np.isclose(toolbox.algebraic_connectivity(weights, present), 1)
    assert np.isclose(toolbox.robustness_level(weights > 0, present), 1 / 3)
    assert toolbox.weak_neighbours(weights > 0, 1)[0, 2] and toolbox.vulnerability(weights > 0, 1)[0] == 0.5
    assert np.isclose(toolbox.covered_area(line, 0.5, present), 3 * np.pi / 4)
    assert toolbox.rigidity_rank(line, links) == 2 and toolbox.flexes(line, links) > 0
    assert toolbox.tether(line, 1, 1)[2, 0] < 0 and toolbox.Trigger(0.1, 1).due(line, 0).all()
    repulsion, integrals = toolbox.Repulsion(links, 2, strength=1), toolbox.ErrorIntegrals()
    assert repulsion.potential(np.ones(1)) == 1 / 8 and repulsion.force(line)[0, 0] < 0
    assert repulsion.sidestep(line, speed=1).shape == line.shape
    integrals.add(np.array([0.0, 2]), np.ones(2))
    assert (integrals.iae, integrals.itae, integrals.first, integrals.last, integrals.peak) == (2, 2, 1, 1, 1)


if __name__ == "__main__":
    runs = [teamsmith.load("onboard.mission", pick=name).run() for name in ("talk", "tight", "hold")]
    assert [run.error for run in runs] == [None] * 3, [run.error for run in runs]
    talk, tight, hold = (run.metrics for run in runs)
    assert talk["last"] == 8 and talk["copies"] > 2 and tight["gain"] > 1.2 and hold["last"] < 0.1, (talk, tight, hold)
    use_the_toolbox()
