"""What each purchase does: sensors, drives, mass and chargers."""

import math
import random

import pytest
from support import load, printed, run, when

EAST = "def on_start(self): self.robots[0].go_to((30, 0))\n"
ARRIVAL = "def on_arrival(self, event): print(self.time)\n"


def seen(result):
    return [(entry.subject, entry.detail) for entry in result.log if entry.event == "detected"]


def looking(sensor, places, code=EAST):
    objects = "   ".join(f"o{number} at ({x}, {y}) m" for number, (x, y) in enumerate(places))
    body = f"robot a : Rover at (0, 0) m {{ sensor {{ {sensor} }} }}\nworld {{ objects all {{ {objects} }} }}"
    return run(body, code)


@pytest.mark.parametrize(
    ("sensor", "times"),
    [
        ("range 5 m", [6]),
        ("width 7 m   length 2 m", [9]),
        ("width 5 m   length 20 m", []),
        ("range 9 m   field_of_view 30 deg", []),
        ("range 5 m   field_of_view 90 deg", [6]),
        ("range 5 m   field_of_view 270 deg", [6]),
        ("range 5 m   max_speed 0.9 m/s", []),
    ],
)
def test_footprints(sensor, times):
    assert when(looking(sensor, [(10, 3)]), "a", "detected") == pytest.approx(times, abs=0.11)


def test_a_turn_sweeps_the_footprint_round_unless_it_blinds_the_sensor():
    back = "def on_start(self): self.robots[0].go_to((-1, 0.01))"
    narrow = "range 9 m   field_of_view 2 deg"
    assert seen(looking(narrow, [(0, 5), (0, -5)], back)) == [("a", "o0")]
    assert seen(looking(narrow + "   max_turn_rate 10 deg/s", [(0, 5)], back)) == []


@pytest.mark.parametrize("sensor", ["range 2 m", "width 6 m   length 0.1 m", "range 4 m   field_of_view 50 deg"])
@pytest.mark.parametrize("extra", ["", "max_turn_rate 10 deg/s"])
def test_halving_the_time_step_does_not_change_who_saw_what(sensor, extra):
    luck = random.Random(sensor)
    objects = "\n".join(f"o{n} at ({luck.uniform(0, 40)}, {luck.uniform(0, 50)}) m" for n in range(150))
    body = f"""
        const dt = 1 s   time_step dt
        type Seer {{ drive {{ speed 2 m/s   turn_rate 50 deg/s }}
            sensor {{ {sensor}   {extra}   probability 70 % }} }}
        robot a : Seer at (0, 0) m   robot b : Seer at (0, 35) m   world {{ objects all {{ {objects} }} }}
    """
    code = """
        def on_start(self):
            for robot in self.robots:
                robot.follow([(x, y + robot.home.y) for x, y in ((40, 0), (40, 6), (1, 7), (20, 14), (5, 2))])
    """
    outcomes = [sorted(seen(run(body, code, "150 s", set={"dt": f"{dt} s"}))) for dt in (1, 0.5, 0.25, 0.125)]
    assert len(outcomes[0]) > 30 and outcomes.count(outcomes[0]) == 4


@pytest.mark.slow
def test_probability_difficulty_and_classification(capfd):
    objects = "\n".join(
        f'o{n} at (5, 0) m {{ label "{"ab"[n % 2]}"   difficulty {1 + 2 * (n % 2)} }}' for n in range(2000)
    )
    body = "robot a : Rover at (0, 0) m { sensor { range 1 m   probability 80 %   classification 90 % } }"
    body += f"world {{ objects all {{ {objects} }} }}"
    run(body, EAST + "def on_detection(self, event): print('ab'[int(event.name[1:]) % 2] + event.label)")
    counts = printed(capfd)
    for pair, expected in {"aa": 720, "ab": 80, "bb": 461, "ba": 51}.items():
        assert abs(counts.count(pair) - expected) < 3 * math.sqrt(expected)


def test_detections_within_the_interval_are_lost():
    assert seen(looking("range 1 m   interval 8 s", [(5, 0), (10, 0), (15, 0)])) == [("a", "o0"), ("a", "o2")]


@pytest.mark.parametrize("step", [0.02, 0.1, 0.5])
@pytest.mark.parametrize(
    ("drive", "seconds"),
    [
        ("acceleration 0.2 m/s^2", 35),
        ("acceleration 0.2 m/s^2   deceleration 0.5 m/s^2", 33.5),
        ("deceleration 0.25 m/s^2   turn_speed 50 %", 32),
        ("acceleration 0.025 m/s^2", 2 * math.sqrt(30 / 0.025)),
    ],
)
def test_a_trip_takes_the_time_to_gain_and_lose_speed(drive, seconds, step, capfd):
    run(f"time_step {step} s   robot a : Rover at (0, 0) m {{ drive {{ {drive} }} }}", EAST + ARRIVAL, "99 s")
    assert float(printed(capfd)[0]) == pytest.approx(seconds, abs=1.01 * step)


def test_speed_kept_in_turns_saves_time(capfd):
    code = "def on_start(self): self.robots[0].follow([(9, 0), (9, 9), (0, 9)])\n" + ARRIVAL
    for share in (0, 50, 100):
        run(f"robot a : Rover at (0, 0) m {{ drive {{ turn_rate 30 deg/s   turn_speed {share} % }} }}", code)
    on_the_spot, half, whole = map(float, printed(capfd))
    assert on_the_spot == pytest.approx(33, abs=0.11) and on_the_spot > half > whole > 27


def test_a_waypoint_that_is_passed_closely_counts_with_slip(capfd):
    code = "def on_start(self): self.robots[0].go_to((-4, 1))\n" + ARRIVAL
    for slip in (0, 5):
        run(f"robot a : Rover at (0, 0) m {{ drive {{ turn_rate 30 deg/s   turn_speed 1   slip {slip} m }} }}", code)
    exact, slipped = map(float, printed(capfd))
    assert exact > 8 and slipped < 0.5


def test_clearance_and_separation_are_kept():
    body = """
        type Wary : Rover { drive { clearance 2 m   separation 3 m   lookahead 12 m } }
        robot a : Wary at (0, 0) m   robot b : Wary at (30, 0.1) m facing 180 deg
        world { optional obstacle rock = circle((24, 0) m, 1 m) }
        goal apart = keep_apart(team) { clearance 3 m }   goal clear = avoid_obstacles(team) { clearance 2 m }
        metric kept = apart.met and clear.met   metric far = min(team.distance_from_home)
    """
    for pick in ("a", "rock"):
        result = run(body, EAST.strip() + "; self.robots[1].go_to((0, 0))", pick=pick)
        assert result.metrics == {"kept": True, "far": pytest.approx(30, abs=0.01)}


def test_a_part_costs_energy_by_its_mass_and_its_draw():
    body = """robot a : Rover at (0, 0) m {
        mass 10 kg   power { travel 1 J/m   travel_per_mass 0.5 J/m/kg   idle_per_mass 0.1 W/kg }
        optional sensor lidar { mass 2 kg   draw 3 W }
    }   metric used = a.energy_used"""
    assert run(body, EAST).metrics["used"] == pytest.approx(30 * 6 + 60 * 1)
    assert run(body, EAST, pick="a.lidar").metrics["used"] == pytest.approx(30 * 7 + 60 * 4.2)


DEPOT = """
    const places = 1
    type Tired : Rover { battery { capacity 100 J   used 50 J }   power { idle 1 W } }
    robot a : Tired at (0, 0) m   robot b : Tired at (12, 0) m facing 180 deg
    world { charger dock at (4, 0) m { rate 11 W   slots places   cost 70 }   charger far at (99, 0) m { rate 1 kW } }
    metric used = a.energy_used   metric price = cost
"""
CHARGED = (
    "def on_charged(self, event): print(event.robot.name, event.charger.name, round(self.time), round(event.energy))"
)


def test_robots_queue_at_the_nearest_charger(capfd):
    code = "def on_start(self):\n    for robot in self.robots: robot.charge()\n" + CHARGED
    assert run(DEPOT, code).metrics == {"used": pytest.approx(60), "price": 70}
    assert printed(capfd) == ["a dock 9 100", "b dock 17 100"]  # of b's time, 2 s go to changing places
    run(DEPOT, code, set={"places": 2})
    assert printed(capfd) == ["a dock 10 100", "b dock 14 100"]  # each stops to ask for a bay


def test_charging_ends_at_the_level_asked_for_or_with_a_stop(capfd):
    run(DEPOT, "def on_start(self): self.robots[0].charge(self.chargers[0], until=66)\n" + CHARGED)
    assert printed(capfd) == ["a dock 6 66"]
    code = """
        def on_start(self): self.robots[0].charge(); self.set_timer("off", 5)
        def on_timer(self, event): self.robots[0].stop()
    """
    assert when(run(DEPOT, code, "99 s"), "a", "empty") == [pytest.approx(61, abs=1.2)]


def test_charging_without_a_charger_says_so():
    result = load("robot a : Rover at (0, 0) m", "def on_start(self): self.robots[0].charge()").run()
    assert result.status == "failed" and "needs a battery, and a charger" in result.error


def test_steering_lag_closes_the_heading_exponentially(capfd):
    code = """
        def on_start(self): self.robots[0].go_to((0, 1e6)); self.set_timer("look", 4, repeat=True)
        def on_timer(self, event): print(math.pi / 2 - self.robots[0].heading)
    """
    run("robot a : Rover at (0, 0) m { drive { steering_lag 4 s   turn_speed 1 } }", code, "8 s")
    assert list(map(float, printed(capfd))) == pytest.approx([math.pi / 2 / math.e**n for n in (1, 2)], rel=0.01)


def test_a_gentle_lagging_turn_is_as_exact_in_long_moves(capfd):
    code = """
        def on_start(self): self.robots[0].go_to((1e6, 2e5)); self.set_timer("look", 12)
        def on_timer(self, event): print(self.robots[0].position.y)
    """
    run("robot a : Rover at (0, 0) m { drive { speed 1 m/s   steering_lag 8 s   turn_speed 1 } }", code, "13 s")
    times = [(step + 0.5) / 1000 for step in range(12_000)]
    north = sum(math.sin(math.atan(0.2) * (1 - math.exp(-time / 8))) for time in times) / 1000
    assert float(printed(capfd)[0]) == pytest.approx(north, abs=0.02)


@pytest.mark.parametrize("north", range(5, 40, 3))
def test_a_lap_that_lies_within_its_tolerance_is_not_driven_again(north, capfd):
    code = f"""
        def on_start(self): self.robots[0].follow([(30, {north}), (30.5, {north})], repeat=True)
        def on_arrival(self, event): print(self.time)
    """
    run("robot a : Rover at (0, 0) m { drive { steering_lag 20 s   turn_speed 1   tolerance 9 m } }", code, "200 s")
    assert len(printed(capfd)) == 1


@pytest.mark.parametrize(("lead", "least", "most"), [(0, 1.5, 9), (4, 0, 0.2)])
def test_a_lead_brings_it_back_to_the_line_between_waypoints(lead, least, most, capfd):
    code = """
        def on_start(self): self.robots[0].follow([(20, 0), (20, 80)]); self.set_timer("look", 58)
        def on_timer(self, event): print(self.robots[0].position.x - 20)
    """
    run(f"robot a : Rover at (0, 0) m {{ drive {{ turn_rate 15 deg/s   turn_speed 1   lead {lead} m }} }}", code)
    assert least <= abs(float(printed(capfd)[0])) <= most


@pytest.mark.parametrize("turn_speed", [0, 1])
def test_waypoints_on_a_straight_line_change_nothing(turn_speed, capfd):
    code = "def on_start(self): self.robots[0].follow([(x, 0) for x in range(1, 21)])\n" + ARRIVAL
    run(f"robot a : Rover at (0, 0) m {{ drive {{ acceleration 0.1 m/s^2   turn_speed {turn_speed} }} }}", code)
    assert float(printed(capfd)[0]) == pytest.approx(30, abs=0.3)


def test_a_text_that_two_parts_set_does_not_depend_on_their_order(capfd):
    parts = ['sensor eye { property maker = "x" }', 'actuator arm { property maker = "y" }']
    for order in (parts, parts[::-1]):
        run(
            f"robot a at (0, 0) m {{ {' '.join(order)} }}",
            "def on_start(self): print(self.robots[0].properties['maker'])",
        )
    assert printed(capfd) == ["x", "x"]
