"""What the seeds of a design share is built once, and no run can tell."""

import gc
import pickle

import pytest
from support import load

from teamsmith.model.resolve import Resolver
from teamsmith.model.scenario import once_per_scenario

YARD = """
condition wind_off in {1, 2}
world { sites spots { post at (9, 0) m { property weight = 3 * wind_off }   well at (0, 9) m } }
robot one : Rover at (0, 0) m { sensor eye { range 1 m   property pixels = 4 } }
robot two : Rover at (2, 2) m
metric driven = sum(team.distance)
"""


def test_a_run_is_the_same_after_others():
    code = "def on_start(self):\n    for robot in self.robots: robot.go_to(self.rng.uniform(0, 20, 2))"
    mission = load(YARD, code)
    runs = [mission.run(seed=seed) for seed in (1, 2, 1)]
    assert runs[0].metrics == runs[2].metrics == load(YARD, code).run(seed=1).metrics != runs[1].metrics


@pytest.mark.parametrize("owner", ["self.sites[0]", "self.sites[1]", "self.robots[0].sensors[0]"])
@pytest.mark.parametrize("change", ["['seen'] = True", ".update(seen=True)", ".clear()"])
def test_a_run_cannot_leave_notes_in_the_model(owner, change):
    run = load(YARD, f"def on_start(self):\n    {owner}.properties{change}").run()
    assert "properties cannot be changed" in run.error


def test_a_scenario_is_kept_for_its_own_conditions_and_what_is_built_from_it_goes_with_it():
    class Built:
        pass

    mission = load(YARD, "")
    resolver, design, build = Resolver(mission._checked.mission), mission.design(), once_per_scenario(lambda _: Built())
    calm, windy, again = (resolver.scenario(design, {"wind_off": each}) for each in (1.0, 2.0, 1.0))
    assert [each.world.sites[0].properties for each in (calm, windy)] == [{"weight": 3}, {"weight": 6}]
    assert build(calm) is build(again) is not build(windy) and pickle.loads(pickle.dumps(calm)) == calm
    del resolver, calm, windy, again
    gc.collect()
    assert not [each for each in gc.get_objects() if type(each) is Built]
