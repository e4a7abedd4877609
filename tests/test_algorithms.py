from pathlib import Path

import pytest
from support import load, printed, run, when, write

import teamsmith

WORKER = """
    robot a : Rover at (0, 0) m { battery { capacity 1000 J }   power { idle 1 W   travel 10 J/m } }
    world { sites jobs { p at (5, 0) m   q at (10, 0) m } }
    metric left = a.energy
"""


@pytest.mark.slow
def test_hooks_come_in_order_with_their_times(capfd):
    code = """
        def on_start(self):
            robot = self.robots[0]
            robot.alert_below(850)
            robot.visit(self.sites[0]); robot.wait(2); robot.report("rested", 7); robot.visit(self.sites[1])
            self.set_timer("tick", 25, repeat=True, data="x")
            self.set_timer("never", 1); self.cancel_timer("never")
            print(self.time, "start", [site.name for site in robot.assigned], robot.busy)
        def on_arrival(self, event): print(self.time, "arrival", event.site.name, round(event.robot.position.x, 6))
        def on_task_done(self, event): print(self.time, "done", event.site.name, len(event.goal.remaining))
        def on_energy(self, event): print(self.time, "energy", round(event.energy), event.empty)
        def on_message(self, event): print(self.time, "message", event.sender.name, event.topic, event.data)
        def on_timer(self, event): print(self.time, "timer", event.name, event.data, self.robots[0].busy)
        def on_goal(self, event): print(self.time, "goal", event.goal.name, event.state)
    """
    result = run(WORKER + "goal work = visit(jobs) { dwell 3 s   energy 100 J }", code)
    assert printed(capfd) == [
        "0.0 start ['p', 'q'] True",
        "5.0 arrival p 5.0",
        "8.0 done p 1",
        "8.0 energy 842 False",
        "10.0 message a rested 7",
        "15.0 arrival q 10.0",
        "18.0 done q 0",
        "18.0 goal work completed",
        "25.0 timer tick x False",
        "50.0 timer tick x False",
    ]
    assert result.metrics["left"] == pytest.approx(1000 - 60 - 100 - 200)


def test_a_task_that_the_battery_cannot_pay_for_is_lost():
    code = """
        def on_start(self):
            for site in self.sites: self.robots[0].visit(site)
            self.robots[0].go_home()
        def on_energy(self, event):
            assert event.empty and not event.robot.working and event.robot.assigned == [self.sites[1]]
    """
    goal = "goal work = visit(jobs) { energy 500 J }\nmetric done = work.completed\nmetric time = work.time"
    result = run(f"{WORKER}{goal}\nmetric away = a.distance_from_home\nmetric used = a.energy_used", code)
    assert result.metrics == pytest.approx({"left": 0, "done": 1, "time": 60, "away": 10, "used": 1000})


def test_stop_abandons_the_task_and_the_queue():
    code = """
        def on_start(self):
            for site in self.sites: self.robots[0].visit(site)
            self.set_timer("recall", 6)
        def on_timer(self, event):
            self.robots[0].stop()
            self.robots[0].go_home()
    """
    result = run(WORKER + "goal work = visit(jobs) { dwell 3 s }\ngoal back = return_home(a)", code)
    assert when(result, "a", "task done") == [] and when(result, "work", "missed") == [60]
    assert when(result, "back", "completed") == [pytest.approx(6 + 1 + 4.5, abs=0.11)]


def test_goals_wait_for_each_other_and_for_their_time():
    goals = """
        goal second = visit(q) { dwell 1 s } after first
        goal first = visit(p) { dwell 1 s } during 20 s .. 21 s
        goal late = return_home(a) during 1 s .. 30 s
    """
    result = run(WORKER + goals, "def on_start(self):\n    for site in self.sites: self.robots[0].visit(site)")
    assert when(result, "first", "completed") == when(result, "second", "started") == [21]
    assert (when(result, "second", "completed"), when(result, "late", "missed")) == ([27], [30])


def test_a_repeated_route_signals_each_lap(capfd):
    code = """
        def on_start(self): self.robots[0].follow([(5, 0), (0, 0)], repeat=True, speed=0.5)
        def on_arrival(self, event): print(round(self.time))
    """
    run("robot a : Rover at (0, 0) m", code)
    assert printed(capfd) == ["21", "43"]


@pytest.mark.parametrize("step", [0.05, 0.1, 4])
def test_detection_is_swept_and_drawn_once_per_pass(step):
    objects = " ".join(f'o{n} at ({n + 2}, {0.45 if n % 2 else 0.55}) m {{ label "mine" }}' for n in range(200))
    body = f"""
        time_step {step} s
        robot a : Rover at (0, 0) m {{ sensor eye {{ range 0.5 m   probability 70 % }} }}
        world {{ objects mines {{ {objects} }} }}
    """
    code = """
        def on_start(self): self.robots[0].go_to((210, 0))
        def on_detection(self, event): assert (event.sensor, event.label, event.position.y) == ("eye", "mine", 0.45)
    """

    def seen(body):
        return [entry.detail for entry in run(body, code, "220 s").log if entry.event == "detected"]

    assert 55 < len(seen(body)) < 85
    assert seen(body) == seen(body.replace(f"time_step {step} s", "time_step 0.2 s"))


def test_variables_are_published_read_and_set(capfd):
    body = """
        robot a : Rover at (0, 0) m
        variable pose { tag position   per_robot   to_algorithm   period 2 s }
        variable mode { to_algorithm }
        variable quiet
    """
    code = """
        def on_start(self):
            self.robots[0].go_to((9, 0))
            self.set_variable("quiet", 1); self.set_variable("mode", "fast")
        def on_variable(self, event):
            print(event.name, event.value if event.name == "mode" else round(event.value.x), self.get_variable("quiet"))
    """
    run(body, code, "4 s")
    assert printed(capfd) == ["mode fast 1", "pose 0 1", "pose 2 1", "pose 4 1"]


def test_noise_is_seeded_and_keyed_by_name():
    def task_times(extra, seed):
        body = f"{extra}{WORKER}goal work = visit(jobs) {{ dwell normal(9 s, 2 s) }}"
        code = """
            def on_start(self):
                for site in self.sites: self.robots[-1].visit(site)
                self.robots[0].go_to((0, 90))
        """
        return when(
            run(body.replace("battery", "drive { speed_noise 10 % } battery"), code, seed=seed), "a", "task done"
        )

    assert task_times("", 1) == task_times("robot b : Rover at (0, 50) m", 1) != task_times("", 2)


def test_settings_arrive_as_attributes_of_the_declared_type(capfd):
    body = 'param p in {2 kJ}\nalgorithm a = "logic.py:Only" { laps 3   reserve p   style "bold"   depot (1, 2) m }'
    code = """
        laps: int
        reserve = 0.0
        style: str
        depot: Point
        def __init__(self): print(repr(self.laps), self.reserve, self.style, self.depot, self.parameters)
    """
    run(body, code)
    assert printed(capfd) == ["3 2000.0 bold Point(x=1.0, y=2.0) {'p': 2000}"]


@pytest.mark.parametrize(
    ("settings", "code", "message"),
    [
        ("reserv 1", "reserve: float", "Did you mean 'reserve'"),
        ("robots 1", "", "would hide Algorithm.robots"),
        ("", "def on_arival(self, event): pass", "Did you mean 'on_arrival'"),
        ("", "def on_start(self:", r"logic.py:5:\d+: error"),
        ("", "import not_installed", "cannot be loaded: ModuleNotFoundError"),
    ],
)
def test_code_that_cannot_work_is_bad_input(settings, code, message):
    mission = load(f'algorithm a = "logic.py:Only" {{ {settings} }}', code)
    with pytest.raises(teamsmith.InputError, match=message):
        mission.explore()
    assert not Path("m.study").exists()


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(4)", "SystemExit: 4"),
        ("self.robots[0].go_to((math.nan, 0))", "not a place"),
        ("self.robots[0].go_to('dock')", "a site or an (x, y) pair"),
        ("self.robots[0].visit(self.sites)", "takes one site"),
        ("self.robots[0].wait(-1)", "at least 0"),
        ("self.set_variable('nope', 1)", "declares no variable"),
    ],
)
def test_an_algorithm_that_raises_fails_its_run_and_shows_only_its_own_frames(cli, statement, message):
    write("robot a : Rover at (0, 0) m", f"def on_start(self):\n    {statement}")
    result = cli("run", "m.mission", "--json")
    assert result.code == 1 and result.json["status"] == "failed"
    cause, *frames = result.json["error"].splitlines()
    assert message in cause and frames == ["  logic.py:6, in on_start", f"    {statement}"]


def test_an_algorithm_that_answers_itself_for_ever_is_stopped():
    code = "def on_start(self): self.set_timer('t', 0)\ndef on_timer(self, event): self.set_timer('t', 0)"
    assert "events at 0 s" in load("", code).run().error


@pytest.mark.slow
def test_helper_modules_are_importable_and_edits_to_them_count():
    def runs(distance):
        Path("helper.py").write_text(f"FAR = {distance}")
        code = "from helper import FAR\ndef on_start(self): self.robots[0].go_to((self.FAR, 0))"
        study = load("robot a : Rover at (0, 0) m\nmetric far = a.distance", code).explore()
        return [round(run.metrics["far"]) for run in study.runs()]

    assert (runs(3), runs(4)) == ([3], [4])


def test_a_loaded_mission_notices_an_edit_to_its_algorithm_or_a_helper():
    code = "def on_start(self):\n    import helper\n    self.robots[0].go_to((helper.FAR, 0))"
    Path("helper.py").write_text("FAR = 3")
    mission = load("robot a : Rover at (0, 0) m   metric far = a.distance", code)
    assert mission.run().metrics["far"] == pytest.approx(3)
    Path("helper.py").write_text("FAR = 4.5")
    assert mission.run().metrics["far"] == pytest.approx(4.5)
    Path("logic.py").write_text(Path("logic.py").read_text().replace("helper.FAR", "7"))
    assert mission.run().metrics["far"] == pytest.approx(7)


def test_a_hook_without_its_event_is_refused_before_any_run():
    with pytest.raises(
        teamsmith.InputError, match=r"logic.py:Only, the hook must be `def on_task_done\(self, event\)`"
    ):
        load("", "def on_task_done(self): pass").run()
