"""Occupancy maps, from the files to a robot driving through them."""

import math
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw
from support import run

from teamsmith import InputError
from teamsmith.dsl.readers.occupancy import read_map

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
        ([[(255, 255, 0), (255, 100, 255)]], {}, [1]),  # by luminance it would be the other one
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


def test_a_diagonal_wall_is_straight_and_closed():
    rooms = two_rooms(door=0)
    assert len(rooms) == 2
    assert all(len(room.corners) <= 5 for room in rooms)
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


def test_ragged_walls_are_simplified_until_they_can_be_planned_through():
    cells = np.full((1500, 1500), 254)
    ragged = np.random.default_rng(0).integers(0, 3, (24, 375)).repeat(4, axis=1)
    for number, depths in enumerate(ragged):
        cells[60 * number + 30 : 60 * number + 34] = np.where(np.arange(4)[:, None] <= depths, 0, 254)
    rooms = outlines(cells, resolution=0.05)
    assert len(rooms) == 25
    assert sum(len(room.corners) for room in rooms) < 4000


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


@pytest.mark.parametrize(("side", "cause"), [(300, "outlines, over"), (1000, "cell edges")])
def test_pure_noise_is_refused(side, cause):
    with pytest.raises(InputError, match=cause):
        outlines(254 * np.random.default_rng(0).integers(0, 2, (side, side)))
