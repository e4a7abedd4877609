"""Doors, levels and lifts, written by hand or read from a building's file."""

from pathlib import Path

import pytest
from job_worlds import NIMBLE, every_waypoint
from support import errors, load, printed, run, shared, when

import teamsmith

CART = f"type Cart {{ radius 0.3 m   {NIMBLE} }}"
WALL = "wall from (10, -20) m to (10, -0.6) m   wall from (10, 0.6) m to (10, 20) m"
DOOR = "door gate from (10, -0.6) m to (10, 0.6) m { opening 7 s }"
FLOORS = """level ground = rectangle((0, 0) m, (20, 10) m)
level first = rectangle((30, 0) m, (50, 10) m) { elevation 6 m }
level second = rectangle((60, 0) m, (80, 10) m) { elevation 12 m }
hall at (2, 5) m   ward at (32, 5) m   roof at (62, 5) m"""
LIFT = "lift main from (18, 5) m to (48, 5) m to (78, 5) m { speed 0.5 m/s   opening 3 s }"
TOUR = 'algorithm tour = "stock:Tour"'
SAFETY = """goal clear = avoid_obstacles(team)   goal apart = keep_apart(team) { clearance 0.6 m }
metric is_safe = clear.met and apart.met"""
OFFICE = """name: flat
coordinate_system: cartesian_meters
levels:
  L1:
    vertices:
      - [0, 0, 0, dock, {is_charger: [4, true], is_parking_spot: [4, true]}]
      - [10, 0, 0, ""]
      - [10, 8, 0, desk]
      - [9, 4, 0, ""]
      - [11, 4, 0, ""]
    lanes:
      - [0, 1, {bidirectional: [4, true], speed_limit: [3, 0.5]}]
      - [1, 2, {bidirectional: [4, true]}]
    doors:
      - [3, 4, {name: [1, gate], type: [1, hinged]}]
"""


def drive(world, orders, robots="robot ada : Cart at (0, 0) m", more="", duration="5 min"):
    code = f"""
    def on_start(self):
        ada, *others = self.robots
        site = {{each.name: each for each in self.sites}}
        {orders}
    def on_arrival(self, event):
        print(event.robot.name, round(self.time, 1))
    def on_blocked(self, event):
        print(event.reason)
    """
    return run(f"world {{ {world} }}   {CART}\n{robots}\n{more}", code, duration)


@pytest.mark.parametrize("lanes", ["", "lane from (0, 0) m to (20, 0) m"])
def test_a_door_adds_its_time_to_the_trip_and_to_the_estimate(lanes, capfd):
    drive(f"{WALL} {DOOR} {lanes}", "ada.go_to((20, 0)); print(round(ada.estimate_trip((20, 0)).time, 1))")
    assert printed(capfd) == ["27.0", "ada 27.0"]


def test_a_door_takes_as_long_at_a_slant_and_after_new_orders(capfd):
    code = """
    def on_start(self):
        self.set_timer("again", 0.7, repeat=True)
    def on_timer(self, event):
        self.robots[0].stop()
        self.robots[0].go_to((14, 3))
    def on_arrival(self, event):
        print(round(self.time))
        self.cancel_timer("again")
    """
    run(f"world {{ door from (10, -5) m to (10, 5) m {{ opening 7 s }} }}  {CART}  robot ada : Cart at (6, -3) m", code)
    assert printed(capfd) == ["18"]


def test_a_door_lets_one_through_at_a_time(capfd):
    robots = "robot ada : Cart at (5, 2) m   robot bert : Cart at (5, -2) m"
    drive(
        "door from (10, -50) m to (10, 50) m { opening 7 s }", "ada.go_to((15, 2)); others[0].go_to((15, -2))", robots
    )
    first, second = (float(line.split()[1]) for line in printed(capfd))
    assert (first, second) == pytest.approx((17, 24), abs=0.3)


@pytest.mark.parametrize(("start", "end", "call", "ride"), [("hall", "ward", 0, 12), ("roof", "hall", 24, 24)])
def test_a_lift_takes_its_times(start, end, call, ride, capfd):
    orders = f"ada.go_to(site['{end}']); print(round(ada.estimate_trip(site['{end}']).time))"
    more = f"{SAFETY}   metric far = ada.distance"
    result = drive(f"{FLOORS}\n{LIFT}", orders, f"robot ada : Cart at {start}", more)
    (estimate,), (_, arrival) = map(str.split, printed(capfd))
    assert float(estimate) == 32 + 3 * 3 + ride and float(arrival) == pytest.approx(32 + 3 * 3 + ride + call, abs=1.6)
    assert result.metrics == pytest.approx({"is_safe": True, "far": 32}, abs=1)


def test_a_route_changes_lifts_and_follow_spans_levels(capfd):
    lifts = "lift low from (18, 5) m to (48, 5) m   lift high from (40, 8) m to (70, 8) m"
    result = drive(
        f"{FLOORS}\n{lifts}", "ada.follow([(5, 5), site['roof'], (65, 2), (3, 3)])", "robot ada : Cart at hall"
    )
    assert [entry.detail.split()[0] for entry in result.log if entry.event == "rode"] == ["low", "high", "high", "low"]
    assert printed(capfd)[0].startswith("ada ")


def test_without_a_lift_there_is_no_way(capfd):
    drive(FLOORS, "ada.go_to(site['ward']); print(ada.estimate_trip(site['ward']).time)", "robot ada : Cart at hall")
    assert printed(capfd) == ["inf", "walls leave no way there"]


def test_robots_take_turns_in_one_lift_and_share_two():
    robots = "robot ada : Cart at (10, 3) m   robot bert : Cart at (10, 7) m"
    orders = "ada.go_to((35, 3)); others[0].go_to((35, 7))"
    result = drive(f"{FLOORS}\n{LIFT}", orders, robots, "metric queued = sum(team.queue_wait)")
    first, second = sorted(when(result, "ada", "rode") + when(result, "bert", "rode"))
    assert second - first == pytest.approx(2 * 12 + 4 * 3, abs=3) and result.metrics["queued"] > 30
    result = drive(f"{FLOORS}\n{LIFT}   lift spare from (18, 9) m to (48, 9) m", orders, robots)
    assert {entry.detail.split()[0] for entry in result.log if entry.event == "rode"} == {"main", "spare"}


def test_a_robot_that_stands_where_the_car_arrives_makes_way(capfd):
    robots = "robot ada : Cart at hall   robot bert : Cart at (48, 5) m"
    assert drive(f"{FLOORS}\n{LIFT}", "ada.go_to(site['ward'])", robots, SAFETY).metrics["is_safe"]
    assert printed(capfd)[0].startswith("ada ")


@pytest.mark.parametrize("spare", ["", "lift spare from (18, 9) m to (48, 9) m"])
def test_a_dead_robot_in_the_car_closes_that_lift(spare, capfd):
    robots = "robot ada : Cart at hall   robot bert : Cart at (48, 5) m"
    drive(f"{FLOORS}\n{LIFT} {spare}", "ada.go_to(site['ward'])", robots, "fault f { fail bert at 0 s }")
    assert printed(capfd)[0].startswith("ada " if spare else "something was in the way")


@pytest.mark.parametrize("time", [10, 16, 19, 25, 36])
def test_a_failure_only_holds_a_trip_by_lift_up(time, capfd):
    more = f"fault f {{ fail ada at {time} s for 20 s }}"
    drive(f"{FLOORS}\n{LIFT}", "ada.go_to(site['ward'])", "robot ada : Cart at hall", more)
    assert 70 < float(printed(capfd)[0].removeprefix("ada ")) < 100


def test_goals_and_sensors_follow_a_robot_to_another_level():
    world = f"{FLOORS}\n{LIFT}   object box at (46, 7) m   object behind at (25, 5) m"
    more = "goal find = discover(box, behind)   metric found = find.completed"
    more += "   goal watch = patrol(ward)   metric laps = watch.laps"
    result = drive(world, "ada.go_to(site['ward'])", "robot ada : Cart at hall { sensor { range 4 m } }", more)
    assert result.metrics == {"found": 1, "laps": 1}


def test_charging_goes_by_the_way_and_not_by_the_drawing():
    world = f"{FLOORS}\n{LIFT}   charger near at (47, 1) m {{ rate 9 W }}   charger beside at (19, 1) m {{ rate 9 W }}"
    robot = "robot ada : Cart at (31, 1) m { battery { capacity 1 kJ  used 10 J }  power { idle 1 W } }"
    assert [entry.detail for entry in drive(world, "ada.charge()", robot).log if entry.event == "charged"] == ["near"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "count", "total"), [("office", 1, 14), ("office", 3, 14), ("clinic", 1, 30), ("clinic", 8, 30)]
)
def test_every_named_waypoint_is_reached(name, count, total):
    metrics = every_waypoint(".", shared(f"layouts/{name}.building.yaml"), "parking_spots", count).run().metrics
    assert (metrics["reached"], metrics["total"], metrics["is_safe"]) == (total, total, True)


@pytest.mark.slow
def test_the_shared_clinic_takes_a_lift_and_names_what_it_ignores_once():
    mission = teamsmith.load(shared("models/clinic.mission"))
    (warning,) = mission.warnings
    result = mission.run()
    assert "furniture" in warning.message and result.metrics["visited"] == 2 and len(when(result, "ada", "rode")) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("name", "count", "seed"), [("office", 3, 0), ("clinic", 6, 0), ("clinic", 10, 1)])
def test_a_fleet_delivers_through_doors_and_lifts_without_a_touch_or_a_lock(name, count, seed):
    body = f"""world {{ building "{shared(f"layouts/{name}.building.yaml")}" }}
    robot cart[{count}] at parking_spots {{ radius 0.3 m   drive {{ speed 0.7 m/s   acceleration 0.5 m/s^2 }} }}
    algorithm it = "stock:{["Assignment", "Nearest"][seed]}"   {SAFETY}
    goal moves = deliver(waypoints) {{ rate {8 * count} /h   load 10 s   unload 10 s }}   metric met = moves.met"""
    result = run(body, None, "2 h", seed)
    assert result.metrics == {"is_safe": True, "met": True} and not [entry for entry in result.log if entry.is_a_mishap]


def test_a_buildings_lanes_doors_and_options_count():
    Path("b.building.yaml").write_text(OFFICE)
    body = f"""robot ada : Cart at dock   world {{ building "b.building.yaml" {{ door_opening 9 s }} }}
    {CART}   {TOUR}   goal go = visit(desk)   metric time = go.time"""
    assert run(body, None).metrics["time"] == pytest.approx(10 / 0.5 + 8 + 9, abs=0.1)


def test_a_buildings_chargers_need_a_rate_once_there_is_a_battery():
    Path("b.building.yaml").write_text(OFFICE)
    body = f"""world {{ building "b.building.yaml" }}   {CART}   {TOUR}   metric left = ada.energy
    robot ada : Cart at desk {{ battery {{ capacity 1 kJ  used 800 J }}  power {{ idle 1 W }} }}"""
    assert "{ charge_rate 200 W }" in errors(body)[0].suggestion
    assert run(body.replace('yaml"', 'yaml" { charge_rate 50 W }'), None, "3 min").metrics["left"] > 700


def test_a_lif_layout_is_driven_on_its_edges():
    body = f"""world {{ building "{shared("layouts/example.lif.json")}" }}
    robot ada at node_001 {{ drive {{ speed 3 m/s }} }}
    {TOUR}   goal go = visit(station_002)   metric time = go.time"""
    assert run(body, None, "1 h").metrics["time"] == pytest.approx(1000 * 2**0.5 / 1.5, abs=1)


def test_a_broken_building_is_one_error():
    Path("b.building.yaml").write_text(OFFICE.replace("[1, 2, {", "[1, 22, {"))
    (found,) = errors('world { building "b.building.yaml" }   robot ada at dock   goal go = visit(desk)')
    assert "lane 1" in found.message and "22" in found.message


def test_things_can_stand_at_sites():
    body = """robot cart[2] at spots   robot ada at far   world { charger dock at far { rate 5 W }
    sites spots { p at (1, 0) m   q at (2, 0) m }   far at (9, 9) m }"""
    code = "def on_start(self): print([tuple(each.home) for each in self.robots], self.chargers[0].position.x)"
    assert load(body, code).run().status == "ok"
    assert "none is left for cart" in errors(body.replace("cart[2]", "cart[3]"))[0].message
    assert errors(body.replace("ada at far", "ada at fra"))[0].suggestion == "Did you mean 'far'?"


@pytest.mark.parametrize(
    ("world", "words"),
    [
        ("lift from (0, 0) m to (9, 0) m", "is on no level"),
        (f"{FLOORS} lift main from (1, 1) m to (2, 2) m", "stops twice on ground"),
        (f"{FLOORS.replace('6 m', '0 m')} {LIFT}", "at the same elevation"),
        (FLOORS.replace("(30, 0)", "(20, 0)"), "touches ground"),
        ("door from (0, 0) m to (1, 0) m to (2, 0) m", "from one post to the other"),
        ("door from (0, 0) m to (0, 0) m", "has no length"),
        (f"{DOOR} }}  traffic local  world {{", "only in managed traffic"),
    ],
)
def test_a_mistake_is_named(world, words):
    assert words in errors(f"world {{ {world} }}")[0].message


@pytest.mark.parametrize("target", ["gazebo", "moos", "ros", "ros2", "webots", "argos", "ns2"])
def test_a_target_names_what_it_leaves_out_of_a_building(target):
    world = f"{FLOORS}\n{LIFT}   door gate from (9, 1) m to (9, 2) m   lane from (2, 5) m to (18, 5) m"
    jobs = "goal moves = deliver(hall) to ward { rate 20 /h }"
    mission = load(f"world {{ {world} }}   robot ada : Rover at hall   {jobs}", "")
    said = "\n".join(mission.generate(target).omissions)
    named = ("door gate:", "lift main:", "level ground, first, second:", "keeping to the lanes:", "goal moves:")
    assert [each for each in named if each not in said] == []
