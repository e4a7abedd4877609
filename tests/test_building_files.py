"""Building files of Open-RMF's traffic-editor and VDMA LIF layouts, read into plain data."""

import cmath
import copy
import json
import math
from itertools import pairwise

import pytest
import shapely
import yaml
from support import shared

from teamsmith.dsl.readers.buildings.reading import read_building
from teamsmith.dsl.syntax.vocabulary import is_name
from teamsmith.support.errors import InputError

TWO_WAY = {"bidirectional": [4, True]}


@pytest.fixture
def read(tmp_path):
    def written_and_read(document, graph=None, name=None):
        is_lif = isinstance(document, dict) and "layouts" in document
        path = tmp_path / (name or ("site.lif" if is_lif else "site.building.yaml"))
        dump = json.dumps if is_lif else lambda data: yaml.dump(data, Dumper=yaml.CSafeDumper, sort_keys=False)
        path.write_text(document if isinstance(document, str) else dump(document), encoding="utf-8")
        return read_building(path, graph)

    return written_and_read


def vertex(x, y, name="", **parameters):
    return [x, y, 0, name, {key: [1, value] for key, value in parameters.items()}]


def in_metres(lifts=None, **levels):
    return {"coordinate_system": "cartesian_meters", "levels": levels, "lifts": lifts}


def drawn(factor=1, offset=0, **sections):
    """A corridor of 10 m that ends in a lift, on a drawing that is scaled, turned and moved."""

    def pixel(x, y):
        place = complex(x, y) * factor + offset
        return [place.real, place.imag]

    return {
        "vertices": [vertex(*pixel(0, 100), "hall"), [*pixel(100, 100), 0, ""]],
        "fiducials": [[*pixel(0, 0), 1], [*pixel(200, 0), 2], [*pixel(0, 300), "c"]],
        "measurements": [[0, 1, {"distance": [3, 10]}]],
        "lanes": [[0, 1, TWO_WAY]],
    } | sections


def lift(*levels, **entries):
    return {"x": 10, "y": 0, "width": 2, "depth": 2, "level_doors": {level: ["d"] for level in levels}} | entries


def corridor(elevation, *ends, graph=0):
    lanes = [[0, number + 1, {"graph_idx": [2, graph]}] for number in range(len(ends))]
    return {"elevation": elevation, "vertices": [vertex(0, 0, "hall"), *ends], "lanes": lanes}


def tower():
    levels = {"A": drawn(walls=[[0, 1, {}]], doors=[[0, 1, {"name": [1, "d"]}]]), "B": drawn(2, 50, elevation=4)}
    return {"name": "tower", "levels": levels, "lifts": {"car": lift("A", "B", x=100, y=100, yaw=0, lowest_floor="A")}}


def stops(building):
    """Each as its level and its place seen from that level's hall."""
    halls = {waypoint.level: waypoint.position for waypoint in building.waypoints}
    return [
        (level.name, round(stop.x - halls[level.name].x, 3), round(stop.y - halls[level.name].y, 3))
        for stop in building.lifts[0].outline.corners
        for level in building.levels
        if level.shape.contains(stop)
    ]


def assert_sound(building):
    names = [each.name for each in (*building.waypoints, *building.levels, *building.doors, *building.lifts)]
    assert all(map(is_name, names))
    assert len(set(names)) == len(names)
    assert len(set(building.ignored)) == len(building.ignored)
    assert all(west.shape.bounds.east < east.shape.bounds.west for west, east in pairwise(building.levels))
    for each in (*building.walls, *building.lanes, *building.doors):
        assert sum(level.shape.covers(*each.outline.corners) for level in building.levels) == 1
    shapes = {level.name: level.shape for level in building.levels}
    assert all(shapes[waypoint.level].contains(waypoint.position) for waypoint in building.waypoints)


def test_pixels_are_flipped_and_scaled_by_the_mean_measurement(read):
    measurements = [[0, 1, {"distance": [3, 10]}], [1, 0, {"distance": [3, 30]}]]
    building = read({"building_name": "old", "levels": {"L1": drawn(measurements=measurements, walls=None)}})
    assert building.lanes[0].outline.corners == ((0, -20), (20, -20))
    assert building.ignored == building.remarks == ()


def test_fiducials_line_up_drawings_and_the_reference_level_stays_in_place(read):
    levels = {
        "top": drawn(cmath.rect(3, 0.7), 40 + 9j, elevation=8, measurements=[]),
        "cellar": drawn(0.5, -70j, elevation=-4),
        "ground": drawn(),
    }
    car = lift(*levels, x=50, y=-20, reference_floor_name="cellar", initial_floor_name="ground")
    building = read({"levels": levels, "reference_level_name": "ground", "lifts": {"car": car}})
    assert [level.name for level in building.levels] == ["ground", "cellar", "top"]
    assert stops(building) == [("ground", 10, 0), ("cellar", 10, 0), ("top", 10, 0)]
    assert building.waypoints[2].position == (0, -10)
    assert all(each.position.x % 1 == 0 and each.position.y == -10 for each in building.waypoints)
    assert_sound(building)


def test_a_level_without_fiducials_has_its_own_scale_and_finds_its_lift_by_the_mark(read):
    document = tower()
    document["levels"]["B"] |= {"fiducials": []}
    document["levels"]["B"]["vertices"][1].append({"lift_cabin": [1, "car"]})
    building = read(document)
    assert stops(building) == [("A", 10, 0), ("B", 10, 0)]
    assert "scaled by their own measurements" in building.remarks[0]


def test_the_reference_level_can_take_its_scale_from_another(read):
    building = read({"levels": {"A": drawn(measurements=[]), "B": drawn(2), "empty": None}})
    assert building.lanes[0].outline.corners == ((0, -10), (10, -10))
    assert_sound(building)


def test_lanes_have_directions_limits_and_graphs(read):
    lanes = [[0, 1], [1, 0, TWO_WAY | {"graph_idx": [2, 1], "speed_limit": [3, 0.5]}], [0, 0, {}]]
    document = in_metres(L1={"vertices": [vertex(0, 1), vertex(5, 1)], "lanes": lanes, "walls": [[1, 1, {}]]})
    assert [(lane.one_way, lane.speed) for lane in read(document).lanes] == [(True, None), (False, 0.5)]
    assert [lane.outline.corners for lane in read(document, "1").lanes] == [((5, 1), (0, 1))]
    assert read(document).walls == ()
    with pytest.raises(InputError, match=r"graph 2\. Its graphs are 0, 1"):
        read(document, "2")


def test_names_become_valid_and_unique_without_displacing_good_ones(read):
    written = ["a-b", "a_b", "x", "x", "x_2", 7, "in", "L1"]
    vertices = [*(vertex(x, 0, name) for x, name in enumerate(written)), vertex(9, 0, is_charger=True)]
    building = read(in_metres(L1={"vertices": vertices, "doors": [[0, 1, {"name": [1, "x"]}], [1, 2, {}]]}))
    names = ["a_b_2", "a_b", "x", "x_3", "x_2", "waypoint_7", "waypoint_in", "L1", "charger_1"]
    assert [waypoint.name for waypoint in building.waypoints] == names
    assert [each.name for each in (*building.levels, *building.doors)] == ["L1_2", "x_4", "door_1"]
    assert sum("'x' is x_3" in remark for remark in building.remarks) == 1
    assert_sound(building)


def test_names_are_not_read_as_numbers_or_flags(read):
    text = "coordinate_system:\xa0cartesian_meters\nlevels: {01: &one {vertices: [[1e1, 0, 0, no]]}, 1: {<<: *one}}"
    waypoints = [(each.name, each.level) for each in read(text).waypoints]
    assert waypoints == [("no", "level_01"), ("no_2", "level_1")]


def test_a_door_that_never_opens_is_a_wall_unless_a_lane_of_any_graph_crosses_it(read):
    vertices = [vertex(0, 0), vertex(4, 0), vertex(2, -1), vertex(2, 1), vertex(2, 3), vertex(0, 3)]
    doors = [[a, b, {"name": [1, name], "plugin": [1, "none"]}] for a, b, name in ((2, 3, "crossed"), (3, 4, "shut"))]
    level = {"vertices": vertices, "doors": doors, "lanes": [[0, 1, {}], [0, 5, {"graph_idx": [2, 1]}]]}
    building = read(in_metres(L1=level), "1")
    assert [door.name for door in building.doors] == ["crossed"]
    assert [wall.outline.corners for wall in building.walls] == [((2, 1), (2, 3))]


def test_a_lift_stops_where_lanes_enter_it_or_where_there_are_none(read):
    levels = {
        "marked": corridor(0, vertex(10, 0), vertex(10.5, 0.5, lift_cabin="car")),
        "nearest": corridor(4, vertex(9.2, 0), vertex(10.1, 0)),
        "apart": corridor(8, vertex(5, 0)),
        "open": corridor(12),
        "doorless": corridor(14),
        "too_high": corridor(16),
    }
    car = lift(*levels, initial_floor_name="nearest", highest_floor="doorless")
    car["level_doors"]["doorless"] = []
    building = read(in_metres({"car": car}, **levels))
    assert stops(building) == [("nearest", 10.1, 0), ("marked", 10.5, 0.5), ("open", 10, 0)]
    joins = [lane.outline.corners for lane in building.lanes if not lane.one_way]
    assert len(joins) == 2
    assert joins[0] == ((10, 0), (10.5, 0.5))


def test_a_lift_needs_two_stops_in_the_chosen_graph_and_its_car_may_be_turned(read):
    levels = {"A": corridor(0, vertex(11, 1)), "B": corridor(4, vertex(11, 1), graph=1)}
    document = in_metres({"car": lift("A", "B", width=4, depth=0.5, yaw=math.pi / 4)}, **levels)
    assert len(read(document).lifts) == 1
    assert read(document, "0").lifts == ()
    assert read(document, "0").ignored == ("lifts with fewer than two stops (car)",)


def test_only_what_a_file_really_holds_is_named_as_ignored(read):
    lanes = [[0, 1, {"orientation": [1, "forward"], "mutex": [1, ""]}]] * 2
    level = drawn(lanes=lanes, models=[{}, {}], holes=[], layers={}, wals=[[0, 1]])
    building = read({"levels": {"L1": level}, "crowd_sim": {"enable": 0, "update_time_step": 0.1}})
    assert building.ignored == ("2 models, such as furniture", "lanes' orientations", "unknown keys ('wals')")


def node(name, x, y, *actions):
    uses = [{"vehicleTypeId": "tug", "actions": [{"actionType": action} for action in actions]}]
    return {"nodeId": name, "nodePosition": {"x": x, "y": y}, "vehicleTypeNodeProperties": uses}


def edge(start, end, **by_vehicle):
    uses = [{"vehicleTypeId": vehicle} | entries for vehicle, entries in (by_vehicle or {"tug": {}}).items()]
    return {"edgeId": start + end, "startNodeId": start, "endNodeId": end, "vehicleTypeEdgeProperties": uses}


def layout(nodes, edges=(), level="ground", **entries):
    return {"layoutId": "main", "layoutLevelId": level, "nodes": nodes, "edges": list(edges)} | entries


def arc(radius=5, **changes):
    points = [{"x": radius, "y": 0}, {"x": radius, "y": radius, "weight": math.sqrt(0.5)}, {"x": 0, "y": radius}]
    trajectory = {"degree": 2, "knotVector": [0, 0, 0, 1, 1, 1], "controlPoints": points} | changes
    edges = [edge(*ends, tug={"trajectory": trajectory, "maxSpeed": 1}) for ends in ("ab", "ba")]
    stations = [{"stationId": "s", "interactionNodeIds": ["a"]}]
    return {"layouts": [layout([node("a", radius, 0), node("b", 0, radius, "pick")], edges, stations=stations)]}


def test_lif_edges_are_one_way_lanes_of_their_vehicle_types(read):
    edges = [edge("a", "b", tug={"maxSpeed": 2}, fork={"maxSpeed": 1}), edge("b", "a")]
    stations = [{"stationId": "bay 1", "interactionNodeIds": ["b"]}]
    first, second = layout([node("a", 0, 0)], edges), layout([node("b", 4, 3, "startCharging")], stations=stations)
    document = {"layouts": [first, second]}
    building = read(document)
    assert [(lane.one_way, lane.speed) for lane in building.lanes] == [(True, 1), (True, None)]
    assert building.waypoints[1:] == (("b", "ground", (4, 3), True, False), ("bay_1", "ground", (4, 3), False, False))
    assert (len(building.levels), building.ignored) == (1, ())
    assert [lane.speed for lane in read(document, "tug").lanes] == [2, None]
    assert [lane.speed for lane in read(document, "fork").lanes] == [1]
    with pytest.raises(InputError, match="vehicle types are fork, tug"):
        read(document, "cart")


@pytest.mark.parametrize(("radius", "most_corners"), [(1, 5), (5, 9), (100, 33)])
def test_a_trajectory_is_followed_closely_with_few_corners(read, radius, most_corners):
    there, back = (lane.outline.corners for lane in read(arc(radius, degree=None)).lanes)
    circle = shapely.LineString([(radius * math.cos(step / 200), radius * math.sin(step / 200)) for step in range(315)])
    assert shapely.distance(shapely.points(circle.coords), shapely.LineString(there)).max() < 0.1
    assert (there[0], there[-1]) == (back[-1], back[0]) == ((radius, 0), (0, radius))
    assert 2 < len(there) <= most_corners


@pytest.mark.parametrize(
    "changes",
    [
        {"degree": 3},
        {"knotVector": [0, 0, 1, 0, 1, 1]},
        {"knotVector": [1] * 6},
        {"controlPoints": [{"x": 9, "y": 9}] * 3},
        {"controlPoints": [{"x": 5, "y": 0, "weight": 0}] * 3},
        {"controlPoints": [{"x": 5, "y": 0, "weight": 1e308}] * 3},
    ],
)
def test_an_invalid_trajectory_is_straight(read, changes):
    building = read(arc(**changes))
    assert building.lanes[0].outline.corners == ((5, 0), (0, 5))
    assert building.remarks == (
        "An edge is straight where its trajectory is no valid curve between its nodes: ab, ba.",
    )


def test_lif_edges_between_levels_that_share_nodes_are_one_lift(read):
    layouts = [
        layout([node("a", 0, 0), node("d", 1, 0)], [edge("b", "a"), edge("b", "d")], "0"),
        layout([node("b", 0, 0)], [edge("b", "c")], "1"),
        layout([node("c", 0, 0)], [], "2"),
    ]
    building = read({"layouts": layouts})
    a, d, b, c = (waypoint.position for waypoint in building.waypoints)
    assert [each.outline.corners for each in building.lifts] == [(b, a, c)]
    assert [(lane.outline.corners, lane.one_way) for lane in building.lanes] == [((d, a), False)]
    assert [level.elevation for level in building.levels] == [0, 4, 8]
    assert "4 m apart" in building.remarks[0]
    assert_sound(building)


def one_level(**sections):
    return {"levels": {"L2": drawn(**sections)}}


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
REFUSED = {
    "level L2, lane 1 uses vertex 900, but the level has 2 vertices": one_level(lanes=[[0, 1], [0, 900]]),
    "level L2, wall 0 uses vertex -1": one_level(walls=[[0, -1]]),
    "level L2, vertex 0, x should be a valid number, not 'east'": one_level(vertices=[["east", 0, 0, ""]]),
    "level L2, lane 0 should give speed_limit as [type, value]": one_level(lanes=[[0, 1, {"speed_limit": 2}]]),
    "level L2, measurement 0 has both its ends in one place": one_level(measurements=[[0, 0, {"distance": [3, 1]}]]),
    "level L2, measurement 0 needs a distance above 0": one_level(measurements=[[0, 1]]),
    "level L2 is in pixels and has no scale": one_level(measurements=[]),
    "level B is in pixels and has no scale": {"levels": {"A": drawn(), "B": drawn(measurements=[], fiducials=[])}},
    "lift car, level_doors names 'L3', which is not a level": one_level() | {"lifts": {"car": lift("L3")}},
    "lift car, width is missing": one_level() | {"lifts": {"car": lift(width=None)}},
    "Convert it to cartesian_meters": one_level() | {"coordinate_system": "wgs84"},
    "level A reaches past the limit": in_metres(A={"vertices": [vertex(1e7, 0)]}),
    "line 3: 'L1' is given twice": "levels:\n  L1: {}\n  L1: {}",
    r"the YAML is broken at line 2, at '\tL1: {}'": "levels:\n\tL1: {}",
    "its aliases pass the limit": ALIASES,
    "the alias *a stands for nothing": "levels: &a [*a]",
    "nested too deeply": "[" * 100 + "]" * 100,
    "line 1": "[" * 100_000,
    "several YAML documents": "a: 1\n---\nb: 2",
    'Read it with: map "..."': {"image": "map.pgm", "resolution": 0.05},
    "this is a nav graph": {"building_name": "b", "levels": {"L1": {"vertices": [[0, 0, {"name": ""}]]}}},
    "it has no levels": "",
    "layouts should not be empty": {"layouts": []},
    "layout main, node a, nodePosition, x should be a finite number": {"layouts": [layout([node("a", math.nan, 0)])]},
    "node a, nodePosition, y should be a number, not True": {"layouts": [layout([node("a", 0, True)])]},
    "node a is given twice": {"layouts": [layout([node("a", 0, 0)])] * 2},
    "edge az uses node 'z', which no layout has": {"layouts": [layout([node("a", 0, 0)], [edge("a", "z")])]},
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_file_and_the_element(read, tmp_path, message):
    with pytest.raises(InputError) as refusal:
        read(REFUSED[message])
    assert message in str(refusal.value)
    assert str(refusal.value).startswith(str(tmp_path))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"layouts": [}', "the JSON is broken at line 1, at '}'"),
        ("a.json", '{"nodeId": "n", "x": 1, "x": 2}', "'x' is given twice where nodeId is 'n'"),
        ("a.JSON", "[]", "not a VDMA LIF file"),
        ("a.lif", "[" * 100_000, "nested too deeply"),
        ("a.lif", "9" * 5000, "thousands of digits|no layouts"),
        ("a.dxf", "", "a building is a file of Open-RMF"),
    ],
    ids=lambda value: value[:20],
)
def test_other_files_are_refused(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(text, name=name)


def spoiled(value):
    """Copies in which one part, at any depth, is replaced by something odd."""
    yield from (None, "", "x", True, -1, 0, 1e-320, 1e308, 10**400, math.nan, [], [[]], {}, {"x": {}})
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for odd in spoiled(value[key]):
            changed = copy.copy(value)
            changed[key] = odd
            yield changed


@pytest.mark.slow
@pytest.mark.parametrize("document", [tower(), arc()], ids=["rmf", "lif"])
def test_a_spoiled_file_is_refused_or_gives_a_sound_building(read, document):
    for changed in spoiled(document):
        try:
            building = read(changed)
        except InputError:
            continue
        assert_sound(building)


@pytest.mark.parametrize(
    ("name", "counts", "ignored"),
    [
        ("office.building.yaml", [1, 33, 30, 14, 3, 0], "dispensers and ingestors"),
        ("clinic.building.yaml", [2, 738, 169, 30, 13, 2], "706 models, such as furniture"),
        ("example.lif.json", [2, 0, 2, 5, 0, 0], "load restrictions"),
    ],
)
def test_published_files_are_read(name, counts, ignored):
    building = read_building(shared(f"layouts/{name}"))
    assert [len(kind) for kind in building[:6]] == counts
    assert ignored in building.ignored
    assert not any("unknown" in phrase for phrase in building.ignored)
    assert_sound(building)
