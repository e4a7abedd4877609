"""Routes and flight plans, read back with shapely, pyproj and pymavlink."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import shapely
from pymavlink import mavwp
from pymavlink.dialects.v20 import common as mavlink
from pyproj import Geod
from support import load, write

from teamsmith.codegen.qgc import _outer_rings
from teamsmith.model.geometry import Shape
from teamsmith.model.world import KeepOut

EARTH = Geod(ellps="WGS84")
NORTH, EAST = 52.1, 4.3
ORIGIN = f"origin latlon({NORTH} deg, {EAST} deg)"
DRONE = "type Drone { drive { speed 5 m/s   climb 2 m/s   holonomic } }"
ZONE = "keep_out school = rectangle((40, -10) m, (60, 30) m)"
TAKEOFF, WAYPOINT, LAND, SPEED = (
    f"MAV_CMD_{name}" for name in ("NAV_TAKEOFF", "NAV_WAYPOINT", "NAV_LAND", "DO_CHANGE_SPEED")
)


def orders(*calls):
    return "def on_start(self):\n    r = self.robots[0]\n" + "".join(f"    r.{call}\n" for call in calls)


def mission(body, *calls, world="", duration="1 h"):
    return load(f"{DRONE}\nworld {{ {ORIGIN}   {world} }}\n{body}", orders(*calls), duration)


def in_metres(east, north, origin=(EAST, NORTH)):
    bearing, _, distance = EARTH.inv(*origin, east, north)
    return distance * math.sin(math.radians(bearing)), distance * math.cos(math.radians(bearing))


def routes(model, **options):
    model.generate("geojson", "out", **options)
    text = Path("out/routes.geojson").read_text(encoding="utf-8")
    features = json.loads(text)["features"]
    shapes = shapely.from_geojson(text).geoms
    return {
        each["properties"]["robot"]: (each["properties"], shape) for each, shape in zip(features, shapes, strict=True)
    }


def on_the_plane(line):
    return shapely.LineString([in_metres(*point) for point in line.coords])


def read_plan(name):
    """Each item goes over MAVLink's wire and through its mission loader, as on its way to an autopilot."""
    plan = json.loads(Path("out", name).read_text())
    link, loader = mavlink.MAVLink(None), mavwp.MAVWPLoader()
    for number, item in enumerate(plan["mission"]["items"]):
        assert (item["type"], item["doJumpId"]) == ("SimpleItem", number + 1)
        *first, north, east, height = (math.nan if each is None else each for each in item["params"])
        fields = item["frame"], item["command"], 0, item["autoContinue"], *first, round(north * 1e7), round(east * 1e7)
        sent = link.mission_item_int_encode(1, 1, number, *fields, height)
        loader.add(link.decode(bytearray(sent.pack(link))))
    items = []
    for item in loader.wpoints:
        command, frame = mavlink.enums["MAV_CMD"][item.command].name, mavlink.enums["MAV_FRAME"][item.frame].name
        if command == SPEED:
            assert (frame, item.param1, item.param3) == ("MAV_FRAME_MISSION", mavlink.SPEED_TYPE_GROUNDSPEED, -1)
            items.append((command, round(item.param2, 2)))
        else:
            assert frame == "MAV_FRAME_GLOBAL_RELATIVE_ALT" and loader.is_location_command(item.command)
            place = (round(each, 1) for each in (*in_metres(item.y / 1e7, item.x / 1e7), item.z))
            items.append((command, *place, *([item.param1] if item.param1 else [])))
    return plan, items


def plan_of(model, name="ada.plan"):
    omissions = "\n".join(model.generate("qgc", "out").omissions)
    return *read_plan(name), omissions


def test_each_robot_has_a_line_with_only_its_corners():
    team = "robot ada : Rover at (0, 0) m   robot Zoë : Rover at (-5, -5) m"
    found = routes(mission(team, "go_to((50, 0))", "go_to((100, 0))", "go_to((100, 80))"))
    assert [(name, properties["name"]) for name, (properties, _) in found.items()] == [("ada", "ada"), ("Zoë", "Zoë")]
    (properties, line), (_, still) = found.values()
    assert not line.has_z and properties["length_m"] == pytest.approx(180)
    assert np.array(on_the_plane(line).coords) == pytest.approx(np.array([(0, 0), (100, 0), (100, 80)]), abs=0.002)
    assert len(still.coords) == 2 and still.coords[0] == still.coords[1]


def test_a_way_back_over_the_same_ground_is_kept():
    _, line = routes(mission("robot ada : Rover at (0, 0) m", *(f"go_to(({x}, 0))" for x in (60, 20, 100))))["ada"]
    assert EARTH.geometry_length(line) == pytest.approx(180, abs=0.01)


@pytest.mark.parametrize("goal", ["", "goal sweep = cover(field)"])
def test_a_line_is_as_long_as_the_run_says_and_stays_out_of_keep_out_zones(goal):
    model = mission(
        f"robot ada : Drone at (0, 0) m {{ sensor eye {{ range 5 m }} }}   metric flown = ada.distance   {goal}",
        *("climb_to(20)", "go_to((100, 0))", "go_to((0, 20))", "climb_to(0)"),
        world=f"{ZONE}   region field = rectangle((0, 0) m, (30, 30) m)",
    )
    properties, line = routes(model)["ada"]
    assert EARTH.geometry_length(line) + 2 * 20 == pytest.approx(model.run().metrics["flown"], abs=0.02)
    assert on_the_plane(line).distance(shapely.box(40, -10, 60, 30)) > 0.18
    assert properties["max_height_m"] == 20


def test_a_long_leg_follows_the_curve_of_the_earth():
    _, line = routes(mission("robot ada : Drone at (0, 0) m", "go_to((8000, 0))"))["ada"]
    drawn = on_the_plane(line.segmentize(1e-3))
    assert np.abs(np.array(drawn.coords)[:, 1]).max() < 0.01 and len(line.coords) < 50


def test_a_line_is_cut_at_the_date_line():
    body = "world { origin latlon(-17 deg, 179.9995 deg) }   robot ada : Rover at (0, 0) m"
    _, lines = routes(load(body, orders("go_to((200, 0))", "go_to((0, 50))"), "1 h"))["ada"]
    assert [(line.coords[0][0], line.coords[-1][0]) for line in lines.geoms] == [
        (179.9995, 180),
        (-180, -180),
        (180, pytest.approx(179.9995)),
    ]
    assert EARTH.geometry_length(lines) == pytest.approx(200 + math.hypot(200, 50), abs=0.01)


def test_a_ride_in_a_lift_is_no_part_of_a_route():
    floors = """level low = rectangle((0, 0) m, (20, 20) m)
        level high = rectangle((100, 0) m, (120, 20) m) { elevation 4 m }   lift car from (10, 10) m to (110, 10) m"""
    model = mission("robot ada : Rover at (2, 10) m   metric driven = ada.distance", "go_to((115, 10))", world=floors)
    _, lines = routes(model)["ada"]
    ends = [in_metres(*line.coords[end]) for line in lines.geoms for end in (0, -1)]
    assert np.array(ends) == pytest.approx(np.array([(2, 10), (10, 10), (110, 10), (115, 10)]), abs=0.01)
    assert EARTH.geometry_length(lines) == pytest.approx(model.run().metrics["driven"], abs=0.01)
    _, items, omissions = plan_of(model)
    assert items[-1] == (WAYPOINT, 10, 10, 0) and "first lift of ada" in omissions


@pytest.mark.slow
@pytest.mark.parametrize("goal", ["", "goal sweep = cover(field)"])
def test_watching_does_not_change_a_run_with_many_stretches(goal):
    from teamsmith.api.evaluators import SimulatorSetup, make_evaluator
    from teamsmith.runtime.observers.paths import PathRecorder

    body = f"""world {{ region field = rectangle((0, 0) m, (30, 30) m) }}   {goal}
        robot drone[20] in field {{ drive {{ speed 2 m/s   climb 1 m/s }}   sensor eye {{ range 1 m }} }}
        metric flown = sum(drone.distance)"""
    code = """
    def on_start(self):
        for robot in self.robots:
            for _ in range(100):
                robot.go_to(self.rng.uniform(0, 30, 2))"""
    model, recorder = load(body, code, "20 min"), PathRecorder()
    watched = make_evaluator(model._checked.mission, SimulatorSetup()).observe(model.design(), {}, 0, recorder)
    assert watched == model.run() and len(recorder._knots) > 1
    lengths = [shapely.LineString(knots[:, 1:3]).length for (knots,) in recorder.knots()]
    assert sum(lengths) == pytest.approx(watched.metrics["flown"])


def test_a_flight_takes_off_holds_changes_speed_and_lands():
    flight = (
        "climb_to(30)",
        "go_to((100, 0))",
        "go_to((200, 0), speed=2)",
        "wait(12)",
        "go_to((200, 50))",
        "climb_to(0)",
    )
    plan, items, _ = plan_of(mission("robot ada : Drone at (0, 0) m", *flight))
    assert items == [
        (TAKEOFF, 0, 0, 30),
        (SPEED, 5),
        (WAYPOINT, 100, 0, 30),
        (SPEED, 2),
        (WAYPOINT, 200, 0, 30, 12.5),  # with its turn
        (SPEED, 5),
        (WAYPOINT, 200, 50, 30),
        (LAND, 200, 50, 0),
    ]
    assert (plan["fileType"], plan["version"], plan["rallyPoints"]) == ("Plan", 1, {"version": 2, "points": []})
    head = plan["mission"]
    assert (head["vehicleType"], head["firmwareType"]) == (mavlink.MAV_TYPE_QUADROTOR, mavlink.MAV_AUTOPILOT_GENERIC)
    assert (head["hoverSpeed"], head["plannedHomePosition"]) == (5, [NORTH, EAST, 0])
    assert not Path("out/flights").exists()


def test_speeding_up_and_braking_are_left_to_the_autopilot():
    drone = (
        "robot ada at (0, 0) m { drive { speed 8 m/s   climb 2 m/s   acceleration 1 m/s^2   deceleration 1 m/s^2 } }"
    )
    _, items, _ = plan_of(mission(drone, "climb_to(9)", "go_to((300, 0))", "go_to((300, 10))", "climb_to(0)"))
    assert [item for item in items if item[0] == SPEED] == [(SPEED, 8)] and len(items) <= 6


def test_each_flight_between_swaps_has_a_plan_of_its_own():
    model = mission(
        "robot drone[1] : Drone in pad { battery { capacity 100 Wh }   power { hover 100 W } }",
        *("climb_to(20)", "go_to((90, 0))", "charge()", "climb_to(25)", "go_to((0, 70))", "climb_to(0)"),
        world="region pad = rectangle((0, 0) m, (2, 2) m)   charger van at (10, 10) m { swap 60 s   packs 1 }",
    )
    _, whole, omissions = plan_of(model, "drone_1.plan")
    (_, first), (head, second) = (read_plan(f"flights/drone_1.{number}_of_2.plan") for number in (1, 2))
    assert whole == first + second and "flights/" in omissions
    assert (first[-1], second[0], second[-1]) == ((LAND, 10, 10, 0), (TAKEOFF, 10, 10, 25), (LAND, 0, 70, 0))
    assert in_metres(*head["mission"]["plannedHomePosition"][1::-1]) == pytest.approx((10, 10), abs=0.05)


def test_no_plan_of_an_earlier_run_is_left_to_be_flown():
    drones = "robot drone[{}] : Drone in pad {{ battery {{ capacity 100 Wh }}   power {{ hover 100 W }} }}"
    world = "region pad = rectangle((0, 0) m, (2, 2) m)   charger van at (10, 10) m { swap 60 s   packs 1 }"
    out, back = ("climb_to(20)", "go_to((90, 0))"), ("climb_to(20)", "go_to((0, 70))", "climb_to(0)")
    mission(drones.format(1), *out, "charge()", *back, world=world).generate("qgc", "plans")
    edited, own = Path("plans/flights/drone_1.2_of_2.plan"), Path("plans/own.plan")
    edited.write_text(edited.read_text().replace("20.0", "30.0") + " ")
    own.write_text("{}")
    files = mission(drones.format(1), *back, world=world).generate("qgc", "plans").files
    assert files == {Path("plans/drone_1.plan"): "written", Path("plans/flights/drone_1.1_of_2.plan"): "removed"}
    assert set(Path("plans").rglob("*.plan")) == {Path("plans/drone_1.plan"), edited, own}


def test_no_waypoint_of_a_flyer_lies_on_the_ground():
    _, items, omissions = plan_of(mission("robot ada : Drone at (0, 0) m", "go_to((50, 0))"))
    assert items == [(TAKEOFF, 0, 0, 2), (SPEED, 5), (WAYPOINT, 50, 0, 2), (LAND, 50, 0, 0)]
    assert "travel along the ground of ada" in omissions


def test_a_flyer_that_stays_up_gets_no_landing():
    _, items, omissions = plan_of(mission("robot ada : Drone at (0, 0) m { altitude 15 m }", "go_to((50, 0))"))
    assert items == [(TAKEOFF, 0, 0, 15), (SPEED, 5), (WAYPOINT, 50, 0, 15)] and "landing of ada" in omissions


@pytest.mark.parametrize(("medium", "kind"), [("ground", "GROUND_ROVER"), ("water", "SURFACE_BOAT")])
def test_rovers_and_boats_get_only_waypoints(medium, kind):
    team = f'robot ada at (0, 0) m {{ drive {{ speed 2 m/s   medium "{medium}" }} }}   robot bob : Rover at (-9, 0) m'
    plan, items, omissions = plan_of(mission(team, "go_to((30, 0))"))
    assert items == [(WAYPOINT, 0, 0, 0), (WAYPOINT, 30, 0, 0)] and plan["mission"]["cruiseSpeed"] == 2
    assert plan["mission"]["vehicleType"] == getattr(mavlink, f"MAV_TYPE_{kind}")
    assert not Path("out/bob.plan").exists() and "plan for bob" in omissions and "between ada, bob" in omissions


@pytest.mark.parametrize(("pond", "most"), [("", 20), ("keep_out pond = circle((0, 0) m, 19.6 m)", 25)])
def test_arcs_are_thinned_but_not_into_a_zone(pond, most):
    circle = [f"go_to(({20.2 * math.cos(angle)}, {20.2 * math.sin(angle)}))" for angle in np.linspace(0, 6, 300)]
    model = mission("robot ada : Drone at (20.2, 0) m { altitude 9 m }", *circle, world=pond)
    plan, _, _ = plan_of(model)
    places = [in_metres(*item["params"][5:3:-1]) for item in plan["mission"]["items"] if item["frame"] == 3]
    assert len(places) <= most and shapely.LineString(places).distance(shapely.Point(0, 0)) > (19.8 if pond else 19.65)


def test_a_keep_out_zone_is_an_exclusion_fence():
    plan, items, _ = plan_of(mission("robot ada : Drone at (0, 0) m", "climb_to(9)", "go_to((100, 0))", world=ZONE))
    (fence,) = plan["geoFence"]["polygons"]
    ring = shapely.LinearRing([in_metres(east, north) for north, east in fence["polygon"]])
    assert (fence["inclusion"], fence["version"], len(fence["polygon"]), ring.is_ccw) == (False, 1, 4, False)
    assert ring.bounds == pytest.approx((40, -10, 60, 30), abs=0.01)
    assert not shapely.LineString([item[1:3] for item in items if item[0] != SPEED]).intersects(ring)


KEYHOLE = [(-50, -50), (50, -50), (50, 50), (-50, 50), (-50, -50), (-9, -9), (-9, 9), (9, 9), (9, -9), (-9, -9)]


def test_a_zone_with_a_hole_is_fenced_by_its_outer_ring():
    (ring,) = _outer_rings(KeepOut(name="moat", shape=Shape(corners=KEYHOLE)))
    assert ring.equals(shapely.box(-50, -50, 50, 50)) and len(ring.exterior.coords) == 5


def test_a_robot_in_the_hole_of_a_zone_is_not_fenced_out():
    moat = f"keep_out moat = polygon({', '.join(f'{corner} m' for corner in KEYHOLE)})"
    plan, _, omissions = plan_of(mission("robot ada : Rover at (0, 0) m", "go_to((5, 0))", world=moat))
    assert plan["geoFence"]["polygons"] == [] and "fence round moat" in omissions


@pytest.mark.parametrize("target", ["geojson", "qgc"])
def test_without_an_origin_or_a_whole_run_nothing_is_written(cli, target):
    rover = "robot ada : Rover at (0, 0) m"
    result = cli("generate", write(rover, ""), "--target", target, "-o", "out")
    assert result.code == 2 and "world { origin latlon(52.1 deg, 4.3 deg) }" in result.err
    result = cli("generate", write(f"world {{ {ORIGIN} }} {rover}", orders("dance()")), "--target", target, "-o", "out")
    assert result.code and "the run failed" in result.err and "dance" in result.err
    assert not Path("out").exists()


def test_the_command_names_the_code_the_terms_and_the_mishaps_of_the_run(cli):
    body = f"""world {{ {ORIGIN}   site far at (500, 0) m }}   robot ada : Rover at (0, 0) m
        condition pace in {{1 m/s, 2 m/s}}   goal reach = visit(far)"""
    path = write(body, orders("go_to((self.rng.uniform(5, 9), 0))"))
    result = cli("generate", path, "--target", "geojson", "--seed", 7, "--set", "pace=2m/s", "-o", "out")
    assert result.code == 0 and "Running the model's code: logic.py:Only" in result.out + result.err
    assert "pace=2m/s, seed 7" in result.err and "at 60 s reach missed" in result.err


def test_a_plain_run_gives_no_warning_and_an_edited_file_is_kept(cli):
    path = write(f"world {{ {ORIGIN} }}   robot ada : Rover at (0, 0) m", orders("go_to((5, 0))"))
    result, file = cli("generate", path, "--target", "geojson", "-o", "out"), Path("out/routes.geojson")
    assert result.code == 0 and "warning" not in result.err.lower()
    file.write_text(file.read_text().replace('"name": "ada"', '"name": "Ada"'))
    assert cli("generate", path, "--target", "geojson", "-o", "out", "--json").json["files"] == {str(file): "kept"}


def test_the_folder_of_flights_has_those_of_a_drone_that_needs_no_swap_too():
    body = """robot drone[2] : Drone in pad { battery { capacity 100 Wh }   power { hover 100 W } }
        world { region pad = rectangle((0, 0) m, (9, 9) m)   charger van at (20, 20) m { swap 60 s   packs 1 } }"""
    code = """def on_start(self):
        for drone in self.robots: drone.climb_to(20); drone.go_to((90, drone.home.y))
        drone.charge(); drone.go_home()"""
    load(f"world {{ {ORIGIN} }}   {DRONE}   {body}", code, "1 h").generate("qgc", "plans")
    names = sorted(path.stem for path in Path("plans/flights").iterdir())
    assert names == ["drone_1.1_of_1", "drone_2.1_of_2", "drone_2.2_of_2"]
