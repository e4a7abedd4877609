"""Managed traffic: robots wait, give way and pass, and never touch or lock."""

import json
import math
import statistics
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from support import errors, load, run, shared, when
from traffic_worlds import chaos, counts, errands, maze_trouble, reachable_floor

import teamsmith

AISLE = "obstacle north = rectangle((0, 0.6) m, (12, 3) m)   obstacle south = rectangle((0, -3) m, (12, -0.6) m)"
CLOSED = "wall from (-6, -3) m to (18, -3) m to (18, 3) m to (-6, 3) m to (-6, -3) m"
AMR = "type Amr { radius 0.4 m   drive { speed 1 m/s } }"
HEAVY = "type Amr { radius 0.4 m   drive { speed 1 m/s   acceleration 0.5 m/s^2   turn_rate 60 deg/s } }"
WATCHING = """
def on_start(self):
    self.seen, self.told = [], []
    self.set_timer("look", 0.1, repeat=True)
    self.set_timer("end", self.duration)
    a, b, c, d, *_ = *self.robots, None, None, None
    sites = {site.name: site for site in self.sites}
    ORDERS
def on_arrival(self, event): self.told.append((event.robot.name, "arrived", self.time, *event.robot.position))
def on_blocked(self, event): self.told.append((event.robot.name, event.reason, self.time, *event.robot.position))
def on_timer(self, event):
    if event.name == "look": self.seen.append([robot.position for robot in self.robots])
    elif event.name == "end": open("seen.json", "w").write(__import__("json").dumps([self.seen, self.told]))
    else: self.later(*self.robots)
"""


class Watched:
    """A run, with each robot's track in steps of 0.1 s. Its robots of radius 0.4 m must not have touched."""

    def __init__(self, world, robots, orders, more="", kind=AMR, later="pass", duration="300 s"):
        team = "\n".join(f"robot {name} : Amr at {home} m" for name, home in zip("abcd", robots, strict=False))
        code = WATCHING.replace("ORDERS", orders) + f"def later(self, a, *others): {later}"
        self.run = run(f"world {{ {world} }}\n{kind}\n{team}\n{more}", code, duration)
        seen, self.told = json.loads(Path("seen.json").read_text())
        self.tracks = np.array(seen).swapaxes(0, 1)
        gaps = np.linalg.norm(self.tracks[:, None] - self.tracks, axis=-1) + np.eye(len(self.tracks))[..., None]
        assert gaps.min() >= 0.8 - 1e-6

    def times(self, robot, what="arrived"):
        return [time for name, event, time, *_ in self.told if (name, event) == (robot, what)]


@pytest.mark.parametrize("kind", [AMR, HEAVY])
def test_a_robot_with_nobody_in_its_way_drives_as_it_would_alone(kind):
    orders = "a.go_to((16, 2)); a.follow([(14, 0), (6, 0), (3, 0), (-3, 0)]); a.go_to((-3, -2), speed=0.3)"
    more = "metric driven = a.distance   metric waited = a.traffic_wait"
    alone, managed = (Watched(AISLE, robots, orders, more, kind) for robots in ([(-3, 1)], [(-3, 1), (40, 40)]))
    assert managed.times("a") == pytest.approx(alone.times("a"), abs=1e-3) and len(alone.times("a")) == 3
    assert managed.run.metrics == pytest.approx(alone.run.metrics) and managed.run.metrics["waited"] == 0


def test_one_waits_at_an_aisle_for_another_and_that_is_recorded():
    more = "metric a_waited = a.traffic_wait   metric b_waited = b.traffic_wait"
    seen = Watched(AISLE + CLOSED, [(-1, 0), (13, 1.5)], "a.go_to((16, 0)); b.go_to((-4, 0))", more)
    assert seen.times("a") == [17] and len(seen.times("b")) == 1
    standing = 0.1 * (np.linalg.norm(np.diff(seen.tracks[1, :170], axis=0), axis=1) == 0).sum()
    waited = seen.run.metrics["b_waited"]
    assert seen.run.metrics["a_waited"] == 0 and 10 < waited <= standing < waited + 2  # the rest is turning
    assert sum(wait.seconds for wait in seen.run.waits) == pytest.approx(waited, abs=0.01)
    assert math.dist(seen.run.waits[0][:2], (13, 1.5)) < 2


def test_local_traffic_counts_its_waits_too():
    more = "traffic local   metric waited = sum(team.traffic_wait)"
    seen = Watched(AISLE + CLOSED, [(-1, 0), (13, 0)], "a.go_to((16, 0)); b.go_to((-4, 0))", more)
    assert seen.run.metrics["waited"] > 1


def test_an_idle_robot_gets_out_of_an_aisle_and_out_of_a_dead_end():
    assert Watched(AISLE + CLOSED, [(-3, 0), (6, 0)], "a.go_to((16, 0))").times("a")[0] < 25
    seen = Watched(AISLE + "wall from (12, -1) m to (12, 1) m", [(2, 0), (11.5, 0), (9, 0)], "a.go_to((11.5, 0))")
    assert seen.told[0][1] == "arrived" and seen.tracks[0, -1] == pytest.approx((11.5, 0))


def test_a_robot_at_work_is_waited_for_beyond_any_patience():
    seen = Watched(AISLE + CLOSED, [(-3, 0), (6, 0)], "b.wait(200); a.go_to((16, 0))")
    assert (seen.tracks[1, :1990] == (6, 0)).all() and 200 < seen.times("a")[0] < 225


def test_a_failed_robot_is_gone_round_or_reported():
    dead, stuck = "fault f { fail b at 0 s }", "something was in the way for too long"
    around = Watched(AISLE, [(-3, 0), (6, 0)], "a.go_to((16, 0))", dead)
    assert around.times("a")[0] < 25 and abs(around.tracks[0, :, 1]).max() > 3
    shut_in = Watched(AISLE + CLOSED, [(-3, 0), (6, 0)], "a.go_to((16, 0))", dead)
    assert shut_in.times("a", stuck) == [pytest.approx(122, abs=2)]
    mended = Watched(AISLE + CLOSED, [(-3, 0), (6, 0)], "a.go_to((16, 0))", "fault f { fail b at 0 s for 50 s }")
    assert 50 < mended.times("a")[0] < 80


@pytest.mark.parametrize("mishap", ["fail a at 8 s for 20 s", "slow a to 10 % at 8 s for 20 s"])
def test_a_convoy_brakes_behind_one_that_fails_and_no_harder_than_it_can(mishap):
    orders = "[each.go_to((17, y)) for each, y in ((a, 2), (b, 0), (c, -2))]"
    seen = Watched(AISLE + CLOSED, [(-1, 0), (-2, 0), (-3, 0)], orders, f"fault f {{ {mishap} }}", HEAVY)
    assert [event for _, event, *_ in seen.told] == ["arrived"] * 3
    speeds = np.linalg.norm(np.diff(seen.tracks, axis=1), axis=-1) / 0.1
    assert abs(np.diff(speeds, axis=1)).max() <= 0.05 + 1e-3


def test_the_same_order_again_costs_no_time():
    orders = 'a.go_to((30, 0)); self.set_timer("again", 0.7, repeat=True)'
    seen = Watched("", [(0, 0), (0, 5)], orders, kind=HEAVY, later="a.busy and (a.stop(), a.go_to((30, 0)))")
    assert seen.times("a") == [pytest.approx(32, abs=1e-3)]


def test_a_robot_does_not_wait_for_one_that_passes_its_goal_much_later():
    seen = Watched("", [(0, 0), (80, 3)], "a.go_to((100, 0)); b.go_to((80, 0))")
    assert seen.times("b")[0] < 4 and seen.times("a")[0] < 101


def test_follow_keeps_to_its_path_and_waits():
    orders = "a.go_to((6, 0)); a.wait(30); a.go_to((16, 2)); b.follow([(-1, 0), (13, 0), (16, 0)])"
    seen = Watched(AISLE, [(-2, 0), (-4, 0)], orders, "metric waited = b.traffic_wait")
    assert abs(seen.tracks[1, :, 1]).max() < 1e-9 and np.diff(seen.tracks[1, :, 0]).min() >= 0
    assert 45 < seen.times("b")[0] < 55 and seen.run.metrics["waited"] > 25


def test_follow_swerves_round_a_dead_robot_and_two_pass_on_one_line():
    seen = Watched("", [(0, 0), (10, 0)], "a.follow([(20, 0), (20, 5)])", "fault f { fail b at 0 s }")
    x, y = seen.tracks[0].T
    assert seen.times("a")[0] < 30 and 0.8 <= abs(y[x < 19]).max() < 2 and not y[(abs(x - 10) > 3) & (x < 19)].any()
    seen = Watched("", [(0, 0), (10, 0)], "a.follow([(5, 0), (12, 0)]); b.follow([(5, 0), (-2, 0)])")
    assert max(seen.times("a") + seen.times("b")) < 30 and seen.tracks[:, -1] == pytest.approx(
        np.array([(12, 0), (-2, 0)])
    )


def test_robots_on_one_loop_all_make_their_laps():
    orders = (
        "loop = [(10, 0), (10, 10), (0, 10), (0, 0)]; "
        "[each.follow(loop[n:] + loop[:n], repeat=True) for n, each in enumerate(self.robots)]"
    )
    seen = Watched("", [(0, 0), (10, 0), (10, 10), (0, 10)], orders, "metric laps = min(team.laps)")
    assert seen.run.metrics["laps"] >= 6  # alone it would make 7
    assert np.minimum(seen.tracks, 10 - seen.tracks).min(axis=-1) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("order", ["each.go_to(sites['pick']), each.wait(30)", "each.visit(sites['pick'])"])
def test_robots_take_turns_on_a_site(order):
    orders = f"[({order}, each.go_to((16, 2 * n))) for n, each in enumerate(self.robots)]"
    more = "goal job = visit(pick) { dwell 30 s }   metric queued = sum(team.queue_wait)"
    seen = Watched(AISLE + "pick at (6, 0) m", [(-2 * n, 0) for n in range(1, 5)], orders, more)
    served = [(time, x, y) for _, _, time, x, y in seen.told if x < 12]
    assert [place for _, *place in served] == [pytest.approx([6, 0], abs=1e-6)] * 4
    gaps = [later[0] - sooner[0] for sooner, later in pairwise(served)]
    assert all(30 < gap < 42 for gap in (gaps if "wait" in order else gaps[:1]))
    assert when(seen.run, "d", "queued") and seen.run.metrics["queued"] > 60


def test_a_site_serves_as_many_as_its_capacity():
    orders = "[(each.go_to(sites['bay']), each.wait(30), each.go_home()) for each in self.robots]"
    seen = Watched("bay at (10, 0) m { capacity 2 }", [(0, y) for y in (-3, -1, 1, 3)], orders)
    served = sorted(time for _, _, time, x, y in seen.told if math.dist((x, y), (10, 0)) < 1)
    assert len(served) == 4 and served[1] < 15 and served[0] + 30 < served[2] and served[3] < served[0] + 45


def test_a_robot_that_fails_on_its_way_onto_a_site_loses_its_turn():
    orders = "[(each.go_to(sites['pick']), each.wait(10), each.go_home()) for each in self.robots]"
    seen = Watched("pick at (6, 0) m", [(0, 0), (0, 2), (0, 5)], orders, "fault f { fail b at 16.5 s }")
    assert len(seen.times("c")) == 2 and not seen.times("b")


def test_the_capacity_of_sites_can_come_from_a_list():
    Path("sites.csv").write_text("name,x,y,capacity\nbay,10,0,3\ndesk,20,0,\n")
    code = "def on_start(self): assert [site.capacity for site in self.sites] == [3, 1]"
    assert run('world { sites all from "sites.csv" }   metric places = sum(all.capacity)', code).metrics["places"] == 4


RING = "lane from (0, 0) m to (10, 0) m to (10, 6) m to (0, 6) m to (0, 0) m { one_way }"


def test_robots_keep_to_one_way_lanes_and_their_speed_limits():
    orders = "a.go_to((2, 0)); self.told.append(('a', 'estimate', a.estimate_trip((2, 0)).distance))"
    seen = Watched(RING, [(4, 0)], orders)
    assert seen.times("a", "estimate") == [pytest.approx(30)] and seen.times("a") == [pytest.approx(30 + 4 * 0.5)]
    lanes = "lane from (0, 0) m to (10, 0) m   lane from (10, 0) m to (14, 0) m { speed 0.25 m/s }"
    seen = Watched(f"{lanes}   lane from (14, 0) m to (30, 0) m", [(0, 0)], "a.go_to((30, 0))", kind=HEAVY)
    x, speeds = seen.tracks[0, 1:, 0], np.diff(seen.tracks[0, :, 0]) / 0.1
    assert speeds[(x > 10.1) & (x < 14)] == pytest.approx(0.25) and abs(np.diff(speeds)).max() <= 0.05 + 1e-6
    assert seen.times("a") == [pytest.approx(26 + 16 + 2 + 2 * 0.75**2 / (2 * 0.5))]


def test_the_quicker_lane_is_taken_and_places_beside_lanes_are_joined_to_them():
    lanes = (
        "lane from (0, 0) m to (10, 0) m { speed 0.1 m/s }   lane from (0, 0) m to (0, 3) m to (10, 3) m to (10, 0) m"
    )
    assert Watched(lanes, [(-2, 0)], "a.go_to((12, 0))").times("a") == [pytest.approx(20 + 4 * 0.5)]


def test_robots_pass_on_a_two_way_lane_by_a_siding_and_report_a_lane_without_one():
    lane, orders = "lane from (0, 0) m to (20, 0) m", "a.go_to((20, 0)); b.go_to((0, 0))"
    seen = Watched(f"{lane}   lane from (6, -2) m to (6, 2) m", [(0, 0), (20, 0)], orders)
    assert [event for _, event, *_ in seen.told] == ["arrived"] * 2
    assert (np.minimum(abs(seen.tracks[..., 1]), abs(seen.tracks[..., 0] - 6)) < 1e-6).all()
    assert all("in the way" in event for _, event, *_ in Watched(lane, [(0, 0), (20, 0)], orders).told[:1])


def test_lanes_that_lead_nowhere_are_warned_of_and_reported():
    body = "world { lane from (0, 0) m to (9, 0) m { one_way } }   robot a : Rover at (5, 0) m"
    assert "the lanes leave no way to" in load(body).warnings[0].message
    (blocked,) = [
        each for each in run(body, "def on_start(self): self.robots[0].go_to((1, 0))").log if each.is_a_mishap
    ]
    assert blocked.detail.endswith("the lanes leave no way there")
    walled = "world { lane from (0, 0) m to (9, 0) m   wall from (4, 0.1) m to (4, 3) m }   robot a : Rover at (0, 0) m"
    assert "too near a wall" in load(walled).warnings[0].message


@pytest.mark.parametrize(("wall", "drive"), [(0.2, ""), (0.5, "clearance 0.3 m")])
def test_a_lane_along_a_wall_is_closed_to_a_robot_that_does_not_fit(wall, drive):
    world = f"lane from (0, 0) m to (10, 0) m   wall from (-1, {wall}) m to (11, {wall}) m"
    seen = Watched(world, [(0, -2)], "a.go_to((10, -2))", kind=AMR.replace("1 m/s", f"1 m/s   {drive}"))
    assert seen.times("a", "the lanes leave no way there") == [0]


@pytest.mark.parametrize("goal", ["sites['desk']", "(5, -2)"])
def test_robots_wait_for_a_spur_before_its_junction(goal):
    orders = f"[(each.go_to({goal}), each.wait(20), each.go_to((10, 5 - 2 * n))) for n, each in enumerate(self.robots)]"
    seen = Watched(RING + "desk at (5, -2) m", [(3, 0), (1.5, 0), (0, 0)], orders, "metric most = max(team.distance)")
    assert [name for name, _, _, _, y in seen.told if y < -1] == ["a", "b", "c"] and seen.run.metrics["most"] < 20


def test_a_full_zone_is_gone_round_if_that_is_quicker():
    zone = "zone pen = rectangle((8, -2) m, (12, 2) m) { capacity 1 }"
    assert Watched(zone, [(0, 0), (10, 1)], "b.wait(280); a.go_to((20, 0))").times("a")[0] < 25


def test_robots_that_follow_one_path_both_ways_step_aside_for_each_other():
    seen = Watched("", [(0, 0), (100, 0)], "a.follow([(50, 0), (101, 0)]); b.follow([(50, 0), (-1, 0)])")
    assert max(seen.times("a") + seen.times("b")) < 115
    orders = "a.follow([(10, 0), (10, 6), (0, 6), (0, 0)], repeat=True)"
    orders += "; b.follow([(10, 0), (0, 0), (0, 6), (10, 6)], repeat=True)"
    laps = Watched("", [(0, 0), (10, 6)], orders, "metric laps = min(team.laps)", duration="900 s").run.metrics["laps"]
    assert laps >= 15  # alone it would make 26


def test_the_wait_at_a_charger_that_stays_taken_is_counted():
    kind = AMR.replace("radius", "battery { capacity 9 kJ   used 1 kJ }   power { idle 0 W }   radius")
    more = "fault f { fail b at 0 s }   metric waited = a.queue_wait + a.traffic_wait"
    seen = Watched("charger dock at (5, 0) m { rate 9 W }", [(0, 0), (5, 0)], "a.charge()", more, kind)
    assert seen.run.metrics["waited"] == pytest.approx(120, abs=3)


@pytest.mark.parametrize("capacity", [1, 2])
def test_a_zone_admits_only_so_many(capacity):
    zone = f"zone ramp = rectangle((4, -9) m, (12, 9) m) {{ capacity {capacity} }}"
    walls = "wall from (-3, -5) m to (19, -5) m to (19, 5) m to (-3, 5) m to (-3, -5) m"
    orders = "[each.go_to((16, each.home.y)) for each in (a, b, c)]"
    seen = Watched(zone + walls, [(0, -3), (0, -1), (0, 1), (8, 4)], orders, kind=HEAVY)
    assert (abs(seen.tracks[..., 0] - 8) < 4 - 1e-6).sum(axis=0).max() == capacity
    assert [event for _, event, *_ in seen.told] == ["arrived"] * 3


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"traffic local   world {{ {RING} }}", "only in managed traffic"),
        (
            f"world {{ {RING} }}   robot a at (0, 0) m {{ drive {{ speed 1 m/s   turn_speed 0.5 }} }}",
            "turns on the spot",
        ),
        ("world { zone z = circle((0, 0) m, 2 m) }", "needs a capacity"),
        ("world { lane from (1, 1) m to (1, 1) m }", "has no length"),
        ("world { s at (0, 0) m { capacity 0 } }", "cannot be below 1"),
        ("traffic manged", "'manged' is not a traffic"),
    ],
)
def test_a_mistake_is_named(body, cause):
    assert cause in errors(body)[0].message


def test_the_kind_of_traffic_can_be_a_parameter():
    body = (
        "param policy in {managed, local}   traffic policy   robot a : Rover at (0, 0) m   robot b : Rover at (5, 0) m"
    )
    code = "def on_start(self): self.robots[0].go_to((5, 0))"
    moved = [
        run(f"{body}   metric m = b.distance", code, set={"policy": each}).metrics["m"] for each in ("managed", "local")
    ]
    assert moved[0] > 0.4 and moved[1] == 0


def test_a_managed_robot_minds_one_under_a_velocity_command():
    seen = Watched("", [(0, 0), (10, 0)], "a.go_to((20, 0)); b.set_velocity((-0.5, 0))")
    assert seen.times("a")[0] < 30


@pytest.mark.parametrize("seed", [*range(20), 71, 472, 886])
def test_no_small_maze_locks(seed, tmp_path):
    assert not maze_trouble(tmp_path, seed)


@pytest.mark.parametrize("seed", range(20))
def test_orders_and_faults_at_any_moment_are_absorbed(seed, tmp_path):
    assert not chaos(tmp_path, seed)


def test_errands_on_a_real_map_repeat_exactly_and_starve_nobody(tmp_path):
    file = shared("maps/bookstore.yaml")
    mission = errands(tmp_path, f'map "{file}"', reachable_floor(file, 0.3), 25, 600)
    first = mission.run()
    trips, gave_up = counts(tmp_path)
    assert first.metrics["is_apart"] and first.metrics["is_clear"] and not gave_up
    assert min(trips) >= statistics.median(trips) / 4 > 1
    assert mission.run(seed=1).metrics != first.metrics and mission.run() == first


@pytest.mark.parametrize("count", [10, 20])
def test_an_aisle_does_not_gridlock(count, capfd):
    assert teamsmith.load(shared("cases/traffic/aisle-gridlock/m.mission"), set={"n": count}).run().status == "ok"
    words = capfd.readouterr().err.splitlines()[-1].split()
    assert int(words[3]) >= 170 and words[6] == "0"
