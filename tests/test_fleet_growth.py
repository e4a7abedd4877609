"""The indexes that keep large fleets and long routes cheap give the answers of a look at everything."""

import math
from itertools import combinations, pairwise

import numpy as np
import pytest
from support import run

from teamsmith.algorithm import Point, Site, TripEstimate
from teamsmith.stock.routing import Pool, untangled
from teamsmith.stock.trips import Trips

ROAM = """def on_start(self):
    for robot in self.robots: robot.roam(self.regions["yard"], pause=5)"""
ZONES = "   ".join(
    f"zone z{abs(n)} = rectangle(({n}, {n}) m, ({n + 6}, {n + 6}) m) {{ capacity 1 }}" for n in (-24, -3, 18)
)


@pytest.mark.parametrize("zones", ["", ZONES], ids=["open", "zones"])
def test_traffic_is_the_same_whatever_the_width_of_the_stripes(zones, monkeypatch):
    """The widest hold every robot, and the narrowest repeat within the yard."""
    body = f"""world {{ region yard = rectangle((-30, -30) m, (30, 30) m)   {zones} }}
        robot small[110] in yard {{ drive {{ speed 1 m/s   acceleration 1 m/s^2 }} }}
        robot large[20] in yard {{ radius 0.8 m   drive {{ speed 2 m/s   separation 0.5 m }} }}
        metric driven = sum(team.distance)   metric waited = sum(team.traffic_wait)"""
    results = []
    for width in (1e6, 24.0, 0.1):
        monkeypatch.setattr("teamsmith.navigation.traffic.stripes._WIDTH", width)
        results.append(run(body, ROAM, "60 s").metrics)
    assert results[0] == results[1] == results[2] and results[0]["waited"] > 0


class Walker:
    """Eastward metres take so many seconds, and others one."""

    radius, top_speed, drive, flow = 0.3, 1.0, None, (0.0, 0.0)

    def __init__(self, eastward):
        self._eastward = eastward

    def estimate_trip(self, end, start):
        distance = math.dist(start, end)
        return TripEstimate([], distance, distance * (self._eastward if end[0] > start[0] else 1))


@pytest.mark.parametrize("eastward", [1, 9, math.inf])
@pytest.mark.parametrize("side", [15, 1000], ids=["with ties", "scattered"])
def test_a_pool_gives_the_nearest_of_all_that_are_left(side, eastward):
    places, robot = [Point(*each) for each in np.random.default_rng(0).integers(0, side, (300, 2))], Walker(eastward)
    trips, left, here = Trips([robot], ()), list(range(1, 300)), places[0]
    pool = Pool(places, left)
    while left:
        time, number = min((round(trips.time(robot, here, places[each]), 6), each) for each in left)
        assert pool.nearest(trips, robot, here) == (time, number)
        pool.discard(number)
        left.remove(number)
        here = places[number]
    assert not pool


def untangle(robot, points):
    sites = [Site(name=f"s{number}", position=point) for number, point in enumerate(points[1:])]
    route = untangled(Trips([robot], sites), robot, points[0], sites, points[0])
    assert sorted(route, key=sites.index) == sites
    return [points[0], *(site.position for site in route), points[0]]


def test_a_tangled_ring_becomes_the_ring():
    turns = [turn for start in range(0, 300, 10) for turn in start + np.random.default_rng(start).permutation(10)]
    route = untangle(Walker(1), [Point(200 * math.cos(a), 200 * math.sin(a)) for a in np.array(turns) * math.tau / 300])
    assert sum(math.dist(*leg) for leg in pairwise(route)) == pytest.approx(300 * 400 * math.sin(math.pi / 300))


@pytest.mark.parametrize("seed", range(5))
def test_no_stretch_of_a_short_route_is_worth_turning_and_none_is_turned_against_the_traffic(seed):
    points = [Point(*each) for each in np.random.default_rng(seed).uniform(0, 50, (25, 2)).round(2).tolist()]
    for (a, b), (c, d) in combinations(pairwise(untangle(Walker(1), points)), 2):
        assert math.dist(a, b) + math.dist(c, d) <= math.dist(a, c) + math.dist(b, d) + 1e-5
    trips = Trips([slow := Walker(9)], ())
    better = untangle(slow, points)
    assert trips.time(slow, *better) < trips.time(slow, *points, points[0])
    assert trips.time(slow, *untangle(slow, better[:-1])) <= trips.time(slow, *better)


def mixed_fleet(dispatcher):
    places = np.random.default_rng(3).uniform(1, 39, (30, 2)) + np.array([(42 * (n % 2), 0) for n in range(30)])
    stations = "   ".join(f"s{n} at ({x:.2f}, {y:.2f}) m" for n, (x, y) in enumerate(places))
    return f"""world {{ region yard = rectangle((0, 0) m, (38, 40) m)   wall from (41, 0) m to (41, 30) m
            sites stations {{ {stations} }} }}
        robot quick[6] in yard {{ drive {{ speed 2 m/s }}   max_load 5 kg }}
        robot slow[8] in yard {{ drive {{ speed 1 m/s }} }}
        algorithm x = "stock:{dispatcher}"
        goal plain = deliver(stations) {{ rate 500 /h   load 5 s   weight uniform(1 kg, 9 kg) }}
        goal urgent = deliver(stations) {{ rate 200 /h   priority 1 }}
        metric lead = plain.mean_lead_time   metric hurry = urgent.mean_lead_time
        metric driven = sum(team.distance)"""


@pytest.mark.parametrize("dispatcher", ["FirstCome", "Nearest", "Assignment"])
def test_a_dispatcher_pairs_as_if_it_estimated_every_trip(dispatcher, monkeypatch):
    quick = run(mixed_fleet(dispatcher), duration="15 min").metrics
    monkeypatch.setattr("teamsmith.stock.trips._bound", lambda robot, is_flat: (0.0, 0.0))
    assert quick == run(mixed_fleet(dispatcher), duration="15 min").metrics and quick["driven"] > 1000
