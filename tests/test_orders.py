"""Orders that users write, the resources that they queue for, and estimates of trips."""

import gc
import json
import math
import textwrap
from pathlib import Path

import pytest
from support import load, printed, when

import teamsmith

TWO = "robot a : Rover at (0, 0) m\nrobot b : Rover at (0, 5) m"
HEADER = "from collections.abc import Sequence\nfrom teamsmith.algorithm import *\nfrom teamsmith.extend import *\n"
HOLD = """
class Hold(Order):
    seconds: float
    capacity: int | None = None
    def run(self, context):
        yield context.acquire("door", self.capacity)
        context.log("in")
        yield context.wait(self.seconds)
        context.log("out")
"""


def mission_with(orders, code, body=TWO, duration="60 s"):
    Path("own.py").write_text(HEADER + textwrap.dedent(orders))
    mission = load(body, code, duration)
    Path("logic.py").write_text("from own import *\n" + Path("logic.py").read_text())
    return mission


def played(*arguments, **options):
    result = mission_with(*arguments).run(**options)
    assert result.status == "ok", result.error
    return result


@pytest.mark.parametrize(("capacity", "entries"), [(None, [0, 4, 8]), (2, [0, 0, 4]), (3, [0, 0, 0])])
def test_a_resource_serves_in_turn_as_many_as_it_holds(capacity, entries):
    code = f"def on_start(self):\n    for robot in self.robots: robot.give(Hold(4, {capacity}))"
    result = played(HOLD, code, f"{TWO}\nrobot c : Rover at (0, 9) m")
    assert [when(result, name, "in") for name in "abc"] == [[time] for time in entries]
    assert [name for name in "abc" if when(result, name, "queued")] == list("abc"[capacity or 1 :])


@pytest.mark.parametrize(
    ("mishap", "fault", "a_enters", "b_enters"),
    [
        ("self.robots[0].stop()", "", [0], [3]),
        ("self.robots[0].set_velocity((1, 0))", "", [0], [3]),
        ("self.robots[1].stop()", "", [0], []),
        ("pass", "fault f { fail a at 3 s for 2 s }", [0, 13], [3]),
    ],
)
def test_a_place_is_given_up_however_the_order_ends(mishap, fault, a_enters, b_enters):
    code = f"""
    def on_start(self):
        for robot in self.robots: robot.give(Hold(10))
        self.set_timer("mishap", 3)
    def on_timer(self, event): {mishap}
    """
    result = played(HOLD, code, f"{TWO}\n{fault}")
    assert (when(result, "a", "in"), when(result, "b", "in")) == (a_enters, b_enters)


def test_an_order_can_hold_many_resources():
    orders = """
    class Reserve(Order):
        def run(self, context):
            for cell in range(2000):
                yield context.acquire(f"cell {cell}")
            context.log("has all")
    """
    assert when(played(orders, "def on_start(self): self.robots[0].give(Reserve())"), "a", "has all") == [0]


def test_an_order_shares_a_chargers_slots_with_charging():
    orders = HOLD.replace('"door"', '"dock"')
    body = """traffic local   world { charger dock at (0, 5) m { rate 10 W } }
    robot a : Rover at (0, 0) m
    robot b : Rover at (0, 5) m { battery { capacity 100 J   used 50 J }   power { idle 0 W } }"""
    result = played(orders, "def on_start(self): self.robots[0].give(Hold(7)); self.robots[1].charge()", body)
    (start,) = when(result, "b", "charging")  # it has made room while it queued, and has to come back
    assert 7 < start < 10 and when(result, "b", "charged") == [start + 5]


def test_a_failure_holds_up_a_drive_and_interrupts_a_wait():
    orders = """
    class Errand(Order):
        def run(self, context):
            context.log("began")
            yield context.drive((4, 0), (10, 0))
            context.log("there")
            try:
                yield context.wait(10)
            except Interrupt:
                context.log("interrupted")
                yield context.wait(1)
            finally:
                context.log("over")
    """
    faults = "fault f { fail a at 6 s for 3 s   fail a at 15 s for 5 s }\nmetric driven = a.distance"
    result = played(orders, "def on_start(self): self.robots[0].give(Errand())", f"{TWO}\n{faults}")
    assert [when(result, "a", event) for event in ("began", "there", "interrupted", "over")] == [[0], [13], [15], [21]]
    assert result.metrics["driven"] == pytest.approx(10)


def test_a_blocked_drive_ends_the_order_unless_it_is_caught(capfd):
    orders = """
    class Try(Order):
        catches: bool
        def run(self, context):
            try:
                yield context.drive((20, 0))
            except BlockedError as error:
                if not self.catches:
                    raise
                context.report("caught", str(error))
    """
    code = """
    def on_start(self): self.robots[0].give(Try(True)); self.robots[0].give(Try(False))
    def on_message(self, event): print(event.topic, event.data, event.sender.busy)
    def on_blocked(self, event): print(event.reason, *event.position, event.robot.busy)
    """
    played(orders, code, f"world {{ obstacle box = rectangle((18, -2) m, (22, 2) m) }}\n{TWO}")
    assert printed(capfd) == ["caught walls leave no way there True", "walls leave no way there 20.0 0.0 False"]


@pytest.mark.parametrize(
    ("then", "heard"),
    [("raise", "2.0 walls leave no way there 20.0 0.0"), ("raise BlockedError('shut')", "2.0 shut 0.0 0.0")],
)
def test_an_order_can_give_up_later_or_for_a_reason_of_its_own(capfd, then, heard):
    orders = f"""
    class Try(Order):
        def run(self, context):
            try:
                yield context.drive((20, 0))
            except BlockedError:
                yield context.wait(2 - context.time)
                {then}
    """
    code = """
    def on_start(self): self.robots[0].give(Try())
    def on_blocked(self, event): print(self.time, event.reason, *event.position)
    """
    played(orders, code, f"world {{ obstacle box = rectangle((18, -2) m, (22, 2) m) }}\n{TWO}")
    assert printed(capfd) == [heard]


def test_a_robot_that_fails_in_a_queue_does_not_get_the_place():
    orders = """
    class Both(Order):
        first: str
        second: str
        def run(self, context):
            yield context.acquire(self.first)
            yield context.wait(1)
            yield context.acquire(self.second)
            context.log("has both")
    """
    code = "def on_start(self): a, b = self.robots; a.give(Both('door', 'lift')); b.give(Both('lift', 'door'))"
    result = played(orders, code, f"{TWO}\nfault f {{ fail a at 5 s for 3 s }}")
    assert (when(result, "a", "has both"), when(result, "b", "has both")) == ([9], [5])


def test_a_long_queue_can_be_served_in_one_instant(capfd):
    orders = """
    class Pass(Order):
        seconds: float
        def run(self, context):
            yield context.acquire("door")
            if self.seconds:
                yield context.wait(self.seconds)
            print(context.time)
    """
    code = "def on_start(self):\n    for robot in self.robots: robot.give(Pass(3 if robot is self.robots[0] else 0))"
    played(orders, code, "world { region yard = rectangle((0, 0) m, (99, 99) m) }\nrobot r[300] : Rover in yard")
    assert printed(capfd) == ["3.0"] * 300


LINGER = """
class Linger(Order):
    energy: float = 0
    def run(self, context):
        try:
            yield context.wait(100)
        finally:
            print("over")
            context.log("over")
            context.report("over")
            context.spend(self.energy)
"""


def test_an_order_given_as_another_ends_takes_over_from_the_velocity_that_ended_it():
    code = """
    def on_start(self): self.robots[0].give(Linger()); self.set_timer("off", 1)
    def on_timer(self, event): self.robots[0].set_velocity((1, 0))
    def on_message(self, event): event.sender.wait(5)
    """
    assert played(LINGER, code, f"{TWO}\nmetric driven = a.distance").metrics["driven"] == 0


def test_an_order_can_spend_the_last_energy_as_it_is_stopped():
    code = """
    def on_start(self): self.robots[0].give(Linger(50)); self.set_timer("off", 1)
    def on_timer(self, event): self.robots[0].stop()
    """
    assert when(played(LINGER, code, FURNISHED), "a", "empty") == [1]


def test_an_unfinished_order_ends_with_its_run_and_changes_no_result(capfd):
    result = played(LINGER, "def on_start(self): self.robots[0].give(Linger(7))", FURNISHED)
    assert (printed(capfd), result.log, result.metrics["left"]) == (["over"], (), 50)
    gc.collect()
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_an_orders_field_can_be_called_line():
    orders = "class Feed(Order):\n    line: int\n    def run(self, c): c.log(f'fed {self.line}')"
    result = played(orders, "def on_start(self): self.robots[0].give(Feed(2))", middleware="stdio", record="kept")
    assert when(result, "a", "fed 2") == [0]


def test_an_order_can_stop_its_own_robot_and_need_not_yield():
    orders = """
    class Quit(Order):
        def run(self, context):
            context.robot.stop()
            context.robot.give(Note())
            yield context.wait(5)
            context.log("went on")
    class Note(Order):
        def run(self, context):
            context.log("noted")
    """
    result = played(orders, "def on_start(self): self.robots[0].give(Quit()); self.robots[0].wait(9)")
    assert [(entry.time, entry.event) for entry in result.log] == [(0, "noted")]


@pytest.mark.parametrize("draw", ["uniform(1, 50)", "getrandbits(5)"])
def test_chance_in_an_order_follows_the_seed_and_counts_as_noise(draw):
    orders = f"class Dawdle(Order):\n    def run(self, c): yield c.wait(c.random('rest').{draw}); c.log('done')"
    mission = mission_with(orders, "def on_start(self): self.robots[0].give(Dawdle())")
    first, again, other = (mission.run(seed=seed) for seed in (1, 1, 2))
    assert first.noisy and first.log == again.log != other.log


EVERY_FIELD = """
class Tour(Order):
    stops: Sequence[Place]
    dock: Charger
    area: Shape
    leader: Robot
    last: Site | None
    laps: int
    notes: dict
    def run(self, context):
        print(self.stops, self.dock, self.area, self.leader.position, self.last, self.laps, self.notes)
        yield context.drive(*self.stops, speed=0.5)
        context.spend(7)
        context.report("toured", self.notes)
"""
TOUR = """
def on_start(self):
    a, b = self.robots
    a.give(Tour([self.sites[0], (3, 0)], self.chargers[0], self.regions["yard"], b, None, 2, {"k": (1, 2.5)}))
def on_message(self, event): print(self.time, event.data)
"""
FURNISHED = """
world { sites posts { near at (1, 0) m }   charger dock at (0, 9) m { rate 1 W }
        region yard = rectangle((0, 0) m, (4, 4) m) }
robot a : Rover at (0, 0) m { battery { capacity 50 J }   power { idle 0 W } }   robot b : Rover at (0, 5) m
metric left = a.energy   metric away = a.distance_from_home
"""


@pytest.mark.slow
def test_an_order_is_the_same_in_another_process_and_is_recorded(capfd):
    inside, said = played(EVERY_FIELD, TOUR, FURNISHED, record="kept"), printed(capfd)
    assert inside.metrics == pytest.approx({"left": 43, "away": 3}) and said[-1] == "6.0 {'k': (1, 2.5)}"
    assert (played(EVERY_FIELD, TOUR, FURNISHED, middleware="stdio"), printed(capfd)) == (inside, said)
    lines = map(json.loads, next(Path("kept").iterdir()).read_text().splitlines())
    (tour,) = (line for line in lines if line["type"] == "tour")
    assert (tour["robot"], tour["stops"], tour["dock"], tour["leader"]) == ("a", ["near", [3, 0]], "dock", "b")


@pytest.mark.slow
def test_an_object_that_cannot_leave_its_process_fails_the_run():
    orders = (
        "import enum\nGear = enum.Enum('Gear', 'LOW')\nclass Shift(Order):\n    gears: dict\n    def run(self, c): pass"
    )
    mission = mission_with(orders, "def on_start(self): self.robots[0].give(Shift({1: Gear.LOW}))")
    assert mission.run().status == "ok" and "'gears' holds a Gear" in mission.run(middleware="stdio").error


@pytest.mark.parametrize(("energy", "events"), [(50, ["done", "empty"]), (50.001, ["empty"])])
def test_an_order_goes_no_further_than_its_energy(energy, events):
    orders = f"class Heave(Order):\n    def run(self, c): c.spend({energy}); c.log('done')"
    result = played(orders, "def on_start(self): self.robots[0].give(Heave())", FURNISHED)
    assert [entry.event for entry in result.log] == events


@pytest.mark.slow
def test_another_program_can_send_an_order_and_an_edit_to_it_makes_new_runs():
    lines = [{"type": "ready", "protocol": 1}, {"type": "subscribe", "events": []}, {"type": "off", "robot": "a"}]
    lines += [{"type": "done", "turn": turn, "used_seed": False} for turn in (0, 1)]
    Path("lines").write_text("".join(json.dumps(line) + "\n" for line in lines))
    body = f"""{TWO}\nalgorithm x = "command: sh -c 'cat lines; cat >&2'"
    metric far = "own.py:same"(a.distance) in m"""
    for metres in (3, 4):
        order = f"""import dataclasses\nclass Off(Order):
    stops: list[Point] = dataclasses.field(default_factory=lambda: [({metres}, 0)])
    def run(self, c): yield c.drive(*self.stops)\n"""
        Path("own.py").write_text(f"{HEADER}{order}def same(outcome, value): return value")
        (run,) = load(body).explore(workers=1).runs()
        assert run.metrics["far"] == pytest.approx(metres)


def test_faults_move_an_orders_points_and_drop_it():
    moved = played(EVERY_FIELD, TOUR, FURNISHED + "fault f { corrupt orders by 1 m }")
    assert 1e-6 < abs(moved.metrics["away"] - 3) <= 1
    assert played(EVERY_FIELD, TOUR, FURNISHED + "fault f { drop orders }").metrics["away"] == 0


def test_an_order_of_another_mission_is_unknown():
    played(HOLD, "def on_start(self): self.robots[0].give(Hold(1))")
    lines = [{"type": "ready", "protocol": 1}, {"type": "hold", "robot": "a", "seconds": 1}]
    Path("lines").write_text("".join(json.dumps(line) + "\n" for line in lines))
    result = load(f"{TWO}\nalgorithm x = \"command: sh -c 'cat lines; cat >&2'\"").run()
    assert "there is no command 'hold'" in result.error


@pytest.mark.parametrize(
    ("order", "given", "said"),
    [
        ("def run(self, context): yield 5", "Own()", "not 5\n  own.py:5"),
        ("def run(self, c): return c.wait(5)", "Own()", "must yield its steps"),
        ("def run(self, c): c.drive((1, 0)); yield c.wait(5)", "Own()", "context.drive(...) does nothing unless"),
        ("def run(self, c): c.wait(5)", "Own()", "context.wait(...) does nothing unless"),
        ("def run(self, c): yield c.acquire(c.robot)", "Own()", "a resource goes by its name"),
        ("laps: int", "Own(2.5)", "'laps' must hold a whole number"),
        ("seconds: float", "Own(math.inf)", "'seconds' must hold a finite number"),
        ("stops: list[Site]", "Own([(1, 2)])", "'stops' must hold a Site"),
        ("pass", "Own()", "needs the method `def run(self, context)`"),
        ("pass", "Own", "give() takes an instance"),
        ("at: Place", "Own('here')", "a place is a site or an (x, y) pair"),
        ("def check(self, robot): raise ValueError(robot.name + ' is too small')", "Own()", "a is too small"),
        ("def run(self, context): yield context.wait(-1)", "Own()", "must be at least 0"),
        ("def run(self, context): yield context.acquire('door', 1.5)", "Own()", "whole number"),
        ("def run(self, c): yield c.acquire('door', 1); yield c.acquire('door', 2)", "Own()", "has the capacity 1"),
        ("def run(self, context): context.release('dor')", "Own()", "no resource 'dor'"),
    ],
)
def test_a_mistake_fails_the_run_and_is_named(order, given, said):
    code = f"def on_start(self): self.robots[0].give({given})"
    assert said in mission_with(f"class Own(Order):\n    {order}", code).run().error


@pytest.mark.parametrize(
    ("order", "said"),
    [
        ("class Patrol(Order): pass", "already an order 'patrol'"),
        ("class Own(Order): robot: str", "field 'robot'"),
        *((f"class {name}(Order): pass", f"so {name} needs another name") for name in ("Ask", "SetTimer", "Start")),
    ],
)
def test_a_name_that_is_taken_is_refused(order, said):
    with pytest.raises(teamsmith.InputError, match=said):
        mission_with(order, "").run()


def test_a_wait_stops_a_robot_that_keeps_a_velocity_even_behind_a_report():
    code = "def on_start(self): a = self.robots[0]; a.set_velocity((1, 0)); a.report('off'); a.wait(5)"
    assert played("", code, f"{TWO}\nmetric driven = a.distance").metrics["driven"] == 0


MAZE = """world { wall from (5, -3) m to (5, 8) m   wall from (10, 3) m to (10, -9) m
                 obstacle box = circle((30, 0) m, 2 m) }"""
TIMED = """
def on_start(self):
    self.trip = self.robots[0].estimate_trip((15, 0), speed=SPEED)
    self.robots[0].go_to((15, 0), speed=SPEED)
def on_arrival(self, event):
    print(self.trip.distance, self.trip.time, self.time, len(self.trip.route))
"""


@pytest.mark.parametrize(
    ("drive", "speed"),
    [
        ("", None),
        ("turn_rate 20 deg/s", 0.5),
        ("acceleration 0.2 m/s^2", 9),
        ("acceleration 0.5 m/s^2   deceleration 0.1 m/s^2   clearance 0.5 m", None),
        ("turn_speed 50 %   turn_rate 90 deg/s", None),
    ],
)
def test_an_estimate_is_what_the_trip_then_takes(capfd, drive, speed):
    robot = f"robot a at (0, 0) m facing 180 deg {{ drive {{ speed 1 m/s   {drive} }} }}"
    body = f"{MAZE}\n{robot}\nmetric driven = a.distance"
    result = played("", TIMED.replace("SPEED", str(speed)), body, "200 s")
    distance, estimated, taken, points = map(float, printed(capfd)[-1].split())
    arcs = 1.0 if "turn_speed" in drive else 1e-3  # which lie outside the route
    assert -1e-6 < result.metrics["driven"] - distance < arcs and distance > 20 and points > 3
    assert estimated == pytest.approx(taken, rel=0.03)


@pytest.mark.parametrize("middleware", [None, "stdio"])
@pytest.mark.slow
def test_an_estimate_from_elsewhere_and_where_there_is_no_way(capfd, middleware):
    code = """
    def on_start(self):
        a, post = self.robots
        for trip in a.estimate_trip((20, 24), start=(23, 20)), a.estimate_trip((30, 0)), a.estimate_trip(a.home):
            print([tuple(point) for point in trip.route], trip.distance, trip.time)
        print(*post.estimate_trip((0, 9))[1:])
    """
    played("", code, f"{MAZE}\nrobot a : Rover at (0, 0) m   robot post at (0, 5) m", middleware=middleware)
    assert printed(capfd) == [
        "[(23.0, 20.0), (20.0, 24.0)] 5.0 5.0",
        "[] inf inf",
        "[(0.0, 0.0), (0.0, 0.0)] 0.0 0.0",
        f"4.0 {math.inf}",
    ]
