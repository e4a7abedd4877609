import math
from pathlib import Path

import pydantic
import pytest
from support import errors, load, run, value, write

import teamsmith
from teamsmith.model import limits
from teamsmith.model.resolve import Resolver


def scenario(body, **options):
    mission = load(body, **options)
    return Resolver(mission._checked.mission).scenario(mission.design(), {})


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 + 2 * 3 - 4 / 2", 5),
        ("-(1 + 2) * -2", 6),
        ("10 - 3 - 2", 5),
        ("2 min + 30 s", 150),
        ("36 km/h * 2 s", 20),
        ("71.28 kJ", 71280),
        ("1800 mAh * 11.1 V in Wh", 19.98),
        ("sqrt(9 m^2 + 16 m²)", 5),
        ("25 % * 1_000", 250),
        ("90° in rad", math.pi / 2),
        ("max(1 m, 120 cm) + abs(-1 m) + mean(1 m, 3 m)", 4.2),
        ("count(true, not 1 > 2, false or false)", 2),
        ("false implies false implies false", True),
        ("0.1 + 0.2 == 0.3 and not (true iff false)", True),
    ],
)
def test_expressions(expression, expected):
    assert value(expression) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("line", "at", "message", "suggestion"),
    [
        ("robot a : Rovr at (0, 0) m", "Rovr", "there is no type 'Rovr'", "'Rover'"),
        ("robbot a : Rover at (0, 0) m", "robbot", "not a word of the language", "'robot'"),
        ("robot a : Rover", "a :", "needs 'at'", "robot r1"),
        ("robot a at (0, 0)", "(0, 0)", "coordinates are lengths", "(1.5, -2) m"),
        ("robot a at (0, 0) m { speed 2 m/s }", "speed", "a robot has no property 'speed'", "belongs to a drive"),
        ("robot a at (0, 0) m { upkeep 2 kg }", "upkeep", "no property 'upkeep'", "property upkeep ="),
        ("robot a at (0, 0) m { drive { sped 2 m/s } }", "sped", "no property 'sped'", "'speed'"),
        ("robot a at (0, 0) m { drive { speed 2 } }", "2 }", "must be a speed, but this is a plain", "speed 2 m/s"),
        ("robot a at (0, 0) m { drive { speed 2 kg } }", "2 kg", "must be a speed, but this is a mass", "m/s"),
        ("robot a at (0, 0) m { drive { speed -2 m/s } }", "-2", "cannot be below 0 m/s", ""),
        ("robot a at (0, 0) m { drive { speed = 2 m/s } }", "=", "takes no '='", "speed 2 m/s"),
        ("robot a at (0, 0) m { radius 2 meters }", "meters", "not a unit", "'m'"),
        ("robot a at (0, 0) m { cost 1   cost 2 }", "cost 2", "already given on line 2", "Remove"),
        ("robot a at (0, 0) m { cost }", "cost", "needs one value", "same line"),
        ("robot a at (0, 0) m { cost 1; }", ";", "does not belong here", "spaces or new lines"),
        ("robot a at (0, 0) m   robot a at (1, 0) m", "a at (1", "already the name of the robot", "own name"),
        ("robot a at (0, 0) m   robot b at (0.1, 0) m", "(0.1", "b would start on top of a", "Move it"),
        ("robot a at (0, 0) m   world { wall from (0, -1) m to (0, 1) m }", "(0, 0)", "start in the wall", "Move"),
        ("robot a at (0, 0) m   world { obstacle o = circle((0, 0) m, 5 m) }", "(0, 0)", "in the obstacle", "Move"),
        ("robot a : Rover at (0, 0) m { optional drive turbo { speed 2 m/s } }", "turbo", "drive and another", "group"),
        ("battery b { capacity 1 J }", "battery", "cannot stand inside a mission", "a robot"),
        ("world { region r = rectangle((0, 0) m, (0, 5) m) }", "rectangle", "has no area", "corners"),
        ("world { s at (1e9, 0) m }", "(1e9", "km from the origin", ""),
        ("type A : B { }   type B : A { }", None, "extends itself", ""),
        ("type Unused { drive { sped 1 m/s } }", "sped", "no property 'sped'", "'speed'"),
        ("const a = b   const b = 1", "b ", "used before it has a value", "above"),
        ("const a = 1 / 0", "1 / 0", "has no value", "division by zero"),
        ("condition p in 1 m .. 2 m", "1 m", "needs a step", "step"),
        ("param p in -1..1   robot a at (0, 0) m { cost p }", "p }", "for some values of p", ""),
        ("choose 1 { goal g = return_home() }", "goal", "cannot be chosen", None),
        ("goal g = visti(team)", "visti", "no action 'visti'", "'visit'"),
        ("goal g = visit()", "visit", "names no site", "brackets"),
        ("goal g = return_home() after h   goal h = return_home() after g", None, "wait for each other", "after"),
        ("goal g = return_home()   metric m = g.tme", "g.tme", "no result 'tme'", "'g.time'"),
        ("robot a at (0, 0) m   metric m = team.distance", "team.d", "for each member", "sum"),
        ("robot a at (0, 0) m   metric m = a.energy", "a.energy", "has no battery", "energy_used"),
        ("metric m = 1 m + 1 s", "1 m +", "cannot combine a length with a time", "same kind"),
        ("metric m = 1 m in kJ", "kJ", "is for an energy, but this is a length", ""),
        ("metric m = 1 s   require m < 5", "m < 5", "cannot compare a time with a plain number", "such as s"),
        ("metric m = 1   require m = 1", None, "'=' cannot be used here", "=="),
        ("require 5", "5", "a requirement is true or false", "require"),
        ("robot a at (0, 0) m   constraint a.distance < 1 m", "a.distance", "depends on a simulation", "require"),
        ("choose 1 { option a option b }   constraint a and b", "a and b", "leaves no valid design", "Loosen"),
        ('algorithm a = "x.py:A"   algorithm b = "x.py:B"', "b =", "more than one algorithm", "choose 1"),
        ('optional algorithm a = "x.py:A"', "a =", "no algorithm", "choose 1"),
        ('algorithm a = "x.py"', '"x.py"', "does not name a Python file and class", "algorithms.py:"),
        ('algorithm a = "x.py:A" { class 3 }', "class", "Python cannot use 'class'", "Rename"),
        ('algorithm a = "x.py:A', '"x.py', "no closing quote", "same line"),
        ("robot a at (0, 0 m", "(0", "never closed", "')'"),
        ("robot a at (0, 0) m // west", "//", "does not belong here", "#"),
        ("variable v { tag position }", "position", "each robot has its own", "per_robot"),
        ("robot a at (0, 0) m { battery { capacity 1 Ah } power { idle 1 W } }", "1 W", "needs a voltage", "voltage"),
    ],
)
def test_each_mistake_is_located_and_explained(line, at, message, suggestion):
    found = errors(line)
    assert len(found) == 1 or at is None, found
    assert message in found[0].message and (suggestion or "") in found[0].suggestion
    assert (found[0].line, found[0].source_line) == (2, line)
    assert at is None or found[0].column == line.index(at) + 1
    assert "Expected" not in str(found[0])


def test_all_mistakes_come_at_once_and_only_once(cli):
    write("""\
type T { mass 3 s }
robot a : T at (0, 0) m { cost nope + nada }
robot b : T at (0, 0) m
const broken = 1 parsec
metric m = broken * 2
require m > 1""")
    result = cli("check", "m.mission")
    assert result.code == 2 and not result.out
    places = [line.split(": ")[0] for line in result.err.splitlines() if ": error:" in line]
    assert places == ["m.mission:2:15", "m.mission:3:32", "m.mission:3:39", "m.mission:4:16", "m.mission:5:18"]
    assert "    type T { mass 3 s }\n                  ^^^\n" in result.err


def test_a_missing_brace_is_blamed_on_the_block_that_lost_it():
    Path("m.mission").write_text(
        "mission m {\n  duration 1 s\n  world {\n    a at (0, 0) m\n  robot r at (1, 1) m\n}\n"
    )
    with pytest.raises(teamsmith.ModelError, match=r"m.mission:3:9: error: this '\{' is never closed"):
        teamsmith.load("m.mission")


def test_a_unit_does_not_swallow_the_next_property():
    (robot,) = scenario("const w = 2 kg\nrobot a at (0, 0) m { cost 60 mass w\nproperty n = 3\nradius 1 m }").robots
    assert (robot.cost, robot.mass, robot.radius, robot.properties) == (60, 2, 1, {"n": 3})


def test_types_merge_and_a_named_part_replaces_the_stock_one():
    body = """
        type Eye : sensor { range 2 m   cost 5   property load = 1 kg }
        type Base { cost 100   drive { speed 1 m/s   turn_rate 1 rad/s }   battery { capacity 1 kJ   cost 7 } }
        type Fast : Base { drive { speed 3 m/s }   sensor eye : Eye { cost 6 }   property load = 2 kg }
        robot a : Fast at (0, 0) m { choose 1 { battery big { capacity 5 kJ }   battery huge { capacity 9 kJ } } }
        robot b : Base at (1, 0) m { optional battery spare { capacity 2 kJ } }
    """
    a, b = scenario(body, pick="b.spare").robots
    assert (a.drive.speed, a.drive.turn_rate, a.capacity, a.cost, a.properties) == (3, 1, 5000, 113, {"load": 3})
    assert (a.sensors[0].range, b.capacity) == (2, 3000)


def test_model_types_are_frozen():
    with pytest.raises(pydantic.ValidationError, match="frozen"):
        scenario("robot a at (0, 0) m").robots[0].radius = 3


def test_charge_needs_no_voltage_where_everything_is_charge():
    body = """
        robot a : Rover at (0, 0) m { battery { capacity 2800 mAh }   power { travel 3 mAh/m } }
        metric left = a.energy in mAh
    """
    result = run(body, "def on_start(self): self.robots[0].go_to((10, 0))")
    assert (result.metrics, result.units) == ({"left": pytest.approx(2770)}, {"left": "mAh"})


def test_a_voltage_turns_a_current_into_a_power():
    body = "robot a at (0, 0) m { battery { capacity 1 Ah   voltage 10 V }   power { idle 2 A } }"
    assert value("a.energy", body) == pytest.approx(36000 - 20 * 60)


def test_totals_count_only_what_is_chosen():
    body = """
        choose 1..2 as crew {
          robot a at (0, 0) m { cost 10   optional sensor eye { cost 1 } }
          robot b at (1, 0) m { cost 20   optional sensor eye { cost 2 } }
        }
        computer base { cost 100 }
        metric cost = cost
        metric robots = sum(crew.cost)
        metric eyes = count(crew.eye)
    """
    assert run(body, pick="b.eye").metrics == {"cost": 122, "robots": 22, "eyes": 1}


def test_set_overrides_constants_and_fixes_parameters():
    body = "const c = 1 m\nconst twice = 2 * c\nparam p in {1, 2}\nparam mode in {calm, wild}\nmetric x = twice * p"
    assert load(body).design_count == 4
    result = run(body + " * count(mode == wild)", set={"c": "30cm", "p": 7, "mode": "wild"})
    assert (result.metrics["x"], result.design.parameters) == (pytest.approx(4.2), {"p": 7, "mode": "wild"})


@pytest.mark.parametrize(
    ("setting", "message"),
    [({"reserv": "1 J"}, "Did you mean 'reserve'"), ({"reserve": "19"}, "an energy"), ({"reserve": "1,5 J"}, "comma")],
)
def test_a_bad_setting_is_refused(setting, message):
    with pytest.raises(teamsmith.InputError, match=message):
        teamsmith.load("healthcare", set=setting)


def test_imports_are_read_once_and_the_catalogue_is_found_from_anywhere():
    Path("parts").mkdir()
    Path("parts/a.mission").write_text('import "catalog/turtlebot3.mission"\ntype A : TurtleBot3 { cost 5 }')
    Path("m.mission").write_text(
        'import "parts\\a.mission"\nimport "catalog/turtlebot3.mission"\n'
        "mission m { duration 1 s   optional robot r : A at (0, 0) m }"
    )
    assert teamsmith.load("m.mission").design_count == 2


def test_checking_runs_none_of_the_models_python(cli):
    write("robot a at (0, 0) m", "open('ran', 'w')")
    assert [cli(command, "m.mission").code for command in ("check", "space")] == [0, 0]
    assert cli("generate", "m.mission", "--target", "python", "-o", "out").code == 0
    assert not Path("ran").exists()


def test_check_warns_of_a_missing_class(cli):
    write('algorithm a = "logic.py:Onyl"')
    Path("logic.py").write_text("class Only: ...")
    result = cli("check", "m.mission", "--json")
    assert result.code == 0 and result.json["diagnostics"][0]["suggestion"] == "Did you mean 'Only'?"


def test_an_import_cycle_is_located():
    Path("a.mission").write_text('import "b.mission"\nmission a { duration 1 s }')
    Path("b.mission").write_text('\nimport "a.mission"')
    with pytest.raises(teamsmith.ModelError, match=r"b.mission:2:8: .* a.mission -> b.mission -> a.mission"):
        teamsmith.load("a.mission")


def test_a_chain_of_imports_has_a_limit():
    for number in range(limits.NESTING + 5):
        Path(f"{number}.mission").write_text(f'import "{number + 1}.mission"')
    with pytest.raises(teamsmith.ModelError, match="too many imports"):
        teamsmith.load("0.mission")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("#" * limits.FILE_BYTES, "larger than the limit"),
        ("const c = " + "(" * 5000 + "1" + ")" * 5000, "nested more than"),
        ("const c = " + " + ".join(["1"] * 500), "chains more than"),
        ("const c = " + "not " * 500 + "true", "chains more than"),
        ("param p in 1..1000000000", "more than 1,000 values"),
        ("".join(f"type T{n} : T{n + 1} {{ }}\n" for n in range(50)), "extend each other more than"),
    ],
    ids=range(6),
)
def test_limits(body, message):
    with pytest.raises(teamsmith.InputError, match=message):
        load(body)


def test_too_many_steps_or_robots_are_refused(monkeypatch):
    with pytest.raises(teamsmith.ModelError, match="more than 100,000,000 steps"):
        load("time_step 1 ms", duration="1000 h")
    monkeypatch.setattr(limits, "ROBOTS", 3)
    with pytest.raises(teamsmith.ModelError, match=r"m.mission:5:7: error: the model has more than 3 robots"):
        load("\n".join(f"robot r{n} at ({n}, 0) m" for n in range(9)))


@pytest.mark.slow
def test_the_deepest_allowed_expression_can_be_stored_and_ranked():
    body = "param p in 1..2\nminimize " + "(" * 18 + " + ".join(["p"] * (limits.EXPRESSION_DEPTH + 1)) + ")" * 18
    best = load(body, "").explore(workers=1).rank().best
    assert list(best.objectives.values()) == [limits.EXPRESSION_DEPTH + 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no mission"),
        (b"\x89PNG\0\0\x01", "not a text file"),
        (b"<?xml version='1.0'?>", "XML"),
        (b"mission m {", "cut short"),
    ],
)
def test_a_file_that_is_no_mission(cli, content, message):
    Path("x.mission").write_bytes(content)
    result = cli("check", "x.mission")
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("robot a at (0, 0) m { cost 1,500 }", "Write 1500 if"),
        ("variable v   metric x = v", "is a variable"),
        ("robot a at (0, 0) m   require probability(a.distance > 1 m) >= 90", "Write 90 %"),
    ],
)
def test_a_slip_that_would_change_the_meaning_is_refused(line, said):
    assert said in str(errors(line)[0])


def test_check_warns_of_a_blind_sensor_and_a_misspelt_setting():
    body = 'robot a at (0, 0) m { sensor { probability 50 % } }\nalgorithm x = "logic.py:Only" { spraytime 5 s }'
    sensor, setting = load(body, "spray_time: float").warnings
    assert "no footprint" in sensor.message and setting.suggestion == "Did you mean 'spray_time'?"


def test_setting_a_word_leaves_the_others_known():
    body = "condition sky in {clear, storm}\nrobot a at (0, 0) m\nfault f when sky == storm { fail a }"
    assert [len(run(body, set={"sky": sky}).log) for sky in ("clear", "storm")] == [0, 1]


def test_a_value_that_a_condition_never_has_is_pointed_out():
    model = "condition dust in {light, heavy}   const extra = if(dust == %s, 1, 2)"
    assert errors(model % "hevy")[0].suggestion == "Did you mean 'heavy'?"
    assert [(each.message, each.suggestion) for each in load(model % '"hevy"').warnings] == [
        ("dust is never 'hevy'", "Did you mean 'heavy'?")
    ]


def test_a_site_inside_an_obstacle_is_pointed_out():
    body = "world { obstacle shed = rectangle((2, 2) m, (9, 9) m)   sites all { post at (5, 5) m } }"
    (warning,) = load(body + "robot one : Rover at (0, 0) m   goal trip = visit(all)").warnings
    assert "post is inside the obstacle shed" in warning.message


def test_an_objective_cannot_take_a_metrics_name():
    assert (
        "is the name of a metric" in errors("param n in 1..2   metric load = n   minimize load: worst(load)")[0].message
    )


@pytest.mark.slow
def test_parameters_are_shown_in_the_unit_that_they_were_written_in(cli):
    load("param reserve in 10 % .. 40 % step 15 %   param spare in {1 Wh, 2 Wh}   minimize reserve", "")
    assert "reserve=10% spare=1Wh" in cli("run", "m.mission").out
    assert cli("run", "m.mission", "--set", "reserve=25%", "--json").json["parameters"] == {
        "reserve": 0.25,
        "spare": 3600,
    }
    assert "which is 3,000 %. Write 30%" in cli("run", "m.mission", "--set", "reserve=30").err
    cli("explore", "m.mission")
    assert "Set reserve to 25 %" in cli("explain", "m.study").out
