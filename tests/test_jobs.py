"""A `deliver` goal's jobs, the orders that do them, and its results."""

import math
import statistics
from pathlib import Path

import numpy as np
import pytest
from job_worlds import NIMBLE, erlang_c, pollaczek_khinchine, servers
from support import errors, load, printed, run, shared

import teamsmith

LINE = f"""world {{ a at (0, 0) m   b at (30, 0) m   c at (30, 20) m }}
type Cart {{ {NIMBLE} }}   robot ada : Cart at (0, 0) m"""
FIRST = 'algorithm first = "stock:FirstCome"'
IDLE = 'algorithm idle = "stock:Idle"'
RESULTS = "released completed backlog mean_wait mean_lead_time utilisation throughput met"
METRICS = "\n".join(f"metric {name} = moves.{name}" for name in RESULTS.split())
TELLER = """
def on_job(self, event):
    job = event.job
    print(job.name, job.released, job.pickup.name, job.dropoff.name, job.weight, job.priority, job.due)
"""


def listed(rows, header="release (s),from,to"):
    Path("jobs.csv").write_text("\n".join([header, *rows]) + "\n")
    return 'jobs "jobs.csv"'


def results(options, more=FIRST, world=LINE, code=None, **how):
    return run(f"{world}\n{more}\ngoal moves = deliver(a, b, c) {{ {options} }}\n{METRICS}", code, **how)


def released(capfd, options, duration, more="", seed=0):
    printed(capfd)
    results(options, more, code=TELLER, duration=duration, seed=seed)
    return [line.split() for line in printed(capfd)]


def test_a_job_is_released_when_the_clock_rounds_its_time_down():
    assert results(listed(["2.0000004003,a,b"])).metrics["completed"] == 1


def test_each_result_is_what_arithmetic_gives():
    """It is done with the jobs at 50, 130 and 210 s, and starts to load them at 0, 80 and 160 s."""
    more = f"""{FIRST}   metric late = percentile(moves.waits, 75 %)   metric longest = max(moves.lead_times)
    metric on_time = moves.on_time   metric end = moves.time"""
    options = listed(["0,a,b", "10,a,b", "20,a,b"]) + " load 10 s  unload 10 s  due 125 s"
    expected = {"released": 3, "completed": 3, "backlog": 0, "mean_wait": 70, "mean_lead_time": 120, "met": True}
    expected |= {"utilisation": 0.7, "throughput": 0.01, "late": 105, "longest": 190, "on_time": 2 / 3, "end": 210}
    assert results(options, more, duration="300 s").metrics == pytest.approx(expected, rel=0.002)


def test_jobs_that_are_never_done_count_with_their_time_so_far():
    more = f"{IDLE}   metric late = percentile(moves.waits, 100 %)   metric on_time = moves.on_time"
    metrics = results(listed(["0,a,b", "40,a,b"]) + " due 30 s", more).metrics
    assert (metrics["mean_wait"], metrics["mean_lead_time"], metrics["late"]) == (40, 40, 60)
    assert (metrics["completed"], metrics["backlog"], metrics["on_time"], metrics["met"]) == (0, 2, 0, False)


def test_a_warm_up_is_left_out():
    metrics = results(listed(["0,a,b", "100,a,b"]) + " warm_up 50 s", duration="250 s").metrics
    assert (metrics["released"], metrics["completed"]) == (1, 1)
    expected = pytest.approx((30, 60 / 200, 1 / 200), rel=0.01)
    assert (metrics["mean_wait"], metrics["utilisation"], metrics["throughput"]) == expected


def test_results_stop_at_the_goals_deadline():
    goal = f"goal moves = deliver(a, b) during 10 s .. 30 s {{ {listed(['0,a,b', '50,a,b'])} }}"
    metrics = run(f"{LINE}\n{FIRST}\n{goal}\n{METRICS}", None, "200 s").metrics
    assert (metrics["released"], metrics["completed"], metrics["mean_lead_time"]) == (1, 0, 20)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "per_hour", "service", "expected"),
    [
        (1, 24, "80 s", pollaczek_khinchine(24, 80, 0)),
        (1, 24, "uniform(20 s, 140 s)", pollaczek_khinchine(24, 80, 1200)),
        (2, 45, "exponential(80 s)", erlang_c(2, 45, 80)),
    ],
)
def test_waits_are_those_of_queueing_theory(count, per_hour, service, expected):
    metrics = servers(".", count, per_hour, service, 600).run().metrics
    assert metrics["wait"] == pytest.approx(expected, rel=0.1)
    assert metrics["busy"] == pytest.approx(per_hour / 3600 * 80 / count, rel=0.03)


@pytest.mark.slow
def test_the_shared_queue_gives_what_its_comment_says():
    metrics = teamsmith.load(shared("models/queue.mission")).run().metrics
    assert (metrics["wait"], metrics["lead"], metrics["busy"]) == pytest.approx((110, 160, 2 / 3), rel=0.05)


def test_every_design_gets_the_same_jobs_and_every_seed_others(capfd):
    options = "rate 60 /h   weight uniform(1 kg, 9 kg)   due normal(5 min, 1 min)"
    jobs = released(capfd, options, "1 h")
    assert len(jobs) > 30 and all(job[2] != job[3] for job in jobs)
    assert released(capfd, f"{options} load exponential(5 s)", "1 h", "robot bert : Cart at (5, 5) m") == jobs
    assert released(capfd, options, "1 h", seed=1) != jobs


def test_rates_change_by_shift_and_repeat(capfd):
    times = [float(job[1]) for job in released(capfd, "rate 600 /h, 0 /h, 150 /h  shift 1 h, 30 min, 2 h", "7 h")]
    counts = np.histogram(times, np.array([0, 1, 1.5, 3.5, 4.5, 5, 7]) * 3600)[0]
    assert all(abs(count - mean) <= 3 * math.sqrt(mean) for count, mean in zip(counts, [600, 0, 300] * 2, strict=True))
    gaps = np.diff([time for time in times if time < 3600])
    assert statistics.stdev(gaps) == pytest.approx(statistics.mean(gaps), rel=0.15)


def test_jobs_can_come_at_even_times(capfd):
    assert [float(job[1]) for job in released(capfd, "every 25 s", "60 s")] == [25, 50]


def test_a_list_overrides_the_goal_where_it_has_a_value(capfd):
    options = listed(["8:00,a,b,,,8:30", "8:01,c,a,7,high,"], "Time,From,To,Weight (kg),Priority,Due")
    assert released(capfd, f"{options} weight 2 kg  due 5 min  starts_at 7.5 h", "1 h") == [
        ["moves[1]", "1800.0", "a", "b", "2.0", "0.0", "3600.0"],
        ["moves[2]", "1860.0", "c", "a", "7.0", "1.0", "2160.0"],
    ]


def test_a_condition_chooses_among_lists_and_an_edit_outdates_the_study(cli):
    for day, count in (("monday", 1), ("friday", 3)):
        Path(f"{day}.csv").write_text("release (s),from,to\n" + "0,a,b\n" * count)
    body = f"""{LINE}   {IDLE}   condition day in {{"monday.csv", "friday.csv"}}
    goal moves = deliver(a, b) {{ jobs day }}   metric released = moves.released"""
    load(body)
    cli("explore", "m.mission")
    assert sorted(each.metrics["released"] for each in teamsmith.open_study("m.study").runs()) == [1, 3]
    Path("friday.csv").write_text("release (s),from,to\n1,a,b\n")
    assert cli("rank", "m.study", "--json").json["stale"]


@pytest.mark.parametrize(
    ("orders", "reason"),
    [
        ("ada.load_job(one); ada.load_job(two); ada.load_job(three)", "moves[3] would be more than its max_jobs"),
        ("ada.load_job(one); ada.load_job(three)", "moves[3] would be more than its max_load"),
        ("ada.unload_job(one)", "it does not carry moves[1]"),
        ("ada.load_job(one); bert.load_job(one)", "ada has moves[1]"),
        ("ada.load_job(one); ada.unload_job(one); ada.load_job(one)", "moves[1] is done"),
    ],
)
def test_a_robot_refuses_what_it_cannot_do(orders, reason, capfd):
    code = f"""
    def on_job(self, event):
        if event.job.name == "moves[3]":
            (ada, bert), (one, two, three) = self.robots, self.goals["moves"].waiting_jobs
            {orders}
    def on_blocked(self, event):
        print(event.reason)
    """
    world = f"{LINE} {{ max_jobs 2   max_load 10 kg }}   robot bert : Cart at (0, 5) m"
    results(listed(["0,a,b,4", "0,a,b,4", "0,a,b,7"], "release (s),from,to,weight (kg)"), "", world, code)
    assert printed(capfd) == [reason]


@pytest.mark.parametrize("middleware", [None, pytest.param("stdio", marks=pytest.mark.slow)])
def test_a_users_algorithm_does_jobs_with_two_orders(middleware, capfd):
    code = """
    def on_job(self, event):
        self.robots[0].load_job(event.job)
        self.robots[0].unload_job(event.job)
    def on_job_loaded(self, event):
        waiting = self.goals["moves"].waiting_jobs
        print("loaded", event.job.pickup.name, event.robot.carried == [event.job], len(waiting))
    def on_job_done(self, event):
        print("done", event.job.dropoff.name, event.robot.carried, round(self.time))
    """
    goal = f"goal moves = deliver(a, b, c) {{ {listed(['0,a,b', '0,b,c'])} load 2 s }}"
    assert load(f"{LINE}\n{goal}\n{METRICS}", code).run(middleware=middleware).metrics["completed"] == 2
    assert printed(capfd) == ["loaded a True 1", "done b [] 32", "loaded b True 0", "done c [] 54"]


def test_loading_that_is_broken_off_leaves_the_job_waiting():
    code = """
    def on_job(self, event):
        self.robots[0].load_job(event.job)
        self.set_timer("stop", 5)
    def on_timer(self, event):
        self.robots[0].stop()
    """
    metrics = results(listed(["0,a,b"]) + " load 10 s", "", code=code).metrics
    assert (metrics["mean_wait"], metrics["utilisation"]) == pytest.approx((60, 5 / 60))


def test_a_load_takes_energy_by_its_weight():
    world = f"{LINE} {{ mass 10 kg   power {{ travel_per_mass 1 J/m/kg }} }}"
    more = f"{FIRST}   metric used = ada.energy_used"
    metrics = results(listed(["0,a,b", "0,a,b"]) + " weight 5 kg", more, world, duration="200 s").metrics
    assert metrics["used"] == pytest.approx(2 * 30 * 15 + 30 * 10)


@pytest.mark.parametrize(("per_hour", "grows"), [(45, False), (75, True)])
def test_explain_says_when_the_backlog_grows_even_if_the_design_passes(per_hour, grows, cli):
    """One robot does 60 an hour."""
    goal = f"goal moves = deliver(a) to b {{ rate {per_hour} /h }}   require percentile(moves.waits, 95 %) < 1 d"
    load(f"{LINE}\n{FIRST}\n{goal}", duration="12 h")
    assert cli("explore", "m.mission", "--final-repeats", 0).code == 0
    assert ("the backlog of moves grows without end" in " ".join(cli("explain", "m.study").out.split())) == grows


def test_routine_does_not_crowd_mishaps_out_of_the_log():
    log = results("every 2 min", f"{FIRST}   fault late {{ fail ada at 11 h }}", duration="12 h").log
    assert [entry.event for entry in log if entry.subject == "log" or entry.event == "failed"] == ["thinned", "failed"]


def test_a_recording_gives_another_percentile():
    body = (
        f"{LINE}\n{FIRST}\ngoal moves = deliver(a) to b {{ every 40 s }}\nmetric late = percentile(moves.waits, 50 %)"
    )
    load(body, duration="10 min").run(record="kept")
    later = load(body.replace("50 %", "90 %"), duration="10 min")
    assert later.rescore(next(Path("kept").iterdir())).metrics == later.run().metrics


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("goal g = deliver(a) to b", "has no jobs"),
        ("goal g = deliver(a) to b { rate 3 /h  every 2 s }", "both 'rate' and 'every'"),
        ("goal g = deliver(a) to b { rate 30 }", "rate 30 /h"),
        ("goal g = deliver(a) to b { rate 3 /h, 4 /h }", "shift 8 h"),
        ("goal g = deliver(a) to b { rate 3 /h, 4 /h  shift 1 h, 2 h, 3 h }", "a length for each"),
        ("goal g = deliver(a) to b { rate 1,5 /h }", "1.5"),
        ("goal g = deliver(a) to b { every 2 s  shift 1 h }", "goes only with 'rate'"),
        ("goal g = deliver(a) to b { rate 1000 /s  load 1 s }", "more than 500,000 jobs"),
        ("goal g = deliver(a) to b { rate 3 /h  warm_up 2 h }", "leaves no time"),
        ("goal g = deliver(a) { rate 3 /h }", "nowhere to go"),
        ("goal g = deliver(a) to ada { rate 3 /h }", "has no sites"),
        ('goal g = deliver(a) to b { jobs "none.csv" }', "does not exist"),
        ("goal g = visit(a) to b", "only the jobs of deliver"),
        ("goal g = deliver(a) to b { rate 3 /h }  metric x = g.on_time", "no 'due' time"),
        ("goal g = deliver(a) to b { rate 3 /h }  metric x = g.waits", "percentile("),
        ("goal g = deliver(a) to b { rate 3 /h }  require g.waits < 3 s", "percentile("),
        ("goal g = deliver(a) to b { rate 3 /h }  metric x = percentile(g.waits, 95)", "between 0 % and 100 %"),
        ("goal g = deliver(a) to b { rate 3 /h }  metric x = percentile(g.mean_wait, 95 %)", "a value for each job"),
    ],
)
def test_a_mistake_is_named(written, words):
    with pytest.raises(teamsmith.ModelError) as raised:
        load(f"{LINE}\n{written}", duration="1 h")
    (found,) = raised.value.diagnostics
    assert found.line == 4 and words in found.message + found.suggestion


def test_a_mistake_in_a_list_is_located_there():
    found = errors(f"{LINE}\ngoal g = deliver(a, b) {{ {listed(['0,a,b', '5,a,c'])} }}")
    assert [(each.line, each.message) for each in found if each.file == "jobs.csv"] == [(3, "there is no site 'c'")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("robot", "cause"), [("radius 0.6 m", "no robot can reach lab"), ("max_load 5 kg", "no robot can lift")]
)
def test_jobs_that_no_robot_can_do_are_not_blamed_on_overload(robot, cause):
    walls = "wall from (10, 0.55) m to (10, 4) m to (16, 4) m to (16, -4) m to (10, -4) m to (10, -0.55) m"
    body = f"""world {{ {walls}   store at (0, 0) m   lab at (13, 0) m }}   algorithm first = "stock:FirstCome"
        choose 1 {{ robot small : Rover at (2, 2) m   robot other : Rover at (2, 2) m {{ {robot} }} }}
        goal moves = deliver(store) to lab {{ every 60 s   weight 9 kg }}   require moves.met"""
    mission = load(body, duration="20 min", pick="other")
    assert ["lab lies behind gaps that are too narrow for other"] * ("reach" in cause) == [
        each.message for each in mission.warnings
    ]
    said = " ".join(mission.explore().explain().backlogs)
    assert f"grows without end, as {cause}" in said and "faster" not in said
    assert not load(body.replace("every 60 s", "every 15 min"), duration="20 min", pick="other").explore().rank().best
