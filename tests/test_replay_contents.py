"""What a replay shows of a run besides its paths: its verdict, time, jobs, queues, floors, ground and detections."""

import math
from itertools import pairwise
from pathlib import Path

import pytest
from browsing import drawn, leave_and_come_back, move_to
from support import load, needs_simulator

pytestmark = pytest.mark.slow

GO = "def on_start(self): self.robots[0].visit(self.sites[0])"


def shares_of(replay):
    return {bars.name: list(bars.x) for bars in replay.plot("time_use").data}


def test_time_is_shared_out_as_it_was_spent():
    body = """
    world { sites spots { far at (20, 0) m }   charger dock at (20, 10) m { rate 1 W } }
    robot ada at (0, 0) m { drive { speed 1 m/s }   battery { capacity 100 J }   power { travel 1 J/m } }
    robot bob at (0, 50) m { drive { speed 1 m/s } }
    fault crash { fail bob at 20 s for 30 s }   fault late { fail bob at 150 s }
    goal trip = visit(spots) { dwell 15 s }
    """
    code = """
    def on_start(self):
        ada = self.robots[0]
        ada.visit(self.sites[0]), ada.charge(), ada.wait(15), ada.go_to((20, 19.5))
    """
    shares = shares_of(load(body, code, "200 s").explore(workers=1).replay())
    expected = {"driving": [0.4, 0], "working": [0.15, 0], "charging": [0.3, 0], "idle": [0.15, 0.7]}
    assert shares == {
        name: pytest.approx(own, abs=0.003) for name, own in (expected | {"out of action": [0, 0.3]}).items()
    }


BUSY = """
world {
  sites shelves { a at (10, 0) m   b at (10, 6) m }   sites benches { out at (-10, 3) m }
  region depot = rectangle((-3, 0) m, (3, 6) m)
}
robot cart[5] in depot { radius 0.5 m   drive { speed 1 m/s } }
algorithm nearest = "stock:Nearest"
goal moves = deliver(shelves) to benches { rate 500 /h   load 3 s   unload 8 s }
metric held_up = sum(team.traffic_wait)
metric queued = sum(team.queue_wait)
metric done = moves.completed
metric backlog = moves.backlog
"""


def test_waits_jobs_and_queues_agree_with_the_run(visit):
    study = load(BUSY, duration="10 min").explore(workers=1, final_repeats=0)
    study.report("m.html")
    [run], page = study.runs(), visit("m.html")
    shares = {
        name: float(value.split()[0])
        for value, name in (t.split("\n") for t in page.locator("#shares div").all_inner_texts())
    }
    assert min(run.metrics.values()) > 0 and sum(shares.values()) == pytest.approx(100, abs=0.3)
    assert shares["waiting for traffic"] == pytest.approx(run.metrics["held_up"] / 30, abs=0.3)
    assert shares["queueing"] == pytest.approx(run.metrics["queued"] / 30, abs=0.3)
    assert page.locator("#waits-map .traffic").count() == len(run.waits) and page.locator("#waits-map .queues").count()

    waiting, under_way, done = (int(word) for word in page.inner_text("#jobs").split() if word.isdigit())
    assert (done, waiting + under_way) == (run.metrics["done"], run.metrics["backlog"])
    assert sum(map(int, page.locator("#map .jobs").all_text_contents())) == waiting
    # Of two that ask for the bench while one unloads there, the later has to wait.
    asked = [entry for entry in run.log if (entry.event, entry.detail) == ("queued", "site out")]
    queued = min(pairwise(asked), key=lambda pair: pair[1].time - pair[0].time)[1]
    move_to(page, queued.time + 1)
    assert "queueing for site out, 1 job" in page.locator("#robots div", has_text=queued.subject).inner_text()
    assert "for site out" in page.inner_text("#queues") and drawn(page, "#map .queueing") >= 1


def test_paths_do_not_cut_corners_in_a_long_run():
    body = "robot ada : Rover at (0, 0) m"
    code = "def on_start(self): [self.robots[0].go_to(each) for each in [(9, 0), (9, 9), (0, 9), (0, 0)] * 200]"
    paths = load(body, code, "2 h").explore(workers=1).replay().frame()
    middles = zip(*(paths[axis].rolling(2).mean().dropna() for axis in "xy"), strict=True)
    assert max(min(x, y, 9 - x, 9 - y) for x, y in middles) < 0.35


AREA_IN = """(path) => {
  const { a, b, c, d } = path.transform.baseVal[0].matrix;
  const stretches = [...path.getAttribute("d").matchAll(/M(\\d+),\\d+H(\\d+)/g)];
  const cells = stretches.reduce((sum, [, from, to]) => sum + (to - from), 0);
  const field = path.ownerSVGElement.querySelector("path").getBBox();
  return (cells * Math.abs(a * d - b * c)) / (field.width * field.height);
}"""


def test_covered_ground_grows_and_what_was_missed_is_mapped(visit):
    body = """
    world { region field = rectangle((0, 0) m, (100, 40) m) }
    robot ada : Rover at (-5, 5) m { sensor eye { range 5 m } }
    goal sweep = cover(field)
    metric covered = sweep.covered in %
    """
    study = load(body, "def on_start(self): self.robots[0].go_to((105, 5))", "2 min").explore(workers=1)
    study.report("m.html")
    page = visit("m.html")
    missed = 100 - next(study.runs()).metrics["covered"]
    assert f"The goal sweep missed {missed:.4g} % of its ground" in page.inner_text("#missed-map")
    assert page.locator("#missed-map .gaps").last.evaluate(AREA_IN) == pytest.approx(0.75, abs=0.02)
    assert page.locator("#map .covered").evaluate(AREA_IN) == pytest.approx(0.25, abs=0.02)
    move_to(page, 51)
    assert page.locator("#map .covered").evaluate(AREA_IN) == pytest.approx(0.125, abs=0.02)
    assert page.locator("#map .gaps").count() == 0


def test_a_robot_s_floor_is_named(visit):
    body = """
    world {
      level ground = rectangle((0, 0) m, (20, 10) m)   level attic = rectangle((30, 0) m, (50, 10) m) { elevation 4 m }
      lift main from (18, 5) m to (48, 5) m { speed 1 m/s   opening 4 s }   bed at (32, 5) m
    }
    robot ada : Rover at (2, 5) m
    goal trip = visit(bed)
    """
    replay = load(body, GO).explore(workers=1).replay()
    replay.save("run.html")
    page, ride = visit("run.html"), next(entry for entry in replay.run.log if entry.event == "rode")
    *_, first, _, last = ride.detail.split()
    row = page.locator("#robots div", has_text=ride.subject)
    move_to(page, ride.time + 2)
    assert row.inner_text().endswith(f"driving, on {first}")
    later = next(entry for entry in replay.run.log if entry.subject == ride.subject and entry.time > ride.time)
    move_to(page, later.time)
    assert row.inner_text().endswith(f"on {last}")


def test_a_detection_lies_in_its_footprint_and_an_object_without_a_witness_stands_out(visit):
    body = """
    world { objects mines { once at (700, 2) m   twice at (333, 2) m   never at (500, 90) m } }
    robot ada at (0, 0) m { drive { speed 9 m/s }   sensor eye { range 6 m } }
    robot bob at (0, 4) m { drive { speed 7 m/s }   sensor eye { range 6 m } }
    goal check = verify(mines) { witnesses 2 }
    """
    code = """
    def on_start(self):
        ada, bob = self.robots
        bob.go_to((400, 4)), ada.go_to((800, 0)), ada.wait(30000), ada.go_to((0, 50))
    """
    replay = load(body, code, "10 h").explore(workers=1).replay()
    replay.save("run.html")
    page = visit("run.html")
    assert (drawn(page, "#map .done"), drawn(page, "#map .unconfirmed")) == (1, 1)
    assert "lacks a witness" in page.inner_text("#key")
    for robot, name, x, lacking in (("ada", "twice", 333, 1), ("bob", "twice", 333, 0), ("ada", "once", 700, 1)):
        page.get_by_text(f"{robot} detected: {name}").first.click()
        point = page.evaluate(
            "(robot) => trace.statesAt(Number(byId('moment').value))[robot].point", int(robot == "bob")
        )
        assert math.dist(point[:2], (x, 2)) <= 6.02 and drawn(page, "#map .unconfirmed") == lacking


TRIP = """
world { sites spots { far at (8, 0) m } }
robot ada : Rover at (0, 0) m
robot bob : Rover at (0, 5) m
fault early { fail bob at 1 s }
%s
goal trip = visit(spots)
metric way = ada.distance
require done: trip.met
"""


def test_it_gives_the_run_s_verdict_and_marks_the_mishap_that_mattered(visit):
    load(TRIP % "fault late { fail ada at 4 s }", GO).explore(workers=1).replay().save("run.html")
    page = visit("run.html")
    assert page.locator("#run-verdict p").all_inner_texts() == [
        "This run misses done: trip.met is false.",
        "What mattered is the fault late, which struck ada: "
        "simulated again without it, the run meets every requirement.",
    ]
    assert page.inner_text("#run-verdict b") == "4 m"
    assert [each.split()[2] for each in page.locator("#events li:has(mark)").all_inner_texts()] == ["ada"]
    page.get_by_text("bob failed").click()
    page.uncheck("#show-paths")
    leave_and_come_back(page)
    assert (page.inner_text("#clock"), page.input_value("#time")) == ("1.0 s", "1")
    assert not page.is_checked("#show-paths") and page.locator("#map .paths").count() == 0


def test_the_list_of_events_can_be_scrolled_while_it_plays(visit):
    load(BUSY, duration="10 min").explore(workers=1, final_repeats=0).replay().save("run.html")
    page = visit("run.html")
    page.click("#play")
    page.hover("#events")
    page.locator("#events").evaluate("list => { list.scrollTop = 1500; }")
    page.wait_for_function("() => parseFloat(byId('clock').textContent) > 40")
    assert page.locator("#events").evaluate("list => list.scrollTop") == 1500


@needs_simulator("gazebo")
def test_a_replay_from_an_outside_simulator(cli, visit):
    load(TRIP % "", GO, "15 s").explore(workers=1)
    run = cli("replay", "m.study", "--simulator", "gazebo", "-o", "run.html", "--json").json["run"]
    page = visit(Path("run.html"))
    assert "on the gazebo simulator" in page.inner_text("main") and run["metrics"]["way"] != 8
    assert page.inner_text("#run-verdict p") == "This run meets every requirement."
    assert page.inner_text("#run-verdict b") == page.inner_text("#curves b") == f"{run['metrics']['way']:.4g} m"
    move_to(page, 4)
    assert page.locator("#robots small").all_inner_texts() == ["driving", "out of action"]
    assert page.evaluate("trace.statesAt(4)[0].point[0]") == pytest.approx(4, abs=1)
