"""Array code on fixed links, and the toolbox's parts for formations."""

import math
from pathlib import Path

import numpy as np
import pytest
from support import errors, load, printed, run

from teamsmith.algorithm import toolbox

SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1.0)])
RING = [(0, 1), (1, 2), (2, 3), (3, 0)]


def meshed(extra="", radio="", settings="", links="[(0, 1), (1, 2)]", answer="[(1, 0, 0), (0, 0, 0), (0, 0, 0)]"):
    """In the last call it prints what b has heard of a, how old that is, and what c has heard of b."""
    Path("own.py").write_text(
        "import math\nfrom teamsmith.algorithm import *\nclass Own(Mesh):\n"
        f"    def on_start(self): self.links = {links}\n    def control(self, views):\n"
        "        if self.time > 9.85: print(views.heard[0, 1, 0], views.ages[0, 1], views.heard[1, 1, 0])\n"
        f"        return {answer}"
    )
    body = f"""type Node : Rover {{ radio {{ range 50 m   {radio} }} }}
    robot a : Node at (0, 0) m   robot b : Node at (-1, 0) m   robot c : Node at (-90, 0) m
    algorithm x = "own.py:Own" by team {{ {settings} }}   metric sent = a.packets_sent   {extra}"""
    return load(body, duration="10 s").run()


@pytest.mark.parametrize(
    ("options", "place", "age", "sent"),
    [
        ({}, 9.9, 0, 100),
        ({"settings": "threshold 0.75 m"}, 9.6, 0.3, 13),
        ({"settings": "threshold 50 m   heartbeat 4 s"}, 8, 1.9, 3),
        ({"radio": "delay 0.5 s"}, 9.4, 0.5, 100),
        ({"radio": "loss 100 %"}, math.nan, math.inf, 100),
        ({"extra": "fault f { fail a.radio at 5 s }"}, 4.9, 5, 50),
        ({"extra": "fault f { fail b.radio at 5 s }"}, 4.9, 5, 100),
        ({"extra": "fault f { weaken a to 3.05 m }"}, 2, 7.9, 100),
        ({"extra": "fault f { drop packets from a at 3 s }"}, 2.9, 7, 100),
        ({"extra": "fault f { delay packets by 1 s }"}, 8.9, 1, 100),
        ({"extra": "fault f { slow a to 50 % at 5 s }"}, 7.45, 0, 100),
    ],
)
def test_a_robot_knows_only_what_last_reached_it(capfd, options, place, age, sent):
    assert meshed(**options).metrics["sent"] == sent
    found = [float(word) for word in printed(capfd)[-1].split()]
    assert found == pytest.approx([place, age, math.nan], nan_ok=True)


def test_a_fault_corrupts_what_is_heard(capfd):
    meshed("fault f { corrupt packets by 1 m }")
    assert 0 < abs(float(printed(capfd)[-1].split()[0]) - 9.9) <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"links": "[(0, 3)]"}, "row 3, but the team has 3"),
        ({"links": "[(0, 1), (1, 0)]"}, "listed once"),
        ({"links": "[('a', 'b')]"}, "pairs of robots' rows"),
        ({"answer": "[(0, 0)] * 3"}, "shape (3, 3)"),
        ({"answer": "[(0, 0, 0), (0, 0, math.nan), (0, 0, 0)]"}, "gave b a velocity that is not finite"),
        ({"settings": "threshold -1 m"}, "threshold must be at least 0"),
    ],
)
def test_mistakes_fail_the_run_by_name(options, message):
    assert message in meshed(**options).error


def test_the_formation_law_by_hand():
    places = [(1.5, 0, 0), (0, 0, 1)]
    law = toolbox.Formation([(0, 1)], [2**0.5], gain=0.5).pull(places) + toolbox.tether(places, 1)
    assert law[0] == pytest.approx((-2.8125, 0, 0.625))


def test_the_pull_descends_its_potential_and_skips_what_is_unheard():
    places, shape = np.random.default_rng(0).normal(size=(4, 3)), toolbox.Formation(RING, [1, 2, 1, 2])

    def potential(at):
        return (((shape.errors(at) + shape.lengths) ** 2 - shape.lengths**2) ** 2).sum(axis=-1) / 4

    nudges = 1e-6 * np.eye(12).reshape(12, 4, 3)
    slopes = (potential(places + nudges) - potential(places - nudges)) / 2e-6
    assert shape.pull(places).ravel() == pytest.approx(-slopes, rel=1e-5)
    assert not shape.pull(places, np.full((4, 2, 3), np.nan)).any()


def test_impossible_lengths_are_named():
    with pytest.raises(ValueError, match=r"impossible: rows 3 and 0 are to be 3\.5 m apart.* within 3 m"):
        toolbox.Formation(RING, [1, 1, 1, 3.5])
    with pytest.raises(ValueError, match="no position"):
        toolbox.Formation(RING, [1] * 4).pull(SQUARE[:3], np.zeros((4, 2, 2)))


def test_repulsion_by_hand():
    repulsion, places = toolbox.Repulsion([(0, 1), (0, 2)], reach=0.3), [(0, 0, 0), (0, 0.2, 0), (0.31, 0, 0)]
    assert repulsion.potential([0.2, 0.31]) == pytest.approx([25 / 18, 0])
    assert repulsion.force(places) == pytest.approx(np.outer((-1, 1, 0), (0, 125 / 3, 0)))
    assert 0.02 * repulsion.sidestep(places, speed=0.1) == pytest.approx(np.outer((-1, 1, 0), (0, 0.002, 0)))
    assert not repulsion.force(np.zeros((3, 3))).any()


def test_a_square_flexes_until_it_is_braced_and_a_flat_one_still_folds_in_space():
    braced = [*RING, (0, 2)]
    assert [toolbox.flexes(SQUARE, RING), toolbox.flexes(SQUARE, braced), toolbox.flexes(SQUARE[:1], [])] == [1, 0, 0]
    flat = np.pad(SQUARE, ((0, 0), (0, 1)))
    assert [toolbox.flexes(flat, braced), toolbox.flexes(flat, braced, [np.tile((0, 0, 1), (4, 1))])] == [1, 0]


@pytest.mark.parametrize("seed", range(20))
def test_the_rank_is_that_of_the_dense_matrix(seed):
    rng = np.random.default_rng(seed)
    places = rng.normal(size=(15, 3))
    links = np.argwhere(np.triu(rng.random((15, 15)) < 0.1 + seed / 40, 1))
    matrix = np.zeros((len(links), 15, 3))
    for row, (a, b) in zip(matrix, links, strict=True):
        row[a], row[b] = places[a] - places[b], places[b] - places[a]
    assert toolbox.rigidity_rank(places, links) == np.linalg.matrix_rank(matrix.reshape(len(links), -1))


def test_a_slow_robot_sends_on_every_fourth_tick():
    trigger = toolbox.Trigger(0.01)
    assert [tick for tick in range(101) if trigger.due((0.003 * tick, 0, 0))] == list(range(0, 101, 4))


def test_the_integrals_of_a_decaying_error():
    integrals = toolbox.ErrorIntegrals()
    for times in np.split(np.linspace(0, 5, 6000), 3):
        integrals.add(7 + times, -np.exp(-times))
    assert (integrals.iae, integrals.itae, integrals.peak) == pytest.approx((0.993262, 0.959572, 1), abs=1e-6)


def test_any_variable_can_be_an_error_signal():
    body = """robot a at (0, 0) m   robot b at (1, 0) m   variable miss { per_robot }
    goal e = track_error(team) { signal miss } during 0 s .. 10 s
    metric iae = e.iae   metric itae = e.itae   metric peak = e.peak   metric last = e.last"""
    code = """
    def on_start(self):
        self.set_variable("miss", -2, self.robots[0]); self.set_variable("miss", (3, 4), self.robots[1])
        self.set_timer("better", 4)
    def on_timer(self, event): self.set_variable("miss", 0, self.robots[1])
    """
    assert run(body, code).metrics == pytest.approx({"iae": 40, "itae": 7 * 8 + 2 * 42, "peak": 7, "last": 2})
    assert "'miss' was never set" in load(body, "").run().error
    assert "no variable 'mis'" in errors(body.replace("signal miss", "signal mis"))[0].message
