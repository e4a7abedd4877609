"""Radios against oracles that share no code with them: shapely, arithmetic and fine sampling."""

import math
import random
import textwrap
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest
import shapely
from scipy.sparse.csgraph import connected_components
from scipy.stats import norm
from support import load, needs_simulator, when

import teamsmith
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.world import Obstacle, Wall, World
from teamsmith.navigation.propagation.links import turns
from teamsmith.navigation.propagation.solids import loss_records, passage, solids_of
from teamsmith.simulators.embedded import medium

pytestmark = pytest.mark.slow  # the first to run compiles the radio
on_both = pytest.mark.parametrize("simulator", ["embedded", pytest.param("ns2", marks=needs_simulator("ns2"))])
seen = []
TALK = "class Own(Onboard):\n    rate = 1\n    def on_tick(self): self.broadcast('hi')"
FORMS = {
    "packets": TALK,
    "swarm": "class Own(Swarm):\n    rate = 1\n    def control(self, views): return np.zeros((2, 2))",
    "mesh": """
        class Own(Mesh):
            rate, heartbeat = 1, 1
            def on_start(self): self.links = [(0, 1)]
            def control(self, views): return np.zeros((2, 3))
    """,
}
ONE_PACKET = """
    class Own(Onboard):
        def on_start(self):
            for _ in range(2 * (self.robot.name == "a")): self.broadcast("photo", size=10_000)
            if self.robot.top_speed: self.robot.follow([(12, 0), (5, 0)])
        def on_packet(self, event): seen.append(self.time)
"""


def mission(body, code="class Own(Onboard): pass", duration="10 s", by="by team", **metrics):
    seen.clear()
    header = f"import sys, numpy as np\nfrom teamsmith.algorithm import *\nseen = sys.modules[{__name__!r}].seen\n"
    Path("own.py").write_text(header + textwrap.dedent(code))
    formulas = "".join(f"metric {name} = {formula}\n" for name, formula in metrics.items())
    return load(f'{body}\nalgorithm x = "own.py:Own" {by}\n{formulas}', None, duration)


def played(*arguments, simulator="embedded", **options):
    run = mission(*arguments, **options).run(simulator=simulator)
    assert run.status == "ok", run.error
    return run


def pair(radio, gap=5, a="", b=""):
    return (
        f"type N {{ radio {{ {radio} }} }}\nrobot a : N at (0, 0) m {{ {a} }}\nrobot b : N at ({gap}, 0) m {{ {b} }}\n"
    )


def random_world(rng):
    """With each solid as a shapely polygon and a top."""

    def corners(count, x, y, size):
        angles = (math.tau * (k + 0.8 * rng.random()) / count for k in range(count))
        return [Point(x + (far := size * rng.uniform(0.7, 1)) * math.cos(a), y + far * math.sin(a)) for a in angles]

    walls, obstacles, bodies = [], [], []
    for _ in range(4):
        ring = corners(5, rng.uniform(-12, 12), rng.uniform(-12, 12), rng.uniform(0.2, 4))
        obstacles.append(Obstacle(name="", shape=Shape(corners=ring), height=rng.choice([None, 2.0, 4.0])))
        line, thickness = corners(3, rng.uniform(-12, 12), rng.uniform(-12, 12), 5), rng.choice([0.0, 0.3])
        walls.append(Wall(name="", outline=Shape(corners=line), thickness=thickness, height=rng.choice([None, 3.0])))
        bodies.append((shapely.Polygon(ring), obstacles[-1].height))
        bodies.append((shapely.LineString(line).buffer(max(thickness / 2, 1e-5), 4), walls[-1].height))
    outer, block, court = (shapely.Polygon(corners(9, 0, 0, size)) for size in (22, 5, 2))
    walls += [Wall(name="", outline=Shape(corners=ring.exterior.coords[:]), map="m") for ring in (court, outer, block)]
    bodies.append((shapely.box(-99, -99, 99, 99) - outer | (block - court), None))
    return World(walls=walls, obstacles=obstacles), bodies


def walls_and_depth(bodies, start, end):
    line, length, parts = shapely.LineString([start[:2], end[:2]]), math.dist(start, end), []
    for body, top in bodies:
        for piece in shapely.get_parts(line & body):
            if piece.length:
                shares = [line.project(shapely.Point(point), normalized=True) for point in piece.coords]
                heights = [(length * share, start[2] + share * (end[2] - start[2])) for share in shares]
                parts.append(shapely.LineString(heights) & shapely.box(-1, -1, 999, top or 999))
    spans = [shapely.box(part.bounds[0], 0, part.bounds[2] + 1e-3, 1) for part in parts if part.length]
    depths = [span.area - 1e-3 for span in shapely.get_parts(shapely.union_all(spans))]
    return sum(1 + (depth > 1) for depth in depths), sum(depths)


@pytest.mark.parametrize("seed", range(5))
def test_the_way_through_solids_is_that_of_shapely(seed):
    rng, crossed = random.Random(seed), 0
    world, bodies = random_world(rng)
    places = [(rng.uniform(-15, 15), rng.uniform(-15, 15), rng.choice([0.0, rng.uniform(0, 6)])) for _ in range(30)]
    free = [
        p for p in places if not any(p[2] < (top or 99) and body.contains(shapely.Point(p)) for body, top in bodies)
    ]
    for start, end in combinations(free, 2):
        expected = walls_and_depth(bodies, start, end)
        assert passage(solids_of(world), start, end) == pytest.approx(expected, abs=0.01)
        assert passage(solids_of(world), end, start) == pytest.approx(expected, abs=0.01)
        crossed += expected[0] > 0
    assert crossed > 50


@pytest.mark.parametrize("angle", [0, 0.3, math.pi / 2, 2, 4])
def test_lines_along_faces_and_through_corners_lose_the_same_however_the_world_is_turned(angle):
    def moved(*points):
        return [Point((z := complex(*point) * np.exp(1j * angle) + 5e5).real, z.imag) for point in points]

    blocks = [moved((x, 0), (x + 2, 0), (x + 2, 2), (x, 2)) for x in (0, 2)]
    bend = Wall(name="", outline=Shape(corners=moved((9, -1), (10, 1), (9, 3))))
    solids = solids_of(World(obstacles=[Obstacle(name="", shape=Shape(corners=each)) for each in blocks], walls=[bend]))
    for line, expected in {
        ((-1, 0), (5, 0)): (0, 0),
        ((-1, 1), (1, -1)): (0, 0),
        ((2, -1), (2, 3)): (2, 2),
        ((-1, -1), (3, 3)): (2, math.sqrt(8)),
        ((8, 1), (12, 1)): (1, 0),
    }.items():
        assert passage(solids, *((*point, 0.0) for point in moved(*line))) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("solid", "radio", "decibels"),
    [
        ("wall from (5, -9) m to (5, 9) m { thickness 50 cm }", "", 9.2),
        ("obstacle o = rectangle((3, -9) m, (7, 9) m)", "", 19.6),
        ("obstacle o = rectangle((3, -9) m, (7, 9) m)", "wall_loss 2   solid_loss 1", 8),
        ("obstacle o = rectangle((3, -9) m, (7, 9) m) { height 1 m }", "", 0),
    ],
)
def test_packets_broadcasts_and_links_lose_the_same_in_a_solid(form, solid, radio, decibels):
    flyer, needed = "altitude 2 m   drive { speed 1 m/s   climb 1 m/s }", 10 * 10 ** (decibels / 30)
    for factor in (0.999, 1.001):
        body = pair(f"range {factor * needed} m   exponent 3   {radio}", 10, flyer, flyer)
        body += f"world {{ {solid} }}\ngoal net = keep_connected(team)"
        found = played(body, FORMS[form], heard="b.packets_received", whole="net.met", measure="net.lambda2").metrics
        assert list(found.values()) == ([10, True, 2] if factor > 1 else [0, False, 0])


@needs_simulator("ns2")
def test_ns2_refuses_solids_that_would_weaken_its_packets():
    wall = "world { wall from (2, -9) m to (2, 9) m }"
    with pytest.raises(teamsmith.InputError, match="wall_loss and solid_loss of the radio of a, b"):
        mission(pair("range 9 m") + wall, TALK).run(simulator="ns2")
    body = pair("range 9 m   wall_loss 0   solid_loss 0") + wall
    assert played(body, TALK, simulator="ns2", heard="b.packets_received").metrics["heard"] >= 9


@pytest.mark.parametrize("seed", range(12))
def test_splits_are_those_that_fine_sampling_finds(seed):
    rng, count = random.Random(seed), 4
    world = World(obstacles=random_world(rng)[0].obstacles) if seed % 2 else World()
    paths = []
    for _ in range(count):
        knots = np.zeros((rng.randrange(4, 9), 8))
        knots[:, 0] = [0, *sorted(rng.uniform(0, 100) for _ in knots[2:]), 100]
        knots[:, 1:4] = [(rng.uniform(-14, 14), rng.uniform(-14, 14), rng.uniform(0, 5)) for _ in knots]
        paths.append(knots)
    solids, radios = solids_of(world), loss_records([None] * count)
    radios["reach"], radios["wall_loss"], radios["solid_loss"] = [rng.uniform(13, 17) for _ in paths], 3, 0.4

    def is_whole(time):
        places, links = (
            [tuple(np.interp(time, k[:, 0], k[:, axis]) for axis in (1, 2, 3)) for k in paths],
            np.eye(count),
        )
        for i, j in combinations(range(count), 2):
            walls, depth = passage(solids, places[i], places[j])  # which is held to shapely above
            needed = math.dist(places[i], places[j]) * 10 ** ((3 * walls + 0.4 * depth) / 20)
            links[i, j] = needed <= radios["reach"][[i, j]].min()
        return connected_components(links, directed=False)[0] == 1

    firsts = np.cumsum([0, *map(len, paths)])
    times, states = np.transpose(turns(solids, radios, np.concatenate(paths), firsts, 0.0, 100.0))
    assert len(times) > 1
    for time in [*np.linspace(0.01, 99.99, 700), *(times[1:] - 1e-6), *(times + 1e-6)]:
        assert is_whole(time) == states[np.searchsorted(times, time, side="right") - 1]


STEPS = pytest.mark.parametrize("step", ["0.01 s", "0.1 s", "1 s"])
DRIVE = "drive { speed 1 m/s   turn_rate 1e6 rad/s }"


@STEPS
@pytest.mark.parametrize(
    ("extra", "route", "first", "splits"),
    [
        ("", "(10.05, 0), (5, 0)", 5, 1),
        ("fault f { fail b.radio at 0.13 s for 0.02 s every 1 s }", "(6, 0)", 0.13, 10),
        ("fault f { weaken a to 4 m at 2.25 s for 0.01 s }", "(6, 0)", 2.25, 1),
        ("fault f { drop packets from b during 3.31 s .. 3.32 s }", "(6, 0)", 3.31, 1),
        ("world { region r = rectangle((7.3, -1) m, (7.4, 1) m) } fault f { drop packets in r }", "(9, 0)", 2.3, 1),
        ("world { obstacle pole = rectangle((2, 1) m, (2.01, 1.01) m) }", "(5, 4)", 5 / 2.01, 1),
    ],
)
def test_short_splits_are_found_at_their_own_times(step, extra, route, first, splits):
    body = f"time_step {step}\n{pair('range 10 m', b=DRIVE)}{extra}\ngoal net = keep_connected(team)"
    code = f"class Own(Algorithm):\n    def on_start(self): self.robots[1].follow([{route}])"
    run = played(body, code, by="", splits="net.violations", whole="net.connected")
    assert run.metrics == {"splits": splits, "whole": True}
    assert when(run, "net", "violated") == [pytest.approx(first, abs=1e-3)]


@pytest.mark.parametrize(("fault", "time"), [("", 5), ("fault f { fail a.radio at 1.234 s }", 1.234)])
def test_an_algorithm_hears_of_a_split_on_time(fault, time):
    code = """
        class Own(Algorithm):
            def on_start(self): self.robots[1].go_to((20, 0))
            def on_goal(self, event): seen.append(self.time)
    """
    played(f"{pair('range 10 m', b=DRIVE)}{fault}\ngoal net = keep_connected(team)", code, by="")
    assert seen == [pytest.approx(time + 0.01, abs=0.011)]


@pytest.mark.parametrize("seed", range(8))
def test_a_link_needs_its_share_of_packets(seed):
    rng = random.Random(seed)
    loss, drop, shadowing, gap = rng.uniform(0, 0.7), rng.uniform(0, 0.7), rng.choice([0, 6]), rng.uniform(3, 9)
    arriving = (1 - loss) * (1 - drop) * (norm.sf(20 * math.log10(gap / 10) / shadowing) if shadowing else 1)
    body = pair(f"range 10 m   loss {loss}   shadowing {shadowing}", gap)
    body += f"fault f {{ drop {100 * drop} % of packets from a }}\n"
    for name, factor in {"lax": 0.999, "strict": 1.001}.items():
        body += f"goal {name} = keep_connected(team) {{ delivery {factor * arriving} }}\n"
    assert played(body, one="lax.met", other="strict.met").metrics == {"one": True, "other": False}


@pytest.mark.parametrize(
    ("fault", "pack", "robots", "expected"),
    [
        ("", 4, "team", [False, 2, 0, 1 / 3]),
        ("fail c at 4 s", 99, "team", [True, 2, 2, 1]),
        ("fail c.battery at 4 s", 99, "team", [True, 2, 2, 1]),
        ("drain c by 100 % at 4 s", 99, "team", [False, 2, 0, 1 / 3]),
        ("fail c at 4 s", 99, "a, c", [False, 1, 0, 0]),
    ],
)
def test_running_flat_is_no_way_to_stay_connected(fault, pack, robots, expected):
    body = (
        pair("range 10 m") + f"robot c : N at (0, 5) m {{ power {{ idle 1 W }}   battery {{ capacity {pack} J }} }}\n"
    )
    body += f"goal net = keep_connected({robots})\n" + (f"fault f {{ {fault} }}" if fault else "")
    results = {f"m_{name}": f"net.{name}" for name in ("met", "survivors", "lambda2", "informed")}
    run = played(body, FORMS["swarm"].replace("(2, 2)", "(3, 2)"), **results)
    assert list(run.metrics.values()) == pytest.approx(expected)
    assert when(run, "net", "violated") == ([] if expected[0] else [pytest.approx(4)])


@STEPS
@pytest.mark.parametrize(
    ("pack", "fault", "expected"),
    [
        (99, "", [True, 14, 1]),
        (0.5, "", [False, 0, 0]),
        (3, "", [False, 4, 4 / 14]),
        (99, "fail a at 3 s", [True, 4, 1]),
    ],
)
def test_items_that_an_empty_battery_leaves_unmade_are_lost(step, pack, fault, expected):
    body = pair("range 9 m", a=f"power {{ idle 1 W }}   battery {{ capacity {pack} J }}")
    body += f"time_step {step}\ngoal keep = preserve(a) {{ every 0.7 s   size 1 B }}\n"
    code = "class Own(Onboard):\n    def on_item(self, item): seen.append(self.time); self.replicate(item)"
    run = played(body + (fault and f"fault f {{ {fault} }}"), code, m="keep.met", n="keep.made", share="keep.achieved")
    assert list(run.metrics.values()) == pytest.approx(expected)
    assert seen == pytest.approx([0.7 * (k + 1) for k in range(expected[1])])


def mixed(bits):
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> shift)) * factor % 2**64
    return bits


@pytest.mark.parametrize("shadowing", [0, 2, 9])
def test_the_receivers_are_those_that_a_look_at_every_radio_finds(shadowing):
    count, rng = 150, np.random.default_rng(shadowing)
    places, ranges = rng.integers(0, (30, 30, 3), (count, 3)) * 20.0, rng.uniform(30, 200, count)
    radios, slots = np.zeros(count, medium.RADIO), np.zeros(count + 1, medium.SLOT)
    radios["key"], slots["next"][:-1] = rng.integers(2**63, size=count), np.arange(1, count + 1)
    radios["exponent"], radios["shadowing"], radios["rate"], radios["queue"] = 3, shadowing, math.inf, 1
    keys, expected = radios["key"].tolist(), set()
    for sender, receiver in permutations(range(count), 2):
        luck = mixed(mixed((keys[sender] + 0x9E3779B97F4A7C15) % 2**64) ^ keys[receiver])
        fade = shadowing * math.sqrt(-2 * math.log(luck / 2**64)) * math.cos(math.tau * mixed(luck) / 2**64)
        if math.dist(places[sender], places[receiver]) <= ranges[sender] * 10 ** (fade / 30):
            expected.add((sender + 1, receiver))
    packets = np.array([(sender + 1, sender, -1, 100, 0) for sender in range(count)], float)
    air = np.empty((0, medium.SIGNAL_COLUMNS))
    receptions = medium.carry(radios, slots, solids_of(World()), places, ranges, packets, air, 1.0)[1]
    assert sorted(map(tuple, receptions[:, :2].tolist())) == sorted(expected) and len(expected) > 10 * count


def test_radios_with_a_rate_share_what_the_channel_can_carry():
    code = "class Own(Onboard):\n    def on_start(self): [self.send('a', 'x', size=1000) for _ in range(200)]"
    got = {}
    for shared in ("", "shared false"):
        body = f"type N {{ radio {{ range 9 m   rate 10 kB/s   {shared} }} }}"
        body += "\nworld { region r = rectangle((0, 0) m, (4, 4) m) }\nrobot a : N at (-1, 0) m\nrobot s[4] : N in r"
        got[shared] = played(body, code, got="a.bytes_received").metrics["got"]
    assert 50_000 < got[""] < 100_000 and got["shared false"] == 400_000


def test_ticks_of_robots_on_a_quiet_channel_do_not_meet():
    body = "world { region r = rectangle((0, 0) m, (4, 4) m) }\nrobot s[8] in r { radio { range 9 m   rate 1 Mbit/s } }"
    assert played(body, TALK, "50 s", heard="sum(team.packets_received)").metrics["heard"] == 8 * 7 * 50


SLOW_RADIO = "range 10 m   rate 5 kB/s   shared false   send_power 2 W   receive_power 1 W"


@STEPS
@pytest.mark.parametrize(
    ("fault", "a", "b", "arrivals", "energies"),
    [
        ("", "", "", [2, 4], [8, 4]),
        ("fail a at 0.75 s", "", "", [], [1.5, 0.75]),
        ("fail a.radio at 0.75 s for 0.01 s", "", "", [], [1.5, 0.75]),
        ("fail a at 2 s", "", "", [2], [4, 2]),
        ("fail b.radio at 0.75 s for 0.01 s", "", "", [4], [8, 2.75]),
        ("weaken a to 4 m at 0.75 s for 0.01 s", "", "", [4], [8, 2.75]),
        ("", "battery { capacity 5 J }", "", [2], [5, 2.5]),
        ("", "", "battery { capacity 2.5 J }", [2], [8, 2.5]),
    ],
)
def test_a_packet_and_its_power_end_with_either_radio(step, fault, a, b, arrivals, energies):
    body = f"time_step {step}\n{pair(SLOW_RADIO, a=a, b=b)}" + (fault and f"fault f {{ {fault} }}")
    results = {f"{name}_{result}": f"{name}.{result}" for result in ("radio_energy", "energy_used") for name in "ab"}
    run = played(body, ONE_PACKET, got="b.bytes_received", **results)
    assert seen == pytest.approx(arrivals)
    assert list(run.metrics.values()) == pytest.approx([10_000 * len(arrivals), *energies, *energies])


@pytest.mark.parametrize("poll", ["", "poll 0.5 s"])
@pytest.mark.parametrize("seed", range(10))
def test_random_packets_and_outages_leave_what_arithmetic_does(seed, poll):
    rng = random.Random(seed)
    sends = {name: sorted((rng.uniform(0, 8), rng.randrange(50, 600)) for _ in range(15)) for name in "ab"}
    outages = {name: [(t := rng.uniform(0, 9), t + rng.uniform(0.01, 0.5)) for _ in range(3)] for name in "ab"}

    def is_out(name, start, end):
        return any(first < end and start < last for first, last in outages[name])

    expected = []
    for sender, receiver in ("ab", "ba"):
        free_at, total = 0.0, 0
        for ready, size in sends[sender]:
            start = max(ready, free_at)
            if not is_out(sender, ready, start):
                free_at = min([start + size / 1000, *(first for first, _ in outages[sender] if first > start)])
                total += size * (
                    not is_out(sender, ready, start + size / 1000) and not is_out(receiver, start, free_at)
                )
        expected.append(total)
    code = f"""
        class Own(Onboard):
            def on_start(self):
                for time, size in {sends}[self.robot.name]: self.set_timer(str(time), time, data=size)
            def on_timer(self, event): self.broadcast("x", size=event.data)
    """
    faults = (f"fail {name}.radio during {first} s .. {last} s" for name in "ab" for first, last in outages[name])
    body = pair(f"range 9 m   rate 1 kB/s   shared false   {poll}") + f"fault f {{ {'   '.join(faults)} }}"
    assert (
        list(played(body, code, "20 s", one="b.bytes_received", other="a.bytes_received").metrics.values()) == expected
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_busy_polled_channel_outlasts_failures_between_its_polls(seed):
    radio = f"range 8 m   rate 2 kB/s   queue 4   poll 1 s   shared {str(seed > 2).lower()}"
    body = f"world {{ region r = rectangle((0, 0) m, (9, 9) m) }}\nrobot s[6] in r {{ radio {{ {radio} }} }}"
    body += "\nfault f { fail team at exponential(2 s) for 0.3 s every 1.7 s }"
    body += "\ngoal keep = preserve(team) { every uniform(0.1 s, 0.4 s)   size 200 B }"
    code = "class Own(Onboard):\n    def on_item(self, item): self.replicate(item)"
    run = mission(body, code, "30 s", sent="sum(team.packets_sent)", made="keep.made", held="keep.copies").run(
        seed=seed
    )
    assert run.status == "ok" and 0 < run.metrics["sent"] < run.metrics["made"] < run.metrics["held"]


def test_power_counts_for_a_packet_that_is_still_on_the_air_at_the_end():
    assert played(pair(SLOW_RADIO), ONE_PACKET, "1.5 s", used="a.radio_energy").metrics["used"] == pytest.approx(3)


def test_a_receiver_that_leaves_and_comes_back_has_missed_the_packet():
    played(pair("range 10 m   rate 800 B/s   shared false", b=DRIVE), ONE_PACKET, "30 s")
    assert seen == pytest.approx([25])


@on_both
def test_a_sender_that_fails_stops_on_a_shared_channel_too(simulator):
    body = pair(SLOW_RADIO.replace("shared false", "")) + "fault f { fail a at 1 s for 0.5 s }"
    found = played(body, ONE_PACKET, simulator=simulator, got="b.bytes_received", used="a.radio_energy").metrics
    assert found == {"got": 0, "used": pytest.approx(2, abs=0.002 if simulator == "embedded" else 0.21)}


def test_a_packet_that_is_cut_off_frees_the_channel():
    code = """
        class Own(Onboard):
            def on_start(self): self.set_timer("send", {"a": 0, "b": 0.5, "c": 99}[self.robot.name])
            def on_timer(self, event): self.broadcast("x", size=1e6 if self.robot.name == "a" else 972)
            def on_packet(self, event): seen.append(self.time)
    """
    played(pair("range 10 m   rate 1 kB/s") + "robot c : N at (0, 5) m\nfault f { fail a at 1 s }", code)
    assert seen == [pytest.approx(2, abs=1e-3)]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("fault", "heard"), [("fail b.drive", 8), ("fail a.radio", 6), ("fail b", 6)])
def test_a_delayed_packet_needs_both_radios_all_the_way(form, fault, heard):
    body = pair("range 9 m   delay 2.05 s", b=DRIVE) + f"fault f {{ {fault} at 3.5 s for 0.01 s }}"
    assert played(body, FORMS[form], heard="b.packets_received").metrics == {"heard": heard}


RELAY = """
    class Own(Onboard):
        def on_start(self):
            if self.robot.name == "a": self.broadcast("x", size=100)
        def on_packet(self, event):
            seen.append(self.time)
            if len(seen) < 4: self.broadcast("x", size=100)
"""


@STEPS
@pytest.mark.parametrize(
    ("radio", "b", "times"),
    [
        ("", "", [0.01, 0.02, 0.03, 0.04]),
        ("delay 3 ms", "", [0.013, 0.026, 0.039, 0.052]),
        ("poll 0.25 s", "", [0.25, 0.5, 0.75, 1]),
        ("poll 0.25 s   send_power 1 W", "", [0.25, 0.5, 0.75, 1]),
        ("", "radio { poll 0.25 s }", [0.25, 0.27, 0.5, 0.54]),
    ],
)
def test_each_hop_takes_its_own_time(step, radio, b, times):
    played(f"time_step {step}\n" + pair(f"range 9 m   rate 10 kB/s   shared false   {radio}", b=b), RELAY)
    assert seen == pytest.approx(times)


@STEPS
def test_software_that_polls_gets_its_items_then_and_copies_them_a_poll_after_they_were_made(step):
    code = """
        class Own(Onboard):
            def on_item(self, item): seen.extend((item.time, self.time)); self.replicate(item)
            def on_copy(self, event): seen.append(self.time)
    """
    body = pair("range 9 m   rate 1 kB/s   poll 0.5 s") + "goal keep = preserve(a) { every 3.4 s   size 200 B }"
    played(f"time_step {step}\n{body}", code, "6 s")
    assert seen == pytest.approx([3.4, 3.5, 4.5])


CENTRAL = """
    class Own(Algorithm):
        def on_start(self):
            self.set_timer("order", 1, repeat=True); self.on_timer(None)
        def on_timer(self, event):
            if self.time < 6:
                for robot in self.robots: robot.report(robot.name, self.time)
            if self.time == 3: self.robots[0].alert_below(92)
        def on_message(self, event): seen.append((event.topic, event.data))
        def on_failure(self, event): seen.append(("failed", event.part))
        def on_recovery(self, event): seen.append(("recovered", event.part))
        def on_energy(self, event): seen.append(("low", round(self.time)))
"""
FAILED, BACK = ("failed", "radio"), ("recovered", "radio")


@pytest.mark.parametrize(
    ("fault", "reports", "news"),
    [
        ("fail a.radio at 0 s", [], [FAILED]),
        ("fail a.radio during 1.5 s .. 3.5 s   fail a.drive at 2 s", [0, 1, 4, 5], [FAILED, BACK]),
        ("fail a.radio during 1.5 s .. 2.5 s", [0, 1, 3, 4, 5], [FAILED, BACK, ("low", 8)]),
        ("fail a.radio at 5.5 s   fail a at 9 s   delay reports from a by 2 s", [0, 1, 2, 3], [FAILED]),
        ("fail a during 1.5 s .. 3.5 s", range(6), [("failed", None), ("recovered", None), ("low", 10)]),
    ],
)
def test_a_central_algorithm_is_out_of_touch_while_a_radio_has_failed(fault, reports, news):
    parts = "radio { range 1 m }   power { idle 1 W }   battery { capacity 100 J }"
    played(f"robot a : Rover at (0, 0) m {{ {parts} }}\nrobot b at (50, 0) m\nfault f {{ {fault} }}", CENTRAL, by="")
    assert [data for topic, data in seen if topic == "a"] == list(reports)
    assert [data for topic, data in seen if topic == "b"] == list(range(6))
    assert [each for each in seen if each[0] not in "ab"] == news


def test_a_variable_set_on_board_is_not_heard_through_a_failed_radio():
    code = """
        class Own(Algorithm):
            def on_variable(self, event): seen.append(event.value)
        class Robots(Onboard):
            rate = 1
            def on_tick(self): self.set_variable("news", self.time)
    """
    body = pair("range 1 m") + "variable news { per_robot   to_algorithm }\nfault f { fail a.radio at 2.5 s }"
    played(body, code, by='{ onboard o = "own.py:Robots" by a }')
    assert seen == [0, 1, 2]


def test_a_poll_brings_no_packet_that_was_sent_out_of_range():
    code = """
        class Own(Onboard):
            def on_start(self): self.robot.go_to((10, 0)) if self.robot.top_speed else self.broadcast("hi", size=999)
    """
    body = pair("range 20 m   rate 8 kbit/s   poll 10 s", gap=100, b="drive { speed 10 m/s }")
    assert played(body, code, "30 s", heard="b.packets_received").metrics["heard"] == 0


@pytest.mark.parametrize(("radio", "fault"), [("delay 11 s", ""), ("", "fault f { delay packets by 11 s }")])
def test_a_link_that_is_slower_than_the_mission_is_none(radio, fault):
    assert not played(f"{pair(f'range 9 m {radio}')} {fault} goal net = keep_connected(team)", met="net.met").metrics[
        "met"
    ]


def test_a_later_fault_does_not_excuse_running_flat():
    body = pair("range 9 m", a="battery { capacity 1 J }   power { idle 2 W }")
    body += "fault f { fail a at 0.7 s } goal data = preserve(team) { every 1 s   size 1 kB }"
    assert played(body, share="data.achieved").metrics["share"] == 0.5


def test_a_swarm_is_slowed_between_two_calls():
    code = "class Own(Swarm):\n    rate = 0.2\n    def control(self, views): return np.array([[0, 1.0], [0, 1.0]])"
    drive = "drive { speed 1 m/s   holonomic }"
    body = pair("range 9 m", a=drive, b=drive) + "fault f { slow a to 10 % at 0.5 s for 3 s }"
    assert played(body, code, way="a.distance").metrics["way"] == pytest.approx(10 - 3 * 0.9)
