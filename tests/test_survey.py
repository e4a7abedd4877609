"""`stock:Survey`, judged by the routes that robots really take."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import shapely
from pyproj import Proj
from support import load, run, shared, when
from survey_sites import measured, random_survey, survey_of, team_of

import teamsmith
from teamsmith.stock.coverage.planning import plan
from teamsmith.stock.coverage.turns import Pose, dubins_paths

BLOCK = "region site = rectangle((0, 0) m, (400, 200) m)"
HORSESHOE = """region site = polygon((0, 0) m, (300, 0) m, (300, 250) m, (200, 250) m, (200, 80) m, (100, 80) m,
  (100, 250) m, (0, 250) m)"""
METRICS = "metric covered = sweep.covered   metric time = sweep.time   metric met = sweep.met"
POWERED = "battery { capacity 30 Wh }   power { hover 200 W   travel 5 J/m   ascent 10 J/m }"


def robot(name="a", at=(5, 5), drive="speed 5 m/s", view="range 10 m", more=""):
    return f"robot {name} at {at} m {{ drive {{ {drive} }}   sensor eye {{ {view} }}   {more} }}\n"


def drone(name="a", at=(5, 5), more=POWERED):
    return robot(name, at, "speed 10 m/s   climb 2 m/s", "cone 60 deg", more)


def survey(world, robots, settings="", goal="share 99 %", more=""):
    return f"""world {{ origin latlon(0 deg, 0 deg)   {world} }}\n{robots}
    algorithm plan = "stock:Survey" {{ {settings} }}   goal sweep = cover(site) {{ {goal} }}   {METRICS}   {more}"""


def surveyed(*parts, duration="3 h", **more):
    return run(survey(*parts, **more), None, duration)


def routes(*parts, **more):
    """In metres, by robot."""
    load(survey(*parts, **more), None, "3 h").generate("geojson", "out")
    plane = Proj(proj="aeqd", lat_0=0, lon_0=0, ellps="WGS84")
    features = json.loads(Path("out/routes.geojson").read_text(encoding="utf-8"))["features"]
    return {
        each["properties"]["robot"]: np.array([complex(*plane(*point)) for point in each["geometry"]["coordinates"]])
        for each in features
    }


def lanes_of(route, longer_than=50):
    legs = np.diff(route)
    return legs[abs(legs) > longer_than]


def mishaps(result):
    return [(entry.subject, entry.event, entry.detail) for entry in result.log if entry.is_a_mishap]


def test_a_boom_takes_as_many_lanes_as_fit_side_by_side():
    world, boom = "region site = rectangle((0, 0) m, (100, 25) m)", robot(at=(0, -5), view="width 2.5 m   length 1 m")
    assert lanes_of(routes(world, boom, goal="")["a"]) == pytest.approx([100, -100] * 5, abs=0.05)


@pytest.mark.parametrize("view", ["range 10 m", "width 16 m   length 4 m", "range 20 m   field_of_view 60 deg"])
def test_all_of_a_concave_site_with_an_obstacle_is_covered(view):
    world = f"{HORSESHOE}   obstacle shed = polygon((30, 100) m, (70, 120) m, (40, 170) m)"
    result = surveyed(world, robot(view=view), goal="share 99.9 %")
    assert result.metrics["met"] and not mishaps(result)


def test_the_whole_is_covered_when_no_share_is_given():
    assert surveyed(f"{HORSESHOE}   keep_out pond = circle((50, 150) m, 20 m)", robot(), goal="").metrics["met"]


def test_no_route_cuts_across_a_concave_corner_even_on_the_way_home():
    rule = "goal inside = stay_in(site)   metric inside_all = inside.met"
    result = surveyed(HORSESHOE, robot(at=(50, 240)) + robot("b", (60, 240)), more=rule)
    assert result.metrics["met"] and result.metrics["inside_all"]


@pytest.mark.parametrize(("settings", "angle"), [("", 0), ("direction 90 deg", 90), ("direction 30 deg", 30)])
def test_lanes_run_the_long_way_or_as_told(settings, angle):
    lanes = lanes_of(routes(BLOCK, robot(), settings)["a"])
    is_along = abs(np.sin(np.angle(lanes) - math.radians(angle))) < 0.01
    assert abs(lanes[is_along]).sum() > 0.8 * abs(lanes).sum()


def test_lanes_run_across_a_strong_wind():
    world = "region site = rectangle((0, 0) m, (420, 400) m)   wind 7 m/s from west"
    lanes = lanes_of(routes(world, drone(more=""), "height 20 m")["a"])
    assert abs(lanes.imag).sum() > 4 * abs(lanes.real).sum()


@pytest.mark.parametrize(("settings", "count"), [("", 10), ("overlap 50 %", 19), ("spacing 15 m", 13)])
def test_the_spacing_follows_the_swath_unless_it_is_given(settings, count):
    lanes = lanes_of(routes(BLOCK, robot(), f"{settings}   direction 0 deg")["a"], 350)
    assert sum(abs(lanes.imag) < 0.1) == count


@pytest.mark.parametrize("seed", range(20))
def test_a_dubins_path_joins_its_poses_and_bends_no_tighter_than_its_radius(seed):
    rng = np.random.default_rng(seed)
    start, end = (Pose(complex(*rng.uniform(0, 40, 2)), np.exp(1j * rng.uniform(0, 7))) for _ in range(2))
    paths = list(dubins_paths(start, end, 10))
    for path in paths:
        legs = np.array([start.ahead * 1e-9, *np.diff(path), end.ahead * 1e-9])
        assert all(abs(np.angle(legs[1:] / legs[:-1])) <= 1.01 * (abs(legs[1:]) + abs(legs[:-1])) / 2 / 10)
    lengths = [abs(np.diff(path)).sum() for path in paths]
    assert len(paths) >= 2 and lengths[0] <= min(lengths) * 1.005


def test_a_boat_skips_lanes_and_keeps_its_speed_in_turns():
    """Its radius is 29 m, and its lanes are 20 m apart."""
    boat = robot(at=(-200, 0), drive="speed 5 m/s   turn_speed 1   turn_rate 10 deg/s")
    finished = surveyed(BLOCK, boat).metrics["time"]
    result = surveyed(BLOCK, boat, more="metric far = a.distance", duration=f"{finished} s")
    assert result.metrics["far"] == pytest.approx(5 * finished, rel=0.04) and finished < 1.5 * 4000 / 5


@pytest.mark.parametrize("current", ["", "current 0.4 m/s to east"])
def test_a_boat_stays_on_a_lake_with_an_island(current):
    boat = robot(
        at=(30, 30), drive="speed 2 m/s   turn_speed 1   turn_rate 15 deg/s   clearance 3 m", view="range 15 m"
    )
    world = f"{HORSESHOE}   keep_out island = circle((50, 150) m, 15 m)   {current}"
    result = surveyed(world, boat, more="goal wet = stay_in(site)   metric afloat = wet.met", duration="90 min")
    assert result.metrics["met"] and result.metrics["afloat"]


def test_a_drone_does_not_stop_again_and_again_along_a_corridor():
    world = """region site = polygon((0, 0) m, (1500, 400) m, (3000, 0) m, (3000, 20) m, (1500, 420) m, (0, 20) m)"""
    flyer = robot(at=(0, 10), drive="speed 10 m/s   acceleration 2 m/s^2", view="range 30 m")
    assert surveyed(world, flyer).metrics["time"] < 1.25 * 3100 / 10


def test_work_is_shared_by_speed_and_swath():
    team = robot(drive="speed 2 m/s") + robot("b", (8, 5), "speed 4 m/s") + robot("c", (11, 5), view="range 20 m")
    world = "region site = rectangle((0, 0) m, (800, 800) m)"
    assert 1 < surveyed(world, team).metrics["time"] / (0.99 * 800 * 800 / (2 * 20 + 4 * 20 + 5 * 40)) < 1.15


@pytest.mark.parametrize("lost", ["a", "a.eye"])
@pytest.mark.parametrize("view", ["range 10 m", "range 14 m"])
def test_the_others_take_over_from_one_that_fails(lost, view):
    team = robot(view=view) + robot("b", (8, 5)) + robot("c", (11, 5))
    world = "region site = rectangle((0, 0) m, (800, 400) m)"
    result = surveyed(world, team, more=f"fault loss {{ fail {lost} at 300 s }}")
    assert result.metrics["met"] and result.metrics["time"] < 1.2 * (800 * 400 / 20 / 5 - 300) / 2


@pytest.mark.parametrize("charger", ["swap 60 s   packs 14", "rate 500 W", "swap 60 s   packs 1   rate 200 W"])
@pytest.mark.parametrize("wind", ["", "wind 6 m/s from west", "wind 5 m/s from north { gust 8 m/s }"])
def test_drones_come_back_in_time_resume_and_land_at_home(charger, wind):
    world = f"region site = rectangle((0, 0) m, (900, 500) m)   {wind}   charger pad at (0, -10) m {{ {charger} }}"
    more = """goal energy = track_energy(team)   metric lowest = energy.lowest in Wh
    metric away = a.distance_from_home   metric flown = a.distance + b.distance"""
    result = surveyed(world, drone() + drone("b", (10, 5)), "height 40 m", more=more)
    assert result.metrics["met"] and not mishaps(result) and when(result, "a", "charged")
    assert 0.1 * 30 < result.metrics["lowest"] < 0.22 * 30 and result.metrics["away"] < 0.01
    transits = 2 * (2 + len(when(result, "a", "charged") + when(result, "b", "charged"))) * 1030
    assert result.metrics["flown"] < 900 * 500 / 46 + transits


def test_with_too_few_packs_the_goal_is_missed_and_nobody_falls():
    world = "region site = rectangle((0, 0) m, (900, 900) m)   charger pad at (0, -10) m { swap 60 s   packs 1 }"
    result = surveyed(world, drone(), "height 40 m", more="metric swaps = a.swaps   metric away = a.distance_from_home")
    assert 0.1 < result.metrics["covered"] < 0.5 and result.metrics["swaps"] == 1 and result.metrics["away"] < 0.01
    assert not when(result, "a", "empty") and not when(result, "a", "blocked")


def test_in_too_strong_a_wind_it_says_so():
    result = surveyed(f"{BLOCK}   wind 11 m/s from east", drone(), "height 40 m")
    assert not result.metrics["met"] and "headway" in next(
        each.detail for each in result.log if each.event == "blocked"
    )


def test_a_sensor_that_misses_goes_over_the_ground_again():
    once, unsure = (surveyed(BLOCK, robot(view=f"range 10 m   probability {p}")).metrics for p in (1, 0.8))
    assert unsure["met"] and 2 < unsure["time"] / once["time"] < 3.3


def test_it_keeps_under_the_speed_at_which_its_sensor_is_blind():
    slow = surveyed(BLOCK, robot(view="range 10 m   max_speed 2 m/s")).metrics
    assert slow["met"] and slow["time"] == pytest.approx(4000 / 2, rel=0.1)


def test_it_goes_home_once_a_small_share_is_done():
    result = surveyed(BLOCK, robot(), goal="share 30 %", more="metric away = a.distance_from_home")
    assert 0.3 <= result.metrics["covered"] < 0.45 and result.metrics["away"] < 0.01


def test_it_leaves_out_a_yard_that_it_cannot_get_into():
    wall = "wall from (100, 50) m to (200, 50) m to (200, 150) m to (100, 150) m to (100, 50) m"
    result = surveyed(f"{BLOCK}   {wall}", robot(), goal="share 87 %")
    assert result.metrics["covered"] == pytest.approx(0.875, abs=0.005) and not mishaps(result)


def test_it_does_not_count_on_seeing_through_a_wall():
    result = surveyed(f"{BLOCK}   wall from (40, 53) m to (360, 53) m", robot(), "direction 0 deg", "share 99.5 %")
    assert result.metrics["met"] and result.metrics["time"] < 1.25 * 4000 / 5


def test_lost_orders_and_reports_cost_only_time():
    noise = "fault noise { drop 40 % of messages }"
    assert surveyed(BLOCK, robot() + robot("b", (9, 5)), more=noise).metrics["met"]


@pytest.mark.parametrize(
    ("robots", "settings", "words"),
    [
        (drone(), "", "needs a height"),
        (robot(), "overlap 100 %", "overlap is a share"),
        (robot(), "spacing 0 m", "spacing must be above 0"),
        (robot(), "spacing 1 cm", "the most is 5,000"),
    ],
)
def test_a_bad_setting_is_named(robots, settings, words):
    assert words in load(survey(BLOCK, robots, settings), None).run().error


def test_all_seeds_share_one_plan():
    mission = load(survey(HORSESHOE, robot(drive="speed 5 m/s   speed_noise 10 %")), None, "1 h")
    plan.cache_clear()
    assert len({mission.run(seed=seed).metrics["time"] for seed in range(3)}) > 1 and plan.cache_info().misses == 1


@pytest.mark.slow
def test_it_does_the_same_in_a_process_of_its_own():
    world = f"{BLOCK}   keep_out pond = circle((200, 100) m, 30 m)   charger pad at (0, -9) m {{ swap 9 s   packs 5 }}"
    mission = load(survey(world, drone(), "height 15 m"), None, "30 min")
    assert mission.run(middleware="stdio").metrics == pytest.approx(mission.run().metrics)


@pytest.mark.parametrize("seed", range(10))
def test_random_teams_cover_random_sites(seed):
    result = run(random_survey(seed), None, "3 h")
    assert result.metrics["met"] and result.metrics["lasted"]


@pytest.mark.parametrize(("number", "eth_length"), [(7, 13342), (13, 14611)])
def test_a_real_site_is_covered_by_a_shorter_route_than_the_eth_planners(number, eth_length):
    site = shared(f"studies/survey/site_{number}.geojson")
    found = measured(survey_of(site, "."), site, "out")
    assert found.covered >= 0.99 and found.own_covered == pytest.approx(found.covered, abs=0.01)
    assert found.intrusion == 0 and found.length < min(eth_length, 1.1 * found.area / 40)


@pytest.mark.slow
def test_fifteen_drones_are_nearly_fifteen_times_as_quick():
    one, many = (team_of(count, "site", ".").run().metrics["time"] for count in (1, 15))
    assert one / many > 0.85 * 193.1 / 13.8


def test_the_bundled_survey_is_short_has_no_python_and_keeps_its_clearance():
    mission = teamsmith.load("survey", set={"breeze": "7 m/s"})
    assert len(mission.path.read_text().splitlines()) <= 40 and not list(mission.path.parent.glob("*.py"))
    assert not mission.warnings and not mishaps(mission.run())
    mission.generate("geojson", "out")
    flown = shapely.from_geojson(Path("out/routes.geojson").read_text(encoding="utf-8"))
    rings = mission.path.with_name("farm.kml").read_text().split("<coordinates>")[2:4]
    zones = [[tuple(map(float, each.split(",")[:2])) for each in ring.split("<")[0].split()] for ring in rings]
    assert flown.distance(shapely.MultiPolygon([shapely.Polygon(each) for each in zones])) * 111_000 > 9.9
