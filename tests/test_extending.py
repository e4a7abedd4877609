"""Users' own goal actions, metrics, layouts and data files; variables and behaviours."""

from pathlib import Path

import pytest
from support import errors, load, printed, run, when

import teamsmith

A = "robot a : Rover at (0, 0) m\n"
EAST = "def on_start(self): self.robots[0].go_to((30, 0))\n"
VISIT_ALL = "def on_start(self):\n    for site in self.sites: self.robots[0].visit(site)"


def extension(code):
    Path("own.py").write_text(f"from teamsmith.extend import *\n{code}\n")


def test_an_action_follows_the_track_and_reports_results():
    extension("""
class Cross(GoalAction):
    line: float
    samples: int
    def on_track(self, track):
        self.samples += len(track.times) - 1
        if len(past := track.times[track.positions[:, 0, 0] > self.line]):
            self.single_out(self.robots[0], (self.line, 0))
            self.complete("crossed", time=past[0])
""")
    body = (
        A
        + """goal g = "own.py:Cross"(a) { line 12.05 m   result samples = 0 } during 2 s .. 20 s
        goal next = track_distances(g.robots)   metric time = g.time   metric samples = g.samples"""
    )
    result = run(body, EAST)
    assert result.metrics == {"time": 12.1, "samples": 180} and when(result, "next", "started") == [13]


def test_a_metric_gets_the_outcome_and_its_arguments():
    extension("def reach(outcome, distances, scale): return scale * sum(distances) + len(outcome.robots)")
    body = A + 'optional robot b at (5, 5) m   metric reach = "own.py:reach"(team.distance, 100) in km'
    assert run(body, EAST).metrics["reach"] == pytest.approx(3.001)


def test_a_layout_gives_every_design_the_same_world_for_a_seed(capfd):
    extension("""
def scatter(layout, count: int):
    for n in range(count):
        layout.add_site(f"s{n}", layout.rng.uniform(1, 5, 2))
    layout.add_wall([(20, -50), (20, 50)])
    layout.place_robot("a", (0.5, 0))
""")
    body = (
        A
        + """optional option extra   world { layout field = "own.py:scatter" { count 3 } }
        goal g = visit(field)   metric done = g.completed"""
    )
    code = VISIT_ALL + "\n    print(self.robots[0].home, self.sites[0].position)"
    assert [
        run(body, code, seed=seed, pick=pick).metrics["done"] for seed, pick in ((0, "a"), (0, "extra"), (1, "a"))
    ] == [3] * 3
    first, same, other = printed(capfd)
    assert first == same != other and first.startswith("Point(x=0.5")
    assert run(body + "   metric far = a.distance", EAST, "200 s").metrics["far"] > 100


@pytest.mark.slow
def test_editing_an_extension_simulates_again():
    for value in (1, 2):
        extension(f"def m(outcome): return {value}")
        assert load(A + 'metric m = "own.py:m"()', "").explore().rank().best.metrics == {"m": value}


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ('goal g = "own.py:X"(a)', "class X: ...", "must be a class that extends teamsmith.extend.GoalAction"),
        ('goal g = "own.py:X"(a) { result best = 0 }', "class X(GoalAction): bets: int", "Did you mean 'bets'"),
        ('goal g = "own.py:X"(a)', "class X(GoalAction):\n def on_trak(self): ...", "Did you mean 'on_track'"),
        ('world { layout l = "own.py:f" { n 1 } }', "def f(layout): ...", "must take the layout and then"),
        ('metric m = "own.py:f"()', "def g(): ...", "does not define 'f'"),
        ('metric m = "own.py:near"()', "def nearest(): ...", "does not define 'near'"),
    ],
)
def test_code_that_cannot_work_is_refused_before_any_run(line, code, said):
    extension(code)
    with pytest.raises(teamsmith.InputError, match=said):
        load(A + line, "").explore()
    assert not Path("m.study").exists()


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ('metric m = "own.py:f"()', "def f(outcome): return 'high'", "must be a number, not 'high'"),
        ('metric m = "own.py:f"()', "def f(outcome): return 1 / 0", "own.py:2, in f"),
        ('world { layout l = "own.py:f" }', "def f(layout): layout.place_robot('z', (0, 0))", "no robot 'z'"),
    ],
)
def test_code_that_goes_wrong_fails_its_run(line, code, said):
    extension(code)
    assert said in load(A + line, "").run().error


def test_checking_runs_no_extension():
    Path("own.py").write_text("open('ran', 'w')")
    mission = load(A + 'goal g = "own.py:X"(a)   metric m = "own.py:f"()   world { layout l = "own.py:h" }')
    assert len(mission.warnings) == 3 and not Path("ran").exists()


def test_a_velocity_variable_drives_the_robot_while_its_behaviour_is_on(capfd):
    body = (
        A
        + """variable command { tag set_velocity   per_robot }
        variable pose { tag position   per_robot   to_algorithm   period 4 s }
        behaviour drive_by_wire { uses command, pose }   metric far = a.distance"""
    )
    code = """
        def on_start(self): self.set_variable("command", (0.5, 0), self.robots[0])
        def on_variable(self, event):
            print(round(event.value.x, 6))
            if self.time == 8:
                self.behaviours["drive_by_wire"].active = False
                self.set_variable("command", (0, 0), self.robots[0])
    """
    assert run(body, code).metrics["far"] == pytest.approx(30) and printed(capfd) == ["0.0", "2.0", "4.0"]
    assert "Did you mean 'pose'" in str(errors("variable pose   behaviour b { uses pos }")[0])


def room_map(door):
    """Ten by five metres, with a partition that may have a door at its northern end."""
    rows = (" ".join("0" if x == 10 and not (door and y < 3) else "254" for x in range(20)) for y in range(10))
    Path("room.pgm").write_text("P2\n20 10\n255\n" + "\n".join(rows) + "\n")
    Path("room.yaml").write_text(
        "image: room.pgm\nresolution: 0.5\norigin: [-1, -1, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2\n"
    )


@pytest.mark.slow
def test_a_world_from_a_map_and_a_spreadsheet():
    Path("stops.csv").write_text("name,x,y,urgent\nfar side,8,0,yes\n")
    body = (
        A
        + 'world { map "room.yaml"   sites stops from "stops.csv" }'
        + "goal g = visit(far_side)   metric far = a.distance"
    )
    for door, shortest, longest in ((True, 9.4, 11), (False, 0, 0)):
        room_map(door)
        assert shortest <= load(body, VISIT_ALL).explore().rank().best.metrics["far"] <= longest
    assert "outside the free space" in errors(body.replace("(0, 0)", "(30, 0)"))[0].message


def test_a_mistake_in_a_data_file_is_located_there_and_told_once():
    Path("mines.csv").write_text("name,x,y\nm1,1,2\nm2,3,high\n")
    found = errors(A + 'world { objects mines from "mines.csv"   map "none.yaml" }   goal g = discover(mines)')
    assert [(error.file, error.line) for error in found] == [("m.mission", 3), ("m.mission", 3), ("mines.csv", 3)]


@pytest.mark.slow
def test_a_metric_reads_the_whole_log_and_the_stored_one_says_where_it_is_cut():
    extension("def seen(outcome): return sum(entry.event == 'detected' for entry in outcome.log)")
    objects = " ".join(f"o{number} at (5, 0) m" for number in range(600))
    body = f"robot a : Rover at (0, 0) m {{ sensor {{ range 1 m }} }}   world {{ objects all {{ {objects} }} }}"
    result = run(body + 'metric seen = "own.py:seen"()', EAST)
    assert result.metrics["seen"] == 600 and len(result.log) == 501 and result.log[-1].event == "full"


def test_a_layout_adds_obstacles_and_regions():
    Path("plan.py").write_text(
        "def plan(layout):\n"
        "    layout.add_obstacle([(4, -3), (6, -3), (6, 3), (4, 3)])\n"
        "    layout.add_region('far', [(9, -1), (11, -1), (11, 1), (9, 1)])\n"
    )
    body = 'world { layout site = "plan.py:plan" }   robot one : Rover at (0, 0) m   metric driven = one.distance'
    assert (
        11.5 < run(body, "def on_start(self): self.robots[0].go_to(self.regions['far'].centre)").metrics["driven"] < 13
    )
