"""Data items, and the bundled mission. benchmarks/survivability.py checks the paper's claims in full."""

import re
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

import pytest
from support import ROOT, defined_in, errors, load, needs_simulator, published

import teamsmith
from teamsmith.algorithm import Item, Store

pytestmark = pytest.mark.slow

FOLDER = ROOT / "missions" / "survivability"
REDUCED = {"areas": 6, "field": "small"}
PAPERS = ("Br", "BrCBr", "BrCLFl", "AdLH", "AdFH")


def code(name, file="formulas.py"):
    return defined_in(FOLDER / file, name)


def chances(*members):
    return [formula([code("Member")(*each) for each in members]) for formula in code("FAILURE_PROBABILITY").values()]


def played(algorithm, seed=0, simulator="embedded", **settings):
    run = teamsmith.load("survivability", pick=algorithm, set=REDUCED | settings).run(seed=seed, simulator=simulator)
    assert run.status == "ok", run.error
    return run


@pytest.mark.parametrize(
    ("areas", "archivists", "expected"),
    [
        ("aa", 0, (0.01, 0.1, 0.1)),
        ("ab", 0, (0.01, 0.01, 0.1)),
        ("aa", 1, (0.00025, 0.0025, 0.0025)),
        ("ab", 1, (0.00025, 0.00025, 0.0025)),
    ],
)
def test_failure_probabilities(areas, archivists, expected):
    members = [("scout", area, 0.1) for area in areas] + [("archivist", "strip", 0.025)] * archivists
    assert chances(*members) == pytest.approx(expected)


def test_the_papers_figure_4():
    rows = published("studies/survivability/fig4_recomputed.csv")
    assert rows
    for row in rows:
        counts, rate = (
            {kind: int(n) for n, kind in re.findall(r"(\d)([A-Z]+)", row["neighbourhood"])},
            float(row["scout_rate"]),
        )
        members = [("scout", number % counts["WA"], rate) for number in range(counts["SC"])]
        members += [("archivist", "strip", rate / 4)] * counts.get("AR", 0)
        assert chances(*members)[int(row["model"]) - 1] == pytest.approx(float(row["failure_probability"]))


@pytest.mark.parametrize(
    ("neighbours", "requirement", "gate", "tags", "queued"),
    [(2, 1, 0, [0.108], 0), (2, 0.75, 0, [0], 0), (0, 0.5, 0, [], 1), (0, 0.3, 0, [], 0), (2, 0.3, 1, [], 0)],
)
def test_the_adaptive_protocol_at_a_rate_of_60_per_cent(neighbours, requirement, gate, tags, queued):
    scout, sent = code("Adaptive", "algorithms.py")(), []
    scout.model, scout.risk, scout.hello, scout.gate, scout.regions = "robot", 0.6, None, gate, {"a": None}
    scout.robot = SimpleNamespace(kind="scout", region="a", properties={"slowest": 1}, roam=lambda *_, **__: None)
    scout._teamsmith_context = SimpleNamespace(listen=lambda *_: None, transmit=lambda _, tag, *rest: sent.append(tag))
    scout.on_start()
    scout.neighbours = dict.fromkeys(range(neighbours), scout.own)
    scout.on_item(Item("goal", requirement, 500, "scout[1]", 0))
    assert sent == pytest.approx(tags) and len(scout.delayed) == queued


def measured(live_copies):
    """CD and CRF by the mission's own formulas, when the items of each class end with these numbers of live copies."""
    Path("own.py").write_text(
        "from teamsmith.algorithm import *\nclass Own(Onboard):\n    def on_item(self, item):\n"
        f"        for number in range({live_copies}[item.goal][round(item.time) - 1]):\n"
        "            self.replicate(item, to=f'keeper[{number + 1}]')"
    )
    text, count = (FOLDER / "survivability.mission").read_text(), len(live_copies["high"])
    formulas = "\n".join(re.findall(r"^ *(?:goal \w+ += preserve|metric (?:items|sa_|cd|crf)).*", text, re.MULTILINE))
    body = f"""
    world {{ region yard = rectangle((1, 0) m, (9, 9) m) }}
    type Node {{ radio {{ range 99 m }} }}   robot scout : Node at (0, 0) m   robot keeper[3] : Node in yard
    algorithm x = "own.py:Own" by scout   const item_period = 1 s   fault f {{ fail scout at {count + 0.5} s }}
    {formulas}"""
    found = load(body, duration="20 s").run().metrics
    return found["cd"], found["crf"]


@pytest.mark.parametrize(("alive", "cd"), [((10, 10, 10), 75), ((9, 8, 4), 25), ((0, 0, 0), 225)])
def test_cumulative_deviation(alive, cd):
    copies = {goal: [1] * n + [0] * (10 - n) for goal, n in zip(("high", "medium", "low"), alive, strict=True)}
    assert measured(copies)[0] == pytest.approx(cd)


def test_six_items_with_few_copies():
    assert measured({"high": (3, 1), "medium": (2, 0), "low": (0, 0)}) == pytest.approx((75, 1))


def test_without_replication_items_die_with_their_makers():
    for file in FOLDER.glob("*.*"):
        Path(file.name).write_text(file.read_text().replace(":Broadcast", ":Node"))
    mission = teamsmith.load("survivability.mission", set={"failure_rate": 0.2, "item_period": "uniform(30 s, 70 s)"})
    runs = [mission.run(seed=seed).metrics for seed in range(8)]
    for name in ("sa_high", "sa_medium", "sa_low"):
        assert mean(run[name] for run in runs) == pytest.approx(0.879121, abs=0.01)
    assert mean(run["cd"] for run in runs) == pytest.approx(62.9, abs=1)


@pytest.mark.parametrize(("model", "lost"), [("robot", 9), ("area", 9), ("cluster", 9)])
def test_every_algorithm_meets_the_same_layout_items_and_failures(model, lost):
    runs = [played(each, failure_model=model, failure_rate=0.5) for each in ("Br", "BrCLFl", "AdFH")]
    failures = [[entry[:2] for entry in run.log if entry.event == "failed"] for run in runs]
    assert failures[0] == failures[1] == failures[2] and len(failures[0]) == lost
    assert all(name.startswith("scout") and time >= (700 if model == "cluster" else 100) for time, name in failures[0])
    assert len({(run.metrics["items"], run.metrics["mean_degree"]) for run in runs}) == 1


def test_nothing_is_lost_without_failures_and_flooding_copies_most():
    found = {each: played(each).metrics for each in (*PAPERS, "Fl", "gated")}
    assert {metrics["cd"] for metrics in found.values()} == {75}
    assert 1 == found["gated"]["crf"] < found["Br"]["crf"] < found["BrCBr"]["crf"] < found["BrCLFl"]["crf"]
    assert found["Br"]["transmissions"] == found["Br"]["items"] == pytest.approx(18 * 3 * 1000 / 5, rel=0.01)


@needs_simulator("ns2")
@pytest.mark.parametrize("rate", [0.4, 0.8])
@pytest.mark.parametrize("algorithm", ["Br", "AdFH"])
def test_ns2_agrees(algorithm, rate):
    ours, theirs = (
        played(algorithm, 0, simulator, failure_model="area", failure_rate=rate, shared=True).metrics
        for simulator in ("embedded", "ns2")
    )
    assert ours["cd"] == pytest.approx(theirs["cd"], abs=5) and ours["crf"] == pytest.approx(theirs["crf"], rel=0.15)
    assert ours != theirs


def test_the_second_model_can_be_searched():
    mission = teamsmith.load(FOLDER / "tuning.mission", set={"areas": 3, "failure_model": "area", "failure_rate": 0.5})
    entries = mission.explore(strategy="random", budget=6, final_repeats=0).rank().entries
    assert len(entries) == 6 and not any(entry.error for entry in entries)


def test_picking_several_algorithms_keeps_each(cli):
    assert cli("space", "survivability", "--pick", ",".join(PAPERS), "--json").json["designs"] == 5


@pytest.mark.parametrize(
    ("setting", "message"),
    [("failure_rate=1.5", "only 99"), ("failure_rate=-0.2", "below 0"), ("areas=500", "room for")],
)
def test_settings_that_cannot_hold_are_located(cli, setting, message):
    result = cli("run", "survivability", "--set", setting)
    assert result.code == 2 and re.search(r"\.mission:\d+:\d+", result.err) and message in result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [("size 2 kB", "larger than the max_packet of a's radio"), ("size 1 B   survivability 1.2", "survivability")],
)
def test_bad_items_are_located(options, message):
    robot = "robot a at (0, 0) m { radio { range 9 m   max_packet 1500 B } }"
    (error,) = errors(f"{robot}\ngoal keep = preserve(a) {{ every 1 s   {options} }}")
    assert error.line == 3 and message in error.message


def test_a_list_of_newest_items_does_not_follow_its_store():
    items = [Item("goal", 1, 1, "a", time) for time in range(4)]
    held = {item: place for place, item in enumerate(items[:3])}
    last_two = Store(held).newest(2)
    held[items[3]] = 3
    assert list(last_two) == list(last_two.newest()) == items[1:3] and items[3] not in last_two
    assert list(last_two.newest(1)) == items[2:3] and len(Store(held)) == 4
