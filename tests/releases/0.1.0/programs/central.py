"""A central algorithm that gives every order and has every hook."""

import math
from pathlib import Path

import teamsmith
from teamsmith.algorithm import (
    Algorithm,
    Arrival,
    Behaviour,
    Blocked,
    Charged,
    Charger,
    Detection,
    Distribution,
    EnergyLevel,
    Failure,
    Goal,
    GoalChange,
    Message,
    Point,
    Recovery,
    Robot,
    Shape,
    Site,
    TaskDone,
    Timer,
    VariableChange,
    lawnmower,
)


class Tour(Algorithm):
    laps: int
    rest: Distribution

    def on_start(self) -> None:
        self.heard = []
        self.ada, self.bert, self.cleo, self.kite = ada, bert, cleo, kite = self.robots
        (east, west), (dock,), yard, goal = self.sites, self.chargers, self.regions["yard"], self.goals["round"]
        self.typed: tuple[Robot, Site, Charger, Shape, Goal, Point] = ada, east, dock, yard, goal, ada.home
        assert (self.laps, self.rest.mean, len(self.rest.draws(self.rng, 3))) == (2, 1, 3)
        assert (self.time, self.duration, self.parameters) == (0, 180, {"pace": 2})
        assert (east.name, east.position, east.group, east.properties) == ("east", (6, 0), "posts", {"floor": 2})
        assert (dock.name, dock.position.x, dock.position.y, dock.position.distance_to((0, 0))) == ("dock", 0, 5, 5)
        assert (yard.area, yard.centre, tuple(yard.bounds), len(yard.corners)) == (72, (6, 23), (0, 20, 12, 26), 4)
        assert (list(goal.sites), list(goal.remaining), len(goal.participants)) == ([east, west], [east, west], 1)
        assert "dwell" in goal.options and not goal.regions
        assert (ada.name, ada.kind, ada.top_speed, kite.top_climb, ada.distance_to(east)) == ("ada", "ada", 2, 1, 6)
        assert (ada.capacity, ada.energy, ada.idle_power, ada.travel_energy) == (1000, 1000, 1, 5)
        assert ada.working and ada.radius > 0 and len(ada.sensors) == 1
        assert not (ada.busy or ada.heading or ada.altitude or ada.actuators or ada.properties or ada.region)

        ada.alert_below(990)
        ada.visit(east)
        ada.visit(west, speed=1)
        assert ada.busy and list(ada.assigned) == [east, west]
        ada.charge()
        ada.go_home()
        ada.wait(2)
        ada.report("home", {"laps": self.laps})
        bert.go_to((22, -10))  # inside the rock
        bert.wait(40)
        bert.charge(dock, until=990)
        bert.follow([(0, -10), (3, -10)], repeat=True)
        cleo.roam(yard, slowest=0.5, pause=1)
        kite.set_altitude(3)
        kite.go_to((35, 30))
        assert len(lawnmower(yard, 2)) == 6 and len(lawnmower(yard, 2, paired=True)) % 4 == 0

        navigate: Behaviour = self.behaviours["navigate"]
        assert (navigate.type, len(navigate.variables)) == ("BHV_Waypoint", 1)
        self.set_variable("level", 7)
        assert self.get_variable("level") == 7 and navigate.active
        self.set_timer("turn", 20, repeat=True, data=[1])
        self.set_timer("end", 170)

    def on_timer(self, event: Timer) -> None:
        cleo, kite = self.cleo, self.kite
        if event.name == "end":
            hooks = {"arrival", "blocked", "east", "west", "energy", "ada", "bert", "can", "home", "eye", "level"}
            assert set(self.heard) == hooks | {"recovery", "round"}, self.heard
            assert kite.position == self.stopped_at and math.isclose(kite.altitude, 3)
            assert cleo.busy and self.bert.busy and not self.ada.busy and self.regions["yard"].contains(cleo.position)
            Path("ended").touch()
        elif self.time < 30:
            assert event.data == [1]
            self.behaviours["navigate"].active = False
            self.set_variable("level", 8)  # which is not forwarded now
            cleo.stop()
            cleo.patrol(self.regions["yard"])
            kite.set_velocity((0.5, 0))
        else:
            self.cancel_timer("turn")
            assert kite.position.x > 44
            kite.visit(self.sites[0])
            kite.stop()
            assert not kite.busy and not kite.assigned
            self.stopped_at = kite.position

    def on_arrival(self, event: Arrival) -> None:
        assert event.robot.distance_to(event.position) < 1 and event.site in (None, *self.sites, *self.chargers)
        self.heard.append("arrival")

    def on_blocked(self, event: Blocked) -> None:
        assert event.robot is self.bert and event.site is None and event.reason and len(event.position) == 2
        self.heard.append("blocked")

    def on_task_done(self, event: TaskDone) -> None:
        assert event.robot is self.ada and event.goal and event.site not in event.robot.assigned
        self.heard.append(event.site.name)

    def on_energy(self, event: EnergyLevel) -> None:
        assert event.robot is self.ada and 980 < event.energy <= 990.001 and not event.empty
        self.heard.append("energy")

    def on_charged(self, event: Charged) -> None:
        assert event.charger == self.chargers[0] and event.energy > (999 if event.robot is self.ada else 989)
        self.heard.append(event.robot.name)

    def on_detection(self, event: Detection) -> None:
        assert (event.robot, event.sensor, event.label, event.position) == (self.ada, "eye", "tin", (6, 1))
        self.heard.append(event.name)

    def on_message(self, event: Message) -> None:
        assert (event.sender, event.data) == (self.ada, {"laps": 2}) and self.ada.distance_to(self.ada.home) < 1
        self.heard.append(event.topic)

    def on_failure(self, event: Failure) -> None:
        assert event.robot is self.ada and math.isclose(self.time, 100, abs_tol=0.2)
        self.heard.append(event.part)

    def on_recovery(self, event: Recovery) -> None:
        assert (event.robot, event.part) == (self.ada, "eye")
        self.heard.append("recovery")

    def on_variable(self, event: VariableChange) -> None:
        assert (event.robot, event.value) == (None, 7)
        self.heard.append(event.name)

    def on_goal(self, event: GoalChange) -> None:
        assert event.goal.state == event.state == "completed" and not event.goal.remaining
        self.heard.append(event.goal.name)


if __name__ == "__main__":
    mission = teamsmith.load("central.mission")
    run, apart = mission.run(), mission.run(middleware="stdio")
    assert (run.status, apart.status) == ("ok", "ok"), run.error or apart.error
    assert run.simulated_seconds == 180 and 15 < run.metrics["took"] < 25 and apart.metrics == run.metrics
    assert Path("ended").exists()
