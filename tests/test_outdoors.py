"""Wind and current, the energy of flight, battery swaps and keep-out zones, held to arithmetic."""

import math

import numpy as np
import pytest
import shapely
from support import errors, load, printed, run, shared, when

import teamsmith

WEST = "wind 6 m/s from west"
HEADWAY = "headway"
TELLS = """
def on_arrival(self, event): print("arrived", self.time)
def on_blocked(self, event): print("blocked", self.time, event.reason)
def on_charged(self, event): print("charged", self.time, event.energy)
def on_energy(self, event): print("empty" if event.empty else "low", self.time)
"""


def flyer(drive="", more="", altitude=30, name="a", at=(0, 0)):
    """Unless its drive says otherwise, it turns in no time to speak of."""
    turning = "" if "turn_rate" in drive else "turn_rate 1e6 rad/s"
    drive = f"drive motor {{ speed 10 m/s   climb 2 m/s   {turning}   {drive} }}"
    return f"robot {name} at {at} m {{ altitude {altitude} m   {drive}   {more} }}\n"


def script(orders):
    return f"def on_start(self):\n    a, b = self.robots[0], self.robots[-1]\n    {orders}\n"


@pytest.fixture
def told(capfd):
    """Runs a mission, and returns the lines that it printed as (word, number, the rest), with the run."""

    def call(world, robots, orders, duration=600, **options):
        capfd.readouterr()
        body = f"world {{ {world} }}\n{robots}\nmetric used = a.energy_used   metric far = a.distance_from_home"
        result = run(body, script(orders) + TELLS, f"{duration} s", **options)
        lines = [(*line.split(" ", 2), "")[:3] for line in printed(capfd)]
        return [(word, float(number), rest) for word, number, rest in lines], result

    return call


def times(lines, word):
    return [time for first, time, _ in lines if first == word]


def ground_speed(airspeed, wind, angle):
    """By the law of cosines, with the wind that many degrees off its tail."""
    return max(np.roots([1, -2 * wind * math.cos(math.radians(angle)), wind**2 - airspeed**2]))


def towards(angle, far=1000):
    return far * math.cos(math.radians(angle)), far * math.sin(math.radians(angle))


def test_the_reference_model():
    metrics = teamsmith.load(shared("models/wind.mission")).run().metrics
    assert (metrics["there"], metrics["back"]) == pytest.approx((62.5, 312.5), abs=0.1)


@pytest.mark.parametrize("angle", [0, 37, 90, 140, 180, 250])
@pytest.mark.parametrize("acceleration", [math.inf, 2])
def test_time_and_energy_follow_the_wind_triangle(told, angle, acceleration):
    drive, goal = f"acceleration {acceleration} m/s^2" * (acceleration < math.inf), towards(angle)
    orders = f"print('estimate', a.estimate_trip({goal}).time); a.go_to({goal})"
    lines, result = told(WEST, flyer(drive, "power { travel 3 J/m }"), orders)
    speed = ground_speed(10, 6, angle)
    ramp = speed / acceleration
    assert times(lines, "arrived") == times(lines, "arrived")[:1] == [pytest.approx(1000 / speed + ramp, abs=1e-3)]
    assert times(lines, "estimate") == pytest.approx(times(lines, "arrived"), abs=1e-3)
    in_ramps = np.abs((np.arange(1000) + 0.5) / 1000 * speed * np.exp(1j * math.radians(angle)) - 6).mean()
    through_the_air = 10 * (1000 / speed - ramp) + 2 * ramp * in_ramps + 6 * (600 - 1000 / speed - ramp)
    assert result.metrics["used"] == pytest.approx(3 * through_the_air, rel=1e-5)


@pytest.mark.parametrize(
    ("flow", "course"),
    [
        ("6 m/s from 270 deg", 0),
        ("6 m/s to 30 deg", 60),
        ("6 m/s from north", -90),
        ("6 m/s to north_east", 45),
        ("6 m/s from south_east", 135),
        ("21.6 km/h from -90 deg", 0),
    ],
)
def test_bearings_go_clockwise_from_north(told, flow, course):
    lines, _ = told(f"wind {flow}", flyer(), f"a.go_to({towards(course)})")
    assert times(lines, "arrived") == pytest.approx([62.5], abs=1e-3)


@pytest.mark.parametrize(
    ("condition", "wind", "expected"),
    [
        ("{0 m/s, 6 m/s}", "it from west", [62.5, 100]),
        ("{90 deg, 270 deg}", "6 m/s from it", [62.5, 250]),
        ("{north, west}", "6 m/s from it", [62.5, 125]),
    ],
)
def test_a_condition_sets_the_speed_or_the_direction(condition, wind, expected):
    body = f"condition it in {condition}   world {{ wind {wind}   far at (1000, 0) m }}\n{flyer()}"
    mission = load(body + "goal out = visit(far)   metric there = out.time", script("a.visit(self.sites[0])"), "5 min")
    runs = mission.explore(workers=1).runs()
    assert sorted(each.metrics["there"] for each in runs) == pytest.approx(expected)


def test_a_trips_speed_and_a_slow_fault_are_through_the_air(told):
    orders = "print('estimate', a.estimate_trip((0, 450), speed=7.5).time); a.go_to((0, 450), speed=7.5)"
    lines, _ = told(WEST, flyer(), orders)
    assert [time for _, time, _ in lines] == pytest.approx([100, 100], abs=1e-3)
    lines, _ = told(WEST, flyer() + "fault tired { slow a to 80 % at 50 s }", "a.go_to((-300, 0))")
    assert times(lines, "arrived") == pytest.approx([50 + 100 / 2], abs=1e-3)


@pytest.mark.parametrize("steering", ["turn_speed 100 %", "turn_speed 100 %   steering_lag 1 s"])
def test_a_robot_that_turns_in_arcs_keeps_to_its_airspeed(told, steering):
    robot = flyer(f"turn_rate 20 deg/s   {steering}", "power { travel 1 J/m }")
    lines, result = told(WEST, robot, "a.follow([(1000, 0), (1000, 1000), (0, 1000)])")
    (time,) = times(lines, "arrived")
    assert time == pytest.approx(62.5 + 125 + 250, rel=0.03)
    assert result.metrics["used"] == pytest.approx(10 * time + 6 * (600 - time), rel=1e-3)


def test_a_robot_that_dodges_keeps_to_its_airspeed():
    robots = flyer(more="radius 5 m") + flyer(more="radius 5 m", name="b", at=(100, 0))
    trace = traced(WEST, robots, "a.go_to((200, 0))", 20)
    velocities = np.diff(trace.points[:, 0, :2], axis=0) / np.diff(trace.times)[:, None]
    assert np.abs(velocities[:, 1]).max() > 1 and np.hypot(*(velocities - (6, 0)).T).max() < 10.01


@pytest.mark.parametrize("goal", [(-100, 0), (0, 100)])
def test_without_headway_it_says_so_at_once(told, goal):
    orders = f"print('estimate', a.estimate_trip({goal}).time); a.go_to({goal}); a.go_to((220, 0))"
    lines, _ = told("wind 12 m/s from west", flyer(), orders)
    assert [line[:2] for line in lines] == [("estimate", math.inf), ("blocked", 0), ("arrived", 10)]
    assert HEADWAY in lines[1][2]


def test_in_gusts_it_waits_for_a_lull_as_long_as_its_patience_lasts(told):
    robot = flyer("patience 40 s")
    lines, _ = told("wind 15 m/s from west { gust 17 m/s }", robot, "a.go_to((-100, 0))")
    assert times(lines, "blocked") == pytest.approx([40], abs=0.2) and HEADWAY in lines[0][2]
    lines, _ = told("wind 10 m/s from west { gust 16 m/s   period 2 s }", robot, "a.go_to((-100, 0))")
    assert [word for word, *_ in lines] == ["arrived"]


def test_backing_off_against_the_current_does_not_end_a_trip_that_goes_with_it(told):
    world = "current 2 m/s to east   wall from (0, -0.3) m to (9, -0.3) m   wall from (0, 0.3) m to (9, 0.3) m"
    robots = "robot a : Rover at (1, 0) m   robot b : Rover at (4, 0) m"
    lines, _ = told(world, robots, "a.go_to((20, 0)); b.wait(20); b.go_to((30, 0))")
    assert [word for word, *_ in lines] == ["arrived", "arrived"]


def traced(world, robots, orders, duration, seed=0):
    mission = load(f"world {{ {world} }}\n{robots}", script(orders), f"{duration} s")
    trace = mission._evaluator("embedded").trace(next(mission.designs()), {}, seed)
    assert trace.run.status == "ok", trace.run.error
    return trace


def test_gusts_are_the_same_for_each_design_under_one_seed():
    def winds(robots, seed):
        trace = traced("wind 6 m/s from west { gust 9 m/s   period 10 s }", robots, "b.go_to((1e5, 0))", 1000, seed)
        assert trace.run.noisy
        return (
            np.diff(
                np.interp([np.arange(2, 1000, 10), np.arange(8, 1000, 10)], trace.times, trace.points[:, -1, 0]), axis=0
            )[0]
            / 6
            - 10
        )

    first = winds(flyer(), 1)
    assert 3 <= first.min() < 3.5 and 8.5 < first.max() <= 9 and first.mean() == pytest.approx(6, abs=0.5)
    assert winds(flyer(name="c", at=(0, 900)) + flyer(name="d"), 1) == pytest.approx(first, abs=1e-3)
    assert winds(flyer(), 2) != pytest.approx(first, abs=0.1)
    assert not run(f"world {{ {WEST} }}\n{flyer()}").noisy


@pytest.mark.parametrize(
    ("velocity", "speed", "airspeed"),
    [((3, 0), 3, 3), ((-3, 0), 3, 9), ((-9, 0), 4, 10), ((0, 9), 8, 10), ((0, 0), 0, 6), ((20, 0), 16, 10)],
)
def test_a_velocity_is_over_the_ground_and_limited_by_the_airspeed(told, velocity, speed, airspeed):
    _, result = told(WEST, flyer(more="power { travel 1 J/m }"), f"a.set_velocity({velocity})", 10)
    assert (result.metrics["far"], result.metrics["used"]) == pytest.approx((10 * speed, 10 * airspeed))


@pytest.mark.parametrize(
    ("drive", "speed"),
    [
        ("", 10.5),
        ("medium ground", 10),
        ("medium air", 16),
        ("climb 1 m/s", 16),
        ("climb 1 m/s   medium water", 10.5),
        ("climb 1 m/s   medium ground", 10),
    ],
)
def test_the_medium_says_what_a_robot_moves_in(told, drive, speed):
    robot = f"robot a at (0, 0) m {{ drive {{ speed 10 m/s   {drive} }} }}"
    lines, _ = told(f"{WEST}   current 0.5 m/s to east", robot, "a.go_to((1000, 0))")
    assert times(lines, "arrived") == pytest.approx([1000 / speed])


def test_a_ground_robot_ignores_the_wind_and_a_boat_at_rest_pays_nothing(told):
    robot = "robot a : Rover at (0, 0) m { power { travel 2 J/m } }"
    for world, seconds in ((WEST, 30), ("current 0.5 m/s to east", 20)):
        lines, result = told(world, robot, "a.go_to((30, 0))")
        assert (*times(lines, "arrived"), result.metrics["used"]) == pytest.approx((seconds, 2 * seconds))


POWER = "mass 2 kg   power { idle 1 W   travel 3 J/m   hover 50 W   hover_per_mass 25 W/kg   ascent 7 J/m }"
FLIGHT = "a.climb_to(16); a.go_to((160, 0)); a.wait(10); a.climb_to(0); a.go_to((160, 0))"
UPRIGHT = 101 + 3 * math.hypot(6, 2)  # W
STAGES = [(8, UPRIGHT + 14), (10, 101 + 30), (10, 101 + 18), (8, UPRIGHT), (64, 1)]  # seconds and power


def test_take_off_hovering_and_landing_cost_their_time_and_energy(told):
    lines, result = told(WEST, flyer(more=POWER, altitude=0), FLIGHT, 100)
    assert times(lines, "arrived") == pytest.approx([18, 36])
    assert result.metrics["used"] == pytest.approx(sum(seconds * power for seconds, power in STAGES))


@pytest.mark.parametrize("stage", range(len(STAGES)))
def test_alerts_and_an_empty_battery_come_at_their_exact_times(told, stage):
    began, spent, power = sum(s for s, _ in STAGES[:stage]), sum(s * p for s, p in STAGES[:stage]), STAGES[stage][1]
    robot = flyer(more=f"{POWER}   battery pack {{ capacity {spent + 5.55 * power} J }}", altitude=0)
    lines, _ = told(WEST, robot, f"a.alert_below({2.22 * power}); {FLIGHT}", 100)
    assert times(lines, "low") + times(lines, "empty") == pytest.approx([began + 3.33, began + 5.55], abs=1e-5)


def test_a_battery_runs_out_on_time_while_it_gains_speed_in_wind(told):
    robot = flyer("acceleration 1 m/s^2", "power { travel 1 J/m }   battery pack { capacity 20 J }")
    lines, _ = told(WEST, robot, "a.go_to((1000, 0))")
    assert times(lines, "empty") == pytest.approx([6 + 2], abs=1e-3)  # 18 m of air go by until it is as fast as that


@pytest.mark.parametrize(
    ("fault", "time"),
    [
        ("fail a at 5 s for 200 s", 215),
        ("fail a.motor at 5 s for 200 s", 215),
        ("slow a to 50 % at 5 s", 15),
        ("slow a to 10 % at 0 s for 10 s", 19),
    ],
)
def test_a_climb_outlasts_faults(told, fault, time):
    lines, _ = told("", flyer(altitude=0) + f"fault f {{ {fault} }}", "a.climb_to(20); a.go_to((0, 0))")
    assert [line[:2] for line in lines] == [("arrived", pytest.approx(time, abs=0.01))]


def test_an_idle_robot_makes_way_for_a_landing(told):
    lines, _ = told("", flyer() + "robot b : Rover at (0, 0) m", "a.climb_to(0); a.go_to((0, 0))")
    assert times(lines, "arrived") == pytest.approx([15])


def station(more, name="dock", at=(0, 0)):
    return f"charger {name} at {at} m {{ swap 90 s   {more} }}"


def rover(name="a", at=(0, 0), used=600, power="travel 1 J/m"):
    hardware = f"power {{ {power} }}   battery pack {{ capacity 1000 J   used {used} J }}"
    return f"robot {name} : Rover at {at} m {{ {hardware} }}   metric {name}_swaps = {name}.swaps\n"


AGAIN = "a.charge(); a.go_to((50, 0)); a.charge()"
LAP = 101  # s, with its turn


def test_swaps_take_their_time_until_no_pack_is_left(told):
    lines, result = told(station("packs 2"), rover(), AGAIN + "; a.go_to((50, 0)); a.charge()")
    assert [line[1:] for line in lines if line[0] == "charged"] == [(90, "1000.0"), (180 + LAP, "1000.0")]
    assert lines[-1][:2] == ("blocked", 180 + LAP + 51) and "pack" in lines[-1][2]
    assert result.metrics["a_swaps"] == 2 and result.metrics["used"] == pytest.approx(150)


def test_the_packs_are_in_the_cost():
    body = f"world {{ {station('packs 4   pack_cost 250   cost 70')} }}\n{rover()}metric price = cost"
    assert run(body).metrics["price"] == 1070


def test_a_pack_that_is_put_down_is_charged_at_the_rate(told):
    lines, _ = told(station("packs 1   rate 2 W"), rover(), AGAIN)
    assert times(lines, "charged") == pytest.approx([90, 90 + 600 / 2 + 90])


def test_a_robot_that_has_enough_does_not_swap(told):
    lines, result = told(station("packs 0"), rover(), "a.charge(until=300)")
    assert lines[-1] == ("charged", 0, "400.0") and result.metrics["a_swaps"] == 0


def test_a_battery_does_not_run_out_while_it_is_swapped(told):
    lines, _ = told(station("packs 1"), rover(used=990, power="idle 1 W"), "a.charge()")
    assert lines[-1] == ("charged", 90, "1000.0")


def test_a_flyer_lands_for_its_swap(told):
    robot = flyer(more="power { hover 10 W }   battery pack { capacity 9000 J }")
    lines, result = told(station("packs 1", at=(100, 0)), robot, "a.charge()", 200)
    assert times(lines, "charged") == pytest.approx([10 + 15 + 90])
    assert result.metrics["used"] == pytest.approx(10 * (200 - 90))


def test_the_default_charger_has_a_pack_and_can_be_reached(told):
    stations = station("packs 1") + station("packs 1", "other", (-30, 0))
    lines, result = told(stations, rover(), AGAIN)
    assert not times(lines, "blocked") and result.metrics["far"] == pytest.approx(30)
    stations = station("packs 1", at=(-9, 0)) + station("packs 1", "other", (30, 0))
    lines, _ = told(f"current 2 m/s to east   {stations}", rover(), "a.charge()")
    assert times(lines, "charged") == pytest.approx([10 + 90])


@pytest.mark.parametrize("rate", [0, 10])
def test_two_slots_share_the_last_pack(told, rate):
    world = station("packs 1   slots 2   " + f"rate {rate} W" * bool(rate))
    lines, result = told(world, rover(at=(-5, 0)) + rover("b", (20, 0)), "a.charge(); b.charge()")
    first, second = times(lines, "arrived")
    assert (result.metrics["a_swaps"], result.metrics["b_swaps"]) == (1, 1 if rate else 0)
    if rate:
        assert times(lines, "charged") == pytest.approx([first + 90, first + 90 + 60.5 + 90], abs=0.1)
    else:
        assert times(lines, "blocked") == [second] and times(lines, "charged") == pytest.approx([first + 90])


def test_a_swap_that_is_broken_off_uses_no_pack(told):
    lines, result = told(station("packs 1"), rover() + "fault f { fail a at 30 s for 10 s }", "a.charge()")
    assert times(lines, "charged") == [40 + 90] and result.metrics["a_swaps"] == 1
    robots = rover() + rover("b", (-9, 0)) + "fault f { fail a at 30 s }"
    lines, result = told(station("packs 1   slots 2"), robots, "a.charge(); b.wait(50); b.charge()")
    assert (result.metrics["a_swaps"], result.metrics["b_swaps"]) == (0, 1)


ZONE = "keep_out yard = rectangle((10, -10) m, (20, 10) m)   region all = rectangle((0, -15) m, (30, 15) m)"
KINDS = {
    "flyer": "altitude 50 m   drive { speed 3 m/s   climb 1 m/s   acceleration 0.5 m/s^2 }",
    "arcs": "drive { speed 3 m/s   turn_speed 100 %   turn_rate 30 deg/s }",
    "managed": "drive { speed 3 m/s }",
    "local": "drive { speed 3 m/s }",
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "orders",
    [
        "for r in self.robots: r.go_to((30 - r.home.x, -r.home.y)); r.charge(); r.go_home()",
        "for r in self.robots: r.roam(self.regions['all'])",
        "for r in self.robots: r.set_velocity((15 - r.home.x, 1 - r.home.y))",
    ],
    ids=["trips", "roam", "velocity"],
)
def test_no_robot_enters_a_keep_out_zone(kind, orders):
    homes = [(x, y) for x in (9, 21) for y in (-4, 0, 4)]
    robots = "traffic local\n" * (kind == "local") + "\n".join(
        f"robot r{n} at {home} m {{ {KINDS[kind]}   power {{ travel 1 J/m }}   battery pack {{ capacity 9 kJ }} }}"
        for n, home in enumerate(homes)
    )
    trace = traced(
        f"{ZONE}   {WEST.replace('6', '1')}   charger dock at (20.5, 8) m {{ rate 50 W }}", robots, orders, 240
    )
    gaps = shapely.distance(shapely.box(10, -10, 20, 10), shapely.points(trace.points[..., :2].reshape(-1, 2)))
    assert 0.199 < gaps.min() < 0.5


def test_lanes_through_a_keep_out_zone_are_closed(told):
    lanes = "lane from (0, 0) m to (30, 0) m   lane from (0, 0) m to (0, 20) m to (30, 20) m to (30, 0) m"
    lines, _ = told(f"{ZONE}   {lanes}", "robot a : Rover at (0, 0) m", "a.go_to((30, 0))")
    assert times(lines, "arrived") == pytest.approx([70 + 1.5])


@pytest.mark.parametrize("robot", ["robot a : Rover at (0, 0) m", flyer()], ids=["rover", "flyer"])
@pytest.mark.parametrize("goal", [(15, 0), (10.05, 0), (10.05, 9.95), (40.05, 0.05)])
def test_a_goal_in_a_keep_out_zone_is_blocked(told, robot, goal):
    zones = ZONE + "   keep_out strip = rectangle((40, 0) m, (40.15, 9) m)"
    lines, _ = told(zones, robot, f"print('estimate', a.estimate_trip({goal}).time); a.go_to({goal})")
    assert [line[:2] for line in lines] == [("estimate", math.inf), ("blocked", 0)]


def test_a_keep_out_zone_hides_nothing_and_is_no_obstacle_and_no_ground_to_cover():
    body = f"""
    world {{ {ZONE}   object inside at (15, 0) m   object behind at (21, 0) m
             region west = rectangle((5, -5) m, (20, 5) m) }}
    robot a : Rover at (9.7, 0) m {{ sensor eye {{ range 12 m }}   radio {{ range 12 m }} }}
    robot b : Rover at (20.5, 0) m {{ radio {{ range 12 m }} }}
    robot c : Rover at (8, 0) m {{ sensor broom {{ range 6 m }} }}
    goal found = discover(inside, behind)
    goal clear = avoid_obstacles(team) {{ clearance 1 m }}
    goal linked = keep_connected(a, b)
    goal swept = cover(west) by c
    """
    result = run(body)
    ends = [when(result, goal, "completed") for goal in ("found", "clear", "linked", "swept")]
    assert ends == [[0], [60], [60], [0]]


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ("wind 6 m/s from wets", "not a point of the compass"),
        ("wind 6 m/s from 3 m", "a direction is"),
        ("wind 6 m/s from 270", "a direction is"),
        ("wind 6 m from west", "must be a speed"),
        ("wind -6 m/s from west", "0 m/s"),
        ("wind 6 m/s from west { gust 5 m/s }", "cannot be slower"),
        ("wind 6 m/s from west   wind 2 m/s from east", "wind"),
        ("charger c at (0, 0) m { swap 90 s }", "needs spare packs"),
        ("charger c at (0, 0) m { rate 5 W   packs 2 }", "need a time"),
        ("charger c at (0, 0) m { slots 2 }", "needs a rate"),
        ("charger c at (0, 0) m { rate 0 W }", "above 0 W"),
    ],
)
def test_mistakes(world, message):
    (error,) = errors(f"world {{ {world} }}\n{rover()}")
    assert message in error.message


@pytest.mark.parametrize(("flow", "medium"), [("wind", "air"), ("current", "water"), ("current", "auto")])
def test_a_ground_robot_in_a_flow_cannot_keep_to_lanes(flow, medium):
    model = "world {{ lane from (0, 0) m to (9, 0) m   {} 1 m/s from west }}   robot a : Rover at (0, 0) m {}"
    drive = f"{{ drive {{ medium {medium} }} }}"
    assert f"in a {flow} keeps to no lane" in errors(model.format(flow, drive))[0].message
    assert not load(model.format("wind" if flow == "current" else "current", drive)).warnings
