"""What `explain` and the plots say agrees with the runs."""

import pytest
from support import load

import teamsmith
from teamsmith.support.errors import InputError

pytestmark = pytest.mark.slow

GO = "def on_start(self): self.robots[0].visit(self.sites[0])"
FIELD = """
world { sites spots { far at (20, 0) m } }
condition ground in {dry, mud}
param pace in {1 m/s, 2 m/s, 4 m/s}
robot cart at (0, 0) m { cost pace * 100 s/m   drive { speed %s } }
goal trip = visit(spots)
metric time = trip.time
require in_time: time <= 15 s
minimize cost
"""


def explained(body, code=GO, duration="60 s"):
    return load(body, code, duration).explore(workers=1).explain()


def test_the_condition_that_blocks_is_named_and_its_story_told():
    told = explained(FIELD % "if(ground == mud, 0.5 m/s, pace)")
    assert (
        "What blocks is ground: with ground=mud, every design misses in_time. "
        "Under its other values, 2 designs would pass so far."
    ) in told.advice.headline
    assert {story.conditions["ground"] for story in told.failures} == {"mud"}
    assert "by 25 s in the worst of its 2 runs." in told.advice.nearest_miss.summary


def test_the_nearest_cheaper_design_says_why_it_misses():
    advice = explained((FIELD % "pace").replace("<= 15 s", "<= 6 s")).advice
    assert advice.cheaper_miss.design.parameters == {"pace": 2}
    assert "by 4 s in the worst of its 2 runs. It would save 200." in advice.cheaper_miss.summary
    assert explained((FIELD % "pace").replace("<= 15 s", "<= 25 s")).advice.cheaper_miss is None


def test_no_condition_is_blamed_if_designs_miss_under_all():
    assert "What blocks" not in explained(FIELD % "if(ground == mud, 0.5 m/s, pace / 4)").advice.headline


def test_a_mishap_outlasts_a_full_log():
    body = """
    world { charger dock at (0, 0) m { rate 400 W } }
    robot ada at (0, 0) m { drive { speed 1 m/s }   battery { capacity 1 kWh }   power { idle 200 W } }
    fault wear { fail ada at 900 s for 5 s }
    require ada.energy > 2 kWh
    """
    code = """
    def on_start(self): self.on_charged(None)
    def on_charged(self, event): self.robots[0].wait(1), self.robots[0].charge()
    """
    events = " ".join(explained(body, code, "1000 s").failures[0].events)
    assert "The log was full at 25" in events and "ada failed at 900 s" in events and "No robot failed" not in events


SIZES = """
world { region yard = rectangle((0, 0) m, (20, 20) m) }
%s
metric reach = sum(team.distance) + count(team) * 1 m
require reach >= 3 m
minimize cost
"""


def test_a_complete_study_without_chance_is_never_too_thin():
    [finding] = explained(SIZES % "robot unit[1..6] in yard { cost 100 }", "").causes[0].findings
    assert "3" in finding.traits[0] and "4 of 4 such designs meet it, against 0 of 2 others" in str(finding)


def test_a_pair_of_choices_that_decides_is_found_in_a_small_complete_study():
    fleet = "param grade in 1..2   robot unit[1..3] in yard { cost 100 }   require fine: reach * grade >= 6 m"
    [finding] = explained(SIZES % fleet, "").causes[0].findings
    assert len(finding.traits) == 2 and "1 of 1 such designs meet it, against 0 of 5 others" in str(finding)


def test_a_constraint_on_a_fleet_hides_no_change_of_its_size():
    fleet = "param grade in 1..2   robot unit[2..4] in yard { cost 100 * grade }   constraint count(unit) * grade <= 6"
    changes = explained(SIZES % fleet, "").changes
    assert [(each.change, each.differences["cost"].mean) for each in changes] == [
        ("Drop one unit", -100),  # the only one that misses, and the only one that saves money
        ("Add one unit", 100),
        ("Set grade to 2", 300),
    ]


def test_a_parameter_that_sets_a_fleets_size_says_so():
    changes = explained(SIZES % "param pairs in 1..3   robot unit[2 * pairs] in yard { cost 100 }", "").changes
    assert [each.change for each in changes] == ["Set pairs to 1 (2 unit)", "Set pairs to 3 (6 unit)"]


def test_designs_that_crash_are_neither_said_to_pass_nor_averaged():
    body = """
    world { sites spots { far at (10, 0) m } }
    condition load in {light, heavy}
    param n in 1..24
    robot r at (0, 0) m { drive { speed if(load == heavy, 0.25 m/s, 1 m/s) } }
    goal trip = visit(spots)
    metric time = trip.time + 0 s / if(n > 12 and load == heavy, 0, 1)
    minimize time
    """
    study = load(body, GO).explore(workers=1)
    [finding] = study.explain().causes[0].findings
    assert str(finding).startswith("The runs end without an error in 12 of 12 designs with")
    assert sum(study.plot("histogram", "time").data[0].y) == 12
    assert set(study.plot("trend", "time", against="n").data[0].y) == {25}


@pytest.mark.parametrize("name", ["r.pdf", "r.PNG"])
def test_a_page_is_not_written_under_the_name_of_another_format(name, tmp_path):
    load(FIELD % "pace", GO).explore("m.study", workers=1)
    study = teamsmith.open_study("m.study")
    for save in (study.report, study.replay().save):
        with pytest.raises(InputError, match=r"End its name with \.html"):
            save(tmp_path / name)
    assert not (tmp_path / name).exists()
