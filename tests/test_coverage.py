"""`cover` against shapely, arithmetic and fine sampling."""

import math
from functools import partial

import numpy as np
import pytest
import shapely
from monitoring import at, follow, path, shape, star
from PIL import Image
from support import run, when

from teamsmith.model.geometry import Point, Shape
from teamsmith.model.hardware import Drive, Robot, Sensor
from teamsmith.model.track import HEADING, X, Y, Z
from teamsmith.model.world import Obstacle, Wall, World

CLOSE = 0.002  # of the whole ground


def box(west, south, east, north):
    return [(west, south), (east, south), (east, north), (west, north)]


def driven(points, speed=1.0):
    """It turns in no time."""
    points = np.array(points, float)
    ways = np.diff(points[:, :2], axis=0)
    times = np.append(0, np.hypot(*ways.T).cumsum()) / speed
    headings = np.unwrap(np.arctan2(ways[:, 1], ways[:, 0]))
    return path(times.repeat(2)[1:-1], points.repeat(2, axis=0)[1:-1], headings.repeat(2))


def cover(outlines, paths, *sensors, speed=1.0, **options):
    sensors = tuple(Sensor(name=f"s{number}", **each) for number, each in enumerate(sensors))
    drive = Drive(name="", speed=speed)
    robots = [
        Robot(name=f"r{number}", home=Point(*own[0, [X, Y]]), heading=own[0, HEADING], drive=drive, sensors=sensors)
        for number, own in enumerate(paths)
    ]
    regions = [each if isinstance(each, Shape) else shape(each) for each in outlines]
    return follow("cover", robots, paths, regions=regions, **options)


def share(swept, ground):
    return shapely.intersection(swept, ground).area / ground.area


def lanes(width, places):
    return [(x, y) for lane, y in enumerate(places) for x in ((width, 0) if lane % 2 else (0, width))]


def clutter(rng, heights=False):
    """A world, and its solids for shapely, each with its height."""
    outlines = [star(rng, rng.uniform(0, 30, 2), 3) for _ in range(3)]
    lines = [rng.uniform(5, 25, 2) + rng.uniform(-5, 5, (3, 2)) for _ in range(2)]
    tops = [rng.choice([None, 1.0, 2.5]) if heights else None for _ in range(5)]
    world = World(
        obstacles=tuple(Obstacle(name="o", shape=shape(outlines[each]), height=tops[each]) for each in range(3)),
        walls=tuple(
            Wall(name="w", outline=shape(lines[each]), thickness=each, height=tops[3 + each]) for each in (0, 1)
        ),
    )
    solids = [*map(shapely.Polygon, outlines), shapely.LineString(lines[0]), shapely.LineString(lines[1]).buffer(0.5)]
    return world, solids, tops


@pytest.mark.parametrize("seed", range(10))
def test_discs_sweep_the_open_ground_of_overlapping_regions(seed):
    rng = np.random.default_rng(seed)
    outlines, radius = [star(rng, rng.uniform(5, 25, 2), 14) for _ in range(3)], rng.choice([0.05, 0.5, 3])
    (world, solids, _), routes = clutter(rng), rng.uniform(0, 30, (2, 8, 2))
    paths = [path(np.linspace(0, 50, 8), route) for route in routes]
    ground = shapely.union_all(shapely.polygons(outlines)) - shapely.union_all(solids)
    swept = shapely.union_all(shapely.buffer(shapely.linestrings(routes), radius, quad_segs=64))
    found = cover(outlines, paths, {"range": radius, "through_walls": True}, world=world, cuts=rng.uniform(0, 50, 9))
    assert found.covered == pytest.approx(share(swept, ground), abs=CLOSE)


@pytest.mark.parametrize(
    ("outline", "route", "radius"),
    [
        (box(0, 0, 1000, 1000), lanes(1000, range(25, 1000, 50)), 1),
        (box(0, 0, 1000, 1000), lanes(1000, np.arange(0.3, 1000, 2)), 0.15),
        (box(0, 0, 1024, 1024), lanes(1024, range(0, 1024, 8)), 2),
        ([(0, 0), (0.2, 0), (5000.2, 5000), (5000, 5000)], [(0, 0), (5000, 5000)], 0.05),
        ([(0, 0), (1e-3, 0), (5000.001, 5000), (5000, 5000)], [(0, 0), (2000, 2000)], 5),
        ([(0, 0), (3, 0), (903, 900), (900, 900)], lanes(900, range(5, 900, 10)), 2.5),
    ],
    ids=["far lanes", "100 ha", "lanes on a grid", "thin diagonal", "hair", "lanes over a diagonal"],
)
@pytest.mark.parametrize("cell", [None, 50])
def test_any_swath_and_size(outline, route, radius, cell):
    exact = share(shapely.LineString(route).buffer(radius), shapely.Polygon(outline))
    assert cover([outline], [driven(route)], reach=radius, cell=cell).covered == pytest.approx(exact, abs=CLOSE)


def looks_at(spots, poses, sensor, solids, tops):
    """[pose, spot]: the footprint's definition, with shapely for the lines of sight."""
    offsets, z = (spots @ [1, 1j] - poses[:, :2] @ [[1], [1j]]) * np.exp(-1j * poses[:, 3:]), poses[:, 2:3]
    seen = np.hypot(abs(offsets), z) <= sensor.get("range", np.inf)
    seen &= abs(offsets.real) <= sensor.get("length", np.inf) / 2
    seen &= abs(offsets.imag) <= sensor.get("width", np.inf) / 2
    seen &= abs(np.angle(offsets)) <= sensor.get("field_of_view", 7) / 2
    seen &= np.arctan2(abs(offsets), z) <= sensor.get("cone", 7) / 2
    for solid, top in zip(solids, tops, strict=True):
        pose, spot = (seen & (shapely.distance(solid, shapely.points(poses[:, :2])) < 9)[:, None]).nonzero()
        below = np.minimum(1, (top or np.inf) / np.maximum(z[pose], 1e-9))
        rays = shapely.linestrings(np.stack((spots[spot], spots[spot] + below * (poses[pose, :2] - spots[spot])), 1))
        shapely.prepare(solid)
        seen[pose, spot] = ~shapely.intersects(solid, rays)
    return seen


SENSORS = {
    "ball": {"range": 6},
    "rectangle": {"width": 9, "length": 3},
    "wedge": {"range": 8, "field_of_view": 1.0},
    "wide wedge": {"range": 6, "field_of_view": 4.5},
    "cone": {"cone": 2.0},
    "everything": {"cone": 2.4, "range": 6, "width": 6, "length": 9, "field_of_view": 3},
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", SENSORS)
@pytest.mark.parametrize(("probability", "interval"), [(1, 0), (0.4, 0), (0.4, 0.7)])
def test_each_point_is_covered_as_often_as_fine_sampling_says(kind, probability, interval):
    rng = np.random.default_rng([list(SENSORS).index(kind), int(10 * (probability + interval))])
    (world, solids, tops), sensor = clutter(rng, heights=True), SENSORS[kind]
    everything, points = shapely.union_all(solids), [rng.uniform(0, (30, 30, 5))]
    while len(points) < 9:
        points.append(rng.uniform(0, (30, 30, 5)) if len(points) % 4 else points[-1] * (1, 1, 0.3))
        if shapely.distance(everything, shapely.LineString(np.array(points[-2:])[:, :2])) < 0.1:
            points = points[:-2] or [rng.uniform(0, (30, 30, 5))]
    own = path(np.linspace(0, 40, 9), points, rng.uniform(-3, 3, 9).cumsum())
    settings = sensor | {"probability": probability, "interval": interval}
    grids = []  # a monitor lets go of its own at the deadline
    follow_it = partial(cover, world=world, check=lambda monitor: grids.append(monitor.coverage))
    whole, cut = (follow_it([box(0, 0, 30, 30)], [own], settings, cuts=rng.uniform(0, 40, n)) for n in (0, 60))
    assert 0.02 < cut.covered == pytest.approx(whole.covered, abs=2e-4)

    ground = grids[-1].ground
    chosen = rng.choice(np.flatnonzero(ground.weights), 400)
    poses = at(own, np.arange(0, 40.001, interval or 0.01), (X, Y, Z, HEADING))
    seen = looks_at(ground.points.reshape(-1, 2)[chosen], poses, sensor, solids, tops)
    passes = (np.diff(seen.astype(int), axis=0, prepend=0) == 1).sum(axis=0)
    # Sampling overlooks the briefest glimpses.
    assert (abs(grids[-1].missed.ravel()[chosen] - (1 - probability) ** passes) > 1e-9).sum() <= (0 if interval else 4)


def test_a_wall_casts_a_shadow_unless_the_sensor_sees_through_it():
    world, still = World(walls=(Wall(name="w", outline=shape([(2, -1), (2, 1)])),)), [path([0, 9], [(0, 0), (0, 0)])]
    lit = 1 - (10 * 5 - 2 * 1) / 400
    assert cover([box(-10, -10, 10, 10)], still, {"range": 20}, world=world).covered == pytest.approx(lit, abs=CLOSE)
    assert cover([box(-10, -10, 10, 10)], still, world=world, reach=20).covered == pytest.approx(lit, abs=CLOSE)
    assert cover([box(-10, -10, 10, 10)], still, {"range": 20, "through_walls": True}, world=world).time == 0


@pytest.mark.parametrize(
    ("sensor", "options", "radius"),
    [({"range": 5}, {}, 4), ({"range": 2}, {}, 0), ({"cone": math.pi / 2}, {}, 3), ({}, {"reach": 2}, 2)],
)
def test_the_swath_from_a_height(sensor, options, radius):
    found = cover([box(0, -5, 20, 5)], [driven([(-9, 0, 3), (29, 0, 3)])], sensor, **options)
    assert found.covered == pytest.approx(radius / 5, abs=CLOSE)


def test_a_wedge_sweeps_a_sector_as_it_turns_on_the_spot():
    turn, disc = [path([0, 2], [(0, 0), (0, 0)], [3, 5])], [Shape.circle(Point(0, 0), 4)]
    assert cover(disc, turn, {"range": 4, "field_of_view": 0.01}).covered == pytest.approx(2.01 / math.tau, abs=CLOSE)
    assert cover(disc, turn, {"range": 4, "field_of_view": 1, "max_turn_rate": 0.9}).covered == 0
    assert cover(disc, turn, {"range": 4, "max_turn_rate": 1}).met


def test_passes_sensors_and_robots_are_independent_chances():
    strip, dim = [box(0, -1, 100, 1)], {"range": 2, "probability": 0.1}
    thrice = driven([(-5, 0), (105, 0), (-5, 0), (105, 0)])
    for cuts in ((), np.arange(0, 330, 0.37)):
        assert cover(strip, [thrice], dim, cuts=cuts).covered == pytest.approx(1 - 0.9**3)
    assert cover(strip, [thrice, thrice], dim, dim).covered == pytest.approx(1 - 0.9**12)
    assert cover(strip, [thrice], dim | {"interval": 0.5}).covered == pytest.approx(1 - 0.9**3)
    assert cover(strip, [driven([(-5, 0), (105, 0)])], dim | {"interval": 1e-9}).covered == pytest.approx(0.1)


def test_a_sensor_with_an_interval_covers_only_what_its_looks_hold():
    found = cover([box(5, -2, 105, 2)], [driven([(0, 0), (110, 0)])], {"range": 2, "interval": 10}, cuts=[10, 33, 50])
    assert found.covered == pytest.approx(10 * math.pi * 4 / 400, abs=CLOSE)
    halt = [path([0, 1, 60], [(0, 0), (50, 0), (50, 0)])]
    assert cover([box(49, -1, 51, 1)], halt, {"range": 2, "interval": 10}).time == 10


def test_nothing_counts_before_the_start_above_the_speed_or_while_a_sensor_is_out():
    strip, eye, way = [box(0, -1, 100, 1)], {"width": 2, "length": 2}, [driven([(0, 0), (100, 0)])]
    assert cover(strip, way, eye, start=41).covered == pytest.approx(0.6, abs=CLOSE)
    out = cover(strip, way, eye, cuts=[20, 52], works=lambda robot, part, time: not 20 < time < 52)
    assert out.covered == pytest.approx(0.7, abs=CLOSE)
    hurried = [path([0, 29, 30], [(0, 0), (29, 0), (100, 0)])]
    assert cover(strip, hurried, eye | {"max_speed": 1}).covered == pytest.approx(0.3, abs=CLOSE)


@pytest.mark.parametrize(("wanted", "probability"), [(0.3, 1), (1, 1), (0.2, 0.5)])
def test_it_completes_when_the_share_is_reached_and_goes_on_measuring(wanted, probability):
    eye, time = {"width": 3, "length": 2, "probability": probability}, 4 + 50 * wanted / probability
    ways = [driven([(-5, 0), (50, 0)]), driven([(105, 0), (50, 0)])]
    ways = [np.vstack((way, way[-1] + np.eye(8)[0])) for way in ways]

    def is_quiet_as_promised(monitor):
        promised.append(monitor.context.time + monitor.quiet_for())

    promised = []
    whole = cover([box(0, -1, 100, 1)], ways, eye, share=wanted)
    cut = cover([box(0, -1, 100, 1)], ways, eye, share=wanted, cuts=np.arange(0, 55, 0.9), check=is_quiet_as_promised)
    assert whole.time == pytest.approx(time, abs=0.03) and cut.time == pytest.approx(whole.time, abs=1e-6)
    assert whole.covered == cut.covered == pytest.approx(probability * (1 + 0.02 * (1 - probability)), abs=1e-4)
    assert time / 10 < min(promised) <= max(promised) <= cut.time


@pytest.mark.parametrize(("spacing", "met"), [(2, True), (2.002, False)])
def test_everything_means_no_gap(spacing, met):
    route = [(x - 1, y) for x, y in lanes(102, 1 + spacing * np.arange(30))]
    assert cover([box(0, 0, 100, 60)], [driven(route)], reach=1).met is met


@pytest.mark.parametrize("angle", [0.4, math.pi / 2, 3.5])
def test_a_shift_and_turn_of_the_world_change_nothing(angle):
    def covered(turn, shift, order):
        def moved(points):
            places = np.array(points) @ [1, 1j] * np.exp(1j * turn) + shift
            return np.column_stack((places.real, places.imag))

        outlines = [np.roll(moved(box(x, 0, x + 500, 1000)), order, axis=0) for x in (0, 500)[::order]]
        return cover(outlines, [driven(moved(lanes(1000, range(25, 1000, 50))))], {"range": 1}).covered

    assert covered(angle, 4e5 - 7e4j, -1) == pytest.approx(covered(0, 0, 1), rel=1e-4)


def test_a_region_without_open_ground_is_not_covered():
    world = World(obstacles=(Obstacle(name="hall", shape=shape(box(0, 0, 9, 9))),))
    found = cover([box(0, 0, 5, 5)], [driven([(-1, 0), (-1, 9)])], world=world, reach=20)
    assert found.covered == 0 and found.state == "missed"


def test_a_maps_solid_and_unknown_cells_and_all_beyond_it_are_no_ground(tmp_path):
    cells = np.full((100, 100), 254, np.uint8)
    cells[:, 60:], cells[20:60, 10:50], cells[30:50, 20:40] = 205, 0, 254  # a shut room in a solid block
    Image.fromarray(cells).save("map.png")
    lines = "image: map.png", "resolution: 0.1", "origin: [0, 0, 0]", "negate: 0"
    (tmp_path / "map.yaml").write_text("\n".join((*lines, "occupied_thresh: 0.65", "free_thresh: 0.196")))
    body = """world { map "map.yaml"   region all = rectangle((-9, -9) m, (19, 19) m) }
    robot a : Rover at (0.5, 1) m   goal g = cover(all) { reach 9 m }   metric covered = g.covered"""
    code = "def on_start(self): self.robots[0].follow([(0.5, 9), (5.5, 9), (5.5, 1)])"
    assert run(body, code).metrics["covered"] == pytest.approx(1 - 4 / 48, abs=CLOSE)


@pytest.mark.parametrize("step", ["0.05 s", "1 s", "7 s"])
def test_a_run_with_a_failure_gives_the_same_at_any_step_and_seed(step):
    body = f"""time_step {step}   world {{ region strip = rectangle((10, -2) m, (60, 2) m) }}
    robot a : Rover at (0, 0) m {{ sensor eye {{ width 2 m   length 2 m   probability 80 % }} }}
    fault f {{ fail a.eye at 20 s for 12 s   fail a at 50 s }}
    goal g = cover(strip) {{ share 20 % }}   metric covered = g.covered"""
    first, second = (run(body, "def on_start(self): self.robots[0].go_to((70, 0))", seed=seed) for seed in (0, 1))
    assert first.metrics == second.metrics == {"covered": pytest.approx(0.4 * 31 / 50, abs=CLOSE)}
    assert when(first, "g", "completed") == [pytest.approx(44, abs=0.05)]


def test_circles_around_finds_are_round_and_overlap_once():
    body = """world { objects tins { one at (10, 0) m   two at (13, 0) m } }
    robot a : Rover at (0, 0) m { sensor eye { range 20 m } }   robot b : Rover at (10, 0) m
    goal find = discover(tins)   goal g = cover(around(find, 3 m)) by b { reach 3 m }   metric covered = g.covered"""
    one, two = (shapely.Point(x, 0).buffer(3, quad_segs=64) for x in (10, 13))
    assert run(body).metrics["covered"] == pytest.approx(share(one, one | two), abs=0.001)
