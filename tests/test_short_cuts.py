"""The kernel's short cuts give what looking around at every beat gives."""

import pytest
from support import load, when

import teamsmith
from teamsmith.simulators.embedded.physics import Physics

LONG_LEGS = """
traffic local
world {
  wall screen from (30, -5) m to (30, 20) m
  objects things { near at (12, -1) m   far at (70, -1) m }
  sites spots { post at (90, 0) m   well at (60, 300) m }
}
type Walker : Rover { power { idle 1 W   travel 2 J/m }   sensor eye { range 2 m } }
robot one : Walker at (0, 0) m    { battery { capacity 2 kJ } }
robot two : Walker at (0, 200) m  { battery { capacity 250 J } }
robot three : Walker at (0, 400) m { battery { capacity 150 J } }
goal trip = visit(spots) { dwell 7 s }
metric driven = sum(team.distance)
metric left = sum(team.energy)
"""
LEGS = """
def on_start(self):
    one, two, _ = self.robots
    one.visit(self.sites[0]), one.go_home(), one.alert_below(1700), two.visit(self.sites[1])
def on_energy(self, event):
    event.robot.go_to((0, 9))
"""
CROSSING = """
traffic local
world { region yard = rectangle((0, 0) m, (150, 150) m) }
robot walker[40] : Rover in yard
goal apart = keep_apart(team) { clearance 0.4 m }
metric driven = sum(team.distance)
metric closest = apart.closest
"""
ACROSS = "def on_start(self):\n    for robot in self.robots: robot.go_to((150 - robot.home.x, 140 - robot.home.y))"


def both_ways(monkeypatch, mission, design=None):
    fast = mission.run(design)
    monkeypatch.setattr(Physics, "plans_plainly", True)
    plain = mission.run(design)
    monkeypatch.setattr(Physics, "plans_plainly", False)
    assert fast.status == "ok" and fast.metrics == pytest.approx(plain.metrics, rel=1e-6)
    assert [entry[1:] for entry in fast.log] == [entry[1:] for entry in plain.log]
    assert [entry.time for entry in fast.log] == pytest.approx([entry.time for entry in plain.log], abs=1e-5)
    return fast


def test_over_straight_legs_and_idle_time(monkeypatch):
    run = both_ways(monkeypatch, load(LONG_LEGS, LEGS, "400 s"))
    assert {entry.event for entry in run.log} >= {"detected", "task done", "empty"}


def test_with_the_grid_of_a_large_team(monkeypatch):
    assert both_ways(monkeypatch, load(CROSSING, ACROSS, "200 s")).metrics["closest"] < 1


@pytest.mark.parametrize("name", ["healthcare", "uuv_detection", "bo_alpha", "formation"])
def test_in_a_bundled_mission(monkeypatch, name):
    mission = teamsmith.load(name)
    for design in mission.sample(3):
        both_ways(monkeypatch, mission, design)


def test_for_a_parked_robot_that_runs_down(monkeypatch):
    body = """
    robot one at (0, 0) m { power { idle 1 W }   battery { capacity 100 J } }
    goal charged = track_energy(team) { reserve 49.95 J }
    """
    assert when(both_ways(monkeypatch, load(body, "", "90 s")), "charged", "violated") == [pytest.approx(50.05)]


@pytest.mark.slow
def test_where_a_leap_is_cut_short_makes_no_difference():
    mission = teamsmith.load("healthcare")
    study = mission.explore(strategy="random", budget=8, final_repeats=0, workers=1)
    for run in study.runs():
        assert study.replay(run.design).run.log == run.log


def test_looking_at_robots_changes_no_bit_of_their_run():
    body = CROSSING.replace("goal apart = keep_apart(team) { clearance 0.4 m }", "").replace(
        "apart.closest", "sum(team.energy)"
    )
    body = body.replace("in yard", "in yard { battery { capacity 1 kJ }   power { idle 0.7 W   travel 1.3 J/m } }")
    looking = """
    self.set_timer("look", 0.7, repeat=True)
def on_timer(self, event):
    assert all(robot.energy < 1000 - 0.69 * self.time and robot.position for robot in self.robots[::3])"""
    unseen, seen = (load(body, ACROSS + more, "200 s").run() for more in ("", looking))
    assert seen.status == "ok" and seen.metrics == unseen.metrics
