"""Worlds from GeoJSON, KML and KMZ, and the frame that they share with latlon(...)."""

import itertools
import json
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import shapely
from pyproj import Geod
from support import errors, published, run, shared, write

from teamsmith.dsl.checks import drawn
from teamsmith.dsl.loader import load_model
from teamsmith.dsl.readers.geography.polygons import shapes_of
from teamsmith.model import limits
from teamsmith.model.geography import LatLon, to_earth
from teamsmith.model.geometry import crosses_itself

HERE = LatLon(40.93, 24.41)
ORIGIN = "origin latlon(40.93 deg, 24.41 deg)"
FIELD = 'region field from "f.geojson"'
GEOD = Geod(ellps="WGS84")


def on_earth(*metres):
    return to_earth(HERE, np.array(metres, float)).tolist()


def box(west, south, east, north):
    return on_earth((west, south), (east, south), (east, north), (west, north), (west, south))


def feature(name, kind, coordinates):
    return {"type": "Feature", "properties": {"name": name}, "geometry": {"type": kind, "coordinates": coordinates}}


def polygon(name, *rings):
    return feature(name, "Polygon", rings)


def draw(*features, **members):
    Path("f.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features, **members}))


def checked(world, rest="", **overrides):
    return load_model(write(f"world {{ {world} }}\n{rest}"), overrides)


def values(model, name):
    return {each.name: each.properties[name].value for each in model.mission.elements if name in each.properties}


def areas(world):
    return {name: round(shape.area) for name, shape in values(checked(world), "shape").items()}


def refusal(world, rest=""):
    (error,) = errors(f"world {{ {world} }}\n{rest}")
    return f"{error.message} {error.suggestion}"


def coordinates(ring):
    return f"<coordinates>{' '.join(f'{x},{y},0' for x, y in ring)}</coordinates>"


def kml_polygon(outline, *holes):
    inner = "".join(f"<innerBoundaryIs><LinearRing>{coordinates(h)}</LinearRing></innerBoundaryIs>" for h in holes)
    return (
        f"<Polygon><outerBoundaryIs><LinearRing>{coordinates(outline)}</LinearRing></outerBoundaryIs>{inner}</Polygon>"
    )


SQUARE, HOLE, ISLAND = box(0, 0, 100, 100), box(40, 40, 60, 60), box(200, 0, 210, 10)
KML = f"""<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>no_fly_map</name>
<Placemark><name> Café field </name>{kml_polygon(SQUARE, HOLE)}</Placemark>
<Folder><name>Zones</name>
<Placemark><name>no_fly_1</name><MultiGeometry>{kml_polygon(HOLE)}{kml_polygon(ISLAND)}</MultiGeometry></Placemark>
<Placemark><name>mast</name><LineString>{coordinates(box(0, 0, 5, 5))}</LineString></Placemark>
</Folder>
<Placemark><name>Gate 1</name><Point>{coordinates(on_earth((10, 20)))}</Point></Placemark>
</Document></kml>"""


@pytest.mark.parametrize(
    "document",
    [
        polygon("a", SQUARE),
        {"type": "Polygon", "coordinates": [SQUARE[:-1]]},
        {"type": "Polygon", "coordinates": [[[*corner, 12] for corner in SQUARE[::-1]]]},
        {"type": "LineString", "coordinates": SQUARE},
        {"type": "GeometryCollection", "geometries": [{"type": "MultiPolygon", "coordinates": [[SQUARE], []]}]},
        {
            "type": "FeatureCollection",
            "crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}},
            "features": [
                {"type": "Feature", "properties": None, "geometry": None},
                feature("gate", "Point", SQUARE[0]),
                feature("road", "LineString", SQUARE[:3]),
                polygon(None, SQUARE),
            ],
        },
    ],
)
def test_forms_of_geojson(document):
    Path("f.geojson").write_text(json.dumps(document))
    assert areas(FIELD) == {"field": 10_000}


@pytest.mark.parametrize(
    "text",
    [
        KML,
        "\n" + KML.replace("www.opengis.net/kml/2.2", "earth.google.com/kml/2.0"),
        KML.replace(",", ", ").replace(", 0 ", "\n\t"),
        KML.replace("<Document>", '<Document xsi:schemaLocation="undeclared">'),
        KML.replace("<P", "<kml:P").replace("</P", "</kml:P"),
    ],
    ids=["plain", "old", "spaces", "undeclared prefix", "prefixed"],
)
@pytest.mark.parametrize("name", ["f.kml", "f.KMZ"])
def test_forms_of_kml(text, name):
    Path("f.kml").write_text(text, encoding="utf-8")
    with zipfile.ZipFile("f.KMZ", "w") as archive:
        archive.writestr("__MACOSX/._map.kml", "\0")
        archive.writestr("map.kml", text)
    world = f"""{ORIGIN}   region field from "{name}" {{ feature "Café field" }}   sites gates from "{name}"
        keep_out all from "{name}" {{ feature "Zones" }}   obstacle some from "{name}" {{ feature "no_fly_*" }}"""
    parts = {"all[1]": 400, "all[2]": 100, "all[3]": 25, "some[1]": 400, "some[2]": 100}
    assert areas(world) == {"field": 9600, **parts}
    assert values(checked(world), "position") == {"Gate_1": pytest.approx((10, 20))}


def test_names_and_patterns():
    shouted = {**polygon("", HOLE), "properties": {"NAME": "plot 1"}}
    draw(polygon("plot [1]", SQUARE), shouted, polygon(7, ISLAND))
    assert areas(f'{FIELD} {{ feature "plot [1]" }}') == {"field": 10_000}
    assert areas(f'{FIELD} {{ feature "7", "plot ?", "* 1" }}') == {"field[1]": 400, "field[2]": 100}


def test_points_get_valid_names():
    draw(*(feature(name, "Point", SQUARE[0]) for name in ("Pump 1", "Pump 1", "7", None)))
    assert list(values(checked('objects all from "f.geojson"'), "position")) == ["Pump_1", "Pump_1_2", "f_7", "f_1"]


def test_a_file_is_read_once(monkeypatch):
    draw(polygon("a", SQUARE))
    reads, read = [], drawn.read_drawing
    monkeypatch.setattr(drawn, "read_drawing", lambda path: reads.append(path) or read(path))
    model = checked(f'{FIELD}   keep_out again from "f.geojson"')
    assert reads == model.files[1:] == [Path("f.geojson")]


@pytest.mark.parametrize(
    ("world", "cause"),
    [
        (f'{FIELD} {{ feature "sight" }}', "no feature 'sight' Did you mean 'site'? It has: 'site', 'gate', 'road'"),
        (f'{FIELD} {{ feature "gate" }}', "the feature 'gate' is a point"),
        (f'{FIELD} {{ feature "road" }}', "a path that is not closed"),
        ('sites s from "f.geojson" { feature "site" }', "no point for 'site': the feature 'site' is a polygon"),
        (f'{FIELD} {{ feature "bow" }}', "'bow' crosses itself at latitude 40.930000, longitude 24.410000"),
        (f'{FIELD} {{ feature "astray" }}', "has a hole outside its ground"),
        (f'{FIELD} {{ feature "bare" }}', "fewer than three corners"),
        (f'{FIELD} {{ feature "utm" }}', "looks projected"),
        (f'{FIELD} {{ feature "tokyo" }}', "look swapped"),
        (f'{FIELD} {{ feature "site" }}   base at latlon(24.41, 40.93)', "look swapped"),
        (f'{FIELD} {{ feature "site" }}   base at latlon(44, 24.41)', "this point lies 341 km from the rest"),
        (f"{FIELD} {{ feature 3 }}", "a feature's name is text"),
        (f'{FIELD} {{ feature "site"   width 3 m }}', "no property 'width'"),
        ('region r from "f.shp"', "Export it as GeoJSON"),
        ('region r from "none.kmz"', "does not exist"),
        ("region r from 3", "not a file name"),
        ('keep_out k = circle((0, 0) m, 1 m) { feature "a" }', "chosen 'from' a file"),
        ("keep_out k", "needs a value, or else 'from' a file"),
        ("obstacle k", "needs a value, or else 'from' a file"),
        ("a at latlon(139.7, 35.7)", "look swapped"),
        ("a at latlon(1 m, 2 m)", "in degrees"),
        ("origin (1, 2) m", "one fixed latitude and longitude"),
        (f"{ORIGIN}   {ORIGIN}", "already given"),
    ],
)
def test_a_mistake_names_its_cause(world, cause):
    draw(
        polygon("site", SQUARE),
        feature("gate", "Point", SQUARE[0]),
        feature("road", "LineString", SQUARE[:2]),
        polygon("bow", on_earth((-9, -9), (9, 9), (9, -9), (-9, 9))),
        polygon("astray", SQUARE, ISLAND),
        polygon("bare", []),
        polygon("utm", [[281e3, 4534e3], [282e3, 4534e3], [282e3, 4535e3]]),
        polygon("tokyo", [[35.7, 139.7], [35.8, 139.7], [35.8, 139.8]]),
    )
    assert cause in refusal(world)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("f.json", '{"type": "Point", "crs": "urn:ogc:def:crs:EPSG::32635"}', "is EPSG:32635. Export it with"),
        ("f.json", '{"type": "Point",\n]', "f.json:2:1: error: the JSON is broken"),
        ("f.json", '{"type": "Point", "coordinates": ["1", 2]}', "where two numbers belong"),
        ("f.json", '{"type": "Polygon", "coordinates": 3}', "not laid out as GeoJSON"),
        ("f.json", '{"type": "Topology"}', "which GeoJSON does not have"),
        ("f.json", "[1]", "is not GeoJSON"),
        pytest.param("f.json", "[" * 100_000, "nested too deeply", id="deep"),
        ("f.kml", "<kml><NetworkLink/></kml>", "only a link to another file"),
        ("f.kml", "\n<kml>\n</Folder>", "f.kml:3:3: error: the XML is broken"),
        ("f.kml", '<!DOCTYPE kml [<!ENTITY a "b">]><kml/>', "never expanded"),
        ("f.kml", "<Placemark><Point><coordinates>24,4,40,9</coordinates></Point></Placemark>", "'24,4,40,9' where"),
        ("f.kmz", "<kml/>", "not a ZIP archive"),
    ],
)
def test_a_bad_file_is_refused(name, text, cause):
    Path(name).write_text(text)
    assert cause in "\n".join(map(str, errors(f'world {{ region r from "{name}" }}')))


def test_limits():
    with zipfile.ZipFile("f.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.kml", " " * (limits.FILE_BYTES + 1))
    assert "larger than the limit" in refusal('region r from "f.kmz"')
    draw(polygon("a", SQUARE, *[HOLE] * (limits.HOLES + 1)))
    assert "more than 1,000 holes" in refusal(FIELD)


def test_an_open_path_among_zones_is_warned_of():
    draw(polygon("no_fly_1", SQUARE), feature("no_fly_2", "LineString", ISLAND[:-1]))
    (warning,) = checked('keep_out zones from "f.geojson"').warnings
    assert "'no_fly_2' has a path that is not closed" in warning.message


@pytest.mark.parametrize(("latitude", "longitude"), [(0, 0), (70, 25), (-17, 179.999), (70, -180)])
def test_the_frame_is_true(latitude, longitude):
    ends = [GEOD.fwd(longitude, latitude, bearing, 10e3)[:2] for bearing in range(0, 360, 45)]
    model = checked(" ".join(f"p{n} at latlon({y!r} deg, {x!r} deg)" for n, (x, y) in enumerate(ends)))
    assert GEOD.inv(longitude, latitude, *model.mission.origin[::-1])[2] < 1
    for (a, on_a), (b, on_b) in itertools.combinations(zip(values(model, "position").values(), ends, strict=True), 2):
        assert a.distance_to(b) == pytest.approx(GEOD.inv(*on_a, *on_b)[2], rel=1e-5)
    assert values(model, "position")["p2"] == pytest.approx((10e3, 0), abs=1)


def test_the_frame_is_true_at_its_edge():
    a = GEOD.fwd(24.41, 40.93, 0, 295e3)[:2]
    b = GEOD.fwd(*a, 90, 20e3)[:2]
    model = checked(f"{ORIGIN}   a at latlon{a[::-1]}   b at latlon{b[::-1]}")
    assert np.hypot(*np.subtract(*values(model, "position").values())) == pytest.approx(20e3, rel=4e-4)


@pytest.mark.parametrize("east", [-179.99, 180.01])
def test_a_polygon_across_the_date_line(east):
    ring = [[179.99, -17], [east, -17], [east, -16.99], [179.99, -16.99]]
    draw(polygon("a", ring))
    assert areas(FIELD)["field"] == pytest.approx(GEOD.polygon_area_perimeter(*zip(*ring, strict=True))[0], rel=1e-5)


def test_the_origin_is_the_middle_of_what_is_chosen():
    draw(feature("a", "Point", [24.0, 41.0]), feature("elsewhere", "Point", [0, 0]))
    Path("more.csv").write_text("name;Longitude (°);lat\nc;24,1;41,25")
    lines = ['sites s from "f.geojson" { feature "a" }', "b at corner", 'sites t from "more.csv"']
    constants = "const north = 41.5 deg   const corner = latlon(north, 24.5)"
    for order in itertools.permutations(lines):
        model = checked("\n".join(order), constants)
        assert model.mission.origin == (41.25, 24.25)
        assert values(model, "position")["c"] == pytest.approx((-12_572, 11), abs=2)


def test_a_point_can_be_set_or_vary():
    model = checked("origin base   a at base", "const base = latlon(1, 2)", base="latlon(50, 60)")
    assert model.mission.origin == (50, 60) and values(model, "position") == {"a": pytest.approx((0, 0), abs=1e-6)}
    body = f"""param north in {{40.931 deg, 40.932 deg}}   world {{ {ORIGIN}   a at latlon(north, 24.41 deg) }}
        robot ada : Rover at (0, 0) m   algorithm tour = "stock:Tour"   goal go = visit(a)
        metric way = ada.distance"""
    assert run(body, None, "5 min").metrics["way"] == pytest.approx(2 * 111, abs=1)


def test_a_model_in_metres_has_no_origin_and_needs_no_projection():
    Path("rooms.csv").write_text("x,y\n1,2")
    script = "import sys, teamsmith.dsl.loader as l; m = l.load_model(l.Path('m.mission')).mission"
    write('world { sites rooms from "rooms.csv" }')
    shown = subprocess.check_output([sys.executable, "-c", f"{script}; print(m.origin, 'pyproj' in sys.modules)"])
    assert shown.split() == [b"None", b"False"]


@pytest.mark.parametrize("seed", range(8))
def test_holes_keep_the_area_and_the_inside(seed):
    draws = random.Random(seed)
    spots = [(draws.randrange(100), draws.randrange(100)) for _ in range(40)]
    holes = [shapely.Point(spot).buffer(draws.choice((2, 3, 5)), quad_segs=1) for spot in spots]
    ground = max(shapely.get_parts(shapely.box(0, 0, 100, 100) - shapely.union_all(holes)), key=lambda p: p.area)
    shapes = shapes_of([[tuple(p) for p in on_earth(*ring.coords)] for ring in shapely.get_rings(ground)], HERE)
    assert sum(shape.area for shape in shapes) == pytest.approx(ground.area)
    assert not any(crosses_itself(shape.corners) for shape in shapes)
    for point in ((draws.uniform(0, 100), draws.uniform(0, 100)) for _ in range(300)):
        assert any(shape.contains(point) for shape in shapes) == shapely.contains_xy(ground, *point)


def drive(world, start, end, goal):
    """There and back. The bridge to the hole runs along y = 50 m, west of x = 10 m."""
    draw(polygon("a", SQUARE, on_earth((10, 50), (40, 30), (70, 50), (40, 70))))
    body = f"world {{ {ORIGIN}   {world}   end at {end} m }}   robot ada : Rover at {start} m"
    body += f'\nalgorithm tour = "stock:Tour"   goal go = visit(end)   goal g = {goal}   metric way = ada.distance'
    return run(body, None, "5 min").metrics


@pytest.mark.parametrize(("x", "violations"), [(5, 0), (40, 2)])
def test_a_bridge_is_inside_and_a_hole_is_not(x, violations):
    metrics = drive(FIELD, (x, 10), (x, 90), "stay_in(field)   metric breaches = g.violations")
    assert metrics["breaches"] == violations


def test_a_hole_is_no_ground_to_cover():
    metrics = drive(FIELD, (40, 10), (40, 90), "cover(field) { reach 8 m }   metric covered = g.covered")
    ground = shapely.box(0, 0, 100, 100) - shapely.Polygon([(10, 50), (40, 30), (70, 50), (40, 70)])
    swept = shapely.LineString([(40, 10), (40, 90)]).buffer(8) & ground
    assert metrics["covered"] == pytest.approx(swept.area / ground.area, abs=0.002)


@pytest.mark.parametrize("kind", ["obstacle", "keep_out"])
def test_a_robot_drives_in_a_courtyard(kind):
    world = f'{kind} house from "f.geojson"   region all = rectangle((0, 0) m, (100, 100) m)'
    metrics = drive(world, (30, 50), (50, 50), "cover(all) { reach 5 m }   metric covered = g.covered")
    assert metrics["way"] == pytest.approx(2 * 20)
    assert metrics["covered"] == pytest.approx((200 + 25 * np.pi) / 1200, abs=0.01)


def test_parts_are_one_region():
    draw(feature("a", "MultiPolygon", [[ISLAND], [SQUARE, HOLE]]))
    world = f"{ORIGIN}   {FIELD}   keep_out yard = rectangle((0, 0) m, (50, 50) m)"
    rest = "robot d[4] : Rover in field   goal stay = stay_in(field)   goal all = cover(field) { reach 1 km }"
    homes = values(checked(world, rest), "home").values()
    free = shapely.box(0, 0, 100, 100) - shapely.box(0, 0, 50, 50) - shapely.box(40, 40, 60, 60)
    assert len(homes) == 4 and free.contains(shapely.MultiPoint(list(homes)))
    result = run(f"world {{ {world} }} {rest}   metric both = count(stay.met, all.met)")
    assert result.metrics["both"] == 2


def test_parts_are_chosen_together():
    draw(polygon("a", SQUARE), polygon("b", ISLAND))
    one = 'obstacle c from "f.geojson" { feature "a"   height 3 m }'
    model = checked(f'optional keep_out a from "f.geojson"   choose 1 {{ obstacle b from "f.geojson"   {one} }}')
    gates = {each.name: each.gate for each in model.mission.elements if each.kind != "option"}
    assert model.space.size == 4 and gates == {"a[1]": "a", "a[2]": "a", "b[1]": "b", "b[2]": "b", "c": "c"}


def test_nothing_starts_or_stands_in_a_keep_out():
    zone = "keep_out house = circle((0, 0) m, 5 m)"
    assert "ada would start in the keep_out" in refusal(zone, "robot ada : Rover at (1, 1) m")
    (warning,) = checked(f"{zone}   pump at (1, 1) m", "robot ada : Rover at (9, 9) m").warnings
    assert "pump is inside the keep_out house" in warning.message


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ("route (1, 1) m", "'route' needs 'speed'"),
        ("speed 1 m/s", "'speed' needs 'route'"),
        ("loop", "'loop' needs 'route'"),
        ("leeway 3 %", "'leeway' needs 'adrift'"),
        ("route (1, 1) m   speed 1 m/s   adrift", "cannot follow a route"),
        ("adrift", "no wind or current"),
    ],
)
def test_an_object_moves_in_one_way(block, cause):
    assert cause in refusal(f"object raft at (0, 0) m {{ {block} }}")


def test_real_sites_have_their_published_areas():
    for row in published("studies/survey/published.csv"):
        path = shared(f"studies/survey/site_{row['site']}.geojson")
        zones = f'keep_out zones from "{path}" {{ feature "no_fly_*" }}' * ("no_fly" in path.read_text())
        shapes = values(checked(f'region site from "{path}" {{ feature "site" }}   {zones}'), "shape").values()
        site, *others = (shapely.Polygon(shape.corners) for shape in shapes)
        assert (site - shapely.union_all(others)).area == pytest.approx(float(row["area_m2"]), rel=1e-3)


def test_minutes_and_seconds_are_refused_with_the_way_to_write_them():
    assert "decimal degrees" in errors("""world { van at latlon(33°27'07.20"S, 68°55'15.6"W) }""")[0].suggestion
