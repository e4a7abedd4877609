"""A Python algorithm gives the same run in a process of its own, and its traffic fits the published schema."""

import json
import shutil
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from support import ROOT, load

import teamsmith
from teamsmith.algorithm import Algorithm
from teamsmith.middleware.channels import StreamChannel

SCHEMA = json.loads((ROOT / "generated/middleware/schema.json").read_text())
BUNDLED = [
    (mission, design.algorithm)
    for mission in ("healthcare", "uuv_detection", "bo_alpha", "search_rescue")
    for design in teamsmith.load(mission)._space.one_per_algorithm()
]
BUSY = """
world { sites rooms { r1 at (4, 0) m { property floor = 2 }   r2 at (8, 0) m }   charger dock at (0, 3) m { rate 500 W }
        objects things { can at (6, 1) m }   region yard = rectangle((0, 0) m, (9, 9) m)
        obstacle rock = rectangle((20, 20) m, (30, 30) m) }
robot a : Rover at (0, 0) m { battery b { capacity 1 kJ }   power { idle 10 W }   sensor eye { range 2 m } }
robot b : Rover at (0, -3) m
variable note { to_algorithm true }
variable push { tag set_velocity   per_robot true }
variable where { tag position   per_robot true   to_algorithm true   period 20 s }
variable left { tag energy   per_robot true   to_algorithm true   period 30 s }
behaviour steer { uses push }
goal work = visit(rooms) { dwell normal(2 s, 0.5 s) }
goal apart = keep_apart(a, b) { clearance 0.5 m }
goal post = deliver(r1) to r2 { every 40 s   due 1 min }
fault blink { fail a.eye at 30 s for 2 s }
algorithm only = "logic.py:Only" { laps 2   spot (1, 2) m   pause uniform(1 s, 2 s) }
metric far = a.distance + b.distance
"""
AIRBORNE = """
world { region yard = rectangle((0, 0) m, (9, 9) m) }
robot a in yard { drive { speed 1 m/s   climb 1 m/s } }   robot b : Rover at (-5, 0) m
metric far = a.distance + b.distance
"""
ROAMING = """
def on_start(self):
    a, b = self.robots
    a.roam(self.regions["yard"], slowest=0.5); a.set_altitude(2); b.set_velocity((-1, 0)); b.tell("hello")
    a.patrol(self.regions["yard"]); a.climb_to(0)
"""
SPRAYER = """
world { supply well at (0, -2) m { fills mix   rate 1 L/s } }
robot a at (0, 0) m { drive { speed 2 m/s }   tank mix { capacity 1 L }
    actuator boom { width 1 m   uses 0.2 L/m of mix } }
"""
SPRAYING = """
def on_start(self): self.robots[0].work("boom", [(0, 0), (10, 0)])
def on_tank_empty(self, event): print(event.tank), event.robot.refill()
def on_refilled(self, event): print("refilled", event.robot.levels), event.robot.switch("boom")
"""
EVERYTHING = """
laps: int
spot: Point
pause: Distribution

def on_start(self):
    import numpy
    a, b = self.robots
    print(self.laps, self.spot, self.pause, self.sites, self.chargers, self.regions, self.duration, self.parameters)
    print([vars(each) for each in a.sensors], a.kind, a.home, a.capacity, b.capacity, b.energy, a.idle_power)
    self.mine = [object(), {1: b}]
    for site in self.goals["work"].sites:
        a.visit(site, speed=0.9)
    print(a.assigned, a.busy, self.goals["work"].options, self.goals["apart"].participants)
    a.alert_below(900)
    a.charge(self.chargers[0], until=950)
    a.report("mine", self.mine)
    a.report(7, {"at": Point(1.0, 2.0), "pair": (0.5, 3), "far": math.inf, "row": numpy.array([1.5]), "set": {2}})
    a.go_to((25, 25))
    a.follow([(0, 1), Site(name="own", position=Point(1, 1))])
    a.wait(math.inf)
    self.set_timer(b, 5, data=b)
    self.set_timer("never", 6)
    self.cancel_timer("never")
    self.set_variable("note", (self.sites[0], self.rng.random(), random.random()))
    self.behaviours["steer"].active = False
    self.set_variable("push", (1, 0), b)

def on_timer(self, event):
    print(event, self.time, event.data.position, self.get_variable("where", event.data), self.get_variable("note"))
    self.behaviours["steer"].active = True
    self.set_variable("push", (0, -1), event.data)
    self.on_goal = lambda event: print(event.goal.name, event.state, event.goal.state, event.goal.remaining)

def on_message(self, event):
    print(event.topic, event.data is self.mine, event.data if event.topic == 7 else "")
    self.robots[1].stop()

def on_task_done(self, event):
    print(event.site, event.goal.remaining, event.robot.assigned, event.robot.heading, self.goals["apart"].state)

def on_job(self, event):
    print(event, list(self.goals["post"].waiting_jobs), self.goals["post"].action)
    self.robots[1].load_job(event.job); self.robots[1].unload_job(event.job)

def show(self, event):
    print(event, self.time, self.robots[0].energy)

on_job_loaded = on_job_done = show
on_arrival = on_blocked = on_energy = on_charged = on_detection = on_failure = on_recovery = on_variable = show
"""
A = "robot a : Rover at (0, 0) m   metric far = a.distance\n"


@pytest.fixture
def traffic(monkeypatch):
    """The messages that pass over standard streams, by the schema's name for their side."""
    seen = {"ToAlgorithm": [], "FromAlgorithm": []}
    send, receive = StreamChannel.send_line, StreamChannel.receive_line

    def sending(channel, line):
        seen["ToAlgorithm"].append(json.loads(line))
        send(channel, line)

    def receiving(channel):
        seen["FromAlgorithm"].append(json.loads(line := receive(channel)))
        return line

    monkeypatch.setattr(StreamChannel, "send_line", sending)
    monkeypatch.setattr(StreamChannel, "receive_line", receiving)
    return seen


def validator(side):
    return Draft202012Validator({"$defs": SCHEMA["$defs"], "$ref": f"#/$defs/{side}"})


def types_of(side):
    models = (SCHEMA["$defs"][each["$ref"].rpartition("/")[2]] for each in SCHEMA["$defs"][side]["oneOf"])
    return {model["properties"]["type"]["const"] for model in models}


EVENTS = types_of("ToAlgorithm") - {"start", "answer", "end"}
ACTIONS = types_of("FromAlgorithm") - {"ask", "ready", "subscribe", "done", "fail"}


def both_ways(mission, capfd):
    """The run and what it printed, once it is known that they are the same in another process."""
    teamsmith.load("healthcare").run()  # any notice about compiling comes now
    capfd.readouterr()
    inside, printed = mission.run(seed=3), capfd.readouterr()
    assert mission.run(seed=3, middleware="stdio") == inside
    assert capfd.readouterr() == printed
    return inside, printed.err


@pytest.mark.slow
@pytest.mark.parametrize(("name", "algorithm"), BUNDLED)
def test_bundled_missions_give_the_same_run(name, algorithm, traffic):
    mission = teamsmith.load(name, pick=algorithm)
    inside = mission.run(seed=2)
    assert inside.status == "ok" and not traffic["ToAlgorithm"]
    assert mission.run(seed=2, middleware="stdio") == inside
    assert traffic["ToAlgorithm"][-1]["type"] == "end"


@pytest.mark.slow
def test_every_event_and_command_is_the_same_and_fits_the_schema(capfd, traffic):
    run, printed = both_ways(load(BUSY, EVERYTHING, "90 s"), capfd)
    assert run.status == "ok" and "mine True" in printed
    assert both_ways(load(AIRBORNE, ROAMING, "20 s"), capfd)[0].metrics["far"] > 10
    assert "refilled {'mix': 0.001}" in both_ways(load(SPRAYER, SPRAYING, "30 s"), capfd)[1]
    for side, sent in traffic.items():
        for message in sent:
            validator(side).validate(message)
    kinds = {side: {message["type"] for message in sent} for side, sent in traffic.items()}
    assert kinds["ToAlgorithm"] == {"answer", "end", *(hook[3:] for hook in dir(Algorithm) if hook.startswith("on_"))}
    assert types_of("FromAlgorithm") - kinds["FromAlgorithm"] == {"go_home", "fail"}
    assert "can" not in json.dumps(traffic["ToAlgorithm"][0]["world"])


@pytest.mark.slow
def test_faults_in_messages_do_the_same(capfd):
    faults = """fault radio { corrupt messages by 0.3 m   corrupt reports by 10 %   delay orders by uniform(0 s, 1 s)
                              drop 30 % of messages from b }"""
    run, printed = both_ways(load(BUSY + faults, EVERYTHING, "90 s"), capfd)
    assert run.status == "ok" and "'at': Point(x=" in printed and "Point(x=1.0, y=2.0), 'pair'" not in printed


@pytest.mark.slow
@pytest.mark.parametrize(("draw", "noisy"), [("0", False), ("self.rng.random()", True), ("random.random()", True)])
def test_it_is_as_noisy(draw, noisy, capfd):
    assert both_ways(load(A, f"def on_start(self): self.robots[0].go_to((1 + {draw}, 0))"), capfd)[0].noisy is noisy


@pytest.mark.slow
def test_it_draws_on_from_where_a_layout_left_the_global_generator(capfd):
    Path("lay.py").write_text("import random\ndef one(layout): layout.add_site('s', (random.random(), 0))")
    mission = load(A + 'world { layout l = "lay.py:one" }', "def on_start(self): print(random.random())")
    assert 0 < float(both_ways(mission, capfd)[1]) < 1


@pytest.mark.slow
def test_a_mistake_shows_the_users_own_frames(capfd):
    code = "def on_start(self): self.set_timer('t', 4)\ndef on_timer(self, event): self.robots[0].go_to('there')"
    run, _ = both_ways(load(A, code), capfd)
    assert (run.status, run.simulated_seconds, run.noisy) == ("failed", 4, False)
    assert "logic.py:6, in on_timer" in run.error and "client" not in run.error


@pytest.mark.slow
def test_what_it_prints_and_leaves_open_does_no_harm(cli):
    code = """
    def on_start(self):
        os.system('echo from a child')
        os.write(1, b'raw\\n')
        self.notes = open('notes.txt', 'w')
        self.notes.write('kept')
    """
    result = cli("run", load(A, code).path, "--middleware", "stdio", "--json")
    assert result.json["status"] == "ok" and "from a child\nraw\n" in result.err
    assert Path("notes.txt").read_text() == "kept"


@pytest.mark.slow
def test_an_event_does_not_grow_with_the_team(traffic):
    team = "\n".join(f"robot r{number} : Rover at (0, {number}) m" for number in range(40))
    load(team, "def on_start(self): self.robots[0].go_to((1, 0))\ndef on_arrival(self, e): e.robot.position").run(
        middleware="stdio"
    )
    assert [message["type"] for message in traffic["ToAlgorithm"]] == ["start", "arrival", "end"]
    assert "r39" not in json.dumps(traffic["ToAlgorithm"][1])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_the_javascript_example(traffic):
    mission = teamsmith.load(ROOT / "examples/couriers")
    run = mission.run()
    assert not mission.warnings and (run.metrics, run.noisy) == ({"delivered": 6}, False)
    for side, sent in traffic.items():
        for message in sent:
            validator(side).validate(message)
    ranking = mission.explore(workers=1).rank()
    assert len(ranking.best.design.selected) == 2 and not ranking.entries[-1].feasible


def test_the_schema_is_strict_about_commands_only():
    Draft202012Validator.check_schema(SCHEMA)
    whole = Draft202012Validator(SCHEMA)
    assert whole.is_valid({"type": "end", "turn": 1, "time": 2.0, "added_later": 1})
    assert whole.is_valid({"type": "wait", "robot": "a", "seconds": None})
    for wrong in ({"type": "stop", "robot": "a", "now": 1}, {"robot": "a"}, {"type": "end"}, {"type": "fly"}):
        assert not whole.is_valid(wrong)


def test_the_manual_names_every_message():
    manual = (ROOT / "docs/how-to/middleware.md").read_text(encoding="utf-8")
    assert set(SCHEMA["$defs"]["Subscribe"]["properties"]["events"]["items"]["enum"]) == EVENTS
    assert [kind for kind in types_of("FromAlgorithm") | EVENTS if f"`{kind}`" not in manual] == []


def test_the_generated_interface_is_fresh():
    files = teamsmith.load("healthcare").generate("middleware", "fresh").files
    published = {path.name: path.read_text() for path in (ROOT / "generated/middleware").iterdir()}
    assert {path.name: path.read_text() for path in files} == published, "make generated"


def test_the_interface_is_that_of_the_design():
    load(BUSY, "").generate("middleware", "busy")
    load(A, "").generate("middleware", "plain")
    busy, plain = (json.loads(Path(folder, "interface.json").read_text()) for folder in ("busy", "plain"))
    assert set(busy["subscriptions"]) == EVENTS - {"refilled", "tank_empty"}
    assert ACTIONS - set(busy["commands"]) == {"tell", "set_altitude", "climb_to", "refill", "work", "switch"}
    load(AIRBORNE, "").generate("middleware", "airborne")
    own = json.loads(Path("airborne/interface.json").read_text())["robots"]
    assert set(own["a"]) - set(own["b"]) == {"set_altitude", "climb_to"}
    assert set(busy["robots"]["a"]) - set(busy["robots"]["b"]) == {"charge", "alert_below"}
    assert [name for name, variable in busy["variables"].items() if variable["settable"]] == ["note", "push"]
    assert plain["subscriptions"] == ["arrival", "blocked", "message", "timer"]
