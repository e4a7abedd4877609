"""Tools, tanks, rows, breakdowns, shifts and the cost of owning."""

from pathlib import Path

import pytest
from service_worlds import random_field, repair_formula, repair_shop
from support import ROOT, errors, load, printed, run, shared, value, when

import teamsmith

PLOT = "region plot = rectangle((0, 0) m, (100, 10) m)"
WELL = "supply well at (0, -5) m { fills mix   rate 1 L/s }"
SURVEY = 'algorithm plan = "stock:Survey"'
TREAT = "goal job = cover(plot) { needs boom   share 99 % }   metric covered = job.covered"
TANK = "metric used = ada.mix.used in L   metric level = ada.mix.level in L   metric refills = ada.mix.refills"
VINES = "region block = rectangle((0, 0) m, (110, 40) m)   rows vines in block { spacing 2.5 m   thickness 0.5 m   headland 5 m }"  # noqa: E501


def sprayer(tank="100 L", uses="0.25 L/m", width="2.5 m", more="", boom=""):
    return f"""robot ada at (0, -2) m {{ drive {{ speed 2 m/s }}   tank mix {{ capacity {tank} }}   {more}
        actuator boom {{ width {width}   uses {uses} of mix   {boom} }} }}"""


def start(*lines):
    return "def on_start(self):\n    ada = self.robots[0]\n" + "".join(f"    {line}\n" for line in lines)


def cause(result, goal="job"):
    return next(e.detail for e in result.log if e.subject == goal and e.event in ("missed", "violated"))


def only_error(body):
    (error,) = errors(body)
    return str(error)


def test_the_spray_model():
    metrics = teamsmith.load(shared("models/spray.mission")).run().metrics
    assert metrics == {"treated": pytest.approx(1, abs=1e-3), "used": pytest.approx(250, abs=1), "refills": 2}


def test_the_owning_model():
    metrics = teamsmith.load(shared("models/owning.mission")).run().metrics
    assert metrics == {"up": pytest.approx(10 / 14, abs=0.01), "total": pytest.approx(452_000)}


@pytest.mark.parametrize("name", ["vineyard", "guards"])
def test_an_example_is_short_and_has_no_python(name):
    folder = ROOT / "examples" / name
    assert len((folder / f"{name}.mission").read_text().splitlines()) <= 40
    assert not list(folder.glob("*.py"))
    assert not teamsmith.load(folder).warnings


@pytest.mark.parametrize(("uses", "litres"), [("0.25 L/m", 10), ("1000 L/ha", 10), ("30 L/min", 20)])
def test_a_tool_uses_its_tank_and_holds_its_speed_only_while_it_works(uses, litres):
    code = start('ada.work("boom", [(0, 2), (0, 42), (0, 52)], transit=[2])', "ada.report('done')")
    body = (
        f"{sprayer(uses=uses, boom='max_speed 1 m/s   working_draw 10 W')}   {TANK}   metric energy = ada.energy_used"
    )
    result = run(body.replace("ada at (0, -2) m", "ada at (0, -2) m facing 90 deg"), code)
    assert result.metrics == pytest.approx({"used": litres, "level": 100 - litres, "refills": 0, "energy": 400})


def test_ground_passed_in_transit_or_with_an_empty_tank_does_not_count(capfd):
    code = start('ada.work("boom", [(0, 5), (20, 5), (100, 5)], transit=[1])')
    code += "def on_tank_empty(self, event):\n    print(event.tank, round(event.robot.position.x), event.robot.levels)"
    result = run(f"world {{ {PLOT} }}   {sprayer(tank='10 L')}   {TREAT}", code)
    assert result.metrics["covered"] == pytest.approx(40 * 2.5 / 1000, abs=0.003)
    assert printed(capfd) == ["mix 60 {'mix': 0.0}"]


def test_robots_queue_at_a_supply_and_a_refill_takes_what_is_lacking():
    team = sprayer() + sprayer().replace("ada at (0, -2)", "bert at (3, -2)")
    code = """def on_start(self):
    for robot in self.robots:
        robot.work("boom", [robot.home, (robot.home.x, 38)])
        robot.refill()"""
    result = run(f"world {{ {WELL} }}   {team}   {TANK}", code, "3 min")
    spells = sorted((*when(result, name, "refilling"), *when(result, name, "refilled")) for name in ("ada", "bert"))
    assert [end - begin for begin, end in spells] == pytest.approx([10, 10])
    assert spells[0][1] < spells[1][0]
    assert result.metrics == pytest.approx({"used": 10, "level": 100, "refills": 1})


def test_a_refill_that_is_broken_off_keeps_what_it_has_got():
    code = start('ada.work("boom", [(0, -2), (0, 198)])', "ada.refill()")
    code += "def on_arrival(self, event):\n    event.site and self.set_timer('enough', 20)\n"
    code += "def on_timer(self, event):\n    self.robots[0].stop()"
    result = run(f"world {{ {WELL} }}   {sprayer()}   {TANK}", code, "10 min")
    assert result.metrics == pytest.approx({"used": 50, "level": 70, "refills": 0})


@pytest.mark.parametrize(("tank", "uses"), [("100 L   density 2 kg/L", "0.5 L/m"), ("200 kg", "1 kg/m")])
def test_what_is_in_a_tank_has_weight(tank, uses):
    robot = sprayer(tank, uses, more="mass 50 kg   power { travel_per_mass 1 J/m/kg }")
    result = run(f"{robot}   metric energy = ada.energy_used", start('ada.work("boom", [(0, -2), (200, -2)])'), "3 min")
    assert result.metrics["energy"] == pytest.approx(200 * (50 + 200 / 2), rel=0.02)


@pytest.mark.parametrize("part", ["camera", "boom"])
@pytest.mark.parametrize("fails", [True, False])
def test_goals_count_only_a_working_part(part, fails):
    body = f"""world {{ sites posts {{ p at (0, 0) m   q at (50, 0) m }}
        region strip = rectangle((0, -1) m, (50, 1) m) }}
        robot ada at (0, 0) m {{ drive {{ speed 1 m/s }}   sensor camera {{ range 15 m }}   actuator boom }}
        {f"fault wear {{ fail ada.{part} at 0 s }}" * fails}
        goal watch = patrol(posts) {{ every 3 min   needs {part} }}   metric watched = watch.met
        goal job = cover(strip) {{ reach 1.25 m   needs {part} }}   metric done = job.met"""
    result = run(body, start("ada.follow(self.sites, repeat=True)"), "10 min")
    assert result.metrics == {"watched": not fails, "done": not fails}
    assert not fails or f"the {part} of ada is out of action" in cause(result, "watch") + cause(result)


def test_a_patrol_with_a_tool_refills():
    body = f"""world {{ {WELL}   sites posts {{ p at (10, 0) m   q at (60, 0) m }} }}   {sprayer("40 L")}   {TANK}
        algorithm rounds = "stock:Patrol"   goal watch = patrol(posts) {{ every 4 min   needs boom }}
        metric met = watch.met"""
    result = run(body, None, "30 min")
    assert result.metrics["met"] and result.metrics["refills"] >= 5
    assert not when(result, "ada", "ran dry")


@pytest.mark.parametrize(
    ("world", "robot", "words"),
    [
        (PLOT, sprayer("20 L"), "no supply refills mix"),
        (f"{PLOT}   {WELL}   obstacle pit = circle((0, -5) m, 2 m)", sprayer("20 L"), "no way to the supply well"),
        (f"{VINES.replace('vines', 'plot')}   {WELL}", sprayer("20 L"), "lasts for 80 m, and a row is 100 m long"),
        (PLOT, sprayer().replace("actuator", "optional actuator"), "no robot has its boom"),
        (PLOT, sprayer().replace("width 2.5 m", ""), "the boom has no width"),
    ],
)
def test_a_miss_names_its_cause(world, robot, words):
    assert words in cause(run(f"world {{ {world} }}   {robot}   {SURVEY}   {TREAT}", None, "30 min"))


def test_a_tool_that_is_never_switched_on_is_named():
    result = run(f"world {{ {PLOT} }}   {sprayer()}   {TREAT}", start("ada.follow([(0, 5), (100, 5)])"))
    assert cause(result) == "0.0% covered, as ada has not switched its boom on"


@pytest.mark.parametrize(("width", "lanes"), [("2.5 m", 12), ("5 m", 7), ("7.5 m", 4), ("1.2 m", 24)])
def test_a_survey_works_along_whole_rows(width, lanes):
    body = f"""world {{ {VINES}   {WELL} }}   {sprayer("60 L", width=width)}   {SURVEY}   {TANK}
        goal job = cover(vines) {{ needs boom   share 99 % }}   metric covered = job.covered
        goal clear = avoid_obstacles(team)   metric touched = clear.violations"""
    metrics = run(body, None, "2 h").metrics
    assert metrics["covered"] > 0.99 and metrics["touched"] == 0
    assert metrics["used"] == pytest.approx(25 * lanes, rel=0.01)
    assert metrics["refills"] == (lanes - 1) // 2


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 2, 4, 8, 12, 25, 35, 36])
def test_a_team_treats_a_random_field(seed):
    metrics = run(random_field(seed), None, "4 h", seed).metrics
    assert metrics["met"] and metrics["lasted"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (sprayer().replace("of mix", "of nix"), "ada has no tank 'nix'"),
        (sprayer().replace("of mix", ""), "which tank"),
        (sprayer(uses="1 kg/m"), "is measured by volume"),
        (sprayer(uses="1 L"), "L/m or L/ha or L/min"),
        (sprayer(uses="9 L/ha").replace("width 2.5 m", ""), "needs a width"),
        (f"{sprayer()}   world {{ {WELL.replace('mix', 'oil')} }}", "no robot has a tank 'oil'"),
        (f"{sprayer()}   world {{ {PLOT} }}   {TREAT.replace('boom', 'broom')}", "no robot has a part 'broom'"),
        (f"world {{ {VINES.replace('headland 5', 'headland 25')} }}", "leaves no ground"),
        (f"world {{ {VINES.replace('0.5 m', '3 m')} }}", "leave no alleys"),
        (f"world {{ {VINES.replace('2.5 m', '1 cm').replace('0.5 m', '0 m')} }}", "can be 1 to 2,000"),
        (f"param gap in {{2 m, 3 m}}   world {{ {VINES.replace('2.5 m', 'gap')} }}", "cannot depend on a parameter"),
        (f"world {{ {VINES} }}   robot ada at (50, 20) m", "would start in the wall"),
        ("robot ada at (0, 0) m { reliability { mtbf 1 h of play } }", "no time of 'play'"),
        ("world { p at (0, 0) m }   goal g = visit(p) every 1 s", "this goal has none"),
        ("world { p at (0, 0) m }   goal g = visit(p) during 0 s .. 9 s every 5 s", "before it is over"),
        ("world { p at (0, 0) m }   goal g = patrol(p)   metric m = sum(g.lapses)", "does not say how often"),
        ("expense rent = 5 /year", "needs an 'ownership'"),
        ("metric m = total_cost", "ownership 5 year"),
        ("discount 5 %", "needs an 'ownership'"),
        ("ownership 1 year   expense rent = 5 m", "this is a length"),
        ("ownership 1 year   robot a at (0, 0) m   expense wear = a.distance * 2 /m", "counted only once"),
        ("ownership 1 year   metric m = total_cost   expense rent = 5", "Move its line above"),
        (
            "ownership 1 year   choose 1 { robot a at (0, 0) m { running_cost 1 /year }   robot b at (0, 0) m }"
            + SURVEY,
            "b has no 'running_cost'",
        ),
        (
            "choose 1 { robot a at (0, 0) m { reliability { mtbf 1 h } }   robot b at (0, 0) m }" + SURVEY,
            "b has no 'mtbf'",
        ),
    ],
)
def test_a_mistake_is_named(body, words):
    assert words in only_error(body)


@pytest.mark.parametrize(("robots", "crew"), [(4, None), (4, 1), (6, 2)])
def test_availability_agrees_with_the_machine_repair_formulas(robots, crew):
    metrics = run(repair_shop(robots, crew, 10, 4), None, "50000 h").metrics
    expected = repair_formula(robots, crew, 10, 4)
    assert metrics["up"] == pytest.approx(expected, abs=0.01)
    assert metrics["count"] == pytest.approx(robots * 50000 * expected / 10, rel=0.03)


def test_only_working_time_counts_towards_a_time_of_work():
    body = """time_step 10 s   robot ada at (0, 0) m { drive { speed 1 m/s }   reliability { mtbf 100 s of work
        repair 1 s } }
        robot bert at (0, 9) m { drive { speed 1 m/s }   reliability { mtbf 100 s of work } }   traffic local
        metric each = ada.distance / ada.breakdowns   metric idle = bert.breakdowns"""
    code = start("for lap in range(500):", "    ada.go_to((200 * (lap % 2), 0))", "    ada.wait(600)")
    assert run(body, code, "5 d").metrics == {"each": pytest.approx(100, rel=0.1), "idle": 0}


@pytest.mark.parametrize("holder", ["robot", "drive", "battery"])
def test_a_repaired_robot_works_again(holder):
    wear = {holder: "reliability { mtbf 5 min   repair 3 h }"}.get
    body = f"""robot ada at (0, 0) m {{ {wear("robot", "")}   power {{ idle 100 W }}
        drive {{ speed 1 m/s   {wear("drive", "")} }}   battery {{ capacity 100 Wh   {wear("battery", "")} }} }}
        metric way = ada.distance   metric up = ada.availability   metric used = ada.energy_used"""
    result = run(body, start("ada.go_to((100000, 0))"), "10 h")
    assert len(when(result, "ada", "recovered")) >= 2
    assert result.metrics["way"] == pytest.approx(result.metrics["up"] * 36000)
    assert result.metrics["used"] == pytest.approx(100 * result.metrics["way"])


DOCKED = """world { charger dock at (0, 0) m { rate 1 kW } }   metric energy = ada.energy in Wh
    robot ada at (0, 0) m { drive { speed 1 m/s }   battery { capacity 500 Wh   used 50 Wh }   power { idle 80 W } }"""


def test_a_robot_that_fails_on_its_charger_ends_up_charged():
    result = run(f"{DOCKED}   fault wear {{ fail ada at 1 min for 8 h }}", start("ada.charge()"), "12 h")
    assert result.metrics["energy"] == pytest.approx(500)


def test_a_docked_robot_stays_charged_until_it_leaves():
    code = start("ada.charge()", "ada.wait(7200)", "ada.go_to((9, 0))")
    result = run(DOCKED, code, "4 h")
    away = 4 * 3600 - 7200 - when(result, "ada", "charged")[0]
    assert result.metrics["energy"] == pytest.approx(500 - 80 * away / 3600)


@pytest.mark.parametrize("traffic", ["managed", "local"])
def test_a_robot_that_has_broken_down_on_a_charger_is_pushed_off_it(traffic):
    body = DOCKED.replace("power { idle 80 W }", "power { idle 80 W }   reliability { mtbf 1 s }")
    body += f"""traffic {traffic}
        robot bert at (30, 0) m {{ drive {{ speed 1 m/s }}   battery {{ capacity 9 kJ }}   power {{ idle 9 W }} }}"""
    result = run(body, "def on_start(self):\n    self.robots[1].charge()", "5 min")
    assert when(result, "bert", "charged") and not when(result, "bert", "blocked")


def test_a_part_has_results_of_its_own():
    body = """robot ada at (0, 0) m { sensor eye   actuator arm }
        fault wear { fail ada.eye at 10 s for 6 s every 30 s }
        metric eye = ada.eye.availability   metric arm = mean(team.arm.availability)   metric all = ada.availability
        metric count = ada.breakdowns"""
    assert run(body).metrics == pytest.approx({"eye": 0.8, "arm": 1, "all": 0.8, "count": 2})


def test_a_property_of_ones_own_called_availability_is_still_read():
    assert value("ada.availability", "robot ada at (0, 0) m { property availability = 0.5 }") == 0.5


def test_service_levels_are_of_each_site_over_all_windows():
    body = """world { sites posts { near at (0, 0) m   far at (90, 0) m } }   robot ada at (0, 0) m
        goal watch = patrol(posts) during 10 s .. 30 s every 25 s { every 5 s }   metric gap = watch.longest_gap
        metric worst = min(watch.up_to_date)   metric best = max(watch.up_to_date)
        metric lapses = sum(watch.lapses)"""
    result = run(body, duration="70 s")
    assert when(result, "watch", "started") == [10, 35, 60]
    assert result.metrics == pytest.approx({"gap": 20, "worst": 15 / 50, "best": 1, "lapses": 3})


@pytest.mark.parametrize(("fault", "is_met"), [("", True), ("fault out { fail ada during 1 h .. 2 h }", False)])
@pytest.mark.parametrize("window", ["20 min", "1 h"])
@pytest.mark.parametrize(
    ("goal", "algorithm"), [("cover(plot) { reach 2 m   share 99 % }", "Survey"), ("visit(far)", "Tour")]
)
def test_work_is_done_afresh_in_each_window(goal, algorithm, window, fault, is_met):
    body = f"""world {{ {PLOT}   far at (90, 5) m }}   robot ada at (1, 1) m {{ drive {{ speed 1 m/s }} }}   {fault}
        algorithm plan = "stock:{algorithm}"   goal job = {goal} during 0 s .. {window} every 1 h
        goal back = return_home(team) after job during 0 s .. 1 h every 1 h
        metric met = job.met   metric time = job.time"""
    result = run(body, None, "3 h + 10 s")
    assert len(when(result, "job", "completed")) == 2 + is_met
    assert when(result, "back", "started") == pytest.approx(when(result, "job", "completed"), abs=1)
    assert len(when(result, "back", "completed")) == 2 + is_met
    assert result.metrics["met"] == is_met
    assert (result.metrics["time"] < 600) == is_met


def test_a_team_is_charged_when_its_shift_begins(capfd):
    body = f"""{DOCKED}   world {{ sites posts {{ p at (50, 0) m   q at (0, 50) m }} }}
        algorithm rounds = "stock:Patrol"
        goal watch = patrol(posts) during 10 h .. 14 h every 12 h {{ every 5 min }}   metric met = watch.met"""
    result = run(body, None, "34 h")
    assert result.metrics == {"energy": pytest.approx(500), "met": True}
    assert len(when(result, "ada", "charged")) <= 4


def test_the_total_cost_is_the_present_value_of_all_that_is_paid():
    declarations = """ownership 3 year   discount 10 %   expense training = 7
        world { charger dock at (0, 0) m { rate 1 W   cost 50   running_cost 5 /year } }
        robot ada at (0, 0) m { cost 1000   running_cost 100 /year   sensor eye { running_cost 20 /year }
        power { idle 60 W } }
        expense energy = ada.energy_used * 0.5 /Wh * 200 /year"""
    assert value("total_cost", declarations) == pytest.approx(1057 + sum(225 / 1.1**year for year in (1, 2, 3)))
    assert value("total_cost", declarations.replace("10 %", "0 %")) == pytest.approx(1057 + 3 * 225)
    assert value("cost", declarations) == 1050


def test_the_cheapest_is_the_cheapest_to_own():
    body = """ownership 5 year   choose 1 as team {
          robot thirsty at (0, 0) m { cost 28000   running_cost 9000 /year   property power = 2 }
          robot frugal  at (0, 0) m { cost 30000   running_cost 1000 /year   property power = 1 } }
        algorithm idle = "stock:Idle"   maximize sum(team.power)"""
    advice = load(body).explore(workers=1).explain().advice
    assert "frugal" in advice.cheapest.description
    assert "It costs 38,000 less to own than the best." in advice.cheapest.remarks


@pytest.mark.slow
def test_tools_and_shifts_give_the_same_run_in_another_process_and_from_a_recording():
    body = f"""world {{ {VINES}   {WELL} }}
        {sprayer("120 L", width="5 m", more="reliability { mtbf 9 min   repair 1 min }")}
        {SURVEY}   {TANK}   goal job = cover(vines) during 0 s .. 30 min every 40 min {{ needs boom   share 99 % }}
        metric met = job.met   metric time = job.time   metric up = ada.availability"""
    mission = load(body, None, "80 min")
    own = mission.run(record="kept")
    assert own.metrics["met"] and own.metrics["used"] > 290
    assert mission.run(middleware="stdio").metrics == pytest.approx(own.metrics)
    assert mission.rescore(next(Path("kept").iterdir())).metrics == own.metrics


def test_a_goal_of_ones_own_goes_on_while_a_tool_is_switched():
    Path("own.py").write_text("from teamsmith.extend import GoalAction\nclass Calm(GoalAction): ...")
    code = "def on_start(self): self.robots[0].work('boom', [(0, 0), (10, 0)])"
    assert run(f'{sprayer()}   goal calm = "own.py:Calm"(team)   {TANK}', code).metrics["used"] == pytest.approx(2.5)
