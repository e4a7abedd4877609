"""What the stock algorithms do: share out work, charge in time, and hand on the work of a robot that has failed."""

import math
import random
from itertools import permutations
from pathlib import Path

import pytest
from job_worlds import NIMBLE, published_warehouse
from support import errors, load, run, shared

import teamsmith

DISPATCHERS = ["FirstCome", "Nearest", "Assignment"]
CART = f"type Cart {{ {NIMBLE} }}"
POWERED = f"type Cart {{ {NIMBLE}   battery {{ capacity 3 kJ }}   power {{ idle 1 W   travel 5 J/m }} }}"
RING = " ".join(
    f"s{n} at ({20 * math.cos(n * math.pi / 6):.3f}, {20 * math.sin(n * math.pi / 6):.3f}) m" for n in range(12)
)
HALL = f"world {{ sites ring {{ {RING} }}   region depot = rectangle((-4, -4) m, (4, 4) m) }}"
GOALS = {
    **dict.fromkeys(DISPATCHERS, "deliver(ring) { every 40 s   load 5 s }"),
    "Tour": "visit(ring) { dwell 20 s   energy 400 J }",
    "Patrol": "patrol(ring) { every 10 min }",
}


def stock(name, settings=""):
    return f'algorithm it = "stock:{name}"' + (f" {{ {settings} }}" if settings else "")


def loads(result):
    return [(entry.subject, int(entry.detail.split("]")[0][6:])) for entry in result.log if entry.event == "loaded"]


def dispatched(name, robots, rows, header="release (s),from,to", more="", duration="10 min"):
    """Site xN is N metres east."""
    Path("jobs.csv").write_text("\n".join([header, *rows]))
    sites = " ".join(f"x{x} at ({x}, 0) m" for x in range(0, 101, 10))
    body = f"""world {{ sites all {{ {sites} }} }}   {CART}\n{robots}\n{stock(name)}\n{more}
    goal moves = deliver(all) {{ jobs "jobs.csv" }}   metric done = moves.completed   metric end = moves.time"""
    return run(body, None, duration)


@pytest.mark.parametrize(
    ("name", "order"), [("FirstCome", [1, 2, 3]), ("Nearest", [3, 2, 1]), ("Assignment", [2, 1, 3])]
)
def test_each_dispatcher_takes_its_own_first_job(name, order):
    rows = ["0,x40,x50", "0,x10,x20", "0,x0,x100"]
    taken = [job for _, job in loads(dispatched(name, "robot ada : Cart at (0, 1) m", rows))]
    assert taken[0] == order[0] and sorted(taken) == [1, 2, 3]


def test_assignment_matches_all_where_nearest_is_greedy():
    robots, rows = "robot ada : Cart at (21, 3) m   robot bert : Cart at (45, 3) m", ["0,x30,x40", "0,x0,x10"]
    assert sorted(loads(dispatched("Nearest", robots, rows))) == [("ada", 1), ("bert", 2)]
    assert sorted(loads(dispatched("Assignment", robots, rows))) == [("ada", 2), ("bert", 1)]


def test_assignment_leaves_a_job_to_a_robot_that_is_about_to_be_there():
    robots, rows = "robot ada : Cart at (70, 0) m   robot bert : Cart at (0, 3) m", ["0,x70,x90", "15,x100,x80"]
    assert loads(dispatched("Assignment", robots, rows)) == [("ada", 1), ("ada", 2)]


@pytest.mark.parametrize("name", DISPATCHERS)
class TestDispatchers:
    def test_an_urgent_job_goes_first(self, name):
        rows = ["0,x0,x10,0", "0,x90,x100,1"]
        result = dispatched(name, "robot ada : Cart at (0, 1) m", rows, "release (s),from,to,priority")
        assert loads(result) == [("ada", 2), ("ada", 1)]

    def test_a_job_goes_to_one_that_can_carry_it_and_holds_no_other_up(self, name):
        robots = "robot ada : Cart at (0, 1) m { max_load 5 kg }   robot bert : Cart at (100, 1) m { max_load 50 kg }"
        rows = ["0,x0,x10,99", "0,x0,x10,20", "0,x50,x60,1"]
        assert sorted(loads(dispatched(name, robots, rows, "release (s),from,to,weight (kg)"))) == [
            ("ada", 3),
            ("bert", 2),
        ]

    @pytest.mark.parametrize(("room", "trips"), [("", 7), ("max_jobs 4", 1), ("max_jobs 4  max_load 2 kg", 3)])
    def test_a_robot_takes_as_much_along_as_it_has_room_for(self, name, room, trips):
        robot = f"robot ada : Cart at (0, 0) m {{ {room} }}"
        result = dispatched(name, robot, ["0,x0,x50,1"] * 4, "release (s),from,to,weight (kg)")
        assert result.metrics["end"] == pytest.approx(50 * trips, abs=1)

    def test_an_idle_robot_stays_where_it_is(self, name):
        result = dispatched(name, "robot ada : Cart at (0, 0) m", ["0,x0,x30"], more="metric far = ada.distance")
        assert result.metrics["far"] == pytest.approx(30)

    @pytest.mark.parametrize("fault", ["ada at 5 s", "ada at 30 s", "ada.drive at 30 s", "ada at 30 s for 10 s"])
    def test_a_failed_robots_job_is_done(self, name, fault):
        robots = "robot ada : Cart at (0, 1) m   robot bert : Cart at (100, 1) m"
        result = dispatched(name, robots, ["0,x10,x60"], more=f"fault f {{ fail {fault} }}")
        assert result.metrics["done"] == 1 and result.metrics["end"] < 30 + 90 + 55

    def test_a_site_that_is_cut_off_holds_no_other_job_up(self, name):
        more = "world { obstacle box = rectangle((45, -2) m, (55, 2) m) }"
        assert (
            dispatched(name, "robot ada : Cart at (0, 1) m", ["0,x50,x0", "0,x0,x50", "1,x0,x90"], more=more).metrics[
                "done"
            ]
            == 1
        )


@pytest.mark.parametrize("name", GOALS)
class TestAll:
    def result(self, name, team, more="", duration="1 h", seed=0):
        body = f"{HALL}\n{team}\n{stock(name)}\ngoal work = {GOALS[name]}\nmetric met = work.met\n{more}"
        return run(body, None, duration, seed)

    @pytest.mark.parametrize("count", [2, 5])
    def test_it_charges_in_time(self, name, count):
        team = f"{POWERED}   robot cart[{count}] : Cart in depot   world {{ charger dock at (0, 8) m {{ rate 30 W }} }}"
        result = self.result(name, team, "goal spare = track_energy(team)   metric lowest = spare.lowest", "2 h")
        assert result.metrics["met"] and result.metrics["lowest"] > 0

    def test_the_others_take_over(self, name):
        team = f"{CART}   robot cart[4] : Cart in depot"
        assert self.result(name, team, "fault f { fail cart[1] at 10 s   fail cart[2].drive at 15 s }").metrics["met"]

    @pytest.mark.parametrize("fault", ["drop 30 % of messages", "delay messages by 4 s"])
    def test_it_outlasts_faults_in_messages(self, name, fault):
        result = self.result(name, f"{CART}   robot cart[4] : Cart in depot", f"fault f {{ {fault} }}")
        assert result.metrics["met"]

    @pytest.mark.slow
    def test_it_does_the_same_in_another_process(self, name):
        team = f"{POWERED}   robot cart[2] : Cart in depot   world {{ charger dock at (0, 8) m {{ rate 30 W }} }}"
        Path("logic.py").write_text(f"from teamsmith.stock import {name}\nclass Only({name}): pass")
        body = f'{HALL}\n{team}\nalgorithm it = "logic.py:Only"\ngoal work = {GOALS[name]}'
        mission = load(f"{body}\nmetric far = sum(team.distance)", duration="15 min")
        assert mission.run(middleware="stdio").metrics == mission.run().metrics

    def test_it_works_in_local_traffic(self, name):
        assert self.result(name, f"{CART}   robot cart[3] : Cart in depot", "traffic local").metrics["met"]


def test_a_long_queue_for_one_charger_leaves_nobody_flat():
    """A full charge takes longer than the reserve of the last in the queue lasts."""
    body = f"""{HALL}   {POWERED}   robot cart[6] : Cart in depot   world {{ charger dock at (0, 8) m {{ rate 16 W }} }}
    {stock("Nearest", "charge_below 0 %  period 10 s")}   goal work = deliver(ring) {{ every 10 s }}
    goal spare = track_energy(team)   metric lowest = spare.lowest   metric done = work.completed"""
    metrics = run(body, None, "3 h").metrics
    assert metrics["lowest"] > 0 and metrics["done"] > 150


def test_settings_can_be_explored_and_are_checked():
    body = f"""{HALL}   {POWERED}   robot cart : Cart at (0, 0) m   world {{ charger dock at (0, 8) m {{ rate 30 W }} }}
    param keep in {{10 %, 50 %}}   {stock("Tour", "reserve keep")}   goal work = {GOALS["Tour"]}
    goal spare = track_energy(team) during 0 s .. 8 min   metric lowest = spare.lowest"""
    mission = load(body, duration="1 h")
    low, high = (mission.run(design).metrics["lowest"] for design in mission.designs())
    assert 300 <= low < 1500 <= high
    assert "takes a plain number" in errors(body.replace("reserve keep", "reserve 3 kJ"))[0].message
    assert "such as 20 %" in load(body.replace("reserve keep", "reserve 20")).run().error


@pytest.mark.parametrize("seed", range(4))
def test_a_tour_is_nearly_the_shortest_and_ends_at_home(seed):
    luck = random.Random(seed)
    places = [(luck.randint(-30, 30), luck.randint(-30, 30)) for _ in range(7)]
    shortest = min(sum(map(math.dist, ((0, 0), *way), (*way, (0, 0)))) for way in permutations(places))
    sites = " ".join(f"s{n} at {place} m" for n, place in enumerate(places))
    body = f"""world {{ sites all {{ {sites} }} }}   {CART}   robot ada : Cart at (0, 0) m   {stock("Tour")}
    goal work = visit(all)   goal back = return_home(team) after work
    metric far = ada.distance  metric home = back.met"""
    metrics = run(body, None, "10 min").metrics
    assert metrics["home"] and shortest - 1e-6 <= metrics["far"] <= 1.1 * shortest


def test_a_tour_is_shared_evenly_and_by_what_robots_can_do():
    body = f"""{HALL}   {CART}   robot cart[3] : Cart in depot   robot arm : Cart at (0, 6) m {{ actuator grip }}
    world {{ valve at (0, -30) m }}   {stock("Tour")}   goal work = visit(ring) {{ dwell 60 s }}
    goal turn = visit(valve) after work {{ needs "grip" }}   metric end = work.time   metric turned = turn.met"""
    metrics = run(body, None, "20 min").metrics
    assert metrics["turned"] and metrics["end"] < 3 * 60 + 80


@pytest.mark.parametrize("count", [1, 2, 3, 4, 12, 13])
def test_patrolling_robots_share_the_round_evenly(count):
    body = f"""{HALL}   {CART}   robot cart[{count}] : Cart in depot   {stock("Patrol")}
    goal watch = patrol(ring) {{ within 0.1 m }}   goal later = patrol(ring) during 5 min .. 30 min {{ within 0.1 m }}
    metric gap = later.longest_gap"""
    assert run(body, None, "30 min").metrics["gap"] <= 1.05 * 24 * 20 * math.sin(math.pi / 12) / min(count, 12)


def test_a_patrol_does_its_laps_and_goes_home_when_wanted():
    body = f"""{HALL}   {CART}   robot ada : Cart at (0, 0) m   {stock("Patrol")}   goal watch = patrol(s0) {{ laps 3 }}
    goal back = return_home(team) after watch   metric end = back.time   metric away = ada.distance_from_home"""
    assert run(body, None, "10 min").metrics == pytest.approx({"end": 120, "away": 0}, abs=3)


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "robots", "central"), [(1, 10, 285.75), (1, 50, 27.38), (5, 30, 147.76)])
def test_assignment_keeps_up_with_the_published_dispatcher(rate, robots, central):
    study = shared("studies/mapd")
    metrics = published_warehouse(".", study, robots, study / f"jobs_{rate}.csv").run().metrics
    assert metrics["done"] == 500 and metrics["lead"] < 1.1 * central


@pytest.mark.slow
def test_the_shared_shelves_are_all_done():
    assert teamsmith.load(shared("models/shelves.mission")).run().metrics["done"] == 500


@pytest.mark.slow
def test_the_bundled_warehouse_is_short_has_no_python_and_no_robot_runs_flat():
    mission = teamsmith.load("warehouse")
    assert len(mission.path.read_text().splitlines()) <= 40 and not list(mission.path.parent.glob("*.py"))
    result = mission.run(seed=1)
    assert not mission.warnings and not [entry for entry in result.log if entry.is_a_mishap]
    assert result.metrics["throughput"] == pytest.approx(120, rel=0.1)
