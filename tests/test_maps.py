"""Occupancy maps, from the files to a robot driving through them."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw
from support import load, run, shared
from traffic_worlds import reachable_floor

from teamsmith import InputError
from teamsmith.dsl.readers.occupancy import read_map
from teamsmith.model.geometry import Point, Shape
from teamsmith.model.world import Wall, World
from teamsmith.navigation.graphs import Size
from teamsmith.navigation.planner import RoadmapPlanner
from teamsmith.navigation.terrain import build_terrain

SETTINGS = {"resolution": 1, "origin": [0, 0, 0], "negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.25}
SHADES = np.array([[254, 0, 205, 128, 230]], np.uint8)


def described(image="map.png", **changes):
    entries = {"image": image, **SETTINGS, **changes}
    Path("map.yaml").write_text("".join(f"{key}: {value}\n" for key, value in entries.items() if value is not None))
    return Path("map.yaml")


def outlines(cells, **changes):
    Image.fromarray(np.asarray(cells, np.uint8)).save("map.png")
    return read_map(described(**changes))[1]


def is_free(shapes, x, y):
    return sum(shape.contains((x, y)) for shape in shapes) % 2 == 1


def free_columns(shapes):
    return [column for column in range(-1, 6) if is_free(shapes, column + 0.5, 0.5)]


def two_rooms(door):
    """5 m square, split by a diagonal wall whose cells meet only at their corners."""
    cells = 254 - 254 * np.eye(100)
    cells[45 : 45 + door, 45 : 45 + door] = 254
    return outlines(cells, resolution=0.05)


@pytest.mark.parametrize(
    "save",
    [
        lambda: Image.fromarray(SHADES).save("map", "PPM"),
        lambda: Path("map").write_text("P2\n# saved\n5 1\n255\n254 0 205\n128 230\n"),
        lambda: Path("map").write_text("P2 5 1 15 15 0 9 7 14"),
        lambda: Path("map").write_bytes(b"P5 5 1 65535\n" + (SHADES * np.uint16(257)).astype(">u2").tobytes()),
        lambda: Image.fromarray(SHADES * np.uint16(257)).save("map", "PNG"),
        lambda: Image.fromarray(SHADES).save("map", "BMP"),
        lambda: Image.fromarray(SHADES).save("map", "TIFF", compression="tiff_lzw"),
        lambda: Image.fromarray(SHADES * np.uint16(257)).save("map", "TIFF"),
        lambda: Image.fromarray(SHADES).convert("RGB").save("map", "JPEG", quality=90),
        *(lambda mode=mode: Image.fromarray(SHADES).convert(mode).save("map", "PNG") for mode in ("LA", "RGBA", "P")),
    ],
)
def test_every_format_gives_the_same_free_cells(save):
    save()
    assert free_columns(read_map(described("map"))[1]) == [0, 4]


@pytest.mark.parametrize(
    ("cells", "changes", "expected"),
    [
        (SHADES, {"free_thresh": 0.196}, [0, 4]),
        (SHADES, {"free_thresh": 0.05}, [0]),
        (255 - SHADES, {"negate": "true"}, [0, 4]),
        (SHADES, {"mode": "scale"}, [0, 3, 4]),
        (SHADES, {"mode": "scale", "occupied_thresh": 0.4}, [0, 4]),
        ([[0, 100, 255, 30, 80]], {"mode": "raw"}, [0, 3]),
        ([[(255, 255, 0), (255, 100, 255)]], {}, [0]),  # by the mean it would be the other one
        ([[255, 254]], {"free_thresh": 0}, [0]),
        ([[204, 203]], {"free_thresh": 0.2}, [0]),
        ([[0, 51, 102, 153]], {"mode": "scale", "negate": 1, "free_thresh": 0, "occupied_thresh": 0.4}, [0, 1]),
        ([[(254, 0), (254, 255), (254, 200)]], {}, [1]),
    ],
)
def test_settings_decide_what_is_free(cells, changes, expected):
    assert free_columns(outlines(cells, **changes)) == expected


def test_the_origin_is_the_lower_left_corner_and_the_map_turns_about_it():
    cells = np.zeros((10, 20))
    cells[:4, 12:] = 254
    (room,) = outlines(cells, resolution="5e-2", origin=[10, 20, math.pi / 2])
    assert set(room.corners) == {(9.7, 20.6), (9.7, 21), (9.5, 21), (9.5, 20.6)}


def test_the_unexplored_part_of_a_jpeg_stays_solid():
    cells = np.full((40, 60), 205, np.uint8)
    cells[4:27, 4:33], cells[5:26, 5:32] = 0, 254
    Image.fromarray(cells).save("map.jpg", quality=90)
    (room,) = read_map(described("map.jpg")).outlines
    assert room.bounds == (5, 14, 32, 35)


def test_greys_that_are_fractions_are_refused():
    Image.fromarray(SHADES / np.float32(255)).save("map.tif")
    with pytest.raises(InputError, match="not whole numbers"):
        read_map(described("map.tif"))


@pytest.mark.parametrize("yaw", [0, -0.5])
def test_a_yaw_that_nav2_ignores_is_warned_of(yaw):
    outlines(SHADES, origin=[0, 0, yaw])
    warnings = load('world { map "map.yaml" }', "").warnings
    assert sum("AMCL ignore" in each.message for each in warnings) == bool(yaw)


def test_a_diagonal_wall_is_straight_and_closed():
    rooms = two_rooms(door=0)
    assert len(rooms) == 2
    assert all(len(room.corners) <= 9 for room in rooms)
    assert shapely.Polygon(rooms[0].corners).disjoint(shapely.Polygon(rooms[1].corners))


@pytest.mark.parametrize(("door", "visited"), [(0, 0), (8, 1)])
def test_a_robot_gets_through_a_wall_only_by_its_door(door, visited):
    loops = (" to ".join(f"({x}, {y}) m" for x, y in (*s.corners, s.corners[0])) for s in two_rooms(door))
    walls = "\n".join(f"wall from {loop}" for loop in loops)
    result = run(
        f"world {{ {walls}\nsites rooms {{ far at (2, 4.5) m }} }}\nrobot ada : Rover at (0.5, 3) m\n"
        "goal service = visit(rooms)\nmetric visited = service.completed",
        "def on_start(self):\n    self.robots[0].visit(self.sites[0])",
    )
    assert result.metrics["visited"] == visited


@pytest.mark.parametrize("seed", range(20))
def test_outlines_never_cross_and_stay_near_the_cells(seed):
    random = np.random.default_rng(seed)
    image = Image.new("L", (60, 60), 254)
    for ends in random.integers(0, 60, (8, 4)).tolist():
        ImageDraw.Draw(image).line(ends, fill=0)
    cells = np.where(random.random((60, 60)) < seed / 50, 0, image)
    rings = [shapely.LinearRing(shape.corners) for shape in outlines(cells, resolution=0.1)]
    assert shapely.MultiLineString(rings).is_simple
    y, x = (np.indices(cells.shape) + 0.5) / 10
    free = sum(shapely.contains_xy(shapely.Polygon(ring), x, y) for ring in rings) % 2 == 1
    wrong = free != (cells[::-1] > 0)
    assert (shapely.distance(shapely.points(x[wrong], y[wrong]), shapely.MultiLineString(rings)) < 0.11).all()


def test_a_stray_ray_is_dropped_and_a_table_leg_is_kept():
    cells = np.full((40, 80), 205)
    cells[:, :40], cells[20, 40:], cells[10, 10] = 254, 254, 0
    leg, room = sorted(outlines(cells, resolution=0.05), key=lambda shape: shape.area)
    assert room.bounds == (0, 0, 2, 2)
    assert leg.centre.distance_to((0.525, 1.475)) < 0.05


def test_a_coarse_maze_keeps_its_corridors():
    cells = np.array([[254, 0, 254, 254, 254], [254, 0, 254, 0, 254], [254, 254, 254, 0, 254]])
    (corridor,) = outlines(cells)
    assert corridor.area == pytest.approx(11, abs=0.5)


@pytest.mark.parametrize("seed", range(10))
def test_no_solid_cell_is_cut_into(seed):
    cells = np.where(np.random.default_rng(seed).random((40, 40)) < 0.03 * seed + 0.02, 0, 254)
    rings = [shapely.Polygon(shape.corners) for shape in outlines(cells, resolution=0.05)]
    y, x = (np.indices((200, 200)) + 0.5) / 100
    free = sum(shapely.contains_xy(ring, x, y) for ring in rings) % 2 == 1
    assert free.any() and not (free & (cells[::-1] == 0).repeat(5, 0).repeat(5, 1)).any()


def through_a_door(cells_wide, resolution, thick, noise, radius=0.2, yaw=0):
    """Two rooms of 5 m, and specks well away from the door between them. Returns whether a robot gets through."""
    side = round(5 / resolution)
    cells = np.full((side, 2 * side), 254)
    specks = np.random.default_rng(0).random(cells.shape) < noise
    specks[side // 4 : 3 * side // 4] = False
    cells[specks], cells[:, side : side + thick] = 0, 0
    cells[side // 2 : side // 2 + cells_wide, side : side + thick] = 254
    outlines(cells, resolution=resolution, origin=[0, 0, yaw])
    start, end = (complex(x, 2.2) * complex(math.cos(yaw), math.sin(yaw)) for x in (1, 9))
    body = f"""world {{ map "map.yaml"   far at ({end.real:f}, {end.imag:f}) m }}
        goal g = visit(far)   metric met = g.met
        robot ada : Rover at ({start.real:f}, {start.imag:f}) m {{ radius {radius} m }}"""
    return run(body, "def on_start(self): self.robots[0].visit(self.sites[0])").metrics["met"]


@pytest.mark.parametrize(("thick", "noise", "yaw"), [(1, 0, 0), (3, 0, 0.7), (1, 0.03, 0), (8, 0.03, 2)])
def test_a_door_stops_only_a_robot_that_is_wider(thick, noise, yaw):
    assert [through_a_door(wide, 0.05, thick, noise, yaw=yaw) for wide in (7, 9)] == [False, True]
    assert [through_a_door(wide, 0.1, thick, 4 * noise, yaw=yaw) for wide in (3, 5)] == [False, True]


@pytest.mark.parametrize("name", ["bookstore", "hospital"])
def test_routes_on_a_real_map_reach_all_of_its_floor_and_touch_no_wall(name):
    file = shared(f"maps/{name}.yaml")
    floor, shapes = reachable_floor(file, 0.3), read_map(file)[1]
    world = World(walls=tuple(Wall(name="", outline=Shape(corners=(*s.corners, s.corners[0]))) for s in shapes))
    planner = RoadmapPlanner(build_terrain(world, (Size(0.3, 0.0),)), 0)
    places = list(map(Point._make, np.random.default_rng(0).permutation(shapely.get_coordinates(floor))[:500].tolist()))
    routes = [planner.route(*ends) for ends in pairwise(places)]
    assert all(routes)
    walls = shapely.STRtree([shapely.LineString(piece[:2]) for piece in world.barriers()])
    assert not walls.query([shapely.LineString(route) for route in routes], "dwithin", 0.3).size


def test_eight_sizes_run_on_a_noisy_map():
    file = shared("maps/willow.yaml")
    floor = reachable_floor(file, 0.3)
    spots = np.random.default_rng(1).uniform(floor.bounds[:2], floor.bounds[2:], (99, 2)).round(2)
    spots = spots[shapely.contains_xy(floor, *spots.T)].tolist()
    robots = [f"robot r{n} : Rover at {tuple(spots[n])} m {{ radius {16 + 2 * n} cm }}" for n in range(8)]
    sites = " ".join(f"s{n} at {tuple(spots[8 + n])} m" for n in range(8))
    body = f'world {{ map "{file}"   sites s {{ {sites} }} }}   goal g = visit(s)   metric done = g.completed\n'
    code = "def on_start(self):\n    for robot, site in zip(self.robots, self.sites): robot.visit(site)"
    assert run(body + "\n".join(robots), code, "10 min").metrics["done"] == 8


def test_robots_are_scattered_only_over_free_cells():
    cells = np.full((60, 120), 205)
    cells[:, :40] = 254
    outlines(cells, resolution=0.1)
    regions = "region a = rectangle((0, 0) m, (12, 3) m)   region b = rectangle((0, 3) m, (12, 6) m)"
    code = "def on_start(self): assert max(robot.home.x for robot in self.robots) < 4"
    assert run(f'world {{ map "map.yaml"   {regions} }}   robot r[8] : Rover in a, b', code).status == "ok"


def test_a_transparent_floor_is_named():
    with pytest.raises(InputError, match="Transparent cells count as unknown"):
        outlines([[(0, 0), (0, 255), (0, 0)]])


def test_the_image_is_found_from_the_yaml_even_after_a_move():
    Path("maps").mkdir()
    Image.fromarray(SHADES).save("maps/ward.pgm")
    for image in ("ward.pgm", Path("gone/ward.pgm").absolute(), "..\\maps\\ward.pgm"):
        assert free_columns(read_map(described(image).replace("maps/ward.yaml"))[1]) == [0, 4]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"resolution": None, "resolutoin": 1}, "'resolution' is missing. Is 'resolutoin'"),
        ({"resolution": "0,05"}, "never a comma"),
        ({"resolution": "nan"}, "resolution must be from"),
        ({"resolution": "!!python/object/apply:float [1]"}, "resolution must be a number"),
        ({"origin": "[0, 0, -nan]"}, "the yaw.* is -nan. Write 0"),
        ({"origin": [1, 2]}, "three numbers"),
        ({"origin": [1e7, 0, 0]}, "reaches past"),
        ({"origin": "[1, 2"}, "broken at line"),
        ({"negate": 2}, "0 or 1"),
        ({"negate": "0\nnegate: 1"}, "given twice"),
        ({"mode": "trinery"}, "Did you mean 'trinary'"),
        ({"free_thresh": 0.9}, "above occupied_thresh"),
        ({"free_thresh": 0}, "no free space"),
        ({"image": "other.png"}, "other.png does not exist"),
        ({"image": "map.yaml"}, "not a PGM"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(changes, cause):
    with pytest.raises(InputError, match=f"^map.yaml: .*{cause}"):
        outlines(SHADES, **changes)


@pytest.mark.parametrize(("side", "cause"), [(50, "damaged"), *((n, "25,000,000") for n in (5001, 10_000, 90_000))])
def test_an_image_is_measured_before_it_is_read(side, cause):
    Path("map.pgm").write_bytes(f"P5 {side} {side} 255\nabc".encode())
    with pytest.raises(InputError, match=cause):
        read_map(described("map.pgm"))


@pytest.mark.parametrize(("side", "cause"), [(450, "outlines, over"), (1000, "cell edges")])
def test_pure_noise_is_refused(side, cause):
    with pytest.raises(InputError, match=cause):
        outlines(254 * np.random.default_rng(0).integers(0, 2, (side, side)))
