"""Objects on a route or adrift, held to the times at which they must meet a footprint."""

import math
import re

import numpy as np
import pytest
from browsing import move_to
from support import load, printed, run, when

from teamsmith.model.geometry import Point, Shape
from teamsmith.report.scene import outlines_of
from teamsmith.simulators.embedded.physics import Physics

EYE = "sensor eye { range 10 m }"
ERROR = 0.2  # m; 1 % of that footprint's width
CODE = """
def on_start(self):
    a = self.robots[0]
    {}
def on_detection(self, event): print(self.time, *event.position)
"""


def watcher(sensor=EYE, more=""):
    return f"robot a : Rover at (0, 0) m {{ {sensor}   {more} }}"


@pytest.fixture
def seen(capfd):
    """The time and the position of each detection."""

    def call(world, robot=None, orders="", duration=200):
        capfd.readouterr()
        run(f"world {{ {world} }}\n{robot or watcher()}", CODE.format(orders), f"{duration} s")
        return np.array([line.split() for line in printed(capfd)], float).reshape(-1, 3)

    return call


@pytest.mark.parametrize("speed", [0.7, 3, 50])
def test_it_comes_into_the_view_of_a_robot_that_stands_still(seen, speed):
    ((time, x, y),) = seen(f"object deer at (-100, 6) m {{ route (100, 6) m   speed {speed} m/s }}")
    assert time == pytest.approx(92 / speed, abs=ERROR / speed + 1e-6)
    assert (x, y) == pytest.approx((speed * time - 100, 6))


@pytest.mark.parametrize("velocity", [(-2, 0), (0.5, 0), (0.9, 0), (0.1, -0.1)])
def test_it_meets_a_robot_that_moves_once(seen, velocity):
    start, closing = np.array((20, 4)), np.subtract(velocity, (1, 0))
    end = (start + 1000 * np.array(velocity)).tolist()
    thing = f"object deer at (20, 4) m {{ route {tuple(end)} m   speed {math.hypot(*velocity)} m/s }}"
    ((time, *place),) = seen(thing, orders="a.go_to((1000, 0))", duration=400)
    assert np.hypot(*(start + closing * time)) == pytest.approx(10, abs=ERROR)
    assert time < np.roots([closing @ closing, 2 * start @ closing, start @ start - 100]).mean()
    assert place == pytest.approx(start + np.multiply(velocity, time))


def test_one_that_overtakes_a_robot_gives_one_try_and_stays_in_view():
    body = "world { object deer at (-12, 0) m { route (900, 0) m   speed 1.05 m/s } }\n" + watcher()
    result = run(
        body + "goal late = discover(deer) during 41 s .. 600 s",
        "def on_start(self): self.robots[0].go_to((900, 0))",
        "600 s",
    )
    assert len(when(result, "a", "detected")) == 1 and when(result, "late", "completed")[0] < 45


def test_a_route_ends_or_loops(seen):
    route = "object deer at (0, 40) m {{ route (30, 40) m, (30, 0) m, (0, 0) m   speed 2 m/s   {} }}"
    assert seen(route.format(""))[:, 0] == pytest.approx([45], abs=ERROR / 2)
    assert seen(route.format("loop"))[:, 0] == pytest.approx([45, 115, 185], abs=ERROR / 2)


def test_many_move_at_their_own_speeds_among_still_ones(seen):
    things = [f"object o{n} at (0, {50 + n}) m {{ route (0, 0) m   speed {1 + n / 10} m/s }}" for n in range(30)]
    found = seen(" ".join(things) + " object rock at (3, 0) m  object far at (30, 0) m")
    assert found[:, 0] == pytest.approx(sorted([0, *((40 + n) / (1 + n / 10) for n in range(30))]), abs=0.06)


DRIFT = """
current 0.3 m/s to east   wind 10 m/s from south { gust 15 m/s }
object raft at (-30, -40) m { adrift   leeway 4 % }"""


def test_it_drifts_with_the_steady_current_and_its_share_of_the_wind(seen):
    ((time, x, y),) = seen(DRIFT + "   keep_out reef = circle((-15, -20) m, 5 m)")
    assert time == pytest.approx(40 / 0.5, abs=ERROR / 0.5)
    assert (x, y) == pytest.approx((0.3 * time - 30, 0.4 * time - 40))


@pytest.mark.parametrize(
    ("solid", "y"),
    [
        ("wall from (-40, -20) m to (0, -20) m", -20),
        ("wall from (-40, -20) m to (0, -20) m { thickness 8 m }", -24),
        ("obstacle isle = rectangle((-40, -20) m, (0, -15) m)", -20),
        ("wall from (-40, -40) m to (0, -40) m   wall from (-40, -20) m to (0, -20) m", -20),
    ],
)
def test_it_fetches_up_against_a_solid(seen, solid, y):
    robot = watcher("sensor eye { range 10 m   through_walls }")
    ((_, *place),) = seen(
        f"{DRIFT}   {solid}",
        robot,
        "a.wait(150); a.go_to((-15, -30))",
        300,
    )[-1:]
    assert place == pytest.approx((-30 + 0.75 * (y + 40), y), abs=0.01)


def test_a_wall_hides_it_until_it_comes_out(seen):
    world = "wall from (-9, 2) m to (0, 2) m   object deer at (-6, 4) m { route (9, 4) m   speed 1 m/s }"
    assert seen(world)[:, 0] == pytest.approx([6], abs=ERROR)


@pytest.mark.parametrize(
    ("sensor", "edge"),
    [
        ("width 1 m   length 40 m", 0.5),
        ("cone 90 deg", 30),
        ("range 34 m", 16),
        ("range 50 m   field_of_view 90 deg", 5),
    ],
)
def test_its_steps_suit_the_footprint(seen, sensor, edge):
    robot = (
        f"robot a at (0, 0) m {{ altitude 30 m   drive {{ speed 1 m/s   climb 1 m/s }}   sensor eye {{ {sensor} }} }}"
    )
    ((_, x, y),) = seen("object deer at (5, 100) m { route (5, -100) m   speed 7 m/s }", robot)
    round_ = "cone" in sensor or sensor == "range 34 m"
    assert (math.hypot(x, y) if round_ else y) == pytest.approx(
        edge, abs=0.02 * max(edge, 28 * ("field" in sensor)) + 1e-6
    )


CROWD = """
world { region all = rectangle((-60, -60) m, (60, 60) m)   wall from (-20, 9) m to (20, 9) m   wind 1 m/s from west
        %s }
robot r[3] in all { drive { speed 2 m/s   acceleration 1 m/s^2 }   sensor eye { range 6 m   probability 70 %% } }
robot f[2] in all { altitude 9 m   drive { speed 3 m/s   climb 1 m/s }   sensor eye { cone 50 deg } }
metric way = sum(team.distance)
"""
HERD = " ".join(
    f"object o{n} at ({9 * n - 50}, -50) m {{ route (50, {n}) m, (-40, 50) m   speed 1 m/s   loop }}" for n in range(9)
)
ROAM = "def on_start(self):\n    for robot in self.robots: robot.roam(self.regions['all'])"


def test_skipping_steps_changes_no_detection_and_objects_change_no_motion(monkeypatch):
    quick = run(CROWD % HERD, ROAM, "400 s")
    assert run(CROWD % "", ROAM, "400 s").metrics == quick.metrics
    move_watches = Physics.move_watches
    monkeypatch.setattr(Physics, "move_watches", lambda *arguments: 0 * move_watches(*arguments))
    assert run(CROWD % HERD, ROAM, "400 s").log == quick.log
    assert sum(entry.event == "detected" for entry in quick.log) > 10


def test_an_outline_leaves_out_the_cut_to_a_hole():
    outer, inner = [(0, 0), (9, 0), (9, 9), (0, 9), (0, 0)], [(3, 3), (3, 6), (6, 6), (6, 3), (3, 3)]
    assert outlines_of(Shape(corners=tuple(Point(*corner) for corner in outer + inner))) == [outer, inner]


@pytest.mark.slow
def test_the_replay_shows_them_with_the_flows_and_keep_out_zones(visit):
    body = f"""
    world {{ {DRIFT}   keep_out reef = circle((20, 0) m, 8 m)
             object deer at (0, 20) m {{ route (40, 20) m   speed 1 m/s   loop }} }}
    {watcher(more="drive { medium ground }")}"""
    study = load(body, "def on_start(self): self.robots[0].go_to((100, 0))", "120 s").explore(workers=1)
    replay = study.replay(next(study.runs()).design)
    assert "keep-out zones" in [layer.name for layer in replay.plot().data]
    replay.save("run.html")
    page = visit("run.html")

    def marks(time):
        move_to(page, time)
        paths = "".join(path.get_attribute("d") for path in page.locator("#map .places").all())
        return np.array(sorted(re.findall(r"M([-\d.]+),([-\d.]+)", paths), key=lambda at: float(at[1])), float)

    (deer, raft), moved = (first := marks(0)), marks(70) - first
    scale = (raft[1] - deer[1]) / 60
    assert moved / scale == pytest.approx(np.array([(10, 0), (21, -28)]), abs=0.1)
    assert "wind 10 m/s, gusting to 15" in page.text_content("#map") and page.locator("#map .flows").count() == 2
    assert page.get_attribute("#map .keep-outs", "d") and "keep-out" in page.inner_text("#key")
