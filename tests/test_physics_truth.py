"""Times, places and energies that can be worked out by hand, at fine and coarse steps."""

import itertools
import math

import pytest
from support import run, when

at_any_step = pytest.mark.parametrize("step", ["time_step 0.03 s", "time_step 2 s"])
PACKS = "battery p { capacity 1 kJ   used 500 J }   battery q { capacity 1 kJ   used 500 J }   power { idle 0 W }"


def start(*orders):
    return f"def on_start(self):\n    one = self.robots[0]\n    {'; '.join(orders)}"


@at_any_step
def test_rounding_does_not_add_up_over_many_tasks(step):
    sites = " ".join(f"s{n} at ({1.3 * n}, 0) m" for n in range(1, 16))
    body = f"{step} world {{ sites row {{ {sites} }} }} robot a : Rover at (0, 0) m"
    result = run(f"{body} goal job = visit(row) {{ dwell 0.45 s }}", start("list(map(one.visit, self.sites))"))
    assert when(result, "job", "completed") == [pytest.approx(15 * 1.75)]


@at_any_step
@pytest.mark.parametrize(("deadline", "state"), [(8.45, "missed"), (8.5, "completed")])
def test_a_sighting_counts_only_by_its_deadline(step, deadline, state):
    body = f"""{step} world {{ objects cans {{ can at (10, 0) m }} }}
        robot a : Rover at (0, 0) m {{ sensor eye {{ range 1.5 m }} }}
        goal find = discover(cans) during 0 s .. {deadline} s"""
    assert when(run(body, start("one.go_to((20, 0))")), "find", state) == [pytest.approx(deadline)]


@at_any_step
@pytest.mark.parametrize(("effect", "metres"), [("fail a", 14), ("fail a.drive", 14), ("slow a to 50 %", 17)])
def test_short_faults_take_their_share(step, effect, metres):
    body = f"{step} robot a : Rover at (0, 0) m fault f {{ {effect} at 0.2 s for 0.3 s every 1 s }}"
    result = run(f"{body} metric x = a.distance", start("one.go_to((99, 0))"), "20 s")
    assert result.metrics["x"] == pytest.approx(metres)


@at_any_step
@pytest.mark.parametrize(("fails", "done"), [(6.99, False), (7, True)])
def test_work_that_ends_at_an_instant_counts_before_a_failure_then(step, fails, done):
    body = f"""{step} world {{ pump at (4.1, 0) m }} robot a : Rover at (0, 0) m fault f {{ fail a at {fails} s }}
        goal job = visit(pump) {{ dwell 2.9 s }} metric done = job.met"""
    assert run(body, start("one.visit(self.sites[0])")).metrics["done"] == done


def test_the_order_of_robots_changes_no_crossing():
    places = {"a": (-5, 0), "b": (5, 0), "c": (0, -5), "d": (0, 5)}
    code = "def on_start(self):\n    for robot in self.robots: robot.go_to((-robot.home.x, -robot.home.y))"
    driven = [
        run("".join(f"robot {n} : Rover at {places[n]} m metric {n}_way = {n}.distance\n" for n in order), code).metrics
        for order in list(itertools.permutations(places))[::5]
    ]
    assert all(each == pytest.approx(driven[0]) for each in driven) and min(driven[0].values()) >= 10


@at_any_step
@pytest.mark.parametrize("cause", ["stop", "fault", "empty"])
def test_whatever_halts_a_robot_it_brakes_at_its_rate(step, cause):
    power = "battery { capacity 10 J }   power { idle 1 W }" * (cause == "empty")
    body = f"""{step} robot a at (0, 0) m {{ drive {{ speed 4 m/s   deceleration 0.5 m/s^2 }} {power} }}
        {"fault f { fail a at 10 s }" * (cause == "fault")} metric x = a.distance_from_home"""
    timer = f"\ndef on_timer(self, event): {'self.robots[0].stop()' if cause == 'stop' else 'pass'}"
    result = run(body, start("one.go_to((500, 0))", "self.set_timer('halt', 10)") + timer)
    assert result.metrics["x"] == pytest.approx(40 + 16)


def test_noise_never_beats_the_top_speed():
    body = "world { far at (20, 0) m } robot a at (0, 0) m { drive { speed 1 m/s   speed_noise 20 % } }"
    times = [
        run(f"{body} goal job = visit(far) metric t = job.time", start("one.visit(self.sites[0])"), seed=seed).metrics[
            "t"
        ]
        for seed in range(12)
    ]
    assert min(times) == pytest.approx(20) and max(times) > 21


@pytest.mark.parametrize("slots", [1, 2])
def test_each_robot_charges_on_the_dock(slots, capfd):
    body = f"""world {{ region yard = rectangle((4, -3) m, (8, 3) m)
        charger dock at (0, 0) m {{ rate 10 W slots {slots} }} }}
        robot bot[5] : Rover in yard {{ battery {{ capacity 100 J   used 50 J }}   power {{ idle 0 W }} }}"""
    code = """
        def on_start(self):
            for robot in self.robots: robot.charge()
        def on_charged(self, event): print(event.robot.distance_to((0, 0)), self.time)
    """
    run(body, code, "200 s")
    gaps, ends = zip(*(map(float, line.split()) for line in capfd.readouterr().err.splitlines()[-5:]), strict=True)
    assert max(gaps) < (1e-6 if slots == 1 else 0.3)
    assert all(later - earlier > 5.3 for earlier, later in zip(ends, ends[slots:], strict=False))


@at_any_step
def test_a_flyer_lands_to_charge(step):
    body = f"""{step} world {{ charger pad at (0, 0) m {{ rate 100 W }} }}
        robot a at (0, 0) m {{ altitude 30 m   drive {{ speed 5 m/s   climb 2 m/s }}   {PACKS} }}"""
    result = run(body, start("one.charge()"))
    assert when(result, "a", "charging") + when(result, "a", "charged") == pytest.approx([15, 25], abs=0.01)


@at_any_step
def test_a_failed_pack_holds_and_takes_nothing(step):
    body = f"""{step} world {{ charger dock at (3, 0) m {{ rate 50 W }} }} robot a : Rover at (0, 0) m {{ {PACKS} }}
        fault f {{ fail a.p at 1 s }} metric left = a.energy"""
    result = run(body, start("one.charge()"))
    assert (result.metrics["left"], when(result, "a", "charged")) == (pytest.approx(1000), [pytest.approx(13)])


def test_a_failed_pack_takes_its_own_charge_with_it():
    body = f"robot a at (0, 0) m {{ {PACKS.replace('idle 0', 'idle 10')} }} fault f {{ fail a.p at 10 s for 20 s }}"
    result = run(f"{body} metric left = a.energy", "", "40 s")
    assert result.metrics["left"] == pytest.approx((1000 - 100) / 2 - 300)


@pytest.mark.parametrize(("energy", "done"), [(100, 1), (100.1, 0)])
def test_a_task_needs_all_of_its_energy(energy, done):
    body = f"""world {{ pump at (1, 0) m }} goal job = visit(pump) {{ energy {energy} J }}
        robot a : Rover at (0, 0) m {{ battery {{ capacity 100 J }}   power {{ idle 0 W }} }}
        metric done = job.completed   metric used = a.energy_used"""
    assert run(body, start("one.visit(self.sites[0])")).metrics == pytest.approx({"done": done, "used": 100})


@at_any_step
@pytest.mark.parametrize(
    "trouble",
    [
        "robot a at (0, 0) m fault f { fail a at 7 s }",
        "robot a at (0, 0) m { battery { capacity 7 J } power { idle 1 W } }",
    ],
)
def test_a_robot_that_is_out_of_action_patrols_nothing(step, trouble):
    body = f"{step} world {{ post at (0, 0) m }} {trouble} goal watch = patrol(post) {{ every 20 s }}"
    result = run(f"{body} metric gap = watch.longest_gap")
    assert (result.metrics["gap"], when(result, "watch", "violated")) == (pytest.approx(53), [pytest.approx(27)])


def test_a_post_behind_a_wall_is_not_patrolled():
    body = """world { post at (0.8, 0) m   wall from (0.4, -5) m to (0.4, 5) m } robot a at (0, 0) m
        goal watch = patrol(post) { every 20 s }"""
    assert when(run(body), "watch", "violated") == [20]


@pytest.mark.parametrize(
    ("sensor", "altitude", "wall", "found"),
    [
        ("range 5 m", 2.9, None, 1),
        ("range 5 m", 3.1, None, 0),
        ("cone 90 deg", 4.1, None, 1),
        ("cone 90 deg", 3.9, None, 0),
        ("range 9 m", 0, "", 0),
        ("range 9 m   through_walls", 0, "", 1),
        ("range 9 m", 4, "height 1.9 m", 1),
        ("range 9 m", 4, "height 2.1 m", 0),
    ],
)
def test_what_is_seen_from_a_height_and_over_a_wall(sensor, altitude, wall, found):
    walls = "" if wall is None else f"wall from (2, -5) m to (2, 5) m {{ {wall} }}"
    body = f"""world {{ objects cans {{ can at (4, 0) m }} {walls} }}
        goal find = discover(cans) metric n = find.completed
        robot a at (0, 0) m {{ altitude {altitude} m
            drive {{ speed 1 m/s   climb 1 m/s }}   sensor eye {{ {sensor} }} }}"""
    assert run(body).metrics["n"] == found


@at_any_step
def test_an_object_is_seen_as_it_comes_out_from_behind_a_wall(step):
    body = f"""{step} world {{ objects cans {{ can at (0, 4) m }}   wall from (-5, 2) m to (1.5, 2) m }}
        robot a : Rover at (0, 0) m {{ sensor eye {{ range 9 m }} }}"""
    assert when(run(body, start("one.go_to((9, 0))")), "a", "detected") == [pytest.approx(3, abs=1e-4)]


def test_a_route_names_each_waypoint_that_it_cannot_reach_and_drives_the_rest(capfd):
    body = """world { obstacle barn = rectangle((8, -3) m, (14, 3) m)   obstacle shed = circle((20, 20) m, 3 m) }
        robot a : Rover at (0, 0) m   metric away = a.distance_from_home"""
    code = start("one.follow([(5, 0), (11, 0), (20, 8), (20, 20), (3, 20)])")
    result = run(body, code + "\ndef on_blocked(self, event): print(*event.position)", "200 s")
    assert capfd.readouterr().err.split()[-4:] == ["11.0", "0.0", "20.0", "20.0"]
    assert result.metrics["away"] == pytest.approx(math.hypot(3, 20))


@pytest.mark.parametrize(
    ("robot", "orders", "fault", "met"),
    [
        ("battery { capacity 0.2 J }   power { idle 1 W }", "one.go_to((9, 0)); one.go_home()", "", False),
        ("", "one.go_to((9, 0)); one.go_home()", "fault f { fail a }", False),
        ("", "one.wait(2); one.go_to((9, 0))", "", False),
        ("drive { deceleration 0.1 m/s^2 }", "one.go_to((9, 0)); one.go_home()", "fault f { fail a at 22 s }", False),
        ("", "one.go_to((9, 0)); one.go_home()", "fault f { fail a at 19.5 s }", True),
    ],
    ids=["flat at home", "broken at home", "not yet gone", "rolls in dead", "dies after returning"],
)
def test_only_a_working_robot_returns_home(robot, orders, fault, met):
    body = f"robot a : Rover at (0, 0) m {{ {robot} }} {fault} goal back = return_home(team) during 1 s .. 60 s"
    found = run(f"{body} metric met = back.met", start(orders)).metrics
    assert found["met"] == met


@pytest.mark.parametrize("order", ["visit(self.sites[0])", "charge()"])
def test_a_robot_that_is_rolling_over_the_place_comes_back_to_work_there(order, capfd):
    body = f"""world {{ pump at (10, 0) m   charger dock at (10, 0) m {{ rate 100 W }} }}
        goal job = visit(pump) {{ dwell 5 s }}
        robot a at (0, 0) m {{ drive {{ speed 2 m/s   deceleration 0.5 m/s^2   tolerance 0.2 m }}   {PACKS} }}"""
    code = f"""{start("one.go_to((99, 0))", "self.set_timer('now', 5)")}
def on_timer(self, event): self.robots[0].stop(); self.robots[0].{order}
def on_task_done(self, event): print(event.robot.distance_to((10, 0)))
on_charged = on_task_done"""
    run(body, code)
    assert float(capfd.readouterr().err.split()[-1]) <= 0.2 + 1e-6


@pytest.mark.parametrize("holonomic", ["true", "false"])
@pytest.mark.parametrize(("velocity", "metres"), [((-0.1, 0), 4), ((0, 2), 4 * math.sqrt(2))])
def test_a_new_velocity_is_no_way_to_brake_harder(holonomic, velocity, metres):
    body = f"""world {{ region west = rectangle((-99 m, -999 m), (limit, 999 m)) }} const limit = 0 m
        robot a at (0, 0) m {{ drive {{ speed 2 m/s   acceleration 0.5 m/s^2   holonomic {holonomic} }} }}
        goal way = stay_in(west) metric kept = way.met"""
    code = start("one.set_velocity((2, 0))", "self.set_timer('now', 4)")
    code += f"\ndef on_timer(self, event): self.robots[0].set_velocity({velocity})"
    kept = [run(body, code, set={"limit": f"{4 + metres + more} m"}).metrics["kept"] for more in (-0.01, 0.01)]
    assert kept == [False, True]


@pytest.mark.parametrize("effect", ["fail a.p", "drain a by 100 %"])
def test_nothing_is_done_at_the_instant_when_the_last_energy_goes(effect):
    body = f"""world {{ pump at (0, 0) m }} robot a at (0, 0) m {{ battery p {{ capacity 9 J }} }}
        fault f {{ {effect} at 5 s }}
        goal job = visit(pump) during 5 s .. 9 s   goal watch = patrol(pump) during 5 s .. 9 s
        metric n = count(job.met, watch.met)"""
    assert run(body, start("one.visit(self.sites[0])")).metrics["n"] == 0


def test_a_flickering_sensor_gets_no_more_chances_and_still_counts_what_it_sees():
    body = """world { region yard = rectangle((-1, -1) m, (1, 1) m)   objects cans { can at (9, 0) m } }
        robot a at (0, 0) m { sensor dim { range 2 m   probability 10 % } }
        robot b at (8, 0) m { sensor eye { range 2 m } }
        fault f { fail team at 1 s for 0.5 s every 1 s }
        goal sweep = cover(yard) goal find = discover(cans) during 3.2 s .. 9 s
        metric x = sweep.covered metric t = find.time"""
    assert run(body).metrics == pytest.approx({"x": 0.1, "t": 3.5})


def test_a_short_fault_counts_in_measures_that_are_sampled():
    body = """robot a at (0, 0) m { radio { range 5 m } } robot b at (3, 0) m { radio { range 5 m } }
        fault f { fail a at 0.05 s for 0.7 s every 1 s }
        goal near = track_neighbours(team) { within 5 m }   goal net = keep_connected(team)
        metric alone = near.alone   metric mean = net.mean_lambda2   metric lowest = net.lowest_lambda2"""
    assert run(body).metrics == pytest.approx({"alone": 0.7, "mean": 0.3 * 2, "lowest": 0})


def test_a_rule_for_two_robots_is_not_kept_by_one_but_their_work_can_be_done():
    body = """world { pump at (3, 0) m   region yard = rectangle((-9, -9) m, (9, 9) m) } robot a : Rover at (0, 0) m
        goal guard = stay_in(yard) by 2 of team   goal job = visit(pump) by 2 of team
        metric kept = guard.met   metric done = job.met"""
    assert run(body, start("one.visit(self.sites[0])")).metrics == {"kept": False, "done": True}


@pytest.mark.parametrize(("effect", "most"), [("fail b.drive", 0), ("slow b to 1 %", 0.04)])
def test_a_fault_holds_for_a_robot_that_is_making_room(effect, most):
    body = """traffic local   world { pump at (0, 0) m } goal job = visit(pump) { dwell 9 s } metric way = b.distance
        robot a : Rover at (0, 0) m   robot b : Rover at (0.5, 0) m"""
    code = "def on_start(self):\n    for robot in self.robots: robot.visit(self.sites[0])"
    before, free = (run(body, code, duration).metrics["way"] for duration in ("0.2 s", "4 s"))
    assert free > before + 0.1
    assert run(f"{body} fault f {{ {effect} at 0.2 s }}", code, "4 s").metrics["way"] <= before + most + 1e-9
